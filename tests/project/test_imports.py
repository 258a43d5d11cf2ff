"""The core stands alone, and nothing is loaded before it is needed."""

import ast
import inspect
import pickle
import re
import sys
import textwrap

import pytest

import quadc
from tests.support import ROOT, run

STANDARD_HEADERS = r"(assert|float|limits|math|stdalign|stdbool|stddef|stdint|string)\.h"
SIMD_HEADERS = r"(arm_neon|\w+intrin)\.h"

HEAVY = {"matplotlib", "scipy", "daqp", "h5py", "rich", "http", "ssl", "pymavlink", "distributed"}


def test_the_cython_module_imports_only_support():
    """import-linter holds the layers, but does not read Cython."""
    text = "".join(path.read_text("utf-8") for path in (ROOT / "quadc/binding/cython").iterdir())
    assert set(re.findall(r"^ *(?:from|import) (quadc(?:\.\w+)?)", text, re.MULTILINE)) == {
        "quadc.support"
    }


def test_the_core_includes_only_itself_and_standard_headers():
    core = ROOT / "quadc/core"
    includes = [
        (path, target)
        for path in core.rglob("*.[ch]")
        for target in re.findall(r"^\s*#\s*include\s*(\S+)", path.read_text("utf-8"), re.MULTILINE)
    ]
    assert len(includes) > 50
    for path, target in includes:
        if not re.fullmatch(f"<({STANDARD_HEADERS}|{SIMD_HEADERS})>", target):
            folder = core / "control/law" if target == '"law.h"' else path.parent  # as for a user's
            header = (folder / target.strip('"')).resolve()
            assert header.is_file(), f"{path.name}: {target}"
            assert core.resolve() in header.parents, f"{path.name}: {target}"


def python(code, **options):
    return run(sys.executable, "-W", "error", "-c", textwrap.dedent(code), **options)


def loaded_by(code):
    """The top-level packages, in a new interpreter."""
    names = python(f"{code}\nimport sys; print(); print(*sys.modules)").splitlines()[-1]
    return {name.partition(".")[0] for name in names.split()}


@pytest.mark.parametrize("code", ["import quadc", "import quadc.cli; quadc.cli.main(['--help'])"])
def test_the_front_doors_load_no_library(code):
    assert loaded_by(code) - loaded_by("") - sys.stdlib_module_names == {"quadc"}


def test_the_public_names_load_no_heavy_library():
    assert loaded_by("from quadc import *") & HEAVY == set()
    flight = "import quadc; quadc.Model(quadc.load_vehicle('rp1')).hover()"
    assert loaded_by(flight) & {*HEAVY, "jinja2"} == set()


def test_type_checkers_see_the_names_that_a_program_gets():
    declared = {}
    for node in ast.walk(ast.parse(inspect.getsource(quadc))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("quadc"):
            exec(ast.unparse(node), {}, declared)
    del declared["notebook"], declared["notebook_html"]
    assert sorted(declared) == sorted(quadc.__all__) == dir(quadc)
    for name, value in declared.items():
        assert getattr(quadc, name) is value
    with pytest.raises(AttributeError, match="no attribute 'Modle'"):
        quadc.Modle  # noqa: B018


def test_any_name_can_be_the_first():
    """A cycle of imports shows only when it is entered at the wrong end."""
    code = """
        import sys, quadc
        for name in quadc.__all__:
            for loaded in [m for m in sys.modules if m.startswith("quadc")]:
                if not loaded.startswith(("quadc.binding._native", "quadc.support.errors")):
                    del sys.modules[loaded]
            print(name, getattr(__import__("quadc"), name) is not None)
    """
    assert python(code).split() == [word for name in quadc.__all__ for word in (name, "True")]


def test_threads_can_all_ask_at_once():
    code = """
        import sys, threading, quadc
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-5)
        names = 2 * quadc.__all__
        gate = threading.Barrier(len(names))
        with ThreadPoolExecutor(len(names)) as pool:
            found = list(pool.map(lambda name: [gate.wait(), getattr(quadc, name)][1], names))
        print(all(value is getattr(quadc, name) for name, value in zip(names, found)))
    """
    assert python(code).strip() == "True"


def test_pickles_load_before_any_name_has(model, tmp_path):
    world = quadc.World(boxes=[quadc.Box((0, 0, 0), (1, 2, 3))])
    things = model.hover(), model, world, quadc.InputError("no"), quadc.load_vehicle
    (tmp_path / "things").write_bytes(pickle.dumps(things))
    code = """
        import pathlib, pickle
        state, model, world, error, load = pickle.loads(pathlib.Path("things").read_bytes())
        print(state == model.hover(), world.boxes[0].size[2], repr(error), load("rp1").mass)
    """
    assert python(code, cwd=tmp_path).split() == ["True", "3.0", "InputError('no')", "1.0"]
