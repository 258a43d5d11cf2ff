"""Flies a `Flight`'s vehicles as a batch. It needs only quadc, so another build can run it."""

import os
import pickle
import sys
from pathlib import Path

import quadc

DT, STEPS_A_PHASE = 0.002, 8


def fly_batch(scalar, vehicles, world, kind, starts, commands, compensated=None):
    """The bytes of every state after each phase.

    Models fly the first, since only a flight that resumes meets a `Model`'s turbulence.
    """
    models = [
        quadc.Model(vehicle, scalar, compensated=compensated, world=world) for vehicle in vehicles
    ]
    states = [
        model.step(model.state(start), command, DT, STEPS_A_PHASE, kind=kind)
        for model, start, command in zip(models, starts, commands[0], strict=True)
    ]
    batch = quadc.Batch(vehicles, scalar=scalar, compensated=compensated, world=world)
    batch.reset(states)
    flown = [state.bits.tobytes() for state in states]
    for rows in commands[1:]:
        batch.step(rows, DT, STEPS_A_PHASE, kind=kind)
        flown += [batch.state(index).bits.tobytes() for index in range(len(batch))]
    return b"".join(flown)


if __name__ == "__main__":
    for scalar, unit, flight in pickle.loads(Path(sys.argv[1]).read_bytes()):
        os.environ["QUADC_SIMD"] = unit
        print(fly_batch(scalar, **flight).hex())
