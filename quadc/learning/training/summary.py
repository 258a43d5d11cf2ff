"""A training's scores as plain data, its verdict, and the sentences that say both."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from quadc.learning.training.training import RATE, Training
from quadc.precision import length

_LEAST_UP = 0.8  # of the unseen draws
_MOST_ERROR = 0.2  # m: of the stack's flight, and of the median draw's; a race's is by its gates
_FLIGHTS = {"hover": "holds a point", "track": "follows a figure of eight"}


def summary_of(training: Training) -> dict[str, Any]:
    request, flight, scores = training.request, training.flight, training.unseen.scores
    median, worse = (float(np.quantile(scores, share, method="higher")) for share in (0.5, 0.9))
    stayed_up, allowed = float(np.isfinite(scores).mean()), _MOST_ERROR
    if request.course:
        allowed = min(min(gate["size"]) for gate in request.course.gates) / 2
    flaws = [f"In the flight stack: {mishap}." for mishap in flight.mishaps[:1]]
    if request.course and not flight.lap and not flaws:
        flaws.append("In the flight stack it finishes no lap.")
    if flight.error is not None and not flight.error <= allowed and not flaws:
        flaws.append(
            f"In the flight stack its error is {length(flight.error)}, over {length(allowed)}."
        )
    if stayed_up < _LEAST_UP:
        flaws.append(
            f"It loses {100 * (1 - stayed_up):.0f} % of the unseen draws, "
            f"and at most {100 * (1 - _LEAST_UP):.0f} % is allowed."
        )
    elif median > allowed:
        flaws.append(
            f"On the median unseen draw its error is {length(median)}, over {length(allowed)}."
        )
    return {
        "vehicle": request.vehicle.name,
        **{key: getattr(request, key) for key in ("task", "action", "seed", "updates")},
        "flies": not flaws,
        "flaws": flaws,
        "seconds_flown": training.descent.actions / RATE,
        "unseen": {
            "draws": len(scores),
            "stayed_up": round(stayed_up * len(scores)),
            "median_error": median if math.isfinite(median) else None,
            "error_of_9_in_10": worse if math.isfinite(worse) else None,
        },
        "stack": {"error": flight.error, "lap": flight.lap},
    }


def sentences(summary: Mapping[str, Any]) -> list[str]:
    """The verdict comes first."""
    if not summary["flies"]:
        return [f"The policy does not fly {summary['vehicle']}.", *summary["flaws"]]
    unseen, stack = summary["unseen"], summary["stack"]
    if stack["lap"]:
        done, measure = f"laps the course in {stack['lap']:.1f} s", "miss of a gate's centre"
    else:
        done, measure = f"{_FLIGHTS[summary['task']]} within {length(stack['error'])} RMS", "error"
    return [
        f"The policy flies {summary['vehicle']}.",
        f"In the flight stack, through its estimator, it {done}.",
        f"Of {unseen['draws']} unseen draws, {unseen['stayed_up']} stay up, and the "
        f"median {measure} is {length(unseen['median_error'])}.",
    ]
