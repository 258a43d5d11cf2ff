"""Runs a simulation's fixed steps against a clock."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from quadc.simulation.simulation import Simulation
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, Uncopyable, shown

_MAX_CATCH_UP = 0.25  # s on the clock


@dataclass(frozen=True, eq=False)
class Pose:
    """Where to draw a vehicle, and the simulated time for which that holds."""

    time: float
    position: Floats
    attitude: Floats


class RealTime(Uncopyable):
    """Call `advance` once a frame, then draw `pose`. The flight does not depend on the frames.

    `speed` is simulated seconds for each second of `clock`, which starts at the first `advance`.
    """

    _INSTEAD = "make another, for a Simulation of its own"

    def __init__(
        self,
        simulation: Simulation,
        *,
        speed: float = 1.0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._simulation = arguments.instance("simulation", simulation, Simulation)
        self._speed, self._clock = arguments.number("speed", speed), clock
        if not 0 < self._speed <= 1e6:
            raise InputError(f"speed must be above 0 and at most 1e6, got {self._speed:g}")
        if not callable(clock):
            raise InputError(f"clock must be a function that gives seconds, got {shown(clock)}")
        self._last_reading: float | None = None
        self._owed = 0.0  # steps
        self._earlier = self._poses()

    def advance(self) -> int:
        """Take the steps that are due, and return how many. Time beyond 0.25 s is dropped."""
        simulation, now = self._simulation, arguments.number("the clock's time", self._clock())
        passed = 0.0 if self._last_reading is None else now - self._last_reading
        self._last_reading = now
        self._owed += min(max(passed, 0.0), _MAX_CATCH_UP) * self._speed / simulation.dt
        due, first = int(self._owed + 1e-6), simulation._flight.parts.step
        self._owed = max(self._owed - due, 0.0)
        if simulation._scenario.file.duration is not None:
            due = min(due, simulation._flight.last_step(None) - first)
        if due and not simulation.finished:
            simulation.step(due - 1)
            self._earlier = self._poses()
        if due and not simulation.finished:
            simulation.step()
        return simulation._flight.parts.step - first

    def pose(self, id: str | None = None) -> Pose:
        """The pose between the last two steps, by how far the clock is into the next."""
        simulation, index = self._simulation, self._simulation._index(id)
        before, after = self._earlier[index], self._poses()[index]
        follows = round((after.time - before.time) / simulation.dt) == 1
        share = self._owed if follows and not simulation.finished else 1.0
        attitude = before.attitude + share * (after.attitude - before.attitude)
        return Pose(
            before.time + share * (after.time - before.time),
            before.position + share * (after.position - before.position),
            attitude / np.linalg.norm(attitude),
        )

    def _poses(self) -> list[Pose]:
        parts, now = self._simulation._flight.parts, self._simulation.time

        def read(name: str) -> Floats:
            return parts.memory.words[parts.wires[name].where].copy()

        return [
            Pose(now, read(f"{p.prefix}position"), read(f"{p.prefix}attitude"))
            for p in parts.plants
        ]
