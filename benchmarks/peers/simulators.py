"""Crazyflow and RotorPy, where they are installed. Each flies its own Crazyflie by rotor speeds.

They run in a process of their own, since Crazyflow must set SciPy up before anything imports it.
"""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.peers.contenders import BATCH_SIZE, DT, from_python, in_batch
from benchmarks.results import Contender, Result, best_times
from quadc import Model, Vehicle

SECONDS = 6
HEIGHT = 1000.0  # m


def _crazyflow(count: int, integrator: str, calls: int, steps: int) -> Contender:
    import crazyflow
    import jax

    sim = crazyflow.Sim(count, control="rotor_vel", integrator=integrator, freq=round(1 / DT))
    sim.rotor_vel_control(np.full((count, 1, 4), 20_000, np.float32))  # rpm, a climb

    def run() -> int:
        for _ in range(calls):
            sim.step(steps)
        jax.block_until_ready(sim.data)
        return calls * steps * count

    return Contender(run)


def _rotorpy_start(params: dict[str, Any]) -> dict[str, Any]:
    speed = 1.05 * np.sqrt(params["mass"] * 9.81 / 4 / params["k_eta"])
    start = {"x": (0, 0, HEIGHT), "v": (1, -2, 0.5), "q": (0, 0, 0, 1), "w": (0.1, 0.2, 0.3)}
    start |= {"wind": (0, 0, 0), "rotor_speeds": (speed,) * 4}
    return {name: np.array(values, float) for name, values in start.items()}


def _stepping(vehicle: Any, start: dict[str, Any], calls: int, count: int) -> Contender:
    command = {"cmd_motor_speeds": start["rotor_speeds"]}

    def run() -> int:
        state = start
        for _ in range(calls):
            state = vehicle.step(state, command, DT)
        return calls * count

    return Contender(run)


def _rotorpy() -> dict[str, Contender]:
    from rotorpy.vehicles import multirotor
    from rotorpy.vehicles.crazyflie_params import quad_params

    start = _rotorpy_start(quad_params)
    found = {
        "one, float64, RK45": _stepping(multirotor.Multirotor(quad_params, start), start, 10, 1)
    }
    if all(map(find_spec, ("torch", "torchdiffeq", "roma"))):
        import torch

        cpu = torch.device("cpu")
        starts = {name: torch.tensor(np.tile(row, (BATCH_SIZE, 1))) for name, row in start.items()}
        params = multirotor.BatchedMultirotorParams([quad_params] * BATCH_SIZE, BATCH_SIZE, cpu)
        batch = multirotor.BatchedMultirotor(params, BATCH_SIZE, starts, cpu, integrator="rk4")
        found["batch, float64, RK4"] = _stepping(batch, starts, 2, BATCH_SIZE)
    return found


def _beside(package: str, vehicle: Vehicle) -> list[Result]:
    if package == "crazyflow":
        theirs = {
            "one, float32, RK4": _crazyflow(1, "rk4", calls=100, steps=1),
            "batch, float32, RK4": _crazyflow(BATCH_SIZE, "rk4", calls=1, steps=10),
            "batch, float32, Euler": _crazyflow(BATCH_SIZE, "euler", calls=1, steps=10),
        }
    else:
        theirs = _rotorpy()
    for contender in theirs.values():
        contender.run()  # which compiles it
    ours = {"Model.step": from_python(Model(vehicle)), "Batch.step": in_batch(vehicle, calls=20)}
    times = best_times(theirs | ours, SECONDS)

    def beside(name: str) -> Result:
        own = "Batch.step" if name.startswith("batch") else "Model.step"
        detail = f"{times[name] * 1e9:,.0f} ns / {times[own] * 1e9:,.1f} ns"
        title = f"{own}: rate over {package} {version(package)}'s ({name})"
        return Result(title, times[name] / times[own], detail)

    return [beside(name) for name in theirs]


def measure(vehicle: Vehicle, folder: Path) -> list[Result]:
    results = []
    for package in ("crazyflow", "rotorpy"):
        if find_spec(package):
            spawn = multiprocessing.get_context("spawn")
            with ProcessPoolExecutor(1, spawn, os.chdir, (folder,)) as process:  # for their logs
                results += process.submit(_beside, package, vehicle).result()
        else:
            print(f"{package} was not measured: it is not installed.")
    return results
