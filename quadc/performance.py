"""A vehicle's headline figures, found by asking the model for its derivative.

Each is a steady state in still, free air. The trim balances forces, and leaves out the small
differences between rotors that would balance the air's moments.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from quadc.arguments import Floats
from quadc.binding._native import State
from quadc.model import Model
from quadc.vehicle import Vehicle

FASTEST = 1000.0  # m/s: a vehicle that drag has not stopped by then has no top speed
HARD = 3.0  # times the weight
_POINTS = 200  # along the battery's discharge


@dataclass(frozen=True)
class Performance:
    """In SI. None means that the vehicle cannot do it, or that its file has no numbers for it."""

    thrust_to_weight: float | None
    hover_throttle: float | None
    top_speed: float | None
    cruise_speed: float | None
    hover_time: float | None
    cruise_time: float | None
    hard_time: float | None


def _root(is_below: Callable[[float], bool], low: float, high: float) -> float:
    """Where `is_below` turns false."""
    for _ in range(36):
        middle = (low + high) / 2
        low, high = (middle, high) if is_below(middle) else (low, middle)
    return (low + high) / 2


class _Trim:
    """Steady states in which the rotors keep the proportions of a hover, scaled by a `level`."""

    def __init__(self, vehicle: Vehicle) -> None:
        self.vehicle, self.model = vehicle, Model(vehicle)
        self.fields = self.model._format.fields
        self.blank = self.model.rest().replace(position=(0, 0, vehicle.ground_z + 1e4)).vector
        hover = vehicle.hover_speed
        self.pattern = hover if hover.any() else vehicle.max_speed
        self.full = np.ones(len(hover))
        self.top_level = _root(lambda level: self.can_hold(level, 0.0), 0.0, self._level_limit())

    def _level_limit(self) -> float:
        return float(1 / (self.pattern / self.vehicle.max_speed).max())

    def state(
        self, level: float, energy: float = 0.0, pitch: float = 0.0, speed: float = 0.0
    ) -> State:
        vector = self.blank.copy()
        vector[self.fields["velocity"]] = (speed, 0, 0)
        vector[self.fields["attitude"]] = (np.cos(pitch / 2), 0, np.sin(pitch / 2), 0)
        vector[self.fields["rotor_speeds"]] = level * self.pattern
        vector[self.fields["energy_used"]] = energy
        return self.model.state(vector)

    def rate(
        self, field: str, state: State, throttle: float = 1.0, voltage: float | None = None
    ) -> Floats:
        derivative = self.model.derivative(
            state, throttle * self.full, kind="throttle", voltage=voltage
        )
        return np.atleast_1d(derivative[self.fields[field]])

    def can_hold(self, level: float, energy: float) -> bool:
        """Whether full throttle gives every rotor at least this speed."""
        return bool((self.rate("rotor_speeds", self.state(level, energy)) >= 0).all())

    def lift(self, level: float, energy: float = 0.0) -> float:
        """Thrust over mass."""
        return float(self.rate("velocity", self.state(level, energy))[2]) + self.vehicle.gravity

    def can_hover(self, thrust_to_weight: float) -> bool:
        return thrust_to_weight > 1 and self.top_level >= 1 and bool(self.vehicle.hover_speed.any())

    def hover_throttle(self, voltage: float | None = None) -> float | None:
        """The mean over the lifting rotors, or None if they idle faster than a hover."""
        hover, lifting = self.state(1.0), self.pattern > 0

        def is_too_low(throttle: float) -> bool:
            return bool(self.rate("rotor_speeds", hover, throttle, voltage)[lifting].mean() < 0)

        return _root(is_too_low, 0, 1) if is_too_low(0) else None

    def level_flight(self, level: float) -> float:
        """The speed at which these rotors, tilted as far as holds the height, match the drag."""

        def speed_at(pitch: float) -> float:
            def gains(speed: float) -> bool:
                return bool(self.rate("velocity", self.state(level, 0, pitch, speed))[0] > 0)

            return _root(gains, 0, FASTEST)

        def climbs(pitch: float) -> bool:
            return bool(self.rate("velocity", self.state(level, 0, pitch, speed_at(pitch)))[2] > 0)

        return speed_at(_root(climbs, 0, np.pi / 2))

    def level_for_speed(self, speed: float) -> float:
        """The rotor level that flies straight and level at `speed`."""

        def sinks(level: float) -> bool:
            def acceleration(pitch: float) -> Floats:
                return self.rate("velocity", self.state(level, 0, pitch, speed))

            return bool(acceleration(_root(lambda p: acceleration(p)[0] < 0, 0, np.pi / 2))[2] < 0)

        return _root(sinks, 0, self.top_level)

    def endurance(self, level: float) -> float | None:
        """Seconds of this thrust, until the battery is empty or cannot give it."""
        seconds, slice_ = 0.0, self.vehicle.battery_capacity / _POINTS
        for energy in slice_ * (np.arange(_POINTS) + 0.5):
            if not (left := self.lift(level, energy)) > 0:
                break
            sagged = level * np.sqrt(self.lift(level) / left)
            power = float(self.rate("energy_used", self.state(sagged, energy))[0])
            if power <= 0:
                return None
            if not self.can_hold(sagged, energy):
                break
            seconds += slice_ / power
        return seconds or None


def lifting_power(vehicle: Vehicle, voltage: float | None = None) -> tuple[float, float | None]:
    """Thrust over weight, and the throttle that hovers if one does. It needs gravity.

    The throttle is at this voltage, or else at a full battery's under that load.
    """
    trim = _Trim(vehicle)
    ratio = trim.lift(trim.top_level) / vehicle.gravity
    return ratio, trim.hover_throttle(voltage) if trim.can_hover(ratio) else None


def performance_of(vehicle: Vehicle) -> Performance:
    """Thrust and speed are on a full battery, with its dip under load."""
    trim, gravity = _Trim(vehicle), vehicle.gravity
    ratio = trim.lift(trim.top_level) / gravity if gravity else None
    if ratio is None or not trim.can_hover(ratio):
        return Performance(ratio, None, None, None, None, None, None)

    top_speed: float | None = trim.level_flight(trim.top_level)
    top_speed = top_speed if top_speed and top_speed < 0.999 * FASTEST else None
    cruise = min(top_speed / 3, vehicle.envelope.airspeed) if top_speed else None
    hard = _root(lambda level: trim.lift(level) < HARD * gravity, 0, trim.top_level)
    return Performance(
        thrust_to_weight=ratio,
        hover_throttle=trim.hover_throttle(),
        top_speed=top_speed,
        cruise_speed=cruise,
        hover_time=trim.endurance(1.0),
        cruise_time=trim.endurance(trim.level_for_speed(cruise)) if cruise else None,
        hard_time=trim.endurance(hard) if ratio > HARD else None,
    )
