"""The binary logs of the Crazyflie's micro-SD deck.

Little-endian: 0xBC, a version, and a table of events with their variables; then records of an
event's id, a time stamp and its values; then the CRC-32 of all that.
"""

import re
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from quadc.logs.column_map import bundled_maps
from quadc.logs.log import Log, Series, Sweep
from quadc.logs.mapping import mapped
from quadc.support.errors import InputError

MAGIC = b"\xbc"

_STAMPS = {1: ("u4", 1e-3), 2: ("u8", 1e-6)}  # by version: the type, and its unit in s
_TYPES = {code: code for code in "bBhHiIqQefd"} | {"l": "i4", "L": "u4"}  # struct's, as NumPy's
_VARIABLE = re.compile(rf"(.+)\(([{''.join(_TYPES)}])\)")
_CRC_BYTES = 4


@dataclass
class _Event:
    names: list[str]
    record: np.dtype[np.void]  # the time stamp, then the variables
    data: bytearray = field(default_factory=bytearray)

    @property
    def rows(self) -> np.ndarray[Any, np.dtype[np.void]]:
        return np.frombuffer(self.data, self.record)

    def series(self, names: Sequence[str], tick: float) -> Series:
        rows = self.rows
        columns = [rows[f"f{1 + self.names.index(name)}"] for name in names]
        return Series(rows["f0"] * tick, np.column_stack(columns).astype(float))


def read_usd(path: Path) -> Log | Sweep:
    """Each quantity comes from the most frequent event that has all its variables."""
    raw = path.read_bytes()
    try:
        events, start, tick = _header(raw)
    except (struct.error, ValueError):
        raise InputError(
            f"{path}: the header of this Crazyflie log is cut off or corrupt"
        ) from None
    except KeyError:
        raise InputError(f"{path}: is not a Crazyflie uSD log of version 1 or 2") from None

    is_whole = zlib.crc32(raw[:-_CRC_BYTES]) == int.from_bytes(raw[-_CRC_BYTES:], "little")
    end = _read_records(raw[:-_CRC_BYTES] if is_whole else raw, start, events)

    columns, found = bundled_maps()["crazyflie"], {}
    for event in sorted(events.values(), key=lambda event: len(event.rows)):
        for name, entry in columns.quantities.items():
            if name != "time" and event.data and set(entry.columns) <= set(event.names):
                found[name] = event.series(entry.columns, tick)
    if "commands" not in found:
        raise InputError(f"{path}: has no records of {', '.join(columns.commands.columns)}")
    log = mapped(str(path), columns, found)
    if not is_whole or end < len(raw) - _CRC_BYTES:
        fault = (
            "has a bad record" if is_whole else "fails its checksum, so it is cut off or damaged"
        )
        log.notes.append(f"{fault}; read {end:,} of {len(raw):,} bytes")
    return log


def _header(raw: bytes) -> tuple[dict[int, _Event], int, float]:
    """The events by id, where the records start, and the time stamps' unit."""
    at = 5

    def number() -> int:
        nonlocal at
        at += 2
        return int(struct.unpack_from("<H", raw, at - 2)[0])

    def text() -> str:
        nonlocal at
        start, at = at, raw.index(b"\0", at) + 1
        return raw[start : at - 1].decode()

    version, count = struct.unpack_from("<HH", raw, 1)
    stamp, tick = _STAMPS[version]
    events = {}
    for _ in range(count):
        identity, _name = number(), text()
        matches = [_VARIABLE.fullmatch(text()) for _ in range(number())]
        if len(variables := [match for match in matches if match]) < len(matches):
            raise ValueError("a variable has no type")
        types = [stamp, *(_TYPES[match[2]] for match in variables)]
        record = np.dtype([("", f"<{each}") for each in types])
        events[identity] = _Event([match[1] for match in variables], record)
    return events, at, tick


def _read_records(raw: bytes, at: int, events: dict[int, _Event]) -> int:
    """Returns where the last whole record ends."""
    while event := events.get(int.from_bytes(raw[at : at + 2], "little")):
        if (end := at + 2 + event.record.itemsize) > len(raw):
            break
        event.data += raw[at + 2 : end]
        at = end
    return at
