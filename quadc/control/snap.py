"""Minimum-snap routes: the spline through some points, its timing, and how near it keeps."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quadc.control.curves import DEGREE, RAMP_ACCELERATION, STEP_SPEED, Curve, sampled
from quadc.support.arguments import Floats

Indices = NDArray[np.intp]

_ROUNDS = 12
_SHORT_TICKS = 100  # rounding a shorter segment's time to ticks would jolt the speed
_STRAY = 0.5, 1.0  # m that a route may always leave its legs by: with limits, and with times

# A segment's first four control points, from a position and three derivatives, over unit time.
_FROM_START = np.array(
    [[math.comb(i, k) / math.perm(DEGREE, k) for k in range(4)] for i in range(4)]
)
_FROM_ENDS = np.zeros((8, 8))
_FROM_ENDS[:4, :4], _FROM_ENDS[4:, 4:] = _FROM_START, _FROM_START[::-1] * [1, -1, 1, -1]

# The integral of squared snap, up to a factor, as a quadratic form in both ends' derivatives.
_SNAP = np.diff(_FROM_ENDS, 4, axis=0)
_OVERLAPS = [
    [math.comb(3, i) * math.comb(3, k) / math.comb(6, i + k) for k in range(4)] for i in range(4)
]
_COST = _SNAP.T @ np.array(_OVERLAPS) @ _SNAP


@dataclass(frozen=True)
class _Knots:
    """Where a spline's segments meet. Where a velocity is given, the path is steady."""

    places: Floats
    times: Floats
    velocities: Floats  # NaN where it is free
    legs: Indices  # the leg, between two of the user's points, that each segment is on

    def derivatives(self) -> Floats:
        """Each knot's position, velocity, acceleration and jerk, with the least squared snap."""
        count, spans = len(self.places), np.diff(self.times)
        cost = np.zeros((4 * count, 4 * count))
        for i, span in enumerate(spans):
            scale = np.tile(span ** np.arange(4), 2)
            cost[4 * i : 4 * i + 8, 4 * i : 4 * i + 8] += _COST * np.outer(scale, scale) / span**7
        values, is_free = np.zeros((count, 4, 3)), np.zeros((count, 4), bool)
        values[:, 0], values[:, 1] = self.places - self.places[0], np.nan_to_num(self.velocities)
        is_free[:, 1:] = np.isnan(self.velocities[:, :1])
        flat, free = values.reshape(-1, 3), is_free.ravel()
        sizes = np.sqrt(np.diag(cost))[free, None]
        matrix = cost[np.ix_(free, free)] / (sizes * sizes.T)
        flat[free] = np.linalg.solve(matrix, -cost[free] @ flat / sizes) / sizes
        values[:, 0] = self.places
        return values

    def control_points(self) -> Floats:
        values, powers = self.derivatives(), np.diff(self.times)[:, None] ** np.arange(4)
        ends = np.concatenate([values[:-1], values[1:]], axis=1) * np.tile(powers, 2)[:, :, None]
        points: Floats = _FROM_ENDS @ ends
        return points


def at_times(points: Floats, times: Floats, ground: float, rate: float) -> list[Curve]:
    """From rest to rest. It also stops at both ends of any leg that it would swing away from."""
    places, legs = points[:, :3], np.arange(len(points) - 1)
    stops = np.zeros(len(points), bool)
    stops[[0, -1]] = True
    while True:
        knots = _Knots(places, times - times[0], np.where(stops[:, None], [0.0] * 3, np.nan), legs)
        strays = _ends_of(_straying_legs(knots, places, ground, _STRAY[1]), len(points))
        if stops[strays].all():
            return _curves(knots, points, rate)
        stops |= strays


def within_limits(
    points: Floats, speed: float, acceleration: float, yaw_rate: float, ground: float, rate: float
) -> list[Curve]:
    """Long legs are straight and steady in the middle, and bend within `blends` of their ends.

    Each round shortens the blends of a leg that swings away, or at last stops at its ends; and it
    slows down at the points around a segment that breaks a limit.
    """
    places, turns = points[:, :3], np.abs(np.diff(points[:, 3]))
    lengths = np.linalg.norm(np.diff(places, axis=0), axis=1)
    braking = 0.6 * RAMP_ACCELERATION * speed**2 / acceleration
    blends = np.pad(0.4 * np.minimum(lengths[:-1], lengths[1:]), 1).clip(braking)
    speeds = np.pad(np.full(len(points) - 2, speed, float), 1)
    least_times = np.maximum(STEP_SPEED * turns / yaw_rate, 2 / rate)
    stretches = np.ones(len(lengths))
    for done in range(len(points) + _ROUNDS):
        counted = stretches * np.maximum(lengths, speed * least_times)
        knots = _timed(places, blends, speeds, counted, speed, acceleration)
        curves, spans = knots.control_points(), np.diff(knots.times)
        fastest, hardest = (
            np.linalg.norm(sampled(curves, n), axis=2).max(axis=1) / spans**n for n in (1, 2)
        )
        excess = np.maximum(fastest / speed, np.sqrt(hardest / acceleration))
        strays = _ends_of(_straying_legs(knots, places, ground, _STRAY[0]), len(points))
        hurries = _ends_of(hurried := knots.legs[excess > 1.02], len(points))
        if not speeds[strays].any() and (done >= _ROUNDS or not len(hurried)):
            break
        speeds[strays & (blends <= braking)] = 0
        speeds[hurries] *= 0.85
        blends[strays | hurries] = (blends[strays | hurries] / 2).clip(braking)
        stretches[hurried[speeds[hurried] + speeds[hurried + 1] < 0.5 * speed]] *= 1.1
    leg_times = np.bincount(knots.legs, spans)
    factor = max(excess.max(), (least_times / leg_times).max())
    slower = _Knots(knots.places, knots.times * factor, knots.velocities / factor, knots.legs)
    return _curves(slower, points, rate)


def _timed(
    places: Floats,
    blends: Floats,
    speeds: Floats,
    counted: Floats,
    speed: float,
    acceleration: float,
) -> _Knots:
    """Knots that pass each point at about its `speeds`, and stop where that is 0.

    Each leg is timed as if it were `counted` metres long, since it may need time to turn.
    """
    steps = np.diff(places, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    is_long = (lengths > 1.3 * (blends[:-1] + blends[1:])) & (counted < 1.5 * lengths)
    shares = [
        [blends[i] / length, 1 - blends[i + 1] / length, 1] if is_long[i] else [1]
        for i, length in enumerate(lengths)
    ]
    legs, along = np.repeat(np.arange(len(lengths)), list(map(len, shares))), np.concatenate(shares)
    knots = np.vstack([places[0], places[legs] + along[:, None] * steps[legs]])
    given = np.flatnonzero(np.append(1, along) == 1)
    knots[given] = places

    marks = np.append(0, np.cumsum(counted))
    distances = np.append(0, marks[legs] + along * np.diff(marks)[legs])
    times = _passing_times(distances, marks, speeds, speed, acceleration)
    velocities = np.full_like(knots, np.nan)
    velocities[given[speeds == 0]] = 0
    for i in given[:-1][is_long] + 1:
        velocities[i : i + 2] = (knots[i + 1] - knots[i]) / (times[i + 1] - times[i])
    return _Knots(knots, times, velocities, legs)


def _passing_times(
    distances: Floats, marks: Floats, speeds: Floats, speed: float, acceleration: float
) -> Floats:
    """When each distance is reached, at no more than `speeds` at the `marks`.

    It is the fastest motion on half the acceleration, smoothed so that its jerk is continuous.
    """
    inner = (1 - np.cos(np.linspace(0, np.pi, 24, endpoint=False))) / 2
    way = np.append(distances[:-1, None] + inner * np.diff(distances)[:, None], distances[-1])
    squares = (speeds**2 + acceleration * np.abs(way[:, None] - marks)).min(axis=1)
    pace = np.sqrt(squares).clip(max=speed)
    sharp = np.append(0, np.cumsum(2 * np.diff(way) / (pace[:-1] + pace[1:])))
    half_width = 0.5 * pace.max() / acceleration
    shifts = np.linspace(-half_width, half_width, 41)
    weights = np.cos(np.pi / 2 * shifts / half_width) ** 2
    grid = np.sort(np.concatenate([sharp, *(shifts[1:-1] + end for end in (0, sharp[-1]))]))
    smooth = np.interp(grid[:, None] + shifts, sharp, way) @ weights / weights.sum()
    times: Floats = np.interp(distances, smooth, grid) + half_width
    times[0], times[-1] = 0, sharp[-1] + 2 * half_width
    return times


def _straying_legs(knots: _Knots, places: Floats, ground: float, least: float) -> Indices:
    """Those on which the spline sinks over half way to the ground, or which it leaves too far.

    That is by over `least`, and over a quarter of the shortest leg there.
    """
    lengths = np.pad(np.linalg.norm(np.diff(places, axis=0), axis=1), 1, "edge")
    room = np.maximum(np.minimum.reduce([lengths[:-2], lengths[1:-1], lengths[2:]]) / 4, least)
    start, end = places[knots.legs, None], places[knots.legs + 1, None]
    path, step = sampled(knots.control_points(), 0), end - start
    shares = ((path - start) * step).sum(axis=2) / (step * step).sum(axis=2).clip(1e-12)
    gaps = np.linalg.norm(path - start - shares.clip(0, 1)[:, :, None] * step, axis=2).max(axis=1)
    lowest = np.minimum(start, end)[:, 0, 2]
    sinks = lowest - path[:, :, 2].min(axis=1) > np.maximum((lowest - ground) / 2, 0.001)
    legs: Indices = knots.legs[(gaps > room[knots.legs]) | sinks]
    return legs


def _ends_of(legs: Indices, count: int) -> NDArray[np.bool_]:
    return np.isin(np.arange(count), [legs, legs + 1])


def _curves(knots: _Knots, points: Floats, rate: float) -> list[Curve]:
    """In whole ticks. Close knots move along the spline to theirs. Yaw steps at each leg."""
    ticks = np.diff(np.round(knots.times * rate)).clip(1)
    times = np.append(0, np.cumsum(ticks)) / rate
    is_close = np.pad(np.minimum(ticks[:-1], ticks[1:]) < _SHORT_TICKS, 1)
    late = np.where(is_close, times - knots.times, 0).clip(-1 / rate, 1 / rate)[:, None]
    place, velocity, acceleration, _ = knots.derivatives().transpose(1, 0, 2)
    moved = place + late * (velocity + late / 2 * acceleration)
    curves = _Knots(moved, times, knots.velocities, knots.legs).control_points()

    firsts = np.searchsorted(knots.legs, np.arange(len(points)))
    began, lasts = times[firsts[knots.legs]], np.diff(times[firsts])[knots.legs]
    yaws = [
        points[leg, 3] + (points[leg + 1, 3] - points[leg, 3]) * _part_of_a_step(start, end)
        for leg, start, end in zip(
            knots.legs, (times[:-1] - began) / lasts, (times[1:] - began) / lasts, strict=True
        )
    ]
    return [(int(n), np.column_stack(both)) for n, *both in zip(ticks, curves, yaws, strict=True)]


_STEP = np.polynomial.Polynomial([0, 0, 0, 0, 35, -84, 70, -20])
_STEP_DERIVATIVES = [_STEP.deriv(n) for n in range(4)]


def _part_of_a_step(start: float, end: float) -> Floats:
    """The control points of a step from 0 to 1, between two shares of its time."""
    ends = [
        f(at) * (end - start) ** n for at in (start, end) for n, f in enumerate(_STEP_DERIVATIVES)
    ]
    points: Floats = _FROM_ENDS @ ends
    return points
