"""The rule for every file that quadc writes.

It replaces only its own unedited output of the same kind, and never an input.
"""

import csv
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from quadc.files.kinds import INDEX, LISTED, Kind, name_of, text_of
from quadc.files.marks import read_mark, text_checksum
from quadc.support.errors import InputError

Inputs = Mapping[Path, str]  # files that must stay, and why

AN_INPUT = "it is one of the inputs"
EDITED = "it has been edited since quadc wrote it"


def inputs_among(*given: object) -> dict[Path, str]:
    """Those that are names of files, wherever the working folder may be later."""
    names = [os.fsdecode(item) for item in given if isinstance(item, str | os.PathLike)]
    homed = (os.path.expanduser(name) for name in names if "\0" not in name)  # noqa: PTH111
    return {Path(os.path.realpath(name)): AN_INPUT for name in homed}


def holds_work(path: Path) -> bool:
    """An empty file, as from `mktemp`, holds none."""
    with suppress(OSError, ValueError):
        return path.is_file() and path.stat().st_size > 0
    return False


def is_same_file(a: Path, b: Path) -> bool:
    """Through any link or spelling."""
    with suppress(OSError, ValueError):
        return a.samefile(b)
    return False


def listing(name: str, text: bytes) -> str:
    """The line by which an index vouches for a file beside it."""
    return f"<!-- {name} {text_checksum(text)} -->\n"


def why_protected(path: Path, inputs: Inputs) -> str | None:
    return next((why for each, why in list(inputs.items()) if is_same_file(path, each)), None)


def objection(path: Path, kind: Kind, inputs: Inputs) -> str | None:
    """Why an output of this kind may not take the file's place, if it may not."""
    if not holds_work(path):
        return None
    try:
        return why_protected(path, inputs) or _why_not_own(path, kind)
    except OSError as error:
        return f"it cannot be read ({error.strerror})"


def check_replaceable(path: Path, kind: Kind, inputs: Inputs) -> None:
    if reason := objection(path, kind, inputs):
        raise refusal(path, reason, inputs)


def refusal(path: Path, reason: str, inputs: Inputs) -> InputError:
    other = "" if reason in inputs.values() else ", or move or delete that file"
    return InputError(f"will not replace {path}: {reason}. Write somewhere else{other}.")


def _why_not_own(path: Path, kind: Kind) -> str | None:
    mark = read_mark(path)
    if path.name in LISTED and not mark:
        index = text_of(path.with_name(INDEX))
        if f"<!-- {path.name} " in index:
            mark = LISTED[path.name], listing(path.name, path.read_bytes()) in index
    if mark:
        word, is_intact = mark
        if word != kind.word:
            return f"it is {name_of(word)}, and this is {name_of(kind.word)}"
        return None if is_intact else EDITED
    with suppress(ValueError, RecursionError, csv.Error):  # any file at all may be there
        if kind.is_evident(path):
            return None
    return f"quadc did not write it as {name_of(kind.word)}, or it has been edited since"
