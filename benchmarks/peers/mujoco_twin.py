"""A vehicle as a MuJoCo model: one free body, with a lagged actuator at each rotor."""

from collections.abc import Iterable
from typing import Any

import mujoco
import numpy as np

from quadc import Vehicle


def _spaced(values: Iterable[float]) -> str:
    return " ".join(repr(float(value)) for value in values)


def build(
    vehicle: Vehicle, dt: float, integrator: str, gain: str = "fixed", lags: bool = True
) -> Any:
    """The body's origin is the centre of mass. With a fixed gain, a control is a thrust in N."""
    given = np.array(vehicle.inertia)
    inertia = given if given.ndim == 2 else np.diag(given)
    sites, actuators = [], []
    for index, rotor in enumerate(vehicle.rotors):
        axis = np.array(rotor.axis)
        reaction = float(rotor.torque_coefficient or 0) * (-1 if rotor.spin == "ccw" else 1) * axis
        position = np.subtract(rotor.position, vehicle.center_of_mass)
        sites.append(f'<site name="r{index}" pos="{_spaced(position)}"/>')
        actuators.append(
            f'<general site="r{index}" gear="{_spaced([*axis, *reaction])}" gaintype="{gain}" '
            f'dyntype="{"filter" if lags else "none"}" dynprm="{rotor.motor_time_constant!r}"/>'
        )
    entries = inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    return mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <option timestep="{dt!r}" integrator="{integrator}" gravity="0 0 {-vehicle.gravity!r}">
            <flag constraint="disable"/>
          </option>
          <worldbody><body>
            <freejoint/>
            <inertial pos="0 0 0" mass="{vehicle.mass!r}" fullinertia="{_spaced(entries)}"/>
            {"".join(sites)}
          </body></worldbody>
          <actuator>{"".join(actuators)}</actuator>
        </mujoco>""")
