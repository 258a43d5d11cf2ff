"""Fly a scenario, and write its trace."""

from __future__ import annotations

import argparse
import json
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from quadc.errors import InputError
from quadc.simulation import Simulation

DIVERGED = 1
_EVENTS_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scenario", metavar="SCENARIO", help="a bundled name, a file, or a trace to fly again")
    add("--vehicle", metavar="V", help="a bundled name or a file, in place of the scenario's")
    add("--scalar", metavar="S", help="float64, float32, posit32, float16, posit16 or bfloat16")
    add("--compensated", action="store_true", default=None, help="carry rounding remainders")
    add("--controller", metavar="C", help="the flight stack's number type, or firmware (in QEMU)")
    add("--seed", metavar="N", help="of the noise and the turbulence")
    add("--dt", metavar="S", help="the time step")
    add("--duration", metavar="S", help="how long to fly")
    add("--out", metavar="FILE", type=Path, required=True, help="a .npz, .csv or .h5 file")


def run(options: argparse.Namespace) -> int:
    from quadc.cli.terminal import progress_bar

    keys = ("vehicle", "scalar", "compensated", "controller", "seed", "dt", "duration")
    overrides = {key: value for key in keys if (value := getattr(options, key)) is not None}
    with _users_errors(), warnings.catch_warnings(), _stopping_politely():
        warnings.simplefilter("default")
        warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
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


@contextmanager
def _users_errors() -> Iterator[None]:
    """An error in a callback or a plugin becomes one line that says where it was."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        package = Path(__file__).parent.parent
        frames = traceback.extract_tb(error.__traceback__)
        inside = [package in Path(frame.filename).parents for frame in frames]
        entries = [i for i in range(1, len(frames)) if inside[i - 1] and not inside[i]]
        ours = [i for i in entries if Path(frames[i - 1].filename).stem in ("hosted", "installed")]
        if not ours:
            raise
        frame = frames[ours[0]]
        where = f"{frame.filename}:{frame.lineno}"
        raise InputError(f"{where}: in {frame.name}, {type(error).__name__}: {error}") from None


def first_events(simulation: Simulation) -> list[str]:
    """A line each, and one that counts the rest."""
    events = simulation.events
    lines = [f"  {event}" for event in events[:_EVENTS_SHOWN]]
    if len(events) > _EVENTS_SHOWN:
        lines.append(f"  and {len(events) - _EVENTS_SHOWN} more events")
    return lines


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
