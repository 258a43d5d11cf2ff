"""NumPy's .npz: a zip archive with one uncompressed .npy member a signal.

A member must be written in one piece, but rows arrive with every signal side by side. So they wait
in a spool file, in blocks of `block_rows` rows, and each signal is gathered from those at the end.
"""

import io
import json
import math
import warnings
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo, is_zipfile

import numpy as np
from numpy.lib import format as npy

from quadc.files.sizes import check_about_size, check_expansion
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.trace.about import About
from quadc.trace.formats.writer import Writer

_LONGEST_HEADER = 4096  # bytes; one of plain numbers has 128


class FileWriter(Writer):
    def _begin(self) -> None:
        self._spool = self._drafts / "spool"
        self._spool.touch()

    def _add(self, block: Floats) -> None:
        row, end = self._rows, self._rows + len(block)
        with self._spool.open("r+b") as spool:
            while row < end:
                piece = block[row - self._rows :][: self.block_rows - row % self.block_rows]
                for index, values in enumerate(self._by_signal(piece)):
                    spool.seek(self._offset(index, row))
                    spool.write(values.data)
                row += len(piece)
        self._rows = end

    def _seal(self, about: About) -> None:
        with self._spool.open("rb") as spool, ZipFile(self._draft, "w") as archive:
            archive.comment = self._mark.encode()
            for index, (name, signal) in enumerate(self._signals.items()):
                shape = self._shape(name, self._rows)
                with archive.open(_entry(name), "w", force_zip64=True) as member:
                    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
                    npy.write_array_header_1_0(member, header)
                    for row in range(0, self._rows, self.block_rows):
                        count = min(self.block_rows, self._rows - row)
                        spool.seek(self._offset(index, row))
                        member.write(spool.read(8 * count * signal.size))
            with archive.open(_entry("about"), "w") as member:
                npy.write_array(member, np.array(json.dumps(about)))

    def _offset(self, index: int, row: int) -> int:
        """Where the spool has this row of a signal. Within a block, each signal is contiguous."""
        block, row_in_block = divmod(row, self.block_rows)
        first, end = self._edges[index : index + 2]
        signal_start = (block * self._edges[-1] + first) * self.block_rows
        return 8 * (signal_start + row_in_block * (end - first))


def _entry(name: str) -> ZipInfo:
    """It has no date, so that the same flight gives the same bytes."""
    entry = ZipInfo(f"{name}.npy")
    entry.external_attr = 0o644 << 16
    return entry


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
