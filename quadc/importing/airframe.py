"""Makes one rigid body of the links, and places the rotors on it."""

from typing import Any

import numpy as np

from quadc.importing.multibody import Multibody
from quadc.importing.propulsion import Rotor
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, counted, shown


def airframe(body: Multibody, rotors: list[Rotor]) -> tuple[dict[str, Any], list[str]]:
    """A vehicle file's keys, in the model's axes and from the base link's origin, and notes."""
    names = body.links_joined_to(rotors[0].link)
    for rotor in rotors:
        if rotor.link not in names:
            pair = f"{shown(rotors[0].link)} and {shown(rotor.link)}"
            raise body.links[rotor.link].node.error(f"no joints connect the rotors {pair}")
    children = {joint.child for joint in body.joints.values()}
    base = next((name for name in names if name not in children), names[0])
    origin = body.pose(base, body.links[base].node)[:3, 3]
    places = {name: body.inertial_pose(name)[:3, 3] - origin for name in names}
    masses = {name: body.links[name].mass for name in names}
    if not (mass := sum(masses.values())):
        raise InputError(f"{body.files[0]}: its links have no mass")

    center = sum(masses[name] * places[name] for name in names) / mass
    spin_axes = {rotor.link: rotor.axis for rotor in rotors if rotor.joint}
    inertia = np.zeros((3, 3))
    for name in names:
        own, r = body.inertia(name), places[name] - center
        inertia += _over_a_turn(own, spin_axes[name]) if name in spin_axes else own
        inertia += masses[name] * (r @ r * np.eye(3) - np.outer(r, r))  # the parallel-axis theorem
    if not np.isfinite(inertia).all():
        raise InputError(f"{body.files[0]}: its masses or distances are too large to combine")
    notes = [f"Combined {counted(len(names), 'link')}, with the origin at {base}."]
    inertia = _made_possible(inertia, notes)
    inertia = (inertia + inertia.T) / 2
    inertia[abs(inertia) < 1e-9 * inertia.trace()] = 0

    entries = []
    for rotor in rotors:
        entry = {"position": places[rotor.link].round(9), "spin": rotor.spin}
        if (axis := rotor.axis.round(9)).tolist() != [0, 0, 1]:
            entry["axis"] = axis
        entries.append(entry | rotor.keys)
    keys = {
        "mass": mass,
        "inertia": inertia if np.triu(inertia, 1).any() else inertia.diagonal(),
        "center_of_mass": np.round(center, 9),
        "rotors": entries,
    }
    return keys, notes + _left_out(body, names, rotors)


def _made_possible(inertia: Floats, notes: list[str]) -> Floats:
    """Simulators fly moments that break the triangle inequality, and published models have them."""
    (a, b, c), axes = np.linalg.eigh(inertia)
    if a <= 0 or c <= 1.01 * (a + b):  # a vehicle file allows 1 %, and refuses a moment of 0
        return inertia
    notes.append(
        f"Warning: no body has the principal moments {a:.4g}, {b:.4g} and {c:.4g} kg m^2. "
        f"The largest is lowered to the sum of the others, {a + b:.4g}."
    )
    possible: Floats = axes @ np.diag([a, b, a + b]) @ axes.T
    return possible


def _over_a_turn(inertia: Floats, axis: Floats) -> Floats:
    """The mean inertia of a link that spins about `axis`."""
    along, axial = np.outer(axis, axis), axis @ inertia @ axis
    mean: Floats = axial * along + (inertia.trace() - axial) / 2 * (np.eye(3) - along)
    return mean


def _left_out(body: Multibody, joined: list[str], rotors: list[Rotor]) -> list[str]:
    spinning = {rotor.joint for rotor in rotors}
    lists = {
        "links that no joint connects to the vehicle": [n for n in body.links if n not in joined],
        "joints to the world": [n for n, joint in body.joints.items() if joint.parent == "world"],
        "the motion of joints, which are held at 0": [
            name
            for name, joint in body.joints.items()
            if joint.node.get("type") != "fixed" and name not in spinning
        ],
        "sensors, which belong in a scenario": list(dict.fromkeys(body.sensors)),
    }
    notes = [f"Left out: {what}: {', '.join(names)}." for what, names in lists.items() if names]
    return [*notes, "Left out: meshes and collision shapes. The battery is quadc's default."]
