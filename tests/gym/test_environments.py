"""The bundled environments: their observations, actions, rewards and ends."""

import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import quadc
import quadc.gym
from quadc.control import PolicyInterface
from tests.support import SCALARS, G, run, unrotate

HOVER, TRACK = "quadc/Hover-v0", "quadc/Track-v0"
MASSES = {"mass": (0.8, 1.2), "motor_time_constant": (1, 2)}


@pytest.mark.parametrize("name", [HOVER, TRACK, "quadc/Race-v0"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"action": "rates", "vehicle": "hex_s550"},
        {"randomize": MASSES, "scalar": "posit16", "compensated": True},
        {"vehicle": "whoop", "world": quadc.World(turbulence=quadc.Turbulence(1))},
    ],
)
def test_gymnasiums_own_check(name, settings):
    check_env(gymnasium.make(name, **settings).unwrapped)


@pytest.mark.parametrize("scalar", SCALARS)
def test_a_step_is_the_models_and_is_seen_from_on_board(rp1, scalar):
    envs = gymnasium.make_vec(HOVER, 19, scalar=scalar)
    envs.reset(seed=1)
    model, start = quadc.Model(rp1, scalar), envs.batch.state(18)
    observations, rewards, *_ = envs.step(np.tile([-1, 0, 0.5, 7], (19, 1)))
    hover, top = rp1.hover_speed[0], rp1.max_speed[0]
    end = model.step(start, [0, hover, (hover + top) / 2, top], 0.001, 10)

    turn, gap = end.attitude / np.linalg.norm(end.attitude), (0, 0, 5) - end.position
    seen = [unrotate(turn, vector) for vector in (gap, -end.velocity, (0, 0, 1))]
    expected = np.concatenate([*seen, end.body_rates, end.rotor_speeds / hover - 1])
    assert observations[18] == pytest.approx(expected, abs=0.02 if "16" in scalar else 1e-5)
    cost = np.linalg.norm(gap) + 0.05 * np.linalg.norm(end.body_rates)
    assert rewards[18] == pytest.approx(np.exp(-cost), rel=1e-3)


@pytest.mark.parametrize(("vehicle", "count"), [("rp1", 1), ("hex_s550", 39), ("octo_x8", 70)])
def test_observations_come_by_name_and_a_span_narrows_the_action(vehicle, count):
    vehicle, names = quadc.load_vehicle(vehicle), ["past_actions", "heading", "body_rates"]
    envs = gymnasium.make_vec(HOVER, count, vehicle=vehicle, observation=names, action_span=0.1)
    assert envs.policy_interface == PolicyInterface(tuple(names), "rotors", 100, 0.1)
    actions = np.random.default_rng(0).uniform(-1.5, 1.5, (3, *envs.action_space.shape))
    assert not envs.reset(seed=0)[0][:, :-5].any()
    end = envs.batch.state(-1)
    for action in actions:
        observations = envs.step(np.asfortranarray(action, np.float32))[0]
        speeds = vehicle.hover_speed * (1 + 0.1 * action[-1].clip(-1, 1))
        end = quadc.Model(vehicle, "float32").step(end, speeds, 0.001, 10)
    assert envs.batch.vector[-1] == pytest.approx(end.vector, rel=1e-4, abs=1e-5)

    first, second, third = actions.clip(-1, 1)
    mean = (third + 0.75 * second + 0.75**2 * first) / 4
    east = [unrotate(turn, (1, 0, 0))[:2] for turn in envs.batch.attitude]
    expected = np.hstack([third, second, mean, east, envs.batch.body_rates])
    assert observations == pytest.approx(expected, abs=1e-5)
    assert not envs.reset()[0][:, :-5].any()


def test_rates_are_followed_and_0_hovers():
    envs = gymnasium.make_vec(HOVER, 3, action="rates")
    envs.reset(seed=0)
    for _ in range(30):
        observations, *_ = envs.step(np.tile([0, 0.1, -0.2, 0.05], (3, 1)))
    assert envs.batch.body_rates == pytest.approx(np.tile([0.6, -1.2, 0.3], (3, 1)), abs=0.1)
    assert 8.9e-7 * (envs.batch.rotor_speeds**2).sum(axis=1) == pytest.approx(G, rel=0.01)
    assert envs.observation_space.contains(observations)


def test_the_moving_targets_derivatives_are_those_of_its_path():
    names = ["position", "target_velocity", "target_acceleration", "target_jerk"]
    assert gymnasium.make(TRACK).unwrapped.policy_interface.observation[-2:] == tuple(names[1:3])
    env, rows = gymnasium.make(TRACK, observation=names), []
    env.reset(seed=3)
    for _ in range(40):
        seen, state = env.step(np.zeros(4))[0], env.unwrapped.batch.state(0)
        gap, *motion = quadc.frames.world_velocity(state.attitude, seen.reshape(4, 3))
        rows.append([state.position + gap, *motion])
    path = np.array(rows)
    assert (path[2:, :3] - path[:-2, :3]) / 0.02 == pytest.approx(path[1:-1, 1:], abs=2e-3)
    assert np.abs(path[:, 1]).max() > 0.2


@pytest.mark.parametrize("name", [HOVER, TRACK])
def test_an_ended_episode_starts_again_at_the_next_step(name):
    envs = gymnasium.make_vec(name, 40, max_episode_steps=150)
    envs.reset(seed=0)
    actions = np.zeros((40, 4), np.float32)
    actions[::2] = -1
    has_ended, lengths, ends = np.zeros(40, bool), np.zeros(40, int), np.zeros(2, int)
    for _ in range(400):
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        distances = np.linalg.norm(observations[:, :3], axis=1)
        lengths = np.where(has_ended, 0, lengths + 1)
        assert (distances[has_ended] < 3**0.5).all()
        assert ((rewards == 0) == (has_ended | terminated)).all()
        assert (terminated == (distances > 3)).all()
        assert (truncated == (lengths == 150)).all()
        has_ended, ends = terminated | truncated, ends + np.sum([terminated, truncated], axis=1)
    assert ends.all()


def test_or_in_the_same_step():
    envs = gymnasium.make_vec(HOVER, 5, autoreset_mode=AutoresetMode.SAME_STEP)
    envs.reset(seed=0)
    terminated = np.zeros(5, bool)
    while not terminated.any():
        observations, _, terminated, _, info = envs.step(-np.ones((5, 4)))
    assert (info["_final_obs"] == terminated).all()
    assert (np.linalg.norm(info["final_obs"][terminated, :3], axis=1) > 3).all()
    assert (np.linalg.norm(observations[terminated, :3], axis=1) < 3**0.5).all()


def test_a_seed_fixes_everything_and_gymnasiums_wrappers_work():
    def flown(seed):
        envs = gymnasium.make_vec(TRACK, 9, randomize=MASSES)
        envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
        envs.reset(seed=seed)
        envs.action_space.seed(0)
        rows = [envs.step(envs.action_space.sample())[0] for _ in range(150)]
        assert len(envs.length_queue) > 5
        return np.array(rows).tolist()

    assert flown(1) == flown(1) != flown(2)


def test_each_vehicle_has_its_own_mass_and_a_new_one_each_episode(rp1):
    envs = gymnasium.make_vec(HOVER, 100, randomize={"mass": (0.5, 2)}, max_episode_steps=1)
    masses = [(envs.reset(seed=0)[0][:, 12] + 1) ** 2]
    envs.step(np.zeros((100, 4)))
    masses.append((envs.step(np.zeros((100, 4)))[0][:, 12] + 1) ** 2)
    assert 0.5 <= np.min(masses) < 0.6 < 1.9 < np.max(masses) <= 2
    assert len(np.unique(masses)) == 200


def test_a_randomised_vehicle_starts_in_its_worlds_hover():
    settings = {"vehicle": "whoop", "world": quadc.World(gravity=3.7)}
    envs = gymnasium.make_vec(HOVER, 2, randomize={"inertia": (0.8, 1.2)}, **settings)
    assert envs.reset(seed=0)[0][:, 12:] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("wind", [150, 1e15])
def test_a_divergence_ends_the_episode_with_a_finite_observation(wind):
    vehicle, world = quadc.load_vehicle("rp1", drag_quadratic=20), quadc.World(wind=(wind, 0, 0))
    envs = gymnasium.make_vec(HOVER, 4, vehicle=vehicle, world=world)
    envs.reset(seed=0)
    observations, rewards, terminated, *_ = envs.step(np.zeros((4, 4)))
    assert envs.observation_space.contains(observations)
    assert terminated.all()
    assert not rewards.any()
    assert not envs.step(np.zeros((4, 4)))[2].any()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"action": "rate"}, "Did you mean 'rates'"),
        ({"randomize": {"mas": (1, 2)}}, "Did you mean 'mass'"),
        ({"randomize": {"mass": 0.2}}, "must be a range"),
        ({"randomize": {"mass": (0, 1)}}, "mass"),
        ({"randomize": {"drag_linear": (1, 2)}}, "would do nothing.*'add'"),
        ({"dt": 0.01, "randomize": {"motor_time_constant": (0.45, 2)}}, "dt must be"),
        ({"dt": 0.1}, "dt must be"),
        ({"observation": "up"}, "must be a list"),
        ({"observation": ["postion"]}, "Did you mean 'position'"),
        ({"observation": ["gates"]}, r"Hover.target\(\) gives none"),
        ({"action_span": 2}, "action_span"),
        ({"randomise": {}}, "Did you mean 'randomize'"),
        ({"randomize": {"noise": {"heading": 1}}}, "heading, which is not observed"),
        ({"render_mode": "ansi"}, "render_mode"),
        ({"autoreset_mode": "Never"}, "autoreset_mode"),
    ],
)
def test_bad_settings(settings, words):
    with pytest.raises(quadc.InputError, match=words):
        gymnasium.make_vec(HOVER, 2, **settings)


@pytest.mark.parametrize("actions", [np.full((2, 4), np.nan, np.float32), np.zeros(4), "up"])
def test_a_bad_action_changes_nothing(actions):
    envs = gymnasium.make_vec(HOVER, 2)
    envs.reset(seed=0)
    before = envs.batch.vector
    with pytest.raises(quadc.InputError, match="actions"):
        envs.step(actions)
    assert (envs.batch.vector == before).all()


def test_without_the_extra_it_says_what_to_install():
    code = "import sys; sys.modules['gymnasium'] = None\ntry: import quadc.gym\n"
    said = run(sys.executable, "-c", code + "except ImportError as e: print(e)")
    assert "pip install gymnasium" in said
