"""`quadc train` beside PPO, and a policy's cost on the Cortex-M4F."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import onnxruntime
import torch
from stable_baselines3 import PPO

import quadc
import quadc.gym
from benchmarks.results import Result
from quadc.control import Layer, model_of
from quadc.control.laws.onnx_files import read_policy
from quadc.firmware import building
from quadc.firmware_checks.checking import fly_on_both
from quadc.learning.training.draws import default_ranges
from quadc.support.arguments import Bits

PATIENCE = 25  # PPO gets so many times quadc's time
PPO_ENVS = 256
PPO_SETTINGS: dict[str, Any] = {
    "n_steps": 32,
    "batch_size": 1024,
    "n_epochs": 5,
    "learning_rate": 1e-3,
    "gamma": 0.98,
    "policy_kwargs": {"net_arch": [32, 32], "log_std_init": -1.5},
}


def measure(folder: Path) -> list[Result]:
    file = folder / "policy.onnx"
    seconds = [_seconds_to_train(file) for _ in range(4)]
    ours = min(seconds[1:])
    results = [
        Result("quadc train rp1: seconds on one core", ours, f"first {seconds[0]:.1f}", at_most=5),
        _beside_ppo(file, ours),
    ]
    if missing := building.missing_tool():
        print(f"A policy's instructions were not counted: that needs {missing}.")
        return results
    return [
        *results,
        Result("quadc train's policy: Cortex-M4F instructions", _instructions(file)),
        Result(
            "A 17-64-64-4 policy with tanh: Cortex-M4F instructions",
            _instructions(wide_policy(folder / "wide.onnx")),
            at_most=20_000,
        ),
    ]


def _seconds_to_train(file: Path) -> float:
    def on_one_core() -> None:
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    command = [sys.executable, "-m", "quadc", "train", "rp1", "--out", str(file)]
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, preexec_fn=on_one_core)
    return time.perf_counter() - start


def _error(act: Callable[[Bits], Bits], settings: dict[str, Any]) -> float:
    """The median of 256 draws' RMS distance, in m, from 4 s to 8 s. A lost one's is infinite."""
    envs = gymnasium.make_vec("quadc/Hover-v0", 256, max_episode_steps=1000, **settings)
    observations, _ = envs.reset(seed=12345)
    squares = np.zeros(256)
    for step in range(800):
        observations, _, ended, _, _ = envs.step(act(observations))
        gaps = envs.unwrapped.batch.position - (0, 0, 5)  # type: ignore[attr-defined]
        squares += np.where(ended, np.inf, (gaps**2).sum(axis=1) * (step >= 400))
    return float(np.median(np.sqrt(squares / 400)))


def _beside_ppo(file: Path, ours: float) -> Result:
    """One environment judges both. Only PPO's learning is timed, and all of quadc's command."""
    interface, session = read_policy(file).interface, onnxruntime.InferenceSession(str(file))
    settings = {
        "observation": interface.observation,
        "action_span": interface.span,
        "randomize": default_ranges(quadc.load_vehicle("rp1"), "rotors"),
    }
    goal = _error(lambda seen: session.run(None, {"observation": seen})[0], settings)

    torch.set_num_threads(1)
    envs = quadc.gym.make_sb3_env("quadc/Hover-v0", PPO_ENVS, seed=0, **settings)
    ppo, spent, best = PPO("MlpPolicy", envs, seed=0, **PPO_SETTINGS), 0.0, np.inf
    while best > goal and spent < PATIENCE * ours:
        start = time.perf_counter()
        ppo.learn(200_000, reset_num_timesteps=False)
        spent += time.perf_counter() - start
        best = min(best, _error(lambda seen: ppo.predict(seen, deterministic=True)[0], settings))
    return Result(
        "quadc train: speed-up over PPO to the same error" + ", at the least" * (best > goal),
        spent / ours,
        f"{100 * goal:.1f} cm in {ours:.1f} s; PPO's best is {100 * best:.1f} cm in {spent:.0f} s",
        at_least=5,
    )


def wide_policy(file: Path) -> Path:
    """No onboard observation has just 16 numbers. The weights do not change the work."""
    rng, sizes = np.random.default_rng(0), (17, 64, 64, 4)
    layers = [
        Layer(rng.normal(0, 0.02, (b, a)), rng.normal(0, 0.02, b), "tanh" if b == 64 else "none")
        for a, b in pairwise(sizes)
    ]
    file.write_bytes(model_of(layers).SerializeToString())
    observation = ["position", "velocity", "up", "body_rates", "heading", "target_velocity"]
    quadc.label_policy(file, observation=observation, action="rotors", rate=100)
    return file


def _instructions(file: Path) -> int:
    stack = {"use": "controller/flight_stack", "law": str(file)}
    flight = {"start": {"height": 5}, "duration": 0.2}
    is_same, cost = fly_on_both(flight | {"components": ["sensor/imu", "sensor/mocap", stack]})
    if not is_same:
        raise ArithmeticError(f"the firmware does not fly {file.name} with the host's bits")
    return cost.law_instructions
