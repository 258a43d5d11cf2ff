"""Scenarios with a thousand vehicles, and worlds with ten thousand boxes."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.peers.contenders import DT, flying_command
from benchmarks.results import Contender, Result, best_times
from quadc import Box, Model, Vehicle, World

_HEAD = """vehicle: rp1
duration: 1
components:
  - sensor/imu
  - {use: controller/schedule, at: {0.1: 1.1 hover}}
vehicles:
"""


def _run_and_view(count: int, folder: Path) -> tuple[float, float]:
    """Each records every signal at every step."""
    scenario, trace = folder / f"fleet_{count}.yaml", folder / f"fleet_{count}.npz"
    members = (
        f"  - {{id: v{i}, start: {{position: [{i % 40}, {i // 40}, 1]}}}}\n" for i in range(count)
    )
    scenario.write_text(_HEAD + "".join(members))
    moments = [time.perf_counter()]
    for words in (
        ("run", scenario, "--out", trace),
        ("view", trace, "--out", trace.with_suffix(".html")),
    ):
        subprocess.run([sys.executable, "-m", "quadc", *words], check=True, capture_output=True)
        moments.append(time.perf_counter())
    trace.unlink()
    return moments[1] - moments[0], moments[2] - moments[1]


def _among_boxes(vehicle: Vehicle, count: int) -> Contender:
    """A forest, with a trunk to every 16 square metres."""
    places = np.random.default_rng(0).uniform(-2, 2, (count, 2)) * count**0.5
    boxes = [Box((x, y, 2), (0.4, 0.4, 4)) for x, y in places]
    model = Model(vehicle, world=World(boxes=boxes, contact="impulse"))
    start, command = model.hover((0, 0, 2)), flying_command(vehicle)

    def run() -> int:
        model.step(start, command, DT, 500)
        return 500

    return Contender(run)


def measure(vehicle: Vehicle, folder: Path) -> list[Result]:
    few, many = (_run_and_view(count, folder) for count in (250, 1000))
    times = best_times({str(count): _among_boxes(vehicle, count) for count in (100, 10_000)}, 1)
    return [
        Result(
            "1,000 vehicles, run and viewed: time over that of 250",
            sum(many) / sum(few),
            f"{many[0]:.1f} s and {many[1]:.1f} s",
            at_most=4,
        ),
        Result(
            "a step among 10,000 boxes: time over that among 100",
            times["10000"] / times["100"],
            f"{times['10000'] * 1e9:.0f} ns / {times['100'] * 1e9:.0f} ns",
            at_most=2,
        ),
    ]
