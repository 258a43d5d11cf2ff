"""The flight stack as a component: finds its sensors, and lays it out for the runner."""

import logging
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field, create_model

from quadc.binding._native import ENGINES, INSTRUMENTS
from quadc.control import tables
from quadc.control.design import Design, SettingError
from quadc.control.laws.law import ANY_RATE
from quadc.control.packing import checked_approach
from quadc.files.schema import ABSENT, Flag
from quadc.model import Model
from quadc.simulation.builder import ComponentBuilder
from quadc.simulation.components.mission import TUNING, Mission, read_mission
from quadc.simulation.plant import XYZ
from quadc.simulation.scenario.controller import ControllerChoice, StackScalar
from quadc.simulation.scenario.plugin import Plugin
from quadc.simulation.scenario.schema import ComponentKeys, LawName
from quadc.support.arguments import Bits
from quadc.support.errors import InputError
from quadc.trace.about import Signal

STICKS, RATES, SETPOINT = "pilot/sticks", "pilot/rates", "pilot/setpoint"

# The signal that each steered state follows, and its size.
_STEERED_BY = dict.fromkeys(("position_hold", "angle", "acro"), (STICKS, 4))
_STEERED_BY |= {"rates": (RATES, 4), "offboard": (SETPOINT, 10)}

_log = logging.getLogger("quadc")

_PATIENCE = 5.0  # s
_STEEPEST_START = 25  # degrees
_MICROTESLA = 2.0**20  # about; a field in tesla is too small for a posit

# Each source's inputs, and the signals of its sensor that fill them.
_FEEDS = {
    "imu": {"gyro": "gyro", "accel": "accel"},
    "barometer": {"height": "height"},
    "magnetometer": {"magnetic": "field"},
    "gps": {"position": "position", "velocity": "velocity"},
    "mocap": {"position": "position", "attitude": "attitude"},
}


class _OwnKeys(ComponentKeys):
    scalar: StackScalar = "float32"
    truth: Flag = Field(default=False, description="fly on the true state, with no sensors")
    in_flight: Flag = Field(default=ABSENT, description="by default, if the rotors start turning")
    law: LawName = Field(
        default=ABSENT, description="cascade (the default), mpc, FILE.c or FILE.onnx"
    )
    mission: Mission = Field(default_factory=list, description="such as [arm, take_off, land]")


StackKeys = create_model("StackKeys", __base__=_OwnKeys, **TUNING)


class _Stack:
    """Publishes at once, and connects its inputs once every other component has published."""

    def __init__(self, builder: ComponentBuilder, settings: Any) -> None:
        self.builder, self.settings, self.memory = builder, settings, builder.memory
        choice = ControllerChoice.of(builder.workspace.scenario.file.controller or "")
        self.is_firmware, self.mcu = choice.is_firmware, choice.mcu
        self.scalar = choice.types or settings.scalar
        self.command = builder.write("cmd/throttle", Signal()).place
        self.state_signal = builder.write("stack/state", Signal()).place
        self.outputs = self.memory.zeros(0)
        for field in tables.TABLES["outputs"]:
            components = {1: (), 3: XYZ, 4: tuple("wxyz")}[field.size]
            builder.write(field.name.replace("_", "/", 1), Signal(field.meaning, components))
        self.memory.zeros(builder.plant.rotors)
        self._publish_the_laws_signals()
        self.inputs = self.memory.zeros(tables.INPUT_COUNT)
        self.routes: dict[int, tuple[Bits, Bits]] = {}
        self.changes: dict[int, Design] = {}
        builder.when_all_have_published = self.connect

    def _publish_the_laws_signals(self) -> None:
        """They do not depend on the sensors, which have yet to publish."""
        law = self._design({"rate": ANY_RATE}).law if self.builder.component.law else None
        for field in law.signals if law else ():
            self.builder.write(f"law/{field.name}", Signal(field.unit, tuple(field.components)))

    def _numbers_of(self, design: Design) -> dict[str, int]:
        """Where its gains are, and its law's."""
        arrays = {"gains": design.gains, "times": design.times}
        arrays |= {f"{part}_gains": gains for part, gains in design.part_gains.items()}
        if design.law:
            arrays |= {"law_settings": design.law.numbers, "law_tables": design.law.tables}
        return {name: self.memory.raw(array) for name, array in arrays.items()}

    def _in_the_type_of(self, model: Model, memory_bytes: int) -> dict[str, int]:
        return {
            "engine": [*ENGINES, *INSTRUMENTS].index(model.scalar),
            "memory": self.memory.zeros(memory_bytes // 8 + 1),
            "constants": self.memory.raw(model.constants.bits),
            "extras": self.memory.raw(model.constants.effect_bits),
        }

    def connect(self) -> None:
        builder, memory, member = self.builder, self.memory, self.builder.member
        self.visible = builder.workspace.wires.seen_from(builder.plant.prefix)
        self.sensors = self._sensors()
        if not self.settings.rate and "imu" in self.sensors:
            builder.period = self.sensors["imu"].period
        known = {"rate": 1 / (builder.period * builder.dt)} | self._known_of_the_sensors()
        design, flies = self._design(known), self.settings.in_flight
        flies = bool(member.start.rotor_speeds.any()) if flies is None else flies
        if flies and "gps" in self.sensors:
            self._check_level_start()
        feeds, orders = list(self._feeds()), self._orders(design)
        start = tables.REQUESTS["hover" if flies else "disarm"]
        fields = {
            **self._in_the_type_of(design.model, design.engine.stack_bytes),
            "rotors": builder.plant.rotors,
            "starts_in_flight": flies,
            **self._numbers_of(design),
            "feeds": memory.records("feed", feeds),
            "feed_count": len(feeds),
            "orders": memory.records("order", orders),
            "order_count": len(orders),
            "urgent": memory.record("order", {"request": -1}),
            "settled_at": -1,
            "inputs": self.inputs,
            "climb": self.inputs + tables.INPUTS["climb"].start,
            "failed_rotor": -1,
            "state": start,
            "last_state": start,
            "outputs": self.outputs,
            "state_signal": self.state_signal,
            "command": self.command,
        }
        if design.parts:
            parts = design.parts.values()
            records = [self._in_the_type_of(m, m.options.engine.estimator_bytes) for m in parts]
            fields["parts"] = memory.records("part", records)
        if design.law:
            builder.workspace.laws.append(design.law.compiled)
            fields["law"] = len(builder.workspace.laws)
            fields["law_memory"] = memory.zeros(design.law.compiled.memory_bytes // 8 + 1)
            if design.law.plain and design.engine.scalar != "float32" and not builder.plant.index:
                _log.info("%s", design.law.why_in_float32)
        place = builder.plant.pilot = memory.record("pilot", fields)
        builder.plant.design = design
        builder.add_task("brief", record=place, stamp=0)
        if self.is_firmware:
            from quadc.simulation.components.firmware import FirmwareTick

            builder.run_in_host(
                partial(FirmwareTick, design, memory, place, self.routes, self.changes, self.mcu)
            )
        else:
            builder.add_task("stack", record=place, stamp=0)
        builder.add_task("debrief", record=place, number=builder.plant.index)

    def _sensors(self) -> dict[str, ComponentBuilder]:
        """What publishes each source's signals, which begin with the source's name."""
        builder, found = self.builder, {}
        for source in () if self.settings.truth else (*_FEEDS, "battery"):
            first = next(iter(_FEEDS.get(source, {"": "charge"}).values()))
            wire = self.visible.get(f"{source}/{first}")
            if wire and wire.name in builder.workspace.writers:
                found[source] = builder.workspace.writers[wire.name]
        with builder.blaming():
            if not self.settings.truth and "imu" not in found:
                raise InputError("the flight stack needs a sensor/imu, or 'truth: true'")
            if found.keys() >= {"gps", "mocap"}:
                raise InputError("the flight stack takes gps or mocap: give one another 'name'")
        return found

    def _check_level_start(self) -> None:
        _, x, y, _ = self.builder.member.start.attitude
        with self.builder.blaming():
            if (tilt := math.degrees(2 * math.asin(min(math.hypot(x, y), 1)))) > _STEEPEST_START:
                raise InputError(
                    f"on GPS, a stack that starts in flight takes the vehicle to be level, and it "
                    f"is tilted by {tilt:.0f} degrees. Use sensor/mocap or 'truth: true'."
                )

    def _design(self, known: dict[str, Any]) -> Design:
        builder, plant = self.builder, self.builder.member.model
        given = known | self.settings.model_dump(include=set(TUNING), exclude_none=True)
        given["law"] = builder.component.law
        with builder.blaming():
            try:
                return Design.of(
                    self.scalar, given, partial(builder.workspace.believed_model, plant)
                )
            except SettingError as error:
                key, message = error.key, str(error)
        law = builder.component.law
        if (
            law
            and law.files
            and (key == "law" or message.startswith(tuple(f"{name}:" for name in law.files)))
        ):
            raise InputError(message)  # the mistake is in the law's file, which it names
        raise builder.component.document.error((key,), message)

    def _known_of_the_sensors(self) -> dict[str, float]:
        """What an engineer would take from their data sheets."""
        known = {}
        for source, output in (("imu", "gyro"), ("gps", "velocity"), ("mocap", "position")):
            if keys := getattr(self._settings_of(source), output, None):
                known[f"{'gyro' if source == 'imu' else source}_delay"] = keys.lateness()
        if earth := getattr(self._settings_of("magnetometer"), "earth", None):
            known["declination"] = math.atan2(earth[0], earth[1])
        periods = [sensor.period * sensor.dt for sensor in self.sensors.values()]
        return known | {"sensor_timeout": max([0.5, *(2.5 * period for period in periods)])}

    def _settings_of(self, source: str) -> Any:
        sensor = self.sensors.get(source)
        is_built_in = sensor and sensor.component.plugin.name == f"sensor/{source}"
        return sensor.component.settings if sensor and is_built_in else None

    def _feeds(self) -> Iterator[dict[str, Any]]:
        wanted = [
            (source, field, 0, f"{source}/{signal}")
            for source in self.sensors.keys() & _FEEDS
            for field, signal in _FEEDS[source].items()
        ]
        if self.settings.truth:
            wanted = [("imu", "gyro", 0, "body_rates"), ("imu", "accel", 0, "specific_force")]
            wanted += [("state", name, 0, name) for name in ("position", "velocity", "attitude")]
        if self.settings.truth or "battery" in self.sensors:
            prefix = "" if self.settings.truth else "battery/"
            parts = enumerate((f"{prefix}voltage", f"{prefix}charge"))
            wanted += [
                ("battery", "battery", at, name) for at, name in parts if name in self.visible
            ]
        sticks = [name for name in (STICKS, RATES) if name in self.visible]
        with self.builder.blaming():
            if len(sticks) > 1:
                raise InputError(f"the flight stack takes '{STICKS}' or '{RATES}', not both")
        wanted += [("sticks", "sticks", 0, name) for name in sticks]
        wanted += [("setpoint", "setpoint", 0, SETPOINT)] * (SETPOINT in self.visible)

        for source, field, offset, name in sorted(wanted):
            where = tables.INPUTS[field]
            size = 1 if field == "battery" else where.stop - where.start
            read = self.builder.read(name, size)
            stamp = self.visible[name].stamp if name in self.visible else 0
            yield {
                "signal": read.place,
                "input": self.inputs + where.start + offset,
                "size": size,
                "scale": _MICROTESLA if field == "magnetic" else 1.0,
                "stamp": stamp,
                "last_stamp": 0.0 if stamp else -1.0,
                "source": tables.SOURCES.index(source),
            }

    def _orders(self, design: Design) -> list[dict[str, Any]]:
        builder, orders = self.builder, []
        steps_in, place = builder.workspace.scenario.steps_in, builder.member.start.position
        for order in read_mission(builder.component.document):
            fields: dict[str, Any] = {
                "request": order.request,
                "climb": order.climb,
                "at": -1 if order.at is None else steps_in(order.at),
                "wait": steps_in(order.wait),
                "patience": steps_in(_PATIENCE),
            }
            with builder.blaming("mission", order.index):
                if order.settings:
                    before, design = design, design.changed(order.settings)
                    if self.is_firmware:
                        _check_the_tables_stay(before, design)
                    fields |= self._numbers_of(design)
                    self.changes[fields["gains"]] = design
                elif steering := _STEERED_BY.get(tables.STATES[order.request]):
                    builder.read(*steering, "mission", order.index)
                if order.route:
                    route, segments = order.route._packed(design, checks_ground=True)
                    place = checked_approach(design.engine, place, route, segments)
                    fields["route"] = self.memory.raw(route.view(np.uint8))
                    fields["segments"] = self.memory.raw(segments.view(np.uint8))
                    self.routes[fields["route"]] = route, segments
                    builder.plant.routes.append((order.route, design))
                    if self.is_firmware:
                        _check_room_on_the_board(len(segments), design.engine.scalar)
            orders.append(fields)
        return orders


def _check_the_tables_stay(before: Design, after: Design) -> None:
    if before.law and after.law and not np.array_equal(before.law.tables, after.law.tables):
        raise InputError(f"that changes {after.law.name}'s tables, which the firmware has in flash")


def _check_room_on_the_board(segments: int, scalar: str) -> None:
    from quadc.firmware.flying import max_segments

    if segments > (room := max_segments(scalar)):
        raise InputError(
            f"this route has {segments} segments, and the board holds {room}. Split it."
        )


def _connect(builder: ComponentBuilder, settings: Any) -> None:
    _Stack(builder, settings)


PLUGINS = [
    Plugin(
        "controller/flight_stack",
        "The flight stack: estimator, mission states, cascade and rate loop.",
        StackKeys,
        _connect,
        rate=500,
        needs="rotors",
    )
]
