"""A picture of one vehicle in its episode, from a camera that follows it."""

import numpy as np
from PIL import Image, ImageDraw

from quadc import frames
from quadc.learning.episodes import Episodes
from quadc.support.arguments import Bits, Floats
from quadc.viewer import Airframe
from quadc.world import Box

WIDTH, HEIGHT = 480, 360

_FINER = 2  # it is drawn so many times as large, to smooth its edges
_FOCAL_LENGTH = 0.8 * WIDTH * _FINER
_DISTANCE, _NEAREST, _ELEVATION = 5.0, 0.2, 0.25  # m, m and rad
_LEAST_REACH = 0.45  # m: a smaller vehicle is drawn this large
_SKY, _GROUND, _GRID, _INK = "#f4f6f9", "#dfe5dc", "#bcc5ba", "#1b2230"
_FRONT, _BACK, _TARGET = "#e8590c", "#1c7ed6", "#2f9e44"
_RIM = np.linspace(0, 2 * np.pi, 24, endpoint=False)[:, None]
_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


class _Canvas:
    """A pinhole camera that looks at `subject`, toward this bearing and slightly down."""

    def __init__(self, subject: Floats, bearing: float) -> None:
        right = np.array([np.sin(bearing), -np.cos(bearing), 0])
        ahead = np.array([-right[1], right[0], -np.tan(_ELEVATION)]) * np.cos(_ELEVATION)
        self.eye = subject - _DISTANCE * ahead
        self._axes = np.array([right, np.cross(ahead, right), ahead]).T
        self.image = Image.new("RGB", (_FINER * WIDTH, _FINER * HEIGHT), _SKY)
        self._pen = ImageDraw.Draw(self.image)
        horizon = self.image.height / 2 - _FOCAL_LENGTH * np.tan(_ELEVATION)
        self._pen.rectangle((0, horizon, *self.image.size), _GROUND)

    def _pixels(self, points: Floats) -> list[tuple[float, float]]:
        """Of the closed outline through these points, less what is behind the camera."""
        seen, kept = (points - self.eye) @ self._axes, []
        for a, b in zip(seen, np.roll(seen, -1, axis=0), strict=True):
            if a[2] >= _NEAREST:
                kept.append(a)
            if (a[2] >= _NEAREST) != (b[2] >= _NEAREST):
                kept.append(a + (b - a) * (_NEAREST - a[2]) / (b[2] - a[2]))
        flat = [np.clip(_FOCAL_LENGTH * point[:2] / point[2], -1e6, 1e6) for point in kept]
        return [(x + self.image.width / 2, y + self.image.height / 2) for x, y in flat]

    def line(self, a: Floats, b: Floats, colour: str, width: int = 1) -> None:
        self._pen.line(self._pixels(np.array([a, b])), colour, width * _FINER)

    def polygon(self, points: Floats, colour: str | None, outline: str | None = None) -> None:
        if len(pixels := self._pixels(points)) > 2:
            self._pen.polygon(pixels, colour, outline)

    def ring(self, point: Floats, radius: int, colour: str) -> None:
        """Its radius is in pixels."""
        for x, y in self._pixels(point[None]):
            r = radius * _FINER
            self._pen.ellipse((x - r, y - r, x + r, y + r), None, colour, 2 * _FINER)


def picture_of(episodes: Episodes, row: int) -> Bits:
    """(HEIGHT, WIDTH, 3) bytes of red, green and blue. The front rotors are orange."""
    state, target = episodes.batch.state(row), episodes.targets.position[row].astype(float)
    is_seen = bool(np.abs(state.vector[:10]).max() < 1e6)  # unless it has diverged
    position = state.position if is_seen else target
    gap = target - position
    is_far = np.hypot(*gap[:2]) > 3  # then the camera faces the target, and otherwise north-east
    canvas = _Canvas(position, np.arctan2(gap[1], gap[0]) if is_far else 0.6)

    _draw_grid(canvas, position, episodes.ground)
    _draw_boxes(canvas, episodes.world.water, "#a5d0f3", "#4aa3e8")
    _draw_boxes(canvas, episodes.world.boxes, "#c3cad5", "#7c8798")
    canvas.line(position, np.append(position[:2], episodes.ground), _GRID)
    canvas.line(position, target, _TARGET)
    canvas.ring(target, 6, _TARGET)
    if is_seen:
        turn = frames.world_velocity(state.attitude / np.linalg.norm(state.attitude), np.eye(3))
        _draw_vehicle(canvas, Airframe.of(episodes.vehicle), position, turn)
    return np.array(canvas.image.reduce(_FINER))


def _draw_grid(canvas: _Canvas, position: Floats, ground: float) -> None:
    """Squares of 2 m."""
    center = np.append(2 * np.round(position[:2] / 2), ground)
    for along, across in (np.eye(3)[:2], np.eye(3)[1::-1]):
        for offset in range(-40, 41, 2):
            middle = center + offset * across
            canvas.line(middle - 40 * along, middle + 40 * along, _GRID)


def _draw_boxes(canvas: _Canvas, boxes: tuple[Box, ...], colour: str, edge: str) -> None:
    """The nearest hundred, from the furthest. A face that could hide the vehicle is an outline."""
    for box in sorted(boxes, key=lambda box: -np.linalg.norm(box.center - canvas.eye))[-100:]:
        cos, sin = np.cos(box.yaw), np.sin(box.yaw)
        corners = box.center + (_CORNERS * box.size) @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]
        for face in corners[_FACES]:
            middle = face.mean(axis=0)
            if (middle - box.center) @ (canvas.eye - middle) > 0:
                is_near = np.linalg.norm(middle - canvas.eye) < _DISTANCE
                canvas.polygon(face, None if is_near else colour, edge)


def _draw_vehicle(canvas: _Canvas, airframe: Airframe, position: Floats, turn: Floats) -> None:
    turn = turn * max(1, _LEAST_REACH / airframe.reach)
    hubs = position + airframe.hubs @ turn
    for hub in hubs:
        canvas.line(position, hub, _INK, 3)
    for i in np.argsort(-np.linalg.norm(hubs - canvas.eye, axis=1)):
        u, v = np.linalg.svd(airframe.axes[i][None])[2][1:]  # at right angles to the axis
        rim = hubs[i] + airframe.radii[i] * (np.cos(_RIM) * u + np.sin(_RIM) * v) @ turn
        canvas.polygon(rim, _FRONT if airframe.hubs[i, 0] > 0 else _BACK, _INK)
    canvas.line(position, position + 0.5 * airframe.reach * turn[2], _INK)
