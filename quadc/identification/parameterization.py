"""The vehicle that each setting of the parameters makes of a base."""

from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from typing import Any

import numpy as np

from quadc.identification.free_parameters import ADVANCE, curve_shape, strength_names
from quadc.identification.keys import Keys, holders, plain_keys, vehicle_of, with_rotors_listed
from quadc.identification.measurements.evidence import Evidence
from quadc.identification.measurements.stand import steady
from quadc.support.arguments import Floats
from quadc.vehicle import SPINS, WEAKENED, Rotor, Vehicle, core_parameters, tensor

Settings = Mapping[str, float]

_TORQUE_CURVES = ("torque_curve", "pulse_torque")
_TORQUES = ("torque_coefficient", *_TORQUE_CURVES)
# The keys of a rotor that each parameter multiplies.
_SCALES = {
    "thrust_coefficient": ("thrust_coefficient", "thrust_curve", "pulse_thrust", *_TORQUE_CURVES),
    "torque_coefficient": _TORQUES,
    **{
        name: (name,)
        for name in (
            *("max_thrust", "motor_kv", "power_coefficient"),
            *("motor_time_constant", "motor_time_constant_down"),
        )
    },
}
_SHIFTS = (
    *("motor_resistance", "rotor_inertia", "translational_lift", "flapping"),
    *("thrust_bend", "zero_thrust_torque", "rotor_drag_rise"),
)


class Parameterization:
    """`base` is the `given` one, with a nominal voltage or a draw of power if logs need one."""

    def __init__(self, base: Vehicle, evidence: Evidence) -> None:
        self.given, self._keys, self._kind = base, plain_keys(base), evidence.kind
        commands, voltages = evidence.commands()
        known = np.isfinite(voltages) & (self._kind == "throttle")
        if known.any() and base.nominal_voltage is None:
            # The usual voltage, or more if the throttle then could not reach what was flown.
            driven = np.quantile((commands * voltages)[known], 0.99)
            self._keys["nominal_voltage"] = round(float(max(voltages[known].mean(), driven)), 2)
        self._guess_the_power(evidence, base)
        self.base = vehicle_of(self._keys)
        self.drives = commands * np.where(known, voltages / (self.base.nominal_voltage or 1), 1)
        self._usual = float(np.mean(self.drives))
        self._highest = max(1.0, float(np.quantile(self.drives, 0.999)))
        thrusts = [each.log.thrust.max() for each in evidence.stands if each.log.thrust is not None]
        self._most_measured = float(max(thrusts, default=0))
        self._reach = np.ones(len(base.rotors))
        if self._kind == "throttle" and evidence.flights:
            # A base may stop its rotors short of full throttle, and its relatives then do too.
            limits = np.array([rotor.max_thrust for rotor in self.base.rotors])
            reach = limits / self._full_thrusts(self._keys, 1.0)
            if reach.min() < 0.9:
                self._reach, self._highest = reach, 1.0
        self._vehicle = lru_cache(4)(lambda items: vehicle_of(self.keys(dict(items))))

    @property
    def stops_short(self) -> bool:
        """Whether `max_thrust` is a parameter of its own, and does not follow from the throttle."""
        return self._kind == "speed" or bool(self._reach.min() < 1)

    def _guess_the_power(self, evidence: Evidence, base: Vehicle) -> None:
        for each in evidence.stands:
            if each.log.power is not None:
                guess = float(each.log.power.max() / each.speeds(base).max() ** 3)
                for holder, rotor in zip(holders(self._keys), base.rotors, strict=False):
                    if not (rotor.motor_kv or rotor.power_coefficient):
                        holder["power_coefficient"] = guess

    def vehicle(self, settings: Settings) -> Vehicle:
        """Parameters that are not named leave the base's values."""
        own = (item for item in settings.items() if not item[0].startswith("wind"))
        vehicle: Vehicle = self._vehicle(frozenset(own))
        return vehicle

    def keys(self, settings: Settings, top: float = 1.0) -> Keys:
        """Those of its file. `top` multiplies each `max_thrust`."""
        keys, base = deepcopy(self._keys), self.base
        for holder, rotor, speed in zip(holders(keys), base.rotors, base.max_speed, strict=False):
            self._set_rotor(holder, rotor, float(speed), settings)
        limits = np.array([holder["max_thrust"] for holder in holders(keys)])
        if self._kind == "throttle":
            reach = np.minimum(self._reach * np.exp(settings.get("max_thrust", 0.0)), 1)
            limits = reach * self._full_thrusts(keys, self._highest).clip(self._most_measured)
        for holder, limit in zip(holders(keys), (top * limits).tolist(), strict=False):
            holder["max_thrust"] = limit

        if "command_delay" in settings:
            keys["command_delay"] = max(base.command_delay + settings["command_delay"], 0.0)
        x, y, _ = base.drag_quadratic
        sideways = settings.get("drag_quadratic", 0.0) * np.divide(
            (x or not y, y or not x), max(x, y) or 1
        )
        shifts = {
            "drag_linear": [settings.get(f"drag_linear_{axis}", 0.0) for axis in "xyz"],
            "drag_quadratic": [*sideways, settings.get("drag_quadratic_z", 0.0)],
            "center_of_mass": [settings.get(f"center_of_mass_{axis}", 0.0) for axis in "xyz"],
        }
        for key, shift in shifts.items():
            if any(shift):
                least = -np.inf if key == "center_of_mass" else 0
                keys[key] = np.maximum(np.add(getattr(base, key), shift), least).tolist()
        is_moved = any(shifts["center_of_mass"]) and keys["inertia"] == "estimate"
        if is_moved or any(f"inertia_{axis}" in settings for axis in "xyz"):
            keys["inertia"] = self._inertia(settings)
        return self._unbalanced(keys, settings)

    def strengths(self, settings: Settings) -> Floats:
        """Each rotor's, as factors whose product is 1."""
        logarithms = np.array([settings.get(name, 0.0) for name in strength_names(self.base)])
        factors: Floats = np.exp(logarithms - logarithms.mean())
        return factors

    def unturned(self, parameter: str, settings: Settings) -> float:
        """The parameter's setting; or, if it has none, the one that would change nothing."""
        if parameter in settings or parameter != "inertia_z":
            return settings.get(parameter, 0.0)
        now, base = (np.diag(tensor(each)) for each in (self._inertia(settings), self.base.inertia))
        return float(np.log(now[2] / now[:2].sum() * base[:2].sum() / base[2]))

    def _set_rotor(self, keys: Keys, rotor: Rotor, top: float, settings: Settings) -> None:
        for parameter in settings.keys() & _SCALES.keys():
            _scale(keys, _SCALES[parameter], np.exp(settings[parameter]))
        for key in settings.keys() & {*_SHIFTS, "torque_rise"}:
            if (own := getattr(rotor, key)) is not None:
                keys[key] = max(own + settings[key], 0.0 if key in _SHIFTS else -np.inf)
        if any(drag := [settings.get(name, 0.0) for name in ("rotor_drag", "rotor_drag_axial")]):
            keys["rotor_drag"] = np.maximum(np.add(rotor.rotor_drag, drag), 0).tolist()
        if ADVANCE in settings:
            keys.pop(ADVANCE, None)
            if (inverse := 1 / (getattr(rotor, ADVANCE) or np.inf) + settings[ADVANCE]) > 1e-9:
                keys[ADVANCE] = 1 / inverse
        if "hover_throttle" in settings and not rotor.motor_kv:
            idle, bend = curve_shape(self.base)
            idle += settings.get("throttle_idle", 0.0)
            bend += settings.get("throttle_bend", 0.0)
            shape = np.array([-(1 - idle) * bend, (1 - idle) * (1 + bend), idle])
            # The shape turns about the usual throttle, so that the parameters hardly interact.
            speed = np.polyval(rotor.throttle_curve or (0, top, 0), self._usual)
            level = speed / max(float(np.polyval(shape, self._usual)), 1e-3)
            keys["throttle_curve"] = (
                shape * level * np.exp(settings["hover_throttle"]) + 0.0
            ).tolist()

    def _unbalanced(self, keys: Keys, settings: Settings) -> Keys:
        """A rotor's entry then has those keys in which it differs from the rest."""
        strengths, imbalance = self.strengths(settings), settings.get("torque_imbalance", 0.0)
        if not imbalance and (strengths == 1).all():
            return keys
        keys = with_rotors_listed(keys)
        for entry, strength in zip(keys["rotors"], strengths, strict=True):
            _scale(entry, WEAKENED, strength)
            _scale(entry, _TORQUES, np.exp(imbalance * SPINS[entry["spin"]]))
            for key in [key for key in entry if np.array_equal(entry[key], keys.get(key, ()))]:
                del entry[key]
        return keys

    def _full_thrusts(self, keys: Keys, drive: float) -> Floats:
        """Each holder's thrust at this drive, if `max_thrust` did not limit it."""
        unlimited = deepcopy(keys)
        for holder, top in zip(holders(unlimited), self.base.max_speed, strict=False):
            if "motor_kv" not in holder:
                holder.setdefault("throttle_curve", [0.0, float(top), 0.0])
            holder["max_thrust"] *= 1e6
        vehicle = vehicle_of(unlimited)
        voltage = np.array([drive * (vehicle.nominal_voltage or 1)])
        return np.maximum(thrusts_at(vehicle, steady(vehicle, np.ones(1), voltage)[1][0]), 1e-9)

    def _inertia(self, settings: Settings) -> Any:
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


def thrusts_at(vehicle: Vehicle, speeds: Floats) -> Floats:
    """Each rotor's, in still air."""
    names = ("thrust_coefficient", "thrust_slope", "thrust_offset")
    curves = [[core_parameters(rotor, 0)[name] for name in names] for rotor in vehicle.rotors]
    return np.array(list(map(np.polyval, curves, speeds)))


def _scale(keys: Keys, names: tuple[str, ...], factor: float) -> None:
    for name in keys.keys() & set(names):
        keys[name] = np.multiply(keys[name], factor).tolist()
