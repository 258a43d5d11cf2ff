"""Flights under `controller/hover_pid`."""

import os
import subprocess
import sys

import numpy as np
import pytest

import quadc
from quadc.cli import main
from tests.support import slow
from tests.wings.flappers import course, crank, random_flapper, stroke_averaged_error

WAYPOINTS = [[0, 0, 0.6], [0.8, 0, 0.6], [0.8, 0.8, 1], [0, 0.8, 1], [0, 0, 0.6]]
FEW_SIGNALS = {"use": "recorder/signals", "signals": ["position", "setpoint", "stroke/frequency"]}
SENSED = {"position": "mocap/position", "attitude": "mocap/attitude", "body_rates": "imu/gyro"}


def test_the_bundled_flapper_takes_off_visits_its_waypoints_and_lands(tmp_path):
    assert main(["run", "flapper", "--out", str(tmp_path / "a.npz")]) == 0
    trace = quadc.load_trace(tmp_path / "a.npz")
    assert trace.events == ()
    assert stroke_averaged_error(trace).max() < 0.025
    row = 0
    for point in WAYPOINTS:
        is_there = np.linalg.norm(trace["position"][row:] - point, axis=1) < 0.01
        assert is_there.sum() > 500
        row += is_there.argmax()
    yaw = quadc.frames.to_euler_state(trace)[:, 5]
    assert yaw[8000] == pytest.approx(1.57, abs=0.03)
    assert (trace["position"][[0, -1], 2].tolist(), trace["stroke/frequency"][-1]) == ([0, 0], 0)
    assert np.array_equal(quadc.Simulation(trace).run()["position"], trace["position"])


@pytest.mark.parametrize(
    ("keys", "within"),
    [
        ({"drive": crank()}, 0.03),
        ({"world": {"wind": [1, 0.5, 0]}}, 0.08),
        ({"world": {"gusts": [{"start": 6, "duration": 2, "velocity": [2, 0, 0]}]}}, 0.05),
        ({"world": {"contact": "impulse"}}, 0.025),
        ({"changes": [{"time": 5, "mass": 0.015}]}, 0.05),
        ({"faults": [{"time": 5, "part": "wings/left", "kind": "scale", "value": 0.9}]}, 0.08),
        ({"world": {"gravity": 1.62}}, 0.02),
        ({"vehicle": {"base": "flapper", "center_of_mass": [0.003, 0.002, 0]}}, 0.06),
        ({"vehicle": {"base": "flapper", "wings": {"hinge": [0, 0.014, -0.019]}}}, 0.06),
        ({"pid": {"state": SENSED}}, 0.04),
        ({"pid": {"rate": 100}}, 0.04),
        *(({"scalar": scalar}, 0.03) for scalar in ("float32", "fixed32", "posit32")),
    ],
)
def test_it_keeps_to_its_reference(keys, within):
    trace = course("sensor/imu", "sensor/mocap", FEW_SIGNALS, **keys).run()
    assert trace.about["outcome"] == "finished"
    assert stroke_averaged_error(trace).max() < within


@pytest.mark.parametrize("count", [6, slow(60)])
def test_flappers_that_it_was_not_tuned_for_fly_the_same_course(count):
    traces = (course(FEW_SIGNALS, vehicle=random_flapper(seed)).run() for seed in range(count))
    errors = np.array([stroke_averaged_error(trace).max() for trace in traces])
    assert (errors > 0.1).sum() <= count // 30
    assert errors.max() < 0.12


def test_it_makes_up_for_slow_servos():
    keys = course().run(0).about["scenario"] | {"duration": 14}
    for servo in keys["components"][2:5]:
        servo["lag"] = 0.1
    assert stroke_averaged_error(quadc.Simulation(keys).run()).max() < 0.04


def test_it_lands_on_a_box():
    box = {"center": [1, 0, 0.25], "size": [0.2, 0.8, 0.5], "yaw": 1.57}
    waypoints = [[0, 0, 0.8], [1.3, 0, 0.8], [1.3, 0, 0.5]]
    trace = course(pid={"waypoints": waypoints}, world={"boxes": [box]}).run(9)
    assert trace["position"][-1] == pytest.approx(waypoints[-1], abs=0.01)
    assert trace["stroke/frequency"][-1] == 0


def test_with_no_waypoints_it_recovers_from_a_throw_to_where_it_began():
    start = {"height": 3, "euler": [1.2, 0.5, 3], "body_rates": [5, 0, 3], "velocity": [1, 0, 0]}
    trace = course(pid={"waypoints": []}, start=start).run(5)
    assert trace["hover_pid/position"][-1] == pytest.approx([0, 0, 3], abs=0.005)


def test_it_takes_off_again_after_a_landing():
    waypoints = [[0, 0, 0.3], [0.5, 0, 0], [0, 0, 0.5]]
    trace = course(pid={"waypoints": waypoints}).run(8)
    stopped = trace["position"][trace["stroke/frequency"] == 0]
    assert np.abs(stopped[-1] - [0.5, 0, 0]).max() < 0.03
    assert trace["hover_pid/position"][-1] == pytest.approx([0, 0, 0.5], abs=0.005)


def test_a_flapper_and_a_multirotor_share_a_world_and_keep_their_bits():
    alone = course().run(2)
    bird = {"id": "bird", "vehicle": "flapper", "start": "rest"}
    bird["components"] = alone.about["scenario"]["components"][:-1]
    both = quadc.Simulation(vehicles=[{"id": "quad"}, bird]).run(2)
    assert np.array_equal(both["bird/position"], alone["position"])
    assert np.array_equal(both["quad/position"], quadc.Simulation().run(2)["position"])


def test_a_sweep_varies_the_wings(tmp_path):
    words = ["sweep", "flapper", "--vary", "wings.length=0.05,0.07", "--workers", "1", "--out"]
    assert main([*words, str(tmp_path)]) == 0
    short, usual = (tmp_path / "table.csv").read_text().splitlines()[1:]
    assert "cannot hover: its wings would need 56.3 Hz" in short
    assert ",finished," in usual


def test_a_flapper_flies_the_same_where_steps_are_always_compiled(tmp_path):
    words = [sys.executable, "-m", "quadc", "run", "flapper", "--duration", "1", "--out", "a.npz"]
    subprocess.run(words, check=True, cwd=tmp_path, env=os.environ | {"QUADC_COMPILE": "always"})
    assert np.array_equal(
        quadc.load_trace(tmp_path / "a.npz")["position"], course().run(1)["position"]
    )
