"""A flapper's pair of wings: their keys in a vehicle file, and their record in the core."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from quadc.binding import _native
from quadc.binding.records import record_type
from quadc.files.schema import (
    NotNegative,
    Positive,
    Schema,
    Vector,
    check_increasing,
    list_of,
    one_or_more,
)
from quadc.support.arguments import Floats
from quadc.vehicle.rotor import Pair, Triple

SIDES = ("left", "right")
MIRRORS = np.array([(1, 1, 1), (1, -1, 1)])  # from the left wing to each side
STEPS_A_STROKE = 20  # the fewest that resolve a wingbeat's force

_STRIPS = 20
_MOST_CHORDS = 100


def within_a_right_angle(angle: float) -> float:
    if angle > math.pi / 2 + 1e-3:
        raise ValueError("must be at most pi / 2|Angles are in radians.")
    return angle


def _check_outline(chords: tuple[float, ...]) -> tuple[float, ...]:
    if not any(chords) or len(chords) > _MOST_CHORDS:
        raise ValueError(f"must be a number above 0, or up to {_MOST_CHORDS} from root to tip")
    return chords


AcuteAngle = Annotated[Positive, AfterValidator(within_a_right_angle)]
Length = Annotated[NotNegative, Field(le=10)]


class WingsEntry(Schema):
    """The left wing, which the right mirrors."""

    length: Annotated[Positive, Field(le=10)] = Field(description="m, from the hinge to the tip")
    chord: Annotated[
        tuple[Length, ...], BeforeValidator(one_or_more), AfterValidator(_check_outline)
    ] = Field(description="m")
    hinge: Vector = Field(description="m, of the left wing, from the body origin")
    amplitude: AcuteAngle = Field(description="rad, of the stroke to each side of its middle")
    max_frequency: Annotated[Positive, Field(le=2000)] = Field(description="Hz")
    angle_of_attack: AcuteAngle = math.pi / 4
    inertia: NotNegative = 0.0
    lift_coefficient: Positive = 1.8
    drag_coefficients: Annotated[
        tuple[NotNegative, NotNegative], list_of(2), AfterValidator(check_increasing)
    ] = (0.4, 3.4)
    air_density: Positive = 1.225


@dataclass(frozen=True)
class Wings:
    """The keys of `wings`, with the left hinge in forward-left-up."""

    length: float
    chord: tuple[float, ...]
    hinge: Triple
    amplitude: float
    max_frequency: float
    angle_of_attack: float
    inertia: float
    lift_coefficient: float
    drag_coefficients: Pair
    air_density: float


@dataclass(frozen=True)
class MeanLoad:
    """Of the left wing, over a sinusoidal stroke. The moment is about its hinge."""

    force: Floats
    moment: Floats
    power: float


def chords_at(wings: Wings, shares: Floats) -> Floats:
    """At these shares of the way from the root to the tip."""
    chords: Floats = np.interp(shares, np.linspace(0, 1, len(wings.chord)), wings.chord)
    return chords


def wing_words(wings: Wings) -> Floats:
    """The record `qc_wing`, and then each strip's mean chord."""
    least, most = wings.drag_coefficients
    values: dict[str, Any] = vars(wings) | {"least_drag": least, "most_drag": most}
    values["strips"] = _STRIPS
    layout = record_type("wing")
    record = np.array([tuple(values[name] for name in layout.names or ())], layout)
    fine = chords_at(wings, (np.arange(10 * _STRIPS) + 0.5) / (10 * _STRIPS))
    return np.concatenate([record.view(np.float64), fine.reshape(_STRIPS, -1).mean(axis=1)])


def mean_load(wings: Wings, frequency: float, amplitude: float, motion: Any = (0,) * 6) -> MeanLoad:
    """`motion` is the hinge's velocity through the air and the body rates, in the body frame."""
    pace, moving = 2 * math.pi * frequency, np.array(motion, float)
    means = _native.mean_wing_load(wing_words(wings), amplitude, pace, moving)
    return MeanLoad(means[:3], means[3:6], float(means[6]))


def frequency_for(wings: Wings, lift: float, amplitude: float) -> float:
    """At which both wings give this mean lift."""
    return math.sqrt(lift / max(2 * mean_load(wings, 1.0, amplitude).force[2], 1e-300))
