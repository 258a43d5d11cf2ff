"""The RTL test vectors, against softposit, ml_dtypes and NumPy."""

import operator
import re

import ml_dtypes
import numpy as np
import pytest
import softposit

import quadc
from quadc.export import vector_sources
from quadc.export.known_flight import known_flight
from tests.support import SCALARS, held_by, random_effects

ON_NUMBERS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "sqrt": np.sqrt,  # which calls a posit's own
    "negate": operator.neg,
    "abs": abs,
}
TO_TRUTH = {
    "less": operator.lt,
    "less_equal": operator.le,
    "equal": operator.eq,
    "is_finite": lambda x: np.isfinite(float(x)),
}
ON_PATTERNS = {
    "both": lambda a, b, _: a & b,
    "either": lambda a, b, _: a | b,
    "opposite": lambda a, *_: 1 - a,
    "select": lambda a, b, c: (c, b)[a],
}
UNARY = ("sqrt", "negate", "abs", "is_finite")


def reference(scalar):
    """From a pattern to another library's number, and back."""
    if scalar == "fixed32":  # a long double holds its sums and products exactly
        return (
            lambda bits: np.uint32(bits).view(np.int32) / np.longdouble(2**20),
            lambda x: int(np.clip(np.rint(x * 2**20), 1 - 2**31, 2**31 - 1)) % 2**32,
        )
    if scalar.startswith("posit"):
        return lambda bits: getattr(softposit, scalar)(bits=bits), lambda posit: posit.v.v
    kind = np.dtype(ml_dtypes.bfloat16 if scalar == "bfloat16" else scalar)
    unsigned = np.dtype(f"u{kind.itemsize}")
    return lambda bits: np.array(bits, unsigned).view(kind)[()], lambda x: int(x.view(unsigned))


def read(text):
    """Each step's rows, as $readmemh loads them into the memory that the header declares."""
    top, last = map(int, re.search(r"reg \[(\d+):0\] vectors \[0:(\d+)\];", text).groups())
    names = {int(code, 16): name for code, name in re.findall(r"//   (\w) (\w+)\n", text)}
    width, steps = (top - 3) // 4, []
    for part in re.split(r"// step \d+\n", text)[1:]:
        words = [int(line.replace("_", ""), 16) for line in part.splitlines()]
        values = [[word >> width * i & (2**width - 1) for i in (3, 2, 1, 0)] for word in words]
        steps.append([(names[w >> 4 * width], *v) for w, v in zip(words, values, strict=True)])
    assert sum(map(len, steps)) == last + 1
    return steps


@pytest.mark.parametrize("scalar", SCALARS)
def test_every_result_is_another_librarys(rng, scalar):
    model = quadc.Model(held_by(scalar, random_effects, rng, 4), scalar, compensated=True)
    (text,) = vector_sources(model, 3).values()
    number, pattern = reference(scalar)
    rows = [row for step in read(text) for row in step]
    for name, a, b, c, result in rows:
        if name in ON_PATTERNS:
            assert ON_PATTERNS[name](a, b, c) == result
            continue
        operands = [number(x) for x in ((a,) if name in UNARY else (a, b))]
        if name in TO_TRUTH:
            assert bool(TO_TRUTH[name](*operands)) == result, (name, a, b)
        else:
            assert pattern(ON_NUMBERS[name](*operands)) == result, (name, a, b)
    assert {row[0] for row in rows} >= {*ON_NUMBERS, "less", "less_equal", "is_finite", "select"}


@pytest.mark.parametrize("delay", [0, 0.0004, 0.003])
def test_they_are_the_flight_that_python_flies(delay):
    model = quadc.Model(quadc.load_vehicle("racer_5in", command_delay=delay), "posit32")
    (text,) = vector_sources(model, 6).values()
    steps = read(text)
    assert len(steps) == 6
    for count, rows in enumerate(steps, 1):
        assert set(known_flight(model).after(count).bits.tolist()) <= {row[-1] for row in rows}
