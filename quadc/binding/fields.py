"""The core's field lists, and the flat arrays that are laid out by them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from quadc.binding import _native
from quadc.support.arguments import Floats


class Sized(Protocol):
    """Any field of so many numbers."""

    @property
    def name(self) -> str: ...
    @property
    def size(self) -> int: ...


class Field(NamedTuple):
    """One row of a list in `core/physics/fields.h`."""

    name: str
    size: int
    components: str
    meaning: str


TABLES = {name: tuple(Field(*row) for row in rows) for name, rows in _native.TABLES.items()}
BODY_PARAMETERS = TABLES["body_parameters"]
ROTOR_PARAMETERS = TABLES["rotor_parameters"]
BODY_CONSTANTS = TABLES["body_constants"]
ROTOR_CONSTANTS = TABLES["rotor_constants"]
BODY_EXTRA_PARAMETERS = TABLES["body_extra_parameters"]
ROTOR_EXTRA_PARAMETERS = TABLES["rotor_extra_parameters"]
BODY_EXTRA_CONSTANTS = TABLES["body_extra_constants"]
ROTOR_EXTRA_CONSTANTS = TABLES["rotor_extra_constants"]
STATE_FIELDS = TABLES["state_fields"]

# Flags of `core/physics/shape.h`.
UNEQUAL_LAGS = _native.EFFECTS["UNEQUAL_LAGS"]
DRAG = _native.EFFECTS["DRAG"]
SIDEWAYS_DRAG = _native.EFFECTS["SIDEWAYS_DRAG"]
WIND = _native.EFFECTS["WIND"]
BATTERY = _native.EFFECTS["BATTERY"]
COMPENSATED = _native.EFFECTS["COMPENSATED"]
CARRIES_SUMS = _native.EFFECTS["CARRIES_SUMS"]
KEEPS_CRASH = _native.EFFECTS["KEEPS_CRASH"]
BASE_EFFECTS = _native.EFFECTS["BASE_EFFECTS"]
PACK = _native.EFFECTS["PACK"]
DELAY = _native.EFFECTS["DELAY"]
WORLD = _native.EFFECTS["WORLD"]
IMPULSE = _native.EFFECTS["IMPULSE"]
PUSHED = _native.EFFECTS["PUSHED"]
ZERO_TERMS = _native.EFFECTS["ZERO_TERMS"]


def flat_parameters(body: Mapping[str, Any], rotors: Sequence[Mapping[str, Any]]) -> list[Any]:
    """Lay values out as `qc_parameters`, then the extras. Each is a number or a flat sequence."""
    values = [body[field.name] for field in BODY_PARAMETERS]
    values += [rotor[field.name] for rotor in rotors for field in ROTOR_PARAMETERS]
    values += [body[field.name] for field in BODY_EXTRA_PARAMETERS]
    values += [rotor[field.name] for rotor in rotors for field in ROTOR_EXTRA_PARAMETERS]
    flat: list[Any] = []
    for value in values:
        flat.extend(value if isinstance(value, tuple | list) else (value,))
    return flat


def pack_parameters(body: Mapping[str, Any], rotors: Sequence[Mapping[str, Any]]) -> Floats:
    """As one row, unless some numbers are arrays with a value for each row."""
    flat = flat_parameters(body, rotors)
    columns = {at: value for at, value in enumerate(flat) if type(value) is np.ndarray}
    rows = np.empty((max(map(len, columns.values()), default=1), len(flat)))
    rows[:] = [0.0 if at in columns else value for at, value in enumerate(flat)]
    for at, column in columns.items():
        rows[:, at] = column
    return rows


def _owners(body: Iterable[Field], each: Sequence[Field], rotors: int) -> tuple[str, ...]:
    names = [field.name for field in body for _ in range(field.size)]
    for rotor in range(rotors):
        names += [f"rotors[{rotor}].{field.name}" for field in each for _ in range(field.size)]
    return tuple(names)


@cache
def parameter_names(rotors: int) -> tuple[str, ...]:
    """The field that each entry of a parameter array belongs to."""
    extras = _owners(BODY_EXTRA_PARAMETERS, ROTOR_EXTRA_PARAMETERS, rotors)
    return _owners(BODY_PARAMETERS, ROTOR_PARAMETERS, rotors) + extras


@cache
def constant_names(rotors: int) -> tuple[str, ...]:
    """The field that each entry of a constant array belongs to."""
    return _owners(BODY_CONSTANTS, ROTOR_CONSTANTS, rotors)


@cache
def extra_names(rotors: int) -> tuple[str, ...]:
    """The field that each entry of an array of extra constants belongs to."""
    return _owners(BODY_EXTRA_CONSTANTS, ROTOR_EXTRA_CONSTANTS, rotors)


def of_each_rotor(values: Floats, names: tuple[str, ...], name: str, component: int = 0) -> Floats:
    """One number for each rotor, from the last axis of an array laid out by `names`."""
    return values[..., [index + component for index in _rotor_starts(names, name)]]


@cache
def _rotor_starts(names: tuple[str, ...], name: str) -> tuple[int, ...]:
    return tuple(names.index(full) for full in dict.fromkeys(names) if full.endswith(f"].{name}"))
