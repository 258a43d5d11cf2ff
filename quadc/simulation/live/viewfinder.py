"""A camera's pictures from any pose, apart from the flight that it rides on."""

from dataclasses import replace
from typing import Any

from quadc.files.document import Document
from quadc.simulation.live.flight import flight_of_some
from quadc.simulation.live.members import new_member
from quadc.simulation.scenario.component import Component
from quadc.simulation.scenario.scenario import Scenario
from quadc.support.arguments import Floats

_OUTPUTS = ("rgba", "position", "attitude", "intrinsics")


class Viewfinder:
    """The camera is on a stand-in that never flies. The world stands still, so a pose is enough."""

    def __init__(self, scenario: Scenario, camera: Component, ground_z: float) -> None:
        keys = {"vehicle": {"base": "rp1", "ground_z": ground_z}, "start": "rest"}
        stand_in = new_member(scenario, "stand_in", Document(keys, "a camera's stand-in"))
        flight = flight_of_some(scenario, [replace(stand_in, components=[camera])], False)
        self._parts = flight.parts

    def shoot(self, pose: Floats) -> dict[str, Any]:
        """The camera's signals, for a `LiveVehicle.pose`. Casting releases the GIL."""
        parts = self._parts
        (plant,), (camera,), words = parts.plants, parts.builders, parts.memory.words
        words[parts.wires[f"{plant.prefix}position"].where] = pose[:3]
        words[parts.wires[f"{plant.prefix}attitude"].where] = pose[3:7]
        words[plant.places["center"] :][:3] = pose[7:]
        count = int(parts.run["task_count"])
        parts.memory.view("task", int(parts.run["tasks"]), count)["next_due"][-1] = 0
        parts.run["cursor"] = count - 1  # the camera's turn, and no other
        parts.runner.run(0)
        return {name: parts.signals[f"{plant.prefix}{camera.name}/{name}"] for name in _OUTPUTS}
