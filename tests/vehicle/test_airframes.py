"""Layouts, frames, estimates, other tools' files, and the bundled vehicles."""

import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import quadc
from quadc.cli import main
from quadc.model.performance import performance_of
from quadc.vehicle import bundled_vehicles
from tests.support import G, random_vehicle, rotate, tensor

FPV = ("whoop", "freestyle_5in", "racer_5in", "long_range_7in")
CORNERS = {
    (1, -1): "front-right",
    (1, 1): "front-left",
    (-1, 1): "rear-left",
    (-1, -1): "rear-right",
}


@pytest.mark.parametrize(
    ("layout", "order"),
    [
        ("quad_x", "front-right ccw, rear-left ccw, front-left cw, rear-right cw"),
        ("quad_x_betaflight", "rear-right cw, front-right ccw, rear-left ccw, front-left cw"),
        ("quad_x_crazyflie", "front-right ccw, rear-right cw, rear-left ccw, front-left cw"),
        ("quad_x_flybots", "rear-left ccw, rear-right cw, front-right ccw, front-left cw"),
    ],
)
def test_each_makers_motor_order(layout, order):
    rotors = quadc.load_vehicle("rp1", layout=layout).rotors
    assert ", ".join(f"{CORNERS[tuple(np.sign(r.position[:2]))]} {r.spin}" for r in rotors) == order


def test_the_x8s_pairs():
    rotors = quadc.load_vehicle("octo_x8").rotors
    for upper in rotors[:4]:
        (lower,) = (rotor for rotor in rotors[4:] if rotor.position[:2] == upper.position[:2])
        assert upper.position[2] - lower.position[2] == pytest.approx(0.12)
        assert lower.thrust_coefficient / upper.thrust_coefficient == pytest.approx(0.85)
        assert upper.spin != lower.spin
    assert_allclose(quadc.load_vehicle("octo_x8").max_speed, 620)


@pytest.mark.parametrize(
    ("frame", "axes"),
    [("frd", [[1, 0, 0], [0, -1, 0], [0, 0, -1]]), ("unity", [[0, -1, 0], [0, 0, 1], [1, 0, 0]])],
)
def test_a_file_can_be_in_another_frame(rng, frame, axes):
    """Each row of `axes` is one of that frame's axes, in forward-left-up."""
    vehicle, axes = random_vehicle(rng, 5), np.array(axes)
    rotors = [
        vars(r) | {"position": axes @ r.position, "axis": axes @ r.axis} for r in vehicle.rotors
    ]
    turned = quadc.load_vehicle(
        vehicle,
        frame=frame,
        rotors=[
            {key: value for key, value in rotor.items() if value is not None} for rotor in rotors
        ],
        inertia=axes @ tensor(vehicle) @ axes.T,
        center_of_mass=axes @ vehicle.center_of_mass,
        drag_linear=abs(axes) @ vehicle.drag_linear,
        drag_quadratic=abs(axes) @ vehicle.drag_quadratic,
    )
    assert_allclose(turned._parameters, vehicle._parameters, rtol=1e-14)
    assert quadc.load_vehicle("rp1", frame=frame).rotors == quadc.load_vehicle("rp1").rotors


@pytest.mark.parametrize(
    "name", ["rp1", "crazyflie", "dji_mini", "racing_250", "hex_s550", "octo_x8"]
)
def test_the_estimate_of_inertia_is_near_the_stated_one(name):
    stated = quadc.load_vehicle(name)
    open_, ducted = (
        quadc.load_vehicle(name, inertia="estimate", ducted=on).inertia for on in (False, True)
    )
    assert (abs(np.log(np.divide(open_, stated.inertia))) < np.log(1.9)).all()
    assert (np.divide(ducted, open_) > 1.2).all()


def test_any_airframe_gets_a_possible_estimate(rng):
    for rotors in range(1, 17):
        assert np.linalg.eigvalsh(tensor(random_vehicle(rng, rotors, inertia="estimate"))).min() > 0


NESTED = """\
name: RP-1
mass_kg: 1.0
inertia_kgm2: [0.003, 0.003, 0.005]
arm_length_m: 0.11
rotor_count: 4
rotor:
  thrust_coefficient: 8.9e-7
  torque_coefficient: 0.016
  max_thrust_n: 12
  time_constant_s: 0.02
drag:
  linear: [0.1, 0.1, 0.2]
  quadratic: 0.01
imu: {rate_hz: 1000, gyro_range_rad_s: 35, gyro_noise_density: 1e-4}
camera: {width: 640}
"""


def test_a_racing_drone_file_loads_as_it_is(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text(NESTED)
    expected = quadc.load_vehicle("rp1", mass=2, drag_linear=[0.1, 0.1, 0.2], drag_quadratic=0.01)
    assert quadc.load_vehicle(path, mass=2) == expected
    for old, new, words in (
        ("max_thrust_n", "max_thrust", r"yaml:9: unknown key 'rotor.max_thrust'.*'max_thrust_n'"),
        ("count: 4", "count: 5", "yaml:5: rotor_count must be 4, 6 or 8"),
        ("0.005", "0.05", "yaml:3: inertia.*impossible"),
    ):
        path.write_text(NESTED.replace(old, new))
        with pytest.raises(quadc.InputError, match=words):
            quadc.load_vehicle(path)


def fly_flat_out(vehicle):
    """Full thrust for 6 s, with a controller that pitches to hold the height."""
    model, inertia = quadc.Model(vehicle), np.array(vehicle.inertia)
    state, lean = model.hover((0, 0, 100)), 1.0
    for _ in range(3000):
        lean += 0.0001 * state.velocity[2]
        up = rotate(state.attitude, (0, 0, 1))
        error = lean + 0.05 * state.velocity[2] - np.arctan2(up[0], up[2])
        torque = inertia * (np.array([0, 200 * error, 0]) - 25 * state.body_rates)
        full = np.clip(1 + torque[1] / (inertia[1] * 1500) * np.array([1, -1, 1, -1]), 0, 1)
        state = model.step(state, full, 0.002, kind="throttle").replace(energy_used=0)
    return state


@pytest.mark.parametrize("name", FPV)
def test_top_speeds_are_those_that_the_files_state(name):
    text, vehicle = bundled_vehicles()[name].read_text(), quadc.load_vehicle(name)
    stated = float(re.search(r"Top speed: (\d+) km/h", text)[1]) / 3.6
    assert "calibrated" in text
    assert performance_of(vehicle).top_speed == pytest.approx(stated, rel=0.01)
    flown = fly_flat_out(vehicle)
    assert flown.velocity == pytest.approx([stated, 0, 0], rel=0.05, abs=0.5)


def test_hover_throttle_and_flight_times_suit_their_classes():
    freestyle, racer, long_range = (performance_of(quadc.load_vehicle(name)) for name in FPV[1:])
    assert freestyle.hover_throttle == pytest.approx(0.25, abs=0.02)
    assert 120 < racer.hard_time < 240
    assert long_range.cruise_time == pytest.approx(600, rel=0.1)


def test_the_flight_time_is_what_a_flight_takes():
    vehicle = quadc.load_vehicle("racer_5in")
    model, seconds = quadc.Model(vehicle), performance_of(vehicle).hard_time
    end = model.step(
        model.hover(), vehicle.speed_for(3 * vehicle.mass * G / 4), 0.005, round(seconds / 0.005)
    )
    assert end.energy_used == pytest.approx(vehicle.battery_capacity, rel=0.01)


def test_performance_against_closed_forms(rp1):
    figures = performance_of(quadc.load_vehicle(rp1, drag_linear=0.8, power_coefficient=8e-9))
    assert figures.thrust_to_weight == pytest.approx(48 / G)
    assert figures.hover_throttle == pytest.approx(np.sqrt(G / 48))
    assert figures.top_speed == pytest.approx(np.sqrt(48**2 - G**2) / 0.8)
    assert figures.hover_time == pytest.approx(1e5 / (4 * 8e-9 * rp1.hover_speed[0] ** 3))
    assert performance_of(quadc.load_vehicle(rp1, mass=9)).hover_throttle is None
    assert (
        performance_of(quadc.load_vehicle(rp1, throttle_curve=(0, 1000, 2000))).hover_throttle
        is None
    )


def test_top_speed_is_the_fastest_trim(rp1):
    """Rotor drag above the centre of mass makes a moment, which costs some of the thrust."""
    keys = {"drag_quadratic": 0.03, "rotor_drag": (1e-4, 0), "center_of_mass": (0, 0, -0.05)}
    model = quadc.Model(quadc.load_vehicle(rp1, **keys))
    top_speed = performance_of(model.vehicle).top_speed
    _, speeds = model.trim((0.999 * top_speed, 0, 0))
    assert speeds.min() < 0.99 * speeds.max()
    with pytest.raises(quadc.InputError, match="reaches its max_thrust"):
        model.trim((1.001 * top_speed, 0, 0))


def test_the_command(capsys):
    assert main(["vehicles", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)) == 13
    assert main(["vehicles", "freestyle_5in"]) == 0
    assert re.search(r"hover throttle +25 %\s+top speed .*120 km/h", capsys.readouterr().out)
    assert main(["vehicles", "rp1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["top_speed"] is None
    assert main(["vehicles", "woop"]) == 2


def shown(capsys, vehicle):
    assert main(["vehicles", str(vehicle)]) == 0
    text = capsys.readouterr().out
    assert main(["vehicles", str(vehicle), "--json"]) == 0
    return text, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("name", ["dji_matrice", "crazyflie_measured", "rp1"])
def test_a_top_speed_far_beyond_the_envelope_is_not_shown(capsys, name):
    text, figures = shown(capsys, name)
    assert f"beyond the envelope's {quadc.load_vehicle(name).envelope.airspeed:g} m/s" in text
    assert "km/h" not in text
    assert (figures["top_speed"], figures["beyond_envelope"]) == (None, {"top_speed": "airspeed"})


def test_nor_is_a_figure_that_needs_rotors_far_beyond_it(capsys, tmp_path):
    keys = "drag_linear: 2\npower_coefficient: 8e-9\nenvelope: {airspeed: 30, rotor_speed: %s}\n"
    body = re.sub(r"(?m)^(drag_linear|envelope).*", "", bundled_vehicles()["rp1"].read_text())
    (tmp_path / "a.yaml").write_text(body + keys % "[0.1, 0.95]")
    figures = shown(capsys, tmp_path / "a.yaml")[1]
    assert figures["top_speed"] == pytest.approx(np.sqrt(48**2 - G**2) / 2)
    assert figures["hover_time"] is None  # it names no battery

    keys += "battery_capacity: 1e5\n"
    (tmp_path / "a.yaml").write_text(body + keys % "[0.4, 0.5]")  # it hovers at 0.45
    text, figures = shown(capsys, tmp_path / "a.yaml")
    far = ("thrust_to_weight", "top_speed", "hard_time")
    assert figures["beyond_envelope"] == dict.fromkeys(far, "rotor_speed")
    assert [figures[key] for key in far] == [None] * 3
    assert text.count("beyond the envelope's 40% to 50%") == 3
    assert figures["hover_throttle"] == pytest.approx(np.sqrt(G / 48))


def test_a_flight_time_needs_the_motors_power(rp1):
    assert performance_of(quadc.load_vehicle(rp1, avionics_power=5)).hover_time is None


def test_drag_that_swamps_the_thrust_leaves_no_cruise():
    figures = performance_of(quadc.load_vehicle("freestyle_5in", drag_quadratic=[1e30, 0, 0]))
    assert figures.cruise_time is None
    assert figures.hover_time == performance_of(quadc.load_vehicle("freestyle_5in")).hover_time
