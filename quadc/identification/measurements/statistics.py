"""Errors of sums whose terms are correlated in time.

A long series' projections onto the slowest cosines are nearly independent, and each has the
variance of its sum: the equal-weighted cosine estimator. Intervals from `count` of them follow
Student's t with that many degrees of freedom.
"""

import numpy as np
from scipy.fft import dct

from quadc.support.arguments import Floats


def cosines_for(samples: int) -> int:
    """More would narrow the intervals, and leave slow correlations out of them."""
    return min(int(np.clip(samples // 50, 8, 20)), samples - 1)


def covariance_of_sum(terms: Floats) -> Floats:
    """`terms` has a row a sample."""
    count = cosines_for(len(terms))
    projections = dct(terms, axis=0, norm="ortho")[1 : count + 1]
    covariance: Floats = projections.T @ projections * len(terms) / count
    return covariance


def error_of_mean(values: Floats) -> float:
    """One standard error."""
    return float(np.sqrt(covariance_of_sum(values[:, None])[0, 0])) / len(values)


def r_squared(measured: Floats, residuals: Floats) -> float | None:
    """The share of the variance that a model explains, or None where nothing varies."""
    variance = float(np.var(measured))
    if variance <= 1e-12 * (1 + np.mean(measured**2)):
        return None
    return 1 - float(np.mean(residuals**2)) / variance
