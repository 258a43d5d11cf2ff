"""What a vehicle can do, in the few numbers that scale a training to it."""

import math
from dataclasses import dataclass

import numpy as np

from quadc.control import FlightStack, PolicyInterface
from quadc.model import Model
from quadc.support.arguments import Floats
from quadc.vehicle import Vehicle

_NIMBLE = 12.0  # 1/s: the highest tilt_p that the cascade derives
# What an output of 1 asks for, of a nimble vehicle: m/s^2 and then rad/s^2, or rad/s.
_ACCELERATIONS, _RATES = np.array([10.0, 80.0, 80.0, 20.0]), np.array([4.0, 4.0, 2.0])


@dataclass(frozen=True)
class Ability:
    """`pace` is 1 for a nimble vehicle, and less for one that lags. `sideways` is the level
    acceleration that it can hold, in m/s^2. `rates` are those that it should keep under, in rad/s.

    `modes` has the action for lift, roll, pitch and yaw in its four columns. The network has an
    output for each, so it learns alike for any frame and any number of rotors.
    """

    pace: float
    sideways: float
    rates: Floats
    modes: Floats

    @property
    def slowness(self) -> float:
        """How much longer it takes to move than a nimble vehicle."""
        return min(1 / math.sqrt(self.pace), 3.0)


def ability_of(vehicle: Vehicle, interface: PolicyInterface) -> Ability:
    model, settings = Model(vehicle), FlightStack(vehicle).settings
    pace, ranges = settings["tilt_p"] / _NIMBLE, interface.action_ranges(model)
    spans = ranges[:, 2] - ranges[:, 1]
    hover = model.hover((0, 0, vehicle.ground_z + 100))
    if interface.action == "rates":
        modes = np.diag([vehicle.mass * _ACCELERATIONS[0], *(pace * _RATES)] / spans)
    else:
        a, b = model.linearize(hover, hover.rotor_speeds)[:2]
        rotors = [at for at, name in enumerate(model.state_names) if name.startswith("rotor_speed")]
        effects = (a[:, rotors] + b)[[5, 10, 11, 12]] * spans  # once the rotors have settled
        modes = np.linalg.pinv(effects) * _ACCELERATIONS * [1, pace, pace, pace]
    modes /= np.maximum(np.abs(modes).max(axis=0), 1)
    thrust_to_weight = (vehicle.max_speed / hover.rotor_speeds).min() ** 2
    sideways = vehicle.gravity * math.sqrt(max(thrust_to_weight**2 - 1, 0))
    return Ability(pace, sideways, 0.5 * np.array(settings["takeover_rate"]), modes)
