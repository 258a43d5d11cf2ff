"""Works out, on the host, all of the onboard MPC that does not depend on the state.

`core/laws/mpc.c` is the law, and `mpc_solver.h` beside it states the program.
"""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from quadc.control.laws.law import Derived, Law, own_text
from quadc.control.laws.mpc_program import MODES, ORDERS, RATE, Mode, Program, program_for
from quadc.model import Model
from quadc.support.arguments import Floats

# Of a scan on problems from hard flights, these left the least error in the first command.
RELAXATION, _RHO = 1.8, 1.75


class _OnboardMpc(Law):
    def derive(self, model: Model, stack: Mapping[str, Any], given: Mapping[str, Any]) -> Derived:
        return _derived(program_for(model, stack, given))


@cache
def onboard_mpc() -> Law:
    return _OnboardMpc("mpc", own_text("mpc.c"))


def _condensed(mode: Mode, horizon: int, step: float) -> tuple[Floats, Floats]:
    """H, and the matrix that gives v* from `given` of the solver's `mpc_problem`."""
    from scipy.linalg import block_diag

    size, columns = len(mode.a), ORDERS + 1 + ORDERS * horizon
    powers = [np.linalg.matrix_power(mode.a, k) for k in range(horizon + 1)]
    by_input, errors = np.zeros((horizon, size, horizon)), np.zeros((horizon, size, columns))
    inputs = np.zeros((horizon, columns))  # that the reference needs, a step early for the lag
    for k in range(horizon):
        by_input[k, :, : k + 1] = np.hstack([powers[k - j] @ mode.b for j in range(k + 1)])
        errors[k][:, [*range(size - 1), ORDERS]] = powers[k + 1]
        errors[k, :-1, ORDERS + 1 + ORDERS * k :][:, : size - 1] = -np.eye(size - 1)
        highest = ORDERS + 1 + ORDERS * min(k, horizon - 2) + size - 2
        inputs[k, [highest, highest + ORDERS]] = np.array([-1, 1]) / (step * mode.effect)
    errors[:, -1] -= inputs
    response, weights = (
        by_input.reshape(-1, horizon),
        block_diag(*[mode.q] * (horizon - 1), mode.terminal),
    )
    curvature = response.T @ weights @ response + mode.r * np.eye(horizon)
    slope = response.T @ weights @ errors.reshape(-1, columns) - mode.r * inputs
    return curvature, -np.linalg.solve(curvature, slope)


def solver_tables(program: Program) -> Floats:
    """The solver's `mpc_matrices`."""
    horizon, to_rotors = program.settings.horizon, program.to_rotors
    norm = np.linalg.norm(to_rotors, 2) ** 2
    rho = _RHO * norm
    blocks = [_condensed(mode, horizon, program.settings.step) for mode in program.modes]
    smoothing = [rho * np.linalg.inv(h + rho * np.eye(horizon)) for h, _ in blocks]
    parts = (
        [optimum.T for _, optimum in blocks],
        smoothing,
        rho / (program.idle_weight + rho),
        to_rotors,
        to_rotors.T / norm,
    )
    return np.concatenate([np.ravel(part) for part in parts])


def _derived(program: Program) -> Derived:
    settings, (lift, roll, pitch, yaw) = program.settings, program.modes
    level = (roll.gain + pitch.gain) / 2
    speed_gains = np.array(
        [level[1] / level[2]] * 2 + [lift.gain[1] * lift.effect / (1 + lift.gain[2])]
    )
    inertia = program.inertia / np.trace(program.inertia)
    own: tuple[Any, ...] = (
        np.linalg.inv(program.to_rotors)[: len(MODES)],
        1 / program.effects,
        1 / program.mass,
        [level[0] / level[1]] * 2 + [lift.gain[0] / lift.gain[1]],
        speed_gains,
        1 / speed_gains,
        (level[2] / level[3], min(program.braking[:2])),
        (yaw.gain[0] / yaw.gain[1], program.braking[2]),
        program.drag,
        inertia,
        np.linalg.inv(inertia),
    )
    tables = np.concatenate([solver_tables(program), *own], axis=None)
    macros = {
        "HORIZON": settings.horizon,
        "ITERATIONS": settings.iterations,
        "STEP": settings.step,
        "RATE": RATE,
        "RELAXATION": RELAXATION,
    }
    return Derived(
        {f"MPC_{name}": value for name, value in macros.items()}, tables, asdict(settings)
    )
