"""Trains a hover policy on rotor commands, by the cross-entropy method. It needs the gym extra."""

import time
from typing import Any

import gymnasium
import numpy as np

import quadc.gym  # noqa: F401

POLICIES, EPISODES, GENERATIONS = 512, 4, 50
LEVEL = np.eye(16, dtype=np.float32)[8]  # what a perfect hover observes

# A policy gives a collective and three differences, which these signs share among the rotors.
SIGNS = np.array([[1, 1, 1, 1], [-1, 1, 1, -1], [-1, 1, -1, 1], [-1, -1, 1, 1]], np.float32)


def scores(envs: Any, gains: Any, steps: int, seed: int) -> Any:
    """Each linear policy's mean return, over its share of the vehicles."""
    observations, _ = envs.reset(seed=seed)
    returns, is_flying = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    weights = (gains @ SIGNS).astype(np.float32)
    for _ in range(steps):
        actions = (observations - LEVEL)[:, :12].reshape(len(gains), -1, 12) @ weights
        observations, rewards, terminated, _, _ = envs.step(actions.reshape(-1, 4))
        returns += rewards * is_flying
        is_flying &= ~terminated
    return returns.reshape(len(gains), -1).mean(axis=1)


began, rng = time.perf_counter(), np.random.default_rng(0)
envs = gymnasium.make_vec("quadc/Hover-v0", POLICIES * EPISODES)
mean, spread = np.zeros((12, 4)), np.full((12, 4), 0.05)
for generation in range(GENERATIONS):
    gains = mean + spread * rng.normal(size=(POLICIES, 12, 4))
    found = scores(envs, gains, 100 + 4 * generation, seed=generation)
    best = gains[np.argsort(found)[-POLICIES // 10 :]]
    mean, spread = best.mean(axis=0), np.hypot(best.std(axis=0), 0.01 / (1 + generation / 10))

untrained, trained = scores(envs, np.array([0 * mean, mean]), 500, seed=GENERATIONS)
distance = np.linalg.norm(envs.unwrapped.batch.position - (0, 0, 5), axis=1)  # type: ignore[attr-defined]
print(f"Mean return on new episodes, of 500: untrained {untrained:.0f}, trained {trained:.0f}.")
print(f"The trained policy ends {np.median(distance[envs.num_envs // 2 :]):.3f} m from its target.")
print(f"It took {time.perf_counter() - began:.0f} s.")
