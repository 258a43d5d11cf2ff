"""Judges a trained policy: on draws that it never met, and then in the flight stack itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.control import Policy
from quadc.learning.training.closed_loop import ClosedLoop
from quadc.learning.training.descent import is_lost
from quadc.simulation import RACING_HEIGHT, Course, Simulation
from quadc.support.arguments import Bits, Floats
from quadc.trace import Trace
from quadc.vehicle import Vehicle

SAMPLE = 10  # actions between two looks at the error
_SETTLING = 6.0  # s of the stack's flight, before its error counts


@dataclass(frozen=True)
class Unseen:
    """`errors` has a row for each moment and a column for each draw, in m, and is infinite once a
    flight is lost. It is negative before there is any."""

    times: Floats
    errors: Floats

    @property
    def scores(self) -> Floats:
        """Each draw's RMS error over the second half of its flight."""
        late = np.ma.masked_less(self.errors[len(self.errors) // 2 :], 0)
        scores: Floats = np.sqrt((late * late).mean(axis=0).filled(np.inf))
        return scores


@dataclass(frozen=True)
class StackFlight:
    """`error` is RMS, in m. A race has a `lap` instead, in s. `mishaps` are the stack's."""

    trace: Trace
    error: float | None
    lap: float | None
    mishaps: list[str]


def fly_unseen(
    loop: ClosedLoop, episodes: slice, weights: Bits, noise: Bits, rate: float
) -> Unseen:
    """For as many actions as `noise` has tables."""
    x, z, c = (np.ascontiguousarray(each[:, episodes]) for each in (loop.x, loop.z, loop.c))
    errors, lost = [], np.zeros(x.shape[1], bool)
    for begin in range(0, len(noise), SAMPLE):
        loop.rollouts.run(x, z, c, noise[begin : begin + SAMPLE], weights)
        loop.objective.refill(loop.named("z", z))
        lost |= is_lost(loop, x, z)
        errors.append(np.where(lost, np.inf, z[-1].astype(float)))
    return Unseen(np.arange(1, len(errors) + 1) * SAMPLE / rate, np.array(errors))


def fly_in_stack(
    policy: Policy, vehicle: Vehicle, task: str, course: Course | None, speed: float
) -> StackFlight:
    """Through the estimator, from an IMU and motion capture. `speed` is a race's, in m/s."""
    stack: dict[str, Any] = {"use": "controller/flight_stack", "law": policy.stored()}
    stack |= {"low_battery": 0, "critical_battery": 0}
    recorder = {"use": "recorder/signals", "rate": 50}
    if course:
        stack["mission"] = ["arm", {"take_off": RACING_HEIGHT}]
        around = np.linalg.norm(np.diff(course.line[:, :3], axis=0), axis=1).sum()
        scenario = course.scenario(vehicle, 0, stack, recorder)
        scenario["duration"] = round(10 + 1.5 * (around + 15) / speed)
    else:
        height = vehicle.ground_z + 2
        eight = {"figure_eight": {"center": [0, 0, height], "size": [4, 2], "period": 6}}
        stack["mission"] = [eight] if task == "track" else []
        scenario = {"name": task, "vehicle": vehicle, "duration": _SETTLING + 6}
        scenario["start"] = {"state": "hover", "height": 2}
        scenario["components"] = ["sensor/imu", "sensor/mocap", "sensor/battery", stack, recorder]
    trace = Simulation(scenario).run()
    mishaps = [
        x.detail or x.kind for x in trace.events if x.kind in ("failsafe", "refusal", "crash")
    ]
    if course:
        return StackFlight(trace, None, float(trace["laps/best"][-1]) or None, mishaps)
    gaps = (trace["position"] - trace["setpoint/position"])[trace["time"] >= _SETTLING]
    error = float(np.sqrt(np.mean(np.sum(gaps**2, axis=1)))) if len(gaps) else None
    return StackFlight(trace, error, None, mishaps)
