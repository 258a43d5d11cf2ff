"""One vehicle of a live world: its command, and where its signals are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import le

import numpy as np

from quadc.binding._native import CRASHES, KINDS
from quadc.binding.fields import extra_names, of_each_rotor
from quadc.simulation.live.flight import LiveFlight
from quadc.simulation.live.members import CAMERA, is_sensor
from quadc.simulation.plant import COMMANDS
from quadc.simulation.scenario.component import Component
from quadc.simulation.scenario.scenario import Member
from quadc.simulation.signals import Wire
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle


class LiveVehicle:
    """`member` is what a reset starts from. `name` begins its signals in a trace.

    `words`, and so every place, holds until it is reset or rebuilt.
    """

    def __init__(self, name: str, member: Member, flight: LiveFlight, index: int) -> None:
        self.name = name
        self.skin: str | None = None
        self.join(member, flight, index)

    def join(self, member: Member, flight: LiveFlight, index: int) -> None:
        """Be this vehicle of that flight."""
        parts = flight.parts
        self.member, self.flight, self.plant = member, flight, parts.plants[index]
        self.words = parts.memory.words
        self._record = parts.memory.view("plant", parts.plant_records[index])
        self._crash = self._record["crash"]
        self._band = self.words[self.plant.places.get("band", 0) :]
        self._line: tuple[Vehicle, Floats, Floats] | None = None

        # A fault stands between the wire that is written and the one that is obeyed.
        self.obeyed: Wire | None = self.plant.command
        self._written = parts.external.get(self.obeyed.name) if self.obeyed else None
        is_read = any(one.wire is self.obeyed for each in parts.builders for one in each.inputs)
        self._takes_any_kind = self._written is self.obeyed and not is_read
        self._takes_any_kind &= bool(self.obeyed and self.obeyed.name not in parts.writers)

    @property
    def vehicle(self) -> Vehicle:
        """With the changes made so far."""
        return self.plant.model.vehicle

    @property
    def time(self) -> float:
        """On the world's clock, unless it has stopped."""
        return self.flight.step * self.flight.flight.scenario.dt

    @property
    def crash(self) -> str | None:
        code: int = self._crash.item()
        return CRASHES[code % len(CRASHES)]

    @property
    def sensors(self) -> list[Component]:
        """The built-in ones, without cameras."""
        return list(filter(is_sensor, self.member.components))

    @property
    def cameras(self) -> list[Component]:
        """Those that the scenario gave it."""
        return [one for one in self.member.components if one.plugin.name == CAMERA]

    def wire(self, name: str) -> Wire | None:
        """One of its own signals."""
        return self.flight.parts.wires.get(self.plant.prefix + name)

    def readings(self) -> Iterator[tuple[str, Wire]]:
        """The outputs of its sensors but the cameras, and its flight stack's estimate."""
        parts = self.flight.parts
        for builder in (one for one in parts.builders if one.plant is self.plant):
            plugin = builder.component.plugin
            for name, wire in builder.outputs.items():
                if plugin.kind == "sensor" and plugin.name != CAMERA:
                    yield f"sensors/{name}", parts.wires[wire.name]
                elif name.startswith("estimate/"):
                    yield name, parts.wires[wire.name]

    def pose(self) -> Floats:
        """Its position and attitude, and then its centre of mass on the body."""
        state, center = (self.plant.places[name] for name in ("state", "center"))
        return self.words[np.r_[state : state + 3, state + 6 : state + 10, center : center + 3]]

    def pulses(self) -> Floats:
        """Those in force, or for another kind of command those that ask for the same speeds."""
        if self.obeyed is None:
            return np.zeros(0)
        if self.plant.kind == "pulse":
            return self.words[self.obeyed.where]
        if self._line is None or self._line[0] is not self.vehicle:
            extras, names = self.vehicle._prepared[1], extra_names(self.plant.rotors)
            slope, offset = (
                of_each_rotor(extras, names, f"pulse_{x}") for x in ("slope", "offset")
            )
            self._line = self.vehicle, slope, offset
        first = self.plant.places["applied"]
        return (self.words[first : first + self.plant.rotors] - self._line[2]) / self._line[1]

    def check_command(self, name: str, values: Sequence[float]) -> None:
        """Refuse numbers for a key of `COMMANDS` that the vehicle cannot obey."""
        if self.obeyed is None:
            raise InputError(f"{self.vehicle.name} has no rotors, so it takes no {name}")
        if self._written is None:
            raise InputError(f"this vehicle is flown by {self.obeyed.writer}")
        if self.flight.ending:
            raise InputError(f"it has stopped until it is reset: {self.flight.ending}")
        kind, limits = COMMANDS[name][0], self.plant.model.limits
        if kind != self.plant.kind and not self._takes_any_kind:
            raise InputError(f"the scenario uses {self.obeyed.name}, so it takes no other command")
        if kind == self.plant.kind and len(values) == self.obeyed.signal.size:
            band = self._band[: 2 * len(values)].tolist()  # the runner's, which is quick to read
            if all(map(le, band[::2], values)) and all(map(le, values, band[1::2])):
                return
        if refusal := limits.refusal(kind):
            raise InputError(refusal)
        limits.checked(name, values, kind, (), True)

    def latch(self, name: str, values: Sequence[float]) -> None:
        """A checked command. A wrench needs four rotors, so it fits in the speeds' place."""
        plant, kind = self.plant, COMMANDS[name][0]
        assert self._written
        if kind != plant.kind:
            signal = plant.command_signal(name)
            wire = replace(self._written, name=plant.prefix + name, signal=signal)
            plant.kind, plant.command, self.obeyed, self._written = kind, wire, wire, wire
            plant.become(plant.model)
            start_model = self.flight.flight.scenario.members[plant.index].model
            self._record["kind"] = KINDS[kind]
            self._record["per_unit"] = plant.per_command_unit(start_model)
            self._record["command_size"] = signal.size
        self.words[self._written.where] = values
        if self._written.stamp:
            self.words[self._written.stamp] += 1

    def latched(self) -> tuple[str, list[float]] | None:
        """The command that was last sent, or that it began with."""
        if self._written is None:
            return None
        name = self._written.name.removeprefix(self.plant.prefix)
        return name, self.words[self._written.where].tolist()

    def keep_command_in_band(self) -> None:
        """After a change of rotors."""
        for wire in filter(None, (self._written, self.obeyed)):
            low, high = self.plant.model.limits.range_of(self.plant.kind)
            self.words[wire.where] = self.words[wire.where].clip(low, high)
