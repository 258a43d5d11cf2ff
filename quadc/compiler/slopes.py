"""Partial derivatives as nodes of a tape, with constant factors kept apart until needed."""

from typing import Any, NamedTuple

from quadc.compiler.graph import Node, Tape


class Slope(NamedTuple):
    """factor * node. With no node it is a plain number, which costs nothing to multiply by."""

    factor: float
    node: int | None = None

    @property
    def is_unit(self) -> bool:
        return self.node is None and abs(self.factor) == 1


ONE, ZERO, MINUS_ONE = Slope(1.0), Slope(0.0), Slope(-1.0)


class Builder:
    """Adds nodes to a tape, each only once."""

    def __init__(self, tape: Tape) -> None:
        self.nodes = list(tape.nodes)
        self._known = {node: at for at, node in enumerate(self.nodes) if node.operands}

    def add(self, operation: str, *operands: int, **details: Any) -> int:
        if operation in ("add", "multiply"):
            operands = tuple(sorted(operands))
        place = self._known.setdefault(
            node := Node(operation, operands, **details), len(self.nodes)
        )
        if place == len(self.nodes):
            self.nodes.append(node)
        return place

    def number(self, value: float) -> int:
        return self.add("literal", literal=value + 0.0)

    def slope(self, place: int) -> Slope:
        node = self.nodes[place]
        if node.operation == "negate":
            return self.product(Slope(-1.0), self.slope(node.operands[0]))
        return Slope(node.literal) if node.operation == "literal" else Slope(1.0, place)

    def written(self, slope: Slope) -> int:
        if slope.node is None:
            return self.number(slope.factor)
        if abs(slope.factor) != 1:
            return self.add("multiply", self.number(slope.factor), slope.node)
        return slope.node if slope.factor > 0 else self.add("negate", slope.node)

    def product(self, a: Slope, b: Slope) -> Slope:
        if a.node is None or b.node is None:
            return Slope(a.factor * b.factor, b.node if a.node is None else a.node)
        return Slope(a.factor * b.factor, self.add("multiply", a.node, b.node))

    def applied(self, slope: Slope, moved: Slope) -> Slope:
        """Their product, with any factor but its sign taken into `slope`, outside the sweep."""
        factor = slope.factor * moved.factor
        if factor == 0:
            return ZERO
        size = self.slope(self.written(Slope(abs(factor), slope.node)))
        sign = Slope(1.0 if factor > 0 else -1.0, moved.node)
        return self.product(size, sign) if slope.node is not None else Slope(factor, moved.node)

    def sum(self, a: Slope, b: Slope) -> Slope:
        if a.factor == 0 or b.factor == 0:
            return a if a.factor else b
        if a.node == b.node:
            return Slope(a.factor + b.factor, a.node) if a.factor != -b.factor else ZERO
        if (a.node or -1) < (b.node or -1):
            a, b = b, a
        ratio = b.factor / a.factor
        first, second = self.written(Slope(1.0, a.node)), self.written(Slope(abs(ratio), b.node))
        return Slope(a.factor, self.add("add" if ratio > 0 else "subtract", first, second))

    def choice(self, mask: int, yes: Slope, no: Slope) -> Slope:
        if yes == no:
            return yes
        return Slope(1.0, self.add("select", mask, self.written(yes), self.written(no)))
