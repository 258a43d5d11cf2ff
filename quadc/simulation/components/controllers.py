"""The controllers that need no feedback law of their own."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field, model_validator

from quadc.files import limits
from quadc.files.commas import check_one_reading
from quadc.files.schema import ABSENT, Schema, Text, whole_from
from quadc.simulation.builder import ComponentBuilder, sized
from quadc.simulation.components.functions import run_function
from quadc.simulation.components.tables import TableKeys, run_table
from quadc.simulation.scenario.component import CallbackKeys
from quadc.simulation.scenario.plugin import built_in
from quadc.simulation.scenario.schema import ComponentKeys, SignalName
from quadc.simulation.scenario.values import speed_words, to_row
from quadc.simulation.signals import Wire
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.trace.about import Signal


class OutputKeys(Schema):
    signal: SignalName = "cmd/rotor_speeds"
    size: Annotated[int, whole_from(1, limits.SIGNAL_SIZE)] = Field(
        default=ABSENT, description="of a signal that is not a command"
    )
    unit: Text = Field(default=ABSENT, description="of a signal that is not a command")


def _output(builder: ComponentBuilder, settings: OutputKeys, usual_size: int = 1) -> Wire:
    signal = sized(settings.size or usual_size, settings.unit or "")
    wire = builder.write_anywhere(settings.signal, signal, "signal")
    with builder.blaming("size" if settings.size else "unit"):
        size, unit = wire.signal.size, wire.signal.unit
        if settings.size not in (None, size) or settings.unit not in (None, unit):
            raise InputError(f"'{wire.name}' is always {size} numbers, with the unit '{unit}'")
    return wire


class ScheduleKeys(OutputKeys, TableKeys):
    @model_validator(mode="after")
    def _check_commas(self) -> "ScheduleKeys":
        """A signal of one's own has the size of its rows, so they could all be shorter."""
        if not (self.size or {"cmd", "pilot"} & set(self.signal.split("/")[:-1])):
            check_one_reading([row for row in self.at.values() if isinstance(row, list)])
        return self


def schedule(builder: ComponentBuilder, settings: ScheduleKeys) -> None:
    """A table of values by time, stepped or interpolated."""
    lengths = [len(row) for row in settings.at.values() if isinstance(row, list | tuple)]
    wire = _output(builder, settings, min(lengths[0] or 1, limits.SIGNAL_SIZE) if lengths else 1)
    obeying = [plant for plant in builder.workspace.plants if plant.command is wire]
    words: Mapping[str, Floats] = {}
    if obeying and wire.name.endswith("rotor_speeds"):
        words = speed_words(obeying[0].model)
    elif obeying and wire.name.endswith("wrench"):
        model = obeying[0].model
        words = {
            "hover": np.array([model.vehicle.mass * model.options.gravity(model.vehicle), 0, 0, 0])
        }

    def read_row(value: Any) -> Floats:
        row = to_row(value, wire.signal.size, words)
        for plant in obeying:
            plant.check_command(row)
        return row

    run_table(builder, settings, wire.place, wire.signal.size, read_row)


def hover_thrust(builder: ComponentBuilder, settings: ComponentKeys) -> None:
    """The rotor speeds that carry the weight now, worked out in the vehicle's number type."""
    place = builder.write("cmd/rotor_speeds", Signal()).place
    builder.add_task("hover_thrust", record=place, number=builder.plant.index)


class ControllerCallbackKeys(OutputKeys, CallbackKeys):
    pass


def callback(builder: ComponentBuilder, settings: ControllerCallbackKeys) -> None:
    """A Python function of the time and the signals, which returns the signal's value or None."""
    _output(builder, settings)
    run_function(builder, settings)


class ExternalKeys(OutputKeys, ComponentKeys):
    pass


def external(builder: ComponentBuilder, settings: ExternalKeys) -> None:
    """A signal that a program sets, by Simulation.send."""
    with builder.blaming():
        if settings.rate or settings.until is not None:
            raise InputError("controller/external takes no turns, so it has no 'rate' or 'until'")
    wire = _output(builder, settings)
    builder.workspace.external[wire.name] = wire


PLUGINS = [
    built_in("controller/schedule", schedule),
    built_in("controller/hover_thrust", hover_thrust, needs="rotors"),
    built_in("controller/callback", callback),
    built_in("controller/external", external),
]
