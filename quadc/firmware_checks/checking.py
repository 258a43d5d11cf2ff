"""Builds a check image, runs it in QEMU, and compares what it reports with the host."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from quadc.export import is_taped, sections_of
from quadc.files.output import write_files
from quadc.firmware import (
    LIBRARY_FLAGS,
    Cost,
    Report,
    Target,
    build_library,
    link_image,
    run_image,
    step_cost_sources,
)
from quadc.firmware_checks.flights import Plan, flights_source, host_outcome, study_plans
from quadc.model import Model
from quadc.simulation import Simulation, flight_of
from quadc.vehicle import Vehicle, constant_names


def build_image(
    vehicle: Vehicle, target: Target, library: Path, plans: Sequence[Plan] | None = None
) -> Path:
    """Link `check.elf` beside the model's library, with those plans that the library can fly."""
    model = Model(vehicle, target.scalar, compensated=target.compensated)
    if plans is None:
        plans = study_plans(vehicle, target.scalar, target.compensated)
    if is_taped(target.scalar, target.compensated):
        plans = [plan for plan in plans if plan.model.program.effects == model.program.effects]
    (flights,) = write_files(library.parent, {"flights.c": flights_source(model, plans)})
    return link_image("check", target, library, flights, *step_cost_sources(model, library.parent))


def run_plans(target: Target, image: Path, plans: Sequence[Plan]) -> Report:
    """A tape has a fixed shape, so a plan that changes the vehicle's effects gets its own image."""
    report = run_image(target, image)
    flights = dict(report.flights)
    for plan in plans:
        if plan.name not in flights:
            vehicle, folder = plan.model.vehicle, image.parent / plan.name
            flags = (*target.cpu_flags, *LIBRARY_FLAGS)
            library = build_library(vehicle, target.scalar, flags, folder, target.compensated)
            flights |= run_image(target, build_image(vehicle, target, library, [plan])).flights
    return replace(report, flights=flights)


def fly_on_both(
    scenario: str | dict[str, Any], scalar: str = "float32", mcu: str = "", **overrides: Any
) -> tuple[bool, Cost]:
    """Whether the flight image flies a scenario with the host's bits, and what that cost it."""
    on_board = Simulation(
        scenario, controller=f"firmware:{scalar}{'@' * bool(mcu)}{mcu}", **overrides
    )
    flown, expected = on_board.run(), Simulation(scenario, controller=scalar, **overrides).run()
    tick: Any = flight_of(on_board).parts.python_components[0]
    is_same = all(flown[name].tobytes() == values.tobytes() for name, values in expected.items())
    return is_same and flown.events == expected.events, tick.image.cost()


def compare_with_host(
    report: Report,
    vehicle: Vehicle,
    scalar: str,
    compensated: bool | None = None,
    plans: Sequence[Plan] | None = None,
) -> dict[str, bool]:
    """Each check by name, and whether it passed."""
    checks = {"self-test": report.figures["self_test"] == 1}
    for plan in study_plans(vehicle, scalar, compensated) if plans is None else plans:
        checks[plan.name] = report.flights.get(plan.name) == host_outcome(plan)
    if is_taped(scalar, compensated):
        return checks

    derived = np.frombuffer(report.derived_constants, np.dtype(scalar).newbyteorder("<"))
    model = Model(vehicle, scalar)
    expected = model.constants.values
    if not sections_of(model).full:  # which alone knows of crashes
        expected[constant_names(len(vehicle.rotors)).index("crash_speed")] = 0
    if scalar == "float64":
        checks["set_parameters"] = np.array_equal(derived, expected)
    else:
        checks["set_parameters, to rounding"] = np.allclose(derived, expected, 1e-5, 1e-6)
    return checks
