"""Fewer samples, with the same peaks."""

import numpy as np

from quadc.support.arguments import Floats
from quadc.viewer.flight import Rows


def peak_rows(values: Floats, most: int) -> Rows:
    """About `most` rows: both ends, and each stretch's lowest, highest and first gap."""
    count = len(values)
    if count <= most:
        return np.arange(count)
    width = -(-2 * count // most)
    stretches = np.append(values, np.full(-count % width, values[-1])).reshape(-1, width)
    gaps = ~np.isfinite(stretches)
    if gaps.any():
        lowest = np.where(gaps, np.inf, stretches).argmin(axis=1)
        highest = np.where(gaps, -np.inf, stretches).argmax(axis=1)
        picks = [lowest, highest, np.where(gaps.any(axis=1), gaps.argmax(axis=1), lowest)]
    else:
        picks = [stretches.argmin(axis=1), stretches.argmax(axis=1)]
    is_kept = np.zeros(count, bool)
    is_kept[np.array(picks) + np.arange(0, count, width)] = is_kept[[0, -1]] = True
    return np.flatnonzero(is_kept)
