"""The vector environments beside the batch that they run on."""

from typing import Any

import gymnasium
import numpy as np

import quadc.gym  # noqa: F401
from benchmarks.results import Contender, Result, best_times
from quadc import Batch, Model, Vehicle

COUNT, STEPS_AN_ACTION = 4096, 10
ACTIONS = 80  # in each timed run, which so includes its share of drawing episodes ahead
SECONDS = 8

FIVE_KEYS = dict.fromkeys(
    ("mass", "inertia", "thrust_coefficient", "torque_coefficient", "motor_time_constant"),
    (0.8, 1.2),
)
EVERYTHING = FIVE_KEYS | {
    "command_delay": {"add": (0, 0.01)},
    "center_of_mass": {"add": (-0.003, 0.003), "each": True},
    "drag_linear": {"add": (0, 0.2)},
    "wind": {"add": (-2, 2)},
    "push": {"velocity": 0.5, "body_rates": 1.0, "every": 2.0},
    "noise": {"position": 0.002, "velocity": 0.02, "up": 0.005, "body_rates": 0.02},
}
# The environment, what it draws, and its target.
CASES: dict[str, tuple[str, Any, float | None]] = {
    "quadc/Hover-v0": ("quadc/Hover-v0", None, 0.5),
    "quadc/Track-v0": ("quadc/Track-v0", None, 0.5),
    "quadc/Hover-v0 with five keys drawn every episode": ("quadc/Hover-v0", FIVE_KEYS, 0.4),
    "quadc/Hover-v0 with delay, wind, pushes and noise too": ("quadc/Hover-v0", EVERYTHING, None),
    "quadc/Race-v0": ("quadc/Race-v0", None, None),
}


def _environment(name: str, randomize: Any, vehicle: Vehicle, resets: list[float]) -> Contender:
    """Random actions, so that episodes keep ending. They are first given time to spread out."""
    settings = {"vehicle": vehicle, "steps_per_action": STEPS_AN_ACTION, "randomize": randomize}
    envs = gymnasium.make_vec(name, COUNT, **settings)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, (20, COUNT, 4)).astype(np.float32)
    turns = list(actions) * (ACTIONS // len(actions))
    for _ in range(4):
        ended: list[Any] = [envs.step(action)[2].sum() for action in turns]
    resets.append(float(np.mean(ended)))
    return Contender(lambda: sum(envs.step(action) is not None for action in turns))


def _batch(vehicle: Vehicle) -> Contender:
    batch, start = Batch(vehicle, COUNT), Model(vehicle, "float32").hover((0, 0, 100))
    commands = np.tile(1.01 * vehicle.hover_speed, (COUNT, 1)).astype(np.float32)

    def run() -> int:
        for _ in range(ACTIONS):
            batch.step(commands, 0.001, STEPS_AN_ACTION)
        return ACTIONS

    return Contender(run, before=lambda: batch.reset(start))


def measure(vehicle: Vehicle) -> list[Result]:
    resets = list[float]()
    contenders = {
        case: _environment(name, randomize, vehicle, resets)
        for case, (name, randomize, _) in CASES.items()
    }
    times = best_times(contenders | {"batch": _batch(vehicle)}, SECONDS)
    return [
        Result(
            f"{case}, {COUNT:,} vehicles: rate over the raw batch's",
            times["batch"] / times[case],
            f"{1e-6 * COUNT / times[case]:.1f} million actions/s, {count:.0f} resets a step",
            at_least=target,
        )
        for (case, (_, _, target)), count in zip(CASES.items(), resets, strict=True)
    ]
