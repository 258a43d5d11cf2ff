"""Each library's function as NumPy: its value, and its gradients along a row of weights."""

import casadi as ca
import jax
import numpy as np
import torch


def with_torch(f, weights, *arrays):
    tensors = [torch.tensor(each, requires_grad=True) for each in arrays]
    result = f(*tensors)
    gradients = torch.autograd.grad(result, tensors, torch.tensor(weights, dtype=result.dtype))
    return result.detach().numpy(), [each.numpy() for each in gradients]


def with_jax(f, weights, *arrays):
    """Operation by operation, since XLA takes many seconds to compile a gradient."""
    with jax.enable_x64(arrays[0].dtype == float), jax.disable_jit():
        result, pull_back = jax.vjp(f, *arrays)
        return np.array(result), list(map(np.array, pull_back(weights.astype(result.dtype))))


def with_casadi(f, weights, *arrays):
    symbols = [ca.SX.sym("a", len(each)) for each in arrays]
    result = f(*symbols)
    outputs = [result, *(ca.gradient(ca.dot(weights, result), each) for each in symbols)]
    result, *gradients = (
        each.full().ravel() for each in ca.Function("g", symbols, outputs)(*arrays)
    )
    return result, gradients


LIBRARIES = {"torch": with_torch, "jax": with_jax, "casadi": with_casadi}
