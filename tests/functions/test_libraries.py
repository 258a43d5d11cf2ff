"""What is particular to each library."""

import pickle

import casadi as ca
import jax
import numpy as np
import pytest
import torch

import quadc
from quadc import InputError
from tests.support import random_state, slow

DT = 0.002


@pytest.fixture(scope="module")
def dragged():
    return quadc.load_vehicle("rp1", drag_linear=0.1)


@pytest.mark.parametrize(
    ("name", "scalar", "compensated", "kind"),
    [
        ("rp1", "float32", None, "speed"),
        ("crazyflie_measured", "float32", True, "rates"),
        slow("whoop", "float32", False, "wrench"),
        slow("octo_x8", "float64", None, "rates"),
    ],
)
def test_torch_has_a_batchs_bits(rng, name, scalar, compensated, kind):
    vehicle, count = quadc.load_vehicle(name), 37
    options = {"compensated": compensated, "world": quadc.World(wind=(1, 2, 0))}
    model, batch = (
        quadc.Model(vehicle, scalar, **options),
        quadc.Batch(vehicle, count, scalar, **options),
    )
    masses = vehicle.mass * rng.uniform(0.8, 1.2, (count, 1))
    batch.set_parameters(mass=masses[:, 0])
    states = [random_state(rng, model, rng.choice([0, 0.01, 5])) for _ in range(count)]
    batch.reset(states)
    f, x = (
        model.function("torch", DT, 7, kind=kind, parameters=["mass"]),
        model.pack(states, DT, kind=kind),
    )
    for _ in range(3):
        u = (
            vehicle.hover_speed if kind == "speed" else vehicle.hover_wrench + 0.001
        ) * rng.uniform(0, 2, (count, 4))
        batch.step(u, DT, 7, kind=kind)
        x = f(x, u, masses)
    expected = model.pack([batch.state(i) for i in range(count)], DT)
    assert x.numpy()[:, : expected.shape[1]].tobytes() == expected.tobytes()


def test_gradcheck_with_every_way_to_broadcast(rng, dragged):
    model = quadc.Model(dragged)
    f = model.function("torch", DT, 3, parameters=["mass", "wind"])
    x = model.pack([random_state(rng, model) for _ in range(2)], DT)
    u, p = dragged.hover_speed * rng.uniform(0.9, 1.1, (3, 1, 4)), np.array([1.1, 1, 2, 3])
    for arrays in ((x, u, p), (x[0], u[0, 0], np.tile(p, (2, 1)))):
        tensors = [torch.tensor(each, requires_grad=True) for each in arrays]
        assert torch.autograd.gradcheck(f, tensors)


def test_torch_takes_any_layout_and_any_number_of_threads(rng, dragged):
    model, count = quadc.Model(dragged), 5003
    f = pickle.loads(pickle.dumps(model.function("torch", DT, 20, parameters=["mass", "wind"])))
    x = torch.tensor(model.pack(model.hover(), DT)).repeat(count, 1)
    u, p = torch.tensor(1500 + 100 * rng.normal(size=(count, 4))), torch.tensor([1.0, 1, 2, 3])

    def gradient(threads, x, u):
        torch.set_num_threads(threads)
        return torch.autograd.grad(f(x, u.requires_grad_(), p).square().sum(), u)[0]

    wide = torch.zeros(count, 9, dtype=u.dtype)
    wide[:, 2:6] = u
    expected = gradient(1, x, u.clone())
    assert torch.equal(gradient(3, x.T.contiguous().T, wide[:, 2:6]), expected)
    assert torch.equal(gradient(1, x[0], u.T.contiguous().T), expected)
    assert f(x[:0], u[:0], p).shape == (0, 18)


def test_torch_keeps_only_its_inputs_and_refuses_what_it_cannot_do(dragged):
    model = quadc.Model(dragged)
    f, saved = model.function("torch", DT, 500, parameters=["mass", "wind"]), []
    x, u = (
        torch.tensor(model.pack(model.hover(), DT)),
        torch.tensor(dragged.hover_speed, requires_grad=True),
    )
    with torch.autograd.graph.saved_tensors_hooks(
        lambda t: saved.append(t.numel()) or t, lambda t: t
    ):
        height = f(x, u, [1, 0, 0, 0])[2]
    assert sum(saved) < 50
    (slope,) = torch.autograd.grad(height, u, create_graph=True)
    with pytest.raises(InputError, match="first derivatives only"):
        slope.sum().backward()
    with pytest.raises(InputError, match="x is on meta, and this function runs on the CPU"):
        f(x.to("meta"), u, [1, 0, 0, 0])


def test_torch_names_what_is_no_array(dragged):
    model = quadc.Model(dragged)
    f, u = model.function("torch", DT, parameters=["mass", "wind"]), dragged.hover_speed
    with pytest.raises(InputError, match=r"model.pack makes from a State"):
        f(model.hover(), u, [1, 0, 0, 0])
    with pytest.raises(InputError, match="p is a list of tensors"):
        f(model.hover().vector, u, [torch.ones((), requires_grad=True), 0, 0, 0])


def test_torch_says_that_it_needs_a_compiler(monkeypatch, tmp_path, model):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("quadc.compiler.backends.on_lanes.compilers", list)
    with pytest.raises(InputError, match="compiled when it is made, but there is no C compiler"):
        model.function("torch")


@pytest.mark.slow
def test_jax_transforms_it(rng, dragged):
    model = quadc.Model(dragged, "float32")
    f, g = (model.function(each, DT, parameters=["mass"]) for each in ("jax", "torch"))
    x, p = model.pack(model.hover(), DT), np.array([1.1], np.float32)
    commands = (dragged.hover_speed * rng.uniform(0.9, 1.2, (3, 20, 4))).astype(np.float32)

    def height(commands, p):
        return jax.lax.scan(lambda x, u: (f(x, u, p), None), x, commands)[0][2]

    slopes = jax.jit(jax.vmap(jax.grad(height), (0, None)))(commands, p)
    tensor, state = torch.tensor(commands, requires_grad=True), x
    for u in tensor.unbind(1):
        state = g(state, u, p)
    np.testing.assert_allclose(
        slopes, torch.autograd.grad(state[:, 2].sum(), tensor)[0], rtol=1e-4, atol=1e-14
    )


def test_jax_does_not_fly_float64_in_float32(model):
    with pytest.raises(InputError, match="jax_enable_x64"):
        model.function("jax", DT)(model.hover().vector, [0] * 4)


def test_casadi_takes_long_steps_where_they_are_stable(rp1, model):
    longest, u = 2 * rp1.motor_time_constant, 1.2 * rp1.hover_speed
    f, x = model.function("casadi", longest), model.pack(model.hover(), longest)
    assert f.is_a("SXFunction")
    for _ in range(count := round(1 / longest)):
        x = f(x, u)
    expected = model.step(model.hover(), u, longest / 100, 100 * count).vector
    np.testing.assert_allclose(x.full().ravel(), expected, rtol=0.02, atol=1e-9)
    with pytest.raises(InputError, match="Longer steps would be unstable"):
        model.function("casadi", 1.01 * longest)


def test_dt_as_a_parameter(rng, model):
    state, u = random_state(rng, model), model.vehicle.hover_speed
    f, dt = model.function("casadi", DT, 4, parameters=["dt"]), ca.SX.sym("dt")
    np.testing.assert_allclose(
        f(state.vector, u, 0.007).full().ravel(), model.step(state, u, 0.007, 4).vector, atol=1e-12
    )
    rate = ca.Function("rate", [dt], [ca.jacobian(f(state.vector, u, dt), dt)])(0)
    np.testing.assert_allclose(rate.full().ravel(), 4 * model.derivative(state, u), atol=1e-9)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda f, x: f(x, [0] * 4), r"called as f\(x, u, p\), with 1 for mass in p"),
        (lambda f, x: f(x[:18], [0] * 4, [1]), r"x must have 22 numbers .*model.pack"),
        (lambda f, x: f(x, [0] * 3, [1]), "u must have 4 numbers"),
        (lambda f, x: f(x, [0] * 4, [1, 1.1, 1.2]), "p must have 1 numbers on its last axis"),
        (lambda f, x: f(np.tile(x, (2, 1)), np.zeros((3, 4)), [1]), "do not broadcast"),
    ],
)
@pytest.mark.parametrize("library", ["torch", "jax"])
def test_wrong_shapes(rp1, library, call, words):
    model = quadc.Model(rp1, "float32", world=quadc.World(wind=(1, 2, 0)))
    f = model.function(library, DT, parameters=["mass"])
    with pytest.raises(InputError, match=words):
        call(f, model.pack(model.hover(), DT))
