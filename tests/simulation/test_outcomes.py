"""A flight that crashes, becomes unstable or empties its battery says so."""

import math
import re

import numpy as np
import pytest

import quadc
from quadc import InputError
from tests.support import SCALARS, G

OFF = [0, 0, 0, 0]
WALL = {"boxes": [{"center": [5, 0, 5], "size": [0.2, 10, 10]}]}


def events_of(trace, kind):
    return [event for event in trace.events if event.kind == kind]


def feather(**keys):
    """2 g, with a thrust of twice its weight."""
    small = {"mass": 0.002, "inertia": [1e-7, 1e-7, 2e-7], "arm_length": 0.02, "max_thrust": 0.01}
    return quadc.load_vehicle("rp1", **small | keys)


@pytest.mark.parametrize(
    ("start", "world", "cause", "time"),
    [
        ({"height": 100, "rotor_speeds": OFF}, {}, "impact", math.sqrt(200 / G)),
        ({"height": 5, "velocity": [30, 0, 0]}, WALL, "impact", 4.9 / 30),
        ({"height": 0.1, "velocity": [30, 0, -0.5]}, {}, "impact", 0.2),
        ({"height": 0.2, "euler": [3, 0, 0], "rotor_speeds": OFF}, {}, "inverted", 0.202),
    ],
)
def test_the_stop_is_a_crash_when_hard_or_inverted(start, world, cause, time):
    simulation = quadc.Simulation(start=start, world=world, duration=5)
    trace = simulation.run()
    (crash,) = events_of(trace, "crash")
    assert (crash.cause, simulation.state().crash) == (cause, cause)
    assert crash.time == pytest.approx(time, abs=0.002)
    assert trace.about["outcome"] == "crashed"


@pytest.mark.parametrize("compensated", [None, True])
@pytest.mark.parametrize("scalar", SCALARS)
def test_each_vehicle_crashes_by_its_own_crash_speed(rp1, scalar, compensated):
    vehicles = [quadc.load_vehicle(rp1, crash_speed=speed) for speed in (4, 8) * 5]
    model = quadc.Model(rp1, scalar, compensated=compensated)
    falling = model.rest().replace(position=(0, 0, 0.05), velocity=(0, 0, -6))
    batch = quadc.Batch(vehicles, scalar=scalar, compensated=compensated)
    batch.reset(falling)
    batch.step(np.zeros((10, 4)), 0.001, 20)
    assert batch.crashed.tolist() == [True, False] * 5
    assert batch.valid.all()
    assert batch.state(0) == model.step(falling, OFF, 0.001, 20)
    assert model.rollout(falling, np.zeros((20, 4)), 0.001).about["outcome"] == "crashed"
    batch.reset(model.rest())
    assert not batch.crashed.any()


def test_a_soft_landing_and_a_stand_are_no_crash():
    soft = {"start": {"height": 0.7, "rotor_speeds": OFF}}
    stand = {"start": {"state": "rest", "euler": [math.pi, 0, 0]}, "fixed": True}
    for keys in (soft, stand):
        assert quadc.Simulation(**keys).run(1).about["outcome"] == "finished"


@pytest.mark.parametrize(
    "keys",
    [
        {"drag_linear": 0.6},
        {"drag_linear": [0, 0, 0.6]},
        {"drag_quadratic": 2},
        {"rotor_drag": [0.002, 0.002]},
        {"rotor_drag": [2e-4, 2e-4], "inertia": [1e-8, 1e-8, 2e-8]},
        {"rotor_inertia": 3e-7},
    ],
)
def test_an_unstable_step_is_refused_and_the_longest_one_flies(rp1, keys):
    vehicle = feather(**keys)
    model, top = quadc.Model(vehicle), vehicle.max_speed
    start = model.hover((0, 0, 100)).replace(body_rates=(1, -1, 0), velocity=(0.01, 0, 0.01))
    for refused in (
        lambda: model.step(start, top, 0.01),
        lambda: quadc.Batch([feather(), vehicle]).step([top, top], 0.01),
        lambda: quadc.Simulation(vehicle=vehicle, dt=0.01),
        lambda: quadc.Simulation(vehicle=feather(), dt=0.01).change(**keys),
    ):
        with pytest.raises(InputError, match="Longer steps would be unstable") as error:
            refused()

    longest = float(re.search(r"\(0, (\S+)\]", str(error.value))[1])
    coarse, fine = (model.step(start, top, longest / n, 200 * n).vector for n in (1, 20))
    assert coarse[:6] == pytest.approx(fine[:6], abs=0.02)


def test_the_limit_is_two_over_the_drags_rate():
    vehicle = feather(drag_linear=0.6)
    with pytest.raises(InputError, match=r"dt must be in \(0, 0.0066666\] s"):
        quadc.Simulation(vehicle=vehicle, dt=0.0067)
    start = {"height": 100, "rotor_speeds": OFF}
    trace = quadc.Simulation(vehicle=vehicle, dt=0.0066, start=start).run(1)
    assert trace["velocity"][-1, 2] == pytest.approx(-0.002 * G / 0.6)


@pytest.mark.parametrize("scalar", ["float64", "posit32"])
@pytest.mark.parametrize(("velocity", "wind"), [((0, 0, -30), (0, 0, 0)), ((0, 0, 0), (30, 0, 0))])
def test_an_airspeed_that_makes_the_step_unstable_is_a_divergence(scalar, velocity, wind):
    """Near the ground, whose stop could hide it."""
    vehicle, world = feather(drag_quadratic=0.01), quadc.World(wind=wind)
    keys = {"vehicle": vehicle, "scalar": scalar, "world": world, "duration": 1}
    keys["start"] = {"height": 2, "velocity": velocity}
    with pytest.warns(RuntimeWarning, match="drag_quadratic makes a step of 0.01 s unstable"):
        flown = quadc.Simulation(dt=0.01, **keys).run()
    model = quadc.Model(vehicle, scalar, world=world)
    start = model.hover((0, 0, 2)).replace(velocity=velocity)
    rolled = model.rollout(start, np.tile(vehicle.hover_speed, (100, 1)), 0.01)
    for trace in (flown, rolled):
        assert trace.about["outcome"] == "diverged"
        assert [event.time for event in events_of(trace, "divergence")] == [0]
    assert quadc.Simulation(dt=0.001, **keys).run().about["outcome"] == "finished"
    guarded = quadc.Simulation(dt=0.01, guards=True, **keys).run()
    assert [event.cause for event in events_of(guarded, "guard")] == ["unstable"]
    assert guarded.final_state.crash != "diverged"


@pytest.mark.parametrize("scalar", SCALARS)
def test_a_step_and_a_batch_remember_that_they_diverged(scalar):
    """One diagonal pair spins it up until the step fails, and the ground then stops it."""
    vehicle = quadc.load_vehicle("crazyflie")
    model, batch = quadc.Model(vehicle, scalar), quadc.Batch(vehicle, 11, scalar)
    start, commands = model.hover((0, 0, 2)), np.tile(vehicle.hover_speed, (11, 1))
    commands[9] = vehicle.max_speed * [1, 0, 1, 0]
    batch.reset(start)
    batch.step(commands, 0.01, 70)
    assert np.flatnonzero(~batch.valid).tolist() == np.flatnonzero(batch.crashed).tolist() == [9]
    assert batch.state(9).crash == model.step(start, commands[9], 0.01, 70).crash == "diverged"
    assert model.step(start, commands[9], 0.001, 700).crash is None
    batch.reset(start)
    assert batch.valid.all()


def test_a_batch_in_a_wind_that_makes_its_drag_unstable_is_not_valid():
    vehicle = feather(drag_quadratic=0.01)
    batch = quadc.Batch(vehicle, 3, wind=[(0, 0, 0), (20, 0, 0), (50, 0, 0)])
    batch.reset(quadc.Model(vehicle).hover((0, 0, 100)))
    batch.step(np.tile(vehicle.hover_speed, (3, 1)), 0.01, 3)
    assert batch.valid.tolist() == [True, True, False]


def test_a_flight_can_diverge_after_a_crash(model, rp1):
    crashed = model.step(model.hover((0, 0, 5)), OFF, 0.01, 200)
    spinning = crashed.replace(position=(0, 0, 5), body_rates=(0, 0, 250))
    trace = model.rollout(spinning, np.tile(rp1.hover_speed, (10, 1)), 0.01)
    assert (trace.final_state.crash, trace.about["outcome"]) == ("impact", "diverged")


def test_a_rollout_that_turns_too_fast_has_diverged(model, rp1):
    spinning = model.hover().replace(body_rates=(0, 0, 250))
    trace = model.rollout(spinning, np.tile(rp1.hover_speed, (10, 1)), 0.01)
    assert trace.about["outcome"] == "diverged"
    assert [event.cause for event in events_of(trace, "divergence")] == ["body_rates"]


def test_an_empty_battery_is_an_event():
    vehicle = quadc.load_vehicle("crazyflie")
    power = sum(r.power_coefficient * vehicle.hover_speed[0] ** 3 for r in vehicle.rotors)
    model, steps = quadc.Model(vehicle), 45_000
    flown = quadc.Simulation(vehicle=vehicle, dt=0.01).run(steps * 0.01)
    rolled = model.rollout(model.hover(), np.tile(vehicle.hover_speed, (steps, 1)), 0.01)
    for trace in (flown, rolled):
        (event,) = events_of(trace, "battery")
        assert event.time == pytest.approx(vehicle.battery_capacity / power, abs=0.01)
        assert "battery is empty" in str(event)


def test_an_empty_pack_is_one_too():
    vehicle = quadc.load_vehicle("whoop")
    start = {"height": 50, "energy_used": vehicle.battery_capacity - 2}
    assert events_of(quadc.Simulation(vehicle=vehicle, start=start).run(1), "battery")
