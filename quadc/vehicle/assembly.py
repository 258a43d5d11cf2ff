"""From a document to a vehicle's attributes and the core's parameter array.

Any number here may be an array, with a value for each of many vehicles, or a symbol of a tape.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from quadc.binding import _native
from quadc.binding.fields import of_each_rotor, pack_parameters, parameter_names
from quadc.files.document import Document, Key
from quadc.files.schema import Schema, as_written, validate
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import geometry
from quadc.vehicle.alternatives import ALTERNATIVES
from quadc.vehicle.rotor import Envelope, Rotor
from quadc.vehicle.rotor_list import (
    PerRotor,
    core_parameters,
    is_set,
    or_else,
    polynomial,
    rotors_of,
)
from quadc.vehicle.schema import VehicleFile
from quadc.vehicle.wings import Wings

_FLAPPER_KEYS = {
    *("format", "name", "frame", "mass", "inertia", "center_of_mass", "wings", "envelope"),
    *("drag_linear", "drag_quadratic", "gravity", "ground_z", "body_radius", "crash_speed"),
}
_FULL_CELL = _native.cell_voltage(0)  # V
# V: a cell's energy over its charge, which is the harmonic mean along the discharge curve
MEAN_CELL = round(200 / sum(1 / _native.cell_voltage((i + 0.5) / 200) for i in range(200)), 4)


def assemble(document: Document) -> tuple[dict[str, Any], dict[str, Any], Floats]:
    """The keys as given, the attributes with defaults filled in, and the parameters."""
    file = validate(VehicleFile, document)
    attributes, parameters = derived(file, document, {})
    return file.model_dump(exclude_unset=True, warnings=False), attributes, parameters[0]


@np.errstate(all="ignore")  # the core refuses whatever overflows
def derived(file: VehicleFile, document: Document, each: PerRotor) -> tuple[dict[str, Any], Floats]:
    """The attributes, and a row of parameters for each vehicle."""
    attributes, body, rotors = described(file, document, each)
    parameters = packed(body, rotors)
    row, name = _native.bad_parameter(parameters, len(rotors))
    if name == "inertia":
        entries = [np.broadcast_to(entry, len(parameters))[row] for entry in body["inertia"]]
        raise _inertia_error(np.reshape(entries, (3, 3)), document)
    if name:
        raise document.error((name,), f"these keys put {name} out of range")
    return attributes, parameters


def described(
    file: VehicleFile, document: Document, each: PerRotor
) -> tuple[dict[str, Any], dict[str, Any], list[dict[str, Any]]]:
    """The attributes, and the core's parameters of the body and of each rotor, by name."""
    _check_alternatives(file, document, ())
    for index, entry in enumerate(file.rotors or ()):
        _check_alternatives(entry, document, ("rotors", index))

    wings = _wings(file, document)
    rotors = () if wings else rotors_of(file, document, each)
    has_radii = all(rotor.rotor_radius is not None for rotor in rotors)
    guess = 0.0 if has_radii else geometry.guessed_rotor_radius(rotors)
    radii = [or_else(rotor.rotor_radius, guess) for rotor in rotors]
    attributes = dict(vars(file)) | _body(file, rotors, radii) | _battery(file, rotors, document)
    attributes |= {"rotors": rotors, "wings": wings, "envelope": Envelope(**vars(file.envelope))}

    body = {name: or_else(value, 0.0) for name, value in attributes.items()}
    body["inertia"] = geometry.tensor_entries(attributes["inertia"])
    return attributes, body, list(map(core_parameters, rotors, radii))


def _check_alternatives(entry: Schema, document: Document, place: Key) -> None:
    for group in ALTERNATIVES:
        if len(given := [name for name in group if name in entry.model_fields_set]) > 1:
            message = f"with '{given[0]}', '{given[1]}' would do nothing. Remove one."
            raise document.error((*place, given[1]), message)


def _wings(file: VehicleFile, document: Document) -> Wings | None:
    if not file.wings:
        return None
    for key in sorted(file.model_fields_set - _FLAPPER_KEYS):
        message = f"'{key}' is for a vehicle with rotors, and this one has 'wings'. Remove one."
        raise document.error((key,), message)
    if file.inertia == "estimate":
        raise document.error(("inertia",), "the estimate of inertia needs rotors. Give 3 numbers.")
    hinge = geometry.in_body_frame(file.frame, file.wings.hinge)
    if hinge[1] < 0:
        raise document.error(("wings", "hinge"), "hinge must be the left wing's, not the right's")
    if (
        math.dist(hinge, geometry.in_body_frame(file.frame, file.center_of_mass))
        > 5 * file.wings.length
    ):
        message = "hinge is over five wing lengths from the centre of mass. Is it in metres?"
        raise document.error(("wings", "hinge"), message)
    return replace(Wings(**vars(file.wings)), hinge=hinge)


def _body(file: VehicleFile, rotors: tuple[Rotor, ...], radii: list[float]) -> dict[str, Any]:
    center = geometry.in_body_frame(file.frame, file.center_of_mass)
    if file.inertia == "estimate":
        inertia = geometry.estimated_inertia(file.mass, center, rotors, radii, file.ducted)
    else:
        inertia = geometry.inertia_in_body_frame(file.frame, file.inertia)
    usual_radius = file.wings.length / 4 if file.wings else 0.8 * geometry.least(radii)
    return {
        "center_of_mass": center,
        "inertia": inertia,
        "layout": None if file.rotors or file.wings else file.layout or "quad_x",
        "drag_linear": geometry.by_body_axis(file.frame, file.drag_linear),
        "drag_quadratic": geometry.by_body_axis(file.frame, file.drag_quadratic),
        "body_radius": or_else(file.body_radius, usual_radius),
    }


def _battery(file: VehicleFile, rotors: tuple[Rotor, ...], document: Document) -> dict[str, Any]:
    def refuse(key: str, reason: str) -> InputError:
        return document.error((key,), f"'{key}' {reason}")

    if file.battery_cells is None:
        for key in ("battery_mah", "battery_resistance"):
            if is_set(getattr(file, key)):
                raise refuse(key, "needs 'battery_cells' too")
        if file.nominal_voltage is None and any(is_set(rotor.motor_kv) for rotor in rotors):
            raise refuse("motor_kv", "needs a supply: 'battery_cells' or 'nominal_voltage'")
        return {}

    if not {"battery_mah", "battery_capacity"} & file.model_fields_set:
        raise refuse("battery_cells", "needs 'battery_mah' or 'battery_capacity' too")
    if is_set(file.battery_sag):
        raise refuse(
            "battery_sag", "is the simple battery, and 'battery_cells' a pack. Remove one."
        )
    if not all(is_set(rotor.motor_kv) or np.all(rotor.power_coefficient) for rotor in rotors):
        raise refuse("battery_cells", "needs a load on the pack: 'motor_kv' or 'power_coefficient'")
    capacity = file.battery_capacity
    if file.battery_mah is not None:
        capacity = 3.6 * file.battery_mah * MEAN_CELL * file.battery_cells
    voltage = or_else(file.nominal_voltage, _FULL_CELL * file.battery_cells)
    return {"battery_capacity": capacity, "nominal_voltage": voltage}


def packed(body: dict[str, Any], rotors: list[dict[str, Any]]) -> Floats:
    """A row of the core's parameters for each vehicle, unchecked."""
    parameters = pack_parameters(body, rotors)
    if all(is_set(rotor["torque_coefficient"]) for rotor in rotors):
        return parameters
    thrusts = of_each_rotor(parameters, parameter_names(len(rotors)), "max_thrust")
    speeds = _native.speed_for_thrust(parameters, len(rotors), np.ascontiguousarray(thrusts))
    fill_in_torque_ratios(rotors, speeds.T)
    return pack_parameters(body, rotors)


def fill_in_torque_ratios(rotors: list[dict[str, Any]], top_speeds: Iterable[Any]) -> None:
    """The mixer takes torque as proportional to thrust; a curve's ratio is that at max_thrust."""
    for rotor, speed in zip(rotors, top_speeds, strict=True):
        if not is_set(rotor["torque_coefficient"]):
            ratio = polynomial(rotor["torque_curve"], speed) / rotor["max_thrust"]
            rotor["torque_coefficient"] = ratio


def _inertia_error(inertia: Floats, document: Document) -> InputError:
    tensor = np.nan_to_num(inertia)
    size = np.abs(tensor).max() or 1.0
    moments = np.linalg.eigvalsh(tensor / size) * size
    is_symmetric = np.abs(tensor - tensor.T).max() <= 1e-6 * abs(np.trace(tensor))
    listed = ", ".join(f"{moment:.4g}" for moment in moments)
    if not is_symmetric:
        reason = "the tensor must be symmetric"
    elif moments[0] <= 0:
        reason = f"its principal moments ({listed}) must all be above 0"
    else:
        reason = (
            f"of its principal moments ({listed}), none can exceed the sum of the other two "
            "(the triangle inequality)"
        )
    given = as_written(document.data["inertia"])
    return document.error(("inertia",), f"inertia {given} is impossible: {reason}.")
