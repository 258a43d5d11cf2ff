"""The parts of a vehicle: its rotors and its envelope."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

Pair = tuple[float, float]
Triple = tuple[float, float, float]

SPINS = {"ccw": 1.0, "cw": -1.0}


class RotorKeys:
    """What a vehicle says of all its rotors, or a rotor of itself. None means not given."""

    thrust_coefficient: float | None
    torque_coefficient: float | None
    max_thrust: float | None
    motor_time_constant: float | None
    motor_time_constant_down: float | None
    rotor_radius: float | None
    rotor_drag: Pair
    zero_thrust_advance_ratio: float | None
    propeller_table: tuple[Triple, ...] | None
    ground_effect: bool
    thrust_curve: Triple | None
    torque_curve: Triple | None
    throttle_curve: Triple | None
    motor_kv: float | None
    motor_resistance: float | None
    pulse_band: Pair | None
    pulse_speed: Pair | None
    pulse_thrust: Triple | None
    pulse_torque: Triple | None

    if TYPE_CHECKING:  # every key is an attribute, and those not listed are plain numbers

        def __getattr__(self, key: str) -> float: ...


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Rotor(RotorKeys):
    """A rotor's keys, with those that it inherits from the vehicle filled in."""

    position: Triple
    spin: str
    axis: Triple
    max_thrust: float
    motor_time_constant: float

    def __init__(self, **keys: object) -> None:
        vars(self).update(keys)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rotor) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.position, self.spin))

    def __repr__(self) -> str:
        given = (
            f"{key}={value!r}"
            for key, value in vars(self).items()
            if value not in (None, 0, (0, 0))
        )
        return f"Rotor({', '.join(given)})"


@dataclass(frozen=True)
class Envelope:
    """The airspeed (m/s), body rate (rad/s) and shares of top rotor speed that are expected."""

    airspeed: float
    body_rate: float
    rotor_speed: Pair
