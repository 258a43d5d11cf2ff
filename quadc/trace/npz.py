"""NumPy's .npz: a zip archive with one uncompressed .npy member a signal.

A member must be contiguous, but rows arrive with every signal side by side. So each member gets a
region with room to spare, rows go straight to their final places, and the headers come last.
"""

import io
import json
import math
import os
import warnings
import zlib
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo, is_zipfile

import numpy as np
from numpy.lib import format as npy

from quadc.arguments import Floats
from quadc.errors import InputError
from quadc.files.large import freed_in_background
from quadc.trace.about import About
from quadc.trace.sizes import check_about_size, check_expansion
from quadc.trace.writer import Writer

# Room is made in stages, so that a flight which ends early does not leave a vast sparse file.
_FIRST_ROOM = 256 << 20  # bytes
_GROWTH = 8
_QUICK_COPY = 64 << 20  # bytes
_LONGEST_HEADER = 4096  # bytes; one of plain numbers has 128


@dataclass(frozen=True)
class _Draft:
    """A file with room for `capacity` rows. Each signal's numbers begin at one of `starts`."""

    path: Path
    capacity: int
    starts: list[int]
    end: int
    checksums: list[int]
    rows: int = 0


class FileWriter(Writer):
    @property
    def rows(self) -> int:
        return self._draft.rows

    def _begin(self) -> None:
        self._row_sizes = [8 * signal.size for signal in self._signals.values()]
        first_rows = max(_FIRST_ROOM // sum(self._row_sizes), 1)
        self._draft = self._new_draft(min(self._planned_rows, first_rows))
        self._successor: _Draft | None = None

    def _add(self, block: Floats) -> None:
        needed, capacity = self.rows + len(block), self._draft.capacity
        larger = min(self._planned_rows, _GROWTH * capacity)
        if needed > capacity:
            self._move(larger if needed <= larger else 2 * needed, self.rows)
        elif capacity < larger and 4 * needed > 3 * capacity:
            # Moving a share with each block ends before the room does, and no call takes long.
            self._move(larger, 5 * len(block))
        self._draft = self._extended(self._draft, self._by_signal(block))

    def _seal(self, about: About) -> Path:
        if self.rows < self._draft.capacity and self.rows * sum(self._row_sizes) <= _QUICK_COPY:
            self._move(self.rows, self.rows)
        draft, members = self._draft, []
        with draft.path.open("r+b") as file:
            for name, start, checksum in zip(
                self._signals, draft.starts, draft.checksums, strict=True
            ):
                member, headers = _member(name, self._shape(name, draft.rows), checksum)
                member.header_offset = file.seek(start - len(headers))
                file.write(headers)
                members.append(member)
            file.truncate(file.seek(draft.end))
            text = io.BytesIO()
            np.save(text, np.array(json.dumps(about)))
            with ZipFile(file, "w") as archive:
                archive.filelist += members
                archive.writestr(_entry("about"), text.getvalue())
        return draft.path

    def _new_draft(self, capacity: int) -> _Draft:
        rooms = [capacity * size for size in self._row_sizes]
        headers = [len(_member(name, self._shape(name, 0), 0)[1]) for name in self._signals]
        ends = list(accumulate(map(sum, zip(headers, rooms, strict=True))))
        starts = [end - room for end, room in zip(ends, rooms, strict=True)]
        path = self._drafts / f"{os.urandom(6).hex()}.npz"
        path.touch()
        return _Draft(path, capacity, starts, ends[-1], [0] * len(rooms))

    def _extended(self, draft: _Draft, parts: list[Floats]) -> _Draft:
        with draft.path.open("r+b") as file:
            for start, size, part in zip(draft.starts, self._row_sizes, parts, strict=True):
                file.seek(start + draft.rows * size)
                file.write(part.data)
        checksums = [
            zlib.crc32(part.data, crc) for part, crc in zip(parts, draft.checksums, strict=True)
        ]
        return replace(draft, rows=draft.rows + len(parts[0]), checksums=checksums)

    def _read_back(self, draft: _Draft, row: int, count: int) -> list[Floats]:
        parts = []
        with draft.path.open("rb") as file:
            for start, size in zip(draft.starts, self._row_sizes, strict=True):
                file.seek(start + row * size)
                parts.append(np.frombuffer(file.read(count * size), "<f8").reshape(count, -1))
        return parts

    def _move(self, capacity: int, most_rows: int) -> None:
        """Copy rows to a draft of this capacity, and adopt it once it has them all."""
        old, new = self._draft, self._successor
        if new is None or new.capacity != capacity:
            new = self._new_draft(capacity)
        goal = min(new.rows + most_rows, old.rows)
        while new.rows < goal:
            count = min(goal - new.rows, self.block_rows)
            new = self._extended(new, self._read_back(old, new.rows, count))
        self._successor = new
        if new.rows == old.rows:
            self._successor, self._draft = None, new
            with freed_in_background(old.path):
                old.path.unlink()


def _entry(name: str) -> ZipInfo:
    """It has no date, so that the same flight gives the same bytes."""
    entry = ZipInfo(f"{name}.npy")
    entry.external_attr = 0o644 << 16
    return entry


def _member(name: str, shape: tuple[int, ...], checksum: int) -> tuple[ZipInfo, bytes]:
    """A member's directory entry, and its headers, whose length does not depend on the rows."""
    stream, size = io.BytesIO(), 8 * int(np.prod(shape))
    npy.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": shape})
    member, header = _entry(name), stream.getvalue()
    member.file_size = member.compress_size = len(header) + size
    member.CRC = _joined_checksum(zlib.crc32(header), checksum, size)
    return member, member.FileHeader(zip64=True) + header


def _joined_checksum(head: int, tail: int, tail_size: int) -> int:
    """CRC-32 is linear:  crc(head + tail) = crc(head) x^(8 tail_size) + crc(tail)."""
    return _polynomial_product(head, _shift_by(tail_size)) ^ tail


@lru_cache(maxsize=256)
def _shift_by(size: int) -> int:
    """x^(8 size). The top bit is x^0."""
    shift, power = 1 << 31, 1 << (31 - 8)
    while size:
        if size & 1:
            shift = _polynomial_product(shift, power)
        power, size = _polynomial_product(power, power), size >> 1
    return shift


def _polynomial_product(a: int, b: int) -> int:
    """Over GF(2), modulo the polynomial of CRC-32."""
    product = 0
    for bit in reversed(range(32)):
        product ^= b * (a >> bit & 1)
        b = b >> 1 ^ 0xEDB88320 * (b & 1)
    return product


def read(path: Path, with_rows: bool) -> dict[str, Any]:
    if not is_zipfile(path):
        raise InputError(f"{path}: is not an .npz file, or was cut short")
    try:
        with ZipFile(path) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # NumPy's, about odd headers that it then refuses
            return _contents(archive, path, with_rows)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # damage shows as a dozen kinds, from zipfile, zlib and NumPy
        message = f"{path}: is damaged, or holds more than plain arrays: {error!s:.200}"
        raise InputError(message) from None


def _contents(archive: ZipFile, path: Path, with_rows: bool) -> dict[str, Any]:
    entries = [entry for entry in archive.infolist() if entry.filename.endswith(".npy")]
    check_expansion(path, sum(entry.file_size for entry in entries))
    headers = {entry.filename.removesuffix(".npy"): _header(archive, entry) for entry in entries}
    if len(headers) < len(entries):
        raise ValueError("two arrays have one name")
    check_expansion(path, sum(8 * math.prod(shape) for shape, _ in headers.values()))

    contents = {}
    for entry, (name, (shape, kind)) in zip(entries, headers.items(), strict=True):
        if name == "about":
            check_about_size(
                path, math.prod(shape) * kind.itemsize // (4 if kind.kind == "U" else 1)
            )
        if with_rows or name == "about" or not shape:
            with archive.open(entry) as member:
                contents[name] = npy.read_array(member)
        else:
            contents[name] = np.zeros((0, *shape[1:]), kind)
    return contents


def _header(archive: ZipFile, entry: ZipInfo) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """The array must fill its member, since the checksum is tested only at the member's end."""
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others expand without bound
        raise ValueError(f"{entry.filename!r} is not compressed as NumPy does it")
    with archive.open(entry) as member:
        start = io.BytesIO(member.read(_LONGEST_HEADER))
    is_first_version = npy.read_magic(start) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, kind = read_header(start)
    if kind.hasobject:
        raise ValueError(f"{entry.filename!r} is a pickle")
    size = start.tell() + math.prod(shape) * kind.itemsize
    if size != entry.file_size or min(shape, default=0) < 0:
        raise ValueError(f"{entry.filename!r} does not have the size that its header gives")
    return shape, kind
