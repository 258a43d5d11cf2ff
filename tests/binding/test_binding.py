"""The extension module as a whole."""

import sys
from pathlib import Path

from quadc.binding import _native
from tests.support import run


def test_no_call_crashes_the_interpreter(tmp_path):
    calls = run(
        sys.executable, "-X", "faulthandler", Path(__file__).with_name("misuse.py"), cwd=tmp_path
    )
    assert int(calls) > 10_000


def test_no_engine_fuses_a_multiply_and_an_add():
    """This covers the instruction sets that the processor cannot run, too."""
    code = run("objdump", "-d", _native.__file__)
    assert "sqrt" in code
    for fused in ("fmadd", "fmsub", "fnmadd", "fnmsub", "fmla", "fmls"):
        assert f"\t{fused}" not in code
        assert f"\tv{fused}" not in code
