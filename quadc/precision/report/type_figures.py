"""The figures on one number type's page."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from quadc.precision.formats import BINADES, FORMATS
from quadc.precision.report import log_axes
from quadc.precision.study import CourseResult
from quadc.precision.variants import BOTH, PLAIN, PLANT, STACK, Variant
from quadc.report import drawing
from quadc.report.drawing import BLUE, GREEN, ORANGE, TOLERANCE, as_image

_REFERENCE: dict[str, Any] = {"color": "#c4c4c4", "linewidth": 4}
_INPUTS: dict[str, Any] = {"linestyle": "--", "linewidth": 0.9}
_UNLUCKY: dict[str, Any] = {"linewidth": 3, "alpha": 0.4}
_COLOURS = {PLAIN: ORANGE, BOTH: BLUE, STACK: BLUE, PLANT: GREEN}
_DRIFTS = {
    "position": "Position drift",
    "norm": "Quaternion norm error",
    "energy": "Energy drift [J]",
}


def flight_panels() -> drawing.ReusedPanels:
    return drawing.ReusedPanels(4, 4, 2.15, left=0.055)


@as_image
def flight_figure(result: CourseResult, scalar: str, panels: drawing.ReusedPanels) -> Figure:
    """The height, and how position, norm and energy drift with time."""
    found, reference = result.scalars[scalar], result.reference.curves
    drawn = {
        variant: flight.curves
        for variant in _COLOURS
        if (flight := found.flights.get(variant.name)) and flight.curves
    }
    figure, (heights, *others) = panels.emptied()
    time = reference["time"]

    heights.plot(time, reference["height"], **_REFERENCE)
    for variant, curves in drawn.items():
        shown = np.where(np.abs(curves["height"]) < 1e30, curves["height"], np.nan)
        heights.plot(time, shown, color=_COLOURS[variant])
    heights.update_datalim([(0, reference["height"][0] + margin) for margin in (-0.01, 0.01)])
    heights.set(title="Height [m]")
    drawing.few_ticks(heights.yaxis)

    for axes, (quantity, title) in zip(others, _DRIFTS.items(), strict=True):
        lines = [(curves[quantity], {"color": _COLOURS[v]}) for v, curves in drawn.items()]
        if quantity == "position":
            lines += [
                (cause.inputs_curve, _INPUTS | {"color": _COLOURS[variant]})
                for variant in drawn
                if (cause := found.causes.get(variant.name)) and cause.inputs_curve is not None
            ]
            lines += [
                (curves["unlucky"], _UNLUCKY | {"color": _COLOURS[variant]})
                for variant, curves in drawn.items()
                if "unlucky" in curves
            ]
            axes.axhline(result.course.tolerance, **TOLERANCE)
        _draw_sizes(axes, time, lines, result.course.tolerance if quantity == "position" else None)
        axes.set(title=title)
    for axes in (heights, *others):
        axes.set(xlabel="Time [s]", xlim=(0, result.course.steps * result.course.scenario.dt))
        drawing.few_ticks(axes.xaxis)

    legend = [("reference", _REFERENCE), *((v.label, {"color": _COLOURS[v]}) for v in drawn)]
    legend += [("rounded inputs alone", _INPUTS | {"color": "black"})] * bool(found.causes)
    if any("unlucky" in curves for curves in drawn.values()):
        legend.append(("worst nudged start", _UNLUCKY | {"color": "black"}))
    drawing.add_legend(figure, [*legend, ("tolerance", TOLERANCE)])
    return figure


def _draw_sizes(axes: Axes, time: Any, lines: list[Any], tolerance: float | None) -> None:
    sizes = [log_axes.plottable(values) for values, _ in lines]
    for size, (_, style) in zip(sizes, lines, strict=True):
        axes.plot(time, size, **style)
    peaks = [np.fmax.reduce(size) for size in sizes]
    limits = log_axes.decades([peaks, np.divide(peaks, 100), [tolerance or np.nan]], 16)
    log_axes.log_axis(axes.yaxis, limits, is_length=tolerance is not None)
    if np.isnan(peaks).all():
        drawing.note(axes, "none" if lines else "not flown")
        axes.set_yticks([])


@as_image
def range_figure(results: list[CourseResult], scalar: str) -> Figure:
    """Where the results of operations lie, over how many bits the type has there."""
    kinds = {"The model": (False, (PLAIN, BOTH)), "The flight stack": (True, (STACK,))}
    shown = {
        title: kind
        for title, kind in kinds.items()
        if any(result.scalars[scalar].causes for result in _of_kind(results, kind[0]))
    }
    figure, panels = drawing.panels(len(shown), 2, 2.6, left=0.06)
    figure.axes[0].get_gridspec().update(right=0.94)  # type: ignore[union-attr]
    for axes, (title, (has_stack, variants)) in zip(panels, shown.items(), strict=True):
        bits = FORMATS[scalar].significant_bits(BINADES)
        axes.fill_between(BINADES, bits, step="post", color="#e2e2e2", linewidth=0)
        axes.set(title=title, ylabel="Significant bits", ylim=(0, 1.05 * bits.max()))
        axes.set(xlabel="Size of a result, as a power of two")
        drawing.few_ticks(axes.yaxis, whole=True)
        shares, low, high = axes.twinx(), -32, 32
        for variant in variants:
            counts = _binades(_of_kind(results, has_stack), scalar, variant)
            if counts.any():
                share = 100 * counts / counts.sum()
                shares.step(BINADES, share, where="post", color=_COLOURS[variant])
                seen = BINADES[share > 0.01]
                low, high = min(low, seen[0] - 2), max(high, seen[-1] + 2)
        shares.set(ylabel="Share of results [%]", xlim=(low, high), ylim=(0, None))
        shares.grid(False)
    legend = [("the type's accuracy", {"color": "#e2e2e2", "linewidth": 8})]
    legend += [("plain", {"color": ORANGE}), ("with remedies, or as the stack", {"color": BLUE})]
    drawing.add_legend(figure, legend)
    return figure


def _of_kind(results: list[CourseResult], has_stack: bool) -> list[CourseResult]:
    return [result for result in results if result.course.has_stack == has_stack]


def _binades(results: Sequence[CourseResult], scalar: str, variant: Variant) -> Any:
    counts: Counter[int] = Counter()
    for result in results:
        if (cause := result.scalars[scalar].causes.get(variant.name)) and cause.census:
            counts.update(cause.census.binades)
    return np.array([counts[binade] for binade in BINADES.tolist()])
