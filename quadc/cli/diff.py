"""Compare two traces, and name the first time and signal that differ.

For example:
  quadc diff a.npz b.csv --atol 1e-6 --signals position
"""

import argparse
import json
import math
from dataclasses import asdict
from typing import Any

from quadc.cli.terminal import print_table
from quadc.support.errors import counted
from quadc.trace import TOLERANCE, Comparison, Difference, Trace, compare_traces, load_trace

DIFFERENT = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("a", metavar="A", help="a .npz, .csv or .h5 trace")
    add("b", metavar="B", help="another, in any format and at any sample rate")
    for option, kind in (("--atol", "absolute"), ("--rtol", "relative")):
        meaning = f"{kind} tolerance (default: %(default)g)"
        add(option, metavar="X", type=float, default=TOLERANCE, help=meaning)
    add(
        "--signals",
        metavar="GLOB",
        action="append",
        help="such as position or 'imu/*'; repeatable (default: all that both have)",
    )


def run(options: argparse.Namespace) -> int:
    a, b = load_trace(options.a), load_trace(options.b)
    tolerances = {"atol": options.atol, "rtol": options.rtol}
    result = compare_traces(a, b, signals=options.signals, **tolerances)
    if options.json:
        entries = list(map(_as_json, result.differences))
        verdict = {"same": result.same, "first": entries[0] if entries else None}
        print(
            json.dumps(verdict | asdict(result) | {"differences": entries} | tolerances, indent=2)
        )
    else:
        print(result)
        _print_basis(result, options)
        _print_differences(result, a)
    return 0 if result.same else DIFFERENT


def _as_json(difference: Difference) -> dict[str, Any]:
    """JSON has no infinity."""
    return asdict(difference) | ({"worst": "inf"} if difference.worst == math.inf else {})


def _print_basis(result: Comparison, options: argparse.Namespace) -> None:
    signals, times = counted(len(result.signals), "signal"), counted(result.samples, "time")
    print(f"Compared {signals} at {times}, with atol {options.atol:g} and rtol {options.rtol:g}.")
    if result.interpolated:
        print(
            f"The traces share too few times, so {result.interpolated.upper()} was interpolated, "
            "with an allowance for the error of that. Noisy signals may differ for this reason."
        )
    for label, names in (("A", result.only_in_a), ("B", result.only_in_b)):
        if names:
            print(f"Only in {label}, and not compared: {', '.join(names)}")


def _print_differences(result: Comparison, trace: Trace) -> None:
    rows, units = [], trace.units
    for found in result.differences:
        if found.worst is not None:
            worst = f"{found.worst:.3g} {units[found.signal]}".strip()
            rows.append((found.signal, f"{found.time:.12g}", worst, f"{found.worst_time:.12g}"))
        elif found is not result.first:
            print(f"Also at {found}")
    if rows:
        print_table("", ("signal", "first at [s]", "worst difference", "at [s]"), rows)
