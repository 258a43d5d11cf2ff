"""A lane gives the bits of Model.step."""

import numpy as np
import pytest

import quadc
from quadc import InputError
from quadc.binding._native import ENGINES
from quadc.compiler import engines
from tests.support import SCALARS, busy_world, held_by, random_effects, random_state, random_vehicle

EVERY_ENGINE = [(scalar, unit) for scalar, units in ENGINES.items() for unit in units]

QUADS = {
    "bare": {},
    "drag": {"drag_linear": 0.1},
    "drag along z": {"drag_linear": (0.1, 0.1, 0.2)},
    "sideways drag": {"drag_linear": (0.2, 0.1, 0.1)},
    "air": {"drag_quadratic": 0.02},
    "rotor air": {"rotor_drag": (4e-5, 2e-5), "flapping": 1e-6, "rotor_inertia": 5e-6},
    "battery": {"battery_sag": 0.3, "battery_capacity": 20, "power_coefficient": 8e-9},
}


def assert_flies_like_models(rng, batch, models, steps=30):
    """Some start on or near the ground, so that lanes of one block take different branches."""
    states = [random_state(rng, model, rng.choice([0, 0.02, 5])) for model in models]
    batch.reset(np.array([state.vector for state in states]))
    for command_type, held in ((np.float64, steps), (np.float32, steps), (np.float32, 2)):
        limits = np.array([model.vehicle.max_speed for model in models])
        commands = (limits * rng.uniform(-0.1, 1.1, limits.shape)).astype(command_type)
        batch.step(commands, 0.002, held)
        states = [
            m.step(s, c, 0.002, held) for m, s, c in zip(models, states, commands, strict=True)
        ]
    assert [batch.state(i) for i in range(len(batch))] == states
    expected = np.array([state.vector for state in states]).astype(batch.vector.dtype)
    np.testing.assert_array_equal(batch.vector, expected)
    assert batch.valid.all()


@pytest.mark.parametrize("shape", QUADS)
@pytest.mark.parametrize(("scalar", "unit"), EVERY_ENGINE)
def test_quads_on_every_simd_width(monkeypatch, rng, scalar, unit, shape):
    monkeypatch.setenv("QUADC_SIMD", unit)
    vehicle = quadc.load_vehicle("rp1", **QUADS[shape])
    batch = quadc.Batch(vehicle, 37, scalar)
    assert batch.lanes == ENGINES[scalar][unit].lanes
    assert_flies_like_models(rng, batch, [quadc.Model(vehicle, scalar)] * 37)


@pytest.mark.parametrize("compensated", [False, True])
@pytest.mark.parametrize("rotors", [1, 4, 16])
@pytest.mark.parametrize(("scalar", "unit"), EVERY_ENGINE)
def test_different_vehicles_and_winds(monkeypatch, rng, scalar, unit, rotors, compensated):
    monkeypatch.setenv("QUADC_SIMD", unit)
    vehicles = [held_by(scalar, random_vehicle, rng, rotors) for _ in range(19)]
    winds = rng.normal(size=(19, 3))
    if rotors == 4:  # whose own models take the lean shapes
        vehicles[: len(QUADS)] = [quadc.load_vehicle("rp1", **keys) for keys in QUADS.values()]
        winds[:3] = 0
    batch = quadc.Batch(vehicles, scalar=scalar, compensated=compensated, wind=winds)
    models = [
        quadc.Model(vehicle, scalar, compensated=compensated, world=quadc.World(wind=wind))
        for vehicle, wind in zip(vehicles, winds, strict=True)
    ]
    assert_flies_like_models(rng, batch, models, steps=10)


@pytest.mark.parametrize("threads", [2, 3, 64])
@pytest.mark.parametrize(("scalar", "count"), [("float32", 1003), ("float64", 1), ("posit16", 41)])
def test_any_thread_count(rp1, rng, scalar, count, threads):
    batch = quadc.Batch(rp1, count, scalar, threads=threads)
    assert_flies_like_models(rng, batch, [quadc.Model(rp1, scalar)] * count, steps=100)


@pytest.mark.parametrize(("narrow_time", "chosen"), [(0.5, "narrow"), (0.95, "wide"), (2, "wide")])
def test_a_narrower_unit_must_be_clearly_faster(monkeypatch, narrow_time, chosen):
    monkeypatch.setattr(engines, "_time_for_a_vehicle", {"narrow": narrow_time, "wide": 1}.get)
    assert engines.faster_of.__wrapped__("narrow", "wide") == chosen


def test_the_trial_runs_on_the_widest_unit():
    *_, widest = ENGINES["float32"].values()
    assert 0 < engines._time_for_a_vehicle(widest) < np.inf


@pytest.mark.parametrize("scalar", ["float32", "float16", "posit16", "bfloat16"])
def test_a_wide_unit_is_the_default(monkeypatch, rp1, scalar):
    monkeypatch.delenv("QUADC_SIMD", raising=False)
    widths = [engine.lanes for engine in ENGINES["float32"].values()]
    assert quadc.Batch(rp1, 1, scalar).lanes in (widths[-2:] if widths[-1] == 16 else widths[-1:])
    assert quadc.Batch(rp1, 1, "posit32").lanes == 1
    monkeypatch.setenv("QUADC_SIMD", "mmx")
    with pytest.raises(InputError, match="this processor runs"):
        quadc.Batch(rp1, 1)


@pytest.mark.parametrize("scalar", SCALARS)
def test_fields_are_copies_in_si(rp1, scalar):
    batch, state = quadc.Batch(rp1, 5, scalar), quadc.Model(rp1, scalar).hover((1, 2, 3))
    batch.reset(state)
    batch.position[:] = 0
    assert batch.position.dtype == (np.float32 if scalar == "float32" else np.float64)
    for name in ("position", "velocity", "attitude", "body_rates", "rotor_speeds", "energy_used"):
        assert getattr(batch, name).tolist() == [np.array(getattr(state, name)).tolist()] * 5


def test_vehicles_start_on_their_own_ground():
    batch = quadc.Batch([quadc.load_vehicle("rp1", ground_z=z) for z in (0, 4, -2)])
    assert batch.position[:, 2].tolist() == [0, 4, -2]


def test_a_masked_reset_takes_all_rows_or_only_its_own(rp1, model):
    vectors = np.array([model.hover((0, 0, z)).vector for z in range(1, 12)])
    mask = np.arange(11) % 3 == 0
    for given in (vectors, vectors[mask]):
        batch = quadc.Batch(rp1, 11)
        batch.reset(given, mask=mask)
        batch.reset(model.hover(), mask=np.zeros(11, bool))
        assert batch.position[:, 2].tolist() == (vectors[:, 2] * mask).tolist()


def test_a_reset_keeps_a_states_remainders(rp1):
    model = quadc.Model(rp1, "posit16", compensated=True)
    state = model.step(model.hover(), rp1.max_speed, 0.001, steps=30)
    batch = quadc.Batch(rp1, 3, "posit16", compensated=True)
    batch.reset(state)
    assert batch.state(-1) == state


@pytest.mark.parametrize("scalar", SCALARS)
def test_new_parameters_and_wind_for_some(rp1, rng, scalar):
    other = quadc.load_vehicle("rp1", mass=1.4, max_thrust=40, drag_linear=0.2)
    mask = np.arange(10) % 2 == 1
    batch = quadc.Batch(rp1, 10, scalar)
    batch.reset(quadc.Model(rp1, scalar).hover())
    before = batch.vector
    batch.set_vehicles(other, mask=mask)
    batch.set_wind((2, 0, 0), mask=mask)
    np.testing.assert_allclose(batch.vector, before, rtol=1e-3)
    windy = quadc.Model(other, scalar, world=quadc.World(wind=(2, 0, 0)))
    assert_flies_like_models(rng, batch, [quadc.Model(rp1, scalar), windy] * 5)
    batch.set_vehicles(rp1)
    assert_flies_like_models(rng, batch, [quadc.Model(rp1, scalar)] * 10)


def test_one_divergence_touches_no_other(rp1):
    model = quadc.Model(rp1, "float32")
    batch = quadc.Batch(rp1, 20)
    batch.reset(model.hover())
    batch.reset(model.hover().replace(body_rates=(1e30, 1e30, 1e30)), mask=np.arange(20) == 3)
    for _ in range(2):
        batch.step(np.zeros((20, 4)), 0.001, steps=400)
    assert np.flatnonzero(~batch.valid).tolist() == [3]
    assert batch.state(2) == batch.state(4) == model.step(model.hover(), [0] * 4, 0.001, 800)


def with_value(array, index, value):
    changed = np.array(array)
    changed[index] = value
    return changed


ZEROS = np.zeros((9, 4), np.float32)


@pytest.mark.parametrize("scalar", ["float32", "posit16"])
@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda b: b.step(ZEROS[:8], 0.001), r"shape \(9, 4\).*\(8, 4\)"),
        (lambda b: b.step(with_value(ZEROS, (8, 3), np.nan), 0.001), r"\[8, 3\] is nan"),
        (lambda b: b.step(with_value(ZEROS.astype(float), (0, 0), -np.inf), 0.001), "is -inf"),
        (lambda b: b.step(ZEROS, 0.02), "dt must be in"),
        (lambda b: b.step(ZEROS, 0.001, -2), "steps"),
        (lambda b: b.reset(with_value(b.vector, (7, 2), -1)), "vehicle 7: I5"),
        (lambda b: b.reset(with_value(b.vector, (5, 6), 3)), "vehicle 5: I2.*normalize=True"),
        (lambda b: b.reset(b.vector[:4]), "must have 9 entries, got 4"),
        (lambda b: b.reset(b.vector, mask=[0, 1]), "9 booleans"),
        (lambda b: b.set_vehicles(quadc.load_vehicle("rp1", layout="hex_x")), "6 rotors"),
        (lambda b: b.set_vehicles(["rp1"] * 9), "quadc.Vehicle"),
        (lambda b: b.set_wind((np.nan, 0, 0)), "finite"),
        (lambda b: b.state(9), "from -9 to 8"),
    ],
)
def test_bad_input_changes_nothing(rp1, model, scalar, call, words):
    batch = quadc.Batch(rp1, 9, scalar)
    batch.reset(model.hover())
    before = batch.vector
    with pytest.raises(InputError, match=words):
        call(batch)
    np.testing.assert_array_equal(batch.vector, before)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "needs a count"),
        ({"count": 0}, "count must be from 1"),
        ({"count": 2, "threads": 0}, "threads"),
    ],
)
def test_bad_construction(rp1, arguments, words):
    with pytest.raises(InputError, match=words):
        quadc.Batch(rp1, **arguments)


def test_the_quickest_motor_limits_dt(rp1):
    quick = quadc.load_vehicle("rp1", motor_time_constant=0.002, name="quick")
    with pytest.raises(InputError, match=r"\(0, 0.002\] s for quick"):
        quadc.Batch([rp1, quick]).step(np.zeros((2, 4)), 0.005)


def random_commands(rng, kind, vehicles):
    shares = rng.uniform(0, 1, (len(vehicles), len(vehicles[0].rotors)))
    if kind == "wrench":
        return np.array(
            [v.mass * np.array([12, 0.2, 0.2, 0.05]) * rng.normal(size=4) for v in vehicles]
        )
    speeds = shares * [vehicle.max_speed for vehicle in vehicles]
    return {"speed": speeds, "throttle": shares, "pulse": 1000 + 1000 * shares}[kind]


@pytest.mark.parametrize("contact", ["stop", "impulse"])
@pytest.mark.parametrize("fleet", ["lopsided", "fpv"])
@pytest.mark.parametrize(("scalar", "unit"), EVERY_ENGINE)
def test_every_effect_and_kind_of_command(monkeypatch, rng, scalar, unit, fleet, contact):
    monkeypatch.setenv("QUADC_SIMD", unit)
    vehicles = [random_effects(rng, 4) for _ in range(11)]
    if fleet == "fpv":  # some have no delay
        keys = [{"pulse_band": (1000, 2000), "command_delay": i % 3 * 0.004} for i in range(11)]
        vehicles = [quadc.load_vehicle("racer_5in", **each) for each in keys]
    else:
        vehicles[0] = quadc.load_vehicle("whoop", pulse_band=(1000, 2000), ground_effect=True)
    options = {"scalar": scalar, "compensated": fleet == "lopsided", "world": busy_world(contact)}
    batch, models = quadc.Batch(vehicles, **options), [quadc.Model(v, **options) for v in vehicles]
    batch.reset([random_state(rng, model, rng.choice([0.1, 0.3])) for model in models])
    states = [batch.state(i) for i in range(len(batch))]

    for kind, dt in (("speed", 0.002), ("throttle", 0.002), ("pulse", 0.003), ("wrench", 0.001)):
        commands = random_commands(rng, kind, vehicles)
        volts = rng.uniform(3, 20, len(batch)) if kind == "throttle" else [None] * len(batch)
        batch.step(commands, dt, 12, kind=kind, voltage=volts if kind == "throttle" else None)
        for i, model in enumerate(models):
            states[i] = model.step(states[i], commands[i], dt, 12, kind=kind, voltage=volts[i])
        assert [batch.state(i) for i in range(len(batch))] == states, kind
    assert batch.crashed.tolist() == [state.crash is not None for state in states]
    assert batch.crashed.any() or contact == "stop"
    assert batch.wind[3].tolist() == models[3].wind(states[3]).tolist()
    assert batch.electrics.current[3] == models[3].electrics(states[3]).current


def test_a_plain_batch_takes_other_kinds_too(rp1, model):
    batch = quadc.Batch([rp1, quadc.load_vehicle(rp1, mass=2)], scalar="float64")
    batch.reset(model.hover())
    batch.step([[12, 0.01, 0, 0]] * 2, 0.001, 50, kind="wrench")
    assert batch.state(0) == model.step(model.hover(), [12, 0.01, 0, 0], 0.001, 50, kind="wrench")
    with pytest.raises(InputError, match=r"commands\[1, 2\] is 1.5, outside the throttle"):
        batch.step([[0, 0, 0, 0], [0, 0, 1.5, 0]], 0.001, kind="throttle")
    with pytest.raises(InputError, match="lithium pack"):
        batch.set_vehicles(quadc.load_vehicle("whoop"), mask=[True, False])


def test_a_reset_empties_the_queue_or_takes_the_states_own(rp1):
    vehicle = quadc.load_vehicle(rp1, command_delay=0.01)
    model, batch = quadc.Model(vehicle, "float32"), quadc.Batch(vehicle, 3)
    full, waiting = vehicle.max_speed, model.step(model.hover(), [0] * 4, 0.001, 4)
    batch.step([full] * 3, 0.001, 6)
    batch.reset([model.hover(), waiting], mask=[False, True, True])
    batch.step([full] * 3, 0.001, 12)
    assert batch.state(0) == model.step(model.rest(), full, 0.001, 18)
    assert batch.state(1) == model.step(model.hover(), full, 0.001, 12)
    assert batch.state(2) == model.step(waiting, full, 0.001, 12)


def test_each_vehicle_and_each_episode_meets_its_own_turbulence(rp1):
    world = quadc.World(turbulence=quadc.Turbulence(1.0))
    model, batch = quadc.Model(rp1, "float32", world=world), quadc.Batch(rp1, 5, world=world)
    winds = []
    for _ in range(2):
        batch.reset(model.hover())
        winds += batch.wind[:, 0].tolist()
        batch.step(np.zeros((5, 4)), 0.001)
    assert winds[0] == model.wind(model.hover())[0]
    assert len(set(winds)) == 10


def test_new_limits_leave_the_states_valid(rp1):
    batch = quadc.Batch(rp1, 2)
    batch.step(np.full((2, 4), 4000), 0.001, 300)
    batch.set_vehicles(quadc.load_vehicle(rp1, max_thrust=11))
    assert batch.valid.all()
    with pytest.raises(InputError, match="below the ground_z"):
        batch.set_vehicles(quadc.load_vehicle(rp1, ground_z=500))


def test_remainders_survive_a_reset_beside_a_vehicle_in_other_units(rp1):
    options = {"scalar": "bfloat16", "compensated": True}
    model = quadc.Model(rp1, **options)
    state = model.step(model.hover(), [1700] * 4, 0.001, 50)
    batch = quadc.Batch([rp1, quadc.load_vehicle(rp1, max_thrust=60)], **options)
    batch.reset(state)
    assert batch.state(0) == state


def test_a_batch_resumes_from_its_own_states():
    vehicle = quadc.load_vehicle("whoop", command_delay=0.005)
    batch, commands = quadc.Batch(vehicle, 3, world=busy_world()), np.full((3, 4), 5000.0)
    batch.step(commands, 0.001, 20)
    saved, ends = [batch.state(i) for i in range(3)], []
    for _ in range(2):
        batch.step(commands, 0.001, 50)
        ends.append([batch.state(i) for i in range(3)])
        batch.reset(saved)
    assert ends[0] == ends[1]


@pytest.mark.parametrize("scalar", ["float32", "float64"])
def test_a_lean_quad_in_a_wind_flies_as_in_the_general_shape(rng, scalar):
    vehicles = [quadc.load_vehicle("rp1", **keys) for keys in QUADS.values()]
    vehicles.append(random_vehicle(rng, 4))
    world = quadc.World(wind=(3, -1, 0.5))
    models = [quadc.Model(vehicle, scalar, world=world) for vehicle in vehicles]
    assert_flies_like_models(rng, quadc.Batch(vehicles, scalar=scalar, world=world), models)


def test_with_gusts_alone_every_state_is_its_models(rp1):
    world = quadc.World(gusts=[quadc.Gust((0, 3, 0), 0, 0.2)])
    model, batch = quadc.Model(rp1, "float32", world=world), quadc.Batch(rp1, 2, world=world)
    batch.reset(model.hover())
    batch.step(np.zeros((2, 4)), 0.001, 5)
    assert batch.state(1) == model.step(model.hover(), [0] * 4, 0.001, 5)
