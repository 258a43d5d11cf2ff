"""Other people's logs, where they are beside the checkout, against independent fits to them."""

import numpy as np
import pytest

import quadc
from tests.identification.flights import SHARED, needs_real_logs

pytestmark = needs_real_logs
approx = pytest.approx
NANOBENCH = sorted(SHARED.glob("nanobench/*.csv"))


@pytest.mark.slow
def test_the_excitation_flights():
    _, summary = quadc.identify(sorted(SHARED.glob("arpl_crazyflie/log*")), "crazyflie")
    assert 0.055 < summary["lag_s"] + summary["delay_s"] < 0.085
    for axis, least in {"thrust": 0.95, "roll": 0.85, "pitch": 0.85, "yaw": 0.9}.items():
        assert summary["r_squared"][axis] >= least
    assert summary["notes"] == []


@pytest.mark.slow
def test_slow_flights_give_drag_but_no_inertia_and_predict_other_flights():
    fitted, others = NANOBENCH[::2], NANOBENCH[1::2]
    vehicle, summary = quadc.identify(fitted, "crazyflie")
    assert summary["drag_per_mass"][:2] == approx([0.4, 0.4], abs=0.03)
    assert {"inertia_x", "inertia_y", "inertia_z"} <= set(summary["left_alone"])
    assert vehicle.inertia == quadc.load_vehicle("crazyflie").inertia
    assert quadc.validate(vehicle, others)["position_error_m"] <= 0.045


def test_the_bundled_fit():
    summary = quadc.validate("crazyflie_measured", NANOBENCH)
    assert summary["position_error_m"] < 0.045 < summary["unfitted"]["position_error_m"]
    assert summary["notes"] == []


def test_a_wrong_motor_order_shows_even_in_a_slow_flight():
    with pytest.raises(quadc.InputError, match="layout: quad_x_crazyflie"):
        quadc.identify(NANOBENCH[1], quadc.load_vehicle("crazyflie", layout="quad_x"))


@pytest.mark.parametrize(
    ("sweep", "base", "coefficient"),
    [
        ("bitcraze_thrust_stand/cf2.1-stock-prop.csv", "crazyflie", 2.02e-8),
        ("strawson_5inch_stand/a1_11.csv", "racing_250", 1.13e-6),
    ],
)
def test_a_sweep(sweep, base, coefficient):
    vehicle, summary = quadc.identify(SHARED / sweep, base)
    assert vehicle.thrust_coefficient == approx(coefficient, rel=0.02)
    assert np.min(list(summary["r_squared"].values())) > 0.98
