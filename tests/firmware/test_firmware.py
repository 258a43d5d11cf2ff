"""Both microcontrollers, in QEMU."""

import subprocess
import sys

import pytest

import quadc
from quadc.firmware import building
from quadc.firmware.targets import TARGETS
from quadc.firmware_checks.checking import build_image, compare_with_host, run_plans
from quadc.firmware_checks.flights import study_plans
from tests.support import ROOT, require_system_packages, require_tools_for, run, slow

M4 = TARGETS["cortex-m4"]


@pytest.fixture(autouse=True)
def tools():
    require_system_packages("arm", "qemu")


def needed_by(library, target):
    """With no floating-point unit, it may use the compiler's own routines to convert doubles."""
    needed = building.needed_symbols(library, target.toolchain)
    return [name for name in needed if not (target.scalar == "fixed32" and name.startswith("__"))]


def report_of(vehicle, target, flags, folder):
    require_tools_for(target.name)
    library = building.build_library(vehicle, target.scalar, (*target.cpu_flags, *flags), folder)
    plans = study_plans(vehicle, target.scalar)
    return run_plans(target, build_image(vehicle, target, library, plans), plans)


@pytest.mark.parametrize("flags", [building.LIBRARY_FLAGS, slow(()), slow(("-O3",))])
@pytest.mark.parametrize("target", TARGETS.values(), ids=list(TARGETS))
def test_it_gives_the_hosts_bits(tmp_path, target, flags):
    vehicle = quadc.load_vehicle("rp1", drag_linear=[0.1, 0.1, 0.2], center_of_mass=[0.004, 0, 0])
    checks = compare_with_host(report_of(vehicle, target, flags, tmp_path), vehicle, target.scalar)
    assert len(checks) == (7 if target.scalar == "fixed32" else 8)  # which sets no parameters
    assert [name for name, passed in checks.items() if not passed] == []


def test_the_check_notices_another_vehicle(tmp_path, rp1):
    report = report_of(rp1, M4, building.LIBRARY_FLAGS, tmp_path)
    checks = compare_with_host(report, quadc.load_vehicle("rp1", gravity=9.806651), "float32")
    assert not checks["free_fall"]


def test_the_instruction_count_matches_the_disassembly(tmp_path, rp1):
    """In flight the step has no loop, so it runs most of its instructions once and none twice."""
    report = report_of(rp1, M4, building.LIBRARY_FLAGS, tmp_path)
    listing = building.tool("objdump", "--disassemble=quadc_step", tmp_path / "quadc.o")
    written = sum(":\t" in line for line in listing.splitlines())
    assert 0.7 * written < report.figures["instructions_in_flight"] < written


@pytest.mark.parametrize("target", TARGETS.values(), ids=list(TARGETS))
def test_the_library_needs_no_heap_and_no_helpers(tmp_path, rp1, target):
    require_tools_for(target.name)
    flags = (*target.cpu_flags, *building.LIBRARY_FLAGS)
    library = building.build_library(rp1, target.scalar, flags, tmp_path)
    assert needed_by(library, target) == []
    assert building.memory_of(library, target.toolchain).ram == 0


@pytest.mark.slow
def test_a_users_own_cpu_flags(tmp_path):
    flags = "-mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16"
    run(
        sys.executable,
        "-m",
        "quadc.cli.firmware",
        f"--cpu-flags={flags}",
        "--out",
        tmp_path,
        cwd=ROOT,
    )
    assert "v8-M" in building.tool("readelf", "-A", tmp_path / "custom/libquadc.a")


def test_missing_tools_get_the_command_that_installs_them(tmp_path):
    (tmp_path / "apt-get").touch(mode=0o755)
    command = ["/bin/sh", ROOT / "scripts/system-packages", "--check", "arm", "qemu"]
    result = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert result.returncode == 1
    assert "gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm" in result.stderr


@pytest.mark.parametrize("target", TARGETS.values(), ids=list(TARGETS))
@pytest.mark.slow
def test_the_further_effects_give_the_hosts_bits(tmp_path, target):
    keys = {"ground_effect": True, "flapping": 1e-6, "command_delay": 0.004}
    vehicle = quadc.load_vehicle("freestyle_5in", **keys)
    report = report_of(vehicle, target, building.LIBRARY_FLAGS, tmp_path)
    assert all(compare_with_host(report, vehicle, target.scalar).values())
    assert set(needed_by(tmp_path / "libquadc.a", target)) <= {"memcpy", "memset"}
