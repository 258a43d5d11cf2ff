"""Steady thrust, rotor speed and power from the C model, and a sweep to compare them with."""

from dataclasses import replace

import numpy as np

from quadc.batch import Batch
from quadc.identification.keys import obedient, on_a_bench_supply, vehicle_of
from quadc.logs import Sweep
from quadc.model import Model, Replay
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle

OUTPUTS = {"thrust": slice(0, 1), "rotor_speeds": slice(1, 2), "power": slice(2, 3)}

_COLUMNS = ("throttle", "thrust", "speed", "voltage", "airspeed", "power")
_FEWEST_ROWS = 6
_TIME_CONSTANTS = 30  # after which a rotor is steady to rounding
_LAG = 0.005  # s, of rotors whose speeds are given


def steady(vehicle: Vehicle, throttles: Floats, voltages: Floats | None) -> tuple[Floats, Floats]:
    """For each throttle, the mean thrust of a rotor and each one's speed, on a bench supply."""
    if vehicle.battery_cells or vehicle.battery_sag:
        vehicle = vehicle_of(on_a_bench_supply(vehicle))
    rotors = vehicle.rotors
    lags = [
        lag for r in rotors for lag in (r.motor_time_constant, r.motor_time_constant_down) if lag
    ]
    seconds = _TIME_CONSTANTS * max(lags)

    # Each row starts with the speeds that the row before has settled to.
    states = _level_states(vehicle, len(throttles) + 1)
    commands = np.repeat(np.append(throttles, 0.0)[:, None], len(rotors), axis=1)
    has_volts = voltages is not None and vehicle.nominal_voltage is not None
    volts = np.append(voltages, 0.0) if voltages is not None and has_volts else None
    steps = int(np.ceil(seconds / min(*lags, 0.01)))
    rates = Replay(
        Model(vehicle), states, commands, "throttle", volts, None, seconds, steps
    ).follow()
    return (rates[1:, 2] + vehicle.gravity) * vehicle.mass / len(rotors), states[1:, 13:-1]


def loads(vehicle: Vehicle, speeds: Floats, airspeeds: Floats | float) -> tuple[Floats, Floats]:
    """A rotor's mean thrust and electrical power at these speeds, in air that meets it head on."""
    keys = on_a_bench_supply(vehicle) | {"drag_linear": 0, "drag_quadratic": 0, "avionics_power": 0}
    keys.pop("coaxial_efficiency", None)
    alone, count = obedient(keys, _LAG), len(vehicle.rotors)
    states = _level_states(vehicle, len(speeds))
    states[:, 5], states[:, 13:-1] = airspeeds, np.minimum(speeds, alone.max_speed)
    batch = Batch(alone, len(states), "float64")
    batch.reset(states)
    power, instant = batch.electrics.power / count, 1e-7
    batch.step(states[:, 13:-1], instant)
    lift = (batch.velocity[:, 2] - states[:, 5]) / instant + vehicle.gravity
    return lift * vehicle.mass / count, power


def _level_states(vehicle: Vehicle, count: int) -> Floats:
    states = np.zeros((count, 14 + len(vehicle.rotors)))
    states[:, 2], states[:, 6] = vehicle.ground_z + 1e6, 1
    return states


class Stand:
    """Its outputs are one rotor's, in SI. With no throttle, the logged speed drives the model."""

    def __init__(self, log: Sweep, vehicle: Vehicle) -> None:
        turning = np.all([c > 0 for c in (log.throttle, log.speed) if c is not None], axis=0)
        columns = {k: c[turning] for k in _COLUMNS if (c := getattr(log, k)) is not None}
        self.log = log = replace(log, **columns)
        self.drive: Floats = columns["throttle" if "throttle" in columns else "speed"]
        if len(self.drive) < _FEWEST_ROWS or len(np.unique(self.drive)) < 3:
            raise InputError(
                f"{log.source}: has {len(self.drive)} rows with the rotor turning, and a sweep "
                f"needs {_FEWEST_ROWS}, at three throttles or more"
            )
        self.is_in_wind = log.airspeed is not None and bool(np.abs(log.airspeed).max() > 1)
        self._check(vehicle)
        logged = log.thrust, None if log.throttle is None else log.speed, log.power
        self.has = np.array([column is not None for column in logged])
        self.measured = np.column_stack([0 * self.drive if c is None else c for c in logged])

    def _check(self, vehicle: Vehicle) -> None:
        log = self.log
        for name in ("thrust", "power"):
            if (load := getattr(log, name)) is not None and np.cov(self.drive, load)[0, 1] <= 0:
                drive = "speed" if log.throttle is None else "throttle"
                raise InputError(f"{log.source}: its {name} does not rise with the {drive}")
        if log.thrust is None:
            return
        ratio = log.thrust.max() / vehicle.rotors[0].max_thrust
        if not 1 / 70 < ratio < 70:
            raise InputError(
                f"{log.source}: its thrust reaches {log.thrust.max():.3g} N a rotor, {ratio:.3g} "
                f"times {vehicle.name}'s. Check its unit, or choose a base of the same size."
            )

    def speeds(self, vehicle: Vehicle) -> Floats:
        """Each rotor's, in each row."""
        if self.log.throttle is None:
            return np.repeat(self.drive[:, None], len(vehicle.rotors), axis=1)
        return steady(vehicle, self.log.throttle, self.log.voltage)[1]

    def modelled(self, vehicle: Vehicle) -> Floats:
        """What the model gives in place of `measured`."""
        speeds, airspeed = self.speeds(vehicle), self.log.airspeed
        thrust, power = loads(vehicle, speeds, 0.0 if airspeed is None else airspeed)
        outputs: Floats = np.column_stack([thrust, speeds.mean(axis=1), power]) * self.has
        return outputs
