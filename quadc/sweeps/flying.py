"""One run of a sweep: its flight, and the figures that the table keeps of it."""

import math
import warnings
from dataclasses import replace

import numpy as np

from quadc.arguments import Floats
from quadc.errors import InputError
from quadc.files.document import Document
from quadc.simulation.flight import Flight, flight_recording
from quadc.simulation.scenario import Scenario, load_scenario
from quadc.simulation.vehicles import overridden
from quadc.sweeps.plan import Keys, Run
from quadc.vehicle import Vehicle

# Each column, and its unit.
MEASURES = {
    "flown": "s",
    "final_x": "m",
    "final_y": "m",
    "final_z": "m",
    "lowest": "m",
    "top_speed": "m/s",
    "top_tilt": "rad",
    "energy_used": "J",
    "rms_tracking_error": "m",
    "worst_tracking_error": "m",
    "drift": "m",
}

NUMBER_TYPE_KEYS = {"scalar", "controller"}  # varying one adds the measure `drift`
OUTCOMES = ("finished", "crashed", "failsafe", "refused", "diverged", "failed")

_MOST_ROWS = 200_000


def failure(error: str) -> Keys:
    return {"outcome": "failed", "error": error}


def fly(run: Run, with_drift: bool) -> Keys:
    """The outcome, the error if there is one, and the measures that apply."""
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            flight, signals = _flown(scenario_of(run))
            measures = _measures(signals)
            if with_drift:
                wide = dict.fromkeys({"scalar", *run.values} & NUMBER_TYPE_KEYS, "float64")
                reference = _flown(scenario_of(replace(run, scenario=run.scenario | wide)))[1]
                if np.array_equal(reference["time"], signals["time"]):
                    measures["drift"] = _lengths(signals["position"] - reference["position"]).max()
    except InputError as error:
        return failure(str(error).removeprefix("scenario: "))
    except Exception as error:  # of a user's component
        return failure(f"{type(error).__name__}: {error}")
    finite = {name: float(value) for name, value in measures.items() if math.isfinite(value)}
    return _outcome(flight) | finite


def scenario_of(run: Run) -> Scenario:
    vehicle = Vehicle._from_document(Document(run.scenario["vehicle"], "scenario"))
    if run.vehicle:
        vehicle = overridden(vehicle, run.vehicle, Document(run.vehicle, "scenario"))
    return load_scenario(run.scenario | {"vehicle": vehicle}, {})


def _flown(scenario: Scenario) -> tuple[Flight, dict[str, Floats]]:
    steps = scenario.steps_in(scenario.file.duration)
    every = max(1, math.ceil(steps / _MOST_ROWS))
    signals = ["*position", "velocity", "attitude", "energy_used"]
    flight = flight_recording(scenario, signals, every, "the sweep")
    flight.parts.recording.check_room(steps // every)
    flight.fly_to(steps)
    flight.parts.drain()
    return flight, flight.parts.recording.arrays()


def _outcome(flight: Flight) -> Keys:
    if flight.divergence:
        return {"outcome": "diverged", "error": flight.divergence}
    for kind, outcome in (("crash", "crashed"), ("failsafe", "failsafe"), ("refusal", "refused")):
        for event in flight.parts.journal.events():
            if event.kind == kind:
                return {"outcome": outcome, "error": str(event)}
    return {"outcome": "finished"}


def _lengths(rows: Floats) -> Floats:
    """Element by element, which gives the same bits on every worker."""
    lengths: Floats = np.sqrt(sum(column * column for column in rows.T))
    return lengths


def _measures(signals: dict[str, Floats]) -> dict[str, float]:
    position = signals["position"]
    measures = {
        "flown": round(signals["time"][-1], 9),
        **dict(zip(("final_x", "final_y", "final_z"), position[-1], strict=True)),
        "lowest": position[:, 2].min(),
        "top_speed": _lengths(signals["velocity"]).max(),
        "top_tilt": 2 * math.asin(min(_lengths(signals["attitude"][:, 1:3]).max(), 1)),
        "energy_used": signals["energy_used"][-1],
    }
    if "setpoint/position" in signals:
        errors = _lengths(position - signals["setpoint/position"])
        measures["rms_tracking_error"] = math.sqrt(math.fsum(errors * errors) / len(errors))
        measures["worst_tracking_error"] = errors.max()
    return measures
