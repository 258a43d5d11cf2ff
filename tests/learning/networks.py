"""ONNX files made node by node, and an independent check of what a policy does in flight."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper

import quadc
from tests.control.flights import stack
from tests.support import unrotate

SEEN = ["position", "velocity", "up", "body_rates"]
LABELS = {"observation": SEEN, "action": "rates", "rate": 100, "action_span": 0.2}


def dense(rng, inputs, outputs, size=0.3):
    weights, biases = rng.normal(0, size, (outputs, inputs)), rng.normal(0, size / 3, outputs)
    return "Gemm", [weights, biases], {"transB": 1}


def graph(*steps, width=12):
    """Each step is an operator, its constant operands and its attributes. None is the layer."""
    nodes, tensors, value = [], [], "x"
    for number, (operator, constants, attributes) in enumerate(steps):
        names = [value if x is None else f"c{number}_{k}" for k, x in enumerate(constants)]
        tensors += [
            onnx.numpy_helper.from_array(np.array(x, np.float32), name)
            for name, x in zip(names, constants, strict=True)
            if x is not None
        ]
        operands = names if value in names else [value, *names]
        nodes.append(helper.make_node(operator, operands, [value := f"v{number}"], **attributes))
    ends = (
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", size])]
        for name, size in (("x", width), (value, None))
    )
    whole = helper.make_graph(nodes, "g", *ends, tensors)
    return helper.make_model(whole, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def saved(path, *steps, width=12, **labels):
    onnx.save(graph(*steps, width=width), path)
    quadc.label_policy(path, **LABELS | labels)
    return path


def departure_from_onnxruntime(path, observation=SEEN, seconds=0.3):
    """The largest difference between the law's actions in a flight, and onnxruntime's for the
    observations that NumPy makes of that flight."""
    start = {"height": 9, "velocity": [0.4, -0.3, 0.2], "euler": [0.2, -0.1, 1]}
    law = stack(law=path, truth=True, takeover_rate=[30, 30, 30], takeover_tilt=3.2)
    trace = quadc.Simulation(components=[law], start=start, duration=seconds).run()
    actions = np.column_stack([trace[f"law/action_{i}"] for i in range(4)])
    calls = np.flatnonzero(np.diff(actions, axis=0, prepend=0).any(axis=1))
    assert len(calls) >= 0.9 * 100 * seconds
    session, past, worst = onnxruntime.InferenceSession(str(path)), np.zeros((3, 4)), 0
    for row in calls:
        q = trace["attitude"][row]
        parts = {
            name: unrotate(q, trace[f"setpoint/{name}"][row] - trace[name][row])
            for name in ("position", "velocity")
        }
        parts |= {"up": unrotate(q, [0, 0, 1]), "body_rates": trace["body_rates"][row]}
        parts["past_actions"] = past.ravel()
        seen = np.concatenate([parts[name] for name in observation]).astype(np.float32)
        theirs = session.run(None, {session.get_inputs()[0].name: seen[None]})[0][0]
        worst, clipped = max(worst, np.abs(theirs - actions[row]).max()), actions[row].clip(-1, 1)
        past = np.array([clipped, past[0], 0.75 * past[2] + 0.25 * clipped])
    return worst
