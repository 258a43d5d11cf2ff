"""Compiles C at run time, over an engine's `real` and with the extension's own flags."""

import hashlib
import json
import os
import platform
import subprocess
import sys
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from quadc.binding import _native
from quadc.compiler.toolchain import Compiler
from quadc.support.resources import PACKAGE

LONGEST_COMPILE = 300  # s


class BuildError(Exception):
    """One compiler gave no code that can be trusted."""


@cache
def recipes() -> dict[str, Any]:
    """What `buildtools/extension.py` noted of this build."""
    known: dict[str, Any] = json.loads(_native.recipes())
    return known


@cache
def build_digest() -> str:
    """Of the sources, the flags, and the kind of machine."""
    machine = f"{sys.platform} {platform.machine()} {platform.libc_ver()}".encode()
    own = Path(__file__).read_bytes() + (PACKAGE / "compiler/exact/worker.py").read_bytes()
    return hashlib.sha256(_native.recipes() + own + machine).hexdigest()


def require_the_builds_sources() -> None:
    for name, digest in recipes()["digests"].items():
        if hashlib.sha256((PACKAGE / name).read_bytes()).hexdigest() != digest:
            raise BuildError(f"{name} has changed since the extension was built")


def run_compiler(compiler: Compiler, folder: Path, *arguments: str) -> str:
    """What it prints. All that it writes stays in `folder`."""
    return compiler_output(compiler, folder, *arguments)[0]


def compiler_output(compiler: Compiler, folder: Path, *arguments: str) -> tuple[str, str]:
    """As `run_compiler`, and also its warnings."""
    scratch = dict.fromkeys(("TMPDIR", "ZIG_LOCAL_CACHE_DIR", "ZIG_GLOBAL_CACHE_DIR"), str(folder))
    try:
        result = subprocess.run(
            [*compiler.command, *arguments],
            cwd=folder,
            env=os.environ | scratch | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=LONGEST_COMPILE,
        )
    except subprocess.TimeoutExpired:
        raise BuildError(f"it took more than {LONGEST_COMPILE} s") from None
    if result.returncode:
        raise BuildError(result.stderr.strip()[:20_000] or f"status {result.returncode}")
    return result.stdout, result.stderr


def library_flags(compiler: Compiler, scalar: str, unit: str = "none") -> list[str]:
    """For a shared library with the bits of this engine."""
    require_the_builds_sources()
    known = recipes()
    words = [*known["strict_flags"], *known["engines"][f"{scalar} {unit}"]["flags"]]
    words += ["-fvisibility=hidden", "-g0", "-shared", "-fPIC"]
    return words + ["-mcpu=baseline", "-nostdlib"] * compiler.is_zig  # or it assumes this processor


def built(
    compiler: Compiler,
    folder: Path,
    scalar: str,
    unit: str,
    source: str,
    *,
    style: str,
    flags: Sequence[str] = (),
) -> Path:
    """A shared library in `folder`. `style` is a key of the build's GCC_FLAGS_BY_STYLE."""
    run, engine = partial(run_compiler, compiler, folder), PACKAGE / "engine"
    words = [*library_flags(compiler, scalar, unit), *flags, f"-I{engine}"]
    recipe = recipes()["engines"][f"{scalar} {unit}"]
    (folder / recipe["file_name"]).write_text(recipe["preamble"] + source)
    sources = [recipe["file_name"], *([str(engine / own)] if (own := recipe["own_source"]) else [])]
    if not compiler.is_zig and "__clang__" not in run("-dM", "-E", "-x", "c", os.devnull):
        words += recipes()["gcc_flags"][style]
    run(*words, *sources, "-o", name := f"{os.urandom(8).hex()}.so")
    return folder / name
