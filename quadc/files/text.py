"""Reads a text file however an editor saved it."""

import codecs
from pathlib import Path

from quadc.errors import InputError
from quadc.files import limits

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def read_text(path: Path) -> str:
    """The file's text, with no byte-order mark and with `\\n` for every line end."""
    try:
        with path.open("rb") as file:
            raw = file.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read it: {reason}") from None
    if len(raw) > limits.FILE_BYTES:
        raise InputError(f"{path}: is larger than the limit of {limits.FILE_BYTES >> 20} MB")

    text = _decode(raw, path).replace("\ufeff", "").rstrip("\x1a")  # 1A ends a file in DOS
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _decode(raw: bytes, path: Path) -> str:
    for encoding in likely_encodings(raw):
        try:
            text = raw.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text
    raise InputError(f"{path}: is not a text file. Save it as UTF-8.")


def likely_encodings(raw: bytes) -> tuple[str, ...]:
    """The encodings to try, in order, for a file that begins with these bytes."""
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return (encoding,)
    if b"\0" in raw:
        little_endian = raw[1::2].count(0) > raw[0::2].count(0)
        return ("utf-16-le" if little_endian else "utf-16-be",)
    return ("utf-8", "cp1252")
