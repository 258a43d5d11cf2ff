"""`quadc precision`, from the command line to the pages."""

import io
import json
import re
import sys

import numpy as np
import pytest

import quadc
from quadc.cli import main
from quadc.precision import wording
from quadc.precision.analyses.drift import angle_between
from tests.support import ROOT, SCALARS, G, product, turn

RP1_TEXT = (ROOT / "vehicles/rp1.yaml").read_text()
pytestmark = pytest.mark.usefixtures("no_toolchain")


def test_a_study_writes_pages_that_need_nothing_else(tmp_path, capsys):
    assert main(["precision", "free_fall", "--out", str(tmp_path)]) == 0
    output = capsys.readouterr()
    assert re.search(r"free_fall .* 20 m !", output.out)
    assert " of " in output.err

    pages = {name: (tmp_path / f"{name}.html").read_text("utf-8") for name in ("index", *SCALARS)}
    for page in pages.values():
        targets = [t.partition("#")[0] for t in re.findall(r'(?:src|href)="([^"]*)"', page)]
        assert any(target.startswith("data:image/svg") for target in targets)
        assert all(target.startswith("data:") or (tmp_path / target).exists() for target in targets)
        assert "Cost was not measured: the compiler is not installed" in page
    replayed = {name for name, page in pages.items() if 'href="replay_' in page}
    assert replayed == {"posit16", "bfloat16"}

    summary = json.loads((tmp_path / "summary.json").read_text())
    stalled = summary["scenarios"]["free_fall"]["scalars"]["bfloat16"]["plain"]
    assert stalled["worst_position_drift"] == pytest.approx(G * 2**2 / 2)
    assert stalled["rms_position_drift"] == pytest.approx(G * 2**2 / 2 / 5**0.5, rel=1e-3)
    assert stalled["leaves_tolerance_at"] == pytest.approx(np.sqrt(2 * 0.01 / G), abs=0.001)
    assert not stalled["passes"]


def test_python_gives_what_the_command_prints(tmp_path, capsys):
    options = ["tumble", "--scalar", "posit16", "--tolerance", "5", "--quick", "--json"]
    assert main(["precision", *options, "--out", str(tmp_path)]) == 0
    calls = []
    data = quadc.study_precision(
        "tumble", scalars="posit16", tolerance=5, quick=True, progress=lambda *c: calls.append(c)
    )
    assert data == json.loads(capsys.readouterr().out)
    assert data["scenarios"]["tumble"]["scalars"]["posit16"]["plain"]["passes"]
    assert [done for _, done, _ in calls] == list(range(1, calls[0][2] + 1))


def test_divergence_is_a_result_and_a_name_stays_text(tmp_path, capsys):
    """In this wind, the drag is far beyond what the step can integrate."""
    text = RP1_TEXT.replace("name: RP-1", "name: '<script>[/red] $x^{'") + "drag_quadratic: 1\n"
    (tmp_path / "stiff.yaml").write_text(text)
    (tmp_path / "gale.yaml").write_text("duration: 1\nworld: {wind: [1e5, 0, 0]}\n")
    options = [str(tmp_path / "gale.yaml"), "--vehicle", str(tmp_path / "stiff.yaml")]
    options += ["--scalar", "float32", "--scalar", "posit16", "--out", str(tmp_path)]
    assert main(["precision", *options]) == 0
    assert "<script>[/red]" in capsys.readouterr().out

    for name in ("index", "float32"):
        page = (tmp_path / f"{name}.html").read_text("utf-8")
        assert "diverges" in page
        assert "&lt;script&gt;" in page
        assert "<script>" not in page
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert 0 < summary["scenarios"]["gale"]["scalars"]["float32"]["plain"]["diverged_at"] < 0.1
    assert "even float64 diverges" in summary["answer"][0]


def test_a_scenarios_name_stays_text(tmp_path):
    name = "../<b>&\N{GREEK SMALL LETTER ALPHA}$"
    scenario = {
        "name": name,
        "summary": "<i>",
        "duration": 0.2,
        "start": {"state": "rest", "height": 30},
    }
    quadc.study_precision(scenario, scalars="bfloat16", quick=True, out=tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    page = (tmp_path / "out/bfloat16.html").read_text("utf-8")
    assert "../&lt;b&gt;&amp;" in page
    assert "<i>" not in page


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["hovver"], "Did you mean 'hover'"),
        (["--scalar", "posit"], "Did you mean 'posit"),
        (["--dt", "1"], "milliseconds"),
        (["--dt", "1e-9"], "dt must be at least"),
        (["--tolerance", "nan"], "finite"),
        (["--tolerance", "0"], "above 0"),
        (["--vehicle", "absent.yaml"], "No such file"),
        (["four_types"], "one vehicle"),
        (["thrust_stand"], "is fixed"),
        (["--budgets", "b.yaml"], "needs --check"),
    ],
)
def test_bad_input_is_one_line_and_status_2(tmp_path, capsys, options, words):
    assert main(["precision", *options, "--out", str(tmp_path / "out")]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert words in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("angle", [1e-12, 0.3, 3.0])
def test_attitude_drift_is_the_angle_of_the_turn(angle):
    first = turn((1, 2, 3), 1.0)
    second = -1.01 * product(first, turn((0, 1, 1), angle))
    assert angle_between(first[None], second[None])[0] == pytest.approx(angle, rel=1e-3, abs=0)


@pytest.mark.parametrize(
    ("metres", "text"),
    [(0, "0"), (0.00999, "1.0 cm"), (0.12, "12 cm"), (1.23e-4, "120 µm"), (2e-13, "2e-13 m")],
)
def test_lengths_read_well(metres, text):
    assert wording.length(metres) == text


def test_an_ascii_terminal_gets_the_table(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    options = ["free_fall", "--scalar", "float32", "--quick", "--out", str(tmp_path)]
    assert main(["precision", *options]) == 0
    assert re.search(rb"free_fall.* \?m", sys.stdout.buffer.getvalue())
