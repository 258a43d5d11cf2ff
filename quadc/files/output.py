"""Writes results so that a failure leaves the earlier files as they were."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from quadc.errors import InputError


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


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Yields a file to write, which replaces `path` only if the block ends well."""
    target, draft = draft_beside(path)
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def write_files(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Write text files as UTF-8. None replaces an old one until all are written."""
    make_folder(folder)
    with ExitStack() as drafts:
        for name, text in files.items():
            draft = drafts.enter_context(draft_of(folder / name))
            draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
    return [folder / name for name in files]
