"""One entry of `randomize`: a range of factors or of additions, about a nominal value."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown


@dataclass(frozen=True)
class Range:
    """`low` and `high` have the same shape. With `each`, every axis or rotor has its own draw."""

    name: str
    adds: bool
    low: Floats
    high: Floats
    each: bool

    @classmethod
    def checked(cls, key: str, given: Any) -> "Range":
        name = f"randomize[{key!r}]"
        entry = given if isinstance(given, Mapping) else {"factor": given}
        for word in entry:
            arguments.choice(f"key of {name}", word, ("factor", "add", "each"))
        if ("factor" in entry) == ("add" in entry):
            raise InputError(f"{name} needs one of 'factor' and 'add', got {shown(given)}")
        adds = "add" in entry
        ends = entry["add" if adds else "factor"]
        ends = ends.tolist() if isinstance(ends, np.ndarray) else ends
        if not isinstance(ends, list | tuple) or len(ends) != 2:
            raise InputError(f"{name} must be a range (low, high), got {shown(ends)}")
        low, high = (
            arguments.array(name, end, arguments.numbers_of_any_shape(name, end).shape).reshape(
                np.shape(end)
            )
            for end in ends
        )
        if low.ndim and high.ndim and low.shape != high.shape:
            raise InputError(f"{name} must have as many lows as highs, got {shown(ends)}")
        if (low > high).any() or (not adds and (low < 0).any()):
            wanted = "two numbers that rise" if adds else "two factors that rise from 0"
            raise InputError(f"{name} must be {wanted}, got {shown(ends)}")
        each = arguments.flag(f"{name}['each']", entry.get("each", False))
        low, high = np.broadcast_arrays(low, high)
        return cls(name, adds, low, high, each)

    def shape_of_draw(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """How many numbers are drawn for one value of this shape, which must suit the ends."""
        if self.low.shape != shape[len(shape) - self.low.ndim :]:
            wanted = f"single numbers or lists of {shape[-1]}" if shape else "single numbers"
            raise InputError(f"the ends of {self.name} must be {wanted}, got {self.low.tolist()}")
        return shape if self.each else (1,) * len(shape)

    def at(self, shares: Floats) -> Floats:
        """The factors or additions at these shares of the way from low to high."""
        return self.low + shares * (self.high - self.low)
