"""Works out, on the host, all of the onboard MPC that does not depend on the state.

`core/laws/mpc.c` is the law, and `mpc_solver.h` beside it states the program.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import cache, lru_cache
from typing import Any

import numpy as np

from quadc.binding import fields as core_fields
from quadc.control.laws.law import Derived, Law, own_text
from quadc.control.lqr import is_stable
from quadc.model import Model
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle
from quadc.world import World

RATE = 100.0  # Hz
MODES = ("lift", "roll", "pitch", "yaw")
ORDERS = 4  # of a reference: position to jerk

_PRIORITIES = (0.5, 1.0, 1.0, 0.25)  # what a mode's shortfall costs, where the limits force one
_OMITTED_DELAY, _LONGER_LAG = 0.008, 1.5  # what the derived weights must bear, as the cascade does
_BRAKING = 0.7  # of the torque that a hover leaves, on which a turn may count
_RELAXATION, _RHO = 1.7, 2.0
_INSTRUCTIONS = 100_000  # on a Cortex-M4F, that the derived iterations may take


@dataclass(frozen=True)
class Settings:
    """Each weight is a factor on the one that is derived for the vehicle."""

    horizon: int = 16
    step: float = 0.025
    iterations: int = 0
    position_weight: float = 1.0
    velocity_weight: float = 1.0
    tilt_weight: float = 1.0
    rate_weight: float = 1.0
    yaw_weight: float = 1.0
    command_weight: float = 1.0


@dataclass(frozen=True)
class Mode:
    """x' = a x + b v over one step. x is a chain of integrators, and then the lagging input.

    `effect` is the chain's highest derivative for v = 1. The cost is x' q x + r v^2 for each step,
    and x' terminal x at the end. `gain` is the feedback of an endless horizon.
    """

    a: Floats
    b: Floats
    effect: float
    q: Floats
    r: float
    terminal: Floats
    gain: Floats


@dataclass(frozen=True)
class Program:
    """`to_rotors` is the solver's T. `effects` are each mode's, in N or rad/s^2, for v = 1."""

    settings: Settings
    modes: tuple[Mode, ...]
    to_rotors: Floats
    effects: Floats
    mass: float
    drag: float  # 1/s
    braking: tuple[float, ...]  # rad/s^2, about each axis
    top_rates: tuple[float, float]  # rad/s, of tilt and of yaw


class _OnboardMpc(Law):
    def derive(self, model: Model, stack: Mapping[str, Any], given: Mapping[str, Any]) -> Derived:
        return _derived(program_for(model, stack, given))


@cache
def onboard_mpc() -> Law:
    return _OnboardMpc("mpc", own_text("mpc.c"))


def program_for(model: Model, stack: Mapping[str, Any], given: Mapping[str, Any]) -> Program:
    """`stack` has the flight stack's settings, whose bandwidths the derived weights take."""
    vehicle = model.vehicle
    settings = _checked(given, len(vehicle.rotors))
    gravity = max(model.options.gravity(vehicle), 0.1)
    try:
        with np.errstate(all="raise", under="ignore"):
            return _program(vehicle, gravity, tuple(stack.items()), settings)
    except (ArithmeticError, ValueError):  # LinAlgError is one
        raise InputError(f"no MPC holds {vehicle.name} in a hover with these settings") from None


def _checked(given: Mapping[str, Any], rotors: int) -> Settings:
    known = asdict(Settings())
    values = known | {key: given[key] for key in known if given.get(key) is not None}
    for field in fields(Settings):
        value = arguments.number(field.name, values[field.name])
        low, high = {"horizon": (2, 64), "iterations": (1, 1000), "step": (0.002, 0.2)}.get(
            field.name, (1e-4, 1e4)
        )
        if given.get(field.name) is not None and not low <= value <= high:
            raise InputError(f"{field.name} must be from {low:g} to {high:g}, got {value:g}")
        if field.type is int and not value.is_integer():
            raise InputError(f"{field.name} must be a whole number, got {value:g}")
        values[field.name] = int(value) if field.type is int else value
    horizon = values["horizon"]
    each = horizon * (14 * horizon + 7 * rotors**2 + 40 * rotors)  # instructions
    values["iterations"] = values["iterations"] or min(max(_INSTRUCTIONS // each, 3), 20)
    return Settings(**values)


@lru_cache(maxsize=64)
def _program(
    vehicle: Vehicle, gravity: float, stack_items: tuple[tuple[str, Any], ...], settings: Settings
) -> Program:
    stack, model = dict(stack_items), Model(vehicle, world=World(gravity=gravity))
    to_rotors, effects = _modes_of(model)
    lag, lead = _lag_and_lead(model)
    delay = vehicle.command_delay + stack["gyro_delay"]
    rates = [p / (1 + d) for p, d in zip(stack["rate_p"], stack["rate_d"], strict=True)]
    outer = [1.5 * stack["position_p"], stack["velocity_p"], stack["tilt_p"]]
    climb = max(stack["velocity_p"], min(0.35 / (lag + delay), 1.5))
    factors = (
        settings.position_weight,
        settings.velocity_weight,
        settings.tilt_weight,
        settings.rate_weight,
    )
    chains = (
        (effects[0] / stack["mass"], 0.0, [0.6 * climb, 1.2 * climb], factors[:2]),
        (effects[1] * gravity, 0.0, [*outer, rates[0]], factors),
        (effects[2] * gravity, 0.0, [*outer, rates[1]], factors),
        (effects[3], lead, [stack["yaw_p"], rates[2]], [settings.yaw_weight] * 2),
    )
    modes = []
    for (effect, own_lead, poles, own_factors), priority in zip(chains, _PRIORITIES, strict=True):
        chain = _Chain(len(poles), effect, lag, own_lead, delay)
        weights = chain.weights_for(poles, settings.step) * own_factors / settings.command_weight
        modes.append(chain.mode(weights, settings.step, priority))
    hover = to_rotors[:, 0] * stack["mass"] * gravity / effects[0]
    spare = np.maximum(np.minimum(hover, 1 - hover), 0.02)
    braking = _BRAKING * effects[1:] / (np.abs(to_rotors[:, 1:4].T) / spare).max(axis=1)
    return Program(
        settings,
        tuple(modes),
        to_rotors,
        effects,
        stack["mass"],
        _drag_of(model),
        tuple(braking),
        (stack["max_tilt_rate"], stack["max_yaw_rate"]),
    )


def _modes_of(model: Model) -> tuple[Floats, Floats]:
    """The mixer's columns, in units that make them 1 long, and then those that move nothing."""
    from scipy.linalg import null_space

    values, rotors = (
        model.options.engine.widen(model.constants.effect_bits),
        len(model.vehicle.rotors),
    )
    sizes = [field.size for field in core_fields.ROTOR_EXTRA_CONSTANTS]
    rows = np.split(values[-rotors * sum(sizes) :].reshape(rotors, -1), np.cumsum(sizes)[:-1], 1)
    each = {
        field.name: row for field, row in zip(core_fields.ROTOR_EXTRA_CONSTANTS, rows, strict=True)
    }
    inertia = np.array(model.vehicle.inertia)
    inertia = inertia if inertia.ndim == 2 else np.diag(inertia)
    mixer = np.hstack([each["share"], each["torque_share"] @ inertia])
    lengths = np.linalg.norm(mixer, axis=0)
    idle = null_space(np.hstack([each["full_thrust"], each["full_torque"]]).T, rcond=1e-12)
    return np.hstack([mixer / lengths, idle]), 1 / lengths


def _drag_of(model: Model) -> float:
    """The level deceleration at 1 m/s, well clear of the ground."""
    state = model.hover((0, 0, 1000))
    still, east, north = (
        model.derivative(state.replace(velocity=velocity), state.rotor_speeds)[3:5]
        for velocity in ((0, 0, 0), (1, 0, 0), (0, 1, 0))
    )
    return float(still.sum() - east[0] - north[1]) / 2


def _lag_and_lead(model: Model) -> tuple[float, float]:
    """The slowest rotor's lag; and the time by which the rotors' inertia leads their yaw torque."""
    vehicle = model.vehicle
    lags, leads = [], []
    for rotor, speed in zip(vehicle.rotors, vehicle.hover_speed, strict=True):
        up = rotor.motor_time_constant
        lags.append((up + (rotor.motor_time_constant_down or up)) / 2)
        if slope := 2 * rotor.torque_coefficient * rotor.thrust_coefficient * speed:
            leads.append(rotor.rotor_inertia / slope)
    return max(lags), float(np.median(leads))


@dataclass(frozen=True)
class _Chain:
    """The last of `order` integrators is driven by  effect (f + lead f'),  where f lags v."""

    order: int
    effect: float
    lag: float
    lead: float
    delay: float

    def held_for(self, seconds: float, lag: float) -> tuple[Floats, Floats]:
        from scipy.linalg import expm

        n = self.order
        rates = np.eye(n + 2, k=1)
        rates[n, n:] = -1 / lag, 1 / lag
        rates[n - 1, n:] = self.effect * (np.array([1, 0]) + self.lead * rates[n, n:])
        held = expm(rates * seconds)
        return held[:-1, :-1], held[:-1, -1:]

    def mode(self, weights: Floats, step: float, priority: float = 1.0) -> Mode:
        """The delay counts as more lag, as in the stack's model of the rotors."""
        from scipy.linalg import solve_discrete_are

        a, b = self.held_for(step, self.lag + self.delay)
        q = np.diag([*weights, 0.0])
        terminal = solve_discrete_are(a, b, q, np.eye(1))
        gain = (b.T @ terminal @ a / (1 + b.T @ terminal @ b))[0]
        return Mode(a, b, self.effect, priority * q, priority, priority * terminal, gain)

    def weights_for(self, poles: list[float], step: float) -> Floats:
        """Those that would give these poles with no lag, by the symmetric root locus. The poles
        are then slowed until the loop bears more lag and delay than the vehicle's file has."""
        for slower in 0.85 ** np.arange(30):
            weights: Floats = np.poly(-np.square(slower * np.array(poles)))[:0:-1] / self.effect**2
            if self._bears_errors(self.mode(weights, step).gain):
                return weights
        raise ValueError

    def _bears_errors(self, gain: Floats) -> bool:
        """The feedback sees the stack's model of the lagging input, and not the input itself."""
        tick, n = 0.002, self.order
        waits = round((self.delay + _OMITTED_DELAY + 0.5 / RATE) / tick)
        a, b = self.held_for(tick, _LONGER_LAG * self.lag)
        pull = 1 - np.exp(-tick / (self.lag + self.delay))
        modelled = np.append(np.append(-pull * gain[:n], 0), 1 - pull - pull * gain[n])
        a = np.vstack([np.hstack([a, np.zeros((n + 1, 1))]), modelled])
        return is_stable(a, np.vstack([b, 0]), np.insert(gain, n, 0)[None], waits)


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
    response, weights = np.vstack(by_input), block_diag(*[mode.q] * (horizon - 1), mode.terminal)
    curvature = response.T @ weights @ response + mode.r * np.eye(horizon)
    slope = response.T @ weights @ np.vstack(errors) - mode.r * inputs
    return curvature, -np.linalg.solve(curvature, slope)


def solver_tables(program: Program) -> Floats:
    """The solver's `mpc_matrices`."""
    horizon, to_rotors = program.settings.horizon, program.to_rotors
    norm = np.linalg.norm(to_rotors, 2) ** 2
    rho, blocks = (
        _RHO * norm,
        [_condensed(m, horizon, program.settings.step) for m in program.modes],
    )
    smoothing = [rho * np.linalg.inv(h + rho * np.eye(horizon)) for h, _ in blocks]
    parts = (
        [optimum.T for _, optimum in blocks],
        smoothing,
        rho / (1 + rho),
        to_rotors,
        to_rotors.T / norm,
    )
    return np.concatenate([np.ravel(part) for part in parts])


def _derived(program: Program) -> Derived:
    settings, (lift, roll, pitch, yaw) = program.settings, program.modes
    level = (roll.gain + pitch.gain) / 2
    speed_gains = np.array([level[1] / level[2]] * 2 + [lift.gain[1] * lift.effect / (1 + lift.gain[2])])
    own = (
        np.linalg.inv(program.to_rotors)[: len(MODES)],
        1 / program.effects,
        1 / program.mass,
        [level[0] / level[1]] * 2 + [lift.gain[0] / lift.gain[1]],
        speed_gains,
        1 / speed_gains,
        (level[2] / level[3], min(program.braking[:2]), program.top_rates[0]),
        (yaw.gain[0] / yaw.gain[1], program.braking[2], program.top_rates[1]),
        program.drag,
    )
    tables = np.concatenate([solver_tables(program), *map(np.ravel, own)])
    macros = {
        "HORIZON": settings.horizon,
        "ITERATIONS": settings.iterations,
        "STEP": settings.step,
        "RATE": RATE,
        "RELAXATION": _RELAXATION,
    }
    return Derived(
        {f"MPC_{name}": value for name, value in macros.items()}, tables, asdict(settings)
    )
