"""A vehicle's headline figures, found by asking the model for its derivative.

Each is a steady state in still, free air.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from quadc.binding._native import State
from quadc.model.model import Model
from quadc.model.trim import Balance, solved
from quadc.support.arguments import Floats
from quadc.vehicle import Vehicle

FASTEST = 1000.0  # m/s: a vehicle that drag has not stopped by then has no top speed
HARD = 3.0  # times the weight
FAR = 1.25  # times a limit of the envelope: a figure from further out means nothing
_POINTS = 200  # along the battery's discharge


@dataclass(frozen=True)
class Performance:
    """In SI. None means that the vehicle cannot do it, or that its file has no numbers for it.

    `beyond_envelope` names each figure from far outside the envelope, and the key of the limit that
    it passes. Such a figure is true of the model alone, and is not for showing.
    """

    thrust_to_weight: float | None
    hover_throttle: float | None
    top_speed: float | None
    cruise_speed: float | None
    hover_time: float | None
    cruise_time: float | None
    hard_time: float | None
    beyond_envelope: Mapping[str, str]


def _root(is_below: Callable[[float], bool], low: float, high: float, halvings: int = 36) -> float:
    """Where `is_below` turns false."""
    for _ in range(halvings):
        middle = (low + high) / 2
        low, high = (middle, high) if is_below(middle) else (low, middle)
    return (low + high) / 2


class _Stand:
    """The vehicle in free air. `fastest` has a hover's proportions, at full throttle."""

    def __init__(self, vehicle: Vehicle) -> None:
        self.vehicle, self.model = vehicle, Model(vehicle)
        self.fields = self.model.program.format.fields
        self.blank = self.model.rest().replace(position=(0, 0, vehicle.ground_z + 1e4)).vector
        hover = vehicle.hover_speed
        self.pattern = hover if hover.any() else vehicle.max_speed
        self.full = np.ones(len(hover))
        limit = float(1 / (self.pattern / vehicle.max_speed).max())
        self.top_level = _root(lambda level: self.can_hold(level * self.pattern), 0.0, limit)
        self.fastest = self.top_level * self.pattern

    def is_far_out(self, speeds: Floats) -> bool:
        """Whether the fastest of these rotors is far outside the envelope."""
        low, high = self.vehicle.envelope.rotor_speed
        return not low / FAR <= (speeds / self.vehicle.max_speed).max() <= high * FAR

    def state(self, speeds: Floats, energy: float = 0.0) -> State:
        vector = self.blank.copy()
        vector[self.fields["rotor_speeds"]], vector[self.fields["energy_used"]] = speeds, energy
        return self.model.state(vector)

    def rate(
        self, field: str, state: State, throttle: float = 1.0, voltage: float | None = None
    ) -> Floats:
        derivative = self.model.derivative(
            state, throttle * self.full, kind="throttle", voltage=voltage
        )
        return np.atleast_1d(derivative[self.fields[field]])

    def can_hold(self, speeds: Floats, energy: float = 0.0) -> bool:
        """Whether full throttle gives every rotor at least this speed."""
        return bool((self.rate("rotor_speeds", self.state(speeds, energy)) >= 0).all())

    def lift(self, speeds: Floats, energy: float = 0.0) -> float:
        """Thrust over mass."""
        return float(self.rate("velocity", self.state(speeds, energy))[2]) + self.vehicle.gravity

    def can_hover(self, thrust_to_weight: float) -> bool:
        return thrust_to_weight > 1 and self.top_level >= 1 and bool(self.vehicle.hover_speed.any())

    def hover_throttle(self, voltage: float | None = None) -> float | None:
        """The mean over the lifting rotors, or None if they idle faster than a hover."""
        hover, lifting = self.state(self.pattern), self.pattern > 0

        def is_too_low(throttle: float) -> bool:
            return bool(self.rate("rotor_speeds", hover, throttle, voltage)[lifting].mean() < 0)

        return _root(is_too_low, 0, 1) if is_too_low(0) else None

    def hovering(self) -> Floats:
        """The trim's unknowns in a hover."""
        return np.array([0, 0, *(self.pattern / self.vehicle.max_speed)])

    def level_flight(self, speed: float, guess: Floats) -> tuple[Floats, Floats | None]:
        """The trim's unknowns at this airspeed, and its rotor speeds if the motors reach them."""
        balance = Balance(self.model, self.blank[:3], np.array([speed, 0, 0]), 0)
        with np.errstate(all="ignore"):
            found = solved(balance, guess, fastest=1.5)
        speeds = found[2:] * self.vehicle.max_speed
        is_steady = np.abs(balance.left(found)[:3]).max() < 0.01 * self.vehicle.gravity
        return found, speeds if is_steady and self.can_hold(speeds) else None

    def top_speed(self) -> float | None:
        """Each trim starts from the last one that held, at no less than half its airspeed."""
        guess, speed = self.hovering(), 1.0

        def holds(airspeed: float) -> bool:
            found, speeds = self.level_flight(airspeed, guess)
            if speeds is not None:  # with many rotors, their shares must not wander
                guess[:2], guess[2:] = found[:2], guess[2:] * found[2:].sum() / guess[2:].sum()
            return speeds is not None

        while holds(speed):
            if speed == FASTEST:
                return None
            speed = min(2 * speed, FASTEST)
        return _root(holds, speed // 2, speed, 20) if holds(speed // 2) else None

    def endurance(self, speeds: Floats) -> float | None:
        """Seconds of this thrust, until the battery is empty or cannot give it."""
        seconds, slice_ = 0.0, self.vehicle.battery_capacity / _POINTS
        for energy in slice_ * (np.arange(_POINTS) + 0.5):
            if not (left := self.lift(speeds, energy)) > 0:
                break
            sagged = speeds * np.sqrt(self.lift(speeds) / left)
            power = float(self.rate("energy_used", self.state(sagged, energy))[0])
            if power <= self.vehicle.avionics_power * (1 + 1e-9):  # the motors draw nothing
                return None
            if not self.can_hold(sagged, energy):
                break
            seconds += slice_ / power
        return seconds or None


def lifting_power(vehicle: Vehicle, voltage: float | None = None) -> tuple[float, float | None]:
    """Thrust over weight, and the throttle that hovers if one does. It needs gravity.

    The throttle is at this voltage, or else at a full battery's under that load.
    """
    stand = _Stand(vehicle)
    ratio = stand.lift(stand.fastest) / vehicle.gravity
    return ratio, stand.hover_throttle(voltage) if stand.can_hover(ratio) else None


@lru_cache(32)
def performance_of(vehicle: Vehicle) -> Performance:
    """Thrust and speed are on a full battery, with its dip under load."""
    stand, gravity = _Stand(vehicle), vehicle.gravity
    ratio = stand.lift(stand.fastest) / gravity if gravity else None
    if ratio is None or not stand.can_hover(ratio):
        return Performance(ratio, None, None, None, None, None, None, {})

    top_speed, hover = stand.top_speed(), stand.pattern
    cruise = min(top_speed / 3, vehicle.envelope.airspeed) if top_speed else None
    cruising = stand.level_flight(cruise, stand.hovering())[1] if cruise else None
    hard = hover * _root(
        lambda level: stand.lift(level * hover) < HARD * gravity, 0, stand.top_level
    )
    rotors = {
        "thrust_to_weight": stand.fastest,
        "hover_throttle": hover,
        "top_speed": stand.fastest,
        "hover_time": hover,
        "cruise_time": cruising,
        "hard_time": hard if ratio > HARD else None,
    }
    beyond = {
        key: "rotor_speed"
        for key, speeds in rotors.items()
        if speeds is not None and stand.is_far_out(speeds)
    }
    if (top_speed or FASTEST) > FAR * vehicle.envelope.airspeed:
        beyond["top_speed"] = "airspeed"
    return Performance(
        thrust_to_weight=ratio,
        hover_throttle=stand.hover_throttle(),
        top_speed=top_speed,
        cruise_speed=cruise,
        hover_time=stand.endurance(hover),
        cruise_time=None if cruising is None else stand.endurance(cruising),
        hard_time=stand.endurance(hard) if ratio > HARD else None,
        beyond_envelope=beyond,
    )
