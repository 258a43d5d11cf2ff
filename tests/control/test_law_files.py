"""A user's C file: how it is read, compiled and found again, and what a faulty one costs."""

import csv
import ctypes
import re
import shutil
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import quadc
from quadc.cli import main
from quadc.compiler import toolchain
from quadc.control.laws.compiling import plain_arithmetic
from quadc.control.laws.law import FOLDER
from tests.control.flights import BREAKABLE, IN_FLOAT, IN_INTEGERS, PD_LAW, stack
from tests.simulation.helpers import fly
from tests.support import ROOT, run

EXAMPLE = Path(PD_LAW).read_text()
DAMPING, PUBLISH = "settings->damping", "signals->error = error;"


def line_of(words):
    return EXAMPLE[: EXAMPLE.index(words)].count("\n") + 1


def eight(law, **keys):
    return quadc.Simulation("figure_eight", law=law, duration=0.5, **keys).run()


def edited(folder, old, new, name="mine.c"):
    assert old in EXAMPLE
    (folder / name).write_text(EXAMPLE.replace(old, new, 1))
    return folder / name


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (DAMPING, "settings->dampin", "dampin"),
        (DAMPING, f"0.5 * {DAMPING}", "Write each number as REAL(0.5)"),
        (DAMPING, "cbrt(8)", "cbrt"),
        ("X(real, damping, 3)", "X(rael, damping, 3)", "rael"),
        (
            "signals->error = error;",
            "static real sum; sum = sum + error.x; signals->error.x = sum;",
            "'sum' is a global or static",
        ),
        (
            "static law_command",
            "real gain = REAL(2); static law_command",
            "'gain' is a global or static",
        ),
        ('#include "law.h"', '#include "lwa.h"', "no file 'lwa.h'"),
        (DAMPING, "(real)3", "Write each number as REAL(0.5)"),
        (DAMPING, "REAL(7 / 2)", "Write 7.0 / 2"),
        (DAMPING, "hypotf(3, 4)", "<math.h> is quadc's own"),
        ("real worst_error;", "real worst_error", "each member of LAW_MEMORY must end with ';'"),
        (PUBLISH, "real k; signals->error = v3_scale(error, k);", "uninitialized"),
        (PUBLISH, "real u[3] = {error.x, error.y, error.z}; return law_rotors(u);", "-W"),
        (
            PUBLISH,
            "real h[2] = {error.x, error.y}; for (int i = 0; i < 3; i++) signals->error.x += h[i];",
            "-W",
        ),
    ],
)
def test_a_mistake_shows_the_users_own_line(tmp_path, capsys, old, new, words):
    law = edited(tmp_path, old, new)
    assert main(["run", "figure_eight", "--law", str(law), "--out", str(tmp_path / "a.npz")]) == 2
    printed = capsys.readouterr().err
    assert f"mine.c:{line_of(old)}:" in printed
    assert words in printed
    assert "Traceback" not in printed
    assert not re.search(r"figure_eight:\d", printed)


def test_what_may_be_uninitialised_gets_a_warning_from_the_cache_too(tmp_path):
    law = edited(
        tmp_path, PUBLISH, "real k; if (error.x > REAL(9)) k = error.y; signals->error.x = k;"
    )
    for _ in range(2):
        plain_arithmetic.cache_clear()
        with pytest.warns(UserWarning, match=f"mine.c:{line_of(PUBLISH)}: .*'k'.*uninitialized"):
            eight(law)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("X(real, damping, 3)", "X(real, damping, REAL(3))"),
        (DAMPING, "REAL(6 / 2)"),
        (DAMPING, "REAL(3 * (in->dt > REAL(0)))"),
        ('X(vec3, error, "m")', 'X(vec3, error, "m") X(vec3, torque, "N m")'),
    ],
)
def test_another_spelling_flies_the_same_and_draws_no_warning(tmp_path, old, new):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ours = eight(edited(tmp_path, old, new), controller="posit16")
    assert ours["position"].tobytes() == eight(PD_LAW, controller="posit16")["position"].tobytes()


@pytest.mark.parametrize(
    "conversion",
    [
        "signals->error.x = REAL((q16)(error.x * 65536));",
        "signals->error.x = (real)memory->count;",
        "memory->count = error.x;",
    ],
)
def test_a_conversion_between_real_and_an_integer_makes_it_plain_c(tmp_path, caplog, conversion):
    caplog.set_level("INFO", "quadc")
    text = EXAMPLE.replace(PUBLISH, conversion).replace(
        "real worst_error;", "real worst_error; int count;"
    )
    (law := tmp_path / "mine.c").write_text(f"#include <stdint.h>\ntypedef int32_t q16;\n{text}")
    assert eight(law, controller="posit16")["law/active"][-1] == 1
    assert f"mine.c:{line_of(PUBLISH) + 2} computes in C's own types" in caplog.text


@pytest.mark.parametrize("scalar", ["float32", "float64", "posit16"])
@pytest.mark.parametrize("index", ["memory->count++", "15 - memory->count++"])
def test_a_law_that_runs_off_its_memory_is_overruled(tmp_path, scalar, index):
    """At 250 Hz, it leaves its 16 places at about 0.064 s."""
    members = (
        "int count; real worst_error, past[16];"
        if index[0] == "m"
        else "real past[16], worst_error; int count;"
    )
    text = EXAMPLE.replace(PUBLISH, f"memory->past[{index}] = REAL(0);")
    (law := tmp_path / "mine.c").write_text(text.replace("real worst_error;", members))
    trace = fly(stack(law=law, truth=True, scalar=scalar), duration=1)
    (event,) = trace.events
    assert event.cause == "law_memory"
    assert event.time == pytest.approx(0.068, abs=0.01)
    assert trace["position"][-1] == pytest.approx(trace["position"][0], abs=0.01)


def test_a_law_may_clear_all_of_its_memory(tmp_path):
    law = edited(tmp_path, PUBLISH, "__builtin_memset(memory, 0, sizeof *memory);")
    assert eight(law)["law/active"][-1] == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("law_command control(", "law_command other(", "mine.c is no law"),
        (
            "X(real, damping, 3)",
            "X(real, damping, 3) X(int, count, 3)",
            "count must be a real, a vec3",
        ),
        ("7, 7, 1.5", "7, 7", "default for attitude_p must be 3 numbers"),
        ("real worst_error;", "real worst_error, much[1 << 20];", "bytes of memory, and the limit"),
        (
            'X(vec3, error, "m")',
            'X(vec3, error, "m") X(real, active, "")',
            "cannot be named 'active'",
        ),
    ],
)
def test_what_compiles_and_is_no_law_is_refused(tmp_path, old, new, message):
    with pytest.raises(quadc.InputError, match=message):
        eight(edited(tmp_path, old, new))


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_a_file_as_windows_saves_it_flies_the_same(tmp_path, encoding, newline):
    law = tmp_path / 'my "law" é*.C'
    text = "// 30° at most, in float \\\n  or double\n" + EXAMPLE.replace("  const", "\xa0 const")
    law.write_bytes(text.replace("\n", newline).encode(encoding))
    ours, usual = (eight(one, controller="posit16")["position"] for one in (law, PD_LAW))
    assert ours.tobytes() == usual.tobytes()


def test_its_own_headers_are_part_of_it(tmp_path):
    (tmp_path / "parts").mkdir()
    header = tmp_path / "parts/gain.h"
    header.write_text(
        '#pragma once\n#include "gain.h"\nstatic const real gains[2] = {REAL(3), -REAL(0.1)};'
    )
    law = tmp_path / "mine.c"
    includes = '#include "law.h"\n#include "parts/gain.h"\n#include "parts/gain.h"  /* again\n */'
    law.write_text(EXAMPLE.replace('#include "law.h"', includes).replace(DAMPING, "gains[0]"))
    for scalar in ("float32", "posit32", "float16"):
        ours, usual = (eight(one, controller=scalar)["position"] for one in (law, PD_LAW))
        assert ours.tobytes() == usual.tobytes()
    header.write_text("\n\nstatic const real gains[2] = {oops};")
    with pytest.raises(quadc.InputError, match=r"parts/gain.h:3: .*oops"):
        eight(law)


@pytest.mark.parametrize(("law", "line"), [(IN_FLOAT, 2), (IN_INTEGERS, 8)])
def test_plain_c_flies_in_float32_beside_a_stack_of_any_type(law, line, caplog):
    caplog.set_level("INFO", "quadc")
    for scalar in ("float64", "posit16"):
        trace = fly(
            stack(law=law, truth=True, scalar=scalar), start={"velocity": [0, 0, 1]}, duration=4
        )
        assert trace["law/active"][2:].all()
        assert abs(trace["velocity"][-1, 2]) < 0.05
    assert f"{Path(law).name}:{line} computes in C's own types" in caplog.text


def test_the_stand_in_for_libm_is_accurate(tmp_path, rng):
    wide, unit = rng.uniform(-30, 30, 500), rng.uniform(-1, 1, 500)
    cases = {
        **{
            f"{name}f(x)": (getattr(np, name), wide)
            for name in ("sin", "cos", "exp", "tanh", "floor", "ceil", "round", "trunc")
        },
        **{f"a{name}f(x)": (getattr(np, f"arc{name}"), unit) for name in ("sin", "cos", "tan")},
        "tanf(x)": (np.tan, unit),
        "logf(x)": (np.log, np.exp(wide)),
        "powf(x, 3)": (lambda x: x**3, wide),
        "powf(x, -0.7f)": (lambda x: x**-0.7, np.abs(wide)),
        "fmodf(x, 4)": (lambda x: np.fmod(x, 4), wide),
        "atan2f(x, -2)": (lambda x: np.arctan2(x, -2), wide),
    }
    functions = (f"float f{i}(float x) {{ return {call}; }}" for i, call in enumerate(cases))
    (tmp_path / "m.c").write_text(
        '#include "../../scalars/float32.h"\n#include "libm.h"\n' + "\n".join(functions)
    )
    run(
        "cc",
        "-shared",
        "-fPIC",
        "-fno-math-errno",
        f"-I{FOLDER}",
        "m.c",
        "-o",
        "m.so",
        cwd=tmp_path,
    )
    library = ctypes.CDLL(str(tmp_path / "m.so"))
    for i, (call, (exact, values)) in enumerate(cases.items()):
        function = ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_float)((f"f{i}", library))
        given = values.astype(np.float32).astype(float)
        np.testing.assert_allclose(
            [function(x) for x in given], exact(given), 1e-6, 1e-6, err_msg=call
        )


def test_with_no_compiler_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr("quadc.control.laws.compiling.compilers", list)
    with pytest.raises(quadc.InputError, match="install cc, gcc or clang"):
        eight(edited(tmp_path, "PD on", f"{tmp_path}"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["clang", "zig"])
def test_another_compiler_and_no_cache_give_the_same_bits_and_refusals(tmp_path, monkeypatch, name):
    usual = eight(PD_LAW, controller="bfloat16")["position"]
    chosen = [one for one in toolchain.compilers() if one.program.name == name]
    if not chosen:
        pytest.skip(f"there is no {name}")
    monkeypatch.setattr("quadc.control.laws.compiling.compilers", lambda: chosen)
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null/cache")
    assert (
        eight(edited(tmp_path, "PD on", name), controller="bfloat16")["position"].tobytes()
        == usual.tobytes()
    )
    with pytest.raises(quadc.InputError, match="'sum' is a global or static"):
        eight(
            edited(
                tmp_path,
                "signals->error = error;",
                "static real sum; signals->error.x = sum += error.x;",
            )
        )
    with pytest.raises(quadc.InputError, match=f"mine.c:{line_of(DAMPING)}: "):
        eight(edited(tmp_path, DAMPING, "dampin"))
    for mistake in (
        "real k; signals->error.x = k;",
        "real u[1] = {error.x}; return law_rotors(u);",
    ):
        with pytest.raises(quadc.InputError, match=f"mine.c:{line_of(PUBLISH)}: .*-W"):
            eight(edited(tmp_path, PUBLISH, f"{mistake} // {name}"))


def test_a_trace_names_its_law_and_runs_it_only_if_allowed(tmp_path, monkeypatch, capsys):
    (tmp_path / "project").mkdir()
    shutil.copy(PD_LAW, tmp_path / "project/mine.c")
    scenario = "duration: 0.3\ncomponents: [{use: controller/flight_stack, truth: true, "
    scenario += "law: mine.c, law_settings: {damping: 5}}]\nstart: {velocity: [1, 0, 0]}"
    (tmp_path / "project/s.yaml").write_text(scenario)
    monkeypatch.chdir(tmp_path)
    assert main(["run", "project/s.yaml", "--out", "a.npz"]) == 0
    first = quadc.load_trace("a.npz")
    assert str(tmp_path) not in str(first.about)
    assert main(["run", "a.npz", "--out", "b.npz"]) == 2
    assert "names code to run: the law 'mine.c'" in capsys.readouterr().err
    again = quadc.Simulation("a.npz", run_code=True).run()
    assert again["position"].tobytes() == first["position"].tobytes()
    assert "law/iterations" in quadc.Simulation("a.npz", law="mpc").run()

    first.about["scenario"]["components"][0]["law"] = "cascade"
    first.about["scenario"]["law"] = "project/mine.c"
    with pytest.raises(quadc.InputError, match="names code to run"):
        quadc.Simulation(first)


def test_a_trace_notes_that_its_law_has_been_edited(tmp_path, capsys):
    def notes(source):
        trace = quadc.Simulation(source, run_code=True).run()
        return [event.cause for event in trace.events if event.kind == "note"]

    first, file = eight(edited(tmp_path, DAMPING, DAMPING)), tmp_path / "a.npz"
    first.save(file)
    assert notes(file) == []
    edited(tmp_path, DAMPING, "REAL(2)")
    assert notes(file) == ["law"]
    assert main(["run", str(file), "--run-code", "--out", str(tmp_path / "b.npz")]) == 0
    assert "first flown with another version of 'mine.c'" in capsys.readouterr().err
    assert notes(tmp_path / "b.npz") == []
    del first.about["law_checksums"]
    assert notes(first) == []


@pytest.mark.parametrize("law", ["cascade", BREAKABLE])
def test_another_law_drops_the_settings_in_a_mission_too(law):
    def flown(*mission, **keys):
        components = [stack(*mission, truth=True, **keys)]
        return quadc.Simulation(components=components, duration=1, law=law).run()

    move, own = {"waypoints": [[1, 0, 1]]}, {"law_settings": {"damping": 4}}
    changes = {"change": own | {"mass": 1.2}}, {"at": 0.3}, {"change": {"law_rate": 50}}
    ours = flown(*changes, move, law=PD_LAW, **own)
    usual = flown({"change": {"mass": 1.2}}, {"at": 0.3}, move)
    again = quadc.Simulation(ours, run_code=True).run()
    assert ours["position"].tobytes() == usual["position"].tobytes() == again["position"].tobytes()


def test_a_law_needs_a_flight_stack():
    with pytest.raises(quadc.InputError, match="no vehicle has a controller/flight_stack"):
        quadc.Simulation("hop", law="mpc")


def rows_of(folder):
    return list(csv.DictReader((folder / "table.csv").read_text().splitlines()))


def test_a_sweep_varies_its_settings_and_flies_anew_after_an_edit(tmp_path, no_workers, capsys):
    law = shutil.copy(PD_LAW, tmp_path / "mine.c")
    words = ["sweep", "figure_eight", "--law", str(law), "--out", str(tmp_path / "out"), "--vary"]
    assert main([*words, "flight_stack.law_settings.stifness=2,8"]) == 2
    assert "Did you mean 'stiffness'" in capsys.readouterr().err
    errors = []
    for factor in ("", "REAL(1) * ", "REAL(0.5) * "):
        edited(tmp_path, DAMPING, factor + DAMPING)
        assert main([*words, "flight_stack.law_settings.stiffness=2,8"]) == 0
        errors.append([float(row["rms_tracking_error"]) for row in rows_of(tmp_path / "out")])
    assert errors[0] == errors[1] != errors[2]
    assert errors[0][0] != errors[0][1]


@pytest.mark.slow
@pytest.mark.parametrize("faults", [[], ["--faults"]])
def test_a_law_that_crashes_costs_a_sweep_one_row(tmp_path, faults):
    scenario = tmp_path / "s.yaml"
    scenario.write_text("duration: 1\ncomponents: [{use: controller/flight_stack, truth: true}]")
    vary = "flight_stack.law_settings.crashes=0,100"
    assert (
        main(
            [
                "sweep",
                str(scenario),
                "--law",
                BREAKABLE,
                "--vary",
                vary,
                *faults,
                "--out",
                str(tmp_path),
            ]
        )
        == 0
    )
    *others, last = rows_of(tmp_path)
    assert last["error"] == "the process that flew it died"
    assert others
    assert "failed" not in {row["outcome"] for row in others}


def test_a_law_that_crashes_says_so_and_loses_no_file(tmp_path):
    out, scenario = tmp_path / "a.npz", tmp_path / "s.yaml"
    assert main(["run", "hop", "--duration", "0.1", "--out", str(out)]) == 0
    before = out.read_bytes()
    scenario.write_text(
        "duration: 9\ncomponents: [{use: controller/flight_stack, truth: true, "
        "law_settings: {crashes: 3000}}]"
    )
    command = [sys.executable, "-m", "quadc", "run", scenario, "--law", BREAKABLE, "--out", out]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert -ended.returncode in (signal.SIGILL, signal.SIGTRAP)
    assert "crashed with a law in C loaded" in ended.stderr
    assert out.read_bytes() == before
