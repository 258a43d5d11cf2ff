"""A tape's derivative along a direction, as a longer tape.

Each operation gives the slopes on the edges from its operands. Those slopes are multiplied out
wherever that leaves less to do for each direction. What is left is one forward sweep.
"""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

from quadc.compiler.graph import Tape
from quadc.compiler.operations import OPERATIONS
from quadc.compiler.slopes import ZERO, Builder, Slope

Entry = tuple[str, int]  # of an input array


class _Graph:
    """The slopes between the nodes that depend on `sources`. `into` is in the tape's order."""

    def __init__(self, builder: Builder, end: int, sources: Iterable[int]) -> None:
        self._builder = builder
        self.into: dict[int, dict[int, Slope]] = {}
        self._out_of: dict[int, dict[int, None]] = {source: {} for source in sources}
        for place, node in enumerate(builder.nodes[:end]):
            if any(operand in self._out_of for operand in node.operands):
                partials = OPERATIONS[node.operation].partials(builder, place, *node.operands)
                for operand, slope in zip(node.operands, partials, strict=False):
                    self._connect(operand, place, slope)

    def _connect(self, start: int, end: int, slope: Slope) -> None:
        if start not in self._out_of or slope.factor == 0:
            return
        self._out_of.setdefault(end, {})
        if earlier := self.into.setdefault(end, {}).pop(start, None):
            del self._out_of[start][end]
            slope = self._builder.sum(earlier, slope)
        if slope.factor != 0:
            self.into[end][start], self._out_of[start][end] = slope, None

    def _added_work(self, vertex: int) -> int:
        """In the sweep, if the vertex were bypassed. An edge takes an add, and maybe a multiply."""
        before = self.into[vertex]
        after = {end: self.into[end][vertex] for end in self._out_of[vertex]}
        work = 1 - sum(2 - slope.is_unit for slope in (*before.values(), *after.values()))
        for end, outer in after.items():
            for start, inner in before.items():
                joined = self.into[end].get(start)
                work += joined.is_unit if joined else 2 - (outer.is_unit and inner.is_unit)
        return work

    def shorten(self, kept: Iterable[int]) -> None:
        """Bypass vertices, the most rewarding first, until none saves work."""
        inner = self.into.keys() - set(kept)
        queue = sorted((self._added_work(vertex), vertex) for vertex in inner)
        while queue and queue[0][0] <= 0:
            work, vertex = heapq.heappop(queue)
            if vertex not in inner:
                continue
            changed = [vertex]
            if work == self._added_work(vertex):
                inner.remove(vertex)
                changed = sorted(inner.intersection(self._bypass(vertex)))
            for each in changed:
                heapq.heappush(queue, (self._added_work(each), each))

    def _bypass(self, vertex: int) -> list[int]:
        """Join what comes before it to what comes after, and return all of those."""
        before, after = self.into.pop(vertex), self._out_of.pop(vertex)
        for start in before:
            del self._out_of[start][vertex]
        for end in after:
            outer = self.into[end].pop(vertex)
            for start, inner in before.items():
                self._connect(start, end, self._builder.product(outer, inner))
        return [*before, *after]


def jvp(tape: Tape, output: str, directions: Mapping[str, Sequence[Entry]]) -> Tape:
    """Each direction is a new input, with a number for each of its entries, and a new output.

    That is the slope of `output` as those entries move so. The other outputs keep their bits. Where
    the function chooses, the slope is that of what it chose.
    """
    builder, rows = Builder(tape), tape.outputs[output]
    places = {(node.array, node.entry): at for at, node in enumerate(tape.nodes) if node.array}
    inputs, outputs = dict(tape.inputs), dict(tape.outputs)
    for name, entries in directions.items():
        moved = {
            places[entry]: Slope(1.0, builder.add("input", array=name, entry=index))
            for index, entry in enumerate(entries)
            if entry in places
        }
        graph = _Graph(builder, len(tape.nodes), moved)
        graph.shorten(kept=rows)
        for vertex, edges in graph.into.items():
            terms = [builder.applied(slope, moved[start]) for start, slope in edges.items()]
            moved[vertex] = reduce(builder.sum, terms, ZERO)
        inputs[name] = len(entries)
        outputs[name] = tuple(builder.written(moved.get(row, ZERO)) for row in rows)
    return Tape(tuple(builder.nodes), inputs, outputs).simplified()
