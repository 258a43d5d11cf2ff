"""How many bits a flight needs: it is flown in floats, posits and fixed point of many widths."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from quadc.precision.analyses.drift import apart, grounded_at, worst
from quadc.precision.course import Course
from quadc.precision.flights import Flown
from quadc.precision.formats import PROBE, Format, probing
from quadc.precision.variants import BOTH, STACK
from quadc.support.errors import InputError

_POSIT_WIDTHS = (12, 16, 20, 24, 28, 32)


@dataclass(frozen=True)
class Parameterization:
    """Formats that differ in one width, and the widths that are always tried."""

    name: str
    widths: tuple[int, ...]
    family: str
    exponent_bits: int | None  # None if they are what is varied

    def format(self, width: int) -> Format:
        if self.exponent_bits is None:
            return Format(self.family, 24, width)
        return Format(self.family, width, self.exponent_bits)


SIGNIFICANDS = Parameterization("significand", (6, 8, 11, 14, 18, 24), "float", 8)
EXPONENTS = Parameterization("exponent", (4, 5, 6, 8), "float", None)
POSITS = tuple(Parameterization(f"posit es={es}", _POSIT_WIDTHS, "posit", es) for es in (0, 1, 2))
FIXED_POINT = Parameterization("fixed point", (20, 24, 28, 32, 40), "fixed", 12)
FAMILIES = (SIGNIFICANDS, EXPONENTS, *POSITS, FIXED_POINT)


@dataclass(frozen=True)
class Sweep:
    """A family's worst drift by width, narrowest first.

    `needed` is the narrowest width that passes, as do all the wider ones that were flown; or None.
    """

    drifts: dict[int, float]
    needed: int | None


def needed_by_all(sweeps: Iterable[Sweep]) -> int | None:
    widths = [sweep.needed for sweep in sweeps]
    return None if None in widths else max(filter(None, widths), default=None)


def sweep_widths(course: Course, family: Parameterization, reference: Flown, start: int) -> Sweep:
    """Go up the family's widths, and then find the very bit at which it begins to pass.

    A long flight stops going up once it has passed twice in a row, or by far.
    """
    drifts: dict[int, float] = {}

    def passes(width: int) -> bool:
        if width not in drifts:
            drifts[width] = _drift_in(course, family.format(width), reference, start)
        return drifts[width] <= course.tolerance

    passing: list[int] = []
    for width in family.widths:
        passing = [*passing, width] if passes(width) else []
        is_clear = drifts[width] < course.tolerance / 10 and (family not in POSITS or width >= 16)
        if course.is_long and (len(passing) == 2 or is_clear):
            break
    needed = passing[0] if passing else None
    failing = max((width for width in drifts if needed and width < needed), default=None)
    while needed and failing and needed - failing > 1:
        middle = (failing + needed + 1) // 2
        failing, needed = (failing, middle) if passes(middle) else (middle, needed)
    return Sweep(dict(sorted(drifts.items())), needed)


def _drift_in(course: Course, format: Format, reference: Flown, start: int) -> float:
    """With both remedies, or as the stack. It is infinite if the format cannot fly to the end."""
    try:
        with probing(format):
            flown = course.fly(PROBE, STACK if course.has_stack else BOTH, start)
    except InputError:
        return np.inf
    if flown.diverged_at or reference.diverged_at:
        return np.inf
    drift = worst(apart(flown.signals["position"], reference.signals["position"]))
    is_capped = drift <= course.tolerance and grounded_at(course, flown, reference) is not None
    return np.inf if is_capped else drift
