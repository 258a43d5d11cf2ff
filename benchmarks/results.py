"""Timing, and a figure beside its target."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """A measured figure. With neither limit, it is for information."""

    name: str
    value: float
    detail: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def is_met(self) -> bool:
        too_high = self.at_most is not None and not self.value <= self.at_most
        too_low = self.at_least is not None and not self.value >= self.at_least
        return not (too_high or too_low)

    def row(self) -> tuple[str, ...]:
        limits = (("at most", self.at_most), ("at least", self.at_least))
        target = "".join(f"{word} {limit:,g}" for word, limit in limits if limit is not None)
        value = (
            f"{self.value:,}"
            if isinstance(self.value, int)
            else f"{self.value:.{2 if self.value >= 0.2 else 3}f}"
        )
        verdict = "" if not target else "met" if self.is_met else "MISSED"
        return self.name, value, target, verdict, self.detail


@dataclass(frozen=True)
class Contender:
    """`run` returns how many steps it took. `before` sets it up, and is not timed."""

    run: Callable[[], int]
    before: Callable[[], None] = lambda: None


def best_times(contenders: Mapping[str, Contender], seconds: float) -> dict[str, float]:
    """Each contender's best time for one step.

    They take turns in short runs, so that a change in the machine's speed reaches them all.
    """
    best = dict.fromkeys(contenders, math.inf)
    for contender in contenders.values():  # which compiles whatever they need
        contender.before()
        contender.run()
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        for name, contender in contenders.items():
            contender.before()
            start = time.perf_counter()
            steps = contender.run()
            best[name] = min(best[name], (time.perf_counter() - start) / steps)
    return best
