"""What a task sees of the vehicles."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar, cast

import numpy as np

from quadc.batch import EpisodicBatch
from quadc.support.arguments import Bits, Booleans, Floats
from quadc.support.errors import suggestion

T = TypeVar("T")


class _FromBatch(Generic[T]):
    """The batch's attribute of the same name, which is read when it is first wanted."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, flights: Any, owner: type) -> T:
        if flights is None:
            return cast(T, self)
        value: T = getattr(vars(flights)["_batch"], self._name)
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

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            if name in Flights.__annotations__:
                stage = "terminated" if name == "terminated" else "target"
                raise AttributeError(
                    f"flights.{name} is known only after the task's {stage}() has run"
                )
            known = [x for x in (*dir(self), *Flights.__annotations__) if not x.startswith("_")]
            raise AttributeError(f"flights has no {name!r}. {suggestion(name, known)}")

    def __len__(self) -> int:
        return len(self._batch)

    @property
    def time(self) -> Bits:
        """Since each one's episode began."""
        return self._batch.steps.astype(np.float32) * np.float32(self._period)

    @property
    def action(self) -> Bits:
        """The last one, clipped. It is 0 at the start."""
        return self._batch.action(is_previous=False)

    @property
    def previous_action(self) -> Bits:
        return self._batch.action(is_previous=True)

    @property
    def parameters(self) -> Mapping[str, Floats]:
        """The values of the vehicle's keys that `randomize` draws."""
        return {key: values.copy() for key, values in self._batch.drawn.items()}
