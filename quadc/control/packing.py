"""A fitted route in a number type, as the core's `qc_route` and `qc_segment`.

Where the stack's origin moves, each curve and each centre has whole metres of its own.
"""

import math
from itertools import islice
from typing import Any

import numpy as np

from quadc.binding._native import Engine
from quadc.control import curves
from quadc.model import out_of_range
from quadc.support.arguments import Bits, Floats
from quadc.support.errors import InputError

MAX_SEGMENTS = 4000

_CURVE_SPACING, _LAP_SPACING = 1 / 64, 1 / 16  # m between the type's numbers, at most
_SHORTEST_PIECE = 8.0  # m. A shorter curve's derivatives would be mostly rounding.
_UNFELT_JERK = 0.01  # m/s^3


def _layouts(engine: Engine) -> tuple[np.dtype[Any], np.dtype[Any]]:
    real, metres = engine.bits_type, [("metres", "i4", 3)] * engine.is_software
    route = np.dtype([("counts", "i4", 4), ("numbers", real, 14), *metres], align=True)
    return route, np.dtype([("ticks", "i4"), ("numbers", real, 33), *metres], align=True)


def extent_of(engine: Engine, spacing: float, most: float) -> float:
    """The greatest power of two, in m, below which the type's numbers are that close."""
    sizes = 2.0 ** np.arange(-4, math.log2(most) + 1)
    sizes = sizes[sizes > spacing]
    holds = engine.widen(engine.narrow(sizes - spacing)) == sizes - spacing
    return float(sizes[holds].max(initial=0))


def packed(
    engine: Engine, counts: list[int], numbers: list[float], parts: list[curves.Curve], rate: float
) -> tuple[Bits, Bits]:
    if engine.moves_origin:
        _check_laps(engine, numbers)
        longest = max(extent_of(engine, _CURVE_SPACING, 128), _SHORTEST_PIECE)
        pieces = (piece for part in parts for piece in curves.in_pieces(part, longest))
        parts = list(islice(pieces, MAX_SEGMENTS + 1))
        if len(parts) > MAX_SEGMENTS:
            raise InputError(
                f"{engine.scalar} flies a route in pieces of {longest:g} m at most, and this one "
                f"needs over {MAX_SEGMENTS:,}. Split it, or use a wider type."
            )
    route_type, segment_type = _layouts(engine)
    route, segments = np.zeros(1, route_type), np.zeros(len(parts), segment_type)

    def store(record: Any, values: Any) -> None:
        if (lost := out_of_range(engine, values := np.array(values))).any():
            raise InputError(f"this route has {values[lost][0]:g}, out of {engine.scalar}'s range")
        record["numbers"] = engine.narrow(values)

    def whole_metres(record: Any, place: Any) -> Any:
        if engine.moves_origin:
            record["metres"] = np.rint(place)
        return np.rint(place) * engine.moves_origin

    route["counts"] = len(parts), *counts[1:]
    store(route, [*numbers[:2], *(numbers[2:5] - whole_metres(route, numbers[2:5])), *numbers[5:]])
    for segment, (ticks, points) in zip(segments, parts, strict=True):
        turns = math.tau * round(points[0, 3] / math.tau)
        base = [*whole_metres(segment, points[0, :3]), turns]
        segment["ticks"] = ticks
        pace, points = rate / ticks, points - base
        if _must_be_a_line(engine, points, pace):
            points[1], pace = (points[-1] - points[0]) * pace, 0
        store(segment, [pace, *points.T.ravel()])
    return route, segments


def _must_be_a_line(engine: Engine, points: Floats, pace: float) -> bool:
    """Whether the velocity is steady, and the rounding of the points would give it a jerk."""
    if np.abs(np.diff(points, 2, axis=0)).max() > 1e-9:
        return False
    rounded = engine.widen(engine.narrow(points.ravel())).reshape(points.shape)
    return bool(np.abs(curves.sampled(rounded[None], 3)).max() * pace**3 > _UNFELT_JERK)


def checked_approach(engine: Engine, place: Floats, route: Bits, segments: Bits) -> Floats:
    """About where the route ends, if the type can fly to its start from `place`."""
    if not engine.moves_origin:
        return place
    first, *_ = metres = (segments if len(segments) else route)["metres"]
    reach = 1000 if out_of_range(engine, np.array([60000.0]))[0] else 30000  # as in `origin.h`
    if (gap := np.abs(first - place).max()) > reach:
        raise InputError(
            f"this route starts {gap:,.0f} m away, and {engine.scalar} can fly {reach:,} m to a "
            "route's first point. Begin it with a point that is nearer."
        )
    return np.array(metres[-1], float)


def _check_laps(engine: Engine, numbers: list[float]) -> None:
    radius, most = max(map(abs, numbers[5:])), extent_of(engine, _LAP_SPACING, 2**20)
    if radius > most:
        raise InputError(
            f"these laps reach {radius:g} m from their centre, and beyond {most:g} m "
            f"{engine.scalar}'s numbers are over {100 * _LAP_SPACING:.0f} cm apart. Make them "
            "smaller, or give the stack's law a wider type."
        )
