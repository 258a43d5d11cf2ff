"""Finds where a tracker's pose has gone bad: zeros, frozen runs and jumps."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from quadc.logs.log import Series
from quadc.support.arguments import Booleans, Floats, Rows

_FEWEST = 10  # readings
_LONGEST_EXCURSION = 5.0  # s, between a jump and the one that undoes it
_NEGLIGIBLE = 1 / 25  # of the least jump
_BREAK = 0.025  # s that are left out on each side of a jump, so that nothing is drawn across it


def faults_in(pose: Series, least_jump: float) -> tuple[Booleans, Booleans]:
    """The rows that are bad, and those that only hold the reading of a slower sensor."""
    time, values = pose.time, pose.values
    is_fresh = np.r_[True, np.diff(values, axis=0).any(axis=1)]
    fresh, reading = np.flatnonzero(is_fresh), np.cumsum(is_fresh) - 1
    if len(fresh) < _FEWEST:
        return np.zeros(len(time), bool), np.zeros(len(time), bool)

    # A body at rest leaves its place smoothly. A stale reading has to catch up.
    is_large = np.abs(np.diff(values[fresh], axis=0)).max(axis=1) > _NEGLIGIBLE * least_jump
    is_stale, lengths = np.r_[is_large, is_large[-1]], np.diff(np.r_[fresh, len(time)])
    hold = int(np.median(lengths[is_stale])) if is_stale.any() else 1
    age = np.arange(len(time)) - fresh[reading]
    held = np.where(is_stale[reading], age > 0, age % hold > 0)
    frozen = is_stale[reading] & (age >= (1 if hold == 1 else 2 * hold))

    is_wrong, is_break = _excursions(time[fresh], values[fresh], least_jump)
    reach = max(2 * hold, int(np.ceil(_BREAK / pose.period)))
    bad = frozen | is_wrong[reading] | maximum_filter1d(is_break[reading] & is_fresh, 2 * reach + 1)
    return bad, held & ~bad


def _excursions(time: Floats, values: Floats, least: float) -> tuple[Booleans, Booleans]:
    """The readings that are off the path, and those at which the path jumps for good."""
    is_wrong, is_break = np.zeros((2, len(time)), bool)
    jumps = np.r_[0, _jumps(time, values, least)[0], len(time)]
    is_wrong[jumps[:-1][np.diff(jumps) == 1]] = True  # a lone value, such as a run of zeros

    kept = np.flatnonzero(~is_wrong)
    if len(kept) < _FEWEST:
        return is_wrong, is_break
    places, sizes = _jumps(time[kept], values[kept], least)
    pending = list(zip(kept[places].tolist(), sizes, strict=True))[::-1]
    while pending:
        row, size = pending.pop()
        back, undoing = pending[-1] if pending else (row, size)
        is_undone = np.linalg.norm(size + undoing) < 0.7 * np.linalg.norm(size)
        if is_undone and time[back] - time[row] < _LONGEST_EXCURSION:
            is_wrong[row:back] = True
            pending.pop()
        else:
            is_break[row] = True
    return is_wrong, is_break


def _jumps(time: Floats, values: Floats, least: float) -> tuple[Rows, Floats]:
    """The rows after steps that the speed around them does not explain, and by how much."""
    steps, spans = np.diff(values, axis=0), np.diff(time)[:, None]
    surprise = steps - spans * median_filter(steps / spans, (5, 1), mode="mirror")
    limits = np.maximum(20 * np.quantile(np.abs(surprise), 0.9, axis=0), least)
    curving = np.where(spans > 1.5 * np.median(spans), least * (spans / 0.05) ** 2, 0)
    places = np.flatnonzero((np.abs(surprise) > limits + curving).any(axis=1))
    return places + 1, surprise[places]
