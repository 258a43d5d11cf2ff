"""What a study is to fly, checked."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from quadc.firmware import TARGETS, Target
from quadc.precision.course import Course, course_of
from quadc.precision.flights import STUDY
from quadc.precision.formats import FORMATS
from quadc.precision.variants import PLAIN
from quadc.precision.wording import listed
from quadc.support import arguments
from quadc.support.errors import InputError, shown
from quadc.trace import Trace
from quadc.vehicle import Vehicle, load_vehicle

ROUGH_SCENARIOS = (
    "far_flight",
    "aggressive_flight",
)  # in which float64 is meant to be off its path
DEFAULT_SCENARIOS = (*STUDY, "closed_loop_hover", "figure_eight", *ROUGH_SCENARIOS)
QUICK_SCENARIOS = ("full_throttle_roll", "free_fall", "figure_eight")

# Seconds of these that the study's own list flies. The search for a range flies for longer.
_LONGEST_OWN = {"closed_loop_hover": 5.0, "figure_eight": 9.0}


@dataclass(frozen=True)
class Plan:
    """`runs_python` is whether a scenario has components in Python, which threads may not share."""

    vehicle: Vehicle
    courses: tuple[Course, ...]
    scalars: tuple[str, ...]
    is_quick: bool
    runs_python: bool
    target: Target

    @property
    def shortest(self) -> Course:
        return min(self.courses, key=lambda course: course.steps)

    @property
    def vehicle_names(self) -> str:
        """Scenarios may each have their own. `vehicle` is the first's."""
        return listed(dict.fromkeys(course.member.model.vehicle.name for course in self.courses))


def plan_study(
    scenarios: Any = None,
    vehicle: Any = None,
    scalars: Any = None,
    tolerance: float | None = None,
    dt: float | None = None,
    quick: bool = False,
    run_code: bool = False,
    law: Any = None,
    mcu: str = "cortex-m4",
) -> Plan:
    """No scenarios means the study's own, and no scalars all of them."""
    quick = arguments.flag("quick", quick)
    if not isinstance(mcu, str) or mcu not in TARGETS:  # the nearest name may be another kind
        raise InputError(f"mcu must be one of {', '.join(TARGETS)}; got {shown(mcu)}")
    types = [arguments.choice("scalar", name, FORMATS) for name in _listed("scalars", scalars)]
    if tolerance is not None and (tolerance := arguments.number("tolerance", tolerance)) <= 0:
        raise InputError(f"tolerance must be above 0 m, got {tolerance:g}")
    replacement = None if vehicle is None else load_vehicle(vehicle)

    given = _listed("scenarios", scenarios)
    run_code = arguments.flag("run_code", run_code)
    courses: dict[str, Course] = {}
    for source in given or _own_scenarios(replacement, quick, law):
        duration = None if given else _LONGEST_OWN.get(source)
        course = course_of(source, replacement, dt, tolerance, run_code, law, duration)
        earlier = courses.setdefault(course.name, course)
        if earlier is not course and not (isinstance(source, str) and source == earlier.source):
            pair = f"{shown(earlier.source)} and {shown(source)}"
            raise InputError(f"{pair} are both named '{course.name}'")

    flights = [course.ready(course.load("float64", PLAIN)) for course in courses.values()]
    return Plan(
        replacement or next(iter(courses.values())).member.model.vehicle,
        tuple(courses.values()),
        tuple(name for name in FORMATS if name in (types or FORMATS)),
        quick,
        any(flight.parts.python_components for flight in flights),
        TARGETS[mcu],
    )


def _listed(name: str, given: Any) -> list[Any]:
    if isinstance(given, str | os.PathLike | dict | Trace):
        return [given]
    if not isinstance(given, Sequence | None):
        raise InputError(f"{name} must be one, or a list of them; got {shown(given)}")
    return list(given or ())


def _own_scenarios(vehicle: Vehicle | None, quick: bool, law: Any) -> list[str]:
    """No flight stack can fly a vehicle that cannot control every axis, and a law needs one."""
    names = QUICK_SCENARIOS if quick else DEFAULT_SCENARIOS
    if law is not None:
        return [name for name in names if name not in STUDY]
    has_stack = not (vehicle and vehicle.uncontrollable_axes)
    return [name for name in names if has_stack or name in STUDY]
