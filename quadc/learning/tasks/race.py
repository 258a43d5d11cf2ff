"""Fly through the gates of a course, in order."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from quadc import frames
from quadc.learning.tasks.flights import Flights
from quadc.learning.tasks.task import Task
from quadc.simulation import OWN_COURSE, load_course
from quadc.support.arguments import Bits
from quadc.support.errors import InputError, shown
from quadc.vehicle import Vehicle
from quadc.world import Box, Gust, Turbulence, World

_GATE_REWARD, _FAILURE_COST = 5.0, 5.0  # beside 1 for each metre gained
_SPIN_COST = 0.002  # s/rad
_NEAR_MISS = 3.0  # m outside an opening, within which crossing its plane is a failure
_STRAY = 10.0  # m further from a gate than the one before it is
_TOP_START_SPEED = 3.0  # m/s


class Race(Task):
    """`course` is the path of a course file. An episode starts just after any one of its gates."""

    observation = ("velocity", "up", "body_rates", "rotor_speeds", "gates")

    def __init__(self, course: str | os.PathLike[str] = OWN_COURSE) -> None:
        if not isinstance(course, str | os.PathLike):
            raise InputError(f"course must be the path of a course file, got {shown(course)}")
        self.course = Path(course).absolute()
        loaded = load_course(Path(course))
        self._world_keys = loaded.world
        self._centers, self._yaws, sizes = (
            np.array([gate[key] for gate in loaded.gates], np.float32)
            for key in ("center", "yaw", "size")
        )
        self._halves = sizes / 2
        self._normals = np.column_stack([np.cos(self._yaws), np.sin(self._yaws), 0 * self._yaws])
        self._legs = np.linalg.norm(self._centers - np.roll(self._centers, 1, axis=0), axis=1)
        each = np.stack([self._centers, self._normals], axis=1)
        self._pairs = np.stack([each, np.roll(each, -1, axis=0)], axis=1)

    def setup(self, vehicle: Vehicle, world: World) -> World:
        """The course's world, with the given one's boxes, water and gusts, and its air if set."""
        keys = dict(self._world_keys)
        for name, kind in (("boxes", Box), ("water", Box), ("gusts", Gust)):
            keys[name] = [*(kind(**item) for item in keys.get(name, ())), *getattr(world, name)]
        if turbulence := keys.get("turbulence"):
            keys["turbulence"] = Turbulence(**turbulence)
        if world.ground_z not in (None, keys["ground_z"]):
            raise InputError(f"the course's ground_z is {keys['ground_z']:g}, unlike the world's")
        for name in ("wind", "turbulence", "gravity", "restitution", "friction"):
            if getattr(world, name) != getattr(World(), name):
                keys[name] = getattr(world, name)
        self._ground = keys["ground_z"]
        return World(**keys)

    def start(self, rng: np.random.Generator, count: int) -> dict[str, Bits]:
        gate = rng.integers(len(self._centers), size=count)
        before, spread = gate - 1, rng.uniform(-1, 1, (count, 12))
        center, normal = self._centers[before], self._normals[before]
        room = np.minimum(self._halves[before].min(axis=1), center[:, 2] - self._ground)
        euler = np.zeros((count, 12))
        euler[:, :3] = center + normal * np.minimum(1.5, self._legs[gate] / 4)[:, None]
        euler[:, :3] += np.minimum(0.5, 0.3 * room)[:, None] * spread[:, :3]
        euler[:, 3:6], euler[:, 9:] = 0.3 * spread[:, 3:6], 0.5 * spread[:, 9:]
        euler[:, 5] += self._yaws[before]
        state = frames.from_euler_state(euler)
        state["velocity"] = normal * _TOP_START_SPEED * np.abs(spread[:, 6:7])
        return state | {
            "gate": gate,  # the next one
            "gates_passed": np.zeros(count, int),
            "gap": (state["position"] - self._centers[gate]).astype(np.float32),
            "earned": np.zeros(count, np.float32),
            "missed": np.zeros(count, bool),
        }

    def update(self, flights: Flights) -> None:
        memory, position = flights.memory, flights.position
        gate, before = memory["gate"], memory["gap"]
        after, normal = position - self._centers.take(gate, 0), self._normals.take(gate, 0)
        memory["earned"][:] = np.sqrt(_dot(before, before)) - np.sqrt(_dot(after, after))
        short, beyond = -_dot(before, normal), _dot(after, normal)
        if len(rows := np.flatnonzero((short > 0) & (beyond >= 0))):
            share = (short[rows] / (short[rows] + beyond[rows]))[:, None]
            x, y, z = (before[rows] + share * (after[rows] - before[rows])).T
            outside = (np.abs([np.hypot(x, y), z]).T - self._halves[gate[rows]]).max(axis=1)
            memory["missed"][rows] = (outside > 0) & (outside < _NEAR_MISS)
            passed = rows[outside <= 0]
            memory["earned"][passed] += _GATE_REWARD
            memory["gates_passed"][passed] += 1
            gate[passed] = (gate[passed] + 1) % len(self._centers)
            after[passed] = position[passed] - self._centers[gate[passed]]
        before[:] = after

    def target(self, flights: Flights) -> Mapping[str, ArrayLike]:
        gates = self._pairs.take(flights.memory["gate"], 0)
        return {"position": gates[:, 0, 0], "heading": gates[:, 0, 1], "gates": gates}

    def terminated(self, flights: Flights) -> Bits:
        has_strayed: Bits = flights.distance > self._legs[flights.memory["gate"]] + _STRAY
        return has_strayed | flights.memory["missed"]

    def reward(self, flights: Flights) -> Bits:
        earned = flights.memory["earned"] - _SPIN_COST * flights.spin
        return np.where(flights.terminated, np.float32(-_FAILURE_COST), earned)


def _dot(a: Bits, b: Bits) -> Bits:
    products: Bits = a[:, 0] * b[:, 0] + a[:, 1] * b[:, 1] + a[:, 2] * b[:, 2]
    return products
