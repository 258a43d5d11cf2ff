"""Several exports in one program, and in one folder."""

import re
import subprocess
from pathlib import Path

import pytest

import quadc
from quadc.cli import main
from quadc.control import Design
from quadc.export import export_sources, stack_sources
from quadc.files.output import write_files
from tests.export.test_cmake import build
from tests.export.test_export import STRICT
from tests.support import ROOT, require_compiler, run

WIDE = "rp1 --full --lqr --scenario mission --vectors 1 --prefix wide"
NARROW = "hex_s550 --scalar posit16 --prefix Narrow"
BOTH = """
#include "Narrow.h"
#include "wide_jacobians.h"
#include "wide_lqr.h"
#include "wide_stack.h"

int main(void) {
  static wide_stack stack;
  const wide_timestep h = WIDE_TIMESTEP(0.002);
  const Narrow_timestep same = NARROW_TIMESTEP(0.002);
  if (wide_to_double(h.weights[0]) < Narrow_to_double(same.weights[1])) return 1;
  if (WIDE_ROTORS != 4 || NARROW_ROTORS != 6) return 2;
  return wide_self_test() && Narrow_self_test() && wide_stack_self_test(&stack) ? 0 : 3;
}
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(words, out):
    return main(["export", *words.split(), "--out", str(out)])


def texts(folder):
    return {path.name: path.read_text("utf-8") for path in Path(folder).iterdir()}


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    """A float32 and a posit16 export of two vehicles, each in its own folder."""
    folder = tmp_path_factory.mktemp("apart")
    assert export(WIDE, folder / "wide") == export(NARROW, folder / "narrow") == 0
    return folder


def test_two_vehicles_in_two_types_link_into_one_program(apart):
    Path("main.cpp").write_text(BOTH)
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(mine C CXX)\n"
        f"add_subdirectory({apart}/wide wide)\nadd_subdirectory({apart}/narrow narrow)\n"
        "add_executable(mine main.cpp)\n"
        "target_link_libraries(mine PRIVATE wide::wide Narrow::Narrow)\n"
    )
    build(Path())
    run("build/mine")
    for name, library in {"wide": "wide/libwide.a", "Narrow": "narrow/libNarrow.a"}.items():
        symbols = re.findall(r" [A-TV-Z] _?(\w+)", run("nm", f"build/{library}"))
        assert len(symbols) > 10
        assert [symbol for symbol in symbols if not symbol.startswith(f"{name}_")] == []


@pytest.mark.parametrize(
    ("compiler", "language"), [("cc", "c99"), ("clang", "c99"), ("c++", "c++11")]
)
def test_their_headers_share_a_file_and_no_macro(apart, compiler, language):
    require_compiler(compiler)
    flags = [f"-std={language}", "-x", language[:-2], "-I", apart / "wide", "-I", apart / "narrow"]
    warnings = [flag for flag in STRICT if "prototypes" not in flag]
    run(compiler, *flags, *warnings, "-fsyntax-only", "-", input=BOTH)
    ours, others = (
        set(re.findall(r"#define (\w+)", run(compiler, *flags, "-dM", "-E", "-", input=text)))
        for text in (BOTH, "#include <stdint.h>\n")
    )
    assert {name.split("_")[0] for name in ours - others} == {"WIDE", "NARROW"}


def test_only_the_credit_still_says_quadc(apart):
    files = texts(apart / "wide") | texts(apart / "narrow")
    parts = ("", "_jacobians", "_lqr", "_stack")
    assert set(files) == {
        *(f"wide{part}.{end}" for part in parts for end in "hc"),
        *("wide_stack_tuning.c", "wide_vectors.hex", "wide_example.cpp"),
        *("Narrow.h", "Narrow.c", "Narrow_example.cpp", "CMakeLists.txt"),
        *("Narrow_stack.h", "Narrow_stack.cpp", "Narrow_stack_tuning.c"),
    }
    credit = r"by quadc \d|quadc (refuses|needs|export)|quadc_mark_export"
    for name, text in files.items():
        assert f"ritten by quadc {quadc.__version__}" in text
        assert "quadc" not in re.sub(credit, "", text).lower(), name


def test_the_vehicles_name_stays():
    name = "quadc_step of quadc.h QUADC_H mine_step"
    keys = (ROOT / "vehicles/rp1.yaml").read_text()
    Path("v.yaml").write_text(re.sub(r"(?m)^name:.*", f"name: {name}", keys))
    assert export("v.yaml --scalar bfloat16 --vectors 1 --prefix mine", "a") == 0
    assert f'#define MINE_VEHICLE_NAME "{name}"' in texts("a")["mine.h"]
    assert name in texts("a")["mine_vectors.hex"]


@pytest.mark.parametrize(
    ("prefix", "cause"),
    [
        *((name, "C identifier") for name in ("", "2a", "a-b", "../a", "_a", "é", "a\n")),
        ("qc", "already has the name QC_"),
        ("can", "already has the name can_step"),
        ("float", "<float.h>"),
        ("m", "CMake"),
        ("a_stack", "part of another export"),
        ("a_example", "part of another export"),
    ],
)
def test_a_prefix_that_cannot_work_is_refused(prefix, cause, capsys):
    assert main(["export", "rp1", "--prefix", prefix, "--out", "a"]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("a").exists()


def test_prefixes_share_a_folder_and_its_cmake_file(capsys):
    plain, narrow = "whoop --scalar bfloat16", "rp1 --scalar posit16 --prefix left"
    assert export("rp1 --lqr --prefix left", "a") == export(plain, "a") == 0
    assert "left_lqr.c" in texts("a")["CMakeLists.txt"]
    assert export(narrow, "a") == 0
    assert "removed left_jacobians.h" in capsys.readouterr().err
    assert export("rp1 --prefix LEFT", "a") == 2
    assert "left.h has the same macros" in capsys.readouterr().err

    assert export(plain, "b") == export(narrow, "c") == 0
    shared = {"CMakeLists.txt": texts("a")["CMakeLists.txt"]}
    assert texts("a") == texts("b") | texts("c") | shared
    build(Path("a"))
    assert "RP-1 is at" in run("a/build/left_example")
    assert "RP-1" not in run("a/build/quadc_example")


def test_a_prefixed_export_replaces_only_its_own_unedited_files(capsys):
    words = "rp1 --scalar bfloat16 --prefix left"
    assert export(f"{words} --vectors 1", "a") == 0
    first = texts("a")
    for name in ("left_example.cpp", "CMakeLists.txt"):
        Path("a", name).write_text(first[name] + "\n")
    before = texts("a")
    assert export(f"{words} --vectors 1", "a") == 0
    assert texts("a") == before
    assert capsys.readouterr().err.count("left as it is") == 2

    renamed_by_hand = "/* Written by quadc 0.1.0 */\n"
    for name, text in {
        "left.c": first["left.c"] + "\n",
        "left_vectors.hex": first["left_vectors.hex"] + "\n",
        "left.h": renamed_by_hand,
    }.items():
        Path("a", name).write_text(text)
        assert export(words, "a") == 2
        assert f"will not replace a/{name}" in capsys.readouterr().err
        assert texts("a") == before | {name: text}
        Path("a", name).write_text(first[name])


@pytest.mark.parametrize(
    ("header", "keys", "settings", "is_refused"),
    [
        ("quadc.h", {"mass": 1.1}, {}, True),
        ("quadc_stack.h", {}, {"rate": 400}, True),
        ("quadc_stack.h", {}, {}, False),
    ],
)
def test_without_a_prefix_one_header_does_not_hide_another(header, keys, settings, is_refused):
    for folder, own, given in (("a", {}, {}), ("b", keys, settings)):
        vehicle = quadc.load_vehicle("rp1", **own)
        design = Design(quadc.Model(vehicle, "float32"), given)
        write_files(Path(folder), export_sources(vehicle) | stack_sources(design))
    Path("main.c").write_text(f'#include "a/{header}"\n#include "b/{header}"\n')
    errors = subprocess.run(["cc", "-fsyntax-only", "main.c"], capture_output=True).stderr
    assert (b"its own --prefix" in errors) == is_refused == bool(errors)
