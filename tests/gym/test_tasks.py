"""Tasks of one's own, and the race."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import quadc
import quadc.gym
from quadc.simulation import OWN_COURSE, load_course
from tests.support import G, unrotate

RACE = "quadc/Race-v0"


class Drop(quadc.gym.Task):
    """Fall by so many metres from a height that is drawn."""

    observation = ("position",)

    def __init__(self, depth=1.0):
        self.depth = depth

    def start(self, rng, count):
        top = rng.uniform(10, 20, count)
        return {"position": np.outer(top, (0, 0, 1)), "top": top, "updates": np.zeros(count, int)}

    def update(self, flights):
        flights.memory["updates"] += 1

    def target(self, flights):
        return {"position": np.outer(flights.memory["top"] - self.depth, (0, 0, 1))}

    def observe(self, flights):
        return np.column_stack([flights.time, flights.memory["updates"], flights.action[:, 0]])

    def terminated(self, flights):
        return flights.position[:, 2] < flights.target[:, 2]

    def reward(self, flights):
        return 10 * flights.terminated + (flights.action - flights.previous_action)[:, 0]


quadc.gym.register("test/Drop-v0", Drop, max_episode_steps=90, vehicle="rp1")


def test_a_task_of_ones_own_falls_as_galileo_says():
    check_env(gymnasium.make("test/Drop-v0").unwrapped)
    envs = gymnasium.make_vec("test/Drop-v0", 7, depth=2.0)
    assert envs.reset(seed=0)[0] == pytest.approx(np.tile([0, 0, -2, 0, 0, 0], (7, 1)), abs=1e-5)
    steps = [envs.step(-np.ones((7, 4))) for _ in range(70)]
    ends = [k for k, step in enumerate(steps) if step[2].all()]
    assert ends == [int(100 * ((2 * 2 / G) ** 0.5 + 0.01))]  # the thrust fades in half the lag
    (end,) = ends
    assert steps[end][0][0, 3:] == pytest.approx([(end + 1) / 100, end + 1, -1])
    assert [steps[k][1][0] for k in (0, 1, end, end + 1, end + 2)] == [-1, 0, 10, 0, -1]
    assert steps[end + 1][0][0] == pytest.approx([0, 0, -2, 0, 0, 0], abs=1e-5)


def test_each_environment_has_its_own_copy_of_an_instance():
    task = Drop(3.0)
    env = gymnasium.make("quadc/Hover-v0", task=task)
    task.depth = 9
    assert env.reset(seed=0)[0][2] == pytest.approx(-3)
    env.unwrapped.task.depth = 4
    assert env.reset()[0][2] == pytest.approx(-4)


@pytest.mark.parametrize("scalar", ["float32", "float64"])
def test_a_crash_ends_any_task(scalar):
    envs = gymnasium.make_vec("test/Drop-v0", 3, depth=50, scalar=scalar, max_episode_steps=900)
    envs.reset(seed=0)
    while not (terminated := envs.step(-np.ones((3, 4)))[2]).any():
        assert not envs.batch.crashed.any()
    assert (terminated == (envs.batch.position[:, 2] == 0)).all()


def test_a_task_can_observe_what_was_drawn(rp1):
    class Told(quadc.gym.Hover):
        def observe(self, flights):
            return flights.parameters["mass"][:, None]

    envs = gymnasium.make_vec("quadc/Hover-v0", 9, task=Told, randomize={"mass": (0.5, 2)})
    observations = envs.reset(seed=0)[0]
    assert observations[:, -1] == pytest.approx((observations[:, 12] + 1) ** 2, rel=1e-5)


@pytest.mark.parametrize(
    ("method", "result", "words"),
    [
        ("setup", None, "must be a quadc.World"),
        ("start", np.zeros(3), "must return a dict"),
        ("start", {}, "must give a 'position'"),
        ("start", {"position": (0, 0, -1)}, "below the ground"),
        ("start", {"position": (0, np.nan, 1)}, "must be finite"),
        ("start", {"position": np.ones((1, 3))}, r"shape \(2, 3\)"),
        ("start", {"position": (0, 0, 1), "attitude": (1, 1, 0, 0)}, "length 1"),
        ("start", {"position": (0, 0, 1), "velocty": (1, 1, 0)}, "a row for each"),
        ("target", {"postion": (0, 0, 1)}, "Did you mean 'position'"),
        ("target", {"position": (0, 0)}, "must have the shape"),
        ("target", {"position": (0, 0, np.nan)}, "must be finite"),
        ("observe", np.zeros(2), r"shape \(2, n\)"),
        ("terminated", np.zeros(2), "2 booleans"),
        ("reward", 1.0, "2 numbers"),
        ("reward", np.array([0, np.nan]), "nan for vehicle 1"),
    ],
)
def test_a_tasks_mistake_is_named(method, result, words):
    def fly():
        envs = gymnasium.make_vec("quadc/Hover-v0", 2, task=task)
        envs.reset(seed=0)
        envs.step(np.zeros((2, 4)))

    task = type("Mine", (quadc.gym.Hover,), {method: lambda *_: result})
    with pytest.raises(quadc.InputError, match=words) as caught:
        fly()
    assert f"Mine.{method}()" in str(caught.value)


def test_what_is_no_whole_task_is_refused():
    with pytest.raises(quadc.InputError, match="lacks these methods: reward, start, target"):
        gymnasium.make("quadc/Hover-v0", task=quadc.gym.Task)
    with pytest.raises(quadc.InputError, match="task must be"):
        quadc.gym.register("test/None-v0", print)
    with pytest.raises(quadc.InputError, match="Did you mean 'course'"):
        gymnasium.make(RACE, corse="a.yaml")


def steered(observations, aside=0.0):
    """Thrust and rates that head for the next gate at 6 m/s, from what is observed alone."""
    gap, backward, up, _, normal = observations.reshape(len(observations), -1, 3).swapaxes(0, 1)[:5]
    gap = gap + aside * np.cross(up, normal)
    along = (gap * normal).sum(axis=1, keepdims=True)
    aim = gap - normal * np.minimum(0.5 * along - 0.5, 5)
    wanted = 6 * aim / np.linalg.norm(aim, axis=1, keepdims=True)
    force = 2 * (wanted + backward) + G * up
    turn = 1.5 * np.cross((0, 0, 1), force / np.linalg.norm(force, axis=1, keepdims=True))
    return np.column_stack([force[:, 2] / G - 1, turn])


PILOT = {
    "action": "rates",
    "action_span": 1,
    "observation": ["position", "velocity", "up", "gates"],
}


def test_the_race_shows_the_courses_gates_and_pays_for_each():
    gates = load_course(OWN_COURSE).gates
    centers = np.array([gate["center"] for gate in gates])
    envs = gymnasium.make_vec(RACE, 30, steps_per_action=20, dt=0.002, **PILOT)
    observations, start = envs.reset(seed=0)[0], envs.batch.position
    nexts = np.linalg.norm(start[:, None] - centers, axis=2).argmin(axis=1) + 1
    assert set(nexts) == set(range(1, 10))
    for row, turn in enumerate(envs.batch.attitude):
        expected = [centers[nexts[row] % 9] - start[row], -envs.batch.velocity[row], (0, 0, 1)]
        for gate in (gates[nexts[row] % 9], gates[(nexts[row] + 1) % 9]):
            gap, yaw = gate["center"] - start[row], gate["yaw"]
            expected += [8 * gap / (8 + np.linalg.norm(gap)), (np.cos(yaw), np.sin(yaw), 0)]
        seen = np.concatenate([unrotate(turn, vector) for vector in expected])
        assert observations[row] == pytest.approx(seen, abs=1e-4)

    passed, total = np.zeros(30, int), np.zeros(30)
    for _ in range(1400):
        observations, rewards, terminated, *_ = envs.step(steered(observations))
        assert not terminated.any()
        gaps = envs.batch.position - centers[(nexts + passed) % 9]
        assert (np.linalg.norm(gaps[rewards > 4], axis=1) < 2.5).all()
        passed, total = passed + (rewards > 4), total + rewards
    assert passed.min() >= 9
    assert total - 5 * passed == pytest.approx(6 * 56, rel=0.2)


@pytest.mark.parametrize(("aside", "crashes"), [(2.15, True), (4.0, False)])
def test_hitting_or_missing_a_gate_of_ones_own_course_ends_the_race(tmp_path, aside, crashes):
    path = tmp_path / "course.yaml"
    path.write_text(
        "gates: [{center: [0, 0, 3]}, {center: [30, 0, 3]}, {center: [15, 40, 3], yaw: 3}]"
    )
    env = gymnasium.make(RACE, course=path, **PILOT)
    batch = env.unwrapped.batch
    observation, terminated = env.reset(seed=0)[0], False
    while np.linalg.norm(batch.position) > 5:
        observation = env.reset()[0]
    while not terminated:
        observation, reward, terminated, *_ = env.step(steered(observation[None], aside)[0])
    assert batch.position[0] == pytest.approx([30, aside, 3], abs=0.5)
    assert (reward, batch.crashed[0]) == (-5, crashes)
