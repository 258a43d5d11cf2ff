"""Puts the text of quadc's own headers in place of the lines that include them."""

import re
from collections.abc import Iterator
from pathlib import Path

_INLINED = re.compile(r'#include "(?!quadc)(.+)"')  # an export's own headers stay includes


def inlined(text: str, folder: Path, seen: set[Path]) -> str:
    """Includes start from `folder`. A file in `seen` is left out, and the others are added."""
    return "".join(_lines(text, folder, seen))


def _lines(text: str, folder: Path, seen: set[Path]) -> Iterator[str]:
    for line in text.splitlines(keepends=True):
        if not (include := _INLINED.match(line)):
            yield line
        elif (path := (folder / include[1]).resolve()) not in seen:
            seen.add(path)
            yield from _lines(path.read_text("utf-8"), path.parent, seen)
