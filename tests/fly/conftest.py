import pytest

from quadc.cli import main
from tests.support import ROOT


@pytest.fixture(scope="module")
def wasm_cache():
    """Every run shares the WebAssembly build, which is named by its sources."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(ROOT / "build/cache"))
        yield


@pytest.fixture(scope="module")
def site(tmp_path_factory, wasm_cache):
    folder = tmp_path_factory.mktemp("site")
    assert main(["fly", "--out", str(folder)]) == 0
    return folder / "index.html"
