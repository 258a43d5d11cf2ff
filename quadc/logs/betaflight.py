"""Betaflight's blackbox fields as a log. Its body axes are quadc's: forward, left and up."""

import math
import re
import struct
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from quadc.logs import blackbox, blackbox_csv
from quadc.logs.blackbox import Flight
from quadc.logs.column_map import G
from quadc.logs.log import Airframe, Log, Series
from quadc.logs.settings import airframe_on_a_ring, filter_delay
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, counted, shown

_WANTED = re.compile(
    r"(motor|eRPM|gyroADC|accSmooth|imuQuaternion)\[\d\]|vbatLatest", re.IGNORECASE
)
# The units that blackbox_decode can write, in SI.
_UNITS = {
    "time": {"us": 1e-6, "ms": 1e-3, "s": 1.0},
    "gyroADC": {"deg/s": math.pi / 180, "rad/s": 1.0},
    "accSmooth": {"g": G, "m/s/s": 1.0},
    "vbatLatest": {"V": 1.0, "mV": 1e-3},
}
_OLDEST, _CENTIVOLTS_SINCE = (3, 1), (4, 0)
_DSHOT = (48, 2047)
_PULSES = (1000, 2000)  # us
_LEAST_PULSE = 900  # a lower idle is DShot's
_FEATURE_3D = 1 << 12
_QUAD_X = (135, 45, 225, 315), np.array([-1, 1, 1, -1])  # bearings and spins
_PAUSE = 2.0  # s, put between flights


def read_blackbox(path: Path) -> Log:
    """All the flights of a raw file, one after another."""
    return _joined(path, *blackbox.read_flights(path, _WANTED, partial(_version, path)))


def read_blackbox_csv(path: Path, heading: str) -> Log:
    """`heading` is one that the file has."""
    flight, notes = blackbox_csv.read_flight(path, heading, _WANTED)
    return _joined(path, [flight], notes)


def _version(path: Path, settings: Mapping[str, str]) -> tuple[int, int] | None:
    """Other firmware writes the same format, with other units."""
    if (revision := settings.get("Firmware revision")) is None:
        return None
    match = re.match(r"Betaflight (\d{1,4})\.(\d{1,4})", revision)
    if not match or (version := (int(match[1]), int(match[2]))) < _OLDEST:
        raise InputError(
            f"{path}: is a blackbox log of {shown(revision)}, and quadc reads those of Betaflight "
            "3.1 and later. Convert it to CSV, and give a column map (--columns MAP.yaml)."
        )
    return version


def _joined(path: Path, flights: list[Flight], notes: list[str]) -> Log:
    parts: dict[str, list[Series]] = {}
    readers, end = [_Reader(path, flight) for flight in flights], None
    longest = max(readers, key=lambda reader: len(reader.time))
    alike = [reader for reader in readers if reader.motors == longest.motors]
    for reader in alike:
        shift = 0.0 if end is None else end + _PAUSE - reader.time[0]
        for name, each in reader.series().items():
            parts.setdefault(name, []).append(Series(each.time + shift, each.values))
        end = reader.time[-1] + shift
    if not parts:
        raise InputError(f"{path}: this blackbox log has no motor, gyroADC or accSmooth fields")
    series = {
        name: Series(
            np.concatenate([each.time for each in pieces]),
            np.concatenate([each.values for each in pieces]),
            flights[0].lines,
        )
        for name, pieces in parts.items()
    }
    if others := len(readers) - len(alike):
        notes.append(f"left out {counted(others, 'flight')} with another number of motors")
    if len(alike) > 1:
        notes.append(f"has {len(alike)} flights, which were put {_PAUSE:g} s apart")
    if not longest.motors:
        notes.append("has no motor fields; turn blackbox_disable_motors off")
    if longest.assumed:
        notes.append(
            f"lacks some of its header, so took {', '.join(longest.assumed)}. The raw log has "
            "it all, and blackbox_decode --save-headers keeps it"
        )
    return Log(str(path), "throttle", series, notes, airframe=longest.airframe())


class _Reader:
    """One flight in SI. `assumed` lists the settings that it needed and did not have."""

    def __init__(self, path: Path, flight: Flight) -> None:
        self._path, self._units, self._settings = path, flight.units, flight.settings
        self._fields = {name.lower(): values for name, values in flight.fields.items()}
        self._version = _version(path, flight.settings)
        self.assumed: list[str] = []
        self.time = self._fields["time"] * (self._unit("time") or 1e-6)
        self.motors = sum(name.startswith("motor") for name in self._fields)
        if 0 < self.motors < 4:
            motors = counted(self.motors, "motor")
            raise InputError(f"{path}: has {motors}, and quadc reads logs with at least 4")
        if int(self._setting("features", 0)) & _FEATURE_3D:
            raise InputError(f"{path}: was flown in 3D mode, and quadc's rotors do not reverse")

    def series(self) -> dict[str, Series]:
        readers = {
            "commands": ("motor", self.motors, self._throttles),
            "gyro": ("gyroADC", 3, self._gyro),
            "accel": ("accSmooth", 3, self._accel),
            "attitude": ("imuQuaternion", 3, _attitude),
            "voltage": ("vbatLatest", None, self._volts),
            "rotor_speeds": ("eRPM", self.motors, self._rotor_speeds),
        }
        # The accelerometer is logged after a slow filter, whose cutoff is in 0.01 Hz.
        delays = {"accel": filter_delay(self._setting("acc_lpf_hz", 0) / 100)}
        return {
            quantity: Series(self.time - delays.get(quantity, 0), in_si(values))
            for quantity, (name, count, in_si) in readers.items()
            if (values := self._columns(name, count)) is not None
            and (quantity in ("commands", "gyro") or values.any())  # or it has no such sensor
        }

    def airframe(self) -> Airframe | None:
        """The log does not name its mixer, but nearly every quadrotor has the default."""
        if self.motors != 4:
            return None
        bearings, spins = _QUAD_X
        word = re.match(r"\w*", self._settings.get("yaw_motors_reversed", "").upper())
        sense = {"0": 1, "OFF": 1, "1": -1, "ON": -1}.get(word[0] if word else "", 0)
        settings = "Betaflight's Quad X mixer" + " and yaw_motors_reversed" * abs(sense)
        return airframe_on_a_ring(settings, bearings, (sense * spins).tolist())

    def _columns(self, name: str, count: int | None) -> Floats | None:
        keys = [name] if count is None else [f"{name}[{index}]" for index in range(count)]
        missing = [key for key in keys if key.lower() not in self._fields]
        if missing == keys or (missing and name == "eRPM"):  # an ESC may have no telemetry
            return None
        if missing:
            raise InputError(f"{self._path}: has some fields of {name}, but not {missing[0]}")
        return np.column_stack([self._fields[key.lower()] for key in keys])

    def _setting(self, key: str, default: float, is_noted: bool = False) -> float:
        """The first number of its value."""
        if match := re.match(r"-?\d{1,10}(?!\d)", self._settings.get(key, "")):
            return float(match[0])
        if is_noted:
            self.assumed.append(f"{key} as {default:g}")
        return default

    def _positive(self, key: str, default: float) -> float:
        if (value := self._setting(key, default, is_noted=True)) <= 0:
            raise InputError(f"{self._path}: its {key} must be above 0, got {value:g}")
        return value

    def _unit(self, name: str) -> float | None:
        """In SI, or None if the field is as it was logged."""
        scales = {unit.lower(): scale for unit, scale in _UNITS[name].items()}
        given = {u.lower() for key, u in self._units.items() if key.startswith(name.lower())}
        if given <= {"raw"}:
            return None
        if len(given) > 1 or not given <= scales.keys():
            raise InputError(
                f"{self._path}: the unit of {name} must be one of {', '.join(_UNITS[name])}, "
                f"got {shown(' and '.join(sorted(given)))}"
            )
        return scales[given.pop()]

    def _throttles(self, outputs: Floats) -> Floats:
        """motorOutput runs from idle to the pilot's limit, so it tells only which protocol."""
        idle = self._setting("motorOutput", outputs[outputs > 0].min(initial=_PULSES[0]))
        is_dshot = idle < _LEAST_PULSE
        if "motorOutput" not in self._settings:
            self.assumed.append(f"the motors as {'DShot' if is_dshot else '1000 to 2000 us'}")
        top = max(self._setting("maxthrottle", _PULSES[1]), _PULSES[0] + 1)
        low, high = _DSHOT if is_dshot else (_PULSES[0], top)
        is_corrupt = (outputs < 0) | (outputs > _DSHOT[1])
        return np.where(is_corrupt, np.nan, ((outputs - low) / (high - low)).clip(0, 1))

    def _gyro(self, values: Floats) -> Floats:
        if (scale := self._unit("gyroADC")) is None:
            bits = re.match(r"0x([0-9a-f]{8})", self._settings.get("gyro_scale", ""))
            scale = math.radians(struct.unpack(">f", bytes.fromhex(bits[1]))[0] if bits else 1)
        # blackbox_decode leaves this factor in, whatever the unit.
        return values * scale / (10 if self._setting("blackbox_high_resolution", 0) else 1)

    def _accel(self, values: Floats) -> Floats:
        return values * (self._unit("accSmooth") or G / self._positive("acc_1G", 2048))

    def _volts(self, values: Floats) -> Floats:
        if (scale := self._unit("vbatLatest")) is None:
            return values / (
                100 if (self._version or _CENTIVOLTS_SINCE) >= _CENTIVOLTS_SINCE else 10
            )
        # blackbox_decode takes some releases' 0.01 V for 0.1 V. A true 30 V has finer steps.
        volts = values * scale
        known = volts[np.isfinite(volts)]
        is_tenfold = (known > 30).any() and np.allclose(known, known.round(1), rtol=0, atol=1e-4)
        return volts / (10 if is_tenfold else 1)

    def _rotor_speeds(self, values: Floats) -> Floats:
        """The field is in hundreds of electrical turns a minute."""
        return values * 100 / (self._positive("motor_poles", 14) / 2) * math.tau / 60


def _attitude(values: Floats) -> Floats:
    """The field leaves out w, and its world's x is north: a quarter turn from east."""
    x, y, z = values.T / 0x7FFF
    w = np.sqrt(np.maximum(1 - x * x - y * y - z * z, 0))
    turned: Floats = np.column_stack([w - z, x - y, y + x, z + w]) / math.sqrt(2)
    return turned
