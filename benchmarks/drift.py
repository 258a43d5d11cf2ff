"""The worst drift over several masses, heights and vehicles, so that no lucky rounding counts."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from benchmarks.results import Result
from quadc import Simulation, load_vehicle
from quadc.vehicle import bundled_multirotors

STARTS = ((1, 1.0), (1.03, 1.37), (0.97, 2.1), (1.1, 1.6), (0.9, 1.2))  # times the mass, and m
TYPES = ("float32", "posit32", "fixed32", "float16", "posit16", "bfloat16")


def worst_drift(scenario: str, vehicles: Iterable[str], **types: Any) -> float:
    """In m, from float64."""
    worst = 0.0
    for name in vehicles:
        for factor, height in STARTS:
            vehicle = load_vehicle(name, mass=factor * load_vehicle(name).mass)
            keys: dict[str, Any] = {
                "vehicle": vehicle,
                "start": {"state": "hover", "height": height},
            }
            ours, exact = (
                Simulation(scenario, **keys, **own).run()["position"]
                for own in (types, dict.fromkeys(types.keys() & {"controller"}, "float64"))
            )
            worst = max(worst, float(np.linalg.norm(ours - exact, axis=1).max()))
    return worst


def measure() -> list[Result]:
    everyone = list(bundled_multirotors())
    plain = [name for name in everyone if not load_vehicle(name).battery_cells]
    cases = {
        "full_throttle_roll, RP-1": ("full_throttle_roll", ["rp1"]),
        f"full_throttle_roll, {len(plain)} vehicles with no pack": ("full_throttle_roll", plain),
        f"full_throttle_roll, all {len(everyone)} vehicles": ("full_throttle_roll", everyone),
        "battery_sag, RP-1": ("battery_sag", ["rp1"]),
    }
    results = [
        Result(
            f"{title}: µm in {scalar}", 1e6 * worst_drift(*case, scalar=scalar, compensated=True)
        )
        for title, case in cases.items()
        for scalar in TYPES
    ]
    title = "figure_eight, every vehicle: µm with the stack"
    return results + [
        Result(
            f"{title} in {scalar}", 1e6 * worst_drift("figure_eight", everyone, controller=scalar)
        )
        for scalar in TYPES
    ]
