"""Many vehicles that differ from one in some of its keys, which are given as arrays."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import numpy as np
from pydantic import TypeAdapter, ValidationError

from quadc.files.document import Document
from quadc.files.schema import validate
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown, suggestion
from quadc.vehicle.alternatives import displaced_by
from quadc.vehicle.assembly import derived
from quadc.vehicle.schema import RotorDefaults, VehicleFile
from quadc.vehicle.vehicle import Vehicle, given_keys

# What the schema bounds besides a key's own numbers.
_JOINT_RULES: dict[str, Callable[..., tuple[Floats, ...]]] = {
    "battery_cells": lambda cells: (cells % 1,),
    "pulse_band": lambda low, high: (high - low,),
    "throttle_curve": lambda a, b, c: (a + b, a + b + c),
}


class Column(NamedTuple):
    """A key, and the shape of one vehicle's value. Its first axis may be the rotors."""

    key: str
    shape: tuple[int, ...]
    is_per_rotor: bool


@cache
def _shapes() -> dict[str, list[tuple[int, ...]]]:
    """Each numeric key, with the shapes that its value can have in a file."""
    shapes: dict[str, list[tuple[int, ...]]] = {"inertia": [(3,), (3, 3)]}
    for key, field in VehicleFile.model_fields.items():
        if field.annotation in (float, int) and key != "format":
            shapes[key] = [()]
        elif get_origin(field.annotation) is tuple and key != "rotors":
            shapes[key] = [(len(get_args(field.annotation)),)]
    return shapes | {key: [(3,), ()] for key in ("drag_linear", "drag_quadratic")}


def column_of(key: str, given: Any, rotors: int) -> tuple[Column, Floats]:
    """The values, whose first axis is the vehicles. A single number becomes one row."""
    if key not in _shapes():
        if key in VehicleFile.model_fields:
            raise InputError(f"'{key}' is no number, so only set_vehicles can change it")
        raise InputError(f"unknown key {shown(key)}. {suggestion(key, _shapes())}")
    values = np.atleast_1d(arguments.numbers_of_any_shape(key, given))
    columns = [Column(key, shape, False) for shape in _shapes()[key]]
    if key in RotorDefaults.model_fields:
        columns.append(Column(key, (rotors, *columns[0].shape), True))
    for column in columns:
        if column.shape == values.shape[1:]:
            return column, values
    wanted = " or ".join(str(("vehicles", *each.shape)).replace("'", "") for each in columns)
    raise InputError(f"{key} must have the shape {wanted}, got {np.shape(given)}")


def varied_parameters(vehicle: Vehicle, columns: Mapping[Column, Floats]) -> Floats:
    """A row of parameters for each row of values, as `load_vehicle` would give or refuse it.

    An error is about some row. It quotes the right values if there is only one.
    """
    given = given_keys(vehicle)
    first: dict[str, Any] = {other: None for each in columns for other in displaced_by(each.key)}
    shared, per_rotor = {}, {}
    for (key, shape, is_per_rotor), values in columns.items():
        first[key] = _first_refused(key, values.reshape(-1, *shape[is_per_rotor:]))
        if is_per_rotor:
            per_rotor[key] = _as_in_a_file(values)
        elif any({key, *displaced_by(key)} & own.keys() for own in given.get("rotors", ())):
            raise InputError(
                f"{vehicle.name} has rotors with a {key} of their own, so give one for each rotor"
            )
        else:
            is_one_drag = key.startswith("drag_") and not shape
            shared[key] = (values,) * 3 if is_one_drag else _as_in_a_file(values)
    document = Document(given, vehicle.name).with_overrides(first)
    return derived(validate(VehicleFile, document).model_copy(update=shared), document, per_rotor)[
        1
    ]


def _as_in_a_file(values: Floats) -> Any:
    """Nested tuples, with an array over the vehicles for each number."""
    return values if values.ndim == 1 else tuple(map(_as_in_a_file, values.swapaxes(0, 1)))


@cache
def _adapter(key: str) -> TypeAdapter[Any]:
    field = VehicleFile.model_fields[key]
    return TypeAdapter(Annotated[field.annotation, field])  # type: ignore[arg-type]


def _first_refused(key: str, values: Floats) -> Any:
    """A value that the schema refuses, or else any.

    Each rule is a bound, so an extreme breaks it if any value does. A NaN counts as an extreme.
    """
    tested = list(values.reshape(len(values), -1).T)
    if key in _JOINT_RULES:
        with np.errstate(all="ignore"):
            tested += _JOINT_RULES[key](*tested)
    for row in sorted({int(find()) for each in tested for find in (each.argmin, each.argmax)}):
        try:
            _adapter(key).validate_python(values[row].tolist())
        except ValidationError:
            return values[row]
    return values[0]
