"""Numbers that write a tape as they are worked with, so that tapes and Python can be composed."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from quadc.compiler.evaluating import NUMPY, Primitives, apply
from quadc.compiler.graph import Tape
from quadc.compiler.slopes import Builder


class Symbol:
    """A node of a tape. `value` is what it comes to at one point, and decides Python's branches."""

    __slots__ = ("builder", "place", "value")

    def __init__(self, builder: Builder, place: int, value: Any) -> None:
        self.builder, self.place, self.value = builder, place, value

    def __bool__(self) -> bool:
        return bool(self.value)

    def __add__(self, other: Any) -> Any:
        return operate("add", self, other)

    def __sub__(self, other: Any) -> Any:
        return operate("subtract", self, other)

    def __rsub__(self, other: Any) -> Any:
        return operate("subtract", other, self)

    def __mul__(self, other: Any) -> Any:
        return operate("multiply", self, other)

    def __truediv__(self, other: Any) -> Any:
        return operate("divide", self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return operate("divide", other, self)

    def __neg__(self) -> Any:
        return operate("negate", self)

    def __abs__(self) -> Any:
        return operate("abs", self)

    def __lt__(self, other: Any) -> Any:
        return operate("less", self, other)

    def __le__(self, other: Any) -> Any:
        return operate("less_equal", self, other)

    def __gt__(self, other: Any) -> Any:
        return operate("less", other, self)

    def __ge__(self, other: Any) -> Any:
        return operate("less_equal", other, self)

    __radd__, __rmul__ = __add__, __mul__

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: Any) -> Any:
        if function.__name__ in ("maximum", "minimum"):
            a, b = operands
            is_second = operate("less", a, b) if function is np.maximum else operate("less", b, a)
            return operate("select", is_second, b, a)
        if function is np.greater:
            return operate("less", *reversed(operands))
        return operate(function.__name__, *operands)

    def __array_function__(self, function: Any, _: Any, operands: Any, __: Any) -> Any:
        """As far as a vehicle's assembly needs them."""
        if function is np.where:  # as a branch: a term that is small at one point still has a slope
            return operands[1] if operands[0] else operands[2]
        return function(self.value) if function in (np.any, np.all, np.ndim) else NotImplemented


def operate(operation: str, *operands: Any) -> Any:
    """What involves only plain numbers is worked out at once, in float64."""
    with np.errstate(all="ignore"):
        value = apply(operation, NUMPY, *(np.float64(value_of(each)) for each in operands)).item()
    symbols = [each for each in operands if isinstance(each, Symbol)]
    if not symbols:
        return value
    if (shortcut := _shortcut(operation, *operands)) is not None:
        return shortcut
    builder = symbols[0].builder
    return Symbol(builder, builder.add(operation, *(_place(builder, x) for x in operands)), value)


def _shortcut(operation: str, a: Any, b: Any = None, c: Any = None) -> Any:
    """A result that needs no node. It can differ in the sign of a zero."""
    if operation == "select":
        return None if isinstance(a, Symbol) and b is not c else b if a else c
    if operation in ("add", "multiply", "both", "either") and not isinstance(a, Symbol):
        a, b = b, a
    if operation in ("both", "either") and not isinstance(b, Symbol):
        return a if bool(b) == (operation == "both") else b
    if (operation, b) in (("add", 0), ("subtract", 0), ("multiply", 1), ("divide", 1)):
        return a
    return 0.0 if (operation, b) == ("multiply", 0) or (operation, a) == ("divide", 0) else None


def value_of(number: Any) -> Any:
    return number.value if isinstance(number, Symbol) else number


def _place(builder: Builder, number: Any) -> int:
    return number.place if isinstance(number, Symbol) else builder.number(float(number))


class Tracer:
    """Makes the symbols of one tape."""

    def __init__(self) -> None:
        self._builder = Builder(Tape((), {}, {}))
        self._inputs: dict[str, int] = {}

    def inputs(self, array: str, values: Sequence[float]) -> list[Symbol]:
        self._inputs[array] = len(values)
        places = (self._builder.add("input", array=array, entry=i) for i in range(len(values)))
        return [Symbol(self._builder, *each) for each in zip(places, values, strict=True)]

    def primitives(self, folds: bool = True) -> Primitives:
        """Unless it `folds`, literals stay nodes, to be worked with in the tape's own type."""

        def literal(value: float) -> Symbol:
            return Symbol(self._builder, self._builder.add("literal", literal=value), value)

        others = (partial(operate, name) for name in Primitives._fields[1:])
        return Primitives(np.float64 if folds else literal, *others)

    def tape(self, outputs: Mapping[str, Sequence[Any]]) -> Tape:
        places = {
            name: tuple(_place(self._builder, x) for x in row) for name, row in outputs.items()
        }
        return Tape(tuple(self._builder.nodes), self._inputs, places).simplified()
