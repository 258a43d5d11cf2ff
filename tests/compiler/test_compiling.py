"""When a step is compiled, and what the cache withstands."""

import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import quadc
from quadc import InputError
from quadc.binding._native import KERNELS
from quadc.compiler import Cache, building, toolchain
from quadc.compiler import cache as cache_module
from quadc.compiler.exact import review
from tests.support import require_system_packages, wait_until

CC = shutil.which("cc")
SCRIPT = (
    "import quadc; m = quadc.Model(quadc.load_vehicle('rp1')); m.step(m.hover(), [0] * 4, 1e-3)"
)


@pytest.fixture
def auto(monkeypatch, cache):
    monkeypatch.delenv("QUADC_COMPILE")
    return cache


@pytest.fixture
def always(monkeypatch, cache):
    monkeypatch.setenv("QUADC_COMPILE", "always")
    return cache


@pytest.fixture
def only_compiler(monkeypatch, tmp_path):
    """Leaves no compiler to be found, but for one that is this script, if it is given."""

    def install(script=None):
        folder = tmp_path / "bin"
        folder.mkdir(exist_ok=True)
        if script:
            (folder / "cc").write_text(
                f'#!/bin/sh\nPATH="{os.defpath}:{Path(CC).parent}"\n{script}\n'
            )
            (folder / "cc").chmod(0o755)
        (folder / "ziglang").mkdir(exist_ok=True)  # which hides the real one
        (folder / "ziglang/__init__.py").touch()
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setenv("PATH", str(folder))

    return install


def fly(steps, state=None):
    """In a new model, as a new process would."""
    model = quadc.Model(quadc.load_vehicle("rp1"))
    start = state or model.hover().replace(body_rates=(0.1, 0.2, 0.3))
    return model.step(start, model.vehicle.hover_speed * 1.1, 1e-4, steps)


def is_exact():
    (kernel,) = KERNELS.values()
    return kernel.is_exact


def steps_in(cache):
    return list(cache.glob("step-*.so"))


def test_a_short_script_compiles_nothing(auto):
    fly(10_000)
    assert not auto.exists()
    fly(review.WORK_FOR_A_COMPILE // 2)
    assert not is_exact()
    assert list(auto.iterdir()) == []


def test_a_long_flight_switches_on_its_way_and_the_next_needs_no_compiler(
    monkeypatch, auto, only_compiler
):
    first = fly(2 * review.WORK_FOR_A_COMPILE)
    wait_until(lambda: steps_in(auto))
    last = fly(500_000, first)
    assert is_exact()

    KERNELS.clear()
    only_compiler()
    assert fly(2 * review.WORK_FOR_A_COMPILE) == first
    assert is_exact()

    KERNELS.clear()
    monkeypatch.setenv("QUADC_COMPILE", "never")
    assert fly(2 * review.WORK_FOR_A_COMPILE + 500_000) == last
    assert not is_exact()


def test_with_no_compiler_the_general_step_flies_on(monkeypatch, auto, only_compiler):
    only_compiler()
    assert toolchain.compilers() == []
    flown = fly(2 * review.WORK_FOR_A_COMPILE)
    assert not is_exact()
    assert np.isfinite(flown.vector).all()

    KERNELS.clear()
    monkeypatch.setenv("QUADC_COMPILE", "always")
    for _ in range(2):
        with pytest.raises(InputError, match="there is no C compiler"):
            fly(1)


@pytest.mark.slow
@pytest.mark.parametrize("scalar", ["float32", "posit16"])
@pytest.mark.parametrize("compiler", ["clang", "ziglang"])
def test_other_compilers(monkeypatch, always, only_compiler, rp1, compiler, scalar):
    if compiler == "clang":
        require_system_packages("clang")
        only_compiler(f'exec {shutil.which("clang")} "$@"')
    else:
        monkeypatch.setenv("PATH", "")
    quadc.Batch(rp1, 20, scalar).step(np.zeros((20, 4)), 0.001)
    assert is_exact()


def test_a_step_with_other_bits_is_refused_and_not_tried_again(
    monkeypatch, always, only_compiler, tmp_path
):
    """This compiler leaves out the drag."""
    effects = f"-UEXACT_EFFECTS -DEXACT_EFFECTS={quadc.binding.fields.KEEPS_CRASH}u"
    only_compiler(f'echo >> "{tmp_path}/calls"; exec cc "$@" {effects}')
    model = quadc.Model(quadc.load_vehicle("rp1", drag_linear=0.1))
    with pytest.raises(InputError, match="its bits differ from the general step's"):
        model.step(model.hover(), [0] * 4, 0.001)
    assert steps_in(always) == []

    calls = (tmp_path / "calls").read_text()
    monkeypatch.delenv("QUADC_COMPILE")
    model.step(model.hover(), [0] * 4, 0.001, 2 * review.WORK_FOR_A_COMPILE)
    assert not is_exact()
    with Cache().turn(waits=True):
        assert (tmp_path / "calls").read_text() == calls


def test_sources_that_are_not_the_builds_are_not_compiled(monkeypatch):
    monkeypatch.setitem(building.recipes()["digests"], "core/physics/step.h", "0")
    with pytest.raises(building.BuildError, match="has changed since the extension was built"):
        building.require_the_builds_sources()


def test_a_killed_compile_is_begun_again(auto, only_compiler, tmp_path):
    mark = tmp_path / "pids"
    only_compiler(f'[ -e "{mark}" ] && exec cc "$@"; echo $PPID $$ > "{mark}"; exec sleep 60')
    fly(2 * review.WORK_FOR_A_COMPILE)
    wait_until(lambda: mark.exists() and mark.read_text().endswith("\n"))
    for pid in map(int, mark.read_text().split()):
        os.kill(pid, signal.SIGKILL)
    with Cache().turn(waits=True):
        assert list(auto.glob("workshop-*"))
    fly(500_000)
    wait_until(lambda: steps_in(auto))
    fly(500_000)
    assert is_exact()
    with Cache().turn(waits=True):
        assert {path.name for path in auto.iterdir()} == {"lock", steps_in(auto)[0].name}


def test_deleting_the_cache_during_a_compile_only_costs_another(always, only_compiler, tmp_path):
    mark = tmp_path / "deleted"
    only_compiler(f'[ -e "{mark}" ] || {{ touch "{mark}"; rm -r "{always}"; }}; exec cc "$@"')
    fly(1)
    assert is_exact()
    assert not list(always.glob("*.failed"))


def test_processes_at_once_compile_once_and_damage_is_made_good(always, only_compiler, tmp_path):
    only_compiler(f'case "$*" in *-shared*) echo >> "{tmp_path}/calls";; esac; exec cc "$@"')
    processes = [subprocess.Popen([sys.executable, "-c", SCRIPT]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert (tmp_path / "calls").read_text() == "\n"

    (path,) = steps_in(always)
    path.write_bytes(path.read_bytes()[:5000])  # loading that would end the process
    fly(1)
    assert is_exact()
    assert (tmp_path / "calls").read_text() == "\n\n"


def test_the_cache_is_private(monkeypatch, cache):
    cache.mkdir(parents=True)
    cache.chmod(0o777)
    mine = Cache()
    mine.write("step-a", b"code")
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    assert mine.read("step-a") == b"code"

    monkeypatch.setattr(os, "geteuid", lambda: cache.stat().st_uid + 1)
    assert mine.read("step-a") is None
    with pytest.raises(PermissionError, match="belongs to another user"):
        Cache()


def test_with_no_cache_the_general_step_flies_on(monkeypatch, auto):
    auto.parent.write_text("a file")
    fly(2 * review.WORK_FOR_A_COMPILE)
    assert not is_exact()
    KERNELS.clear()
    monkeypatch.setenv("QUADC_COMPILE", "always")
    with pytest.raises(InputError, match=r"the cache fails: .*Not a directory"):
        fly(1)


@pytest.mark.parametrize(("limit", "value"), [("MOST_FILES", 3), ("MOST_BYTES", 3500)])
def test_the_least_recently_used_go_and_nothing_else(monkeypatch, cache, limit, value):
    monkeypatch.setattr(cache_module, limit, value)
    mine = Cache()
    (cache / "notes.txt").write_text("mine")
    for age, name in enumerate(("step-a", "step-b", "core-c")):
        mine.write(name, bytes(1000))
        os.utime(cache / name, (age, age))
    mine.read("step-a")
    mine.write("step-d", bytes(1000))
    assert {path.name for path in cache.iterdir()} == {"notes.txt", "step-a", "core-c", "step-d"}


def test_an_unknown_mode_is_refused(monkeypatch, cache):
    monkeypatch.setenv("QUADC_COMPILE", "yes")
    with pytest.raises(InputError, match="must be one of auto, always, never"):
        fly(1)
