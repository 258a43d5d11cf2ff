"""The native vector environment, as Stable-Baselines3 takes one."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from quadc.batch import Batch
from quadc.gym.environments import FlightVectorEnv, Info
from quadc.support.arguments import Bits
from quadc.support.errors import InputError

_MOST_PICTURES = 16  # which SB3 tiles


def monitored(id: str, count: int, seed: int | None, settings: dict[str, Any]) -> Any:
    if not str(gymnasium.spec(id).vector_entry_point).startswith(FlightVectorEnv.__module__):
        raise InputError(f"{id} is not one of quadc's environments, or from quadc.gym.register")
    if "autoreset_mode" in settings:
        raise InputError("autoreset_mode cannot be set: Stable-Baselines3 resets in the same step")
    defaults: dict[str, Any] = {
        "render_mode": "rgb_array",
        "autoreset_mode": AutoresetMode.SAME_STEP,
    }
    envs = gymnasium.make_vec(id, count, **defaults | settings)
    assert isinstance(envs, FlightVectorEnv)
    adapter = FlightVecEnv(envs)
    if seed is not None:
        adapter.seed(seed)
    return VecMonitor(adapter)


class FlightVecEnv(VecEnv):  # type: ignore[misc]
    """Its environments are rows of one batch, so they share their attributes and methods."""

    def __init__(self, envs: FlightVectorEnv) -> None:
        self._envs, self.task, self.policy_interface = envs, envs.task, envs.policy_interface
        self.policy_vehicle = envs.policy_vehicle
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata["render_fps"]

    @property
    def batch(self) -> Batch:
        return self._envs.batch

    def reset(self) -> Bits:
        options = {name: value for each in self._options for name, value in each.items()}
        observations, _ = self._envs.reset(seed=self._seeds[0], options=options)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Bits) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Bits, Bits, Bits, list[Info]]:
        observations, rewards, terminated, truncated, info = self._envs.step(self._actions)
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        has_ended = terminated | truncated
        for row in np.flatnonzero(has_ended):
            infos[row]["terminal_observation"] = info["final_obs"][row].copy()
            infos[row]["TimeLimit.truncated"] = not terminated[row]
        return observations, rewards, has_ended, infos

    def close(self) -> None:
        self._envs.close()

    def get_images(self) -> list[Bits]:
        return [self._envs.picture(row) for row in range(min(self.num_envs, _MOST_PICTURES))]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._require_all(indices, f"set {attr_name}")
        setattr(self._envs, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **keys: Any
    ) -> list[Any]:
        self._require_all(indices, f"call {method_name}")
        return [getattr(self._envs, method_name)(*args, **keys)] * int(self.num_envs)

    def _require_all(self, indices: Any, deed: str) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError(f"the environments are one batch, so you can only {deed} for them all")

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
