"""fixed32 against exact fractions, both as a 64-bit host computes it and as a Cortex-M0 does."""

import ctypes
import math
import operator
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import quadc
from quadc.binding._native import find_engine
from tests.support import ROOT, run

ONE, LARGEST, NAN = 2**20, 2**31 - 1, -(2**31)
ENGINE = find_engine("fixed32")
EXACT = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}


def nearest(value):
    """Python rounds a fraction's ties to even."""
    return max(-LARGEST, min(LARGEST, round(value * ONE)))


@pytest.fixture(scope="module", params=["-DWHOLE_WORDS", "-DFIXED32_IN_HALVES"])
def ours(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("fixed") / "fixed32.so"
    source = Path(__file__).with_name("fixed32_loops.c")
    run(
        "cc",
        "-O2",
        "-shared",
        "-fPIC",
        request.param,
        "-I",
        ROOT / "quadc/core",
        source,
        "-o",
        path,
    )
    library = ctypes.CDLL(str(path))

    def apply(name, a, b):
        arrays = [np.array(x, np.int32) for x in (a, b, a)]
        getattr(library, f"each_{name}")(*(ctypes.c_void_p(x.ctypes.data) for x in arrays), len(a))
        return arrays[2].tolist()

    return apply


@pytest.fixture(scope="module")
def pairs():
    """Every pair of edge cases, numbers of every size, ties, and products near the largest."""
    centres = [0, 2**10, 2**15, 2**16, ONE // 2, ONE, 3 * ONE, 2**25, 2**26, 2**30, LARGEST - 2]
    edges = np.add.outer(centres, np.arange(-2, 3)).ravel()
    edges = np.concatenate([edges, -edges])
    rng = np.random.default_rng(32)
    a, b = rng.integers(-LARGEST, LARGEST, (2, 20_000)) >> rng.integers(0, 31, (2, 20_000))
    odd = 2 * rng.integers(-(2**20), 2**20, 2000) + 1
    large = rng.integers(ONE + 1, LARGEST, 2000) * rng.choice([-1, 1], 2000)
    firsts = [np.repeat(edges, len(edges)), a, odd, odd, large]
    seconds = [np.tile(edges, len(edges)), b, [ONE // 2] * 2000, [2 * ONE] * 2000, 2**51 // large]
    return np.concatenate(firsts).tolist(), np.concatenate(seconds).tolist()


@pytest.mark.parametrize("name", EXACT)
def test_a_result_is_the_nearest_number_or_the_largest(ours, pairs, name):
    def expected(a, b):
        if name == "divide" and b == 0:
            return NAN if a == 0 else LARGEST * (1 if a > 0 else -1)
        return nearest(EXACT[name](Fraction(a, ONE), Fraction(b, ONE)))

    assert ours(name, *pairs) == list(map(expected, *pairs))


def test_a_root_is_the_nearest_number(ours, pairs):
    expected = [NAN if a < 0 else (math.isqrt(4 * a * ONE) + 1) // 2 for a in pairs[0]]
    assert ours("sqrt", *pairs) == expected


@pytest.mark.parametrize(("name", "holds"), [("less", operator.lt), ("equal", operator.eq)])
def test_comparisons(ours, pairs, name, holds):
    assert ours(name, *pairs) == list(map(holds, *pairs))


@pytest.mark.parametrize("name", [*EXACT, "less", "equal"])
def test_nan_spreads_and_compares_false(ours, name):
    others = [0, 1, -ONE, LARGEST, NAN]
    results = ours(name, [NAN] * 5 + others, others + [NAN] * 5)
    assert results == [NAN if name in EXACT else 0] * 10


def test_conversions(rng):
    ties = (rng.integers(-LARGEST, LARGEST, 2000) >> rng.integers(0, 31, 2000)) / ONE + 0.5 / ONE
    values = [ties, np.nextafter(ties, 1e9), np.nextafter(ties, -1e9), [0, 5e-324, 2048, -1e300]]
    values = np.concatenate(values)
    bits = ENGINE.narrow(values)
    assert bits.view(np.int32).tolist() == [nearest(Fraction(x)) for x in values]
    np.testing.assert_array_equal(ENGINE.widen(bits), bits.view(np.int32) / ONE)
    assert np.isnan(ENGINE.widen(ENGINE.narrow(np.array([np.nan, np.inf])))).all()


def test_a_flight_that_leaves_the_range_says_so():
    start = {"state": "hover", "position": [2040, 0, 10], "velocity": [10, 0, 0]}
    keys = {"start": start, "duration": 2, "components": ["controller/hover_thrust"]}
    trace = quadc.Simulation(scalar="fixed32", **keys).run()
    assert trace["position"][-1, 0] < 2057
    assert "stall" in [event.kind for event in trace.events]


def test_the_study_counts_saturations():
    study = quadc.study_precision(
        "aggressive_flight", scalars=["fixed32"], tolerance=1e-9, quick=True
    )
    census = study["scenarios"]["aggressive_flight"]["causes"]["fixed32"]["stack"]["census"]
    assert census["overflows"] == 0 < census["saturations"] < census["operations"] / 1000
