"""Boxes, water and contact by impulses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import quadc
from tests.support import (
    SCALARS,
    WIDE_RANGING,
    G,
    random_state,
    random_vehicle,
    rotate,
    tensor,
    turn,
)

OFF = np.zeros(4)
WALL = quadc.Box((2, 0, 50), (0.1, 100, 100))


def colliding(vehicle, scalar="float64", **world):
    return quadc.Model(vehicle, scalar, world=quadc.World(contact="impulse", **world))


def energies(trace, vehicle, gravity=G):
    rates = trace["body_rates"]
    turning = ((rates @ tensor(vehicle)) * rates).sum(axis=1) / vehicle.mass
    return ((trace["velocity"] ** 2).sum(axis=1) + turning) / 2 + gravity * trace["position"][:, 2]


@pytest.mark.parametrize("restitution", [0, 0.5, 0.9])
def test_a_drop_bounces_to_restitution_squared_of_its_height(rp1, restitution):
    model = colliding(rp1, restitution=restitution)
    floor = model.rest().position[2]
    trace = model.rollout(
        model.rest().replace(position=(0, 0, floor + 0.5)), np.zeros((700, 4)), 0.001
    )
    assert trace["position"][330:, 2].max() - floor == pytest.approx(
        0.5 * restitution**2, abs=0.004
    )
    assert trace["position"][:, 2].min() > floor - 1e-4
    assert trace.final_state.crash is None


@pytest.mark.parametrize("friction", [0, 0.15, 0.4])
def test_a_slide_stops_where_coulomb_says(rp1, friction):
    model = colliding(rp1, friction=friction)
    start = model.rest().replace(velocity=(1.2, -1.6, 0), attitude=turn((0, 0, 1), 0.4))
    end = model.step(start, OFF, 0.001, 2000)
    distance = 2**2 / (2 * friction * G) if friction else 4
    assert_allclose(end.position[:2], distance * np.array([0.6, -0.8]), rtol=0.01)


@pytest.mark.parametrize("seed", range(30))
def test_contact_never_adds_energy(seed):
    rng = np.random.default_rng(seed)
    vehicle = random_vehicle(rng, drag_linear=0, drag_quadratic=0)
    boxes = [quadc.Box((1.5, 0, 1), (0.2, 9, 2), 0.3), quadc.Box((0, 0, 0.2), (0.5, 0.5, 0.4))]
    model = colliding(
        vehicle, boxes=boxes, restitution=rng.choice([0, 0.5, 1]), friction=rng.choice([0, 0.5, 3])
    )
    start = random_state(rng, model).replace(
        position=(0, 0, 1.2), rotor_speeds=0 * vehicle.max_speed
    )
    trace = model.rollout(start, np.zeros((2500, len(vehicle.rotors))), 0.001)
    assert np.abs(np.diff(trace["velocity"], axis=0)).max() > 0.1, "it must really hit"
    energy = energies(trace, vehicle)
    assert np.diff(energy).max() < 1e-7 * energy[0]


@pytest.mark.parametrize("scalar", SCALARS)
@pytest.mark.parametrize("name", ["rp1", "whoop", "octo_x8"])
def test_a_resting_vehicle_does_not_creep(scalar, name):
    vehicle = quadc.load_vehicle(name, drag_linear=0.05 * quadc.load_vehicle(name).mass)
    model = colliding(vehicle, scalar, wind=(3, 1, 0))
    idle = 0.5 * vehicle.hover_speed
    start = model.step(model.rest().replace(attitude=turn((0, 0, 1), 0.7)), idle, 0.001, 500)
    end = model.step(start, idle, 0.001, 1500)
    assert end.position.tolist() == start.position.tolist()
    assert_allclose(end.attitude, start.attitude, atol=1e-12 if scalar == "float64" else 0.01)
    assert end.crash is None


@pytest.mark.parametrize("seed", range(12))
def test_a_tumbling_airframe_comes_to_rest_and_stays(seed):
    rng = np.random.default_rng(seed)
    vehicle = random_vehicle(rng, int(rng.integers(3, 9)), rotor_radius=0.02, body_radius=0.01)
    model, off = colliding(vehicle), np.zeros(len(vehicle.rotors))
    rested = model.step(
        random_state(rng, model, height=1).replace(rotor_speeds=off), off, 0.002, 5000
    )
    later = model.step(rested, off, 0.002, 2000)
    assert later.vector[:13].tolist() == rested.vector[:13].tolist()
    assert not later.velocity.any()


@pytest.mark.parametrize("scalar", WIDE_RANGING)
@pytest.mark.parametrize("contact", ["stop", "impulse"])
@pytest.mark.parametrize("dt", [0.001, 0.01])
@pytest.mark.parametrize("name", ["rp1", "whoop"])
def test_at_50_m_s_nothing_passes_through_a_10_cm_wall(rng, name, dt, contact, scalar):
    vehicle = quadc.load_vehicle(name, drag_quadratic=0)
    model = quadc.Model(vehicle, scalar, world=quadc.World(boxes=[WALL], contact=contact))
    for _ in range(10):
        start = random_state(rng, model).replace(
            position=(rng.uniform(0, 1), 0, 20),
            velocity=rotate(turn((0, 0, 1), rng.uniform(-0.8, 0.8)), (50, 0, 0)),
        )
        trace = model.rollout(start, np.zeros((round(0.1 / dt), 4)), dt)
        assert trace["position"][:, 0].max() < 1.96
        assert trace.final_state.crash == "impact"


@pytest.mark.parametrize("side", [1, -1])
def test_a_glancing_hit_slows_and_spins_it(rp1, side):
    model = colliding(rp1, boxes=[WALL], gravity=0)
    start = model.rest().replace(position=(1.5, 0, 20), velocity=(2, side * 8, 0))
    end = model.step(start, OFF, 0.001, 300)
    assert end.velocity[0] < 0
    assert 5 < side * end.velocity[1] < 7.7
    assert side * end.body_rates[2] < -3, "it rolls along the wall"


def test_one_sphere_hits_as_the_textbook_says(rp1):
    """A frictionless, elastic tap on one propeller, from a post that only it reaches."""
    arm = 0.11 / np.sqrt(2)
    post = quadc.Box((1, arm, 5), (0.2, 0.01, 1))
    model = colliding(
        quadc.load_vehicle(rp1, rotor_radius=0.03),
        boxes=[post],
        gravity=0,
        restitution=1,
        friction=0,
    )
    end = model.step(
        model.rest().replace(position=(0.78, 0, 5), velocity=(1, 0, 0)), OFF, 0.001, 30
    )
    impulse = 2 / (1 + arm**2 / 0.005)
    assert_allclose(
        [end.velocity[0], end.body_rates[2]], [1 - impulse, impulse * arm / 0.005], atol=0.005
    )


def test_a_near_miss_is_a_miss(rp1):
    """At this step, the plane through the post's nearest point lies across the path."""
    world = {"gravity": 0, "boxes": [quadc.Box((3, 0.2, 5), (0.1, 0.1, 2))]}
    model = colliding(quadc.load_vehicle(rp1, rotor_radius=0.06), **world)
    end = model.step(model.rest().replace(position=(0, 0, 5), velocity=(50, 0, 0)), OFF, 0.01, 12)
    assert end.velocity.tolist() == [50, 0, 0]


@pytest.mark.parametrize("contact", ["stop", "impulse"])
def test_it_lands_on_a_box_and_takes_off_again(rp1, contact):
    model = quadc.Model(
        rp1, world=quadc.World(boxes=[quadc.Box((0, 0, 1), (1, 1, 2), 0.5)], contact=contact)
    )
    landed = model.step(model.hover((0, 0, 2.3)), OFF, 0.001, 2000)
    assert landed.position[2] == pytest.approx(2 + model.rest().position[2], abs=2e-4)
    assert not landed.velocity.any()
    assert model.step(landed, 1.2 * rp1.hover_speed, 0.001, 1000).position[2] > 3


@pytest.mark.parametrize(
    ("fields", "crash"),
    [
        ({"velocity": (0, 0, -3.5)}, None),
        ({"velocity": (0, 0, -4.2)}, "impact"),
        ({"attitude": (0, 1, 0, 0)}, "inverted"),
        ({"position": (5, 0, 0.2)}, "water"),
        ({"position": (5, 0, 0.2), "velocity": (0, 0, -40)}, "water"),
    ],
)
@pytest.mark.parametrize("contact", ["stop", "impulse"])
def test_a_crash_is_reported_with_its_cause(rp1, fields, crash, contact):
    world = quadc.World(water=[quadc.Box((5, 0, -1), (2, 2, 2))], contact=contact)
    model = quadc.Model(rp1, world=world)
    start = model.rest().replace(position=model.rest().position + np.array([0, 0, 0.14]))
    start = start.replace(**fields)
    trace = model.rollout(start, np.zeros((600, 4)), 0.001)
    assert trace.final_state.crash == crash
    assert [event.cause for event in trace.events if event.kind == "crash"] == [crash] * bool(crash)
    assert model.state(trace.final_state.vector).crash is None


def test_water_counts_with_the_stop_too_and_only_when_touched(rp1):
    model = quadc.Model(rp1, world=quadc.World(water=[quadc.Box((0, 0, 0), (4, 4, 1))]))
    assert model.step(model.hover((0, 0, 0.6)), rp1.hover_speed, 0.001, 500).crash is None
    assert model.step(model.hover((0, 0, 0.6)), OFF, 0.001, 500).crash == "water"


@pytest.mark.parametrize("restitution", [0.3, 0.8])
@pytest.mark.parametrize("name", ["rp1", "whoop", "freestyle_5in", "hex_s550"])
def test_a_level_drop_stays_level(name, restitution):
    vehicle = quadc.load_vehicle(name)
    model, off = colliding(vehicle, restitution=restitution), np.zeros((1500, len(vehicle.rotors)))
    for height in np.linspace(0.3, 0.6, 16):
        trace = model.rollout(
            model.rest().replace(position=model.rest().position + np.array([0, 0, height])),
            off,
            0.001,
        )
        assert abs(trace["body_rates"]).max() < 0.2
        assert trace.final_state.crash is None
