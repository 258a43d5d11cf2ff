"""The probe, a format chosen at run time, against the real types."""

import numpy as np
import pytest

import quadc
from quadc.binding._native import find_engine
from quadc.precision.course import course_of
from quadc.precision.formats import BINADES, FORMATS, PROBE, probing
from quadc.precision.variants import BOTH, OPEN_LOOP, STACK
from tests.support import random_effects

SOFTWARE = ("posit32", "float16", "posit16", "bfloat16")


def assert_same_flight(course, scalar, variant):
    real = course.fly(scalar, variant, start=1)
    with probing(FORMATS[scalar]):
        probed = course.fly(PROBE, variant, start=1)
    assert real.diverged_at is None
    for name, values in real.signals.items():
        np.testing.assert_array_equal(probed.signals[name], values, name)


@pytest.mark.parametrize("scalar", SOFTWARE)
def test_it_flies_the_model_as_the_real_type_does(rng, scalar):
    course = course_of("full_throttle_roll", None, None, None)
    for variant in OPEN_LOOP:
        if variant.scaled or scalar != "float16":
            assert_same_flight(course, scalar, variant)
    if scalar != "float16":
        busy = course_of("tumble", random_effects(rng, 6), 0.002, None)
        assert_same_flight(busy, scalar, BOTH)


@pytest.mark.parametrize("scalar", ["float32", *SOFTWARE])
def test_it_flies_the_stack_as_the_real_type_does(scalar):
    assert_same_flight(course_of("figure_eight", None, None, None), scalar, STACK)


@pytest.mark.parametrize("scalar", ["float16", "posit16", "bfloat16"])
def test_the_accuracy_curve_counts_the_types_numbers(scalar):
    with np.errstate(all="ignore"):
        values = find_engine(scalar).widen(np.arange(1, 0x8000, dtype=np.uint16))
    binades = np.frexp(values[np.isfinite(values)])[1] - 1
    bits = FORMATS[scalar].significant_bits(BINADES)
    for binade, count in zip(*np.unique(binades[binades >= -128], return_counts=True), strict=True):
        assert count == 2 ** (bits[binade + 128] - 1), binade


def test_it_counts_what_leaves_the_range():
    """In SI, a rotor speed cubed is beyond posit16: in 4 fast rotors, at 4 stages a step."""
    vehicle = quadc.load_vehicle("rp1", power_coefficient=1)
    causes = quadc.study_precision("take_off", vehicle=vehicle, scalars="posit16", quick=True)
    plain, both = (
        causes["scenarios"]["take_off"]["causes"]["posit16"][name]["census"]
        for name in ("plain", "both")
    )
    assert plain["saturations"] >= 1900 * 4 * 4 > both["saturations"]
    assert plain["overflows"] == plain["underflows"] == 0
    assert sum(plain["binades"].values()) <= plain["operations"]
