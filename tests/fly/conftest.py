import pytest

from quadc.cli import main


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    assert main(["fly", "--out", str(folder)]) == 0
    return folder / "index.html"
