"""A film's frame: the 3D view beside the first few plots. Only what moves is drawn again."""

from bisect import bisect_right
from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from quadc.viewer.labels import one_line
from quadc.viewer.plots import Plot, scale_cap
from quadc.viewer.replay import Replay
from quadc.viewer.stage import INK, QUIET, Stage, draw_badge
from quadc.viewer.thinning import peak_rows

STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a name may hold "$"
    "font.size": 9,
    "text.color": INK,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlepad": 5,
    "axes.grid": True,
    "axes.linewidth": 0,
    "axes.formatter.useoffset": False,
    "grid.color": "#e0e4ea",
    **{f"{axis}tick.labelcolor": QUIET for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 0.6,
}

_INCHES = (10.0, 5.625)
_LIMIT = "#c92a25"
_DASHES: dict[str, Any] = {"": "-", "cmd": "--", "setpoint": "--", "estimate": ":"}
_MOST_PLOTS = 4
_MOST_MARKERS = 8
_MOST_KEYS = 8
_LINE_POINTS = 1500


class Picture:
    def __init__(self, replay: Replay, width: int) -> None:
        figure = Figure(_INCHES, dpi=width / _INCHES[0])
        self._replay, self._decimals = replay, replay.clock.decimals()
        self._canvas = cast(Any, FigureCanvasAgg(figure))  # its methods have no annotations
        self.size = self._canvas.get_width_height()
        self._markers = replay.chief_markers(_MOST_MARKERS)
        self._stage = Stage(figure.add_axes((0, 0, 0.5, 1)), replay, self._markers)
        figure.text(0.015, 0.975, one_line(replay.title, 32), size=12, weight="bold", va="top")
        if 1 < len(replay.flights) <= _MOST_KEYS:
            keys = self._stage.trails, replay.labels
            figure.legend(*keys, loc="upper left", bbox_to_anchor=(0.005, 0.94))

        plots = [plot for plot in replay.plots if plot.shown][:_MOST_PLOTS]
        self._cursors = []
        for row, plot in enumerate(plots):
            height = 0.93 / len(plots)
            axes = figure.add_axes((0.56, 0.995 - (row + 1) * height, 0.42, height - 0.06))
            self._draw_plot(axes, plot)
            axes.tick_params(labelbottom=plot is plots[-1])
            self._cursors.append(axes.axvline(replay.start, color=INK, linewidth=1))
        figure.text(0.775, 0.008, "time (s)" * bool(plots), color=QUIET, ha="center")
        figure.text(0.995, 0.008, "quadc", color=QUIET, size=7, ha="right")  # see `unmarked`

        self._clock = figure.text(0.485, 0.975, "", size=12, ha="right", va="top")
        self._caption = figure.text(0.015, 0.055, "")
        self._moving: list[Artist] = [*self._stage.moving, *self._cursors]
        self._moving += [self._clock, self._caption]
        for artist in self._moving:
            artist.set_animated(True)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(figure.bbox)

    def at(self, wanted: float) -> Image.Image:
        """The last sample by then, with its own time on the clock."""
        time = self._replay.clock.sample_by(wanted)
        self._stage.move_to(time)
        self._clock.set_text(f"{time:.{self._decimals}f} s")
        markers, latest = self._replay.markers, time + self._replay.clock.instant
        passed = bisect_right(markers, latest, key=lambda marker: marker.time)
        if passed:
            last = markers[passed - 1]
            words = f"{last.number}. {last.time:.{self._decimals}f} s, {last.kind}: {last.detail}"
            self._caption.set(text=one_line(words, 70), color=last.colour)
        self._caption.set_visible(passed > 0)
        for cursor in self._cursors:
            cursor.set_xdata([time, time])

        self._canvas.restore_region(self._background)
        for artist in self._moving:
            self._canvas.figure.draw_artist(artist)
        return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")

    def _draw_plot(self, axes: Axes, plot: Plot) -> None:
        replay, is_overlay = self._replay, len(self._replay.flights) > 1
        highest = 0.0
        for line in plot.lines:
            rows = peak_rows(line.values, _LINE_POINTS)
            time, values = line.time[rows], line.values[rows]
            values = np.where(np.abs(values) <= scale_cap(values), values, np.nan)
            highest = np.fmax.reduce(values, initial=highest)
            is_reference = is_overlay and line.flight == 0
            weight: dict[str, Any] = {"lw": 2.6, "alpha": 0.6} if is_reference else {"lw": 1.2}
            dot = "." if len(time) == 1 else ""
            axes.plot(time, values, dot + _DASHES[line.role], color=line.colour, **weight)

        if replay.end > replay.start:
            axes.set_xlim(replay.start, replay.end)
        if plot.close_up and highest:
            axes.set_ylim(-1.6 * highest, 2 * highest)
            caption = one_line(plot.caption, 76)
            axes.text(
                0.01, 0.96, caption, color=_LIMIT, size=7.5, va="top", transform=axes.transAxes
            )
        low, high = axes.get_ylim()
        limit = plot.lines[0].limit
        if limit is not None and low < limit < high + (high - low) / 2:
            high = max(high, limit + 0.25 * (limit - low))
            axes.axhline(limit, color=_LIMIT, linewidth=0.7, zorder=1.9)
            axes.axhspan(limit, high, color=_LIMIT, alpha=0.08, linewidth=0)
            words = f" w_max {limit:.6g}" if limit else " w_max"
            axes.text(replay.start, limit, words, color=_LIMIT, size=8, va="bottom")
            axes.set_ylim(low, high)

        for marker in self._markers:
            if replay.start <= marker.time <= replay.end:
                axes.axvline(marker.time, color=marker.colour, linewidth=0.7, alpha=0.5)
                draw_badge(axes, marker, (marker.time, low), (0, 6))
        axes.set_title(one_line(plot.title, 32) + f" ({plot.unit})" * bool(plot.unit))
        axes.locator_params(axis="y", nbins=4)
        self._draw_key(axes, plot, is_overlay)

    @staticmethod
    def _draw_key(axes: Axes, plot: Plot, is_overlay: bool) -> None:
        named = [] if is_overlay else [line for line in plot.lines if line.component]
        keys = {line.component: Line2D([], [], color=line.colour) for line in named}
        if len(keys) > 4:
            keys = {}
        for role in dict.fromkeys(line.role for line in plot.lines if line.role):
            keys[role] = Line2D([], [], color=QUIET, linestyle=_DASHES[role], linewidth=1)
        if keys:
            place: dict[str, Any] = {"bbox_to_anchor": (1, 1), "borderaxespad": 0}
            axes.legend(keys.values(), keys, loc="lower right", ncols=len(keys), **place)
