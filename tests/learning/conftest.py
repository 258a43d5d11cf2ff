import pytest

import quadc


@pytest.fixture(scope="session")
def hover_policy(tmp_path_factory):
    file = tmp_path_factory.mktemp("policy") / "hover.onnx"
    assert quadc.train("rp1", out=file)["flies"]
    return file
