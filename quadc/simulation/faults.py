"""A scenario's `faults`, laid out for `core/components/faults.h`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from quadc.binding._native import TASK_TYPES
from quadc.files.schema import blamed_on
from quadc.simulation.builder import NEVER, ComponentBuilder, Workspace
from quadc.simulation.plant import Plant
from quadc.simulation.scenario.scenario import Scenario
from quadc.simulation.scenario.schema import FAULT_KINDS, FaultEntry
from quadc.simulation.signals import Wire
from quadc.support.errors import InputError, shown, suggestion
from quadc.trace.events import Event
from quadc.vehicle import SIDES, with_rotors

Fields = dict[str, Any]

# A sensor's output, another that follows from it, and the core's number for how.
_DERIVED = {
    ("sensor/barometer", "pressure"): ("height", 1),
    ("sensor/barometer", "height"): ("pressure", 2),
    ("sensor/gps", "position"): ("geodetic", 3),
}


def steps_of(fault: FaultEntry, scenario: Scenario) -> tuple[int, int]:
    """The first step on which it acts, and the first on which it no longer does."""
    start = scenario.steps_in(fault.time)
    if fault.duration is None:
        return start, NEVER
    return start, start + max(1, scenario.steps_in(fault.duration))


class Faults:
    """Made once every component has published, and before any reads.

    `relays` has the tasks that follow each faulty writer's, or under None those of no component.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._memory = workspace, workspace.memory
        self._on_wires: dict[str, list[Fields]] = {}
        self._derived: dict[str, tuple[str, Fields]] = {}
        self._copies: list[tuple[Wire, Wire]] = []
        self.relays: dict[ComponentBuilder | None, list[Fields]] = {}
        self.events: list[Event] = []
        for member, plant in zip(workspace.scenario.members, workspace.plants, strict=True):
            for index, fault in enumerate(member.keys.faults):
                with blamed_on(member.faults_home, ("faults", index)):
                    self._add(plant, fault)
                self.events += self._events_of(fault, member.id)
        for writer in dict.fromkeys(map(workspace.writers.get, self._on_wires)):
            own = writer.outputs.values() if writer else workspace.external.values()
            self._relay(writer, [wire for wire in own if writer or wire.name in self._on_wires])

    def start(self) -> None:
        """Once the memory is sealed, each signal begins as its writer's."""
        for source, output in self._copies:
            self._memory.words[output.where] = self._memory.words[source.where]

    def _events_of(self, fault: FaultEntry, id: str) -> Iterator[Event]:
        start, end = (
            step * self._workspace.scenario.dt for step in steps_of(fault, self._workspace.scenario)
        )
        yield Event(start, "fault", fault.part, str(fault), id)
        if fault.duration is not None:
            yield Event(end, "fault", fault.part, f"the fault in {fault.part} ends", id)

    def _record(self, fault: FaultEntry, name: str, size: int) -> Fields:
        values = np.array(fault.value or [0.0])
        if len(values) not in (1, size):
            raise InputError(f"'{name}' has {size} numbers, and this value has {len(values)}")
        start, end = steps_of(fault, self._workspace.scenario)
        place = self._memory.numbers(np.broadcast_to(values, size))
        return {"kind": FAULT_KINDS.index(fault.kind), "start": start, "end": end, "values": place}

    def _add(self, plant: Plant, fault: FaultEntry) -> None:
        if rotor := re.fullmatch("rotor/([0-9]{1,9})", fault.part):
            with_rotors(plant.model.vehicle, f"a fault in {fault.part}")
            if int(rotor[1]) >= plant.rotors:
                raise InputError(f"the rotors are rotor/0 to rotor/{plant.rotors - 1}")
            if fault.output:
                raise InputError("a rotor has no 'output'")
            if fault.kind == "scale" and min(fault.value) < 0:
                raise InputError("a rotor's scale cannot be negative")
            plant.faults.append(self._record(fault, fault.part, 1) | {"rotor": int(rotor[1])})
            return
        if plant.model.vehicle.wings and (wing := re.fullmatch("wings/(left|right)", fault.part)):
            if fault.kind != "scale" or fault.output or min(fault.value) < 0:
                raise InputError("a wing's fault is a 'scale' of at least 0, with no 'output'")
            side = {"rotor": SIDES.index(wing[1])}
            plant.faults.append(self._record(fault, fault.part, 1) | side)
            return
        wires = self._wires_of(plant, fault)
        self._check_wings_feel_it(wires, fault)
        for wire in wires:
            record = self._record(fault, wire.name, wire.signal.size)
            self._on_wires.setdefault(wire.name, []).append(record)
            self._pass_on(wire, fault, record)

    def _check_wings_feel_it(self, wires: list[Wire], fault: FaultEntry) -> None:
        """The wings' signals are reports, and a stroke's angle and rate must stay in step."""
        writer = self._workspace.writers.get(wires[0].name)
        if not writer or writer.component.plugin.needs != "wings":
            return
        kind, name = writer.component.plugin.kind, writer.name
        if kind == "force":
            raise InputError("to damage a wing, give a 'scale' to wings/left or wings/right")
        moving = {f"{writer.plant.prefix}{name}/{part}" for part in ("angle", "rate")}
        touched = moving & {wire.name for wire in wires}
        if kind == "actuator" and touched and (touched != moving or fault.value is not None):
            raise InputError(
                f"'{name}' can be stuck as a whole. Give other faults to its command, or a sensor."
            )

    def _wires_of(self, plant: Plant, fault: FaultEntry) -> list[Wire]:
        workspace = self._workspace
        own = {
            name.removeprefix(plant.prefix): wire
            for name, wire in workspace.wires.items()
            if name.startswith(plant.prefix)
        }
        group = {
            name.removeprefix(f"{fault.part}/"): wire
            for name, wire in own.items()
            if name == fault.part or name.startswith(f"{fault.part}/")
        }
        if not group:
            written = [name for name in own if plant.prefix + name in workspace.writers]
            known = [*(name.partition("/")[0] for name in written), *written, "rotor/0"]
            advice = suggestion(fault.part, dict.fromkeys(known))
            raise InputError(f"no sensor, rotor or signal is named {shown(fault.part)}. {advice}")
        for wire in group.values():
            if wire.picture:
                raise InputError(f"'{wire.name}' is a picture, which cannot have a fault")
            if wire.name not in workspace.writers and wire.name not in workspace.external:
                raise InputError(
                    f"'{wire.name}' is the vehicle's true state. Give the fault to a sensor."
                )
        if fault.output is not None:
            if fault.output not in group or fault.part in group:
                advice = suggestion(fault.output, group.keys() - {fault.part})
                raise InputError(f"{fault.part} has no output {shown(fault.output)}. {advice}")
            return [group[fault.output]]
        if fault.value is None:
            return list(group.values())
        return [group.get("height") or next(iter(group.values()))]  # the outputs' units differ

    def _pass_on(self, wire: Wire, fault: FaultEntry, record: Fields) -> None:
        """What a sensor works out from this output has the fault too."""
        writer, (sensor, _, output) = (
            self._workspace.writers.get(wire.name),
            wire.name.rpartition("/"),
        )
        if not writer or (writer.component.plugin.name, output) not in _DERIVED:
            return
        other, derives = _DERIVED[writer.component.plugin.name, output]
        name, settings = f"{sensor}/{other}", writer.component.settings
        if fault.value is None:
            self._on_wires.setdefault(name, []).append(record)
        elif name in self._derived:
            raise InputError(f"give offsets and scales to '{name}' or to '{wire.name}', not both")
        else:
            origin = getattr(settings, "origin", None) or (0, 0, getattr(settings, "elevation", 0))
            self._derived[wire.name] = name, {"derives": derives, "origin": origin}

    def _relay(self, writer: ComponentBuilder | None, sources: list[Wire]) -> None:
        """All of a writer's signals move, in order, since a torque must follow its force."""
        workspace, memory = self._workspace, self._memory
        places = [memory.zeros(wire.signal.size) for wire in sources]
        outputs = {
            wire.name: replace(wire, place=place, stamp=memory.zeros(1))
            for wire, place in zip(sources, places, strict=True)
        }
        for source in sorted(sources, key=lambda wire: wire.name in self._derived):
            output, faults = outputs[source.name], self._on_wires.get(source.name, [])
            fields: Fields = {
                "source": source.place,
                "source_stamp": source.stamp,
                "last_stamp": 0.0 if source.stamp else -1.0,
                "output": output.place,
                "stamp": output.stamp,
                "size": source.signal.size,
                "faults": memory.records("fault", faults),
                "fault_count": len(faults),
            }
            if derived := self._derived.get(source.name):
                fields |= derived[1] | {"derived": outputs[derived[0]].place}
            for plant in workspace.plants:
                plant.reroute(source, output)
                if plant.command is output:
                    fields["band"] = memory.numbers(plant.band(plant.model, source.signal.size))
            workspace.wires.reroute(output)
            self._copies.append((source, output))
            task = {"type": TASK_TYPES["relay"], "record": memory.record("relay", fields)}
            self.relays.setdefault(writer, []).append(task)
