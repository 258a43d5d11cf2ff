"""The keys of a column map, which says what a table's columns hold."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from quadc.files.document import Document, read_document
from quadc.files.schema import (
    ABSENT,
    Number,
    Schema,
    Text,
    check_increasing,
    format_up_to,
    list_of,
    one_of,
    validate,
    whole_from,
)
from quadc.support.arguments import Floats
from quadc.support.errors import suggestion

FORMAT = 1
G = 9.80665

_SPEEDS = {"rad/s": 1.0, "rpm": math.tau / 60, "Hz": math.tau}
# Each unit in SI.
UNITS: dict[str, dict[str, float]] = {
    "time": {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9},
    "commands": {"throttle": 1.0, **_SPEEDS},
    "gyro": {"rad/s": 1.0, "deg/s": math.pi / 180},
    "accel": {"m/s^2": 1.0, "g": G},
    "position": {"m": 1.0, "cm": 1e-2, "mm": 1e-3},
    "velocity": {"m/s": 1.0, "cm/s": 1e-2, "mm/s": 1e-3},
    "attitude": {"wxyz": 1.0, "xyzw": 1.0},
    "euler": {"rad": 1.0, "deg": math.pi / 180},
    "voltage": {"V": 1.0, "mV": 1e-3},
    "rotor_speeds": _SPEEDS,
    "thrust": {"N": 1.0, "gf": G / 1000, "kgf": G},
    "airspeed": {"m/s": 1.0, "km/h": 1 / 3.6},
    "current": {"A": 1.0, "mA": 1e-3},
}
_WIDTHS = dict.fromkeys(("time", "voltage", "thrust", "airspeed", "current"), 1) | {"attitude": 4}
_WIDTHS |= dict.fromkeys(("gyro", "accel", "position", "velocity", "euler"), 3)


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


_ForEach = Annotated[tuple[Number, ...], BeforeValidator(_as_list)]


class Columns(Schema):
    """Where one quantity is. In its `unit` it is  sign (scale cell + offset)."""

    columns: Annotated[tuple[Text, ...], BeforeValidator(_as_list)] = Field(description="headings")
    unit: Text = Field(description="such as rad/s")
    scale: _ForEach = (1.0,)
    offset: _ForEach = (0.0,)
    sign: _ForEach = (1.0,)


class Commands(Columns):
    range: Annotated[tuple[Number, Number], list_of(2), AfterValidator(check_increasing)] = (0, 1)


class Thrust(Columns):
    rotors: Annotated[int, whole_from(1, 16)] = 1


class ColumnMap(Schema):
    """With `thrust` or `airspeed`, the table is a sweep on a stand."""

    format: Annotated[int, format_up_to(FORMAT)] = FORMAT
    world_frame: Annotated[str, one_of(("enu", "ned"))] = "enu"
    body_frame: Annotated[str, one_of(("flu", "frd"))] = "flu"
    time: Columns = ABSENT
    commands: Commands = ABSENT
    gyro: Columns = ABSENT
    accel: Columns = ABSENT
    position: Columns = ABSENT
    velocity: Columns = ABSENT
    attitude: Columns = ABSENT
    euler: Columns = ABSENT
    voltage: Columns = ABSENT
    rotor_speeds: Columns = ABSENT
    thrust: Thrust = ABSENT
    airspeed: Columns = ABSENT
    current: Columns = ABSENT

    @property
    def is_a_sweep(self) -> bool:
        return bool(self.thrust or self.airspeed)

    @property
    def quantities(self) -> dict[str, Columns]:
        """Those that the map gives."""
        return {name: entry for name in UNITS if (entry := getattr(self, name))}

    def scale(self, quantity: str) -> float:
        """What a 1 in that quantity's unit is in SI."""
        return UNITS[quantity][self.quantities[quantity].unit]

    def in_si(self, quantity: str, cells: Floats) -> Floats:
        entry = self.quantities[quantity]
        values: Floats = (cells * entry.scale + entry.offset) * entry.sign * self.scale(quantity)
        return values


def load_map(path: Path) -> ColumnMap:
    """Read and check a map."""
    document = read_document(path, str(path))
    found = validate(ColumnMap, document)
    for name, entry in found.quantities.items():
        if entry.unit not in UNITS[name]:
            advice = suggestion("", UNITS[name])
            raise document.error((name, "unit"), f"{name} has an unknown unit. {advice}")
        count, wanted = len(entry.columns), _WIDTHS.get(name, len(entry.columns) or 1)
        if count != wanted or len(set(entry.columns)) < count:
            raise document.error((name, "columns"), f"{name} needs {wanted} different column(s)")
        for key in ("scale", "offset", "sign"):
            if len(getattr(entry, key)) not in (1, count):
                raise document.error((name, key), f"{key} must be one number, or one a column")
        if not all(entry.scale) or set(entry.sign) - {1, -1}:
            raise document.error(
                (name,), f"{name} needs a scale that is not 0, and signs of 1 or -1"
            )
    _check_is_complete(found, document)
    return found


def _check_is_complete(found: ColumnMap, document: Document) -> None:
    if not (commands := found.commands) and not found.rotor_speeds:
        raise document.error(
            (), "missing key 'commands' (or 'rotor_speeds'): a column for each rotor"
        )
    is_speed = commands and commands.unit != "throttle"
    if is_speed and ("range" in commands.model_fields_set or found.is_a_sweep):
        what = "a thrust stand's commands" if found.is_a_sweep else "commands with a range"
        raise document.error(("commands", "unit"), f"{what} must have the unit 'throttle'")
    if found.attitude and found.euler:
        raise document.error(("euler",), "give 'attitude' or 'euler', and not both")
    if not (found.time or found.is_a_sweep):
        raise document.error((), "missing key 'time' (or 'thrust', for a thrust stand)")
    if found.current and not (found.is_a_sweep and found.voltage):
        raise document.error(("current",), "'current' needs 'voltage', and 'thrust' or 'airspeed'")
    if found.airspeed and not (found.thrust or found.current):
        raise document.error(("airspeed",), "a wind tunnel's sweep needs 'thrust' or 'current'")


@cache
def bundled_maps() -> Mapping[str, ColumnMap]:
    """The maps of the formats that are recognised by their headings."""
    folder = Path(__file__).parent / "maps"
    return {path.stem: load_map(path) for path in sorted(folder.glob("*.yaml"))}
