"""`Model.trim`."""

import numpy as np
import pytest

import quadc
from quadc.vehicle import bundled_multirotors
from tests.support import G, random_effects


def test_the_tilt_against_drag_has_a_closed_form():
    model = quadc.Model(
        quadc.load_vehicle("rp1", drag_linear=0.3), world=quadc.World(wind=(-4, 0, 0))
    )
    state, speeds = model.trim((6, 0, 0))
    assert quadc.frames.to_euler_state(state)[3:6] == pytest.approx([0, np.arctan(3 / G), 0])
    assert 8.9e-7 * speeds**2 == pytest.approx([np.hypot(3, G) / 4] * 4)


@pytest.mark.parametrize("name", bundled_multirotors())
def test_in_calm_air_it_is_the_hover(name):
    model = quadc.Model(quadc.load_vehicle(name))
    state, _ = model.trim(position=(1, 2, 500))
    assert state.vector == pytest.approx(model.hover((1, 2, 500)).vector, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_a_trimmed_airframe_flies_on(seed):
    rng = np.random.default_rng(seed)
    vehicle = random_effects(rng, int(rng.integers(5, 17)))
    model = quadc.Model(vehicle, world=quadc.World(wind=rng.normal(size=3)))
    velocity, yaw = rng.normal(size=3) * [2, 2, 0], rng.uniform(-3, 3)
    state, speeds = model.trim(velocity, yaw=yaw)
    end = model.step(state, speeds, 0.002, 250)
    assert end.position == pytest.approx(state.position + velocity / 2, abs=1e-8)
    assert quadc.frames.to_euler_state(end)[5] == pytest.approx(yaw)


@pytest.mark.parametrize(
    ("name", "velocity"),
    [("racer_5in", (40, 0, 0)), ("freestyle_5in", (32, 0, 0)), ("freestyle_5in", (10, 0, -15))],
)
def test_far_from_the_hover(name, velocity):
    model = quadc.Model(quadc.load_vehicle(name))
    state, speeds = model.trim(velocity, position=(0, 0, 50))
    assert model.step(state, speeds, 0.001, 100).velocity == pytest.approx(velocity, abs=1e-6)


def test_it_gives_a_state_in_the_models_type(rp1):
    model = quadc.Model(rp1, "bfloat16")
    assert model.trim()[0] == model.hover()


TRICOPTER = [
    {"position": (0.1 * np.cos(a), 0.1 * np.sin(a), 0), "spin": "cw"} for a in (0, 2.1, -2.1)
]


@pytest.mark.parametrize(
    ("keys", "arguments", "words"),
    [
        ({"mass": 5}, {}, "max_thrust"),
        ({"drag_linear": 1}, {"velocity": (60, 0, 0)}, "airspeed of 60 m/s.*max_thrust"),
        ({"drag_linear": 1}, {"velocity": (1e200, 0, 0)}, "cannot hold"),
        ({"rotors": TRICOPTER}, {}, "cannot control"),
        ({}, {"position": (0, 0, -1)}, "below the ground"),
        ({}, {"velocity": 3}, "3 numbers"),
    ],
)
def test_what_cannot_be_held_is_named(keys, arguments, words):
    with pytest.raises(quadc.InputError, match=words):
        quadc.Model(quadc.load_vehicle("rp1", **keys)).trim(**arguments)
