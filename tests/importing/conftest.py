import pytest

from quadc.importing.includes import _VARIABLES


@pytest.fixture(autouse=True)
def with_no_other_models(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in _VARIABLES:
        monkeypatch.delenv(name, raising=False)
