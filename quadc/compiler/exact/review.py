"""Decides when a kernel has done enough work to repay a step of its own."""

import os

from quadc.binding._native import Kernel
from quadc.support.errors import InputError

# In steps of a block, by the general step. A million take about a quarter of a second.
WORK_FOR_THE_CACHE = 50_000
WORK_FOR_A_COMPILE = 1_000_000
SOFTWARE_COST = 8

MODES = ("auto", "always", "never")


class Review:
    """Is called with one kernel as its work grows, and says when to call again."""

    def __init__(self) -> None:
        self._starts = 0

    def __call__(self, kernel: Kernel) -> None:
        mode = os.environ.get("QUADC_COMPILE") or "auto"
        if mode == "auto":
            self._look_again_later(kernel)
        elif mode != "never":
            kernel.due = 0  # so that the next call meets the same error
            if mode not in MODES:
                raise InputError(
                    f"QUADC_COMPILE is {mode!r}, but must be one of {', '.join(MODES)}"
                )
            from quadc.compiler.exact.job import Job

            try:
                Job.of(kernel).finish(kernel)
            except OSError as error:
                raise InputError(
                    f"QUADC_COMPILE is 'always', but the cache fails: {error}"
                ) from None
            kernel.due = 2**63 - 1

    def _look_again_later(self, kernel: Kernel) -> None:
        cost = SOFTWARE_COST if kernel.engine.is_software else 1
        work = kernel.work * cost
        if work >= WORK_FOR_THE_CACHE:
            try:
                if self._is_settled(kernel, work >= WORK_FOR_A_COMPILE):
                    return
            except OSError:
                return  # the general step gives the same bits
        wait = max(WORK_FOR_THE_CACHE, work // 16)
        kernel.due = (work + wait) // cost

    def _is_settled(self, kernel: Kernel, may_compile: bool) -> bool:
        from quadc.compiler.exact.job import MOST_STARTS, Job

        job = Job.of(kernel)
        if job.load(kernel) or job.failure():
            return True
        if may_compile:
            with job.cache.turn(waits=False) as turn:
                if turn is not None and not job.load(kernel):
                    if self._starts == MOST_STARTS or not job.has_a_compiler():
                        return True
                    self._starts += 1
                    job.start(turn)
        return kernel.is_exact
