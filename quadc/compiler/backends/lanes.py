"""A step's tape and its reverse, compiled for SIMD lanes and run over rows of NumPy arrays."""

import ctypes
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from quadc.binding.blocks import Blocks
from quadc.compiler.backends.on_lanes import lanes_function, lanes_library
from quadc.compiler.building import BuildError
from quadc.compiler.engines import batch_engine
from quadc.compiler.evaluating import Primitives, evaluate
from quadc.compiler.graph import Tape
from quadc.compiler.reversing import vjp
from quadc.support.arguments import Bits, Floats

_ARRAYS = ("x", "u", "varying")
_STEPS_A_CALL = 1 << 20  # of all its rows together; Ctrl-C is heard between calls
_STEPS_A_THREAD = 1 << 15  # about what it costs to start one


class _Rows(ctypes.Structure):
    _fields_ = (("first", ctypes.c_void_p), ("stride", ctypes.c_ssize_t))


class _Pass(ctypes.Structure):
    """`qc_pass` of `engine/instance/passes.h`."""

    _fields_ = (
        ("rows", _Rows * 7),
        *((name, ctypes.c_void_p) for name in ("fixed", "states")),
        *((name, ctypes.c_ssize_t) for name in ("count", "steps")),
    )


class Passes:
    """`tape` takes "x", "u", "varying" and "fixed" to "x". Arrays have a row for each vehicle."""

    def __init__(self, tape: Tape, fixed: Floats, steps: int, scalar: str) -> None:
        self._tape, self._reverse = tape, vjp(tape, "x", _ARRAYS)
        self._dtype, self._engine = np.dtype(scalar), batch_engine(scalar)
        self._fixed, self._steps = fixed.astype(scalar), steps
        self._library = lanes_library(
            self._engine, self._source(), "a PyTorch function", self._require_numpys_bits
        )

    def forward(self, arrays: Sequence[Bits], threads: int) -> Bits:
        """From x, u and the varying constants."""
        result = np.empty((len(arrays[0]), len(self._tape.outputs["x"])), self._dtype)
        self._run(self._library.qc_forward, [*arrays, result], 0, threads)
        return result

    def backward(self, arrays: Sequence[Bits], threads: int) -> list[Bits]:
        """From those and the gradient by the result, the gradient by each."""
        gradients = [np.empty(each.shape, self._dtype) for each in arrays[:3]]
        kept = max(self._steps, 1) * self._tape.inputs["x"]
        self._run(self._library.qc_backward, [*arrays, *gradients], kept, threads)
        return gradients

    def _run(
        self, function: Callable[..., None], given: list[Bits], kept: int, threads: int
    ) -> None:
        size, lanes = self._dtype.itemsize, self._engine.lanes
        arrays = [a if a.strides[1] == size or a.shape[1] < 2 else a.copy() for a in given]
        count, steps = len(arrays[0]), max(self._steps, 1)
        threads = max(1, min(threads, count * steps // _STEPS_A_THREAD))
        stride = lanes * max(1, -(-min(_STEPS_A_CALL // steps, -(-count // threads)) // lanes))

        def part(first: int) -> None:
            states = Blocks(1, self._engine, np.empty(kept + 1, self._dtype)).array
            rows = (_Rows * 7)(
                *(_Rows(a.ctypes.data + first * a.strides[0], a.strides[0] // size) for a in arrays)
            )
            places = self._fixed.ctypes.data, states.ctypes.data
            function(ctypes.byref(_Pass(rows, *places, min(stride, count - first), self._steps)))

        if threads == 1:
            list(map(part, range(0, count, stride)))
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(part, range(0, count, stride)))

    def _source(self) -> str:
        widths = {name.upper(): width for name, width in self._tape.inputs.items()}
        widths["RESULT"] = len(self._tape.outputs["x"])
        return "".join(
            [
                '#include "../core/math/algebra.h"\n',
                f"enum {{ {', '.join(f'{name} = {width}' for name, width in widths.items())} }};\n",
                lanes_function("step", self._tape, (*_ARRAYS, "fixed")),
                lanes_function("step_back", self._reverse, (*_ARRAYS, "fixed", "gradient")),
                '#include "instance/passes.h"\n',
            ]
        )

    def _require_numpys_bits(self, library: ctypes.CDLL) -> None:
        """In one step from random numbers."""
        self._library = library
        rng, steps = np.random.default_rng(0), self._steps
        widths = (self._reverse.inputs[name] for name in (*_ARRAYS, "gradient"))
        arrays = [rng.uniform(-0.2, 1, (19, width)).astype(self._dtype) for width in widths]
        self._steps = 1
        found = [self.forward(arrays[:3], 1), *self.backward(arrays, 1)]
        self._steps = steps

        inputs: dict[str, Any] = {
            name: a.T for name, a in zip((*_ARRAYS, "gradient"), arrays, strict=True)
        }
        inputs["fixed"], primitives = self._fixed, Primitives.like_numpy(np, self._dtype.type)
        with np.errstate(all="ignore"):
            outputs = (evaluate(tape, inputs, primitives) for tape in (self._tape, self._reverse))
            expected = [
                np.broadcast_to(x, 19) for each in outputs for row in each.values() for x in row
            ]
        if not np.array_equal(np.hstack(found).T, expected, equal_nan=True):
            raise BuildError("its results differ from the tape's")
