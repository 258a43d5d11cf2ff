"""Replay traces or flight logs as a web page, a film or a still.

For example:
  quadc view a.npz b.npz --out both.html
  quadc view flight.ulg --out flight.mp4
"""

import argparse
import json
import sys
from pathlib import Path

from quadc.cli.terminal import progress_bar
from quadc.files.ownership import check_replaceable
from quadc.trace import Trace, load_trace
from quadc.viewer import Logged
from quadc.viewer.labels import one_line, trace_labels
from quadc.viewer.writing import REPLAY, checked_ending, write_with_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "traces", metavar="FILE", type=Path, nargs="+", help="a trace or log; several are overlaid"
    )
    parser.add_argument(
        "--columns", metavar="MAP.yaml", type=Path, help="what the columns of CSV logs hold"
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


def _load(path: Path, columns: Path | None) -> tuple[Trace, Logged | None]:
    if path.suffix.lower() in (".npz", ".h5", ".hdf5"):
        return load_trace(path), None
    from quadc.logs import load_for_replay, load_map  # the readers are slow to import

    return load_for_replay(path, load_map(columns) if columns else None)


def run(options: argparse.Namespace) -> int:
    out: Path = options.out
    ending = checked_ending(out, options.time, options.speed)
    inputs = dict.fromkeys(options.traces, "it is one of the traces")
    if options.columns:
        inputs[options.columns] = "it is the column map"
    check_replaceable(out, REPLAY, inputs)
    traces, logs = zip(*(_load(path, options.columns) for path in options.traces), strict=True)

    labels = trace_labels(traces, options.traces)
    logged = {label: log for label, log in zip(labels, logs, strict=True) if log}
    with progress_bar() as progress:
        labelled = dict(zip(labels, traces, strict=True))
        write_with_progress(labelled, out, options.time, options.speed, progress, logged)
    for label, log in logged.items():
        for note in log.notes:
            print(f"quadc view: note: {one_line(f'{label}: {note}', 500)}", file=sys.stderr)

    size = out.stat().st_size
    if options.json:
        print(json.dumps({"file": str(out), "format": ending[1:], "bytes": size, "traces": labels}))
    else:
        print(f"Wrote {out} ({size / 1e6:.2f} MB).")
    return 0
