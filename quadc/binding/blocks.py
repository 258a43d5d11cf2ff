"""Storage for SIMD: the same value of `lanes` vehicles lies side by side."""

import numpy as np

from quadc.binding._native import Engine, put_rows
from quadc.support.arguments import Bits, Rows

ALIGNMENT = 64  # bytes: a cache line, and the widest vector


class Blocks:
    """`count` rows of bit patterns, each starting as `row`, held as (blocks, values, lanes).

    With no engine they are plain numbers, in one lane.
    """

    def __init__(self, count: int, engine: Engine | None, row: Bits) -> None:
        self.count, self.engine, self.lanes = count, engine, engine.lanes if engine else 1
        held = self._held(row)
        shape = (-(-count // self.lanes), len(row), self.lanes)
        size = shape[0] * shape[1] * self.lanes * held.itemsize
        raw = np.empty(size + ALIGNMENT, np.uint8)
        start = -raw.ctypes.data % ALIGNMENT
        self.array: Bits = raw[start : start + size].view(held.dtype).reshape(shape)
        self.array[:] = held[:, None]

    @classmethod
    def of_rows(cls, values: Bits, engine: Engine | None) -> "Blocks":
        """Blocks that hold these rows."""
        blocks = cls(len(values), engine, values[0])
        blocks.put(np.arange(len(values)), values)
        return blocks

    def _held(self, bits: Bits) -> Bits:
        return self.engine.in_lanes(bits) if self.engine else bits

    def _patterns(self, held: Bits) -> Bits:
        return self.engine.from_lanes(held) if self.engine else held

    def fill(self, row: Bits) -> None:
        """Set every row, and the spare lanes of the last block."""
        self.array[:] = self._held(row)[:, None]

    def put(self, rows: Rows, values: Bits) -> None:
        """Set these rows, which ascend: to one row of `values` each, or all to its only row."""
        held, whole = self._held(values), 0
        if len(rows) < self.count and put_rows(self.array, np.ascontiguousarray(rows), held):
            return
        if len(values) == len(rows) == self.count:  # whole blocks need no index
            whole = self.count - self.count % self.lanes
            blocks = held[:whole].reshape(-1, self.lanes, held.shape[1])
            self.array[: len(blocks)] = blocks.swapaxes(1, 2)
        self.array[rows[whole:] // self.lanes, :, rows[whole:] % self.lanes] = held[whole:]

    def take(self, rows: Rows) -> Bits:
        """A copy of these rows."""
        return self._patterns(self.array[rows // self.lanes, :, rows % self.lanes])

    def columns(self, start: int, stop: int) -> Bits:
        """A copy of these values of every row."""
        result = np.empty((len(self.array), self.lanes, stop - start), self.array.dtype)
        for column in range(start, stop):
            result[:, :, column - start] = self.array[:, column]
        return self._patterns(result.reshape(-1, stop - start)[: self.count])


class Shared:
    """Rows that are stored once while they are all the same."""

    def __init__(self, count: int, engine: Engine | None, row: Bits) -> None:
        self.count = count
        self.blocks = Blocks(1, engine, row)

    @property
    def is_shared(self) -> bool:
        return self.blocks.count == 1

    def put(self, rows: Rows, values: Bits) -> None:
        """As `Blocks.put`."""
        if len(rows) == self.count and len(values) == 1:
            self.blocks = Blocks(1, self.blocks.engine, values[0])
        elif len(rows):
            if self.is_shared:
                self.blocks = Blocks(self.count, self.blocks.engine, self.take(rows[:1])[0])
            self.blocks.put(rows, values)

    def take(self, rows: Rows) -> Bits:
        """As `Blocks.take`."""
        return self.blocks.take(np.zeros_like(rows) if self.is_shared else rows)
