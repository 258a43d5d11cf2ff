"""`quadc sitl`, as a program."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

import quadc
from quadc.cli import main
from tests.sitl import stand_ins


@pytest.mark.parametrize(
    ("name", "ending", "file"),
    [
        ("px4", signal.SIGINT, "a.npz"),
        ("ardupilot", signal.SIGTERM, "a.csv"),
        ("betaflight", signal.SIGTERM, "a.npz"),
    ],
)
def test_a_signal_completes_the_trace(name, ending, file, tmp_path):
    words = [sys.executable, "-m", "quadc", "sitl", name, "--port=0", "--json", "--out", file]
    with ExitStack() as cleanup:
        if name == "betaflight":
            pilot = cleanup.enter_context(closing(stand_ins.Betaflight()))
            words.append(f"--send-to=127.0.0.1:{pilot.port}")
        program = subprocess.Popen(words, stdout=subprocess.PIPE, text=True, cwd=tmp_path)
        cleanup.enter_context(program)
        cleanup.callback(program.kill)
        opening = json.loads(program.stdout.readline())
        assert opening["host"] == "127.0.0.1"
        if name == "betaflight":
            pilot.target = ("127.0.0.1", opening["port"])
        else:
            kind = stand_ins.PX4 if name == "px4" else stand_ins.ArduPilot
            pilot = cleanup.enter_context(closing(kind(opening["port"])))
        assert any(pilot.exchange([0.8] * 4).velocity[2] < -2 for _ in range(20_000))
        program.send_signal(ending)
        summary = json.loads(program.communicate(timeout=60)[0])
    assert (program.returncode, summary["outcome"], summary["out"]) == (0, "stopped", [file])
    trace = quadc.load_trace(tmp_path / file)
    assert trace["time"][-1] == pytest.approx(summary["time"])
    assert trace["velocity"][:, 2].max() > 1.7
    assert [path.name for path in tmp_path.iterdir()] == [file]


def test_a_duration_ends_it_and_nothing_is_kept_unless_asked(rig):
    flown = rig("ardupilot", scenario={"duration": 0.1})
    flown.hold([0.5] * 4, 39)
    flown.pilot.send(flown.pilot.packet([0.5] * 4, 39))
    flown.bridge.serve()
    assert flown.simulation.time == pytest.approx(0.1)
    assert len(flown.simulation.trace["time"]) == 2


def test_it_prints_the_autopilots_side(capsys):
    words = "sitl ardupilot --vehicle hex_s550 --port 0 --home -35.5 149.25 584 --duration 0"
    assert main(words.split()) == 0
    text = capsys.readouterr().out
    port = text.split("Listening on UDP 127.0.0.1:")[1].split(".")[0]
    wanted = ("JSON:127.0.0.1", "=-35.5,149.25,584,", f"--sim-port-out={port}", "FRAME_CLASS 2")
    assert [part for part in wanted if part not in text] == []


def refusal(capsys, *words):
    assert main(["sitl", words[0], "--port=0", "--duration=0", *map(str, words[1:])]) == 2
    captured = capsys.readouterr()
    assert (captured.out, captured.err.count("\n")) == ("", 1)
    return captured.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("ardupliot", "Did you mean 'ardupilot'"),
        ("px4 --port 70000", "port must be from 0 to 65535"),
        ("px4 --host 127.0.0.1:80", "host must be an IPv4 address"),
        ("px4 --host=", "host must be an IPv4 address"),
        ("px4 --speed nan", "speed must be"),
        ("px4 --home 91 0 0", "home must be a latitude"),
        ("px4 --home 0 nan 0", "home must be a latitude"),
        ("px4 --home 86 140 0", "magnetic pole: the horizontal field is only"),
        ("px4 --home -80 145 0", "magnetic pole: its table of declinations is"),
        ("px4 --duration -1", "duration"),
        ("px4 --out a.txt", "must end in .npz"),
        ("px4 --scenario four_types", "flies one vehicle"),
        ("ardupilot --speed 2", "--speed is only for PX4"),
        ("betaflight --release 4.4", "release must be 4.5"),
        ("betaflight --send-to 127.0.0.1:x", "must be HOST or HOST:PORT"),
    ],
)
def test_bad_options(capsys, words, message):
    assert message in refusal(capsys, *words.split())


@pytest.mark.parametrize(
    ("name", "kind"), [("px4", socket.SOCK_STREAM), ("ardupilot", socket.SOCK_DGRAM)]
)
def test_a_port_in_use(capsys, name, kind):
    with socket.socket(type=kind) as taken:
        taken.bind(("127.0.0.1", 0))
        assert "in use" in refusal(capsys, name, "--port", taken.getsockname()[1])


def ring(count):
    hubs = [0.3 * 1j ** (4 * i / count) for i in range(count)]
    spins = ("cw", "ccw")
    return [{"position": [z.real, z.imag, 0], "spin": spins[i % 2]} for i, z in enumerate(hubs)]


def with_sensor(kind, **keys):
    return {"components": [{"use": f"sensor/{kind}", **keys}]}


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("betaflight", {"vehicle": {"base": "rp1", "rotors": ring(10)}}, "up to 8 motors, not 10"),
        ("px4", {"vehicle": {"base": "rp1", "rotors": ring(3)}}, "cannot control yaw"),
        ("ardupilot", {"vehicle": {"base": "rp1", "mass": 9}}, "no throttle makes it hover"),
        ("ardupilot", {"world": {"gravity": 0}}, "without gravity"),
        ("px4", {"dt": 0.01}, "s.yaml:1: an autopilot needs a dt of at most 0.0025 s"),
        ("ardupilot", {"dt": 0.002}, "s.yaml:1: ArduPilot arms only with a gyro faster than 720"),
        ("ardupilot", {"world": {"gravity": 3.7}}, "needs gravity within 1 m/s^2"),
        ("px4", {"world": {"gravity": 9.4}}, "needs gravity within 0.3 m/s^2"),
        ("ardupilot", {"vehicle": {"base": "rp1", "mass": 4}}, "MOT_THST_HOVER would be 0.78"),
        ("ardupilot", {"vehicle": {"base": "rp1", "mass": 0.03}}, "MOT_THST_HOVER would be 0.1"),
        ("px4", {"vehicle": {"base": "rp1", "mass": 4}}, "MPC_THR_HOVER would be 0.817"),
        ("px4", {"vehicle": {"base": "rp1", "mass": 0.03}}, "MPC_THR_HOVER would be 0.078"),
        ("px4", {"vehicle": {"base": "rp1", "torque_coefficient": 4e-4}}, "yaw torque is only"),
        ("px4", with_sensor("gps", position={"delay": 0.4}), "sensor/gps that is 0.4 s late"),
        ("px4", with_sensor("imu", ideal=True), "give the gyro of sensor/imu some noise"),
        ("px4", with_sensor("barometer", pressure={"noise": 0}), "give the pressure of"),
        ("ardupilot", with_sensor("rangefinder", axis=[1, 0, -1]), "a rangefinder's axis"),
        ("ardupilot", with_sensor("rangefinder", mount=[6, 0, 0]), "RNGFND1_POS_X would be 6"),
    ],
)
def test_what_cannot_be_flown(capsys, tmp_path, name, keys, message):
    (tmp_path / "s.yaml").write_text(json.dumps(keys))
    assert message in refusal(capsys, name, "--scenario", tmp_path / "s.yaml")


def test_px4_without_pymavlink_says_what_to_install(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymavlink.dialects.v20.common", None)
    assert "pip install pymavlink" in refusal(capsys, "px4")
