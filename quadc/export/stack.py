"""Assembles the flight stack's export from the core's own files and a stack's design."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from quadc.binding._native import LOOP_SIZE
from quadc.compiler import literals
from quadc.control import tables
from quadc.control.design import Design
from quadc.control.laws import FittedLaw, suffix_for
from quadc.control.route import Route
from quadc.export.assembling import (
    block,
    constant_initialisers,
    header_and_source,
    named_numbers,
    rendered,
)
from quadc.export.stack_use import of_the_controllers
from quadc.files import limits
from quadc.support.arguments import Bits

STACK_FILES = (
    "quadc_stack.h",
    "quadc_stack_tuning.c",
    *(
        f"quadc_stack{part}.{end}"
        for part in ("", "_law", "_estimator", "_rate_loop")
        for end in ("c", "cpp")
    ),
)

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
    law, suffix = design.law, suffix_for(scalar)
    of_the_law = _law_source(law, scalar) if law else {}
    parts = [_part(design, name) for name in design.parts]
    of_the_parts = {
        f"quadc_stack_{part['name']}{suffix_for(part['scalar'])}": rendered(
            "quadc_stack_part.c", part=part
        )
        for part in parts
    }
    unused = limits.LAW_SIGNALS - (law.signal_count if law else 0)
    files = header_and_source(
        "quadc_stack",
        of_the_controllers(scalar, rotors, law, design.types.others.values()),
        is_software=engine.is_software,
        sources=[f"quadc_stack{suffix}", *of_the_law, *of_the_parts],
        parts=parts,
        types=design.types,
        number="float" if parts else "quadc_real",
        has_origin=design.ports.has_origin,
        law=law,
        **(_numbers_of(law) if law else {}),
        scalar=scalar,
        tables=tables.TABLES,
        settings=[(name, _brief(value)) for name, value in design.settings.items()],
        rate=f"{design.settings['rate']:.10g}",
        changeable=_CHANGEABLE,
        gain_count=len(design.gains),
        words=-(-engine.stack_bytes // engine.bits_type.itemsize) - unused,
        constants=constants,
        extras=extras,
        gains=named_numbers(design.gains, scalar, gains),
        times=literals.braced(map(str, design.times)),
        paths=[_path(own, route) for route, own in routes],
        known=_known_answer(design),
        known_ticks=_SELF_TEST_TICKS,
    )
    files[f"quadc_stack{suffix}"] = files.pop("quadc_stack.c")
    return files | of_the_law | of_the_parts | {"quadc_stack_tuning.c": _tuning_source(design)}


def _part(design: Design, name: str) -> dict[str, Any]:
    model, gains = design.parts[name], tables.TABLES["rate_gains"] + tables.TABLES["cascade_gains"]
    engine, size = model.options.engine, model.options.engine.bits_type.itemsize
    constants, extras = constant_initialisers(model)
    return {
        "name": name,
        "scalar": model.scalar,
        "is_software": engine.is_software,
        "type": f"uint{8 * size}_t" if engine.is_software else {4: "float", 8: "double"}[size],
        "bytes": engine.estimator_bytes if name == "estimator" else LOOP_SIZE * size,
        "gains": named_numbers(design.part_gains[name], model.scalar, gains),
        "constants": constants,
        "extras": extras,
    }


def _law_source(law: FittedLaw, stack_scalar: str) -> dict[str, str]:
    """The user's text goes through no template."""
    suffix, text = law.source("quadc_stack_law", stack_scalar)
    return {f"quadc_stack_law{suffix}": rendered("quadc_stack_law.c", law=law) + text}


def _numbers_of(law: FittedLaw) -> dict[str, Any]:
    def listed(bits: Bits) -> str:
        words = ", ".join(literals.stored(bits, law.engine.scalar)) or "0"
        return block(textwrap.wrap(words, 96))

    return {
        "law_type": "float" if law.plain else "quadc_real",
        "law_numbers": listed(law.numbers),
        "law_tables": listed(law.tables),
        "law_settings": [(name, _brief(value)) for name, value in law.settings.items()],
    }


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
    if (law := design.law) and law.fields:
        own = (
            literals.number(x, "float64")
            for f in law.fields
            for x in np.ravel(law.settings[f.name])
        )
        lines.append(block(literals.members(law.fields, own)) + ",")
    return rendered(
        "quadc_stack_tuning.c",
        scalar=design.engine.scalar,
        is_software=design.engine.is_software,
        law=law,
        rate=literals.number(rate, "float64"),
        parameters=literals.numbers(design.model.options.parameters([vehicle])[0], "float64"),
        given=block(lines),
    )


def _brief(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return ", ".join(f"{number:.4g}" for number in np.ravel(value))


def _path(design: Design, route: Route) -> dict[str, str]:
    def listed(bits: Any, *sizes: int) -> list[str]:
        parts = (
            literals.stored(p, design.engine.scalar) for p in np.split(bits, np.cumsum(sizes)[:-1])
        )
        return [literals.braced(part) if len(part) > 1 else part[0] for part in parts]

    def whole(metres: list[Bits]) -> list[str]:
        return [literals.braced(map(str, each)) for each in metres]

    (head,), segments = route._packed(design)
    rows = []
    for ticks, numbers, *metres in segments:
        pace, *points = listed(numbers, 1, 8, 8, 8, 8)
        members = [str(ticks), pace, block([f"{row}," for row in points]), *whole(metres)]
        rows.append(literals.braced(members) + ",")
    members = [*map(str, head["counts"]), *listed(head["numbers"], 1, 1, 3, 3, 3, 3)]
    members += whole(list(head)[2:])
    return {"route": literals.braced(members), "segments": block(rows) if rows else ""}


def _known_answer(design: Design) -> dict[str, str]:
    """Readings that disagree a little, so that every filter and loop has work to do."""
    engine, vehicle = design.ports.engine, design.model.vehicle
    readings: dict[str, Any] = {
        "gyro": (0.03, -0.02, 0.01),
        "accel": (0.2, -0.1, vehicle.gravity + 0.1),
        "height": 0.45,
        "magnetic": (5, 21, -42),
        "position": (0.1, -0.2, 0.35),  # so near that the origin stays at 0
        "velocity": (0.03, 0.02, -0.01),
        "battery": (0.95 * (vehicle.nominal_voltage or 0), 0.9),
    }
    inputs = np.zeros(tables.INPUT_COUNT)
    for name, values in readings.items():
        inputs[tables.INPUTS[name]] = engine.widen(engine.narrow(np.atleast_1d(values)))
    sources = ("imu", "barometer", "magnetometer", "gps", "battery")
    fresh = sum(1 << tables.SOURCES.index(name) for name in sources)

    stack = design.controller(True)
    digest = 0
    for _ in range(_SELF_TEST_TICKS):
        status, outputs = stack.tick(fresh, -1, inputs)
        words = [
            *np.array(status, np.int32).view(np.uint16).tolist(),
            *engine.narrow(outputs).view(np.uint16).tolist(),
        ]
        digest = (31 * digest + sum(words)) % 2**32
    stored = literals.stored(engine.narrow(inputs), engine.scalar)
    members = [f"{literals.braced(stored[at])}," for at in tables.INPUTS.values()]
    members += ["{0, 0, 0}, {0, 0, 0}, 0,"] * design.ports.has_origin
    return {
        "words": str(len(words)),
        "input": block([f"{fresh}u, QUADC_NO_REQUEST,", *members]),
        "digest": f"{digest:#x}u",
    }
