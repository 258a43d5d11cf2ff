"""The onboard MPC's model and weights, derived for a vehicle."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from typing import Any

import numpy as np

from quadc.binding import fields as core_fields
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
_INSTRUCTIONS = 145_000  # on a Cortex-M4F, for a whole call of the law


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
    inertia: Floats
    drag: float  # 1/s
    braking: tuple[float, ...]  # rad/s^2, about each axis
    idle_weight: float = 1.0  # as a mode's r, for the rest of v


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
    values["iterations"] = values["iterations"] or _affordable(values["horizon"], rotors)
    return Settings(**values)


def _affordable(horizon: int, rotors: int) -> int:
    """The iterations that fit the budget, but at least 3. The costs are fitted to counts in float32
    with GCC 12, while a minimum-snap route is joined, when the look-ahead is dearest."""
    before = horizon * (1750 + 53 * horizon + 90 * rotors)
    each = horizon * (13 * horizon + 6.6 * rotors**2 + 35 * rotors)
    return min(max(int((_INSTRUCTIONS - before) / each), 3), 20)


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
        _inertia_of(vehicle),
        _drag_of(model),
        tuple(braking),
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
    mixer = np.hstack([each["share"], each["torque_share"] @ _inertia_of(model.vehicle)])
    lengths = np.linalg.norm(mixer, axis=0)
    idle = null_space(np.hstack([each["full_thrust"], each["full_torque"]]).T, rcond=1e-12)
    return np.hstack([mixer / lengths, idle]), 1 / lengths


def _inertia_of(vehicle: Vehicle) -> Floats:
    inertia = np.array(vehicle.inertia)
    return inertia if inertia.ndim == 2 else np.diag(inertia)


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
        thrust = rotor.thrust_curve or (rotor.thrust_coefficient or 0, 0, 0)
        torque = rotor.torque_curve or [(rotor.torque_coefficient or 0) * k for k in thrust]
        if slope := 2 * torque[0] * speed + torque[1]:
            leads.append(rotor.rotor_inertia / slope)
    return max(lags), float(np.median(leads or [0]))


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
