"""Logarithmic axes, for drifts that span many decades."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from quadc.precision.wording import length
from quadc.support.arguments import Floats

_LARGEST = 1e30  # beyond it, nothing is learnt from a value


def plottable(values: Any) -> Floats:
    """For a logarithmic axis."""
    array = np.asarray(values, float)
    return np.where((array > 0) & (array < _LARGEST), array, np.nan)


def decades(values: Iterable[Any], most: int) -> tuple[float, float]:
    """Powers of ten that hold the values, or their top `most` decades."""
    every = plottable(np.concatenate([np.ravel(each) for each in (*values, [np.nan])]))
    logs = np.log10(every[~np.isnan(every)])
    top = np.floor(logs.max()) + 1 if len(logs) else 0
    bottom = np.clip(np.floor(logs.min(initial=top)), top - most, top - 1)
    return 10.0**bottom, 10.0**top


def log_axis(
    axis: Axis, limits: tuple[float, float], is_length: bool = True, ticks: int = 4
) -> None:
    name = "x" if axis is axis.axes.xaxis else "y"
    axis.axes.set(**{f"{name}lim": limits, f"{name}scale": "log"})
    low, high = np.round(np.log10(limits)).astype(int)
    stride = -(-(high - low) // ticks)
    axis.set_major_locator(FixedLocator([10.0**k for k in range(low, high + 1) if k % stride == 0]))
    axis.set_minor_locator(NullLocator())
    words = (lambda x: length(x).replace(".0 ", " ")) if is_length else "{:g}".format
    axis.set_major_formatter(FuncFormatter(lambda x, _: words(x)))
