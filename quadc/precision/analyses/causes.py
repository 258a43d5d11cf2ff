"""Why a flight drifts: which roundings, which stalled states, and which values left the range."""

from dataclasses import dataclass, replace

import numpy as np

from quadc.compiler import find_engine
from quadc.precision.analyses.constants import Constant
from quadc.precision.analyses.drift import angle_between, apart, peaks, worst
from quadc.precision.course import Course
from quadc.precision.flights import Flown, finish
from quadc.precision.formats import BINADES, FORMATS, PROBE, probing
from quadc.precision.variants import Variant
from quadc.support.arguments import Floats


@dataclass(frozen=True)
class Census:
    """Of every operation's result. `binades` counts those other than 0, by floor(log2)."""

    operations: int
    overflows: int
    saturations: int
    underflows: int
    binades: dict[int, int]
    stalls: dict[str, tuple[int, int]]  # updates that changed nothing, of those that were due


@dataclass(frozen=True)
class Quantity:
    """One of a stack's quantities: its worst departure from float64's, and the type's spacing at
    its largest value. The three that `moves_vehicle` add up to the drift."""

    name: str
    unit: str
    error: float
    largest: float | None
    spacing: float | None
    moves_vehicle: bool


@dataclass(frozen=True)
class Cause:
    """The worst drift of float64 on the rounded inputs, and of the type from that flight."""

    from_inputs: float | None
    from_arithmetic: float | None
    census: Census | None
    constants: list[Constant]
    quantities: list[Quantity]
    mishap: str | None  # the first failsafe, refusal or crash that float64 does not have
    inputs_curve: Floats | None = None


def find_cause(
    course: Course,
    scalar: str,
    variant: Variant,
    flown: Flown | None,
    reference: Flown,
    constants: list[Constant],
) -> Cause:
    """Fly twice more in the probe: to count, and with only the inputs rounded."""
    if flown is None:
        return Cause(None, None, None, constants, [], None)
    if variant.in_plant and not find_engine(scalar).is_software:
        variant = replace(variant, scaled=False)
    with probing(FORMATS[scalar]):
        scenario = course.load(PROBE, variant)
        flight = course.ready(scenario)
    with probing(FORMATS[scalar], counts=True) as probe:
        finish(flight)
    with probing(FORMATS[scalar], rounds_results=False):
        on_inputs = finish(course.ready(scenario)).signals["position"]

    from_inputs = apart(on_inputs, reference.signals["position"])
    return Cause(
        worst(from_inputs),
        worst(apart(flown.signals["position"], on_inputs)),
        _census(probe, course.member.model.state_names),
        constants,
        _quantities(scalar, flown, reference) if variant.in_stack else [],
        _mishap(flown, reference),
        peaks(from_inputs),
    )


def _census(probe: np.void, names: tuple[str, ...]) -> Census:
    updates = zip(names, probe["stalls"].tolist(), probe["updates"].tolist(), strict=False)
    binades = zip(BINADES.tolist(), probe["binades"].tolist(), strict=True)
    return Census(
        int(probe["operations"]),
        int(probe["overflows"]),
        int(probe["saturations"]),
        int(probe["underflows"]),
        {binade: count for binade, count in binades if count},
        {name: (stalled, due) for name, stalled, due in updates if due},
    )


def _quantities(scalar: str, flown: Flown, reference: Flown) -> list[Quantity]:
    """position = setpoint + (estimate - setpoint) + (position - estimate)"""
    ours, theirs = flown.signals, reference.signals

    def quantity(name: str, unit: str, errors: Floats, held: str) -> Quantity:
        if unit == "rad":  # which is held as a quaternion
            return Quantity(name, unit, worst(errors), None, None, False)
        largest = worst(ours[held])
        if held.endswith("position") and find_engine(scalar).is_software:
            largest = min(largest, 0.75)  # from the origin, which follows the vehicle
        spacing = FORMATS[scalar].spacing(largest) if 0 < largest < np.inf else 0.0
        return Quantity(name, unit, worst(errors), largest, spacing, held.endswith("position"))

    def departure(signal: str, less: str | None = None) -> Floats:
        return apart(*(each[signal] - (each[less] if less else 0) for each in (ours, theirs)))

    place, setpoint = "estimate/position", "setpoint/position"
    speed, attitude, bias = "estimate/velocity", "estimate/attitude", "estimate/gyro_bias"
    with np.errstate(all="ignore"):
        turned = [angle_between(each[attitude], each["attitude"]) for each in (ours, theirs)]
        return [
            quantity("reference position", "m", departure(setpoint), setpoint),
            quantity("position estimate", "m", departure(place, "position"), place),
            quantity("gap from estimate to reference", "m", departure(place, setpoint), place),
            quantity("velocity estimate", "m/s", departure(speed, "velocity"), speed),
            quantity("attitude estimate", "rad", turned[0] - turned[1], attitude),
            quantity("gyro bias", "rad/s", departure(bias), bias),
            quantity("throttle", "", departure("cmd/throttle"), "cmd/throttle"),
        ]


def _mishap(flown: Flown, reference: Flown) -> str | None:
    usual = {event.detail for event in reference.flight.parts.journal.events()}
    for event in flown.flight.parts.journal.events():
        if event.kind in ("failsafe", "refusal", "crash", "stack") and event.detail not in usual:
            return f"{event.detail}, at {event.time:g} s"
    return None
