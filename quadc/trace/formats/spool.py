"""A file in which rows wait, to be read back one signal at a time."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from io import BufferedReader
from itertools import pairwise
from operator import itemgetter
from pathlib import Path

import numpy as np

from quadc.support.arguments import Floats

PANEL_VALUES = 1 << 20  # the most that is read at once
_ENOUGH_VALUES = 1 << 13  # for one read or write to be worth its call


class Spool:
    """Neighbouring signals form panels, which can be read whole if the rows go as planned.

    The file is blocks of `block_rows` rows, and within a block each panel is contiguous. So a
    fleet's thousands of signals cost no more reads and writes than a few wide ones.
    """

    def __init__(
        self, path: Path, edges: Sequence[int], block_rows: int, planned_rows: int
    ) -> None:
        self._path, self._edges, self._block_rows = path, edges, block_rows
        self._firsts = [0]  # each panel's first signal, and then the number of signals
        width = min(PANEL_VALUES // planned_rows, _ENOUGH_VALUES // block_rows)
        while (first := self._firsts[-1]) < len(edges) - 1:
            end = bisect_right(edges, edges[first] + width) - 1
            self._firsts.append(max(end, first + 1))
        path.touch()

    def write(self, row: int, rows: Floats) -> None:
        """Put these in, from that row on."""
        with self._path.open("r+b") as file:
            while len(rows):
                piece = rows[: self._block_rows - row % self._block_rows]
                for left, right in pairwise(self._edges[first] for first in self._firsts):
                    file.seek(self._offset(left, right, row))
                    file.write(np.ascontiguousarray(piece[:, left:right], "<f8").data)
                row, rows = row + len(piece), rows[len(piece) :]

    def signals(self, rows: int) -> Iterator[Iterator[Floats]]:
        """For each signal in order, its first `rows` rows in contiguous pieces."""
        with self._path.open("rb") as file:
            for first, end in pairwise(self._firsts):
                left, right = self._edges[first], self._edges[end]
                is_whole = end - first > 1 and rows * (right - left) <= PANEL_VALUES
                pieces = partial(self._pieces, file, left, right, rows)
                whole = list(pieces(max(rows, 1))) if is_whole else None
                for start, stop in pairwise(self._edges[first : end + 1]):
                    own = itemgetter((..., slice(start - left, stop - left)))
                    yield map(np.ascontiguousarray, map(own, whole or pieces(self._block_rows)))

    def _pieces(
        self, file: BufferedReader, left: int, right: int, rows: int, together: int
    ) -> Iterator[Floats]:
        """A panel, `together` rows at a time: a block, or all."""
        for start in range(0, rows, together):
            piece = np.empty((min(together, rows - start), right - left), "<f8")
            for at in range(0, len(piece), self._block_rows):
                file.seek(self._offset(left, right, start + at))
                file.readinto(piece[at : at + self._block_rows].data)
            yield piece

    def _offset(self, left: int, right: int, row: int) -> int:
        block, row_in_block = divmod(row, self._block_rows)
        panel_start = (block * self._edges[-1] + left) * self._block_rows
        return 8 * (panel_start + row_in_block * (right - left))
