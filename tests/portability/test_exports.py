"""The export gives Python's bits on every target, through whole flights."""

from functools import cache
from itertools import product
from pathlib import Path

import pytest

from quadc.export import export_sources
from quadc.files.output import write_files
from tests.portability.flights import assert_same_bits, flight_of, pythons_bits
from tests.portability.toolchains import (
    TOOLCHAINS,
    WebAssembly,
    mostly_slow,
    require_fusing,
    toolchain_named,
    with_fusing,
)
from tests.support import chromium

PROGRAM = Path(__file__).with_name("fly_export.c")

# The software types and compensation are exported without a world or other kinds of command.
FLIGHTS = [
    ("float32", None, "plain"),
    ("float32", None, "lopsided"),
    ("float32", None, "racer"),
    ("float32", None, "battery"),
    ("float32", False, "drag"),
    ("float64", False, "wind"),
    ("float64", False, "mixed"),
    ("float32", True, "battery"),
    ("posit16", True, "wind"),
    ("bfloat16", False, "every_effect"),
    ("float16", False, "hub_air"),
    ("posit32", False, "lopsided"),
]
QUICK = [
    ("clang", "float32", None, "plain"),
    ("aarch64-gcc", "float64", False, "wind"),
    ("cortex-m7", "float32", None, "lopsided"),
]


@cache
def exported(scalar, compensated, family):
    flight = flight_of(family)
    full = bool(flight.world.turbulence)
    sources = export_sources(flight.vehicles[0], scalar, full, compensated=compensated)
    return sources | {"flight.h": flight.as_c()}


def compare(folder, toolchain, scalar, compensated, family, flags=(), edit=str):
    sources = exported(scalar, compensated, family)
    write_files(folder, sources | {"quadc.c": edit(sources["quadc.c"])})
    flown = toolchain.output(folder, "-O2", *flags, "-I", folder, folder / "quadc.c", PROGRAM)
    assert_same_bits(bytes.fromhex(flown), pythons_bits(family, 1, scalar, compensated))


@pytest.mark.parametrize(
    ("target", "scalar", "compensated", "family"),
    mostly_slow(((target, *flight) for target, flight in product(TOOLCHAINS, FLIGHTS)), QUICK),
)
def test_it_gives_pythons_bits(tmp_path, target, scalar, compensated, family):
    compare(tmp_path, toolchain_named(target), scalar, compensated, family)


@pytest.fixture(scope="module")
def webassembly(tmp_path_factory):
    with chromium() as browser:
        yield WebAssembly(browser.new_page(), tmp_path_factory.mktemp("zig"))


@pytest.mark.parametrize(
    ("scalar", "compensated", "family"), mostly_slow(FLIGHTS, [("float32", None, "lopsided")])
)
def test_webassembly_gives_pythons_bits(tmp_path, webassembly, scalar, compensated, family):
    compare(tmp_path, webassembly, scalar, compensated, family)


@pytest.mark.parametrize("target", mostly_slow(zip(TOOLCHAINS), [("aarch64-gcc",)]))
def test_the_comparison_notices_fused_arithmetic(tmp_path, target):
    """WebAssembly has none."""
    toolchain = toolchain_named(target)
    require_fusing(toolchain)
    with pytest.raises(AssertionError, match="the bits differ"):
        compare(tmp_path, toolchain, "float32", None, "plain", toolchain.fusing, with_fusing)
