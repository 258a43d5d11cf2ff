"""A vehicle as keys that are easy to change."""

import math
from copy import deepcopy
from typing import Any

from quadc.files.document import Document
from quadc.vehicle import (
    WEAKENED,
    RotorDefaults,
    Vehicle,
    displaced_by,
    given_keys,
    vehicle_from,
)

Keys = dict[str, Any]

_OF_A_TABLE = (
    *("thrust_coefficient", "torque_coefficient", "zero_thrust_advance_ratio"),
    *("thrust_bend", "zero_thrust_torque", "torque_rise"),
)
_OF_A_LAYOUT = ("layout", "arm_length", "reversed_spins", "coaxial_spacing", "coaxial_efficiency")
_OF_A_BATTERY = ("battery_cells", "battery_mah", "battery_resistance", "battery_sag")


def vehicle_of(keys: Keys) -> Vehicle:
    """The vehicle that a file with these keys gives."""
    return vehicle_from(Document(keys, str(keys["name"])))


def reach_of(vehicle: Vehicle) -> float:
    """From the body's z axis to the furthest hub, in m."""
    return max(math.hypot(*rotor.position[:2]) for rotor in vehicle.rotors)


def holders(keys: Keys) -> list[Keys]:
    """The mappings that hold the rotors' keys: each rotor's own, or the top level for them all."""
    rotors = keys.get("rotors", ())
    return list(rotors) if rotors and "max_thrust" not in keys else [keys]


def plain_keys(vehicle: Vehicle) -> Keys:
    """In quadc's frame, and with no table. If any rotor has a key of its own, each has all."""
    keys: Keys = {"format": vehicle.format, "name": vehicle.name} | deepcopy(given_keys(vehicle))
    if keys.pop("frame", "flu") != "flu":
        for name in keys.keys() & {"inertia", "center_of_mass", "drag_linear", "drag_quadratic"}:
            keys[name] = getattr(vehicle, name)
        for entry, rotor in zip(keys.get("rotors", ()), vehicle.rotors, strict=False):
            entry |= {"position": rotor.position, "axis": rotor.axis}
    entries = keys.get("rotors", ())
    if any(entry.keys() & RotorDefaults.model_fields.keys() for entry in entries):
        shared = {name: keys.pop(name) for name in RotorDefaults.model_fields if name in keys}
        for entry in entries:
            own = set(entry).union(*map(displaced_by, entry))
            entry |= {name: value for name, value in shared.items() if name not in own}
    for holder, rotor in zip(holders(keys), vehicle.rotors, strict=False):
        holder["max_thrust"] = rotor.max_thrust
        if holder.pop("propeller_table", None):
            holder |= {k: getattr(rotor, k) for k in _OF_A_TABLE if getattr(rotor, k) is not None}
    return keys


def with_rotors_listed(keys: Keys) -> Keys:
    """The same vehicle, with an entry for each rotor that holds all that sets its strength."""
    listed = {name: value for name, value in keys.items() if name not in _OF_A_LAYOUT}
    entries = deepcopy(keys.get("rotors"))
    listed["rotors"] = []
    for index, rotor in enumerate(vehicle_of(keys).rotors):
        entry = entries[index] if entries else {"position": rotor.position, "spin": rotor.spin}
        own = {name: getattr(rotor, name) for name in (*WEAKENED, "torque_coefficient")}
        listed["rotors"].append(entry | {k: value for k, value in own.items() if value is not None})
    return listed


def on_a_bench_supply(vehicle: Vehicle) -> Keys:
    """Its keys, with a steady supply in place of any battery."""
    keys = {k: value for k, value in plain_keys(vehicle).items() if k not in _OF_A_BATTERY}
    return keys | ({"nominal_voltage": vehicle.nominal_voltage} if vehicle.nominal_voltage else {})


def obedient(keys: Keys, lag: float) -> Vehicle:
    """With rotors that reach any speed after that lag, so that a log can set their speeds.

    `keys` are from `on_a_bench_supply`, and are changed.
    """
    keys["command_delay"] = 0
    for holder in holders(keys):
        holder.pop("motor_time_constant_down", None)
        holder["motor_time_constant"] = lag
        holder["max_thrust"] *= 1e4
    return vehicle_of(keys)
