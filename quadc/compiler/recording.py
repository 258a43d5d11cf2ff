"""Records a program's functions, by running the kernels on a type that only takes notes.

Each may read the arrays "constants", "extras", "wind", "state" and "command" (rotor speeds), laid
out and scaled as the model stores them. A state ends with its remainders: a tape keeps no crash.

    step              also reads "timestep", and gives "state". With a command delay it reads the
                      speeds that have waited as "queue", and gives there those that must now wait.
    commanded_speeds  gives "speeds": those that a step puts into the queue
    speeds_for_KIND   the same for "throttle" or "pulse" as the command, for a "wrench", or for
                      "rates", which also reads "gains", and reads and gives "loop"
    derivative        gives "rate"
    step_at, derivative_at    give "state", for speeds that are commanded and have waited already
    hover_command     gives "speeds"
    invariants        gives a truth value for each of "I4", "I2", "I3" and "I5"

These are of `core/control/observation.h`.

    observations_for_ACTION   gives each observation, from "target", "gates", "over_hover", "past"
    action            gives "command" and "past", from one number's "action", "past" and "range"
    passing           gives "passes", from a "gate" and a "move"
"""

from collections.abc import Iterable
from typing import Any

from quadc.binding import _native, fields
from quadc.compiler.graph import Node, Tape
from quadc.compiler.operations import OPERATIONS
from quadc.compiler.program import Program
from quadc.support.arguments import Booleans, Floats
from quadc.support.errors import InputError


def record(
    program: Program,
    function: str,
    scalar: str | None = None,
    *,
    delays: bool = True,
    also: int = fields.WIND,
) -> Tape:
    """A function's tape, for the program's number type unless `scalar` names another.

    It suits every vehicle of the same shape, widened by the flags `also`: by default, by a wind.
    """
    effects = program.effects & ~fields.KEEPS_CRASH | also
    effects &= ~0 if delays else ~fields.DELAY
    if effects & fields.WORLD:
        raise InputError(
            "a tape holds only a steady wind and the stop at flat ground, and this model's world "
            "has boxes, water, gusts, turbulence or impulse contact"
        )
    engine, rotors = (
        _native.find_engine(scalar or program.format.engine.scalar),
        program.format.rotors,
    )
    return _tape_of(_native.record_tape(function, rotors, effects, engine))


def record_preparation(
    values: Floats, varies: Booleans, rotors: int, is_compensated: bool, has_rate_loop: bool
) -> Tape:
    """From the "parameters" that vary to "constants", "extras", "timestep", "top_speeds" and any
    "gains", in SI. `values` are a vehicle's parameters and then dt, and decide its branches."""
    return _tape_of(
        _native.record_preparation(values, varies, rotors, is_compensated, has_rate_loop)
    )


def _tape_of(rows: Iterable[tuple[str, tuple[int, ...], Any]]) -> Tape:
    nodes: list[Node] = []
    inputs: dict[str, int] = {}
    outputs: dict[str, tuple[int, ...]] = {}
    for operation, operands, detail in rows:  # the outputs come last
        if operation == "output":
            outputs[detail] = outputs.get(detail, ()) + operands
        elif operation == "input":
            nodes.append(Node(operation, array=detail, entry=inputs.get(detail, 0)))
            inputs[detail] = nodes[-1].entry + 1
        elif operation == "literal":
            nodes.append(Node(operation, literal=detail))
        else:
            nodes.append(Node(operation, operands[: OPERATIONS[operation].arity]))
    return Tape(tuple(nodes), inputs, outputs).simplified()
