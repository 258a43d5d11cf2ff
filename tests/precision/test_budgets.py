"""`quadc precision --check`."""

import json

import pytest

from quadc.cli import main
from tests.support import ROOT, G

FALL = "scenario: free_fall, scalar: bfloat16"


def check(tmp_path, text, *options):
    (tmp_path / "budgets.yaml").write_text(text)
    return main(["precision", "--check", "--budgets", str(tmp_path / "budgets.yaml"), *options])


def test_our_own_budgets_hold(capsys):
    assert main(["precision", "--check", "full_throttle_roll"]) == 0
    assert "8 of 8 hold" in capsys.readouterr().out


def test_a_passed_budget_gives_status_1(tmp_path, capsys):
    text = f"budgets: [{{{FALL}, drift: 1}}, {{{FALL}, variant: plain, drift: 1, rms_drift: 10}}]"
    assert check(tmp_path, text, "--json") == 1
    result = json.loads(capsys.readouterr().out)
    assert [each["holds"] for each in result["checks"]] == [True, False, True]
    assert result["checks"][1]["found"] == pytest.approx(2 * G, abs=0.02)
    assert not result["holds"]


@pytest.mark.parametrize("scalar", ["float16", "posit16"])
def test_a_flight_that_cannot_start_or_comes_down_is_over_any_budget(tmp_path, capsys, scalar):
    text = f"budgets: [{{scenario: hover, scalar: {scalar}, variant: plain, drift: 1000}}]"
    assert check(tmp_path, text) == 1
    assert "did not finish" in capsys.readouterr().out


def test_a_stalled_hover_does_not_hold_its_budget(tmp_path):
    text = "budgets: [{scenario: hover, scalar: bfloat16, variant: plain, drift: 0.01}]"
    assert check(tmp_path, text) == 1


def test_files_are_found_beside_the_budgets(tmp_path, capsys):
    (tmp_path / "moon.yaml").write_text((ROOT / "vehicles/rp1.yaml").read_text() + "gravity: 1.6")
    (tmp_path / "drop.yaml").write_text("{duration: 1, start: {state: rest, height: 30}}")
    text = "vehicle: moon.yaml\nbudgets:\n"
    text += "- {scenario: drop.yaml, scalar: bfloat16, variant: plain, drift: 1}"
    assert check(tmp_path, text, "--json") == 0
    assert json.loads(capsys.readouterr().out)["checks"][0]["found"] == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("budgets: []", "has no budget"),
        (f"format: 2\nbudgets: [{{{FALL}, drift: 1}}]", "format"),
        (f"budgets:\n- {{{FALL}}}", "budgets.yaml:2: a budget needs a limit"),
        (f"budgets: [{{{FALL}, drfit: 1}}]", "Did you mean 'drift'"),
        (f"budgets: [{{{FALL}, drift: -1}}]", "drift"),
        (f"budgets: [{{{FALL}, tracking_error: 1}}]", "has no flight stack"),
        (f"budgets: [{{{FALL}, variant: stack, drift: 1}}]", "not as stack"),
        ("budgets: [{scenario: fall, scalar: float32, drift: 1}]", "budgets.yaml:1"),
    ],
)
def test_a_bad_file_is_named(tmp_path, capsys, text, words):
    assert check(tmp_path, text) == 2
    assert words in capsys.readouterr().err
