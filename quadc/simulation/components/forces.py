"""External wrenches. Each acts at the centre of mass, and they add up."""

from typing import Annotated, Any

import numpy as np
from pydantic import model_validator

from quadc.files.commas import SplitList
from quadc.files.schema import Schema, one_of
from quadc.simulation.builder import ComponentBuilder
from quadc.simulation.components.functions import run_function
from quadc.simulation.components.tables import TableKeys, run_table
from quadc.simulation.scenario.component import CallbackKeys
from quadc.simulation.scenario.plugin import built_in
from quadc.simulation.scenario.values import to_row
from quadc.support.arguments import Floats
from quadc.support.errors import shown, suggestion

_PARTS = ("force", "torque")


class FrameKeys(Schema):
    frame: Annotated[str, one_of(("world", "body"))] = "world"


class ForceScheduleKeys(FrameKeys, TableKeys):
    @model_validator(mode="after")
    def _check_commas(self) -> "ForceScheduleKeys":
        for row in self.at.values():
            if isinstance(row, SplitList) and (len(row), len(row.joined)) == (6, 3):
                raise row.error()
        return self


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


def schedule(builder: ComponentBuilder, settings: ForceScheduleKeys) -> None:
    """A table of forces and torques by time, stepped or interpolated."""
    run_table(builder, settings, builder.push(settings.frame), 6, _to_wrench)


class ForceCallbackKeys(FrameKeys, CallbackKeys):
    pass


def callback(builder: ComponentBuilder, settings: ForceCallbackKeys) -> None:
    """A Python function of the time and the signals, which returns a force then a torque."""
    builder.push(settings.frame)
    builder.outputs = dict(zip(_PARTS, builder.outputs.values(), strict=True))
    run_function(builder, settings)


PLUGINS = [built_in("force/schedule", schedule), built_in("force/callback", callback)]
