"""Rotors from Gazebo's motor plugins.

gz-sim's MulticopterMotorModel, and gazebo_motor_model of RotorS and PX4, apply at a speed w:

    thrust   motorConstant w^2, along the link's z, at its centre of mass
    torque   momentConstant thrust, about that z, against turningDirection
    drag     -w rotorDragCoefficient (the airspeed across the joint's axis)
    moment   -w rollingMomentCoefficient (that airspeed)

The joint itself turns at w / rotorVelocitySlowdownSim.
"""

import math
import re

import numpy as np

from quadc.importing.multibody import Multibody
from quadc.importing.propulsion import Propulsion, Rotor
from quadc.importing.xml_file import Node
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown

_MOTOR = re.compile(r"multicopter-?motor-?model|gazebo_motor_model", re.IGNORECASE)
_WING = re.compile(r"lift-?drag", re.IGNORECASE)
_DEFAULTS = {
    "motorConstant": 8.54858e-6,
    "momentConstant": 0.016,
    "maxRotVelocity": 838.0,
    "timeConstantUp": 1 / 80,
    "timeConstantDown": 1 / 40,
    "rotorDragCoefficient": 1e-4,
    "rotorVelocitySlowdownSim": 10.0,
}
_NUMBERING = ("actuator_number", "motorNumber")
_READ = {*_DEFAULTS, *_NUMBERING, "jointName", "linkName", "turningDirection", "motorType"}
_MESSAGING = re.compile(r".*Topic|robotNamespace")
_REMARKS = {
    "thrust_coefficient": "motorConstant",
    "torque_coefficient": "momentConstant",
    "max_thrust": "at maxRotVelocity",
    "motor_time_constant": "timeConstantUp",
    "motor_time_constant_down": "timeConstantDown",
    "rotor_drag": "rotorDragCoefficient",
    "rotor_inertia": "the link's, over rotorVelocitySlowdownSim",
    "rotor_radius": "guessed from the link's collision shape",
}


def gazebo_rotors(body: Multibody) -> Propulsion:
    found, others = Propulsion(_REMARKS), []
    numbered: dict[int, Rotor] = {}
    for scope, plugin in body.plugins:
        label = plugin.word("@filename", plugin.word("@name", "unnamed"))
        if not _MOTOR.search(f"{label} {plugin.get('name')}"):
            others.append(label)
        elif (kind := plugin.word("motorType", "velocity")) != "velocity":
            others.append(f"{label} with motorType {kind}")
        else:
            number = _number(plugin, numbered)
            numbered[number] = _rotor(body, scope, plugin, found.notes)
    others = list(dict.fromkeys(others))
    if not numbered:
        raise InputError(
            f"{body.files[0]}: has no rotors that quadc can read, which need the plugin "
            "MulticopterMotorModel or gazebo_motor_model, or gym-pybullet-drones' <properties>. "
            f"It has {', '.join(map(shown, others[:9])) or 'no plugins'}."
        )

    found.rotors = [numbered[number] for number in sorted(numbered)]
    if max(numbered) >= len(numbered):
        found.notes.append(f"The motors numbered {sorted(numbered)} are numbered from 0 here.")
    if wings := [label for label in others if _WING.search(label)]:
        found.notes.append(f"Left out: the lift and drag of wings ({', '.join(wings)}).")
    if rest := [label for label in others if label not in wings]:
        found.notes.append(f"Left out: the plugins {', '.join(rest)}.")
    found.notes.append(
        "Guessed: rotor speed is proportional to throttle. In Gazebo the autopilot decides that."
    )
    return found


def _number(plugin: Node, taken: dict[int, Rotor]) -> int:
    key = next((key for key in _NUMBERING if plugin.children(key)), "motorNumber")
    number = plugin.amount(key, or_zero=True)
    if not number.is_integer() or number in taken:
        raise plugin.bad(key, "must be a whole number that no other motor has")
    return int(number)


def _rotor(body: Multibody, scope: str, plugin: Node, notes: list[str]) -> Rotor:
    link = body.find(plugin.word("linkName"), scope, body.links, plugin, "link")
    joint = body.find(plugin.word("jointName"), scope, body.joints, plugin, "joint")
    if (spin := plugin.word("turningDirection")) not in ("ccw", "cw"):
        raise plugin.bad("turningDirection", "must be ccw or cw")
    given = {
        key: plugin.amount(key, default, or_zero=key == "rotorDragCoefficient")
        for key, default in _DEFAULTS.items()
    }
    notes += _notes_on(plugin)

    axis, cosine = _mean_thrust(body, link, joint)
    if (angle := math.degrees(math.acos(cosine))) > 1:
        notes.append(
            f"The z of {link} is {angle:.0f} degrees off its joint's axis. "
            "Its thrust here is the mean over a turn."
        )
    thrust_coefficient, top = given["motorConstant"] * cosine, given["maxRotVelocity"]
    keys = {
        "thrust_coefficient": thrust_coefficient,
        "torque_coefficient": given["momentConstant"],
        "max_thrust": thrust_coefficient * top * top,
        "motor_time_constant": given["timeConstantUp"],
        "motor_time_constant_down": given["timeConstantDown"],
        "rotor_drag": [given["rotorDragCoefficient"], 0.0],
        "rotor_inertia": axis @ body.inertia(link) @ axis / given["rotorVelocitySlowdownSim"],
    }
    if (radius := body.links[link].radius) > 0:
        keys["rotor_radius"] = radius
    return Rotor(link, axis, spin, keys, joint)


def _mean_thrust(body: Multibody, link: str, joint_name: str) -> tuple[Floats, float]:
    """The link's z circles the joint's axis. Returns the direction and length of its mean."""
    joint = body.joints[joint_name]
    axis = body.pose(joint.expressed_in, joint.node)[:3, :3] @ joint.axis
    axis = axis / np.linalg.norm(axis)
    cosine = float(axis @ body.pose(link, joint.node)[:3, 2])
    if not abs(cosine) > 0.1:
        raise joint.node.error(
            f"the axis of {shown(joint_name)} must be along the z of {shown(link)}, "
            "which is the direction of its thrust"
        )
    return axis * np.sign(cosine), min(abs(cosine), 1.0)


def _notes_on(plugin: Node) -> list[str]:
    notes = [
        f"Guessed: a motor has no {key}, so it has the plugin's default of {default:g}."
        for key, default in _DEFAULTS.items()
        if not plugin.word(key, "")
    ]
    if plugin.number("rollingMomentCoefficient", 1e-6):
        notes.append(
            "Left out: rollingMomentCoefficient. Its moment is along the airspeed, and that of "
            "'flapping' is across it."
        )
    if plugin.word("@filename", "").endswith("libgazebo_motor_model.so"):
        notes.append("Left out: PX4's fading of thrust, to none at 25 m/s along a rotor's axis.")
    unread = {node.tag for node in plugin} - _READ - {"rollingMomentCoefficient"}
    tags = [tag for tag in sorted(unread) if not _MESSAGING.fullmatch(tag)]
    return notes + [f"Left out: the motors' <{tag}>." for tag in tags]
