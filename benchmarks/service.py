"""How fast `quadc serve` runs, with its client in another process on loopback."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.results import Result
from quadc.service import network
from quadc.service.network import library as _zenoh

VEHICLES, RATE = 100, 100  # and Hz
_ROUNDS, _TRIPS, _SECONDS = 7, 1000, 5

_PULSES = json.dumps([1452] * 4)

# The floor: a server that only replies, with as many numbers as a state has.
_ECHO = """
import json, sys
from quadc.service import network
reply = json.dumps({"ok": True, "numbers": [[n / 7] * 3 for n in range(20)]})
config, endpoint = network.serving_config("tcp/127.0.0.1:0", None)
with network.listening(config, endpoint) as session:
    queries = session.declare_queryable("quadc/**")
    print(json.dumps({"endpoint": endpoint}), flush=True)
    for query in queries:
        with query:
            query.reply(query.key_expr, reply)
"""


@contextmanager
def _client_of(*command: str) -> Iterator[Any]:
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            with network.connected(json.loads(server.stdout.readline())["endpoint"], None) as link:
                yield link
        finally:
            server.terminate()
            server.communicate()


def _served(*options: str) -> Any:
    return _client_of("-m", "quadc", "serve", "--listen=tcp/127.0.0.1:0", "--json", *options)


def _ask(link: Any, key: str, payload: str = "{}") -> Any:
    replies = link.get(key, payload=payload, consolidation=_zenoh().ConsolidationMode.NONE)
    answer = json.loads(bytes(replies.recv().ok.payload))
    assert answer["ok"], answer
    return answer


def _trips(link: Any, with_command: bool) -> float:
    """How many a second."""
    commands, none = link.declare_publisher("quadc/1/cmd/pulses"), _zenoh().ConsolidationMode.NONE
    steps = link.declare_querier("quadc/srv/step", consolidation=none)
    start = time.perf_counter()
    for _ in range(_TRIPS):
        if with_command:
            commands.put(_PULSES)
        assert json.loads(bytes(steps.get(payload='{"states": true}').recv().ok.payload))["ok"]
    return _TRIPS / (time.perf_counter() - start)


def _lockstep() -> list[Result]:
    """A round trip is a command, a step, and the state parsed. The two servers take turns."""
    with _served("--lockstep") as served, _client_of("-c", _ECHO) as bare:
        _ask(served, "quadc/srv/create")
        rounds = [(_trips(served, True), _trips(bare, False)) for _ in range(_ROUNDS)]
        assert _ask(served, "quadc/1/state")["pulses"] == json.loads(_PULSES)
    ours, floor = map(statistics.median, zip(*rounds, strict=True))
    name = "service in lockstep: round trips a second"
    return [Result(name, round(ours), f"a bare Zenoh query: {floor:,.0f}", at_least=2000)]


def _fleet(link: Any) -> None:
    for _ in range(VEHICLES):
        _ask(link, "quadc/srv/create", '{"start": "hover"}')


def _real_time() -> list[Result]:
    """Each vehicle has the default sensors, and one subscriber takes every state."""
    with _served() as link:
        _fleet(link)
        with link.declare_subscriber(
            "quadc/*/state", _zenoh().handlers.RingChannel(10**5)
        ) as states:
            time.sleep(1)  # to catch up with the time that creating them took
            before, start = _ask(link, "quadc/srv/list"), time.perf_counter()
            time.sleep(_SECONDS)
            after, passed = _ask(link, "quadc/srv/list"), time.perf_counter() - start
            count, moment = 0, 0.0
            while moment <= after["time"]:
                count += moment > before["time"]
                moment = json.loads(bytes(states.recv().payload))["time"]
    flown = after["time"] - before["time"]

    with _served("--lockstep") as link:
        _fleet(link)
        with link.declare_subscriber("quadc/*/state", _zenoh().handlers.RingChannel(1)):
            start = time.perf_counter()
            _ask(link, "quadc/srv/step", json.dumps({"steps": 1000 * _SECONDS}))
            most = _SECONDS / (time.perf_counter() - start)
    name = f"service, {VEHICLES} vehicles at 1 kHz"
    return [
        Result(f"{name}: times real time", flown / passed, f"{most:.1f} unpaced", at_least=0.99),
        Result(f"{name}: states a second from each", count / VEHICLES / flown, at_least=RATE - 1),
    ]


def measure() -> list[Result]:
    return _real_time() + _lockstep()
