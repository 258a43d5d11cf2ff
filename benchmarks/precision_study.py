"""How long `quadc precision` keeps its user waiting."""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.results import Result


def measure(folder: Path) -> list[Result]:
    """The whole command, from starting Python to the last page, and with nothing in the cache."""
    results, environment = [], os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
    for name, options, limit in (("precision", [], 60), ("precision --quick", ["--quick"], 10)):
        command = [sys.executable, "-m", "quadc", "precision", *options, "--out", str(folder / "r")]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=environment)
        seconds, cores = time.perf_counter() - start, f"on {os.cpu_count()} cores"
        results.append(Result(f"quadc {name}: seconds", seconds, cores, at_most=limit))
    return results
