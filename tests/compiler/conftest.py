import pytest

from quadc.binding._native import KERNELS


@pytest.fixture
def cache(monkeypatch, tmp_path):
    """An empty cache's folder, in a process that has loaded no exact step."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    KERNELS.clear()
    yield tmp_path / "a cache/quadc"
    KERNELS.clear()
