"""How well a vehicle explains logs, as plain data."""

from typing import Any

import numpy as np

from quadc.identification.envelope import beyond, envelope_of
from quadc.identification.measurements.evidence import Evidence
from quadc.identification.measurements.flight import THRUST, Flight
from quadc.identification.parameterization import Parameterization
from quadc.identification.prediction import HORIZONS, prediction_errors
from quadc.identification.stages import fit_winds
from quadc.identification.trial import Trial
from quadc.logs import Progress
from quadc.support.arguments import Floats
from quadc.vehicle import Vehicle

_ERRORS = {"position": "position_error_m", "body_rate": "body_rate_error_rad_s"}


def scores_of(evidence: Evidence, residuals: Floats) -> dict[str, Any]:
    """R^2 and RMS over all the logs, and for each."""
    logs = []
    for part, span in zip(evidence.parts, evidence.spans, strict=True):
        entry: dict[str, Any] = {"source": part.log.source}
        if isinstance(part, Flight):
            time = part.motion.time
            entry["airborne_s"] = round(part.seconds, 3)
            entry["airborne"] = [
                time[[each.start, each.stop - 1]].round(3).tolist() for each in part.stretches
            ]
            entry["cutoff_hz"] = round(float(part.cutoffs[THRUST]), 2)
            entry["wind"] = part.wind and [round(speed, 2) for speed in part.wind]
        else:
            entry["rows"] = len(part.measured)
        logs.append(entry | evidence.scores(residuals, span))
    return evidence.scores(residuals) | {"logs": logs}


def notes_of(evidence: Evidence) -> list[str]:
    """What was passed over, repaired or assumed."""
    own = [f"{part.log.source}: {note}" for part in evidence.parts for note in part.log.notes]
    return evidence.notes + own


def validation(
    evidence: Evidence, vehicle: Vehicle, unfitted: Vehicle | None, progress: Progress
) -> dict[str, Any]:
    """What `quadc validate --json` prints."""
    if evidence.flights:
        fit_winds(Trial(evidence, Parameterization(vehicle, evidence), progress))
    envelope = envelope_of(evidence, vehicle)
    notes = notes_of(evidence) + beyond(envelope, vehicle)
    if envelope["voltage"] and vehicle.nominal_voltage is None:
        notes.append(f"{vehicle.name} has no nominal_voltage, so the logged voltage has no effect")
    return {
        "vehicle": vehicle.name,
        "kind": "flights" if evidence.flights else "sweeps",
        **_scored(evidence, vehicle, progress),
        "unfitted": unfitted and {"vehicle": unfitted.name} | _scored(evidence, unfitted, progress),
        "envelope": envelope,
        "notes": notes,
    }


def _scored(evidence: Evidence, vehicle: Vehicle, progress: Progress) -> dict[str, Any]:
    scores, by_flight = scores_of(evidence, evidence.residuals(vehicle)), []
    for done, flight in enumerate(evidence.flights):
        progress(f"predicting with {vehicle.name}", done, len(evidence.flights))
        by_flight.append(prediction_errors(flight, vehicle))
    at_the_end: dict[str, Any] = {}
    curves: dict[str, Any] = {"horizon_s": HORIZONS.tolist()}
    for name, key in _ERRORS.items():
        every = [errors[name] for errors in by_flight if name in errors]
        curves[key] = np.concatenate(every).mean(axis=0).tolist() if every else None
        at_the_end[key] = curves[key][-1] if every else None
        for entry, errors in zip(scores["logs"], by_flight, strict=False):
            entry[key] = float(errors[name][:, -1].mean()) if name in errors else None
    return at_the_end | {"prediction": curves} | scores
