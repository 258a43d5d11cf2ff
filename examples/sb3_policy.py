"""Train a policy with Stable-Baselines3, write it as ONNX, and fly it in the flight stack.

pip install ".[gym,onnx]" stable-baselines3 onnxscript
python examples/sb3_policy.py [FILE.onnx] [ACTIONS]
quadc run closed_loop_hover --law sb3_policy.onnx --controller firmware --out a.npz
"""

import sys
import warnings

import numpy as np
import torch
from stable_baselines3 import PPO

import quadc
import quadc.gym

path = sys.argv[1] if len(sys.argv) > 1 else "sb3_policy.onnx"
actions = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000

torch.set_num_threads(1)  # the faster, for so small a network
envs = quadc.gym.make_sb3_env(
    "quadc/Hover-v0",
    n_envs=256,
    seed=0,
    observation=["position", "velocity", "up", "body_rates", "past_actions"],  # all known on board
    action="rates",
    action_span=0.6,
    randomize={"mass": (0.9, 1.1), "command_delay": {"add": (0, 0.005)}},
)
network = {"net_arch": [32, 32], "log_std_init": -1.5}
settings = {"n_steps": 32, "batch_size": 1024, "n_epochs": 5, "learning_rate": 1e-3, "gamma": 0.98}
model = PPO("MlpPolicy", envs, policy_kwargs=network, seed=0, **settings).learn(actions)

actor = torch.nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net).eval()
warnings.simplefilter("ignore", FutureWarning)  # the exporter warns of its own internals
torch.onnx.export(actor, (torch.zeros(1, *envs.observation_space.shape),), path, verbose=False)
quadc.label_policy(path, envs)

trace = quadc.Simulation("closed_loop_hover", law=path).run()
error = np.linalg.norm(trace["position"][-1] - trace["setpoint/position"][-1])
pilot = "The policy" if trace["law/active"][-1] else "The cascade took over, and"
print(f"{pilot} ends {100 * error:.1f} cm from the setpoint. Wrote {path}.")
