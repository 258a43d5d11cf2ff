"""`set_parameters` gives what `load_vehicle` would, one vehicle at a time."""

import numpy as np
import pytest

import quadc
from quadc import InputError
from quadc.vehicle import VehicleFile, given_keys
from quadc.vehicle.variation import _shapes
from tests.support import SCALARS, random_effects, random_state

COUNT = 5
PULSES = {"pulse_band": (1000, 2000), "pulse_speed": (1.5, -1000), "max_thrust": None}
PULSES |= {"pulse_thrust": (4e-6, -5e-3, 1.5), "pulse_torque": (6e-8, -7e-5, 0.02)}
BASES = {
    "racer": lambda: quadc.load_vehicle("freestyle_5in", ducted=True, center_of_mass=(0.01, 0, 0)),
    "coaxial": lambda: quadc.load_vehicle("octo_x8", rotor_radius=None, inertia="estimate"),
    "measured": lambda: quadc.load_vehicle("crazyflie_measured", battery_sag=0.1, flapping=1e-7),
    "pulses": lambda: quadc.load_vehicle("rp1", **PULSES, gravity=9.7, ground_z=-1),
    "unity": lambda: quadc.load_vehicle(
        "hex_s550",
        frame="unity",
        inertia=[[0.025, 1e-3, 2e-3], [1e-3, 0.045, 3e-3], [2e-3, 3e-3, 0.03]],
        center_of_mass=(0.01, 0.02, 0.03),
        drag_quadratic=(0.01, 0.02, 0.03),
        thrust_curve=(1e-5, 1e-4, -0.01),
        torque_curve=(2e-7, 1e-6, 0),
    ),
}


def parameters_of(batch):
    return batch._storage.roster.parameters(np.arange(len(batch)), {})


def assert_holds(batch, vehicles):
    np.testing.assert_array_equal(parameters_of(batch), [each._parameters for each in vehicles])


def assert_flies_as(rng, batch, vehicles, scalar="float32", kind="speed", **options):
    other = quadc.Batch(vehicles, scalar=scalar, **options)
    starts = [random_state(rng, quadc.Model(each, scalar, **options)) for each in vehicles]
    commands = [v.hover_speed if kind == "speed" else v.hover_wrench + 0.01 for v in vehicles]
    for each in (batch, other):
        each.reset(starts)
        each.step(commands, 0.001, 30, kind=kind)
    assert [batch.state(i) for i in range(len(batch))] == [
        other.state(i) for i in range(len(batch))
    ]


@pytest.mark.parametrize("name", BASES)
def test_every_numeric_key_of_a_file(rng, name):
    base, drawn = BASES[name](), {}
    for key, value in given_keys(base).items():
        if key in _shapes() and value != "estimate":
            drawn[key] = np.multiply.outer(rng.uniform(0.98, 1, COUNT), value)
    if "battery_cells" in drawn:
        drawn["battery_cells"] = rng.integers(4, 7, COUNT)
    for keys in (*({key: values} for key, values in drawn.items()), drawn):
        batch = quadc.Batch(base, COUNT)
        batch.reset(quadc.Model(base).hover().vector)
        batch.set_parameters(**keys)
        vehicles = [
            quadc.load_vehicle(base, **{k: x[i] for k, x in keys.items()}) for i in range(COUNT)
        ]
        assert_holds(batch, vehicles)
    assert_flies_as(rng, batch, vehicles)


def test_only_words_and_flags_are_no_numbers():
    assert VehicleFile.model_fields.keys() - _shapes().keys() == {
        *("format", "name", "fitted_from", "layout", "rotors", "wings", "frame", "envelope"),
        *("ducted", "air_mode", "ground_effect", "reversed_spins", "propeller_table"),
    }


@pytest.mark.parametrize("scalar", SCALARS)
@pytest.mark.parametrize("kind", ["speed", "wrench", "rates"])
def test_changes_add_up_in_a_mixed_batch(rng, scalar, kind):
    names = ["rp1", "racing_250", "rp1", "dji_mini", "racing_250"]
    vehicles = [quadc.load_vehicle(name) for name in names]
    options = {"compensated": True, "world": quadc.World(gravity=9.7)}
    batch = quadc.Batch(vehicles, scalar=scalar, **options)
    if kind == "rates":
        batch.step(np.zeros((COUNT, 4)), 0.001, kind=kind)
    for keys in (
        {"mass": rng.uniform(0.3, 0.4, COUNT), "drag_linear": rng.uniform(0, 0.1, COUNT)},
        {"thrust_curve": [(2e-6, 1e-4, 0)] * COUNT, "command_delay": rng.uniform(0, 0.01, COUNT)},
        {
            "thrust_coefficient": rng.uniform(2e-6, 3e-6, COUNT),
            "rotor_drag": [(1e-5, 2e-5)] * COUNT,
        },
        {"drag_linear": rng.uniform(0, 0.1, (COUNT, 3))},
    ):
        mask = rng.permutation([True, True, True, False, False])
        batch.set_parameters(mask, **{key: np.array(x)[mask] for key, x in keys.items()})
        for i in np.flatnonzero(mask):
            vehicles[i] = quadc.load_vehicle(vehicles[i], **{key: x[i] for key, x in keys.items()})
        assert_holds(batch, vehicles)
    batch.set_vehicles(quadc.load_vehicle("rp1"), mask=np.arange(COUNT) == 1)
    vehicles[1] = quadc.load_vehicle("rp1")
    assert_flies_as(rng, batch, vehicles, scalar, kind, **options)


def test_a_value_for_each_rotor(rng, rp1):
    lags = rng.uniform(0.02, 0.04, (COUNT, 4))
    for base in (rp1, listed := random_effects(rng, 4)):
        batch = quadc.Batch(base, COUNT)
        batch.set_parameters(motor_time_constant=lags)
        entries = given_keys(base).get("rotors") or [
            {"position": r.position, "spin": r.spin} for r in base.rotors
        ]
        vehicles = [
            quadc.load_vehicle(
                base,
                rotors=[e | {"motor_time_constant": x} for e, x in zip(entries, row, strict=True)],
            )
            for row in lags
        ]
        assert_holds(batch, vehicles)
    with pytest.raises(
        InputError, match="a motor_time_constant of their own, so give one for each"
    ):
        quadc.Batch(listed, COUNT).set_parameters(motor_time_constant=0.03)


@pytest.mark.parametrize("name", ["unity", "coaxial", "listed"])
def test_each_rotors_position_and_axis(rng, name):
    base = BASES.get(name, lambda: random_effects(rng, 4, inertia="estimate"))()
    base = quadc.load_vehicle(base, coaxial_spacing=None, coaxial_efficiency=None)
    places, axes = rng.normal(0, 0.3, (2, COUNT, len(base.rotors), 3))
    batch = quadc.Batch(base, COUNT)
    batch.set_parameters(position=places, axis=axes)
    entries = given_keys(base).get("rotors") or [{"spin": rotor.spin} for rotor in base.rotors]
    rotors = [
        [
            entry | {"position": at, "axis": axis}
            for entry, at, axis in zip(entries, *own, strict=True)
        ]
        for own in zip(places, axes, strict=True)
    ]
    assert_holds(batch, [quadc.load_vehicle(base, rotors=each) for each in rotors])


def test_what_could_mean_two_things_is_refused(rng):
    with pytest.raises(InputError, match="lists its rotors, so it has no arm_length"):
        quadc.Batch(random_effects(rng, 4), 2).set_parameters(arm_length=0.2)
    octo = quadc.load_vehicle("octo_x8")
    batch, own = quadc.Batch(octo, 2), [[rotor.max_thrust for rotor in octo.rotors]]
    with pytest.raises(InputError, match="before or after its coaxial_efficiency"):
        batch.set_parameters(max_thrust=own)
    coefficients = [[rotor.thrust_coefficient for rotor in octo.rotors]]
    batch.set_parameters(max_thrust=own, thrust_coefficient=coefficients, coaxial_efficiency=1)
    assert_holds(batch, [octo] * 2)


def test_a_vehicle_that_limits_dt_is_named(rp1):
    batch = quadc.Batch(rp1, COUNT)
    batch.set_parameters(drag_linear=among(0, 1e4))
    with pytest.raises(InputError, match="s for vehicle 3"):
        batch.step(np.zeros((COUNT, 4)), 0.001)


def test_a_heavier_vehicle_sinks_as_newton_says(rp1, model):
    batch, masses = quadc.Batch(rp1, 3, "float64"), np.array([1, 1.25, 2])
    batch.reset(model.hover((0, 0, 100)))
    batch.set_parameters(mass=masses)
    batch.step([rp1.hover_speed] * 3, 0.001, 1000)
    np.testing.assert_allclose(batch.velocity[:, 2], rp1.gravity * (1 / masses - 1), atol=1e-9)


def test_states_stay_but_a_rotor_keeps_to_its_limit(rp1, model):
    batch = quadc.Batch(rp1, 2, "float64")
    batch.reset(model.hover())
    batch.set_parameters(max_thrust=[1, 9])
    slower = quadc.load_vehicle(rp1, max_thrust=1).max_speed
    np.testing.assert_array_equal(batch.rotor_speeds, [slower, rp1.hover_speed])
    with pytest.raises(InputError, match=r"invalid state for vehicle 0.*rotor"):
        batch.reset(model.hover())


def among(good, bad):
    return [good, good, good, bad, good]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"mass": among(1, 0)}, "vehicle 3: mass must be above 0"),
        ({"mass": among(1, np.nan)}, "vehicle 3: mass must be a finite"),
        (
            {"inertia": among((1, 1, 1), (1, 1, 3))},
            r"vehicle 3: inertia \[1.0, 1.0, 3.0\] is impossible",
        ),
        ({"battery_sag": among(0, 1)}, "vehicle 3: battery_sag must be"),
        ({"command_delay": among(0, 1.5)}, "vehicle 3: command_delay must be"),
        ({"pulse_band": [(1, 2), (1, 9), (7, 9), (5, 4), (1, 2)]}, "vehicle 3: pulse_band must"),
        (
            {"motor_time_constant": among([0.1] * 4, [0.1, 0.1, -1, 0.1])},
            "vehicle 3: motor_time_constant",
        ),
        ({"motor_resistance": among(0, 0.1)}, "vehicle 3: .*needs 'motor_kv'"),
        (
            {"battery_cells": [1, 2, 3, 3.5, 4], "battery_mah": 1e3, "power_coefficient": 1e-9},
            "vehicle 3: battery_cells",
        ),
        ({"thrust_coefficient": 1e-6, "thrust_curve": [(1e-6, 0, 0)]}, "would do nothing"),
        ({"mass": among(1, 1e-60)}, "vehicle 3 is out of float32's range"),
        ({"ground_z": among(0, 5)}, "vehicle 3 would be below the ground_z"),
        ({"axis": among([(0, 0, 1)] * 4, [(0, 0, 0)] * 4)}, "vehicle 3: axis must be a direction"),
        ({"mas": 1}, "unknown key 'mas'. Did you mean 'mass'"),
        ({"layout": 1}, "'layout' is not a quantity"),
        ({"mass": "heavy"}, "mass must hold only real numbers"),
        ({"mass": [1, 2]}, "mass, whose first axis is the vehicles, must have 5 entries, got 2"),
        ({"inertia": (1, 1, 1)}, r"inertia must have the shape \(vehicles, 3\) or"),
    ],
)
def test_a_bad_value_is_named_and_nothing_changes(rng, rp1, keys, words):
    batch = quadc.Batch(rp1, COUNT)
    with pytest.raises(InputError, match=words):
        batch.set_parameters(**{"drag_linear": 0.3} | keys)
    assert_holds(batch, [rp1] * COUNT)
    assert_flies_as(rng, batch, [rp1] * COUNT)
