"""CSV: a header, one line a row, and then `about` in comment lines.

It comes last because it holds the outcome and the events, and so that the header is line 1. It is
compressed and written in hexadecimal, which no spreadsheet splits, converts or runs.
"""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from quadc.arguments import Floats
from quadc.errors import InputError, shown
from quadc.files import limits
from quadc.trace.about import About, Signal
from quadc.trace.checking import checked_about, minimal_about, time_fault
from quadc.trace.names import check_names, column_names, described, signals_of, signals_of_columns
from quadc.trace.sheet import Sheet
from quadc.trace.sizes import check_about_size, check_columns
from quadc.trace.writer import Writer

_PIECE = re.compile(rb"#about_([0-9]{1,9})_([0-9a-f]*)", re.IGNORECASE)
_PIECE_DIGITS = 80
_TAIL = 1 << 20  # bytes


class FileWriter(Writer):
    block_values = 1 << 15

    @property
    def rows(self) -> int:
        return self._held[0]

    def _begin(self) -> None:
        columns = Counter(_columns(self._signals))
        ((column, count),) = columns.most_common(1)
        if count > 1:
            raise InputError(
                f"cannot write {self._path}: two signals have the column {shown(column)}"
            )
        if len(header := ",".join(columns)) > limits.LINE_LENGTH:
            raise InputError(f"cannot write {self._path}: its header is too long. Use .npz.")
        self._draft, self._held = self._drafts / "trace.csv", (0, 0)  # rows and bytes
        self._draft.touch()
        self._held = 0, self._write([header])

    def _add(self, block: Floats) -> None:
        lines = (",".join(map(repr, row)) for row in block.tolist())
        self._held = self.rows + len(block), self._write(lines)

    def _seal(self, about: About) -> Path:
        digits = zlib.compress(json.dumps(about).encode()).hex()
        pieces = re.findall(f".{{1,{_PIECE_DIGITS}}}", digits)
        self._write([*_summary(about), *(f"#about_{n}_{piece}" for n, piece in enumerate(pieces))])
        return self._draft

    def _write(self, lines: Iterable[str]) -> int:
        """Write after what is held, and return the file's size."""
        with self._draft.open("r+b") as file:
            file.seek(self._held[1])
            file.write("\n".join([*lines, ""]).encode())
            return file.truncate()


def _summary(about: About) -> list[str]:
    """For people. Of the user's names, only letters and digits are kept."""
    facts = {
        "name": about["name"],
        "vehicle": " ".join(str(entry["keys"].get("name", "")) for entry in about["vehicles"]),
        "scalar": " ".join(dict.fromkeys(entry["scalar"] for entry in about["vehicles"])),
        "seed": about["seed"],
    }
    title = f"# quadc trace format {about['format']}"
    for key, fact in facts.items():
        if words := re.findall(r"\w+", "" if fact is None else str(fact)):
            title += f" / {key} {' '.join(words)[:40]}"
    return [title, "# The lines below record what was flown so that quadc can repeat it"]


def read(path: Path, with_rows: bool) -> dict[str, Any]:
    stored = _stored_about(path)
    about = minimal_about(str(path)) if stored is None else checked_about(stored, str(path))
    recorded = {"time": Signal("s")} | signals_of(about)
    check_names(recorded, str(path))
    check_columns(path, sum(signal.size for signal in recorded.values()))
    sheet = Sheet(path, _columns(recorded))
    signals = _signals_in(sheet.columns, recorded)
    check_names(signals, str(path))

    blocks = list(sheet.blocks()) if with_rows else []
    tables = [table for _, table in blocks] or [np.empty((0, len(sheet.columns)))]
    contents, place_of = {}, {column: place for place, column in enumerate(sheet.columns)}
    for name, signal in signals.items():
        places = [place_of[column] for column in column_names(name, signal.components)]
        where = places if signal.components else places[0]
        contents[name] = np.concatenate([table[:, where] for table in tables])
    if fault := time_fault(contents["time"]):
        line = np.concatenate([lines for lines, _ in blocks])[fault[0]]
        raise InputError(f"{path}:{line}: {fault[1]}")
    return contents | {"about": about | {"signals": described(signals)}}


def _columns(signals: Mapping[str, Signal]) -> list[str]:
    return [
        column
        for name, signal in signals.items()
        for column in column_names(name, signal.components)
    ]


def _signals_in(columns: list[str], recorded: Mapping[str, Signal]) -> dict[str, Signal]:
    """What is left of the recorded signals, and then those of any other columns."""
    signals, unclaimed = {}, dict.fromkeys(columns)
    for name, signal in recorded.items():
        kept = tuple(part for part in signal.components if f"{name}_{part}" in unclaimed)
        if kept or (name in unclaimed and not signal.components):
            signals[name] = Signal(signal.unit, kept)
            for column in column_names(name, kept):
                del unclaimed[column]
    return signals | signals_of_columns(unclaimed, taken=signals)


def _stored_about(path: Path) -> bytes | None:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL, 0))
        pieces = _pieces(file.read())
        if 0 not in pieces:  # they are very long, were moved, or are lost
            file.seek(0)
            overlap = b""
            while text := file.read(_TAIL):
                pieces |= _pieces(overlap + text)
                overlap = text[-8 * _PIECE_DIGITS :]
    if not pieces:
        return None
    inflater = zlib.decompressobj()
    try:
        digits = b"".join(pieces[index] for index in sorted(pieces))
        about = inflater.decompress(bytes.fromhex(digits.decode()), limits.ABOUT_BYTES + 1)
    except (ValueError, zlib.error):
        about = b""
    check_about_size(path, len(about))
    if inflater.eof:
        return about
    raise InputError(
        f"{path}: some of its '#about' lines are changed or missing. Restore them, or delete them "
        "all to read the numbers alone."
    )


def _pieces(text: bytes) -> dict[int, bytes]:
    """They are ASCII, so dropping zero bytes is all the decoding that UTF-16 needs."""
    return {int(index): digits for index, digits in _PIECE.findall(text.replace(b"\0", b""))}
