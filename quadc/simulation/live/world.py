"""The vehicles of a live world, on one clock. A call that raises has changed nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from quadc.files import limits
from quadc.files.document import Document
from quadc.simulation.live import members
from quadc.simulation.live.flight import LiveFlight
from quadc.simulation.live.handover import with_other_rotors
from quadc.simulation.live.recording import ROUND, LiveRecording
from quadc.simulation.live.vehicle import LiveVehicle
from quadc.simulation.plant import COMMANDS
from quadc.simulation.scenario.scenario import Member, Scenario
from quadc.simulation.scenario.vehicles import changed_model
from quadc.support.errors import InputError
from quadc.trace.events import Event
from quadc.vehicle import file_keys, given_keys

_OF_A_LAYOUT = ("coaxial_spacing", "coaxial_efficiency")  # which a list of rotors does without


class LiveWorld:
    """`first` are the scenario's vehicles, unless it `is_empty`. One with no id is `unnamed`."""

    def __init__(self, scenario: Scenario, out: Path | None, is_empty: bool, unnamed: str) -> None:
        self.scenario, self.dt, self.step = scenario, scenario.dt, 0
        self._flights: dict[LiveFlight, list[LiveVehicle]] = {}
        self._recording = LiveRecording(scenario, out) if out else None
        joined: dict[str, LiveVehicle] = {}
        for group in () if is_empty else members.linked_groups(scenario):
            banded = [members.with_pulse_band(member, self.dt) for member in group]
            flight = self._flight_of(banded)
            self._flights[flight] = [
                LiveVehicle(member.id or unnamed, member, flight, index)
                for index, member in enumerate(banded)
            ]
            joined |= {vehicle.member.id: vehicle for vehicle in self._flights[flight]}
        self.first = [joined[member.id] for member in scenario.members if joined]
        for vehicle in self.first:
            self._enter(vehicle)

    @property
    def time(self) -> float:
        return self.step * self.dt

    def advance(self, steps: int) -> None:
        last = self.step + steps
        while self.step < last:
            self.step = min(last, (self.step // ROUND + 1) * ROUND)
            for flight in self._flights:
                flight.fly_to(self.step)
            if self._recording and self.step % ROUND == 0:
                for vehicles in self._flights.values():
                    self._recording.take(vehicles)
                self._recording.end_round(self.step)

    def create(
        self, name: str, document: Document, sensors: Sequence[Any], skin: str | None
    ) -> LiveVehicle:
        """The document has a scenario's keys for one vehicle."""
        if sum(map(len, self._flights.values())) >= limits.VEHICLES:
            raise InputError(f"a world holds up to {limits.VEHICLES:,} vehicles: delete one first")
        self._check_room(entries=1)
        member = members.new_member(self.scenario, name, document)
        member = members.with_sensors(member, sensors, document.source)
        vehicle = LiveVehicle(name, member, self._flight_of([member]), 0)
        self._flights[vehicle.flight], vehicle.skin = [vehicle], skin
        self._enter(vehicle)
        self._tell(vehicle, "create", "created")
        return vehicle

    def delete(self, vehicle: LiveVehicle) -> None:
        self._check_is_alone(vehicle, "be deleted")
        self._tell(vehicle, "delete", "deleted")
        self._retire(vehicle.flight)
        if self._recording:
            self._recording.leave(vehicle, self.time)

    def reset(self, vehicle: LiveVehicle, start: Document) -> list[LiveVehicle]:
        """Start it again, with any that share its signals. Returns them all."""
        group = self._flights[vehicle.flight]
        usual = Document({}, start.source)
        starting = [
            members.restarted(one.member, start if one is vehicle else usual) for one in group
        ]
        flight = self._flight_of(starting)
        self._retire(vehicle.flight)
        self._flights[flight] = group
        for index, (one, member) in enumerate(zip(group, starting, strict=True)):
            one.join(member, flight, index)
            self._tell(one, "reset", "reset")
        return group

    def send(self, vehicle: LiveVehicle, name: str, values: Sequence[float]) -> None:
        """Latch a command, which is a key of `COMMANDS`."""
        vehicle.check_command(name, values)
        if self._recording and COMMANDS[name][0] != vehicle.plant.kind:
            self._recording.take(self._flights[vehicle.flight])  # under the earlier name
        vehicle.latch(name, values)

    def change(self, vehicle: LiveVehicle, keys: Mapping[str, Any], source: str) -> None:
        """Keys of its file. They hold from this step on, and after a reset."""
        document, rotors = Document({}, source), keys.get("rotors", vehicle.vehicle.rotors)
        if "rotors" in keys:
            keys = {**keys, **dict.fromkeys(given_keys(vehicle.vehicle).keys() & _OF_A_LAYOUT)}
        member = members.changed(vehicle.member, keys, self.dt, document)
        if len(rotors) != vehicle.plant.rotors:
            self._check_can_be_rebuilt(vehicle, "get another number of rotors")
            self._check_room(entries=1)
            model = changed_model(vehicle.plant.model, keys, self.dt, document, any_rotors=True)
            if refusal := model.limits.refusal(vehicle.plant.kind):
                raise document.error((), refusal)
            start = with_other_rotors(vehicle.flight.flight, model)
            self._rebuild(vehicle, member, replace(member, model=model, start=start))
            self._tell(vehicle, "rotors", f"rebuilt with {len(rotors)} rotors")
            return
        self._check_room()
        flight = vehicle.flight.flight
        flight.change(vehicle.plant.index, keys, document)
        flight._made[vehicle.plant.index].clear()  # the recording keeps them, within its limit
        vehicle.member = member
        vehicle.keep_command_in_band()
        if self._recording:
            values = {key: file_keys(vehicle.vehicle).get(key) for key in keys}
            self._recording.note(vehicle, "changes", {"time": self.time, **values})

    def set_sensors(self, vehicle: LiveVehicle, items: Sequence[Any], source: str) -> None:
        """A sensor whose settings stay the same goes on as it was."""
        self._check_can_be_rebuilt(vehicle, "get other sensors")
        self._check_room()
        member = members.with_sensors(vehicle.member, items, source)
        (flying,) = vehicle.flight.flight.scenario.members
        self._rebuild(vehicle, member, replace(flying, components=member.components))
        self._tell(vehicle, "sensors", "changed sensors")
        if self._recording:
            settings = [sensor.keys() for sensor in vehicle.sensors]
            self._recording.note(vehicle, "changes", {"time": self.time, "sensors": settings})

    def paint(self, vehicle: LiveVehicle, skin: str | None) -> None:
        if self._recording and skin != vehicle.skin:
            self._check_room()
            self._recording.note(vehicle, "looks", {"time": self.time, "skin": skin})
        vehicle.skin = skin

    def close(self, has_failed: bool = False) -> Path | None:
        """Write the trace, if there is one, and say where it is."""
        for flight in list(self._flights):
            self._retire(flight)
        return self._recording.finish(self.step, has_failed) if self._recording else None

    def _flight_of(self, group: Sequence[Member], after: LiveFlight | None = None) -> LiveFlight:
        origin = after.origin if after else self.step
        return LiveFlight(self.scenario, group, origin, self._recording is not None, after)

    def _rebuild(self, vehicle: LiveVehicle, member: Member, flying: Member) -> None:
        old, command, rotors = vehicle.flight, vehicle.latched(), vehicle.plant.rotors
        steps_in, step = self.scenario.steps_in, old.parts.step
        to_come = [one for one in flying.changes if steps_in(one[0].time) >= step]
        flight = self._flight_of([replace(flying, changes=to_come)], old)
        self._retire(old)
        self._flights[flight] = [vehicle]
        vehicle.join(member, flight, 0)
        is_alike = vehicle.plant.rotors == rotors
        if command and (is_alike or command[0] == "cmd/wrench"):
            vehicle.latch(*command)
        if self._recording and not is_alike:
            self._recording.leave(vehicle, self.time)
            self._enter(vehicle)

    def _retire(self, flight: LiveFlight) -> None:
        vehicles = self._flights.pop(flight)
        if self._recording:
            self._recording.take(vehicles, self.step)

    def _check_is_alone(self, vehicle: LiveVehicle, words: str) -> None:
        if others := [one.name for one in self._flights[vehicle.flight] if one is not vehicle]:
            raise InputError(
                f"{vehicle.name} cannot {words}: it shares signals with {', '.join(others[:10])}"
            )

    def _check_can_be_rebuilt(self, vehicle: LiveVehicle, words: str) -> None:
        """A controller was designed for the vehicle's parts, and Python's memory cannot move."""
        self._check_is_alone(vehicle, words)
        if vehicle.flight.ending:
            raise InputError(f"it has stopped until it is reset: {vehicle.flight.ending}")
        for builder in vehicle.flight.parts.builders:
            plugin = builder.component.plugin
            is_designed = plugin.kind == "controller" and plugin.name != "controller/schedule"
            if builder.function or is_designed:
                raise InputError(f"a vehicle with {builder.component.label} cannot {words}")

    def _check_room(self, entries: int = 0) -> None:
        if self._recording:
            self._recording.check_room(entries)

    def _enter(self, vehicle: LiveVehicle) -> None:
        if self._recording:
            self._recording.enter(vehicle, self.time)

    def _tell(self, vehicle: LiveVehicle, cause: str, detail: str) -> None:
        if self._recording:
            self._recording.tell(vehicle, Event(self.time, "change", cause, detail))
