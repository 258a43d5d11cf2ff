"""ArduPilot's messages as a log, in the layouts of Copter 3 and 4."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from quadc import frames
from quadc.logs.ardupilot_setup import Parameters, Setup
from quadc.logs.dataflash import Fields, read_messages, text_of
from quadc.logs.log import Log, Series
from quadc.logs.mapping import in_our_frames
from quadc.logs.settings import filter_delay
from quadc.support.arguments import Floats
from quadc.support.errors import InputError

Messages = Mapping[str, Fields]

_OUTPUTS = ("RCOU", "RCO2", "RCO3")
_IMUS = {"INS_USE": "IMU", "INS_USE2": "IMU2", "INS_USE3": "IMU3"}  # before 4.1, a message each
_FILTERS: dict[float, str] = {3: "XKF", 2: "NKF", 1: "EKF"}  # by AHRS_EKF_TYPE
_NAMES = {"PARM", "MSG", "EV", "ATT", "BAT", "CURR", "ESC", *_OUTPUTS, *_IMUS.values()}
_NAMES |= {f"{name}{number}" for name in _FILTERS.values() for number in (1, 4)}
_INSTANCE_FIELDS = ("I", "C", "Inst", "Instance")

_LANDED, _NOT_LANDED = 18, 28  # events
_HAS_VELOCITY, _HOLDS_STILL = 1 << 1, 1 << 7  # in the EKF's status
_ONESHOT125 = 2  # of MOT_PWM_TYPE
_LONGEST_ONESHOT = 300  # us
_SLACK = 0.25  # of the range: a pulse further above it is corrupt


def read_ardupilot(path: Path, rotors: int) -> Log:
    """`rotors` counts only if the log names neither its frame nor its motors."""
    messages, notes = read_messages(path, _NAMES)
    parameters = _parameters(messages)
    setup = Setup(path, parameters, "\n".join(_texts(messages, "MSG", "Message")))
    outputs = setup.outputs(rotors)
    found = {
        "commands": _commands(messages, parameters, setup, outputs),
        **_imu(messages, parameters),
        "attitude": _attitude(messages),
        **_navigation(messages, parameters, notes),
        "voltage": _voltage(messages),
        "rotor_speeds": _rotor_speeds(messages, outputs),
    }
    series = {name: each for name, each in found.items() if each}
    if not series:
        raise InputError(f"{path}: this ArduPilot log has no samples of RCOU, IMU or ATT")
    if "commands" not in series:
        notes.append("has no RCOU messages of its motors; LOG_BITMASK needs 'RC output'")
    elif landed := _landed(messages, series["commands"].time):
        series["landed"] = landed
    series = in_our_frames(series, "ned", "frd")
    return Log(str(path), "throttle", series, notes + setup.notes, airframe=setup.airframe())


def _numbers(fields: Fields, name: str) -> Floats | None:
    return fields[name].astype(float) if name in fields and fields[name].dtype.kind != "S" else None


def _texts(messages: Messages, name: str, field: str) -> list[str]:
    values = messages.get(name, {}).get(field, ())
    return [text_of(value) for value in values if isinstance(value, bytes)]


def _parameters(messages: Messages) -> dict[str, float]:
    """The last value of each."""
    values = _numbers(messages.get("PARM", {}), "Value")
    pairs = zip(_texts(messages, "PARM", "Name"), () if values is None else values, strict=False)
    return {name: float(value) for name, value in pairs if math.isfinite(value)}


def _series(messages: Messages, name: str, columns: str, instance: int = 0) -> Series | None:
    """A message with no field for its instance has only instance 0."""
    fields = messages.get(name, {})
    clock, tick = ("TimeUS", 1e-6) if "TimeUS" in fields else ("TimeMS", 1e-3)
    found = [_numbers(fields, column) for column in (clock, *columns.split())]
    if len(present := [each for each in found if each is not None]) < len(found):
        return None
    instances = (each for key in _INSTANCE_FIELDS if (each := _numbers(fields, key)) is not None)
    rows = np.column_stack(present)[next(instances, np.zeros(len(present[0]))) == instance]
    return Series(rows[:, 0] * tick, rows[:, 1:]) if len(rows) else None


def _side_by_side(parts: Sequence[Series | None]) -> Series | None:
    """On the first one's clock. None if any is missing."""
    if len(present := [part for part in parts if part]) < len(parts):
        return None
    time = present[0].time
    if len(time) < 2:
        return None
    columns = [
        part.values[:, 0] if np.array_equal(part.time, time) else _at(part, time)
        for part in present
    ]
    return Series(time, np.column_stack(columns))


def _at(series: Series, time: Floats) -> Floats:
    order = np.argsort(series.time)
    values: Floats = np.interp(time, series.time[order], series.values[order, 0])
    return values


def _held(series: Series, time: Floats, before: float) -> Floats:
    order = np.argsort(series.time, kind="stable")
    rows = np.searchsorted(series.time[order], time, "right")
    return np.append(before, series.values[order, 0])[rows]


def _commands(
    messages: Messages, parameters: Parameters, setup: Setup, outputs: list[int]
) -> Series | None:
    def pulses_of(output: int) -> Series | None:
        spellings = [(name, f"{word}{output}") for name in _OUTPUTS for word in ("C", "Ch", "Chan")]
        return next(filter(None, (_series(messages, *each) for each in spellings)), None)

    if not (pulses := _side_by_side([pulses_of(output) for output in outputs])):
        return None
    widths = pulses.values
    if parameters.get("MOT_PWM_TYPE") == _ONESHOT125:  # some releases log it as it is sent
        widths = np.where(widths < _LONGEST_ONESHOT, 8 * widths, widths)
    low, high = np.transpose([setup.pulse_range(output) for output in outputs])
    shares = (widths - low) / (high - low)
    throttles = np.where(shares > 1 + _SLACK, np.nan, shares.clip(0, 1))
    # The logger keeps a few of many commands, so each stands for the time around it.
    return Series(pulses.time - pulses.period / 2, throttles)


def _imu(messages: Messages, parameters: Parameters) -> dict[str, Series]:
    """The first one in use. It is logged after its filters, so their delays are taken off."""
    index, name = next(
        ((i, name) for i, (use, name) in enumerate(_IMUS.items()) if parameters.get(use, 1)),
        (0, "IMU"),
    )
    found = {}
    for quantity, fields in (("gyro", "GyrX GyrY GyrZ"), ("accel", "AccX AccY AccZ")):
        if each := _series(messages, "IMU", fields, index) or _series(messages, name, fields):
            delay = filter_delay(parameters.get(f"INS_{quantity.upper()}_FILTER", 0))
            found[quantity] = replace(each, time=each.time - delay)
    return found


def _attitude(messages: Messages) -> Series | None:
    sources = (_series(messages, name, "Roll Pitch Yaw") for name in ("ATT", "XKF1", "NKF1"))
    if not (angles := next(filter(None, sources), None)):
        return None
    state = np.pad(np.radians(angles.values), ((0, 0), (3, 6)))
    return replace(angles, values=frames.from_euler_state(state)["attitude"])


def _navigation(messages: Messages, parameters: Parameters, notes: list[str]) -> dict[str, Series]:
    """From the first core of the EKF that flew the vehicle, while it knew its velocity."""
    for name in (_FILTERS.get(parameters.get("AHRS_EKF_TYPE", 0)), *_FILTERS.values()):
        if states := _series(messages, f"{name}1", "PN PE PD VN VE VD"):
            break
    else:
        return {}
    valid = np.ones(len(states.time), bool)
    if status := _series(messages, f"{name}4", "SS"):
        flags = _held(status, states.time, status.values[0, 0]).astype(int)
        valid = flags & (_HAS_VELOCITY | _HOLDS_STILL) == _HAS_VELOCITY
    if valid.mean() <= 0.5:
        notes.append("its EKF mostly had no position fix, so position and velocity were left out")
        return {}
    time, values = states.time[valid], states.values[valid]
    return {"position": Series(time, values[:, :3]), "velocity": Series(time, values[:, 3:])}


def _voltage(messages: Messages) -> Series | None:
    for name in ("BAT", "CURR"):
        if volts := _series(messages, name, "Volt"):
            is_in_centivolts = messages[name]["Volt"].dtype.kind in "iu"
            return replace(volts, values=volts.values / (100 if is_in_centivolts else 1))
    return None


def _rotor_speeds(messages: Messages, outputs: list[int]) -> Series | None:
    """An ESC's instance is its output, from 0."""
    rpm = _side_by_side([_series(messages, "ESC", "RPM", output - 1) for output in outputs])
    if not rpm or not rpm.values.any(axis=0).all():
        return None
    return replace(rpm, values=rpm.values * math.tau / 60)


def _landed(messages: Messages, time: Floats) -> Series | None:
    """The land detector's verdict at those times. It logs only its changes."""
    events = _series(messages, "EV", "Id")
    if not events or not (rows := np.isin(events.values[:, 0], (_LANDED, _NOT_LANDED))).any():
        return None
    changes = Series(events.time[rows], (events.values[rows] == _LANDED).astype(float))
    return Series(time, _held(changes, time, 1 - changes.values[0, 0])[:, None])
