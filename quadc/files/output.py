"""Writes results under the rule of `ownership`. A failure leaves earlier files as they were."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from quadc.files.kinds import EXPORT, INDEX, LISTED, Kind
from quadc.files.marks import add_mark
from quadc.files.ownership import (
    EDITED,
    Inputs,
    check_replaceable,
    holds_work,
    listing,
    objection,
    refusal,
)
from quadc.support.errors import InputError

_OF_A_SET = ".quadc-draft-set-"


def make_folder(folder: Path) -> None:
    """Create `folder`, or say why nothing can be written there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise InputError(f"{folder} is a file; the output needs a folder") from None
    except OSError as error:
        raise InputError(f"cannot create the folder {folder}: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write into {folder}: permission denied")


def draft_beside(path: Path) -> tuple[Path, Path]:
    """The file that writing to `path` replaces, and a free name beside it. Makes their folder."""
    if "\0" in str(path):
        raise InputError(f"{str(path)!r} is not a file name")
    target = Path(os.path.realpath(path))  # so that a link stays a link
    try:
        if target.is_dir():
            raise InputError(f"cannot write {path}: it is a folder, and not a plain file")
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"cannot write {path}: it is read-only, or not a plain file")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    make_folder(target.parent)
    return target, target.parent / f".quadc-draft-{os.urandom(6).hex()}"


def free_name(path: Path, word: str) -> Path:
    """`a.word.npz` for `a.npz`, or `a.word-2.npz` if that is taken, and so on."""
    name, number = path.with_stem(f"{path.stem}.{word}"), 1
    while os.path.lexists(name):
        name = path.with_stem(f"{path.stem}.{word}-{(number := number + 1)}")
    return name


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Yields a file to write, which replaces `path` if the block ends well, whoever wrote that."""
    target, draft = draft_beside(path)
    with _blamed_on(path), _removed_afterwards(draft):
        yield draft
        _complete(draft, target)
        draft.replace(target)


@contextmanager
def output_file(path: Path, kind: Kind, inputs: Inputs) -> Iterator[Path]:
    """As `draft_of`, under the rule."""
    check_replaceable(path, kind, inputs)
    with draft_of(path) as draft:
        yield draft
        add_mark(draft, path.suffix.lower(), kind.word)
        check_replaceable(path, kind, inputs)


class Outputs:
    """Files that belong together. Make this before the work, so that a refusal comes first.

    `files` may be written. `earlier` may be left from another run, and must not stay beside them.
    """

    def __init__(
        self, files: Mapping[Path, Kind], inputs: Inputs, earlier: Mapping[Path, Kind] | None = None
    ) -> None:
        self._kinds, self._inputs = {**files, **(earlier or {})}, inputs
        for path in filter(os.path.lexists, files):
            draft_beside(path)
        self._stale_beside(files)
        for path in files:  # only now may a folder be made
            draft_beside(path)

    def write(self, texts: Mapping[Path, str | bytes]) -> list[Path]:
        """Replace them all, and return the files of an earlier run that were removed."""
        with ExitStack() as stack:
            for folder in sorted({Path(os.path.realpath(path.parent)) for path in self._kinds}):
                stack.enter_context(_alone_in(folder))
            drafts, contents = {}, _contents(texts)
            for path, content in contents.items():
                target = draft_beside(path)[0]
                draft = drafts[target] = stack.enter_context(_removed_afterwards(_hidden(target)))
                with _blamed_on(path):
                    draft.write_bytes(content)
                    if path.name not in LISTED:
                        add_mark(draft, path.suffix.lower(), self._kinds[path].word)
                    _complete(draft, target)
            stale = self._stale_beside(texts)
            with _blamed_on(next(iter(self._kinds)).parent):
                _swap(drafts, stale)
        return stale

    def _stale_beside(self, written: Iterable[Path]) -> list[Path]:
        """Applies the rule to every file. A stranger's file stays, unless it is in the way."""
        stale, wanted = [], set(written)
        for path, kind in self._kinds.items():
            reason = objection(path, kind, self._inputs)
            if reason and (path in wanted or reason == EDITED):
                raise refusal(path, reason, self._inputs)
            if not reason and path not in wanted and holds_work(path):
                stale.append(path)
        return stale


def outputs_in(
    folder: Path, kind: Kind, names: Iterable[str], inputs: Inputs, earlier: Iterable[str] = ()
) -> Outputs:
    """Files of one kind, in one folder."""
    files, others = ({folder / name: kind for name in each} for each in (names, earlier))
    return Outputs(files, inputs, others)


def write_files(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Write sources in C, by name."""
    texts = {folder / name: text for name, text in files.items()}
    outputs_in(folder, EXPORT, files, {}).write(texts)
    return list(texts)


def _contents(texts: Mapping[Path, str | bytes]) -> dict[Path, bytes]:
    """In the order in which they are to appear.

    An index is first, since it vouches for others. The rest are in reverse, so that an export
    lacks `quadc.h`, and cannot be built, until it is whole.
    """
    order = sorted(texts, key=lambda path: path.name == INDEX)[::-1]
    contents = {
        path: x if isinstance(x := texts[path], bytes) else x.encode(errors="backslashreplace")
        for path in order
    }
    for path in order:
        if path.name in LISTED:
            before, end, after = contents[index := path.with_name(INDEX)].rpartition(b"</html>")
            contents[index] = before + listing(path.name, contents[path]).encode() + end + after
    return contents


def _swap(drafts: Mapping[Path, Path], stale: list[Path]) -> None:
    """Every old file leaves before a new one comes, so that a kill can never leave a mixture."""
    is_one_step = len(drafts) == 1 and not stale
    targets = [] if is_one_step else [*reversed(list(drafts)), *stale]
    leaving = {path: _hidden(path) for path in targets if path.exists()}
    try:
        for path, hidden in leaving.items():
            path.replace(hidden)
        for path, draft in drafts.items():
            draft.replace(path)
    except BaseException:
        for path in reversed(list(drafts)):
            if not is_one_step and not drafts[path].exists():
                path.unlink()
        for path, hidden in reversed(leaving.items()):
            if os.path.lexists(hidden):
                hidden.replace(path)
        raise
    for hidden in leaving.values():
        hidden.unlink()


def _hidden(path: Path) -> Path:
    return path.with_name(_OF_A_SET + os.urandom(6).hex())


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Waits for any other process that writes a set there, and clears up after a killed one."""
    with ExitStack() as stack:
        with suppress(OSError):  # some network file systems cannot lock a folder
            stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
            fcntl.flock(handle, fcntl.LOCK_EX)
            for left in folder.glob(f"{_OF_A_SET}*"):
                left.unlink()
        yield


def _complete(draft: Path, target: Path) -> None:
    with draft.open("r+b") as file:
        os.fsync(file)
    if target.exists():
        shutil.copymode(target, draft)


@contextmanager
def _removed_afterwards(draft: Path) -> Iterator[Path]:
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
