"""Importing this registers `quadc/Hover-v0`, `quadc/Track-v0` and `quadc/Race-v0`."""

from typing import Any

from quadc.support.optional import how_to_install

try:
    import gymnasium
except ImportError as error:
    raise ImportError(f"quadc.gym {how_to_install('gymnasium', 'gym')}") from error

from quadc.learning.tasks import Flights, Hover, Race, Task, Track
from quadc.support import arguments
from quadc.support.errors import InputError, shown

__all__ = ["Flights", "Hover", "Race", "Task", "Track", "make_sb3_env", "register"]


def register(
    id: str, task: Task | type[Task], max_episode_steps: int = 500, **settings: Any
) -> None:
    """Let `gymnasium.make` and `make_vec` make this task, with these settings as its defaults."""
    if not (isinstance(task, Task) or (isinstance(task, type) and issubclass(task, Task))):
        raise InputError(f"task must be a quadc.gym.Task or a class of one, got {shown(task)}")
    _register(id, task, max_episode_steps, settings)


def _register(id: str, task: Any, longest: int, settings: dict[str, Any]) -> None:
    gymnasium.register(
        id,
        entry_point="quadc.gym.environments:FlightEnv",
        vector_entry_point="quadc.gym.environments:FlightVectorEnv",
        max_episode_steps=arguments.whole_number("max_episode_steps", longest, 1, 2**31 - 2),
        kwargs={"task": task, **settings},
    )


def make_sb3_env(id: str, n_envs: int = 1, seed: int | None = None, **settings: Any) -> Any:
    """The native vector environment as a Stable-Baselines3 `VecEnv`, inside a `VecMonitor`."""
    try:
        from quadc.gym.stable_baselines import monitored
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "stable_baselines3":
            raise
        raise InputError("make_sb3_env needs the package stable-baselines3. Install it.") from error
    return monitored(id, n_envs, seed, settings)


# By name, so that their specs can be written as JSON.
for _name, _longest in (("Hover", 500), ("Track", 500), ("Race", 3000)):
    _register(f"quadc/{_name}-v0", _name.lower(), _longest, {})
