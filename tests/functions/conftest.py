import pytest

from tests.support import ROOT


@pytest.fixture(autouse=True)
def kept_compiles(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(ROOT / "build/cache"))
