"""What a training asks for. An objective starts episodes, moves their targets, and prices a flight.

Its arrays have a column for each episode. `targets` and `costs` get them as symbols.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np

from quadc.compiler import operate
from quadc.learning.training.ability import Ability
from quadc.learning.training.terms import Vector, dot, excess, length, plus
from quadc.simulation import Course
from quadc.support.arguments import Bits, Floats

Parts = Mapping[str, Vector]
Passes = Callable[[Vector, Vector], Any]  # of a gate, and a move's two ends

_ONBOARD = ("velocity", "up", "body_rates", "past_actions")


class Objective(Protocol):
    """`gates` are rows of x, y, z and yaw. `lost` is the error in m that ends an episode, and
    `seconds` is how long a trial must be for the error to settle."""

    observation: tuple[str, ...]
    gates: Floats
    lost: float
    seconds: float

    def start(self, rng: np.random.Generator, count: int) -> tuple[Floats, dict[str, Floats]]:
        """Euler states, and the objective's own arrays, of which the last is the "error"."""

    def targets(self, own: Parts) -> dict[str, Vector]:
        """The "target" and the "gates" of the observation's tape."""

    def advance(self, own: Parts, seen: Parts, passes: Passes) -> tuple[Any, dict[str, Vector]]:
        """The cost of this moment, and those of its own arrays that change."""

    def refill(self, own: Mapping[str, Bits]) -> None:
        """Between windows."""


class Following:
    """The target swings along each axis, at up to `size` of what a hard flight asks."""

    gates: Floats = np.zeros((0, 4))
    lost = 4.0

    def __init__(self, ability: Ability, period: float, is_tracking: bool) -> None:
        ahead = ("target_velocity", "target_acceleration", "target_jerk") * is_tracking
        self.observation: tuple[str, ...] = ("position", *_ONBOARD, "heading", *ahead)
        self._ability, self._period, self.seconds = ability, period, 8 * ability.slowness
        self._size, self._still = (1.0, 0.2) if is_tracking else (0.2, 0.7)

    def start(self, rng: np.random.Generator, count: int) -> tuple[Floats, dict[str, Floats]]:
        pace, phase = rng.uniform(0.5, 2.4, (3, count)), rng.uniform(0, 2 * np.pi, (3, count))
        hardest = min(6.0, 0.65 * self._ability.sideways)  # m/s^2
        amplitude = np.minimum(2.5, hardest / pace**2) * rng.uniform(0.2, 1, (3, count))
        amplitude *= self._size * np.array([[1], [1], [0.3]]) * (rng.random(count) > self._still)
        place, velocity = amplitude * np.sin(phase), amplitude * pace * np.cos(phase)
        spread = np.array([1, 1, 1, 0.5, 0.5, np.pi, 1.5, 1.5, 1.5, 2, 2, 1])[:, None]
        spread[3:5] /= self._ability.slowness
        spread[6:] *= self._ability.pace
        euler = spread * rng.uniform(-1, 1, (12, count)) * rng.random(count) ** 0.5
        euler[:3] += place
        euler[6:9] += velocity
        turn = pace * self._period
        own = {"place": place, "speed": velocity, "stiffness": -(pace**2)}
        return euler, own | {
            "cosine": np.cos(turn),
            "sine": np.sin(turn) / pace,
            "error": 0 * pace[:1],
        }

    def targets(self, own: Parts) -> dict[str, Vector]:
        motion = [*own["place"], *own["speed"]]
        higher = [k * x for k, x in zip([*own["stiffness"]] * 2, motion, strict=True)]
        return {"target": [*motion, *higher, 1.0, 0.0, 0.0], "gates": [0.0] * 12}

    def advance(self, own: Parts, seen: Parts, passes: Passes) -> tuple[Any, dict[str, Vector]]:
        gap, gain = seen["position"], 3.0 / self._ability.slowness
        distance = length(gap, 0.03)
        # A window ends before the vehicle arrives, so it is also paid for closing the gap.
        closing = plus(seen["velocity"], gap, gain / length([distance * 1.2, 1.0], 0))
        nose = seen["heading"]
        cost = (
            2.0 * distance + 0.6 * length(closing, 0.1) + 0.25 * length([nose[0] - 1, nose[1]], 0.1)
        )
        each = list(
            zip(*(own[k] for k in ("place", "speed", "stiffness", "cosine", "sine")), strict=True)
        )
        return cost, {
            "place": [p * c + v * s for p, v, _, c, s in each],
            "speed": [v * c + k * p * s for p, v, k, c, s in each],
            "error": [length(gap, 0)],
        }

    def refill(self, own: Mapping[str, Bits]) -> None:
        pass


class Racing:
    """Fly a field of velocities that curves into each gate. The error is the miss at the last one,
    or -1 before the first.

    Each episode has the course with its gates moved a little, and holds the next few in a queue.
    """

    observation: tuple[str, ...] = ("gates", *_ONBOARD)
    lost = 5.0
    _QUEUE, _VARIANTS = 4, 64
    _TILT = 0.8  # rad: speed pays so well that it would otherwise tilt until the cascade took over

    def __init__(self, ability: Ability, course: Course, top_speed: float) -> None:
        self.gates = course.gate_poses
        self._legs = np.linalg.norm(self.gates[:, :3] - np.roll(self.gates[:, :3], 1, 0), axis=1)
        self.speed = min(_speed_for(ability, self.gates), 0.6 * top_speed)
        self.seconds = max(8, 4 * self._legs.max() / self.speed)
        shifts = np.random.default_rng(0).uniform(-1, 1, (self._VARIANTS, len(self.gates), 4))
        moved = self.gates + shifts * [*np.array([0.1, 0.1, 0.04]) * self._legs.min(), 0.25]
        yaw = moved[..., 3:]
        self._courses = np.concatenate([moved[..., :3], np.cos(yaw), np.sin(yaw), 0 * yaw], axis=2)

    def start(self, rng: np.random.Generator, count: int) -> tuple[Floats, dict[str, Floats]]:
        variant, gate = (
            rng.integers(self._VARIANTS, size=count),
            rng.integers(len(self.gates), size=count),
        )
        last, first = self._courses[variant, gate - 1].T, self._courses[variant, gate].T
        share, leg = rng.uniform(0, 0.9, count), first[:3] - last[:3]
        way = last[3:] + share * (first[3:] - last[3:]) + leg / np.linalg.norm(leg, axis=0)
        way /= np.linalg.norm(way, axis=0) + 1e-9
        spread = np.array([0, 0, 0, 0.3, 0.3, 0.8, 1, 1, 0.5, 1, 1, 0.5])[:, None]
        euler = spread * rng.uniform(-1, 1, (12, count))
        aside = rng.uniform(-0.15, 0.15, (3, count)) * (1 - share) * self._legs[gate]
        euler[:3] = last[:3] + share * leg + aside
        euler[5] += np.arctan2(way[1], way[0])
        euler[6:9] += way * self.speed * rng.uniform(-0.4, 1.4, count).clip(0, 1)
        is_astray = (
            rng.random(count) < 0.15
        )  # it may be handed the vehicle anywhere, facing any way
        euler[:2] += is_astray * rng.uniform(-0.5, 0.5, (2, count)) * self._legs[gate]
        euler[5] += is_astray * rng.uniform(-np.pi, np.pi, count)
        euler[6:9] *= ~is_astray
        own = {"gate": np.array([gate], float), "variant": np.array([variant], float)}
        own |= {"before": euler[:3].copy(), "queue": np.zeros((6 * self._QUEUE, count))}
        self.refill(own)
        return euler, own | {"error": np.full((1, count), -1.0)}

    def targets(self, own: Parts) -> dict[str, Vector]:
        return {
            "target": [*own["queue"][:3], *[0.0] * 9, *own["queue"][3:6]],
            "gates": own["queue"][:12],
        }

    def advance(self, own: Parts, seen: Parts, passes: Passes) -> tuple[Any, dict[str, Vector]]:
        gap, normal, queue = seen["position"], seen["gates"][3:6], own["queue"]
        along = dot(gap, normal)
        aside = plus(gap, normal, -along)
        lead = 0.15 * self.speed  # m beyond the gate, or the field would turn on its centre
        aim = plus(gap, normal, lead - 0.4 * length(gap, 0.1))
        size = length(aim, 0.1)
        wrong = plus(seen["velocity"], aim, self.speed / size)
        cost = 0.5 * length(wrong, 0.3) + 0.5 * length([dot(wrong, seen["up"])], 0.3)
        cost += length(aside, 0.1) * 2.0 / (1 + along * along / lead**2)
        cost += 0.4 * length([aim[1] / size, excess(-aim[0] / size, 0)], 0.1)
        cost += 60 * excess(-seen["up"][2], -math.cos(self._TILT))
        has_passed = passes(queue[:6], [*own["before"], *seen["place"]])

        def once_passed(after: Vector, before: Vector) -> Vector:
            return [
                operate("select", has_passed, *pair) for pair in zip(after, before, strict=True)
            ]

        # One that has flown by a gate, or away from it, is lost.
        astray = operate("either", along < -self.lost, length(gap, 0) > 1.5 * self._legs.max() + 5)
        error = operate("select", astray, 2 * self.lost, own["error"][0])
        return cost, {
            "queue": once_passed([*queue[6:], *queue[-6:]], queue),
            "gate": once_passed([own["gate"][0] + 1], own["gate"]),
            "error": once_passed([length(aside, 0)], [error]),
            "before": seen["place"],
        }

    def refill(self, own: Mapping[str, Bits]) -> None:
        gates = (own["gate"].astype(int) + np.arange(self._QUEUE)[:, None]) % len(self.gates)
        queue = self._courses[own["variant"].astype(int), gates]
        own["queue"][:] = queue.transpose(0, 2, 1).reshape(6 * self._QUEUE, -1)


def _speed_for(ability: Ability, gates: Floats) -> float:
    """In m/s: what the tightest turn allows, as an arc between a gate's normal and a leg."""
    legs = np.roll(gates[:, :3], -1, 0) - gates[:, :3]
    heading, lengths = np.arctan2(legs[:, 1], legs[:, 0]), np.linalg.norm(legs, axis=1)
    turns = np.abs(np.angle(np.exp(1j * (heading - [gates[:, 3], np.roll(gates[:, 3], -1)]))))
    radius = (lengths / (2 * np.maximum(turns.max(axis=0), 0.3))).min()
    acceleration = min(8.0, 0.4 * ability.sideways) / ability.slowness
    return min(max(math.sqrt(acceleration * radius), 1.0), 12.0)
