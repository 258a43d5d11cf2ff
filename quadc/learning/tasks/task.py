"""The class that a task extends."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from quadc.learning.tasks.flights import Flights
from quadc.vehicle import Vehicle
from quadc.world import World


class Task(ABC):
    """Where episodes start, what to aim for, what that earns, and when to give up.

    Each method treats all the vehicles at once, in arrays with one row a vehicle.
    `observation` has the names that are observed. The environment's keyword replaces them.
    """

    observation: Sequence[str] = ("position", "velocity", "up", "body_rates", "rotor_speeds")

    def setup(self, vehicle: Vehicle, world: World) -> World:
        """Called once, with the nominal vehicle and the given world. Returns the one to fly in."""
        return world

    @abstractmethod
    def start(self, rng: np.random.Generator, count: int) -> Mapping[str, ArrayLike]:
        """Draw `count` episodes, ahead of their use, with no other source of chance than `rng`.

        "position" is needed. "velocity", "attitude" and "body_rates" default to level and at rest.
        Any other entry has a row an episode, and comes back in `Flights.memory`.
        """

    def update(self, flights: Flights) -> None:  # noqa: B027
        """Called once after each action, before the methods below, to change `flights.memory`."""

    @abstractmethod
    def target(self, flights: Flights) -> Mapping[str, ArrayLike]:
        """Any of "position", "velocity", "acceleration", "jerk", "heading" and "gates".

        Each is one value for all or one a vehicle, in the world frame. "gates" is (2, 2, 3): the
        centre and the normal of each of the next two.
        """

    def observe(self, flights: Flights) -> ArrayLike | None:
        """Numbers of the task's own, as (count, n), which follow the named observations."""
        return None

    def terminated(self, flights: Flights) -> ArrayLike:
        """Which episodes end now. A crash, or turning at 100 rad/s, ends one in any case."""
        return np.zeros(len(flights), bool)

    @abstractmethod
    def reward(self, flights: Flights) -> ArrayLike:
        """For the action that led here."""
