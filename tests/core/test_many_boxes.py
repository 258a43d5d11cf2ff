"""Looking only at the boxes that are near gives the bits of looking at them all."""

import numpy as np
import pytest

import quadc
from quadc.binding import scenery
from tests.support import SCALARS, random_state


def clutter(rng, count, offset=0):
    """Crates, long walls at any angle, and one box under them all."""
    sizes = rng.uniform(0.1, 1, (count, 3)) * np.where(rng.random((count, 1)) < 0.1, (9, 0.1, 1), 1)
    places = rng.uniform((-8, -8, 0), (8, 8, 1.5), (count, 3)) + np.array([offset, 0, 0])
    boxes = [
        quadc.Box(*each) for each in zip(places, sizes, rng.uniform(-3, 3, count), strict=True)
    ]
    return [*boxes, quadc.Box((0, 0, -0.5), (3000, 3000, 1.01))]


def with_and_without_a_tree(monkeypatch, fly):
    found = fly()
    monkeypatch.setattr(scenery, "FEW_BOXES", 10**6)
    return found, fly()


@pytest.mark.parametrize("contact", ["stop", "impulse"])
@pytest.mark.parametrize("scalar", SCALARS)
def test_contact_water_and_ground_effect(monkeypatch, scalar, contact):
    vehicle, count = quadc.load_vehicle("rp1", rotor_radius=0.06, ground_effect=True), 40

    def fly():
        rng = np.random.default_rng(3)
        offset = 30 * (contact == "stop")
        world = quadc.World(
            boxes=clutter(rng, 120, offset), water=clutter(rng, 20)[:-1], contact=contact
        )
        model, batch = (
            quadc.Model(vehicle, scalar),
            quadc.Batch(vehicle, count, scalar, world=world),
        )
        vectors = np.array([random_state(rng, model).vector for _ in range(count)])
        vectors[:, :3] = rng.uniform((offset - 8, -8, 0.2), (offset + 8, 8, 2), (count, 3))
        vectors[:, 3:6] *= rng.choice([1, 10], (count, 1))
        batch.reset(vectors)
        batch.step(np.tile([5, 0, 0, 0], (count, 1)), 0.01, 12, kind="rates")
        assert 5 < batch.crashed.sum() < count
        return [batch.state(i) for i in range(count)]

    found, expected = with_and_without_a_tree(monkeypatch, fly)
    assert found == expected


def test_more_boxes_in_one_place_than_can_be_listed(rp1):
    stack = [quadc.Box((0, 0, 0), (1, 1, 0.002 * (1 + i))) for i in range(400)]
    model = quadc.Model(rp1, world=quadc.World(boxes=stack))
    assert model.step(model.hover(), [0] * 4, 0.001, 1000).position[2] == 0.4


def test_rays(monkeypatch):
    def fly():
        rng = np.random.default_rng(4)
        solid, water = ([vars(box) for box in clutter(rng, count)[:-1]] for count in (300, 10))
        finders = [
            {"use": "sensor/rangefinder", "name": f"finder{i}", "axis": axis}
            for i, axis in enumerate([(0, 0, -1), (1, 0, 0), (1, 1, -0.2)])
        ]
        simulation = quadc.Simulation(
            vehicle="rp1",
            start={"position": (-9, 0, 1.9), "velocity": (9, 0, 0), "body_rates": (0, 0, 3)},
            world={"boxes": solid, "water": water},
            components=[*finders, {"use": "sensor/camera", "width": 48, "height": 32}],
        )
        trace = simulation.run(1)
        depth = simulation.signals["camera/depth"]
        assert np.ptp(trace["finder0/range"]) > 0.5
        assert len(np.unique(depth)) > 100
        return [trace[name].tobytes() for name in trace], depth.tobytes()

    found, expected = with_and_without_a_tree(monkeypatch, fly)
    assert found == expected
