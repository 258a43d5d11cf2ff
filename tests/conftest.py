import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

import quadc

# Each core has a worker, so further threads only spin. NumPy reads this when it is first imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A test that wants exact steps asks for them, with a cache of its own.
os.environ.setdefault("QUADC_COMPILE", "never")

# Laws are compiled once for all the workers, and not into the cache of whoever runs the tests.
os.environ["XDG_CACHE_HOME"] = str(Path(__file__).parents[1] / "build/cache")

pytest.register_assert_rewrite("tests.support")

# A background job ignores Ctrl-C, or a hang-up, and so would every program that a test stops.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The libraries and the tests stay to the end, so no collection need look through them."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def rng():
    import numpy as np

    return np.random.default_rng(20)


@pytest.fixture(scope="session")
def rp1():
    return quadc.load_vehicle("rp1")


@pytest.fixture(scope="session")
def model(rp1):
    return quadc.Model(rp1)


@pytest.fixture
def no_workers(monkeypatch):
    """A sweep flies in this process, since a worker takes longer to start than most flights."""

    def here(fly, runs, _):
        return ((number, fly(run)) for number, run in runs)

    monkeypatch.setattr("quadc.sweeps.workers.on_local_cores", here)


@pytest.fixture
def no_toolchain(monkeypatch):
    """A study counts no instructions, which is slow and has its own tests."""
    monkeypatch.setattr("quadc.precision.analyses.cost.missing_tool", lambda _: "the compiler")
