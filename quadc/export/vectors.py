"""Operands and results for an RTL test bench: every operation of some steps of a flight."""

from collections.abc import Iterator

from quadc.binding import _native
from quadc.compiler import TAPE_OPERATIONS, Played, literals, play, record, step_weights
from quadc.export.assembling import described
from quadc.export.known_flight import KnownFlight, command_bits, known_flight
from quadc.export.sources import delay_steps
from quadc.model import Model
from quadc.support import arguments
from quadc.support.version import __version__

MAX_STEPS = 1000


def vector_sources(model: Model, steps: int, dt: float | None = None) -> dict[str, str]:
    """The file, by name. It holds the start of the self-test's flight, for `$readmemh`."""
    steps = arguments.whole_number("the number of steps of vectors", steps, 1, MAX_STEPS)
    flight = known_flight(model, dt)
    flight.after(steps)  # which refuses a flight that overflows
    digits = 2 * model.program.format.engine.bits_type.itemsize

    lines, count = [], 0
    for step, operations in enumerate(_operations_by_step(flight, steps)):
        lines.append(f"// step {step}")
        for code, operands, result in operations:
            values = (*operands, 0, 0)[:3]
            lines.append(f"{code:x}_" + "_".join(f"{x:0{digits}x}" for x in (*values, result)))
        count += len(operations)

    name, kind = literals.string(model.vehicle.name), described(model)
    header = [
        f"Written by quadc {__version__}: {steps} steps of {flight.dt:g} s of {name} in {kind}.",
        f"reg [{16 * digits + 3}:0] vectors [0:{count - 1}];",
        f"A word is {{operation[3:0], a, b, c, result}}, the last four of {4 * digits} bits each.",
        "A truth value is 0 or 1, and an unused operand is 0. select gives a ? b : c.",
        *(f"  {code:x} {operation}" for code, operation in enumerate(TAPE_OPERATIONS)),
    ]
    return {"quadc_vectors.hex": "\n".join([*(f"// {line}" for line in header), *lines, ""])}


def _operations_by_step(flight: KnownFlight, steps: int) -> Iterator[list[Played]]:
    model, form = flight.model, flight.model.program.format
    tape, commanded_speeds = (record(model.program, name) for name in ("step", "commanded_speeds"))
    arrays = {
        "constants": model.constants.bits.tolist(),
        "extras": model.constants.effect_bits.tolist(),
        "wind": [0, 0, 0],
        "state": flight.start._stored.tolist(),
        "command": command_bits(model, flight.command).tolist(),
        "timestep": form.engine.narrow(step_weights(flight.dt, form.compensated)).tolist(),
    }
    speeds = flight.start._stored[None, form.fields["rotor_speeds"]]
    rows = delay_steps(model, flight.dt)
    (queue,) = _native.fitted_queues(speeds[None], [0], [0], rows, flight.dt, speeds).tolist()
    for _ in range(steps):
        if "queue" in tape.inputs:
            queue.insert(0, play(commanded_speeds, model.scalar, arrays)[0]["speeds"])
            arrays["queue"] = queue.pop()
        outputs, operations = play(tape, model.scalar, arrays)
        arrays["state"] = outputs["state"]
        yield operations
