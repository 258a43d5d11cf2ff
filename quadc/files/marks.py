"""The mark by which quadc knows its own files: their kind, and a checksum of the rest.

It is inside the file, so a copy keeps it, in a place that the format's readers pass over.
"""

import mmap
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

_START = b"quadc_mark_"
_MARK = re.compile(_START + rb"([a-z]{1,20})_([0-9a-f]{8})")
_DIGITS = 8
_BLOCK = 1 << 18  # bytes
_HDF5 = (".h5", ".hdf5")
_BINARY = (".npz", ".png", ".gif", ".mp4", ".onnx", *_HDF5)


def blank_mark(kind: str) -> str:
    """For `sign` to fill in. It is one word, which no spreadsheet splits."""
    return f"{_START.decode()}{kind}_{'0' * _DIGITS}"


def text_checksum(text: bytes) -> str:
    """Line ends do not count, since a checkout may change them."""
    return format(zlib.crc32(text.replace(b"\r", b"")), "08x")


def add_mark(path: Path, ending: str, kind: str) -> None:
    """Mark a complete file, whose format is that of `ending`."""
    mark, last = blank_mark(kind).encode(), b""
    if ending == ".png":  # a text chunk, whose own CRC `sign` fills in
        mark = struct.pack(">I", len(mark) + 8) + b"tEXtComment\0" + mark + bytes(4)
        last = b"\0\0\0\0IEND"
    elif ending == ".gif":  # a comment extension
        mark, last = b"\x21\xfe" + bytes([len(mark)]) + mark + b"\0", b";"
    elif ending == ".mp4":  # a free box
        mark = struct.pack(">I", len(mark) + 8) + b"free" + mark
    elif ending == ".onnx":  # the model's doc_string, which is protobuf's field 6
        mark = b"\x32" + bytes([len(mark)]) + mark
    elif ending == ".html":
        mark, last = b"<!-- " + mark + b" -->\n", b"</html>"
    else:
        mark = (b"\n// " if ending in (".c", ".h", ".cpp", ".hex") else b"\n# ") + mark + b"\n"
    with path.open("r+b") as file:
        start = file.seek(max(path.stat().st_size - 64, 0))
        tail = file.read()
        at = tail.rfind(last) if last in tail else len(tail)
        file.seek(start + at)
        file.write(mark.removeprefix(b"\n" * tail.endswith(b"\n")) + tail[at:])
    sign(path, ending)


def sign(path: Path, ending: str) -> None:
    """Fill in the checksum of a file that holds a blank mark."""
    with _mapped(path) as data, path.open("r+b") as file:
        found = _find(data, ending)
        assert found
        start, end = found
        digits = _checksum(path, data, end, ending)
        file.seek(end - _DIGITS)
        file.write(digits)
        if ending == ".png":
            chunk = b"tEXtComment\0" + data[start : end - _DIGITS] + digits
            file.write(struct.pack(">I", zlib.crc32(chunk)))


def read_mark(path: Path) -> tuple[str, bool] | None:
    """The kind of a file that has a mark, and whether it is as quadc wrote it."""
    ending = path.suffix.lower()
    with _mapped(path) as data:
        if not (found := _find(data, ending)):
            return None
        *_, kind, digits = data[slice(*found)].split(b"_")
        try:
            return kind.decode(), digits == _checksum(path, data, found[1], ending)
        except (BadZipFile, NotImplementedError, ValueError):
            return kind.decode(), False


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def _find(data: mmap.mmap, ending: str) -> tuple[int, int] | None:
    """Users' text could look like a mark, so the real one is first in HDF5, and otherwise last."""
    earliest = max(len(data) - _BLOCK, 0) if ending in _BINARY else 0
    at = data.find(_START, 0, 64) if ending in _HDF5 else data.rfind(_START, earliest)
    found = _MARK.match(data[at : at + 64]) if at >= 0 else None
    return (at, at + found.end()) if found else None


def _checksum(path: Path, data: mmap.mmap, mark_end: int, ending: str) -> bytes:
    first = crc = 0
    if ending == ".npz":  # its directory has each member's CRC, so a vast file costs no time
        with ZipFile(path) as archive:
            first = archive.start_dir
    with path.open("rb") as file:
        after = mark_end + 4 * (ending == ".png")
        for start, end in ((first, mark_end - _DIGITS), (after, len(data))):
            for at in range(file.seek(start), end, _BLOCK):
                block = file.read(min(_BLOCK, end - at))
                crc = zlib.crc32(block if ending in _BINARY else block.replace(b"\r", b""), crc)
    return b"%08x" % crc
