"""A tape: a function as a list of operations, each on the results of earlier ones."""

from dataclasses import dataclass
from typing import NamedTuple


class Node(NamedTuple):
    """An operation on earlier nodes, or a "literal", or an "input"."""

    operation: str
    operands: tuple[int, ...] = ()
    literal: float = 0.0  # before it is rounded to the type
    array: str = ""  # an input is array[entry]
    entry: int = 0


@dataclass(frozen=True)
class Tape:
    """`inputs` has the length of each array that goes in, and `outputs` the nodes that come out."""

    nodes: tuple[Node, ...]
    inputs: dict[str, int]
    outputs: dict[str, tuple[int, ...]]

    def simplified(self) -> "Tape":
        """The same bits, with equal nodes shared and those that reach no output dropped."""
        is_live = [False] * len(self.nodes)
        for places in self.outputs.values():
            for place in places:
                is_live[place] = True
        for place in reversed(range(len(self.nodes))):
            for operand in self.nodes[place].operands if is_live[place] else ():
                is_live[operand] = True

        nodes: list[Node] = []
        known: dict[tuple[Node, str], int] = {}
        moved: dict[int, int] = {}
        for place, old in enumerate(self.nodes):
            if is_live[place]:
                node = old._replace(operands=tuple(moved[operand] for operand in old.operands))
                moved[place] = known.setdefault((node, node.literal.hex()), len(nodes))  # -0 == 0
                if moved[place] == len(nodes):
                    nodes.append(node)
        outputs = {name: tuple(map(moved.__getitem__, old)) for name, old in self.outputs.items()}
        return Tape(tuple(nodes), self.inputs, outputs)
