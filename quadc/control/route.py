"""Paths for the flight stack to track."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from quadc.control import curves, snap
from quadc.control.design import Design
from quadc.control.feasibility import check_flyable
from quadc.control.packing import packed
from quadc.support import arguments
from quadc.support.arguments import Bits, Floats
from quadc.support.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MAX_POINTS = 200
MAX_TICKS = 2**29

Settings = Mapping[str, Any]


class Route:
    """A path in the world frame. Without a yaw, the vehicle keeps the heading that it has."""

    _remedy: str
    _fit: Callable[[Settings], tuple[list[int], list[float], list[curves.Curve]]]

    def __init__(self) -> None:
        raise TypeError("a Route comes from Route.waypoints, minimum_snap, circle or figure_eight")

    @classmethod
    def waypoints(
        cls,
        points: ArrayLike,
        *,
        speed: float = 2.0,
        acceleration: float | None = None,
        dwell: float = 0.0,
    ) -> Route:
        """Straight lines that stop at each (x, y, z) or (x, y, z, yaw), for `dwell` seconds."""
        given, has_yaw = _points(points, 1)
        top, push = _positive("speed", speed), _optional("acceleration", acceleration)
        if not 0 <= (pause := arguments.number("dwell", dwell)) <= 1e5:
            raise InputError(f"dwell must be from 0 to 1e+05 s, got {pause:g}")

        def fit(s: Settings) -> list[curves.Curve]:
            legs = np.vstack([given[:1], given])  # the first leg only dwells
            limits = top, push or s["acceleration"], s["max_yaw_rate"]
            return list(curves.straight_legs(legs, *limits, pause, s["rate"]))

        return cls._of_curves(fit, has_yaw, top)

    @classmethod
    def minimum_snap(
        cls,
        points: ArrayLike,
        *,
        times: ArrayLike | None = None,
        speed: float | None = None,
        acceleration: float | None = None,
    ) -> Route:
        """The smoothest path through the points, at these `times` or within these limits.

        `speed` is 2 m/s by default.
        """
        given, has_yaw = _points(points, 2)
        top, push = _optional("speed", speed) or 2.0, _optional("acceleration", acceleration)
        if times is not None:
            if speed is not None or push:
                raise InputError("times fix the speed and the acceleration: give one or the other")
            when = arguments.array("times", times, (len(given),), hint="one a point")
            if not 0 < np.diff(when).min() <= np.ptp(when) <= 1e5:
                raise InputError(f"times must rise, over at most 1e+05 s; got {when.tolist()}")

        def fit(s: Settings) -> list[curves.Curve]:
            if times is None:
                limits = top, push or s["acceleration"], s["max_yaw_rate"]
                return snap.within_limits(given, *limits, s["ground_z"], s["rate"])
            return snap.at_times(given, when, s["ground_z"], s["rate"])

        return cls._of_curves(fit, has_yaw, top if times is None else 0.0)

    @classmethod
    def circle(
        cls,
        center: ArrayLike,
        radius: float,
        period: float,
        *,
        laps: int | None = None,
        yaw: float | None = None,
    ) -> Route:
        """Level and counter-clockwise, from its east side. With no `laps` it never ends."""
        size = _positive("radius", radius)
        return cls._of_laps(center, [0, size, 0, size, 0, 0, 0, 0, 0], period, laps, yaw)

    @classmethod
    def figure_eight(
        cls,
        center: ArrayLike,
        size: ArrayLike,
        period: float,
        *,
        laps: int | None = None,
        yaw: float | None = None,
    ) -> Route:
        """Level, with its whole length along x and its width along y, from its centre."""
        sides = arguments.array("size", size, (2,), hint="length and width")
        length, width = (_positive("size", side) / 2 for side in sides.tolist())
        return cls._of_laps(center, [length, 0, 0, 0, 0, 0, 0, width, 0], period, laps, yaw)

    @classmethod
    def _of_curves(
        cls, fit: Callable[[Settings], list[curves.Curve]], has_yaw: bool, speed: float
    ) -> Route:
        """It is joined at `speed`, or at max_speed if that is 0."""
        route = object.__new__(cls)
        route._fit = lambda s: ([len(made := fit(s)), has_yaw, 0, 0], [speed] + [0.0] * 13, made)
        route._remedy = "Lower its speed or acceleration." if speed else "Give it more time."
        return route

    @classmethod
    def _of_laps(cls, center: Any, terms: list[float], period: Any, laps: Any, yaw: Any) -> Route:
        middle, seconds = arguments.array("center", center, (3,)), _positive("period", period)
        _check_near("center", middle)
        count = 0 if laps is None else arguments.whole_number("laps", laps, 1, 10**9)
        heading = 0.0 if yaw is None else math.remainder(arguments.number("yaw", yaw), math.tau)

        def fit(s: Settings) -> tuple[list[int], list[float], list[curves.Curve]]:
            if (ticks := round(seconds * s["rate"])) < 20:
                raise InputError(f"period must be at least {20 / s['rate']:g} s, got {seconds:g}")
            pace = math.tau * s["rate"] / ticks
            return [0, yaw is not None, ticks, count], [pace, heading, *middle, *terms], []

        route = object.__new__(cls)
        route._fit, route._remedy = fit, "Make its period longer, or make it smaller."
        return route

    def _packed(
        self, design: Design, *, checks_vehicle: bool = True, checks_ground: bool = False
    ) -> tuple[Bits, Bits]:
        """The core's route and segments, in the design's number type."""
        ground, engine = design.model.constants["ground_z"], design.engine
        settings = design.settings | {"ground_z": ground}
        counts, numbers, parts = self._fit(settings)
        if max([counts[2], *(ticks for ticks, _ in parts)]) > MAX_TICKS:
            raise InputError(
                f"a lap or a leg may take {MAX_TICKS / settings['rate']:.3g} s at most"
            )
        places, velocities, accelerations = _motion(numbers, parts, settings["rate"])
        if checks_ground and (lowest := places[:, 2].min()) < ground - 0.01:
            raise InputError(
                f"this route goes down to z = {lowest:.3g} m, and the ground is at {ground:g}"
            )
        if checks_vehicle:
            check_flyable(design, velocities, accelerations, self._remedy)
        return packed(engine, counts, numbers, parts, settings["rate"])


def _motion(numbers: list[float], parts: list[curves.Curve], rate: float) -> list[Floats]:
    """Positions, velocities and accelerations at many moments of a fitted route."""
    if parts:
        points = np.array([curve[:, :3] for _, curve in parts])
        paces = np.array([rate / ticks for ticks, _ in parts])[:, None, None]
        return [(curves.sampled(points, n) * paces**n).reshape(-1, 3) for n in range(3)]
    center, sine, cosine, twice = np.reshape(numbers[2:], (4, 3))
    turn = np.exp(1j * np.linspace(0, math.tau, 200))[:, None]
    first, second = turn * (cosine - 1j * sine), turn**2 * (-1j * twice)
    return [
        ((1j * numbers[0]) ** n * (first + 2**n * second)).real + center * (n == 0)
        for n in range(3)
    ]


def _points(points: Any, least: int) -> tuple[Floats, bool]:
    """Rows of x, y, z and a yaw that turns the short way."""
    if isinstance(points, list | tuple):
        sizes = [len(point) for point in points if isinstance(point, list | tuple)]
        if set(sizes) == {3, 4}:
            raise InputError(
                f"give every point a yaw, or none: points[{sizes.index(4)}] has one, and "
                f"points[{sizes.index(3)}] does not"
            )
    given = arguments.array("points", points, (None, None), hint="one [x, y, z] a point")
    if given.shape[1] not in (3, 4) or not least <= len(given) <= MAX_POINTS:
        raise InputError(
            f"points must be {least} to {MAX_POINTS} rows of [x, y, z] or of [x, y, z, yaw], "
            f"got {len(given)} of {given.shape[1]} numbers"
        )
    _check_near("points", given)
    has_yaw = given.shape[1] == 4
    yaw = np.unwrap(given[:, 3]) if has_yaw else np.zeros(len(given))
    return np.column_stack([given[:, :3], yaw]), has_yaw


def _check_near(name: str, places: Floats) -> None:
    if np.abs(places).max() > 1e6:
        raise InputError(f"{name} must be within 1e+06 m, got {np.abs(places).max():g}")


def _positive(name: str, value: Any) -> float:
    if not 1e-6 <= (number := arguments.number(name, value)) <= 1e6:
        raise InputError(f"{name} must be from 1e-06 to 1e+06, got {number:g}")
    return number


def _optional(name: str, value: Any) -> float | None:
    return None if value is None else _positive(name, value)
