"""quadc's side of each comparison."""

import numpy as np

from benchmarks.results import Contender
from quadc import Batch, Model, State, Vehicle
from quadc.support.arguments import Floats

DT = 0.001
BATCH_SIZE = 4096


def flying_start(model: Model) -> State:
    """High up, moving and turning, so that no term is zero and the ground is never reached."""
    moving = {"velocity": (1, -2, 0.5), "body_rates": (0.1, 0.2, 0.3)}
    speeds = model.vehicle.hover_speed
    return model.rest().replace(position=(0, 0, 1000), rotor_speeds=speeds, **moving)


def flying_command(vehicle: Vehicle) -> Floats:
    return vehicle.hover_speed * np.linspace(1.05, 1.051, len(vehicle.rotors))


def in_c(model: Model, steps: int) -> Contender:
    start, command = flying_start(model), flying_command(model.vehicle)

    def run() -> int:
        model.step(start, command, DT, steps)
        return steps

    return Contender(run)


def from_python(model: Model) -> Contender:
    start, command = flying_start(model), flying_command(model.vehicle)

    def run() -> int:
        state = start
        for _ in range(1000):
            state = model.step(state, command, DT)
        return 1000

    return Contender(run)


def in_batch(
    vehicle: Vehicle,
    calls: int,
    steps: int = 1,
    count: int = BATCH_SIZE,
    threads: int = 1,
    scalar: str = "float32",
    kind: str = "speed",
) -> Contender:
    batch, start = (
        Batch(vehicle, count, scalar, threads=threads),
        flying_start(Model(vehicle, scalar)),
    )
    rates = (1.1 * vehicle.hover_wrench[0], 0.1, 0.2, 0.3)
    command = np.array(rates if kind == "rates" else flying_command(vehicle), np.float32)
    commands = np.tile(command, (count, 1))

    def before() -> None:
        batch.reset(start)
        batch.step(commands, DT, 0, kind=kind)  # which fills the queue of a delayed vehicle

    def run() -> int:
        for _ in range(calls):
            batch.step(commands, DT, steps, kind=kind)
        return calls * steps * count

    return Contender(run, before)
