"""A law, compiled for one vehicle and one number type, with its settings."""

import math
from collections.abc import Mapping
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from quadc.binding._native import CompiledLaw, find_engine
from quadc.control.laws.compiling import compiled_law, plain_arithmetic, source_for_an_engine
from quadc.control.laws.law import Law, suffix_for
from quadc.files import limits
from quadc.model import Model, out_of_range
from quadc.support import arguments
from quadc.support.arguments import Bits, Floats
from quadc.support.errors import InputError, shown

_COMPONENTS = {"real": "", "float": "", "vec3": "xyz", "quat": "wxyz"}


class LawField(NamedTuple):
    """A setting or a signal."""

    name: str
    components: str
    unit: str = ""
    defaults: tuple[float, ...] = ()

    @property
    def size(self) -> int:
        return len(self.components) or 1


class FittedLaw:
    """`stack` has the flight stack's settings at its start.

    `plain` is where the law computes in C's own types. It is then in float32, whatever the model's.
    """

    def __init__(
        self, law: Law, model: Model, stack: Mapping[str, Any], given: Mapping[str, Any]
    ) -> None:
        self.law, self.name, self.stack = law, law.name, stack
        derived = law.derive(model, stack, given)
        self.macros = {"LAW_ROTORS": len(model.vehicle.rotors), **derived.macros}
        macros = tuple(self.macros.items())
        self.plain = plain_arithmetic(law, macros)
        self.engine = find_engine("float32") if self.plain else model.options.engine
        self.compiled = compiled_law(law, self.engine.scalar, macros)
        self.fields = [self._field(*row) for row in self.compiled.settings]
        self.signals = [
            LawField("active", ""),
            *(self._field(*row) for row in self.compiled.signals),
        ]
        self._check_limits()

        known = [*derived.settings, *(field.name for field in self.fields)]
        for name in given:
            if not known:
                raise InputError(f"{self.name} has no settings, and was given {shown(name)}")
            arguments.choice(f"setting of {self.name}", name, known)
        values = {field.name: self._value(field, given.get(field.name)) for field in self.fields}
        self.settings = dict(derived.settings) | {
            name: tuple(value.tolist()) if len(value) > 1 else value.item()
            for name, value in values.items()
        }
        self.numbers = self.engine.narrow(np.concatenate([*values.values(), [0.0]]))
        self.tables = self.engine.narrow(derived.tables)
        if out_of_range(self.engine, np.concatenate([*values.values(), derived.tables])).any():
            raise InputError(f"{self.name}'s numbers are out of {self.engine.scalar}'s range")

    @property
    def in_core(self) -> tuple[CompiledLaw, Bits, Bits]:
        return self.compiled, self.numbers, self.tables

    @property
    def why_in_float32(self) -> str:
        return (
            f"{self.plain} computes in C's own types and not in real, so the law is in float32 "
            "whatever the stack's type"
        )

    @property
    def signal_count(self) -> int:
        return sum(field.size for field in self.signals)

    def source_for_an_engine(self) -> str:
        return source_for_an_engine(self.law, self.engine.scalar, tuple(self.macros.items()))

    def source(self, entry: str, stack_scalar: str) -> tuple[str, str]:
        """A suffix, and a file that defines `entry`. A stack that is built with it, in the same
        type, must define QC_LAW_HAS_THE_STACKS_TYPE too."""
        scalar, macros = self.engine.scalar, self.macros | {"QC_LAW_ENTRY": entry}
        macros |= {"QC_LAW_HAS_THE_STACKS_TYPE": 1} if scalar == stack_scalar else {}
        return suffix_for(scalar), self.law.source(scalar, macros)

    def _field(self, name: str, kind: str, unit: str, values: list[float]) -> LawField:
        if kind not in _COMPONENTS:
            raise InputError(
                f"{self.name}: {name} must be a real, a vec3 or a quat, and not {kind}"
            )
        defaults = tuple(takewhile(lambda value: not math.isnan(value), values))
        return LawField(name, _COMPONENTS[kind], unit, defaults)

    def _check_limits(self) -> None:
        for count, limit, words in (
            (
                sum(field.size for field in self.fields),
                limits.LAW_SETTINGS,
                "numbers in its settings",
            ),
            (self.signal_count - 1, limits.LAW_SIGNALS, "numbers in its signals"),
            (self.compiled.memory_bytes, limits.LAW_MEMORY, "bytes of memory"),
        ):
            if count > limit:
                raise InputError(f"{self.name} has {count:,} {words}, and the limit is {limit:,}")
        if not 0 <= self.compiled.rate <= 1e6:
            raise InputError(
                f"{self.name}: LAW_RATE must be above 0 Hz, got {self.compiled.rate:g}"
            )
        for field in self.signals[1:]:
            if field.name == "active" or not (field.name.isascii() and field.name[0].isalpha()):
                raise InputError(f"{self.name}: a signal cannot be named {shown(field.name)}")

    def _value(self, field: LawField, given: Any) -> Floats:
        """One number stands for all of a vector's."""
        name = field.name if given is not None else f"{self.name}'s default for {field.name}"
        numbers = arguments.numbers_of_any_shape(name, field.defaults if given is None else given)
        shape = (field.size,) * (numbers.size != 1 and field.size > 1)
        numbers = arguments.array(name, numbers.squeeze(), shape)
        return np.broadcast_to(numbers, field.size)
