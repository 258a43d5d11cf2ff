"""A valid state steps to a valid state, and an invalid one is named."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import quadc
from tests.support import (
    SCALARS,
    WIDE_RANGING,
    busy_world,
    held_by,
    random_effects,
    random_state,
    random_vehicle,
)

FRACTION_BITS = {"float64": 52, "float32": 23, "float16": 10, "bfloat16": 7, "fixed32": 20}
FRACTION_BITS |= {"posit32": 27, "posit16": 12}  # just above 1


@pytest.mark.parametrize("scalar", SCALARS)
@settings(max_examples=150)
@given(
    seed=st.integers(0, 2**32),
    scaled=st.booleans(),
    compensated=st.booleans(),
    dt=st.floats(1e-5, 0.01),
    height=st.sampled_from([0, 0.001, 0.05, 20]),
    wild=st.floats(allow_nan=False, allow_infinity=False),
)
def test_a_valid_state_steps_to_a_valid_state(scalar, seed, scaled, compensated, dt, height, wild):
    rng = np.random.default_rng(seed)
    vehicle, scaled = held_by(scalar, random_vehicle, rng), scaled or scalar not in WIDE_RANGING
    world = quadc.World(wind=rng.normal(size=3) * 3)
    model = quadc.Model(vehicle, scalar, scaled=scaled, compensated=compensated, world=world)
    state = random_state(rng, model, height)
    assert model.violation(state) is None
    for _ in range(12):
        command = vehicle.max_speed * rng.uniform(-0.5, 1.5, len(vehicle.rotors))
        command[rng.integers(len(command))] = wild
        state = model.step(state, command, dt)
        assert model.violation(state) is None
        assert state.position[2] >= 0
        assert (state.rotor_speeds >= 0).all()


@pytest.mark.parametrize("scalar", SCALARS)
@settings(max_examples=200)
@given(seed=st.integers(0, 2**32), exponent=st.floats(0, 30), compensated=st.booleans())
def test_a_wild_state_stays_valid_or_overflows_in_sight(scalar, seed, exponent, compensated):
    rng = np.random.default_rng(seed)
    model = quadc.Model(held_by(scalar, random_vehicle, rng), scalar, compensated=compensated)
    size = 10 ** (exponent if scalar in WIDE_RANGING else exponent / 12)
    state = random_state(rng, model).replace(
        body_rates=rng.normal(size=3) * size, velocity=rng.normal(size=3) * size
    )
    for _ in range(5):
        state = model.step(state, np.zeros(len(state.rotor_speeds)), 0.01)
        if violation := model.violation(state):
            assert violation.invariant == "I4"
            assert not scalar.startswith("posit"), "a posit saturates"
            break


@pytest.mark.parametrize("scalar", SCALARS)
@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"attitude": (2, 0, 0, 0)}, "I2.*norm is 4.0"),
        ({"attitude": (0, 0, 0, 0)}, "I2.*norm is 0.0"),
        ({"rotor_speeds": (0, 0, -64, 0)}, r"I3.*\[2\] is -64"),
        ({"rotor_speeds": (0, 4096, 0, 0)}, r"I3.*\[1\] is 409[56]"),
        ({"energy_used": -1024}, "I3.*-1024 J"),
        ({"velocity": (0, np.nan, 0), "attitude": (2, 0, 0, 0)}, "I4.*velocity_y is nan"),
        ({"rotor_speeds": (np.inf, 0, 0, 0)}, "I4.*rotor_speeds_0"),
        ({"position": (0, 0, -0.5)}, "I5.*-0.5 m"),
    ],
)
def test_each_broken_invariant_is_named_and_refused(rp1, scalar, fields, words):
    model = quadc.Model(rp1, scalar)
    state = model.hover().replace(**fields)
    with pytest.raises(quadc.InputError, match=words) as refusal:
        model.step(state, rp1.hover_speed, 0.001)
    assert str(model.violation(state)) in str(refusal.value)
    with pytest.raises(quadc.InputError, match=words):
        model.rollout(state, [rp1.hover_speed], 0.001)


@pytest.mark.parametrize(("scalar", "bits"), FRACTION_BITS.items())
def test_the_norm_may_be_eight_epsilon_from_one(rp1, scalar, bits):
    model = quadc.Model(rp1, scalar)
    assert model.violation(model.hover().replace(attitude=(1 + 3 * 2.0**-bits, 0, 0, 0))) is None
    assert model.violation(model.hover().replace(attitude=(1 + 5 * 2.0**-bits, 0, 0, 0)))


@pytest.mark.parametrize("scalar", SCALARS)
@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**32),
    compensated=st.booleans(),
    contact=st.sampled_from(["stop", "impulse"]),
)
def test_a_valid_state_stays_valid_with_every_effect(scalar, seed, compensated, contact):
    rng = np.random.default_rng(seed)
    vehicle = held_by(scalar, random_effects, rng)
    model = quadc.Model(vehicle, scalar, compensated=compensated, world=busy_world(contact))
    state = random_state(rng, model, rng.choice([0, 0.1, 0.25, 1]))
    state = state.replace(energy_used=vehicle.battery_capacity * rng.uniform(0, 1.2))
    for _ in range(10):
        throttle = rng.uniform(0, 1, len(vehicle.rotors))
        state = model.step(state, throttle, rng.uniform(1e-4, 0.002), kind="throttle")
        assert model.violation(state) is None


# Fleets, vehicles in each, and steps: 10,076,160 in all.
CAMPAIGNS = {"float32": (48, 512, 300), "float64": (32, 256, 324)}
CAMPAIGNS |= dict.fromkeys(SCALARS[2:], (16, 16, 48))
AIRFRAMES_A_FLEET = 4
HOSTILE = (0.0, -0.0, 5e-324, 1e-30, -1.0, 1e9, 3e38, -3e38, 1.7e308, -1.7e308)


def top_speed(rotor):
    """Where the thrust is `max_thrust`, from the file's keys."""
    a, b, c = rotor.thrust_curve or (rotor.thrust_coefficient, 0, 0)
    return (np.sqrt(b * b - 4 * a * (c - rotor.max_thrust)) - b) / (2 * a)


def broken_invariants(vectors, top_speeds, ground, epsilon):
    """The names of those that any row breaks, by NumPy alone."""
    attitude, speeds = vectors[:, 6:10].astype(float), vectors[:, 13:-1]
    holds = {
        "I2": np.abs(np.einsum("ij,ij->i", attitude, attitude) - 1).max() <= 8 * epsilon,
        "I3": vectors[:, 13:].min() >= 0 and (speeds <= top_speeds * (1 + 4 * epsilon)).all(),
        "I4": np.isfinite(vectors).all(),
        "I5": vectors[:, 2].min() >= ground,
    }
    return [name for name, is_held in holds.items() if not is_held]


@pytest.mark.parametrize(
    ("entry", "value", "invariant"),
    [
        (6, 1 + 1e-14, "I2"),
        (13, -1e-300, "I3"),
        (16, 3672, "I3"),
        (17, -1e-300, "I3"),
        (4, np.inf, "I4"),
        (2, -1e-300, "I5"),
    ],
)
def test_the_independent_check_notices_each(rp1, model, entry, value, invariant):
    vectors = np.tile(model.hover().vector, (3, 1))
    limits = np.array([top_speed(rotor) for rotor in rp1.rotors]), 0, 2.0**-52
    assert broken_invariants(vectors, *limits) == []
    vectors[1, entry] = value
    assert broken_invariants(vectors, *limits) == [invariant]


def random_fleet(rng, scalar, count, rotors, compensated):
    """A batch in a random world, its vehicles, and the ground's height."""
    has_effects, has_obstacles = rng.random(2) < (0.4, 0.25)
    ground = 0 if has_obstacles else rng.choice([0, -2, 0.5])
    world = quadc.World(wind=rng.normal(size=3) * 5, ground_z=ground)
    world = busy_world(rng.choice(["stop", "impulse"])) if has_obstacles else world
    make = random_effects if has_effects else random_vehicle
    vehicles = [held_by(scalar, make, rng, rotors) for _ in range(AIRFRAMES_A_FLEET)]
    vehicles *= count // AIRFRAMES_A_FLEET
    batch = quadc.Batch(vehicles, scalar=scalar, compensated=compensated, world=world)
    return batch, vehicles, ground


def random_vectors(rng, top_speeds, ground):
    """Any way up, many on the ground or about to hit it, and with rotors at their limits."""
    vectors = rng.normal(size=(len(top_speeds), 14 + top_speeds.shape[1])) * 3
    vectors[:, 2] = ground + rng.choice([0, 0.01, 0.3, 5], len(vectors))
    vectors[:, 13:-1] = top_speeds * rng.uniform(-0.2, 1.2, top_speeds.shape).clip(0, 0.99)
    vectors[:, -1] = rng.uniform(0, 60, len(vectors))
    return vectors


def hostile_commands(rng, vehicles, top_speeds):
    """A kind of command that the fleet takes, and a row for each vehicle."""
    airframes, kind = vehicles[:AIRFRAMES_A_FLEET], rng.choice(["speed", "throttle", "wrench"])
    shares = rng.uniform(-0.5, 1.5, top_speeds.shape)
    if kind == "throttle":
        return "throttle", shares.clip(0, 1)
    if kind == "wrench" and not any(vehicle.uncontrollable_axes for vehicle in airframes):
        sizes = 10 ** rng.uniform(-3, 3, (len(vehicles), 4))
        kind, commands = "wrench", sizes * rng.normal(size=sizes.shape)
    else:
        kind, commands = "speed", shares * top_speeds
    is_hostile = rng.random(commands.shape) < 0.1
    commands[is_hostile] = rng.choice(HOSTILE, is_hostile.sum())
    return kind, commands


@pytest.mark.parametrize("scalar", SCALARS)
def test_ten_million_random_steps_break_no_invariant(scalar):
    """Every state is checked. A vehicle that spins too fast for RK4 starts again."""
    fleets, count, steps = CAMPAIGNS[scalar]
    rng, epsilon = np.random.default_rng(list(scalar.encode())), 2.0 ** -FRACTION_BITS[scalar]
    epsilon *= 1.5 if scalar == "fixed32" else 1  # its vector shows the remainders too
    landings = 0
    for fleet in range(fleets):
        compensated = fleet % 3 == 0
        batch, vehicles, ground = random_fleet(rng, scalar, count, 1 + fleet % 16, compensated)
        tops = [[top_speed(r) for r in vehicle.rotors] for vehicle in vehicles[:AIRFRAMES_A_FLEET]]
        tops = np.tile(tops, (count // AIRFRAMES_A_FLEET, 1))
        batch.reset(random_vectors(rng, tops, ground), normalize=True)
        vectors, dt = batch.vector, min(10 ** rng.uniform(-4.5, -1.5), 0.01)
        for step in range(steps):
            if step % 12 == 0:
                kind, commands = hostile_commands(rng, vehicles, tops)
            if (is_spinning := np.abs(vectors[:, 10:13]).max(axis=1) * dt > 0.5).any():
                fresh = random_vectors(rng, tops[is_spinning], ground)
                batch.reset(fresh, mask=is_spinning, normalize=True)
            batch.step(commands, dt, kind=kind)
            was_flying, vectors = vectors[:, 2] > ground, batch.vector
            broken = broken_invariants(vectors, tops, ground, epsilon)
            assert not broken, (fleet, step, kind, dt)
            landings += np.count_nonzero(was_flying & (vectors[:, 2] == ground))
        assert batch.valid.all()
    assert landings > fleets * count / 20
