"""Real 16-bit arithmetic, scaling and compensation."""

import zlib

import ml_dtypes
import numpy as np
import pytest

import quadc
from benchmarks.drift import worst_drift
from quadc.precision.flights import STATE, STUDY, fly
from quadc.simulation.reading import load_scenario
from tests.support import G, random_effects, random_state, random_vehicle, rates_by_name

OFF = np.zeros(4)


def test_every_operation_of_a_bfloat16_step_rounds(rp1):
    """A fall, worked out again in ml_dtypes. Rounding once a step gives other bits."""
    number = ml_dtypes.bfloat16
    whole, half, sixth, g = map(number, (0.01, 0.005, 0.01 / 6, -G))
    height, speed = number(3), number(0)
    model = quadc.Model(rp1, "bfloat16")
    state = model.rest().replace(position=(0, 0, 3))
    for _ in range(70):
        middle = (speed + half * g) + (speed + half * g)
        height += sixth * ((speed + (speed + whole * g)) + (middle + middle))
        speed += sixth * ((g + g) + ((g + g) + (g + g)))
        state = model.step(state, OFF, 0.01)
        assert (state.position[2], state.velocity[2]) == (float(height), float(speed))


@pytest.mark.parametrize(
    ("scenario", "scalar", "vehicles", "limit"),
    [
        ("full_throttle_roll", "posit16", ["rp1", "hex_s550", "whoop"], 0.0015),
        ("full_throttle_roll", "bfloat16", ["rp1", "crazyflie", "octo_x8"], 0.016),
        ("full_throttle_roll", "fixed32", ["rp1", "dji_matrice", "racer_5in"], 0.001),
        ("battery_sag", "posit16", ["rp1"], 0.02),
    ],
)
def test_the_worst_drift_over_masses_and_heights(scenario, scalar, vehicles, limit):
    assert 0 < worst_drift(scenario, vehicles, scalar=scalar, compensated=True) < limit


def test_plain_posit16_rounds_the_thrust_coefficient_six_percent_low(rp1):
    def thrust(scaled):
        model = quadc.Model(rp1, "posit16", scaled=scaled, world=quadc.World(gravity=0))
        state = model.rest().replace(rotor_speeds=[128] * 4)  # its square is exact in SI
        return model.derivative(state, OFF)[5] / (4 * 8.9e-7 * 128**2)

    assert thrust(scaled=False) == pytest.approx(0.94, abs=0.005)
    assert thrust(scaled=True) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("scalar", ["float64", "float32", "bfloat16"])
def test_scaling_changes_no_value_of_a_floating_type(rng, scalar):
    vehicle = random_vehicle(rng)
    plain, scaled = (quadc.Model(vehicle, scalar, scaled=on) for on in (False, True))
    start, command = random_state(rng, plain), 0.5 * vehicle.max_speed
    ends = [model.step(model.state(start), command, 0.002, 300) for model in (plain, scaled)]
    assert ends[0].vector.tolist() == ends[1].vector.tolist()


def test_without_compensation_bfloat16_never_falls_from_30_m(rp1):
    def height(scalar, compensated):
        model = quadc.Model(rp1, scalar, compensated=compensated)
        return model.step(model.rest().replace(position=(0, 0, 30)), OFF, 0.001, 2000).position[2]

    assert height("bfloat16", False) == 30
    assert height("bfloat16", True) == pytest.approx(30 - 2 * G, abs=0.1)
    assert height("posit16", True) == pytest.approx(30 - 2 * G, abs=0.01)


def test_compensation_survives_renormalising(rp1):
    """Each step's turn is a fiftieth of the spacing of bfloat16."""
    model = quadc.Model(rp1, "bfloat16", compensated=True, world=quadc.World(gravity=0))
    start = model.hover().replace(attitude=(0.8, 0, 0, 0.6), body_rates=(0, 0, 0.25))
    w, _, _, z = model.step(start, OFF, 0.001, steps=4000).attitude
    turned = 2 * (np.arctan2(z, w) - np.arctan2(start.attitude[3], start.attitude[0]))
    assert turned == pytest.approx(1, abs=0.02)


def test_fields_show_the_remainder_and_replace_clears_only_its_own(rp1):
    model = quadc.Model(rp1, "bfloat16", compensated=True)
    state = model.step(model.rest().replace(position=(0, 0, 30)), OFF, 0.001, steps=50)
    assert state.bits[2] == model.hover((0, 0, 30)).bits[2]
    assert 29.98 < state.position[2] < 29.99
    assert state.replace(velocity=(0, 0, 0)).position[2] == state.position[2]
    assert state.replace(position=state.position).position[2] == 30


@pytest.mark.parametrize("scalar", ["float64", "float32", "posit16", "bfloat16"])
def test_a_remainder_never_shows_a_rotor_past_its_limit(rp1, scalar):
    model = quadc.Model(rp1, scalar, compensated=True)
    limit = model.rest().replace(rotor_speeds=rp1.max_speed).rotor_speeds
    trace = model.rollout(model.hover(), np.full((1500, 4), 1e4), 0.001)
    assert (trace["rotor_speeds"] <= limit).all()


@pytest.mark.parametrize(
    ("scalar", "tolerance"), [("float32", 1e-5), ("posit16", 0.02), ("bfloat16", 0.1)]
)
def test_every_effect_is_right_in_scaled_units(rng, scalar, tolerance):
    vehicle = random_effects(rng, 6)
    wide, narrow = quadc.Model(vehicle), quadc.Model(vehicle, scalar)
    state = random_state(rng, narrow, height=0.1)
    commands = {
        "throttle": rng.uniform(0, 1, 6),
        "pulse": rng.uniform(1000, 2000, 6),
        "wrench": 2 * vehicle.hover_wrench,
    }
    for kind, command in commands.items():
        found = rates_by_name(narrow, state, command, kind=kind)
        for name, rate in rates_by_name(wide, wide.state(state), command, kind=kind).items():
            assert np.abs(found[name] - rate).max() <= tolerance * np.abs(rate).max(), (kind, name)
    currents = [model.electrics(model.state(state)).current for model in (wide, narrow)]
    assert currents[1] == pytest.approx(currents[0], rel=tolerance)


BASE_BITS = {
    "float64": 2810350162,
    "float32": 734256630,
    "posit16": 1738985398,
    "bfloat16": 4235761335,
}


@pytest.mark.parametrize("scalar", BASE_BITS)
def test_the_base_model_keeps_its_bits(scalar):
    """The CRC-32 of every scenario. Only a deliberate change of rounding order may alter one."""
    vehicle = quadc.load_vehicle("rp1", drag_linear=[0.1, 0.1, 0.2])
    keys = {"vehicle": vehicle, "scalar": scalar, "compensated": False}
    flown = [fly(load_scenario(name, keys)) for name in STUDY]
    flights = [np.column_stack([signals[field] for field in STATE]) for signals in flown]
    assert zlib.crc32(np.concatenate(flights).tobytes()) == BASE_BITS[scalar]


@pytest.mark.parametrize("scalar", ["posit16", "posit32", "float16", "bfloat16"])
def test_a_barely_turning_rotor_and_its_remainder_never_sum_below_zero(rp1, scalar):
    model = quadc.Model(rp1, scalar, compensated=True)
    flight = model.rollout(model.rest(), np.full((50, 4), 1e-30), 0.001)
    assert 0 <= flight["rotor_speeds"].min() <= flight["rotor_speeds"].max() < 0.01
