"""A network in closed loop with three tapes, compiled for SIMD lanes, with the cost's gradient."""

import ctypes

import numpy as np

from quadc.binding.blocks import Blocks
from quadc.compiler.backends.on_lanes import lanes_function, lanes_library
from quadc.compiler.engines import batch_engine
from quadc.compiler.graph import Tape
from quadc.compiler.reversing import vjp
from quadc.support.arguments import Bits

MOST_LANES = 16  # a count of vehicles is a multiple of this


class _Rollout(ctypes.Structure):
    """`qc_rollout` of `engine/instance/rollouts.h`."""

    _fields_ = (
        *(
            (name, ctypes.c_void_p)
            for name in ("x", "z", "c", "e", "weights", "gradient", "sizes", "room")
        ),
        *((name, ctypes.c_ssize_t) for name in ("count", "actions")),
        *((name, ctypes.c_float) for name in ("discount", "largest")),
    )


class Rollouts:
    """x is the state, whose last entry sums the cost; z is state that needs no gradient; c are
    each vehicle's constants; and e is each action's noise.

    `observe` takes those to "observed", and the network that to u, of 4 numbers. `act` takes them
    and u to a new "x" and "z". `step` then takes x and c to "x", `substeps` times.
    """

    def __init__(self, observe: Tape, act: Tape, step: Tape, substeps: int, hidden: int) -> None:
        observed, self._engine = len(observe.outputs["observed"]), batch_engine("float32")
        self.shapes = (hidden, observed + 1), (hidden, hidden + 1), (act.inputs["u"], hidden + 1)
        widths = {name.upper(): width for name, width in act.inputs.items()}
        widths |= {"OBSERVED": observed, "HIDDEN": hidden, "SUBSTEPS": substeps}
        source = '#include "../core/math/algebra.h"\n'
        source += (
            f"enum {{ {', '.join(f'{name} = {width}' for name, width in widths.items())} }};\n"
        )
        for name, tape, output, reads, varying in (
            ("observe", observe, "observed", "xzce", "x"),
            ("act", act, "x", "xuzce", "xu"),
            ("step", step, "x", "xc", "x"),
        ):
            source += lanes_function(name, tape, reads)
            source += lanes_function(
                f"{name}_back", vjp(tape, output, tuple(varying)), (*reads, "gradient")
            )
        self._library = lanes_library(
            self._engine, f'{source}#include "instance/rollouts.h"\n', "a trainer"
        )
        self._turn_size = ctypes.c_size_t.in_dll(self._library, "qc_turn_size").value
        self._room: dict[int, Bits] = {}

    def run(
        self,
        x: Bits,
        z: Bits,
        c: Bits,
        e: Bits,
        weights: Bits,
        descent: tuple[float, float] | None = None,
    ) -> tuple[Bits, Bits]:
        """Advance x and z in place, for as many actions as `e` has tables. All are contiguous
        float32, with a column for each vehicle.

        `descent` is the gradient's discount for an action, and the largest size that a vehicle's
        may count for. With it, this returns the gradient by the weights, and those sizes.
        """
        count, actions = x.shape[1], len(e)
        if actions not in self._room:
            blank = np.zeros((actions + 1) * self._turn_size, np.float32)
            self._room[actions] = Blocks(1, self._engine, blank).array
        gradient, sizes = np.zeros_like(weights), np.zeros(count, np.float32)
        arrays = x, z, c, e, weights, gradient, sizes, self._room[actions]
        rollout = _Rollout(
            *(array.ctypes.data for array in arrays), count, actions, *descent or (0, 0)
        )
        rollout.gradient = rollout.gradient if descent else None
        self._library.qc_roll_out(ctypes.byref(rollout))
        return gradient, sizes
