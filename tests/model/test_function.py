"""What `Model.function` and `Model.pack` take and refuse."""

import numpy as np
import pytest

import quadc
from quadc import InputError


def test_pack_has_the_remainders_the_queue_and_the_loop(rp1):
    model = quadc.Model(quadc.load_vehicle(rp1, command_delay=0.003), "float32")
    state = model.step(model.hover(), [1000] * 4, 0.001)
    x = model.pack(state, 0.001, kind="rates")
    assert x.dtype == np.float32
    np.testing.assert_array_equal(x[:18], state.vector)
    np.testing.assert_array_equal(x[22:34], [1000] * 4 + [*model.hover().rotor_speeds] * 2)
    assert len(x) > 34
    assert not x[34:].any()
    np.testing.assert_array_equal(model.pack([state, state]), [state.vector] * 2)


def test_the_rate_loop_and_the_parameters_are_recorded(rp1):
    """Under the sanitizers too, which the other libraries' tests do not run under."""
    model, batch = quadc.Model(rp1), quadc.Batch(quadc.load_vehicle(rp1, mass=1.3), 1, "float64")
    f = model.function("casadi", 0.002, 5, kind="rates", parameters=["mass"])
    batch.reset(model.hover())
    batch.step([[12, 1, 2, 3]], 0.002, 5, kind="rates")
    found = f(model.pack(model.hover(), 0.002, kind="rates"), [12, 1, 2, 3], 1.3)
    np.testing.assert_allclose(found.full().ravel()[:18], batch.vector[0], rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize(
    ("keys", "options", "words"),
    [
        ({}, {"library": "numpy"}, "unknown library 'numpy'"),
        ({}, {"dt": None, "steps": 2}, "steps goes only with dt"),
        ({}, {"dt": None, "kind": "rates"}, "needs a dt"),
        ({}, {"dt": 0.03, "kind": "rates"}, "50 Hz or more"),
        ({}, {"kind": "pulse"}, "takes no pulse widths"),
        ({}, {"parameters": "mass"}, "must be a list of keys"),
        ({}, {"parameters": ["mass", "mass"]}, "has 'mass' twice"),
        ({}, {"parameters": ["mas"]}, "Did you mean 'mass'"),
        ({}, {"parameters": ["layout"]}, "not a quantity"),
        ({}, {"parameters": ["command_delay"]}, "sets how many commands wait"),
        ({}, {"parameters": ["motor_kv"]}, "has no motor_kv to vary"),
        ({"command_delay": 0.01}, {"parameters": ["dt"]}, "only of a step with no command_delay"),
        ({"inertia": "estimate", "rotor_radius": None}, {"parameters": ["arm_length"]}, "guessed"),
    ],
)
def test_refusals(rp1, keys, options, words):
    model = quadc.Model(quadc.load_vehicle(rp1, **keys))
    with pytest.raises(InputError, match=words):
        model.function(**{"library": "casadi", "dt": 0.001} | options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"scalar": "posit16"}, "float32 or float64, and this model is in posit16"),
        ({"scalar": "float32"}, "CasADi works in float64"),
        ({"world": quadc.World(boxes=[quadc.Box((0, 0, 0), (1, 1, 1))])}, "this world's boxes:"),
        (
            {"world": quadc.World(turbulence=quadc.Turbulence(1), contact="impulse")},
            "turbulence or impulse contact",
        ),
        (
            {"world": quadc.World(gravity=3)},
            "gravity cannot be a parameter, since the world sets it",
        ),
    ],
)
def test_models_that_a_tape_cannot_hold(rp1, options, words):
    with pytest.raises(InputError, match=words):
        quadc.Model(rp1, **options).function("casadi", 0.001, parameters=["gravity"])


def test_pack_takes_only_its_own_states(rp1, model):
    with pytest.raises(InputError, match=r"model.state\(vector\) makes one"):
        model.pack(model.hover().vector)
    with pytest.raises(InputError, match="the state is float32"):
        model.pack(quadc.Model(rp1, "float32").hover())
