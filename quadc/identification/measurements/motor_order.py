"""Refuses logs whose turns follow the commands better in another order than the vehicle's."""

from itertools import combinations, permutations

import numpy as np

from quadc.identification.measurements.airframe import advice_for, layout_for
from quadc.identification.measurements.flight import ROTATION, THRUST, Flight
from quadc.model import Model
from quadc.support.arguments import Floats, Rows
from quadc.vehicle import SPINS, Vehicle, load_vehicle

_LAGS = (0.015, 0.04, 0.09)  # s
_MARGIN = 0.15  # in the sum of three squared correlations
_MOST_TO_PERMUTE = 8
_STRONGER = 18  # times: far more than a base can be wrong by, and a third of a radian in degrees


def check_rotation(flight: Flight, vehicle: Vehicle) -> tuple[Floats, Floats]:
    """Each order is scored by the correlation of its torques with the angular acceleration.

    Returns that of the vehicle's own order, for roll, pitch and yaw; and how much each turned.
    """
    effects, turns = _effects(vehicle), _quick_part(flight, flight.measured[:, ROTATION])
    amounts = (turns**2).sum(axis=0)
    if not amounts.any():
        return np.zeros(3), amounts
    orders = _orders(len(vehicle.rotors))
    thrusts = [
        _thrusts(flight, vehicle, lag) for lag in _LAGS[: 3 if flight.log.has_commands else 1]
    ]
    by_lag = np.array([_correlations(effects, orders, each, turns) for each in thrusts])
    scores = (by_lag * np.abs(by_lag)).sum(axis=2)
    own_lag = int(np.argmax(scores[:, 0]))
    own: Floats = by_lag[own_lag, 0]
    either_spin = (by_lag * np.abs(by_lag))[..., :2].sum(axis=2) + by_lag[..., 2] ** 2
    lag, best = np.unravel_index(np.argmax(either_spin), scores.shape)
    most, least = either_spin[lag, best], max(scores[own_lag, 0] + _MARGIN, 2 * _MARGIN)

    if most > least or own[2] < -0.5:
        # In acrobatics, gyroscopic moments and the rotors' own inertia can outweigh those torques.
        whole = _agreement(_quick_part(flight, flight.modelled(vehicle)[:, ROTATION]), turns)
        if whole @ np.abs(whole) > most - _MARGIN and whole.min() > 0:
            return whole, amounts
        raise flight.log.error(_wrong_order(vehicle, orders[best], by_lag[lag, best], own))
    if flight.motion.turning is None:
        _check_strength(flight, vehicle, turns, thrusts[own_lag] @ effects.T, own)
    return own, amounts


def _quick_part(flight: Flight, samples: Floats) -> Floats:
    """Slow torques mostly balance those of the air, and turn nothing."""
    quick: Floats = samples - flight.slow_part(samples)
    return quick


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
    """Each rotor's squared speed, without its slow part."""
    lagged = load_vehicle(vehicle, motor_time_constant=lag, command_delay=0)
    return _quick_part(flight, flight.filtered(flight.replayed(lagged)[2][:, 13:-1] ** 2))


def _correlations(effects: Floats, orders: Rows, thrusts: Floats, turns: Floats) -> Floats:
    """(orders, 3)."""
    weights = effects[:, np.argsort(orders, axis=1)]  # axis, order, column
    shared = np.einsum("aoc,ca->oa", weights, thrusts.T @ turns)
    spread = np.einsum("aoc,cd,aod->oa", weights, thrusts.T @ thrusts, weights)
    scale = np.sqrt(np.abs(spread) * (turns**2).sum(axis=0))
    correlations: Floats = np.clip(shared / np.maximum(scale, 1e-300), -1, 1)
    return correlations


def _wrong_order(vehicle: Vehicle, order: Rows, best: Floats, own: Floats) -> str:
    def listed(values: Floats) -> str:
        return ", ".join(f"{value:.2f}" for value in values)

    sign = -1 if best[2] < 0 else 1
    rotors = [vehicle.rotors[index] for index in np.argsort(order)]
    hubs = np.array([rotor.position[:2] for rotor in rotors])
    spins = np.array([sign * SPINS[rotor.spin] for rotor in rotors])
    found = f"Roll, pitch and yaw correlate with the commands by {listed(own)}"
    if (order == np.arange(len(order))).all():
        return (
            f"its rotors spin the other way from {vehicle.name}'s. {found}. "
            f"{advice_for(hubs, spins).capitalize()}; or check the gyro's z axis."
        )
    advice = f"List the command columns in the order {', '.join(str(i + 1) for i in order)}"
    advice += " and reverse every spin" * (sign < 0)
    if keys := layout_for(hubs, spins):
        advice += f", or give the vehicle {keys}"
    return (
        f"its motor order does not match {vehicle.name}'s. {found}, and in another order by "
        f"{listed(best * (1, 1, sign))}. {advice}; or check the gyro's axes."
    )


def _check_strength(
    flight: Flight, vehicle: Vehicle, turns: Floats, expected: Floats, own: Floats
) -> None:
    """With no attitude to compare it with, a gyro's unit shows only in how hard it turns."""
    axis = int(np.argmax(own[:2]))
    if own[axis] < 0.4:
        return
    lift = flight.measured[:, THRUST].mean() / flight.modelled(vehicle)[:, THRUST].mean().clip(1e-9)
    ratio = turns[:, axis].std() / (lift * expected[:, axis].std())
    if not 1 / _STRONGER < ratio < _STRONGER:
        units = ("degrees", "radians")[:: 1 if ratio > 1 else -1]
        raise flight.log.error(
            f"it turns {ratio:.3g} times as hard as {vehicle.name} would. Is the gyro in "
            f"{units[0]} per second, and not in {units[1]} per second? If not, check the base."
        )
