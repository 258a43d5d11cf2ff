"""The keys of a scenario file. `docs/scenarios.md` describes them."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from quadc.binding._native import ENGINES, State
from quadc.binding.fields import STATE_FIELDS
from quadc.control.laws import BUILT_IN, CHOICES, names_a_policy, names_code
from quadc.files.schema import (
    ABSENT,
    Flag,
    NotNegative,
    Number,
    Positive,
    Schema,
    Seconds,
    Text,
    Vector,
    format_up_to,
    list_of,
    one_of,
    one_or_more,
    whole_from,
)
from quadc.simulation.scenario.controller import Controller
from quadc.simulation.scenario.sources import Located

FORMAT = 1
FAULT_KINDS = ("silent", "stuck", "offset", "scale")  # in the core's order

_WORD = "[A-Za-z][A-Za-z0-9_-]{0,39}"


def _to_word(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(_WORD, value.strip()):
        raise ValueError("must be a letter, then up to 39 letters, digits, _ or -")
    return value.strip()


def to_signal_name(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(f"{_WORD}(/{_WORD}){{0,5}}", value.strip()):
        raise ValueError(
            "must be words joined by /|Each is a letter, then letters, digits, _ or -."
        )
    return value.strip()


def _to_start(value: Any) -> Any:
    if isinstance(value, State):
        values = {field.name: getattr(value, field.name) for field in STATE_FIELDS}
        return {"state": "rest"} | {
            name: part if isinstance(part, float) else part.tolist()
            for name, part in values.items()
        }
    return {"state": value} if isinstance(value, str) else value


def _to_guards(value: Any) -> Any:
    return value if isinstance(value, dict) else {"enabled": value}


def _to_list(value: Any) -> Any:
    return [] if value is None else value


Word = Annotated[str, BeforeValidator(_to_word)]
SignalName = Annotated[str, BeforeValidator(to_signal_name)]
Seed = Annotated[int, whole_from(0, 2**64 - 1)]
Entries = Annotated[list[Any], BeforeValidator(_to_list)]
PerAxis = Annotated[tuple[Number, Number, Number], list_of(3, or_one=True)]


def _to_law(value: Any) -> Any:
    if isinstance(value, Mapping):  # a stored policy
        return value
    is_file = names_code(value) or names_a_policy(value)
    if not is_file and not (isinstance(value, str) and value.strip() in BUILT_IN):
        raise ValueError(f"must be {CHOICES}")
    return value if isinstance(value, Located) else os.fsdecode(value).strip()


LawName = Annotated[Any, BeforeValidator(_to_law)]


class BoxEntry(Schema):
    center: Vector = Field(description="m")
    size: Vector = Field(description="m")
    yaw: Number = 0.0


class GustEntry(Schema):
    velocity: Vector = Field(description="m/s")
    start: Number = Field(description="s")
    duration: Number = Field(description="s")


class TurbulenceEntry(Schema):
    intensity: PerAxis = Field(description="m/s")
    length_scale: PerAxis = ABSENT
    seed: Seed = ABSENT


class WorldEntry(Schema):
    """`quadc.World`'s keywords, which it checks further."""

    wind: Vector = ABSENT
    gusts: tuple[GustEntry, ...] = ()
    turbulence: TurbulenceEntry = ABSENT
    gravity: NotNegative = ABSENT
    ground_z: Number = ABSENT
    boxes: tuple[BoxEntry, ...] = ()
    water: tuple[BoxEntry, ...] = ()
    contact: Annotated[str, one_of(("stop", "impulse"))] = ABSENT
    restitution: Annotated[NotNegative, Field(le=1)] = ABSENT
    friction: Annotated[NotNegative, Field(le=10)] = ABSENT


class StartEntry(Schema):
    """A hover or a rest, with some fields replaced."""

    state: Annotated[str, one_of(("hover", "rest"))] = "hover"
    position: Vector = ABSENT
    height: NotNegative = ABSENT
    velocity: Vector = ABSENT
    attitude: Annotated[tuple[Number, Number, Number, Number], list_of(4)] = ABSENT
    euler: Vector = ABSENT
    body_rates: Vector = ABSENT
    rotor_speeds: Any = None
    energy_used: NotNegative = ABSENT


class GuardsEntry(Schema):
    enabled: Flag = True
    max_rate: Positive = 50.0


class FaultEntry(Schema):
    time: Seconds = Field(description="s")
    duration: Annotated[Seconds, Field(gt=0)] = ABSENT
    part: Text = Field(description="a sensor's name, a rotor such as rotor/0, or a signal")
    kind: Annotated[str, one_of(FAULT_KINDS)] = Field(description="silent, stuck, offset or scale")
    value: Annotated[tuple[Number, ...], BeforeValidator(one_or_more)] = ABSENT
    output: Text = ABSENT

    @model_validator(mode="after")
    def _check_value(self) -> "FaultEntry":
        if self.kind in ("offset", "scale") and not self.value:
            raise ValueError(f"is a fault of the kind {self.kind}, which needs a 'value'")
        if self.kind in ("silent", "stuck") and self.value is not None:
            raise ValueError(f"is a fault of the kind {self.kind}, which takes no 'value'")
        return self

    def __str__(self) -> str:
        """Such as "gps position offset by 20, 0, 0 for 2 s"."""
        words = [self.part, self.output, "scaled" if self.kind == "scale" else self.kind]
        words += ["by " + ", ".join(f"{number:g}" for number in self.value)] if self.value else []
        words += [f"for {self.duration:g} s"] if self.duration else []
        return " ".join(filter(None, words))


class VehicleKeys(Schema):
    """Keys that may stand at the top, for every vehicle, or in one vehicle's entry."""

    vehicle: Any = "rp1"
    scalar: Annotated[str, one_of(ENGINES)] = "float64"
    scaled: Flag = True
    compensated: Flag = ABSENT
    start: Annotated[StartEntry, BeforeValidator(_to_start)] = StartEntry()
    fixed: Flag = False
    changes: Entries = Field(default_factory=list)
    faults: Annotated[tuple[FaultEntry, ...], BeforeValidator(_to_list)] = ()
    components: Entries = Field(default_factory=list)


class VehicleEntry(VehicleKeys):
    """One item of `vehicles`."""

    id: Word = Field(description="a word that begins this vehicle's signals")


class ScenarioFile(VehicleKeys):
    """The top level."""

    format: Annotated[int, format_up_to(FORMAT)] = FORMAT
    name: Text = "scenario"
    summary: Text = ABSENT
    dt: Positive = ABSENT
    duration: Seconds = ABSENT
    seed: Seed = 0
    world: WorldEntry = WorldEntry()
    guards: Annotated[GuardsEntry, BeforeValidator(_to_guards)] = GuardsEntry(enabled=False)
    controller: Controller = ABSENT
    law: LawName = ABSENT
    vehicles: tuple[VehicleEntry, ...] = ABSENT


class ComponentKeys(Schema):
    """What every item of `components` has, beside its plugin's own settings."""

    use: Text
    name: Word = ABSENT
    rate: Positive = Field(default=ABSENT, description="Hz")
    until: Seconds = ABSENT
