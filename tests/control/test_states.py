"""Requests, refusals and failsafes, and the stack used alone."""

import numpy as np
import pytest

import quadc
from tests.control.flights import (
    INDOORS,
    OUTDOORS,
    distance,
    landing_speed,
    news,
    stack,
    sticks,
    tilt,
)
from tests.simulation.helpers import fly, use
from tests.support import SCALARS, G

approx = pytest.approx


@pytest.mark.parametrize(
    ("components", "mission", "words"),
    [
        (INDOORS, ["take_off"], "'take_off' is refused in the state disarmed: it is not armed"),
        (INDOORS, [{"at": 0.1}, "arm"], "half a second of stillness"),
        (INDOORS, ["arm", "arm"], "already armed"),
        (INDOORS, ["arm", "land"], "it has not taken off"),
        (INDOORS, ["arm", {"waypoints": [[0, 0, 1]]}], "'track' is refused"),
        (INDOORS, ["arm", {"take_off": -1}], "the climb must be"),
        (
            INDOORS,
            ["arm", "take_off", "disarm"],
            "'disarm' is refused in the state hover: it is in flight",
        ),
        (INDOORS, ["arm", "take_off", "take_off"], "it is in flight"),
        (INDOORS, ["arm", "emergency_stop", "arm"], "must be disarmed first"),
        (["sensor/imu"], ["arm", "take_off"], "no position"),
        (["sensor/imu", "sensor/gps"], ["arm", "take_off"], "GPS with a magnetometer"),
        ([use("sensor/imu", until=0.1)], ["arm"], "a sensor is silent"),
        (["sensor/imu", sticks({0: [0, 0, 0.5, 0]})], ["arm", "acro"], "throttle is not low"),
        (
            ["sensor/imu", sticks({0: 0}, size=4, until=0.1)],
            ["arm", {"wait": 1}, "acro"],
            "no sticks",
        ),
    ],
)
def test_an_illegal_transition_is_refused_with_its_reason(components, mission, words):
    trace = fly(*components, stack(*mission), start="rest", duration=6)
    (refusal,) = (event for event in trace.events if event.kind == "refusal")
    row = round(refusal.time * 1000)
    assert words in refusal.detail
    assert trace["stack/state"][row] == trace["stack/state"][row - 1]


def test_it_does_not_arm_on_its_side():
    trace = fly(*INDOORS, stack("arm"), start={"state": "rest", "euler": (2, 0, 0)}, duration=6)
    assert "tilted" in news(trace, "refusal")[0]
    assert not trace["cmd/throttle"].any()


def test_an_emergency_stop_cuts_the_motors_at_once_and_a_second_flight_can_follow():
    mission = ["arm", {"take_off": 0.3}, "emergency_stop", {"wait": 1}, "disarm", "arm", "take_off"]
    trace = fly(*INDOORS, stack(*mission), start="rest", duration=7)
    assert not trace["cmd/throttle"][trace["stack/state"] == 6].any()
    assert news(trace)[3:] == ["emergency_stop", "disarmed", "armed", "take_off", "hover"]
    assert trace["position"][-1, 2] == approx(1, abs=0.02)


@pytest.mark.parametrize("fault", [np.nan, np.inf, 1e3])
def test_one_bad_sample_is_ignored_and_many_are_a_failsafe(fault):
    def position(time, signals):
        is_bad = abs(time - 1) < 0.001 or time > 2
        return signals["position"] + (fault if is_bad else 0)

    def camera(name, size, function):
        return use(
            "controller/callback", signal=f"mocap/{name}", size=size, function=function, rate=100
        )

    components = camera("position", 3, position), camera("attitude", 4, lambda _, s: s["attitude"])
    trace = fly("sensor/imu", *components, stack(), duration=11)
    assert np.abs(trace["position"][:2400] - [0, 0, 1]).max() < 0.02
    assert news(trace) == ["failsafe: lost mocap", "disarmed"]
    assert landing_speed(trace) < 1


@pytest.mark.parametrize(
    "keys",
    [
        {"vehicle": {"base": "rp1", "mass": 5.5}},
        {"vehicle": "whoop", "world": {"wind": (12, 0, 0)}},
    ],
)
def test_a_place_that_cannot_be_reached_is_a_failsafe(keys):
    trace = fly(*INDOORS, stack("arm", {"take_off": 2}), start="rest", duration=15, **keys)
    assert news(trace) == ["armed", "take_off", "failsafe: no nearer to its goal", "disarmed"]


def test_a_route_is_not_done_until_the_vehicle_is_there():
    dash = {"waypoints": {"points": [[0, 0, 1], [40, 0, 1]], "speed": 9}}
    trace = fly(stack(dash, "land", truth=True), vehicle="whoop", duration=18)
    assert distance(trace).max() > 5
    assert news(trace) == ["tracking", "hover", "land", "armed"]
    assert trace["position"][-1] == approx([40, 0, 0], abs=0.02)


def test_a_start_in_flight_with_no_imu_stops_the_motors(rp1):
    alone, state = quadc.FlightStack(rp1, in_flight=True), quadc.Model(rp1).hover()
    powered = [alone.update(state=state).any() for _ in range(510)]
    assert (sum(powered), alone.state, alone.faults) == (500, "emergency_stop", ("imu",))


def test_each_part_of_a_reading_has_its_own_size(rp1):
    with pytest.raises(quadc.InputError, match="mocap's position must be 3 numbers"):
        quadc.FlightStack(rp1).update(mocap=((1, 0, 0, 0), (0, 0, 1)))


def test_losing_the_imu_for_a_second_stops_the_motors():
    trace = fly(
        use("sensor/imu", until=1), "sensor/mocap", stack(), start={"height": 9}, duration=2.2
    )
    assert news(trace) == ["emergency_stop: lost imu"]
    assert trace["cmd/throttle"][:1998].all()
    assert not trace["cmd/throttle"][2002:].any()


@pytest.mark.parametrize("sensors", [INDOORS, ("sensor/imu", "sensor/barometer"), ("sensor/imu",)])
def test_lost_sticks_level_it_and_land_it(sensors):
    pilot = sticks({0: [0.4, 0, 0.45, 0]}, until=0.3)
    trace = fly(*sensors, pilot, stack("angle"), start={"height": 2}, duration=12)
    response = "return_home" if sensors == INDOORS else "failsafe"
    assert news(trace) == ["angle", f"{response}: lost sticks", "disarmed"]
    assert tilt(trace)[-1] < 8
    assert landing_speed(trace) < (1 if len(sensors) > 1 else 3)


def test_a_manual_pilot_flies_on_without_gps_and_takes_over_from_a_failsafe():
    sensors = [use(name, until=0.5) if name == "sensor/gps" else name for name in OUTDOORS]
    mission = stack({"at": 1.5}, "angle", {"at": 2}, "hover", coast_time=0.5)
    trace = fly(*sensors, sticks({0: [0, 0, 0.46, 0]}), mission, start={"height": 9}, duration=3)
    assert news(trace)[:2] == ["failsafe: lost gps", "angle"]
    assert "it has no position" in news(trace)[2]


def test_a_program_can_make_requests():
    simulation = quadc.Simulation("closed_loop_hover")
    simulation.request("land")
    assert news(simulation.run(4)) == ["land", "armed"]
    with pytest.raises(quadc.InputError, match="Did you mean 'take_off'"):
        simulation.request("takeoff")
    with pytest.raises(quadc.InputError, match="no controller/flight_stack"):
        quadc.Simulation("hover").request("arm")


@pytest.mark.parametrize("scalar", SCALARS)
def test_alone_it_has_the_bits_of_the_component(rp1, scalar):
    points = [[0, 0, 1.2], [0.2, 0, 1]]
    mission = stack({"at": 0.01}, {"minimum_snap": points}, scalar=scalar)
    trace = fly("sensor/imu", "sensor/mocap", mission, duration=1)
    alone = quadc.FlightStack(rp1, scalar, in_flight=True)
    for row in range(0, 1000, 2):
        readings = {"imu": (trace["imu/gyro"][row], trace["imu/accel"][row])}
        if row % 10 == 0:
            readings["mocap"] = (trace["mocap/position"][row], trace["mocap/attitude"][row])
        if row == 10:
            alone.request("track", quadc.Route.minimum_snap(points))
        assert np.array_equal(alone.update(**readings), trace["cmd/throttle"][row])
    assert (alone.state, alone.refusal, alone.faults) == ("tracking", None, ())
    assert np.array_equal(alone.estimate["position"], trace["estimate/position"][998])
    assert alone.setpoint["thrust"] == trace["setpoint/thrust"][998]


@pytest.mark.parametrize("scalar", SCALARS)
def test_no_input_takes_a_throttle_out_of_range(rng, scalar):
    sizes = {"imu": 6, "barometer": 1, "magnetometer": 3, "gps": 6, "battery": 2, "sticks": 4}
    sizes["setpoint"] = 10
    requests = [
        "arm",
        "disarm",
        "take_off",
        "hover",
        "land",
        "acro",
        "angle",
        "position_hold",
        "rates",
        "offboard",
        "return_home",
    ]
    junk, powered = [0, 0.1, -1, 1, G, 150, -999, 9e4, 1e30, np.nan, -np.inf], 0
    for _ in range(40):
        controller = quadc.FlightStack(quadc.load_vehicle("whoop"), scalar, in_flight=True)
        for _ in range(100):
            controller.request(rng.choice(requests))
            throttles = controller.update(
                **{k: rng.choice(junk[: rng.integers(3, 12)], n) for k, n in sizes.items()}
            )
            assert ((throttles >= 0) & (throttles <= 1)).all()
            powered += throttles.any()
    assert powered > (50 if scalar == "float16" else 1000)  # it stops at its first overflow


def test_each_gain_can_be_overridden_and_the_others_follow(rp1):
    derived = quadc.FlightStack(rp1).settings
    for name, value in derived.items():
        other = not value if isinstance(value, bool) else np.multiply(value, 0.5) + 0.01
        assert quadc.FlightStack(rp1, **{name: other}).settings[name] == approx(other, rel=1e-4)
    assert quadc.FlightStack(rp1, tilt_p=3).settings["position_p"] < derived["position_p"] / 2
    slow = quadc.load_vehicle(rp1, command_delay=0.02)
    assert quadc.FlightStack(slow).settings["rate_p"][0] < derived["rate_p"][0] / 3


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"rate_kp": 1}, "Did you mean 'rate_p'"),
        ({"rate_p": [1, 2]}, "must be 3 numbers"),
        ({"max_angle": 55}, "80 degrees"),
        ({"notch": 300}, "below half the rate"),
        ({"air_mode": 1}, "True or False"),
        ({"tilt_p": np.nan}, "must be finite"),
    ],
)
def test_a_bad_setting_is_named(rp1, settings, words):
    with pytest.raises(quadc.InputError, match=words):
        quadc.FlightStack(rp1, **settings)


STACK = "components:\n- use: controller/flight_stack\n  truth: true\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("components:\n- controller/flight_stack", 2, "needs a sensor/imu"),
        ("controller: firmware", 1, "no vehicle has a controller/flight_stack"),
        (STACK + "  max_tilt: 30", 4, "80 degrees"),
        (STACK + "  mission:\n  - arm\n  - takeoff: 2", 6, "Did you mean 'take_off'"),
        (STACK + "  mission:\n  - land: 2", 5, "takes no value"),
        (STACK + "  mission:\n  - acro", 5, "nothing publishes the signal 'pilot/sticks'"),
        (STACK + "  mission:\n  - at: 2\n  - land\n  - at: 1", 7, "out of order"),
        (STACK + "  mission:\n  - waypoints:\n    - [0, 0, 1]\n    - [0, 1]", 7, "[x, y, z]"),
        (STACK + "  mission:\n  - circle:\n      radus: 1", 6, "Did you mean 'radius'"),
        (STACK + "  mission:\n  - wait: 1e10", 5, "from 0 to 1e+09 s"),
        (
            STACK + "  mission:\n  - circle: {center: [0, 0, 1], radius: 1, period: 5}\n  - land",
            6,
            "'land' would never begin",
        ),
        (STACK + "  mission:\n  - circle", 5, "needs settings"),
        (STACK + "  mission:\n  - circle:\n    radius: 1", 5, "indented"),
        (
            STACK + "vehicle: {base: rp1, rotors: [{position: [0, 0, 0], spin: cw}]}\nstart: rest",
            2,
            "cannot control",
        ),
    ],
)
def test_a_fault_in_a_file_gets_its_line(text, line, words, tmp_path):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(quadc.InputError) as raised:
        quadc.Simulation(tmp_path / "s.yaml")
    assert f"s.yaml:{line}: " in str(raised.value)
    assert words in str(raised.value)


def test_a_mission_does_not_launch_again_after_a_failsafe():
    mission = stack("arm", "take_off", "land", "disarm", "arm", "take_off", truth=True)
    trace = fly(mission, vehicle={"base": "rp1", "mass": 5.5}, start="rest", duration=25)
    assert news(trace) == ["armed", "take_off", "failsafe: no nearer to its goal", "disarmed"]


def test_a_steep_start_in_flight_is_refused_on_gps():
    with pytest.raises(quadc.InputError, match="tilted by 34 degrees"):
        fly(*OUTDOORS, stack(), start={"height": 30, "euler": [0.6, 0, 1]})
