"""`quadc train`, and what its policies then do in the flight stack."""

import shutil
import sys

import gymnasium
import numpy as np
import onnxruntime
import pytest

import quadc
import quadc.gym
from quadc.batch import RecordedFleet
from quadc.cli import main
from quadc.control import PolicyInterface
from quadc.control.laws.onnx_files import read_policy
from quadc.firmware_checks.checking import fly_on_both
from quadc.learning.training.ability import ability_of
from quadc.learning.training.closed_loop import ClosedLoop
from quadc.learning.training.objectives import Following
from quadc.vehicle import bundled_multirotors
from tests.control.flights import INDOORS, distance, news, rms_after, stack
from tests.support import random_vehicle, require_system_packages, run, slow

SMALL_COURSE = """
gates:
  - {center: [5, 0, 2], yaw: 0.3}
  - {center: [10, 6, 3], yaw: 2.2}
  - {center: [1, 9, 1.5], yaw: -2.6}
  - {center: [-4, 3, 2], yaw: -1.2}
"""


def worst_hover(policy, vehicle, mass=1.0, delay=0.0):
    """After 5 s. The stack and the policy know nothing of the change in mass."""
    own = quadc.load_vehicle(vehicle)
    later = quadc.load_vehicle(own, command_delay=own.command_delay + delay)
    keys = {"changes": [{"time": 0, "mass": mass * own.mass}], "duration": 15}
    trace = quadc.Simulation("closed_loop_hover", vehicle=later, law=policy, **keys).run()
    assert trace["law/active"][-1] == 1, news(trace)
    return distance(trace)[trace["time"] >= 5].max()


def assert_holds(policy, vehicle):
    assert worst_hover(policy, vehicle) < 0.05
    assert max(worst_hover(policy, vehicle, mass, 0.01) for mass in (0.8, 1.2)) < 0.2


def test_the_policy_holds_a_point_with_another_mass_and_more_delay(hover_policy):
    assert_holds(hover_policy, "rp1")


@pytest.mark.slow
@pytest.mark.parametrize("vehicle", [*bundled_multirotors(), "lopsided"])
def test_every_vehicle_learns_to_hover(tmp_path, vehicle):
    if vehicle == "lopsided":
        vehicle = random_vehicle(np.random.default_rng(1), 6)
    assert quadc.train(vehicle, out=tmp_path / "p.onnx", seed=1)["flies"]
    assert_holds(tmp_path / "p.onnx", vehicle)


@pytest.mark.slow
@pytest.mark.parametrize("action", ["rotors", "rates"])
def test_a_tracking_policy_follows_the_eight_and_flies_the_mission(tmp_path, action):
    file = tmp_path / "p.onnx"
    assert quadc.train("rp1", out=file, task="track", action=action)["flies"]
    assert rms_after(6, quadc.Simulation("figure_eight", law=file).run()) < 0.03
    mission = quadc.Simulation("mission", law=file).run()
    assert news(mission, "failsafe", "crash", "refusal") == []
    assert mission["law/active"].mean() > 0.3


@pytest.mark.slow
def test_a_racing_policy_laps_a_course_of_ones_own(tmp_path):
    (course := tmp_path / "c.yaml").write_text(SMALL_COURSE)
    summary = quadc.train("racing_250", out=tmp_path / "p.onnx", task="race", course=course)
    assert summary["flies"]
    assert 3 < summary["stack"]["lap"] < 12
    for yaw in (0, 2, -3):  # from a start of the user's own
        law = stack("arm", {"take_off": 2}, law=tmp_path / "p.onnx")
        start = {"state": "rest", "position": [-2, -4, 0], "euler": [0, 0, yaw]}
        trace = quadc.Simulation(vehicle="racing_250", components=[*INDOORS, law], start=start).run(
            15
        )
        assert news(trace, "failsafe") == []
        assert set(trace["law/gate"]) == {0, 1, 2, 3}


def test_a_policy_knows_its_vehicle(hover_policy):
    with pytest.warns(UserWarning, match="trained for RP-1, and is given Mine to fly"):
        quadc.FlightStack(quadc.load_vehicle("rp1", name="Mine"), law=hover_policy)
    with pytest.raises(quadc.InputError, match="another order"):
        quadc.FlightStack(quadc.load_vehicle("rp1", layout="quad_x_betaflight"), law=hover_policy)


def test_the_environment_agrees_with_the_trainer(hover_policy):
    """Another program runs the file, on the batch."""
    interface, session = (
        read_policy(hover_policy).interface,
        onnxruntime.InferenceSession(str(hover_policy)),
    )
    keys = {"observation": interface.observation, "action_span": interface.span}
    envs = gymnasium.make_vec("quadc/Hover-v0", 32, randomize={"mass": (0.8, 1.2)}, **keys)
    seen, _ = envs.reset(seed=0)
    for _ in range(400):
        seen, _, ended, _, _ = envs.step(session.run(None, {"observation": seen})[0])
        assert not ended.any()
    assert np.linalg.norm(seen[:, :3], axis=1).max() < 0.05


@pytest.mark.parametrize("action", ["rotors", slow("rates")])
def test_the_gradient_is_that_of_the_flights_cost(rp1, rng, action):
    draws = {"mass": rng.uniform(0.8, 1.2, 16), "command_delay": rng.uniform(0, 0.02, 16)}
    fleet = RecordedFleet(rp1, draws, 16, 0.01, 0.01 if action == "rotors" else 0.002)
    ability = ability_of(rp1, PolicyInterface((), action, 100, 0.6))
    objective = Following(ability, 0.01, True)
    interface = PolicyInterface(objective.observation, action, 100, 0.6)
    loop = ClosedLoop(fleet, interface, ability, objective, rng)
    weights = rng.normal(0, 0.05, sum(a * b for a, b in loop.rollouts.shapes)).astype(np.float32)
    noise = np.zeros((20, loop.rollouts.shapes[0][1] + 5, 16), np.float32)

    def flown(weights):
        x, z = loop.x.copy(), loop.z.copy()
        gradient, _ = loop.rollouts.run(x, z, loop.c, noise, weights, (1, 1e9))
        return x[-1].astype(float).sum(), gradient

    gradient, start = flown(weights)[1], 0
    for outputs, inputs in loop.rollouts.shapes:
        nudge, layer = np.zeros_like(weights), slice(start, start := start + outputs * inputs)
        nudge[layer] = 6e-4 * np.sign(gradient[layer]) * (rng.random(outputs * inputs) < 0.3)
        change = (flown(weights + nudge)[0] - flown(weights - nudge)[0]) / 2
        assert gradient @ nudge == pytest.approx(change, rel=0.01)


def test_a_seed_repeats_and_a_failure_spares_the_earlier_policy(hover_policy, tmp_path, capsys):
    file = shutil.copy(hover_policy, tmp_path / "p.onnx")

    def failed(seed):
        assert main(["train", "rp1", "--updates", "3", "--seed", seed, "--out", str(file)]) == 1
        assert capsys.readouterr().out.startswith("The policy does not fly RP-1.")
        return (tmp_path / "p.failed.onnx").read_bytes()

    assert failed("1") == failed("1") != failed("2")
    assert "does not fly" in (tmp_path / "p.failed.html").read_text()
    assert file.read_bytes() == hover_policy.read_bytes()


@pytest.mark.slow
def test_it_needs_neither_pytorch_nor_jax_and_any_lanes_give_one_policy(hover_policy, tmp_path):
    program = (
        "import sys, quadc; quadc.train('rp1', out='hover.onnx');"
        "print(sorted({'torch', 'jax', 'gymnasium'} & sys.modules.keys()))"
    )
    assert (
        run("env", "QUADC_SIMD=sse2", sys.executable, "-c", program, cwd=tmp_path).strip() == "[]"
    )
    assert (tmp_path / "hover.onnx").read_bytes() == hover_policy.read_bytes()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"task": "hovr"}, "hover"),
        ({"course": "c.yaml"}, "a course is for the task race"),
        ({"randomize": {"mas": None}}, "mass"),
        ({"out": "p.pt"}, r"\.onnx"),
        ({"out": "mine.onnx"}, r"mine\.onnx"),
        ({"vehicle": quadc.load_vehicle("rp1", max_thrust=1)}, "hover|thrust"),
    ],
)
def test_a_bad_request_is_refused_before_the_work(tmp_path, monkeypatch, keys, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.onnx").write_text("weeks of training")
    with pytest.raises(quadc.InputError, match=words):
        quadc.train(**{"vehicle": "rp1", "out": "p.onnx"} | keys)
    assert [file.name for file in tmp_path.iterdir()] == ["mine.onnx"]


def test_a_trace_holds_the_weights_and_flies_again_unasked(hover_policy, tmp_path):
    file = shutil.copy(hover_policy, tmp_path / "p.onnx")
    first = quadc.Simulation("closed_loop_hover", law=file, duration=1).run()
    first.save(tmp_path / "a.npz")
    file.unlink()
    again = quadc.Simulation(tmp_path / "a.npz").run()
    assert again["law/action_0"].any()
    assert again["position"].tobytes() == first["position"].tobytes()


@pytest.mark.slow
@pytest.mark.parametrize("scalar", ["float32", "float16"])
def test_the_firmware_flies_it_with_the_hosts_bits(hover_policy, scalar):
    require_system_packages("arm", "qemu")
    flight = {"start": {"height": 3, "velocity": [1, 0, 0]}, "duration": 0.3}
    is_same, cost = fly_on_both(
        flight | {"components": [*INDOORS, stack(law=str(hover_policy))]}, scalar
    )
    assert is_same
    assert cost.law_instructions > 3000
