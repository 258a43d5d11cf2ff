"""A linear-quadratic regulator's gain for hover. `core/control/state_feedback.h` applies it."""

import math
from dataclasses import dataclass

import numpy as np

from quadc import frames
from quadc.control.authority import check_controllable
from quadc.model import Model
from quadc.model.jacobians import MAX_STEPS
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.world import World

USUAL_RATE = 500.0  # Hz
_ALOFT = 1000.0  # m, clear of the ground's effect
_STEEPEST = 0.6  # rad: the tilt that a distant goal may ask for


@dataclass(frozen=True)
class Weights:
    """Of the squares of errors in SI. A command's is its share of the mean hover speed."""

    position: float = 4.0
    velocity: float = 1.0
    attitude: float = 1.0
    body_rates: float = 0.05
    command: float = 10.0


@dataclass(frozen=True)
class Regulator:
    """`gain` has a row for each rotor. `reach` is the furthest that it takes a goal to be, in m."""

    gain: Floats
    attitude: Floats
    speeds: Floats
    rate: float
    reach: float


@np.errstate(all="ignore")  # what overflows is refused at the end
def design_regulator(
    model: Model, weights: Weights = Weights(), rate: float = USUAL_RATE
) -> Regulator:
    """For calm air. Commands are made dearer until the loop bears 1.5 times the vehicle's delay."""
    from scipy.linalg import solve_discrete_are

    check_controllable(model, "LQR")
    vehicle, gravity = model.vehicle, model.options.gravity(model.vehicle)
    calm = Model(vehicle, world=World(gravity=gravity, ground_z=0))
    hover, speeds = calm.trim(position=(0, 0, _ALOFT))
    refusal = f"no LQR holds {vehicle.name} in a hover with these weights at {rate:g} Hz"
    if 1 / rate > MAX_STEPS * calm.limits.max_dt:
        raise InputError(f"{refusal}: its steps can be only {calm.limits.max_dt:.3g} s long")
    steps = math.ceil(1 / rate / calm.limits.max_dt)
    a, b = calm.linearize(hover, speeds, 1 / rate / steps, steps, attitude_error=True)

    # The law has position and velocity in the body frame. Speeds are scaled for the solver.
    unit, rotors = speeds.mean(), len(speeds)
    scale = np.diag([1.0] * 12 + [1 / unit] * rotors) if unit else np.eye(12 + rotors)
    scale[:3, :3] = scale[3:6, 3:6] = frames.body_velocity(hover.attitude, np.eye(3)).T
    a, b = scale @ a[:-1, :-1] @ np.linalg.inv(scale), scale @ b[:-1] * unit
    parts = weights.position, weights.velocity, weights.attitude, weights.body_rates
    q = np.diag([*np.repeat(parts, 3), *[0] * rotors])

    delay = math.ceil(1.5 * vehicle.command_delay * rate)
    for dearer in 4.0 ** np.arange(12):
        r = dearer * weights.command * np.eye(rotors)
        try:
            cost = solve_discrete_are(a, b, q, r)
            gain = np.linalg.solve(r + b.T @ cost @ b, b.T @ cost @ a)
            holds = is_stable(a, b, gain, delay)
        except ValueError:
            break
        if holds:
            reach = _STEEPEST * np.linalg.norm(gain[:, 6:8]) / np.linalg.norm(gain[:, :2])
            return Regulator(unit * gain @ scale, hover.attitude, speeds, rate, float(reach))
    raise InputError(refusal)


def is_stable(a: Floats, b: Floats, gain: Floats, delay: int) -> bool:
    """With commands that wait so many turns. A long wait is taken in fewer, longer turns."""
    size, rotors = b.shape
    stride = max(1, delay // 16)
    b = sum((np.linalg.matrix_power(a, k) @ b for k in range(1, stride)), b)
    a, waiting = np.linalg.matrix_power(a, stride), rotors * math.ceil(delay / stride)
    loop = np.eye(size + waiting, k=rotors)
    loop[:size] = np.hstack([a, b, np.zeros((size, waiting - rotors))]) if waiting else a - b @ gain
    if waiting:
        loop[-rotors:, :size] = -gain
    return bool(np.abs(np.linalg.eigvals(loop)).max() < 1)
