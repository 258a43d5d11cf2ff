"""What surrounds a vehicle: the air, the ground, boxes and water."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from quadc.files import limits
from quadc.support import arguments
from quadc.support.errors import InputError, shown

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

T = TypeVar("T")

_FOOT = 0.3048  # m


@dataclass(frozen=True, init=False)
class Box:
    """An upright box: its centre and its sides in m, turned by `yaw` rad about the vertical."""

    center: tuple[float, ...]
    size: tuple[float, ...]
    yaw: float

    def __init__(self, center: ArrayLike, size: ArrayLike, yaw: float = 0.0) -> None:
        sides = _vector("size", size)
        if min(sides) <= 0:
            raise InputError(f"each side of a box must be above 0 m, got {shown(size)}")
        vars(self).update(
            center=_vector("center", center), size=sides, yaw=arguments.number("yaw", yaw)
        )


@dataclass(frozen=True, init=False)
class Gust:
    """Extra wind that rises from nothing to `velocity` (m/s) and falls again, as 1 - cos.

    It begins `start` s after a state is made, and lasts `duration` s.
    """

    velocity: tuple[float, ...]
    start: float
    duration: float

    def __init__(self, velocity: ArrayLike, start: float, duration: float) -> None:
        vars(self).update(
            velocity=_vector("velocity", velocity),
            start=_within("start", start, 0, limits.SECONDS),
            duration=_within("duration", duration, 0.001, 3600),
        )


@dataclass(frozen=True, init=False)
class Turbulence:
    """Dryden turbulence, with a standard deviation in m/s and a length scale in m.

    Each is one number, or three: along the steady wind, across it, and vertically.
    """

    intensity: tuple[float, ...]
    length_scale: tuple[float, ...]
    seed: int

    def __init__(
        self, intensity: ArrayLike, length_scale: ArrayLike = (67.0, 67.0, 10.0), seed: int = 0
    ) -> None:
        vars(self).update(
            intensity=_one_or_three("intensity", intensity, 0, 100),
            length_scale=_one_or_three("length_scale", length_scale, 0.01, 1e5),
            seed=arguments.whole_number("seed", seed, 0, 2**64 - 1),
        )

    @classmethod
    def low_altitude(cls, wind_speed: float, height: float, seed: int = 0) -> Turbulence:
        """MIL-F-8785C's values at `height` m, for a wind of `wind_speed` m/s at 6 m."""
        vertical = 0.1 * _within("wind_speed", wind_speed, 0, 100)
        height = _within("height", height, 0.1, 1000 * _FOOT)
        shape = 0.177 + 0.000823 * height / _FOOT
        level, long = vertical / shape**0.4, height / shape**1.2
        return cls((level, level, vertical), (long, long, height), seed)


@dataclass(frozen=True, init=False)
class World:
    """The air, the ground and what stands on it.

    `wind` is the air's velocity in m/s, east-north-up; `gusts` and `turbulence` add to it.
    `gravity` and `ground_z` replace the vehicle file's values where they are given.
    `boxes` are solid, and `water` is boxes that a vehicle crashes by touching.
    `contact` is "stop", or "impulse" for bounces with `restitution` and `friction`.
    """

    wind: tuple[float, ...]
    gusts: tuple[Gust, ...]
    turbulence: Turbulence | None
    gravity: float | None
    ground_z: float | None
    boxes: tuple[Box, ...]
    water: tuple[Box, ...]
    contact: str
    restitution: float
    friction: float

    def __init__(
        self,
        *,
        wind: ArrayLike = (0.0, 0.0, 0.0),
        gusts: Iterable[Gust] = (),
        turbulence: Turbulence | None = None,
        gravity: float | None = None,
        ground_z: float | None = None,
        boxes: Iterable[Box] = (),
        water: Iterable[Box] = (),
        contact: str = "stop",
        restitution: float = 0.3,
        friction: float = 0.6,
    ) -> None:
        if gravity is not None and (gravity := arguments.number("gravity", gravity)) < 0:
            raise InputError(f"gravity must be at least 0 (it pulls down), got {gravity:g}")
        if turbulence is not None:
            arguments.instance("turbulence", turbulence, Turbulence)
        vars(self).update(
            wind=_vector("wind", wind),
            gusts=_several("gusts", gusts, Gust, "Gust(velocity, start, duration)"),
            turbulence=turbulence,
            gravity=gravity,
            ground_z=None if ground_z is None else arguments.number("ground_z", ground_z),
            boxes=_several("boxes", boxes, Box, "Box(center, size)"),
            water=_several("water", water, Box, "Box(center, size)"),
            contact=arguments.choice("contact", contact, ("stop", "impulse")),
            restitution=_within("restitution", restitution, 0, 1),
            friction=_within("friction", friction, 0, 10),
        )

    @property
    def _is_unsteady(self) -> bool:
        return bool(self.gusts or self.turbulence)

    @property
    def _is_plain(self) -> bool:
        return not (self._is_unsteady or self.boxes or self.water or self.contact == "impulse")


def _vector(name: str, value: Any) -> tuple[float, ...]:
    return tuple(arguments.array(name, value, (3,)).tolist())


def _within(name: str, value: Any, low: float, high: float) -> float:
    if not low <= (number := arguments.number(name, value)) <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, got {number:g}")
    return number


def _one_or_three(name: str, value: Any, low: float, high: float) -> tuple[float, ...]:
    given = arguments.numbers_of_any_shape(name, value)
    parts = _vector(name, given if given.ndim else np.full(3, given))
    return tuple(_within(name, part, low, high) for part in parts)


def _several(name: str, items: Any, kind: type[T], usage: str) -> tuple[T, ...]:
    advice = f"quadc.{usage} makes one."
    if isinstance(items, kind):
        return (items,)
    if not isinstance(items, Iterable) or isinstance(items, str):
        raise InputError(f"{name} must be a list, got {shown(items)}. {advice}")
    if len(listed := list(islice(items, limits.WORLD_ITEMS + 1))) > limits.WORLD_ITEMS:
        raise InputError(f"{name} may have {limits.WORLD_ITEMS:,} items, and it has more")
    return tuple(arguments.instance(f"{name}[{i}]", x, kind, advice) for i, x in enumerate(listed))
