"""Builds the extension with AddressSanitizer and UndefinedBehaviorSanitizer, and runs tests on it.

    python -m buildtools.sanitize build
    python -m buildtools.sanitize test [pytest's arguments]

The build has a folder of its own. As a pytest plugin, this module loads the extension from there.
"""

import importlib
import os
import subprocess
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from setuptools import Distribution, Extension

from buildtools.extension import MODULE, BuildNative

FOLDER = Path("build/sanitize").absolute()
COMPILER = "gcc"
# Without the C++ library loaded first, AddressSanitizer cannot follow other modules' exceptions.
PRELOADED = ("libasan.so", "libstdc++.so")
WATCHING_SCOPES = ("qc_float32_none", "qc_float64_sse2", "qc_float64_neon")
OPTIONS = {
    # Python frees little at exit, and the tests ask for more memory than there is.
    # Noting where each block was allocated, which only a report shows, takes a third of the time.
    "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:malloc_context_size=0",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "PYTHONMALLOC": "malloc",  # or small blocks would have no guards around them
}


class BuildSanitized(BuildNative):
    """Python's own flags define signed overflow, but those of the export's users do not."""

    objects = FOLDER / "objects"

    def last_flags(self, name: str) -> tuple[str, ...]:
        """Watching scopes keeps each vector in memory, which triples a kernel's time. Every engine
        has the same source, so one plain engine and one with lanes do that for all."""
        repeats = name.startswith(("qc_", "linearize")) and name not in WATCHING_SCOPES
        return (
            *("-fsanitize=address,undefined,float-cast-overflow", "-fno-wrapv", "-DQUADC_DEBUG"),
            *("-g1", "-DQC_SMALL", "-fno-omit-frame-pointer", "-fno-schedule-insns"),
            *(("-O1", "-fno-sanitize-address-use-after-scope") if repeats else ("-Og",)),
        )


class SanitizedFinder:
    """Finds the extension in `FOLDER`, and nowhere else."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != MODULE:
            return None
        package = FOLDER.joinpath(*name.split(".")[:-1])
        if spec := PathFinder.find_spec(name, [str(package)]):
            return spec
        raise ImportError(f"{package} has no extension. Run 'make sanitize'.")


def pytest_addoption() -> None:
    """The first hook that pytest calls, before any conftest.py imports quadc."""
    sys.meta_path.insert(0, SanitizedFinder())
    loaded = Path(str(importlib.import_module(MODULE).__file__))
    if not all(word in loaded.read_bytes() for word in (b"__asan_report", b"__ubsan_handle")):
        raise ImportError(f"{loaded} is not built with the sanitizers")


def pytest_collection_finish() -> None:
    """The programs that tests start have no sanitized code, and would only be slowed."""
    for name in ("LD_PRELOAD", "PYTHONMALLOC"):
        os.environ.pop(name, None)


def build() -> None:
    os.environ["CC"] = COMPILER
    command = BuildSanitized(Distribution({"ext_modules": [Extension(MODULE, sources=[])]}))
    command.build_lib = str(FOLDER)
    command.ensure_finalized()
    command.run()


def test(arguments: list[str]) -> int:
    """A report ends the process that it is in, which fails the run."""
    libraries = (
        subprocess.check_output([COMPILER, f"-print-file-name={name}"], text=True).strip()
        for name in PRELOADED
    )
    environment = os.environ | OPTIONS | {"LD_PRELOAD": " ".join(libraries)}
    # Capturing by descriptor would lose the report.
    pytest = [sys.executable, "-m", "pytest", "-p", "buildtools.sanitize", "--capture=sys"]
    return subprocess.run([*pytest, *arguments], env=environment).returncode


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["build"]:
            build()
        case ["test", *arguments]:
            sys.exit(test(arguments))
        case _:
            sys.exit(__doc__)
