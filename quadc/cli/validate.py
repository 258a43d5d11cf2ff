"""Score a vehicle against flight logs, beside the unfitted one.

For example:
  quadc validate fit.yaml c.ulg --out check.html
"""

import argparse

from quadc.cli.identify import add_log_arguments, show
from quadc.cli.terminal import progress_bar
from quadc.identification import validate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("vehicle", metavar="VEHICLE", help="a bundled name or a file")
    add_log_arguments(parser)
    add("--base", metavar="V", help="to compare with (default: the vehicle it was fitted from)")
    add("--out", metavar="FILE.html", help="write a report, with plots")


def run(options: argparse.Namespace) -> int:
    with progress_bar(in_logs=not options.json) as progress:
        keywords = {"base": options.base, "columns": options.columns, "out": options.out}
        summary = validate(options.vehicle, options.logs, progress=progress, **keywords)
    written = f"Wrote the report {options.out}" if options.out else "For plots, add --out FILE.html"
    show(summary, options, written)
    return 0
