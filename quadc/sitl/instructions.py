"""What quadc prints for an autopilot, and what the three setups share."""

from dataclasses import dataclass, field
from typing import Any

from quadc.sitl.airframe import Airframe
from quadc.sitl.network import Address
from quadc.support.errors import InputError

_EARTHS_GRAVITY = 9.80665  # m/s^2

Range = tuple[float, float]


@dataclass(frozen=True)
class Instructions:
    """`settings` has lines for the autopilot, by where they go. `airframe` is in its order."""

    frame: str
    airframe: Airframe
    command: str
    settings: dict[str, list[str]]
    notes: list[str] = field(default_factory=list)

    def motors(self) -> list[dict[str, Any]]:
        airframe = self.airframe
        rows = zip(airframe.rotors, airframe.bearings, airframe.spins, strict=True)
        return [
            {"motor": motor, "rotor": rotor, "bearing": round(bearing, 1) % 360, "spin": spin}
            for motor, (rotor, bearing, spin) in enumerate(rows, 1)
        ]


def text(value: float) -> str:
    return f"{round(value, 5) + 0.0:g}"


def reachable(address: Address) -> str:
    return "THIS_MACHINE" if address[0] == "0.0.0.0" else address[0]


def within(limits: Range, value: float, parameter: str, cause: str) -> float:
    """The value, if the parameter can hold it. `cause` starts the refusal."""
    if not limits[0] - 1e-9 <= value <= limits[1] + 1e-9:
        span = f"{limits[0]:g} to {limits[1]:g}"
        raise InputError(f"{cause}: {parameter} would be {value:.4g}, and its range is {span}")
    return value


def check_gravity(airframe: Airframe, autopilot: str, most_bias: float) -> None:
    """An estimator takes any difference from the Earth's gravity for the accelerometer's bias."""
    if abs((gravity := airframe.vehicle.gravity) - _EARTHS_GRAVITY) > most_bias:
        raise InputError(
            f"{autopilot}'s estimator needs gravity within {most_bias:g} m/s^2 of the Earth's, "
            f"got {gravity:g}"
        )


def thrust_curve(throttle: float, thrust: float, thrusts: Range, expos: Range) -> Range:
    """The e for which e u^2 + (1 - e) u is nearest `thrust` at u = `throttle`, and its value.

    A thrust outside `thrusts` is moved inside first. The curve then bends so that the nearest hover
    thrust that the autopilot accepts still gives the throttle that hovers.
    """
    thrust = min(max(thrust, thrusts[0]), thrusts[1])
    expo = min(max((throttle - thrust) / (throttle - throttle**2), expos[0]), expos[1])
    return expo, expo * throttle**2 + (1 - expo) * throttle


def hover_refusal(airframe: Airframe, autopilot: str) -> str:
    return (
        f"{autopilot} cannot fly {airframe.vehicle.name}, which hovers at a throttle of "
        f"{airframe.hover_throttle:.3g} with {airframe.thrust_to_weight:.3g} times its weight in "
        "thrust"
    )
