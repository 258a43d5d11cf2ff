"""Assembles `quadc.h` and `quadc.c` from the kernels, as source or as tapes, and a vehicle."""

import re
from collections.abc import Sequence

import numpy as np

from quadc.binding import _native, fields
from quadc.compiler import REMAINDER_GAIN, c_function, literals, record, step_weights
from quadc.export.assembling import (
    C_FOLDER,
    block,
    constant_initialisers,
    described,
    header_and_source,
    state_initialiser,
    vehicle_effects,
)
from quadc.export.known_flight import SELF_TEST_STEPS, command_initialiser, known_flight
from quadc.export.sections import Sections, sections_of
from quadc.export.stack_use import of_the_model
from quadc.model import Model
from quadc.support import arguments
from quadc.vehicle import Vehicle

EXPORT_SCALARS = tuple(_native.ENGINES)

_SHORTEST_DT = 0.00025  # s: the queue of delayed commands has room for steps this short
_READS = {
    "step": ("constants", "extras", "wind", "state", "command", "timestep", "queue"),
    "commanded_speeds": ("constants", "extras", "wind", "state", "command"),
    "derivative": ("constants", "extras", "wind", "state", "command"),
    "hover_command": ("constants", "state"),
    "invariants": ("constants", "state"),
}


def export_sources(
    vehicle: Vehicle,
    scalar: str = "float32",
    full: bool = False,
    *,
    compensated: bool | None = None,
    dt: float | None = None,
) -> dict[str, str]:
    """The export's files, by name. The same vehicle always gives the same text.

    `dt` is that of the default time step, and of the self-test.
    """
    scalar = arguments.choice("scalar", scalar, EXPORT_SCALARS)
    model = Model(vehicle, scalar, compensated=compensated)
    sections, flight, form = sections_of(model, full), known_flight(model, dt), model.program.format
    tapes = {
        name: record(model.program, name)
        for name in _READS
        if sections.taped and (sections.delay or name != "commanded_speeds")
    }
    names = fields.constant_names(form.rotors)
    usual_rows = round(vehicle.command_delay / min(_SHORTEST_DT, model.limits.max_dt)) + 1
    queue_rows = max(usual_rows, delay_steps(model, flight.dt))
    return header_and_source(
        "quadc",
        of_the_model(model, sections, tapes, queue_rows),
        scalar=scalar,
        described=described(model),
        is_software=form.engine.is_software,
        form=form,
        fields=fields,
        sections=sections,
        linkage="" if sections.taped else "static inline ",
        vehicle_name=literals.string(vehicle.name),
        constants=model.constants,
        model=model_initialiser(model, sections),
        parameters=_parameters_initialiser(vehicle, sections.effects),
        effects=vehicle_effects(model),
        ground_z=names.index("ground_z"),
        hover_speed=names.index("rotors[0].hover_speed"),
        one=literals.stored(form.engine.narrow([1.0]), scalar)[0],
        gain=REMAINDER_GAIN if form.compensated else 1,
        dt=flight.dt,
        max_dt=model.limits.max_dt,
        timestep=timestep_initialiser(model, flight.dt),
        timestep_macros=_timestep_macros(),
        delay=literals.number(vehicle.command_delay, "float32"),
        delay_steps=delay_steps(model, flight.dt),
        queue_rows=queue_rows,
        functions=[
            c_function(f"taped_{name}", tape, scalar, _reads(name, sections))
            for name, tape in tapes.items()
        ],
        known={
            "start": state_initialiser(flight.start),
            "end": state_initialiser(flight.after(SELF_TEST_STEPS)),
            "command": command_initialiser(model, flight.command),
            "steps": SELF_TEST_STEPS,
        },
    )


def model_initialiser(model: Model, sections: Sections) -> str:
    """A `quadc_model` with this model's constants, for an export that has those sections."""
    constants, extras = constant_initialisers(model)
    members = [f".constants = {constants},"]
    if not sections.taped:
        members.append(f".effects = {vehicle_effects(model)}u,")
    if sections.effects:
        members.append(f".extras = {extras},")
    if sections.full:
        members.append(f".controllable = {int(model.vehicle._prepared[3][1])}u,")
    return block(members)


def timestep_initialiser(model: Model, dt: float) -> str:
    """A `quadc_timestep` with the bits that `Model.step` has for `dt`: a constant in any type."""
    form, seconds = model.program.format, literals.number(dt, "float64")
    weights = literals.stored(form.engine.narrow(step_weights(dt, form.compensated)), model.scalar)
    times = f"(float){seconds}", f"(unsigned long)QUADC_STEP_NANOSECONDS({seconds})"
    return literals.braced([literals.braced(weights), *times])


def delay_steps(model: Model, dt: float) -> int:
    """How many steps a command waits."""
    return int(_native.delays_in_steps(np.array([model.vehicle.command_delay], float), dt)[0])


def _reads(function: str, sections: Sections) -> list[str]:
    return [array for array in _READS[function] if sections.delay or array != "queue"]


def _timestep_macros() -> str:
    """The core's, under names that a prefix changes, since they go into the header."""
    text = (C_FOLDER / "../../core/physics/timestep.h").read_text("utf-8")
    macros = re.findall(r"#define QC_(STEP_(?:.*\\\n)*.*)", text)
    return "\n".join(f"#define QUADC_{macro}" for macro in macros)


def _parameters_initialiser(vehicle: Vehicle, has_extras: bool) -> str:
    values = (
        f"P({literals.number(value, 'float64')})" if value else "0" for value in vehicle._parameters
    )

    def members(body: Sequence[fields.Field], each: Sequence[fields.Field]) -> list[str]:
        own = literals.members(body, values)
        rotors = [block(literals.members(each, values)) + "," for _ in vehicle.rotors]
        return [*own, block(rotors) + ","]

    lines = members(fields.BODY_PARAMETERS, fields.ROTOR_PARAMETERS)
    if has_extras:
        lines.append(block(members(fields.BODY_EXTRA_PARAMETERS, fields.ROTOR_EXTRA_PARAMETERS)))
    return block(lines)
