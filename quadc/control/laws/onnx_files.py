"""Reads a multilayer perceptron from an ONNX file, writes one, and labels one as a policy."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from quadc.control.laws.policy import Layer, Policy, labelled_policy
from quadc.files import limits
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.support.optional import import_extra

_PREFIX = "quadc."  # of each key of the metadata, whose value is JSON
_ACTIVATIONS = {
    "Relu": "relu",
    "LeakyRelu": "leaky_relu",
    "Tanh": "tanh",
    "Sigmoid": "sigmoid",
    "Elu": "elu",
    "Clip": "clip",
}
_ALPHAS = {"LeakyRelu": 0.01, "Elu": 1.0}
_LINEAR = ("Gemm", "MatMul", "Add", "Sub", "Mul", "Div", "BatchNormalization")
_RESHAPING = ("Identity", "Flatten", "Reshape", "Squeeze", "Unsqueeze", "Expand", "Cast")
_UNBOUNDED = 1e4  # for a side that Clip leaves open; float16 holds it


def _onnx() -> Any:
    return import_extra("onnx", "onnx", "a policy")


def load_model(path: Path) -> Any:
    """Without any weights that are in a file beside it."""
    onnx = _onnx()
    try:
        with path.open("rb") as file:
            contents = file.read(limits.POLICY_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read it: {getattr(error, 'strerror', error)}") from None
    if len(contents) > limits.POLICY_BYTES:
        raise InputError(f"{path}: is larger than the limit of {limits.POLICY_BYTES >> 20} MB")
    try:
        model = onnx.load_model_from_string(contents)
    except Exception:  # protobuf's own kinds
        model = None
    if not (model and model.graph.output):
        raise InputError(f"{path}: is not an ONNX file, or is cut off")
    return model


def read_policy(path: Path) -> Policy:
    return policy_in(load_model(path), path)


def policy_in(model: Any, path: Path) -> Policy:
    if not (own := label_texts(model)):
        raise InputError(
            f"{path} does not say what it observes, what its action is, or how often it acts. "
            "quadc.label_policy adds those."
        )
    try:
        labels = {key: json.loads(value) for key, value in own.items()}
        with np.errstate(all="ignore"):  # what is not finite is refused
            return labelled_policy(path.name, labels, _Graph(model.graph, path.parent).layers())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise InputError(f"{path}: its graph or its labels are damaged: {error!r:.200}") from None


def label_texts(model: Any) -> dict[str, str]:
    """Each label's JSON, by its name."""
    return {x.key.removeprefix(_PREFIX): x.value for x in model.metadata_props if _is_label(x)}


def _is_label(entry: Any) -> bool:
    return str(entry.key).startswith(_PREFIX)  # a damaged key comes as bytes


def set_labels(model: Any, labels: Mapping[str, Any]) -> None:
    """In place of any earlier ones."""
    others = {x.key: x.value for x in model.metadata_props if not _is_label(x)}
    own = {_PREFIX + key: json.dumps(value) for key, value in labels.items()}
    _onnx().helper.set_model_props(model, others | own)


def model_of(layers: Sequence[Layer]) -> Any:
    """For layers whose activation is tanh or none."""
    onnx = _onnx()
    helper, nodes, tensors, value = onnx.helper, [], [], "observation"
    for number, layer in enumerate(layers):
        parts = {f"weights_{number}": layer.weights, f"biases_{number}": layer.biases}
        tensors += [onnx.numpy_helper.from_array(np.float32(x), name) for name, x in parts.items()]
        nodes.append(
            helper.make_node("Gemm", [value, *parts], [value := f"sum_{number}"], transB=1)
        )
        if layer.activation == "tanh":
            nodes.append(helper.make_node("Tanh", [value], [value := f"hidden_{number}"]))
    nodes[-1].output[0] = "action"
    sizes = {"observation": layers[0].weights.shape[1], "action": len(layers[-1].biases)}
    first, last = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])
        for name, size in sizes.items()
    )
    graph = helper.make_graph(nodes, "policy", [first], [last], tensors)
    return helper.make_model(
        graph, producer_name="quadc", ir_version=8, opset_imports=[helper.make_opsetid("", 17)]
    )


class _Graph:
    """Only what leads to the first output is read. An actor-critic's others are for training."""

    def __init__(self, graph: Any, folder: Path) -> None:
        self._graph, self._folder = graph, folder
        self._makers = {name: node for node in graph.node for name in node.output}
        self._tensors = {tensor.name: tensor for tensor in graph.initializer}

    def layers(self) -> list[Layer]:
        """Each run of linear operators becomes one layer."""
        *chain, source = self._chain()
        layers: list[Layer] = []
        width, present = self._width_of(source), None
        for node, place in reversed(chain):
            if node.op_type in _RESHAPING:
                continue
            present = present or Layer(np.eye(width), np.zeros(width))
            if node.op_type in _LINEAR:
                present = self._after(present, node, place)
                width = len(present.biases)
            else:
                layers.append(self._activated(present, node))
                present = None
        return [*layers, present] if present else layers

    def _chain(self) -> Iterator[Any]:
        """From the output: each node, with the place of its operand that varies. Then the input."""
        name = self._graph.output[0].name
        for _ in range(len(self._graph.node) + 1):
            if (node := self._makers.get(name)) is None:
                yield name
                return
            if node.domain not in ("", "ai.onnx") or node.op_type not in (
                *_LINEAR,
                *_ACTIVATIONS,
                *_RESHAPING,
            ):
                raise self._refusal(node)
            operands = node.input[:1] if node.op_type in _RESHAPING else node.input
            varying = [at for at, each in enumerate(operands) if each and self._value(each) is None]
            if len(varying) != 1 or (varying[0] and node.op_type not in ("Add", "Sub", "Mul")):
                raise self._refusal(node)
            if node.op_type == "Cast" and self._attributes(node)["to"] not in (1, 11):
                raise InputError("its Cast is to a type that is neither float nor double")
            yield node, varying[0]
            name = node.input[varying[0]]
        raise InputError("its graph goes round in a circle")

    def _refusal(self, node: Any) -> InputError:
        if any(each.op_type.startswith("Random") for each in self._graph.node):
            return InputError("it draws its action at random. Export it with deterministic=True.")
        known = ", ".join((*_LINEAR, *_ACTIVATIONS))
        if node.op_type in _LINEAR:
            return InputError(
                f"its {node.op_type} does not take one layer and constants, as in SiLU or a skip "
                f"connection. A policy is one chain of {known}"
            )
        return InputError(
            f"it has the operator {node.op_type!r:.60}, and a policy may have {known}"
        )

    def _width_of(self, name: str) -> int:
        (source,) = (each for each in self._graph.input if each.name == name)
        sizes = [size.dim_value for size in source.type.tensor_type.shape.dim]
        if not sizes or not 0 < sizes[-1] <= limits.POLICY_WIDTH:
            raise InputError(
                f"its input must be rows of 1 to {limits.POLICY_WIDTH:,} numbers, and has the "
                f"shape {sizes}"
            )
        return int(sizes[-1])

    def _attributes(self, node: Any) -> dict[str, Any]:
        return {each.name: _onnx().helper.get_attribute_value(each) for each in node.attribute}

    def _value(self, name: str) -> Floats | None:
        """None unless it is a constant."""
        node, tensor = self._makers.get(name), self._tensors.get(name)
        if node and node.op_type in ("Identity", "Cast", "Transpose"):
            value = self._value(node.input[0])
            if value is None or node.op_type != "Transpose":
                return value
            return value.transpose(self._attributes(node).get("perm"))
        if node and node.op_type == "Constant":
            (tensor,) = self._attributes(node).values()
            if not hasattr(tensor, "dims"):
                return np.array(tensor, float)
        if tensor is None:
            return None
        if np.prod(tensor.dims, dtype=float) > limits.POLICY_WEIGHTS:
            raise InputError(f"it has more than {limits.POLICY_WEIGHTS:,} weights")
        try:
            values: Floats = _onnx().numpy_helper.to_array(tensor, str(self._folder)).astype(float)
        except Exception as error:  # onnx's own kinds, which refuse a file outside that folder
            raise InputError(f"its weights {name!r:.60} cannot be read: {error!s:.200}") from None
        return values

    def _constant(self, name: str) -> Floats:
        value = self._value(name)
        assert value is not None  # `_chain` has checked
        return value

    def _after(self, layer: Layer, node: Any, place: int) -> Layer:
        """The layer, followed by a linear operator."""
        weights, biases, kind = layer.weights, layer.biases, node.op_type
        other, *more = (
            self._constant(name) for at, name in enumerate(node.input) if name and at != place
        )
        misfit = InputError(
            f"its {kind} of the shape {other.shape} does not fit the {len(biases)} numbers "
            "before it"
        )
        if kind in ("Gemm", "MatMul"):
            given = self._attributes(node)
            matrix = given.get("alpha", 1) * (other if given.get("transB") else other.T)
            if given.get("transA") or matrix.ndim != 2 or matrix.shape[1] != len(biases):
                raise misfit
            if len(matrix) > limits.POLICY_WIDTH:
                raise InputError(f"it has a layer of more than {limits.POLICY_WIDTH:,} numbers")
            offset = np.ravel(more[0]) * given.get("beta", 1) if more else 0
            return Layer(matrix @ weights, matrix @ biases + offset)
        if other.size not in (1, len(biases)) or other.size != (other.shape or (1,))[-1]:
            raise misfit
        values = np.broadcast_to(other.ravel(), len(biases))
        if kind == "BatchNormalization":
            offset, mean, variance = more
            factors = values / np.sqrt(variance + self._attributes(node).get("epsilon", 1e-5))
            return Layer(weights * factors[:, None], (biases - mean) * factors + offset)
        if kind in ("Mul", "Div"):
            factors = values if kind == "Mul" else 1 / values
            return Layer(weights * factors[:, None], biases * factors)
        if kind == "Sub":
            return Layer(-weights, values - biases) if place else Layer(weights, biases - values)
        return Layer(weights, biases + values)

    def _activated(self, layer: Layer, node: Any) -> Layer:
        given = self._attributes(node)
        constants = given.get("alpha", _ALPHAS.get(node.op_type, 0.0)), 0.0
        if node.op_type == "Clip":
            inputs = dict(zip(("min", "max"), node.input[1:], strict=False))
            given |= {side: self._constant(name) for side, name in inputs.items() if name}
            ends = (
                np.unique(given.get(side, end)) for side, end in (("min", -np.inf), ("max", np.inf))
            )
            low, high = (end.clip(-_UNBOUNDED, _UNBOUNDED).item() for end in ends)
            constants = low, high
        return replace(layer, activation=_ACTIVATIONS[node.op_type], constants=constants)
