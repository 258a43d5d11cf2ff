"""Reverse mode: a tape that takes the gradient by an output back to the inputs."""

from collections.abc import Collection

from quadc.compiler.graph import Tape
from quadc.compiler.operations import OPERATIONS
from quadc.compiler.slopes import ZERO, Builder, Slope


def vjp(tape: Tape, output: str, arrays: Collection[str]) -> Tape:
    """It reads what `tape` does, and the "gradient" by `output`. It gives the gradient by each of
    `arrays`, under that array's name. Where the function chooses, it is that of what it chose."""
    builder, varies = Builder(tape), [False] * len(tape.nodes)
    for at, node in enumerate(tape.nodes):
        has_slope = bool(node.operands) and not OPERATIONS[node.operation].gives_truth
        varies[at] = node.array in arrays or (has_slope and any(varies[i] for i in node.operands))

    adjoints: dict[int, Slope] = {}

    def accumulate(place: int, slope: Slope) -> None:
        adjoints[place] = builder.sum(adjoints.get(place, ZERO), slope)

    for entry, place in enumerate(tape.outputs[output]):
        accumulate(place, Slope(1.0, builder.add("input", array="gradient", entry=entry)))
    for at, node in reversed(list(enumerate(tape.nodes))):
        if node.operands and varies[at] and at in adjoints:
            partials = OPERATIONS[node.operation].partials(builder, at, *node.operands)
            for operand, partial in zip(node.operands, partials, strict=True):
                if varies[operand]:
                    accumulate(operand, builder.applied(partial, adjoints[at]))

    places = {(node.array, node.entry): at for at, node in enumerate(tape.nodes) if node.array}
    gradients = {
        name: tuple(
            builder.written(adjoints.get(places.get((name, entry), -1), ZERO))
            for entry in range(tape.inputs[name])
        )
        for name in arrays
    }
    inputs = tape.inputs | {"gradient": len(tape.outputs[output])}
    return Tape(tuple(builder.nodes), inputs, gradients).simplified()
