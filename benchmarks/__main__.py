"""Prints every figure beside its target. Exits with 1 if one is missed.

Arguments name the parts to run; by default all.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest import mock

from benchmarks import (
    autopilots,
    browser,
    drift,
    flapper,
    fleets,
    gradients,
    host,
    identification,
    learning,
    microcontroller,
    onboard_mpc,
    precision_study,
    prediction,
    scale,
    service,
    shapes,
    start_up,
    training,
)
from benchmarks.peers import simulators
from benchmarks.results import Result
from quadc import Vehicle, load_vehicle
from quadc.cli.terminal import print_table

PARTS: dict[str, Callable[[Vehicle, Path], list[Result]]] = {
    "host": host.measure,
    "shapes": lambda vehicle, _: shapes.measure(vehicle),
    "fleets": fleets.measure,
    "flapper": lambda _, folder: flapper.measure(folder),
    "scale": lambda vehicle, _: scale.measure(vehicle),
    "start_up": lambda *_: start_up.measure(),
    "simulators": simulators.measure,
    "prediction": prediction.measure,
    "gradients": lambda vehicle, _: gradients.measure(vehicle),
    "learning": lambda vehicle, _: learning.measure(vehicle),
    "training": lambda _, folder: training.measure(folder),
    "precision": lambda _, folder: precision_study.measure(folder),
    "drift": lambda *_: drift.measure(),
    "identification": lambda _, folder: identification.measure(folder),
    "autopilots": lambda *_: autopilots.measure(),
    "service": lambda *_: service.measure(),
    "browser": lambda _, folder: browser.measure(folder),
    "microcontroller": microcontroller.measure,
    "onboard_mpc": onboard_mpc.measure,
}

# Whole commands are timed as a user runs them. The rest have their exact steps from the start.
AS_USERS_RUN_THEM = ("fleets", "flapper", "start_up", "training", "precision", "identification")


def _measured(name: str, vehicle: Vehicle, folder: Path) -> list[Result]:
    mode = {} if name in AS_USERS_RUN_THEM else {"QUADC_COMPILE": "always"}
    with mock.patch.dict(os.environ, mode):
        return PARTS[name](vehicle, folder)


def main(names: list[str]) -> int:
    if unknown := set(names) - set(PARTS):
        sys.exit(f"There is no part {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
    vehicle = load_vehicle("rp1", drag_linear=[0.1, 0.1, 0.2])
    with tempfile.TemporaryDirectory() as folder:
        results = [row for name in names or PARTS for row in _measured(name, vehicle, Path(folder))]
    headings = ("measure", "result", "target", "", "from")
    print_table("RP-1 with linear drag, dt = 1 ms", headings, [result.row() for result in results])
    return 0 if all(result.is_met for result in results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
