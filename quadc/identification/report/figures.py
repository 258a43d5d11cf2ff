"""The reports' plots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from quadc.identification.measurements.evidence import OUTPUTS
from quadc.identification.measurements.flight import PERIOD, Flight, about_offsets
from quadc.identification.measurements.stand import Stand
from quadc.identification.report.wording import Summary, unit_of
from quadc.report import drawing
from quadc.report.drawing import BLUE, GREY, ORANGE, as_image
from quadc.support.arguments import Floats
from quadc.vehicle import Vehicle

_CLOSE_UP = 4.0  # s
_MOST_POINTS = 800
_MEASURED: dict[str, Any] = {"color": "black", "linewidth": 1.0}
_MODEL: dict[str, Any] = {"color": BLUE, "linewidth": 1.1}
_UNFITTED: dict[str, Any] = {"color": ORANGE, "linewidth": 0.9, "linestyle": "--"}
_RESIDUAL: dict[str, Any] = {"color": BLUE, "linewidth": 0.7}
_SCATTERED: dict[str, Any] = {"linestyle": "", "marker": "_", "markersize": 7}  # several airspeeds
_BEHIND: dict[str, Any] = {"color": "#c4c4c4", "linewidth": 0.7}


def _legend(figure: Figure, models: Sequence[Vehicle], *more: tuple[str, dict[str, Any]]) -> None:
    labels = [models[0].name, *(f"unfitted: {each.name}" for each in models[1:])]
    drawing.add_legend(figure, [*more, *zip(labels, (_MODEL, _UNFITTED), strict=False)])


@as_image
def flight_figure(flight: Flight, models: Sequence[Vehicle], summary: Summary) -> Figure:
    """For each output: the residual over the whole flight, and the liveliest seconds close up."""
    names = [name for name, columns in OUTPUTS.items() if flight.has[columns].any()]
    figure, panels = drawing.panels(2 * len(names), 2, 1.75)
    figure.axes[0].get_gridspec().update(wspace=0.16)  # type: ignore[union-attr]
    time, outputs = flight.sample_times, [about_offsets(flight.modelled(each)) for each in models]
    for name, whole, close in zip(names, panels[::2], panels[1::2], strict=True):
        column = OUTPUTS[name].start
        measured = about_offsets(flight.measured)[:, column]
        whole.plot(*_outline(time, measured - measured.mean()), **_BEHIND)
        whole.plot(*_outline(time, measured - outputs[0][:, column]), **_RESIDUAL)
        label = f"{'rotor 0' if name == 'rotor_speeds' else name} [{unit_of(name, summary)}]"
        whole.set(title=f"{label}: residual, over the signal about its mean")

        rows = _liveliest(time, measured)
        close.plot(*_broken(time[rows], measured[rows]), **_MEASURED)
        close.plot(*_broken(time[rows], outputs[0][rows, column]), **_MODEL)
        low, high = close.get_ylim()
        for other in outputs[1:]:
            close.plot(*_broken(time[rows], other[rows, column]), zorder=1, **_UNFITTED)
        bottom, top = close.get_ylim()
        limits = max(bottom, 2 * low - high), min(top, 2 * high - low)
        close.set(title=f"{label}: close up", ylim=limits)
    for axes in panels:
        drawing.few_ticks(axes.yaxis)
    for axes in panels[-2:]:
        axes.set(xlabel="time from the log's start [s]")
    _legend(figure, models, ("measured", _MEASURED))
    return figure


def _liveliest(time: Floats, values: Floats) -> slice:
    energy = np.r_[0, np.cumsum((values - values.mean()) ** 2)]
    ends = np.searchsorted(time, time + _CLOSE_UP)
    start = int(np.argmax(energy[ends] - energy[:-1]))
    return slice(start, ends[start])


def _broken(time: Floats, values: Floats, longest: float = 1.5 * PERIOD) -> tuple[Floats, Floats]:
    """No line is drawn across what was left out."""
    breaks = np.flatnonzero(np.diff(time) > longest) + 1
    return np.insert(time, breaks, np.nan), np.insert(values, breaks, np.nan)


def _outline(time: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Fewer points, among which are the extremes."""
    group = -(-2 * len(values) // _MOST_POINTS)
    count = len(values) // group
    groups = values[: count * group].reshape(count, group)
    rows = np.unique([groups.argmin(axis=1), groups.argmax(axis=1)] + group * np.arange(count))
    return _broken(time[rows], values[rows], (2 * group + 0.5) * PERIOD)


@as_image
def stand_figure(stand: Stand, models: Sequence[Vehicle]) -> Figure:
    """Each output against the throttle or the speed, at each row's own voltage and airspeed."""
    labels = ("thrust [N]", "speed [rad/s]", "electrical power [W]")
    shown = [(labels[column], column) for column in np.flatnonzero(stand.has)]
    along = "speed [rad/s]" if stand.log.throttle is None else "throttle"
    figure, panels = drawing.panels(2 * len(shown), 2, 2.4)
    rows = np.argsort(stand.drive)[:: -(-len(stand.measured) * 4 // _MOST_POINTS)]
    drive, outputs = stand.drive[rows], [stand.modelled(each)[rows] for each in models]
    dots: dict[str, Any] = {"color": GREY, "marker": "o", "markersize": 3, "linestyle": ""}
    for (label, column), curve, left in zip(shown, panels[::2], panels[1::2], strict=True):
        measured = stand.measured[rows, column]
        curve.plot(drive, measured, **dots)
        for output, style in zip(outputs, (_MODEL, _UNFITTED), strict=False):
            curve.plot(
                drive, output[:, column], **(style | _SCATTERED if stand.is_in_wind else style)
            )
        left.plot(drive, measured - outputs[0][:, column], ".", color=BLUE)
        curve.set(title=f"One rotor's {label}", xlabel=along)
        left.set(title=f"Residual {label}", xlabel=along)
    _legend(figure, models, ("measured", dots))
    return figure


@as_image
def horizon_figure(summary: Summary, models: Sequence[Vehicle]) -> Figure:
    """The mean open-loop error against the horizon."""
    titles = {"position_error_m": "Position [m]", "body_rate_error_rad_s": "Body rate [rad/s]"}
    keys = [key for key in titles if summary["prediction"][key]]
    figure, panels = drawing.panels(len(keys), 2, 3.0)
    for key, axes in zip(keys, panels, strict=True):
        for scored, style in ((summary, _MODEL), (summary["unfitted"], _UNFITTED)):
            if scored:
                curves = scored["prediction"]
                axes.plot([0, *curves["horizon_s"]], [0, *curves[key]], marker=".", **style)
        axes.set(title=titles[key], xlabel="horizon [s]", ylim=(0, None))
    _legend(figure, models)
    return figure
