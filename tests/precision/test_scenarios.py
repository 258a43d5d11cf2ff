"""RP-1's flights, against the figures of an independent implementation."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from quadc.precision.flights import STATE, fly
from quadc.simulation.reading import load_scenario
from tests.support import G, rates_by_name


def flown(name, rp1, scalar="float64", **remedies):
    scenario = load_scenario(name, {"vehicle": rp1, "scalar": scalar, **remedies})
    signals = fly(scenario)
    return scenario.members[0].model, np.column_stack([signals[field] for field in STATE])


def test_full_throttle_roll(rp1):
    model, vectors = flown("full_throttle_roll", rp1)
    end = model.state(vectors[800])
    assert np.argmax(vectors[:, 13] > 0.95 * 3671.94) == 148
    assert np.argmax(np.linalg.norm(vectors[:, 3:6], axis=1) > 5) == 255
    assert end.rotor_speeds == approx([3651.94, 3671.94, 3671.94, 3651.94], abs=0.005)
    torque = 0.003 * rates_by_name(model, end, end.rotor_speeds)["body_rates"][0]
    assert torque == approx(0.02, abs=0.0005)
    assert 2 * np.arctan2(end.attitude[1], end.attitude[0]) == approx(0.266394, abs=5e-7)
    assert end.position[2] == approx(9.726603, abs=5e-7)


def test_battery_sag(rp1):
    model, vectors = flown("battery_sag", rp1)
    start, end = model.state(vectors[0]), model.state(vectors[12000])

    def greatest_thrust(state):
        flat_out = state.replace(rotor_speeds=rp1.max_speed)
        return rates_by_name(model, flat_out, rp1.max_speed)["velocity"][2] / G + 1

    assert rates_by_name(model, start, start.rotor_speeds)["energy_used"] == approx(146, abs=0.5)
    assert (start.rotor_speeds[0], end.rotor_speeds[0]) == approx((1660, 1984), abs=0.5)
    assert (greatest_thrust(start), greatest_thrust(end)) == approx((4.9, 3.4), abs=0.05)
    assert np.argmax(vectors[:, 17] >= 1500) / 1000 == approx(8.08, abs=0.005)
    assert end.position[2] == approx(0.473314, abs=5e-7)


@pytest.mark.parametrize(("scalar", "budget"), [("posit16", 0.01), ("bfloat16", 0.1)])
def test_the_remedies_keep_full_throttle_roll_within_budget(rp1, scalar, budget):
    def drift(on):
        _, vectors = flown("full_throttle_roll", rp1, scalar, scaled=on, compensated=on)
        _, reference = flown("full_throttle_roll", rp1)
        return np.linalg.norm(vectors[:, :3] - reference[:, :3], axis=1).max()

    assert drift(True) < budget
    assert drift(False) > 1
