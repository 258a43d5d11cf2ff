"""controller/lqr and controller/mpc."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.linalg import solve_continuous_are

import quadc
from quadc.control.lqr import Weights, design_regulator
from quadc.vehicle import bundled_multirotors
from tests.support import G, random_effects

LQR, MPC = {"use": "controller/lqr"}, {"use": "controller/mpc"}
ALOFT = {"state": "hover", "height": 20}


def fly(*components, **keys):
    scenario = {"start": ALOFT, "dt": 0.002, "duration": 4, "components": list(components)}
    return quadc.Simulation(scenario | keys).run()


def eight(period):
    return {"mission": [{"figure_eight": {"center": [0, 0, 20], "size": [4, 2], "period": period}}]}


def rms_error(trace, after):
    gaps = (trace["position"] - trace["setpoint/position"])[trace["time"] > after]
    return np.sqrt((gaps**2).sum(axis=1).mean())


def test_the_height_gain_is_that_of_a_triple_integrator(rp1):
    """z'' = 2 g (w - w0) / w0 with a lag, for all four rotors as one."""
    weights = Weights()
    gain = design_regulator(quadc.Model(rp1), weights, rate=20_000).gain
    a, b = np.array([[0, 1, 0], [0, 0, 2 * G], [0, 0, -50]]), np.array([[0], [0], [50]])
    q, r = np.diag([weights.position, weights.velocity, 0]), 4 * weights.command
    expected = (b.T @ solve_continuous_are(a, b, q, r) / r)[0]
    assert gain[0, [2, 5]] / rp1.hover_speed[0] == approx(expected[:2], rel=0.002)


@pytest.mark.parametrize("vehicle", bundled_multirotors())
def test_lqr_reaches_a_distant_point_and_heading(vehicle):
    trace = fly(LQR | {"position": [5, 3, 22], "yaw": 3}, vehicle=vehicle, duration=15)
    assert trace["position"][-1] == approx([5, 3, 22], abs=0.03)
    assert quadc.frames.to_euler_state(trace)[-1, 5] == approx(3, abs=0.01)
    assert trace["position"][:, 2].min() > 19.8


@pytest.mark.parametrize("seed", range(4))
def test_both_fly_a_lopsided_airframe_with_every_effect(seed):
    vehicle = random_effects(np.random.default_rng(seed), 4 + seed, battery_capacity=1e8)
    end = fly(LQR | {"position": [1, 0, 20]}, vehicle=vehicle, duration=10)["position"][-1]
    assert end == approx([1, 0, 20], abs=0.002)
    assert rms_error(fly(MPC | eight(8), vehicle=vehicle, duration=1.5), 0) < 0.003


@pytest.mark.parametrize(
    "keys",
    [{"vehicle": "whoop", "world": {"wind": [5, 0, 0]}}, {"changes": [{"time": 0, "mass": 1.5}]}],
)
def test_a_steady_push_leaves_lqr_only_an_offset(keys):
    trace = fly(LQR, duration=15, **keys)
    assert np.abs(trace["velocity"][-1]).max() < 0.01
    assert 0.1 < np.linalg.norm(trace["position"][-1] - [0, 0, 20]) < 2


def test_both_bear_a_long_delay():
    vehicle = quadc.load_vehicle("crazyflie", command_delay=0.06, motor_time_constant=0.06)
    end = fly(LQR | {"position": [1, 0, 20]}, vehicle=vehicle, duration=12)["position"][-1]
    assert end == approx([1, 0, 20], abs=0.01)
    assert rms_error(fly(MPC | eight(6), vehicle=vehicle, duration=3), 0) < 0.002


@pytest.mark.parametrize("controller", [LQR, MPC])
def test_both_fly_on_sensors(controller):
    state = {"position": "mocap/position", "attitude": "mocap/attitude", "body_rates": "imu/gyro"}
    trace = fly("sensor/mocap", "sensor/imu", controller | {"state": state}, duration=2)
    assert 1e-5 < np.abs(trace["position"] - [0, 0, 20]).max() < 0.005


def test_mpc_beats_the_cascade_at_twice_the_speed():
    """The cascade is let tilt as far as it can; by default it cannot follow at all."""
    stack = {"use": "controller/flight_stack", "truth": True, "max_tilt": 1.4}
    trace = quadc.Simulation("figure_eight_mpc").run()
    assert 5 * rms_error(trace, 6) < rms_error(fly(stack | eight(3), duration=12, dt=0.001), 6)

    angle = 2 * np.pi * (trace["time"] - 0.002) / 3
    path = np.column_stack([2 * np.sin(angle), np.sin(2 * angle), np.full_like(angle, 2)])
    assert trace["position"][6000:] == approx(path[6000:], abs=0.01)


def test_mpc_plans_within_the_rotors_limits():
    """This path asks for 2.2 times the weight, and the rotors give 1.8."""
    vehicle = quadc.load_vehicle("rp1", max_thrust=4.4)
    trace = fly(MPC | eight(3), vehicle=vehicle, duration=8)
    assert trace["cmd/rotor_speeds"].max() == approx(vehicle.max_speed[0], rel=1e-12)
    assert 0.01 < rms_error(trace, 5) < 0.3


def test_mpc_rights_itself_and_leans_into_a_wind():
    start = ALOFT | {"euler": [np.pi, 0, 0]}
    vehicle = quadc.load_vehicle("rp1", drag_linear=0.3)
    trace = fly(MPC, start=start, vehicle=vehicle, world={"wind": [6, 0, 0]})
    assert trace["position"][:, 2].min() > 19
    assert trace["position"][-1] == approx([0, 0, 20], abs=0.01)


def test_an_mpc_mission_from_the_ground():
    mission = [{"waypoints": [[0, 0, 1]]}, {"wait": 1}, {"waypoints": [[1, 0, 1, 2]]}]
    trace = fly(MPC | {"mission": mission}, start="rest", duration=7)
    assert trace["position"][-1] == approx([1, 0, 1], abs=0.002)
    assert quadc.frames.to_euler_state(trace)[-1, 5] == approx(2, abs=0.01)
    is_waiting = np.abs(trace["setpoint/position"] - [0, 0, 1]).max(axis=1) < 1e-6
    assert 1 <= is_waiting.sum() * 0.002 < 1.2


def test_an_mpc_flies_the_same_after_a_reset():
    simulation = quadc.Simulation("figure_eight_mpc")
    first = simulation.run(0.3)["position"]
    simulation.reset()
    assert simulation.run(0.3)["position"].tolist() == first.tolist()


@pytest.mark.parametrize(
    ("component", "keys", "words"),
    [
        (MPC | {"mission": ["arm"]}, {}, "has only waypoints"),
        (MPC | {"horizon": 0.05}, {}, "horizon must be from"),
        (MPC | {"weights": {"positon": 1}}, {}, "Did you mean 'position'"),
        (LQR | {"weights": {"command": 0}}, {}, "command"),
        (LQR | {"state": {"attitude": "position"}}, {}, "has 3 numbers"),
        (LQR, {"vehicle": quadc.load_vehicle("rp1", mass=9), "start": "rest"}, "max_thrust"),
        (MPC, {"start": ALOFT | {"body_rates": [1e100, 0, 0]}}, "cannot work with these settings"),
        (LQR, {"world": {"gravity": 0}}, "no LQR holds"),
    ],
)
def test_bad_settings(component, keys, words):
    with pytest.raises(quadc.InputError, match=words):
        fly(component, **keys)


@pytest.mark.parametrize("keys", [{"drag_linear": [1e150, 0, 0]}, {"inertia": [1e-30] * 3}])
def test_a_vehicle_beyond_the_solver_is_refused_without_a_warning(keys):
    with pytest.raises(quadc.InputError, match="no LQR holds"):
        design_regulator(quadc.Model(quadc.load_vehicle("rp1", **keys)))
