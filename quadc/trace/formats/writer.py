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

from quadc.files.kinds import Kind
from quadc.files.large import drop_from_cache, freed_in_background
from quadc.files.marks import blank_mark, sign
from quadc.files.output import draft_beside, free_name
from quadc.files.ownership import Inputs, check_replaceable, holds_work, objection, why_protected
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.trace.about import About, Signal
from quadc.trace.formats.spool import Spool

# Sending the draft to disk as it grows leaves `finish` little to wait for.
_VALUES_BETWEEN_SYNCS = 1 << 21
_QUICK_TO_READ = 1 << 26  # bytes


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

    `kept_in` is the finished file. If that had to take another name, `diversion` says so.
    """

    block_values = 1 << 19  # the most numbers that `append` takes in well under 0.1 s

    def __init__(
        self,
        path: Path,
        signals: Mapping[str, Signal],
        planned_rows: int,
        kind: Kind,
        inputs: Inputs,
    ) -> None:
        self._path, self._signals, self._planned_rows = path, dict(signals), max(planned_rows, 1)
        self._edges = list(accumulate((entry.size for entry in signals.values()), initial=0))
        self.block_rows = max(self.block_values // self._edges[-1], 1)
        self._rows = self._unsynced_values = 0
        self._is_sealed = False
        self._failure: InputError | None = None
        self._kind, self._inputs, self._mark = kind, inputs, blank_mark(kind.word)
        self.kept_in: Path | None = None
        self.diversion: str | None = None

        self._place = path.absolute()  # a callback may change the working folder
        self._checked = _version_if_large(path)
        check_replaceable(path, kind, inputs)
        self._target, self._drafts = draft_beside(path)
        self._draft = self._drafts / f"trace{path.suffix}"
        self._resources = ExitStack()
        self._finalizer = weakref.finalize(self, _clear_away, self._resources, self._drafts)
        with self._discarding_on_failure():
            drop_from_cache(self._target)
            self._drafts.mkdir()
            self._draft.touch()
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

    def finish(self, about: About, is_result: bool = True) -> None:
        """Complete the file. Only then, and only if it is a result, may it replace another."""
        with _interrupts_deferred(), self._discarding_on_failure():
            if not self._is_sealed:
                self._seal(about)
                self._is_sealed = True
            if self._draft.exists():  # otherwise it is already in place
                sign(self._draft, self._path.suffix.lower())
                self._sync()
                self.kept_in = home = self._home(is_result)
                if home.exists():
                    shutil.copymode(home, self._draft)
                with freed_in_background(home):
                    self._draft.replace(home)
            self.discard()

    def _home(self, is_result: bool) -> Path:
        """What was flown is never lost: if it may not have its name, it gets another."""
        if not is_result and holds_work(self._target):
            reason: str | None = "this flight did not finish"
        elif self._checked and self._checked == _version_if_large(self._place):
            reason = why_protected(self._place, self._inputs)
        else:
            reason = objection(self._place, self._kind, self._inputs)
        if not reason:
            return self._target
        named = self._target.with_name(self._path.name)
        home = free_name(named, "new" if is_result else "partial")
        shown = self._path.with_name(home.name) if not self._place.is_symlink() else home
        self.diversion = (
            f"{self._path} was left as it is, since {reason}. The flight is in {shown}."
        )
        return home

    def discard(self) -> None:
        """Remove the draft. A finished file stays."""
        _clear_away(self._resources, self._drafts)
        self._finalizer.detach()

    @property
    def rows(self) -> int:
        """How many rows are held."""
        return self._rows

    @abstractmethod
    def _begin(self) -> None:
        """Prepare for rows. The draft exists, and is empty."""

    @abstractmethod
    def _add(self, block: Floats) -> None:
        """Write these rows after those held."""

    @abstractmethod
    def _seal(self, about: About) -> None:
        """Make the draft a complete file of the rows held, with the blank mark in it."""

    def _new_spool(self) -> Spool:
        return Spool(self._drafts / "spool", self._edges, self.block_rows, self._planned_rows)

    def _by_signal(self, block: Floats) -> list[Floats]:
        parts = np.split(block, self._edges[1:-1], axis=1)
        return [np.ascontiguousarray(part, "<f8") for part in parts]

    def _shape(self, name: str, rows: int) -> tuple[int, ...]:
        components = self._signals[name].components
        return (rows, len(components)) if components else (rows,)

    def _sync(self) -> None:
        with self._draft.open("r+b") as file:
            os.fsync(file)
        drop_from_cache(self._draft)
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


def _version_if_large(path: Path) -> tuple[int, ...] | None:
    """Shows that a file has not changed, where reading it again would hold up Ctrl-C."""
    with suppress(OSError, ValueError):
        if (found := path.stat()).st_size > _QUICK_TO_READ:
            return found.st_ino, found.st_size, found.st_ctime_ns
    return None


def _clear_away(resources: ExitStack, drafts: Path) -> None:
    resources.close()
    with suppress(OSError), freed_in_background(*drafts.iterdir()):
        shutil.rmtree(drafts)
