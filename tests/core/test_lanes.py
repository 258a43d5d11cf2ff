"""The 16-bit types on SIMD lanes, and with the processor's conversions, are the plain ones."""

import ctypes
import platform
from pathlib import Path

import numpy as np
import pytest

from buildtools.engines import engines_for
from buildtools.extension import STRICT_FLAGS
from quadc.binding._native import ENGINES
from tests.support import ROOT, run

HERE = Path(__file__).parent
NARROW = {
    (engine.scalar.name, engine.instruction_set.name): engine
    for engine in engines_for(platform.machine())
    if engine.scalar.is_software
    and engine.instruction_set.vector_bytes
    and engine.instruction_set.name in ENGINES[engine.scalar.name]
}


@pytest.mark.parametrize(("scalar", "unit"), NARROW)
def test_every_number_meets_others_of_every_size(tmp_path, scalar, unit):
    """With a stride of 1 this is every pair, which takes minutes."""
    engine, program = NARROW[scalar, unit], tmp_path / "program"
    macros = f'-DHEADER="scalars/{scalar}_lanes.h"', "-DLANE_BYTES=4"
    macros += (f"-DVECTOR_BYTES={engine.instruction_set.vector_bytes}",)
    flags = *STRICT_FLAGS, *engine.language_flags, *macros, "-I", ROOT / "quadc/core"
    run("cc", *flags, HERE / "lanes_beside_the_core.cpp", "-o", program)
    for first, stride in ((0, 2048), (1, 1021), (0x7FFF, 0x8000)):
        wrong, tried = map(int, run(program, first, stride).split())
        assert (wrong, tried > 500_000) == (0, True)


def test_the_processors_conversions_of_float16_are_numpys(tmp_path, rng):
    flags = max(
        (e.instruction_set.flags for e in NARROW.values() if "-mf16c" in e.flags), default=()
    )
    source, path = HERE / "arithmetic_over_arrays.c", tmp_path / "arithmetic.so"
    run(
        "cc",
        "-O2",
        "-shared",
        "-fPIC",
        *flags,
        "-I",
        ROOT / "quadc/core",
        source,
        "-o",
        path,
        "-lm",
    )
    a, b = rng.integers(0, 65536, (2, 500_000), dtype=np.uint16).view(np.float16)
    for name in ("add", "subtract", "multiply", "divide"):
        out = np.empty_like(a)
        pointers = [ctypes.c_void_p(x.ctypes.data) for x in (a, b, out)]
        getattr(ctypes.CDLL(str(path)), f"each_float16_{name}")(*pointers, len(a))
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(out, getattr(np, name)(a, b))
