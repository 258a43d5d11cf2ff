"""The one table of a tape's operations: each one's arity, derivative rule and spellings."""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import add, le, lt, mul, neg, sub, truediv
from typing import Any, NamedTuple

from quadc.compiler.graph import Tape
from quadc.compiler.slopes import MINUS_ONE, ONE, ZERO, Builder, Slope


class Operation(NamedTuple):
    """`partials(builder, result, *operands)` gives the derivative by each operand.

    `c` spells it with C's operators, and `c_calls` with the functions of the software type {T}.
    `python` is an operator, or else the name of a method of `evaluating.Primitives`.
    """

    arity: int
    kind: str  # as which it is counted
    c: str
    c_calls: str
    python: Callable[..., Any] | str
    partials: Callable[..., Sequence[Slope]] = lambda *_: ()

    @property
    def gives_truth(self) -> bool:
        return self.kind in ("compare", "logic")


def _product_rule(build: Builder, result: int, a: int, b: int) -> Sequence[Slope]:
    return build.slope(b), build.slope(a)


def _quotient_rule(build: Builder, result: int, a: int, b: int) -> Sequence[Slope]:
    inverse = Slope(1.0, build.add("divide", build.number(1), b))
    return inverse, build.product(inverse, Slope(-1.0, result))


def _root_rule(build: Builder, result: int, a: int) -> Sequence[Slope]:
    """As for dual numbers, the root of 0 has the slope 0."""
    half = Slope(1.0, build.add("divide", build.number(0.5), result))
    return (build.choice(build.add("less", build.number(0), result), half, ZERO),)


def _abs_rule(build: Builder, result: int, a: int) -> Sequence[Slope]:
    return (build.choice(build.add("less", a, build.number(0)), MINUS_ONE, ONE),)


def _select_rule(build: Builder, result: int, condition: int, *_: int) -> Sequence[Slope]:
    return ZERO, build.choice(condition, ONE, ZERO), build.choice(condition, ZERO, ONE)


OPERATIONS = {
    "add": Operation(2, "add", "{0} + {1}", "{T}_add({0}, {1})", add, lambda *_: (ONE, ONE)),
    "subtract": Operation(
        2, "add", "{0} - {1}", "{T}_subtract({0}, {1})", sub, lambda *_: (ONE, MINUS_ONE)
    ),
    "multiply": Operation(2, "multiply", "{0} * {1}", "{T}_multiply({0}, {1})", mul, _product_rule),
    "divide": Operation(2, "divide", "{0} / {1}", "{T}_divide({0}, {1})", truediv, _quotient_rule),
    "sqrt": Operation(1, "sqrt", "real_sqrt({0})", "{T}_sqrt({0})", "sqrt", _root_rule),
    "negate": Operation(1, "sign", "-({0})", "{T}_negate({0})", neg, lambda *_: (MINUS_ONE,)),
    "abs": Operation(1, "sign", "real_abs({0})", "{T}_abs({0})", "abs", _abs_rule),
    "less": Operation(2, "compare", "{0} < {1}", "{T}_less({0}, {1})", lt),
    "less_equal": Operation(
        2, "compare", "{0} <= {1}", "{T}_less({0}, {1}) | {T}_equal({0}, {1})", le
    ),
    "equal": Operation(2, "compare", "{0} == {1}", "{T}_equal({0}, {1})", "equal"),
    "is_finite": Operation(1, "compare", "real_is_finite({0})", "{T}_is_finite({0})", "is_finite"),
    "both": Operation(2, "logic", "{0} & {1}", "{0} & {1}", "both"),
    "either": Operation(2, "logic", "{0} | {1}", "{0} | {1}", "either"),
    "opposite": Operation(1, "logic", "mask_not({0})", "!{0}", "opposite"),
    "select": Operation(
        3, "select", "choose({0}, {1}, {2})", "{0} ? {1} : {2}", "select", _select_rule
    ),
}


def count_operations(tape: Tape) -> dict[str, int]:
    """How many operations there are of each kind. A subtraction is an "add"."""
    counts = Counter(OPERATIONS[node.operation].kind for node in tape.nodes if node.operands)
    return {operation.kind: counts[operation.kind] for operation in OPERATIONS.values()}
