"""The number types, and the two routes from the kernels' source: compiled for an exact shape, or
recorded as a tape to play, differentiate and print."""

from quadc.binding._native import (
    ENGINES,
    INSTRUMENTS,
    PROBE_WORDS,
    REMAINDER_GAIN,
    SCALARS,
    TAPE_OPERATIONS,
    find_engine,
    review_kernels_by,
    step_weights,
    use_probe,
)
from quadc.compiler.backends import literals
from quadc.compiler.backends.c import CPrinter, c_function
from quadc.compiler.backends.rollouts import Rollouts
from quadc.compiler.building import BuildError, run_compiler
from quadc.compiler.cache import Cache, cached
from quadc.compiler.differentiating import jvp
from quadc.compiler.evaluating import evaluate
from quadc.compiler.exact.review import Review
from quadc.compiler.graph import Node, Tape
from quadc.compiler.operations import OPERATIONS, count_operations
from quadc.compiler.playing import Played, play
from quadc.compiler.recording import record
from quadc.compiler.symbols import Tracer, operate
from quadc.compiler.toolchain import zig

review_kernels_by(Review)
