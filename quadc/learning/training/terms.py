"""Short vectors as lists, and the terms of a cost, for numbers that write a tape."""

from collections.abc import Iterable, Sequence
from typing import Any

from quadc.compiler import operate

Vector = Sequence[Any]


def dot(a: Iterable[Any], b: Iterable[Any]) -> Any:
    return sum(x * y for x, y in zip(a, b, strict=True))


def plus(a: Iterable[Any], b: Iterable[Any], factor: Any = 1.0) -> list[Any]:
    """a + factor b"""
    return [x + y * factor for x, y in zip(a, b, strict=True)]


def length(a: Vector, rounding: float) -> Any:
    """sqrt(a.a + rounding^2): as a cost, a square near 0 and a length beyond `rounding`."""
    return operate("sqrt", dot(a, a) + rounding**2)


def excess(x: Any, limit: float) -> Any:
    """The square of what x is above the limit."""
    over = operate("select", x > limit, x - limit, 0.0)
    return over * over
