"""Storage for SIMD: the same value of `lanes` vehicles lies side by side."""

import os

import numpy as np

from quadc.binding import _native
from quadc.support.arguments import Bits, Rows
from quadc.support.errors import InputError

ALIGNMENT = 64  # bytes: a cache line, and the widest vector


def widest_engine(scalar: str) -> _native.Engine:
    """The engine on the widest SIMD unit that this processor has, or the one QUADC_SIMD names."""
    engines = _native.ENGINES[scalar]
    wanted = os.environ.get("QUADC_SIMD")
    if not wanted or len(engines) == 1:
        return list(engines.values())[-1]
    if wanted not in engines:
        raise InputError(f"QUADC_SIMD is {wanted!r}, but this processor runs {', '.join(engines)}")
    return engines[wanted]


class Blocks:
    """`count` rows of bit patterns, each starting as `row`, held as (blocks, values, lanes)."""

    def __init__(self, count: int, lanes: int, row: Bits) -> None:
        self.count, self.lanes = count, lanes
        shape = (-(-count // lanes), len(row), lanes)
        size = shape[0] * shape[1] * lanes * row.itemsize
        raw = np.empty(size + ALIGNMENT, np.uint8)
        start = -raw.ctypes.data % ALIGNMENT
        self.array: Bits = raw[start : start + size].view(row.dtype).reshape(shape)
        self.fill(row)

    @classmethod
    def of_rows(cls, values: Bits, lanes: int) -> "Blocks":
        """Blocks that hold these rows."""
        blocks = cls(len(values), lanes, values[0])
        blocks.put(np.arange(len(values)), values)
        return blocks

    def fill(self, row: Bits) -> None:
        """Set every row, and the spare lanes of the last block."""
        self.array[:] = row[:, None]

    def put(self, rows: Rows, values: Bits) -> None:
        """Set these rows: to one row of `values` each, or all to its only row."""
        self.array[rows // self.lanes, :, rows % self.lanes] = values

    def take(self, rows: Rows) -> Bits:
        """A copy of these rows."""
        return self.array[rows // self.lanes, :, rows % self.lanes]

    def columns(self, start: int, stop: int) -> Bits:
        """A copy of these values of every row."""
        result = np.empty((len(self.array), self.lanes, stop - start), self.array.dtype)
        for column in range(start, stop):
            result[:, :, column - start] = self.array[:, column]
        return result.reshape(-1, stop - start)[: self.count]


class Shared:
    """Rows that are stored once while they are all the same."""

    def __init__(self, count: int, lanes: int, row: Bits) -> None:
        self.count = count
        self.blocks = Blocks(1, lanes, row)

    @property
    def is_shared(self) -> bool:
        return self.blocks.count == 1

    def put(self, rows: Rows, values: Bits) -> None:
        """As `Blocks.put`."""
        if len(rows) == self.count and len(values) == 1:
            self.blocks = Blocks(1, self.blocks.lanes, values[0])
        elif len(rows):
            if self.is_shared:
                self.blocks = Blocks(self.count, self.blocks.lanes, self.take(rows[:1])[0])
            self.blocks.put(rows, values)

    def take(self, rows: Rows) -> Bits:
        """As `Blocks.take`."""
        return self.blocks.take(np.zeros_like(rows) if self.is_shared else rows)
