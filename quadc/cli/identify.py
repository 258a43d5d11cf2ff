"""Fit a vehicle to flight logs or thrust-stand sweeps.

For example:
  quadc identify a.ulg b.ulg --base my_quad.yaml --out fit.yaml
"""

import argparse
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from quadc.cli.terminal import print_table, progress_bar
from quadc.identification import identify
from quadc.identification.report import wording


def add_log_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "logs",
        metavar="LOG",
        nargs="+",
        help="a PX4, ArduPilot, Betaflight or Crazyflie log, a CSV file or a trace",
    )
    add("--columns", metavar="MAP.yaml", help="what the columns of CSV logs hold")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_log_arguments(parser)
    add = parser.add_argument
    add("--base", metavar="V", required=True, help="a vehicle with the right mass and geometry")
    add("--out", metavar="FILE.yaml", required=True, help="the fitted vehicle's file")
    add("--report", metavar="FILE.html", help="the report (default: beside the vehicle's file)")


def run(options: argparse.Namespace) -> int:
    out = Path(options.out)
    report = options.report or str(out.parent / f"{out.stem}.html")
    with progress_bar(in_logs=not options.json) as progress:
        keywords = {"columns": options.columns, "out": options.out, "report": report}
        _, summary = identify(options.logs, options.base, progress=progress, **keywords)
    show(summary, options, f"Wrote {options.out}, and the report {report}")
    return 0


def show(summary: Mapping[str, Any], options: argparse.Namespace, last_line: str) -> None:
    for note in summary["notes"]:
        print(f"quadc {options.command}: note: {wording.printable(note)}", file=sys.stderr)
    if options.json:
        print(json.dumps(summary, indent=2))
        return
    for title, headings, rows in wording.tables_of(summary):
        print_table(title, headings, rows, prose=not headings[-1])
    print(wording.headline(summary), wording.envelope_sentence(summary), last_line, sep="\n")
