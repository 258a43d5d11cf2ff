"""The C compilers that this machine has."""

import hashlib
import shutil
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

NO_COMPILER = "there is no C compiler: install cc, gcc or clang, or the Python package ziglang"


class Compiler(NamedTuple):
    """`command` runs it. `program` is the file that changes with its release."""

    command: tuple[str, ...]
    program: Path
    is_zig: bool = False


def compilers() -> list[Compiler]:
    """The system's, then that of `ziglang`."""
    paths = (Path(path).absolute() for path in map(shutil.which, ("cc", "gcc", "clang")) if path)
    found = {path.resolve(): Compiler((str(path),), path) for path in paths}
    return [*found.values(), *filter(None, [zig()])]


def zig() -> Compiler | None:
    spec = PathFinder.find_spec("ziglang")
    if spec and spec.origin and (program := Path(spec.origin).with_name("zig")).exists():
        return Compiler((str(program), "cc"), program, is_zig=True)
    return None


def fingerprint() -> str:
    """It changes when a compiler comes, goes or is replaced."""
    stamps = [(each.command, each.program.stat().st_mtime_ns) for each in compilers()]
    return hashlib.sha256(repr((stamps, shutil.which("c++"))).encode()).hexdigest()[:16]
