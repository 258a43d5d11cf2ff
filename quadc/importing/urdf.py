"""Reads a URDF robot."""

import numpy as np
from scipy.spatial.transform import Rotation

from quadc.importing.multibody import INERTIA_KEYS, MODEL, Frame, Joint, Link, Multibody, transform
from quadc.importing.xml_file import Node
from quadc.support.arguments import Floats
from quadc.support.errors import shown


def read_urdf(robot: Node, for_bullet: bool) -> Multibody:
    """A link with no <inertial> has no mass in Gazebo, and 1 kg in Bullet."""
    body = Multibody(robot.word("@name", robot.path.stem), [robot.path])
    names = {node.word("@name") for node in robot.children("link")}
    joint_of: dict[str, Joint] = {}
    for node in robot.children("joint"):
        parent, child = (
            body.find(node.child(tag).word("@link"), "", names, node, "link")
            for tag in ("parent", "child")
        )
        if child in joint_of:
            raise node.error(f"the link {shown(child)} is the child of two joints")
        if (name := node.word("@name")) in body.joints:
            raise node.error(f"the name {shown(name)} is used twice")
        axis = np.array(node.child("axis").numbers("@xyz", 3, [1, 0, 0]))
        body.joints[name] = joint_of[child] = Joint(node, parent, child, axis, child)

    for node in robot.children("link"):
        joint = joint_of.get(name := node.word("@name"))
        placed = (joint.parent, _origin(joint.node)) if joint else (MODEL, np.eye(4))
        body.add_frame(name, Frame(node, *placed))
        if node.children("inertial"):
            body.links[name] = _link(node)
        elif for_bullet and name != "world":
            body.links[name] = Link(node, 1.0, np.eye(4), np.eye(3))
            body.notes.append(f"Guessed: {name} has no <inertial>, so it has Bullet's 1 kg.")
        else:
            body.links[name] = Link(node, 0.0, np.eye(4), np.zeros((3, 3)))
    body.plugins += [("", node) for node in robot.children("gazebo/plugin")]
    body.sensors += [node.word("@type", "sensor") for node in robot.children("gazebo/sensor")]
    return body


def _origin(node: Node) -> Floats:
    position, angles = (node.child("origin").numbers(key, 3, [0] * 3) for key in ("@xyz", "@rpy"))
    return transform(position, Rotation.from_euler("xyz", angles))


def _link(node: Node) -> Link:
    inertial, shape = node.child("inertial"), node.child("collision").child("geometry")
    mass, entries = inertial.child("mass").amount("@value", or_zero=True), inertial.child("inertia")
    inertia = [
        [entries.number(f"@{key}", None if key[1] == key[2] else 0) for key in row]
        for row in INERTIA_KEYS
    ]
    sides = shape.child("box").numbers("@size", 3, [0] * 3)
    radius = shape.child("cylinder").number("@radius", max(sides) / 2)
    return Link(node, mass, _origin(inertial), np.array(inertia), radius)
