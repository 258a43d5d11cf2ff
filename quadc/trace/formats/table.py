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

from quadc.files import limits
from quadc.files.csv_table import Sheet
from quadc.files.sizes import check_about_size, check_columns
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown
from quadc.trace.about import About, Signal
from quadc.trace.checking import checked_about, minimal_about, time_fault
from quadc.trace.formats.headings import signals_in, values_of
from quadc.trace.formats.writer import Writer
from quadc.trace.names import check_names, column_names, described, signals_of

_PIECE = re.compile(rb"#about_([0-9]{1,9})_([0-9a-f]*)", re.IGNORECASE)
_PIECE_DIGITS = 80
_TAIL = 1 << 20  # bytes


class FileWriter(Writer):
    block_values = 1 << 15
    _held = 0, 0  # rows and bytes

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
        self._held = 0, self._write([header])

    def _add(self, block: Floats) -> None:
        lines = (",".join(map(repr, row)) for row in block.tolist())
        self._held = self.rows + len(block), self._write(lines)

    def _seal(self, about: About) -> None:
        digits = zlib.compress(json.dumps(about).encode()).hex()
        pieces = re.findall(f".{{1,{_PIECE_DIGITS}}}", digits)
        lines = (f"#about_{n}_{piece}" for n, piece in enumerate(pieces))
        self._write([*_summary(about), f"#{self._mark}", *lines])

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


def recorded_about(path: Path) -> About:
    """What the `#` lines say, whatever has become of the columns."""
    stored = _stored_about(path)
    return minimal_about(str(path)) if stored is None else checked_about(stored, str(path))


def read(path: Path, with_rows: bool) -> dict[str, Any]:
    about = recorded_about(path)
    recorded = {"time": Signal("s")} | signals_of(about)
    check_names(recorded, str(path))
    check_columns(path, sum(signal.size for signal in recorded.values()))
    sheet = Sheet(path)
    signals = signals_in(sheet, recorded)
    check_names(signals, str(path))

    blocks = list(sheet.blocks()) if with_rows else []
    if sheet.cut:
        raise InputError(
            f"{path}: {sheet.cut}, which is its last and has no line end. Delete that line; or, "
            "if it is whole, add a line end after it."
        )
    tables = [table for _, table in blocks] or [np.empty((0, len(sheet.columns)))]
    contents = values_of(sheet, signals, tables)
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
