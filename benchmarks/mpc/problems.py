"""Problems recorded from a flight, stated anew in the rotors' shares, and DAQP's optimum.

A problem is the numbers of the solver's `mpc_problem`. Nothing here uses the solver's tables.
"""

import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import daqp
import numpy as np
from scipy.linalg import block_diag

from quadc import FlightStack, Model, Simulation, Vehicle
from quadc.control.laws.mpc_program import MODES, ORDERS, Program, program_for
from quadc.control.laws.onboard_mpc import onboard_mpc
from quadc.support.arguments import Floats

_CONTROL = "static law_command control("
_RECORDER = """#include <stdio.h>
#include <stdlib.h>
static const mpc_problem *recorded(const mpc_problem *p) {
  FILE *file = fopen(getenv("QUADC_MPC_PROBLEMS"), "ab");
  fwrite(p, sizeof *p, 1, file);
  fclose(file);
  return p;
}
#define mpc_solve(m, p, ...) mpc_solve(m, recorded(p), __VA_ARGS__)
"""


def default_program(vehicle: Vehicle) -> Program:
    return program_for(Model(vehicle), FlightStack(vehicle).settings, {})


def hard_flight() -> dict[str, Any]:
    """An upset, and then setpoints that jump in every direction and in yaw."""
    jumps = {0: (20, 0, 75, -2.5), 3: (-20, 10, 45, 0), 4.5: (0, -20, 80, 3)}
    at = {time: [*place, *[0] * 6, yaw] for time, (*place, yaw) in jumps.items()}
    mission = [{"at": 1.5}, "offboard"]
    components = [
        {"use": "controller/schedule", "signal": "pilot/setpoint", "at": at},
        {"use": "controller/flight_stack", "truth": True, "law": "mpc", "mission": mission},
    ]
    upset = {"euler": (0.6, 0.3, 1), "body_rates": (-3, 4, 2), "velocity": (3, 0, -2)}
    return {"start": {"height": 60, **upset}, "duration": 6, "components": components}


def recorded_problems(vehicle: Vehicle) -> Floats:
    """Each that the law solves in `hard_flight`, in order."""
    law = onboard_mpc()
    law = replace(law, text=law.text.replace(_CONTROL, _RECORDER + _CONTROL))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "problems")
        with (
            mock.patch.dict(os.environ, QUADC_MPC_PROBLEMS=str(path)),
            mock.patch("quadc.control.laws.choosing.onboard_mpc", return_value=law),
        ):
            Simulation(hard_flight(), vehicle=vehicle).run()
        numbers = np.fromfile(path, np.float32).astype(float)
    given = ORDERS + 1 + ORDERS * default_program(vehicle).settings.horizon
    return numbers.reshape(-1, len(MODES) * (given + 1) + 2 * len(vehicle.rotors))


class Task(NamedTuple):
    """An input u is the rotors' shares less `steady`. Each row of `states` follows one of `inputs`,
    and both are references."""

    start: Floats
    states: Floats
    inputs: Floats
    low: Floats
    high: Floats
    steady: Floats


@dataclass(frozen=True)
class Plant:
    """x' = a x + b u, at a cost of  x' q x + u' r u  a step, and  x' terminal x  at the end."""

    program: Program
    a: Floats
    b: Floats
    q: Floats
    r: Floats
    terminal: Floats

    @classmethod
    def of(cls, program: Program) -> "Plant":
        modes, to_modes = program.modes, np.linalg.inv(program.to_rotors)
        a, b, q, terminal = (
            block_diag(*[getattr(mode, name) for mode in modes])
            for name in ("a", "b", "q", "terminal")
        )
        r = [mode.r for mode in modes] + [program.idle_weight] * (len(to_modes) - len(modes))
        return cls(program, a, b @ to_modes[: len(modes)], q, to_modes.T * r @ to_modes, terminal)

    def task(self, problem: Floats) -> Task:
        settings, to_rotors = self.program.settings, self.program.to_rotors[:, : len(MODES)]
        given, steady, least, most = np.split(
            problem,
            np.cumsum([len(problem), len(MODES), len(to_rotors)]) - len(MODES) - 2 * len(to_rotors),
        )
        starts, states, inputs = [], [], []
        for mode, own in zip(self.program.modes, given.reshape(len(MODES), -1), strict=True):
            order = len(mode.a) - 1
            chain = own[ORDERS + 1 :].reshape(-1, ORDERS)[:, :order]
            needed = np.diff(chain[:, -1]) / (settings.step * mode.effect)
            inputs.append(np.append(needed, needed[-1]))
            starts += [*own[:order], own[ORDERS]]
            states += [*chain.T, inputs[-1]]
        held = to_rotors @ steady
        shares = (to_rotors @ inputs).T
        return Task(np.array(starts), np.transpose(states), shares, least - held, most - held, held)

    def optima(self, problems: Floats) -> Floats:
        """By DAQP: each rotor's share, for each problem and step."""
        horizon, (size, rotors) = self.program.settings.horizon, self.b.shape
        state = np.eye(size, size + horizon * rotors)  # as a function of the start and the inputs
        rows = []
        for k in range(horizon):
            state = self.a @ state + self.b @ np.eye(rotors, state.shape[1], size + k * rotors)
            rows.append(state)
        free, forced = np.hsplit(np.vstack(rows), [size])
        weighted = forced.T @ block_diag(*[self.q] * (horizon - 1), self.terminal)
        effort = np.kron(np.eye(horizon), self.r)
        hessian, no_rows = weighted @ forced + effort, np.zeros((0, horizon * rotors))
        plans = []
        for task in map(self.task, problems):
            slope = weighted @ (free @ task.start - task.states.ravel())
            slope -= effort @ task.inputs.ravel()
            high, low = np.tile(task.high, horizon), np.tile(task.low, horizon)
            sense = np.zeros(len(low), np.intc)
            plan, _, outcome, _ = daqp.solve(
                hessian, slope, no_rows, high, low, sense, primal_tol=1e-10
            )
            if outcome != 1:
                raise ArithmeticError(f"DAQP ended with the flag {outcome}")
            plans.append(plan.reshape(horizon, rotors) + task.steady)
        return np.array(plans)


def binds(problems: Floats, optima: Floats) -> Any:
    """Whether each problem's optimum is at a limit anywhere."""
    least, most = np.split(problems[:, None, -2 * optima.shape[2] :], 2, axis=2)
    return (np.minimum(optima - least, most - optima) < 1e-9).any(axis=(1, 2))


def command_error(plans: Floats, optima: Floats) -> float:
    """The RMS error of the first step, which is the one that is flown, in shares of full thrust."""
    return float(np.sqrt(np.mean((plans - optima)[:, 0] ** 2)))
