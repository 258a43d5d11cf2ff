"""A course file: a world with gates."""

import cmath
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from quadc.files.document import Document, read_document
from quadc.files.schema import ABSENT, Text, format_up_to, validate
from quadc.model import Model
from quadc.simulation.components.racing import GateEntry, Gates, line_through
from quadc.simulation.reading import world_from
from quadc.simulation.scenario.schema import WorldEntry
from quadc.support.arguments import Floats
from quadc.vehicle import Vehicle
from quadc.world import World

OWN_COURSE = Path(__file__).with_name("course.yaml")

RACING_HEIGHT = 1.0  # m, to which the cascade lifts a policy that races

_BAR = 0.3  # m: the thickness of a gate's frame
_RUN_UP = 12.0  # m from the start to the first gate

Keys = dict[str, Any]


class _CourseFile(WorldEntry):
    format: Annotated[int, format_up_to(1)] = 1
    name: Text = ABSENT
    gates: Gates = Field(description="each a center, a yaw and a size")


@dataclass(frozen=True)
class Course:
    """`world` is a scenario's, whose boxes are the `buildings` and then each gate's four bars."""

    name: str
    gates: list[Keys]
    buildings: list[Keys]
    world: Keys
    line: Floats

    @property
    def gate_poses(self) -> Floats:
        """A row of x, y, z and yaw for each gate."""
        return np.array([[*gate["center"], gate["yaw"]] for gate in self.gates], float)

    def start(self, slot: int) -> Keys:
        """On the ground before the first gate. Slot 0 is in the middle, and faces it."""
        spacing = np.linalg.norm(self.line[1, :3] - self.line[0, :3])
        back = (_RUN_UP - 1.5 * ((slot + 1) // 2)) / spacing
        x, y, _, east, north = self.line[-round(back) % len(self.line), :5].tolist()
        yaw, aside = math.atan2(north, east), (-1) ** slot * 1.1 * bool(slot)
        if slot == 0:
            gate_x, gate_y, _ = self.gates[0]["center"]
            yaw = math.atan2(gate_y - y, gate_x - x)
        return {"place": (x - aside * math.sin(yaw), y + aside * math.cos(yaw)), "yaw": yaw}

    def scenario(self, vehicle: Vehicle, slot: int, *components: Keys) -> Keys:
        """A vehicle at its start, with the sensors of a race and then these components."""
        start = self.start(slot)
        standing = World(contact=self.world["contact"], ground_z=self.world["ground_z"])
        position = *start["place"], float(Model(vehicle, world=standing).rest().position[2])
        sensors = "sensor/imu", "sensor/mocap", "sensor/battery"
        return {
            "name": self.name,
            "vehicle": vehicle,
            "seed": slot,
            "world": self.world,
            "start": {"state": "rest", "position": position, "euler": (0, 0, start["yaw"])},
            "components": [*sensors, {"use": "sensor/laps", "gates": self.gates}, *components],
        }


def load_course(path: Path) -> Course:
    document = read_document(path, str(path))
    file = validate(_CourseFile, document)
    own = WorldEntry.model_construct(**{key: getattr(file, key) for key in WorldEntry.model_fields})
    world_from(own, 0, document, ())  # which blames this file's lines

    world: Keys = {"contact": "impulse", "ground_z": 0.0} | own.model_dump(exclude_none=True)
    buildings = list(world["boxes"])
    bars = [bar for gate in file.gates for bar in _frame(gate, world["ground_z"])]
    gates = [gate.model_dump() for gate in file.gates]
    line = line_through(file.gates, 1.0, 1.0)
    world["boxes"] = buildings + bars
    course = Course(file.name or path.stem, gates, buildings, world, line)
    _check_clearances(course, document)
    return course


def _check_clearances(course: Course, document: Document) -> None:
    ground = course.world["ground_z"]
    for index, gate in enumerate(course.gates):
        if gate["center"][2] <= ground:
            raise document.error(
                ("gates", index), f"this gate's centre is not above the ground, at {ground:g} m"
            )
    x, y = course.start(0)["place"]
    for key, boxes in (("boxes", course.buildings), ("water", course.world["water"])):
        for index, box in enumerate(boxes):
            across = complex(x - box["center"][0], y - box["center"][1]) / cmath.rect(1, box["yaw"])
            gaps = across.real, across.imag, ground - box["center"][2]
            if all(abs(gap) <= side / 2 + 0.3 for gap, side in zip(gaps, box["size"], strict=True)):
                where = f"({x:.1f}, {y:.1f}), {_RUN_UP:g} m before the first gate"
                raise document.error((key, index), f"this covers the start, which is at {where}")


def _frame(gate: GateEntry, ground: float) -> list[Keys]:
    """Two posts that stand on the ground, and a bar above and below the opening."""
    (x, y, z), (width, height) = gate.center, gate.size
    top, foot = z + height / 2 + _BAR, min(ground, z - height / 2 - _BAR)
    posts = [(side * (width + _BAR) / 2, (top + foot) / 2, _BAR, top - foot) for side in (-1, 1)]
    bars = [(0.0, z + side * (height + _BAR) / 2, width, _BAR) for side in (-1, 1)]
    return [
        {
            "center": (x - left * math.sin(gate.yaw), y + left * math.cos(gate.yaw), middle),
            "size": (_BAR, wide, tall),
            "yaw": gate.yaw,
        }
        for left, middle, wide, tall in posts + bars
    ]
