"""QEMU does not outlive the process that started it."""

import subprocess
import sys

import pytest

from tests.support import has_ended, require_system_packages, wait_until

FLYING = """
import time, quadc
simulation = quadc.Simulation("closed_loop_hover", controller="firmware")
print(simulation._flight.parts.python_components[0].image.emulator._process.pid, flush=True)
time.sleep(600)
"""


@pytest.mark.slow
def test_qemu_ends_when_its_simulator_is_killed(tmp_path, monkeypatch):
    require_system_packages("arm", "qemu")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", FLYING], stdout=subprocess.PIPE) as simulator:
        try:
            qemu = int(simulator.stdout.readline())
            assert not has_ended(qemu)
        finally:
            simulator.kill()
    wait_until(lambda: has_ended(qemu))
