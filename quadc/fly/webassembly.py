"""Compiles the core and the simulation runner to WebAssembly, once for each version."""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from quadc.compiler import ENGINES, Cache, find_engine
from quadc.support.errors import InputError
from quadc.support.optional import import_extra
from quadc.support.resources import PACKAGE

_SCALARS = ("float64", "float32", "posit16", "bfloat16")
_TARGET = ("--target=wasm32-freestanding", "-mbulk-memory", "-mnontrapping-fptoint", "-O2", "-g0")
_STRICT = ("-fno-fast-math", "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing")
_AS_CPP = ("-xc++", "-std=c++17", "-fno-exceptions", "-fno-rtti", "-DQC_SMALL")


def _units() -> list[tuple[str, ...]]:
    """The arguments for each object file."""
    own, engine = PACKAGE / "fly/c", PACKAGE / "engine"
    engines = [
        (
            *(_AS_CPP if find_engine(name).is_software else ()),
            *(f"-DENGINE=qc_{name}", f'-DSCALAR_NAME="{name}"', '-DINSTRUCTION_SET="none"'),
            *(f'-DSCALAR_HEADER="../../core/scalars/{name}.h"', str(own / "engine.c")),
        )
        for name in _SCALARS
    ]
    table = ",".join(f"&qc_{name}" if name in _SCALARS else "0" for name in ENGINES)
    others = own / "flights.c", engine / "vehicle.c", engine / "tuning.c"
    return [*engines, *((f"-DENGINES={table}", str(path)) for path in others)]


def _cache_name() -> str:
    digest = hashlib.blake2b(repr(list(ENGINES)).encode(), digest_size=12)
    patterns = "core/**/*.h", "engine/**/*.[ch]", "fly/c/*", "fly/webassembly.py"
    for path in sorted(path for pattern in patterns for path in PACKAGE.glob(pattern)):
        digest.update(path.read_bytes())
    return f"core-{digest.hexdigest()}.wasm"


def core_module(on_building: Callable[[], None] = lambda: None) -> bytes:
    """From the user's cache if it is there. A cache that cannot be written only costs time."""
    name = _cache_name()
    with suppress(OSError):
        if module := Cache().read(name):
            return module
    import_extra("ziglang", "fly", "quadc fly")
    on_building()
    module = _built()
    with suppress(OSError):
        Cache().write(name, module)
    return module


def _built() -> bytes:
    with tempfile.TemporaryDirectory(prefix="quadc-wasm-") as folder:
        caches = {f"ZIG_{kind}_CACHE_DIR": folder for kind in ("LOCAL", "GLOBAL")}

        def compiler(*arguments: str) -> None:
            command = [sys.executable, "-m", "ziglang", "cc", *_TARGET, *arguments]
            result = subprocess.run(
                command, cwd=folder, env=os.environ | caches, capture_output=True, text=True
            )
            if result.returncode:
                raise InputError(f"the WebAssembly build failed:\n{result.stderr.strip()}")

        objects = {f"{index}.o": unit for index, unit in enumerate(_units())}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(
                pool.map(lambda name: compiler(*_STRICT, "-c", *objects[name], "-o", name), objects)
            )
        compiler(*objects, "-nostdlib", "-Wl,--no-entry", "-s", "-o", "core.wasm")
        return Path(folder, "core.wasm").read_bytes()
