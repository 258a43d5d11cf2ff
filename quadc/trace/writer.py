"""What every format's writer does: take rows into a hidden draft, then put that in place."""

import os
import shutil
import signal
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import accumulate
from pathlib import Path

import numpy as np

from quadc.arguments import Floats
from quadc.errors import InputError
from quadc.files.large import drop_from_cache, freed_in_background
from quadc.files.output import draft_beside
from quadc.trace.about import About, Signal

# Sending the draft to disk as it grows leaves `finish` little to wait for.
_VALUES_BETWEEN_SYNCS = 1 << 21


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Holds Ctrl-C until the block ends: h5py can lose an interrupt, and zipfile garble one."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    caught = []
    try:
        signal.signal(signal.SIGINT, lambda *arguments: caught.append(arguments))
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if caught:
            handler(*caught[0])


class Writer(ABC):
    """Writes a trace in bounded memory.

    After a KeyboardInterrupt in `append` or `finish`, call it again. To allow that, a format
    writes beyond what it holds, and then takes the new rows as held in a single assignment.
    """

    block_values = 1 << 19  # the most numbers that `append` takes in well under 0.1 s

    def __init__(self, path: Path, signals: Mapping[str, Signal], planned_rows: int) -> None:
        self._path, self._signals, self._planned_rows = path, dict(signals), max(planned_rows, 1)
        self._edges = list(accumulate((entry.size for entry in signals.values()), initial=0))
        self.block_rows = max(self.block_values // self._edges[-1], 1)
        self._unsynced_values = 0
        self._sealed: Path | None = None
        self._failure: InputError | None = None

        self._target, self._drafts = draft_beside(path)
        self._resources = ExitStack()
        self._finalizer = weakref.finalize(self, _clear_away, self._resources, self._drafts)
        with self._discarding_on_failure():
            drop_from_cache(self._target)
            self._drafts.mkdir()
            with _interrupts_deferred():
                self._begin()

    def append(self, first_row: int, block: Floats) -> None:
        """Add rows, each with the signals side by side. Rows that are already held are skipped."""
        with _interrupts_deferred(), self._discarding_on_failure():
            if first_row > self.rows or block.shape[1:] != (self._edges[-1],):
                raise ValueError(f"a block of {block.shape} at row {first_row} does not fit")
            fresh = block[self.rows - first_row :]
            if len(fresh):
                self._add(fresh)
                self._unsynced_values += fresh.size
                if self._unsynced_values >= _VALUES_BETWEEN_SYNCS:
                    self._sync()

    def finish(self, about: About) -> None:
        """Complete the file, and only then let it replace an earlier one."""
        with _interrupts_deferred(), self._discarding_on_failure():
            already_placed = self._sealed is not None and not self._sealed.exists()
            if not already_placed:
                self._sealed = self._sealed or self._seal(about)
                self._sync()
                if self._target.exists():
                    shutil.copymode(self._target, self._sealed)
                with freed_in_background(self._target):
                    self._sealed.replace(self._target)
            self.discard()

    def discard(self) -> None:
        """Remove the draft. A finished file stays."""
        _clear_away(self._resources, self._drafts)
        self._finalizer.detach()

    @property
    @abstractmethod
    def rows(self) -> int:
        """How many rows are held."""

    @abstractmethod
    def _begin(self) -> None:
        """Start a file in the folder of drafts."""

    @abstractmethod
    def _add(self, block: Floats) -> None:
        """Write these rows after those held."""

    @abstractmethod
    def _seal(self, about: About) -> Path:
        """Make a complete file of the rows held."""

    def _by_signal(self, block: Floats) -> list[Floats]:
        parts = np.split(block, self._edges[1:-1], axis=1)
        return [np.ascontiguousarray(part, "<f8") for part in parts]

    def _shape(self, name: str, rows: int) -> tuple[int, ...]:
        components = self._signals[name].components
        return (rows, len(components)) if components else (rows,)

    def _sync(self) -> None:
        for draft in self._drafts.iterdir():
            with draft.open("r+b") as file:
                os.fsync(file)
            drop_from_cache(draft)
        self._unsynced_values = 0

    @contextmanager
    def _discarding_on_failure(self) -> Iterator[None]:
        if self._failure:
            raise self._failure
        try:
            yield
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else error
            self._failure = InputError(f"cannot write {self._path}: {reason}")
            self.discard()
            raise self._failure from None
        except InputError:
            self.discard()
            raise


def _clear_away(resources: ExitStack, drafts: Path) -> None:
    resources.close()
    with suppress(OSError), freed_in_background(*drafts.iterdir()):
        shutil.rmtree(drafts)
