"""How each of a vehicle's constants rounds, and how much a flight depends on it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from quadc.compiler import REMAINDER_GAIN, step_weights
from quadc.model import Options
from quadc.precision.analyses.drift import apart, worst
from quadc.precision.course import Course
from quadc.precision.flights import Flown, finish
from quadc.precision.variants import PLAIN, Variant
from quadc.support.arguments import Floats
from quadc.vehicle import fields

_NUDGE = 1e-6
_MEANINGS = {
    field.name: field.meaning
    for table in (
        *(fields.BODY_EXTRA_CONSTANTS, fields.ROTOR_EXTRA_CONSTANTS),
        *(fields.BODY_CONSTANTS, fields.ROTOR_CONSTANTS),
    )
    for field in table
}


@dataclass(frozen=True)
class Constant:
    """Of a field's numbers, the one that rounds worst; `exact` and `stored` are in stored units.

    `drift` is a first-order estimate, as if all of the field's numbers had that relative error.
    """

    name: str
    meaning: str
    exact: float
    stored: float
    error: float
    drift: float | None


def _fields_in(course: Course) -> Iterator[tuple[str, str, list[int]]]:
    """Each field's array, its name, and its places there: one for each rotor and component."""
    rotors = len(course.member.model.vehicle.rotors)
    arrays = {"constants": fields.constant_names(rotors), "extras": fields.extra_names(rotors)}
    for array, names in arrays.items():
        short = [re.sub(r"^.*\.|\[\d+\]", "", name) for name in names]
        for name in dict.fromkeys(short):
            yield array, name, [place for place, each in enumerate(short) if each == name]


def sensitivities(course: Course, reference: Flown) -> dict[str, float]:
    """Metres of drift for a relative error of 1 in each field, from a nudge of it in float64.

    There are none where the constants are derived again in flight, which would undo the nudge.
    """
    (plant,) = reference.flight.parts.plants
    if course.member.changes or plant.tilts:
        return {}
    has_extras = plant.kind != "speed" or plant.model.program.effects & ~fields.BASE_EFFECTS
    scenario, found = course.load("float64", PLAIN), {}
    for array, name, places in _fields_in(course):
        values = getattr(plant.model.constants.prepared, array)[0, places]
        if not values.any() or (array == "extras" and not has_extras):
            continue
        flight = course.ready(scenario)
        first = flight.parts.plants[0].places[array]
        flight.parts.memory.words[first + np.array(places)] *= 1 + _NUDGE
        moved = apart(finish(flight).signals["position"], reference.signals["position"])
        found[name] = worst(moved) / _NUDGE
    return found


def roundings(
    course: Course, scalar: str, variant: Variant, sensitivity: dict[str, float]
) -> list[Constant]:
    """Every constant of the base model that is not 0, the others in use, and the step's weights."""
    model = course.member.model
    options = Options(scalar, variant.scaled, variant.compensated, model.options.world)
    engine, parameters = options.engine, options.parameters([model.vehicle])
    constants, extras, *_ = options.derive(parameters, len(model.vehicle.rotors))
    arrays = {"constants": constants[0], "extras": extras[0]}

    def rounded(name: str, meaning: str, exact: Floats) -> Constant:
        exact = exact[exact != 0]
        stored = engine.widen(engine.narrow(exact))
        at = int(np.argmax(np.abs(errors := stored / exact - 1)))
        error, per_error = float(errors[at]), sensitivity.get(name)
        drift = per_error and abs(error) * per_error
        return Constant(name, meaning, float(exact[at]), float(stored[at]), error, drift)

    listed = [
        rounded(name, _MEANINGS[name], arrays[array][places])
        for array, name, places in _fields_in(course)
        if arrays[array][places].any() and (array == "constants" or sensitivity.get(name))
    ]
    *_, sixth, gained = step_weights(course.scenario.dt, bool(variant.compensated))
    weight, meaning = (gained, f"{REMAINDER_GAIN} dt") if variant.compensated else (sixth, "dt / 6")
    return [*listed, rounded("step_weight", meaning, np.array([weight]))]
