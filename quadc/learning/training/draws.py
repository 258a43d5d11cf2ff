"""What a training randomises by default: about what is not known of a real vehicle."""

from typing import Any

import numpy as np

from quadc.learning.randomising import feels_the_air
from quadc.vehicle import Vehicle


def default_ranges(vehicle: Vehicle, action: str) -> dict[str, Any]:
    """As the environments' `randomize`."""
    arm = float(np.mean([np.hypot(*rotor.position[:2]) for rotor in vehicle.rotors]))
    shift = round(0.04 * arm, 4)  # m
    ranges = {
        "mass": (0.75, 1.3),
        "inertia": {"factor": (0.7, 1.4), "each": True},
        "thrust_coefficient": {"factor": (0.92, 1.08), "each": True},
        "motor_time_constant": (0.7, 1.5),
        "center_of_mass": {"add": (-shift, shift), "each": True},
        # The rate loop, whose gains are the nominal vehicle's, bears less than a policy can.
        "command_delay": {"add": (0, 0.02 if action == "rotors" else 0.01)},
        "wind": {"add": (-2, 2)},
        "push": {"velocity": 0.5, "body_rates": 1.0, "every": 5.0},
        "noise": {"position": 0.003, "velocity": 0.02, "up": 0.005, "body_rates": 0.03},
    }
    if not feels_the_air(vehicle):  # a real one does
        ranges["drag_linear"] = {"add": (0, round(0.2 * vehicle.mass, 6))}
    if all(rotor.motor_time_constant_down for rotor in vehicle.rotors):
        ranges["motor_time_constant_down"] = ranges["motor_time_constant"]
    return ranges
