"""Threads that share a model, a vehicle or a state get the results that one thread gets."""

import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import quadc
from tests.support import ROOT, SCALARS, busy_world, random_effects, random_state, run

THREADS = 8
DT = 0.001


@pytest.fixture(autouse=True)
def frequent_switches():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


def at_once(work):
    """`work(index)` in every thread, all let go together."""
    barrier = threading.Barrier(THREADS)

    def started(index):
        barrier.wait()
        return work(index)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(started, range(THREADS)))


def in_turn(work):
    return [work(index) for index in range(THREADS)]


def unused_copy(value):
    """A pickle holds nothing that is worked out on first use."""
    return pickle.loads(pickle.dumps(value))


def plain(arrays):
    return [np.asarray(array).tobytes() for array in arrays]


def use_model(model, state, index):
    """Every call, in an order and with a command and dt of this thread's own."""
    rng, dt = np.random.default_rng(index), DT * (1 + index % 3)
    throttles = rng.uniform(0.2, 0.8, (40, len(state.rotor_speeds)))
    speeds = throttles[0] * model.vehicle.max_speed

    def single_steps():
        states = [state]
        for throttle in throttles:
            states.append(model.step(states[-1], throttle, dt, kind="throttle", voltage=12 + index))
        return states

    def rollout():
        trace = model.rollout(state, throttles, dt, kind="throttle")
        return plain(trace.values()), trace.final_state, trace.events

    def refusal():
        with pytest.raises(quadc.InputError) as caught:
            model.step(state.replace(energy_used=-1 - index), speeds, dt)
        return str(caught.value)

    calls = [
        single_steps,
        rollout,
        refusal,
        lambda: model.step(state, speeds, dt, steps=150),  # long enough to release the GIL
        lambda: model.step(state, (5 + index, 0, 0, 0), dt, kind="wrench"),
        lambda: plain(model.linearize(state, speeds)),
        lambda: plain(model.linearize(state, speeds, dt, steps=3)),
        lambda: plain([model.derivative(state, speeds), model.wind(state)]),
        lambda: (model.hover((index, 0, 2)), model.rest(), model.electrics(state).current),
    ]
    return [calls[which]() for which in rng.permutation(len(calls))]


@pytest.mark.parametrize("scalar", SCALARS)
def test_one_model_and_state_from_their_first_use(rng, scalar):
    vehicle = random_effects(rng, 4, command_delay=0.006)
    model = quadc.Model(vehicle, scalar, compensated=scalar != "float64", world=busy_world())
    state = model.step(random_state(rng, model, 1), vehicle.hover_speed, DT)  # with a queue
    before = unused_copy(state)
    expected = in_turn(partial(use_model, model, state))
    for _ in range(2):
        assert at_once(partial(use_model, unused_copy(model), state)) == expected
    assert state == before


@pytest.mark.parametrize("scalar", ["float64", "float32"])
def test_long_flights_of_one_plain_model(rp1, scalar):
    """These run at the same time in C, each with a dt of its own."""
    model = quadc.Model(rp1, scalar)

    def fly(index):
        command, dt = rp1.hover_speed * (1.01 + index / 100), DT / (1 + index)
        trace = model.rollout(model.hover(), np.tile(command, (10_000, 1)), dt)
        return model.step(model.hover(), command, dt, 50_000), plain(trace.values())

    assert at_once(fly) == in_turn(fly)


def use_vehicle(vehicle, index):
    scalar = SCALARS[index % len(SCALARS)]
    facts = vehicle.max_speed, vehicle.hover_speed, vehicle.speed_for(index / 10)
    found = plain(facts)
    for array in facts:
        array[:] = index  # each caller has a copy of its own

    model, batch = quadc.Model(vehicle, scalar), quadc.Batch(vehicle, 3, scalar)
    states = [model.hover()]
    for _ in range(50):  # states of different sizes, made side by side
        states.append(model.step(states[-1], vehicle.hover_speed, DT))
    batch.reset(states[0])
    batch.step(np.tile(vehicle.hover_speed, (3, 1)), DT, 50)
    heavier = quadc.load_vehicle(vehicle, mass=vehicle.mass * (1 + index / 100))
    mix = quadc.Mixer(vehicle, scalar).mix(index, (0, 0, 0))
    return found, states, batch.state(2), heavier, plain([mix.speeds]), vehicle.uncontrollable_axes


def test_one_vehicle_from_its_first_use(rng):
    vehicle = random_effects(rng, 6)
    expected = in_turn(partial(use_vehicle, vehicle))
    for _ in range(3):
        assert at_once(partial(use_vehicle, unused_copy(vehicle))) == expected


def test_one_batch_loses_no_step(rp1):
    shared, alone = (quadc.Batch(rp1, 512) for _ in range(2))
    commands = np.tile(1.1 * rp1.hover_speed, (512, 1))
    at_once(lambda _: [shared.step(commands, DT, 20) for _ in range(10)])
    alone.step(commands, DT, THREADS * 200)
    assert shared.vector.tobytes() == alone.vector.tobytes()


def first_flight(index):
    vehicle = quadc.load_vehicle(("rp1", "whoop")[index % 2], mass=(1, 0.03)[index % 2])
    model = quadc.Model(vehicle, SCALARS[index % 3])
    state, speeds = model.trim((index / 4, 0, 0))
    trace = model.rollout(state, [speeds] * 5, DT)
    return trace.final_state, trace.units, plain(model.linearize(state, speeds))


def test_the_first_calls_of_a_process():
    """They import modules and fill the caches that all models share."""
    code = "import sys; from tests.model.test_threads import *; sys.setswitchinterval(1e-6)\n"
    code += "assert 'pydantic' not in sys.modules\n"
    code += "print(at_once(first_flight) == in_turn(first_flight))"
    assert run(sys.executable, "-c", code, cwd=ROOT) == "True\n"
