"""A training's page: the verdict, the learning curve, the unseen draws and a replay."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from quadc.learning.training.summary import sentences
from quadc.learning.training.training import Training
from quadc.precision import length
from quadc.report import drawing
from quadc.report.pages import environment_for
from quadc.viewer import notebook_html

_POINTS = 100  # of the learning curve


def training_page(training: Training, summary: Mapping[str, Any]) -> str:
    policy = training.policy
    template = environment_for(Path(__file__).parent / "templates").get_template("training.html")
    return template.render(
        summary=summary,
        sentences=sentences(summary),
        figure=_figure(training),
        replay=Markup(
            notebook_html([training.flight.trace])
        ),  # which escapes the page in its frame
        ranges=dict(_in_words(training.request.ranges)),
        interface=policy.interface,
        widths=[policy.layers[0].weights.shape[1], *(len(x.biases) for x in policy.layers)],
        file=Path(summary["policy"]).name,
        length=length,
    )


def _in_words(ranges: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, given in ranges.items():
        if key in ("push", "noise"):
            yield key, ", ".join(f"{name} {size:g}" for name, size in given.items())
            continue
        entry = given if isinstance(given, Mapping) else {"factor": given}
        low, high = (
            np.round(end, 6).tolist() for end in entry["add" if "add" in entry else "factor"]
        )
        each = ", for each axis or rotor" * bool(entry.get("each")) + ", on each axis" * (
            key == "wind"
        )
        yield key, f"{'plus' if 'add' in entry else 'times'} {low} to {high}{each}"


@drawing.as_image
def _figure(training: Training) -> Figure:
    figure, (curve, errors) = drawing.panels(2, 2, 2.7)
    costs = training.descent.costs
    parts = np.array_split(np.arange(len(costs)), min(len(costs), _POINTS))
    curve.plot(
        [part[-1] + 1 for part in parts], [costs[part].mean() for part in parts], color=drawing.GREY
    )
    curve.set(title="The cost of an action, while it learns", xlabel="update")
    _by_decades(curve)

    unseen, legend = training.unseen, []
    for name, share, colour in (
        ("the median draw", 0.5, drawing.BLUE),
        ("9 in 10 draws are below", 0.9, drawing.ORANGE),
    ):
        values = np.quantile(unseen.errors, share, axis=1, method="higher")
        errors.plot(
            unseen.times, np.where((values > 0) & (values < np.inf), values, np.nan), color=colour
        )
        legend.append((name, {"color": colour}))
    measure = (
        "The miss at the last gate" if training.request.course else "The distance from the target"
    )
    errors.set(
        title=f"{measure}, on unseen draws [m]", xlabel="time [s]", xlim=(0, unseen.times[-1])
    )
    _by_decades(errors)
    drawing.add_legend(figure, legend)
    return figure


def _by_decades(axes: Axes) -> None:
    if not any(np.isfinite(line.get_ydata()).any() for line in axes.lines):
        drawing.note(axes, "no flight stays up")
        return
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    ticks = np.outer(10.0 ** np.arange(-4, 7), (1, 2, 5) if high < 1000 * low else 1).ravel()
    axes.set_yticks(ticks[(ticks >= low) & (ticks <= high)])
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
