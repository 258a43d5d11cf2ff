"""A fit finds terms that its base lacks, claims none that the logs lack, and is never worse."""

import numpy as np
import pytest

import quadc
from tests.identification.flights import TRUTH, fly, scaled, write_csv
from tests.support import G

approx = pytest.approx
ARM = 0.11 / np.sqrt(2)
CORNERS = [(1, -1, "ccw"), (-1, 1, "ccw"), (1, 1, "cw"), (-1, -1, "cw")]
EXTRAS = ["drag_quadratic", "rotor_drag", "flapping", "zero_thrust_advance_ratio"]
EXTRAS += ["translational_lift", "rotor_drag_axial", "drag_quadratic_z", "strength_0"]


def racing(vehicle, wind=(0, 0, 0)):
    """A lap that climbs, dives and turns its heading, at about 12 m/s."""
    points = [[0, 0, 30], [25, 0, 38], [35, 20, 26], [10, 30, 36], [-15, 15, 24], [0, 0, 30]]
    stack = {"use": "controller/flight_stack", "truth": True, "max_speed": 15, "max_tilt": 1.1}
    turning = [[*point, 1.3 * index] for index, point in enumerate(points)]
    route = {"minimum_snap": {"points": turning, "speed": 12, "acceleration": 7}}
    components = [
        {"use": "sensor/imu", "rate": 200},
        stack | {"mission": [route]},
        {"use": "recorder/signals", "rate": 200},
    ]
    keys = {"vehicle": vehicle, "start": {"height": 30}, "components": components}
    trace = quadc.Simulation(keys | {"world": {"wind": wind}}).run(20)
    kept = ["time", "cmd/throttle", "imu/gyro", "imu/accel", "position", "velocity", "attitude"]
    return quadc.load_trace({name: trace[name] for name in [*kept, "rotor_speeds"]})


@pytest.mark.slow
def test_fast_flight_in_a_wind_gives_the_terms_that_flew_and_no_others():
    terms = {"rotor_drag": (5e-5, 0), "flapping": 2e-6, "zero_thrust_advance_ratio": 0.7}
    truth = quadc.load_vehicle("rp1", **terms)
    vehicle, summary = quadc.identify(trace := racing(truth, wind=(3, -2, 0)), "rp1")
    assert summary["logs"][0]["wind"] == approx([3, -2], abs=0.1)
    assert vehicle.rotors[0].rotor_drag == approx(terms["rotor_drag"], rel=0.03)
    assert vehicle.rotors[0].flapping == approx(terms["flapping"], rel=0.05)
    assert vehicle.rotors[0].zero_thrust_advance_ratio == approx(0.7, rel=0.05)
    assert set(EXTRAS) - set(summary["left_alone"]) == set(terms)
    assert quadc.validate(truth, trace)["logs"][0]["wind"] == approx([3, -2], abs=0.1)


def test_a_centre_of_mass_and_no_terms_that_did_not_fly():
    vehicle, summary = quadc.identify(fly(duration=6, center_of_mass=(0.004, -0.002, 0)), "rp1")
    assert vehicle.center_of_mass == approx((0.004, -0.002, 0), abs=1e-4)
    assert {*EXTRAS, "torque_imbalance"} <= set(summary["left_alone"])
    assert (vehicle.layout, summary["logs"][0]["wind"]) == ("quad_x", None)


def test_a_weak_rotor_is_told_from_a_centre_of_mass(tmp_path):
    rotors = [{"position": [x * ARM, y * ARM, 0], "spin": spin} for x, y, spin in CORNERS]
    rotors[2] |= {key: 0.88 * TRUTH[key] for key in ("thrust_coefficient", "max_thrust")}
    truth = quadc.load_vehicle("rp1", **TRUTH, rotors=rotors)
    trace = fly(duration=6, rotors=rotors)
    quadc.identify(trace, "rp1", out=tmp_path / "a.yaml")
    vehicle = quadc.load_vehicle(tmp_path / "a.yaml")
    for key in ("thrust_coefficient", "max_thrust"):
        found, true = ([getattr(rotor, key) for rotor in each.rotors] for each in (vehicle, truth))
        assert found == approx(true, rel=0.02)
    assert vehicle.center_of_mass == (0, 0, 0)


def test_rotor_speeds_need_no_commands(columns, tmp_path):
    log, names = write_csv(tmp_path, columns, ("euler", "commands"))
    base = quadc.load_vehicle("rp1", max_thrust=2)
    vehicle, summary = quadc.identify(log, base, columns=names)
    for key in ("thrust_coefficient", "inertia", "torque_coefficient", "drag_linear"):
        assert getattr(vehicle, key) == approx(TRUTH[key], rel=0.03)
    assert summary["parameters"]["motor_time_constant"]["note"] == "no command is logged"
    fastest = max(columns[f"w{index}"].max() for index in range(1, 5))
    assert vehicle.max_speed == approx(fastest, rel=0.04)


def test_a_top_thrust_far_beyond_the_logs_stays_the_bases():
    trace = fly(duration=5, strength=0, max_thrust=100, signals=["cmd/*", "imu/*", "position"])
    vehicle, summary = quadc.identify(trace, "rp1")
    assert summary["parameters"]["hover_throttle"]["value"] == approx(np.sqrt(G / 400), rel=0.03)
    assert vehicle.rotors[0].max_thrust == 12
    assert "max_thrust" in summary["left_alone"]


def test_stronger_motors_do_not_make_unexplained_turns_worse(columns, tmp_path, rng):
    """Commands at a third of the size need motors three times as strong, and the gyro is noise."""
    log = scaled(columns, "commands", 1 / 3)
    log |= {name: rng.normal(0, 0.05, len(log["t"])) for name in ("gx", "gy", "gz")}
    log, names = write_csv(tmp_path, log, ("euler", "attitude", "position", "velocity"))
    vehicle, summary = quadc.identify(log, "rp1", columns=names)
    for name, error in summary["held_out"]["rms"].items():
        assert error < 1.03 * summary["unfitted"]["rms"][name]
    assert summary["rms"]["thrust"] < 0.1 * summary["unfitted"]["rms"]["thrust"]
    assert {"inertia_x", "inertia_y"} <= set(summary["left_alone"])
    scores = quadc.validate(vehicle, log, columns=names, base="rp1")
    assert scores["body_rate_error_rad_s"] < 1.05 * scores["unfitted"]["body_rate_error_rad_s"]


def test_commands_that_explain_nothing_give_no_vehicle(columns, tmp_path):
    wild = columns | {"az": G * (1 + 0.7 * np.sin(5 * columns["t"]))}
    log, names = write_csv(tmp_path, wild, ("euler", "attitude", "position", "velocity", "gyro"))
    with pytest.raises(quadc.InputError, match=r"does not follow its commands.*Log a longer"):
        quadc.identify(log, "rp1", columns=names, out=tmp_path / "a.yaml")
    assert not (tmp_path / "a.yaml").exists()


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"reversed_spins": True}, "spin the other way.*Give the vehicle 'layout: quad_x';"),
        ({"layout": "quad_x_betaflight", "reversed_spins": True}, "vehicle 'layout: quad_x';"),
    ],
)
def test_the_advice_on_spins_is_the_airframe_that_flew(keys, advice, columns, tmp_path):
    log, names = write_csv(tmp_path, columns)
    with pytest.raises(quadc.InputError, match=advice):
        quadc.identify(log, quadc.load_vehicle("rp1", **keys), columns=names)


def test_a_map_scales_shifts_and_turns_columns(columns, truth, tmp_path):
    counts = scaled(columns, "gyro", 1000) | {"gy": -1000 * columns["gy"]}
    log, names = write_csv(tmp_path, counts | {"volts": (columns["volts"] - 10) * 50})
    text = names.read_text().replace(
        "gz], unit: rad/s", "gz], unit: rad/s, scale: 0.001, sign: [1, -1, 1]"
    )
    names.write_text(text.replace("unit: V", "unit: V, scale: 0.02, offset: 10"))
    assert min(quadc.validate(truth, log, columns=names)["r_squared"].values()) > 0.98
    for old, new, message in (("[1, -1, 1]", "[1, -1]", "one a column"), ("0.001", "0", "not 0")):
        names.write_text(text.replace(old, new))
        with pytest.raises(quadc.InputError, match=message):
            quadc.validate(truth, log, columns=names)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hex_s550", "long_range_7in"])
def test_a_gentle_flight_of_another_airframe_invents_nothing(name):
    truth = quadc.load_vehicle(name, center_of_mass=(0.015, -0.01, 0), command_delay=0.005)
    base = quadc.load_vehicle(name, inertia=np.multiply(truth.inertia, 1.4).tolist())
    mission = [{"waypoints": [[0, 0, 8], [2, 0, 4]]}]
    mission.append({"figure_eight": {"center": [0, 0, 5], "size": [8, 4], "period": 6.8}})
    stack = {"use": "controller/flight_stack", "truth": True, "mission": mission}
    keys = {"vehicle": truth, "start": {"height": 5}, "components": ["sensor/imu", stack]}
    vehicle, summary = quadc.identify(quadc.Simulation(keys).run(14), base)
    assert "strength_0" in summary["left_alone"]
    assert vehicle.center_of_mass == approx(truth.center_of_mass, abs=1e-4)
    assert vehicle.max_thrust == approx(truth.max_thrust, rel=0.03)
