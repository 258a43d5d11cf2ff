"""Errors to set beside rounding: the time step's, and that of a mass that is 1 % off."""

from dataclasses import dataclass

import numpy as np

from quadc.precision.analyses.drift import apart, worst
from quadc.precision.course import Course
from quadc.precision.flights import Flown, finish
from quadc.precision.variants import BOTH, PLAIN, Variant
from quadc.support.errors import InputError

_STEP_FACTORS = (0.1, 0.2, 0.5, 1, 2, 5, 10)
_FINER = 4
_MOST_STEPS = 100_000  # of a flight in the sweep


@dataclass(frozen=True)
class Perspective:
    """Worst distances, in m. With noise, no two time steps fly the same flight."""

    time_step_error: float | None
    mass_error: float


@dataclass(frozen=True)
class StepSweep:
    """The worst distance from float64 at a still finer step: by type, variant and step."""

    scenario: str
    dt: list[float]
    errors: dict[str, dict[str, list[float]]]


def perspective_of(course: Course, reference: Flown) -> Perspective:
    # A change in flight leaves commands and gains as they were. Lighter, it avoids the ground.
    lighter = course.ready(course.load("float64", PLAIN))
    mass = 0.99 * course.member.model.vehicle.mass
    lighter.change(0, {"mass": mass}, course.scenario.document)
    dt = course.scenario.dt
    finer = None if course.has_noise else _at_step(course, dt / _FINER, course.every * dt)
    return Perspective(_gap(finer, reference) if finer else None, _gap(finish(lighter), reference))


def _at_step(
    course: Course, dt: float, period: float, scalar: str = "float64", variant: Variant = PLAIN
) -> Flown | None:
    """None where the vehicle, the scenario or the type does not allow that step."""
    try:
        return finish(course.ready(course.load(scalar, variant, dt=dt), round(period / dt)))
    except InputError:
        return None


def _gap(first: Flown | None, second: Flown | None) -> float:
    """At the times that both recorded."""
    if not first or not second or first.diverged_at or second.diverged_at:
        return np.inf
    rows = min(len(first.signals["time"]), len(second.signals["time"]))
    times, places = (
        [flown.signals[name][:rows] for flown in (first, second)] for name in ("time", "position")
    )
    return worst(apart(*places)[np.isclose(times[0], times[1], rtol=1e-9, atol=0)])


def sweep_steps(courses: tuple[Course, ...], scalars: tuple[str, ...]) -> StepSweep | None:
    """Of the shortest scenario that has no flight stack and no noise."""
    suited = [course for course in courses if not course.has_stack and not course.has_noise]
    if not suited:
        return None
    course = min(suited, key=lambda course: course.steps)
    own, longest = course.scenario.dt, course.member.model.limits.max_dt
    factors = [k for k in _STEP_FACTORS if k >= 1 or course.steps / k <= _MOST_STEPS]
    steps = [dt for k in factors if (dt := float(f"{k * own:.12g}")) <= longest]
    period = _STEP_FACTORS[-1] * own
    truth = _at_step(course, steps[0] / _FINER, period)
    errors = {
        scalar: {
            variant.name: [
                _gap(_at_step(course, dt, period, scalar, variant), truth) for dt in steps
            ]
            for variant in (PLAIN, BOTH)
        }
        for scalar in scalars
    }
    return StepSweep(course.name, steps, errors)
