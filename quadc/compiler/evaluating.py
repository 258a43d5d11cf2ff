"""Runs a tape on any values that have Python's operators: arrays, symbols, or another's nodes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from quadc.compiler.graph import Tape
from quadc.compiler.operations import OPERATIONS


class Primitives(NamedTuple):
    """A library's spelling of what has no operator. `number` makes a literal."""

    number: Callable[[float], Any]
    sqrt: Callable[..., Any]
    abs: Callable[..., Any]
    equal: Callable[..., Any]
    is_finite: Callable[..., Any]
    both: Callable[..., Any]
    either: Callable[..., Any]
    opposite: Callable[..., Any]
    select: Callable[..., Any]

    @classmethod
    def like_numpy(cls, xp: Any, number: Callable[[float], Any]) -> "Primitives":
        logic = xp.logical_and, xp.logical_or, xp.logical_not
        return cls(number, xp.sqrt, xp.abs, xp.equal, xp.isfinite, *logic, xp.where)

    def with_a_flat_root(self) -> "Primitives":
        """For a library that takes its own derivatives: the root of 0 gets the table's slope, 0."""

        def sqrt(a: Any) -> Any:
            is_zero = a <= 0
            return self.select(is_zero, 0, self.sqrt(self.select(is_zero, 1, a)))

        return self._replace(sqrt=sqrt)


NUMPY = Primitives.like_numpy(np, np.float64)


def apply(operation: str, primitives: Primitives, *operands: Any) -> Any:
    spelling = OPERATIONS[operation].python
    return (getattr(primitives, spelling) if isinstance(spelling, str) else spelling)(*operands)


def evaluate(
    tape: Tape, inputs: Mapping[str, Sequence[Any]], primitives: Primitives
) -> dict[str, list[Any]]:
    """Each output array, as a list."""
    values: list[Any] = []
    for node in tape.nodes:
        if node.operation == "input":
            values.append(inputs[node.array][node.entry])
        elif node.operation == "literal":
            values.append(primitives.number(node.literal))
        else:
            values.append(apply(node.operation, primitives, *(values[at] for at in node.operands)))
    return {name: [values[at] for at in places] for name, places in tape.outputs.items()}
