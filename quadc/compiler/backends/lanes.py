"""A step's tape and its reverse, compiled for SIMD lanes and run over rows of NumPy arrays."""

import ctypes
import hashlib
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from quadc.binding.blocks import Blocks
from quadc.compiler.backends.c import CPrinter
from quadc.compiler.building import BuildError, build_digest, built
from quadc.compiler.cache import Cache
from quadc.compiler.engines import batch_engine
from quadc.compiler.evaluating import Primitives, evaluate
from quadc.compiler.graph import Tape
from quadc.compiler.reversing import vjp
from quadc.compiler.toolchain import NO_COMPILER, compilers
from quadc.support.arguments import Bits, Floats
from quadc.support.errors import InputError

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
        self._library = self._loaded(self._source())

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
                _c_function("step", self._tape, (*_ARRAYS, "fixed")),
                _c_function("step_back", self._reverse, (*_ARRAYS, "fixed", "gradient")),
                '#include "instance/passes.h"\n',
            ]
        )

    def _loaded(self, source: str) -> ctypes.CDLL:
        """From the user's cache if it is there. A cache that cannot be written only costs time."""
        scalar, unit = self._engine.scalar, self._engine.instruction_set
        key = hashlib.sha256(f"{build_digest()} {scalar} {unit} {source}".encode())
        name, reasons = f"step-{key.hexdigest()[:32]}.so", []
        with suppress(OSError):
            if (cache := Cache()).read(name):
                return ctypes.CDLL(str(cache.folder / name))
        for compiler in compilers():
            with tempfile.TemporaryDirectory(prefix="quadc-") as folder:
                try:
                    path = built(compiler, Path(folder), scalar, unit, source, style="taped")
                    self._library = ctypes.CDLL(str(path))
                    self._require_numpys_bits()
                except (BuildError, OSError) as error:
                    reasons.append(f"{compiler.command[0]}: {error}")
                    continue
                with suppress(OSError):
                    Cache().write(name, path.read_bytes())
                return self._library
        reason = "\n".join(reasons) or NO_COMPILER
        raise InputError(f"a PyTorch function is compiled when it is made, but {reason}")

    def _require_numpys_bits(self) -> None:
        """In one step from random numbers."""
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


def _c_function(name: str, tape: Tape, reads: Sequence[str]) -> str:
    printer = CPrinter(tape)
    parameters = [f"const real *restrict {array}" for array in reads]
    parameters += [f"real *restrict new_{array}" for array in tape.outputs]
    stores: dict[int, list[str]] = {}
    for array, places in tape.outputs.items():
        for entry, at in enumerate(places):
            stores.setdefault(at, []).append(f"new_{array}[{entry}] = {printer.names[at]};")

    # An input is read when it is first needed, and an output is written at once: registers are few.
    lines, waiting = [], dict(printer.statements)
    for at, node in enumerate(tape.nodes):
        if node.operands or at in stores:
            lines += [waiting.pop(each) for each in (*node.operands, at) if each in waiting]
            lines += stores.get(at, [])
    body = "".join(f"  {line}\n" for line in lines)
    return f"QC_OUT_OF_LINE void {name}({', '.join(parameters)}) {{\n{body}}}\n"
