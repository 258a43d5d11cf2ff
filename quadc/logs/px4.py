"""PX4's topics as a log."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from quadc.logs.log import Log, Series
from quadc.logs.mapping import in_our_frames
from quadc.logs.ulog import read_topics
from quadc.support.errors import InputError

_PULSES = (1000, 2000)  # us, at no throttle and at full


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
    names = ["actuator_motors", "actuator_outputs", *(topic for topic, _ in _TOPICS.values())]
    topics, notes = read_topics(path, names)
    series = {}
    for name, (topic, fields) in _TOPICS.items():
        if each := _series(topics.get(topic, {}), fields):
            valid = np.broadcast_to(topics[topic].get(_VALID_IF.get(name), 1), len(each.time)) > 0
            if valid.mean() > 0.5:
                series[name] = Series(each.time[valid], each.values[valid])

    motors = topics.get("actuator_motors", {})
    in_use = [name for name in _indexed("control", 16) if np.isfinite(motors.get(name, [])).any()]
    if commands := _series(motors, in_use):
        throttles = np.nan_to_num(commands.values)  # NaN stops a motor
    elif commands := _series(topics.get("actuator_outputs", {}), _indexed("output", rotors)):
        throttles = (commands.values - _PULSES[0]) / (_PULSES[1] - _PULSES[0])
        notes.append(f"took the first {rotors} outputs as the motors, from 1000 to 2000 us")
    else:
        raise InputError(f"{path}: has no samples of actuator_motors or actuator_outputs")

    # The logger keeps a few of many commands, so each stands for the time around it.
    time = commands.time - commands.period / 2
    series["commands"] = replace(commands, time=time, values=np.clip(throttles, 0, 1))
    return Log(str(path), "throttle", in_our_frames(series, "ned", "frd"), notes)


def _series(topic: Any, fields: list[str]) -> Series | None:
    if not fields or not {"timestamp", *fields} <= set(topic) or len(topic["timestamp"]) < 2:
        return None
    values = np.column_stack([topic[name] for name in fields]).astype(float)
    return Series(topic["timestamp"].astype(float) * 1e-6, values)
