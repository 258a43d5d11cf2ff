"""`quadc fly` as a command: its server, and what it needs."""

import http.client
import json
import signal
import subprocess
import sys

import pytest

from quadc.cli import main
from tests.support import ROOT


@pytest.mark.slow
def test_the_server_gives_out_only_the_page(site):
    command = [sys.executable, "-m", "quadc", "fly", "--port", "0", "--no-browser", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as server:
        try:
            address = json.loads(server.stdout.readline())["url"].split("/")[2]

            def get(path, **headers):
                connection = http.client.HTTPConnection(address, timeout=60)
                connection.request("GET", path, headers=headers)
                with connection.getresponse() as response:
                    return response.status, response.read()

            assert address.startswith("127.0.0.1:")
            assert get("/") == (200, site.read_bytes())
            for path in (
                "/README.md",
                "/../README.md",
                "/page/core.js",
                "/%2e%2e/",
                "/index.html/",
            ):
                assert get(path)[0] == 404
            assert get("/", Host="elsewhere.invalid")[0] == 403
            assert main(["fly", "--no-browser", "--port", address.partition(":")[2]]) == 2
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0
    assert site.stat().st_size < 1_500_000


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setitem(sys.modules, "ziglang", None)
    assert main(["fly", "--out", str(tmp_path)]) == 2
    assert "pip install ziglang" in capsys.readouterr().err
