"""A study that is told to end does so at once, and writes nothing."""

import signal
import subprocess
import sys
import threading
import time

import pytest

import quadc
from tests.support import wait_until

WAITING = """
import pathlib, time
def push(now, signals):
    if now:
        pathlib.Path("flying").touch()
        time.sleep(20)
"""


def test_sigterm_ends_a_callback_that_waits(tmp_path):
    (tmp_path / "law.py").write_text(WAITING)
    (tmp_path / "s.yaml").write_text(
        "duration: 1\ncomponents: [{use: force/callback, function: 'law.py:push'}]"
    )
    command = [sys.executable, "-m", "quadc", "precision", "s.yaml", "--quick", "--out", "out"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until((tmp_path / "flying").exists)
            process.send_signal(signal.SIGTERM)
            assert process.wait(5) == 130
        finally:
            process.kill()
    assert not list((tmp_path / "out").iterdir())


def test_an_interrupt_ends_the_flights_in_every_thread():
    def interrupt(what, done, total):
        if what.startswith("Flying"):
            times.append(time.monotonic())
            raise KeyboardInterrupt

    times, threads = [], threading.active_count()
    long = {"start": "hover", "duration": 600, "components": ["controller/hover_thrust"]}
    with pytest.raises(KeyboardInterrupt):
        quadc.study_precision(long, scalars="posit32", quick=True, progress=interrupt)
    assert time.monotonic() - times[0] < 3
    assert threading.active_count() <= threads
