"""A batch of vehicles, each in an episode of its own. The environments wrap this."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from quadc.batch import EpisodicBatch
from quadc.gym.randomising import Variations
from quadc.gym.targets import HEIGHT, Targets
from quadc.model import Model
from quadc.support import arguments
from quadc.support.arguments import Bits, Booleans, Rows
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, load_vehicle
from quadc.world import World

BOUND = 100.0  # of every number in an observation

_KINDS = {"rotors": "speed", "rates": "rates"}  # of command, for each kind of action
_FURTHEST = 3.0  # m from the target
_TOP_RATE = 6.0  # rad/s, at an action of 1
_SPIN_COST = np.float32(0.05)  # s/rad
_ENOUGH_VEHICLES = 256  # to stand for the whole range, without drawing more


class Flights:
    """`steps` counts each vehicle's actions in its present episode."""

    def __init__(
        self,
        count: int,
        *,
        task: str,
        vehicle: Vehicle | str | os.PathLike[str] = "rp1",
        action: str = "rotors",
        scalar: str = "float32",
        compensated: bool | None = None,
        randomize: Mapping[str, Any] | None = None,
        world: World | None = None,
        dt: float = 0.001,
        steps_per_action: int = 10,
        threads: int = 1,
    ) -> None:
        usual = load_vehicle(vehicle)
        moves = arguments.choice("task", task, ("hover", "track")) == "track"
        self.batch = EpisodicBatch(
            usual, count, scalar, compensated=compensated, world=world, threads=threads
        )
        model = Model(usual, world=world)
        self._kind = _KINDS[arguments.choice("action", action, _KINDS)]
        if refusal := model.limits.refusal(self._kind):
            raise InputError(refusal)
        self._dt = model.limits.checked_dt(dt)
        self._steps_per_action = arguments.whole_number(
            "steps_per_action", steps_per_action, 1, 10**6
        )
        self.period = self._dt * self._steps_per_action
        self._variations, self._world = Variations(usual, randomize), world
        for extreme in self._variations.extremes():  # so that no later episode meets a bad one
            Model(extreme, scalar, world=world).limits.checked_dt(dt)

        ground = model.constants["ground_z"]
        self._targets, self.steps = Targets(count, ground, moves), np.zeros(count, np.int32)
        hover = model.hover((0, 0, ground + HEIGHT)).rotor_speeds
        self._per_hover = (1 / np.where(hover > 0, hover, usual.max_speed)).astype(np.float32)
        self._hover_speeds = np.tile(hover, (count, 1))
        self._middle, self._slope, self._bend = _action_map(model, hover, self._kind, count)
        self.action_size, self.observation_size = self._middle.shape[1], 12 + len(hover) + 6 * moves
        # The ground is out of reach, and an episode ends before the turning can diverge.
        self._may_crash = self.batch.has_obstacles_or_moving_air or any(usual.drag_quadratic)

    def restart_all(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._targets.seed(rng)
        self.restart(np.arange(len(self.steps)), is_whole=True)
        self.batch.draw_turbulence(rng)

    def restart(self, rows: Rows, is_whole: bool = False) -> None:
        """Begin new episodes, with the rotors at each vehicle's own hover speed."""
        if self._variations and (is_whole or len(self.steps) < _ENOUGH_VEHICLES):
            self._redraw(rows)
        vectors = np.zeros((len(rows), 14 + len(self._per_hover)))
        vectors[:, :13], vectors[:, 13:-1] = self._targets.restart(rows), self._hover_speeds[rows]
        self.batch.restart(rows, vectors)
        self.steps[rows] = 0

    def _redraw(self, rows: Rows) -> None:
        vehicles = self._variations.draw(self._rng, len(rows))
        self.batch.replace_vehicles(rows, vehicles)
        for row, vehicle in zip(rows, vehicles, strict=True):
            hover = Model(vehicle, world=self._world).constants.rotor_speeds("hover_speed")
            self._hover_speeds[row] = np.minimum(hover, 0.99 * vehicle.max_speed)

    def act(self, actions: Any) -> None:
        """Actions beyond -1 and 1 are clipped."""
        shape = self._middle.shape
        if not (
            type(actions) is np.ndarray and actions.dtype == np.float32 and actions.shape == shape
        ):
            actions = arguments.array("actions", actions, shape).clip(-1, 1).astype(np.float32)
        commands = actions.clip(-1, 1)
        bent = np.abs(commands)
        if np.isnan(bent.max()):
            arguments.array("actions", actions, shape)
        bent *= self._bend
        commands *= self._slope
        commands += bent
        commands += self._middle
        self.batch.step(commands, self._dt, self._steps_per_action, kind=self._kind)
        self.steps += 1
        if self._targets.moves:
            self._targets.move_to(self.steps.astype(np.float32) * np.float32(self.period))

    def observe(self) -> tuple[Bits, Bits, Booleans]:
        """The observations, the rewards, and which episodes have failed."""
        targets = self._targets
        rows, (distance, spin) = self.batch.observe(
            targets.now, self._per_hover, targets.moves, BOUND
        )
        has_failed = (distance > _FURTHEST) | (spin >= BOUND)
        if self._may_crash:
            has_failed |= self.batch.crashed
        rewards = np.exp(-(distance + _SPIN_COST * spin))
        rewards[has_failed] = 0
        return rows, rewards, has_failed


def _action_map(model: Model, hover: Any, kind: str, count: int) -> Bits:
    """command = middle + slope a + bend |a|, which hovers at a = 0. Tiled, which is faster."""
    vehicle = model.vehicle
    low, middle, high = 0 * hover, hover, vehicle.max_speed
    if kind == "rates":
        most = sum(rotor.max_thrust * rotor.axis[2] for rotor in vehicle.rotors)
        weight = vehicle.mass * model.options.gravity(vehicle)
        low, middle, high = np.array([[0, weight, most], *[[-_TOP_RATE, 0, _TOP_RATE]] * 3]).T
    terms = np.array([middle, (high - low) / 2, (high + low) / 2 - middle], np.float32)
    return np.repeat(terms[:, None], count, axis=1)
