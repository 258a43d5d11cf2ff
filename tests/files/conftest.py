import re

import pytest

from tests.files.outputs import cli, everything


@pytest.fixture
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def refused(capsys):
    """Checks that a command names the file and the reason, and touches nothing."""

    def check(words, name, reason):
        before = everything()
        capsys.readouterr()
        assert cli(words) == 2
        assert re.search(f"will not replace {name}: .*{reason}", capsys.readouterr().err)
        assert everything() == before

    return check
