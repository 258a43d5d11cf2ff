"""The threads that share a batch's blocks."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import quadc
from tests.support import run

COUNT = 4099


def flown(vehicle, threads, calls=60):
    rng = np.random.default_rng(7)
    batch = quadc.Batch(vehicle, COUNT, threads=threads)
    batch.reset(quadc.Model(vehicle, "float32").hover((0, 0, 5)))
    for commands in rng.uniform(0.9, 1.1, (calls, COUNT, 4)) * vehicle.hover_speed:
        batch.step(commands, 0.001, 9)
    return batch.vector


def test_batches_in_several_python_threads_share_the_helpers(rp1):
    expected = flown(rp1, 1)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda threads: flown(rp1, threads), [2, 3, 5, 2]):
            np.testing.assert_array_equal(found, expected)


LINGERING = """
import os, time
import numpy as np, quadc

def threads():
    return len(os.listdir("/proc/self/task"))

vehicle = quadc.load_vehicle("rp1")
commands = np.tile(1.1 * vehicle.hover_speed, (4096, 1))
batch, alone = quadc.Batch(vehicle, 4096, threads=3), quadc.Batch(vehicle, 4096)
idle = threads()
batch.step(commands, 0.001, 50)
child = os.fork()  # while the helpers wait for the next call
batch.step(commands, 0.001, 50)
alone.step(commands, 0.001, 100)
assert np.array_equal(batch.vector, alone.vector)
if child == 0:
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
while threads() > idle:
    time.sleep(0.001)
print("none left")
"""


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="threads are counted in /proc")
def test_helpers_end_by_themselves_and_a_fork_does_without_them():
    assert run(sys.executable, "-W", "ignore", "-c", LINGERING, timeout=120) == "none left\n"
