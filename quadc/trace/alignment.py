"""Finds the times at which to compare two traces, and each one's values there."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.support.arguments import Floats

Rows = np.ndarray[Any, np.dtype[np.intp]]

# Shared times serve if they come at least once in this many rows of the coarser trace.
_LONGEST_GAP = 50


@dataclass(frozen=True)
class Sampling:
    """Where a trace is read: at `rows`, or `shares` of the way from those to the next."""

    time: Floats
    rows: Rows
    shares: Floats | None = None

    def read(self, values: Floats, is_quaternion: bool) -> tuple[Floats, Floats | float]:
        """The values, and how far interpolation may have put them out."""
        if self.shares is None:
            return values[self.rows], 0.0
        if is_quaternion:
            flips = np.sum(values[1:] * values[:-1], axis=1) < 0
            values = values * np.cumprod([1, *np.where(flips, -1, 1)])[:, None]
        steps, shares = np.diff(self.time)[:, None], self.shares[:, None]
        left, right = values[self.rows], values[self.rows + 1]
        between = np.where(left == right, left, left + shares * (right - left))

        # The change of slope at either end bounds the error on a curve, and across a jump.
        bends = np.nan_to_num(np.abs(np.diff(np.diff(values, axis=0) / steps, axis=0)), posinf=0)
        bends = np.pad(bends, ((1, 1), (0, 0)))
        doubt = np.maximum(bends[self.rows], bends[self.rows + 1]) * steps[self.rows]
        doubt[np.isfinite(left) != np.isfinite(right)] = np.inf
        on_row = (shares == 0) | (shares == 1)
        exact = np.where(shares == 0, left, right)
        return np.where(on_row, exact, between), np.where(on_row, 0, doubt)


def align(a: Floats, b: Floats) -> tuple[Floats, Sampling, Sampling]:
    """The times to compare at, from two time signals, and how to read each trace there."""
    start, end = max(a[0], b[0]), min(a[-1], b[-1])
    rows_a, rows_b = (
        np.flatnonzero((time >= start - _rounding(start)) & (time <= end + _rounding(end)))
        for time in (a, b)
    )
    # A trace with no row in the overlap is the one to interpolate.
    if len(rows_b) and not 0 < len(rows_a) <= len(rows_b):
        times, coarse, fine = _align_to(b, rows_b, a)
        return times, fine, coarse
    return _align_to(a, rows_a, b)


def _align_to(coarse: Floats, rows: Rows, fine: Floats) -> tuple[Floats, Sampling, Sampling]:
    times = coarse[rows]
    places = np.interp(times, fine, np.arange(len(fine)))
    nearest = np.rint(places).astype(np.intp)
    shared = np.abs(fine[nearest] - times) <= _rounding(times)
    gaps = np.diff(np.flatnonzero(shared), prepend=-1, append=len(rows))
    if shared.all() or (shared.sum() > 2 and gaps.max() <= _LONGEST_GAP):
        return times[shared], Sampling(coarse, rows[shared]), Sampling(fine, nearest[shared])
    places = np.where(shared, nearest, places)
    before = np.minimum(places.astype(np.intp), len(fine) - 2)
    return times, Sampling(coarse, rows), Sampling(fine, before, places - before)


def ends_early(time: Floats, other: Floats) -> bool:
    """Whether `other` goes on for longer than a difference in sampling explains."""
    lag, rounding = other[-1] - time[-1], _rounding(time[-1])
    if lag <= rounding:
        return False
    steps = np.diff(time[-4:])
    if not len(steps) or lag >= steps.max() - rounding:
        return True
    # With the same rows up to there, sampling explains nothing.
    before = time[-4:-1]
    row = int(np.searchsorted(other, before[0] - rounding))
    same_rows = other[row : row + len(before)]
    return len(same_rows) == len(before) > 1 and bool(np.abs(same_rows - before).max() <= rounding)


def _rounding(time: Any) -> Any:
    """How far apart two writings of one time can be."""
    return 1e-9 + 1e-14 * np.abs(time)
