"""Finds out what each file is, and reads it."""

import hashlib
import os
import stat
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from quadc.files.csv_table import headers_with, top_lines
from quadc.logs import ardupilot, betaflight, blackbox, crazyflie, dataflash, px4, ulog
from quadc.logs.blackbox_csv import telling_heading
from quadc.logs.cleaning import cleaned
from quadc.logs.column_map import ColumnMap
from quadc.logs.limits import MAX_BYTES
from quadc.logs.log import Log, Progress, Sweep
from quadc.logs.tables import read_table, recognised_map
from quadc.logs.traces import log_of_trace, read_csv_trace
from quadc.logs.unread_formats import refuse_unread_format
from quadc.support.errors import InputError, shown
from quadc.trace import Trace, load_trace

_NOT_LOGS = (".md", ".yaml", ".yml", ".json", ".html", ".png", ".pdf")
_NOTICES = ("license", "licence", "readme", "copying")
_ARRAYS = (".npz", ".h5", ".hdf5")  # only traces
_USUAL_ROTORS = 4
_START_BYTES = 1 << 16  # a flash chip's dump may begin with the end of an older log


def listed(given: Any) -> list[Path | Trace]:
    """From one path or trace, or a list of them."""
    items = list(given) if isinstance(given, list | tuple) else [given]
    for item in items or [given]:
        if not isinstance(item, str | os.PathLike | Trace) or "\0" in str(item):
            raise InputError(f"logs must be file names or traces, got {shown(item)}")
    return [item if isinstance(item, Trace) else Path(item) for item in items]


def read_logs(
    sources: Sequence[Path | Trace],
    columns: ColumnMap | None,
    rotors: int,
    progress: Progress,
) -> tuple[list[Log | Sweep], list[str]]:
    """The logs, and a note for each file that was passed over."""
    logs: list[Log | Sweep] = []
    notes, seen = [], dict[bytes, Path]()
    for index, source in enumerate(sources):
        progress("reading logs", index, len(sources))
        if isinstance(source, Trace):
            logs.append(_ready(log_of_trace, f"trace {index + 1}", source, source.about))
            continue
        try:
            _check_is_a_file(source)
            if source.suffix.lower() in _NOT_LOGS or source.stem.lower() in _NOTICES:
                notes.append(f"{source}: is not a log, and was passed over")
            elif (digest := _digest(source)) in seen:
                notes.append(f"{source}: is the same as {seen[digest]}, and was passed over")
            else:
                seen[digest] = source
                logs.append(_ready(_read, source, columns, rotors))
        except OSError as error:
            raise InputError(f"{source}: cannot read it: {error.strerror}") from None
    if not logs:
        raise InputError(f"{sources[0]}: is not a log. Give flight logs, CSV files or traces.")
    return logs, notes


def read_for_replay(path: Path, columns: ColumnMap | None) -> Log | None:
    """A flight as it was logged, which may lack commands; or None for a trace."""
    if (suffix := path.suffix.lower()) in _ARRAYS:
        return None
    try:
        _check_is_a_file(path)
        with np.errstate(over="ignore", invalid="ignore"):
            if suffix == ".csv" and _is_a_trace(path, columns):
                return None
            _check_size(path)
            found = _read(path, columns, _USUAL_ROTORS)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    if not isinstance(found, Log):
        raise InputError(f"{path}: is a thrust-stand sweep, and has no flight to replay")
    return found


def _is_a_trace(path: Path, columns: ColumnMap | None) -> bool:
    """A map is for the CSV files that are not evidently traces."""
    top = top_lines(path)
    if not headers_with("time", top):
        return False
    if columns:
        has_own_columns = any(name in "".join(top).lower() for name in ("cmd/", "position_x"))
        return has_own_columns and not headers_with(
            (columns.commands or columns.rotor_speeds).columns[0], top
        )
    return not (recognised_map(top) or telling_heading(path))


def _ready(reader: Callable[..., Log | Sweep], *arguments: Any) -> Log | Sweep:
    """A file may hold any number. One that overflows is left out, as an empty cell is."""
    with np.errstate(over="ignore", invalid="ignore"):
        log = reader(*arguments)
    if not isinstance(log, Log):
        return log
    if "commands" not in log.series:
        raise log.error(
            "; ".join(["has no motor commands, so it can only be replayed", *log.notes])
        )
    return cleaned(log)


def _check_is_a_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name the logs in it, as in {path / '*.csv'}.")
    if not stat.S_ISREG(path.stat().st_mode):
        raise InputError(f"{path}: is not a plain file")


def _check_size(path: Path) -> None:
    if not (size := path.stat().st_size):
        raise InputError(f"{path}: is empty")
    if size > MAX_BYTES:
        raise InputError(
            f"{path}: is larger than the limit of {MAX_BYTES >> 30} GB for a log. Split it."
        )


def _digest(path: Path) -> bytes:
    """The hash of a file whose size a log may have."""
    _check_size(path)
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.digest()


def _read(path: Path, columns: ColumnMap | None, rotors: int) -> Log | Sweep:
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    suffix = path.suffix.lower()
    if start.startswith(ulog.MAGIC):
        return px4.read_ulog(path, rotors)
    if start.startswith(crazyflie.MAGIC):
        return crazyflie.read_usd(path)
    if suffix in _ARRAYS:
        trace = load_trace(path)
        return log_of_trace(str(path), trace, trace.about)
    refuse_unread_format(path, start)
    if start.startswith(dataflash.MAGIC) or (suffix == ".bin" and dataflash.MAGIC in start):
        return ardupilot.read_ardupilot(path, rotors)
    if blackbox.MAGIC in start or suffix in (".bbl", ".bfl"):
        return betaflight.read_blackbox(path)
    return _read_text(path, columns)


def _read_text(path: Path, columns: ColumnMap | None) -> Log | Sweep:
    top = top_lines(path)
    if known := columns or recognised_map(top):
        return read_table(path, top, known, is_bundled=not columns)
    if headers_with("time", top) and any("cmd/" in line.lower() for line in top):
        return read_csv_trace(path)
    if heading := telling_heading(path):
        return betaflight.read_blackbox_csv(path, heading)
    raise InputError(
        f"{path}: is in no format that quadc knows; it begins {shown(''.join(top[:1]).strip())}. "
        "A CSV log needs a column map (--columns MAP.yaml), and a trace needs its commands."
    )
