"""Generates the Cython module and the engines, and compiles each with its own flags."""

import hashlib
import json
import os
import platform
import re
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from pprint import pformat

import numpy as np
from Cython import Tempita
from Cython.Build import cythonize
from setuptools import Extension
from setuptools.command.build_ext import build_ext

from buildtools.engines import CPP_FLAGS, SCALARS, Engine, Scalar, engines_for

MODULE = "quadc.binding._native"
CYTHON = Path("quadc/binding/cython")
ENGINE = Path("quadc/engine")

# These follow the user's CFLAGS, and so overrule them.
STRICT_FLAGS = ("-O3", "-fno-fast-math", "-ffp-contract=off", "-fno-math-errno")
# For what is compiled at run time.
# Ordering a short step by register pressure saves a tenth of its time. With that
# ordering, GCC 12 can take a struct argument to outlive a call of a pure function, and pass junk.
GCC_FLAGS_BY_STYLE = {
    "short": ("-fschedule-insns", "-fsched-pressure", "-fno-tree-ter", "-fno-ipa-pure-const"),
    "long": ("-fno-tree-ter",),
    "taped": ("-O1", "-fno-tree-ter"),  # a tape is simplified already
}
# Ordering the instructions of a general step takes a tenth of the build, and gains nothing.
GCC_QUICK_FLAGS = ("-fno-schedule-insns2",)
# GCC would clear each new State with `rep stos`, which some processors are slow to start.
GCC_X86_MODULE_FLAGS = ("-mstringop-strategy=libcall",)
WARNINGS = (
    *("-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Wdouble-promotion", "-Wundef"),
    *("-Wcast-qual", "-Wvla", "-Werror"),
)
_NUMPY_API = "-DNPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION"


def module_source(engines: list[Engine], types: Iterable[Scalar] = SCALARS) -> str:
    """The Cython module, from its template."""
    scalars = pformat({scalar.name: (scalar.widths, scalar.summary) for scalar in types})
    return str(
        Tempita.sub((CYTHON / "_native.pyx.in").read_text(), engines=engines, scalars=scalars)
    )


def recipes_source(engines: list[Engine]) -> str:
    """What `quadc.compiler` needs to build an engine's step again, as JSON in a C string."""
    package = ENGINE.parent
    patterns = "core/**/*.h", "engine/*.h", "engine/instance/*", "engine/instruments/*.h"
    paths = sorted(path for pattern in patterns for path in package.glob(pattern))
    paths = [path for path in paths if path.parent.name != "laws"]  # which are no part of the build
    recipes = {
        "digests": {
            str(path.relative_to(package)): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in paths
        },
        "strict_flags": STRICT_FLAGS,
        "gcc_flags": GCC_FLAGS_BY_STYLE,
        "unit_flags": {e.instruction_set.name: e.instruction_set.flags for e in engines},
        "engines": {
            f"{e.scalar.name} {e.instruction_set.name}": {
                "file_name": e.file_name,
                "preamble": e.preamble(),
                "flags": e.language_flags,
                "own_source": e.own_source,
            }
            for e in engines
        },
    }
    return f"const char qc_recipes[] = {json.dumps(json.dumps(recipes))};\n"


def native_sources(directory: Path, engines: list[Engine]) -> dict[Path, tuple[str, ...]]:
    """Write each engine's stub. Returns every C or C++ file but Cython's, with its own flags."""
    sources: dict[Path, tuple[str, ...]] = {
        ENGINE / "instruments/linearize.cpp": (*CPP_FLAGS, "-O2")
    }  # the slowest goes first
    sources |= {_written(directory / e.file_name, e.stub()): e.flags for e in engines}
    sources[_written(directory / "recipes.c", recipes_source(engines))] = ("-std=c11",)
    sources |= dict.fromkeys(sorted(ENGINE.rglob("*.c")), ("-std=c11",))
    for name in ("tape", "preparation"):  # each runs once for a vehicle
        sources[ENGINE / f"instruments/{name}.cpp"] = (*CPP_FLAGS, "-Og", "-DQC_SMALL")
    sources |= {ENGINE / e.own_source: e.flags for e in engines if e.own_source}
    return sources


def _written(path: Path, text: str) -> Path:
    """A file that is up to date keeps its time, which Cython goes by."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
    return path


class BuildNative(build_ext):
    """In the environment, `QUADC_DEBUG=1` makes the kernels assert their preconditions, and
    `QUADC_WERROR=1` makes any warning about them an error."""

    objects = Path("build/objects")  # kept from one build to the next

    def last_flags(self, name: str) -> tuple[str, ...]:
        """For compiling this file, or linking this module. They overrule all the others."""
        return ()

    def build_extension(self, ext: Extension) -> None:
        compiler: list[str] = getattr(self.compiler, "compiler_so", ["cc"])
        macros = _output(*compiler, "-dM", "-E", "-x", "c", os.devnull).decode()
        is_gcc = "__GNUC__" in macros and "__clang__" not in macros
        common = [*compiler, *STRICT_FLAGS, "-fvisibility=hidden", f"-I{ENGINE}"]
        common += ["-g", "-DQUADC_DEBUG"] if os.environ.get("QUADC_DEBUG") == "1" else ["-g0"]
        common += GCC_QUICK_FLAGS if is_gcc else ()
        warnings = WARNINGS if os.environ.get("QUADC_WERROR") == "1" else ()
        engines = engines_for(platform.machine())

        def compiled(source: Path, *flags: str) -> str:
            """The object file, which is named by all that went into it."""
            command = [*common, *flags, *self.last_flags(source.stem), str(source)]
            options = " ".join(word for word in command if not word.startswith("-I"))
            headers = self.objects / f"{source.stem}.d"  # as the last build found them

            def name() -> Path:
                key = hashlib.sha256((macros + options).encode())
                for word in re.findall(r"(?:\\ |[^\s\\])+", headers.read_text())[1:]:
                    own = Path(word.replace("\\ ", " "))
                    key.update(own.read_bytes() if own.exists() else b"")
                return self.objects / f"{source.stem}.{key.hexdigest()[:16]}.o"

            if not (headers.exists() and name().exists()):
                for stale in self.objects.glob(f"{source.stem}.*.o"):
                    stale.unlink()
                draft = self.objects / f"{source.stem}.draft.o"
                _output(*command, "-MMD", "-MF", str(headers), "-c", "-o", str(draft))
                draft.replace(name())
            return str(name())

        def module() -> str:
            source = _written(self.objects / "_native.pyx", module_source(engines))
            cythonize([Extension(MODULE, [str(source)])], include_path=[str(CYTHON)])
            folders = (f"-I{folder}" for folder in (np.get_include(), *self.include_dirs))
            tuning = GCC_X86_MODULE_FLAGS if is_gcc and "__x86_64__" in macros else ()
            return compiled(source.with_suffix(".c"), *folders, _NUMPY_API, "-O1", *tuning)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            sources, jobs = native_sources(self.objects, engines), [pool.submit(module)]
            jobs += [
                pool.submit(compiled, path, *warnings, *flags) for path, flags in sources.items()
            ]
        self.compiler.link_shared_object(
            [job.result() for job in jobs],
            self.get_ext_fullpath(ext.name),
            libraries=["m"],
            extra_postargs=["-pthread", *self.last_flags(ext.name)],
        )


def _output(*command: str) -> bytes:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
