"""One training, from a vehicle to a policy and its scores."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quadc.batch import RecordedFleet
from quadc.control import Policy, PolicyInterface, labelled_policy, labels_of, outline_of
from quadc.learning.randomising import Randomizer
from quadc.learning.training.ability import ability_of
from quadc.learning.training.closed_loop import ClosedLoop
from quadc.learning.training.descent import Descent, descend, noise_tables
from quadc.learning.training.objectives import Following, Objective, Racing
from quadc.learning.training.trial import SAMPLE, StackFlight, Unseen, fly_in_stack, fly_unseen
from quadc.model import performance_of
from quadc.simulation import Course
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle

UPDATES = {"hover": 600, "track": 1200, "race": 2000}
RATE = 100.0  # Hz

_SPANS = {"rotors": 0.6, "rates": 1.0}
_LONGEST_DT = {"rotors": 1 / RATE, "rates": 0.002}  # s; the second is the stack's own
_EPISODES, _UNSEEN = 2048, 256
_WINDOW = 0.6  # s, for a nimble vehicle
_SPARE = 0.96  # of its top speed, under which a draw's rotors must hover


@dataclass(frozen=True)
class Request:
    vehicle: Vehicle
    task: str
    action: str
    seed: int
    updates: int
    ranges: Mapping[str, Any]
    course: Course | None


@dataclass(frozen=True)
class Training:
    request: Request
    policy: Policy
    descent: Descent
    unseen: Unseen
    flight: StackFlight


def run_training(
    request: Request, name: str, progress: Callable[[str, int, int], None]
) -> Training:
    vehicle, rng = request.vehicle, np.random.default_rng(request.seed)
    interface = PolicyInterface((), request.action, RATE, _SPANS[request.action])
    ability, randomizer = ability_of(vehicle, interface), Randomizer(vehicle, request.ranges)
    racing = None
    if request.course:
        racing = Racing(ability, request.course, performance_of(vehicle).top_speed or math.inf)
    objective: Objective = racing or Following(ability, 1 / RATE, request.task == "track")
    interface = replace(interface, observation=objective.observation)

    progress("Preparing", 0, request.updates)
    loop = ClosedLoop(_fleet(request, randomizer, rng), interface, ability, objective, rng)
    window = round(_WINDOW * RATE * ability.slowness)

    def tell(done: int) -> None:
        progress("Training", done, request.updates)

    descent = descend(loop, _EPISODES, randomizer, rng, RATE, window, request.updates, tell)
    progress("Trying it", request.updates, request.updates)
    actions = SAMPLE * math.ceil(min(objective.seconds, 60) * RATE / SAMPLE)
    noise = noise_tables(loop, randomizer, rng, (actions, _UNSEEN), RATE)
    unseen = fly_unseen(loop, slice(_EPISODES, None), descent.weights, noise, RATE)
    policy = labelled_policy(
        name,
        labels_of(interface, objective.gates, outline_of(vehicle)),
        loop.layers(descent.weights),
    )
    flight = fly_in_stack(
        policy, vehicle, request.task, request.course, racing.speed if racing else 0
    )
    return Training(request, policy, descent, unseen, flight)


def _fleet(request: Request, randomizer: Randomizer, rng: np.random.Generator) -> RecordedFleet:
    """A draw that hovers only at full throttle cannot steer, and would teach nothing."""
    vehicle, count = request.vehicle, _EPISODES + _UNSEEN

    def fleet_of(draws: Mapping[str, Floats]) -> RecordedFleet:
        return RecordedFleet(vehicle, draws, count, 1 / RATE, _LONGEST_DT[request.action])

    parts, kept = [], 0
    while kept < count:
        fleet = fleet_of(draws := randomizer.draw(rng, count))
        can_steer = (fleet.hover_speeds < _SPARE * fleet.top_speeds).all(axis=0)
        if can_steer.all():
            return fleet
        if can_steer.mean() < 0.1:
            raise InputError(
                f"{vehicle.name} has too little thrust to train: only "
                f"{100 * can_steer.mean():.0f} % of its draws hover with any to spare"
            )
        parts.append({key: values[can_steer] for key, values in draws.items()})
        kept += can_steer.sum()
    return fleet_of({key: np.concatenate([part[key] for part in parts])[:count] for key in draws})
