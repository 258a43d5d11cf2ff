"""NumPy's .npz: a zip archive with one uncompressed .npy member a signal.

A member must be written in one piece, but rows arrive with every signal side by side. So they wait
in a spool.
"""

import io
import json
import math
import warnings
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo, is_zipfile

import numpy as np
from numpy.lib import format as npy

from quadc.files.sizes import check_about_size, check_expansion
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.trace.about import About
from quadc.trace.formats.writer import Writer

_LONGEST_HEADER = 4096  # bytes; one of plain numbers has 128
_READ_BYTES = 1 << 20


class FileWriter(Writer):
    def _begin(self) -> None:
        self._spool = self._new_spool()

    def _add(self, block: Floats) -> None:
        self._spool.write(self._rows, block)
        self._rows += len(block)

    def _seal(self, about: About) -> None:
        with ZipFile(self._draft, "w") as archive:
            archive.comment = self._mark.encode()
            for name, pieces in zip(self._signals, self._spool.signals(self._rows), strict=True):
                with archive.open(_entry(name), "w", force_zip64=True) as member:
                    member.write(_header_for(self._shape(name, self._rows)))
                    for piece in pieces:
                        member.write(piece.data)
            with archive.open(_entry("about"), "w") as member:
                npy.write_array(member, np.array(json.dumps(about)))


@lru_cache(maxsize=64)
def _header_for(shape: tuple[int, ...]) -> bytes:
    npy.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return header.getvalue()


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
    check_expansion(path, stored := sum(entry.file_size for entry in entries))
    if len({entry.filename for entry in entries}) < len(entries):
        raise ValueError("two arrays have one name")

    contents, as_float64 = {}, 0
    for entry in entries:
        name = entry.filename.removesuffix(".npy")
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others expand without bound
            raise ValueError(f"{entry.filename!r} is not compressed as NumPy does it")
        with archive.open(entry) as member:
            shape, order, kind = _header(member, entry)
            count = math.prod(shape)
            if (as_float64 := as_float64 + 8 * count) > stored:
                check_expansion(path, as_float64)
            if name == "about":
                check_about_size(path, count * kind.itemsize // (4 if kind.kind == "U" else 1))
            if with_rows or name == "about" or not shape:
                contents[name] = _values(member, count, kind).reshape(shape, order=order)
            else:
                contents[name] = np.zeros((0, *shape[1:]), kind)
    return contents


class _Header(NamedTuple):
    shape: tuple[int, ...]
    order: Any
    kind: np.dtype[Any]


def _header(member: IO[bytes], entry: ZipInfo) -> _Header:
    """The array must fill its member, since the checksum is tested only at the member's end."""
    is_first_version = npy.read_magic(member) == (1, 0)
    length = member.read(2 if is_first_version else 4)
    text = member.read(min(int.from_bytes(length, "little"), _LONGEST_HEADER))
    header = _parsed(length + text, is_first_version)
    if header.kind.hasobject:
        raise ValueError(f"{entry.filename!r} is a pickle")
    size = npy.MAGIC_LEN + len(length + text) + math.prod(header.shape) * header.kind.itemsize
    if size != entry.file_size or min(header.shape, default=0) < 0:
        raise ValueError(f"{entry.filename!r} does not have the size that its header gives")
    return header


@lru_cache(maxsize=64)  # a fleet's thousands of signals have a few shapes
def _parsed(header: bytes, is_first_version: bool) -> _Header:
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, is_fortran, kind = read_header(io.BytesIO(header))
    return _Header(shape, "F" if is_fortran else "C", kind)


def _values(member: IO[bytes], count: int, kind: np.dtype[Any]) -> Any:
    raw = np.empty(count * kind.itemsize, np.uint8)
    for at in range(0, len(raw), _READ_BYTES):
        raw.data[at : at + _READ_BYTES] = member.read(_READ_BYTES)
    return raw.view(kind)
