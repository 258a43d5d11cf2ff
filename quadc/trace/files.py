"""Traces to and from files. The ending picks the format."""

from __future__ import annotations

import importlib
import os
import zlib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np

from quadc.files.kinds import Kind
from quadc.files.ownership import Inputs, holds_work, is_same_file, refusal, why_protected
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown
from quadc.support.optional import how_to_install
from quadc.trace.about import About, Signal
from quadc.trace.names import check_names, signals_of
from quadc.trace.origin import Origin, code_folders, with_code_folders

if TYPE_CHECKING:
    from quadc.trace.formats.writer import Writer

_MODULES = {".npz": "npz", ".csv": "table", ".h5": "hdf5", ".hdf5": "hdf5"}

UNFINISHED = ("failed", "interrupted")  # outcomes that are less than a result


class _Format(Protocol):
    """What each of the modules provides."""

    def FileWriter(
        self, path: Path, signals: Mapping[str, Signal], planned: int, kind: Kind, inputs: Inputs
    ) -> Writer: ...

    def read(self, path: Path, with_rows: bool) -> dict[str, Any]:
        """The signals, and `about` if it is there. Without rows, each array is empty."""


def is_trace_file(path: str | PathLike[str]) -> bool:
    """Whether the name ends as a trace's does."""
    return Path(path).suffix.lower() in _MODULES


def read_trace(path: str | PathLike[str]) -> tuple[dict[str, Floats], About, Origin]:
    """A file's signals and `about`, checked, and where they came from."""
    from quadc.trace.checking import checked_rows

    given = _path(path)
    signals, about = checked_rows(_read(given, with_rows=True), str(given))
    file = Path(os.path.realpath(given))
    return signals, about, Origin(file, code=code_folders(about, file))


def load_about(path: str | PathLike[str]) -> About:
    """What `load_trace(path).about` gives, without reading the numbers."""
    from quadc.trace.checking import checked_contents

    return checked_contents(_read(_path(path), with_rows=False), str(path))[1]


def open_writer(
    path: Path, signals: Mapping[str, Signal], planned_rows: int, inputs: Inputs | None = None
) -> Writer:
    """Begin a file, or say at once why it cannot be written."""
    check_names(signals, f"cannot write {path}")
    kind = Kind("trace", _is_evident)
    return _format_of(path).FileWriter(
        path, signals, planned_rows, kind, {} if inputs is None else inputs
    )


def check_one_row_replaces_nothing(path: Path, inputs: Inputs) -> None:
    """A flight of no steps is less than a result."""
    if holds_work(path):
        reason = why_protected(path, inputs) or "the new trace would have only one row"
        raise refusal(path, reason, inputs)


def _is_evident(path: Path) -> bool:
    from quadc.trace.formats.unmarked import is_as_written

    try:
        return is_as_written(path, {} if path.suffix.lower() == ".csv" else _read(path, False))
    except (AttributeError, LookupError, TypeError, zlib.error):  # its `about` is another's
        return False


def save_trace(contents: Mapping[str, Any], origin: Origin, path: str | PathLike[str]) -> None:
    """Write the signals and `about`. They are checked first, so the file is sure to read back."""
    from quadc.trace.checking import checked_rows

    signals, about = checked_rows(contents, "the trace")
    rows, file = len(signals["time"]), _path(path)
    is_its_own_file = origin.file is not None and is_same_file(file, origin.file)
    is_result = is_its_own_file or about["outcome"] not in UNFINISHED
    if rows == 1 and about["outcome"] in ("finished", "crashed") and not is_its_own_file:
        check_one_row_replaces_nothing(file, origin.inputs)
    writer = open_writer(file, signals_of(about), rows, origin.inputs)
    try:
        for row in range(0, rows, writer.block_rows):
            parts = [values[row : row + writer.block_rows] for values in signals.values()]
            writer.append(row, np.column_stack(parts))
        writer.finish(with_code_folders(about, origin.code, file), is_result)
    finally:
        writer.discard()
    if writer.diversion:
        raise InputError(writer.diversion)


def _path(given: object) -> Path:
    if not isinstance(given, str | PathLike) or "\0" in str(given):
        raise InputError(f"a trace's path must be a file name, got {shown(given)}")
    return Path(given)


def _format_of(path: Path) -> _Format:
    if not is_trace_file(path):
        raise InputError(f"{path}: a trace file's name must end in .npz, .csv, .h5 or .hdf5")
    try:
        return cast(
            _Format, importlib.import_module(f"quadc.trace.formats.{_MODULES[path.suffix.lower()]}")
        )
    except ModuleNotFoundError as error:
        if error.name != "h5py":
            raise
        raise InputError(f"{path}: HDF5 {how_to_install('h5py', 'hdf5')}") from None


def _read(path: Path, with_rows: bool) -> dict[str, Any]:
    module = _format_of(path)
    try:
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path}: is empty")
        return module.read(path, with_rows)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    except MemoryError:
        raise InputError(f"{path}: its signals do not fit in memory") from None
