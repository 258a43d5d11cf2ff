"""Policies from other tools: what is read matches onnxruntime, and the rest is refused by name."""

import json
import shutil
import sys

import gymnasium
import numpy as np
import onnx
import pytest

import quadc
import quadc.gym
from quadc.control.laws.onnx_files import read_policy
from quadc.control.laws.policy import stored_policy
from tests.fuzzing import damaged_bytes, damaged_data, survey
from tests.learning.networks import LABELS, SEEN, dense, departure_from_onnxruntime, graph, saved
from tests.support import ROOT, run

EXPORTER = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning",
    "ignore::FutureWarning",
    "ignore::UserWarning",
    "ignore:Converting a tensor",
)


def test_every_operator_gives_onnxruntimes_numbers(tmp_path, rng):
    steps = [
        ("Sub", [rng.normal(size=12)], {}),
        ("Div", [rng.uniform(1, 2, 12)], {}),
        ("Clip", [-0.7, 0.9], {}),
        dense(rng, 12, 37),
        ("Tanh", [], {}),
        ("MatMul", [rng.normal(0, 0.3, (37, 16))], {}),
        ("Add", [rng.normal(size=16), None], {}),
        ("Elu", [], {"alpha": 0.6}),
        ("Flatten", [], {}),
        ("Gemm", [rng.normal(0, 0.3, (16, 9)), rng.normal(size=9)], {"alpha": 0.5, "beta": 2.0}),
        ("BatchNormalization", [*rng.normal(size=(3, 9)), rng.uniform(1, 2, 9)], {"epsilon": 0.1}),
        ("LeakyRelu", [], {"alpha": 0.2}),
        ("Sigmoid", [], {}),
        ("Sub", [0.6, None], {}),
        dense(rng, 9, 5, size=1),
        ("Relu", [], {}),
        dense(rng, 5, 4),
        ("Mul", [0.5], {}),
    ]
    assert departure_from_onnxruntime(saved(tmp_path / "all.onnx", *steps)) < 1e-6


@EXPORTER
@pytest.mark.slow
@pytest.mark.parametrize("dynamo", [True, False])
def test_pytorchs_exports(tmp_path, dynamo):
    """The newer exporter puts the weights in a second file."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    layers = nn.Linear(12, 64), nn.BatchNorm1d(64), nn.ReLU(), nn.Dropout(), nn.Linear(64, 64)
    network = nn.Sequential(*layers, nn.SiLU(), nn.Linear(64, 4, bias=False), nn.Hardtanh())
    network(3 * torch.randn(50, 12))  # which moves the running statistics
    file = tmp_path / "torch.onnx"

    def export():
        torch.onnx.export(network.eval(), (torch.zeros(1, 12),), file, dynamo=dynamo)
        quadc.label_policy(file, **LABELS)

    with pytest.raises(quadc.InputError, match="its Mul does not take one layer and constants"):
        export()
    network[5] = nn.ELU()
    export()
    assert departure_from_onnxruntime(file) < 1e-5


@EXPORTER
@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["PPO", "SAC", "TD3"])
def test_the_exports_that_sb3s_manual_describes(tmp_path, algorithm):
    import stable_baselines3
    import torch

    envs = quadc.gym.make_sb3_env("quadc/Hover-v0", 1, observation=SEEN, action="rates")
    network = {"net_arch": [24, 24]}
    policy = getattr(stable_baselines3, algorithm)("MlpPolicy", envs, policy_kwargs=network).policy

    class Whole(torch.nn.Module):
        def __init__(self, deterministic):
            super().__init__()
            self.policy, self.deterministic = policy, deterministic

        def forward(self, observation):
            return self.policy(observation, deterministic=self.deterministic)

    def export(deterministic):
        torch.onnx.export(Whole(deterministic), (torch.zeros(1, 12),), file, dynamo=False)
        quadc.label_policy(file, envs)

    file = tmp_path / "sb3.onnx"
    export(True)
    assert departure_from_onnxruntime(file) < 1e-5
    with pytest.raises(quadc.InputError, match="VecNormalize changes"):
        quadc.label_policy(file, normalised := stable_baselines3.common.vec_env.VecNormalize(envs))
    quadc.label_policy(file, normalised.unwrapped)
    if algorithm != "TD3":
        with pytest.raises(quadc.InputError, match="deterministic=True"):
            export(False)


@pytest.mark.slow
def test_sb3s_policy_of_the_example_flies(tmp_path):
    printed = run(sys.executable, "-W", "error", ROOT / "examples/sb3_policy.py", cwd=tmp_path)
    assert printed.startswith("The policy ends")
    assert float(printed.split()[3]) < 20
    file = tmp_path / "sb3_policy.onnx"
    assert departure_from_onnxruntime(file, [*SEEN, "past_actions"], seconds=2) < 1e-5


@pytest.mark.parametrize(
    ("last", "labels", "words"),
    [
        (("Softmax", [], {}), {}, "the operator 'Softmax'"),
        (("Div", [1.0, None], {}), {}, "its Div does not take one layer and constants"),
        (("Add", [[1, 2, 3]], {}), {}, r"its Add of the shape \(3,\) does not fit the 4 numbers"),
        (("Mul", [np.inf], {}), {}, "not finite"),
        (("MatMul", [np.ones((4, 3))], {}), {}, "gives 3 numbers, and the action 'rates'"),
        (("MatMul", [np.ones((4, 100_000))], {}), {}, "a layer of more than 1,024 numbers"),
        (None, {"observation": SEEN[1:]}, "takes 12 numbers, and its observation has 9"),
        (None, {"observation": ["rotor_speeds"]}, "rotor_speeds, which the flight stack does not"),
        (None, {"observation": ["postion"]}, "position"),
        (None, {"rate": None}, "rate"),
    ],
)
def test_a_refusal_names_the_cause_and_leaves_the_file(tmp_path, rng, last, labels, words):
    onnx.save(graph(dense(rng, 12, 4), *[last] * bool(last)), file := tmp_path / "p.onnx")
    before = file.read_bytes()
    with pytest.raises(quadc.InputError, match=words):
        quadc.label_policy(file, **LABELS | labels)
    assert file.read_bytes() == before


def test_what_does_not_suit_the_flight_is_refused(tmp_path, rng):
    onnx.save(graph(dense(rng, 12, 4)), file := tmp_path / "p.onnx")
    with pytest.raises(quadc.InputError, match=r"quadc\.label_policy adds those"):
        quadc.Simulation("closed_loop_hover", law=file)
    quadc.label_policy(file, **LABELS | {"action": "rotors"})
    with pytest.raises(quadc.InputError, match=r"gives 4 numbers, and .* has 6"):
        quadc.Simulation("closed_loop_hover", law=file, vehicle="hex_s550")
    with pytest.warns(UserWarning, match='action was "rotors", and is now "rates"|rate was 100'):
        quadc.label_policy(file, **LABELS | {"rate": 350})
    with pytest.raises(quadc.InputError, match="acts at 350 Hz"):
        quadc.Simulation("closed_loop_hover", law=file)


def test_an_environment_gives_its_own_labels(tmp_path, rng):
    onnx.save(graph(dense(rng, 15, 4), width=15), file := tmp_path / "p.onnx")
    keys = {"observation": ["up", "gates"], "action_span": 0.4, "steps_per_action": 20}
    (course := tmp_path / "c.yaml").write_text("gates: [{center: [0, 0, 2]}, {center: [9, 1, 3]}]")
    for make in (gymnasium.make, gymnasium.make_vec):
        quadc.label_policy(file, make("quadc/Race-v0", course=course, **keys))
        labels = {x.key: json.loads(x.value) for x in onnx.load(file).metadata_props}
        assert [gate[:3] for gate in labels.pop("quadc.gates")] == [[0, 0, 2], [9, 1, 3]]
        assert labels.pop("quadc.vehicle")["name"] == "RP-1"
        assert labels == {
            "quadc.format": 1,
            "quadc.observation": ["up", "gates"],
            "quadc.action": "rotors",
            "quadc.rate": 50,
            "quadc.action_span": 0.4,
        }

    wrapped = gymnasium.wrappers.NormalizeObservation(gymnasium.make("quadc/Race-v0", **keys))
    with pytest.raises(quadc.InputError, match="NormalizeObservation changes observations"):
        quadc.label_policy(file, gymnasium.wrappers.RecordEpisodeStatistics(wrapped))

    class Timed(quadc.gym.Hover):
        def observe(self, flights):
            return flights.time[:, None]

    with pytest.raises(quadc.InputError, match=r"Timed\.observe is Python"):
        quadc.label_policy(file, gymnasium.make("quadc/Hover-v0", task=Timed))


def test_weights_are_read_only_from_the_files_own_folder(tmp_path, rng):
    (folder := tmp_path / "policy").mkdir()
    model = onnx.load(saved(folder / "p.onnx", dense(rng, 12, 4)))
    onnx.save(model, folder / "q.onnx", save_as_external_data=True, location="w", size_threshold=0)
    whole, apart = (read_policy(folder / name).layers[0].weights for name in ("p.onnx", "q.onnx"))
    assert whole.tolist() == apart.tolist()
    shutil.move(folder / "w", tmp_path)
    model = onnx.load(folder / "q.onnx", load_external_data=False)
    for tensor in model.graph.initializer:
        next(x for x in tensor.external_data if x.key == "location").value = "../w"
    (folder / "q.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(quadc.InputError, match="cannot be read"):
        read_policy(folder / "q.onnx")


def test_fuzzed_files_and_stored_policies(tmp_path, rng):
    steps = ("Clip", [-5, 5], {}), dense(rng, 12, 2), ("Elu", [], {}), dense(rng, 2, 4)
    file = saved(tmp_path / "p.onnx", *steps)
    whole, stored = file.read_bytes(), read_policy(file).stored()

    def read(rng):
        file.write_bytes(damaged_bytes(rng, whole))
        read_policy(file)

    for attempt in (read, lambda rng: stored_policy(damaged_data(rng, stored))):
        outcomes = survey(attempt, 400)
        assert min(outcomes["read"], outcomes["refused"]) > 5
