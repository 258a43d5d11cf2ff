"""Where a type stops passing: how far out, on how long a leg, how fast, and for how long.

Each limit is found by flights that grow, up a ladder, until one drifts by over half the tolerance.
The last three are searched for as far out as the first allows.
"""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from quadc.model import performance_of
from quadc.precision.analyses.drift import Drift, apart, try_flight, worst
from quadc.precision.course import Course, course_of
from quadc.precision.flights import Flown
from quadc.precision.formats import FORMATS
from quadc.precision.variants import Variant
from quadc.support.errors import InputError

MARGIN = 0.5
UNITS = {"distance": "m", "leg": "m", "speed": "m/s", "duration": "s"}

_LADDERS: dict[bool, dict[str, tuple[float, ...]]] = {
    False: {  # of the model
        "distance": (3, 10, 30, 100, 300, 1000, 10_000, 100_000),
        "leg": (3, 10, 30, 100, 300),
        "speed": (2, 5, 10, 20, 40),
        "duration": (1, 2, 5, 10, 30),
    },
    True: {
        "distance": (10, 100, 1000, 10_000, 100_000),
        "leg": (10, 100, 300, 1000),
        "speed": (2, 5, 10, 20),
        "duration": (10, 30, 600),
    },
}
_SLOW_TO_FLY = {("leg", 1000), ("duration", 600)}  # and so only for a type that may be recommended
_CLEAR = 0.02  # of the tolerance: a wide type that passes the last flight so well skips the others
_WAY = np.array([0.8, 0.6, 0])
_ROCKING = [0.004, 0.003, 0.3]  # rad/s
_HEIGHT = 10.3  # m
_LOST = 2.0  # m off its path, for the reference

Keys = dict[str, Any]


@dataclass(frozen=True)
class Limit:
    """`passes_to` is 0 if the first flight failed, and None if not even float64 can fly that.
    `fails_at` is None if none failed."""

    passes_to: float | None
    fails_at: float | None


Range = dict[str, Limit]


def _climbed(sizes: list[float], drift_at: Callable[[float], Drift | None]) -> Limit:
    limit = Limit(None, None)
    for size in sizes:
        if not (drift := drift_at(size)):
            break
        if not drift.passes:
            return Limit(limit.passes_to or 0, size)
        limit = Limit(size, None)
    return limit


class Search:
    """For the model, or the flight stack, of one course. Threads share its reference flights."""

    def __init__(self, course: Course) -> None:
        self._course, self._vehicle = course, course.member.model.vehicle
        self._references: dict[tuple[str, float, float], tuple[Course, Flown] | None] = {}
        self._locks: dict[tuple[str, float, float], threading.Lock] = {}
        self._keys_of: Callable[[str, float, Any], Keys] = (
            self._of_the_stack if course.has_stack else self._of_the_model
        )

    def range_of(self, scalar: str, variant: Variant, is_thorough: bool) -> Range:
        limits: Range = {}
        for axis, ladder in _LADDERS[self._course.has_stack].items():
            out = limits["distance"].passes_to or 0 if limits else 0
            sizes = [x for x in ladder if is_thorough or (axis, x) not in _SLOW_TO_FLY]
            drift_at = cache(partial(self._drift, scalar, variant, axis, out))
            last = drift_at(sizes[-1]) if FORMATS[scalar].bits > 16 and not is_thorough else None
            is_clear = last and last.passes and last.size < _CLEAR * last.tolerance
            limits[axis] = _climbed(sizes[-1:] if is_clear else sizes, drift_at)
        return limits

    def _drift(
        self, scalar: str, variant: Variant, axis: str, out: float, size: float
    ) -> Drift | None:
        known = self._reference(axis, size, size if axis == "distance" else out)
        return try_flight(known[0], scalar, variant, known[1])[0] if known else None

    def _reference(self, axis: str, size: float, out: float) -> tuple[Course, Flown] | None:
        with self._locks.setdefault(key := (axis, size, out), threading.Lock()):
            if key not in self._references:
                self._references[key] = self._flown(axis, size, out)
        return self._references[key]

    def _flown(self, axis: str, size: float, out: float) -> tuple[Course, Flown] | None:
        """None unless the vehicle can do it, in float64."""
        place = np.array([out, -0.7 * out, self._vehicle.ground_z + _HEIGHT]) - [0.37, 0.21, 0]
        try:
            keys = {"name": f"{axis} {size:g}"} | self._keys_of(axis, size, place)
            course = course_of(keys, None, None, MARGIN * self._course.tolerance)
            course = replace(course, most_rows=2000)
            flown = course.fly()
        except InputError:
            return None
        signals, events = flown.signals, flown.flight.parts.journal.events()
        is_lost = flown.diverged_at or any(
            x.kind in ("failsafe", "crash", "refusal") for x in events
        )
        if course.has_stack:
            is_lost = (
                is_lost or worst(apart(signals["position"], signals["setpoint/position"])) > _LOST
            )
        return None if is_lost else (course, flown)

    def _of_the_model(self, axis: str, size: float, place: Any) -> Keys:
        """It climbs gently and turns, while it moves with the wind. At speed it is in still air.

        It also rocks, since the air makes many a hover unstable, which then amplifies any error.
        """
        speed = {"leg": 10.0, "speed": size}.get(axis, 1.0)
        duration = {"leg": size / speed, "duration": size}.get(axis, 1.0)
        velocity = (speed * _WAY).tolist()
        start = {"position": place.tolist(), "velocity": velocity, "body_rates": _ROCKING}
        schedule = {"use": "controller/schedule", "at": {0: "1.003 hover"}}
        keys = {"vehicle": self._vehicle, "dt": self._course.scenario.dt, "duration": duration}
        world = {"wind": [0, 0, 0] if axis == "speed" else velocity, "ground_z": place[2] - 1000}
        return keys | {
            "start": start | {"state": "hover"},
            "world": world,
            "components": [schedule],
        }

    def _of_the_stack(self, axis: str, size: float, place: Any) -> Keys:
        """A leg is flown out as the way to a route's first point, and back as a part of it."""
        acceleration = self._course.design.settings["acceleration"]
        start = {"state": "hover", "position": place.tolist()}
        if axis == "duration":
            laps = {"center": place.tolist(), "radius": 1.0, "period": 10.0}
            return self._course.with_its_stack([{"circle": laps}], start, size)
        speed = {"distance": 2.0, "speed": size}.get(axis) or self._cruise(size)
        length = {"distance": 2.0, "leg": size}.get(axis, 2 * speed**2 / acceleration + speed)
        end, seconds = place + length * _WAY, length / speed + 2 * speed / acceleration + 1
        points, legs = ([end, place], 2) if axis == "leg" else ([place, end], 1)
        route = {"points": [point.tolist() for point in points], "speed": speed}
        return self._course.with_its_stack([{"waypoints": route}], start, math.ceil(legs * seconds))

    def _cruise(self, length: float) -> float:
        """Fast enough to keep the flight short, and no faster than the vehicle can."""
        top = performance_of(self._vehicle).top_speed or math.inf
        return min(max(2.0, length / 10), 15.0, 0.5 * top)
