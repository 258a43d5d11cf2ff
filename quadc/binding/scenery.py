"""Lays a world out as the core's structs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from quadc.binding import _native
from quadc.binding.blocks import Blocks
from quadc.support.arguments import Bits, Floats
from quadc.world import World


def box_numbers(center: Sequence[float], size: Sequence[float], yaw: float) -> list[float]:
    """A `qc_box`."""
    return [*center, *(side / 2 for side in size), math.cos(yaw), math.sin(yaw)]


def world_boxes(world: World) -> list[list[float]]:
    """A `qc_box` for each solid box, and then for each body of water."""
    return [box_numbers(box.center, box.size, box.yaw) for box in (*world.boxes, *world.water)]


def gust_records(times: Floats, velocities: Bits) -> Bits:
    """`qc_gust`s as rows of words, from each one's start and end in seconds."""
    layout = np.dtype([("times", "u8", 2), ("velocity", velocities.dtype, 3)], align=True)
    records: Any = np.zeros(len(times), layout)
    records["times"], records["velocity"] = np.round(times * 1e9), velocities
    words: Bits = records.view(np.uint64).reshape(len(times), layout.itemsize // 8)
    return words


def scenery_for(
    engine: _native.Engine, numbers: Bits, counts: tuple[int, int], gusts: Bits, seed: int | None
) -> _native.Scenery:
    """`counts` are of boxes and of water. With no seed there is no turbulence."""
    spread = Blocks(1, engine.lanes, numbers).array
    return _native.Scenery(engine, spread, *counts, gusts, seed is not None, seed or 0)
