"""Assembles the flight stack's export from the core's own files and a stack's design."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from quadc.binding._native import Controller
from quadc.compiler import literals
from quadc.control import tables
from quadc.control.design import Design
from quadc.control.route import Route
from quadc.export.assembling import (
    block,
    constant_initialisers,
    header_and_source,
    named_numbers,
    rendered,
)
from quadc.export.stack_use import of_the_controllers

_SELF_TEST_TICKS = 100
_CHANGEABLE = [field for name, field in tables.SETTINGS.items() if name != "rate"]


def stack_sources(design: Design, routes: Sequence[tuple[Route, Design]] = ()) -> dict[str, str]:
    """The files, by name. They go beside the model's `quadc.h`.

    Each route comes with the design that is in force when it is flown.
    """
    model, engine = design.model, design.engine
    scalar, rotors = engine.scalar, len(model.vehicle.rotors)
    constants, extras = constant_initialisers(model)
    gains = tables.TABLES["rate_gains"] + tables.TABLES["cascade_gains"]
    files = header_and_source(
        "quadc_stack",
        of_the_controllers(scalar, rotors),
        scalar=scalar,
        tables=tables.TABLES,
        settings=[(name, _brief(value)) for name, value in design.settings.items()],
        rate=f"{design.settings['rate']:.10g}",
        changeable=_CHANGEABLE,
        gain_count=len(design.gains),
        words=-(-engine.stack_bytes // engine.bits_type.itemsize),
        constants=constants,
        extras=extras,
        gains=named_numbers(design.gains, scalar, gains),
        times=literals.braced(map(str, design.times)),
        paths=[_path(own, route) for route, own in routes],
        known=_known_answer(design),
        known_ticks=_SELF_TEST_TICKS,
    )
    return files | {"quadc_stack_tuning.c": _tuning_source(design)}


def _tuning_source(design: Design) -> str:
    vehicle, rate = design.model.vehicle, design.settings["rate"]
    given = [
        "QUADC_DERIVED" if np.isnan(x) else literals.number(x, "float64") for x in design.given
    ]
    lines = []
    for field, place in zip(_CHANGEABLE, tables.slices_of(_CHANGEABLE).values(), strict=True):
        values = given[1:][place]
        lines += literals.commented(
            literals.braced(values) if field.size > 1 else values[0], field.name
        )
    return rendered(
        "quadc_stack_tuning.c",
        rate=literals.number(rate, "float64"),
        parameters=literals.numbers(design.model.options.parameters([vehicle])[0], "float64"),
        given=block(lines),
    )


def _brief(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return ", ".join(f"{number:.4g}" for number in np.atleast_1d(value))


def _path(design: Design, route: Route) -> dict[str, str]:
    def listed(bits: Any, *sizes: int) -> list[str]:
        parts = np.split(design.engine.widen(bits), np.cumsum(sizes)[:-1])
        scalar = design.engine.scalar
        return [
            literals.numbers(p, scalar) if len(p) > 1 else literals.number(p[0], scalar)
            for p in parts
        ]

    (head,), segments = route._packed(design)
    rows = []
    for ticks, numbers in segments:
        pace, *points = listed(numbers, 1, 8, 8, 8, 8)
        rows.append(f"{{{ticks}, {pace}, {block([f'{row},' for row in points])}}},")
    members = [*map(str, head["counts"]), *listed(head["numbers"], 1, 1, 3, 3, 3, 3)]
    return {"route": literals.braced(members), "segments": block(rows) if rows else ""}


def _known_answer(design: Design) -> dict[str, str]:
    """Readings that disagree a little, so that every filter and loop has work to do."""
    engine, vehicle = design.engine, design.model.vehicle
    readings: dict[str, Any] = {
        "gyro": (0.03, -0.02, 0.01),
        "accel": (0.2, -0.1, vehicle.gravity + 0.1),
        "height": 2.1,
        "magnetic": (5, 21, -42),
        "position": (0.1, -0.2, 2),
        "velocity": (0.03, 0.02, -0.01),
        "battery": (0.95 * (vehicle.nominal_voltage or 0), 0.9),
    }
    inputs = np.zeros(tables.INPUT_COUNT)
    for name, values in readings.items():
        inputs[tables.INPUTS[name]] = engine.widen(engine.narrow(np.atleast_1d(values)))
    sources = ("imu", "barometer", "magnetometer", "gps", "battery")
    fresh = sum(1 << tables.SOURCES.index(name) for name in sources)

    stack = Controller(design.model, design.gains, design.times, True)
    digest = 0
    for _ in range(_SELF_TEST_TICKS):
        status, outputs = stack.tick(fresh, -1, inputs)
        words = [*status, *engine.narrow(outputs).view(np.uint32).tolist()]
        digest = (31 * digest + sum(words)) % 2**32
    members = [f"{literals.numbers(inputs[at], engine.scalar)}," for at in tables.INPUTS.values()]
    return {
        "input": block([f"{fresh}u, QUADC_NO_REQUEST,", *members]),
        "digest": f"{digest:#x}u",
    }
