"""TinyMPC, from its makers' package, set up for the onboard MPC's problems.

It is given every advantage that we know of: float, `-O3` with fused multiply-add, a cache worked
out in double on the host, no residuals, and states so scaled that its penalty on them, which no
bound here needs, does not slow it.
"""

import re
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.linalg import solve_discrete_are

from benchmarks.mpc.problems import Plant
from benchmarks.mpc.solvers import HERE, Solver
from quadc.control.laws.mpc_program import Program
from quadc.support.arguments import Floats

VERSION = "0.0.8"
_EMBEDDED = f"tinympc-{VERSION}/src/tinympc/codegen/codegen_src"  # what its code generator exports
_SCALE = 1e-4  # of the states
_FLAGS = ("-std=c++17", "-O3", "-DNDEBUG", "-fno-exceptions", "-fno-rtti", "-ffunction-sections")


def fetched(folder: Path) -> Path | None:
    """Its sources, in float and without printing; or None if pip cannot get them."""
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", "tinympc"]
    if subprocess.run([*pip, "-d", folder, f"tinympc=={VERSION}"], capture_output=True).returncode:
        return None
    with tarfile.open(folder / f"tinympc-{VERSION}.tar.gz") as archive:
        for member in archive:
            path = folder / member.name
            if path.resolve().is_relative_to(folder.resolve() / _EMBEDDED) and member.isfile():
                path.parent.mkdir(parents=True, exist_ok=True)
                if file := archive.extractfile(member):
                    path.write_bytes(file.read())
    for name, old, new in (
        ("types.hpp", "typedef double tinytype", "typedef float tinytype"),
        ("admm.cpp", r".*(<iostream>|std::cout).*", ""),
    ):
        path = folder / _EMBEDDED / "tinympc" / name
        path.write_text(re.sub(old, new, path.read_text("utf-8")), "utf-8")
    return folder / _EMBEDDED


def as_it_solves(program: Program, rho: float) -> Program:
    """The program to whose optimum it converges: its terminal cost is that of weights with rho
    added. Requires an orthogonal `to_rotors`, as a symmetric vehicle has."""
    modes = []
    for mode in program.modes:
        penalty = rho * _SCALE**2 * np.eye(len(mode.a))
        cached = solve_discrete_are(mode.a, mode.b, mode.q + penalty, [[mode.r + rho]])
        modes.append(replace(mode, terminal=cached - penalty))
    return replace(program, modes=tuple(modes))


def tinympc_solver(sources: Path, program: Program, problems: Floats, rho: float) -> Solver:
    """`program` is from `as_it_solves`."""
    plant = Plant.of(program)
    (size, rotors), horizon = plant.b.shape, program.settings.horizon
    a, b, q, terminal = plant.a, plant.b * _SCALE, plant.q / _SCALE**2, plant.terminal / _SCALE**2
    cost = terminal + rho * np.eye(size)
    inverse = np.linalg.inv(plant.r + rho * np.eye(rotors) + b.T @ cost @ b)
    gain = inverse @ b.T @ cost @ a
    cache = rho, gain, cost, inverse, (a - b @ gain).T, a, b, np.diag(q)

    # It multiplies the last reference by `cost`, and takes only a diagonal weight for the inputs.
    tasks, rows = list(map(plant.task, problems)), []
    for task in tasks:
        last = np.linalg.solve(cost, terminal @ task.states[-1])
        states = _SCALE * np.vstack([task.start, task.states[:-1], last])
        bounds = np.tile(task.low, horizon), np.tile(task.high, horizon)
        rows.append(np.concatenate([states, task.inputs @ plant.r, *bounds], axis=None))
    steady = np.array([task.steady for task in tasks])[:, None]
    return Solver(
        HERE / "tinympc_solver.cpp",
        (*_FLAGS, f"-DSTATES={size}", f"-I{sources}/tinympc", f"-I{sources}/include/Eigen"),
        program,
        np.concatenate([np.ravel(part, order="F") for part in cache]),
        np.array(rows),
        lambda plans: plans.reshape(len(plans), horizon, rotors) + steady,
    )
