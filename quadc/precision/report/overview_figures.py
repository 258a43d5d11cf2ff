"""The overview page's figures, which compare the types."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from quadc.precision.analyses.drift import Drift
from quadc.precision.analyses.perspective import StepSweep
from quadc.precision.analyses.widths import FIXED_POINT, POSITS, SIGNIFICANDS
from quadc.precision.report import log_axes
from quadc.precision.study import CourseResult
from quadc.precision.variants import BOTH, PLAIN, chief_variants
from quadc.report import drawing
from quadc.report.drawing import BLUE, COLOURS, GREEN, ORANGE, PINK, TOLERANCE, as_image

_MASS: dict[str, Any] = {"color": GREEN, "linewidth": 1.5}
_STEP: dict[str, Any] = {"color": PINK, "linewidth": 1.5, "linestyle": "--"}
_DOT: dict[str, Any] = {"marker": "o", "linestyle": "none", "markersize": 5}


@as_image
def drift_by_type(results: Sequence[CourseResult]) -> Figure:
    """A panel for each scenario: every type's drift, with its spread, beside the other errors."""
    scalars = list(results[0].scalars)
    scalars = [name for name in scalars if name != "float64"] or scalars
    figure, panels = drawing.panels(len(results), 3, 0.95 + 0.24 * max(len(scalars), 2), left=0.075)
    sizes = [
        [result.course.tolerance, *result.scalars[scalar].flights[variant.name].ensemble]
        for result in results
        for scalar in scalars
        for variant in chief_variants(result.course.has_stack)
    ]
    limits = log_axes.decades([*sizes, [r.perspective.mass_error for r in results]], 11)
    legend: dict[str, dict[str, Any]] = {}
    for axes, result in zip(panels, results, strict=True):
        variants = chief_variants(result.course.has_stack)
        for variant in variants:
            colour = ORANGE if variant == PLAIN else BLUE
            shift = {PLAIN: -0.17, BOTH: 0.17}.get(variant, 0)
            legend[variant.label] = _DOT | {"color": colour}
            for row, scalar in enumerate(scalars):
                flight = result.scalars[scalar].flights[variant.name]
                _draw_flight(axes, row + shift, flight, colour, limits)
        axes.axvline(result.course.tolerance, **TOLERANCE)
        others = (
            (result.perspective.mass_error, _MASS),
            (result.perspective.time_step_error, _STEP),
        )
        for size, style in others:
            if size is not None and size < np.inf:
                axes.axvline(max(size, 1.3 * limits[0]), zorder=1.5, **style)
        log_axes.log_axis(axes.xaxis, limits)
        axes.set_yticks(range(len(scalars)), scalars)
        axes.set(title=drawing.shortened(result.course.name), ylim=(len(scalars) - 0.5, -0.5))
    lines = {"tolerance": TOLERANCE, "1 % less mass": _MASS, "time-step error": _STEP}
    drawing.add_legend(figure, list((legend | lines).items()))
    return figure


def _draw_flight(
    axes: Axes, row: float, flight: Drift, colour: str, limits: tuple[float, float]
) -> None:
    """What lies beyond the axis points that way from its edge."""
    low, high = limits
    ends = np.clip([min(flight.ensemble), max(flight.ensemble)], low, high)
    axes.plot(ends, [row, row], color=colour, linewidth=3, alpha=0.4, solid_capstyle="butt")
    marker = "<" if flight.size < low else ">" if flight.size > high else "o"
    style: dict[str, Any] = _DOT | {"marker": marker, "color": colour, "clip_on": False}
    axes.plot(np.clip(flight.size, low, high), row, **style)


@as_image
def error_by_step(sweep: StepSweep, scalars: Sequence[str]) -> Figure:
    figure, panels = drawing.panels(2, 2, 3.0)
    limits = log_axes.decades([e for name in scalars for e in sweep.errors[name].values()], 16)
    for axes, variant in zip(panels, (PLAIN, BOTH), strict=True):
        for scalar, colour in zip(scalars, COLOURS, strict=False):
            draw_against_step(axes, sweep, scalar, variant.name, colour)
        log_axes.log_axis(axes.yaxis, limits, ticks=6)
        axes.set(title=f"Worst error: {variant.label}")
    drawing.add_legend(figure, [(s, {"color": c}) for s, c in zip(scalars, COLOURS, strict=False)])
    return figure


def draw_against_step(axes: Axes, sweep: StepSweep, scalar: str, variant: str, colour: str) -> None:
    steps = [1000 * dt for dt in sweep.dt]
    errors = log_axes.plottable(sweep.errors[scalar][variant])
    axes.plot(steps, errors, color=colour, marker="o", markersize=3)
    log_axes.log_axis(axes.xaxis, (steps[0] / 1.3, steps[-1] * 1.3), is_length=False, ticks=1000)
    axes.set_xticks(steps)
    axes.set_xlabel("Time step [ms]")


@as_image
def drift_by_width(results: Sequence[CourseResult]) -> Figure:
    """Drift is shown as a share of the tolerance, so that both kinds of loop have one line."""
    families = {
        "Floats with 8 exponent bits": (SIGNIFICANDS, "Significant bits"),
        "posit<n,1>": (POSITS[1], "n"),
        "Fixed point, with 12 bits before the point": (FIXED_POINT, "Bits in all"),
    }
    figure, panels = drawing.panels(3, 3, 3.0)
    figure.set_figheight(3.6)
    styles: list[dict[str, Any]] = [
        {"color": COLOURS[index % len(COLOURS)], "linestyle": "--" if r.course.has_stack else "-"}
        for index, r in enumerate(results)
    ]
    for axes, (title, (family, label)) in zip(panels, families.items(), strict=True):
        for result, style in zip(results, styles, strict=True):
            drifts = result.widths[family.name].drifts
            shares = log_axes.plottable(list(drifts.values())) / result.course.tolerance
            axes.plot(list(drifts), shares, marker="o", markersize=2.5, **style)
        axes.axhline(1, **TOLERANCE)
        log_axes.log_axis(axes.yaxis, (1e-4, 1e4), is_length=False)
        axes.set_xticks(family.widths)
        axes.set(title=title, xlabel=label)
    panels[0].set_ylabel("Worst drift / tolerance")
    names = [drawing.shortened(result.course.name, 20) for result in results]
    drawing.add_legend(figure, list(zip(names, styles, strict=True))[:10])
    return figure
