"""Assembles `quadc_lqr.h` and `quadc_lqr.c` from the core's feedback law and a regulator's gain."""

from quadc.compiler import literals
from quadc.control.lqr import Regulator
from quadc.export.assembling import block, header_and_source
from quadc.export.stack_use import of_the_controllers


def lqr_sources(regulator: Regulator, scalar: str) -> dict[str, str]:
    """The files, by name. They go beside the model's `quadc.h`."""
    rows = [
        line
        for rotor, row in enumerate(regulator.gain)
        for line in literals.commented(literals.numbers(row, scalar), f"rotor {rotor}")
    ]
    return header_and_source(
        "quadc_lqr",
        of_the_controllers(scalar, len(regulator.gain)),
        scalar=scalar,
        rate=f"{regulator.rate:.10g}",
        gain=block(rows),
        attitude=literals.numbers(regulator.attitude, scalar),
        speeds=literals.numbers(regulator.speeds, scalar),
        reach=literals.number(regulator.reach, scalar),
    )
