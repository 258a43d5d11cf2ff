"""What a task sees of the vehicles."""

from collections.abc import Mapping
from typing import Any, Generic, TypeVar

import numpy as np

from quadc.batch import EpisodicBatch
from quadc.support.arguments import Bits, Booleans, Floats

T = TypeVar("T")


class _FromBatch(Generic[T]):
    """The batch's attribute of the same name, which is read when it is first wanted."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, flights: Any, owner: type) -> T:
        value: T = self if flights is None else getattr(flights._batch, self._name)  # type: ignore[assignment]
        if flights is not None:
            vars(flights)[self._name] = value
        return value


class Flights:
    """Every vehicle at one moment: true values in SI units, with one row a vehicle.

    `memory` has the task's own arrays, which `Task.start` gave and it may change in place.
    `target`, `distance` and `spin` are there once `Task.target` has run, and `terminated` once
    `Task.terminated` has.
    """

    position = _FromBatch[Bits]()
    velocity = _FromBatch[Bits]()
    attitude = _FromBatch[Bits]()
    body_rates = _FromBatch[Bits]()
    rotor_speeds = _FromBatch[Bits]()
    energy_used = _FromBatch[Bits]()
    crashed = _FromBatch[Booleans]()

    target: Bits  # its position
    distance: Bits  # to the target
    spin: Bits  # the size of the body rates
    terminated: Booleans

    def __init__(self, batch: EpisodicBatch, period: float, memory: dict[str, Bits]) -> None:
        self._batch, self._period, self.memory = batch, period, memory

    def __len__(self) -> int:
        return len(self._batch)

    @property
    def time(self) -> Bits:
        """Since each one's episode began."""
        return self._batch.steps.astype(np.float32) * np.float32(self._period)

    @property
    def action(self) -> Bits:
        """The last one, clipped. It is 0 at the start."""
        return np.array(self._batch.past_actions[0])

    @property
    def previous_action(self) -> Bits:
        return np.array(self._batch.past_actions[1])

    @property
    def parameters(self) -> Mapping[str, Floats]:
        """The values of the vehicle's keys that `randomize` draws."""
        return {key: values.copy() for key, values in self._batch.drawn.items()}
