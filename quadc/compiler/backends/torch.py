"""A function for PyTorch's autograd, whose two passes run in C."""

import math
from typing import Any

import numpy as np
import torch

from quadc.compiler.backends.lanes import Passes
from quadc.compiler.function import Function
from quadc.compiler.graph import Node, Tape
from quadc.support import arguments
from quadc.support.errors import InputError


class _Autograd(torch.autograd.Function):  # type: ignore[misc]
    """Each tensor has a row for each vehicle. Only the inputs are kept for the backward pass."""

    @staticmethod
    def forward(context: Any, passes: Passes, *tensors: Any) -> Any:
        context.passes = passes
        context.save_for_backward(*tensors)
        return torch.from_numpy(passes.forward(_arrays(tensors), torch.get_num_threads()))

    @staticmethod
    def backward(context: Any, gradient: Any) -> tuple[Any, ...]:
        given = context.passes, *context.saved_tensors, gradient
        recorded = torch.is_grad_enabled()  # by create_graph=True
        return None, *(_Gradients.apply(*given) if recorded else _Gradients.forward(None, *given))


class _Gradients(torch.autograd.Function):  # type: ignore[misc]
    """A function of its own, so that a second derivative is refused and never taken as zero."""

    @staticmethod
    def forward(_: Any, passes: Passes, *tensors: Any) -> tuple[Any, ...]:
        return tuple(
            map(torch.from_numpy, passes.backward(_arrays(tensors), torch.get_num_threads()))
        )

    @staticmethod
    def backward(*_: Any) -> Any:
        raise InputError(
            "the PyTorch function has first derivatives only. JAX's and CasADi's have more."
        )


def _arrays(tensors: tuple[Any, ...]) -> list[Any]:
    return [tensor.detach().resolve_neg().numpy() for tensor in tensors]


class TorchFunction:
    """f(x, u) or f(x, u, p), on tensors whose leading axes are a batch."""

    def __init__(self, function: Function) -> None:
        self._function, self._dtype = function, getattr(torch, function.scalar)
        self._step = Passes(function.step, function.fixed, function.steps, function.scalar)
        self._preparation = None
        if function.step.inputs["varying"]:
            self._preparation = Passes(*_as_a_step(function.preparation), 1, "float64")

    def __call__(self, x: Any, u: Any, p: Any = None) -> Any:
        x, u = _tensor("x", x, self._dtype), _tensor("u", u, self._dtype)
        p = None if p is None else _tensor("p", p, torch.float64)
        batch = self._function.check(x.shape, u.shape, None if p is None else p.shape)
        if self._preparation:
            varying = _applied(self._preparation, p.shape[:-1], p, p[..., :0], p[..., :0])
        else:
            varying = x.new_zeros(0) if p is None else p[..., :0]
        return _applied(self._step, batch, x, u, varying.to(self._dtype))

    def __reduce__(self) -> tuple[Any, ...]:
        return TorchFunction, (self._function,)


def _applied(passes: Passes, batch: tuple[int, ...], *tensors: Any) -> Any:
    result = _Autograd.apply(passes, *(_rows(each, batch) for each in tensors))
    return result if len(batch) == 1 else result.reshape(*batch, result.shape[-1])


def _rows(tensor: Any, batch: tuple[int, ...]) -> Any:
    """Rows are left alone, since autograd pays for each view."""
    shape = math.prod(batch), tensor.shape[-1]
    if len(batch) == 1 and tensor.shape == shape:
        return tensor
    return tensor.expand(*batch, shape[1]).reshape(shape)


def _tensor(name: str, given: Any, dtype: Any) -> Any:
    if not isinstance(given, torch.Tensor):
        if isinstance(given, list | tuple) and any(map(torch.is_tensor, given)):
            raise InputError(
                f"{name} is a list of tensors. Join them with torch.stack or torch.cat."
            )
        label = "x, which model.pack makes from a State," if name == "x" else name
        return torch.tensor(arguments.numbers_of_any_shape(label, given), dtype=dtype)
    if given.device.type != "cpu":
        raise InputError(
            f"{name} is on {given.device}, and this function runs on the CPU. JAX's can use a GPU."
        )
    return given.to(dtype)


def _as_a_step(preparation: Tape) -> tuple[Tape, Any]:
    """Its literals become fixed constants, so that one compile serves every vehicle of a shape."""
    nodes: list[Node] = []
    fixed: list[float] = []
    for node in preparation.nodes:
        if node.operation == "literal":
            nodes.append(Node("input", array="fixed", entry=len(fixed)))
            fixed.append(node.literal)
        else:
            nodes.append(node._replace(array="x") if node.array else node)
    inputs = {"x": preparation.inputs["p"], "u": 0, "varying": 0, "fixed": len(fixed)}
    return Tape(tuple(nodes), inputs, {"x": preparation.outputs["varying"]}), np.array(fixed)


build = TorchFunction
