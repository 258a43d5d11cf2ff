"""A schedule's table of values by time, for controllers and forces alike."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from quadc.files import limits
from quadc.files.schema import Flag, as_written, to_number
from quadc.simulation.builder import ComponentBuilder
from quadc.simulation.scenario.schema import ComponentKeys
from quadc.support.arguments import Floats


def _to_table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict) or not value:
        raise ValueError("must be lines of the form 'time: value'")
    return {str(time): row for time, row in value.items()}


class TableKeys(ComponentKeys):
    at: Annotated[dict[str, Any], BeforeValidator(_to_table)] = Field(
        description="lines of 'time: value'"
    )
    interpolate: Flag = False


def run_table(
    builder: ComponentBuilder,
    settings: TableKeys,
    output: int,
    size: int,
    read_row: Callable[[Any], Floats],
) -> None:
    """A stepped table changes on the step nearest each time."""
    times: list[float] = []
    values = builder.memory.zeros(len(settings.at) * size)
    for written, value in settings.at.items():
        with builder.blaming("at", written, name=f"the time {as_written(written)}"):
            if "," in written:
                raise ValueError("seems to have a decimal comma|Write numbers with a point.")
            if not 0 <= (time := to_number(written)) <= limits.SECONDS:
                raise ValueError(f"must be from 0 to {limits.SECONDS:g} s")
            if times and time <= times[-1]:
                raise ValueError(f"does not come after {times[-1]:g}|A schedule's times must rise.")
        with builder.blaming("at", written, name=f"the value {as_written(value)} at {time:g} s"):
            builder.memory.put(values + len(times) * size, read_row(value))
        times.append(time)

    steps = np.round(np.divide(times, builder.dt), 6 if settings.interpolate else 0)
    turns = np.floor((steps - 1 + 1e-5) / builder.period)  # the last before each row's time
    for row in np.flatnonzero(np.diff(turns) == 0) if not settings.interpolate else ():
        raise builder.component.document.error(
            ("at", list(settings.at)[row]),
            f"the row at {times[row]:g} s would never apply: the next comes before this schedule "
            f"has a turn, which is every {builder.period * builder.dt:g} s",
        )
    fields = {
        "output": output,
        "size": size,
        "times": builder.memory.numbers(steps),
        "values": values,
        "rows": len(times),
        "interpolates": settings.interpolate,
    }
    builder.run_in_core("schedule", fields)
