"""Gymnasium's two interfaces to a batch of episodes."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from quadc.batch import Batch
from quadc.control import PolicyInterface
from quadc.learning.episodes import BOUND, Episodes
from quadc.learning.tasks import Task
from quadc.support import arguments
from quadc.support.arguments import Bits, Rows
from quadc.support.errors import InputError, shown
from quadc.vehicle import Vehicle

Info = dict[str, Any]

_METADATA: Info = {"render_modes": ["rgb_array"], "render_fps": 100}


class _Environment:
    """What the two have in common."""

    metadata: Info
    render_mode: str | None

    def _build(self, count: int, render_mode: str | None, settings: Info) -> tuple[Box, Box]:
        """Returns one vehicle's observation space and action space."""
        if render_mode is not None:
            arguments.choice("render_mode", render_mode, _METADATA["render_modes"])
        self._episodes, self._has_begun = Episodes(count, **settings), False
        self.render_mode = render_mode
        self.metadata = _METADATA | {"render_fps": max(1, round(self.policy_interface.rate))}
        observed, commanded = self._episodes.observation_size, self._episodes.action_size
        return Box(-BOUND, BOUND, (observed,)), Box(-1.0, 1.0, (commanded,))

    @property
    def batch(self) -> Batch:
        return self._episodes.batch

    @property
    def policy_interface(self) -> PolicyInterface:
        """The named observations, the action and its rate: what it takes to fly a policy."""
        return self._episodes.interface

    @property
    def policy_vehicle(self) -> Vehicle:
        """The nominal one."""
        return self._episodes.vehicle

    @property
    def task(self) -> Task:
        """This environment's own copy."""
        return self._episodes.task

    def _require_reset(self, method: str) -> None:
        if not self._has_begun:
            raise ResetNeeded(f"call reset() before {method}")

    def picture(self, index: int) -> Bits:
        """The frame that `render` gives for one vehicle, whatever the `render_mode`."""
        from quadc.learning.picture import picture_of  # the viewer is slow to import

        self._require_reset("rendering")
        last = len(self.batch) - 1
        return picture_of(self._episodes, arguments.whole_number("index", index, 0, last))

    def __copy__(self) -> Any:
        """A shallow copy would share its state."""
        return copy.deepcopy(self)


def _checked_options(options: Any, known: Sequence[str]) -> Mapping[str, Any]:
    if not isinstance(options, Mapping | None):
        raise InputError(f"options must be a dict, got {shown(options)}")
    for name in options or {}:
        if not known:
            raise InputError(f"reset takes no options, got {shown(options)}")
        arguments.choice("option of reset", name, known)
    return options or {}


def _checked_seed(seed: Any) -> int | None:
    return None if seed is None else arguments.whole_number("seed", seed, 0, 2**64)


class FlightEnv(_Environment, gymnasium.Env[Bits, Bits]):
    """One vehicle. `batch` holds it."""

    metadata = _METADATA

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.observation_space, self.action_space = self._build(1, render_mode, settings)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Bits, Info]:
        _checked_options(options, ())
        super().reset(seed=_checked_seed(seed))
        self._episodes.use(self.np_random)
        self._episodes.restart(np.arange(1))
        self._has_begun = True
        return self._episodes.observe()[0][0], {}

    def step(self, action: Bits) -> tuple[Bits, float, bool, bool, Info]:
        self._require_reset("step()")
        episodes = self._episodes
        episodes.act(arguments.array("action", action, (episodes.action_size,))[None])
        observations, flights = episodes.observe()
        rewards, terminated = episodes.judge(flights)
        return observations[0], float(rewards[0]), bool(terminated[0]), False, {}

    def render(self) -> Any:
        return self.picture(0) if self.render_mode else None


class FlightVectorEnv(_Environment, VectorEnv[Bits, Bits, Bits]):
    """Many vehicles on SIMD lanes, each of which starts again when its episode ends."""

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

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
        mode, modes = getattr(autoreset_mode, "value", autoreset_mode), AutoresetMode
        self._mode = modes(arguments.choice("autoreset_mode", mode, [x.value for x in modes]))
        spaces = self._build(self.num_envs, render_mode, settings)
        self.metadata["autoreset_mode"] = self._mode
        self.single_observation_space, self.single_action_space = spaces
        self.observation_space, self.action_space = (batch_space(x, self.num_envs) for x in spaces)
        self._ended: Rows = np.arange(0)  # and not yet begun again

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Bits, Info]:
        rows, given = np.arange(self.num_envs), _checked_options(options, ("reset_mask",))
        if "reset_mask" in given:
            self._require_reset("a reset with a reset_mask")
            rows = rows[arguments.booleans("reset_mask", given["reset_mask"], self.num_envs)]
        own = self._own_seeds(seed, rows)
        if own is None:
            super().reset(seed=_checked_seed(seed))
        elif own and len(rows) == self.num_envs:  # the later episodes follow from them all
            super().reset(seed=int(np.random.default_rng([*own.values(), 1]).integers(2**63)))
        self._episodes.use(self.np_random)
        if len(others := np.setdiff1d(rows, list(own)) if own else rows):
            self._episodes.restart(others)
        for row, number in (own or {}).items():
            self._episodes.restart_one(row, np_random(number)[0])
        self._has_begun, self._ended = True, np.setdiff1d(self._ended, rows)
        return self._episodes.observe()[0], {}

    def _own_seeds(self, seed: Any, rows: Rows) -> dict[int, int] | None:
        """Those of these rows that a list gives one, or None if `seed` is no list."""
        if not (isinstance(seed, list | tuple) or (isinstance(seed, np.ndarray) and seed.ndim)):
            return None
        if len(seed) != self.num_envs:
            raise InputError(f"a list of seeds must have {self.num_envs} entries, got {len(seed)}")
        seeds = list(map(_checked_seed, seed))
        return {row: own for row in rows.tolist() if (own := seeds[row]) is not None}

    def step(self, actions: Bits) -> tuple[Bits, Bits, Bits, Bits, Info]:
        self._require_reset("step()")
        episodes, ended = self._episodes, self._ended
        if len(ended) and self._mode is AutoresetMode.DISABLED:
            raise ResetNeeded(
                f"the episode of environment {ended[0]} has ended, and autoreset is disabled. "
                "Call reset(options={'reset_mask': terminated | truncated})."
            )
        episodes.act(actions)
        if len(ended):
            episodes.restart(ended)
        observations, flights = episodes.observe()
        rewards, terminated = episodes.judge(flights)
        rewards[ended], terminated[ended] = 0, False
        truncated = episodes.batch.steps >= self._longest
        has_ended = terminated | truncated

        info: Info = {}
        if self._mode is not AutoresetMode.SAME_STEP:
            self._ended = has_ended.nonzero()[0]
        elif len(rows := has_ended.nonzero()[0]):
            info = {"final_obs": observations, "_final_obs": has_ended}
            info |= {"final_info": {}, "_final_info": has_ended}
            episodes.restart(rows)
            observations = episodes.observe()[0]
        return observations, rewards, terminated, truncated, info

    def render(self) -> Any:
        return tuple(map(self.picture, range(self.num_envs))) if self.render_mode else None
