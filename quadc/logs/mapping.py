"""Turns named columns into a log or a sweep, as a column map says."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from quadc import frames
from quadc.logs.column_map import ColumnMap
from quadc.logs.limits import LARGEST, LEAST_VOLTAGE
from quadc.logs.log import Log, Series, Sweep
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, counted, shown

_SLACK = 0.02  # of the throttle's range, for the overshoot of a resampled command
_MOST_STRAYS = 0.01


def mapped(source: str, columns: ColumnMap, found: Mapping[str, Series]) -> Log | Sweep:
    """`found` has each quantity as it is in the file, with its times in seconds."""
    series = {
        name: replace(each, values=columns.in_si(name, each.values)) for name, each in found.items()
    }
    notes: list[str] = []
    is_throttle = bool(columns.commands) and columns.commands.unit == "throttle"
    if is_throttle:
        series["commands"] = _throttles(source, columns, series["commands"], notes)
    if columns.is_a_sweep:
        values = {name: each.values.mean(axis=1) for name, each in series.items()}
        for name in values.keys() & {"thrust", "current"} if columns.thrust else ():
            values[name] /= columns.thrust.rotors
        return _sweep(source, values, notes)

    if "euler" in series:
        series["attitude"] = _from_euler(source, columns, series.pop("euler"))
    elif "attitude" in series and columns.attitude.unit == "xyzw":
        each = series["attitude"]
        series["attitude"] = replace(each, values=frames.from_scalar_last(each.values))
    series = in_our_frames(series, columns.world_frame, columns.body_frame)
    if not (has_commands := "commands" in series):
        series["commands"] = series.pop("rotor_speeds")
    kind = "throttle" if is_throttle else "speed"
    return Log(source, kind, series, notes, has_commands=has_commands)


def in_our_frames(series: Mapping[str, Series], world: str, body: str) -> dict[str, Series]:
    """From a world frame, "enu" or "ned", and a body frame, "flu" or "frd"."""

    def attitude(given: Floats) -> Floats:
        w, x, y, z = given.T
        if (world == "ned") != (body == "frd"):  # half a turn about x makes the body frames agree
            given = np.column_stack([-x, w, z, -y])
        return frames.attitude_from_ned_frd(given) if world == "ned" else given

    turns: dict[str, Callable[[Floats], Floats]] = {"attitude": attitude}
    if world == "ned":
        turns |= dict.fromkeys(("position", "velocity"), frames.ned_to_enu)
    if body == "frd":
        turns |= dict.fromkeys(("gyro", "accel"), frames.frd_to_flu)
    return {
        name: replace(each, values=turns[name](each.values)) if name in turns else each
        for name, each in series.items()
    }


def _throttles(source: str, columns: ColumnMap, given: Series, notes: list[str]) -> Series:
    """A command below the range is a stopped motor. A few far above it are corrupt."""
    low, high = columns.commands.range
    shares = (given.values - low) / (high - low)
    stray = (shares > 1 + _SLACK) | (given.values < min(low, 0) - _SLACK * (high - low))
    if (rows := stray.any(axis=1)).mean() > _MOST_STRAYS:
        row, column = np.argwhere(stray)[0]
        line = "" if given.lines is None else f":{given.lines[row]:.0f}"
        raise InputError(
            f"{source}{line}: {given.values[row, column]:g} under "
            f"{shown(columns.commands.columns[column])} is outside the throttle's range of "
            f"{low:g} to {high:g}, as {rows.mean():.0%} of the rows are. Check the commands' "
            "'range' and 'unit'."
        )
    if rows.any():
        notes.append(f"left out {counted(rows.sum(), 'command')} beyond the throttle's range")
    return replace(given, values=np.where(stray, np.nan, np.clip(shares, 0, 1)))


def _from_euler(source: str, columns: ColumnMap, angles: Series) -> Series:
    if (largest := np.abs(np.nan_to_num(angles.values[:, :2])).max()) > 2 * np.pi + 0.01:
        found = largest / columns.scale("euler")
        raise InputError(
            f"{source}: roll or pitch reaches {found:.4g} {columns.euler.unit}. Are the Euler "
            "angles in degrees, and not radians? Check their 'unit'."
        )
    state = np.pad(angles.values, ((0, 0), (3, 6)))
    return replace(angles, values=frames.from_euler_state(state)["attitude"])


def _sweep(source: str, values: dict[str, Floats], notes: list[str]) -> Sweep:
    for name, least in (("rotor_speeds", 0), ("voltage", LEAST_VOLTAGE)):
        if name in values and not (values[name] > least).any():  # it is not measured
            del values[name]
    whole = (np.abs(list(values.values())) < LARGEST).all(axis=0)
    whole &= values.get("voltage", np.inf) > LEAST_VOLTAGE
    if not whole.all():
        notes.append(f"left out {counted((~whole).sum(), 'row')} with no number")
    kept = {name: column[whole] for name, column in values.items()}
    if not kept.keys() & {"commands", "rotor_speeds"}:
        raise InputError(f"{source}: has no commands, and its rotor never turns")
    if "current" in kept and "voltage" not in kept:
        raise InputError(f"{source}: its voltage is never above {LEAST_VOLTAGE:g} V")
    if "thrust" in kept and -kept["thrust"].min(initial=0) > 5 * kept["thrust"].max(initial=0):
        kept["thrust"] = -kept["thrust"]
        notes.append("has negative thrust, as from a propeller that pushes, which was turned round")
    power = kept["voltage"] * kept["current"] if "current" in kept else None
    names = ("commands", "thrust", "rotor_speeds", "voltage", "airspeed")
    throttle, thrust, speed, voltage, airspeed = map(kept.get, names)
    return Sweep(source, throttle, thrust, speed, voltage, airspeed, power, notes)
