"""Gradients in PyTorch, beside the batch's own step, quadc's JAX function and Crazyflow's."""

import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from typing import Any

import numpy as np

from benchmarks.peers.contenders import BATCH_SIZE, DT, flying_command, flying_start, in_batch
from benchmarks.results import Contender, Result, best_times
from quadc import Model, Vehicle, load_vehicle

SECONDS = 6
STEPS = 10


def _arrays(model: Model) -> list[Any]:
    rows = model.pack(flying_start(model), DT), flying_command(model.vehicle)
    return [np.tile(row, (BATCH_SIZE, 1)).astype(np.float32) for row in rows]


def _counted(run: Callable[[], object], before: Callable[[], None] = lambda: None) -> Contender:
    def counted() -> int:
        run()
        return STEPS * BATCH_SIZE

    return Contender(counted, before)


def _torch(model: Model, threads: int, parameters: tuple[str, ...] = ()) -> Contender:
    import torch

    f = model.function("torch", DT, STEPS, parameters=parameters)
    given = _arrays(model) + [np.ones((BATCH_SIZE, 1), np.float32)] * len(parameters)
    inputs = [torch.tensor(each, requires_grad=True) for each in given]
    weights = torch.ones_like(inputs[0])
    return _counted(
        lambda: torch.autograd.grad(f(*inputs), inputs, weights),
        before=lambda: torch.set_num_threads(threads),
    )


def _jax_gradient(model: Model) -> Any:
    import jax

    f = model.function("jax", DT, STEPS)
    return jax.jit(jax.value_and_grad(lambda x, u: f(x, u).sum(), argnums=(0, 1)))


def _jax(model: Model) -> Contender:
    import jax

    gradient, arrays = _jax_gradient(model), jax.device_put(_arrays(model))
    return _counted(lambda: jax.block_until_ready(gradient(*arrays)))


def _crazyflow() -> Contender:
    import crazyflow
    import jax
    from crazyflow.sim.functional import rotor_vel_control

    sim = crazyflow.Sim(BATCH_SIZE, control="rotor_vel", integrator="rk4", freq=round(1 / DT))
    step, commands = sim.build_step_fn(), jax.numpy.full((BATCH_SIZE, 1, 4), 20_000.0)  # rpm

    def total(states: Any, commands: Any, data: Any) -> Any:
        end = step(rotor_vel_control(data.replace(states=states), commands), STEPS).states
        return sum(each.sum() for each in jax.tree.leaves(end))

    gradient = jax.jit(jax.value_and_grad(total, argnums=(0, 1)))
    return _counted(lambda: jax.block_until_ready(gradient(sim.data.states, commands, sim.data)))


def _compile_time(function: Any, model: Model) -> float:
    start = time.perf_counter()
    function.lower(*_arrays(model)).compile()
    return time.perf_counter() - start


def _measured(vehicle: Vehicle) -> list[Result]:
    os.environ["SCIPY_ARRAY_API"] = "1"  # Crazyflow needs it before anything imports SciPy
    import jax

    model, cores = Model(vehicle, "float32"), os.cpu_count() or 1
    contenders = {"batch": in_batch(vehicle, calls=2, steps=STEPS), "torch": _torch(model, 1)}
    contenders |= {"mass": _torch(model, 1, ("mass",)), "threads": _torch(model, cores)}
    contenders |= {"jax": _jax(model)} | (
        {"crazyflow": _crazyflow()} if find_spec("crazyflow") else {}
    )
    times = best_times(contenders, SECONDS)
    racer = Model(load_vehicle("freestyle_5in"), "float32")

    def ratio(name: str, top: str, bottom: str, **limit: float) -> Result:
        detail = f"{times[top] * 1e9:,.0f} ns / {times[bottom] * 1e9:,.1f} ns"
        return Result(name, times[top] / times[bottom], detail, **limit)

    peers = {"jax": ("quadc's JAX function", 2), "crazyflow": ("Crazyflow's RK4", 5)}
    return [
        ratio("PyTorch, forward and backward: time over Batch.step's", "torch", "batch", at_most=8),
        ratio("the same, by each vehicle's mass too", "mass", "batch"),
        *(
            ratio(f"the same on {cores} cores: rate over {words}", peer, "threads", at_least=least)
            for peer, (words, least) in peers.items()
            if peer in times
        ),
        Result(
            "JAX: seconds to compile freestyle_5in",
            _compile_time(jax.jit(racer.function("jax", DT, STEPS)), racer),
            at_most=10,
        ),
        Result("the same with its gradient", _compile_time(_jax_gradient(racer), racer)),
    ]


def measure(vehicle: Vehicle) -> list[Result]:
    """In a process of its own, which these libraries fill with threads."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, vehicle).result()
