"""The rate loop on SIMD lanes."""

import numpy as np
import pytest

import quadc
from quadc.binding._native import ENGINES
from tests.control.flights import FPV, rates, stack
from tests.simulation.helpers import fly, high
from tests.support import SCALARS, G

approx = pytest.approx


def aloft(vehicles, scalar="float32", **keywords):
    batch = quadc.Batch(vehicles, scalar=scalar, **keywords)
    batch.reset([quadc.Model(vehicle).hover((0, 0, 20)) for vehicle in vehicles])
    return batch


def varied(rng, name, count):
    base = quadc.load_vehicle(name)
    return [
        quadc.load_vehicle(
            base, mass=base.mass * rng.uniform(0.8, 1.2), command_delay=0.001 * (i % 3)
        )
        for i in range(count)
    ]


@pytest.mark.parametrize("scalar", SCALARS)
@pytest.mark.parametrize("name", ["hex_s550", *FPV[:2]])
def test_each_vehicle_follows_its_own_rates(rng, scalar, name):
    vehicles = varied(rng, name, 5)
    wanted = rng.uniform(-1, 1, (5, 3)) * [2, 2, 0.5]
    batch = aloft(vehicles, scalar, compensated=True)
    batch.step(np.column_stack([[v.mass * G for v in vehicles], wanted]), 0.001, 600, kind="rates")
    assert batch.body_rates == approx(
        wanted, abs=0.1 if scalar in ("bfloat16", "float16") else 0.03
    )


@pytest.mark.parametrize("scalar", ["float32", "float64"])
def test_the_bits_depend_on_neither_lanes_threads_nor_calls(rng, scalar, monkeypatch):
    vehicles, commands = varied(rng, "racer_5in", 19), rng.uniform(-9, 30, (19, 4))
    ends = []
    for unit in ENGINES[scalar]:
        monkeypatch.setenv("QUADC_SIMD", unit)
        batch = aloft(vehicles, scalar, threads=1 + len(ends) % 2)
        for steps in (len(ends), 80 - len(ends)):
            batch.step(commands, 0.001, steps, kind="rates")
        ends.append(batch.vector)
    assert len(ends) > 1
    assert all(np.array_equal(end, ends[0]) for end in ends)


def test_it_is_the_flight_stacks_rate_loop(rp1):
    command, settings = [14, 5, -3, 1], {"rate_p": (100, 120, 9), "notch": 200}
    controller = stack({"at": 0}, "rates", truth=True, scalar="float64", rate=1000, **settings)
    trace = fly(rates({0: command}), controller, start=high(height=20), duration=0.3)
    batch = aloft([rp1], "float64", rate_loop=settings)
    batch.step([command], 0.001, 300, kind="rates")
    assert batch.vector[0] == approx(trace.final_state.vector, rel=1e-9)


def test_a_reset_or_a_new_vehicle_touches_only_its_own_loop(rp1):
    commands, heavy = (
        np.tile([G, 3, 0, 1], (3, 1)),
        quadc.load_vehicle(rp1, inertia=[0.02, 0.02, 0.03]),
    )
    start, mask = quadc.Model(rp1).hover((0, 0, 20)), np.array([False, True, False])
    batch, fresh, steady = aloft([rp1] * 3), aloft([heavy] * 3), aloft([rp1] * 3)
    batch.step(commands, 0.001, 50, kind="rates")
    batch.set_vehicles(heavy, mask=mask)
    batch.reset(start, mask=mask)
    for one, steps in ((batch, 50), (fresh, 50), (steady, 100)):
        one.step(commands, 0.001, steps, kind="rates")
    assert np.array_equal(batch.vector, np.where(mask[:, None], fresh.vector, steady.vector))


@pytest.mark.parametrize("contact", ["stop", "impulse"])
@pytest.mark.parametrize("top", [0, 2])
def test_a_vehicle_on_a_surface_does_not_wind_itself_up(rp1, contact, top):
    world = quadc.World(contact=contact, boxes=[quadc.Box((0, 0, top - 1), (4, 4, 2))] * bool(top))
    model, batch = quadc.Model(rp1, world=world), quadc.Batch(rp1, 1, world=world)
    batch.reset(model.rest().replace(position=model.rest().position + np.array([0, 0, top + 0.01])))
    batch.step([[0, 0, 0, 0]], 0.001, 500, kind="rates")
    batch.step([[1, 2, 0, 0]], 0.001, 2000, kind="rates")
    assert batch.position[0, 2] == approx(top, abs=0.1)
    assert (rp1.rotors[0].thrust_coefficient * batch.rotor_speeds**2).sum() < 1.2


def test_bad_settings_change_nothing(rp1):
    with pytest.raises(quadc.InputError, match="unknown setting 'tilt_p'"):
        quadc.Batch(rp1, 2, rate_loop={"tilt_p": 3})
    batch = aloft([rp1], rate_loop={"notch": 200})
    with pytest.raises(quadc.InputError, match="below half the rate"):
        batch.step([[G, 1, 0, 0]], 0.005, kind="rates")
    with pytest.raises(quadc.InputError, match="thrust and three body rates"):
        batch.step([[G, 1, 0]], 0.001, kind="rates")
    assert not batch.body_rates.any()
