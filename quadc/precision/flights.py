"""Flies a scenario for the study, which needs a few signals on one time base for all flights."""

from dataclasses import dataclass

import numpy as np

from quadc.simulation import Flight, Scenario, flight_recording
from quadc.support.arguments import Floats
from quadc.support.stopping import check_not_stopped
from quadc.vehicle import STATE_FIELDS

STUDY = ("hover", "free_fall", "take_off", "tumble", "full_throttle_roll", "battery_sag")

STATE = tuple(field.name for field in STATE_FIELDS)

Signals = dict[str, Floats]


@dataclass(frozen=True)
class Flown:
    """Rows after a divergence are NaN."""

    signals: Signals
    diverged_at: float | None
    flight: Flight


def finish(flight: Flight) -> Flown:
    """Fly to the scenario's end."""
    scenario, parts = flight.scenario, flight.parts
    steps = scenario.steps_in(scenario.file.duration)
    flight.fly_to(steps, lambda _: check_not_stopped())
    parts.drain()
    rows = np.append(np.arange(0, steps, round(scenario.recorder.period(scenario.dt))), steps)
    kept = np.count_nonzero(rows <= parts.step)
    signals = {}
    for name, flown in parts.recording.arrays().items():
        signals[name] = np.full((len(rows), *flown.shape[1:]), np.nan)
        signals[name][:kept] = flown[:kept]
    diverged_at = (parts.step + 1) * scenario.dt if flight.divergence else None
    return Flown(signals | {"time": rows * scenario.dt}, diverged_at, flight)


def fly(scenario: Scenario, names: tuple[str, ...] = STATE) -> Signals:
    """`time` and these signals, at every step."""
    return finish(flight_recording(scenario, names, 1, "the study")).signals
