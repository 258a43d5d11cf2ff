"""The camera's settings. `core/components/camera.h` takes its pose and casts its pictures."""

import math
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from quadc import frames
from quadc.binding import _native
from quadc.binding.records import Memory
from quadc.files.schema import ABSENT, Positive, Vector, whole_from
from quadc.simulation.builder import ComponentBuilder
from quadc.simulation.plant import XYZ
from quadc.simulation.scenario.plugin import built_in
from quadc.simulation.scenario.schema import ComponentKeys
from quadc.simulation.signals import Wire
from quadc.support.arguments import Bits
from quadc.trace.about import Signal

Pixels = Annotated[int, whole_from(1, 4096)]


class CameraKeys(ComponentKeys):
    width: Pixels = Field(default=160, description="pixels")
    height: Pixels = Field(default=120, description="pixels")
    fov_deg: Annotated[Positive, Field(ge=0.1, le=170)] = Field(
        default=90.0, description="across its width"
    )
    mount: Vector = Field(default=ABSENT, description="m from the body origin")
    euler: Vector = Field(
        default=(0.0, 0.0, 0.0), description="rad on the body; positive pitch looks down"
    )
    reach: Annotated[Positive, Field(le=1e9)] = Field(default=1000.0, description="m of depth")


class _Pictures:
    """Those of the latest pose, cast when they are first read."""

    def __init__(self, memory: Memory, record: int, pose: int) -> None:
        self._memory, self._record, self._pose = memory, record, slice(pose, pose + 7)
        self._cast_from = b""

    def read(self, which: int) -> Bits:
        words = self._memory.words
        if (pose := words[self._pose].tobytes()) != self._cast_from:
            (camera,) = self._memory.view("camera", self._record)
            size = int(camera["height"]), int(camera["width"])
            self._pictures, self._cast_from = (
                _native.cast_pictures(words, self._record, *size),
                pose,
            )
        return self._pictures[which].copy()


def camera(builder: ComponentBuilder, settings: CameraKeys) -> None:
    """A pinhole camera: RGBA and depth pictures, its pose and its intrinsics."""
    memory, world, plant = builder.memory, builder.workspace.scenario.world, builder.plant
    pose = builder.write_own("position", "m", XYZ)
    builder.write_own("attitude", "", tuple("wxyz"))
    focal = settings.width / 2 / math.tan(math.radians(settings.fov_deg) / 2)
    intrinsics = builder.write_own("intrinsics", "pixels", ("fx", "fy", "cx", "cy"))
    memory.put(intrinsics, [focal, focal, (settings.width - 1) / 2, (settings.height - 1) / 2])

    turn = frames.from_euler_state(np.pad(settings.euler, (3, 6)))["attitude"]
    fields = settings.model_dump(include={"width", "height", "reach", "mount"}, exclude_none=True)
    fields |= {name: plant.places[name] for name in ("state", "center")}
    fields |= {"is_offset": settings.mount is not None, "turn": memory.numbers(turn), "pose": pose}
    fields |= {"intrinsics": intrinsics, "ground_z": plant.model.constants["ground_z"]}
    fields |= builder.workspace.boxes | {"solid_count": len(world.boxes)}
    record = memory.record("camera", fields)
    builder.add_task("camera", record=record)

    pictures = _Pictures(memory, record, pose)
    for which, name in enumerate(("rgba", "depth")):
        full_name, label = f"{plant.prefix}{builder.name}/{name}", builder.component.label
        wire = Wire(full_name, Signal(), 0, label, picture=partial(pictures.read, which))
        with builder.blaming():
            builder.workspace.wires.publish(wire)


PLUGINS = [built_in("sensor/camera", camera, rate=30)]
