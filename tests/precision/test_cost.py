"""What a step costs."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import quadc
from quadc.export import export_sources
from quadc.files.output import write_files
from quadc.precision.analyses.cost import step_cost
from tests.support import ROOT, SCALARS, require_system_packages, run

COUNTING_PROGRAM = """
#include <stdio.h>
#include "quadc.c"

static int counts[4];
#define QUIET __attribute__((no_instrument_function))
QUIET void __cyg_profile_func_exit(void *function, void *caller) {}
QUIET void __cyg_profile_func_enter(void *function, void *caller) {
  void *watched[] = {posit16_add, posit16_multiply, posit16_divide, posit16_sqrt};
  for (int i = 0; i < 4; i++) counts[i] += function == watched[i];
}

int main(void) {
  quadc_state state;
  quadc_rest(&quadc_vehicle, &state);
  quadc_step(&quadc_vehicle, &state, known_command, &quadc_default_timestep);
  printf("%d %d %d %d %zu", counts[0], counts[1], counts[2], counts[3], sizeof state);
}
"""


@pytest.mark.parametrize(("name", "compensated"), [("rp1", False), ("racer_5in", True)])
def test_the_counts_are_the_calls_that_the_export_makes(tmp_path, name, compensated):
    vehicle = quadc.load_vehicle(name)
    sources = export_sources(vehicle, "posit16", compensated=compensated)
    write_files(tmp_path, sources | {"main.c": COUNTING_PROGRAM})
    run("cc", "-finstrument-functions", "main.c", "-o", "main", cwd=tmp_path)

    cost = step_cost(vehicle, "posit16", compensated=compensated, mcu=None)
    counts = [cost.operations[kind] for kind in ("add", "multiply", "divide", "sqrt")]
    assert run(tmp_path / "main").split() == list(map(str, [*counts, cost.state_bytes]))
    assert cost.instructions is None
    assert cost.not_measured


def test_delayed_commands_are_part_of_the_state():
    vehicle = quadc.load_vehicle("rp1", command_delay=0.005)
    cost = step_cost(vehicle, "float32", compensated=False, mcu=None)
    assert cost.state_bytes == 4 * (18 + 5 * 4)


@pytest.mark.slow
def test_every_type_is_measured_from_threads_as_the_docs_say(rp1):
    require_system_packages("arm", "qemu")
    with ThreadPoolExecutor(2) as pool:
        costs = pool.map(lambda scalar: step_cost(rp1, scalar, compensated=False), SCALARS)
    page = (ROOT / "docs/firmware.md").read_text("utf-8")
    for scalar, cost in zip(SCALARS, costs, strict=True):
        stated = re.search(rf"^\| {scalar} \| ([\d,]+) \|", page, re.MULTILINE)[1]
        assert cost.not_measured is None
        assert cost.instructions == pytest.approx(int(stated.replace(",", "")), rel=0.25)
        assert cost.instructions > sum(cost.operations.values())


def test_with_no_toolchain_it_says_so(rp1, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    cost = step_cost(rp1, "bfloat16", compensated=True)
    assert (cost.instructions, cost.not_measured) == (None, "arm-none-eabi-gcc is not installed")
    assert cost.operations["multiply"] > 0


def test_a_broken_toolchain_is_a_reason_too(rp1, monkeypatch, tmp_path):
    for name in ("arm-none-eabi-gcc", "qemu-system-arm"):
        (tmp_path / name).write_text("#!/bin/sh\necho 'no nano.specs' >&2\nexit 1\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    cost = step_cost(rp1, "posit16", compensated=False)
    assert cost.instructions is None
    assert cost.not_measured.endswith("no nano.specs")


def test_a_vehicle_that_the_type_cannot_hold_still_has_counts():
    vehicle = quadc.load_vehicle("rp1", ground_z=1e6)
    cost = step_cost(vehicle, "float16", compensated=False)
    assert cost.instructions is None
    assert "out of float16's range" in cost.not_measured
    assert (cost.state_bytes, cost.operations["sqrt"]) == (36, 1)


def test_bad_arguments_are_refused(rp1):
    with pytest.raises(quadc.InputError, match="posit8"):
        step_cost(rp1, "posit8", compensated=False)
    with pytest.raises(quadc.InputError, match="load_vehicle"):
        step_cost("rp1", "posit16", compensated=False)
