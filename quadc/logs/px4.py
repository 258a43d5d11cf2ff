"""PX4's topics as a log."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from quadc.logs.limits import LARGEST
from quadc.logs.log import Airframe, Log, Series
from quadc.logs.mapping import in_our_frames
from quadc.logs.ulog import Contents, read_topics
from quadc.support.arguments import Floats

_PULSES = (1000, 2000)  # us, at no throttle and at full
_MOST_ESCS, _FIRST_MOTOR = 16, 101  # the latter is an output function's number
_PRESET_REACHES = (0.15, 0.5, 1.0)


def _indexed(name: str, count: int) -> list[str]:
    return [f"{name}[{index}]" for index in range(count)]


_TOPICS = {
    "gyro": ("sensor_combined", _indexed("gyro_rad", 3)),
    "accel": ("sensor_combined", _indexed("accelerometer_m_s2", 3)),
    "attitude": ("vehicle_attitude", _indexed("q", 4)),
    "position": ("vehicle_local_position", ["x", "y", "z"]),
    "velocity": ("vehicle_local_position", ["vx", "vy", "vz"]),
    "voltage": ("battery_status", ["voltage_v"]),
    "landed": ("vehicle_land_detected", ["landed"]),
}
_VALID_IF = {"position": "xy_valid", "velocity": "v_xy_valid"}


def read_ulog(path: Path, rotors: int) -> Log:
    """The commands are `actuator_motors`, or else the first pulses of `actuator_outputs`."""
    names = ["actuator_motors", "actuator_outputs", "esc_status"]
    file = read_topics(path, [*names, *(topic for topic, _ in _TOPICS.values())])
    topics, notes = file.topics, file.notes
    series = {}
    for name, (topic, fields) in _TOPICS.items():
        if each := _series(topics.get(topic, {}), fields):
            valid = np.broadcast_to(topics[topic].get(_VALID_IF.get(name), 1), len(each.time)) > 0
            if valid.mean() > 0.5:
                series[name] = Series(each.time[valid], each.values[valid])

    motors = topics.get("actuator_motors", {})
    in_use = [name for name in _indexed("control", 16) if np.isfinite(motors.get(name, [])).any()]
    if commands := _series(motors, in_use):
        thrusts = np.nan_to_num(commands.values).clip(0, 1)  # NaN stops a motor
        throttles = _throttles(thrusts, _thrust_factors(file, commands.time))
    elif commands := _series(topics.get("actuator_outputs", {}), _indexed("output", rotors)):
        throttles = (commands.values - _PULSES[0]) / (_PULSES[1] - _PULSES[0])
        notes.append(f"took the first {rotors} outputs as the motors, from 1000 to 2000 us")
    else:
        return Log(str(path), "throttle", in_our_frames(series, "ned", "frd"), notes)

    # The logger keeps a few of many commands, so each stands for the time around it.
    time = commands.time - commands.period / 2
    series["commands"] = replace(commands, time=time, values=np.clip(throttles, 0, 1))
    count = throttles.shape[1]
    if speeds := _rotor_speeds(topics.get("esc_status", {}), count):
        series["rotor_speeds"] = speeds
    series = in_our_frames(series, "ned", "frd")
    return Log(str(path), "throttle", series, notes, airframe=_airframe(file.parameters, count))


def _number(value: Any) -> float:
    """A damaged parameter counts as absent, which is 0."""
    return float(value) if isinstance(value, int | float) and abs(value) < LARGEST else 0.0


def _thrust_factors(file: Contents, time: Floats) -> Floats:
    factors = np.full(len(time), _number(file.parameters.get("THR_MDL_FAC")))
    for stamp, name, value in file.changes:
        if name == "THR_MDL_FAC":
            factors[time >= stamp * 1e-6] = _number(value)
    return np.where((factors >= 0) & (factors <= 1), factors, 0)[:, None]  # PX4 ignores others


def _throttles(thrusts: Floats, factors: Floats) -> Floats:
    """PX4 sends the root u of  thrust = f u^2 + (1 - f) u."""
    half = (1 - factors) / 2
    throttles: Floats = thrusts / np.maximum(half + np.sqrt(half * half + factors * thrusts), 1e-9)
    return throttles


def _rotor_speeds(topic: Any, count: int) -> Series | None:
    """The ESCs are in the order of the outputs, and each says which motor it drives."""
    functions = [topic.get(f"esc[{index}].actuator_function", [0]) for index in range(_MOST_ESCS)]
    motors = [np.median(each) - _FIRST_MOTOR for each in functions]
    has_functions = set(range(count)) <= set(motors)
    places = map(motors.index, range(count)) if has_functions else range(count)
    speeds = _series(topic, [f"esc[{place}].esc_rpm" for place in places])
    if not speeds or not speeds.values.any(axis=0).all():  # with no telemetry, they read 0
        return None
    return replace(speeds, values=np.abs(speeds.values) * np.pi / 30)


def _airframe(parameters: dict[str, Any], count: int) -> Airframe | None:
    """A positive moment coefficient is counter-clockwise. PX4's own presets give no true size."""
    if parameters.get("CA_AIRFRAME", 0) != 0 or parameters.get("CA_ROTOR_COUNT") != count:
        return None
    keys = [[f"CA_ROTOR{index}_{key}" for key in ("PX", "PY", "KM")] for index in range(count)]
    table = np.array([[_number(parameters.get(key)) for key in row] for row in keys])
    hubs = table[:, :2] * (1, -1)
    reach = np.abs(hubs).max()
    is_sized = not np.isclose(reach, _PRESET_REACHES).any()
    return Airframe("CA_ROTOR parameters", hubs, np.sign(table[:, 2]), is_sized) if reach else None


def _series(topic: Any, fields: list[str]) -> Series | None:
    if not fields or not {"timestamp", *fields} <= set(topic) or len(topic["timestamp"]) < 2:
        return None
    values = np.column_stack([topic[name] for name in fields]).astype(float)
    return Series(topic["timestamp"].astype(float) * 1e-6, values)
