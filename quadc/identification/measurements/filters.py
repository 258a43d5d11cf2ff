"""Resampling, filters, and runs of true values."""

from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.signal import butter, sosfiltfilt

from quadc.logs import Series
from quadc.support.arguments import Booleans, Floats

CUTOFF = 8.0  # Hz: the model is fitted and scored below this


@cache
def _sections(share_of_nyquist: float) -> Floats:
    sections: Floats = butter(4, share_of_nyquist, output="sos")
    return sections


def low_pass(values: Floats, dt: float, cutoff: float = CUTOFF) -> Floats:
    """A fourth-order Butterworth filter, run forwards and backwards so that it has no lag."""
    if cutoff * dt >= 0.45:
        return values
    padding = min(len(values) - 1, round(3 / (cutoff * dt)))
    sections = _sections(2 * cutoff * dt)
    filtered: Floats = sosfiltfilt(sections, values, axis=0, padtype="even", padlen=padding)
    return filtered


def resampled(series: Series, times: Floats, dt: float) -> Floats:
    """At times that are `dt` apart, without what those would alias."""
    values = series.values
    if series.period < 0.9 * dt:
        values = low_pass(values, series.period, 0.4 / dt)
    within = np.clip(times, series.time[0], series.time[-1])
    spline: Floats = CubicSpline(series.time, values)(within)
    in_gap = np.searchsorted(series.gaps().ravel(), within) % 2 == 1  # where it would swing
    spline[in_gap] = interpolated(series.time, values, within[in_gap])
    return np.clip(spline, values.min(axis=0), values.max(axis=0))


def interpolated(known_times: Floats, values: Floats, times: Floats) -> Floats:
    """Each column, along straight lines."""
    return np.column_stack([np.interp(times, known_times, column) for column in values.T])


def moving_mean(values: Floats, seconds: float, dt: float) -> Floats:
    """Centred on each row."""
    mean: Floats = uniform_filter1d(values, 1 + 2 * round(seconds / dt / 2), axis=0, mode="nearest")
    return mean


def widened(mask: Booleans, seconds: float, dt: float) -> Booleans:
    """True within this time of any true row."""
    wide: Booleans = maximum_filter1d(mask, 1 + 2 * round(seconds / dt))
    return wide


def runs(mask: Booleans, shortest: float = 0) -> list[slice]:
    """Each run of at least so many true rows."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [slice(start, stop) for start, stop in edges.tolist() if stop - start >= shortest]
