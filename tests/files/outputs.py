"""Commands that write files, and ways to look at and change what they wrote."""

import json
import re
from pathlib import Path
from zipfile import ZipFile

import quadc
from quadc.cli import main

ENDINGS = (".npz", ".csv", ".h5")
RUN = "run tumble --duration 0.02"
SWEEP = "sweep free_fall --vary gravity=1,2 --workers 1"
STUDY = "precision free_fall --scalar float32 --quick --dt 0.01"


def cli(words):
    return main(words.split())


def everything(folder="."):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def edit(name, old, new):
    text = Path(name).read_text("utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new, 1), "utf-8")


def as_if_from_0_1_0(*paths):
    """Takes away the marks and the index's checksums, which that release did not write."""
    for path in map(Path, paths):
        if path.suffix == ".npz":
            with ZipFile(path, "a") as archive:
                archive.comment = b""
        elif path.suffix == ".h5":
            path.write_bytes(bytes(512) + path.read_bytes()[512:])
        elif path.name == "summary.json":
            summary = json.loads(path.read_text("utf-8"))
            del summary["recommendation"], summary["ranges"]
            path.write_text(json.dumps(summary, indent=1) + "\n", "utf-8")
        else:
            marks = r"(?m)^.*(quadc_mark_|<!-- \w+\.(csv|json) ).*\n| quadc_stack_tuning\.c"
            text = re.sub(marks, "", path.read_text("utf-8"))
            path.write_text(text.replace(f"quadc {quadc.__version__}", "quadc 0.1.0"), "utf-8")
