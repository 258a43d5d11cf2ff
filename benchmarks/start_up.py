"""What importing costs, in fresh interpreters."""

import subprocess
import sys
from functools import partial

from benchmarks.results import Contender, Result, best_times

SECONDS = 6
PROGRAMS = {
    "numpy": "import numpy",
    "quadc": "import numpy, quadc",
    "model": "import quadc; quadc.Model(quadc.load_vehicle('rp1'))",
}


def _run(program: str) -> int:
    subprocess.run([sys.executable, "-c", program], check=True)
    return 1


def measure() -> list[Result]:
    times = best_times(
        {name: Contender(partial(_run, program)) for name, program in PROGRAMS.items()}, SECONDS
    )

    def beyond_numpy(name: str, program: str, **limit: float) -> Result:
        detail = f"{times[program] * 1e3:.0f} ms - {times['numpy'] * 1e3:.0f} ms"
        return Result(name, (times[program] - times["numpy"]) * 1e3, detail, **limit)

    return [
        beyond_numpy("import quadc: ms more than import numpy", "quadc", at_most=60),
        beyond_numpy("the same, as far as a first Model", "model"),
    ]
