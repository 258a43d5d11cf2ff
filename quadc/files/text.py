"""Reads a text file however an editor saved it."""

from contextlib import suppress
from pathlib import Path

from quadc.files import limits
from quadc.support.errors import InputError

MINUS_SIGNS = dict.fromkeys((0x2212, 0x2013), "-")  # as editors typeset them
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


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
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := raw.decode(encoding_of(raw))):
            return text
    raise InputError(f"{path}: is not a text file. Save it as UTF-8.")


def encoding_of(start: bytes) -> str:
    """The encoding of a file that begins with these bytes."""
    import chardet

    found = chardet.detect(start, max_bytes=limits.FILE_BYTES, include_encodings=_ENCODINGS)
    name = found["encoding"] or "cp1252"  # it names none for a short text with a control character
    return name.replace("ascii", "utf-8")  # the rest of the file may hold more than ASCII
