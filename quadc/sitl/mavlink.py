"""The simulator's MAVLink messages, by pymavlink."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from quadc.sitl.plant import TO_FRD, TO_NED, TRUE_PLACE, Plant
from quadc.support.optional import import_extra

_ACCEL_AND_GYRO, _MAGNETOMETER, _BAROMETER = 0x003F, 0x01C0, 0x1A00
_MOST_ACCEL, _MOST_RATE = 15.99 * 9.80665, math.radians(1999)  # PX4 casts these to 16 bits
_ARMED, _LOCKSTEP = 0x80, 1
_TEMPERATURE = 15.0  # degrees Celsius
_FIX_3D, _SATELLITES, _UNKNOWN = 3, 10, 65535
_LEAST_ERROR = (0.3, 0.3, 0.6)  # m: what the GPS claims, unless its noise is more
_I16, _I32 = 2**15 - 1, 2**31 - 1

# The header of HIL_ACTUATOR_CONTROLS (93, up to 81 bytes), in MAVLink 2 or 1. Searching for it
# finds the message after any garbage, which a parser that trusts each length would swallow.
_HEADER = re.compile(rb"\xfd[\x01-\x51]\x00....\x5d\x00\x00|\xfe\x51...\x5d", re.DOTALL)
_LONGEST_MESSAGE, _CHECKSUM = 93, 2  # bytes


class Controls(NamedTuple):
    """`motors` are zero unless PX4 is armed."""

    microseconds: int
    motors: list[float]
    is_lockstep: bool


def dialect() -> Any:
    return import_extra("pymavlink.dialects.v20.common", "px4", "PX4's bridge")


def _controls_of(message: Any) -> Controls:
    """PX4 marks a stopped motor with NaN."""
    is_armed = message.mode & _ARMED
    motors = [u if is_armed and math.isfinite(u) else 0.0 for u in message.controls]
    return Controls(message.time_usec, motors, bool(message.flags & _LOCKSTEP))


def _clamped(values: Sequence[float], most: float) -> list[float]:
    return [min(max(value, -most), most) for value in values]


def _whole(values: Sequence[float], scale: float, most: int) -> list[int]:
    return [round(value) for value in _clamped([scale * value for value in values], most)]


def _place(geodetic: Sequence[float]) -> list[int]:
    return _whole(geodetic[:2], 1e7, _I32) + _whole(geodetic[2:], 1e3, _I32)


class Codec:
    """One connection's messages. `rejected` counts those that were damaged."""

    def __init__(self) -> None:
        self._dialect = dialect()
        self._mavlink = self._dialect.MAVLink(None, srcSystem=1, srcComponent=51)
        self._unread = b""
        self.rejected = 0

    def controls_in(self, data: bytes) -> list[Controls]:
        """The commands that these bytes complete, even behind one that is still unfinished."""
        unread, found = self._unread + data, list[Controls]()
        at = used = 0
        while header := _HEADER.search(unread, at):
            start, end = header.start(), header.end() + unread[header.start() + 1] + _CHECKSUM
            at = start + 1
            if len(self._unread) < end <= len(unread):  # whole, and not tried before
                try:
                    found.append(_controls_of(self._mavlink.decode(bytearray(unread[start:end]))))
                    at = used = end
                except self._dialect.MAVError:
                    self.rejected += 1
        self._unread = unread[used:][-_LONGEST_MESSAGE:]
        return found

    def sensors(self, plant: Plant, microseconds: int) -> bytes:
        """Whatever is new. HIL_SENSOR comes last, since it sets PX4's clock going."""
        messages = []
        if plant.sensors["gps"].has_news():
            messages.append(self._gps(plant, microseconds))
        if plant.sensors[TRUE_PLACE].has_news():
            messages.append(self._truth(plant, microseconds))
        messages.append(self._sensor(plant, microseconds))
        return b"".join(map(self._packed, messages))

    def _packed(self, message: Any) -> bytes:
        data = bytes(message.pack(self._mavlink))
        self._mavlink.seq = (self._mavlink.seq + 1) % 256
        return data

    def _sensor(self, plant: Plant, microseconds: int) -> Any:
        motion = plant.motion()
        compass, barometer = plant.sensors["magnetometer"], plant.sensors["barometer"]
        return self._mavlink.hil_sensor_encode(
            microseconds,
            *_clamped(motion.accel, _MOST_ACCEL),
            *_clamped(motion.gyro, _MOST_RATE),
            *(1e4 * compass["field"] @ TO_FRD),  # gauss
            barometer["pressure"] / 100,  # hPa
            0.0,
            barometer["height"] + barometer.settings.elevation,
            _TEMPERATURE,
            _ACCEL_AND_GYRO * plant.sensors["imu"].works
            | _MAGNETOMETER * compass.has_news()
            | _BAROMETER * barometer.has_news(),
        )

    def _gps(self, plant: Plant, microseconds: int) -> Any:
        gps = plant.sensors["gps"]
        north, east, down = _whole((gps["velocity"] @ TO_NED).tolist(), 100, _I16)
        speed = round(math.hypot(north, east))
        course = round(100 * math.degrees(math.atan2(east, north))) % 36000 if speed else _UNKNOWN
        errors = np.maximum(gps.settings.position.noise or 0.0, _LEAST_ERROR)
        return self._mavlink.hil_gps_encode(
            microseconds,
            _FIX_3D,
            *_place(gps["geodetic"].tolist()),
            *_whole([errors[:2].max(), errors[2]], 100, _I16),
            *(speed, north, east, down, course),
            _SATELLITES,
        )

    def _truth(self, plant: Plant, microseconds: int) -> Any:
        motion = plant.motion()
        airspeed = _whole([math.dist(motion.velocity, motion.wind)], 100, _I16)
        return self._mavlink.hil_state_quaternion_encode(
            microseconds,
            motion.attitude,
            *motion.body_rates,
            *_place(plant.sensors[TRUE_PLACE]["geodetic"].tolist()),
            *_whole(motion.velocity, 100, _I16),
            *(airspeed * 2),  # indicated and true
            *_whole(motion.specific_force, 1000, _I16),  # PX4 reads mm/s^2
        )
