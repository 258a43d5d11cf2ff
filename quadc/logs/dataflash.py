"""ArduPilot's DataFlash container.

Each message is two marker bytes, a byte for its type, and a body. FMT messages give the other
types' lengths and fields, which pymavlink interprets. The messages are told apart here, since
pymavlink's own index may stop at damage, or loop for ever.
"""

import struct
from collections import defaultdict
from collections.abc import Collection
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadc.support.errors import InputError
from quadc.support.optional import import_extra

_MARKER, _FMT = b"\xa3\x95", 0x80
_PREFIX_BYTES = 3
_DEFINITION = struct.Struct("<BB4s16s64s")  # type, length, name, the fields' codes, their names
MAGIC = _MARKER + bytes([_FMT])

Fields = dict[str, NDArray[Any]]


def read_messages(path: Path, names: Collection[str]) -> tuple[dict[str, Fields], list[str]]:
    """Each of these messages that the log has, as arrays by field; and a note of any damage."""
    reader = import_extra("pymavlink.DFReader", "ardupilot", f"{path}: an ArduPilot log")
    definitions, bodies, notes = _split(path.read_bytes(), names)
    messages = {}
    for kind, data in bodies.items():
        _, length, *texts = _DEFINITION.unpack(definitions[kind])
        name, codes, columns = map(text_of, texts)
        try:
            with redirect_stdout(StringIO()):  # pymavlink prints what it then raises
                layout = reader.DFFormat(kind, name, length, codes, columns)
            messages[name] = _fields(reader, layout, data)
        except Exception:  # which is of no narrower class
            raise InputError(f"{path}: the definition of its {name} messages is corrupt") from None
    return messages, notes


def text_of(field: bytes) -> str:
    """A field of text ends at its first zero byte."""
    return field.partition(b"\0")[0].decode(errors="replace")


def _fields(reader: Any, layout: Any, data: bytearray) -> Fields:
    codes = [reader.FORMAT_TO_STRUCT[code][0] for code in layout.format]
    record = np.dtype([("", f"S{code[:-1]}" if "s" in code else f"<{code}") for code in codes])
    if record.itemsize != layout.len - _PREFIX_BYTES:
        raise ValueError("the fields do not fill the message")
    rows = np.frombuffer(data, record)
    columns = zip(layout.columns, record.names or (), layout.msg_mults, strict=True)
    return {name: rows[key] * scale if scale else rows[key] for name, key, scale in columns}


def _split(
    raw: bytes, names: Collection[str]
) -> tuple[dict[int, bytes], dict[int, bytearray], list[str]]:
    """By type, for the wanted ones: the definition, and the bodies end to end. Then the notes."""
    lengths, definitions = {_FMT: _PREFIX_BYTES + _DEFINITION.size}, {}
    bodies: dict[int, bytearray] = defaultdict(bytearray)
    size = len(raw.rstrip(b"\0\xff"))  # a flash chip's last page is padded
    at = good_end = skipped = 0
    while 0 <= (at := raw.find(_MARKER, at)) <= len(raw) - _PREFIX_BYTES:
        kind = raw[at + 2]
        end = at + lengths.get(kind, len(raw) + 1)
        # With no checksum, only the next marker shows that a message is whole.
        if end > len(raw) or not (end + 1 >= size or raw.startswith(_MARKER, end)):
            at += 1
            continue
        if kind in definitions:
            bodies[kind] += raw[at + _PREFIX_BYTES : end]
        elif kind == _FMT:
            defined, length, name, _, _ = _DEFINITION.unpack(body := raw[at + _PREFIX_BYTES : end])
            if defined not in lengths and length >= _PREFIX_BYTES:
                lengths[defined] = length
                if text_of(name) in names:
                    definitions[defined] = body
        skipped += at - good_end
        at = good_end = end
    notes = [f"is corrupt in places; skipped {skipped:,} bytes"] if skipped else []
    if good_end < size:
        notes.append(f"is cut off; read {good_end:,} of {len(raw):,} bytes")
    return definitions, bodies, notes
