"""A row is never stale, and no worker is left behind."""

import json
import os
import signal
import subprocess
import sys

import h5py
import pytest

from quadc.cli import main
from tests.support import has_ended, slow, wait_until

LAW = """
import os, h5py, first
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
with h5py.File(HERE / "gains.h5") as file:
    STORED = file["gain"][()]
turns = []

def push(time, signals):
    from parts import late
    turns.append(time)
    with open(HERE / "calls.log", "a") as log:
        log.write(".")
    with ThreadPoolExecutor() as pool:
        read = sum(map(float, pool.map(Path.read_text, HERE.glob("gains/*"))))
    built = sum(int(os.environ.get(f"GAIN_{n}", 0)) + (HERE / f"on{n}").exists() for n in [1])
    total = first.GAIN + late.GAIN + STORED + read + built
    return [total * len(turns), 0, 0, 0, 0, 0]
"""
WAITING = """
import os, pathlib, time
def push(now, signals):
    (pathlib.Path(__file__).parent / f"{os.getpid()}.pid").touch()
    time.sleep(600)
"""


def scenario(folder, component):
    keys = {"duration": 0.002, "start": {"height": 5}, "components": [component | {"rate": 1}]}
    (folder / "s.yaml").write_text(json.dumps(keys))
    return str(folder / "s.yaml")


@pytest.fixture
def sweep(tmp_path, capsys):
    """Gives how many of two rows were reused, and the force that each felt."""

    def fly(file):
        options = ["--seeds", "2", "--workers", "1", "--json", "--out", str(tmp_path / "out")]
        assert main(["sweep", file, *options]) == 0
        table = json.loads(capsys.readouterr().out)
        return table["resumed"], *(round(2 * row["final_x"] / 0.002**2) for row in table["rows"])

    return fly


@pytest.mark.slow
def test_each_thing_that_a_callback_depends_on(tmp_path, sweep, monkeypatch):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (1e9, 1e9))

    def store(gain):
        with h5py.File(tmp_path / "gains.h5", "w") as file:
            file["gain"] = gain

    write("law.py", LAW)
    write("first.py", "from second import GAIN")
    write("second.py", "GAIN = 1")
    write("parts/late.py", "GAIN = 1")
    write("gains/a", "1")
    store(1)
    file = scenario(tmp_path, {"use": "force/callback", "function": "law:push"})
    assert sweep(file) == (0, 4, 4)
    edits = (
        lambda: write("law.py", LAW.replace("total = ", "total = 1 + ")),
        lambda: write("second.py", "GAIN = 2"),
        lambda: write("parts/late.py", "GAIN = 2"),
        lambda: write("gains/a", "2"),
        lambda: write("gains/b", "1"),
        lambda: store(2),
        lambda: monkeypatch.setenv("GAIN_1", "1"),
        lambda: write("on1", ""),
    )
    for force, edit in enumerate(edits, 5):
        edit()
        assert sweep(file) == (0, force, force)
    write("calls.log", "which no run reads")
    assert sweep(file) == (2, 12, 12)


def test_an_installed_plugin(tmp_path, sweep, monkeypatch):
    site = tmp_path / "site-packages"
    (site / "winch-1.dist-info").mkdir(parents=True)
    (site / "winch-1.dist-info/METADATA").write_text("Name: winch\nVersion: 1\n")
    (site / "winch-1.dist-info/entry_points.txt").write_text("[quadc.plugins]\nforce.w = winch:w")
    monkeypatch.syspath_prepend(site)
    file = scenario(tmp_path, {"use": "force/w"})
    for force, reused in ((1, 0), (1, 2), (2, 0)):
        law = f"def w(setup):\n setup.pushes()\n return lambda t, s: [{force}, 0, 0, 0, 0, 0]"
        (site / "winch.py").write_text(law)
        assert sweep(file) == (reused, force, force)


def test_a_callback_that_asks_another_program_is_always_flown(tmp_path, sweep):
    (tmp_path / "law.py").write_text("import os\ndef push(t, s): os.system('true')")
    file = scenario(tmp_path, {"use": "force/callback", "function": "law.py:push"})
    assert sweep(file) == sweep(file) == (0, 0, 0)


@pytest.mark.parametrize("ending", [slow(signal.SIGTERM), slow(signal.SIGHUP), signal.SIGKILL])
def test_the_workers_end_with_the_sweep(tmp_path, ending):
    (tmp_path / "law.py").write_text(WAITING)
    file = scenario(tmp_path, {"use": "force/callback", "function": "law.py:push"})
    options = ["--seeds", "4", "--workers", "2", "--out", tmp_path / "out"]
    with subprocess.Popen(
        [sys.executable, "-m", "quadc", "sweep", file, *options],
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
        finally:
            process.send_signal(ending)
    wait_until(lambda: all(has_ended(path.stem) for path in tmp_path.glob("*.pid")))
