"""Scenario files, and the commands that take them."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import quadc
from quadc.cli import main
from quadc.simulation.plugins.registry import plugin_names
from quadc.support.resources import bundled_folder

SCHEDULE = "components:\n- use: controller/schedule\n"
TWO = "vehicles:\n- id: a\n- id: b\n"

# The file after its first line, the line that is blamed, and what is said.
FAULTS = [
    (
        "components:\n- sensor/imu\n- use: sensor/gsp",
        4,
        "plugin 'sensor/gsp'. Did you mean 'sensor/gps'",
    ),
    ("components: [imu]", 2, "Did you mean 'sensor/imu'"),
    ("components:\n- sensor/imu: {rate: 5}", 3, "begins 'use: kind/name'"),
    (
        "components:\n- sensor/imu\n- use: actuator/servo\n  target: imu/gyr",
        5,
        "nothing publishes the signal 'imu/gyr'. Did you mean 'imu/gyro'",
    ),
    ("components:\n- sensor/imu\n- use: actuator/servo\n  target: imu/gyro", 5, "has 3 numbers"),
    ("components:\n- actuator/servo", 3, "nothing publishes the signal 'servo/target'"),
    (
        "components:\n- use: recorder/signals\n  signals:\n  - position\n  - velocty",
        6,
        "Did you mean 'velocity'",
    ),
    ("components:\n- recorder/signals\n- recorder/signals", 4, "one time base"),
    (
        "components:\n- sensor/imu\n- sensor/imu",
        4,
        "'imu/gyro' has two writers: sensor/imu (line 3), and sensor/imu (line 4)",
    ),
    (SCHEDULE + "  at: {0: 1}\n- controller/hover_thrust", 5, "'cmd/rotor_speeds' has two writers"),
    (SCHEDULE + "  at: {0: 1}\n  signal: position", 5, "two writers: the vehicle"),
    (SCHEDULE + "  at: {0: 1}\n  signal: position/x", 5, "clashes with 'position'"),
    (
        SCHEDULE + "  at: {0: 1}\n  signal: cmd/throttle\n- controller/hover_thrust",
        6,
        "obeys one command",
    ),
    (SCHEDULE + "  at: {0: 1}\n  signal: cmd/rotor_speed", 5, "Did you mean 'cmd/rotor_speeds'"),
    (SCHEDULE + "  at: {0: 1}\n  signal: '=1+1'", 5, "must be words joined by /"),
    (
        SCHEDULE + "  at:\n    0: 1\n    0.5: 2\n    0.2: 3",
        7,
        "the time 0.2 does not come after 0.5",
    ),
    (SCHEDULE + "  at:\n    0,5: 1", 5, "decimal comma"),
    (SCHEDULE + "  at:\n    0: 1,1 hover", 5, "decimal comma"),
    (SCHEDULE + "  at:\n    0: hovr", 5, "Did you mean 'hover'"),
    (SCHEDULE + "  at:\n    0: hover hover", 5, "or a sum"),
    (SCHEDULE + "  at:\n    0: [1, 2, 3]", 5, "must be 4 numbers"),
    (SCHEDULE + "  at:\n    0: 50\n  signal: cmd/throttle", 5, "outside the throttle's range"),
    (SCHEDULE + "  at:\n    0: 1500\n  signal: cmd/pulses", 6, "takes no pulse widths"),
    (SCHEDULE + "  rate: 5", 3, "missing key 'at'"),
    ("components:\n- use: sensor/imu\n  rate: 2000", 4, "at most 1 / dt"),
    ("components:\n- use: sensor/imu\n  gyro:\n    nois: 1", 5, "Did you mean 'noise'"),
    ("components:\n- use: sensor/imu\n  gyro: {noise: [1, 2]}", 4, "one number or 3"),
    ("components:\n- use: sensor/imu\n  gyro: {delay: 1e6}", 4, "may be delayed"),
    ("components:\n- use: sensor/imu\n  gyro: {bias: [2, 1]}", 4, "[low, high]"),
    ("components:\n- sensor/wrench", 3, "fixed: true"),
    ("components:\n- use: actuator/pd_position\n  damping: 1", 4, "unstable at 1000 Hz"),
    ("components:\n- use: actuator/servo\n  tilt: {rotors: 4, about: [1, 0, 0]}", 4, "from 0 to 3"),
    ("components:\n- use: controller/callback\n  function: nowhere.py:law", 4, "cannot load"),
    ("components:\n- use: force/schedule\n  at: {0: 5}", 4, "[x, y, z] newtons"),
    (SCHEDULE + "  rate: 10\n  at:\n    1.01: 5\n    1.06: 0", 6, "would never apply"),
    ("components:\n- use: controller/callback\n  function: json:dumps", 4, "two arguments"),
    ("components:\n- use: controller/callback\n  function: json:JSONDecoder", 4, "is a class"),
    ("fixed: true\nstart: {velocity: [1, 0, 0]}", 3, "cannot start in motion"),
    ("vehicle: rp2", 2, "Did you mean 'rp1'"),
    ("vehicle:\n  base: rp1\n  name: x\n  mass: 0", 5, "mass must be above 0"),
    ("vehicle:\n  mass: 2", 2, "needs a 'base'"),
    ("dt: 1", 2, "milliseconds"),
    ("seed: 1.5", 2, "whole number"),
    ("format: 2", 2, "newer release"),
    ("scalar: float8", 2, "is not known"),
    ("start:\n  position: [0, 0, -1]", 2, "below the ground"),
    ("start:\n  attitude: [2, 0, 0, 0]", 3, "unit quaternion"),
    ("start:\n  position: [0, 0, 1]\n  height: 2", 4, "not both"),
    ("world:\n  boxes:\n  - {center: [0, 0, 0], size: [1, 0, 1]}", 4, "each side"),
    ("world:\n  wnd: [1, 0, 0]", 3, "Did you mean 'wind'"),
    ("changes:\n- {time: 1, mass: 2}\n- {time: 0.5, mass: 1}", 4, "out of order"),
    ("changes:\n- time: 1\n  mas: 2", 4, "Did you mean 'mass'"),
    ("changes:\n- time: 1\n  rotors: [{position: [0, 0, 0], spin: cw}]", 4, "from 4 rotors to 1"),
    ("changes:\n- time: 1\n  motor_time_constant: 1e-4", 3, "dt must be in"),
    (TWO + "- id: a", 5, "'a' is taken"),
    (TWO + "- id: <b>", 5, "must be a letter"),
    (
        TWO + "  components:\n  - use: actuator/servo\n    target: a/powr",
        7,
        "Did you mean 'a/power'",
    ),
]


@pytest.mark.parametrize(("text", "line", "words"), FAULTS, ids=range(len(FAULTS)))
def test_a_fault_is_an_error_before_the_first_step(text, line, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.yaml").write_text(f"duration: 1\n{text}\n")
    with pytest.raises(quadc.InputError) as raised:
        quadc.Simulation("s.yaml")
    assert str(raised.value).startswith(f"s.yaml:{line}: ")
    assert words in str(raised.value)


@pytest.mark.parametrize("name", ["throttle", "rotor_speed", "command/throttle", "external/force"])
def test_a_signal_that_looks_like_a_command_gets_a_warning(name):
    with pytest.warns(UserWarning, match="does not act on the vehicle. Did you mean"):
        quadc.Simulation(components=[{"use": "controller/external", "signal": name}])


def test_a_file_as_windows_saves_it(tmp_path):
    text = (bundled_folder("scenarios") / "hop.yaml").read_text()
    (tmp_path / "hop.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert quadc.Simulation(tmp_path / "hop.yaml").run() == quadc.Simulation("hop").run()


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    text = (bundled_folder("vehicles") / "rp1.yaml").read_text()
    (folder / "mine.yaml").write_text(text.replace("RP-1", "Mine"))
    (folder / "law.py").write_text(
        "calls = []\n\ndef climb(time, signals):\n    calls.append(time)\n"
        "    return 1700 + len(calls) / (time < 0.2)\n"
    )
    (folder / "s.yaml").write_text(
        "vehicle: mine.yaml\nduration: 0.1\n"
        "components:\n- use: controller/callback\n  function: law.py:climb\n"
    )
    return folder


def test_paths_start_from_the_scenario_and_reset_runs_a_file_again(project, monkeypatch):
    simulation = quadc.Simulation(project / "s.yaml")
    trace = simulation.run()
    simulation.reset()
    assert (simulation.vehicle().name, simulation.run()) == ("Mine", trace)
    (project / "mine.yaml").unlink()
    monkeypatch.chdir(project.parent)
    (project.parent / "law.py").write_text("def climb(time, signals): return 0")
    assert quadc.Simulation(trace, run_code=True).run() == trace


def test_an_error_in_a_callback_is_one_line_and_keeps_the_trace(project, capsys):
    out = project / "a.csv"
    assert main(["run", str(project / "s.yaml"), "--duration", "1", "--out", str(out)]) == 2
    assert "law.py:5: in climb, ZeroDivisionError" in capsys.readouterr().err
    assert quadc.load_trace(out)["time"][-1] == 0.2


def test_the_run_command(tmp_path, capsys):
    out = tmp_path / "new/a.npz"
    words = ["battery_sag", "--vehicle", "whoop", "--scalar", "float32", "--seed", "7", "--json"]
    assert main(["run", *words, "--out", str(out)]) == 0
    assert json.loads(capsys.readouterr().out)["outcome"] == "finished"
    about = quadc.load_trace(out).about
    (vehicle,) = about["vehicles"]
    assert (about["seed"], vehicle["scalar"], vehicle["keys"]["battery_sag"]) == (7, "float32", 0.3)

    assert main(["run", "full_throttle_roll", "--out", str(out)]) == 0
    with np.load(out) as arrays:
        assert arrays["time"] == pytest.approx(np.arange(801) / 1000)
        assert arrays["position"][-1, 2] == pytest.approx(9.726603, abs=5e-7)
        assert arrays["cmd/rotor_speeds"][-1, 1] == pytest.approx(3691.94, abs=0.005)
        assert arrays["rotor_speeds"][-1, 1] == pytest.approx(3671.94, abs=0.005)


def test_a_diverged_run_exits_with_1(tmp_path, capsys):
    scenario, out = tmp_path / "s.yaml", tmp_path / "a.npz"
    scenario.write_text("duration: 1\nstart: {height: 9, body_rates: [1e60, 1e60, 1e60]}\n")
    assert main(["run", str(scenario), "--out", str(out)]) == 1
    assert "overflowed float64" in capsys.readouterr().err
    assert quadc.load_trace(out).about["outcome"] == "diverged"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_command_leaves_a_readable_trace(stop, tmp_path):
    command = [sys.executable, "-m", "quadc", "run", "hop", "--duration", "1e6", "--out", "a.npz"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(
            path.stat().st_size > 1e6 for path in tmp_path.rglob("*")
        ):
            time.sleep(0.01)
        process.send_signal(stop)
        assert "a.npz holds the first" in process.communicate()[1]
    trace = quadc.load_trace(tmp_path / "a.npz")
    assert (process.returncode, trace.about["outcome"]) == (130, "interrupted")
    assert np.array_equal(trace["time"], np.arange(len(trace["time"])) * 0.001)
    assert [path.name for path in tmp_path.iterdir()] == ["a.npz"]


def test_the_listings(capsys, tmp_path, no_toolchain):
    assert main(["plugins", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert list(listed) == plugin_names()
    assert listed["sensor/rangefinder"]["settings"]["reach"]["default"] == 4
    assert main(["plugins"]) == main(["scenarios"]) == main(["scenarios", "--json"]) == 0
    assert "gyro: {noise: 0.002}" in capsys.readouterr().out

    assert main(["scenarios", "tumble"]) == 0
    (tmp_path / "mine.yaml").write_text(capsys.readouterr().out)
    words = [str(tmp_path / "mine.yaml"), "--scalar", "posit16", "--out", str(tmp_path), "--json"]
    assert main(["precision", *words, "--dt", "0.005"]) == 0
    assert list(json.loads(capsys.readouterr().out)["scenarios"]) == ["mine"]
