"""The ULog container, read by pyulog once it is known to be safe for that.

After a header come messages: each is its size, a byte for its type, and that many bytes. The first
of them are definitions, which give each topic's fields.
"""

import io
import struct
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from quadc.logs.limits import MAX_ULOG_FIELDS, MAX_ULOG_TOPICS
from quadc.support.errors import InputError, shown
from quadc.support.optional import import_extra

MAGIC = b"ULog\x01\x12\x35"

_HEADER_BYTES = 16
_PREFIX = struct.Struct("<HB")
_DEFINITIONS, _AFTER_DEFINITIONS, _NEW_TOPIC = b"BFIMPQ", b"ALC", ord("A")
_LONGEST_UNKNOWN = 10_000  # bytes: pyulog takes a longer message of an unknown type for damage


class _Reader(io.BytesIO):
    """It stays open, to tell how far pyulog read."""

    def close(self) -> None:
        pass


class Contents(NamedTuple):
    topics: dict[str, Any]  # the first instance of each, as arrays by field
    parameters: dict[str, Any]  # at the start
    changes: list[tuple[int, str, Any]]  # of parameters: the time in us, the name and the value
    notes: list[str]  # one for each kind of damage


def read_topics(path: Path, names: list[str]) -> Contents:
    pyulog = import_extra("pyulog", "ulog", f"{path}: a ULog")
    raw = path.read_bytes()
    definitions, file = raw[: _end_of_definitions(path, raw)], _Reader(raw)
    is_cut_off = _end_of_messages(path, raw) > len(raw)
    try:
        with redirect_stdout(io.StringIO()):  # pyulog prints its doubts
            _check_sizes(path, pyulog.ULog(io.BytesIO(definitions)).message_formats)
            log = pyulog.ULog(file, names)
    except InputError:
        raise
    except Exception as error:  # and lets through whatever a corrupt file causes
        raise InputError(f"{path}: pyulog cannot read it: {shown(error)}") from None

    notes = ["is corrupt in places, which were skipped"] if log.file_corruption else []
    if file.tell() < len(raw):
        notes.append(f"has a bad message; read {file.tell():,} of {len(raw):,} bytes")
    elif is_cut_off and not log.has_data_appended:
        notes.append("is cut off within a message, and was read up to there")
    topics = {topic.name: topic.data for topic in log.data_list if topic.multi_id == 0}
    return Contents(topics, log.initial_parameters, log.changed_parameters, notes)


def _messages(raw: bytes) -> Iterator[tuple[int, int, int]]:
    """Each one's type, start and end."""
    end = _HEADER_BYTES
    while (start := end) < len(raw):
        size, kind = _PREFIX.unpack(raw[start : start + _PREFIX.size].ljust(_PREFIX.size, b"\0"))
        end += _PREFIX.size + size
        yield kind, start, end


def _end_of_definitions(path: Path, raw: bytes) -> int:
    """pyulog may search damaged ones for ever, and no data can be trusted without them."""
    for kind, start, end in _messages(raw):
        is_sound = kind in _DEFINITIONS or (
            kind and 0 < end - start - _PREFIX.size <= _LONGEST_UNKNOWN
        )
        if end > len(raw) or not is_sound:
            break
        if kind in _AFTER_DEFINITIONS:
            return start
    raise InputError(f"{path}: this ULog is cut off or corrupt before its data begin")


def _end_of_messages(path: Path, raw: bytes) -> int:
    """Topics are counted on the way, since each costs pyulog as much as all its fields."""
    topics = last = 0
    for kind, _, end in _messages(raw):
        topics, last = topics + (kind == _NEW_TOPIC), end
        if topics > MAX_ULOG_TOPICS:
            raise InputError(f"{path}: has more than {MAX_ULOG_TOPICS:,} topics")
    return last


def _check_sizes(path: Path, formats: Mapping[str, Any]) -> None:
    """pyulog writes out nested arrays, and three short definitions can make 10^14 fields."""

    @cache
    def size(name: str) -> int:
        fields = formats[name].fields if name in formats else ()
        count = sum(max(length, 1) * size(kind) for kind, length, _ in fields)
        if count > MAX_ULOG_FIELDS:
            raise InputError(
                f"{path}: its topic {shown(name)} has more than {MAX_ULOG_FIELDS:,} fields"
            )
        return max(count, 1)

    try:
        for name in formats:
            size(name)
    except RecursionError:
        raise InputError(f"{path}: one of its topics is defined in terms of itself") from None
