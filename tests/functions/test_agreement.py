"""The three functions against `Model`, `Batch`, `linearize` and finite differences."""

import casadi as ca
import numpy as np
import pytest

import quadc
from quadc.vehicle import bundled_multirotors, given_keys
from tests.functions.libraries import LIBRARIES
from tests.support import random_effects, random_state, slow

DT = 0.002
WINDY = quadc.World(wind=(3, -1, 0.5))
BUNDLED = [
    (library, name) if library == "casadi" or name == "hex_s550" else slow(library, name)
    for library in LIBRARIES
    for name in bundled_multirotors()
]


def assert_near(found, expected, tolerance):
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance, equal_nan=False)


def command_for(rng, vehicle, kind):
    shares = rng.uniform(0.3, 0.7, len(vehicle.rotors))
    direct = {
        "speed": shares * vehicle.max_speed,
        "throttle": shares,
        "pulse": 1000 + 1000 * shares,
    }
    return direct.get(
        kind, vehicle.hover_wrench + rng.normal(size=4) * (1 if kind == "rates" else 0.01)
    )


@pytest.mark.parametrize(("library", "name"), BUNDLED)
def test_every_bundled_vehicle(rng, library, name):
    """`linearize` leaves the delay out, so the gradients are those of the vehicle without it."""
    vehicle = quadc.load_vehicle(name)
    for each in dict.fromkeys([vehicle, quadc.load_vehicle(vehicle, command_delay=0)]):
        model, u = quadc.Model(each, world=WINDY), command_for(rng, each, "speed")
        state = model.step(random_state(rng, model), 0.9 * u, DT, 3)
        x, after = model.pack(state, DT), model.step(state, u, DT, 2)
        weights = rng.normal(size=len(x))
        found, gradients = LIBRARIES[library](model.function(library, DT, 2), weights, x, u)
        assert_near(found, model.pack(after, DT), 1e-12)
    for gradient, jacobian in zip(gradients, model.linearize(state, u, DT, 2), strict=True):
        assert_near(gradient, weights @ jacobian, 1e-10)


KEYS = ["mass", "inertia", "center_of_mass", "thrust_coefficient", "torque_coefficient"]
KEYS += ["motor_time_constant"]


def with_values(vehicle, values):
    """A batch of one."""
    keys = {key: value for key, value in values.items() if key != "wind"}
    world = quadc.World(wind=values.get("wind", (0, 0, 0)))
    batch = quadc.Batch(vehicle, 1, "float64", world=world)
    batch.set_parameters(**{key: np.array(value)[None] for key, value in keys.items()})
    return batch


def assert_takes_parameters(rng, library, vehicle, values, kind, steps=3):
    """The reference is a batch, whose constants C derives from the keys."""
    model, u = quadc.Model(vehicle), command_for(rng, vehicle, kind)
    start = random_state(rng, model, 0.3 if vehicle.ground_effect else None)
    start = start.replace(rotor_speeds=0.5 * vehicle.max_speed)
    x, size = model.pack(start, DT, kind=kind), len(start.vector)
    p = np.concatenate([np.ravel(value) for value in values.values()])
    weights = np.zeros(len(x))
    weights[:13] = rng.normal(size=13)

    def flown(p):
        parts = np.split(p, np.cumsum([np.size(value) for value in values.values()])[:-1])
        shaped = [
            part.reshape(np.shape(value))
            for part, value in zip(parts, values.values(), strict=True)
        ]
        batch = with_values(vehicle, dict(zip(values, shaped, strict=True)))
        batch.reset(start.vector)
        batch.step([u], DT, steps, kind=kind)
        return batch.vector[0]

    f = model.function(library, DT, steps, kind=kind, parameters=list(values))
    found, (_, _, gradient) = LIBRARIES[library](f, weights, x, u, p)
    assert_near(found[:size], flown(p), 1e-12)
    if library == "torch":
        np.testing.assert_array_equal(found[:size], flown(p))

    first = 0
    for key, value in values.items():
        value, direction = np.array(value, float), np.zeros(len(p))
        change = rng.uniform(0.5, 1, value.shape)
        change = change + change.T if key == "inertia" else change
        direction[first : (first := first + value.size)] = np.ravel(value * change)
        slope = weights[:size] @ (flown(p + 1e-5 * direction) - flown(p - 1e-5 * direction)) / 2e-5
        assert gradient @ direction == pytest.approx(slope, rel=1e-5, abs=3e-9), key


@pytest.mark.parametrize(("library", "name"), BUNDLED)
def test_parameters_of_every_bundled_vehicle(rng, library, name):
    vehicle = quadc.load_vehicle(name)
    values = {key: np.array(getattr(vehicle, key)) * rng.uniform(0.95, 1.05) for key in KEYS}
    values["center_of_mass"] = vehicle.arm_length * np.array([0.02, -0.03, 0.05])
    drags = rng.uniform(0.02, 0.1, (3, 3)) * vehicle.mass
    values |= {
        "drag_linear": drags[0],
        "drag_quadratic": drags[1],
        "rotor_drag": 1e-4 * drags[2, :2],
    }
    assert_takes_parameters(rng, library, vehicle, values | {"wind": (2, 1, -1)}, "speed", 8)


@pytest.mark.parametrize("kind", ["speed", "throttle", "pulse", "wrench", "rates"])
def test_every_effect_kind_and_key_of_a_lopsided_vehicle(rng, kind):
    vehicle = random_effects(
        rng, 5, command_delay=2 * DT, inertia="estimate", frame="frd", flapping=0
    )
    own = ["thrust_curve", "torque_curve", "max_thrust", "motor_time_constant", "motor_kv"]
    own += ["motor_time_constant_down", "motor_resistance", "rotor_inertia", "rotor_drag"]
    own += ["flapping", "translational_lift", "rotor_radius", "position", "axis"]
    entries = [
        entry | {"axis": np.multiply(entry["axis"], -1)} for entry in given_keys(vehicle)["rotors"]
    ]
    vehicle = quadc.load_vehicle(vehicle, rotors=entries)
    values = {key: [entry[key] for entry in entries] for key in own}
    shared = ["mass", "center_of_mass", "battery_resistance", "battery_capacity", "avionics_power"]
    values |= {key: given_keys(vehicle)[key] for key in (*shared, "pulse_band")}
    values = {key: np.multiply(value, rng.uniform(1, 1.02)) for key, value in values.items()}
    assert_takes_parameters(rng, "casadi", vehicle, values | {"gravity": 9.7}, kind, 5)


@pytest.mark.parametrize("library", ["torch", slow("jax"), "casadi"])
def test_the_rate_loop_and_a_full_inertia(rng, library):
    inertia = np.array([[10, 1, 0.5], [1, 11, -1], [0.5, -1, 18]]) * 1e-3
    vehicle = quadc.load_vehicle("rp1", inertia=inertia, command_delay=DT)
    values = {"inertia": 1.1 * inertia, "arm_length": 0.2, "motor_time_constant": 0.04}
    assert_takes_parameters(rng, library, vehicle, values, "rates", 4)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("kind", ["throttle", slow("wrench")])
def test_the_derivative(rng, library, kind):
    model = quadc.Model(quadc.load_vehicle("racer_5in", command_delay=0.01), world=WINDY)
    state, u = random_state(rng, model), command_for(rng, model.vehicle, kind)
    weights, f = rng.normal(size=18), model.function(library, kind=kind)
    found, gradients = LIBRARIES[library](f, weights, model.pack(state), u)
    assert_near(found, model.derivative(state, u, kind=kind), 1e-11)
    for gradient, jacobian in zip(gradients, model.linearize(state, u, kind=kind), strict=True):
        assert_near(gradient, weights @ jacobian, 1e-10)


@pytest.mark.parametrize("kind", ["throttle", "wrench", "rates"])
@pytest.mark.parametrize("library", [slow("torch"), slow("jax"), "casadi"])
def test_gradients_are_finite_where_the_model_is_not_smooth(rng, library, kind):
    vehicle = quadc.load_vehicle("freestyle_5in", ground_effect=True, translational_lift=1e-3)
    model = quadc.Model(vehicle, "float64" if library == "casadi" else "float32")
    hover, rest = model.hover(), model.rest()
    states = [
        hover,
        rest,
        hover.replace(rotor_speeds=[0] * 4),
        hover.replace(rotor_speeds=vehicle.max_speed),
    ]
    states += [
        hover.replace(energy_used=2 * vehicle.battery_capacity),
        rest.replace(velocity=(0, 0, -3)),
    ]
    commands = [
        [0] * 4,
        [1] * 4,
        [-1, 2, 0, 1],
        vehicle.hover_wrench,
        [1e3, 1e3, 0, 0],
        [0, 0, 0, 1e3],
    ]
    x = model.pack([state for state in states for _ in commands], DT, kind=kind)
    u, p = np.array(commands * len(states), x.dtype), np.array([vehicle.mass, 0, 0, 0], x.dtype)
    f = model.function(library, DT, 2, kind=kind, parameters=["mass", "wind"])
    if library == "casadi":
        symbols = f.sx_in()
        slopes = ca.Function(
            "g", symbols, [ca.gradient(ca.sum1(f(*symbols)), ca.vertcat(*symbols))]
        )
        gradients = [slopes(x.T, u.T, p).full()]
    else:
        _, gradients = LIBRARIES[library](f, np.ones(x.shape), x, u, p)
    assert all(np.isfinite(each).all() and each.any() for each in gradients)


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_ground_stops_it(rp1, library):
    model, u = quadc.Model(rp1), np.zeros(4)
    state = model.hover((1, 2, 0.001)).replace(velocity=(1, 0, -2))
    found, (by_x, _) = LIBRARIES[library](model.function(library, DT), np.ones(18), state.vector, u)
    assert_near(found, model.step(state, u, DT).vector, 1e-12)
    assert found[2] == 0
    assert_near(by_x, model.linearize(state, u, DT)[0].sum(axis=0), 1e-10)


def slopes_by(library, vehicle, state, key, value, **options):
    model = quadc.Model(vehicle)
    f, u = model.function(library, parameters=[key], **options), vehicle.hover_speed
    return LIBRARIES[library](f, np.ones(len(state.vector)), state.vector, u, np.array(value))[1][2]


@pytest.mark.parametrize("frame", ["flu", "unity"])
@pytest.mark.parametrize("key", ["center_of_mass", "drag_linear", "drag_quadratic"])
def test_a_gradient_at_zero_is_that_of_small_values(rng, key, frame):
    """Zero is where a fit starts, and where the model leaves terms out."""
    vehicle = quadc.load_vehicle("octo_x8", inertia="estimate", frame=frame)
    vehicle = quadc.load_vehicle(vehicle, center_of_mass=(0, 0, 0.05))
    state = random_state(rng, quadc.Model(vehicle))
    start = [0, 0, 0.05 * (key == "center_of_mass")]

    def total(values):
        changed = quadc.load_vehicle(vehicle, **{key: values})
        return quadc.Model(changed).derivative(state, vehicle.hover_speed).sum()

    expected = [(total(start + step) - total(start)) / 1e-6 for step in 1e-6 * np.eye(3)]
    assert_near(slopes_by("casadi", vehicle, state, key, start), expected, 1e-3)


def test_the_mixer_follows_values_far_from_the_vehicles(rng, rp1):
    """Rotors stop lifting, and a pusher turns up until it takes part."""
    entries = [{"position": rotor.position, "spin": rotor.spin} for rotor in rp1.rotors]
    entries.append({"position": (-0.2, 0, 0), "spin": "cw", "axis": (1, 0, 0)})
    vehicle, u = quadc.load_vehicle(rp1, rotors=entries), [9.8, 0.05, 0.05, 0.005]
    f = quadc.Model(vehicle).function(
        "casadi", kind="wrench", parameters=["center_of_mass", "axis"]
    )
    state = quadc.Model(vehicle).hover()
    for _ in range(60):
        center = rng.uniform(-0.1, 0.1, 3)
        leans = rng.normal(0, 0.01, (4, 2))  # too little to cost the four their hold on yaw
        axes = [*([*lean, 1] for lean in leans), [1, 0, rng.uniform(0, 0.5)]]
        rotors = [entry | {"axis": axis} for entry, axis in zip(entries, axes, strict=True)]
        model = quadc.Model(quadc.load_vehicle(vehicle, center_of_mass=center, rotors=rotors))
        found = f(state.vector, u, [*center, *np.ravel(axes)]).full().ravel()
        assert_near(found, model.derivative(state, u, kind="wrench"), 1e-10)
