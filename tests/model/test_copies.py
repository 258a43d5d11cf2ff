"""A copy goes on by itself, or is refused."""

import copy
import pickle

import numpy as np
import pytest

import quadc

WAYS = [copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]


@pytest.mark.parametrize("way", WAYS)
def test_what_would_share_its_state_is_refused(way, rp1):
    simulation = quadc.Simulation("tumble")
    for thing in (simulation, quadc.RealTime(simulation), quadc.Batch(rp1, 2)):
        with pytest.raises(TypeError, match=f"{type(thing).__name__} cannot be pickled or copied"):
            way(thing)


@pytest.mark.parametrize("way", WAYS)
def test_a_copy_of_the_signals_keeps_their_values(way):
    simulation = quadc.Simulation("tumble")
    before, start = way(simulation.signals), simulation.state().position
    simulation.step(100)
    assert before["time"] == 0
    assert np.array_equal(before["position"], start)


@pytest.mark.parametrize("scalar", ["float32", "posit16"])
@pytest.mark.parametrize("way", WAYS[:2])
def test_a_flight_stacks_copy_flies_on_by_itself(way, scalar, model):
    def fly(stack, state, ticks):
        for _ in range(ticks):
            throttles = stack.update(state=state, imu=[*state.body_rates, 0, 0, 9.81])
            state = model.step(state, throttles, 0.001, kind="throttle")
        return state

    def under_way():
        stack = quadc.FlightStack(model.vehicle, scalar, in_flight=True)
        state = fly(stack, model.hover((0, 0, 2)), 5)
        stack.request("track", quadc.Route.circle((0, 0, 2), 1, 6))
        return stack, fly(stack, state, 100)

    stack, state = under_way()
    twin = way(stack)
    stack.request("emergency_stop")
    fly(stack, state, 10)
    assert stack.state != twin.state == "tracking"
    del stack
    assert fly(twin, state, 200) == fly(*under_way(), 200)
    with pytest.raises(TypeError, match="copied, but not pickled"):
        pickle.dumps(twin)
