"""Generates the Cython module and the engines, and compiles each with its own flags."""

import os
import platform
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from Cython import Tempita
from Cython.Build import cythonize
from setuptools import Extension
from setuptools.command.build_ext import build_ext

from buildtools.engines import CPP_FLAGS, Engine, engines_for

MODULE = "quadc.binding._native"
BINDING = Path("quadc/binding")

# These follow the user's CFLAGS, and so overrule them.
STRICT_FLAGS = ("-O3", "-fno-fast-math", "-ffp-contract=off", "-fno-math-errno")
# Ordering the step by register pressure saves GCC a tenth of its time.
GCC_FLAGS = ("-fschedule-insns", "-fsched-pressure", "-fno-tree-ter")
# GCC would clear each new State with `rep stos`, which some processors are slow to start.
GCC_X86_MODULE_FLAGS = ("-mstringop-strategy=libcall",)


def module_source(engines: list[Engine]) -> str:
    """The Cython module, from its template."""
    return str(Tempita.sub((BINDING / "_native.pyx.in").read_text(), engines=engines))


def generate(directory: Path, engines: list[Engine]) -> dict[Path, tuple[str, ...]]:
    """Write the generated sources. Returns every C or C++ file, with the flags that it needs."""
    directory.mkdir(parents=True, exist_ok=True)
    module = directory / "_native.pyx"
    module.write_text(module_source(engines))
    cythonize([Extension(MODULE, [str(module)])], include_path=[str(BINDING)], force=True)

    sources: dict[Path, tuple[str, ...]] = {module.with_suffix(".c"): ("-O2",)}
    for engine in engines:
        (directory / engine.file_name).write_text(engine.stub())
        sources[directory / engine.file_name] = engine.flags
    sources.update(dict.fromkeys(sorted(BINDING.glob("*.c")), ("-std=c11",)))
    sources[BINDING / "tape.cpp"] = (*CPP_FLAGS, "-O1", "-DQC_SMALL")
    sources[BINDING / "unpacked_posit16.cpp"] = (*CPP_FLAGS, "-O2", "-DQC_SMALL")
    sources[BINDING / "linearize.cpp"] = (*CPP_FLAGS, "-O2")
    return sources


class BuildNative(build_ext):
    """`QUADC_DEBUG=1` in the environment makes the kernels assert their preconditions."""

    last_flags: tuple[str, ...] = ()  # for compiling and linking; they overrule all the others

    def build_extension(self, ext: Extension) -> None:
        sources = generate(Path(self.build_temp, "generated"), engines_for(platform.machine()))
        common = [*STRICT_FLAGS, "-fvisibility=hidden"]
        common += ["-g", "-DQUADC_DEBUG"] if os.environ.get("QUADC_DEBUG") == "1" else ["-g0"]
        macros = self._compiler_macros()
        is_gcc = "__GNUC__" in macros and "__clang__" not in macros
        engine_tuning = GCC_FLAGS if is_gcc else ()
        module_tuning = GCC_X86_MODULE_FLAGS if is_gcc and "__x86_64__" in macros else ()

        def compile_one(source: Path) -> list[str]:
            extra: tuple[str, ...] = engine_tuning if source.name.startswith("qc_") else ()
            extra += module_tuning if source.stem == "_native" else ()
            objects: list[str] = self.compiler.compile(
                [str(source)],
                output_dir=self.build_temp,
                include_dirs=[str(BINDING), np.get_include()],
                macros=[("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION")],
                extra_postargs=[*common, *extra, *sources[source], *self.last_flags],
            )
            return objects

        self.mkpath(str(Path(self.build_temp, self.build_temp, "generated")))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = [path for paths in pool.map(compile_one, sources) for path in paths]
        self.compiler.link_shared_object(
            objects,
            self.get_ext_fullpath(ext.name),
            libraries=["m"],
            extra_postargs=["-pthread", *self.last_flags],
        )

    def _compiler_macros(self) -> str:
        command = [*getattr(self.compiler, "compiler_so", ["cc"]), "-dM", "-E", "-x", "c", "-"]
        return subprocess.run(command, input="", capture_output=True, text=True).stdout
