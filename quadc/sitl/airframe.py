"""Which of a vehicle's rotors each of an autopilot's motors drives, and what they can do."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from quadc.model import lifting_power
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, full_torques, hover_imbalance

T = TypeVar("T")

_LEAST_LIFT = math.cos(math.radians(75))  # a rotor tilted further is a pusher, as in the mixer
_LEAST_SHARE = 0.001  # of the greatest lift factor: Betaflight's mixer ends at a factor of 0

# How far a vehicle may be from a stock frame, and still fly on its mixer.
_BEARING = 11.0  # degrees: under half the way from an octocopter's X to its plus
_UPRIGHT = math.cos(math.radians(10))
_UNEVEN = 1.25  # the greatest arm or thrust over the least


def reversed_spins(layout: str) -> str:
    """A layout, as `vehicle.layouts` writes them, with every rotor turning the other way."""
    motors = (motor.split() for motor in layout.split(", "))
    return ", ".join(f"{bearing} {'ccw' if spin == 'cw' else 'cw'}" for bearing, spin in motors)


@dataclass(frozen=True)
class Airframe:
    """`rotors` has the rotor of motor 1, 2, and so on. Arrays have a row for each motor."""

    vehicle: Vehicle
    rotors: tuple[int, ...]
    hover_throttle: float
    thrust_to_weight: float

    @property
    def arms(self) -> Floats:
        """From the centre of mass to each hub, forward-left-up."""
        hubs = np.array([self.vehicle.rotors[i].position for i in self.rotors])
        arms: Floats = hubs - self.vehicle.center_of_mass
        return arms

    @property
    def axes(self) -> Floats:
        return np.array([self.vehicle.rotors[i].axis for i in self.rotors])

    @property
    def thrusts(self) -> Floats:
        return np.array([self.vehicle.rotors[i].max_thrust for i in self.rotors])

    @property
    def torques(self) -> Floats:
        """At full thrust, with the reaction."""
        return full_torques(self.vehicle).T[list(self.rotors)]

    @property
    def effects(self) -> Floats:
        """Lift, then the three torques."""
        return np.column_stack([self.thrusts * self.axes[:, 2], self.torques])

    @property
    def bearings(self) -> Floats:
        """Degrees clockwise from the nose."""
        forward, left, _ = self.arms.T
        bearings: Floats = np.degrees(np.arctan2(-left, forward)) % 360
        return bearings

    @property
    def spins(self) -> list[str]:
        return [self.vehicle.rotors[i].spin for i in self.rotors]

    def mixer(self) -> Floats:
        """Each motor's factors for lift and the three torques, forward-left-up, at most 1."""
        factors = np.linalg.pinv(self.effects.T)
        largest = np.abs(factors).max(axis=0)
        scaled: Floats = factors / largest
        return scaled

    def hover_point(self, factors: Floats) -> tuple[float, float]:
        """The mean motor's throttle and share of full thrust, in a hover on these lift factors.

        Both are scaled from the vehicle's own hover, whose throttle is a mean over the rotors and
        whose thrust to weight is set by the busiest.
        """
        vehicle, lifting = self.vehicle, list(self.rotors)
        share = factors.mean() * vehicle.hover_wrench[0] / (self.effects[:, 0] @ factors)
        thrusts = [share * rotor.max_thrust for rotor in vehicle.rotors]
        speed = (vehicle.speed_for(thrusts) / vehicle.max_speed)[lifting].mean()
        own = (vehicle.hover_speed / vehicle.max_speed)[lifting]
        throttle = self.hover_throttle * speed / own.mean()
        return throttle, (speed / own.max()) ** 2 / self.thrust_to_weight

    def as_stock(self, layouts: Mapping[T, str]) -> tuple[T | None, "Airframe"]:
        """The first layout that fits, and the motors in its order. If none does, as they are."""
        reach = np.hypot(*self.arms.T[:2])
        is_even = all(sizes.max() <= _UNEVEN * sizes.min() for sizes in (reach, self.thrusts))
        # A few degrees of cant can outweigh a rotor's reaction, and reverse its yaw.
        yaws_by_spin = (self.torques[:, 2] > 0).tolist() == [spin == "cw" for spin in self.spins]
        if is_even and yaws_by_spin and self.axes[:, 2].min() >= _UPRIGHT:
            for key, layout in layouts.items():
                order = [rotor for motor in layout.split(", ") for rotor in self._near(motor)]
                if len(order) == layout.count(",") + 1 and sorted(order) == sorted(self.rotors):
                    figures = (self.hover_throttle, self.thrust_to_weight)
                    return key, Airframe(self.vehicle, tuple(order), *figures)
        return None, self

    def _near(self, motor: str) -> list[int]:
        bearing, spin = motor.split()
        off = np.abs((self.bearings - float(bearing) + 180) % 360 - 180)
        candidates = zip(self.rotors, off, self.spins, strict=True)
        return [rotor for rotor, by, own in candidates if by <= _BEARING and own == spin][:1]


def airframe_of(vehicle: Vehicle, autopilot: str, most_motors: int) -> Airframe:
    """The lifting rotors, in the vehicle's order, if an autopilot can fly on them."""
    refusal = f"{autopilot} cannot fly {vehicle.name}"
    lifting = tuple(i for i, rotor in enumerate(vehicle.rotors) if rotor.axis[2] >= _LEAST_LIFT)
    if len(lifting) > most_motors:
        raise InputError(f"{refusal}: it drives up to {most_motors} motors, not {len(lifting)}")
    if axes := vehicle.uncontrollable_axes:
        raise InputError(f"{refusal}: its rotors cannot control {' or '.join(axes)}")
    if not vehicle.gravity:
        raise InputError(f"{refusal} without gravity")
    ratio, throttle = lifting_power(vehicle)
    if throttle is None:
        why = hover_imbalance(vehicle) or f"its thrust is {ratio:.2g} times its weight"
        raise InputError(f"{refusal}: no throttle makes it hover, and {why}")
    airframe = Airframe(vehicle, lifting, throttle, ratio)
    if len(lifting) < 4 or np.linalg.matrix_rank(airframe.effects) < 4:
        raise InputError(f"{refusal}: its lifting rotors alone cannot control every axis")
    if (lifts := airframe.mixer()[:, 0]).min() < _LEAST_SHARE:
        idler = lifting[lifts.argmin()]
        raise InputError(f"{refusal}: rotor {idler} would lift nothing. Check center_of_mass.")
    return airframe
