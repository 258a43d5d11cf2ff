"""Stay at a point, or follow one that swings."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from quadc import frames
from quadc.learning.tasks.flights import Flights
from quadc.learning.tasks.task import Task
from quadc.support.arguments import Bits
from quadc.vehicle import Vehicle
from quadc.world import World

_HEIGHT = 5.0  # m above the ground
_FURTHEST = 3.0  # m from the target
_SPIN_COST = 0.05  # s/rad
# At most: position, roll, pitch, yaw, velocity and rates.
_START_SPREAD = np.array([1, 1, 1, 0.3, 0.3, np.pi, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5])

_AMPLITUDES = np.array([[1.5], [1.5], [0.5]], np.float32)  # m, at most
_SLOWEST, _PACES = 0.5, 1.0  # rad/s, and how far above it they go


class Hover(Task):
    """The target is `center`, 5 m above the ground."""

    def setup(self, vehicle: Vehicle, world: World) -> World:
        ground = vehicle.ground_z if world.ground_z is None else world.ground_z
        self.center = np.array([0, 0, ground + _HEIGHT], np.float32)
        return world

    def start(self, rng: np.random.Generator, count: int) -> dict[str, Bits]:
        state = frames.from_euler_state(rng.uniform(-1, 1, (count, 12)) * _START_SPREAD)
        return state | {"position": state["position"] + self.center}

    def target(self, flights: Flights) -> Mapping[str, ArrayLike]:
        return {"position": self.center}

    def terminated(self, flights: Flights) -> Bits:
        return flights.distance > _FURTHEST

    def reward(self, flights: Flights) -> Bits:
        rewards: Bits = np.exp(-_SPIN_COST * flights.spin - flights.distance)
        rewards[flights.terminated] = 0
        return rewards


class Track(Hover):
    """The target swings along each axis:  center + amplitude sin(phase + pace t)"""

    observation = (*Hover.observation, "target_velocity", "target_acceleration")

    def start(self, rng: np.random.Generator, count: int) -> dict[str, Bits]:
        state = super().start(rng, count)
        shares = rng.random((3, 3, count), np.float32)
        amplitude, pace = (0.3 + 0.7 * shares[0]) * _AMPLITUDES, _SLOWEST + _PACES * shares[1]
        swing = np.vstack([amplitude, pace, 2 * np.pi * shares[2]]).T
        motion = self._motion(swing, np.zeros(count, np.float32))
        state["position"] += motion["position"] - self.center
        state["velocity"] += motion["velocity"]
        return state | {"swing": swing}

    def target(self, flights: Flights) -> Mapping[str, ArrayLike]:
        return self._motion(flights.memory["swing"], flights.time)

    def _motion(self, swing: Bits, time: Bits) -> dict[str, Bits]:
        amplitude, pace, phase = swing.T.reshape(3, 3, -1)
        angle = pace * time  # what follows works in place, since it runs at every step
        angle += phase
        offset, velocity = np.sin(angle), np.cos(angle, out=angle)
        offset *= amplitude
        velocity *= amplitude
        velocity *= pace
        stiffness = np.square(pace)
        stiffness *= -1
        motion = {"jerk": (stiffness * velocity).T} if "target_jerk" in self.observation else {}
        acceleration = np.multiply(stiffness, offset, out=stiffness)
        offset += self.center[:, None]
        return motion | {
            "position": offset.T,
            "velocity": velocity.T,
            "acceleration": acceleration.T,
        }
