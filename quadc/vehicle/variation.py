"""Many vehicles that differ from one in some of its keys, which are given as arrays."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import numpy as np
from pydantic import TypeAdapter, ValidationError

from quadc.binding import _native
from quadc.files.document import Document
from quadc.files.schema import validate
from quadc.support import arguments
from quadc.support.arguments import Booleans, Floats
from quadc.support.errors import InputError, shown, suggestion
from quadc.vehicle import geometry
from quadc.vehicle.alternatives import displaced_by
from quadc.vehicle.assembly import derived, described, packed
from quadc.vehicle.rotor_list import PLACING, WEAKENED, PerRotor
from quadc.vehicle.schema import RotorDefaults, RotorEntry, VehicleFile
from quadc.vehicle.vehicle import Vehicle, given_keys

# What the schema bounds besides a key's own numbers.
_JOINT_RULES: dict[str, Callable[..., tuple[Floats, ...]]] = {
    "axis": lambda *axis: (np.abs(axis).max(axis=0),),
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


def columns_for(key: str, rotors: int) -> list[Column]:
    """The forms in which a key can be given."""
    if key in PLACING:
        return [Column(key, (rotors, 3), True)]
    if key not in _shapes():
        if key in VehicleFile.model_fields or key in RotorEntry.model_fields:
            raise InputError(f"'{key}' is not a quantity, so only another vehicle can change it")
        raise InputError(f"unknown key {shown(key)}. {suggestion(key, [*_shapes(), *PLACING])}")
    columns = [Column(key, shape, False) for shape in _shapes()[key]]
    if key in RotorDefaults.model_fields:
        columns.append(Column(key, (rotors, *columns[0].shape), True))
    return columns


def column_of(key: str, given: Any, rotors: int) -> tuple[Column, Floats]:
    """The values, whose first axis is the vehicles. A single number becomes one row."""
    columns = columns_for(key, rotors)
    values = np.atleast_1d(arguments.numbers_of_any_shape(key, given))
    for column in columns:
        if column.shape == values.shape[1:]:
            return column, values
    wanted = " or ".join(str(("vehicles", *each.shape)).replace("'", "") for each in columns)
    raise InputError(f"{key} must have the shape {wanted}, got {np.shape(given)}")


def varied_parameters(vehicle: Vehicle, columns: Mapping[Column, Floats]) -> Floats:
    """A row of parameters for each row of values, as `load_vehicle` would give or refuse it.

    An error is about some row. It quotes the right values if there is only one.
    """
    return derived(
        *varied_file(vehicle, columns, {c: _as_in_a_file(x) for c, x in columns.items()})
    )[1]


@np.errstate(all="ignore")  # the core refuses whatever overflows
def possible_parameters(
    vehicle: Vehicle, columns: Mapping[Column, Floats]
) -> tuple[Floats, Booleans]:
    """As `varied_parameters`, but rows whose keys do not go together are marked, not refused."""
    file = varied_file(vehicle, columns, {c: _as_in_a_file(x) for c, x in columns.items()})
    parameters, count = packed(*described(*file)[1:]), len(next(iter(columns.values())))
    if len(parameters) < count:  # a key may change no parameter
        parameters = np.tile(parameters, (count, 1))
    is_possible, start = np.ones(count, bool), 0
    while start < count:
        row, name = _native.bad_parameter(parameters[start:], len(vehicle.rotors))
        if not name:
            break
        is_possible[start + row], start = False, start + row + 1
    return parameters, is_possible


def present_value(vehicle: Vehicle, column: Column) -> Floats | None:
    """What the key has now, or would have if the file gave it, in the file's frame."""
    key, frame = column.key, vehicle.frame
    if column.is_per_rotor:
        each = [getattr(rotor, key) for rotor in vehicle.rotors]
        if key in PLACING:
            each = [geometry.in_file_frame(frame, vector) for vector in each]
        return None if None in each else np.array(each, float)
    value = given_keys(vehicle).get(key, getattr(vehicle, key))
    if isinstance(value, str):  # an estimate of inertia
        turn = np.array([geometry.in_file_frame(frame, (x, y, z)) for x, y, z in np.eye(3)])
        whole = turn.T @ geometry.tensor(vehicle.inertia) @ turn
        value = whole if np.ndim(vehicle.inertia) == 2 else np.diag(whole)
    return None if value is None else np.array(value, float)


def varied_file(
    vehicle: Vehicle, columns: Mapping[Column, Floats], values: Mapping[Column, Any]
) -> tuple[VehicleFile, Document, PerRotor]:
    """What `derived` takes. `columns` are checked, and `values` then stand in their place."""
    given = given_keys(vehicle)
    first: dict[str, Any] = {other: None for each in columns for other in displaced_by(each.key)}
    shared, per_rotor = {}, {}
    for column, rows in columns.items():
        key, shape, is_per_rotor = column
        _require_one_meaning(vehicle, column, columns)
        tried = _first_refused(key, rows.reshape(-1, *shape[is_per_rotor:]))
        if key in PLACING:
            entry = {"position": [0, 0, 0], "spin": "cw", key: tried.tolist()}
            validate(RotorEntry, Document(entry, f"override for {vehicle.name}"))
        else:
            first[key] = tried
        if is_per_rotor:
            per_rotor[key] = values[column]
        else:
            is_one_drag = key.startswith("drag_") and not shape
            shared[key] = (values[column],) * 3 if is_one_drag else values[column]
    document = Document(given, vehicle.name).with_overrides(first)
    return validate(VehicleFile, document).model_copy(update=shared), document, per_rotor


def has_per_rotor(vehicle: Vehicle, key: str) -> bool:
    """Whether the file gives some rotor its own value."""
    entries = given_keys(vehicle).get("rotors", ())
    return any({key, *displaced_by(key)} & own.keys() for own in entries)


def _require_one_meaning(
    vehicle: Vehicle, column: Column, columns: Mapping[Column, Floats]
) -> None:
    key, name = column.key, vehicle.name
    if key == "arm_length" and vehicle.layout is None:
        raise InputError(f"{name} lists its rotors, so it has no arm_length. Set their position.")
    if not column.is_per_rotor and has_per_rotor(vehicle, key):
        raise InputError(f"{name} has rotors with a {key} of their own, so give one for each rotor")
    efficiency = columns.get(Column("coaxial_efficiency", (), False), vehicle.coaxial_efficiency)
    if column.is_per_rotor and key in WEAKENED and np.any(efficiency != 1):
        raise InputError(
            f"a {key} for each rotor of {name} could be meant before or after its "
            "coaxial_efficiency. Set that to 1, and give what each rotor really has."
        )


def _as_in_a_file(values: Floats) -> Any:
    """Nested tuples, with an array over the vehicles for each number."""
    return values if values.ndim == 1 else tuple(map(_as_in_a_file, values.swapaxes(0, 1)))


@cache
def _adapter(key: str) -> TypeAdapter[Any]:
    field = (RotorEntry if key in PLACING else VehicleFile).model_fields[key]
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
