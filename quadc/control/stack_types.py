"""The number types of a flight stack's three parts."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from quadc.binding._native import ENGINES, Instrument
from quadc.support import arguments
from quadc.support.errors import InputError, shown


class StackTypes(NamedTuple):
    """`law` is also the type of the supervisor, the guidance and the cascade."""

    estimator: str
    law: str
    rate_loop: str

    @classmethod
    def of(cls, given: Any) -> "StackTypes":
        """From a type, a mapping, or text such as `estimator=float32,law=float16`. A part that is
        left out is in float32."""
        if type(given) is Instrument:
            return cls(given, given, given)
        if isinstance(given, str) and "=" in given:
            pairs = [part.partition("=") for part in given.split(",")]
            given = {part.strip(): scalar.strip() for part, _, scalar in pairs}
            if len(given) < len(pairs):
                raise InputError(f"scalar names a part twice: {shown([x[0] for x in pairs])}")
        if not isinstance(given, Mapping):
            return cls(*[arguments.choice("scalar", given, ENGINES)] * 3)
        for part in given:
            arguments.choice("part of the stack", part, cls._fields)
        scalars = (given.get(part, "float32") for part in cls._fields)
        return cls(*(arguments.choice("scalar", scalar, ENGINES) for scalar in scalars))

    @property
    def is_mixed(self) -> bool:
        return len(set(self)) > 1

    @property
    def others(self) -> dict[str, str]:
        """The parts that are compiled apart from the law's."""
        return {"estimator": self.estimator, "rate_loop": self.rate_loop} if self.is_mixed else {}

    def __str__(self) -> str:
        """As `of` reads it."""
        if not self.is_mixed:
            return self.law
        return ",".join(f"{part}={scalar}" for part, scalar in self._asdict().items())
