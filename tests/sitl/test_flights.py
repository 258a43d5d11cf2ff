"""Stand-ins fly the bridges. The judge is the simulation's own state, east-north-up."""

import math
import re

import numpy as np
import pytest

import quadc
from quadc import frames
from quadc.sitl import session
from tests.sitl import stand_ins
from tests.sitl.rules import RULES
from tests.sitl.stand_ins import HIL_GPS, HIL_SENSOR, HIL_STATE, angle_mode, factors
from tests.support import G, product, rotate, turn

AUTOPILOTS = [
    ("px4", {}),
    ("ardupilot", {}),
    ("betaflight", {}),
    ("betaflight", {"release": "4.5"}),
]
each_autopilot = pytest.mark.parametrize(
    ("name", "settings"), AUTOPILOTS, ids=["px4", "ardupilot", "betaflight", "betaflight-4.5"]
)
IDEAL = [{"use": f"sensor/{kind}", "ideal": True} for kind in ("gps", "barometer")]
TILT = math.radians(15)


def quad_x(name):
    return stand_ins.BETAFLIGHT_QUAD_X if name == "betaflight" else stand_ins.QUAD_X


def fly(rig, mixer, seconds, **demands):
    """Returns roll, pitch and heading in degrees, as a pilot counts them."""
    hover, end = rig.bridge.instructions.airframe.hover_throttle, rig.simulation.time + seconds
    reading = rig.pilot.exchange([hover] * len(mixer))
    while rig.simulation.time < end:
        reading = rig.pilot.exchange(angle_mode(reading, mixer, hover, **demands))
    roll, nose_down, yaw = np.degrees(frames.to_euler_state(rig.simulation.state())[3:6])
    return roll, -nose_down, 90 - yaw


def check_flight(rig, mixer):
    assert fly(rig, mixer, 1) == pytest.approx((0, 0, 0), abs=1)
    assert rig.simulation.state().position[2] > 0.5

    assert fly(rig, mixer, 1.2, roll=TILT, pitch=-TILT)[:2] == pytest.approx((15, -15), abs=1)
    east, north, _ = rig.simulation.state().velocity
    assert min(east, north) > 1

    before = fly(rig, mixer, 0.6)[2]
    assert fly(rig, mixer, 1, yaw_rate=1)[2] - before > 20
    assert rig.simulation.state().body_rates[2] < -0.6


@each_autopilot
def test_it_takes_off_holds_a_tilt_and_turns_right(rig, name, settings):
    check_flight(rig(name, **settings), factors(quad_x(name)))


@pytest.mark.parametrize(
    ("name", "vehicle", "frame"),
    [
        ("px4", "hex_s550", stand_ins.HEX_X),
        ("ardupilot", "octo_x8", stand_ins.X8),
        ("betaflight", "hex_s550", stand_ins.BETAFLIGHT_HEX_X),
    ],
)
def test_other_frames_fly(rig, name, vehicle, frame):
    check_flight(rig(name, vehicle), factors(frame))


@pytest.mark.parametrize("name", ["px4", "ardupilot", "betaflight"])
def test_a_vehicle_with_no_stock_frame_flies_on_the_printed_settings(rig, name):
    hubs = [(0.1, 0.2, "cw"), (-0.1, -0.11, "cw"), (-0.1, 0.11, "ccw"), (0.1, -0.2, "ccw")]
    rotors = [{"position": [-0.2, 0, 0], "spin": "cw", "axis": [1, 0, 0]}]
    rotors += [{"position": [x, y, 0], "spin": spin} for x, y, spin in hubs]
    vehicle = quadc.load_vehicle("rp1", rotors=rotors, center_of_mass=[0.001, 0, 0])
    flown = rig(name, vehicle)
    mixer = RULES[name](session.opening(flown.bridge)).mixer
    mixer /= np.abs(mixer).max(axis=0)
    if name != "betaflight":  # the others mix thrusts, which go as throttle squared
        mixer[:, 0] = np.sqrt(mixer[:, 0])
    check_flight(flown, mixer.tolist())
    assert flown.throttles[0] == 0  # the pusher


@pytest.mark.parametrize("name", ["px4", "ardupilot", "betaflight"])
@pytest.mark.parametrize("layout", ["quad_x", "quad_x_betaflight", "quad_x_flybots"])
def test_each_motor_drives_the_rotor_in_its_place(rig, name, layout):
    vehicle = quadc.load_vehicle("rp1", layout=layout)
    flown = rig(name, vehicle)
    flown.hold([0.1, 0.2, 0.3, 0.4], 2)
    for rotor, throttle in zip(vehicle.rotors, flown.throttles, strict=True):
        bearing, spin = quad_x(name)[round(10 * throttle) - 1]
        forward, left = math.cos(math.radians(bearing)), -math.sin(math.radians(bearing))
        assert rotor.position == pytest.approx((0.11 * forward, 0.11 * left, 0))
        assert rotor.spin == ("ccw" if spin == stand_ins.CCW else "cw")


@pytest.mark.parametrize(
    ("name", "line"),
    [("ardupilot", "FRAME_TYPE 3"), ("betaflight", "set yaw_motors_reversed = ON")],
)
def test_props_out_is_a_stock_frame(rig, name, line):
    rotors = [
        {"position": rotor.position, "spin": "cw" if rotor.spin == "ccw" else "ccw"}
        for rotor in quadc.load_vehicle("rp1").rotors
    ]
    flown = rig(name, quadc.load_vehicle("rp1", rotors=rotors))
    assert line in next(iter(flown.bridge.instructions.settings.values()))
    check_flight(flown, factors([(bearing, -spin) for bearing, spin in quad_x(name)]))


@each_autopilot
def test_frames_and_signs_in_flight(rig, name, settings):
    # Heading 30 degrees east of north, nose up by 20, right wing down by 10.
    yaw, nose_down, roll = np.radians([60, -20, 10])
    start = {"position": [1, 2, 30], "velocity": [4, 5, 6], "euler": [roll, nose_down, yaw]}
    scenario = {"start": start | {"body_rates": [0.1, 0.2, 0.3]}}
    flown = rig(name, scenario=scenario, **settings)
    reading = flown.pilot.exchange([0.45] * 4)
    assert np.degrees(reading.euler) == pytest.approx((10, 20, 30), abs=0.2)
    assert reading.gyro == pytest.approx((0.1, -0.2, -0.3), abs=0.01)
    assert reading.velocity == pytest.approx((5, 4, -6), abs=0.4)
    if name == "ardupilot":
        assert flown.pilot.state["position"] == pytest.approx((2, 1, -30), abs=0.03)


@each_autopilot
def test_the_accelerometer_on_a_tilted_stand(rig, name, settings):
    nose_up, right_down = 0.3, 0.2
    scenario = {"fixed": True, "start": {"height": 1, "euler": [right_down, -nose_up, 0]}}
    reading = rig(name, scenario=scenario, **settings).hold([0] * 4, 3)
    level = G * math.cos(nose_up)
    expected = (G * math.sin(nose_up), -level * math.sin(right_down), -level * math.cos(right_down))
    assert reading.accel == pytest.approx(expected, abs=0.1)


def test_px4s_other_sensors(rig):
    start = {"position": [100, 200, 10], "velocity": [3, 4, 0], "euler": [0, 0.2, 0]}
    quiet = [
        IDEAL[0],
        {"use": "sensor/barometer", "pressure": {"noise": 0.1}},
        {"use": "sensor/magnetometer", "earth": [0, 2.2e-5, -4.2e-5], "field": {"noise": 1e-9}},
    ]
    flown = rig("px4", scenario={"components": quiet, "start": start}, home=(-35, 149, 500))
    flown.pilot.sense()
    sensor, gps, truth = (flown.pilot.latest[one] for one in (HIL_SENSOR, HIL_GPS, HIL_STATE))
    to_body = product(turn((0, 0, 1), math.pi / 2), turn((0, 1, 0), -0.2)) * [1, -1, -1, -1]
    assert sensor[7:10] == pytest.approx(rotate(to_body, (0.22, 0, 0.42)), abs=1e-4)
    assert (sensor[10], sensor[12]) == pytest.approx((953.46, 510), abs=0.05)
    assert sensor[14] == 0x1BFF
    # A degree at 35 degrees is 110,941 m of latitude and 91,288 m of longitude.
    place = (1e7 * (-35 + 200 / 110_941), 1e7 * (149 + 100 / 91_288), 510_000)
    assert gps[1:4] == pytest.approx(place, abs=5)
    assert truth[8:11] == pytest.approx(place, abs=5)
    assert gps[6:12] == (500, 400, 300, 0, 3687, 3)


def test_px4s_sensors_keep_their_rates_and_can_fail(rig):
    flown = rig("px4", scenario={"components": [{"use": "sensor/gps", "rate": 5, "until": 0.5}]})
    updated, gyros = [], set()
    for _ in range(249):
        gyros.add(flown.pilot.exchange([0] * 4).gyro)
        updated.append(flown.pilot.latest[HIL_SENSOR][14])
    assert flown.pilot.clock == 996_000
    assert len(gyros) == 249  # PX4 takes repeated values for a stuck sensor
    assert [sum(bits & mask == mask for bits in updated) for mask in (0x1C0, 0x1A00)] == [100, 50]
    assert flown.pilot.counts[HIL_GPS] == 3


def test_px4_meets_the_scenarios_faults(rig):
    faults = [
        {"time": 0.2, "duration": 0.4, "part": "gps", "kind": "silent"},
        {"time": 0.5, "part": "barometer", "kind": "offset", "value": 100},
    ]
    flown, hectopascals = rig("px4", scenario={"faults": faults}), []
    for _ in range(249):
        flown.pilot.exchange([0] * 4)
        hectopascals.append(flown.pilot.latest[HIL_SENSOR][10])
    assert flown.pilot.counts[HIL_GPS] == 6
    assert hectopascals[0] - hectopascals[-1] == pytest.approx(12, abs=0.7)


def test_a_fault_that_could_not_reach_ardupilot_is_refused(rig):
    with pytest.raises(quadc.InputError, match="makes up its own gps"):
        rig("ardupilot", scenario={"faults": [{"time": 1, "part": "gps", "kind": "stuck"}]})


def test_px4s_gyro_stays_within_its_16_bits(rig):
    flown = rig("px4", scenario={"start": {"height": 9, "body_rates": [50, 0, 0]}})
    assert 1990 < math.degrees(flown.pilot.sense().gyro[0]) < 2000


def test_ardupilots_reply_suits_its_parser(rig):
    scenario = {"world": {"wind": [3, 0, 0]}, "start": {"height": 2}}
    flown = rig("ardupilot", "racer_5in", scenario | {"components": ["sensor/rangefinder"]})
    assert flown.hold([0.2] * 4, 20).time == pytest.approx(20 / 400)
    text, state = flown.pilot.text, flown.pilot.state
    assert re.fullmatch(r"\n\{\S+\}\n", text)
    assert text.index("velocity") < text.index("velocity_wind")
    assert state["velocity_wind"] == [0, 3, 0]
    assert state["rng_1"] == pytest.approx(2, abs=0.05)
    assert 22 < state["battery"]["voltage"] < 25.2


@pytest.mark.parametrize(("release", "sense"), [("2025.12", 1), ("2026.6", -1)])
def test_betaflights_place_and_pressure(rig, release, sense):
    scenario = {"components": IDEAL, "start": {"height": 10, "velocity": [9, 11, 0]}}
    flown = rig("betaflight", scenario=scenario, release=release, home=(-35, 149, 500))
    flown.hold([0.452] * 4, 50)
    longitude, latitude, altitude, pressure = flown.pilot.state[14:]
    moved = ((longitude - 149) * 91_288, (latitude + 35) * 110_941)
    assert moved == pytest.approx((0.9 * sense, 1.1 * sense), abs=0.03)
    assert (altitude, pressure) == pytest.approx((510, 95_346), abs=2)


def test_a_scenario_keeps_its_wind_and_loses_its_controller(rig):
    scenario = {"world": {"wind": [5, 0, 0]}, "components": ["controller/hover_thrust"]}
    with pytest.warns(UserWarning, match="takes the place of controller/hover_thrust"):
        flown = rig("ardupilot", quadc.load_vehicle("rp1", drag_linear=0.3), scenario)
    fly(flown, factors(stand_ins.QUAD_X), 1)
    assert flown.simulation.state().velocity[0] > 0.8
