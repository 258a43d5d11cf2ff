"""From logs and a base to a fitted vehicle's keys, and a summary in plain data."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from quadc.identification import scoring
from quadc.identification.envelope import envelope_keys, envelope_of
from quadc.identification.estimation import estimate
from quadc.identification.findings import Parameter, parameters_of
from quadc.identification.free_parameters import FreeParameter, flight_parameters, motor_parameters
from quadc.identification.measurements.evidence import OUTPUTS, Evidence
from quadc.identification.measurements.flight import ROTATION, SPEEDS
from quadc.identification.measurements.motor_order import has_slow_commands, shows_rotation
from quadc.identification.parameterization import Keys, Parameterization, vehicle_of
from quadc.logs import Progress
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, given_keys

_DIGITS = 6


@dataclass(frozen=True)
class Fitted:
    """The keys of the vehicle's file, and the residuals that it leaves."""

    keys: Keys
    vehicle: Vehicle
    parameters: dict[str, Parameter]
    residuals: Floats
    summary: dict[str, Any]


def fit(evidence: Evidence, base: Vehicle, name: str, progress: Progress) -> Fitted:
    """`name` is the fitted vehicle's."""
    family = Parameterization(base, evidence.kind, *evidence.commands())
    free = motor_parameters(family.base, evidence.kind, bool(evidence.has[:, SPEEDS].any()))
    if evidence.flights:
        free += flight_parameters(family.base)
    else:  # a sweep is made to show the whole curve
        free = [
            replace(parameter, optional=False, tolerance=4 * parameter.doubt) for parameter in free
        ]
    hidden = {
        parameter.name: why for parameter in free if (why := _why_hidden(parameter, evidence))
    }
    found = estimate(evidence, family, free, hidden, progress)
    for parameter in free:
        setting = found.settings.get(parameter.name, 0.0)
        if not parameter.shown_by and abs(setting) > 0.98 * parameter.high:
            raise InputError(
                f"{evidence.parts[0].log.source}: no {parameter.name} near {base.name}'s "
                "explains its thrust. Check the commands' unit, and the base's mass."
            )

    dt = max((flight.dt for flight in evidence.flights), default=0.0)
    parameters = parameters_of(found, family, evidence.kind, dt)
    keys = _rounded(family.keys(found.settings), given_keys(family.base)) | {"name": name}
    envelope = envelope_of(evidence, vehicle_of(keys))
    keys["envelope"] = keys.get("envelope", {}) | envelope_keys(envelope)
    vehicle = vehicle_of(keys)

    residuals = evidence.residuals(vehicle)
    scores = scoring.scores_of(evidence, residuals)
    summary = {
        "vehicle": name,
        "base": base.name,
        "kind": "flights" if evidence.flights else "sweeps",
        "parameters": {key: asdict(parameter) for key, parameter in parameters.items()},
        "left_alone": [key for key, parameter in parameters.items() if not parameter.determined],
        "lag_s": vehicle.rotors[0].motor_time_constant,
        "delay_s": vehicle.command_delay,
        "drag_per_mass": (np.array(vehicle.drag_linear) / vehicle.mass).tolist(),
        **scores,
        "unfitted": evidence.scores(evidence.residuals(base)),
        "envelope": envelope,
        "notes": scoring.notes_of(evidence) + _misfits(evidence, scores),
    }
    return Fitted(keys, vehicle, parameters, residuals, summary)


def _why_hidden(parameter: FreeParameter, evidence: Evidence) -> str | None:
    flights = evidence.flights
    if "drag" in parameter.name and not any(flight.has_drag for flight in flights):
        return "no log has both velocity and attitude"
    is_timing = parameter.name.startswith(("motor_time", "command_delay"))
    is_slow = all(has_slow_commands(flight) for flight in flights)
    shown = any(evidence.usable[:, OUTPUTS[name]].any() for name in parameter.shown_by)
    if parameter.shown_by and not shown and not evidence.has[:, ROTATION].any():
        return "no log has a gyro or an attitude"
    if (is_timing and is_slow) or (
        parameter.shown_by and not shown and not any(map(shows_rotation, flights))
    ):
        return "the commands are logged too slowly"
    if parameter.shown_by and not shown:
        return f"only {evidence.turning_share:.0%} of the turning follows the commands"
    return None


def _rounded(value: Any, base: Any) -> Any:
    """Values that differ from the base's keep only digits that could mean something."""
    if isinstance(value, dict):
        given = base if isinstance(base, dict) else {}
        return {key: _rounded(item, given.get(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        has_each = isinstance(base, list | tuple) and len(base) == len(value)
        return list(map(_rounded, value, base if has_each else [None] * len(value)))
    return float(f"{value:.{_DIGITS}g}") if isinstance(value, float) and value != base else value


def _misfits(evidence: Evidence, scores: dict[str, Any]) -> list[str]:
    """A log that the fit misses by a share of its whole thrust is of another vehicle."""
    notes = []
    for entry, span in zip(scores["logs"], evidence.spans, strict=True):
        share = entry["rms"]["thrust"] / np.abs(evidence.measured[span, OUTPUTS["thrust"]]).mean()
        if share > 0.15:
            question = " Are all the logs of one vehicle?" * (len(evidence.parts) > 1)
            notes.append(f"{entry['source']}: the fit misses its thrust by {share:.0%}.{question}")
    return notes
