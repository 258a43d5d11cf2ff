"""External wrenches. Each acts at the centre of mass, and they add up."""

from typing import Annotated, Any

import numpy as np

from quadc.arguments import Floats
from quadc.errors import shown, suggestion
from quadc.files.schema import Schema, one_of
from quadc.simulation.plugins.functions import CallbackKeys, run_function
from quadc.simulation.plugins.plugin import built_in
from quadc.simulation.plugins.tables import TableKeys, run_table
from quadc.simulation.values import to_row
from quadc.simulation.wiring import Wiring

_PARTS = ("force", "torque")


class FrameKeys(Schema):
    frame: Annotated[str, one_of(("world", "body"))] = "world"


class ForceScheduleKeys(FrameKeys, TableKeys):
    pass


def _to_wrench(value: Any) -> Floats:
    if isinstance(value, dict):
        for key in value.keys() - _PARTS:
            raise ValueError(f"has the unknown key {shown(key)}|{suggestion(key, _PARTS)}")
        return np.concatenate([_to_vector(value.get(part, 0)) for part in _PARTS])
    if isinstance(value, list | tuple) and len(value) == 6:
        return to_row(value, 6, {})
    return np.append(_to_vector(value), np.zeros(3))


def _to_vector(value: Any) -> Floats:
    if isinstance(value, list | tuple) and len(value) == 3:
        return to_row(value, 3, {})
    if value in (0, "0"):
        return np.zeros(3)
    raise ValueError("must be [x, y, z] newtons, {force: [x, y, z], torque: [x, y, z]}, or 0")


def schedule(wiring: Wiring, settings: ForceScheduleKeys) -> None:
    """A table of forces and torques by time, stepped or interpolated."""
    run_table(wiring, settings, wiring.push(settings.frame), 6, _to_wrench)


class ForceCallbackKeys(FrameKeys, CallbackKeys):
    pass


def callback(wiring: Wiring, settings: ForceCallbackKeys) -> None:
    """A Python function of the time and the signals, which returns a force then a torque."""
    wiring.push(settings.frame)
    wiring.outputs = dict(zip(_PARTS, wiring.outputs.values(), strict=True))
    run_function(wiring, settings)


PLUGINS = [built_in("force/schedule", schedule), built_in("force/callback", callback)]
