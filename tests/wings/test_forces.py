"""The wings' forces, against integrals worked out here."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import quadc
from tests.wings.flappers import (
    DENSITY,
    SERVOS,
    crank,
    flapper,
    mean_lift,
    on_a_stand,
    random_flapper,
    stroke,
)


def lift_on_the_stand(vehicle, frequency):
    """Over whole strokes."""
    cell = {"use": "sensor/wrench", "force": {"noise": 0}}
    trace = on_a_stand(stroke(frequency=frequency), cell, vehicle=vehicle, duration=2.0)
    return trace["wrench/force"][trace["time"] > 1.0].mean(axis=0)


@pytest.mark.parametrize("seed", [None, 0, 1, 2])
def test_mean_lift_is_the_blade_element_integral_and_goes_as_the_frequency_squared(seed):
    vehicle = "flapper" if seed is None else random_flapper(seed)
    wings = vars(quadc.Simulation(vehicle=vehicle).vehicle().wings)
    for frequency in (round(share * wings["max_frequency"]) for share in (0.3, 0.6, 0.95)):
        forward, left, up = lift_on_the_stand(vehicle, frequency)
        assert up == pytest.approx(mean_lift(wings, frequency), rel=0.003)
        assert np.hypot(forward, left) < 0.02 * up


def blade_elements(wings, side, tilt, angle, rate, airspeed, body_rates):
    """One wing's force and torque in the body frame, by angles and with fine strips."""
    mirror = np.array([1, side, 1])
    turn = tilt * Rotation.from_rotvec([0, 0, -side * angle])
    span, sweep, up = turn.apply([[0, side, 0], [1, 0, 0], [0, 0, 1]])
    pitch = np.pi / 4 if rate > 0 else 3 * np.pi / 4
    radii = (np.arange(400) + 0.5)[:, None] / 400 * wings["length"]
    edge = mirror * wings["hinge"] + radii * span
    velocity = airspeed + np.cross(body_rates, edge) + rate * radii * sweep
    path = np.arctan2(velocity @ up, velocity @ sweep)[:, None]
    attack = pitch - path
    pressure = DENSITY / 2 * ((velocity @ up) ** 2 + (velocity @ sweep) ** 2)[:, None]
    along, across = (np.cos(a) * sweep + np.sin(a) * up for a in (path, path + np.pi / 2))
    coefficients = 1.8 * np.sin(2 * attack) * across - (1.9 - 1.5 * np.cos(2 * attack)) * along
    forces = pressure * wings["chord"] * wings["length"] / 400 * coefficients
    behind = 0.05 + 0.82 * np.arccos(np.abs(np.cos(attack))) / np.pi
    behind = np.where(np.cos(attack) > 0, behind, 1 - behind)
    points = edge - wings["chord"] * behind * (np.cos(pitch) * sweep + np.sin(pitch) * up)
    sizes = np.linalg.norm(forces, axis=1)
    return forces.sum(axis=0), np.cross(points, forces).sum(axis=0), sizes @ points / sizes.sum()


def test_tilted_wings_on_a_tumbling_body_in_wind_match_a_second_derivation():
    vehicle, wind = flapper(), np.array([2.0, -1.0, 0.5])
    targets = [
        {"use": "controller/schedule", "signal": f"{name}/target", "at": {0: angle}}
        for name, angle in (("roll", 0.3), ("left", -0.4), ("right", 0.2))
    ]
    start = {"height": 9, "velocity": [1, 2, -1], "euler": [0.4, -0.3, 2], "body_rates": [5, -3, 8]}
    components = [*targets, stroke(frequency=20), *SERVOS, "force/wings"]
    trace = quadc.Simulation(
        vehicle=vehicle, components=components, start=start, world={"wind": wind}
    ).run(0.2)

    for row in range(3, 200, 7):
        at = {name: trace[name][row] for name in trace}
        attitude = Rotation.from_quat(np.roll(at["attitude"], -1))
        motion = attitude.inv().apply(at["velocity"] - wind), at["body_rates"]
        torque = np.zeros(3)
        for name, side in (("left", 1), ("right", -1)):
            tilt = Rotation.from_euler("xy", [at["roll/angle"], at[f"{name}/angle"]])
            stroke_now = at["stroke/angle"], at["stroke/rate"]
            force, moment, center = blade_elements(
                vehicle["wings"], side, tilt, *stroke_now, *motion
            )
            assert at[f"wings/{name}/force"] == pytest.approx(force, abs=5e-4)
            assert at[f"wings/{name}/center_of_pressure"] == pytest.approx(center, abs=5e-4)
            torque += moment
        assert at["wings/torque"] == pytest.approx(torque, abs=3e-5)


def test_the_wings_push_the_body_and_their_torque_is_about_the_centre_of_mass():
    center = np.array([0.004, -0.003, -0.01])
    level, shifted = (
        on_a_stand(stroke(frequency=30), vehicle=flapper() | {"center_of_mass": at}, duration=0.1)
        for at in ([0, 0, 0], center)
    )
    expected = level["wings/torque"] - np.cross(center, level["wings/force"])
    assert shifted["wings/torque"] == pytest.approx(expected, abs=1e-15)
    assert shifted["stand/torque"][1:] == pytest.approx(expected[:-1], abs=1e-15)


def test_stopped_wings_hang_square_to_the_wind_like_flat_plates():
    trace = on_a_stand(stroke(frequency=0), vehicle=flapper(), world={"wind": [-3, 0, 0]})
    drag = 2 * DENSITY / 2 * 3**2 * 0.1 * 0.03 * 3.4
    assert trace["wings/force"][-1] == pytest.approx([-drag, 0, 0], abs=1e-12)


def test_wings_that_change_in_flight_lift_as_the_new_ones():
    changes = [{"time": 1, "wings": {"length": 0.08}}]
    trace = on_a_stand(stroke(frequency=25), vehicle=flapper(), changes=changes, duration=2)
    before, after = trace["wings/force"][:2000, 2].reshape(2, -1).mean(axis=1)
    assert after / before == pytest.approx(0.8**3)


@pytest.mark.parametrize("drive", [stroke(frequency=30), crank(voltage=8)])
@pytest.mark.parametrize("failure", ["until", "stuck", "silent"])
def test_wings_whose_drive_has_failed_give_no_force(drive, failure):
    faults = [] if failure == "until" else [{"time": 0.5, "part": "stroke", "kind": failure}]
    trace = on_a_stand(drive if faults else drive | {"until": 0.5}, faults=faults)
    assert trace["wings/force"][400:500, 2].mean() > 0.05
    assert not trace["wings/force"][501:].any()


def test_a_damaged_wing_lifts_less_rolls_the_body_and_unloads_the_crank():
    faults = [{"time": 1, "part": "wings/left", "kind": "scale", "value": 0.25}]
    trace = on_a_stand(stroke(frequency=25), faults=faults, duration=2)
    before, after = trace["wings/force"][:2000, 2].reshape(2, -1).mean(axis=1)
    assert after / before == pytest.approx(1.25 / 2)
    assert trace["stand/torque"][1000:, 0].mean() < -1e-3
    cranked = on_a_stand(crank(voltage=8), faults=faults, duration=2)["stroke/frequency"]
    assert cranked[-1] > 1.05 * cranked[999]
