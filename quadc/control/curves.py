"""Fits Bezier curves of degree 7 to waypoints. The core evaluates them.

A curve is its length in ticks, and 8 control points of x, y, z and yaw.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from quadc.support.arguments import Floats

Curve = tuple[int, Floats]

DEGREE = 7

# From rest to rest, and from rest to a steady speed, as shares of the distance.
_STEP = np.array([0, 0, 0, 0, 1, 1, 1, 1.0])
_RAMP = np.array([0, 0, 0, 0, 0.5, 1.5, 2.5, 3.5]) / 3.5
_STEADY = np.linspace(0, 1, DEGREE + 1)

# Their peak speed and acceleration, for a unit distance or speed in unit time.
STEP_SPEED, _STEP_ACCELERATION, RAMP_ACCELERATION = 35 / 16, 7.52, 15 / 8


def _ticks(seconds: float, rate: float) -> int:
    return max(1, math.ceil(seconds * rate - 1e-6))


def straight_legs(
    points: Floats, speed: float, acceleration: float, yaw_rate: float, dwell: float, rate: float
) -> Iterator[Curve]:
    """Straight lines that stop at each point. A long one speeds up, cruises and slows down."""
    for start, end in pairwise(points):
        distance, turn = math.dist(start[:3], end[:3]), abs(end[3] - start[3])
        cruise = max(distance / speed, turn / yaw_rate)
        to_stop = max(distance / acceleration, turn / yaw_rate) / cruise if cruise else 0.0
        ramp = _ticks(RAMP_ACCELERATION * to_stop, rate)
        if (steady := math.ceil(cruise * rate) - ramp) > 0:
            share = 0.5 * ramp / (ramp + steady)
            parts = [(ramp, share * _RAMP), (steady, share + (1 - 2 * share) * _STEADY)]
            parts.append((ramp, 1 - share * _RAMP[::-1]))
        else:
            by_speed = STEP_SPEED * cruise
            by_acceleration = math.sqrt(
                _STEP_ACCELERATION * max(distance / acceleration, turn / yaw_rate)
            )
            parts = [(_ticks(max(by_speed, by_acceleration), rate), _STEP)]
        if dwell > 0:
            parts.append((_ticks(dwell, rate), np.ones(DEGREE + 1)))
        for ticks, shares in parts:
            yield ticks, start + np.outer(shares, end - start)


def in_pieces(curve: Curve, longest: float) -> Iterator[Curve]:
    """The same motion, in curves whose points are within `longest` m of each other on each axis."""
    ticks, points = curve
    if ticks < 2 or np.ptp(points[:, :3], axis=0).max() <= longest:
        yield curve
        return
    share, rows = (ticks // 2) / ticks, [points]
    for _ in range(DEGREE):  # de Casteljau's construction
        rows.append(rows[-1][:-1] + share * np.diff(rows[-1], axis=0))
    yield from in_pieces((ticks // 2, np.array([row[0] for row in rows])), longest)
    yield from in_pieces((ticks - ticks // 2, np.array([row[-1] for row in rows[::-1]])), longest)


def sampled(curves: Floats, order: int) -> Floats:
    """A derivative of each curve, over unit time, at 50 moments, from its control points."""
    n, shares = DEGREE - order, np.linspace(0, 1, 50)[:, None]
    k = np.arange(n + 1)
    basis = [math.comb(n, int(i)) for i in k] * shares**k * (1 - shares) ** (n - k)
    values: Floats = basis @ np.diff(curves, order, axis=1) * math.perm(DEGREE, order)
    return values
