"""How many operations a step has, and how many the processor can do."""

import ctypes
from pathlib import Path

from benchmarks.peers import yardstick
from benchmarks.results import Contender
from quadc import Model
from quadc.binding import fields
from quadc.compiler import count_operations, record


def operation_count(model: Model) -> int:
    """Additions, multiplications, divisions and roots in a step, with the wind only if it blows."""
    wind = fields.WIND * any(model.options.world.wind)
    counts = count_operations(record(model.program, "step", also=wind))
    return sum(counts[kind] for kind in ("add", "multiply", "divide", "sqrt"))


def operations_alone(lane: str, lanes: int, folder: Path) -> Contender:
    """Independent additions and multiplications, which the same bits everywhere forbid fusing."""
    flags = (f"-DLANE={lane}", f"-DLANES={lanes}", "-ffp-contract=off", "-fno-tree-vectorize")
    source, library = Path(__file__).with_name("peak_loop.c"), folder / f"peak_{lane}.so"
    operate = yardstick.compiled([source], library, *flags).operate
    operate.argtypes, operate.restype = [ctypes.c_int], ctypes.c_long
    return Contender(lambda: int(operate(100_000)))
