"""Stable-Baselines3 on the environments, through its own wrappers and through the adapter."""

import sys

import numpy as np
import pytest

import quadc
import quadc.gym
from tests.support import run

HOVER = "quadc/Hover-v0"


@pytest.fixture
def sb3():
    return pytest.importorskip("stable_baselines3")


def test_its_own_ways_to_make_an_environment_work(sb3):
    from stable_baselines3.common.env_checker import check_env
    from stable_baselines3.common.env_util import make_vec_env

    envs = make_vec_env(HOVER, 2, seed=0)
    check_env(envs.envs[0].unwrapped)
    envs.reset()
    assert envs.render().shape == (720, 480, 3)
    assert sb3.PPO("MlpPolicy", HOVER, n_steps=64, n_epochs=1).learn(64).num_timesteps == 64


def test_the_adapter_ends_episodes_as_its_own_wrapper_does(sb3):
    from stable_baselines3.common.env_util import make_vec_env

    ours = quadc.gym.make_sb3_env(HOVER, 1, seed=3, max_episode_steps=100)
    theirs = make_vec_env(HOVER, 1, env_kwargs={"max_episode_steps": 100})
    for action, is_truncated in ((-1, False), (0, True)):
        for envs in (ours, theirs):
            envs.seed(3)
        assert (ours.reset() == theirs.reset()).all()
        done = False
        while not done:
            mine, other = (x.step(np.full((1, 4), action, np.float32)) for x in (ours, theirs))
            assert all((a == b).all() for a, b in zip(mine[:3], other[:3], strict=True))
            done = mine[2][0]
        info, expected = mine[3][0], other[3][0]
        assert info["TimeLimit.truncated"] == expected["TimeLimit.truncated"] == is_truncated
        assert (info["terminal_observation"] == expected["terminal_observation"]).all()
        assert info["episode"]["r"] == pytest.approx(expected["episode"]["r"], rel=1e-4)
    assert ours.policy_interface == theirs.envs[0].unwrapped.policy_interface
    assert (ours.render() == theirs.render()).all()


def test_the_adapter_refuses_what_it_cannot_do(sb3):
    with pytest.raises(quadc.InputError, match="not one of quadc's"):
        quadc.gym.make_sb3_env("CartPole-v1", 2)
    with pytest.raises(quadc.InputError, match="for them all"):
        quadc.gym.make_sb3_env(HOVER, 2).set_attr("render_mode", None, indices=0)


def test_it_is_imported_only_when_it_is_needed():
    code = "import sys; sys.modules['stable_baselines3'] = None\nimport quadc.gym\n"
    code += f"try: quadc.gym.make_sb3_env('{HOVER}')\nexcept quadc.InputError as e: print(e)"
    assert "needs the package stable-baselines3" in run(sys.executable, "-c", code)


@pytest.mark.slow
def test_ppo_learns_to_hover_through_the_adapter(sb3):
    from stable_baselines3.common.evaluation import evaluate_policy

    envs = quadc.gym.make_sb3_env(HOVER, 128, seed=0, action="rates", action_span=0.5)
    settings = {"n_steps": 64, "batch_size": 1024, "n_epochs": 5, "learning_rate": 1e-3}
    model = sb3.PPO("MlpPolicy", envs, seed=0, policy_kwargs={"log_std_init": -1}, **settings)
    assert evaluate_policy(model, envs, 128)[0] < 100
    assert evaluate_policy(model.learn(1_000_000), envs, 128)[0] > 300
