"""What `randomize` draws, and that the environments fly it."""

import gymnasium
import numpy as np
import pytest

import quadc
import quadc.gym
from quadc.learning.randomising import Randomizer
from tests.support import SCALARS, G

HOVER = "quadc/Hover-v0"
WIDE = {
    "mass": (0.6, 1.4),
    "inertia": {"factor": (0.8, 1.2), "each": True},
    "motor_time_constant": (1, 2),
    "center_of_mass": {"add": (-0.005, 0.005), "each": True},
    "command_delay": {"add": (0, 0.02)},
}


def drawn(vehicle, ranges, count=2000, world=None):
    return Randomizer(vehicle, ranges, world).draw(np.random.default_rng(0), count)


def assert_spans(values, low, high):
    """Uniformly, to the ends."""
    shares = (np.quantile(values, [0, 0.25, 0.5, 0.75, 1], axis=0) - low) / np.subtract(high, low)
    assert np.abs(shares.T - [0, 0.25, 0.5, 0.75, 1]).max() < 0.05
    assert -1e-9 <= shares.min() <= shares.max() <= 1 + 1e-9


def test_factors_and_additions_by_axis_and_by_rotor(rp1):
    ranges = {
        "inertia": (0.5, 2),
        "center_of_mass": {"add": ([-0.01, 0, 0.02], [0.01, 0.005, 0.03]), "each": True},
        "motor_time_constant": {"factor": (1, [2, 2, 3, 4]), "each": True},
        "wind": {"add": (-2, 2)},
        "drag_linear": {"add": (0.1, 0.2)},
    }
    values = drawn(rp1, ranges, world=quadc.World(wind=(5, 0, 0)))
    factors = values["inertia"] / (0.003, 0.003, 0.005)
    assert_spans(factors, 0.5, 2)
    assert np.ptp(factors, axis=1).max() < 1e-12
    assert_spans(values["center_of_mass"], [-0.01, 0, 0.02], [0.01, 0.005, 0.03])
    assert_spans(values["motor_time_constant"], 0.02, [0.04, 0.04, 0.06, 0.08])
    assert_spans(values["wind"], [3, -2, -2], [7, 2, 2])
    apart = np.hstack([values[key] for key in list(ranges)[1:-1]])
    assert np.abs(np.corrcoef(apart.T) - np.eye(10)).max() < 0.1


@pytest.mark.parametrize("each", [False, True])
@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("rp1", {}),
        ("octo_x8", {}),
        ("rp1", {"thrust_curve": [8e-7, 2e-4, 0]}),
        ("octo_x8", {"thrust_curve": [4e-5, 1e-3, 0]}),
    ],
)
def test_a_thrust_coefficient_gives_more_thrust_at_the_same_speeds(name, keys, each):
    vehicle = quadc.load_vehicle(name, **keys)
    values = drawn(vehicle, {"thrust_coefficient": {"factor": (1.25, 1.25), "each": each}}, 1)
    usual, stronger = (quadc.Batch(vehicle, 1, "float64") for _ in range(2))
    stronger.set_parameters(**values)
    usual.set_parameters(mass=vehicle.mass / 1.25, drag_linear=vehicle.drag_linear[0] / 1.25)
    for batch in (usual, stronger):
        batch.step(np.full((1, len(vehicle.rotors)), 1e5), 0.001, 200)
    assert stronger.rotor_speeds == pytest.approx(usual.rotor_speeds, rel=1e-9)
    assert stronger.velocity == pytest.approx(usual.velocity, rel=1e-9, abs=1e-9)


def test_what_cannot_exist_or_hover_is_drawn_again(rp1):
    assert_spans(drawn(rp1, {"mass": (1, 10)})["mass"], 1, 0.99**2 * 48 / G)
    moments = drawn(rp1, {"inertia": {"factor": (0.5, 1.5), "each": True}})["inertia"]
    assert 0.98 < (moments.max(axis=1) / (moments.sum(axis=1) - moments.max(axis=1))).max() < 1.011
    offsets = drawn(rp1, {"center_of_mass": {"add": (0, [0.2, 0, 0])}})["center_of_mass"]
    assert_spans(offsets[:, 0], 0, 0.11 / 2**0.5)


def test_a_pack_must_carry_the_hover_too():
    vehicle = quadc.load_vehicle("freestyle_5in", battery_resistance=0.2)
    heaviest = drawn(vehicle, {"mass": (1, 8)})["mass"].max()
    assert heaviest < 0.7 * 4 * 14.8 / G

    def lifts_off(mass):
        model = quadc.Model(quadc.load_vehicle(vehicle, mass=mass))
        return model.step(model.rest(), np.ones(4), 0.001, 500, kind="throttle").position[2] > 0

    assert lifts_off(0.97 * heaviest)
    assert not lifts_off(1.05 * heaviest)


@pytest.mark.parametrize("frame", ["flu", "frd", "unity"])
def test_an_estimated_tensor_is_scaled_by_the_files_axes(frame):
    vehicle = quadc.load_vehicle("freestyle_5in", frame=frame, center_of_mass=[0.01, 0.02, 0.005])
    same = drawn(vehicle, {"inertia": (1, 1)}, 1)["inertia"][0]
    rebuilt = quadc.load_vehicle(vehicle, inertia=same.tolist())
    assert np.array(rebuilt.inertia) == pytest.approx(np.array(vehicle.inertia), rel=1e-12)
    scaled = drawn(vehicle, {"inertia": {"factor": ([1.1, 1, 1], [1.1, 1, 1])}}, 1)["inertia"][0]
    assert np.diag(scaled) == pytest.approx(np.diag(same) * (1.1, 1, 1))


@pytest.mark.parametrize(
    ("ranges", "words"),
    [
        ([("mass", (1, 2))], "must be a dict"),
        ({"mass": (2, 1)}, "factors that rise"),
        ({"mass": (1, np.inf)}, "finite"),
        ({"mass": (6, 9)}, "0.0 % .* can exist and hover"),
        ({"mass": {"add": (-2, 0)}}, "reaches a vehicle that cannot be.*mass"),
        ({"mass": {"ad": (0, 1)}}, "Did you mean 'add'"),
        ({"mass": {"add": (0, 1), "factor": (1, 2)}}, "one of 'factor' and 'add'"),
        ({"mass": ([1, 1], [2, 2])}, "must be single numbers"),
        ({"inertia": ([1, 1], [2, 2])}, "lists of 3"),
        ({"motor_kv": (1, 2)}, "has no motor_kv"),
        ({"layout": (1, 2)}, "not a quantity"),
        ({"wind": (-1, 1)}, "'add'"),
        ({"wind": {"add": (-1, 1)}}, "would do nothing, since RP-1 has no drag"),
        ({"push": {"velocity": 1}}, "'every'"),
        ({"noise": {"up": -1}}, "at least 0"),
        ({"noise": {"upp": 1}}, "Did you mean 'up'"),
    ],
)
def test_bad_ranges(rp1, ranges, words):
    with pytest.raises(quadc.InputError, match=words):
        Randomizer(rp1, ranges)


@pytest.mark.parametrize(
    ("name", "scalar", "count"),
    [
        *(("rp1", scalar, 21) for scalar in SCALARS),
        ("rp1", "float32", 1),
        ("whoop", "float32", 300),
    ],
)
def test_every_episode_flies_as_the_model_of_its_own_draw(name, scalar, count):
    ranges = WIDE | {"wind": {"add": (-3, 3)}, "drag_linear": {"add": (0.001, 0.01)}}
    settings = {"vehicle": name, "scalar": scalar, "randomize": ranges, "max_episode_steps": 4}
    envs, masses = gymnasium.make_vec(HOVER, count, **settings), []
    batch, stop = envs.batch, -np.ones((count, 4))
    for episode in range(5):
        envs.reset(seed=0)
        envs.step(stop)
        for _ in range(episode):  # so that some rows restart while others fly
            envs.reset(options={"reset_mask": np.arange(count) >= count // 2})
        if not episode:
            envs.reset()
        masses.append(batch.drawn["mass"][-1])
        own = quadc.load_vehicle(name, **{key: x[-1].tolist() for key, x in batch.drawn.items()})
        model = quadc.Model(own, scalar, world=quadc.World(wind=batch.wind[-1]))
        start = batch.state(-1)
        assert start.rotor_speeds == pytest.approx(own.hover_speed, rel=0.01)
        for _ in range(3):
            envs.step(stop)
        assert (
            batch.vector[-1].tolist() == model.step(start, np.zeros(4), 0.001, 30).vector.tolist()
        )
    assert len(set(masses[1:])) == 4


def test_a_large_batch_draws_anew_for_every_episode():
    envs = gymnasium.make_vec(HOVER, 3000, randomize={"mass": (0.5, 2)}, max_episode_steps=1)
    envs.reset(seed=0)
    masses = [(envs.step(np.zeros((3000, 4)))[0][:, 12] + 1) ** 2 for _ in range(4)][1::2]
    assert_spans(np.transpose(masses), 0.5, 2)
    assert abs(np.corrcoef(masses)[0, 1]) < 0.1


def test_reading_the_electrics_gives_each_episodes_own():
    envs = gymnasium.make_vec(
        HOVER, 5, vehicle="crazyflie", randomize={"max_thrust": (1, 2), "mass": (0.8, 1.2)}
    )
    for seed in range(2):
        envs.reset(seed=seed)
        own = quadc.load_vehicle("crazyflie", **{k: x[4] for k, x in envs.batch.drawn.items()})
        model, start = quadc.Model(own, "float32"), envs.batch.state(4)
        assert envs.batch.electrics.power[4] == pytest.approx(model.electrics(start).power)
        envs.batch.step(np.full((5, 4), 0.5), 0.001, 9, kind="throttle")
        end = model.step(start, np.full(4, 0.5), 0.001, 9, kind="throttle")
        assert envs.batch.vector[4].tolist() == end.vector.tolist()


class Level(quadc.gym.Hover):
    def start(self, rng, count):
        return {"position": self.center}


def test_the_rate_loop_believes_the_nominal_vehicle():
    def first_roll(randomize):
        envs = gymnasium.make_vec(
            HOVER, 50, task=Level, action="rates", randomize=randomize, steps_per_action=1
        )
        envs.reset(seed=0)
        envs.step(np.tile([0, 0.1, 0, 0], (50, 1)))
        return envs.batch.body_rates[:, 0], envs.batch.drawn

    nominal = first_roll(None)[0]
    roll, values = first_roll({"inertia": (0.7, 1.3)})
    assert roll / nominal == pytest.approx(0.003 / values["inertia"][:, 0], rel=1e-3)
    roll, values = first_roll({"thrust_coefficient": (0.7, 1.3)})  # which starts at other speeds
    assert roll / nominal == pytest.approx((values["thrust_coefficient"] / 8.9e-7) ** 0.5, rel=0.01)


@pytest.mark.parametrize("compensated", [False, True])
@pytest.mark.parametrize("scalar", ["float32", "float16", "posit32"])
def test_the_mixer_asks_for_the_nominal_speeds_in_any_units(rp1, scalar, compensated):
    ranges = {"thrust_coefficient": (0.3, 8), "max_thrust": (4, 4), "mass": (1, 2)}
    settings = {"scalar": scalar, "compensated": compensated, "randomize": ranges}
    envs = gymnasium.make_vec(HOVER, 20, task=Level, action="rates", **settings)
    for seed in range(2):
        envs.reset(seed=seed)
        for _ in range(15):
            envs.step(np.zeros((20, 4)))
        assert envs.batch.rotor_speeds == pytest.approx(rp1.hover_speed[0], rel=0.02)


def test_pushes_come_at_their_rate_and_within_their_bounds():
    push = {"velocity": 0.5, "body_rates": 0.01, "every": 0.2}
    envs, kicks = gymnasium.make_vec(HOVER, 1000, task=Level, randomize={"push": push}), []
    envs.reset(seed=0)
    for _ in range(40):
        before = envs.batch.vector
        envs.step(np.zeros((1000, 4)))
        change = (envs.batch.vector - before)[:, [3, 4, 5, 10, 11, 12]]
        kicks += list(change[np.abs(change).max(axis=1) > 0.005])
    assert len(kicks) == pytest.approx(1000 * 0.4 / 0.2, rel=0.07)
    bounds = np.repeat([0.502, 0.0102], 3)
    assert_spans(np.array(kicks), -bounds, bounds)


def test_noise_is_white_and_touches_only_what_is_observed():
    def flown(**settings):
        envs = gymnasium.make_vec(HOVER, 2001, **settings)
        envs.reset(seed=0)
        return [envs.step(np.zeros((2001, 4)))[:2] for _ in range(2)]

    noisy, clean = flown(randomize={"noise": {"velocity": 0.1, "body_rates": 0.02}}), flown()
    assert (noisy[1][1] == clean[1][1]).all()
    noise = np.hstack([noisy[k][0] - clean[k][0] for k in range(2)])
    sizes = np.tile(np.repeat([0, 0.1, 0, 0.02, 0], [3, 3, 3, 3, 4]), 2)
    assert noise.std(axis=0) == pytest.approx(sizes, rel=0.06)
    assert np.abs(np.corrcoef(noise[:, sizes > 0].T) - np.eye(12)).max() < 0.1
