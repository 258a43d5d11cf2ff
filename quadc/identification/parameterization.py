"""The vehicle that each setting of the parameters makes of a base."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from quadc.files.document import Document
from quadc.identification.free_parameters import curve_shape
from quadc.identification.measurements.stand import steady
from quadc.support.arguments import Floats
from quadc.vehicle import (
    Rotor,
    RotorDefaults,
    Vehicle,
    core_parameters,
    displaced_by,
    given_keys,
    tensor,
    vehicle_from,
)

Keys = dict[str, Any]

_TORQUE_CURVES = ("torque_curve", "pulse_torque")
# The keys of a rotor that each parameter multiplies.
_SCALES = {
    "thrust_coefficient": ("thrust_coefficient", "thrust_curve", "pulse_thrust", *_TORQUE_CURVES),
    "torque_coefficient": ("torque_coefficient", *_TORQUE_CURVES),
    **{
        name: (name,)
        for name in (
            *("max_thrust", "motor_kv", "motor_resistance", "rotor_drag"),
            *("motor_time_constant", "motor_time_constant_down"),
        )
    },
}


def vehicle_of(keys: Keys) -> Vehicle:
    """The vehicle that a file with these keys gives."""
    return vehicle_from(Document(keys, str(keys["name"])))


class Parameterization:
    """`commands` and `voltages` are those of the logs, with NaN for a voltage that is not known."""

    def __init__(self, base: Vehicle, kind: str, commands: Floats, voltages: Floats) -> None:
        self._keys, self._kind = _plain_keys(base), kind
        known = np.isfinite(voltages)
        if known.any() and base.nominal_voltage is None:
            # The usual voltage, or more if the throttle then could not reach what was flown.
            driven = np.quantile((commands * voltages)[known], 0.99)
            self._keys["nominal_voltage"] = round(float(max(voltages[known].mean(), driven)), 2)
        self.base = vehicle_of(self._keys)
        self.drives = commands * np.where(known, voltages / (self.base.nominal_voltage or 1), 1)
        self._usual = float(np.mean(self.drives))
        self._highest = max(1.0, float(np.quantile(self.drives, 0.999)))
        if kind == "throttle":
            # A base may stop its rotors short of full throttle, and its relatives then do too.
            limits = np.array([rotor.max_thrust for rotor in self.base.rotors])
            self._reach = limits / self._full_thrusts(self._keys, 1.0)
            self._highest = self._highest if self._reach.min() > 0.999 else 1.0

    def vehicle(self, settings: Mapping[str, float]) -> Vehicle:
        """Parameters that are not named leave the base's values."""
        return vehicle_of(self.keys(settings))

    def keys(self, settings: Mapping[str, float]) -> Keys:
        """Those of its file."""
        keys, base = deepcopy(self._keys), self.base
        for holder, rotor, top in zip(_holders(keys), base.rotors, base.max_speed, strict=False):
            self._set_rotor(holder, rotor, float(top), settings)
        if self._kind == "throttle":
            limits = self._reach * self._full_thrusts(keys, self._highest)
            for holder, limit in zip(_holders(keys), limits.tolist(), strict=False):
                holder["max_thrust"] = limit

        if "command_delay" in settings:
            keys["command_delay"] = max(base.command_delay + settings["command_delay"], 0.0)
        drag = [settings.get(f"drag_linear_{axis}", 0.0) for axis in "xyz"]
        if any(drag):
            keys["drag_linear"] = np.maximum(np.add(base.drag_linear, drag), 0).tolist()
        if "drag_quadratic" in settings:
            keys["drag_quadratic"] = _times(base.drag_quadratic, settings["drag_quadratic"])
        if any(f"inertia_{axis}" in settings for axis in "xyz"):
            keys["inertia"] = self._inertia(settings)
        return keys

    def unturned(self, parameter: str, settings: Mapping[str, float]) -> float:
        """The parameter's setting; or, if it has none, the one that would change nothing."""
        if parameter in settings or parameter != "inertia_z":
            return settings.get(parameter, 0.0)
        now, base = (np.diag(tensor(each)) for each in (self._inertia(settings), self.base.inertia))
        return float(np.log(now[2] / now[:2].sum() * base[:2].sum() / base[2]))

    def _set_rotor(
        self, keys: Keys, rotor: Rotor, top: float, settings: Mapping[str, float]
    ) -> None:
        for parameter in settings.keys() & _SCALES.keys():
            for key in keys.keys() & set(_SCALES[parameter]):
                keys[key] = _times(keys[key], settings[parameter])
        if "rotor_inertia" in settings:
            keys["rotor_inertia"] = max(rotor.rotor_inertia + settings["rotor_inertia"], 0.0)
        if "hover_throttle" in settings and not rotor.motor_kv:
            idle, bend = curve_shape(self.base)
            idle += settings.get("throttle_idle", 0.0)
            bend += settings.get("throttle_bend", 0.0)
            shape = np.array([-(1 - idle) * bend, (1 - idle) * (1 + bend), idle])
            # The shape turns about the usual throttle, so that the parameters hardly interact.
            speed = np.polyval(rotor.throttle_curve or (0, top, 0), self._usual)
            level = speed / max(float(np.polyval(shape, self._usual)), 1e-3)
            keys["throttle_curve"] = _times(shape * level + 0.0, settings["hover_throttle"])

    def _full_thrusts(self, keys: Keys, drive: float) -> Floats:
        """Each rotor's thrust at this drive, if `max_thrust` did not limit it."""
        unlimited = deepcopy(keys)
        for holder, top in zip(_holders(unlimited), self.base.max_speed, strict=False):
            if "motor_kv" not in holder:
                holder.setdefault("throttle_curve", [0.0, float(top), 0.0])
            holder["max_thrust"] *= 1e6
        vehicle = vehicle_of(unlimited)
        voltage = np.array([drive * (vehicle.nominal_voltage or 1)])
        (speeds,) = steady(vehicle, np.ones(1), voltage)[1]
        names = ("thrust_coefficient", "thrust_slope", "thrust_offset")
        curves = [[core_parameters(rotor, 0)[name] for name in names] for rotor in vehicle.rotors]
        return np.maximum(list(map(np.polyval, curves, speeds)), 1e-9)

    def _inertia(self, settings: Mapping[str, float]) -> Any:
        """The moment about z gives way, as little as it can, to keep the body a possible one."""
        base = tensor(self.base.inertia)
        own = np.diag(base)
        x, y = own[:2] * np.exp([settings.get(f"inertia_{axis}", 0.0) for axis in "xy"])
        z = own[2]
        if "inertia_z" in settings:
            z *= np.exp(settings["inertia_z"]) * (x + y) / (own[0] + own[1])
        z = np.clip(z, abs(x - y), (x + y) * (1.006 if "inertia_z" in settings else 1))
        if np.ndim(self.base.inertia) == 1:
            return [float(x), float(y), float(z)]
        # Products of inertia shrink, if they must, with the room that the moments leave them.
        moments = np.array([x, y, z])
        spreads = [np.maximum(each.sum() / 2 - each, 0) for each in (moments, own)]
        stretch = np.sqrt(spreads[0] / np.maximum(spreads[1], 1e-3 * own.sum()))
        products = (base - np.diag(own)) * np.outer(stretch, stretch)
        return (np.diag(moments) + products).tolist()


def _times(value: Any, logarithm: float) -> Any:
    return np.multiply(value, np.exp(logarithm)).tolist()


def _holders(keys: Keys) -> list[Keys]:
    """The mappings that hold the rotors' keys: each rotor's own, or the top level for them all."""
    rotors = keys.get("rotors", ())
    return list(rotors) if rotors and "max_thrust" not in keys else [keys]


def _plain_keys(base: Vehicle) -> Keys:
    """The base's keys, in quadc's frame. If any rotor has a key of its own, each has all."""
    keys: Keys = {"format": base.format, "name": base.name} | deepcopy(given_keys(base))
    if keys.pop("frame", "flu") != "flu":
        for name in keys.keys() & {"inertia", "center_of_mass", "drag_linear", "drag_quadratic"}:
            keys[name] = getattr(base, name)
        for entry, rotor in zip(keys.get("rotors", ()), base.rotors, strict=False):
            entry |= {"position": rotor.position, "axis": rotor.axis}
    entries = keys.get("rotors", ())
    if any(entry.keys() & RotorDefaults.model_fields.keys() for entry in entries):
        shared = {name: keys.pop(name) for name in RotorDefaults.model_fields if name in keys}
        for entry, rotor in zip(entries, base.rotors, strict=True):
            own = set(entry).union(*map(displaced_by, entry))
            entry |= {name: value for name, value in shared.items() if name not in own}
            entry["max_thrust"] = rotor.max_thrust
    else:
        keys["max_thrust"] = base.rotors[0].max_thrust
    return keys
