"""Number formats of any width, and the probe that flies in one and counts what happens."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.compiler import INSTRUMENTS, PROBE_WORDS, SCALARS, use_probe
from quadc.support.arguments import Floats

PROBE = INSTRUMENTS["any_width"].scalar
WIDER = INSTRUMENTS["double_double"].scalar

BINADES = np.arange(-128, 128)  # floor(log2) of the values that each count covers

# `qc_probe`, of engine/instruments/probe.h.
_FAMILIES = ("float", "posit", "fixed")
_SETTINGS = ("family", "width", "exponent_bits", "rounds_inputs", "rounds_results")
_WORDS = (*_SETTINGS, "is_stochastic", "counts", "steps")
_COUNTS = ("operations", "overflows", "saturations", "underflows")
_LAYOUT = np.dtype(
    [(name, "i8") for name in (*_WORDS, *_COUNTS)]
    + [("binades", "i8", len(BINADES)), ("updates", "i8", 32), ("stalls", "i8", 32)]
    + [("dropped", "u8", 2048)]
)


@dataclass(frozen=True)
class Format:
    """A float with `width` significant bits, the hidden one among them; posit<width, es>; or fixed
    point of `width` bits, with `exponent_bits` before the point, the sign among them."""

    family: str
    width: int
    exponent_bits: int

    @property
    def bits(self) -> int:
        return self.width + self.exponent_bits * (self.family == "float")

    @property
    def name(self) -> str:
        if self.family == "fixed":
            return f"Q{self.exponent_bits}.{self.width - self.exponent_bits}"
        if self.family == "posit":
            return f"posit<{self.width},{self.exponent_bits}>"
        return f"e{self.exponent_bits}m{self.width - 1}"

    def significant_bits(self, binades: Any) -> Floats:
        """How many a value has in each binade: 0 beyond the range, and at least 1 within it."""
        es = self.exponent_bits
        if self.family == "fixed":
            return np.where(binades < es - 1, np.maximum(binades + 1 + self.width - es, 0), 0.0)
        if self.family == "posit":
            regime = np.floor_divide(binades, 2**es)
            bits = self.width - np.where(regime < 0, 1 - regime, regime + 2) - es
            return np.where(np.abs(binades) <= (self.width - 2) << es, np.maximum(bits, 1), 0.0)
        top = 2 ** (es - 1) - 1
        return np.where(binades <= top, np.clip(self.width + binades + top - 1, 0, self.width), 0.0)

    def spacing(self, size: float) -> float:
        """The gap between neighbouring values of this size, which is above 0."""
        binade = int(np.floor(np.log2(size)))
        return float(2.0 ** (binade + 1 - self.significant_bits(binade)))


FORMATS = {name: Format(*widths) for name, (widths, _) in SCALARS.items()}


@contextmanager
def probing(format: Format, **switches: bool) -> Iterator[Any]:
    """Within this, the scalar `PROBE` is `format` in this thread. Yields the probe's record."""
    words = np.zeros(PROBE_WORDS, np.int64)
    probe = words.view(_LAYOUT)[0]
    given = {"rounds_inputs": True, "rounds_results": True} | vars(format) | switches
    given["family"] = _FAMILIES.index(format.family)
    for name, value in given.items():
        probe[name] = value
    use_probe(words)
    try:
        yield probe
    finally:
        use_probe(None)
