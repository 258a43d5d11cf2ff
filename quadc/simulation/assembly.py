"""Connects a scenario's vehicles and components, and lays them out for the runner."""

import warnings
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import cached_property, partial
from typing import Any

import numpy as np

from quadc.binding._native import TASK_TYPES, Runner
from quadc.binding.records import Memory
from quadc.binding.scenery import world_boxes
from quadc.files import limits
from quadc.files.document import Document
from quadc.files.schema import blamed_on
from quadc.simulation.hosted import Hosted
from quadc.simulation.journal import Journal
from quadc.simulation.plant import COMMANDS, Plant
from quadc.simulation.recording import Recording, chosen_wires
from quadc.simulation.scenario import Scenario
from quadc.simulation.signals import Signals, Wire, Wires
from quadc.simulation.wiring import NEVER, Wiring
from quadc.trace.about import Signal

_EXTERNAL = "Simulation.send"

_NOTES = 1024

Task = dict[str, Any]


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


class Assembly:
    """One flight of a scenario, from its start. `run` is the runner's own record."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.wires = scenario, Wires()
        self.memory: Memory = _BoundedMemory(scenario.document)
        guards, members, dt = scenario.file.guards, scenario.members, scenario.dt
        run: dict[str, Any] = {"dt": dt}
        self.wires.publish(Wire("time", Signal("s"), self.memory.record("run", run), "the clock"))

        self.plants = [
            Plant(i, m.id, f"{m.id}/" if len(members) > 1 else "", m.model, self.memory, self.wires)
            for i, m in enumerate(members)
        ]
        self.run: Any = {"step": 0}
        self.journal = Journal(self.plants, dt, guards.max_rate, lambda: self.step)
        self.host_makers: list[Callable[[], Callable[[], None]]] = []
        self.external: dict[str, Wire] = {}
        wirings = self.wirings = self._connect()
        self.writers = {wire.name: each for each in wirings for wire in each.outputs.values()}
        for wiring in wirings:
            wiring.when_all_have_published()
        self._check_controller()
        with blamed_on(scenario.document, ()):
            records = self.plant_records = [
                plant.lay_out(member.start, dt, member.keys.fixed, guards.max_rate * guards.enabled)
                for member, plant in zip(members, self.plants, strict=True)
            ]
        for wiring in wirings:
            wiring.find_inputs()
        self._warn_of_stray_commands(wirings)

        recorded = chosen_wires(scenario, self.wires)
        self.recording = Recording(recorded, self.memory)
        for wiring in wirings:
            if wiring.function:
                wiring.run_in_host(partial(Hosted, wiring))
        run |= self._run_fields(wirings, recorded)

        self.memory.seal()
        self.run = self.memory.view("run", 0)[0]
        self.hosted = [make() for make in self.host_makers]
        models = [member.model for member in members]
        self.runner = Runner(
            self.memory, self.recording.block, list(zip(models, records, strict=True))
        )
        self.runner.start()
        self.signals = Signals(self.memory, self.wires, self.runner.observe)

    @property
    def step(self) -> int:
        return int(self.run["step"])

    @cached_property
    def boxes(self) -> dict[str, int]:
        """The place and count of the world's boxes and water, for sensors that cast rays."""
        boxes = world_boxes(self.scenario.world)
        return {"boxes": self.memory.numbers(boxes), "box_count": len(boxes)}

    def _connect(self) -> list[Wiring]:
        pairs = list(zip(self.scenario.members, self.plants, strict=True))
        for member, plant in pairs:
            plant.publish_truth(member.keys.fixed)
        wirings = [Wiring(self, m, plant, one) for m, plant in pairs for one in m.components]
        for wiring in wirings:
            wiring.component.plugin.connect(wiring, wiring.component.settings)
        for member, plant in pairs:
            if plant.command is None:
                wire = plant.take_command("cmd/rotor_speeds", _EXTERNAL, member.start)
                self.external[wire.name] = wire
            for _, model, document in member.changes:
                with blamed_on(document, ()):
                    plant.check_takes_command(model)
        return wirings

    def _check_controller(self) -> None:
        choice = self.scenario.file.controller
        if choice and all(plant.pilot is None for plant in self.plants):
            message = f"controller is {choice}, but no vehicle has a controller/flight_stack"
            raise self.scenario.document.error(("controller",), message)

    def _warn_of_stray_commands(self, wirings: list[Wiring]) -> None:
        """A signal of one's own may be there only to be recorded, unless it looks like these."""
        meant = {name.partition("/")[2]: f"'{name}'" for name in COMMANDS}
        meant |= dict.fromkeys(("force", "torque"), "a force/ component")
        read = {one.wire for wiring in wirings for one in wiring.inputs}
        read |= {plant.command for plant in self.plants}
        for wiring in (w for w in wirings if w.component.plugin.kind == "controller"):
            for wire in (w for w in wiring.outputs.values() if w not in read):
                for near in get_close_matches(wire.name.rpartition("/")[2], meant, 1, 0.85):
                    words = (
                        f"'{wire.name}' does not act on the vehicle. Did you mean {meant[near]}?"
                    )
                    warnings.warn(
                        str(wiring.component.document.error(("signal",), words)), stacklevel=1
                    )

    def _run_fields(self, wirings: list[Wiring], recorded: list[Wire]) -> dict[str, Any]:
        def phase(*kinds: str) -> list[Task]:
            return [
                {"period": wiring.period, "until": wiring.until, "stamp": wiring.stamp} | task
                for kind in kinds
                for wiring in wirings
                if wiring.component.plugin.kind == kind
                for task in wiring.tasks
            ]

        period = self.scenario.recorder.period(self.scenario.dt)
        before_the_tick = [
            *phase("controller", "actuator", "force"),
            {"type": TASK_TYPES["step"]},
            {"type": TASK_TYPES["record"], "period": period},
            *phase("recorder"),
            {"type": TASK_TYPES["tick"], "always_runs": True},
        ]
        recorded_demands = ((wire.observed_by, period) for wire in recorded)
        demands = dict.fromkeys([*self._demands(wirings), *recorded_demands])  # keeps their order
        observers = [
            {"type": TASK_TYPES["observe"], "number": plant, "period": every}
            for plant, every in demands
            if plant is not None
        ]
        tasks = [{"until": NEVER} | task for task in before_the_tick + observers + phase("sensor")]
        return {
            "tasks": self.memory.records("task", tasks),
            "task_count": len(tasks),
            "cursor": len(before_the_tick),
            "columns": self.memory.raw(self.recording.columns.astype(np.int64)),
            "column_count": len(self.recording.columns),
            "block_rows": len(self.recording.block),
            "notes": self.memory.records("note", [{}] * (_NOTES + len(tasks) + len(self.plants))),
            "note_room": _NOTES,
        }

    def _demands(self, wirings: list[Wiring]) -> Iterator[tuple[int | None, float]]:
        """Which plants' on-demand signals are read, and how often."""
        for wiring in wirings:
            if wiring.function and not wiring.inputs:
                yield from ((plant.index, wiring.period) for plant in self.plants)
            period = 1 if any(task.get("always_runs") for task in wiring.tasks) else wiring.period
            yield from ((one.wire.observed_by, period) for one in wiring.inputs if one.wire)

    def drain(self) -> None:
        """Take the runner's rows and notes."""
        self.recording.drain(self.run)
        first, end = int(self.run["note_start"]), int(self.run["note_count"])
        notes = self.memory.view("note", int(self.run["notes"]), end - first)
        self.journal.read_notes(first, notes.tolist())
        self.run["note_start"] = end

    def describe(self, place: int) -> tuple[Wire, str]:
        """The signal that holds this place, and the name of the number there."""
        (wire,) = (w for w in self.wires.values() if w.where.start <= place < w.where.stop)
        return wire, f"{wire.name}[{place - wire.place}]" if wire.signal.components else wire.name
