"""A flapper's wings in a replay."""

import numpy as np
import pytest

import quadc
from quadc.viewer import Replay
from quadc.viewer.picture import Picture


@pytest.fixture(scope="module")
def trace():
    return quadc.Simulation("flapper").run(1)


def test_a_wing_is_drawn_at_its_stroke_angle_with_its_force_at_its_centre_of_pressure(trace):
    (flight,) = Replay(trace).flights
    rows = np.arange(900, 940)
    left, right = flight.poses(rows).wings.swapaxes(0, 1)
    angle, force = trace["stroke/angle"][rows], trace["wings/right/force"][rows]
    assert left[:, 0, :2] == pytest.approx(np.transpose([np.sin(angle), np.cos(angle)]), abs=0.05)
    assert right[:, 0] == pytest.approx(left[:, 0] * [1, -1, 1], abs=1e-6)
    assert right[:, 2] == pytest.approx(trace["wings/right/center_of_pressure"][rows])
    assert right[:, 3] == pytest.approx(force / (0.01245 * 9.80665) * 0.07 / 1.5)


def test_a_film_shows_the_wings_beat(trace):
    picture = Picture(Replay(trace), 800)
    angle = trace["stroke/angle"][900:930]

    def right_wing_at(row):
        pixels = np.asarray(picture.at(0.9 + row / 1000))[:, :400].astype(int)
        is_orange = (pixels[..., 0] > 200) & (pixels[..., 2] < 30) & (pixels[..., 1] > 100)
        return np.argwhere(is_orange).mean(axis=0)

    assert np.linalg.norm(right_wing_at(angle.argmax()) - right_wing_at(angle.argmin())) > 10


def test_wings_that_were_not_recorded_hang_still():
    unrecorded = quadc.Simulation(vehicle="flapper").run(0.1)
    poses = Replay(unrecorded).flights[0].poses(np.arange(5)).wings
    assert poses[-1, :, 0].tolist() == [[0, 1, 0], [0, -1, 0]]
    assert not poses[:, :, 3].any()
