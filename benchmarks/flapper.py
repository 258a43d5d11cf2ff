"""The bundled flapper's flight, beside the wall clock and beside a multirotor's."""

import subprocess
import sys
from pathlib import Path

import yaml

from benchmarks.results import Contender, Result, best_times
from quadc import Simulation
from quadc.simulation.scenario.sources import bundled_scenarios


def _flown(simulation: Simulation) -> Contender:
    """Counts ms of flight."""
    return Contender(lambda: round(1000 * simulation.run()["time"][-1]), simulation.reset)


def measure(folder: Path) -> list[Result]:
    cranked = yaml.safe_load(bundled_scenarios()["flapper"].read_text())
    cranked["components"][1] = "actuator/dc_motor_crank"
    words = [sys.executable, "-m", "quadc", "run", "flapper", "--out", str(folder / "flapper.npz")]

    def command() -> int:
        subprocess.run(words, check=True, capture_output=True)
        return int(1000 * cranked["duration"])

    contenders = {
        "flapper": _flown(Simulation("flapper")),
        "flapper with the crank": _flown(Simulation(cranked)),
        "quadc run flapper, with its start and its file": Contender(command),
        "mission": _flown(Simulation("mission")),
    }
    times = best_times(contenders, 6)
    beside = times.pop("mission")
    return [
        Result(
            f"{name}: times real time",
            0.001 / time,
            f"RP-1's mission: {0.001 / beside:.0f}",
            at_least=20,
        )
        for name, time in times.items()
    ]
