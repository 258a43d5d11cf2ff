"""HDF5: one dataset a signal, and `about` as a string of JSON."""

import io
import json
import math
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from quadc.files.sizes import check_about_size, check_expansion
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown
from quadc.trace.about import About
from quadc.trace.formats.writer import Writer

_CHUNK_ROWS = 4096
_FEW_ROWS = 512  # in a block: with so many signals, each is better written in one go
_CHUNK_COST = 4096  # bytes that HDF5 takes, roughly, to keep track of each chunk that it reads
_PATIENCE = 30  # s
_USER_BLOCK = 512  # bytes at the start, which HDF5 leaves to us
_PRINT_ABOUT = (
    f"import signal, sys, h5py; signal.alarm({_PATIENCE + 1}); "  # even if its parent is killed
    "sys.stdout.buffer.write(h5py.File(sys.argv[1])['about'][()])"
)


class _ShieldedFile(io.FileIO):
    """HDF5 cannot close a file after a failed write, so the failure is kept from it."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        left = whole = memoryview(data).cast("B")
        with self._keeping_failure():
            while left:
                left = left[super().write(left) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        with self._keeping_failure():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _keeping_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = OSError(*error.args)


class FileWriter(Writer):
    def _begin(self) -> None:
        self._disk = self._resources.enter_context(_ShieldedFile(self._draft, "w+"))
        with self._writing():
            # With no cache, nothing is left for `finish` to write.
            file = h5py.File(self._disk, "w", rdcc_nbytes=0, userblock_size=_USER_BLOCK)
            self._file = self._resources.enter_context(file)
            self._datasets = list(map(self._new_dataset, self._signals))
        self._spool = self._new_spool() if self.block_rows < _FEW_ROWS else None

    def _add(self, block: Floats) -> None:
        rows = self._rows + len(block)
        with self._writing():
            if self._spool:
                self._spool.write(self._rows, block)
            else:
                for dataset, part in zip(self._datasets, self._by_signal(block), strict=True):
                    _write(dataset, self._rows, part)
            self._rows = rows

    def _seal(self, about: About) -> None:
        with self._writing():
            if self._file:
                for dataset in self._datasets:
                    dataset.resize(self._rows, axis=0)
                for at, pieces in enumerate(self._spool.signals(self._rows) if self._spool else ()):
                    row = 0
                    for piece in pieces:
                        row = _write(self._datasets[at], row, piece)
                self._file.pop("about", None)
                self._file["about"] = np.bytes_(json.dumps(about))
            self._file.close()
            self._disk.close()
        with self._draft.open("r+b") as file:
            file.write(self._mark.encode())

    def _new_dataset(self, name: str) -> Any:
        shape, chunk = self._shape(name, 0), self._shape(name, min(self._planned_rows, _CHUNK_ROWS))
        dataset = self._file.create_dataset(
            name, shape, "<f8", maxshape=(None, *shape[1:]), chunks=chunk
        )
        unit = self._signals[name].unit.encode(errors="replace").decode()
        dataset.attrs["unit"] = unit.replace("\0", "?")
        return dataset

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self._disk.failure:
                raise self._disk.failure


def _write(dataset: Any, row: int, part: Floats) -> int:
    """Make these its last rows, and return how many it has."""
    dataset.resize(end := row + len(part), axis=0)
    dataset[row:] = part.reshape(-1, *dataset.shape[1:])
    return end


def read(path: Path, with_rows: bool) -> dict[str, Any]:
    items: dict[str, Any] = {}
    try:
        with h5py.File(path, "r") as file:
            file.visititems(items.__setitem__)
            datasets = {name: x for name, x in items.items() if isinstance(x, h5py.Dataset)}
            check_expansion(path, sum(_checked_size(path, *item) for item in datasets.items()))
            about = {"about": _about(path, datasets.pop("about"))} if "about" in datasets else {}
            return about | {
                name: item[()] if with_rows or not item.ndim else item[:0]
                for name, item in datasets.items()
            }
    except InputError:
        raise
    except (OSError, RuntimeError, KeyError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{path}: is not an HDF5 file, or is damaged: {error!s:.200}") from None


def _about(path: Path, dataset: Any) -> Any:
    """Another process reads text of variable length: if that is damaged, HDF5 can loop for ever."""
    if dataset.dtype.kind == "S":
        return dataset[()]
    command = [sys.executable, "-c", _PRINT_ABOUT, str(path.absolute())]
    try:
        printed = subprocess.run(
            command, capture_output=True, check=True, timeout=_PATIENCE, cwd=sys.prefix
        )
    except subprocess.SubprocessError:
        raise InputError(f"{path}: is damaged: its 'about' cannot be read") from None
    return printed.stdout


def _checked_size(path: Path, name: str, dataset: Any) -> int:
    """The bytes that reading it takes."""
    kind, shape = dataset.dtype, dataset.shape or ()
    if name == "about" and not h5py.check_string_dtype(kind):
        raise InputError(f"{path}: its 'about' must be text")
    if name != "about" and kind.kind not in "fiu":
        raise InputError(f"{path}: {shown(name)} must hold only real numbers")
    if dataset.external or dataset.is_virtual:
        raise InputError(f"{path}: {shown(name)} is kept in another file. Save a copy that has it.")
    if name == "about":
        check_about_size(path, math.prod(shape) * kind.itemsize)
    chunk = dataset.chunks or shape
    chunks = math.prod(-(-size // max(step, 1)) for size, step in zip(shape, chunk, strict=True))
    numbers = math.prod(shape) + math.prod(dataset.chunks or [0])
    return int(numbers * max(kind.itemsize, 8) + chunks * _CHUNK_COST)
