"""Replay traces as a web page, a film or a still.

For example:
  quadc view a.npz b.npz --out both.html
"""

import argparse
import json
from pathlib import Path

from quadc.cli.terminal import progress_bar
from quadc.files.ownership import check_replaceable
from quadc.trace import load_trace
from quadc.viewer.labels import trace_labels
from quadc.viewer.writing import REPLAY, checked_ending, write_with_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "traces", metavar="TRACE", type=Path, nargs="+", help="a trace file; several are overlaid"
    )
    parser.add_argument(
        "--out", metavar="FILE", type=Path, required=True, help="an .html, .gif, .mp4 or .png"
    )
    parser.add_argument(
        "--time", metavar="S", type=float, help="the moment that a still shows or a page opens at"
    )
    parser.add_argument(
        "--speed", metavar="X", type=float, help="of a film or a page: 1 is real time, 0.1 is slow"
    )


def run(options: argparse.Namespace) -> int:
    out: Path = options.out
    ending = checked_ending(out, options.time, options.speed)
    check_replaceable(out, REPLAY, dict.fromkeys(options.traces, "it is one of the traces"))
    traces = [load_trace(path) for path in options.traces]

    labels = trace_labels(traces, options.traces)
    with progress_bar() as progress:
        labelled = dict(zip(labels, traces, strict=True))
        write_with_progress(labelled, out, options.time, options.speed, progress)

    size = out.stat().st_size
    if options.json:
        print(json.dumps({"file": str(out), "format": ending[1:], "bytes": size, "traces": labels}))
    else:
        print(f"Wrote {out} ({size / 1e6:.2f} MB).")
    return 0
