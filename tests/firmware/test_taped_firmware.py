"""The software types and compensation on the microcontrollers, in QEMU."""

import subprocess
import sys
from dataclasses import replace

import pytest

import quadc
from quadc.firmware import building
from quadc.firmware.measuring import measure_step
from quadc.firmware.targets import TARGETS
from quadc.firmware_checks.checking import build_image, compare_with_host, run_plans
from quadc.firmware_checks.flights import study_plans
from tests.support import ROOT, require_system_packages, run, slow

M4 = TARGETS["cortex-m4"]


@pytest.fixture(autouse=True)
def tools():
    require_system_packages("arm", "qemu")


def library_for(vehicle, target, folder):
    flags = (*target.cpu_flags, *building.LIBRARY_FLAGS)
    return building.build_library(vehicle, target.scalar, flags, folder, target.compensated)


@pytest.mark.parametrize(
    ("mcu", "scalar", "compensated", "keys"),
    [
        ("cortex-m4", "posit16", True, {"drag_linear": 0.1, "command_delay": 0.003}),
        slow("cortex-m4", "bfloat16", False, {"center_of_mass": [0.004, 0, 0]}),
        slow("cortex-m4", "float16", False, {}),
        slow("cortex-m7", "posit32", False, {}),
        slow("cortex-m4", "float32", True, {}),
    ],
)
def test_it_gives_the_hosts_bits(tmp_path, mcu, scalar, compensated, keys):
    vehicle = quadc.load_vehicle("rp1", **keys)
    target = replace(TARGETS[mcu], scalar=scalar, compensated=compensated)
    plans = study_plans(vehicle, scalar, compensated, duration=0.6)
    library = library_for(vehicle, target, tmp_path)
    report = run_plans(target, build_image(vehicle, target, library, plans), plans)

    checks = compare_with_host(report, vehicle, scalar, compensated, plans)
    assert len(checks) == len(plans) + 1
    assert [name for name, passed in checks.items() if not passed] == []
    assert building.memory_of(library).ram == 0
    assert all(name.startswith("__aeabi_") for name in building.needed_symbols(library))
    assert report.figures["stack_bytes"] < 1024

    others = study_plans(quadc.load_vehicle(vehicle, mass=1.1), scalar, compensated, duration=0.6)
    assert not compare_with_host(report, vehicle, scalar, compensated, others)["take_off"]


@pytest.mark.slow
def test_the_instruction_count_matches_the_disassembly(tmp_path, rp1):
    """In bfloat16 the step has no loop or call, and runs nearly every instruction once."""
    library_for(rp1, replace(M4, scalar="bfloat16"), tmp_path)
    listing = building.tool("objdump", "--disassemble", tmp_path / "quadc.o")
    (step,) = (part for part in listing.split("Disassembly") if ".text.taped_step" in part[:40])
    written = sum(":\t" in line for line in step.splitlines())
    counted = measure_step(quadc.Model(rp1, "bfloat16"), M4).instructions
    assert counted == pytest.approx(written, 0.1)


@pytest.mark.slow
def test_the_command_builds_an_image_that_needs_no_double(tmp_path):
    command = [sys.executable, "-m", "quadc.cli.firmware", "--out", tmp_path]
    assert "in posit16" in run(*command, "--scalar=posit16", cwd=ROOT)
    assert "__aeabi_d" not in building.tool("nm", tmp_path / "cortex-m4-posit16/check.elf")

    result = subprocess.run([*command, "--scalar=posit8"], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 2
    assert "SCALAR" in result.stderr
