"""Serve as the plant of PX4, ArduPilot or Betaflight.

For example:
  quadc sitl betaflight --vehicle freestyle_5in
"""

import argparse
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from quadc.cli.flights import DIVERGED, add_run_code, first_events, users_errors
from quadc.sitl import session
from quadc.sitl.bridge import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("autopilot", metavar="AUTOPILOT", help="px4, ardupilot or betaflight")
    add("--vehicle", metavar="V", help="a bundled name or a file; the scenario's, or else rp1")
    add("--scenario", metavar="S", help="a name or a file with the world, sensors and start")
    add_run_code(parser)
    add("--port", metavar="N", type=int, help="to listen on, if not the usual one; 0 for any")
    add("--host", metavar="H", default="127.0.0.1", help="to listen on (default: %(default)s)")
    add("--home", metavar=("LAT", "LON", "ALT"), nargs=3, type=float, help="degrees, and m")
    add("--duration", metavar="S", help="stop after this much simulated time")
    add("--seed", metavar="N", help="the seed of the noise and the turbulence")
    add("--out", metavar="FILE", type=Path, help="record to a .npz, .csv or .h5 file")
    add("--speed", metavar="X", type=float, help="PX4: times real time, or inf (default: 1)")
    add("--release", metavar="R", help="Betaflight: 4.5, 2025.12 or 2026.6 (the default)")
    add("--send-to", metavar="H[:N]", help="Betaflight: its address (default: 127.0.0.1:9003)")


def run(options: argparse.Namespace) -> int:
    given = {key: value for key, value in vars(options).items() if value is not None}
    own = ("scenario", "home", "out", "run_code", "host", "port", "speed", "release", "send_to")
    settings = Settings(
        overrides={key: given[key] for key in ("vehicle", "duration", "seed") if key in given},
        **{key: given[key] for key in own if key in given},
    )
    with users_errors():
        bridge = session.open_bridge(options.autopilot, settings, _say)
        with session.stopping_on_signals(bridge), bridge:
            opening = session.opening(bridge)
            print(json.dumps(opening) if options.json else _opening(opening), flush=True)
            bridge.serve()

    closing = session.closing(bridge)
    events = first_events(bridge.plant.simulation)
    print(json.dumps(closing) if options.json else _closing(closing, events))
    return DIVERGED if closing["outcome"] == "diverged" else 0


def _say(news: str) -> None:
    with suppress(OSError):  # a closed terminal must not end a flight
        print(news, file=sys.stderr, flush=True)


def _opening(about: dict[str, Any]) -> str:
    lines = [f"{about['vehicle']} flies on {about['autopilot']} with {about['frame']}:"]
    motor = "  motor {motor} is rotor {rotor}, at {bearing:g} degrees, {spin}"
    lines += [motor.format(**one) for one in about["motors"]]
    lines += ["", f"Start {about['autopilot']} in its source folder with:", f"  {about['command']}"]
    for where, settings in about["settings"].items():
        lines += ["", f"{where}:", *(f"  {line}" for line in settings)]
    limit = "" if about["duration"] is None else f", as does flying {about['duration']:g} s"
    listening = "Listening on {protocol} {host}:{port}.".format(**about)
    return "\n".join([*lines, "", *about["notes"], f"{listening} Ctrl-C stops it{limit}."])


def _closing(about: dict[str, Any], events: list[str]) -> str:
    lines = list(events)
    which = f" in the last of {about['flights']} flights" if about["flights"] > 1 else ""
    lines.append(
        f"Flew {about['time']:g} s{which}. Took {about['accepted']:,} packets, "
        f"and ignored {about['ignored']:,}."
    )
    if about["dropped"] >= 0.1:
        lines.append(f"The vehicle waited {about['dropped']:.1f} s for answers that came late.")
    return "\n".join(lines + [f"Wrote {path}" for path in about["out"]])
