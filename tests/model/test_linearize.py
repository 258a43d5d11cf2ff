"""`Model.linearize` against central differences and closed forms."""

import numpy as np
import pytest

import quadc
from tests.support import (
    G,
    busy_world,
    differences,
    product,
    random_effects,
    random_state,
    random_vehicle,
    turn,
)


def command_for(rng, vehicle, kind):
    count = len(vehicle.rotors)
    return {
        "speed": vehicle.max_speed * rng.uniform(0.2, 0.6, count),
        "throttle": rng.uniform(0.2, 0.6, count),
        "pulse": rng.uniform(1200, 1600, count),
        "wrench": vehicle.hover_wrench + np.append(0, rng.normal(size=3) * vehicle.mass * 0.005),
    }[kind]


def assert_near(found, expected, x):
    """Each entry is weighed by the size of its column's value."""
    scale = np.maximum(np.abs(x), 1)
    error = np.abs(found - expected) * scale
    assert (error <= 1e-6 * (1 + np.abs(expected * scale).max(axis=1, keepdims=True))).all()


@pytest.mark.parametrize("kind", ["speed", "throttle", "pulse", "wrench"])
@pytest.mark.parametrize("seed", range(5))
def test_the_derivative_of_any_airframe(seed, kind):
    rng = np.random.default_rng(seed)
    vehicle = random_effects(rng, int(rng.integers(4, 17)))
    model = quadc.Model(vehicle, world=quadc.World(wind=rng.normal(size=3)))
    state = random_state(rng, model, height=0.4).replace(energy_used=vehicle.battery_capacity / 3)
    size, x = len(state.vector), np.append(state.vector, command_for(rng, vehicle, kind))

    a, b, value = model.linearize(state, x[size:], kind=kind, with_value=True)
    expected = differences(
        lambda z: model.derivative(model.state(z[:size]), z[size:], kind=kind), x
    )
    assert_near(np.hstack([a, b]), expected, x)
    assert value.tolist() == model.derivative(state, x[size:], kind=kind).tolist()


@pytest.mark.parametrize("make", [random_vehicle, random_effects])
@pytest.mark.parametrize("seed", range(5))
def test_steps_on_the_attitude_error(seed, make):
    """Only unit quaternions can be stepped, so the differences are taken along turns."""
    rng = np.random.default_rng(seed)
    vehicle = make(rng, command_delay=0)
    model = quadc.Model(vehicle)
    state = random_state(rng, model, height=1).replace(energy_used=vehicle.battery_capacity / 3)
    command, size = command_for(rng, vehicle, "speed"), len(state.vector) - 1
    end = model.step(state, command, 0.004, 5)

    def flown(z):
        attitude = product(state.attitude, np.array([1, *z[6:9] / 2]))
        start = model.state([*z[:6], *attitude, *z[9:size]], normalize=True)
        x = model.step(start, z[size:], 0.004, 5).vector
        return np.array(
            [*x[:6], *2 * product(end.attitude * [1, -1, -1, -1], x[6:10])[1:], *x[10:]]
        )

    x = np.array([*state.vector[:6], 0, 0, 0, *state.vector[10:], *command])
    a, b, value = model.linearize(state, command, 0.004, 5, attitude_error=True, with_value=True)
    assert_near(np.hstack([a, b]), differences(flown, x), x)
    assert value.tolist() == end.vector.tolist()


def test_a_hover_and_a_spin_have_the_textbook_matrices(rp1):
    model, speed = quadc.Model(rp1), rp1.hover_speed
    a, b = model.linearize(model.hover(), speed, attitude_error=True)
    assert a[3:6, 6:9] == pytest.approx(np.array([[0, G, 0], [-G, 0, 0], [0, 0, 0]]))
    assert a[5, 12:16] == pytest.approx(2 * G / 4 / speed)
    assert b[12:16] == pytest.approx(np.eye(4) / 0.02)

    spinning = model.hover().replace(attitude=turn((1, 2, 3), 1), body_rates=(1, 2, 3))
    a, _ = model.linearize(spinning, speed, attitude_error=True)
    assert a[6:9, 6:9] == pytest.approx(np.cross([1, 2, 3], np.eye(3)))  # e' = -W x e + dW
    assert a[6:9, 9:12] == pytest.approx(np.eye(3))


def test_the_gusts_and_boxes_that_a_state_meets(rng):
    vehicle = random_effects(rng, 4, command_delay=0)
    model, command = quadc.Model(vehicle, world=busy_world()), vehicle.hover_speed
    state = model.step(model.hover((0.5, 0, 0.5)), command, 0.001, 20)

    def flown(z):
        return model.step(state.replace(position=z[:3], velocity=z[3:]), command, 0.002, 8).vector

    a, _, value = model.linearize(state, command, 0.002, 8, with_value=True)
    assert_near(a[:, :6], differences(flown, state.vector[:6]), state.vector[:6])
    assert value.tolist() == flown(state.vector[:6]).tolist()


def test_clamps_and_the_ground(rp1):
    model, top = quadc.Model(rp1), rp1.max_speed[0]
    _, b = model.linearize(model.hover(), [-1, 0, top, top + 1])
    assert np.diag(b[13:17]).tolist() == [0, 50, 50, 0]

    a, b = model.linearize(model.rest(), np.zeros(4), 0.001)
    assert np.diag(a)[:13].tolist() == [1, 1, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0]
    assert not b[:13].any()
    assert np.diag(b[13:17]) == pytest.approx(1 - np.exp(-0.05))


def test_a_horizon_is_its_points(rng, rp1):
    model = quadc.Model(rp1)
    states, commands = [random_state(rng, model) for _ in range(7)], rng.uniform(0, 3000, (7, 4))
    each = [model.linearize(*point, 0.001, 3000) for point in zip(states, commands, strict=True)]
    for given in (states, [state.vector for state in states]):
        for found, expected in zip(
            model.linearize(given, commands, 0.001, 3000), zip(*each, strict=True), strict=True
        ):
            np.testing.assert_array_equal(found, expected)
    assert model.linearize(np.zeros((0, 18)), np.zeros((0, 4)))[1].shape == (0, 18, 4)


@pytest.mark.parametrize("scalar", ["float32", "posit16"])
def test_a_narrow_model_gives_float64s_at_its_state(rng, scalar):
    vehicle = random_effects(rng, 4)
    narrow = quadc.Model(vehicle, scalar, compensated=True)
    state = random_state(rng, narrow)
    wide = quadc.Model(quadc.load_vehicle(vehicle, command_delay=0))
    found, expected = (
        np.hstack(model.linearize(point, vehicle.hover_speed, 0.001))
        for model, point in ((narrow, state), (wide, state.vector))
    )
    np.testing.assert_array_equal(found, expected)


def test_an_optimisers_iterate_need_not_be_valid(rp1):
    model = quadc.Model(rp1)
    state = model.hover().replace(attitude=(2, 0, 1, 0), rotor_speeds=[-5, 0, 1e4, 1])
    assert model.violation(state)
    assert np.isfinite(np.hstack(model.linearize(state, np.zeros(4), 0.001))).all()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"state": np.zeros(17)}, "18 numbers"),
        ({"state": np.full(18, np.nan)}, "must be finite"),
        ({"state": np.zeros((3, 18))}, r"command must be an array of shape \(3, 4\)"),
        ({"state": np.zeros(18), "attitude_error": True}, "all zeros"),
        ({"state": quadc.Model(quadc.load_vehicle("rp1"), "float32").hover()}, "float32"),
        ({"state": "hover"}, "real numbers"),
        ({"command": [1, 2, np.inf, 4]}, "must be finite"),
        ({"dt": 1}, "milliseconds"),
        ({"steps": 3}, "only with dt"),
        ({"dt": 0.001, "steps": -1}, "steps must be"),
        ({"kind": "pulse"}, "no pulse widths"),
        ({"voltage": 12}, "only with kind='throttle'"),
    ],
)
def test_bad_input(rp1, keys, words):
    model = quadc.Model(rp1)
    with pytest.raises(quadc.InputError, match=words):
        model.linearize(**{"state": model.hover(), "command": rp1.hover_speed} | keys)


@pytest.mark.parametrize("scalar", ["float64", "float32"])
def test_the_value_is_refused_while_other_commands_wait(scalar):
    vehicle = quadc.load_vehicle("crazyflie_measured")
    model, prompt = quadc.Model(vehicle, scalar), quadc.load_vehicle(vehicle, command_delay=0)
    hover, faster = model.hover(), 1.1 * vehicle.hover_speed
    half_through, through = (model.step(hover, faster, 0.001, steps) for steps in (6, 13))
    for state, name in ((hover, "state"), (half_through, "state"), ([through, hover], r"state\[1")):
        commands = [faster] * 2 if isinstance(state, list) else faster
        with pytest.raises(quadc.InputError, match=rf"command_delay of 0.013\d* s.* in {name}"):
            model.linearize(state, commands, 0.001, 20, with_value=True)

    *slopes, value = model.linearize(hover.vector, faster, 0.001, 20, with_value=True)
    np.testing.assert_equal(slopes, list(model.linearize(hover, faster, 0.001, 20)))
    at_once = quadc.Model(prompt)
    assert value.tolist() == at_once.step(at_once.state(hover), faster, 0.001, 20).vector.tolist()

    for state, command in ((through, faster), (hover, vehicle.hover_speed)):
        value = model.linearize(state, command, 0.001, 20, with_value=True)[2]
        expected = model.step(state, command, 0.001, 20).vector
        assert value == pytest.approx(expected, rel=1e-5, abs=1e-6)
