"""Steady flight: the tilt and the rotor speeds at which nothing accelerates."""

from __future__ import annotations

import math
from typing import Any, Protocol

import numpy as np

from quadc.binding._native import State
from quadc.frames import from_euler_state
from quadc.model.constants import Constants
from quadc.model.options import Options
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle

_LINEAR, _ANGULAR = [3, 4, 5], [10, 11, 12]  # the accelerations, in the derivative
_LONGEST_STEP = 0.25  # rad, or share of top speed
_STAGES = 12
_BALANCED = 1e-9  # m/s^2


class Equations(Protocol):
    """What a trim needs of a model."""

    @property
    def vehicle(self) -> Vehicle: ...
    @property
    def constants(self) -> Constants: ...
    @property
    def options(self) -> Options: ...
    def rest(self) -> State: ...
    def state(self, vector: Floats) -> State: ...
    def derivative(self, state: State, command: Floats) -> Floats: ...
    def linearize(
        self, state: Floats, command: Floats, *, attitude_error: bool
    ) -> tuple[Floats, ...]: ...


def steady_flight(
    wide: Equations, velocity: Any, position: Any, yaw: float
) -> tuple[Floats, Floats]:
    """A float64 model's state vector and rotor speeds. Of many answers it finds one near hover."""
    vehicle, world, ground = wide.vehicle, wide.options.world, wide.constants["ground_z"]
    place = arguments.array("position", (0, 0, ground + 1) if position is None else position, (3,))
    if place[2] < ground:
        raise InputError(f"position is below the ground, which is at {ground:g} m")
    speed, heading = arguments.array("velocity", velocity, (3,)), arguments.number("yaw", yaw)
    balance = Balance(wide, place, speed, heading)

    with np.errstate(all="ignore"):
        shares = wide.constants.rotor_speeds("hover_speed") / vehicle.max_speed
        hover = np.array([0, 0, *shares.clip(0.05 * bool(shares.any()), 1)])
        if balance.shortfall(found := solved(balance, hover)):
            found = hover  # far from the hover, the way there is by a rising airspeed
            for part in np.linspace(0, 1, _STAGES + 1)[1:]:
                partly = part * speed + (1 - part) * np.array(world.wind)
                found[2:] = found[2:].clip(0.05, 1)
                found = solved(Balance(wide, place, partly, heading), found)
    vector, speeds = balance.vector(found), found[2:] * vehicle.max_speed
    if shortfall := balance.shortfall(found):
        airspeed = math.dist(speed, world.wind)
        raise InputError(
            f"{vehicle.name} cannot hold an airspeed of {airspeed:.4g} m/s: {shortfall}"
        )
    return vector, speeds


def solved(balance: Balance, unknowns: Floats, fastest: float = 1) -> Floats:
    """Gauss-Newton, by the shortest steps. A rotor at 0 or at `fastest` is held there."""
    shares = [[0, fastest]] * (len(unknowns) - 2)
    low, high = np.array([[-np.pi, np.pi], [-np.pi / 2, np.pi / 2], *shares]).T
    for _ in range(50):
        left, slopes = balance.left(unknowns), balance.slopes(unknowns)
        if not np.isfinite([left @ left, slopes.sum()]).all():
            break
        is_free = np.ones(len(unknowns), bool)
        while True:
            step = np.linalg.lstsq(slopes * is_free, -left, rcond=1e-12)[0] * is_free
            is_held = ((unknowns <= low) & (step < 0)) | ((unknowns >= high) & (step > 0))
            if not is_held.any():
                break
            is_free &= ~is_held
        step *= min(1, _LONGEST_STEP / (np.abs(step).max() or 1))
        trials = ((unknowns + step / 2**k).clip(low, high) for k in range(20))
        better = next((u for u in trials if np.square(balance.left(u)).sum() < left @ left), None)
        if better is None:
            break
        unknowns = better
    return unknowns


class Balance:
    """The unknowns are roll, pitch, and each rotor's share of its top speed."""

    def __init__(self, model: Equations, position: Floats, velocity: Floats, yaw: float) -> None:
        self.model, self._top = model, model.vehicle.max_speed
        self._position, self._velocity, self._yaw = position, velocity, yaw
        inertia = np.array(model.vehicle.inertia)
        gyration = np.sqrt(
            (inertia.trace() if inertia.ndim > 1 else inertia.sum()) / model.vehicle.mass
        )
        self._weights = np.repeat([1, gyration], 3)  # so that all six are in m/s^2

    def vector(self, unknowns: Floats) -> Floats:
        euler = [*self._position, *unknowns[:2], self._yaw, *self._velocity, 0, 0, 0]
        fields = from_euler_state(euler) | {"rotor_speeds": unknowns[2:] * self._top}
        return self.model.rest().replace(**fields).vector

    def _rate(self, unknowns: Floats) -> Floats:
        state = self.model.state(self.vector(unknowns))
        return self.model.derivative(state, state.rotor_speeds)

    def left(self, unknowns: Floats) -> Floats:
        accelerations: Floats = self._rate(unknowns)[_LINEAR + _ANGULAR] * self._weights
        return accelerations

    def slopes(self, unknowns: Floats) -> Floats:
        roll, speeds = unknowns[0], unknowns[2:] * self._top
        by_state, by_command = self.model.linearize(
            self.vector(unknowns), speeds, attitude_error=True
        )
        rows = _LINEAR + [row - 1 for row in _ANGULAR]
        turns = np.array([[1, 0], [0, np.cos(roll)], [0, -np.sin(roll)]])  # in the body frame
        by_speed = (by_state[rows, 12:-1] + by_command[rows]) * self._top
        slopes: Floats = np.hstack([by_state[rows, 6:9] @ turns, by_speed]) * self._weights[:, None]
        return slopes

    def shortfall(self, unknowns: Floats) -> str | None:
        """Why the best that was found is not steady."""
        rate, shares = self._rate(unknowns), unknowns[2:]
        if (slows := rate[13:-1] < -1e-6).any():
            return f"its battery cannot drive rotor {np.argmax(slows)} that fast"
        if np.abs(self.left(unknowns)).max() < _BALANCED:
            return None
        if shares.max() > 0.9999:
            return f"rotor {np.argmax(shares)} reaches its max_thrust"
        if axes := self.model.vehicle.uncontrollable_axes:
            return f"its rotors cannot control {' or '.join(axes)}"
        if shares.min() < 0.01:
            return f"rotor {np.argmin(shares)} would have to pull backward"
        return f"{np.abs(self.left(unknowns)).max():.2g} m/s^2 is left over at best"
