"""Records a model's functions, by running the kernels on a type that only takes notes.

Each may read the arrays "constants", "extras", "wind", "state" and "command" (rotor speeds), laid
out and scaled as the model stores them.

    step              also reads "timestep", and gives "state". With a command delay it reads the
                      speeds that have waited as "queue", and gives there those that must now wait.
    commanded_speeds  gives "speeds": those that a step puts into the queue
    derivative        gives "rate"
    hover_command     gives "speeds"
    invariants        gives a truth value for each of "I4", "I2", "I3" and "I5"
"""

from quadc.binding import _native, fields
from quadc.errors import InputError
from quadc.model import Model
from quadc.tape.graph import Node, Tape


def record(
    model: Model,
    function: str,
    scalar: str | None = None,
    *,
    delays: bool = True,
    also: int = fields.WIND,
) -> Tape:
    """A function's tape, for the model's number type unless `scalar` names another.

    It suits every vehicle of the same shape, widened by the flags `also`: by default, by a wind.
    """
    return record_verbatim(model, function, scalar, delays=delays, also=also).simplified()


def timestep_weights(model: Model, dt: float) -> list[float]:
    """The array "timestep", before it is rounded."""
    tape = record_verbatim(model, "timestep", dt=dt)
    return [tape.nodes[place].literal for place in tape.outputs["timestep"]]


def record_verbatim(
    model: Model,
    function: str,
    scalar: str | None = None,
    *,
    dt: float = 0,
    delays: bool = True,
    also: int = fields.WIND,
) -> Tape:
    """Every operation that the kernels make, needed or not."""
    effects = int(model._prepared.effects[0]) | also
    effects &= ~0 if delays else ~fields.DELAY
    if effects & fields.WORLD:
        raise InputError(
            "a tape holds only a steady wind and the stop at flat ground, and this model's world "
            "has boxes, water, gusts, turbulence or impulse contact"
        )
    engine, rotors = _native.find_engine(scalar or model.scalar), model._format.rotors
    is_tapered = engine.scalar.startswith("posit")
    rows = _native.record_tape(function, rotors, effects, is_tapered, engine.epsilon, dt)

    nodes: list[Node] = []
    inputs: dict[str, int] = {}
    outputs: dict[str, tuple[int, ...]] = {}
    for operation, operands, detail in rows:  # the outputs come last
        if operation == "output":
            outputs[detail] = outputs.get(detail, ()) + operands
        elif operation == "input":
            nodes.append(Node(operation, array=detail, entry=inputs.get(detail, 0)))
            inputs[detail] = nodes[-1].entry + 1
        else:
            nodes.append(Node(operation, operands, 0.0 if detail is None else detail))
    return Tape(tuple(nodes), inputs, outputs)
