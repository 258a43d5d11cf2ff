"""Refuses logs whose turns follow the commands better in another order than the vehicle's."""

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from quadc.identification.measurements.flight import ROTATION, THRUST, Flight
from quadc.model import Model
from quadc.support.arguments import Floats, Rows
from quadc.vehicle import LAYOUTS, Vehicle, load_vehicle

_LAGS = (0.015, 0.04, 0.09)  # s
_MARGIN = 0.15  # in the sum of three squared correlations
_MOST_TO_PERMUTE = 8
_SLOWEST_COMMANDS = 0.03  # s apart
_STRONGER = 18  # times: far more than a base can be wrong by, and a third of a radian in degrees


def has_slow_commands(flight: Flight) -> bool:
    """Too slow to show the motors' lag, or their torque."""
    return flight.log.series["commands"].period > _SLOWEST_COMMANDS


def shows_rotation(flight: Flight) -> bool:
    """Whether the log has rates, and commands often enough to explain them."""
    return bool(flight.has[ROTATION].all()) and not has_slow_commands(flight)


def check_rotation(flight: Flight, vehicle: Vehicle) -> Floats:
    """Each order is scored by the correlation of its torques with the angular acceleration.

    Returns that of the vehicle's own order, for roll, pitch and yaw.
    """
    if not shows_rotation(flight):
        return np.zeros(3)
    effects, turns = _effects(vehicle), flight.measured[:, ROTATION]
    if not (turns.std(axis=0) > 0).any():
        return np.zeros(3)
    orders = _orders(len(vehicle.rotors))
    thrusts = [_thrusts(flight, vehicle, lag) for lag in _LAGS]
    by_lag = np.array([_correlations(effects, orders, each, turns) for each in thrusts])
    scores = (by_lag * np.abs(by_lag)).sum(axis=2)
    lag, best = np.unravel_index(np.argmax(scores), scores.shape)
    own_lag = int(np.argmax(scores[:, 0]))
    own: Floats = by_lag[own_lag, 0]

    # In acrobatics, gyroscopic moments and the rotors' own inertia can outweigh those torques.
    if scores[lag, best] > scores[own_lag, 0] + _MARGIN or own[2] < -0.5:
        whole = _agreement(flight.modelled(vehicle)[:, ROTATION], turns)
        if whole @ np.abs(whole) > scores[lag, best] and whole.min() > 0:
            return whole
    if scores[lag, best] > max(scores[own_lag, 0] + _MARGIN, 2 * _MARGIN):
        raise flight.log.error(_wrong_order(vehicle, orders[best], by_lag[lag, best], own))
    if own[2] < -0.5:
        raise flight.log.error(
            f"it yaws against its commands (correlation {own[2]:.2f}). Do its rotors spin the "
            f"other way from {vehicle.name}'s, or is the motor order wrong?"
        )
    if flight.motion.turning is None:
        _check_strength(flight, vehicle, thrusts[own_lag] @ effects.T, own)
    return own


def _agreement(modelled: Floats, measured: Floats) -> Floats:
    """The correlation in each column, of values that are about their means."""
    scale = np.sqrt((modelled**2).sum(axis=0) * (measured**2).sum(axis=0))
    correlations: Floats = (modelled * measured).sum(axis=0) / np.maximum(scale, 1e-300)
    return correlations


def _effects(vehicle: Vehicle) -> Floats:
    """(3, rotors): the angular acceleration from each rotor's squared speed."""
    model = Model(vehicle)
    columns = []
    for speeds, top in zip(np.diag(vehicle.max_speed), vehicle.max_speed, strict=True):
        state = model.rest().replace(position=(0, 0, vehicle.ground_z + 1e4), rotor_speeds=speeds)
        columns.append(model.derivative(state, speeds)[10:13] / top**2)
    return np.array(columns).T


def _orders(count: int) -> Rows:
    """For each rotor, the column that drives it. The first order is the vehicle's own."""
    if count <= _MOST_TO_PERMUTE:
        return np.array(list(permutations(range(count))))
    orders = np.tile(np.arange(count), (1 + count * (count - 1) // 2, 1))
    for order, (a, b) in zip(orders[1:], combinations(range(count), 2), strict=True):
        order[[a, b]] = b, a
    return orders


def _thrusts(flight: Flight, vehicle: Vehicle, lag: float) -> Floats:
    """Each rotor's squared speed, about its mean."""
    lagged = load_vehicle(vehicle, motor_time_constant=lag, command_delay=0)
    squares = flight.filtered(flight.replayed(lagged)[2][:, 13:-1] ** 2)
    centred: Floats = squares - squares.mean(axis=0)
    return centred


def _correlations(effects: Floats, orders: Rows, thrusts: Floats, turns: Floats) -> Floats:
    """(orders, 3)."""
    weights = effects[:, np.argsort(orders, axis=1)]  # axis, order, column
    shared = np.einsum("aoc,ca->oa", weights, thrusts.T @ turns)
    spread = np.einsum("aoc,cd,aod->oa", weights, thrusts.T @ thrusts, weights)
    scale = np.sqrt(np.abs(spread) * (turns**2).sum(axis=0))
    correlations: Floats = np.clip(shared / np.maximum(scale, 1e-300), -1, 1)
    return correlations


def _wrong_order(vehicle: Vehicle, order: Sequence[int], best: Floats, own: Floats) -> str:
    def listed(values: Floats) -> str:
        return ", ".join(f"{value:.2f}" for value in values)

    advice = f"List the command columns in the order {', '.join(str(i + 1) for i in order)}"
    if vehicle.layout:
        motors = LAYOUTS[vehicle.layout].split(", ")
        as_logged = ", ".join(motors[rotor] for rotor in np.argsort(order))
        for name in (name for name, layout in LAYOUTS.items() if layout == as_logged):
            advice += f", or give the vehicle 'layout: {name}'"
    return (
        f"its motor order does not match {vehicle.name}'s. Roll, pitch and yaw correlate with the "
        f"commands by {listed(own)}, and in another order by {listed(best)}. {advice}; or check "
        "the gyro's axes."
    )


def _check_strength(flight: Flight, vehicle: Vehicle, expected: Floats, own: Floats) -> None:
    """With no attitude to compare it with, a gyro's unit shows only in how hard it turns."""
    axis = int(np.argmax(own[:2]))
    if own[axis] < 0.4:
        return
    lift = flight.measured[:, THRUST].mean() / flight.modelled(vehicle)[:, THRUST].mean().clip(1e-9)
    ratio = flight.measured[:, ROTATION][:, axis].std() / (lift * expected[:, axis].std())
    if not 1 / _STRONGER < ratio < _STRONGER:
        units = ("degrees", "radians")[:: 1 if ratio > 1 else -1]
        raise flight.log.error(
            f"it turns {ratio:.3g} times as hard as {vehicle.name} would. Is the gyro in "
            f"{units[0]} per second, and not in {units[1]} per second? If not, check the base."
        )
