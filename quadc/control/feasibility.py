"""Refuses a route that a flight stack's vehicle cannot fly."""

import math

import numpy as np

from quadc.control.design import Design
from quadc.model import performance_of
from quadc.support.arguments import Floats
from quadc.support.errors import InputError

_TILT_MARGIN = 1.25  # a brief excess over max_tilt only makes it trail a little
_ALWAYS_POSSIBLE = 5.0  # m/s, below which the top speed is not worked out


def check_flyable(design: Design, velocities: Floats, accelerations: Floats, remedy: str) -> None:
    """Each has a row for each of many moments."""
    vehicle, settings = design.model.vehicle, design.settings
    gravity = design.model.options.gravity(vehicle)
    if np.linalg.norm(accelerations, axis=1).max() > 1.01 * settings["acceleration"]:
        forces = accelerations + np.array([0, 0, gravity])
        thrust = np.linalg.norm(forces, axis=1).max() * settings["mass"]
        if thrust > (full := sum(rotor.max_thrust for rotor in vehicle.rotors)):
            raise InputError(
                f"this route needs {thrust:.3g} N of thrust, and {vehicle.name} has {full:.3g} N. "
                f"{remedy}"
            )
        tilt = np.arctan2(np.linalg.norm(forces[:, :2], axis=1), forces[:, 2]).max()
        if tilt > min(_TILT_MARGIN * settings["max_tilt"], math.pi / 2):
            raise InputError(
                f"this route needs a tilt of {math.degrees(tilt):.0f} degrees, and max_tilt is "
                f"{math.degrees(settings['max_tilt']):.0f}. {remedy}"
            )
    speed = np.linalg.norm(velocities[:, :2], axis=1).max()
    if speed > _ALWAYS_POSSIBLE and (top := performance_of(vehicle).top_speed) and speed > top:
        raise InputError(
            f"this route reaches {speed:.3g} m/s, and {vehicle.name}'s top speed is "
            f"{top:.3g} m/s. {remedy}"
        )
