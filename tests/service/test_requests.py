"""Frames, and what is refused."""

import json
import os

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import quadc
from quadc.files import limits
from quadc.vehicle import file_keys

RP1 = file_keys(quadc.load_vehicle("rp1"))
IDEAL = [{"use": f"sensor/{name}", "ideal": True} for name in ("imu", "magnetometer", "gps")]
SERVICES = ("physical_params", "rotors", "sensors", "camera", "skin")

# The rows are each frame's axes: in east-north-up, and in forward-left-up.
AXES = {
    "ned": (np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]]), np.diag([1, -1, -1])),
    "unity": (np.eye(3)[[0, 2, 1]], np.array([[0, -1, 0], [0, 0, 1], [1, 0, 0]])),
}


@pytest.mark.parametrize("frame", AXES)
def test_a_state_and_a_wrench_in_another_frame(direct, frame):
    (world, body), ask = AXES[frame], direct()
    turn = np.linalg.det(body) * body
    start = {"position": [1, 2, 3], "velocity": [4, 5, 6], "euler": [0.3, -0.2, -2.5]}
    ask.create(start=start | {"body_rates": [0.1, 0.2, 0.3]}, sensors=IDEAL)
    first = ask("1/state", frame=frame)
    same = {key: first[key] for key in ("position", "velocity", "body_rates")}
    ask.create(frame=frame, start=same | {"euler": first["sensors"]["imu"]["euler"]}, sensors=IDEAL)
    ask.send(1, "wrench", [10, 0.01, 0.02, 0.03])
    ask.send(2, "wrench", [10, *turn @ [0.01, 0.02, 0.03]])
    ours, theirs = ask.step(100), ask("2/state")

    assert (ours["frame"], theirs["frame"]) == ("enu", frame)
    for state in (ours, theirs):
        state |= {
            key: v for one in ("imu", "magnetometer") for key, v in state["sensors"][one].items()
        }
    for matrix, names in (
        (world, ("position", "velocity", "acceleration")),
        (body, ("specific_force", "accel", "field")),
        (turn, ("body_rates", "angular_acceleration", "gyro")),
    ):
        for name in names:
            assert theirs[name] == pytest.approx(matrix @ ours[name], rel=1e-7), name
    rotation = world @ Rotation.from_quat(np.roll(ours["attitude"], -1)).as_matrix() @ body.T
    quaternion = np.roll(theirs["attitude"], -1 if frame == "ned" else 0)
    angles = Rotation.from_euler(*{
        "ned": ("xyz", theirs["euler"]), "unity": ("zxy", np.roll(theirs["euler"], 1))
    }[frame])  # fmt: skip
    for found in (Rotation.from_quat(quaternion), angles):
        assert found.as_matrix() == pytest.approx(rotation, abs=1e-9)
    level = ask(f"{ask.create(frame=frame)}/state")["attitude"]
    assert level == pytest.approx([1, 0, 0, 0] if frame == "ned" else [0, 0, 0, 1])


@pytest.mark.parametrize(("frame", "of_file"), [("ned", "unity"), ("unity", "frd"), ("ned", "flu")])
def test_settings_in_another_frame_than_the_vehicles_file(direct, frame, of_file):
    (world, body), ask = AXES[frame], direct()
    ask.create(vehicle=RP1 | {"frame": of_file, "inertia": "estimate"})
    inertia = 1e-3 * np.array([[3, 0.1, 0.2], [0.1, 4, 0.3], [0.2, 0.3, 5]])
    point, axis = np.array([0.01, 0.02, 0.03]), np.array([0, 0.6, 0.8])
    given = {"inertia": (body @ inertia @ body.T).tolist(), "center_of_mass": [*body @ point]}
    ask("1/srv/physical_params", frame=frame, **given)
    reply = ask("1/srv/physical_params")
    assert (reply["inertia"], reply["center_of_mass"]) == (inertia.tolist(), point.tolist())

    rotors = ask("1/srv/rotors", frame=frame)["rotors"]
    rotors[0] |= {"position": [*body @ [0.1, -0.09, 0.02]], "axis": [*body @ axis]}
    ask("1/srv/rotors", frame=frame, rotors=rotors)
    rotor = ask("1/srv/rotors")["rotors"][0]
    assert rotor["position"] + rotor["axis"] == pytest.approx([0.1, -0.09, 0.02, *axis])

    imu = {"use": "sensor/imu", "mount": [*body @ point]}
    gps = {"use": "sensor/gps", "position": {"noise": [*abs(world) @ point]}}
    ask("1/srv/sensors", frame=frame, sensors=[imu, gps])
    imu, gps = ask("1/srv/sensors")["sensors"]
    assert imu["mount"] == gps["position"]["noise"] == point.tolist()


def everything(ask):
    return [ask("srv/list"), ask("1/state"), *(ask(f"1/srv/{name}") for name in SERVICES)]


HUB = {"position": [0.1, 0, 0], "spin": "cw"}
CALLBACK = {"use": "controller/callback", "function": "os:abort"}
SLOW_IMU = {"use": "sensor/imu", "gyro": {"delay": 2}}
REFUSED = [
    ("srv/create", {"vehicle": "vehicles/rp1.yaml"}, "cannot name a file"),
    ("srv/create", {"vehicle": {"base": "vehicles/rp1.yaml"}}, "cannot name a file"),
    ("srv/create", {"vehicle": {"base": {"base": "rp1"}}}, "cannot name a file"),
    ("srv/create", {"vehicle": {"base": "rp1", "fitted_from": "a.yaml"}}, "cannot name a file"),
    ("srv/create", {"vehicle": {"base": "rp1", "propeller_table": "a.csv"}}, "rows of [J"),
    ("srv/create", {"vehicle": "woop"}, "Did you mean 'whoop'?"),
    ("srv/create", {"vehicle": {"base": "rp1", "motor_time_constant": 1e-5}}, "dt must be"),
    ("srv/create", {"law": "a.c"}, "unknown key 'law'"),
    ("srv/create", {"components": [CALLBACK]}, "unknown key 'components'"),
    ("srv/create", {"sensors": [CALLBACK]}, "is no built-in sensor"),
    ("srv/create", {"sensors": ["sensor/theirs"]}, "is no built-in sensor"),
    ("srv/create", {"sensors": ["sensor/wrench"]}, "under a stand"),
    ("srv/create", {"start": {"position": [0, 0]}}, "start.position must be 3 finite numbers"),
    ("srv/create", {"start": {"position": [0, 0, -1]}}, "not a valid state"),
    ("srv/create", {"frame": "nwu"}, "frame is not known"),
    ("srv/step", {"steps": limits.STEPS_AT_ONCE + 1}, "from 0 to 100000"),
    ("srv/step", {"steps": 0.5}, "whole number"),
    ("srv/explode", {}, "create, list, step"),
    ("2/srv/reset", {}, "no vehicle '2'"),
    ("*/srv/delete", {}, "no wildcard"),
    ("1/srv/mass", {}, "answers no 'srv/mass'"),
    ("1/srv/delete", {"really": False}, "unknown key 'really'"),
    ("1/srv/reset", {"start": "sideways", "frame": "ned"}, "state is not known"),
    ("1/srv/physical_params", {"mass": 2, "inertia": [1, 1, 3]}, "triangle inequality"),
    ("1/srv/physical_params", {"mass": float("nan")}, "finite"),
    ("1/srv/physical_params", {"mass": None}, "mass must be a number"),
    ("1/srv/physical_params", {"center_of_mass": None}, "3 finite numbers"),
    ("1/srv/physical_params", {"weight": 2}, "Did you mean 'mass'?"),
    ("1/srv/rotors", {"rotors": []}, "1 to 16 rotors"),
    ("1/srv/rotors", {"rotors": [HUB] * 17}, "1 to 16 rotors"),
    ("1/srv/rotors", {"rotors": [HUB] * 4}, "cannot control"),
    ("1/srv/rotors", {"rotors": [HUB | {"pulse_thrust": [1, 0, 0]}]}, "needs 'pulse_speed'"),
    ("1/srv/sensors", {"sensors": ["sensor/imu"] * 2}, "two writers"),
    ("1/srv/sensors", {"sensors": ["sensor/imu"] * 17}, "16 sensors"),
    ("1/srv/sensors", {"sensors": [SLOW_IMU]}, "may total 1 s"),
    ("1/srv/camera", {"cameras": {"a": {}, "b": {"width": 4096, "height": 4096}}}, "2,073,600"),
    ("1/srv/camera", {"cameras": {f"c{n}": {} for n in range(7)}}, "8 cameras"),
    ("1/srv/camera", {"cameras": {"front_left": None}}, "keeps this camera"),
    ("1/srv/camera", {"cameras": {"a/*": {}}}, "must be a letter"),
    ("1/srv/camera", {"cameras": {"a": CALLBACK}}, "unknown key 'use'"),
    ("1/srv/skin", {"skin": "red"}, "skin is not known"),
]


def test_a_refusal_says_why_and_changes_nothing(direct):
    ask, untouched = direct(), direct()
    for world in (ask, untouched):
        world.create(start="hover")
        world.send(1, "wrench", [11, 0, 0, 0])
    for key, keys, words in REFUSED:
        assert words in ask.refusal(key, **keys), (key, keys)
        assert ask.step(1) == untouched.step(1)
        assert everything(ask) == everything(untouched), (key, keys)
    assert ask.create() == 2


@pytest.mark.parametrize(
    ("payload", "words"),
    [
        (b"\xff\xfe\0", "not JSON in UTF-8"),
        (b"{mass: 2}", "not JSON"),
        (b'{"mass": 1,5}', "line 1 column 12"),
        (b'{"mass": 1, "mass": 2}', "given twice"),
        (b"[2]", "a JSON object"),
        (b"[" * 100_000, "nested more than 20"),
        (b" " * limits.MESSAGE_BYTES + b"{}", "262,144 bytes"),
    ],
    ids=range(7),
)
def test_what_is_no_request_is_refused(direct, payload, words):
    ask = direct({})
    ask.create()
    assert words in ask.world.answer("quadc/1/srv/physical_params", payload)["error"]


def test_a_bad_command_is_rejected_whole_and_counted(direct):
    ask, good = direct(), [1500, 1400, 1450, 1460]
    ask.create()
    ask.send(1, "pulses", good)
    bad = [
        ("pulses", [1600] * 3, "one pulse width a rotor"),
        ("pulses", [1600, 1600, 1600, 2001], "outside the pulse band of 1000 to 2000"),
        ("pulses", [1600, 1600, 1600, float("nan")], "finite"),
        ("pulses", [1600, 1600, 1600, "1600"], "a list of numbers"),
        ("pulses", [1600, 1600, 1600, 10**400], "cmd/pulses"),
        ("pulses", b"1600", "a list of numbers"),
        ("pulses", b"", "not JSON"),
        ("throttle", [True] * 4, "a list of numbers"),
        ("throttle", [1.1] * 4, "0 to 1"),
        ("rotor_speeds", [float("inf")] * 4, "finite"),
        ("wrench", [1, 0, 0, float("inf")], "finite"),
        ("pulse", good, "Did you mean 'cmd/pulses'?"),
    ]
    for count, (kind, values, words) in enumerate(bad, 1):
        ask.send(1, kind, values)
        state = ask.step(1)
        assert (state["pulses"], state["rejected"]) == (good, count)
        assert words in state["rejection"], values


def test_the_number_of_vehicles_is_limited(direct, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "VEHICLES", 2)
    for out in (None, tmp_path / "a.npz"):
        ask = direct(out=out)
        ask.create(), ask.create()
        assert "up to 2 vehicles" in ask.refusal("srv/create")
        ask("1/srv/delete")
        assert ask.reply("srv/create").get("error") == (
            out and "the trace is full: it holds up to 2 vehicles"
        )
        ask.world.live.close()


def test_a_world_in_real_time_takes_no_steps_and_no_silly_rate(direct):
    assert "--lockstep" in direct(lockstep=False).refusal("srv/step")
    with pytest.raises(quadc.InputError, match="rate must be"):
        direct(rate=0)


def test_fuzzed_requests_are_answered_and_a_refusal_changes_nothing(direct, rng):
    ask, odd = direct(), [None, True, -1, 0, 1e308, 1e-320, 10**30, "", "\ud800", [], {}, [[1]]]
    ask.create(vehicle="whoop", start="hover")

    def mutated(value):
        if isinstance(value, dict | list) and value and rng.random() < 0.85:
            keys = list(value) if isinstance(value, dict) else range(len(value))
            key, value = keys[rng.integers(len(keys))], value.copy()
            value[key] = mutated(value[key])
            return value
        return odd[rng.integers(len(odd))]

    seeds = [(f"1/srv/{name}", ask(f"1/srv/{name}")) for name in SERVICES]
    start = {"state": "hover", "position": [0, 0, 1], "attitude": [1, 0, 0, 0], "rotor_speeds": 9}
    vehicle = {"base": "rp1", "mass": 1, "envelope": {"airspeed": 3}}
    seeds += [("1/srv/reset", {"start": start})]
    seeds += [("srv/create", {"vehicle": vehicle, "start": start, "scalar": "posit16"})]
    outcomes = []
    for turn in range(int(300 * float(os.environ.get("QUADC_FUZZ", 1)))):
        key, keys = seeds[turn % len(seeds)]
        payload = json.dumps(mutated({k: v for k, v in keys.items() if "_speeds" not in k}))
        before = everything(ask)
        outcomes.append(ask.world.answer(f"quadc/{key}", payload.encode())["ok"])
        assert outcomes[-1] or everything(ask) == before, payload
        ask.step(1)
    assert 0 < sum(outcomes) < len(outcomes) / 2


def test_writing_back_the_sensors_that_were_read_disturbs_none(direct):
    touched, untouched = direct(), direct()
    for ask in (touched, untouched):
        ask.create(frame="ned")
        ask.send(1, "pulses", [1800, 1800, 1790, 1790])
        ask.step(505)
    touched("1/srv/sensors", sensors=touched("1/srv/sensors")["sensors"])
    assert touched.step(50) == untouched.step(50)


def test_what_would_not_act_as_it_reads_is_refused(direct):
    ask = direct()
    ask.create(start="hover")
    ask.send(1, "wrench", [10, 0, 0, 0])
    rotors = ask("1/srv/rotors")["rotors"]
    biased = [{"use": "sensor/imu", "gyro": {"bias": [0.1, 0.1]}}]
    assert "cannot control" in ask.refusal("1/srv/rotors", rotors=rotors[:3])
    assert "symmetric" in ask.refusal("1/srv/sensors", sensors=biased, frame="ned")
    assert "srv/camera" in ask.refusal("1/srv/sensors", sensors=["sensor/camera"])
    assert "100 Hz" in ask.refusal("1/srv/camera", cameras={"front_left": {"rate": 500}})
    assert "'base'" in ask.refusal("srv/create", vehicle={"base": "rp1", "frame": "unity"})
    assert ask("1/srv/rotors")["rotors"] == rotors
    slow = direct(rate=10)
    assert slow(f"{slow.create()}/srv/camera")["cameras"]["front_left"]["rate"] == 10


def test_a_client_carries_parts_of_a_step_and_its_stray_messages_are_counted(served):
    with quadc.connect(served().endpoint) as client:
        client.create()
        for _ in range(40):
            client.advance(1 / 400)
        client.send("*", "pulses", [1500] * 4)
        client._session.put("quadc/1/srv/skin", "{}")
        state = client.request("quadc/1/state")
    assert state["time"] == pytest.approx(0.1)
    assert "takes a query" in state["rejection"]
    assert state["rejected"] == 2
