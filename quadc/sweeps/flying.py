"""One run of a sweep: its flight, and the figures that the table keeps of it."""

import math
import warnings
from dataclasses import replace

import numpy as np

from quadc.simulation import Flight, Scenario, flight_recording, watching
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.sweeps import survival
from quadc.sweeps.plan import Keys, Run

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
    **survival.MEASURES,
}

NUMBER_TYPE_KEYS = {"scalar", "controller"}  # varying one adds the measure `drift`
OUTCOMES = ("finished", "crashed", "failsafe", "refused", "drained", "diverged", "failed")

# The gravest first. A stall is the number type's fault, and not the flight's.
_OUTCOME_OF_EVENT = {
    "crash": "crashed",
    "failsafe": "failsafe",
    "refusal": "refused",
    "battery": "drained",
    "stall": "finished",
}

_MOST_ROWS = 200_000


def failure(error: str) -> Keys:
    return {"outcome": "failed", "error": error}


def fly(run: Run, with_drift: bool, names_code: bool) -> Keys:
    """The result, with the fingerprints of the `files` that users' code depended on.

    `inputs` says why each file that it read must stay.
    """
    result = _result(run, with_drift)
    if names_code:
        result["inputs"] = watching.inputs()
    if names_code and result["outcome"] != "failed":
        result["files"] = watching.dependencies()
    return result


def _result(run: Run, with_drift: bool) -> Keys:
    """The outcome, the error if there is one, and the measures that apply."""
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            fault_time = run.values.get("fault_time")
            flight, signals = _flown(run.loaded(), fault_time)
            measures, verdict = _measures(signals), {}
            if fault_time is not None:
                unharmed = None if "setpoint/position" in signals else _unharmed_path(run)
                verdict["verdict"], own = survival.judged(flight, signals, fault_time, unharmed)
                measures |= own
            if with_drift:
                wide = dict.fromkeys({"scalar", *run.values} & NUMBER_TYPE_KEYS, "float64")
                in_float64 = replace(run, scenario=run.scenario | wide).loaded()
                reference = _flown(in_float64, fault_time)[1]
                if np.array_equal(reference["time"], signals["time"]):
                    measures["drift"] = _lengths(signals["position"] - reference["position"]).max()
    except InputError as error:
        return failure(str(error).removeprefix("scenario: "))
    except Exception as error:  # of a user's component
        return failure(f"{type(error).__name__}: {error}")
    finite = {name: float(value) for name, value in measures.items() if math.isfinite(value)}
    return _outcome(flight) | verdict | survival.takeover_in(flight) | finite


def _unharmed_path(run: Run) -> Floats:
    """Without the standard fault, which is the last."""
    keys = run.scenario | {"faults": run.scenario.get("faults", [])[:-1]}
    return _flown(replace(run, scenario=keys).loaded(), None)[1]["position"]


def _flown(scenario: Scenario, fault_time: float | None) -> tuple[Flight, dict[str, Floats]]:
    watching.forget_callbacks()
    every = max(1, math.ceil(scenario.steps_in(scenario.file.duration) / _MOST_ROWS))
    signals = ["*position", "velocity", "attitude"]
    signals += [] if scenario.members[0].model.vehicle.wings else ["energy_used"]
    has_stack, law = bool(scenario.members[0].stack), scenario.members[0].law
    for path in (str(law.folder / name) for name in law.files) if law else ():
        watching.Watch(None, path).note(path)
    flight = flown(scenario, signals + ["stack/state"] * has_stack, every, fault_time)
    return flight, flight.parts.recording.arrays()


def flown(scenario: Scenario, signals: list[str], every: int, fault_time: float | None) -> Flight:
    """With a fault, it goes on past its duration until what comes of that is known."""
    steps = scenario.steps_in(scenario.file.duration)
    flight = flight_recording(scenario, signals, every, "the sweep")
    flight.parts.recording.check_room(steps // every)
    flight.fly_to(steps)
    last, second = steps + scenario.steps_in(survival.OVERTIME), max(1, scenario.steps_in(1))
    while (
        fault_time is not None
        and flight.parts.step < last
        and survival.is_undecided(flight, fault_time)
    ):
        flight.fly_to(flight.parts.step + second)
    flight.parts.drain()
    return flight


def _outcome(flight: Flight) -> Keys:
    if flight.divergence:
        return {"outcome": "diverged", "error": flight.divergence}
    for kind, outcome in _OUTCOME_OF_EVENT.items():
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
    }
    if "energy_used" in signals:
        measures["energy_used"] = signals["energy_used"][-1]
    if "setpoint/position" in signals:
        errors = _lengths(position - signals["setpoint/position"])
        measures["rms_tracking_error"] = math.sqrt(math.fsum(errors * errors) / len(errors))
        measures["worst_tracking_error"] = errors.max()
    return measures
