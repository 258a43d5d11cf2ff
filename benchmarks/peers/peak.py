"""How many operations a step has, and how many the processor can do."""

import ctypes
from collections.abc import Container
from pathlib import Path

from benchmarks.peers import yardstick
from benchmarks.results import Contender
from quadc import Model
from quadc.binding import fields
from quadc.compiler import count_operations, record

ARITHMETIC = ("add", "multiply", "divide", "sqrt")


def operation_count(model: Model, kinds: Container[str] | None = None) -> int:
    """The operations of a step in flight: those of these kinds, or all."""
    wind = fields.WIND * any(model.options.world.wind)
    no_ground = fields.IMPULSE  # which leaves the stop to others
    also = wind | no_ground | int(model.constants.prepared.zero_terms[0])
    counts = count_operations(record(model.program, "step", also=also))
    return sum(count for kind, count in counts.items() if kinds is None or kind in kinds)


def operations_alone(lane: str, lanes: int, folder: Path) -> Contender:
    """Independent additions and multiplications, which the same bits everywhere forbid fusing."""
    flags = (f"-DLANE={lane}", f"-DLANES={lanes}", "-ffp-contract=off", "-fno-tree-vectorize")
    source, library = Path(__file__).with_name("peak_loop.c"), folder / f"peak_{lane}.so"
    operate = yardstick.compiled([source], library, *flags).operate
    operate.argtypes, operate.restype = [ctypes.c_int], ctypes.c_long
    return Contender(lambda: int(operate(100_000)))
