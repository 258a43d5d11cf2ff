"""Courses, lap times and computer pilots, on the host."""

import re

import numpy as np
import pytest

import quadc
from quadc.cli import main
from quadc.fly.scenarios import RIVALS, rivals_scenario
from quadc.simulation import OWN_COURSE, load_course
from tests.support import ROOT

GATES = "gates: [{center: [0, 0, 2]}, {center: [0, 9, 2], yaw: 3}]\n"


def raced(course, slot, name, *pace, seconds):
    scenario = rivals_scenario(course, quadc.load_vehicle(name), slot, *pace)
    scenario["components"][-1] = {"use": "recorder/signals", "rate": 5}
    trace = quadc.Simulation(scenario).run(seconds)
    assert not [event for event in trace.events if event.kind in ("crash", "failsafe", "refusal")]
    return trace


@pytest.mark.parametrize("slot", range(1, len(RIVALS) + 1))
def test_each_computer_pilot_finishes_three_laps(slot):
    assert {name for name, *_ in RIVALS} == {
        "whoop",
        "freestyle_5in",
        "racer_5in",
        "long_range_7in",
    }
    course, (name, speed, acceleration) = load_course(OWN_COURSE), RIVALS[slot - 1]
    trace = raced(course, slot, name, speed, acceleration, seconds=10 + 4 * 270 / speed)
    assert trace["laps/count"][-1] >= 3
    gaps = np.linalg.norm(trace["position"][25:, None] - course.line[:, :3], axis=2)
    assert gaps.min(axis=1).max() < 0.6


def test_the_manuals_course_is_flown(tmp_path):
    (text,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/fly.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "c.yaml").write_text(text)
    assert raced(load_course(tmp_path / "c.yaml"), 2, *RIVALS[1], seconds=30)["laps/count"][-1] >= 2


@pytest.mark.parametrize(("height", "yaw", "laps"), [(2, 0, 3), (4, 0, 0), (2, np.pi, 0)])
def test_laps_count_only_through_the_opening_and_from_the_front(height, yaw, laps):
    gates = [{"center": [0, -3, height], "yaw": yaw}, {"center": [0, 3, 2], "yaw": np.pi}]
    mission = [{"circle": {"center": [0, 0, 2], "radius": 3, "period": 7.1}}]
    stack = {"use": "controller/flight_stack", "truth": True, "mission": mission}
    scenario = {
        "start": {"position": [3, 0, 2]},
        "components": [stack, {"use": "sensor/laps", "gates": gates}],
    }
    trace = quadc.Simulation(scenario).run(30)
    assert trace["laps/count"][-1] == laps
    assert trace["laps/last"][-1] == pytest.approx(7.1 * bool(laps), abs=1e-4)


def test_a_crash_stops_the_lap_clock_and_the_gates():
    """It passes the first gate at 0.2 s, and falls into water."""
    gates = [{"center": [1, 0, 9], "size": [9, 9]}, {"center": [6, 0, 2], "size": [9, 90]}]
    scenario = {
        "world": {"ground_z": -99, "water": [{"center": [0, 0, 0], "size": [99, 99, 16]}]},
        "start": {"position": [0, 0, 10], "velocity": [5, 0, 0]},
        "components": [
            {"use": "controller/schedule", "at": {0: [0, 0, 0, 0]}},
            {"use": "sensor/laps", "gates": gates},
        ],
    }
    trace = quadc.Simulation(scenario).run(2)
    (crash,) = (event for event in trace.events if event.kind == "crash")
    assert trace["laps/time"][-1] == pytest.approx(crash.time - 0.2, abs=0.002)
    assert trace["laps/next_gate"][-1] == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name: none", "gates"),
        ("gates: [{center: [0, 0, 2]}]", "2 to 200 gates"),
        ("gates: [{center: [0, 0, 2]}, {center: [0, 0, 2]}]", "from the one before"),
        (GATES + "boxs: []", "Did you mean 'boxes'"),
        (GATES + "boxes:\n- {center: [0, 0, 0], size: [1, -1, 1]}", "c.yaml:3"),
        (GATES + "ground_z: 5", "not above the ground"),
        (
            GATES + "water:\n- {center: [0, 0, -1], size: [99, 99, 2]}",
            "c.yaml:3: this covers the start",
        ),
        (GATES + "format: 2", "format"),
    ],
)
def test_a_bad_course_is_named(tmp_path, capsys, text, words):
    (tmp_path / "c.yaml").write_text(text)
    assert main(["fly", "--course", str(tmp_path / "c.yaml"), "--out", str(tmp_path / "out")]) == 2
    assert words in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
