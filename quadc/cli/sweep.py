"""Fly many variations of a scenario, here or on a cluster.

For example:
  quadc sweep figure_eight --vary mass=0.8:1.6:5 --out runs
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from quadc.cli.flights import add_law, add_run_code
from quadc.cli.terminal import progress_bar
from quadc.sweeps.plan import Plan
from quadc.sweeps.survival import takeover_sentences


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scenario", metavar="SCENARIO", help="a bundled name or a file")
    add("--vehicle", metavar="V", help="a bundled name or a file, in place of the scenario's")
    add_law(parser)
    add(
        "--vary",
        metavar="KEY=VALUES",
        action="append",
        default=[],
        help="an axis of the grid: mass=0.8,1 or mass=0.8:1.2:5",
    )
    add(
        "--draw",
        metavar="KEY=RANGE",
        action="append",
        default=[],
        help="at random: mass=0.8:1.2 is uniform, and mass=1+-0.1 normal",
    )
    add("--samples", metavar="N", type=int, help="how many draws (default: 100)")
    add("--scalar", metavar="S", action="append", default=[], help="a number type; repeatable")
    add("--seeds", metavar="N", type=int, help="fly each variation with N seeds")
    add("--seed", metavar="N", type=int, help="the first seed, and that of the draws")
    add("--faults", action="store_true", help="try the standard faults, each at five moments")
    add("--workers", metavar="N", type=int, help="local processes (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="fly on this Dask cluster")
    add_run_code(parser)
    add("--out", metavar="DIR", type=Path, required=True, help="where to write, and to resume from")


def run(options: argparse.Namespace) -> int:
    from quadc.sweeps.sweep import fly_sweep  # matplotlib is slow to import

    chosen = {
        key: getattr(options, key)
        for key in (
            "vehicle",
            "law",
            "vary",
            "draw",
            "samples",
            "seeds",
            "seed",
            "faults",
            "run_code",
        )
    }
    plan = Plan(options.scenario, scalars=options.scalar, **chosen)
    with progress_bar(in_logs=True) as progress:
        table = fly_sweep(plan, options.out, options.workers, options.scheduler, progress)

    if options.json:
        print(json.dumps({"resumed": table.resumed, "rows": table.rows}, indent=1))
        return 0
    outcomes = Counter(row.get("verdict") or row["outcome"] for row in table.rows).most_common()
    resumed = f" ({table.resumed:,} were already flown)" * bool(table.resumed)
    print(f"{plan.size:,} runs{resumed}: {', '.join(f'{n:,} {word}' for word, n in outcomes)}.")
    for sentence in takeover_sentences(table.rows, plan.usual_takeovers):
        print(f"  {sentence}")
    if lost := [row["fault"] for row in table.rows if row.get("verdict") not in (None, "survived")]:
        names = list(dict.fromkeys(lost))
        print(f"  Not survived: {'; '.join(names[:10])}{'; and more' * (len(names) > 10)}.")
    for row in [row for row in table.rows if row["error"] and not row.get("verdict")][:3]:
        print(f"  Run {row['run']}: {row['error']}")
    page = "Page" if plan.has_faults else "Plots"
    print(f"Table: {options.out / 'table.csv'}\n{page}: {options.out / 'index.html'}")
    return 0
