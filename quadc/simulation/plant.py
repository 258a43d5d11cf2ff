"""One vehicle's part of a simulation's memory, and the true signals that it publishes."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from quadc.binding import _native, fields
from quadc.binding._native import State
from quadc.binding.records import Memory
from quadc.control.design import Design
from quadc.control.lqr import Regulator
from quadc.control.route import Route
from quadc.model import Model
from quadc.simulation.signals import Wire, Wires
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, suggestion
from quadc.trace.about import Signal, numbered, state_signals
from quadc.trace.events import bits_before, envelope_limits
from quadc.vehicle import wing_words
from quadc.vehicle.limits import AXES

XYZ = tuple("xyz")

# The signals that a vehicle obeys: each one's kind of command, and unit.
COMMANDS = {
    "cmd/rotor_speeds": ("speed", "rad/s"),
    "cmd/throttle": ("throttle", ""),
    "cmd/pulses": ("pulse", "us"),
    "cmd/wrench": ("wrench", "N, N m"),
}
# A flapper has no rotors, and its model no battery.
_OF_ROTORS = ("rotor_speeds", "applied/rotor_speeds", "rotor_thrusts", "rotor_axes")
_OF_A_BATTERY = ("energy_used", "power", "charge")


def noise_key(*parts: object) -> int:
    """64 bits that depend on these parts alone, so that no component moves another's noise."""
    text = "\0".join(map(str, parts)).encode()
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little")


class Plant:
    """Components add `pushes`, `tilts` and a `command`, and then `lay_out` makes the record.

    `faults` are those of its rotors, or of its wings.
    """

    def __init__(
        self, index: int, id: str, prefix: str, model: Model, memory: Memory, wires: Wires
    ) -> None:
        self.index, self.id, self.prefix, self.model = index, id, prefix, model
        self._memory, self._wires = memory, wires
        self.rotors = len(model.vehicle.rotors)
        self.places: dict[str, int] = {}
        self.pushes: list[dict[str, Any]] = []
        self.tilts: list[dict[str, Any]] = []
        self.faults: list[dict[str, Any]] = []
        self.command: Wire | None = None
        self.pilot: int | None = None  # the place of its flight stack's record
        self.regulator: Regulator | None = None
        self.design: Design | None = None
        self.routes: list[tuple[Route, Design]] = []
        self.noted_bits, self.noted_cause = 0, 0  # what the journal last saw
        self.noted_doubts: set[str] = set()
        self.kind = "speed"

    def publish_truth(self, is_fixed: bool) -> None:
        """The signals that every vehicle has."""
        each, vehicle = numbered(self.rotors), self.model.vehicle
        self._publish("state", state_signals(self.rotors))
        self._publish("acceleration", {"acceleration": Signal("m/s^2", XYZ)})
        self._publish("angular_acceleration", {"angular_acceleration": Signal("rad/s^2", XYZ)})
        self._publish("specific_force", {"specific_force": Signal("m/s^2", XYZ)})
        self._publish("applied", {"applied/rotor_speeds": Signal("rad/s", each)})
        self._publish("thrusts", {"rotor_thrusts": Signal("N", each)}, on_demand=True)
        observed = {"wind": Signal("m/s", XYZ), "voltage": Signal("V"), "current": Signal("A")}
        observed |= {"power": Signal("W"), "charge": Signal(), "motor_currents": Signal("A", each)}
        absent: tuple[str, ...] = () if vehicle.nominal_voltage else ("voltage", "current")
        absent += () if any(rotor.motor_kv for rotor in vehicle.rotors) else ("motor_currents",)
        self._publish("observed", observed, on_demand=True, absent=absent)
        if is_fixed:
            self._publish(
                "load", {"stand/force": Signal("N", XYZ), "stand/torque": Signal("N m", XYZ)}
            )
        self.places["center"] = self._memory.zeros(3)

    def _publish(
        self,
        field: str,
        signals: Mapping[str, Signal],
        on_demand: bool = False,
        absent: tuple[str, ...] = (),
    ) -> None:
        self.places[field] = self._memory.zeros(0)
        absent += () if self.rotors else _OF_ROTORS + _OF_A_BATTERY
        for name, signal in signals.items():
            size = signal.size if self.rotors or name not in _OF_ROTORS else 0
            place, observer = self._memory.zeros(size), self.index if on_demand else None
            if name not in absent:
                self._wires.publish(
                    Wire(self.prefix + name, signal, place, "the vehicle", observer)
                )

    def command_signal(self, name: str) -> Signal:
        """The form of one of `COMMANDS`."""
        kind, unit = COMMANDS[name]
        return Signal(unit, AXES if kind == "wrench" else numbered(self.rotors))

    def per_command_unit(self, start_model: Model) -> float:
        """From the command's unit to the stored one, which is fixed at the flight's start."""
        prepared = start_model.constants.prepared
        unit = {"speed": prepared.scales[0], "pulse": prepared.pulse_unit}.get(self.kind, 1.0)
        return float(1 / unit)

    def take_command(self, name: str, writer: str, start: State, stamp: int = 0) -> Wire:
        """Publish the signal that the vehicle is to obey. Speeds begin as those of `start`."""
        if name not in COMMANDS:
            raise InputError(f"a vehicle obeys no signal '{name}'. {suggestion(name, COMMANDS)}")
        if self.command and self.command.name != self.prefix + name:
            raise InputError(
                f"a vehicle obeys one command, but {self.command.writer} writes "
                f"'{self.command.name}', and {writer} writes '{self.prefix + name}'"
            )
        self.kind, signal = COMMANDS[name][0], self.command_signal(name)
        self.check_takes_command(self.model)
        lowest = np.maximum(self.band(self.model, signal.size)[:, 0], 0)
        place = self._memory.numbers(start.rotor_speeds if self.kind == "speed" else lowest)
        self.command = self._wires.publish(
            Wire(self.prefix + name, signal, place, writer, stamp=stamp)
        )
        return self.command

    def reroute(self, source: Wire, output: Wire) -> None:
        """Obey `output` wherever `source` acted."""
        if self.command is source:
            self.command = output
        for records, field in ((self.pushes, "wrench"), (self.tilts, "angle")):
            for record in records:
                if record[field] == source.place:
                    record[field] = output.place

    def check_takes_command(self, model: Model) -> None:
        if refusal := model.limits.refusal(self.kind):
            raise InputError(refusal)

    def band(self, model: Model, size: int) -> Floats:
        """The lowest and highest value of each number in the command."""
        edges = [np.broadcast_to(edge, size) for edge in model.limits.range_of(self.kind)]
        finite: Floats = np.nan_to_num(np.column_stack(edges))
        return finite

    def check_command(self, values: Floats) -> None:
        """Refuse what the step would."""
        assert self.command
        self.model.limits.checked(self.command.name, values, self.kind, (), True)

    def _changeable(self, model: Model) -> dict[str, Floats]:
        arrays = {
            "parameters": model.options.parameters([model.vehicle])[0],
            "envelope": envelope_limits(model.vehicle),
        }
        if wings := model.vehicle.wings:
            return arrays | {"wing": wing_words(wings)}
        assert self.command
        return arrays | {"band": self.band(model, self.command.signal.size)}

    def lay_out(self, start: State, dt: float, is_fixed: bool, max_rate: float) -> int:
        """Make the record, and return its place."""
        memory, model, prepared = self._memory, self.model, self.model.constants.prepared
        world = model.options.world
        axes = Signal("", tuple(f"{rotor}{axis}" for rotor in range(self.rotors) for axis in XYZ))
        self._publish("axes", {"rotor_axes": axes}, absent=() if self.tilts else ("rotor_axes",))

        self._dt, self._delay = dt, int(_native.delays_in_steps(model.limits.delays, dt)[0])
        self.noted_bits = bits_before(start.velocity, start.body_rates, start.rotor_speeds)
        speeds = start._stored[None, model.program.format.fields["rotor_speeds"]]
        arrays = self._changeable(model) | {
            "units": prepared.scales,
            "state_units": prepared.units[0],
            "constants": prepared.constants[0],
            "extras": prepared.extras[0],
            "stored": start._stored,
            "before": start._stored,
            "next": start.vector,
            "push": np.zeros(12, prepared.constants.dtype),
            "clock": np.array([0, noise_key(self.id) if self.id else 0], np.uint64),
            "queue": _native.fitted_queues(speeds[None], [0], [dt], self._delay, dt, speeds),
            "missed": np.zeros(3),
        }
        self.places |= {name: memory.raw(array) for name, array in arrays.items()}

        surroundings = model.options.effects | fields.WIND * any(world.wind)
        self.places["tilts"] = memory.records("tilt", self.tilts)
        self.places["faults"] = memory.records("fault", self.faults)
        record: dict[str, Any] = {name: at for name, at in self.places.items() if name != "wing"}
        if self.command:
            record |= {"command": self.command.place, "command_size": self.command.signal.size}
        record |= {
            "surroundings": surroundings | fields.PUSHED * bool(self.pushes),
            "bits": self.noted_bits,
            "is_fixed": is_fixed,
            "has_unsteady_air": world._is_unsteady,
            "max_rate": max_rate,
            "may_stall": model.scalar != "float64",
            "delay": self._delay,
            "kind": _native.KINDS[self.kind],
            "per_unit": self.per_command_unit(model),
            "pushes": memory.records("push", self.pushes),
            "push_count": len(self.pushes),
            "tilt_count": len(self.tilts),
            "fault_count": len(self.faults) if self.rotors else 0,
        }
        return memory.record("plant", record)

    def become(self, model: Model) -> None:
        """Put another vehicle's numbers in place, for the runner to take up."""
        if self.command:
            self.check_takes_command(model)
        for name, values in self._changeable(model).items():
            self._memory.view(values.dtype, self.places[name], values.size)[:] = values.ravel()
        self.model = model

    def state(self, form: _native.Format) -> State:
        """The present state, in the format of the model that the flight began with."""
        view, bits = self._memory.view, form.engine.bits_type
        stored = view(bits, self.places["stored"], form.stored_size)
        clock = view(np.dtype(np.uint64), self.places["clock"], 2).tolist()
        queue = view(bits, self.places["queue"], self._delay * self.rotors)
        return form.from_bits(stored, clock, queue, self._dt)
