"""A function as plain JAX operations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from quadc.compiler.evaluating import Primitives, evaluate
from quadc.compiler.function import Function
from quadc.support.errors import InputError


def build(function: Function) -> Callable[..., Any]:
    tape, dtype = function.folded_step(), function.scalar
    primitives = Primitives.like_numpy(jnp, float).with_a_flat_root()

    def stepped(x: Any, u: Any, p: Any) -> Any:
        batch = jnp.broadcast_shapes(x.shape[:-1], u.shape[:-1], p.shape[:-1])

        def entries(values: list[Any]) -> list[Any]:
            return [jnp.broadcast_to(jnp.asarray(each, dtype), batch) for each in values]

        varying = function.varying(list(jnp.moveaxis(p, -1, 0)), primitives)
        held = {
            "u": list(jnp.moveaxis(u, -1, 0)),
            "varying": [jnp.asarray(k, dtype) for k in varying],
        }

        def step(before: list[Any]) -> list[Any]:
            return entries(evaluate(tape, held | {"x": before}, primitives)["x"])

        # A gradient then keeps each step's state, and not its thousands of intermediate values.
        @partial(jax.checkpoint, prevent_cse=False)
        def turn(before: list[Any], is_due: Any) -> tuple[list[Any], None]:
            if function.steps > 1:
                return step(before), None
            return jax.lax.cond(is_due, step, list, before), None

        # XLA would unroll a loop of one step, fuse it with what surrounds it, and work it out again
        # for each entry of x. So that loop gets a second turn, which does nothing.
        turns = jnp.arange(max(function.steps, 2)) < function.steps
        after, _ = jax.lax.scan(turn, entries(list(jnp.moveaxis(x, -1, 0))), turns)
        return jnp.stack(after, axis=-1)

    traced = jax.jit(stepped)

    def quadc_function(x: Any, u: Any, p: Any = None) -> Any:
        widest = jax.dtypes.canonicalize_dtype("float64")
        if dtype == "float64" and widest != dtype:
            raise InputError(
                "the model is in float64, and JAX is not. Use Model(vehicle, 'float32'), or "
                "jax.config.update('jax_enable_x64', True)."
            )
        x, u = jnp.asarray(x, dtype), jnp.asarray(u, dtype)
        p = None if p is None else jnp.asarray(p, widest)
        function.check(x.shape, u.shape, None if p is None else p.shape)
        return traced(x, u, jnp.zeros(0, widest) if p is None else p)

    return quadc_function
