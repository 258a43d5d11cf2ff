"""Nonlinear model-predictive control by real-time iteration.

Each turn linearises the model along the last plan, and solves one quadratic program for the change
in every command, within the rotors' limits. Multiple shooting gives each node its own state; those
are then eliminated, which leaves a small dense program for DAQP.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from quadc.binding import _native
from quadc.model import Model
from quadc.support.arguments import Bits, Floats
from quadc.support.errors import InputError

_POSITION, _VELOCITY, _ATTITUDE, _RATES = slice(0, 3), slice(3, 6), slice(6, 10), slice(10, 13)
_SPEEDS = slice(13, -1)

_FIRST_ITERATIONS = 8
_DAMPING = 0.02  # the weight on changing the plan, which keeps to where the linearisation holds
_REACH = 0.5  # m: a larger error counts as this much, so that no distance asks for a somersault
_IDLE = 0.15  # of hover speed; at 0, thrust has no slope and a rotor would never start again
_RIGHTING = 300.0  # the weight on tilt while upside down, where cutting the thrust is a local best
_AT_THE_END = 5.0  # the last node counts this many times more
_DISTURBANCE_LAG = 0.25  # s


@dataclass(frozen=True)
class Weights:
    """Of the squares of errors in SI. `command` is on its change, as a share of hover speed."""

    position: float = 100.0
    velocity: float = 2.0
    attitude: float = 2.0
    body_rates: float = 0.002
    command: float = 0.2


class Planner:
    """`model` is float64. `times` are the nodes', from when a new command takes effect."""

    def __init__(
        self, model: Model, period: float, horizon: float, nodes: int, weights: Weights
    ) -> None:
        from threadpoolctl import ThreadpoolController

        self._libraries = ThreadpoolController()
        self._model, self._period, self._weights = model, period, weights
        self._dt = period / math.ceil(period / model.limits.max_dt - 1e-9)
        self._steps = _intervals(round(period / self._dt), round(horizon / self._dt), nodes)
        self.times = self._dt * np.append(0, np.cumsum(self._steps))
        self._hover, self._top = (
            model.constants.rotor_speeds("hover_speed"),
            model.vehicle.max_speed,
        )
        self._idle = np.minimum(_IDLE * self._hover, self._top / 2)
        self._unit = self._hover.mean() or self._top.mean() / 2

        # Each node counts by the time that it stands for.
        self._shares = np.sqrt(
            self._steps * np.append(np.ones(nodes - 1), _AT_THE_END) / self._steps.mean()
        )
        rotors = len(self._hover)
        changes = np.eye(nodes * rotors) - np.eye(nodes * rotors, k=-rotors)
        self._changes = math.sqrt(weights.command) * changes
        self._smoothing = self._changes.T @ self._changes + _DAMPING * np.eye(nodes * rotors)

        self._states: Floats | None = None
        self._commands = np.tile(np.minimum(self._hover, self._top), (nodes, 1))
        self._expected: Floats | None = None
        self._disturbance = np.zeros(3)  # an acceleration that the model lacks
        self._delay_steps = round(model.vehicle.command_delay / self._dt)
        self._sent: deque[Floats] = deque()
        self.delay = self._delay_steps * self._dt

    def command(self, state: Floats, reference: Floats) -> Floats:
        """`reference` has, for each node, x, y, z and yaw, and then their derivatives."""
        if self._states is None:
            self._sent.extend([state[_SPEEDS]] * (self._delay_steps + 1))
        self._observe(state)
        start = self._after(state, self._delay_steps)
        if is_first := self._states is None:
            self._states = np.tile(start, (len(self.times), 1))
        else:
            self._shift()
        with self._libraries.limit(limits=1):  # at these sizes, threads only wait for each other
            for _ in range(_FIRST_ITERATIONS if is_first else 1):
                self._iterate(start, reference)

        command: Floats = self._commands[0].copy()
        self._sent.extend([command] * self._steps[0])
        self._expected = self._after(state, self._steps[0])
        while len(self._sent) > self._delay_steps + 1:
            self._sent.popleft()
        return command

    def _after(self, state: Floats, steps: int) -> Floats:
        """Under the commands that are already on their way."""
        one_step = np.ones(1, np.int64)
        for step in range(steps):
            _, _, (state,) = self._predict(state[None], self._sent[1 + step][None], one_step)
        return state

    def _observe(self, state: Floats) -> None:
        """What the ground does is no disturbance."""
        if self._expected is not None and state[_VELOCITY].any():
            surprise = (state[_VELOCITY] - self._expected[_VELOCITY]) / self._period
            self._disturbance += surprise.clip(-20, 20) * min(1, self._period / _DISTURBANCE_LAG)

    def _predict(self, states: Floats, commands: Floats, steps: Bits) -> tuple[Floats, ...]:
        clocks = np.zeros((len(states), 2), np.uint64)
        stored = np.column_stack([states, np.zeros(len(states))])  # with no crash
        given = stored, clocks, commands, "speed", None, self._dt, steps
        by_state, by_command, ends = _native.linearize(self._model, *given, False, False)
        seconds = (self._dt * steps)[:, None]
        ends[:, _POSITION] += self._disturbance * seconds**2 / 2
        ends[:, _VELOCITY] += self._disturbance * seconds
        return by_state, by_command, ends

    def _shift(self) -> None:
        """The plan as it stands one turn later."""
        assert self._states is not None
        middles = (self.times[:-1] + self.times[1:]) / 2
        self._states = _resampled(self._states, self.times, self.times + self._period)
        self._commands = _resampled(self._commands, middles, middles + self._period)

    def _iterate(self, start: Floats, reference: Floats) -> None:
        import daqp

        assert self._states is not None
        states, commands, (nodes, rotors) = self._states, self._commands, self._commands.shape
        states[:, _ATTITUDE] /= np.linalg.norm(states[:, _ATTITUDE], axis=1, keepdims=True)
        states[:, _ATTITUDE] *= math.copysign(1, states[0, _ATTITUDE] @ start[_ATTITUDE])
        states[:, _SPEEDS], states[:, -1] = states[:, _SPEEDS].clip(0, self._top), start[-1]
        states[0] = start
        by_state, by_command, ends = self._predict(states[:-1], commands, self._steps)

        # Each node's state = its last column + the others times the commands' changes.
        response = np.zeros((nodes + 1, len(start), nodes * rotors + 1))
        for k in range(nodes):
            np.matmul(by_state[k], response[k], out=response[k + 1])
            response[k + 1, :, k * rotors : (k + 1) * rotors] = by_command[k] * self._unit
            response[k + 1, :, -1] += ends[k] - states[k + 1]
        response[:, :, -1] += states

        errors = self._errors(response[1:], reference, start)
        products = errors.T @ errors
        changes = self._changes @ (commands - self._sent[-1]).ravel() / self._unit
        slope = products[:-1, -1] + self._changes.T @ changes
        low, high = (((limit - commands) / self._unit).ravel() for limit in (self._idle, self._top))
        curvature, free = products[:-1, :-1] + self._smoothing, np.zeros((0, len(slope)))
        if not np.isfinite(products).all():
            raise InputError("the MPC's prediction is not finite")
        change, _, outcome, _ = daqp.solve(
            curvature, slope, free, high, low, np.zeros(len(slope), np.intc)
        )
        if outcome < 0:
            raise InputError(f"the MPC's quadratic program failed, with DAQP's code {outcome}")
        self._states = response @ np.append(change, 1)
        self._commands = (commands + self._unit * change.reshape(nodes, rotors)).clip(0, self._top)

    def _errors(self, response: Floats, reference: Floats, start: Floats) -> Floats:
        """Weighted, in the form of `response`. Each is linear in the state: the heading's is
        2 sin(its error / 2) when level, and the tilt's is from the nearest level quaternion."""
        offset, ahead = start[_POSITION] - reference[0, 0, :3], reference[1:]
        beyond = offset * max(0.0, 1 - _REACH / (float(np.linalg.norm(offset)) or 1))
        half = ahead[:, 0, 3, None, None] / 2
        heading = 2 * (response[:, 9:10] * np.cos(half) - response[:, 6:7] * np.sin(half))
        parts = response[:, :6], response[:, _ATTITUDE], response[:, _RATES], heading
        errors = np.concatenate(parts, axis=1)
        errors[:, :6, -1] -= np.hstack([ahead[:, 0, :3] + beyond, ahead[:, 1, :3]])
        level = start[_ATTITUDE] * (1, 0, 0, 1) + (1e-6, 0, 0, 0)
        errors[:, _ATTITUDE, -1] -= level / np.linalg.norm(level)

        w, righting = self._weights, _RIGHTING * max(0, 1 - 2 * float(level @ level))
        weights = np.repeat(
            [w.position, w.velocity, righting, w.body_rates, w.attitude], [3, 3, 4, 3, 1]
        )
        each = self._shares[:, None] * np.sqrt(weights)
        weighted: Floats = errors * each[:, :, None]
        return weighted.reshape(-1, errors.shape[-1])


def _intervals(first: int, total: int, count: int) -> Floats:
    """Steps from node to node. They grow evenly from one turn's, to fill the horizon."""
    last = max(first, 2 * total / count - first)
    steps: Floats = np.round(np.linspace(first, last, count)).astype(np.int64)
    return steps


def _resampled(rows: Floats, times: Floats, wanted: Floats) -> Floats:
    """Linear between rows; the last one holds."""
    places = np.interp(wanted, times, np.arange(len(times)))
    before = np.minimum(places.astype(int), len(times) - 2)
    result: Floats = rows[before] + (places - before)[:, None] * (rows[before + 1] - rows[before])
    return result
