"""Bit for bit: posits against softposit, float16 against NumPy, bfloat16 against ml_dtypes."""

import ctypes
from pathlib import Path

import _softposit
import ml_dtypes
import numpy as np
import pytest

from quadc.binding._native import find_engine
from tests.support import ROOT, run

EVERY = np.arange(65536, dtype=np.uint16)
NAR, WIDE_NAR = 0x8000, 0x80000000
POSIT, WIDE_POSIT = find_engine("posit16"), find_engine("posit32")
SOFTPOSIT = ctypes.CDLL(_softposit.__file__)
FLOATS = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16}


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    path = tmp_path_factory.mktemp("arithmetic") / "arithmetic.so"
    sources = Path(__file__).parent.glob("*_over_arrays.c*")
    run("cc", "-O2", "-shared", "-fPIC", "-I", ROOT / "quadc/core", *sources, "-o", path, "-lm")
    library = ctypes.CDLL(str(path))

    def apply(name, a, b=None, *more):
        out = np.empty_like(a)
        pointers = [ctypes.c_void_p(x.ctypes.data) for x in (a, a if b is None else b, out)]
        getattr(library, f"each_{name}")(*pointers, len(a), *more)
        return out

    return apply


@pytest.fixture(scope="module")
def softposit(ours):
    """Its C functions, since its Python wrapper takes a hundred times as long."""

    def apply(name, a, b=None):
        kind = "unary" if b is None else "comparison" if name in ("lt", "eq") else "binary"
        bits = 8 * a.itemsize
        return ours(f"softposit{bits}_{kind}", a, b, SOFTPOSIT[f"p{bits}_{name}"])

    return apply


def softposit_values(patterns):
    convert = SOFTPOSIT[f"convertP{8 * patterns.itemsize}ToDouble"]
    convert.argtypes, convert.restype = (
        [np.ctypeslib.as_ctypes_type(patterns.dtype)],
        ctypes.c_double,
    )
    return np.array(list(map(convert, patterns.tolist())))


def softposit_patterns(values, bits):
    convert = SOFTPOSIT[f"convertDoubleToP{bits}"]
    convert.argtypes, convert.restype = [ctypes.c_double], getattr(ctypes, f"c_uint{bits}")
    return np.array(list(map(convert, values.tolist())))


@pytest.fixture(scope="module")
def pairs():
    """Every pair of edge cases, a million at random, and neighbours, which cancel."""
    centres = [0, 0x80, 0x400, 0x1000, 0x2000, 0x3C00, 0x3F80, 0x4000, 0x5000, 0x7000, 0x7C00]
    centres += [0x7F80, 0x7FC0]
    edges = np.add.outer(centres, np.arange(-3, 4)).ravel()
    edges = np.concatenate([edges, -edges, edges ^ 0x8000]).astype(np.uint16)
    rng = np.random.default_rng(16)
    a, b = rng.integers(0, 65536, (2, 1_000_000), dtype=np.uint16)
    near = (EVERY + rng.integers(-40, 40, len(EVERY))).astype(np.uint16)
    return (
        np.concatenate([np.repeat(edges, len(edges)), a, EVERY]),
        np.concatenate([np.tile(edges, len(edges)), b, near]),
    )


def around_every_tie(values):
    """Each value, each midpoint of two, and the doubles on either side of those."""
    finite = np.unique(values[np.isfinite(values)])
    positive = finite[finite > 0]
    geometric = np.sqrt(positive[1:] * positive[:-1])  # a posit's tie where it has no fraction
    points = np.concatenate([finite, (finite[1:] + finite[:-1]) / 2, geometric, -geometric])
    extremes = [0.0, -0.0, 5e-324, -1e-300, 1e300, -1e300, np.inf, -np.inf, np.nan]
    return np.concatenate(
        [points, np.nextafter(points, 1e308), np.nextafter(points, -1e308), extremes]
    )


@pytest.mark.parametrize(
    ("name", "theirs"),
    [("add", "add"), ("subtract", "sub"), ("multiply", "mul"), ("divide", "div")],
)
def test_posit_two_operands(ours, softposit, pairs, name, theirs):
    np.testing.assert_array_equal(ours(f"posit16_{name}", *pairs), softposit(theirs, *pairs))


@pytest.mark.parametrize(("name", "theirs"), [("less", "lt"), ("equal", "eq")])
def test_posit_comparisons_are_softposits_but_false_for_nar(ours, softposit, pairs, name, theirs):
    expected = softposit(theirs, *pairs) & (pairs[0] != NAR) & (pairs[1] != NAR)
    np.testing.assert_array_equal(ours(f"posit16_{name}", *pairs), expected)


def test_posit_one_operand(ours, softposit):
    negated = softposit("sub", np.zeros_like(EVERY), EVERY)
    np.testing.assert_array_equal(ours("posit16_sqrt", EVERY), softposit("sqrt", EVERY))
    np.testing.assert_array_equal(ours("posit16_negate", EVERY), negated)
    np.testing.assert_array_equal(ours("posit16_abs", EVERY), np.where(EVERY > NAR, negated, EVERY))
    np.testing.assert_array_equal(np.flatnonzero(ours("posit16_is_finite", EVERY) == 0), [NAR])


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide", "sqrt", "less", "equal"])
def test_the_extensions_unpacked_posit_is_the_cores(ours, pairs, name):
    np.testing.assert_array_equal(ours(f"unpacked_{name}", *pairs), ours(f"posit16_{name}", *pairs))


def test_an_unpacked_quotient_is_finite_unless_it_is_nar(ours, pairs):
    expected = ours("posit16_divide", *pairs) != NAR
    np.testing.assert_array_equal(ours("unpacked_is_finite", *pairs), expected)


def test_posit_conversions():
    values = softposit_values(EVERY)
    values[NAR] = np.nan
    np.testing.assert_array_equal(POSIT.widen(EVERY), values)
    points = around_every_tie(values)
    np.testing.assert_array_equal(POSIT.narrow(points), softposit_patterns(points, 16))


@pytest.fixture(scope="module")
def wide_pairs():
    """Edges, and patterns at random: of every regime, with few bits (for ties), and neighbours."""
    rng = np.random.default_rng(32)
    edges = np.add.outer([0, 1 << 8, 1 << 30, 3 << 29, 1 << 31], np.arange(-3, 4)).ravel()
    edges = np.concatenate([edges, -edges])
    a, b = rng.integers(0, 2**32, (2, 60_000))
    extreme = rng.integers(0, 2**31, (2, 60_000)) >> rng.integers(0, 31, (2, 60_000))
    extreme = rng.choice([-1, 1], extreme.shape) * extreme + rng.choice([0, 1 << 31], extreme.shape)
    short = a & ~0x3FFF, b & ~0x1FFF
    near = rng.choice([-1, 1], len(a)) * (a + rng.integers(-40, 40, len(a)))
    sides = (
        [np.repeat(edges, len(edges)), a, extreme[0], extreme[0], short[0], a],
        [np.tile(edges, len(edges)), b, extreme[1], b, short[1], near],
    )
    return [np.concatenate(side).astype(np.uint32) for side in sides]


@pytest.mark.parametrize(
    ("name", "theirs"),
    [("add", "add"), ("subtract", "sub"), ("multiply", "mul"), ("divide", "div")],
)
def test_posit32_two_operands(ours, softposit, wide_pairs, name, theirs):
    expected = softposit(theirs, *wide_pairs)
    np.testing.assert_array_equal(ours(f"posit32_{name}", *wide_pairs), expected)


def test_posit32_roots_and_comparisons(ours, softposit, wide_pairs):
    a, b = wide_pairs
    np.testing.assert_array_equal(ours("posit32_sqrt", a), softposit("sqrt", a))
    for name, theirs in {"less": "lt", "equal": "eq"}.items():
        expected = softposit(theirs, a, b) & (a != WIDE_NAR) & (b != WIDE_NAR)
        np.testing.assert_array_equal(ours(f"posit32_{name}", a, b), expected)


def test_posit32_conversions(wide_pairs):
    some = wide_pairs[0][::16]
    patterns = np.setdiff1d([some, some + np.uint32(1)], [WIDE_NAR]).astype(np.uint32)
    values = softposit_values(patterns)
    np.testing.assert_array_equal(WIDE_POSIT.widen(patterns), values)
    points = around_every_tie(values)
    np.testing.assert_array_equal(WIDE_POSIT.narrow(points), softposit_patterns(points, 32))


def assert_same_floats(found, expected):
    """Any NaN may stand for any other."""
    if expected.dtype == bool:
        np.testing.assert_array_equal(found, expected)
        return
    is_nan = np.isnan(expected)
    np.testing.assert_array_equal(np.isnan(found.view(expected.dtype)), is_nan)
    np.testing.assert_array_equal(found[~is_nan], expected.view(np.uint16)[~is_nan])


@pytest.mark.parametrize("scalar", FLOATS)
@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide", "less", "equal"])
def test_float_two_operands(ours, pairs, scalar, name):
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(*(side.view(FLOATS[scalar]) for side in pairs))
        assert_same_floats(ours(f"{scalar}_{name}", *pairs), expected)


@pytest.mark.parametrize("scalar", FLOATS)
@pytest.mark.parametrize(
    ("name", "theirs"),
    [("sqrt", np.sqrt), ("negate", np.negative), ("abs", np.abs), ("is_finite", np.isfinite)],
)
def test_float_one_operand(ours, scalar, name, theirs):
    with np.errstate(all="ignore"):
        assert_same_floats(ours(f"{scalar}_{name}", EVERY), theirs(EVERY.view(FLOATS[scalar])))


@pytest.mark.parametrize(("scalar", "beyond"), [("float16", 2.0**16), ("bfloat16", 2.0**128)])
def test_float_conversions(scalar, beyond):
    engine = find_engine(scalar)
    with np.errstate(all="ignore"):
        values = EVERY.view(FLOATS[scalar]).astype(np.float64)
        np.testing.assert_array_equal(engine.widen(EVERY), values)
        points = around_every_tie(np.append(values, [beyond, -beyond]))
        assert_same_floats(engine.narrow(points), points.astype(FLOATS[scalar]))
