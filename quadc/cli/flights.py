"""What the commands that fly share."""

import argparse
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from quadc.simulation import Simulation
from quadc.support.errors import InputError
from quadc.support.resources import PACKAGE

DIVERGED = 1
_EVENTS_SHOWN = 10
_CALLERS = ("python_component", "installed", "watching")  # the modules that call users' code


def add_run_code(parser: argparse.ArgumentParser) -> None:
    words = "let a trace run the callbacks, plugins and laws that it names"
    parser.add_argument("--run-code", action="store_true", help=words)


def add_law(parser: argparse.ArgumentParser) -> None:
    words = "the flight stack's control law: cascade (the default), mpc, FILE.c or FILE.onnx"
    parser.add_argument("--law", metavar="L", help=words)


@contextmanager
def users_errors() -> Iterator[None]:
    """An error in a callback or a plugin becomes one line that says where it was."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        inside = [PACKAGE in Path(frame.filename).parents for frame in frames]
        entries = [i for i in range(1, len(frames)) if inside[i - 1] and not inside[i]]
        ours = [i for i in entries if Path(frames[i - 1].filename).stem in _CALLERS]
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
