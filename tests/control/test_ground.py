"""Knowing whether it is on the ground: landings, take-offs and crashes."""

import numpy as np
import pytest

import quadc
from tests.control.flights import INDOORS, OUTDOORS, motors_stop_in_the_air, news, stack, sticks
from tests.simulation.helpers import fly, use

approx = pytest.approx
CONTACTS = pytest.mark.parametrize("contact", ["stop", "impulse"])
CRASHED = "disarmed: it is upside down, or held fast"


def time_of(trace, detail):
    return next(event.time for event in trace.events if event.detail == detail)


@pytest.mark.parametrize("updraft", [4, 6, 7, 9])
def test_an_updraft_is_not_the_ground(updraft):
    world = {"gusts": [{"velocity": [0, 0, updraft], "start": 5, "duration": 8}]}
    mission = stack({"wait": 3}, "land")
    trace = fly(*OUTDOORS, mission, vehicle="whoop", start={"height": 60}, world=world, duration=16)
    assert news(trace) == ["land"]
    assert trace["velocity"][:, 2].min() > -2.5


@pytest.mark.parametrize("seed", [7, 22, 28])
def test_nor_is_severe_turbulence_for_a_sluggish_vehicle(seed):
    body = {"mass": 0.65, "inertia": "estimate", "arm_length": 0.11, "drag_linear": 0.65}
    rotors = {"max_thrust": 12, "thrust_coefficient": 1.5e-6, "torque_coefficient": 0.016}
    vehicle = (
        body | rotors | {"motor_time_constant": 0.03, "drag_quadratic": 0.01, "command_delay": 0.03}
    )
    world = {"wind": [3, 0, 0], "turbulence": {"intensity": 3, "length_scale": 5}}
    mission = stack("arm", {"take_off": 15}, {"at": 12}, "land", "disarm")
    trace = fly(
        *OUTDOORS[:4], mission, vehicle=vehicle, world=world, seed=seed, start="rest", duration=32
    )
    assert trace["position"][trace["stack/state"] <= 1, 2].max() < 0.1


@CONTACTS
@pytest.mark.parametrize(("land_speed", "height"), [(0.03, 0.3), (0.7, 1), (2.5, 5)])
def test_it_lands_on_a_roof_at_any_speed(contact, land_speed, height):
    world = {"contact": contact, "boxes": [{"center": [0, 0, 1], "size": [8, 8, 2]}]}
    start, mission = {"position": (0, 0, 2 + height)}, stack("land", land_speed=land_speed)
    trace = fly(*INDOORS, mission, start=start, world=world, duration=14)
    assert news(trace) == ["land", "armed"]
    down = trace["time"][np.argmax(trace["position"][:, 2] < trace["position"][-1, 2] + 0.002)]
    assert 0 < time_of(trace, "armed") - down < 2.5


@CONTACTS
@pytest.mark.parametrize("mode", ["acro", "angle"])
def test_a_link_lost_after_a_landing_disarms_at_idle(contact, mode):
    hop = {0: [0, 0, 0, 0], 1.5: [0, 0, 0.266, 0], 2: [0, 0, 0.236, 0], 4: [0, 0, 0, 0]}
    keys = {"vehicle": "freestyle_5in", "start": "rest", "world": {"contact": contact}}
    trace = fly("sensor/imu", sticks(hop, until=8), stack("arm", mode), **keys, duration=10)
    assert trace["position"][:, 2].max() > 0.1
    assert news(trace)[-1] == "disarmed: lost sticks"
    assert trace["rotor_thrusts"][7000:].sum(axis=1).max() < 0.05 * 0.68 * 9.81


@pytest.mark.parametrize("attitude", [(1, 0, 0, 0), (0, 1, 0, 0)])
def test_a_steady_fall_with_the_throttle_cut_is_no_landing(attitude):
    components = "sensor/imu", sticks({0: [0, 0, 0, 0]}), stack({"at": 0}, "acro")
    trace = fly(
        *components, vehicle="whoop", start={"height": 99, "attitude": attitude}, duration=9
    )
    assert abs(trace["acceleration"][-1, 2]) < 1
    assert news(trace) == ["acro"]
    assert not motors_stop_in_the_air(trace)


@pytest.mark.parametrize(
    ("vehicle", "slope"), [("rp1", 40), ("dji_matrice", 15), ("dji_matrice", 25)]
)
def test_it_takes_off_from_a_slope(vehicle, slope):
    start = {"state": "rest", "euler": (np.radians(slope), 0, 0)}
    trace = fly(*INDOORS, stack("arm", {"take_off": 2}), vehicle=vehicle, start=start, duration=6)
    assert trace["position"][-1] == approx([0, 0, 2], abs=0.05)


def test_a_pilot_takes_off_from_a_slope_in_angle_mode():
    pilot, start = (
        sticks({0: [0, 0, 0, 0], 1: [0, 0, 0.78, 0]}),
        {"state": "rest", "euler": (0.4, 0, 0)},
    )
    trace = fly(
        "sensor/imu", pilot, stack("arm", "angle"), vehicle="dji_matrice", start=start, duration=3
    )
    assert trace["position"][-1, 2] > 2


@CONTACTS
@pytest.mark.parametrize("mission", [[], [{"at": 0}, "acro"], [{"at": 0}, "angle"]])
def test_upside_down_on_the_ground_it_disarms(contact, mission):
    start, pilot = {"height": 0.2, "attitude": (0, 1, 0, 0)}, sticks({0: [0, 0, 0.6, 0]})
    keys = {"vehicle": "dji_matrice", "start": start, "world": {"contact": contact}}
    trace = fly(*INDOORS, pilot, stack(*mission), **keys, duration=4)
    assert time_of(trace, CRASHED) < 3


@CONTACTS
def test_against_a_wall_it_gives_up_within_three_seconds(contact):
    world = {"contact": contact, "boxes": [{"center": [3, 0, 2], "size": [0.5, 10, 4]}]}
    trace = fly(*INDOORS, stack({"waypoints": [[0, 0, 1], [8, 0, 1]]}), world=world, duration=9)
    first = next(event for event in trace.events if event.kind == "failsafe")
    assert first.detail == (CRASHED if contact == "stop" else "failsafe: no nearer to its goal")
    assert first.time - trace["time"][np.argmax(trace["position"][:, 0] > 2.5)] < 3
    assert not trace["cmd/throttle"][-1].any()


def test_a_true_state_is_believed_over_an_accelerometer_that_always_reads_gravity(rp1):
    model, alone = quadc.Model(rp1), quadc.FlightStack(rp1, in_flight=True)
    state, fastest = model.hover((0, 0, 3)), 0
    for tick in range(4000):
        if tick == 10:
            alone.request("land")
        throttles = alone.update(imu=(state.body_rates, (0, 0, rp1.gravity)), state=state)
        state = model.step(state, throttles, 0.002, kind="throttle")
        fastest = max(fastest, -state.velocity[2])
    assert (alone.state, state.position[2], fastest < 1) == ("armed", 0, True)


def test_sensors_with_no_noise_are_not_taken_for_stuck_at_rest():
    sensors = ["sensor/imu", *(use(name, ideal=True) for name in OUTDOORS[1:])]
    mission = stack("land", "disarm", {"wait": 2}, "arm", "take_off")
    trace = fly(*sensors, mission, duration=10)
    assert not news(trace, "health", "failsafe", "refusal")
    assert trace["position"][-1, 2] == approx(1, abs=0.1)


def test_a_vehicle_of_500_kg_with_slow_motors_flies_the_mission():
    body = {"mass": 500, "inertia": [300, 300, 550], "arm_length": 2, "battery_capacity": 2e8}
    rotors = {"thrust_coefficient": 0.08, "torque_coefficient": 0.08, "max_thrust": 2500}
    trace = quadc.Simulation("mission", vehicle=body | rotors | {"motor_time_constant": 0.25}).run(
        30
    )
    assert news(trace)[-4:] == ["hover", "land", "armed", "disarmed"]
    for point in [(3, 0, 2), (3, 3, 3), (0, 3, 2), (0, 0, 1.5)]:
        assert np.linalg.norm(trace["position"] - point, axis=1).min() < 0.5
