"""Train a policy for a vehicle, and write it with a page beside it.

It exits with 1 if the policy does not fly. For example:
  quadc train rp1 --out policy.onnx
  quadc run closed_loop_hover --law policy.onnx --out hover.npz
"""

import argparse
import json

from quadc.cli.terminal import progress_bar
from quadc.learning.training import train
from quadc.learning.training.summary import sentences

DOES_NOT_FLY = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("vehicle", metavar="VEHICLE", help="a bundled name, or your own file")
    add("--out", metavar="FILE.onnx", required=True, help="the policy's file")
    add("--task", default="hover", help="hover (the default), track or race")
    add("--action", default="rotors", help="rotors (the default), or rates for the rate loop")
    add("--seed", metavar="N", type=int, default=0, help="of every draw (default: 0)")
    add("--course", metavar="FILE", help="for a race (default: quadc's own)")
    add("--updates", metavar="N", type=int, help="how long it trains (default: 600 to 2,000)")


def run(options: argparse.Namespace) -> int:
    names = "out", "task", "action", "seed", "course", "updates"
    with progress_bar(in_logs=not options.json) as progress:
        summary = train(
            options.vehicle, progress=progress, **{x: getattr(options, x) for x in names}
        )
    if options.json:
        print(json.dumps(summary, indent=2))
    else:
        print(*sentences(summary), f"Wrote {summary['policy']} and {summary['page']}", sep="\n")
    return 0 if summary["flies"] else DOES_NOT_FLY
