"""Lints the Cython module, and checks the syntax of every engine with warnings as errors.

Warnings that need the optimiser come from the build itself, under QUADC_WERROR=1.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from buildtools.engines import engines_for
from buildtools.extension import (
    CYTHON,
    ENGINE,
    STRICT_FLAGS,
    WARNINGS,
    module_source,
    native_sources,
)


def commands(folder: Path) -> list[list[str]]:
    """Write the generated sources into `folder`, and return the checks to run."""
    engines = engines_for(platform.machine())
    sources = native_sources(folder, engines)

    # The linter does not follow includes, so it is given the module in one piece.
    lines = module_source(engines, types=()).splitlines()
    included = {f'include "{path.name}"': f"\n{path.read_text()}" for path in CYTHON.glob("*.pxi")}
    (folder / "whole.pyx").write_text("\n".join(included.get(line, line) for line in lines) + "\n")
    checks = [["cython-lint", "--max-line-length=100", "--ignore=E303", str(folder / "whole.pyx")]]
    checks.append(["cython-lint", "--max-line-length=100", *map(str, CYTHON.glob("*.pxd"))])

    for compiler in ("cc", *(["clang"] if shutil.which("clang") else [])):
        common = [compiler, *STRICT_FLAGS, *WARNINGS, "-DQUADC_DEBUG", "-I", str(ENGINE)]
        checks += [[*common, *flags, "-fsyntax-only", str(path)] for path, flags in sources.items()]
    return checks


def passes(command: list[str]) -> bool:
    """Run a check, and show what it found."""
    return subprocess.run(command).returncode == 0


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, commands(Path(folder))))
    print(f"Cython and C: {sum(results)} of {len(results)} checks passed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
