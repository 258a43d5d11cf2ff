"""Finds the folders that ship with the package, and files by bundled name or by path."""

import os
from collections.abc import Mapping
from pathlib import Path

from quadc.support.errors import InputError, shown, suggestion

PACKAGE = Path(__file__).parents[1]


def bundled_folder(name: str) -> Path:
    """A folder that is inside the package in a wheel, and beside it in a checkout."""
    inside = PACKAGE / "bundled" / name
    return inside if inside.is_dir() else PACKAGE.parent / name


def find_file(kind: str, source: str | os.PathLike[str], bundled: Mapping[str, Path]) -> Path:
    """A bundled name comes before a file of that name."""
    given = os.fsdecode(source)
    if isinstance(source, str) and given in bundled:
        return bundled[given]
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path's version can raise)
    if not given or not (path.suffix or os.sep in given or os.path.lexists(path)):
        advice = suggestion(given, bundled)
        raise InputError(f"no bundled {kind} or file is named {shown(given)}. {advice}")
    return path
