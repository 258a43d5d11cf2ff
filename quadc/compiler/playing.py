"""Runs a tape in a number type's own arithmetic, on bit patterns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from quadc.binding import _native
from quadc.compiler.graph import Tape

_CODES = {name: code for code, name in enumerate(_native.TAPE_OPERATIONS)}


class Played(NamedTuple):
    """What one node did. `code` is its place in `TAPE_OPERATIONS`, and a truth value is 0 or 1."""

    code: int
    operands: list[int]
    result: int


def play(
    tape: Tape, scalar: str, inputs: Mapping[str, Sequence[int]]
) -> tuple[dict[str, list[int]], list[Played]]:
    """The outputs, and every operation on the way to them."""
    engine = _native.find_engine(scalar)
    values: list[int] = []
    operations = []
    for node in tape.nodes:
        if node.operation == "input":
            values.append(int(inputs[node.array][node.entry]))
        elif node.operation == "literal":
            values.append(int(engine.narrow([node.literal])[0]))
        else:
            code, operands = _CODES[node.operation], [values[place] for place in node.operands]
            values.append(engine.operate(code, *operands))
            operations.append(Played(code, operands, values[-1]))
    outputs = {name: [values[place] for place in places] for name, places in tape.outputs.items()}
    return outputs, operations
