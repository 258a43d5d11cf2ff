"""`quadc import`: from a description to a checked vehicle file."""

from pathlib import Path
from typing import Any

import numpy as np

from quadc.files.commented_yaml import printable
from quadc.files.document import Document
from quadc.files.kinds import IMPORTED_VEHICLE
from quadc.files.output import Outputs
from quadc.files.ownership import inputs_among
from quadc.importing.airframe import airframe
from quadc.importing.gazebo import gazebo_rotors
from quadc.importing.includes import model_file
from quadc.importing.multibody import Multibody
from quadc.importing.propulsion import Propulsion
from quadc.importing.pybullet import pybullet_rotors
from quadc.importing.sdf import read_sdf
from quadc.importing.urdf import read_urdf
from quadc.importing.vehicle_file import as_written, file_text
from quadc.importing.xml_file import read_xml
from quadc.support import arguments
from quadc.vehicle import Vehicle, hover_imbalance, vehicle_from


@np.errstate(all="ignore")  # the vehicle's own checks refuse whatever overflows
def import_vehicle(source: str, out: str) -> dict[str, Any]:
    """Write the vehicle file `out`, and return a summary in plain data."""
    path, file = (
        arguments.file_name("FILE", source),
        arguments.file_name("out", out, ".yaml", ".yml"),
    )
    assert path
    assert file
    body, propulsion = _read(model_file(path) or path)
    rigid, notes = airframe(body, propulsion.rotors)
    keys = as_written({"format": 1, "name": printable(body.name)} | rigid)
    vehicle = vehicle_from(Document(keys, f"the vehicle in {source}"))

    notes = [*_warnings(vehicle), *notes, *body.notes, *propulsion.notes]
    notes = sorted(dict.fromkeys(map(printable, notes)), key=_rank)
    sources = list(dict.fromkeys(map(_short_name, body.files)))
    outputs = Outputs({file: IMPORTED_VEHICLE}, inputs_among(*body.files))
    outputs.write({file: file_text(keys, propulsion, sources, notes)})
    return {
        "name": vehicle.name,
        "mass": vehicle.mass,
        "rotors": len(vehicle.rotors),
        "sources": list(dict.fromkeys(map(str, body.files))),
        "notes": notes,
        "out": out,
    }


def _read(path: Path) -> tuple[Multibody, Propulsion]:
    root = read_xml(path)
    if root.tag not in ("sdf", "robot"):
        raise root.error(f"starts with <{root.tag}>. SDF starts with <sdf>, and URDF with <robot>.")
    properties = root.children("properties") if root.tag == "robot" else []
    body = read_sdf(root) if root.tag == "sdf" else read_urdf(root, for_bullet=bool(properties))
    body.notes += [
        f"{_short_name(file)} is a Jinja template, read with its placeholders unfilled."
        for file in body.files
        if file.suffix == ".jinja"
    ]
    return body, pybullet_rotors(body, properties[0]) if properties else gazebo_rotors(body)


def _rank(note: str) -> int:
    return {"Warning": 0, "Guessed": 2, "Left out": 3}.get(note.partition(":")[0], 1)


def _short_name(path: Path) -> str:
    """Most of Gazebo's files have the same name, and differ by their folders."""
    return f"{path.resolve().parent.name}/{path.name}" if path.stem == "model" else path.name


def _warnings(vehicle: Vehicle) -> list[str]:
    lift = sum(rotor.max_thrust * max(rotor.axis[2], 0) for rotor in vehicle.rotors)
    if lift <= vehicle.mass * vehicle.gravity:
        return [f"Warning: its rotors lift only {lift / vehicle.gravity:.3g} kg along its z."]
    if axes := vehicle.uncontrollable_axes:
        return [f"Warning: its rotors cannot control {' or '.join(axes)}."]
    if downward := [index for index, rotor in enumerate(vehicle.rotors) if rotor.axis[2] < -0.1]:
        return [f"Warning: the rotors {downward} push down, so the flight stack may not fly it."]
    reason = hover_imbalance(vehicle)
    return [f"Warning: it cannot hover still: {reason}"] if reason else []
