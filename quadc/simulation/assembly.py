"""Connects a scenario's vehicles and components, and lays them out for the runner."""

import warnings
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache, partial
from typing import Any

import numpy as np

from quadc.binding._native import TASK_TYPES, Runner
from quadc.files.schema import blamed_on
from quadc.simulation.builder import NEVER, ComponentBuilder, Workspace
from quadc.simulation.faults import Faults
from quadc.simulation.plant import COMMANDS
from quadc.simulation.python_component import PythonComponent
from quadc.simulation.recording import Recording, chosen_wires
from quadc.simulation.scenario.scenario import Scenario
from quadc.simulation.signals import Signals, Wire

_EXTERNAL = "Simulation.send"

_NOTES = 1024

Task = dict[str, Any]


class Assembly(Workspace):
    """One flight of a scenario, from its start."""

    def __init__(self, scenario: Scenario) -> None:
        run: dict[str, Any] = {"dt": scenario.dt}
        super().__init__(scenario, run)
        guards, members, dt = scenario.file.guards, scenario.members, scenario.dt
        builders = self.builders = self._connect()
        self.writers = {wire.name: each for each in builders for wire in each.outputs.values()}
        self.faults = Faults(self)
        self.journal.foreseen = self.faults.events
        for builder in builders:
            builder.when_all_have_published()
        self._check_controller()
        with blamed_on(scenario.document, ()):
            records = self.plant_records = [
                plant.lay_out(member.start, dt, member.keys.fixed, guards.max_rate * guards.enabled)
                for member, plant in zip(members, self.plants, strict=True)
            ]
        for builder in builders:
            builder.find_inputs()
        self._warn_of_stray_commands(builders)

        recorded = chosen_wires(scenario, self.wires)
        self.recording = Recording(recorded, self.memory)
        for builder in builders:
            if builder.function:
                builder.run_in_host(partial(PythonComponent, builder))
        run |= self._run_fields(builders, recorded)

        self.memory.seal()
        self.faults.start()
        self.run = self.memory.view("run", 0)[0]
        self.python_components = [make() for make in self.host_makers]
        models = [member.model for member in members]
        self.runner = Runner(
            self.memory, self.recording.block, list(zip(models, records, strict=True)), self.laws
        )
        self.runner.start()
        self.signals = Signals(self.memory, self.wires, self.runner.observe)

    def _connect(self) -> list[ComponentBuilder]:
        pairs = list(zip(self.scenario.members, self.plants, strict=True))
        for member, plant in pairs:
            plant.publish_truth(member.keys.fixed)
        builders = [
            ComponentBuilder(self, m, plant, one) for m, plant in pairs for one in m.components
        ]
        for builder in (one for one in builders if one.component.plugin.needs):
            builder.require(builder.component.plugin.needs, builder.component.plugin.name)
        for builder in builders:
            first = self.memory.zeros(0)
            builder.component.plugin.connect(builder, builder.component.settings)
            builder.words = slice(first, self.memory.zeros(0))
        for member, plant in pairs:
            if plant.command is None and plant.rotors:
                wire = plant.take_command("cmd/rotor_speeds", _EXTERNAL, member.start)
                self.external[wire.name] = wire
            for _, model, document in member.changes if plant.command else ():
                with blamed_on(document, ()):
                    plant.check_takes_command(model)
        return builders

    def _check_controller(self) -> None:
        choice = self.scenario.file.controller
        if choice and all(plant.pilot is None for plant in self.plants):
            message = f"controller is {choice}, but no vehicle has a controller/flight_stack"
            raise self.scenario.document.error(("controller",), message)

    def _warn_of_stray_commands(self, builders: list[ComponentBuilder]) -> None:
        """A signal of one's own may be there only to be recorded, unless it looks like these."""
        meant = {name.partition("/")[2]: f"'{name}'" for name in COMMANDS}
        meant |= dict.fromkeys(("force", "torque"), "a force/ component")
        similar = cache(lambda name: get_close_matches(name, meant, 1, 0.85))
        read = {one.wire for builder in builders for one in builder.inputs}
        read |= {plant.command for plant in self.plants}
        controllers = (w for w in builders if w.component.plugin.kind == "controller")
        for builder in (w for w in controllers if not w.component.is_a_stack):
            for wire in (w for w in builder.outputs.values() if self.wires[w.name] not in read):
                for near in similar(wire.name.rpartition("/")[2]):
                    words = (
                        f"'{wire.name}' does not act on the vehicle. Did you mean {meant[near]}?"
                    )
                    warnings.warn(
                        str(builder.component.document.error(("signal",), words)), stacklevel=1
                    )

    def _run_fields(self, builders: list[ComponentBuilder], recorded: list[Wire]) -> dict[str, Any]:
        def phase(*kinds: str) -> list[Task]:
            tasks = []
            for builder in (
                w for kind in kinds for w in builders if w.component.plugin.kind == kind
            ):
                turns = {"period": builder.period, "until": builder.until, "stamp": builder.stamp}
                tasks += [turns | task for task in builder.tasks]
                tasks += self.faults.relays.get(builder, ())
            return tasks

        period = self.scenario.recorder.period(self.scenario.dt)
        before_the_tick = [
            *self.faults.relays.get(None, ()),
            *phase("controller", "actuator", "force"),
            {"type": TASK_TYPES["step"]},
            {"type": TASK_TYPES["record"], "period": period},
            *phase("recorder"),
            {"type": TASK_TYPES["tick"], "always_runs": True},
        ]
        recorded_demands = ((wire.observed_by, period) for wire in recorded)
        demands = dict.fromkeys([*self._demands(builders), *recorded_demands])  # keeps their order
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

    def _demands(self, builders: list[ComponentBuilder]) -> Iterator[tuple[int | None, float]]:
        """Which plants' on-demand signals are read, and how often."""
        for builder in builders:
            if builder.function and not builder.inputs:
                yield from ((plant.index, builder.period) for plant in self.plants)
            period = 1 if any(task.get("always_runs") for task in builder.tasks) else builder.period
            yield from ((one.wire.observed_by, period) for one in builder.inputs if one.wire)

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
