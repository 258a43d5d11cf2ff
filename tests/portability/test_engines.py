"""The extension's engines, built for other targets with the build's flags, give Python's bits."""

import re
from functools import cache
from pathlib import Path

import pytest

import quadc
from buildtools.engines import engines_for
from buildtools.extension import ENGINE, STRICT_FLAGS
from quadc.binding._native import ENGINES
from tests.portability.batches import fly_batch
from tests.portability.flights import (
    FAMILIES,
    assert_same_bits,
    cases_for,
    flight_of,
    pythons_bits,
)
from tests.portability.toolchains import (
    FUSED,
    TOOLCHAINS,
    require_fusing,
    toolchain_named,
    with_fusing,
)
from tests.support import ROOT, SCALARS, run

PROGRAM = Path(__file__).with_name("fly_engine.c")
COMMON = (*STRICT_FLAGS, "-I", ROOT / ENGINE)


def engines_of(target):
    engines = engines_for(TOOLCHAINS[target].machine)
    return {(engine.scalar.name, engine.instruction_set.name): engine for engine in engines}


# For the host, test_packaging.py flies and disassembles every engine of a whole build by Clang.
CASES = [
    (target, scalar, unit)
    for target in ("aarch64-gcc", "aarch64-clang")
    for scalar, unit in engines_of(target)
    if unit != "none" or (target == "aarch64-gcc" and scalar in SCALARS)
]


@pytest.mark.parametrize(("scalar", "unit"), [(s, unit) for s in SCALARS for unit in ENGINES[s]])
def test_this_builds_lanes_give_one_vehicles_bits(monkeypatch, scalar, unit):
    monkeypatch.setenv("QUADC_SIMD", unit)
    for family in FAMILIES:
        flown = fly_batch(scalar, **vars(flight_of(family, 17)))
        assert_same_bits(flown, pythons_bits(family, 17, scalar))


@pytest.fixture(scope="module")
def shared_objects(tmp_path_factory):
    """For a toolchain, what the program needs besides an engine."""

    @cache
    def built(toolchain):
        folder = tmp_path_factory.mktemp("shared")
        sources = ROOT / ENGINE / "vehicle.c", ROOT / ENGINE / "threads.c"
        run(*toolchain.compiler, *COMMON, "-std=c11", "-c", *sources, cwd=folder)
        return list(folder.glob("*.o"))

    return built


def build(folder, target, engine, *last_flags, edit=None):
    """Compile the engine, with any source of its type's own, and return the disassembly."""
    toolchain, source = toolchain_named(target), folder / engine.file_name
    command = *toolchain.compiler, *COMMON, *engine.flags, *last_flags
    source.write_text(engine.stub())
    if edit:
        source.write_text(edit(run(*command, "-E", "-P", source)))
    run(*command, "-c", source, cwd=folder)
    if engine.own_source:
        run(*command, "-c", ROOT / ENGINE / engine.own_source, cwd=folder)
    return run(toolchain.objdump, "-d", *folder.glob("*.o"))


def compare(folder, target, engine, shared_objects, family, compensated=None):
    """Two blocks, the second with spare lanes."""
    toolchain, scalar = TOOLCHAINS[target], engine.scalar
    lanes = engine.instruction_set.vector_bytes // (scalar.lane_bytes or 1)
    flight = flight_of(family, lanes + 1)
    layout = quadc.Model(flight.vehicles[0], scalar.name, compensated=compensated)._format.effects
    (folder / "flight.h").write_text(flight.as_c(layout))
    sources = PROGRAM, *folder.glob("*.o"), *shared_objects(toolchain)
    flags = f"-DENGINE={engine.symbol}", "-I.", "-I", ROOT / ENGINE, "-pthread"
    if scalar.is_software and lanes:
        flags += (
            f"-DTO_PATTERN={scalar.name}_from_double",
            f"-DFROM_PATTERN={scalar.name}_to_double",
        )
    flown = toolchain.output(folder, *flags, *sources)
    assert_same_bits(
        bytes.fromhex(flown), pythons_bits(family, lanes + 1, scalar.name, compensated)
    )


@pytest.mark.slow
@pytest.mark.parametrize(("target", "scalar", "unit"), CASES)
def test_it_gives_pythons_bits(tmp_path, shared_objects, target, scalar, unit):
    engine = engines_of(target)[scalar, unit]
    code = build(tmp_path, target, engine)
    assert not FUSED.search(code)
    if unit == "neon":
        whole_vector = "2d" if scalar == "float64" else "4s"
        products = re.findall(r"\tfmul\t(\S+),", code)
        assert sum(each.endswith(whole_vector) for each in products) > 0.8 * len(products)
        assert re.search(rf"\tfsqrt\tv\d+\.{whole_vector}", code)

    for family, compensated in cases_for(scalar):
        compare(tmp_path, target, engine, shared_objects, family, compensated)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["clang", "aarch64-gcc"])
def test_the_comparison_notices_fused_arithmetic(tmp_path, shared_objects, target):
    toolchain = toolchain_named(target)
    require_fusing(toolchain)
    engines = engines_of(target)
    engine = engines.get(("float32", "neon")) or engines["float32", "sse2"]
    flags = "-O2", "-DQC_SMALL", "-ffp-contract=fast", *toolchain.fusing
    assert FUSED.search(build(tmp_path, target, engine, *flags, edit=with_fusing))
    with pytest.raises(AssertionError, match="the bits differ"):
        compare(tmp_path, target, engine, shared_objects, "plain")
