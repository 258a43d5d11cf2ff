"""The flight stack's reference along routes, worked out ahead of time."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from quadc.binding._native import Reference
from quadc.control.design import Design
from quadc.control.route import Route
from quadc.support.arguments import Floats

_TICKS_AT_ONCE = 500


class Preview:
    """Each leg is a wait in s and then a route. After the last it halts. `design` is in float64."""

    def __init__(self, design: Design, legs: Iterable[tuple[float, Route]]) -> None:
        self._gains, self._rate = design.gains.view(np.float64), design.settings["rate"]
        self._legs = deque(
            (round(wait * self._rate), route._packed(design, checks_vehicle=False))
            for wait, route in legs
        )

    def start(self, position: Floats, velocity: Floats, yaw: float) -> None:
        self._points = np.zeros((1, 4, 4))
        self._points[0, 0], self._points[0, 1, :3] = (*position, yaw), velocity
        self._reference = Reference(self._gains, self._points[0])
        self._first, self._is_following = 0, False

    def at(self, times: Floats) -> Floats:
        """For each time since the start: x, y, z and yaw, and two derivatives. The first time
        never goes back."""
        ticks = times * self._rate
        while self._first + len(self._points) < ticks[-1] + 2:
            self._points = np.concatenate([self._points, self._more()])
        passed = int(ticks[0]) - self._first
        self._points, self._first = self._points[passed:], self._first + passed
        before = self._points[ticks.astype(int) - self._first]
        points: Floats = before[:, :3] + (ticks % 1 / self._rate)[:, None, None] * before[:, 1:]
        return points

    def _more(self) -> Floats:
        count = _TICKS_AT_ONCE
        if self._legs and not self._is_following:
            wait, path = self._legs.popleft()
            if wait:
                count = min(wait, count)
                self._legs.appendleft((wait - count, path))
            else:
                self._reference.follow(*(part.view(np.uint8) for part in path))
        points, self._is_following = self._reference.advance(count)
        return points
