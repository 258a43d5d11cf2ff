"""Fly a scenario, and write its trace. The options replace the scenario's own keys.

For example:
  quadc run mission --vehicle whoop --out mission.npz
"""

import argparse
import json
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from quadc.binding._native import ENGINES
from quadc.cli.flights import DIVERGED, first_events, users_errors
from quadc.cli.terminal import progress_bar
from quadc.simulation import Simulation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scenario", metavar="SCENARIO", help="a name from 'quadc scenarios', a file, or a trace")
    add("--vehicle", metavar="V", help="a name from 'quadc vehicles', or a file")
    add("--scalar", metavar="S", help=f"the number type: {', '.join(ENGINES)}")
    add("--compensated", action="store_true", default=None, help="carry each step's rounding on")
    add("--controller", metavar="C", help="the flight stack's number type, or firmware (in QEMU)")
    add("--seed", metavar="N", help="the seed of the noise and the turbulence")
    add("--dt", metavar="S", help="the time step, in s")
    add("--duration", metavar="S", help="how long to fly, in s")
    add("--out", metavar="FILE", type=Path, required=True, help="a .npz, .csv or .h5 file")


def run(options: argparse.Namespace) -> int:
    keys = ("vehicle", "scalar", "compensated", "controller", "seed", "dt", "duration")
    overrides = {key: value for key in keys if (value := getattr(options, key)) is not None}
    with users_errors(), _stopping_politely():
        warnings.simplefilter("default")  # a divergence is a result, even under -W error
        simulation = Simulation(options.scenario, **overrides)
        began = time.perf_counter()
        try:
            with progress_bar() as bar:
                simulation.record(options.out, progress=_in_seconds(bar))
        except BaseException:
            if simulation._recorded_to:
                print(f"{options.out} holds the first {simulation.time:g} s.", file=sys.stderr)
            raise
    _report(simulation, options, time.perf_counter() - began)
    return DIVERGED if simulation._flight.divergence else 0


def _in_seconds(bar: Callable[[str, int, int], None]) -> Callable[[float, float], None]:
    def show(flown: float, total: float) -> None:
        bar(f"Flown {flown:,.0f} of {total:,.0f} s", round(1e6 * flown / total), 1_000_000)

    return show


@contextmanager
def _stopping_politely() -> Iterator[None]:
    """A request to terminate, or a closed terminal, saves the trace, as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    requests = (signal.SIGTERM, signal.SIGHUP)
    heeded = [number for number in requests if signal.getsignal(number) == signal.SIG_DFL]
    for number in heeded:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)


def _report(simulation: Simulation, options: argparse.Namespace, seconds: float) -> None:
    about = simulation._flight.about()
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
