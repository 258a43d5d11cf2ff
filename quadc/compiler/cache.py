"""What quadc compiles at run time, kept in a folder that only its user can change."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

MOST_BYTES = 64 << 20
MOST_FILES = 512

_SEAL_BYTES = hashlib.sha256().digest_size


class Cache:
    """Each file ends in its own digest, so one that is damaged is never used.

    Raises OSError where there can be no such folder.
    """

    def __init__(self) -> None:
        from platformdirs import user_cache_path

        self.folder = user_cache_path("quadc")
        if not self.folder.is_absolute():
            raise FileNotFoundError(f"{self.folder} is no absolute path")
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        status = self.folder.stat()
        if status.st_uid != os.geteuid():
            raise PermissionError(f"{self.folder} belongs to another user")
        if status.st_mode & 0o077:
            self.folder.chmod(0o700)

    def read(self, name: str) -> bytes | None:
        """The contents, if they are there, whole and this user's."""
        with suppress(OSError), (self.folder / name).open("rb") as file:
            sealed = file.read()
            contents, seal = sealed[:-_SEAL_BYTES], sealed[-_SEAL_BYTES:]
            is_ours = os.fstat(file.fileno()).st_uid == os.geteuid()
            if is_ours and hashlib.sha256(contents).digest() == seal:
                with suppress(OSError):
                    os.utime(file.fileno())  # the least recently used goes first
                return contents
        return None

    def write(self, name: str, contents: bytes) -> None:
        """A reader sees all of it or none."""
        draft = self.folder / f"{name}.{os.urandom(8).hex()}.draft"
        draft.write_bytes(contents + hashlib.sha256(contents).digest())
        draft.replace(self.folder / name)
        self._prune()

    def _prune(self) -> None:
        files = []
        for pattern in ("core-*", "law-*", "step-*"):
            for path in self.folder.glob(pattern):
                with suppress(OSError):
                    files.append((path.stat(), path))
        files.sort(key=lambda file: -file[0].st_mtime)
        total = 0
        for count, (status, path) in enumerate(files):
            total += status.st_size
            if count and (count >= MOST_FILES or total > MOST_BYTES):
                path.unlink(missing_ok=True)

    @contextmanager
    def turn(self, waits: bool) -> Iterator[int | None]:
        """The descriptor that gives the right to compile, or None if another process has it.

        A child that inherits it keeps that right until it ends, however it ends.
        """
        while True:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with (self.folder / "lock").open("ab") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
                except BlockingIOError:
                    yield None
                    return
                if os.fstat(lock.fileno()).st_nlink:  # or the cache was deleted meanwhile
                    yield lock.fileno()
                    return

    @contextmanager
    def workshop(self) -> Iterator[Path]:
        """An empty folder, for whoever has the turn. That clears what a killed compile left."""
        for left in self.folder.glob("workshop-*"):
            shutil.rmtree(left, ignore_errors=True)
        folder = self.folder / f"workshop-{os.urandom(8).hex()}"
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    """From the cache if it is there. A cache that cannot be used only costs time."""
    with suppress(OSError):
        if (contents := Cache().read(name)) is not None:
            return contents
    contents = make()
    with suppress(OSError):
        Cache().write(name, contents)
    return contents
