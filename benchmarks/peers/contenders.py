"""quadc's side of each comparison."""

import numpy as np

from benchmarks.results import Contender
from quadc import Batch, Model, State, Vehicle
from quadc.support.arguments import Floats

DT = 0.001
BATCH_SIZE = 4096


def flying_start(model: Model) -> State:
    """High up, moving and turning, so that no term is zero and the ground is never reached."""
    return model.hover((0, 0, 1000)).replace(velocity=(1, -2, 0.5), body_rates=(0.1, 0.2, 0.3))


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
    vehicle: Vehicle, calls: int, steps: int = 1, count: int = BATCH_SIZE, threads: int = 1
) -> Contender:
    batch, start = Batch(vehicle, count, threads=threads), flying_start(Model(vehicle, "float32"))
    commands = np.tile(flying_command(vehicle).astype(np.float32), (count, 1))

    def run() -> int:
        for _ in range(calls):
            batch.step(commands, DT, steps)
        return calls * steps * count

    return Contender(run, before=lambda: batch.reset(start))
