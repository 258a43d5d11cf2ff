"""A task of one's own: land softly on a moving deck. It needs the gym extra."""

from typing import Any

import gymnasium
import numpy as np

import quadc.gym
from quadc.gym import Flights

DECK = np.array([0, 0, 1.0])  # m, at the start


class Land(quadc.gym.Task):
    observation = ("position", "velocity", "up")

    def start(self, rng: np.random.Generator, count: int) -> dict[str, Any]:
        position = DECK + rng.uniform((-2, -2, 2), (2, 2, 4), (count, 3))
        return {"position": position, "drift": rng.uniform((-1, -1, 0), (1, 1, 0), (count, 3))}

    def target(self, flights: Flights) -> dict[str, Any]:
        drift = flights.memory["drift"]
        return {"position": DECK + drift * flights.time[:, None], "velocity": drift}

    def terminated(self, flights: Flights) -> Any:
        return flights.position[:, 2] < DECK[2] + 0.05

    def reward(self, flights: Flights) -> Any:
        speed = np.linalg.norm(flights.velocity - flights.memory["drift"], axis=1)
        return flights.terminated & (flights.distance < 0.25) & (speed < 0.5)


def policy(observations: Any) -> Any:
    """A PD law stands in for a learned one. It gives the thrust over the weight, and body rates."""
    gap, closing, up = np.split(observations, 3, axis=1)
    force = up + 0.4 * gap + 0.4 * closing
    return np.column_stack([force[:, 2] - 1, -force[:, 1], force[:, 0], 0 * force[:, 0]])


quadc.gym.register("Land-v0", Land, max_episode_steps=600, action="rates", action_span=1.0)
randomize = {"mass": (0.98, 1.15), "command_delay": {"add": (0, 0.01)}}
envs = gymnasium.make_vec("Land-v0", 1024, randomize=randomize)
observations, _ = envs.reset(seed=0)
landings = episodes = 0
for _step in range(1500):
    observations, rewards, terminated, truncated, _ = envs.step(policy(observations))
    landings, episodes = landings + int(rewards.sum()), episodes + (terminated | truncated).sum()
print(f"{landings} of {episodes} episodes ended in a soft landing on the deck.")
