"""A film's 3D view: the whole flight from one place, with vehicles large enough to read."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba

from quadc import frames
from quadc.support.arguments import Floats
from quadc.viewer.flight import Poses
from quadc.viewer.labels import AXIS_COLOURS, colour
from quadc.viewer.replay import Marker, Replay, box_corners
from quadc.viewer.skins import Paint
from quadc.viewer.wings import OUTLINE_POINTS

INK, QUIET = "#1b2230", "#5b6575"

_AZIMUTH, _ELEVATION = -2.6, 0.38  # as the page opens
_RIGHT = np.array([-np.sin(_AZIMUTH), np.cos(_AZIMUTH), 0])
_TOWARDS = np.array([_RIGHT[1], -_RIGHT[0], np.tan(_ELEVATION)]) * np.cos(_ELEVATION)
_TO_SCREEN = np.transpose([_RIGHT, np.cross(_TOWARDS, _RIGHT)])
_RIM = np.linspace(0, 2 * np.pi, 25)[:, None]
_PATH_POINTS = 2000
_BOX_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))

Stroke = tuple[Floats, str, float]  # points on the screen, colour, width


def draw_badge(axes: Axes, marker: Marker, point: Any, offset: tuple[int, int]) -> None:
    """An event's number in a disc, `offset` typographic points away."""
    shape = "circle,pad=0.2" if marker.number < 100 else "round,pad=0.2"
    disc = {"boxstyle": shape, "fc": marker.colour, "lw": 0}
    style: dict[str, Any] = {"color": "white", "size": 7, "ha": "center", "va": "center"}
    axes.annotate(str(marker.number), point, offset, textcoords="offset points", bbox=disc, **style)


class Stage:
    def __init__(self, axes: Axes, replay: Replay, markers: Sequence[Marker]) -> None:
        self._axes, self._replay = axes, replay
        self._paths = [flight.poses(flight.even_rows(_PATH_POINTS)) for flight in replay.flights]
        self._centre, self._radius = self._frame()
        least = self._radius * (0.2 if len(replay.flights) <= 4 else 0.07)
        self._scales = [max(1.0, least / flight.airframe.reach) for flight in replay.flights]

        step = self._draw_grid()
        self._draw_boxes(box_corners(replay.boxes), "#9aa5b5")
        self._draw_boxes(box_corners(replay.water), "#4aa3e8")
        self.trails = []
        for index, path in enumerate(self._paths):
            axes.plot(*(path.position @ _TO_SCREEN).T, color=colour(index), alpha=0.3, lw=1)
            if path.setpoint is not None:
                shade = colour(index) if len(self._paths) > 1 else INK
                axes.plot(*(path.setpoint @ _TO_SCREEN).T, "--", color=shade, lw=0.9)
            self.trails += axes.plot([], [], color=colour(index), lw=1.6)
        for marker in markers:
            point = self._poses_to(marker.flight, marker.time).position[-1] @ _TO_SCREEN
            axes.plot(*point, ".", color=marker.colour)
            draw_badge(axes, marker, point, (10, -6) if marker.number % 2 else (-10, 6))
        scale = float(f"{self._scales[0]:.2g}")
        size = f" · vehicle {scale:g}\u00d7 size" if scale > 1 else ""
        axes.text(0.03, 0.02, f"grid {step:g} m{size}", color=QUIET, transform=axes.transAxes)

        self._discs, self._strokes = PolyCollection([]), LineCollection([], capstyle="round")
        self.moving: list[Artist] = [*self.trails, self._discs, self._strokes]
        axes.add_collection(self._discs, autolim=False)
        axes.add_collection(self._strokes, autolim=False)

    def _poses_to(self, index: int, time: float) -> Poses:
        """The path up to the last sample by then. Where that is not finite, the last usable one."""
        flight, path = self._replay.flights[index], self._paths[index]
        row = self._replay.clock.rows_at(flight.time, time)
        earlier = np.searchsorted(flight.time, path.time[path.time < flight.time[row]])
        return flight.poses(np.append(earlier, row))

    def _frame(self) -> tuple[Floats, float]:
        """Fit the paths in. Gives their centre, and half of the view's width."""
        low, high = self._replay.bounds()
        points = np.concatenate([path.position for path in self._paths])
        below = np.column_stack([points[:, :2], np.full(len(points), low[2])])
        seen = np.concatenate([points, below]) @ _TO_SCREEN
        reach = max(flight.airframe.reach for flight in self._replay.flights)
        radius = max(0.75 * np.ptp(seen, axis=0).max(), 2.5 * reach)
        x, y = (seen.min(axis=0) + seen.max(axis=0)) / 2
        tall = radius * self._axes.bbox.height / self._axes.bbox.width
        self._axes.set(
            xlim=(x - radius, x + radius), ylim=(y - tall, y + tall), facecolor="#f4f6f9"
        )
        self._axes.set(xticks=[], yticks=[])
        return (low + high) / 2, float(radius)

    def _draw_grid(self) -> float:
        """Gives the spacing. The grid is a disc, which fades outwards."""
        power = 10 ** np.floor(np.log10(self._radius / 6))
        step = float(next(k * power for k in (1, 2, 5, 10) if k * power >= self._radius / 6))
        centre = np.append(np.round(self._centre[:2] / step) * step, self._replay.ground)
        for cells in (4, 6, 8, 10):
            across = np.arange(-cells, cells + 1)
            along = np.sqrt(cells**2 - across**2)
            ends = np.transpose([[across, side * along, 0 * along] for side in (-1, 1)], (2, 0, 1))
            lines = (np.concatenate([ends, ends[..., [1, 0, 2]]]) * step + centre) @ _TO_SCREEN
            grid = LineCollection(list(lines), colors=QUIET, alpha=0.08, lw=0.7, zorder=0.5)
            self._axes.add_collection(grid, autolim=False)
        return step

    def _draw_boxes(self, corners: Floats, shade: str) -> None:
        faces = corners[:, np.array(_BOX_FACES)]
        outward = faces.mean(axis=2) - corners.mean(axis=1, keepdims=True)
        seen = list(faces[outward @ _TOWARDS > 0] @ _TO_SCREEN)
        boxes = PolyCollection(seen, facecolors=to_rgba(shade, 0.22), edgecolors=shade, lw=0.7)
        self._axes.add_collection(boxes, autolim=False)

    def move_to(self, time: float) -> None:
        strokes: list[Stroke] = []
        for index in reversed(range(len(self._paths))):
            poses = self._poses_to(index, time)
            self.trails[index].set_data(*(poses.position @ _TO_SCREEN).T)
            look = self._replay.flights[index].look_at(time + self._replay.clock.instant)
            strokes += self._vehicle(index, poses, look.paint) if look.is_present else ()
        lines, shades, widths = ([stroke[part] for stroke in strokes] for part in range(3))
        self._strokes.set(segments=lines, color=shades, linewidth=widths)
        rims = [(line, shade) for line, shade, _ in strokes if len(line) >= OUTLINE_POINTS]
        self._discs.set_verts([line for line, _ in rims])
        self._discs.set(facecolor=[to_rgba(shade, 0.2) for _, shade in rims], linewidth=0)

    def _vehicle(self, index: int, poses: Poses, paint: Paint | None) -> Iterator[Stroke]:
        """At the last of `poses`."""
        airframe, position = self._replay.flights[index].airframe, poses.position[-1]
        turn = self._scales[index] * frames.world_velocity(poses.attitude[-1], np.eye(3))

        def placed(*points: Floats) -> Floats:
            return np.asarray((position + np.vstack(points) @ turn) @ _TO_SCREEN)

        origin, weight = np.zeros(3), 1.0 if len(self._paths) <= 4 else 0.5
        yield np.array([position, [*position[:2], self._replay.ground]]) @ _TO_SCREEN, QUIET, 0.4
        for shade, width in ((paint[1], 6.0), (paint[0], 4.0)) if paint else ((QUIET, 2.5),):
            for hub in airframe.wings.hinges if airframe.wings else airframe.hubs:
                yield placed(origin, hub), shade, width * weight
        axes = airframe.axes if poses.rotor_axes is None else poses.rotor_axes[-1].reshape(-1, 3)
        for i, (hub, axis, radius) in enumerate(
            zip(airframe.hubs, axes, airframe.radii, strict=True)
        ):
            shade = colour(i if len(self._paths) == 1 else index)
            u, v = np.linalg.svd(axis[None])[2][1:]  # at right angles to the axis
            yield placed(hub + radius * (np.cos(_RIM) * u + np.sin(_RIM) * v)), shade, weight
            if poses.thrust is not None:
                tip = hub + 1.3 * airframe.reach * poses.thrust[-1, i] * axis
                yield self._arrow(placed(hub, tip), 0.03 * weight), shade, 1.6 * weight
        if airframe.wings and poses.wings is not None:
            for i, (span, chord, tail, arrow) in enumerate(poses.wings[-1]):
                shade = colour(i if len(self._paths) == 1 else index)
                outline = airframe.wings.hinges[i] + airframe.wings.outline @ [span, chord]
                yield placed(outline), shade, weight
                yield self._arrow(placed(tail, tail + arrow), 0.03 * weight), shade, 1.6 * weight
        for axis, shade in zip(np.eye(3), AXIS_COLOURS, strict=True):
            if index == 0:
                yield self._arrow(placed(origin, 1.25 * airframe.reach * axis), 0.02), shade, 1.0

    def _arrow(self, ends: Floats, head: float) -> Floats:
        """`head` is a share of the view's half-width."""
        tail, tip = ends
        back = (tail - tip) * min(0.5, head * self._radius / (np.hypot(*(tail - tip)) or 1))
        barb = 0.45 * np.array([-back[1], back[0]])
        return np.array([tail, tip, tip + back + barb, tip, tip + back - barb])
