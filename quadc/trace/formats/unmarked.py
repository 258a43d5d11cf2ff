"""Knows a trace that 0.1.0 wrote, which has no mark, by everything about its form."""

import json
import re
import zlib
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from quadc.trace.names import column_names, signals_of

_NUMBER = r"(?:-?(?:\d+\.\d+|\d(?:\.\d+)?e[+-]\d+|inf)|nan)"
_LONGEST_LINE = 1 << 25
_ENDING = re.compile(
    r"# quadc trace format 1[\w /]*\n"
    r"# The lines below record what was flown so that quadc can repeat it\n"
    r"((?:#about_\d+_[0-9a-f]+\n)+)"
)


def is_as_written(path: Path, contents: dict[str, Any]) -> bool:
    """`contents` is what the format's reader gave, without rows."""
    ending = path.suffix.lower()
    if ending == ".csv":
        return _is_plain_table(path)
    stored = contents.get("about", "{}")
    about = json.loads(stored.item() if hasattr(stored, "item") else stored)
    if not _is_early(about) or contents.keys() != {"about", *about["signals"]}:
        return False
    if ending == ".npz":
        with ZipFile(path) as archive:  # NumPy and other tools give other attributes
            entries = archive.infolist()
            forms = {(entry.external_attr >> 16, entry.date_time[0]) for entry in entries}
            return forms == {(0o644, 1980)} and len(entries) == len(contents)

    import h5py

    with h5py.File(path, "r") as file:
        notes: list[str] = list(file.attrs)
        file.visititems(lambda _, item: notes.extend(item.attrs))
        return notes == ["unit"] * len(about["signals"])


def _is_early(about: Any) -> bool:
    """Bare numbers that it saved name no release."""
    return bool(about.get("quadc") in ("0.1.0", ""))


def _is_plain_table(path: Path) -> bool:
    with path.open(encoding="utf-8") as file:
        header = file.readline(_LONGEST_LINE).rstrip("\n").split(",")
        row = re.compile(rf"{_NUMBER}(?:,{_NUMBER}){{{len(header) - 1}}}\n")
        while row.fullmatch(line := file.readline(_LONGEST_LINE)):
            pass
        if not (ending := _ENDING.fullmatch(line + file.read(_LONGEST_LINE))):
            return False
    about = json.loads(zlib.decompress(bytes.fromhex(re.sub(r"#about_\d+_|\n", "", ending[1]))))
    signals = signals_of(about).items()
    columns = [column for name, one in signals for column in column_names(name, one.components)]
    return _is_early(about) and header == columns
