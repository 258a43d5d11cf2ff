"""Steady thrust and rotor speed from the C model, and a sweep to compare them with."""

import numpy as np

from quadc.identification.measurements.flight import SPEEDS, THRUST
from quadc.logs import Sweep
from quadc.model import Model, Replay
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, load_vehicle

_FEWEST_ROWS = 6
_TIME_CONSTANTS = 30  # after which a rotor is steady to rounding
_SUPPLY_ONLY = dict.fromkeys(("battery_cells", "battery_mah", "battery_resistance", "battery_sag"))


def steady(vehicle: Vehicle, throttles: Floats, voltages: Floats | None) -> tuple[Floats, Floats]:
    """For each throttle, the mean thrust of a rotor and each one's speed, on a bench supply."""
    if vehicle.battery_cells or vehicle.battery_sag:
        vehicle = load_vehicle(vehicle, nominal_voltage=vehicle.nominal_voltage, **_SUPPLY_ONLY)
    rotors = vehicle.rotors
    lags = [
        lag for r in rotors for lag in (r.motor_time_constant, r.motor_time_constant_down) if lag
    ]
    seconds = _TIME_CONSTANTS * max(lags)

    # Each row starts with the speeds that the row before has settled to.
    states = np.zeros((len(throttles) + 1, 14 + len(rotors)))
    states[:, 2], states[:, 6] = vehicle.ground_z + 1e6, 1
    commands = np.repeat(np.append(throttles, 0.0)[:, None], len(rotors), axis=1)
    has_volts = voltages is not None and vehicle.nominal_voltage is not None
    volts = np.append(voltages, 0.0) if voltages is not None and has_volts else None
    steps = int(np.ceil(seconds / min(*lags, 0.01)))
    rates = Replay(
        Model(vehicle), states, commands, "throttle", volts, None, seconds, steps
    ).follow()
    return (rates[1:, 2] + vehicle.gravity) * vehicle.mass / len(rotors), states[1:, 13:-1]


class Stand:
    """Its outputs are a rotor's thrust in N and its speed, in the columns of a flight's."""

    def __init__(self, log: Sweep, vehicle: Vehicle) -> None:
        turning = (log.throttle > 0) & (True if log.speed is None else log.speed > 0)
        speed, voltage = (None if c is None else c[turning] for c in (log.speed, log.voltage))
        throttle, thrust = log.throttle[turning], log.thrust[turning]
        self.log = Sweep(log.source, throttle, thrust, speed, voltage, log.notes)
        if len(throttle) < _FEWEST_ROWS or len(np.unique(throttle)) < 3:
            raise InputError(
                f"{log.source}: has {len(throttle)} rows with the rotor turning, and a sweep needs "
                f"{_FEWEST_ROWS}, at three throttles or more"
            )
        self._check(vehicle)
        self.has = np.array([False, False, True, False, False, False, speed is not None])
        self.measured = self._outputs(thrust, speed)

    def _check(self, vehicle: Vehicle) -> None:
        log = self.log
        if np.cov(log.throttle, log.thrust)[0, 1] <= 0:
            raise InputError(f"{log.source}: its thrust does not rise with the throttle")
        ratio = log.thrust.max() / vehicle.rotors[0].max_thrust
        if not 1 / 30 < ratio < 15:
            raise InputError(
                f"{log.source}: its thrust reaches {log.thrust.max():.3g} N a rotor, {ratio:.3g} "
                f"times {vehicle.name}'s. Check its unit, or choose a base of the same size."
            )

    def modelled(self, vehicle: Vehicle) -> Floats:
        """What the model gives in place of `measured`."""
        thrust, speeds = steady(vehicle, self.log.throttle, self.log.voltage)
        return self._outputs(thrust, None if self.log.speed is None else speeds.mean(axis=1))

    def _outputs(self, thrust: Floats, speed: Floats | None) -> Floats:
        outputs = np.zeros((len(thrust), len(self.has)))
        outputs[:, THRUST] = thrust
        outputs[:, SPEEDS] = 0 if speed is None else speed[:, None]
        return outputs
