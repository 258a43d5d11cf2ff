"""From a file's layout or rotor list to rotors, and from each rotor's keys to the core's.

Any number here may be an array, with a value for each of many vehicles.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from quadc.files.document import Document, Key
from quadc.vehicle import geometry
from quadc.vehicle.alternatives import displaced_by
from quadc.vehicle.layouts import place_rotors
from quadc.vehicle.propeller_table import table_keys
from quadc.vehicle.rotor import SPINS, Rotor, Triple
from quadc.vehicle.schema import RotorDefaults, VehicleFile

_UP = (0.0, 0.0, 1.0)
_NEEDS = (
    ("ground_effect", "rotor_radius"),
    ("propeller_table", "rotor_radius"),
    ("motor_kv", "motor_resistance"),
    ("motor_resistance", "motor_kv"),
    ("pulse_speed", "pulse_band"),
    ("pulse_thrust", "pulse_speed"),
    ("pulse_torque", "pulse_speed"),
)
_REQUIRED = ("thrust_coefficient", "torque_coefficient", "max_thrust", "motor_time_constant")
_KEYS = tuple(RotorDefaults.model_fields)

PLACING = ("position", "axis")
WEAKENED = (
    "thrust_coefficient",
    "max_thrust",
    "thrust_curve",
    "torque_curve",
    "pulse_thrust",
    "pulse_torque",
)

PerRotor = Mapping[str, Sequence[Any]]  # keys with a value for each rotor, which overrule the file


def is_set(value: Any) -> bool:
    """Whether it is more than absent or zero, in any vehicle."""
    return bool(value.any()) if isinstance(value, np.ndarray) else bool(value)


def or_else(value: Any, default: Any) -> Any:
    return default if value is None else value


def rotors_of(file: VehicleFile, document: Document, each: PerRotor) -> tuple[Rotor, ...]:
    """Every rotor, in quadc's body frame."""
    if file.layout != "octo_coax":
        for name in sorted({"coaxial_spacing", "coaxial_efficiency"} & file.model_fields_set):
            raise document.error((name,), f"'{name}' goes only with 'layout: octo_coax'")
    return (_listed if file.rotors else _laid_out)(file, document, each)


def _laid_out(file: VehicleFile, document: Document, each: PerRotor) -> tuple[Rotor, ...]:
    if file.arm_length is None:
        raise document.error((), "missing key 'arm_length' (m), or a list of 'rotors', or 'wings'")
    shared, rotors = _keys_of(file, file, document, (), {}), []
    for index, ((x, y, z), spin) in enumerate(
        place_rotors(file.layout or "quad_x", file.arm_length, file.reversed_spins)
    ):
        own = _of_rotor(each, index)
        keys = _keys_of(file, file, document, (), own) if own else shared
        if file.layout == "octo_coax":
            is_lower = index >= 4
            z += file.coaxial_spacing * (-0.5 if is_lower else 0.5)
            keys = _weakened(keys, file.coaxial_efficiency) if is_lower else keys
        placed = {"position": (x, y, z), "axis": _UP} | _placed(file.frame, own)
        rotors.append(Rotor(position=placed["position"], spin=spin, axis=placed["axis"], **keys))
    return tuple(rotors)


def _weakened(keys: dict[str, Any], share: float) -> dict[str, Any]:
    """A rotor that gives this share of the thrust and torque at each speed."""
    numbers = {k: share * keys[k] for k in WEAKENED[:2] if is_set(keys[k])}
    curves = WEAKENED[2:]
    return keys | numbers | {k: tuple(share * term for term in keys[k]) for k in curves if keys[k]}


def _listed(file: VehicleFile, document: Document, each: PerRotor) -> tuple[Rotor, ...]:
    rotors = []
    for index, entry in enumerate(file.rotors):
        own = _of_rotor(each, index)
        placed = {"axis": _UP} | _placed(file.frame, vars(entry) | own)
        keys = _keys_of(entry, file, document, ("rotors", index), own)
        rotors.append(
            Rotor(position=placed["position"], spin=entry.spin, axis=placed["axis"], **keys)
        )
    return tuple(rotors)


def _of_rotor(each: PerRotor, index: int) -> dict[str, Any]:
    return {name: values[index] for name, values in each.items()}


def _placed(frame: str, keys: dict[str, Any]) -> dict[str, Triple]:
    """The position and the axis, as far as they are given, in quadc's body frame."""
    placed = {k: geometry.in_body_frame(frame, keys[k]) for k in PLACING if keys.get(k)}
    return placed | ({"axis": geometry.unit(placed["axis"])} if "axis" in placed else {})


def _keys_of(
    entry: RotorDefaults,
    file: VehicleFile,
    document: Document,
    place: Key,
    overruling: dict[str, Any],
) -> dict[str, Any]:
    """A rotor's own values where it gives them, and otherwise the vehicle's."""
    own = entry.model_fields_set
    displaced = set().union(*map(displaced_by, own))
    keys = {name: getattr(entry if name in own | displaced else file, name) for name in _KEYS}
    for name in overruling.keys() - PLACING:
        keys |= dict.fromkeys(displaced_by(name)) | {name: overruling[name]}
    for name, needed in _NEEDS:
        if is_set(keys[name]) and keys[needed] is None:
            raise document.error(
                (*place, name) if name in own else (name,), f"'{name}' needs '{needed}' too"
            )

    if keys["propeller_table"]:
        given = own | file.model_fields_set | overruling.keys()
        taken = given.union(*map(displaced_by, given))
        tabled = table_keys(keys["propeller_table"], keys["rotor_radius"])
        keys |= {name: value for name, value in tabled.items() if name not in taken}
    if keys["max_thrust"] is None and keys["pulse_speed"] and (curve := _curve(keys, "thrust")):
        top = polynomial(curve, polynomial(keys["pulse_speed"], keys["pulse_band"][1]))
        if not np.all(top > 0):
            raise document.error(
                (*place, "pulse_band"), "the curves give no thrust at the band's top"
            )
        keys["max_thrust"] = top
    for name in _REQUIRED:
        if all(keys[key] is None for key in {name} | displaced_by(name)):
            unit = RotorDefaults.model_fields[name].description
            where = ", here or for all rotors" if place else ""
            raise document.error(place, f"missing key '{name}' ({unit}){where}")
    return keys


def polynomial(terms: Sequence[Any], x: Any) -> Any:
    """The highest power comes first."""
    value = terms[0]
    for term in terms[1:]:
        value = value * x + term
    return value


def _curve(keys: dict[str, Any], quantity: str) -> Triple | None:
    """Thrust or torque as terms in w^2, w and 1, however it was given."""
    if in_pulses := keys[f"pulse_{quantity}"]:
        (a, b, c), (slope, offset) = in_pulses, keys["pulse_speed"]
        idle = -offset / slope  # the pulse width is idle + w / slope
        return a / slope / slope, (2 * a * idle + b) / slope, (a * idle + b) * idle + c
    if quantity == "thrust" and keys["thrust_coefficient"] is not None:
        return keys["thrust_coefficient"], 0.0, 0.0
    curve: Triple | None = keys[f"{quantity}_curve"]
    return curve


def core_parameters(rotor: Rotor, radius: float) -> dict[str, Any]:
    """The values of the core's fields, in which 0 means absent."""
    keys = vars(rotor)
    square, slope, offset = _curve(keys, "thrust") or (0.0, 0.0, 0.0)
    low, high = rotor.pulse_band or (0.0, 0.0)
    pulse_slope, pulse_offset = rotor.pulse_speed or (0.0, 0.0)
    return {name: or_else(value, 0.0) for name, value in keys.items()} | {
        "spin": SPINS[rotor.spin],
        "rotor_radius": radius,
        "edgewise_drag": rotor.rotor_drag[0],
        "axial_drag": rotor.rotor_drag[1],
        "thrust_coefficient": square,
        "thrust_slope": slope,
        "thrust_offset": offset,
        "torque_curve": _curve(keys, "torque") or (0.0, 0.0, 0.0),
        "throttle_curve": rotor.throttle_curve or (0.0, 0.0, 0.0),
        "pulse_low": low,
        "pulse_high": high,
        "pulse_slope": pulse_slope,
        "pulse_offset": pulse_offset,
    }
