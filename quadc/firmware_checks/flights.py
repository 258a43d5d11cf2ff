"""The precision study's scenarios as C data, and what the host makes of them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from quadc.compiler import literals
from quadc.export import (
    command_initialiser,
    hover_command,
    model_initialiser,
    sections_of,
    state_bytes,
    state_initialiser,
    timestep_initialiser,
)
from quadc.firmware import Outcome
from quadc.model import Model, State
from quadc.precision import STATE, STUDY, fly
from quadc.simulation import Scenario, load_scenario
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle

_COMMAND = "cmd/rotor_speeds"


@dataclass(frozen=True)
class Phase:
    """Steps under one command, in rad/s. None is the speeds that carry the weight at each step."""

    steps: int
    command: tuple[float, ...] | None


@dataclass(frozen=True)
class Plan:
    """A scenario's flight, up to its end or to the last step before an overflow."""

    name: str
    model: Model
    dt: float
    start: State
    phases: tuple[Phase, ...]


def study_plans(
    vehicle: Vehicle, scalar: str, compensated: bool | None = None, duration: float | None = None
) -> list[Plan]:
    """One for each scenario. `duration` replaces each one's own."""
    keys = {"vehicle": vehicle, "scalar": scalar, "compensated": compensated}
    keys |= {"duration": duration} if duration else {}
    plans = []
    for name in STUDY:
        scenario = load_scenario(name, keys)
        (member,) = scenario.members
        if not (phases := tuple(_phases(scenario))):
            raise InputError(f"{vehicle.name} overflows {scalar} in the first step of {name}")
        plans.append(Plan(name, member.model, scenario.dt, member.start, phases))
    return plans


def _phases(scenario: Scenario) -> Iterator[Phase]:
    signals = fly(scenario, (*STATE, _COMMAND))
    is_finite = np.isfinite(np.column_stack([signals[field] for field in STATE])).all(axis=1)
    commands = signals[_COMMAND][: is_finite.sum() - 1]
    components = scenario.members[0].components
    carries_weight = any(c.plugin.name == "controller/hover_thrust" for c in components)
    for command, steps in groupby(None if carries_weight else tuple(row) for row in commands):
        yield Phase(len(list(steps)), command)


def flights_source(exported: Model, plans: Sequence[Plan]) -> str:
    """The definitions that `programs/flights.h` declares."""
    flights = literals.braced(_flight_initialiser(exported, plan) for plan in plans)
    return (
        '#include "flights.h"\n\n'
        f"const flight flights[] = {flights};\n"
        f"const int flight_count = {len(plans)};\n"
    )


def _flight_initialiser(exported: Model, plan: Plan) -> str:
    model = plan.model
    constants = model_initialiser(model, sections_of(exported))
    phases = (
        f"{{{phase.steps}, 1, {{0}}}}"
        if phase.command is None
        else f"{{{phase.steps}, 0, {command_initialiser(model, np.array(phase.command))}}}"
        for phase in plan.phases
    )
    start, timestep = state_initialiser(plan.start), timestep_initialiser(model, plan.dt)
    return literals.braced(
        [literals.string(plan.name), constants, timestep, start, literals.braced(phases)]
    )


def host_outcome(plan: Plan) -> Outcome:
    """The plan as `Model.step` flies it."""
    model, state, crc, stored = plan.model, plan.start, 0, b""
    for phase in plan.phases:
        for _ in range(phase.steps):
            state = model.step(state, phase.command or hover_command(model, state), plan.dt)
            stored = state_bytes(state)
            crc = zlib.crc32(stored, crc)
    return Outcome(crc, stored)
