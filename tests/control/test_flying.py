"""The whole stack in closed loop, on every bundled vehicle."""

import numpy as np
import pytest

import quadc
from quadc.model.performance import performance_of
from quadc.vehicle import bundled_multirotors, hover_imbalance
from tests.control.flights import (
    FPV,
    INDOORS,
    OUTDOORS,
    distance,
    landing_speed,
    news,
    rates,
    rms_after,
    stack,
    sticks,
    tilt,
)
from tests.simulation.helpers import fly, high, use
from tests.support import SCALARS, G, random_effects, random_vehicle

approx = pytest.approx
MISSION = ["armed", "take_off", "hover", "tracking", "hover", "land", "armed", "disarmed"]
WEAK = "crazyflie_measured"  # thrust of 1.3 times its weight, from slow motors
WAYPOINTS = [(3, 0, 2), (3, 3, 3), (0, 3, 2), (0, 0, 1.5)]


def check_mission(trace):
    assert news(trace) == MISSION
    for point in WAYPOINTS:
        assert np.linalg.norm(trace["position"] - point, axis=1).min() < 0.5
    assert np.linalg.norm(trace["position"][-1, :2]) < 0.5
    assert np.abs(trace["velocity"][-1]).max() == trace["cmd/throttle"][-1].max() == 0
    assert tilt(trace).max() < 30


@pytest.mark.parametrize("vehicle", bundled_multirotors())
def test_the_mission_on_every_vehicle(vehicle):
    for seed in range(3):
        trace = quadc.Simulation("mission", vehicle=vehicle, seed=seed).run(
            30 if vehicle == WEAK else 20
        )
        check_mission(trace)
        assert landing_speed(trace) < 1


@pytest.mark.parametrize("scalar", SCALARS)
def test_the_mission_in_every_type_on_springy_ground_in_wind(scalar):
    world = {"contact": "impulse", "wind": (3, -1, 0), "turbulence": {"intensity": 0.5}}
    check_mission(
        quadc.Simulation("mission", vehicle="dji_mini", controller=scalar, world=world).run()
    )


@pytest.mark.parametrize("make", [random_vehicle, random_effects])
def test_a_new_vehicle_flies_with_no_tuning(rng, make):
    flown = 0
    while flown < 6:
        vehicle = make(rng, int(rng.choice([4, 6, 8])), battery_capacity=1e7)
        if hover_imbalance(vehicle) or (vehicle.hover_speed / vehicle.max_speed).max() > 0.75:
            continue
        components = [*INDOORS, stack({"waypoints": [[1, 0, 6], [1, 1, 5]]})]
        trace = fly(*components, vehicle=vehicle, start={"height": 5}, duration=12)
        assert trace["position"][-1] == approx([1, 1, 5], abs=0.02)
        flown += 1


@pytest.mark.parametrize("sensors", [INDOORS, OUTDOORS])
def test_a_mission_on_the_moon(sensors):
    mission = stack("arm", {"take_off": 2}, {"waypoints": [[3, 0, 2]]}, "land", "disarm")
    trace = fly(*sensors, mission, start="rest", world={"gravity": 1.62}, duration=20)
    assert news(trace) == MISSION
    assert trace["position"][:, 2].max() < 2.4
    assert trace["position"][-1] == approx([3, 0, 0], abs=0.2)


def test_a_high_take_off_climbs_at_the_climb_speed():
    trace = fly(*INDOORS, stack("arm", {"take_off": 20}), start="rest", duration=12)
    assert trace["velocity"][2000:10_000, 2] == approx(2, abs=0.05)
    assert news(trace)[-1] == "hover"


def test_a_fast_vehicle_stops_sinking_before_it_has_halted():
    trace = fly(stack(truth=True), start={"height": 10, "velocity": (25, 0, -3)}, duration=9)
    assert trace["position"][:, 2].min() > 8.3
    assert np.abs(trace["velocity"][-1]).max() < 0.01


@pytest.mark.parametrize("start", [{"euler": (0.35, 0, 0)}, {"euler": (0, 0.43, 0)}])
def test_a_tilted_start_in_flight_on_gps(start):
    trace = fly(*OUTDOORS, stack(), start={"height": 30, **start}, duration=6)
    assert not news(trace)
    assert distance(trace, "estimate/attitude", "attitude")[4000:].max() < np.radians(2) / 2
    assert np.linalg.norm(trace["position"] - [0, 0, 30], axis=1).max() < 2.5


@pytest.mark.parametrize("scalar", SCALARS)
@pytest.mark.parametrize("rate", [500, 4000])
def test_it_halts_in_every_type(scalar, rate):
    rate = min(rate, 2000) if scalar == "fixed32" else rate  # which ends at 2,048
    controller = stack(truth=True, scalar=scalar, rate=rate)
    trace = fly(controller, start={"velocity": (5, 0, 0)}, dt=0.00025, duration=5)
    assert not trace["setpoint/velocity"][-1].any()
    assert trace["position"][-1] == approx([3.7, 0, 1], abs=0.3)


def test_the_figure_of_eight():
    trace = quadc.Simulation("figure_eight").run()
    angle = 2 * np.pi * (trace["time"] - 0.002) / 6
    eight = np.column_stack([2 * np.sin(angle), np.sin(2 * angle), np.full_like(angle, 2)])
    assert trace["setpoint/position"][6000:-1:2] == approx(eight[6000:-1:2], abs=1e-5)
    assert rms_after(6, trace) < 0.01


@pytest.mark.parametrize("vehicle", ["freestyle_5in", "whoop", {"base": "rp1", "drag_linear": 0.3}])
def test_the_figure_of_eight_in_wind_on_motion_capture(vehicle):
    assert rms_after(6, quadc.Simulation("figure_eight_in_wind", vehicle=vehicle).run()) < 0.1


def test_a_minute_of_hover():
    assert np.abs(quadc.Simulation("closed_loop_hover").run()["position"] - [0, 0, 1]).max() < 0.01


def test_a_hundred_times_the_gyro_noise_makes_a_worse_flight():
    def wobble(noise):
        imu = use("sensor/imu", gyro={"noise": noise})
        return fly(imu, "sensor/mocap", stack(), duration=5)["body_rates"].std()

    assert wobble(0.2) > 3 * wobble(0.002)


@pytest.mark.parametrize("vehicle", FPV)
@pytest.mark.parametrize("axis", [0, 1])
def test_a_step_of_200_degrees_a_second(vehicle, axis):
    hover = performance_of(quadc.load_vehicle(vehicle)).hover_throttle
    pilot = sticks({0: [0, 0, hover, 0], 0.3: [-(axis == 0), -(axis == 1), hover, 0]})
    controller = stack("acro", center_rate_deg=200, max_rate_deg=200)
    trace = fly(
        "sensor/imu",
        "sensor/battery",
        pilot,
        controller,
        vehicle=vehicle,
        start=high(),
        duration=0.8,
    )
    share = -np.degrees(trace["body_rates"][300:, axis]) / 200
    assert 0 < np.argmax(share > 0.9) < 50  # ms from the step
    assert share.max() < 1.05
    assert share[-1] == approx(1, abs=0.02)


@pytest.mark.parametrize("vehicle", bundled_multirotors())
@pytest.mark.parametrize("attitude", [(0, 1, 0, 0), (0, 0, 1, 0), (0.02, -0.6, 0.8, 0)])
def test_every_vehicle_recovers_from_upside_down(vehicle, attitude):
    start = {"height": 10, "attitude": attitude}
    trace = fly(
        *INDOORS, stack(), vehicle=vehicle, start=start, duration=14 if vehicle == WEAK else 6
    )
    assert trace["position"][:, 2].min() > (4 if vehicle == WEAK else 8)
    assert trace["position"][-1] == approx([0, 0, 10], abs=0.03)


@pytest.mark.parametrize("mass", [0.7, 1.3])
def test_a_change_of_mass_in_flight(mass):
    trace = fly(*INDOORS, stack(), changes=[{"time": 1, "mass": mass}], duration=6)
    assert 0.05 < distance(trace).max() < 0.25
    assert distance(trace)[-1] < 0.01


def test_the_integral_takes_out_a_steady_torque_and_does_not_wind_up():
    twist = use("force/schedule", frame="body", at={0: {"torque": [0.2, -0.1, 0.02]}})
    pilot = rates({0: [G, 0, 0, 0], 3: [G, 0, 0, 60], 3.3: [G, 0, 0, 0]})
    trace = fly(twist, pilot, stack("rates", truth=True), start=high(height=500), duration=6)
    assert np.abs(trace["body_rates"][2900]).max() < 0.01
    assert trace["body_rates"][3300, 2] < 30
    assert trace["body_rates"][3300:, 2].min() > -1


@pytest.mark.parametrize(
    ("vehicle", "used"),
    [("racer_5in", 0.8 * 1e5), ({"base": "rp1", "battery_sag": 0.3}, 1e5)],
)
def test_sag_compensation_keeps_the_thrust_of_a_tired_battery(vehicle, used):
    def thrust(**settings):
        components = (
            "sensor/imu",
            "sensor/battery",
            rates({0: [15, 0, 0, 0]}),
            stack("rates", **settings),
        )
        trace = fly(*components, vehicle=vehicle, start=high(energy_used=used), duration=0.5)
        return trace["rotor_thrusts"][-1].sum()

    assert thrust() == approx(15, rel=0.01)
    assert thrust(sag_compensation=False) < 13


def test_the_thrust_limit_follows_the_battery_keeps_the_height_and_can_still_brake():
    def run(used):
        dash = {"points": [[0, 0, 100], [20, 0, 100]], "speed": 8, "acceleration": 9}
        start = high(energy_used=used, rotor_speeds=f"{1 + used / 1e5} hover")
        vehicle = {"base": "rp1", "battery_sag": 0.75}
        controller = stack({"waypoints": dash}, truth=True, low_battery=0)
        return fly(controller, vehicle=vehicle, start=start, duration=11)

    full, empty = run(0), run(1e5)
    assert tilt(full).max() == approx(40, abs=1.5)
    assert tilt(empty).max() == approx(np.degrees(np.arccos(G / (0.9 * 12))), abs=3)
    assert empty["position"][:, 2].min() > 99.9
    assert empty["position"][-1] == approx([20, 0, 100], abs=0.01)


@pytest.mark.parametrize(("frequency", "notch"), [(90, 90), (90, 0), (30, 90), (200, 0)])
def test_the_gyros_filters_against_their_transfer_functions(rp1, frequency, notch):
    """With only a proportional gain, the mixer's roll is the filtered gyro."""
    gains = {
        "rate_p": 1,
        "rate_i": 0,
        "rate_d": 0,
        "notch": notch,
        "notch_width": 40,
        "gyro_lowpass": 100,
    }
    controller = quadc.FlightStack(rp1, "float64", in_flight=True, rate=1000, **gains)
    controller.request("rates")
    wave, state = np.exp(2j * np.pi * frequency * np.arange(600) / 1000), quadc.Model(rp1).hover()
    throttles = np.array(
        [
            controller.update(imu=(x, 0, 0, 0, 0, G), sticks=(G, 0, 0, 0), state=state)
            for x in wave.real
        ]
    )
    roll = 12 * throttles**2 @ [-1, 1, 1, -1] * 0.11 / np.sqrt(2) / 0.003
    measured = -2 * np.mean((roll / wave)[400:])

    z, pull = np.exp(2j * np.pi * frequency / 1000), 1 - np.exp(-2 * np.pi * 0.1)
    expected = pull / (1 - (1 - pull) / z)
    if notch:  # the analogue notch, through the bilinear transform
        s, centre = (z - 1) / (z + 1), np.tan(np.pi * notch / 1000)
        expected *= (s**2 + centre**2) / (
            s**2 + np.tan(np.pi * 0.04) * (1 + centre**2) * s + centre**2
        )
    assert measured == approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("expo", "table"), [(0, [13, 55, 185, 390, 670]), (0.5, [10, 36.32, 114.69, 274.64, 670])]
)
def test_betaflights_actual_rates(expo, table):
    deflections = [0.1, 0.25, 0.5, 0.75, 1]
    pilot = sticks({i / 100: [x, -x, 0.4, x] for i, x in enumerate(deflections)})
    trace = fly(pilot, stack("acro", truth=True, expo=expo), start=high())
    assert np.degrees(trace["setpoint/body_rates"][8:50:10]) == approx(
        np.outer(table, [1, -1, -1]), abs=0.01
    )


@pytest.mark.parametrize(("roll", "pitch", "degrees"), [(1, 0, 55), (0, -0.5, 27.5), (-1, 1, 55)])
def test_angle_mode_leans_from_the_heading_and_levels_again(roll, pitch, degrees):
    pilot = sticks({0: [roll, pitch, 0.5, 0], 1: [0, 0, 0.5, 0]})
    trace = fly(pilot, stack("angle", truth=True), start=high(euler=(0, 0, np.pi / 2)), duration=2)
    assert tilt(trace)[[1000, 2000]] == approx([degrees, 0], abs=0.1)
    assert tilt(trace).max() < degrees + 1
    east, north, _ = trace["acceleration"][900]  # it faces north
    assert np.angle((north + 1j * east) / (pitch + 1j * roll)) == approx(0, abs=0.01)


@pytest.mark.parametrize("vehicle", ["rp1", "whoop", "octo_x8"])
def test_position_hold_takes_off_flies_at_the_sticks_velocity_halts_and_lands(vehicle):
    centre = [0.02, -0.02, 0.51, 0]
    pilot = sticks({0: centre, 1: [0, 0, 1, 0], 3: [1, 0, 0.5, 0], 7: centre, 12: [0, 0, 0.2, 1]})
    trace = fly(
        *INDOORS, pilot, stack("arm", "position_hold"), vehicle=vehicle, start="rest", duration=20
    )
    assert trace["position"][1000, 2] == 0
    assert trace["velocity"][[2900, 6900]] == approx(np.array([[0, 0, 2], [0, -5, 0]]), abs=0.1)
    assert np.ptp(trace["position"][10_500:12_000], axis=0).max() < 0.02
    assert tilt(trace).max() < 41
    assert trace["body_rates"][14_000, 2] < -0.5
    assert (trace["position"][-1, 2], trace["cmd/throttle"][-1].max() < 0.1) == (0, True)


def test_the_estimator_learns_the_gyros_bias_in_flight_and_keeps_up():
    imu = use("sensor/imu", gyro={"bias": 0.02})
    circle = {"circle": {"center": [0, 0, 20], "radius": 4, "period": 7}}
    compass = use("sensor/magnetometer", earth=[1e-5, 2e-5, -4e-5])
    sensors = imu, "sensor/barometer", compass, "sensor/gps"
    trace = fly(*sensors, stack(circle), start={"height": 20, "euler": (0, 0, 2)}, duration=90)
    bias, late = (trace["imu/gyro"] - trace["body_rates"])[::2].mean(axis=0), slice(60_000, None, 2)
    assert np.abs(bias).max() > 0.01
    assert trace["estimate/gyro_bias"][-1] == approx(bias, abs=0.002)
    assert distance(trace, "estimate/position", "position")[late].max() < 0.3
    assert distance(trace, "estimate/velocity", "velocity")[late].max() < 0.15
    assert distance(trace, "estimate/attitude", "attitude")[late].max() < np.radians(1.5) / 2


def test_a_barometer_from_another_level_and_a_tilted_start():
    barometer = use("sensor/barometer", pressure={"bias": [900, 901]})
    sensors = [barometer if name == "sensor/barometer" else name for name in OUTDOORS]
    start = {"state": "rest", "position": (40, -70, 0), "euler": (0.2, -0.1, -2.5)}
    trace = fly(*sensors, stack("arm", {"take_off": 3}), start=start, duration=8)
    assert trace["position"][-1] == approx([40, -70, 3], abs=0.5)
    assert trace["estimate/attitude"][600] == approx(trace["attitude"][600], abs=0.01)
