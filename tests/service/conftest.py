import json
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import pytest

from quadc.service.server import Server
from quadc.service.world import ServedWorld

ANY_PORT = "tcp/127.0.0.1:0"


class Direct:
    """A world in lockstep, asked with no network."""

    def __init__(self, scenario=None, **options):
        self.world = ServedWorld(scenario, **{"lockstep": True} | options)

    def reply(self, key, /, **keys):
        return json.loads(json.dumps(self.world.answer(f"quadc/{key}", json.dumps(keys).encode())))

    def __call__(self, key, /, **keys):
        reply = self.reply(key, **keys)
        assert reply.pop("ok"), reply
        return reply

    def refusal(self, key, /, **keys):
        reply = self.reply(key, **keys)
        assert reply["ok"] is False, reply
        return reply["error"]

    def create(self, **keys):
        return self("srv/create", **keys)["id"]

    def send(self, id, kind, values):
        payload = values if isinstance(values, bytes) else json.dumps(list(values)).encode()
        self.world.command(f"quadc/{id}/cmd/{kind}", payload)

    def step(self, steps, id=1):
        self("srv/step", steps=steps)
        return self.reply(f"{id}/state")


@pytest.fixture
def direct():
    return Direct


@pytest.fixture
def served():
    """Starts a server in a thread."""

    def start(scenario=None, config=None, **options):
        world = ServedWorld(scenario, **{"lockstep": True} | options)
        server = stack.enter_context(Server(world, ANY_PORT, config))
        thread = threading.Thread(target=server.serve)
        thread.start()
        stack.callback(thread.join)
        stack.callback(server.stop)
        return server

    with ExitStack() as stack:
        yield start


@pytest.fixture
def serving():
    """Runs `quadc serve`, and gives the process and its endpoint."""

    @contextmanager
    def start(*options):
        command = [sys.executable, "-m", "quadc", "serve", "--listen", ANY_PORT, "--json"]
        with subprocess.Popen([*command, *map(str, options)], stdout=subprocess.PIPE) as process:
            try:
                yield process, json.loads(process.stdout.readline())["endpoint"]
            finally:
                process.kill()

    return start
