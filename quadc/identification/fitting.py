"""From logs and a base to a fitted vehicle's keys, and a summary in plain data."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from quadc.identification import scoring, stages
from quadc.identification.envelope import envelope_keys, envelope_of
from quadc.identification.findings import Parameter, parameters_of
from quadc.identification.keys import Keys, vehicle_of
from quadc.identification.measurements.evidence import Evidence
from quadc.identification.parameterization import Parameterization
from quadc.identification.safeguard import safeguard
from quadc.identification.trial import Trial
from quadc.logs import Progress
from quadc.model import Model
from quadc.vehicle import Vehicle, given_keys

_DIGITS = 6


@dataclass(frozen=True)
class Fitted:
    """`keys` are those of the vehicle's file."""

    keys: Keys
    vehicle: Vehicle
    parameters: dict[str, Parameter]
    summary: dict[str, Any]


def fit(evidence: Evidence, base: Vehicle, name: str, progress: Progress) -> Fitted:
    """`name` is the fitted vehicle's."""
    family = Parameterization(base, evidence)
    trial = Trial(evidence, family, progress)
    fits = stages.fit_flights(trial) if evidence.flights else stages.fit_sweeps(trial)
    held_out = safeguard(trial, fits, base)
    parameters, top = parameters_of(trial, fits)
    trial.keep_winds()

    keys = _rounded(family.keys(trial.settings, top), given_keys(family.base)) | {"name": name}
    envelope = envelope_of(evidence, vehicle_of(keys))
    keys["envelope"] = keys.get("envelope", {}) | envelope_keys(envelope)
    vehicle = vehicle_of(keys)

    scores = scoring.scores_of(evidence, evidence.residuals(vehicle))
    summary = {
        "vehicle": name,
        "base": base.name,
        "kind": "flights" if evidence.flights else "sweeps",
        "parameters": {key: asdict(parameter) for key, parameter in parameters.items()},
        "left_alone": [key for key, parameter in parameters.items() if not parameter.determined],
        "lag_s": vehicle.rotors[0].motor_time_constant,
        "delay_s": vehicle.command_delay,
        "drag_per_mass": _drag_per_mass(evidence, vehicle),
        **scores,
        "held_out": held_out,
        "unfitted": evidence.scores(evidence.residuals(base)),
        "envelope": envelope,
        "notes": scoring.notes_of(evidence) + _misfits(evidence, scores),
    }
    return Fitted(keys, vehicle, parameters, summary)


def _drag_per_mass(evidence: Evidence, vehicle: Vehicle) -> list[float]:
    """The linear drag that does what all the air's forces do, in a hover at the logs' airspeeds."""
    airspeeds = np.abs(
        np.vstack([np.ones(3), *(f.airspeeds() for f in evidence.flights if f.has_drag)])
    )
    usual = (airspeeds**3).sum(axis=0) / (airspeeds**2).sum(axis=0)  # where a line meets v |v|
    model, speeds = Model(vehicle), np.minimum(vehicle.hover_speed, vehicle.max_speed)
    state = model.rest().replace(position=(0, 0, vehicle.ground_z + 1e4), rotor_speeds=speeds)
    backward, forward = (
        np.diag([model.derivative(state.replace(velocity=v), speeds)[3:6] for v in np.diag(way)])
        for way in (-usual, usual)
    )
    return [float(f"{drag:.{_DIGITS}g}") for drag in (backward - forward) / (2 * usual)]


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
        thrust = np.abs(evidence.measured[span, evidence.outputs["thrust"]]).mean()
        if (share := entry["rms"].get("thrust", 0) / (thrust or 1)) > 0.15:
            question = " Are all the logs of one vehicle?" * (len(evidence.parts) > 1)
            notes.append(f"{entry['source']}: the fit misses its thrust by {share:.0%}.{question}")
    return notes
