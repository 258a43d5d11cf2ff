"""Faults in flight, and what the stack does about each."""

import numpy as np
import pytest

import quadc
from quadc.model.performance import performance_of
from quadc.vehicle import bundled_multirotors
from tests.control.flights import (
    INDOORS,
    OUTDOORS,
    attitude_error,
    distance,
    fault,
    landing_speed,
    motors_stop_in_the_air,
    news,
    stack,
    sticks,
    tilt,
)
from tests.simulation.helpers import fly, use
from tests.support import SCALARS

approx = pytest.approx
LEG = {"waypoints": [[0, 0, 10], [30, 0, 10]]}
WIND = {"wind": (5, 0, 0)}


def hover_with(*faults, height=10, duration=25, sensors=OUTDOORS, **keys):
    start = {"height": height}
    return fly(*sensors, stack(), start=start, faults=list(faults), duration=duration, **keys)


def check_landed(trace, fastest=1.0):
    assert news(trace)[-1] == "disarmed"
    assert not motors_stop_in_the_air(trace)
    assert landing_speed(trace) < fastest


@pytest.mark.parametrize(
    ("part", "seconds"), [("gps", 0.6), ("gps", 4), ("imu", 0.06), ("imu", 0.5)]
)
@pytest.mark.parametrize("kind", ["silent", "stuck"])
def test_it_coasts_over_a_gap_and_takes_the_sensor_back(part, seconds, kind):
    gap = fault(10, part, kind, duration=seconds)
    trace = hover_with(gap, height=50, duration=18, vehicle="dji_mini", world=WIND)
    assert news(trace, "health", "failsafe") == [f"distrusts {part}", f"trusts {part} again"]
    assert distance(trace)[5000:].max() < 0.7


@pytest.mark.parametrize("kind", ["silent", "stuck"])
def test_with_gps_lost_it_lands_level(kind):
    trace = hover_with(fault(8, "gps", kind), duration=30)
    assert news(trace) == ["failsafe: lost gps", "disarmed"]
    check_landed(trace)
    assert tilt(trace)[8000:].max() < 3
    assert np.linalg.norm(trace["position"][-1]) < 5


@pytest.mark.parametrize(
    ("gps", "keys"),
    [
        ({}, {"time": 0.6}),
        ({}, {"time": 0, "output": "position"}),
        ({"rate": 1}, {"time": 3}),
        (
            {"position": {"noise": 0.02, "resolution": 0.1}, "velocity": {"resolution": 0.1}},
            {"time": 8},
        ),
    ],
)
def test_gps_that_is_stuck_early_or_is_slow_or_coarse_is_noticed(gps, keys):
    sensors = *OUTDOORS[:3], use("sensor/gps", **gps)
    mission = stack("arm", {"take_off": 5}, {"at": 11}, {"waypoints": [[10, 0, 5]]})
    stuck = {"part": "gps", "kind": "stuck", **keys}
    trace = fly(*sensors, mission, start="rest", faults=[stuck], duration=30)
    assert news(trace, "failsafe", "crash") == ["failsafe: lost gps"]
    assert np.linalg.norm(trace["position"], axis=1).max() < 20
    assert not news(fly(*sensors, mission, start="rest", duration=20), "health", "failsafe")


def test_gps_that_keeps_dropping_out_is_used_whenever_it_is_there():
    gaps = [fault(3 + 4.5 * n, "gps", "silent", duration=4) for n in range(4)]
    trace = quadc.Simulation("mission", faults=gaps).run()
    assert news(trace, "health")[:6] == ["distrusts gps", "trusts gps again"] * 3
    assert distance(trace)[1000:].max() < 1.5


def test_a_barometer_that_has_jumped_is_not_relied_on_when_gps_goes_too():
    faults = fault(9, "barometer", "scale", value=0.1), fault(10, "gps", "silent")
    check_landed(hover_with(*faults, height=15, duration=35), 2)


def test_float16_flies_far_and_returns():
    far = {"waypoints": {"points": [[400, 0, 10]], "speed": 5}}
    mission = stack(far, "return_home", scalar="float16")
    trace = fly(*OUTDOORS, mission, start={"height": 10}, duration=190, dt=0.002)
    assert news(trace) == ["tracking", "hover", "return_home", "armed"]
    assert np.linalg.norm(trace["position"][-1]) < 1.5


def test_gps_that_comes_back_after_the_failsafe_stops_the_drift():
    gap = fault(5, "gps", "silent", duration=15)
    trace = hover_with(gap, height=30, duration=40, vehicle="whoop", world=WIND)
    check_landed(trace)
    assert trace["velocity"][19_000, 0] > 3
    assert np.abs(trace["velocity"][26_000:, :2]).max() < 0.5


@pytest.mark.parametrize(
    "keys",
    [
        {"part": "magnetometer", "kind": "scale", "value": [-1, -1, 1]},
        {"part": "magnetometer", "kind": "stuck"},
        {"part": "barometer", "kind": "silent"},
        {"part": "barometer", "kind": "offset", "value": -30},
        {"part": "gps", "kind": "offset", "value": [0, 3, 2], "output": "velocity"},
        {"part": "battery", "kind": "silent"},
    ],
)
def test_a_mission_goes_on_without_a_sensor_that_others_can_stand_in_for(keys):
    trace = quadc.Simulation("mission", faults=[{"time": 5, **keys}]).run()
    assert news(trace, "health")[0] == f"distrusts {keys['part']}"
    assert news(trace)[3:6] == ["tracking", "hover", "land"]
    check_landed(trace, 1.3)
    assert distance(trace)[1000:].max() < 1.5
    assert attitude_error(trace)[1000:].max() < 6


def test_a_jump_in_gps_position_is_not_followed():
    trace = hover_with(fault(8, "gps", "offset", value=[40, 0, 0]), duration=28)
    assert news(trace) == ["failsafe: lost gps", "disarmed"]
    assert np.linalg.norm(trace["position"][-1]) < 1


def test_motion_capture_that_swaps_its_markers_does_not_flip_the_vehicle():
    swap = fault(2, "mocap", "scale", output="attitude", value=[1, 1, 1, -1], duration=3)
    trace = fly(*INDOORS, stack(), start={"euler": (0, 0, 1.5)}, faults=[swap], duration=7)
    assert news(trace, "health", "failsafe") == ["distrusts mocap", "trusts mocap again"]
    assert distance(trace).max() < 0.05


def test_a_stuck_accelerometer_still_lets_it_land():
    stuck = fault(4, "imu", "stuck", output="accel")
    trace = fly(
        *OUTDOORS, stack({"at": 6}, "land"), start={"height": 3}, faults=[stuck], duration=18
    )
    assert news(trace)[:2] == ["land", "armed"]
    assert landing_speed(trace) < 1


@pytest.mark.parametrize("vehicle", ["rp1", "whoop"])
def test_with_no_height_at_all_the_motors_run_until_it_is_down(vehicle):
    throttle = performance_of(quadc.load_vehicle(vehicle)).hover_throttle
    pilot, keys = sticks({0: [0, 0, throttle, 0]}, until=1), {"duration": 100, "dt": 0.002}
    only_imu = fly(
        "sensor/imu", pilot, stack("angle"), vehicle=vehicle, start={"height": 100}, **keys
    )
    no_barometer = [name for name in OUTDOORS if name != "sensor/barometer"]
    lost = fault(10, "gps", "silent")
    for trace in (
        only_imu,
        hover_with(lost, height=100, sensors=no_barometer, vehicle=vehicle, **keys),
    ):
        check_landed(trace, 2.1)


@pytest.mark.parametrize("vehicle", ["crazyflie", "whoop"])
def test_it_turns_back_while_the_battery_can_still_get_it_home(vehicle):
    start = {"state": "rest", "energy_used": 0.5 * quadc.load_vehicle(vehicle).battery_capacity}
    far = {"waypoints": {"points": [[0, 0, 30], [2000, 0, 30]], "speed": 5}}
    components = *OUTDOORS, stack("arm", {"take_off": 30}, far), use("recorder/signals", rate=500)
    trace = fly(*components, vehicle=vehicle, start=start, duration=190, dt=0.002)
    assert news(trace, "failsafe")[0] == "return_home: the battery is low"
    check_landed(trace)
    assert np.linalg.norm(trace["position"][-1]) < 1
    assert trace["charge"][trace["stack/state"] > 0][-1] > 0.05


def test_a_critical_battery_lands_it_where_it_is_and_it_will_not_take_off_again():
    drop = fault(8, "battery", "offset", output="charge", value=-0.92)
    mission = stack(LEG, {"at": 26}, "arm", "take_off")
    trace = fly(*OUTDOORS, mission, start={"height": 10}, faults=[drop], duration=27)
    assert news(trace)[1:4] == ["failsafe: the battery is critical", "disarmed", "armed"]
    assert news(trace)[4].endswith("the battery is too low")
    assert trace["position"][-1, 0] > 10


def test_a_glitch_of_the_battery_gauge_forces_nothing():
    glitch = fault(1, "battery", "scale", output="charge", value=0, duration=0.3)
    assert not news(hover_with(glitch, duration=3))


def test_a_lost_link_returns_home():
    pilot = sticks({0: [0, 0, 0.5, 0], 1: [0, 0, 1, 0], 3: [0, 1, 0.5, 0]})
    lost, start = fault(8, "pilot/sticks", "silent"), {"state": "rest", "position": (5, 7, 0)}
    trace = fly(
        *OUTDOORS, pilot, stack("arm", "position_hold"), start=start, faults=[lost], duration=28
    )
    assert news(trace)[2:] == ["return_home: lost sticks", "disarmed"]
    assert trace["position"][:, 0].max() > 25
    assert trace["position"][-1] == approx([5, 7, 0], abs=0.5)


@pytest.mark.parametrize(("axis", "fence"), [(0, {"fence_radius": 20}), (2, {"fence_height": 20})])
def test_it_halts_at_the_fence_and_returns(axis, fence):
    goal = [[0, 0, 2], [60, 0, 2] if axis == 0 else [0, 0, 60]]
    mission = stack("arm", {"take_off": 2}, {"waypoints": {"points": goal, "speed": 4}}, **fence)
    trace = fly(*OUTDOORS, mission, start="rest", duration=35)
    assert news(trace)[-2:] == ["return_home: it has reached the fence", "disarmed"]
    assert trace["position"][:, axis].max() == approx(20, abs=0.6)
    assert trace["position"][-1] == approx([0, 0, 0], abs=0.5)


def test_a_route_that_ends_just_inside_the_fence_is_flown():
    route = {"waypoints": {"points": [[0, 0, 1], [19.5, 0, 1]], "speed": 5}}
    assert news(fly(*INDOORS, stack(route, fence_radius=20), duration=9)) == ["tracking", "hover"]


@pytest.mark.parametrize(("name", "rotor"), [("hex_s550", 0), ("hex_s550", 3), ("octo_x8", 5)])
@pytest.mark.parametrize("scalar", ["float32", "posit16"])
def test_a_heavy_hex_or_octo_lands_without_a_rotor(name, rotor, scalar):
    heavy = [{"time": 0, "mass": 1.3 * quadc.load_vehicle(name).mass}]
    dead = [fault(6, f"rotor/{rotor}", "scale", value=0)]
    components = *OUTDOORS, stack(LEG, scalar=scalar)
    trace = fly(
        *components, vehicle=name, changes=heavy, faults=dead, start={"height": 10}, duration=20
    )
    assert news(trace, "health", "failsafe") == [
        f"distrusts rotor/{rotor}",
        "failsafe: a rotor has failed",
    ]
    check_landed(trace)
    assert distance(trace)[3000:].max() < 1


def test_a_rotor_that_is_weak_at_take_off_is_made_up_for():
    weak = [fault(0, "rotor/3", "scale", value=0.7)]
    trace = quadc.Simulation("mission", vehicle="crazyflie_measured", faults=weak).run(40)
    assert not news(trace, "crash")
    check_landed(trace)


@pytest.mark.parametrize("keys", [{"center_of_mass": [0.05, -0.03, 0]}, {"mass": 2.5}])
def test_a_shifted_or_added_load_is_no_failed_rotor(keys):
    trace = hover_with(vehicle="hex_s550", changes=[{"time": 4, **keys}], duration=8)
    assert not news(trace, "health", "failsafe")


@pytest.mark.parametrize("scalar", SCALARS)
def test_in_every_type_it_outlasts_several_faults_in_turn(scalar):
    faults = [
        fault(3, "imu", "stuck", duration=0.2),
        fault(4, "gps", "silent", duration=2),
        fault(7, "barometer", "offset", value=20),
        fault(8, "magnetometer", "scale", value=[-1, -1, 1], duration=1),
        fault(10, "rotor/1", "scale", value=0.6),
    ]
    trace = quadc.Simulation("mission", controller=scalar, faults=faults).run()
    assert news(trace, "failsafe") == ["failsafe: a rotor has failed"]
    check_landed(trace, 1.5)
    assert distance(trace)[1000:].max() < 2


def check_a_fault_free_mission(seed):
    rng, names = np.random.default_rng(seed), list(bundled_multirotors())
    vehicle = quadc.load_vehicle(name := names[seed % len(names)])
    is_weak = name == "crazyflie_measured"  # its thrust is 1.3 times its weight
    world = {
        "wind": [*rng.uniform(-1, 1, 2) * (2 if is_weak else 3.5), 0],
        "turbulence": {"intensity": rng.uniform(0, 1)},
        "contact": rng.choice(["stop", "impulse"]),
    }
    mass = [{"time": 0, "mass": vehicle.mass * rng.uniform(0.8, 1.05 if is_weak else 1.3)}]
    simulation = quadc.Simulation("mission", vehicle=vehicle, seed=seed, world=world, changes=mass)
    trace = simulation.run(32 if is_weak else 22)
    assert not news(trace, "health", "failsafe", "refusal", "crash"), seed
    assert news(trace)[-1] == "disarmed", seed


@pytest.mark.parametrize("seeds", [range(12), pytest.param(range(12, 200), marks=pytest.mark.slow)])
def test_fault_free_missions_raise_no_alarm(seeds):
    for seed in seeds:
        check_a_fault_free_mission(seed)
