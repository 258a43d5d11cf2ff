"""Episodes that are drawn many at a time, since a few would cost nearly as much."""

from dataclasses import dataclass

import numpy as np

from quadc.batch import EpisodicBatch, Starts
from quadc.learning.randomising import Randomizer
from quadc.learning.tasks import Task
from quadc.learning.tasks.checking import drawn_starts
from quadc.support.arguments import Bits

_FEWEST, _MOST = 64, 2048  # drawn ahead


@dataclass
class Drawn:
    """Arrays with one row an episode, of which the first `used` have begun."""

    starts: Starts
    memory: dict[str, Bits]
    used: int = 0

    @property
    def left(self) -> int:
        return len(self.starts["keys"]) - self.used


class Stock:
    """After `seed`, it first draws no more than is wanted, so that a reset is quick."""

    def __init__(self, task: Task, randomizer: Randomizer, dt: float, ground: float) -> None:
        self._task, self._randomizer, self._dt, self._ground = task, randomizer, dt, ground
        self.seed(np.random.default_rng(0))

    def seed(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self._drawn: Drawn | None = None

    def take(self, batch: EpisodicBatch, count: int) -> tuple[Drawn, slice]:
        """The next `count` episodes."""
        drawn = self._drawn
        if drawn is None or drawn.left < count:
            ahead = 0 if drawn is None else min(max(8 * len(batch), _FEWEST), _MOST)
            drawn = self._drawn = self.draw(batch, self.rng, max(count, ahead))
        drawn.used += count
        return drawn, slice(drawn.used - count, drawn.used)

    def draw(self, batch: EpisodicBatch, rng: np.random.Generator, count: int) -> Drawn:
        """At least `count` episodes, which depend on `rng` alone."""
        vehicles: Starts = {}
        if self._randomizer.varies_vehicle:
            vehicles = self._vehicles(batch, rng, count)
            count = len(vehicles["drawn"])
        bodies, memory = drawn_starts(self._task, rng, count, self._ground)
        keys = rng.integers(2**62, size=count, dtype=np.uint64)
        return Drawn(
            batch.starts(bodies, keys, vehicles, self._randomizer.winds(rng, count)), memory
        )

    def _vehicles(self, batch: EpisodicBatch, rng: np.random.Generator, count: int) -> Starts:
        parts = []
        while count > 0:
            parts.append(batch.vehicles_among(self._randomizer.propose(rng, count), self._dt))
            count -= len(parts[-1]["drawn"])
        if len(parts) == 1:
            return parts[0]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
