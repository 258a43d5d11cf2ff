"""What all the commands share. Each command's own tests are with its subject."""

import re
import shlex

import pytest

import quadc
from quadc.cli import COMMANDS, main, parse


@pytest.mark.parametrize("word", ["--help", "-h", "help"])
def test_the_overview_lists_every_command(capsys, word):
    assert main([word]) == 0
    assert re.findall(r"^  (\w+)  +\w", capsys.readouterr().out, re.MULTILINE) == list(COMMANDS)


def test_no_command_is_bad_input_and_gets_the_overview(capsys):
    assert main([]) == 2
    assert "quadc run mission" in capsys.readouterr().err


def test_the_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"quadc {quadc.__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_help_has_examples_that_it_takes(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        main(["help", command])
    examples = re.findall(rf"^  quadc {command} ([^>\n]*)", capsys.readouterr().out, re.MULTILINE)
    assert {parse(command, shlex.split(example)).command for example in examples} == {command}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rum", "quadc: unknown command 'rum'. Did you mean 'run'?"),
        ("help veiw", "quadc: unknown command 'veiw'. Did you mean 'view'?"),
        ("--json vehicles", "quadc: give a command before '--json'."),
        ("run", "quadc run: the following arguments are required: SCENARIO, --out."),
        ("vehicles --js", "quadc vehicles: unrecognized arguments: --js."),
    ],
)
def test_a_mistake_is_one_line_and_status_2(capsys, words, message):
    assert main(words.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(message)


def test_a_table_in_a_file_has_no_padding(capsys):
    assert main(["scenarios"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) > 10
    assert [line for line in lines if line.endswith(" ")] == []
