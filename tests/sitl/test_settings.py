"""Stand-ins apply the printed settings by their autopilots' rules. A load cell is the judge."""

import math
import re

import numpy as np
import pytest

from quadc import frames
from quadc.sitl import session
from quadc.vehicle.loading import bundled_multirotors
from tests.sitl import rules
from tests.sitl.rules import RULES, RefusalError
from tests.sitl.stand_ins import HIL_GPS, HIL_SENSOR
from tests.support import G

each_autopilot = pytest.mark.parametrize("name", RULES)
each_release = pytest.mark.parametrize("is_old", [False, True], ids=["new", "old"])
AXES = ("roll", "pitch", "yaw")


def on_a_stand(*components, **keys):
    cell = {"use": "sensor/wrench", "ideal": True, "rate": 400}
    return {"fixed": True, "start": {"height": 3}, "components": [cell, *components], **keys}


def printed_by(flown):
    return session.opening(flown.bridge)


def load(flown, throttles):
    """Lift over weight, and the torques that roll right, raise the nose and yaw right."""
    vehicle, simulation = flown.simulation.vehicle(), flown.simulation
    flown.hold(throttles, 2)
    simulation.step(round((12 * vehicle.motor_time_constant + 0.1) / simulation.dt))
    if flown.name == "betaflight":  # its vehicle follows the test's clock
        flown.pump(0)
    force, torque = (simulation.signals[f"wrench/{part}"] for part in ("force", "torque"))
    return force[2] / (vehicle.mass * G), frames.flu_to_frd(torque)


def lost_axes(flown, autopilot):
    """Those whose demand gives no torque, the wrong one, or mostly another."""
    _, level = load(flown, autopilot.throttles(1, 0, 0, 0))
    nudges = [load(flown, autopilot.throttles(1, *(0.02 * one)))[1] - level for one in np.eye(3)]
    vehicle = flown.simulation.vehicle()
    least = 1e-6 * vehicle.mass * G  # N m
    return [
        axis
        for k, (axis, nudge) in enumerate(zip(AXES, nudges, strict=True))
        if nudge[k] < max(least, 0.7 * np.linalg.norm(nudge))
    ]


def check_vehicle(rig, name, vehicle, error=0.01, **settings):
    flown = rig(name, vehicle, on_a_stand(), **settings)
    autopilot = RULES[name](printed_by(flown))
    autopilot.arm(flown.pilot)
    if name == "ardupilot":
        RULES[name](printed_by(flown), is_old=True).arm(flown.pilot)
    assert load(flown, autopilot.throttles(1, 0, 0, 0))[0] == pytest.approx(1, abs=error)
    assert lost_axes(flown, autopilot) == []
    assert load(flown, autopilot.throttles(0, 0, 0, 0))[0] < 0.5  # it can come down
    assert load(flown, autopilot.throttles(20, 0, 0, 0))[0] > 1.25


@each_autopilot
@pytest.mark.parametrize("vehicle", bundled_multirotors())
def test_every_bundled_vehicle_arms_hovers_and_has_every_axis(rig, name, vehicle):
    check_vehicle(rig, name, vehicle)


def ring(count, radius, inward=0.0, cant=0.0):
    """Rotors in X. A positive cant, in degrees, adds to each one's yaw."""
    rotors = []
    for i in range(count):
        hub, sense = 1j ** (4 * (i + 0.5) / count), (1, -1)[i % 2]
        lean = hub * (1j * sense * math.tan(math.radians(cant)) - math.tan(math.radians(inward)))
        position, spin = [radius * hub.real, radius * hub.imag, 0.1 * radius], ("cw", "ccw")[i % 2]
        rotors.append({"position": position, "spin": spin, "axis": [lean.real, lean.imag, 1]})
    return rotors


def sized(mass, thrust_to_weight, count=4, **keys):
    thrust = thrust_to_weight * mass * G / count
    return {
        "base": "rp1",
        "mass": mass,
        "inertia": "estimate",
        "max_thrust": thrust,
        "thrust_coefficient": thrust / 1000**2,
        **keys,
    }


OWN = {
    "20 g": sized(0.02, 2, arm_length=0.03, torque_coefficient=0.002),
    "25 kg on 12 cells": sized(25, 2, 6, layout="hex_x", arm_length=0.9, torque_coefficient=0.04)
    | {"battery_cells": 12, "battery_capacity": 5e6, "power_coefficient": 1e-6},
    "100 kg": sized(100, 2, arm_length=1.5, torque_coefficient=0.06),
    "2 cells": sized(0.1, 4, battery_cells=2, battery_mah=450, power_coefficient=1e-8),
    "a thrust curve": sized(1, 3, thrust_coefficient=None, thrust_curve=[6e-6, 1.4e-3, 0]),
    "barely lifts": sized(1, 1.4),
    "60 times its weight": sized(0.3, 60),
    "coaxial": sized(5, 3, 8, layout="octo_coax", arm_length=0.4, coaxial_efficiency=0.7),
    "dihedral, off centre": sized(
        2, 3, 6, rotors=ring(6, 0.3, inward=15), center_of_mass=[0.02, 0.01, 0]
    ),
    "canted": sized(2, 3, 6, rotors=ring(6, 0.3, cant=20)),
    "canted against its spin": sized(2, 3, rotors=ring(4, 0.3, cant=-8)),
}


@each_autopilot
@pytest.mark.parametrize("vehicle", OWN)
def test_a_users_vehicle_arms_hovers_and_has_every_axis(rig, name, vehicle):
    # Betaflight takes no hover setting, and quadc only names a rough one to the pilot.
    check_vehicle(rig, name, OWN[vehicle], error=0.04 if name == "betaflight" else 0.01)


@each_autopilot
def test_a_mixer_balances_a_vehicle_that_is_heavy_at_the_nose(rig, name):
    flown = rig(name, sized(1, 3, center_of_mass=[0.025, 0, 0]), on_a_stand())
    _, torque = load(flown, RULES[name](printed_by(flown)).throttles(1, 0, 0, 0))
    assert np.abs(torque).max() < 0.15 * 0.025 * G


@pytest.mark.parametrize("name", ["px4", "ardupilot"])
def test_twelve_motors(rig, name):
    check_vehicle(rig, name, sized(10, 2.5, 12, rotors=ring(12, 0.8)))


@pytest.mark.parametrize("altitude", [-400, 4000, 9000])
def test_ardupilot_hovers_at_any_altitude(rig, altitude):
    check_vehicle(rig, "ardupilot", "hex_s550", home=(47, 8, altitude))


@each_release
def test_betaflight_idles_below_any_hover(rig, is_old):
    release = "4.5" if is_old else "2026.6"
    flown = rig("betaflight", sized(0.3, 400), on_a_stand(), release=release)
    autopilot = rules.Betaflight(printed_by(flown), is_old)
    assert load(flown, autopilot.throttles(0, 0, 0, 0))[0] == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("dt", [0.0001, 0.00055, 0.0007, 0.00081, 0.00138])
def test_ardupilot_arms_at_every_step_that_is_allowed(rig, dt):
    flown = rig("ardupilot", scenario={"dt": dt})
    rules.ArduPilot(printed_by(flown)).arm(flown.pilot)
    assert flown.simulation.time == pytest.approx(2 / flown.pilot.rate, rel=1e-3)


@pytest.mark.parametrize(
    ("vehicle", "monitor", "low", "capacity"),
    [("whoop", 4, 3.5, 300), ("racer_5in", 4, 21, 1200), ("crazyflie_measured", 4, 0, 259)],
)
def test_ardupilot_knows_the_battery(rig, vehicle, monitor, low, capacity):
    values = rules.ArduPilot(printed_by(rig("ardupilot", vehicle))).values
    names = ("BATT_MONITOR", "BATT_LOW_VOLT", "BATT_CAPACITY")
    assert [values[name] for name in names] == [monitor, low, capacity]


def test_ardupilot_makes_up_no_battery(rig):
    assert rules.ArduPilot(printed_by(rig("ardupilot"))).values["BATT_MONITOR"] == 0


def test_one_vehicles_settings_do_not_outlive_it(rig):
    first, second = (printed_by(rig("ardupilot", one)) for one in ("racer_5in", "rp1"))
    saved = rules.ArduPilot(first).saved_after_a_flight()
    assert rules.ArduPilot(second, saved=saved).hover == pytest.approx(G / 48, abs=1e-4)

    printed = printed_by(rig("px4"))
    saved = {"CA_ROTOR0_AX": 0.5, "PWM_MAIN_FUNC5": 105, "EKF2_DECL_TYPE": 0, "EKF2_MAG_CHECK": 0}
    assert rules.PX4(printed, saved=saved).saved == rules.PX4(printed).saved


@each_release
@pytest.mark.parametrize(
    ("keys", "height", "distance"),
    [({}, 0.15, 0.15), ({"reach": 40}, 30, 30), ({}, 5, None), ({"until": 0.01}, 2, None)],
)
def test_ardupilot_trusts_the_rangefinder_only_while_it_has_an_echo(
    rig, is_old, keys, height, distance
):
    scenario = on_a_stand({"use": "sensor/rangefinder", **keys}, start={"height": height})
    flown = rig("ardupilot", scenario=scenario)
    autopilot = rules.ArduPilot(printed_by(flown), is_old)
    autopilot.arm(flown.pilot)
    autopilot.range_of(flown.pilot.state)
    flown.hold([0] * 4, 20)
    assert autopilot.range_of(flown.pilot.state) == pytest.approx(distance, abs=0.03)


@pytest.mark.parametrize(
    ("axis", "orientation"), [([0, 0, -1], 25), ([0, 0, 2], 24), ([1, 0, 0], 0), ([0, -1, 0], 2)]
)
def test_ardupilot_knows_where_the_rangefinder_is(rig, axis, orientation):
    finder = {"use": "sensor/rangefinder", "axis": axis, "mount": [0.1, 0.2, -0.05]}
    values = rules.ArduPilot(printed_by(rig("ardupilot", scenario=on_a_stand(finder)))).values
    names = ("ORIENT", "POS_X", "POS_Y", "POS_Z")
    assert [values[f"RNGFND1_{name}"] for name in names] == [orientation, 0.1, -0.2, 0.05]


@each_release
def test_px4_knows_how_late_its_sensors_are(rig, is_old):
    assert rules.PX4(printed_by(rig("px4")), is_old).gps_delay == 100
    late = [
        {"use": "sensor/gps", "position": {"delay": 0.1504}},
        {"use": "sensor/barometer", "pressure": {"delay": 0.02, "average": 0.02}},
    ]
    autopilot = rules.PX4(printed_by(rig("px4", scenario={"components": late})), is_old)
    assert (autopilot.gps_delay, autopilot.saved["EKF2_BARO_DELAY"]) == (150, 30)


@pytest.mark.parametrize("home", rules.PX4_FIELDS, ids=str)
def test_the_field_is_the_one_that_px4_expects_at_the_home(rig, home):
    flown = rig("px4", home=(*home, 0))
    rules.PX4(printed_by(flown)).arm(flown.pilot)
    east, north, up = 1e4 * np.array(flown.bridge.plant.sensors["magnetometer"].settings.earth)
    declination, inclination, strength = rules.PX4_FIELDS[home]
    assert math.degrees(math.atan2(east, north)) == pytest.approx(declination, abs=3.5)
    assert math.degrees(math.atan2(-up, math.hypot(east, north))) == pytest.approx(
        inclination, abs=1.5
    )
    assert math.hypot(east, north, up) == pytest.approx(strength, abs=0.01)


@pytest.mark.parametrize(
    ("place", "field"),
    [
        # nT, east-north-up: the whole World Magnetic Model 2025 at its epoch, by pygeomag 1.1.0.
        ((80, 0, 0), (146, 6522, -54792)),
        ((0, 120, 0), (-110, 39678, 10580)),
        ((-80, -120, 0), (15752, 6118, 52023)),
        ((47, 8, 11000), (1234, 21665, -42730)),
        ((-30, -60, 500), (-3518, 17579, 13074)),
    ],
)
def test_a_listed_magnetometer_follows_the_gps_origin(rig, place, field):
    components = ["sensor/magnetometer", {"use": "sensor/gps", "origin": place}]
    plant = rig("ardupilot", scenario={"components": components}).bridge.plant
    assert 1e9 * np.array(plant.sensors["magnetometer"].settings.earth) == pytest.approx(
        field, abs=80
    )


@each_release
def test_a_scenario_keeps_its_own_field(rig, is_old):
    compass = {"use": "sensor/magnetometer", "earth": [1e-5, 2e-5, -4e-5]}
    flown = rig("px4", scenario={"components": [compass]}, home=(47, 8, 0))
    rules.PX4(printed_by(flown), is_old).arm(flown.pilot)
    assert flown.pilot.latest[HIL_SENSOR][7:10] == pytest.approx((0.2, 0.1, 0.4), abs=0.012)


def fixes_at_rest(rig, seconds, gps):
    """HIL_GPS's fields, with only one exchange for each fix."""
    flown, fixes = rig("px4", scenario={"dt": 0.002, "components": gps}), []
    for _ in range(10 * seconds):
        flown.simulation.step(48)
        flown.pilot.exchange([0] * 4)
        fixes.append(flown.pilot.latest[HIL_GPS])
    return fixes


@pytest.mark.parametrize("gps", [[], ["sensor/gps"]], ids=["added", "listed"])
def test_the_gps_passes_px4s_drift_checks(rig, gps):
    fixes = fixes_at_rest(rig, 120, gps)
    assert 0.05 < max(rules.drift(fixes, is_old).max() for is_old in (False, True)) < 0.6


def test_a_scenarios_own_gps_noise_is_kept_and_can_fail_them(rig):
    fixes = fixes_at_rest(rig, 120, [{"use": "sensor/gps", "position": {"noise": [0.5, 0.5, 1]}}])
    assert min(rules.drift(fixes, is_old).max() for is_old in (False, True)) > 1
    assert fixes[0][4:6] == (50, 100)


def with_lines(printed, changes):
    """Each pattern's first group gets a new value, or its line is dropped for None."""

    def changed(lines):
        for pattern, value in changes.items():
            kept = (line for line in lines if value is not None or not re.search(pattern, line))
            lines = [re.sub(f"({pattern}) .*", rf"\1 {value}", line) for line in kept]
        return lines

    return printed | {"settings": {k: changed(v) for k, v in printed["settings"].items()}}


@pytest.mark.parametrize(
    ("vehicle", "lost"),
    [("crazyflie", AXES), ("crazyflie_measured", AXES), ("whoop", AXES), ("dji_mini", ("yaw",))],
)
def test_px4s_stand_in_loses_axes_with_thrust_in_newtons(rig, vehicle, lost):
    flown = rig("px4", vehicle, on_a_stand())
    newtons = flown.simulation.vehicle().rotors[0].max_thrust
    autopilot = rules.PX4(with_lines(printed_by(flown), {"_CT": newtons}))
    assert tuple(lost_axes(flown, autopilot)) == lost


@pytest.mark.parametrize(
    ("name", "vehicle", "changes", "reason"),
    [
        ("ardupilot", "whoop", {"BATT_LOW_VOLT": None}, "low voltage"),
        ("ardupilot", "rp1", {"SIM_RATE_HZ": 600}, "gyro is too slow"),
        ("px4", "racer_5in", {"MPC_THR_HOVER": 0.0807}, "out of range"),
    ],
)
def test_the_stand_ins_refuse_wrong_settings(rig, name, vehicle, changes, reason):
    flown = rig(name, vehicle)
    with pytest.raises(RefusalError, match=reason):
        RULES[name](with_lines(printed_by(flown), changes)).arm(flown.pilot)


def test_ardupilots_stand_in_needs_its_presets(rig):
    printed = printed_by(rig("ardupilot"))
    printed["command"] = re.sub(r"\S+copter.parm", "", printed["command"])
    with pytest.raises(RefusalError, match="presets"):
        rules.ArduPilot(printed)


def test_ardupilots_stand_in_limits_the_hover(rig):
    flown = rig("ardupilot", "racer_5in", on_a_stand())
    fitted = {"MOT_THST_EXPO": 0.515, "MOT_THST_HOVER": 0.0807}
    autopilot = rules.ArduPilot(with_lines(printed_by(flown), fitted))
    assert load(flown, autopilot.throttles(1, 0, 0, 0))[0] > 1.4


def test_px4s_stand_in_rejects_europes_field_in_australia(rig):
    compass = {"use": "sensor/magnetometer", "earth": [0, 2.2e-5, -4.2e-5]}
    flown = rig("px4", scenario={"components": [compass]}, home=(-35.363, 149.165, 584))
    with pytest.raises(RefusalError, match="compass is rejected"):
        rules.PX4(printed_by(flown)).arm(flown.pilot)
