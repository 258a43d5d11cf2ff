"""What a plugin is given to connect one component to a simulation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quadc.binding._native import TASK_TYPES, CompiledLaw
from quadc.binding.records import Memory
from quadc.binding.scenery import box_tree, world_boxes
from quadc.files import limits
from quadc.files.document import Document, Key
from quadc.files.schema import blamed_on
from quadc.model import Model
from quadc.simulation.journal import Journal
from quadc.simulation.plant import XYZ, Plant, noise_key
from quadc.simulation.scenario.component import Component
from quadc.simulation.scenario.scenario import Member, Scenario
from quadc.simulation.signals import Wire, Wires, unpublished
from quadc.support.errors import InputError
from quadc.trace.about import Signal, numbered
from quadc.vehicle import with_rotors
from quadc.world import World

NEVER = 2**62  # a step

Function = Callable[[float, Mapping[str, Any]], Any]


@dataclass
class Input:
    """A signal that a component reads. It is found once every component has published."""

    name: str
    size: int | None
    key: Key
    wire: Wire | None = None

    def place(self) -> int:
        assert self.wire
        return self.wire.place


class _BoundedMemory(Memory):
    """Refuses a scenario that asks for too much, before any of it is allocated."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document

    def zeros(self, count: int) -> int:
        place = super().zeros(count)
        if 8 * (place + count) > limits.WORKING_BYTES:
            message = (
                "its schedules, delays and sensors need more than "
                f"{limits.WORKING_BYTES >> 20} MB of memory"
            )
            raise self._document.error((), message)
        return place


class Workspace:
    """What a flight's components share while they are connected. `run` is the runner's record."""

    plant_records: list[int]
    writers: dict[str, ComponentBuilder]  # of each signal that a component publishes

    def __init__(self, scenario: Scenario, run: Mapping[str, Any]) -> None:
        self.scenario, self.wires, members = scenario, Wires(), scenario.members
        self.memory: Memory = _BoundedMemory(scenario.document)
        self.wires.publish(Wire("time", Signal("s"), self.memory.record("run", run), "the clock"))
        self.plants = [
            Plant(i, m.id, scenario.prefix_of(m), m.model, self.memory, self.wires)
            for i, m in enumerate(members)
        ]
        self.run: Any = {"step": 0}
        max_rate = scenario.file.guards.max_rate
        self.journal = Journal(self.plants, scenario.dt, max_rate, lambda: self.step)
        self.host_makers: list[Callable[[], Callable[[], None]]] = []
        self.laws: list[CompiledLaw] = []
        self.external: dict[str, Wire] = {}
        self._believed: dict[tuple[Model, str], Model] = {}

    @property
    def step(self) -> int:
        return int(self.run["step"])

    def believed_model(self, plant: Model, scalar: str) -> Model:
        """The vehicle as a controller in this type knows it. A fleet shares its models."""
        if (plant, scalar) not in self._believed:
            world = World(
                gravity=plant.options.world.gravity, ground_z=plant.options.world.ground_z
            )
            self._believed[plant, scalar] = Model(plant.vehicle, scalar, world=world)
        return self._believed[plant, scalar]

    @cached_property
    def boxes(self) -> dict[str, int]:
        """The place and count of the world's boxes and water, for sensors that cast rays."""
        boxes = world_boxes(self.scenario.world)
        tree = box_tree(np.array(boxes))
        places = {"boxes": self.memory.numbers(boxes), "box_count": len(boxes)}
        return places | {"box_tree": 0 if tree is None else self.memory.numbers(tree)}


class ComponentBuilder:
    """Signals by place, and records for the core. Other packages' plugins get a `Setup`."""

    def __init__(
        self, workspace: Workspace, member: Member, plant: Plant, component: Component
    ) -> None:
        self.workspace, self.member, self.plant, self.component = (
            workspace,
            member,
            plant,
            component,
        )
        self.memory, self.dt = workspace.memory, workspace.scenario.dt
        self.name = component.name
        self.period = component.period(self.dt)  # in steps
        until = component.settings.until
        self.until = NEVER if until is None else workspace.scenario.steps_in(until)
        self.stamp = self.memory.zeros(1)
        self.inputs: list[Input] = []
        self.outputs: dict[str, Wire] = {}
        self.words = slice(0)  # those that its plugin reserved
        self.tasks: list[dict[str, Any]] = []
        self.function: Function | None = None
        self.when_all_have_published: Callable[[], None] = lambda: None

    def blaming(self, *key: str | int, name: str = "") -> AbstractContextManager[None]:
        """Errors raised within get the line of this setting."""
        return blamed_on(self.component.document, key, name)

    @contextmanager
    def designing(self) -> Iterator[None]:
        """Arithmetic that breaks down within is put down to this component's numbers."""
        try:
            with np.errstate(all="raise", under="ignore"):
                yield
        except (ArithmeticError, np.linalg.LinAlgError) as error:
            message = (
                f"{self.component.plugin.name} cannot work with these settings on "
                f"{self.member.model.vehicle.name} ({error}). Are all the numbers in SI?"
            )
            raise self.component.document.error((), message) from None

    def require(self, parts: str, user: str, *key: str | int) -> None:
        """Refuse a vehicle that lacks "rotors", or "wings"."""
        vehicle = self.plant.model.vehicle
        with self.blaming(*key):
            if parts == "rotors":
                with_rotors(vehicle, user)
            elif not vehicle.wings:
                raise InputError(f"{user} needs wings, and {vehicle.name} has rotors")

    def key_for(self, *parts: str) -> int:
        return noise_key(self.workspace.scenario.file.seed, self.member.id, self.name, *parts)

    def read(self, name: str, size: int | None = None, *key: str | int) -> Input:
        self.inputs.append(Input(name, size, key))
        return self.inputs[-1]

    def write_anywhere(self, name: str, signal: Signal, *key: str | int) -> Wire:
        """Publish a signal that a user named: if a vehicle's id begins it, it is that vehicle's."""
        first, _, rest = name.partition("/")
        named = (plant for plant in self.workspace.plants if plant.prefix == f"{first}/" and rest)
        plant, short = next(((plant, rest) for plant in named), (self.plant, name))
        self.outputs[name] = self._publish(plant, short, signal, key)
        return self.outputs[name]

    def write(self, name: str, signal: Signal) -> Wire:
        """Publish a signal of this vehicle."""
        self.outputs[name] = self._publish(self.plant, name, signal, ())
        return self.outputs[name]

    def _publish(self, plant: Plant, name: str, signal: Signal, key: Key) -> Wire:
        workspace, writer = self.workspace, self.component.label
        with self.blaming(*key):
            if name.startswith("cmd/"):
                start = workspace.scenario.members[plant.index].start
                return plant.take_command(name, writer, start, self.stamp)
            place = self.memory.zeros(signal.size)
            wire = Wire(plant.prefix + name, signal, place, writer, stamp=self.stamp)
            return workspace.wires.publish(wire)

    def write_own(self, suffix: str, unit: str = "", components: tuple[str, ...] = ()) -> int:
        """Publish `<name>/<suffix>`, and return its place."""
        return self.write(f"{self.name}/{suffix}", Signal(unit, components)).place

    def push(self, frame: str) -> int:
        """Publish a force and a torque that act on the vehicle, and return the first's place."""
        place = self.write_own("force", "N", XYZ)
        self.write_own("torque", "N m", XYZ)
        self.plant.pushes.append({"wrench": place, "in_body_frame": frame == "body"})
        return place

    def run_in_core(self, type: str, fields: Mapping[str, Any], always: bool = False) -> None:
        """`always` runs it on the steps between its turns as well."""
        record = self.memory.record(type, fields)
        self.add_task(type, record=record, always_runs=always)

    def add_task(self, type: str, **fields: Any) -> None:
        self.tasks.append({"type": TASK_TYPES[type], **fields})

    def run_in_host(self, make: Callable[[], Callable[[], None]]) -> None:
        """`make` is called once the memory is laid out. What it gives stamps its own signals."""
        self.add_task("host", number=len(self.workspace.host_makers), stamp=0)
        self.workspace.host_makers.append(make)

    def find_inputs(self) -> None:
        visible = self.workspace.wires.seen_from(self.plant.prefix)
        for wanted in self.inputs:
            with self.blaming(*wanted.key):
                if wanted.name not in visible:
                    others = {n: w for n, w in visible.items() if w not in self.outputs.values()}
                    raise InputError(unpublished(wanted.name, others))
                wanted.wire = visible[wanted.name]
                if wanted.size and wanted.wire.picture:
                    raise InputError(f"'{wanted.name}' is a picture, which only Python can read")
                if wanted.size not in (None, size := wanted.wire.signal.size):
                    raise InputError(
                        f"'{wanted.name}' has {size} numbers, and {self.component.plugin.name} "
                        f"reads {wanted.size}"
                    )


def sized(size: int, unit: str) -> Signal:
    """A signal whose numbers have no names of their own."""
    return Signal(unit, numbered(size) if size > 1 else ())
