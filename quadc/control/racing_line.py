"""A closed line through gates, and how fast to fly each part of it."""

import numpy as np

from quadc.support.arguments import Floats

_SPACING = 0.4  # m, about
_FINENESS = 4096  # parts of a unit; few bits compress well, and hide NumPy's last ones
_MOST_POINTS = 20_000


def racing_line(centers: Floats, yaws: Floats, speed: float, acceleration: float) -> Floats:
    """Evenly spaced rows of position, velocity and acceleration, from the first gate on."""
    points = _even(_through(centers, yaws))
    spacing = np.linalg.norm(points[1] - points[0])
    after, before = np.roll(points, -1, axis=0), np.roll(points, 1, axis=0)
    along = (after - before) / np.maximum(np.linalg.norm(after - before, axis=1), 1e-9)[:, None]
    curvature = (after - 2 * points + before) / spacing**2

    # v^2 = a / curvature in a bend; and from one point to the next, v^2 changes by 2 (a / 2) ds.
    bends = np.maximum(np.linalg.norm(curvature, axis=1), 1e-9)
    squares = np.tile(np.minimum(speed**2, acceleration / bends), 3)
    ramp = acceleration * spacing * np.arange(len(squares))
    squares = np.minimum.accumulate(squares - ramp) + ramp
    squares = np.minimum.accumulate((squares + ramp)[::-1])[::-1] - ramp
    middle = slice(len(points), 2 * len(points))
    gain = np.gradient(squares, spacing)[middle, None] / 2
    squares = squares[middle, None]
    line = np.hstack([points, np.sqrt(squares) * along, squares * curvature + gain * along])
    rounded: Floats = np.round(line * _FINENESS) / _FINENESS
    return rounded


def _through(centers: Floats, yaws: Floats) -> Floats:
    """Cubic curves that meet each gate level and square on."""
    ways = np.column_stack([np.cos(yaws), np.sin(yaws), 0 * yaws])
    ends, end_ways = np.roll(centers, -1, axis=0), np.roll(ways, -1, axis=0)
    # The sharper the turn, the longer the handles, which keeps it close to an arc.
    turn = 1 - (ways * end_ways).sum(axis=1)
    handles = (np.linalg.norm(ends - centers, axis=1) * (1 + turn / 3) / 3)[:, None]
    controls = np.stack([centers, centers + handles * ways, ends - handles * end_ways, ends], 1)
    t = np.linspace(0, 1, 2000, endpoint=False)[:, None]
    weights = np.array([1, 3, 3, 1]) * t ** np.arange(4) * (1 - t) ** np.arange(3, -1, -1)
    curve: Floats = np.einsum("tk,gkx->gtx", weights, controls).reshape(-1, 3)
    return curve


def _even(curve: Floats) -> Floats:
    closed = np.vstack([curve, curve[:1]])
    lengths = np.append(0, np.cumsum(np.linalg.norm(np.diff(closed, axis=0), axis=1)))
    count = int(np.clip(lengths[-1] / _SPACING, 16, _MOST_POINTS))
    places = np.linspace(0, lengths[-1], count, endpoint=False)
    return np.column_stack([np.interp(places, lengths, column) for column in closed.T])
