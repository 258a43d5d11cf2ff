"""The header's feature macros."""

import re

import pytest

import quadc
from quadc.compiler import literals
from quadc.export import export_sources
from quadc.files.output import write_files
from tests.export.test_export import STRICT
from tests.support import run

FUNCTIONS = {
    "DELAY": {"quadc_delay_steps"},
    "COMMANDS": {"quadc_step_with", "quadc_mix", "quadc_get_electrics"},
    "WORLD": {"quadc_set_world", "quadc_crash"},
    "PARAMETERS": {"quadc_set_parameters"},
}
EVERY = "EFFECTS DELAY COMMANDS WORLD PARAMETERS"


@pytest.mark.parametrize(
    ("keys", "scalar", "without", "expected"),
    [
        ({}, "float32", "", "PARAMETERS"),
        ({}, "float64", "PARAMETERS", ""),
        ({"flapping": 1e-6}, "float32", "", EVERY),
        ({"flapping": 1e-6}, "float32", "WORLD", "EFFECTS DELAY COMMANDS PARAMETERS"),
        ({"command_delay": 0.002}, "float64", "COMMANDS PARAMETERS", "EFFECTS DELAY WORLD"),
        ({"command_delay": 0.002}, "bfloat16", "", "DELAY"),
        ({"flapping": 1e-6}, "bfloat16", "", "EFFECTS"),
    ],
)
def test_they_say_which_functions_there_are(tmp_path, keys, scalar, without, expected):
    main = '#include "quadc.h"\nint main(void) { return !quadc_self_test(); }\n'
    sources = export_sources(quadc.load_vehicle("rp1", **keys), scalar)
    write_files(tmp_path, sources | {"main.c": main})
    flags = ["-std=c99", *STRICT, *(f"-DQUADC_HAS_{name}=0" for name in without.split())]
    macros = run("cc", *flags, "-dM", "-E", "main.c", cwd=tmp_path)
    values = dict(re.findall(r"QUADC_HAS_(\w+) (\d)", macros))
    assert values == {name: str(int(name in expected)) for name in EVERY.split()}

    run("cc", *flags, "main.c", "quadc.c", "-o", "main", "-lm", cwd=tmp_path)
    run(tmp_path / "main")
    linked = {name.lstrip("_") for name in run("nm", tmp_path / "main").split()}
    for name, functions in FUNCTIONS.items():
        assert linked & functions == (functions if name in expected else set())


def test_a_longer_queue_in_only_some_files_fails_to_link(tmp_path):
    main = '#include "quadc.h"\nint main(void) { quadc_state s; quadc_rest(&quadc_vehicle, &s); }\n'
    sources = export_sources(quadc.load_vehicle("rp1", command_delay=0.002), "bfloat16")
    write_files(tmp_path, sources | {"main.c": main})
    longer = "-DQUADC_MAX_DELAY_STEPS=200"
    run("cc", longer, "-c", "quadc.c", cwd=tmp_path)
    run("cc", longer, "main.c", "quadc.o", "-lm", cwd=tmp_path)
    with pytest.raises(AssertionError, match="quadc_vehicle"):
        run("cc", "main.c", "quadc.o", "-lm", cwd=tmp_path)


def test_a_float32_literal_is_a_float32():
    """Compilers warn of one that is too small for the type, as a trim's leftovers can be."""
    assert literals.numbers([2.0**-554, 0.1], "float32") == "{0x0p+0f, 0x1.99999ap-4f}"
