"""`quadc sweep`, locally and on a Dask cluster of this test's own."""

import csv
import json
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest

import quadc
from quadc.cli import main
from tests.support import G, wait_until

SLOW = """
import os, time
def law(now, signals):
    if signals["position"][2] == 13:
        os._exit(1)
    if signals["position"][2] == 7:
        raise KeyError("=cmd<b>")
    time.sleep(0.1)
"""


@pytest.fixture
def slow(tmp_path):
    """A run takes 0.1 s. It raises from a height of 7 m, and kills its process from 13 m."""
    (tmp_path / "slow.py").write_text(SLOW)
    law = "{use: controller/callback, function: 'slow.py:law', rate: 1}"
    (tmp_path / "slow.yaml").write_text(f"duration: 0.5\ncomponents: [{law}]")
    return str(tmp_path / "slow.yaml")


def swept(folder, *options):
    assert main(["sweep", *options, "--out", str(folder)]) == 0
    with (folder / "table.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def started(*words):
    return subprocess.Popen([sys.executable, "-m", *map(str, words)], stderr=subprocess.DEVNULL)


def wait_for_results(folder, count):
    journal = folder / "journal.jsonl"
    wait_until(lambda: journal.exists() and journal.read_text().count("\n") >= count)


def test_a_grid_of_falls(tmp_path, no_workers):
    options = ["--vary", "gravity=1:3:3", "--vary", "start.velocity=[0,0,0],[2,0,0]"]
    rows = swept(tmp_path, "free_fall", *options, "--scalar", "float64", "--scalar", "bfloat16")
    assert len(rows) == 12
    for row in rows:
        fall, speed = 2 * float(row["gravity"]), json.loads(row["start.velocity"])[0]
        if row["scalar"] == "float64":
            assert (float(row["final_x"]), float(row["final_z"])) == pytest.approx(
                (2 * speed, 30 - fall)
            )
        elif not speed:  # it stalls
            assert float(row["drift"]) == pytest.approx(fall)
    assert (tmp_path / "index.html").read_text("utf-8").count("data:image/svg") == 3


def test_a_row_is_the_flight_that_a_simulation_gives(tmp_path):
    options = ["--vary", "duration=1", "--vary", "vehicle=rp1,whoop", "--seeds", "2"]
    options += ["--vary", "flight_stack.position_p=3", "--vary", "world.wind[1]=4"]
    rows = swept(tmp_path, "closed_loop_hover", *options, "--vary", "drag_linear[1]=0.01")
    stack = {"use": "controller/flight_stack", "position_p": 3}
    keys = {"components": ["sensor/imu", "sensor/mocap", "sensor/battery", stack], "seed": 1}
    whoop = quadc.load_vehicle("whoop")
    vehicle = quadc.load_vehicle(
        whoop, drag_linear=[whoop.drag_linear[0], 0.01, whoop.drag_linear[2]]
    )
    trace = quadc.Simulation(
        "closed_loop_hover", **keys, vehicle=vehicle, world={"wind": [0, 4, 0]}
    ).run(1)
    errors = np.linalg.norm(trace["position"] - trace["setpoint/position"], axis=1)
    assert float(rows[3]["final_y"]) == trace["position"][-1, 1] != float(rows[2]["final_y"])
    assert float(rows[3]["rms_tracking_error"]) == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_more_draws_extend_a_sweep(tmp_path, capsys, no_workers):
    options = ["free_fall", "--draw", "gravity=5+-1", "--draw", "start.height=40:50", "--samples"]
    few, many = swept(tmp_path, *options, "20"), swept(tmp_path, *options, "200")
    assert "200 runs (20 were already flown): 200 finished." in capsys.readouterr().out
    assert many[:20] == few
    gravity, height = (
        np.array([float(row[k]) for row in many]) for k in ("gravity", "start.height")
    )
    assert (gravity.mean(), gravity.std()) == pytest.approx((5, 1), abs=0.2)
    assert 40 < height.min() < 40.5 < 49.5 < height.max() < 50
    assert abs(np.corrcoef(gravity, height)[0, 1]) < 0.2


def test_a_run_that_fails_is_a_row_with_its_error(tmp_path, slow):
    rows = swept(tmp_path / "a", slow, "--vary", "start.height=-1,7,13,20", "--workers", "1")
    assert [row["outcome"] for row in rows] == ["failed"] * 3 + ["finished"]
    for row, words in zip(rows, ("height", "KeyError: '=cmd<b>'", "died", ""), strict=True):
        assert words in row["error"]
    assert "<b>" not in (tmp_path / "a/index.html").read_text("utf-8")


def test_a_bad_value_is_a_row_with_its_error(tmp_path, no_workers):
    rows = swept(tmp_path, "free_fall", "--vary", "drag_linear=0,1e200,=1+1")
    assert [row["outcome"] for row in rows] == ["finished", "failed", "failed"]
    assert "would be unstable" in rows[1]["error"]
    assert rows[2]["drag_linear"] == "'=1+1"
    assert float(rows[0]["top_speed"]) == pytest.approx(2 * G)


@pytest.mark.slow
def test_it_resumes_after_ctrl_c_and_a_cut_line(tmp_path, slow, capsys):
    options = [slow, "--vary", "start.height=20:30:10"]
    process = started("quadc", "sweep", *options, "--out", tmp_path / "a")
    wait_for_results(tmp_path / "a", 3)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    journal = tmp_path / "a/journal.jsonl"
    journal.write_text(text := journal.read_text()[:-20])

    options += ["--workers", "1"]
    assert swept(tmp_path / "a", *options) == swept(tmp_path / "b", *options)
    assert f"({text.count(chr(10))} were already flown)" in capsys.readouterr().out
    (tmp_path / "slow.py").write_text(SLOW.replace("0.1", "0"))
    swept(tmp_path / "a", *options)
    assert "already" not in capsys.readouterr().out


@pytest.mark.slow
def test_a_cluster_gives_the_same_table_though_a_worker_is_killed(tmp_path, slow):
    import distributed

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, here = f"tcp://127.0.0.1:{port}", ("--host", "127.0.0.1", "--no-dashboard")
    quiet = "--dashboard-address", "127.0.0.1:0"
    cluster = [started("distributed.cli.dask_scheduler", *here, *quiet, "--port", port)]
    worker = "distributed.cli.dask_worker", address, *here, *quiet, "--nthreads", 1, "--no-nanny"
    cluster += [started(*worker, "--local-directory", tmp_path / name) for name in "ab"]
    options = [slow, "--vary", "start.height=7,20,30", "--draw", "mass=0.5:2", "--samples", "15"]
    try:
        with distributed.Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        remote = tmp_path / "remote"
        cluster.append(started("quadc", "sweep", *options, "--scheduler", address, "--out", remote))
        wait_for_results(remote, 8)
        cluster[1].kill()
        assert (remote / "journal.jsonl").read_text().count("\n") < 45
        assert cluster[-1].wait(120) == 0
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    rows = swept(tmp_path / "local", *options)
    assert sum(row["outcome"] == "failed" for row in rows) == 15
    assert (remote / "table.csv").read_bytes() == (tmp_path / "local/table.csv").read_bytes()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "nothing is varied"),
        (["--vary", "mas=1,2"], "Did you mean 'mass'"),
        (["--vary", "world.wnd=1,2"], "Did you mean 'wind'"),
        (["--vary", "world.wind[3]=1,2"], "no such part"),
        (["--vary", "mass.x=1"], "no such part"),
        (["--vary", "mass"], "a key and values"),
        (["--vary", "mass=1:2"], "FIRST:LAST:COUNT"),
        (["--vary", "mass=[1"], "not valid YAML"),
        (["--vary", "mass=1", "--draw", "vehicle.mass=1:2"], "varied twice"),
        (["--vary", "vehicle=rp1,rp2"], "rp2"),
        (["--draw", "mass=2:1"], "must rise"),
        (["--seeds", "2", "--samples", "3"], "needs --draw"),
        (["--seeds", "5000", "--vary", "mass=1:2:5000"], "25,000,000 runs"),
        (["--seeds", "2", "--workers", "0"], "--workers"),
    ],
)
def test_bad_input_is_one_line(tmp_path, capsys, options, words):
    assert main(["sweep", "free_fall", *options, "--out", str(tmp_path / "out")]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert words in message
    assert not (tmp_path / "out").exists()


def test_without_the_extra_it_says_what_to_install(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    options = ["--seeds", "2", "--scheduler", "unused", "--out", str(tmp_path)]
    assert main(["sweep", "free_fall", *options]) == 2
    assert "pip install distributed" in capsys.readouterr().err


def test_a_crash_an_empty_battery_and_a_stall_show_in_the_table(tmp_path, no_workers):
    drops = swept(tmp_path / "a", "free_fall", "--vary", "start.height=0.5,15,30")
    assert [row["outcome"] for row in drops] == ["finished", "crashed", "finished"]
    hovers = swept(tmp_path / "b", "battery_sag", "--vary", "battery_capacity=1500,15000")
    assert [row["outcome"] for row in hovers] == ["drained", "finished"]
    (spinning,) = swept(tmp_path / "d", "free_fall", "--vary", "start.body_rates=[0,0,3000]")
    assert spinning["outcome"] == "diverged"
    (narrow,) = swept(tmp_path / "c", "free_fall", "--vary", "scalar=bfloat16")
    assert "the position stalls" in narrow["error"]
