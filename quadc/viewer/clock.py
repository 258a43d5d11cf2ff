"""The moments that a replay's clock can show, and each trace's row at them."""

import math
from collections.abc import Iterable

import numpy as np

from quadc.support.arguments import Floats
from quadc.viewer.flight import Rows


class Clock:
    """`times` has every time at which any of the traces has a sample."""

    def __init__(self, time_signals: Iterable[Floats]) -> None:
        every = np.concatenate(list(time_signals))
        # Times this close are one moment: traces at different rates round theirs differently.
        self.instant = 1e-11 * float(np.ptp(every))
        self.times = self.distinct(every)

    def distinct(self, times: Floats) -> Floats:
        """In order, with each moment once."""
        ordered = np.sort(times, kind="stable")
        return ordered[np.diff(ordered, prepend=-np.inf) > self.instant]

    def rows_at(self, time: Floats, moments: Floats | float) -> Rows:
        """The last row at or before each moment, or else the first."""
        return np.maximum(np.searchsorted(time, moments + self.instant, "right") - 1, 0)

    def sample_by(self, time: float) -> float:
        """The time of the last sample by then."""
        return float(self.times[self.rows_at(self.times, time)])

    def decimals(self) -> int:
        """The fewest that spell each sample's time, to a microsecond or a tenth of a finer step."""
        step = np.median(np.diff(self.times)) if len(self.times) > 1 else 1
        most = min(max(6, 1 - math.floor(math.log10(step))), 12)
        for count in range(3, most):
            if np.abs(self.times.round(count) - self.times).max() < 0.5 * 10.0**-most:
                return count
        return most
