"""The `quadc` command. Each subcommand is a module with `add_arguments` and `run`.

Only the chosen one is imported. Its docstring is the head of its `--help`.
"""

import argparse
import importlib
import io
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NoReturn

from quadc.support.errors import InputError, shown, suggestion
from quadc.support.stopping import handling
from quadc.support.version import __version__

COMMANDS = {
    "fly": "fly it yourself, in a browser",
    "run": "fly a scenario, and write its trace",
    "view": "replay traces as a web page, a film or a still",
    "diff": "compare two traces",
    "precision": "say which number type a vehicle can fly with, and why",
    "export": "write a vehicle's model and flight stack as C99",
    "train": "train a policy for a vehicle",
    "sweep": "fly many variations of a scenario",
    "sitl": "be the plant of PX4, ArduPilot or Betaflight",
    "serve": "let other programs fly vehicles, over Zenoh",
    "topic": "list or print what a service publishes",
    "import": "make a vehicle file from an SDF or a URDF",
    "identify": "fit a vehicle to flight logs",
    "validate": "score a vehicle against flight logs",
    "vehicles": "list the bundled vehicles, or show what one can do",
    "scenarios": "list the bundled scenarios, or print one's file",
    "plugins": "list the components that a scenario can use",
}
_OVERVIEW = """\
usage: quadc COMMAND [OPTIONS]

One multirotor flight model, with the same bits on every target.

{commands}

'quadc COMMAND --help' gives a command's options, and 'quadc --version' the release.
A first flight:
  quadc run mission --out mission.npz
  quadc view mission.npz --out mission.html
"""

BAD_INPUT = 2
INTERRUPTED = 130
BROKEN_PIPE = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def _without_a_command(words: Sequence[str]) -> int:
    lines = (f"  {name:<11}{summary}" for name, summary in COMMANDS.items())
    overview = _OVERVIEW.format(commands="\n".join(lines))
    if not words:
        print(overview, end="", file=sys.stderr)
        return BAD_INPUT
    if words[0] in ("-h", "--help", "help"):
        print(overview, end="")
    elif words[0] == "--version":
        print(f"quadc {__version__}")
    elif words[0].startswith("-"):
        raise InputError(f"give a command before {shown(words[0])}. See 'quadc --help'.")
    else:
        raise InputError(f"unknown command {shown(words[0])}. {suggestion(words[0], COMMANDS)}")
    return 0


def parse(command: str, words: Sequence[str]) -> argparse.Namespace:
    """The options of one command, among which `run` is its function."""
    module = importlib.import_module(f"quadc.cli.{command}")
    parser = _Parser(
        prog=f"quadc {command}",
        description=module.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    module.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")

    # The first takes names on both sides of an option. The second lists all that is missing.
    read = parser.parse_intermixed_args if words else parser.parse_args
    return read(words, argparse.Namespace(command=command, run=module.run))


def _run(command: str, words: Sequence[str]) -> int:
    options = parse(command, words)
    # A request to terminate, or a closed terminal, saves work and ends workers, as Ctrl-C does.
    ends = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    with warnings.catch_warnings(), _telling(command), handling(ends, signal.default_int_handler):
        warnings.showwarning = partial(_warn, command, set())
        status: int = options.run(options)
    return status


class _Teller(logging.Handler):
    """Says each thing once, on standard error."""

    def __init__(self, command: str) -> None:
        super().__init__()
        self._command, self._said = command, set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            with suppress(OSError):  # a closed terminal must not end a flight
                print(f"quadc {self._command}: {message}", file=sys.stderr, flush=True)


@contextmanager
def _telling(command: str) -> Iterator[None]:
    """The library logs what code it runs, and what became of files."""
    log, teller = logging.getLogger("quadc"), _Teller(command)
    level, propagates = log.level, log.propagate
    log.addHandler(teller)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(teller)
        log.setLevel(level)
        log.propagate = propagates


def _warn(command: str, said: set[str], message: Warning | str, *_: object, **__: object) -> None:
    """Once, and with no line of source."""
    if str(message) not in said:
        said.add(str(message))
        print(f"quadc {command}: warning: {message}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if len(words) > 1 and words[0] == "help":
        words = [words[1], "--help"]
    command = words[0] if words and words[0] in COMMANDS else None
    speaker = f"quadc {command}" if command else "quadc"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack a name's letters
    try:
        status = _run(command, words[1:]) if command else _without_a_command(words)
        sys.stdout.flush()
    except InputError as error:
        print(f"{speaker}: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print(f"{speaker}: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return BROKEN_PIPE
    return status
