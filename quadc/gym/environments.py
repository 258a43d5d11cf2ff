"""Gymnasium's two interfaces to a batch of flights."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from quadc.gym.flights import BOUND, Flights
from quadc.support import arguments
from quadc.support.arguments import Bits
from quadc.support.errors import InputError, Uncopyable, shown

Info = dict[str, Any]


def _spaces(flights: Flights, render_mode: str | None) -> tuple[Box, Box]:
    if render_mode is not None:
        raise InputError(f"render_mode must be None, got {shown(render_mode)}")
    return Box(-BOUND, BOUND, (flights.observation_size,)), Box(-1.0, 1.0, (flights.action_size,))


class FlightEnv(Uncopyable, gymnasium.Env[Bits, Bits]):
    """One vehicle. `batch` holds it."""

    _INSTEAD = "make another with gymnasium.make, and reset it with the same seed"

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self._flights, self._has_begun = Flights(1, **settings), False
        self.observation_space, self.action_space = _spaces(self._flights, render_mode)
        self.batch = self._flights.batch

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Bits, Info]:
        super().reset(seed=seed)
        self._flights.restart_all(self.np_random)
        self._has_begun = True
        return self._flights.observe()[0][0], {}

    def step(self, action: Bits) -> tuple[Bits, float, bool, bool, Info]:
        if not self._has_begun:
            raise ResetNeeded("call reset() before step()")
        self._flights.act(arguments.array("action", action, (self._flights.action_size,))[None])
        observations, rewards, has_failed = self._flights.observe()
        return observations[0], float(rewards[0]), bool(has_failed[0]), False, {}


class FlightVectorEnv(Uncopyable, VectorEnv[Bits, Bits, Bits]):
    """Many vehicles on SIMD lanes, each of which starts again when its episode ends."""

    _INSTEAD = "make another with gymnasium.make_vec, and reset it with the same seed"

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int = 500,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.num_envs = arguments.whole_number("num_envs", num_envs, 1, 10**8)
        self._longest = arguments.whole_number("max_episode_steps", max_episode_steps, 1, 2**31 - 2)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        mode = AutoresetMode(arguments.choice("autoreset_mode", mode, ("NextStep", "SameStep")))
        self.metadata = {"autoreset_mode": mode, "render_modes": []}
        self._flights = Flights(self.num_envs, **settings)
        self.batch = self._flights.batch
        self.single_observation_space, self.single_action_space = _spaces(
            self._flights, render_mode
        )
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended: Bits | None = None  # the rows that start again at the next step

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Bits, Info]:
        if options:
            raise InputError(f"reset takes no options, got {shown(options)}")
        super().reset(seed=None if seed is None else arguments.whole_number("seed", seed, 0, 2**64))
        self._flights.restart_all(self.np_random)
        self._ended = np.zeros(0, np.intp)
        return self._flights.observe()[0], {}

    def step(self, actions: Bits) -> tuple[Bits, Bits, Bits, Bits, Info]:
        if self._ended is None:
            raise ResetNeeded("call reset() before step()")
        flights = self._flights
        flights.act(actions)
        if len(self._ended):
            flights.restart(self._ended)
        observations, rewards, terminated = flights.observe()
        rewards[self._ended] = 0
        truncated = flights.steps >= self._longest
        has_ended = terminated | truncated

        info: Info = {}
        if self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP:
            self._ended = np.flatnonzero(has_ended)
        elif len(rows := np.flatnonzero(has_ended)):
            info = {"final_obs": observations, "_final_obs": has_ended}
            info |= {"final_info": {}, "_final_info": has_ended}
            flights.restart(rows)
            observations = flights.observe()[0]
        return observations, rewards, terminated, truncated, info
