"""Seeds, masks, copies and pictures, as Gymnasium's own environments have them."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

import quadc
import quadc.gym

HOVER, TRACK, RACE = "quadc/Hover-v0", "quadc/Track-v0", "quadc/Race-v0"
CHANCE = {
    "world": quadc.World(turbulence=quadc.Turbulence(2)),
    "randomize": {
        "mass": (0.8, 1.2),
        "inertia": {"factor": (0.7, 1.3), "each": True},
        "command_delay": {"add": (0, 0.02)},
        "drag_linear": {"add": (0.1, 0.2)},
        "wind": {"add": (-2, 2)},
        "push": {"velocity": 0.5, "every": 0.05},
        "noise": {"up": 0.01},
    },
}


def flown(envs, steps):
    actions = np.random.default_rng(0).uniform(-0.3, 0.3, (steps, *envs.action_space.shape))
    return [np.hstack([np.ravel(x) for x in envs.step(each)[:4]]).tolist() for each in actions]


@pytest.mark.parametrize("name", [TRACK, RACE])
@pytest.mark.parametrize("action", ["rotors", "rates"])
def test_seeds_and_masks_give_what_gymnasiums_vector_of_single_environments_does(name, action):
    def story(mode):
        envs = gymnasium.make_vec(name, 5, vectorization_mode=mode, action=action, **CHANCE)
        told = [envs.reset(seed=[7, 3, 7, 0, 2**40])[0].tolist(), flown(envs, 8)]
        mask = np.array([False, True, False, False, True])
        told += [envs.reset(seed=[1, 2, 3, 4, 5], options={"reset_mask": mask})[0][mask].tolist()]
        rows = [envs.step(np.zeros((5, 4)))[:2] for _ in range(8)]
        return told, np.array([x[0] for x in rows]).tolist()

    assert story("vector_entry_point") == story("sync")


def test_a_list_of_seeds_fixes_the_later_episodes_too():
    def story(seeds):
        envs = gymnasium.make_vec(HOVER, 2, max_episode_steps=2)
        envs.reset(seed=seeds)
        return flown(envs, 6)[-1]

    assert story([1, 2]) == story(np.array([1, 2])) != story([1, 3])
    assert story([1, None]) == story([1, None])


def test_with_autoreset_disabled_only_a_mask_restarts():
    envs = gymnasium.make_vec(HOVER, 6, autoreset_mode=AutoresetMode.DISABLED)
    envs.reset(seed=0)
    stop, terminated = -np.ones((6, 4)), np.zeros(6, bool)
    while not terminated.any():
        last, _, terminated, *_ = envs.step(stop)
    with pytest.raises(ResetNeeded, match="reset_mask"):
        envs.step(stop)
    observations = envs.reset(options={"reset_mask": terminated})[0]
    assert not terminated.all()
    assert (observations[~terminated] == last[~terminated]).all()
    assert (np.linalg.norm(observations[terminated, :3], axis=1) < 3**0.5).all()
    assert (envs.step(stop)[1][terminated] > 0).all()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"options": {"resetmask": None}}, "Did you mean 'reset_mask'"),
        ({"options": {"reset_mask": [0, 1]}}, "2 booleans"),
        ({"options": 3}, "must be a dict"),
        ({"seed": [1, 2, 3]}, "must have 2 entries"),
        ({"seed": [1, -2]}, "seed must be"),
    ],
)
def test_a_bad_reset_changes_nothing(keys, words):
    envs = gymnasium.make_vec(HOVER, 2)
    envs.reset(seed=0)
    before = envs.batch.vector
    with pytest.raises(quadc.InputError, match=words):
        envs.reset(**keys)
    assert (envs.batch.vector == before).all()


def test_one_environment_takes_no_options():
    with pytest.raises(quadc.InputError, match="no options"):
        gymnasium.make(HOVER).reset(options={"height": 2})


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (HOVER, {}),
        (HOVER, {"randomize": {"mass": (0.8, 1.2)}}),
        (TRACK, CHANCE | {"action": "rates", "observation": ["up", "past_actions", "position"]}),
        (HOVER, CHANCE | {"action": "rates", "scalar": "posit16", "compensated": True}),
        (RACE, CHANCE | {"vehicle": "freestyle_5in"}),
    ],
)
@pytest.mark.parametrize("count", [1, 19])
def test_a_pickle_or_a_copy_goes_on_by_itself_with_the_same_bits(name, settings, count):
    envs = gymnasium.make_vec(name, count, max_episode_steps=7, **settings)
    unused = pickle.loads(pickle.dumps(envs))
    for each in (envs, unused):
        each.reset(seed=0)
        flown(each, 11)
    twins = [unused, pickle.loads(pickle.dumps(envs)), copy.copy(envs)]
    expected = flown(envs, 80 if count == 19 and not settings else 12)
    assert all(flown(twin, len(expected)) == expected for twin in twins)


def test_a_wrapped_environment_can_be_pickled():
    env = gymnasium.make(TRACK, **CHANCE)
    env.reset(seed=0)
    twin = pickle.loads(pickle.dumps(env))
    assert flown(twin, 5) == flown(env, 5)


def test_a_frame_shows_the_vehicle_and_where_its_target_is():
    def middle_of(colour, frame):
        return np.argwhere((np.abs(frame.astype(int) - colour) < 25).all(axis=2)).mean(axis=0)

    class Placed(quadc.gym.Hover):
        def start(self, rng, count):
            return {"position": self.center + np.outer(np.resize([1, -1], count), (0, 0, 1))}

    envs = gymnasium.make_vec(HOVER, 2, task=Placed, render_mode="rgb_array")
    with pytest.raises(ResetNeeded):
        envs.render()
    envs.reset(seed=0)
    above, below = envs.render()
    assert (above.shape, above.dtype) == ((360, 480, 3), np.uint8)
    assert middle_of((232, 89, 12), above) == pytest.approx((180, 240), abs=25)
    assert middle_of((47, 158, 68), above)[0] > 220 > 140 > middle_of((47, 158, 68), below)[0]


def test_a_diverged_flight_can_be_drawn():
    settings = {"vehicle": quadc.load_vehicle("rp1", drag_quadratic=20), "render_mode": "rgb_array"}
    env = gymnasium.make(HOVER, world=quadc.World(wind=(1e15, 0, 0)), **settings)
    env.reset(seed=0)
    assert env.step(np.zeros(4))[2]
    assert env.render().shape == (360, 480, 3)
