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


def test_a_real_sweep_from_a_base_of_another_size():
    vehicle, summary = quadc.identify(SHARED / "strawson_5inch_stand/a1_11.csv", "whoop")
    assert summary["r_squared"]["thrust"] > 0.99
    assert vehicle.rotors[0].max_thrust >= 4.077  # its highest reading


def flies_a_mission(vehicle):
    trace = quadc.Simulation("mission", vehicle=vehicle).run()
    states = [event.detail for event in trace.events if event.kind == "stack"]
    has_crashed = any(event.kind == "crash" for event in trace.events)
    return states[-3:] == ["land", "armed", "disarmed"] and not has_crashed


def is_never_worse(summary):
    errors, unfitted = summary["held_out"]["rms"], summary["unfitted"]["rms"]
    return all(errors[name] < 1.03 * unfitted[name] for name in errors)


@pytest.mark.slow
def test_an_ordinary_px4_flight_that_ends_in_a_fall():
    vehicle, summary = quadc.identify(SHARED / "px4_flights/ekf_failure.ulg", "rp1")
    assert 112 < 46.9 + summary["logs"][0]["airborne"][-1][1] < 114  # the log starts at 46.9 s
    # Late in the flight it climbs steadily with every motor's mean command at 0.12.
    assert summary["parameters"]["hover_throttle"]["value"] == approx(0.125, abs=0.007)
    assert np.multiply(vehicle.throttle_curve[1:], 30 / np.pi) == approx([35200, 5650], rel=0.05)
    assert summary["drag_per_mass"][:2] == approx([0.23, 0.16], abs=0.04)
    assert (vehicle.max_thrust, "max_thrust" in summary["left_alone"]) == (12, True)
    assert summary["r_squared"]["thrust"] > 0.7
    assert is_never_worse(summary)
    assert flies_a_mission(vehicle)


@pytest.mark.slow
def test_a_px4_hover_with_a_thrust_model():
    vehicle, summary = quadc.identify(SHARED / "px4_flights/gps_interference.ulg", "rp1")
    # Its DShot outputs average 640, on a range from 110 to 1999.
    assert summary["parameters"]["hover_throttle"]["value"] == approx(530 / 1889, abs=0.005)
    assert not any("geometry" in note for note in summary["notes"])
    assert is_never_worse(summary)
    assert flies_a_mission(vehicle)


@pytest.mark.slow
def test_a_betaflight_flight_with_its_propellers_out():
    log = SHARED / "betaflight_fc_blackbox/btfl_002.bbl"
    for base in ("rp1", "freestyle_5in"):
        with pytest.raises(quadc.InputError, match="quad_x_betaflight' and 'reversed_spins: true'"):
            quadc.identify(log, base)
    base = quadc.load_vehicle("rp1", layout="quad_x_betaflight", reversed_spins=True)
    vehicle, summary = quadc.identify(log, base)
    assert summary["r_squared"]["thrust"] > 0.8
    assert is_never_worse(summary)
    assert flies_a_mission(vehicle)


def test_a_wind_tunnel_at_one_airspeed_predicts_the_power_at_another(tmp_path):
    rows = np.loadtxt(SHARED / "tudelft_prop_windtunnel/wt_50hz.csv.gz", delimiter=",", skiprows=1)
    np.savetxt(
        tmp_path / "a.csv", rows[rows[:, 1] > 17], delimiter=",", header="t,v,n,u,i", comments=""
    )
    (tmp_path / "map.yaml").write_text(
        "airspeed: {columns: v, unit: m/s}\nrotor_speeds: {columns: n, unit: rpm}\n"
        "voltage: {columns: u, unit: V}\ncurrent: {columns: i, unit: A}\n"
    )
    base = quadc.load_vehicle("freestyle_5in", rotor_radius=0.1016, avionics_power=0)
    vehicle, _ = quadc.identify(tmp_path / "a.csv", base, columns=tmp_path / "map.yaml")

    _, airspeed, rpm, volts, amps = rows[(abs(rows[:, 1] - 10) < 1) & (rows[:, 2] > 4500)].T
    states = np.tile(quadc.Model(vehicle).hover((0, 0, 9)).vector, (len(rpm), 1))
    states[:, 5], states[:, 13:17] = airspeed, rpm[:, None] * np.pi / 30
    batch = quadc.Batch(vehicle, len(states), "float64")
    batch.reset(states)
    assert np.median(np.abs(batch.electrics.power / 4 / (volts * amps) - 1)) < 0.1
