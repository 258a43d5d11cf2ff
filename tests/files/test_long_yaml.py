"""A long file goes to libyaml's parser, and must read as a short one does."""

from quadc import InputError
from quadc.files import yaml_text
from quadc.files.commas import SplitList
from tests.support import ROOT

FILES = sorted(
    path
    for folder in ("vehicles", "scenarios", "precision")
    for path in (ROOT / folder).rglob("*.yaml")
)
ODD = [
    "a: [1,5, 0, 2]\nb: µ [1,5]\nc: {é: [1,5, 2]}",
    "a: {mass: 1,5}",
    "a: [0,01, 0]",
    "a: {mass:1}\nb: ~\nc: 'null'\nd: no",
    "base: &b {x: 1}\na: {<<: *b, y: 2}",
    "a: 1\na: 2",
    "a: 1\n---\nb: 2",
    "a:\n\tb: 1",
    "a: [1, 2\nb: 3",
    'a: "\\UFFFFFFFF"',
    "a: \ud800",
    "a: *nothing",
    "a: " + "[" * 100_000,
]


def outcome(text):
    try:
        data, lines = yaml_text.parse_mapping(text, "file")
    except InputError as error:
        return str(error)
    return data, lines, [type(value) is SplitList for value in data.values()]


def test_both_parsers_give_the_same_values_lines_and_errors(monkeypatch):
    texts = [*(path.read_text() for path in FILES), *ODD]
    monkeypatch.setattr(yaml_text, "_LONG_TEXT", 10**9)
    expected = list(map(outcome, texts))
    monkeypatch.setattr(yaml_text, "_LONG_TEXT", 0)
    assert list(map(outcome, texts)) == expected
