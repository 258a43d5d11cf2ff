"""The export gives Python's bits on every target, through whole flights."""

from itertools import product
from pathlib import Path

import pytest

from quadc.export import export_sources
from quadc.files.output import write_files
from tests.portability.flights import assert_same_bits, flight_of
from tests.portability.toolchains import (
    TOOLCHAINS,
    mostly_slow,
    require_fusing,
    toolchain_named,
    with_fusing,
)

PROGRAM = Path(__file__).with_name("fly_export.c")

# The software types and compensation are exported without a world or other kinds of command.
FLIGHTS = [
    ("float32", False, "plain"),
    ("float32", False, "lopsided"),
    ("float32", False, "racer"),
    ("float64", False, "wind"),
    ("float64", False, "mixed"),
    ("float32", True, "battery"),
    ("posit16", True, "wind"),
    ("bfloat16", False, "every_effect"),
    ("float16", False, "hub_air"),
    ("posit32", False, "lopsided"),
]
QUICK = [
    ("clang", "float32", False, "plain"),
    ("aarch64-gcc", "float64", False, "wind"),
    ("cortex-m4", "float32", False, "racer"),
    ("cortex-m7", "float32", False, "lopsided"),
    ("wasm", "float32", False, "lopsided"),
]


def compare(folder, toolchain, scalar, compensated, family, flags=(), edit=str):
    flight = flight_of(family)
    full = bool(flight.world.turbulence)
    sources = export_sources(flight.vehicles[0], scalar, full, compensated=compensated)
    write_files(folder, sources | {"quadc.c": edit(sources["quadc.c"]), "flight.h": flight.as_c()})
    flown = toolchain.output(folder, "-O2", *flags, "-I.", "quadc.c", PROGRAM)
    assert_same_bits(bytes.fromhex(flown), flight.in_python(scalar, compensated))


@pytest.mark.parametrize(
    ("target", "scalar", "compensated", "family"),
    mostly_slow(((target, *flight) for target, flight in product(TOOLCHAINS, FLIGHTS)), QUICK),
)
def test_it_gives_pythons_bits(tmp_path, target, scalar, compensated, family):
    compare(tmp_path, toolchain_named(target), scalar, compensated, family)


@pytest.mark.parametrize(
    "target", mostly_slow(((name,) for name in TOOLCHAINS if name != "wasm"), [("aarch64-gcc",)])
)
def test_the_comparison_notices_fused_arithmetic(tmp_path, target):
    """WebAssembly has none."""
    toolchain = toolchain_named(target)
    require_fusing(toolchain)
    with pytest.raises(AssertionError, match="the bits differ"):
        compare(tmp_path, toolchain, "float32", False, "plain", toolchain.fusing, with_fusing)
