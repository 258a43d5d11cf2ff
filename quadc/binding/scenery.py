"""Lays a world out as the core's structs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from quadc.binding import _native
from quadc.binding.blocks import Blocks
from quadc.support.arguments import Bits, Floats
from quadc.world import World

FEW_BOXES = 8  # looking at each is as quick as a tree


def box_numbers(center: Sequence[float], size: Sequence[float], yaw: float) -> list[float]:
    """A `qc_box`."""
    return [*center, *(side / 2 for side in size), math.cos(yaw), math.sin(yaw)]


def world_boxes(world: World) -> list[list[float]]:
    """A `qc_box` for each solid box, and then for each body of water."""
    return [box_numbers(box.center, box.size, box.yaw) for box in (*world.boxes, *world.water)]


def box_tree(boxes: Floats, is_software: bool = False) -> Floats | None:
    """The `qc_box_node`s for rows that are `qc_box`es. Each node halves its boxes along the axis on
    which they spread most. The leaves are a power of two, and those to spare are empty."""
    if len(boxes) <= FEW_BOXES:
        return None
    center, (x, y, z), (cosine, sine) = boxes[:, :3], boxes[:, 3:6].T, np.abs(boxes[:, 6:]).T
    slack = (x + y) / 8 + 1e-4  # even bfloat16 places a point within 2 % of the box's size
    if is_software:
        slack[x + y > 1000] = np.inf  # where a posit has few bits
    reach = np.column_stack([cosine * x + sine * y, sine * x + cosine * y, z]) + slack[:, None]

    leaves = 1 << (len(boxes) - 1).bit_length()
    order = np.arange(leaves)
    places = np.resize(center, (leaves, 3))
    for level in range(leaves.bit_length() - 1):
        groups = places[order].reshape(1 << level, -1, 3)
        along = groups[np.arange(len(groups)), :, np.ptp(groups, axis=1).argmax(axis=1)]
        order = np.take_along_axis(order.reshape(along.shape), along.argsort(axis=1), 1).ravel()

    nodes = np.full((2 * leaves, 7), -1.0)
    nodes[leaves:] = [np.inf] * 3 + [-np.inf] * 3 + [0]
    used = order[order < len(boxes)]
    nodes[leaves:][order < len(boxes)] = np.column_stack(
        [(center - reach)[used], (center + reach)[used], used]
    )
    while leaves := leaves // 2:
        pairs = nodes[2 * leaves : 4 * leaves].reshape(leaves, 2, 7)
        nodes[leaves : 2 * leaves, :3] = pairs[:, :, :3].min(axis=1)
        nodes[leaves : 2 * leaves, 3:6] = pairs[:, :, 3:6].max(axis=1)
    return nodes


def gust_records(times: Floats, velocities: Bits) -> Bits:
    """`qc_gust`s as rows of words, from each one's start and end in seconds."""
    layout = np.dtype([("times", "u8", 2), ("velocity", velocities.dtype, 3)], align=True)
    records: Any = np.zeros(len(times), layout)
    records["times"], records["velocity"] = np.round(times * 1e9), velocities
    words: Bits = records.view(np.uint64).reshape(len(times), layout.itemsize // 8)
    return words


def scenery_for(
    engine: _native.Engine,
    numbers: Bits,
    counts: tuple[int, int],
    gusts: tuple[Floats, Bits],
    seed: int | None,
) -> _native.Scenery:
    """`counts` are of boxes and of water. With no seed there is no turbulence."""
    spread = Blocks(1, engine, numbers).array
    records = gust_records(gusts[0], engine.in_lanes(gusts[1]))
    boxes = _native.find_engine(engine.scalar).widen(numbers[8:]).reshape(-1, 8)
    solid, water = (box_tree(each, engine.is_software) for each in np.split(boxes, counts[:1]))
    trees = (None, None) if engine.scalar in _native.INSTRUMENTS else (solid, water)
    return _native.Scenery(engine, spread, *counts, records, seed is not None, seed or 0, trees)
