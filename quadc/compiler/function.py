"""A model's step or derivative as two tapes, in the form that every backend takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.compiler.evaluating import Primitives, evaluate
from quadc.compiler.graph import Tape
from quadc.compiler.symbols import Tracer
from quadc.support.arguments import Floats
from quadc.support.errors import InputError


@dataclass(frozen=True)
class Function:
    """`preparation` takes the parameters "p" to the constants that are "varying", in float64.

    `step` takes "x", "u", those and the "fixed" ones to the next "x", and is run `steps` times.
    `hints` says what each of x, u and any p holds.
    """

    preparation: Tape
    step: Tape
    fixed: Floats
    steps: int
    scalar: str
    hints: dict[str, str]

    @property
    def widths(self) -> dict[str, int]:
        widths = self.step.inputs | self.preparation.inputs
        return {name: widths[name] for name in self.hints}

    def check(self, *shapes: tuple[int, ...] | None) -> tuple[int, ...]:
        """The batch's shape, from those of x, u and p."""
        if (shapes[2] is None) == ("p" in self.hints):
            wanted = f"f(x, u, p), with {self.hints['p']} in p" if "p" in self.hints else "f(x, u)"
            raise InputError(f"this function is called as {wanted}")
        given = [tuple(shape) for shape in shapes if shape is not None]
        for (name, width), shape in zip(self.widths.items(), given, strict=True):
            if shape[-1:] != (width,):
                raise InputError(
                    f"{name} must have {width} numbers on its last axis ({self.hints[name]}), "
                    f"but its shape is {shape}"
                )
        try:
            return np.broadcast_shapes(*(shape[:-1] for shape in given))
        except ValueError:
            shown = ", ".join(map(str, given))
            raise InputError(f"the leading axes of {shown} do not broadcast together") from None

    def varying(self, p: Any, primitives: Primitives) -> list[Any]:
        return evaluate(self.preparation, {"p": p}, primitives)["varying"]

    def folded_step(self) -> Tape:
        """With the fixed constants as literals, and whatever they make zero left out."""
        tracer = Tracer()
        inputs: dict[str, Any] = {"fixed": self.fixed}
        for name in ("x", "u", "varying"):
            inputs[name] = tracer.inputs(name, [1.0] * self.step.inputs[name])
        with np.errstate(all="ignore"):
            return tracer.tape(evaluate(self.step, inputs, tracer.primitives()))
