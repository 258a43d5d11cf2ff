"""A batch for learning, whose vehicles restart one by one and are observed from on board."""

from collections.abc import Sequence

import numpy as np

from quadc.batch.batch import Batch
from quadc.binding._native import view_from_on_board
from quadc.support.arguments import Bits, Floats, Rows
from quadc.vehicle import Vehicle


class EpisodicBatch(Batch):
    """These methods check nothing, since an environment calls them at every step."""

    @property
    def has_obstacles_or_moving_air(self) -> bool:
        return self._format.has_memory

    def restart(self, rows: Rows, vectors: Floats) -> None:
        """`reset`, for vectors that are known to be valid."""
        with self._lock:
            self._storage.set_states(rows, self._stored_for(rows, vectors, [])[0], [])

    def replace_vehicles(self, rows: Rows, vehicles: Sequence[Vehicle]) -> None:
        """`set_vehicle`, for rows that restart next."""
        self._storage.set_vehicles(rows, vehicles, is_new=True)

    def draw_turbulence(self, rng: "np.random.Generator") -> None:
        self._storage.draw_turbulence(rng)

    def observe(
        self, targets: Bits, per_hover: Bits, target_moves: bool, bound: float
    ) -> tuple[Bits, Bits]:
        """Each vehicle's observation of its target, then the distances and the rates of turn."""
        if self._format.engine.scalar == "float32" and not self._format.compensated:
            states = self._storage.states.array.view(np.float32)
        else:
            with np.errstate(over="ignore"):
                states = self.vector.astype(np.float32)[:, :, None]
        return view_from_on_board(states, targets, per_hover, target_moves, bound)
