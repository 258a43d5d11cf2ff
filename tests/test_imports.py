"""Imports point one way, the core stands alone, and nothing is loaded before it is needed."""

import ast
import importlib.util
import inspect
import pickle
import re
import sys
import textwrap

import pytest

import quadc
from tests.support import ROOT, run

# A module may import from its own layer and those before it. The longest name that fits counts.
LAYERS = {
    "basics": "arguments errors extras files frames resources version world",
    "binding": "binding",
    "model": "batch commands control electrics events export firmware jacobians mixer model "
    "performance setting tape trace trim vehicle violation",
    "simulation": "simulation",
    "tools": "firmware.host.checking firmware.host.flights fly gym identification logs precision "
    "precision_study report sitl sweeps viewer",
    "command line": "__init__ __main__ cli firmware.host.__main__",
}
RANKS = {name: rank for rank, names in enumerate(LAYERS.values()) for name in names.split()}

# Jupyter asks a trace itself for its picture.
EXCEPTIONS = {("trace.trace", "viewer")}

STANDARD_HEADERS = r"(assert|float|limits|math|stdalign|stdbool|stddef|stdint|string)\.h"
SIMD_HEADERS = r"(arm_neon|\w+intrin)\.h"

HEAVY = {"matplotlib", "scipy", "daqp", "h5py", "rich", "http", "ssl", "pymavlink", "distributed"}


def modules():
    """Each source file, and its name within the installed package."""
    for folder in ("quadc", "precision", "firmware"):
        for ending in ("py", "pyi", "pxi", "pyx.in"):
            for path in sorted((ROOT / folder).rglob(f"*.{ending}")):
                parts = *path.parent.relative_to(ROOT).parts, path.name.partition(".")[0]
                yield path, ".".join(parts).removeprefix("quadc.")


def rank_of(name):
    fitting = [known for known in RANKS if f"{name}.".startswith(f"{known}.")]
    assert fitting, f"give quadc.{name} a place in LAYERS"
    return RANKS[max(fitting, key=len)]


def syntax_of(path):
    text = path.read_text("utf-8")
    if path.suffix not in (".py", ".pyi"):  # Cython, whose import lines alone are Python
        statement = r"^ *((?:from \S+ )?import (?:\([^)]*\)|[\w., ]+$))"
        text = "\n".join(re.findall(statement, text, re.MULTILINE))
    return ast.parse(text)


def imported_by(tree, module):
    """All that it takes from quadc, be that at its top, in a function or for type checkers."""
    homes = {name: home for home, names in quadc._NAMES_BY_MODULE.items() for name in names}
    homes |= {"InputError": "errors", "__version__": "version"}
    for node in ast.walk(tree):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = f"quadc.{module}".rpartition(".")[0]
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{source}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            names = re.findall(r"quadc(?:\.\w+)+", ast.unparse(node))
        for top, _, rest in (name.partition(".") for name in names):
            if top == "quadc":
                yield homes.get(rest, rest or "__init__")


def upward_imports(tree, module):
    rank = rank_of(module)
    return {(module, name) for name in imported_by(tree, module) if rank_of(name) > rank}


def test_imports_point_one_way():
    found = {pair for path, name in modules() for pair in upward_imports(syntax_of(path), name)}
    assert {(module, name.rpartition(".")[0] or name) for module, name in found} == EXCEPTIONS


@pytest.mark.parametrize(
    "source",
    [
        "import quadc",
        "import quadc.viewer.replay",
        "from quadc import Simulation",
        "from ..simulation import flight",
        "def late():\n    from quadc.cli import main",
        "importlib.import_module(f'quadc.sitl.{name}')",
    ],
)
def test_each_way_of_importing_upward_is_seen(source):
    assert upward_imports(ast.parse(source), "batch.storage")


def test_a_module_needs_a_layer_and_a_layer_names_only_modules():
    with pytest.raises(AssertionError, match="a place in LAYERS"):
        upward_imports(ast.parse(""), "modelling")
    names = [f"{name}." for _, name in modules()]
    assert [known for known in RANKS if not any(n.startswith(f"{known}.") for n in names)] == []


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
            header = (path.parent / target.strip('"')).resolve()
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
    assert loaded_by("from quadc import *") & {*HEAVY, "pydantic", "socket"} == set()
    flight = "import quadc; quadc.Model(quadc.load_vehicle('rp1')).hover()"
    assert loaded_by(flight) & {*HEAVY, "jinja2"} == set()


def test_type_checkers_see_the_names_that_a_program_gets():
    declared = {}
    for node in ast.walk(ast.parse(inspect.getsource(quadc))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("quadc"):
            exec(ast.unparse(node), {}, declared)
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
                if not loaded.startswith(("quadc.binding._native", "quadc.errors")):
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
