"""Runs users' code, and notes each file that it imports or reads.

With those notes an edited module is imported anew, no output replaces an input, and a sweep reuses
no stale row.
"""

import hashlib
import importlib
import os
import re
import stat
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, wraps
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import islice
from pathlib import Path
from traceback import walk_stack
from types import CodeType, ModuleType
from typing import Any

from quadc.files.ownership import inputs_among
from quadc.support.resources import PACKAGE

_NOT_WATCHED = tuple(
    f"{folder}{os.sep}" for folder in (sysconfig.get_path("stdlib"), PACKAGE, "/proc", "/sys")
)
_NAMED = "a callback or a plugin names it, and may read it"
_FILE_NAME = re.compile(r"[^\n\0]{1,200}\.\w{1,8}")
_FOLDER_NAME = re.compile(r"[\w-][\w/-]{0,99}")
_OF_A_SWEEP = ("journal.jsonl", "table.csv", "index.html")
_MOST_NAMES = 50_000
_LISTINGS = ("os.listdir", "os.scandir")
_OTHER_PROGRAMS = (
    "subprocess.Popen",
    "os.system",
    "os.posix_spawn",
    "socket.connect",
    "socket.bind",
)
_HEARD = {"open", "exec", *_LISTINGS, *_OTHER_PROGRAMS}
_SETTLED = 2e9  # ns, after which a further edit must change a file's times


class _Thread(threading.local):
    watch: "Watch | None" = None
    is_hearing = False
    is_borrowed = False  # whether a thread with no watch takes the latest
    latest: "Watch | None" = None


_thread, _loading = _Thread(), threading.RLock()
_read: dict[str, str] = {}  # each file's fingerprint when it was read
_unread: dict[str, str] = {}  # those of folders, and marks that match nothing
_is_only_written: dict[str, bool] = {}  # such as a log, on which nothing depends
_modules: dict[str, tuple[str, bool]] = {}  # imported here: the file, and if beside a callback
_inputs: dict[tuple[Path | None, str], dict[Path, str]] = {}  # a module reads them only once


class Watch:
    """`source` is a module or a file, or empty for a function that was given as an object.

    `folder` is searched first for imports. The files that the code reads are added to `inputs`.
    """

    def __init__(
        self, folder: Path | None, source: str, inputs: dict[Path, str] | None = None
    ) -> None:
        self.folder, self.source = folder, source
        self.package = "" if source.endswith(".py") else source.partition(".")[0]
        self.inputs = {} if inputs is None else inputs
        with _loading:
            _install()

    @contextmanager
    def loading(self) -> Iterator[None]:
        """For importing the code, and for making its objects."""
        with _loading:
            outer, _thread.watch = _thread.watch, None
            try:
                _forget_what_changed(self.folder, self.source)
                self.inputs.update(_inputs.get((self.folder, self.source), {}))
                if self.source:
                    _inputs.setdefault((self.folder, self.source), {})
                _thread.watch = _Thread.latest = self
                yield
            finally:
                _thread.watch = outer

    def around(self, function: Callable[[float, Any], Any]) -> Callable[[float, Any], Any]:
        """The same function, watched."""

        def watched(now: float, signals: Any) -> Any:
            outer, _thread.watch = _thread.watch, self
            try:
                return function(now, signals)
            finally:
                _thread.watch = outer

        return watched

    def mention(self, values: Iterable[object], folder: str = "") -> None:
        """A library in C opens files unseen, so a word that is a file's name counts as an input."""
        words = [os.fspath(value) for value in values if isinstance(value, str | Path)]
        inner = ["", *filter(_FOLDER_NAME.fullmatch, words)]
        places = [Path(start, word) for start in {"", folder} for word in inner]
        for place in filter(os.path.isdir, places):
            for word in filter(_FILE_NAME.fullmatch, words):
                if os.path.isfile(place / word):  # noqa: PTH113 (Path's version can raise)
                    self.note(str(place / word), _NAMED)

    def note(self, name: str, why: str | None = None) -> None:
        """The code reads this file."""
        if not _is_users(name) or "__pycache__" in name:
            return
        found = {path: why or usual for path, usual in inputs_among(name).items()}
        self.inputs.update(found)
        if self.source:
            _inputs.setdefault((self.folder, self.source), {}).update(found)
            if name not in _read:
                _read[name] = fingerprint(name)


def dependencies() -> dict[str, str]:
    """The fingerprint of each file and folder that users' code has depended on in this process."""
    for folder, _ in list(_inputs):
        if folder and str(folder) not in _unread:  # in which it may look for a file
            _unread[str(folder)] = fingerprint(str(folder))
    read = {k: v for k, v in dict(_read).items() if not _is_only_written.get(os.path.realpath(k))}
    return read | _unread


def include_other_threads() -> None:
    """In a process that does nothing but fly, every thread is the code's."""
    _Thread.is_borrowed = True


def inputs() -> dict[str, str]:
    """The files that users' code has read in this process, and why each must stay."""
    return {str(path): why for each in list(_inputs.values()) for path, why in dict(each).items()}


def forget_callbacks() -> None:
    """The modules beside callbacks start afresh, so that no flight sees another's variables."""
    with _loading:
        _forget([name for name, (_, is_beside) in list(_modules.items()) if is_beside])


def fingerprint(name: str) -> str:
    """Of a file's bytes, or of the names in and below a folder. Empty if there is neither."""
    with suppress(OSError, ValueError):
        if stat.S_ISDIR((found := Path(name).stat()).st_mode):
            names = sorted(islice(_names_below(name), _MOST_NAMES))
            text = repr(names if len(names) < _MOST_NAMES else time.time_ns())
            return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
        if stat.S_ISREG(found.st_mode):
            is_settled = time.time_ns() - found.st_ctime_ns > _SETTLED
            digest = _digest if is_settled else _digest.__wrapped__
            return digest(name, found.st_dev, found.st_ino, found.st_size, found.st_ctime_ns)
    return ""


def _names_below(top: str) -> Iterator[str]:
    """Without hidden files, caches, or what a sweep writes."""
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        if "journal.jsonl" in files:
            folders[:] = [name for name in folders if name != "replays"]
        yield from (
            f"{folder}/{name}" for name in files if name[0] != "." and name not in _OF_A_SWEEP
        )


@lru_cache(maxsize=4096)
def _digest(name: str, *version: int) -> str:
    digest = hashlib.blake2b(digest_size=8)
    with Path(name).open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _is_installed(file: str) -> bool:
    return "/site-packages/" in file or "/dist-packages/" in file


def _is_users(file: str) -> bool:
    return not (_is_installed(file) or file.startswith((*_NOT_WATCHED, "<")))


def _forget_what_changed(folder: Path | None, source: str) -> None:
    """One module may hold another's objects, so they all go together."""
    if folder and any(
        place.exists() and str(place) != file
        for name, (file, _) in list(_modules.items())
        for place in (folder / f"{name}.py", folder / name / "__init__.py")
    ):
        _forget(list(_modules))
    if changed := [name for name, was in dict(_read).items() if fingerprint(name) != was]:
        held = _packages_that_the_program_holds()
        _forget([name for name in list(_modules) if name.partition(".")[0] not in held])
        for name in changed:
            del _read[name]
    if not _modules:  # all code will read its files again
        _inputs.pop((folder, source), None)
    importlib.invalidate_caches()


def _packages_that_the_program_holds() -> set[str]:
    """It may have imported a module after a callback did, and set its variables."""
    scopes = (
        scope
        for frame, _ in walk_stack(sys._getframe())
        for scope in (frame.f_globals, frame.f_locals)
    )
    values = (value for scope in scopes for value in list(scope.values()))
    return {value.__name__.partition(".")[0] for value in values if type(value) is ModuleType}


def _forget(names: Iterable[str]) -> None:
    for name in names:
        module, (parent, _, last) = sys.modules.pop(name, None), name.rpartition(".")
        if module and getattr(sys.modules.get(parent), "__dict__", {}).get(last) is module:
            delattr(sys.modules[parent], last)
        _modules.pop(name, None)


def _words_in(constant: object) -> Iterator[str]:
    if isinstance(constant, str):
        yield constant
    elif isinstance(constant, CodeType | tuple | frozenset):
        for each in constant.co_consts if isinstance(constant, CodeType) else constant:
            yield from _words_in(each)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    """Python's audit hook. It must raise nothing into the code that it hears."""
    if event not in _HEARD or _thread.is_hearing:
        return
    is_other = _Thread.is_borrowed and threading.current_thread() is not threading.main_thread()
    if (watch := _thread.watch or (_Thread.latest if is_other else None)) is None:
        return
    _thread.is_hearing, first = True, arguments[0]
    try:
        with suppress(OSError, ValueError, TypeError):
            if event in _OTHER_PROGRAMS:
                _unread["\0another program"] = "may answer anything"
            elif event in _LISTINGS:
                name = os.path.realpath(os.fsdecode(first or "."))
                is_import = sys._getframe(1).f_code.co_filename.startswith("<frozen importlib")
                if not is_import and _is_users(f"{name}/") and name not in _unread:
                    _unread[name] = fingerprint(name)
            elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC):
                _is_only_written.setdefault(os.path.realpath(os.fsdecode(first)), True)
            elif event == "open":
                _is_only_written[os.path.realpath(os.fsdecode(first))] = False
                watch.note(os.fsdecode(first))
            elif isinstance(first, CodeType) and _is_users(first.co_filename):
                words = set(_words_in(first))
                if "__main__" not in words:  # a program also names its outputs
                    watch.mention(words, str(Path(first.co_filename).parent))
    finally:
        _thread.is_hearing = False


class _SourceLoader(SourceFileLoader):
    """A .pyc is taken to be current after an edit that keeps a file's size and second."""

    def get_code(self, fullname: str) -> CodeType:
        _read[self.path] = fingerprint(self.path)
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class _Finder:
    """Acts only within code that a scenario names, for which it asks the other finders."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if (watch := _thread.watch) is None or not watch.source or top == "quadc":
            _modules.pop(name, None)  # the program is importing or reloading it
            return None
        folder = watch.folder
        for finder in (each for each in sys.meta_path if each is not cls):
            is_searched = finder is PathFinder and path is None and folder
            places = [str(folder), *sys.path] if is_searched else path
            if spec := finder.find_spec(name, places, target):
                break
        else:
            return None
        if spec.has_location and (file := spec.origin):
            if type(spec.loader) is SourceFileLoader and (_is_users(file) or top == watch.package):
                spec.loader = _SourceLoader(name, file)
                _modules[name] = file, folder in Path(file).parents
        elif (parts := list(spec.submodule_search_locations or ())) and _is_users(parts[0]):
            spec.submodule_search_locations = parts  # a plain folder, which sys.path may not have
            _modules[name] = parts[0], folder in Path(parts[0]).parents
        return spec


@cache
def _install() -> None:
    sys.addaudithook(_hear)
    sys.meta_path.insert(0, _Finder)
    with suppress(ImportError):
        from h5py import h5f  # which opens files in C, with no audit event

        @wraps(opens := h5f.open)
        def heard(name: bytes, *arguments: Any, **keywords: Any) -> Any:
            _hear("open", (name, "r", os.O_RDONLY))
            return opens(name, *arguments, **keywords)

        h5f.open = heard
