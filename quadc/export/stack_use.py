"""The most stack that each exported function uses on a Cortex-M, without asking a compiler.

Each bound is a line, in numbers of the export's type, a little above what Arm GCC 12's call graph
gives for 1 to 16 rotors. `tests/firmware/test_stack_use.py` holds them to it.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

from quadc.compiler import Tape, find_engine
from quadc.control.laws import FittedLaw
from quadc.export.sections import Sections
from quadc.model import Model

_SMALL = 192  # bytes, for a function that keeps no array


def _in_bytes(scalar: str, **numbers: int) -> defaultdict[str, int]:
    size = 8 if scalar == "float64" else 4  # a 16-bit value is spilled as a word
    return defaultdict(lambda: _SMALL, {f"quadc_{name}": size * n for name, n in numbers.items()})


def of_the_model(
    model: Model, sections: Sections, tapes: Mapping[str, Tape], queue_rows: int
) -> Mapping[str, int]:
    rotors = model.program.format.rotors
    if sections.taped:
        step, derivative = (len(tapes[name].nodes) // 8 + 130 for name in ("step", "derivative"))
    elif sections.full:
        step, derivative = 52 * rotors + 480, 8 * rotors + 170
    else:
        step, derivative = 12 * rotors + 190, 2 * rotors + 70
    state = 2 * (14 + rotors) + sections.delay * (queue_rows * rotors + 12)
    return _in_bytes(
        model.scalar,
        step=step,
        step_with=step,
        self_test=step + state,
        derivative=derivative,
        set_parameters=74 * rotors + 150 if sections.full else 20 * rotors + 110,
        mix=4 * rotors + 60,
        get_electrics=4 * rotors + 60,
        **dict.fromkeys(("check", "hover", "hover_command"), 4 * rotors + 40),
    )


def of_the_jacobians(scalar: str, derivative: Tape, step: Tape) -> Mapping[str, int]:
    """Up to half of a function's values are kept for the loop over the columns."""
    sizes = {"linearize": len(derivative.nodes), "linearize_step": len(step.nodes)}
    return _in_bytes(scalar, **{name: size // 2 + 60 for name, size in sizes.items()})


def of_the_controllers(
    scalar: str, rotors: int, law: FittedLaw | None = None, parts: Collection[str] = ()
) -> Mapping[str, int]:
    """A law's own use is not known. What the stack takes to call it, and to look ahead, is.
    `parts` are a mixed stack's other types."""
    more = 110 * find_engine(scalar).is_software  # less is inlined, and each operation is a call
    more += (46 * rotors + 330) * bool(parts)
    wires = 2 if law and law.engine.scalar != scalar else 1
    for_a_law = wires * (8 * rotors + 80 + law.signal_count) + 260 if law else 0
    tune = _in_bytes("float64", stack_tune=8 * rotors + 270)  # it always works in double
    return tune | _in_bytes(
        "float64" if "float64" in parts else scalar,
        stack_tick=62 * rotors + 200 + more + for_a_law,
        stack_self_test=66 * rotors + 240 + more + for_a_law,
        stack_rate_loop=8 * rotors + 40 + more,
        lqr_command=4 * rotors + 40,
    )
