"""Importing this registers `quadc/Hover-v0` and `quadc/Track-v0` with Gymnasium."""

from quadc.support.optional import how_to_install

try:
    import gymnasium
except ImportError as error:
    raise ImportError(f"quadc.gym {how_to_install('gymnasium', 'gym')}") from error

__all__: list[str] = []

for _name in ("Hover", "Track"):
    gymnasium.register(
        f"quadc/{_name}-v0",
        entry_point="quadc.gym.environments:FlightEnv",
        vector_entry_point="quadc.gym.environments:FlightVectorEnv",
        max_episode_steps=500,
        kwargs={"task": _name.lower()},
    )
