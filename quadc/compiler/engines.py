"""Chooses the SIMD unit that a batch runs on."""

import os
import time
from functools import cache

from quadc.binding import _native, fields
from quadc.support.errors import InputError

_WORTH_A_TRIAL = ("avx512",)  # some processors slow their clock for it, or run it in halves


def batch_engine(scalar: str) -> _native.Engine:
    """The engine on the fastest unit that this processor has, or on the one QUADC_SIMD names."""
    engines, units = _native.ENGINES[scalar], _native.ENGINES["float32"]
    wanted = os.environ.get("QUADC_SIMD")
    if wanted and wanted not in units:
        raise InputError(f"QUADC_SIMD is {wanted!r}, but this processor runs {', '.join(units)}")
    if wanted:
        return engines.get(wanted, engines["none"])
    *narrower, widest = engines.values()
    return faster_of(narrower[-1], widest) if widest.instruction_set in _WORTH_A_TRIAL else widest


@cache
def faster_of(narrow: _native.Engine, wide: _native.Engine) -> _native.Engine:
    """The narrow one goes first, before the wide one can slow the clock, and must win clearly."""
    return narrow if _time_for_a_vehicle(narrow) < 0.9 * _time_for_a_vehicle(wide) else wide


def _time_for_a_vehicle(engine: _native.Engine) -> float:
    from quadc.compiler.exact.trial import COUNT, Trial

    trial, times = Trial(engine, 4, fields.DRAG | fields.KEEPS_CRASH, 0), []
    for _ in range(20):
        start = time.perf_counter()
        trial.step(10)
        times.append(time.perf_counter() - start)
    return min(times) / (-(-COUNT // engine.lanes) * engine.lanes)
