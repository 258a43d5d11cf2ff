"""Fly a scenario, and write its trace. The options replace the scenario's own keys.

For example:
  quadc run mission --vehicle whoop --out mission.npz
"""

import argparse
import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from quadc.cli.flights import DIVERGED, add_law, add_run_code, first_events, users_errors
from quadc.cli.terminal import COMPENSATED_HELP, progress_bar
from quadc.compiler import ENGINES
from quadc.simulation import Simulation, flight_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scenario", metavar="SCENARIO", help="a name from 'quadc scenarios', a file, or a trace")
    add("--vehicle", metavar="V", help="a name from 'quadc vehicles', or a file")
    add("--scalar", metavar="S", help=f"the number type: {', '.join(ENGINES)}")
    add("--compensated", action=argparse.BooleanOptionalAction, help=COMPENSATED_HELP)
    add(
        "--controller",
        metavar="C",
        help="the flight stack's number type, or firmware[:TYPE][@MCU] (in QEMU). A mixed type is "
        "written as estimator=float32,law=float16,rate_loop=posit16",
    )
    add_law(parser)
    add("--seed", metavar="N", help="the seed of the noise and the turbulence")
    add("--dt", metavar="S", help="the time step, in s")
    add("--duration", metavar="S", help="how long to fly, in s")
    add_run_code(parser)
    add("--out", metavar="FILE", type=Path, required=True, help="a .npz, .csv or .h5 file")


def run(options: argparse.Namespace) -> int:
    keys = ("vehicle", "scalar", "compensated", "controller", "law", "seed", "dt", "duration")
    overrides = {key: value for key in keys if (value := getattr(options, key)) is not None}
    with users_errors():
        warnings.simplefilter("default")  # a divergence is a result, even under -W error
        simulation = Simulation(options.scenario, run_code=options.run_code, **overrides)
        began = time.perf_counter()
        try:
            with progress_bar() as bar:
                simulation.record(options.out, progress=_in_seconds(bar))
        except BaseException:
            if flight_of(simulation).recorded_to == options.out:
                print(f"{options.out} holds the first {simulation.time:g} s.", file=sys.stderr)
            raise
    _report(simulation, options, time.perf_counter() - began)
    return DIVERGED if flight_of(simulation).divergence else 0


def _in_seconds(bar: Callable[[str, int, int], None]) -> Callable[[float, float], None]:
    def show(flown: float, total: float) -> None:
        bar(f"Flown {flown:,.0f} of {total:,.0f} s", round(1e6 * flown / total), 1_000_000)

    return show


def _report(simulation: Simulation, options: argparse.Namespace, seconds: float) -> None:
    about = flight_of(simulation).about()
    if options.json:
        summary = {key: about[key] for key in ("name", "outcome", "dt", "seed", "events")}
        more = {"time": simulation.time, "signals": list(about["signals"]), "out": str(options.out)}
        print(json.dumps(summary | more, indent=2))
        return
    for line in first_events(simulation):
        print(line)
    print(
        f"Flew {simulation.time:g} s of {about['name']} in {seconds:.2g} s, and wrote "
        f"{len(about['signals'])} signals to {options.out}"
    )
