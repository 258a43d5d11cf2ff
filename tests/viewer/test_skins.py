"""Skins, and vehicles that come and go."""

import numpy as np
import pytest
from matplotlib.colors import to_rgb

from quadc.viewer import SKINS, Replay
from quadc.viewer.picture import Picture
from quadc.viewer.skins import looks_in
from tests.viewer import flights


def dressed(looks):
    trace = flights.wobble(seconds=1, dt=0.01)
    return flights.extended(trace, vehicles=[trace.about["vehicles"][0] | {"looks": looks}])


def test_a_film_shows_the_skin_in_force_and_no_vehicle_that_is_absent():
    looks = [
        {"time": 0.2, "skin": "pink"},
        {"time": 0.5, "skin": "gold"},
        {"time": 0.8, "skin": "gold", "present": False},
    ]
    picture = Picture(Replay(dressed(looks)), 800)

    def skins_at(time):
        pixels = np.asarray(picture.at(time))
        bodies = {name: np.round(255 * np.array(to_rgb(SKINS[name][0]))) for name in SKINS}
        return [name for name in ("pink", "gold") if (pixels == bodies[name]).all(axis=2).any()]

    assert [skins_at(time) for time in (0.1, 0.2, 0.6, 0.9)] == [[], ["pink"], ["gold"], []]


@pytest.mark.parametrize("looks", ["pink", [3], [{"time": "soon"}], [{"time": 10**400}]])
def test_damaged_looks_leave_the_vehicle_as_it_is(looks):
    assert looks_in({"looks": looks}) == looks_in({})
