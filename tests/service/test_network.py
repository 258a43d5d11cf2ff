"""The service over Zenoh, on loopback ports that these tests open."""

import json
import re
import signal
import subprocess
import sys
import threading
from queue import SimpleQueue

import numpy as np
import pytest
import zenoh

import quadc
from quadc.cli import main
from quadc.files import limits
from quadc.service import network
from quadc.simulation import Viewfinder
from tests.support import ROOT, run, slow, wait_until

ALOFT = {"state": "hover", "height": 2}
PATIENCE = 120  # s
BLOCK = zenoh.CongestionControl.BLOCK


def reply_to(session, key, payload=None):
    replies = session.get(key, payload=payload, timeout=PATIENCE)
    return json.loads(replies.recv().ok.payload.to_string())


def test_the_manuals_client_flies_the_same_beside_anothers_garbage(served, tmp_path, rng):
    code = re.search(r"# client\.py\n(.*?)```", (ROOT / "docs/service.md").read_text(), re.DOTALL)[
        1
    ]
    assert re.findall(r"^import (\w+)", code, re.MULTILINE) == ["json", "sys", "zenoh"]
    alone = run(sys.executable, "-c", code, served().endpoint)
    height, mass = map(float, alone.split())
    assert (height, mass) == (pytest.approx(1, abs=0.01), 1.2)

    endpoint, sent = served().endpoint, 0
    garbage = [b"[1500]", b"[1e999, 1, 1, 1]", b"[9000, 9000, 9000, 9000]", b'{"mass": -1}', b"{"]
    keys = ["srv/create", "srv/step", "1/srv/physical_params", "1/srv/reset", "1/srv/delete"]
    with (
        subprocess.Popen([sys.executable, "-c", code, endpoint], stdout=subprocess.PIPE) as pilot,
        network.connected(endpoint, None) as vandal,
    ):
        while pilot.poll() is None:
            payload = garbage[sent % 5] if sent % 3 else rng.bytes(200)
            vandal.put("quadc/1/cmd/pulses", payload)
            assert not reply_to(vandal, f"quadc/{keys[sent // 5 % 5]}", payload)["ok"]
            sent += 1
        assert pilot.stdout.read().decode() == alone
        assert reply_to(vandal, "quadc/1/state")["rejected"] > 10


def test_commands_and_steps_keep_their_order_when_no_reply_is_awaited(served, direct):
    ask, pulses = direct(), [[1400 + turn % 97] * 4 for turn in range(limits.WAITING_MESSAGES)]
    ask.create()
    with network.connected(served().endpoint, None) as session:
        reply_to(session, "quadc/srv/create")
        for command in pulses:
            session.put("quadc/1/cmd/pulses", json.dumps(command), congestion_control=BLOCK)
            session.get("quadc/srv/step", lambda reply: None, timeout=PATIENCE)
            ask.send(1, "pulses", command)
            ask.step(1)
        assert reply_to(session, "quadc/1/state") == ask.reply("1/state")

        for command in 3 * pulses:  # more than the inbox holds, with no query to wake it
            session.put("quadc/1/cmd/pulses", json.dumps(command[1:]), congestion_control=BLOCK)
        assert reply_to(session, "quadc/1/state")["rejected"] == 3 * len(pulses)


def test_states_come_at_the_rate_and_at_the_end_of_a_step(served):
    with network.connected(served({"seed": 1}, rate=50).endpoint, None) as session:
        states = SimpleQueue()
        with session.declare_subscriber("quadc/*/state", states.put):
            reply_to(session, "quadc/srv/step", '{"steps": 65}')
            got = [json.loads(bytes(states.get(timeout=PATIENCE).payload)) for _ in range(4)]
    assert [state["time"] for state in got] == pytest.approx([0.02, 0.04, 0.06, 0.065])


def test_a_request_that_would_be_dropped_is_never_ok(served):
    with network.connected(served({"seed": 1}).endpoint, None) as session:
        assert "payload" in reply_to(session, "quadc/1/srv/physical_params?mass=2")["error"]
        assert "wildcard" in reply_to(session, "quadc/**")["error"]
        large = b" " * limits.MESSAGE_BYTES + b"{}"
        assert "262,144" in reply_to(session, "quadc/1/srv/delete", large)["error"]
        assert reply_to(session, "quadc/1/srv/physical_params")["mass"] == 1


def test_a_picture_is_the_camera_components(served):
    world = {"boxes": [{"center": [4, 1, 1], "size": [1, 1, 3]}], "ground_z": -1}
    start = {"state": "hover", "position": [0, 0, 2], "body_rates": [1, 0.5, 0]}
    camera = {"width": 1280, "height": 720, "mount": [0.1, -0.03, 0.05]}
    keys = {"world": world, "start": start}
    simulation = quadc.Simulation(keys, components=[{"use": "sensor/camera", **camera}])
    with quadc.connect(served(keys).endpoint, timeout=PATIENCE) as client:
        client.advance(0.05)
        pixels, attached = client.picture(1, "front_right")
        simulation.step(67)
        assert attached["time"] == simulation.time
        assert np.array_equal(pixels, simulation.signals["camera/rgba"])
        assert len(np.unique(pixels[..., 0])) > 10
        for name in ("position", "attitude", "intrinsics"):
            assert attached[name] == simulation.signals[f"camera/{name}"].tolist()

        id = client.create(frame="ned", start={"state": "hover", "position": [0, 0, -3]})
        down = {"width": 8, "height": 6, "euler": [0, -np.pi / 2, 0]}
        client.request(f"{id}/srv/camera", cameras={"down": down})
        pixels, attached = client.picture(id, "down")
        assert (pixels.shape, attached["frame"]) == ((6, 8, 4), "ned")
        assert attached["position"] == pytest.approx([0, 0, -3])
        assert (pixels[..., 1] > pixels[..., 2]).all()  # grass, and no sky


def test_pictures_are_cast_only_for_a_subscriber_and_never_waited_for(served, monkeypatch):
    shoot, gate, cast = Viewfinder.shoot, threading.Event(), []

    def held(viewfinder, pose):
        cast.append(pose)
        gate.wait(PATIENCE)
        return shoot(viewfinder, pose)

    monkeypatch.setattr(Viewfinder, "shoot", held)
    with network.connected(served({"seed": 1}).endpoint, None) as session:
        reply_to(session, "quadc/1/srv/camera", '{"cameras": {"front_left": {"height": 2}}}')
        reply_to(session, "quadc/srv/step", '{"steps": 1000}')
        pictures = SimpleQueue()
        with session.declare_subscriber("quadc/1/camera/front_left", pictures.put):
            reply_to(session, "quadc/srv/step", '{"steps": 40}')
            wait_until(lambda: cast)
            assert reply_to(session, "quadc/srv/step", '{"steps": 960}')["time"] == 2
            gate.set()
            got = [json.loads(bytes(pictures.get(timeout=PATIENCE).attachment)) for _ in range(2)]
    assert ([one["time"] for one in got], len(cast)) == ([1.04, 2], 2)


STALLED = """
import sys, time
from quadc.service import network
session = network.connected(sys.argv[1], None)
states = session.declare_subscriber("quadc/*/state")  # which it never reads
session.get("quadc/srv/list").recv()
print(flush=True)
time.sleep(600)
"""


def test_a_client_that_hangs_or_vanishes_holds_up_no_one(served):
    endpoint = served({"seed": 1}, rate=1000).endpoint
    with (
        subprocess.Popen([sys.executable, "-c", STALLED, endpoint], stdout=subprocess.PIPE) as hung,
        quadc.connect(endpoint, timeout=PATIENCE) as client,
    ):
        try:
            hung.stdout.readline()
            hung.send_signal(signal.SIGSTOP)
            client.advance(20)  # 14 MB of states, which is more than its buffers hold
        finally:
            hung.kill()
        client.advance(1)
        assert client.state(1)["time"] == 21


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_world_in_real_time_moves_by_itself_and_is_saved_on_a_signal(serving, tmp_path, number):
    with serving("--out", tmp_path / "a.npz") as (process, endpoint):
        with quadc.connect(endpoint, timeout=PATIENCE) as client:
            id = client.create()
            client.send(id, "pulses", [1600] * 4)
            wait_until(lambda: client.state(id)["position"][2] > 0.05)
            state = client.state(id)
        process.send_signal(number)
        closing = json.loads(process.communicate(timeout=PATIENCE)[0])
    trace = quadc.load_trace(closing["out"])
    assert (process.returncode, trace["time"][-1]) == (0, closing["time"])
    assert trace["position"][round(1000 * state["time"])].tolist() == state["position"]
    assert [path.name for path in tmp_path.iterdir()] == ["a.npz"]


def test_topic_lists_and_echoes(served, capsys):
    connect = ["--connect", served("four_types", lockstep=False).endpoint]
    assert main(["topic", "list", "quadc/*/state", *connect]) == 0
    keys = capsys.readouterr().out.split()
    assert (len(keys), keys[0]) == (4, "quadc/float64/state")
    assert main(["topic", "echo", keys[0], "--count", "2", "--json", *connect]) == 0
    first, second = (json.loads(line)["message"] for line in capsys.readouterr().out.splitlines())
    assert second["time"] > first["time"]
    assert main(["topic", "echo", "quadc/?", *connect]) == 2
    assert "is no Zenoh key" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "lockstep", "more"),
    [
        *[(name, True, []) for name in ("pulses", "payload", "rotors")],
        ("pulses", True, ["octo_x8"]),
        *[slow(name, False, []) for name in ("pulses", "payload", "rotors")],
    ],
)
def test_an_example_ends_at_its_height(served, name, lockstep, more):
    example, endpoint = ROOT / f"examples/service_{name}.py", served(lockstep=lockstep).endpoint
    printed = run(sys.executable, "-W", "error", example, endpoint, *more)
    assert float(re.search(r"height: (\S+) m", printed)[1]) == pytest.approx(2, abs=0.05)


def written(path, **usrpwd):
    path.write_text(json.dumps({"transport": {"auth": {"usrpwd": usrpwd}}}))
    return path


def test_another_address_needs_authentication(tmp_path):
    """Only configurations are made here, and no session is opened."""
    plain = tmp_path / "plain.json5"
    plain.write_text(
        "{scouting: {multicast: {enabled: true}}, listen: {endpoints: ['tcp/[::]:1']}}"
    )
    mutual = tmp_path / "mutual.json5"
    mutual.write_text("{transport: {link: {tls: {enable_mtls: true}}}}")
    only_a_user = written(tmp_path / "user.json5", user="a", password="b")
    for endpoint in ("tcp/0.0.0.0:7447", "tcp/[::]:7447", "tcp/127.0.0.1.example:7447"):
        for file in (None, plain, mutual, only_a_user):
            with pytest.raises(quadc.InputError, match="is not on loopback"):
                network.serving_config(endpoint, file)
    for endpoint in ("7447", "udp/127.0.0.1:1", "tls/0.0.0.0:1#enable_mtls=false"):
        with pytest.raises(quadc.InputError, match="an endpoint is tcp, tls or quic"):
            network.serving_config(endpoint, mutual)
    assert network.serving_config("tls/0.0.0.0:7447", mutual)[1] == "tls/0.0.0.0:7447"

    config, _ = network.serving_config(network.ENDPOINT, plain)
    keys = ("scouting/multicast/enabled", "scouting/gossip/enabled", "listen/endpoints")
    assert [json.loads(config.get_json(key)) for key in keys] == [False, False, [network.ENDPOINT]]


def test_a_password_is_asked_for(served, tmp_path):
    (users := tmp_path / "users.txt").write_text("pilot:secret\n")
    own = written(tmp_path / "own.json5", user="a", password="b", dictionary_file=str(users))
    endpoint = served(config=own).endpoint
    for config in (None, written(tmp_path / "wrong.json5", user="pilot", password="guess")):
        with pytest.raises(quadc.InputError, match="cannot connect"):
            quadc.connect(endpoint, config=config)
    right = written(tmp_path / "right.json5", user="pilot", password="secret")
    with quadc.connect(endpoint, config=right) as client:
        assert client.create() == 1
        with pytest.raises(quadc.InputError, match="mass must be above 0"):
            client.request("1/srv/physical_params", mass=np.float64(-1))


def test_a_port_in_use_is_named(served, capsys, tmp_path):
    endpoint = served().endpoint
    assert main(["serve", "--listen", endpoint, "--out", str(tmp_path / "a.npz")]) == 2
    assert re.search(f"cannot listen on {endpoint}: .*in use", capsys.readouterr().err)
    assert list(tmp_path.iterdir()) == []
