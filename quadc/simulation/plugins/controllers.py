"""The controllers that need no feedback law of their own."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from quadc.arguments import Floats
from quadc.errors import InputError
from quadc.files import limits
from quadc.files.schema import ABSENT, Schema, Text, whole_from
from quadc.simulation.plugins.functions import CallbackKeys, run_function
from quadc.simulation.plugins.plugin import built_in
from quadc.simulation.plugins.tables import TableKeys, run_table
from quadc.simulation.schema import ComponentKeys, SignalName
from quadc.simulation.signals import Wire
from quadc.simulation.values import speed_words, to_row
from quadc.simulation.wiring import Wiring, sized
from quadc.trace.about import Signal


class OutputKeys(Schema):
    signal: SignalName = "cmd/rotor_speeds"
    size: Annotated[int, whole_from(1, limits.SIGNAL_SIZE)] = Field(
        default=ABSENT, description="of a signal that is not a command"
    )
    unit: Text = Field(default=ABSENT, description="of a signal that is not a command")


def _output(wiring: Wiring, settings: OutputKeys, usual_size: int = 1) -> Wire:
    signal = sized(settings.size or usual_size, settings.unit or "")
    wire = wiring.write_anywhere(settings.signal, signal, "signal")
    with wiring.blaming("size" if settings.size else "unit"):
        size, unit = wire.signal.size, wire.signal.unit
        if settings.size not in (None, size) or settings.unit not in (None, unit):
            raise InputError(f"'{wire.name}' is always {size} numbers, with the unit '{unit}'")
    return wire


class ScheduleKeys(OutputKeys, TableKeys):
    pass


def schedule(wiring: Wiring, settings: ScheduleKeys) -> None:
    """A table of values by time, stepped or interpolated."""
    lengths = [len(row) for row in settings.at.values() if isinstance(row, list | tuple)]
    wire = _output(wiring, settings, min(lengths[0] or 1, limits.SIGNAL_SIZE) if lengths else 1)
    obeying = [plant for plant in wiring.assembly.plants if plant.command is wire]
    words: dict[str, Floats] = {}
    if obeying and wire.name.endswith("rotor_speeds"):
        words = speed_words(obeying[0].model)
    elif obeying and wire.name.endswith("wrench"):
        model = obeying[0].model
        words = {
            "hover": np.array([model.vehicle.mass * model._setting.gravity(model.vehicle), 0, 0, 0])
        }

    def read_row(value: Any) -> Floats:
        row = to_row(value, wire.signal.size, words)
        for plant in obeying:
            plant.check_command(row)
        return row

    run_table(wiring, settings, wire.place, wire.signal.size, read_row)


def hover_thrust(wiring: Wiring, settings: ComponentKeys) -> None:
    """The rotor speeds that carry the weight now, worked out in the vehicle's number type."""
    place = wiring.write("cmd/rotor_speeds", Signal()).place
    wiring.add_task("hover_thrust", record=place, number=wiring.plant.index)


class ControllerCallbackKeys(OutputKeys, CallbackKeys):
    pass


def callback(wiring: Wiring, settings: ControllerCallbackKeys) -> None:
    """A Python function of the time and the signals, which returns the signal's value or None."""
    _output(wiring, settings)
    run_function(wiring, settings)


class ExternalKeys(OutputKeys, ComponentKeys):
    pass


def external(wiring: Wiring, settings: ExternalKeys) -> None:
    """A signal that a program sets, by Simulation.send."""
    with wiring.blaming():
        if settings.rate or settings.until is not None:
            raise InputError("controller/external takes no turns, so it has no 'rate' or 'until'")
    wire = _output(wiring, settings)
    wiring.assembly.external[wire.name] = wire


PLUGINS = [
    built_in("controller/schedule", schedule),
    built_in("controller/hover_thrust", hover_thrust),
    built_in("controller/callback", callback),
    built_in("controller/external", external),
]
