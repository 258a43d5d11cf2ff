"""Rotors from the <properties> of a gym-pybullet-drones URDF.

Its BaseAviary applies, at a speed n in rpm:

    thrust   kf n^2, along z of the inertial frames of the first four links after the base
    torque   km n^2, clockwise from rotors 0 and 2; from 1 and 3 for the racer
    drag     -drag_coeff (the sum of the speeds, in rad/s) velocity
"""

import math
from itertools import combinations
from typing import Any

from quadc.importing.multibody import Multibody
from quadc.importing.propulsion import Propulsion, Rotor
from quadc.importing.xml_file import Node

_GRAVITY = 9.8  # m/s^2, by which it turns thrust2weight into thrust
_RPM = math.pi / 30  # rad/s
_TIME_CONSTANT = 0.02  # s
_READ = {"kf", "km", "thrust2weight", "drag_coeff_xy", "drag_coeff_z", "prop_radius"}
_REMARKS = {
    "thrust_coefficient": "kf, which is per rpm^2",
    "torque_coefficient": "km / kf",
    "max_thrust": "from thrust2weight",
    "motor_time_constant": "guessed: its motors have no lag",
    "rotor_drag": "drag_coeff_xy and drag_coeff_z",
    "rotor_radius": "prop_radius",
}


def pybullet_rotors(body: Multibody, properties: Node) -> Propulsion:
    if len(links := _in_bullets_order(body)) < 5:
        raise properties.error("needs a base link, and four links joined to it for the rotors")
    base, hubs, found = links[0], links[1:5], Propulsion(_REMARKS)
    poses = [body.inertial_pose(hub) for hub in hubs]

    kf, weight = properties.amount("@kf"), _GRAVITY * body.links[base].mass
    drag = [properties.amount(f"@drag_coeff_{axes}", 0, or_zero=True) for axes in ("xy", "z")]
    keys: dict[str, Any] = {
        "thrust_coefficient": kf / _RPM**2,
        "torque_coefficient": properties.amount("@km") / kf,
        "max_thrust": properties.amount("@thrust2weight") * weight / 4,
        "motor_time_constant": _TIME_CONSTANT,
        "rotor_drag": drag,
    }
    radius = properties.amount("@prop_radius", 0, or_zero=True)
    if 2 * radius > min(math.dist(a[:3, 3], b[:3, 3]) for a, b in combinations(poses, 2)):
        found.notes.append(f"Left out: prop_radius, since rotors of {radius:g} m would overlap.")
    elif radius:
        keys["rotor_radius"] = radius

    is_racer = "racer" in (body.name, properties.path.stem)
    spins = 2 * (("cw", "ccw") if is_racer else ("ccw", "cw"))
    for hub, pose, spin in zip(hubs, poses, spins, strict=True):
        found.rotors.append(Rotor(hub, pose[:3, 2], spin, keys))

    which = "its racer" if is_racer else "every model but its racer"
    found.notes.append(f"Guessed: the spins are those that gym-pybullet-drones gives {which}.")
    if any(drag):
        found.notes.append(
            "rotor_drag acts at the hubs, along the body's axes. gym-pybullet-drones applies it at "
            "the centre, along the world's axes, and only in its modes with drag."
        )
    if unread := [name for name in properties.attrib if name not in _READ]:
        found.notes.append(f"Left out: the properties {', '.join(unread)}.")
    found.notes.append("Left out: its ground effect and downwash, and Bullet's own damping.")
    if body.plugins:
        found.notes.append("Left out: the plugins in <gazebo>, which Bullet does not read.")
    return found


def _in_bullets_order(body: Multibody) -> list[str]:
    """Depth first from the base, with each link's children in the order of their joints."""
    joints = list(body.joints.values())
    children = {joint.child for joint in joints}
    order, waiting = [], [name for name in body.links if name not in children][:1]
    while waiting:
        order.append(name := waiting.pop())
        waiting += [joint.child for joint in reversed(joints) if joint.parent == name]
    return order
