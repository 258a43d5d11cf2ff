"""The keys of a vehicle file. `docs/vehicles.md` describes them.

Most come from the rows of `core/physics/fields.h`. Those written here have no parameter of their
name in the core, or another form in a file.
"""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, create_model

from quadc.binding import fields
from quadc.binding._native import MAX_ROTORS
from quadc.files.schema import (
    ABSENT,
    Direction,
    Flag,
    NotNegative,
    Number,
    Positive,
    Schema,
    Text,
    Vector,
    check_increasing,
    format_up_to,
    list_of,
    one_of,
    to_number,
)
from quadc.vehicle.geometry import FRAMES
from quadc.vehicle.layouts import LAYOUTS
from quadc.vehicle.propeller_table import to_table
from quadc.vehicle.rotor import SPINS
from quadc.vehicle.wings import WingsEntry

FORMAT = 1


def _to_inertia(value: Any) -> tuple[Any, ...] | str:
    def is_triple(item: Any) -> bool:
        return isinstance(item, list | tuple) and len(item) == 3

    if isinstance(value, str) and value.strip().lower() == "estimate":
        return "estimate"
    if is_triple(value) and all(map(is_triple, value)):
        return tuple(tuple(map(to_number, row)) for row in value)
    if is_triple(value) and not any(isinstance(item, list | tuple) for item in value):
        return tuple(map(to_number, value))
    raise ValueError("must be 3 numbers in [ ], 3 rows of 3, or the word estimate")


def _check_rotor_count(rotors: Any) -> Any:
    if not isinstance(rotors, list | tuple) or not 1 <= len(rotors) <= MAX_ROTORS:
        raise ValueError(f"must be a list of 1 to {MAX_ROTORS} rotors")
    return rotors


def _check_leading_term(terms: tuple[float, ...]) -> tuple[float, ...]:
    if not terms[0] > 0:
        raise ValueError("must start with a number above 0|The highest power comes first.")
    return terms


def _check_rises(terms: tuple[float, ...]) -> tuple[float, ...]:
    if not (terms[0] + terms[1] > 0 and sum(terms) > 0):
        raise ValueError("must rise from throttle 0 to 1|The highest power comes first.")
    return terms


def _to_cells(value: Any) -> int:
    cells = to_number(value.rstrip("sS") if isinstance(value, str) else value)
    if cells not in range(1, 101):
        raise ValueError("must be a whole number from 1 to 100")
    return int(cells)


Pair = Annotated[tuple[NotNegative, NotNegative], list_of(2)]
Band = Annotated[Pair, AfterValidator(check_increasing)]
Line = Annotated[tuple[Number, Number], list_of(2), AfterValidator(_check_leading_term)]
Parabola = Annotated[Vector, AfterValidator(_check_leading_term)]
Inertia = Annotated[Any, PlainValidator(_to_inertia)]
Drag = Annotated[tuple[NotNegative, NotNegative, NotNegative], list_of(3, or_one=True)]


_RANGES: dict[str, Any] = {
    "ANY": Number,
    "POSITIVE": Positive,
    "NOT_NEGATIVE": NotNegative,
    "FRACTION": Annotated[NotNegative, Field(lt=1)],
}


def _key_for(parameter: fields.Field) -> tuple[Any, Any]:
    """The type and the default that its row gives."""
    limits, default = parameter.components.split()
    named: dict[str, tuple[Any, Any]] = {
        "REQUIRED": (Positive, ...),
        "OPTIONAL": (Positive, ABSENT),
        "FLAG": (Flag, False),
    }
    if default in named:
        kind, value = named[default]
    elif parameter.size == 3:
        kind, value = Drag if limits == "NOT_NEGATIVE" else Vector, (float(default),) * 3
    else:
        kind, value = _RANGES[limits], float(default)
    return kind, Field(value, description=parameter.meaning)


def _keys_for(*rows: fields.Field) -> Any:
    keys: dict[str, Any] = {
        row.name: _key_for(row) for row in rows if not row.components.endswith("SCHEMA")
    }
    return create_model("CoreKeys", __base__=Schema, **keys)


_RotorParameters: Any = _keys_for(*fields.ROTOR_PARAMETERS, *fields.ROTOR_EXTRA_PARAMETERS)
_BodyParameters: Any = _keys_for(*fields.BODY_PARAMETERS, *fields.BODY_EXTRA_PARAMETERS)


class RotorDefaults(_RotorParameters, Schema):  # type: ignore[misc]
    """Keys that may stand at the top, for every rotor, or in one rotor's entry."""

    rotor_drag: Pair = (0.0, 0.0)
    thrust_curve: Parabola = ABSENT
    torque_curve: Parabola = ABSENT
    throttle_curve: Annotated[Vector, AfterValidator(_check_rises)] = ABSENT
    motor_resistance: NotNegative = ABSENT
    pulse_band: Band = ABSENT
    pulse_speed: Line = ABSENT
    pulse_thrust: Parabola = ABSENT
    pulse_torque: Parabola = ABSENT
    propeller_table: Annotated[Any, PlainValidator(to_table)] = ABSENT


class RotorEntry(RotorDefaults):
    """One item of `rotors`."""

    position: Vector = Field(description="m, forward-left-up")
    spin: Annotated[str, one_of(SPINS)] = Field(description="ccw or cw")
    axis: Direction = ABSENT


class EnvelopeEntry(Schema):
    """Where the vehicle's numbers are expected to hold."""

    airspeed: Positive = 5.0
    body_rate: Positive = 10.0
    rotor_speed: Annotated[
        tuple[NotNegative, Annotated[Positive, Field(le=1)]],
        list_of(2),
        AfterValidator(check_increasing),
    ] = (0.1, 0.95)


class VehicleFile(_BodyParameters, RotorDefaults):  # type: ignore[misc]
    """The top level."""

    format: Annotated[int, format_up_to(FORMAT)] = FORMAT
    name: Text = ABSENT
    fitted_from: Text = ABSENT
    inertia: Inertia = Field(description="kg m^2, or the word estimate")
    layout: Annotated[str, one_of(LAYOUTS)] = ABSENT
    reversed_spins: Flag = False
    arm_length: Positive = ABSENT
    rotors: Annotated[tuple[RotorEntry, ...], BeforeValidator(_check_rotor_count)] = ABSENT
    wings: WingsEntry = ABSENT
    battery_cells: Annotated[int, BeforeValidator(_to_cells)] = ABSENT
    battery_mah: Positive = ABSENT
    command_delay: Annotated[NotNegative, Field(le=1)] = 0.0
    frame: Annotated[str, one_of(FRAMES)] = "flu"
    coaxial_spacing: NotNegative = 0.0
    coaxial_efficiency: Annotated[Positive, Field(le=1)] = 1.0
    ducted: Flag = False
    envelope: EnvelopeEntry = EnvelopeEntry()
