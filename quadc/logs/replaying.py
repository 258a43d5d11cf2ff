"""A flight log as a trace, for a replay."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from quadc.logs.attitude import estimated_attitude
from quadc.logs.cleaning import cleaned
from quadc.logs.column_map import ColumnMap
from quadc.logs.log import Log, Series
from quadc.logs.reading import read_for_replay
from quadc.support.arguments import Floats
from quadc.trace import Trace, load_trace
from quadc.viewer import Logged

# Each quantity's signal, unit and components. Those with no components have a column a rotor.
_SIGNALS = {
    "position": ("position", "m", "xyz"),
    "velocity": ("velocity", "m/s", "xyz"),
    "attitude": ("attitude", "", "wxyz"),
    "gyro": ("body_rates", "rad/s", "xyz"),
    "accel": ("imu/accel", "m/s^2", "xyz"),
    "rotor_speeds": ("rotor_speeds", "rad/s", ""),
    "throttle": ("cmd/throttle", "", ""),
    "speed": ("cmd/rotor_speeds", "rad/s", ""),
    "voltage": ("voltage", "V", ""),
}
_HELD = ("throttle", "speed")  # from their time stamps
# A fit may refuse commands that are fewer, or further apart in s. A replay does not.
_FEW_COMMANDS, _SLOW_COMMANDS = 50, 0.11


def load_for_replay(path: Path, columns: ColumnMap | None) -> tuple[Trace, Logged | None]:
    """A trace as it is; or a log on the clock of its densest quantity, with what to say of it."""
    if (given := read_for_replay(path, columns)) is None:
        return load_trace(path), None
    with np.errstate(over="ignore", invalid="ignore"):
        log = _repaired(given)
    series, notes = {name: _with_spikes(log, name) for name in log.series}, list(log.notes)
    time = max((each.time for each in series.values()), key=len)

    if "attitude" not in series:
        if attitude := estimated_attitude(log):
            series["attitude"] = attitude
            notes.append(
                "has no attitude, so it was estimated from the gyro and the accelerometer; it may "
                "drift, and its heading starts at 0"
            )
        else:
            notes.append("has no attitude, so the vehicle is drawn level")
    if "position" not in series:
        notes.append("gives no position, so the vehicle stays at the origin")
    if log.kind not in series:
        notes.append("has no commands to plot")
    hubs = log.airframe.hubs if log.airframe else None
    return _trace(path, time, series), Logged(tuple(notes), hubs)


def _repaired(log: Log) -> Log:
    """With its commands, if any, under the name of their kind."""
    series = {name: each for name, each in log.series.items() if name in _SIGNALS}
    commands = log.series.get("commands")
    if commands and not log.has_commands:
        series["rotor_speeds"], commands = commands, None
    if commands and _suit_a_fit(commands):
        log = cleaned(replace(log, series={"commands": commands} | series))
        renamed = {log.kind if key == "commands" else key: s for key, s in log.series.items()}
        return replace(log, series=renamed)

    # Repairs go by the commands' clock, so the densest quantity's stands in for it.
    if not (series := series | ({log.kind: commands} if commands else {})):
        raise log.error("has nothing to replay")
    densest = max(series.values(), key=lambda each: len(each.time))
    clock = replace(densest, values=np.zeros((len(densest.time), 1)))
    log = cleaned(replace(log, series={"commands": clock} | series))
    if not (kept := {name: each for name, each in log.series.items() if name in series}):
        raise log.error("has nothing to replay")
    return replace(log, series=kept)


def _suit_a_fit(commands: Series) -> bool:
    steps = np.diff(commands.time[np.isfinite(commands.values).all(axis=1)])
    return len(steps) >= _FEW_COMMANDS and not np.median(steps) > _SLOW_COMMANDS


def _with_spikes(log: Log, name: str) -> Series:
    """A fit leaves them out, but they may be an impact or a tumble, which is worth seeing."""
    parts = [log.series[name], *([log.spikes[name]] if name in log.spikes else [])]
    order = np.argsort(time := np.concatenate([part.time for part in parts]))
    values = np.concatenate([part.values for part in parts])[order]
    if name == "attitude":  # each takes the sign nearer to the one before, to be interpolated
        values[1:] *= np.cumprod(np.copysign(1, (values[1:] * values[:-1]).sum(axis=1)))[:, None]
    return Series(time[order], values)


def _trace(path: Path, time: Floats, series: dict[str, Series]) -> Trace:
    signals, described = {"time": (time - time[0]).round(6)}, {}
    for quantity, (name, unit, axes) in _SIGNALS.items():
        if each := series.get(quantity):
            signals[name] = _resampled(each, time, quantity in _HELD)
            components = list(axes) or list(map(str, range(each.values.shape[1])))
            if quantity == "voltage":
                signals[name], components = signals[name][:, 0], []
            described[name] = {"unit": unit, "components": components}
    about = load_trace({"time": [0.0]}).about
    about = about | {"name": path.name, "signals": about["signals"] | described}
    return load_trace(signals | {"about": about})


def _resampled(series: Series, time: Floats, is_held: bool) -> Floats:
    """NaN in a gap, and more than a sample beyond either end."""
    last = np.maximum(np.searchsorted(series.time, time, "right") - 1, 0)
    if is_held:
        values = series.values[last]
    else:
        values = np.column_stack([np.interp(time, series.time, each) for each in series.values.T])
    reach = max(series.period, 0.035)
    is_unknown = (time < series.time[0] - reach) | (time > series.time[-1] + reach)
    is_unknown |= np.isin(series.time[last], series.gaps()[:, 0]) & (
        time > series.time[last] + reach
    )
    return np.where(is_unknown[:, None], np.nan, values)
