"""Compiles the core, the simulation runner and any control law to WebAssembly, once for each."""

import hashlib
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

from quadc.compiler import ENGINES, BuildError, cached, find_engine, run_compiler, zig
from quadc.control import FittedLaw, explained
from quadc.support.errors import InputError
from quadc.support.optional import import_extra
from quadc.support.resources import PACKAGE

_TARGET = ("--target=wasm32-freestanding", "-mbulk-memory", "-mnontrapping-fptoint", "-O2", "-g0")
_STRICT = ("-fno-fast-math", "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing")
_AS_CPP = ("-xc++", "-std=c++17", "-fno-exceptions", "-fno-rtti", "-DQC_SMALL")

Unit = tuple[tuple[str, ...], str]  # an object file's flags and source


def _language(scalar: str) -> tuple[str, ...]:
    return _AS_CPP if find_engine(scalar).is_software else ()


def _units(laws: Mapping[str, FittedLaw]) -> list[Unit]:
    def including(path: str) -> str:
        return f'#include "{path}"\n'

    units: list[Unit] = []
    table = including("engine/runner/runner.h")
    for name in ENGINES:
        flags = f"-DENGINE=qc_{name}", f'-DSCALAR_HEADER="core/scalars/{name}.h"'
        whole = '-DSCALAR_NAME="float64"', '-DINSTRUCTION_SET="none"', "-DHAS_THE_PLANT"
        units.append(
            ((*_language(name), *flags, *whole * (name == "float64")), including("fly/c/engine.c"))
        )
        table += f"extern const qc_engine qc_{name};\nextern const qc_compiled_law law_{name};\n"
    units += [
        ((), including(path)) for path in ("fly/c/flights.c", "engine/vehicle.c", "engine/tuning.c")
    ]
    for name, law in laws.items():
        names = f"-Dqc_this_law=law_{name}", f"-Dqc_run_law=run_law_{name}"
        units.append(((*_language(law.engine.scalar), *names), law.source_for_an_engine()))
    engines = ", ".join(f"&qc_{name}" for name in ENGINES)
    own = ", ".join(f"&law_{name}" if name in laws else "0" for name in ENGINES)
    table += f"const qc_engine *const qc_engines[QC_MAX_ENGINES] = {{{engines}}};\n"
    table += f"const qc_compiled_law *const qc_laws[QC_MAX_ENGINES] = {{{own}}};\n"
    return [*units, ((), table)]


def _version() -> bytes:
    digest = hashlib.blake2b()
    patterns = "core/**/*.h", "engine/**/*.[ch]", "fly/c/*", "fly/webassembly.py"
    for path in sorted(path for pattern in patterns for path in PACKAGE.glob(pattern)):
        digest.update(path.read_bytes())
    return digest.digest()


def _cache_name(version: bytes, what: object, ending: str) -> str:
    return f"core-{hashlib.sha256(version + repr(what).encode()).hexdigest()[:24]}.{ending}"


def core_module(
    on_building: Callable[[], None] = lambda: None, laws: Mapping[str, FittedLaw] | None = None
) -> bytes:
    """`laws` has one law, fitted for a stack in each number type that holds it."""
    version, units = _version(), _units(laws or {})

    def built() -> bytes:
        import_extra("ziglang", "fly", "quadc fly")
        on_building()
        try:
            return _linked(version, units)
        except BuildError as error:
            words = explained(laws["float32"].law, str(error)) if laws else str(error)
            raise InputError(f"the WebAssembly build failed:\n{words}") from None

    return cached(_cache_name(version, units, "wasm"), built)


def _linked(version: bytes, units: list[Unit]) -> bytes:
    """Each object is cached too, so that another law costs only its own compile."""
    compiler = zig()
    assert compiler
    with tempfile.TemporaryDirectory(prefix="quadc-wasm-") as name:
        folder = Path(name)

        def object_file(index: int) -> str:
            (flags, source), result = units[index], folder / f"{index}.o"

            def compiled() -> bytes:
                (folder / f"{index}.c").write_text(source, "utf-8")
                words = *_TARGET, *_STRICT, f"-I{PACKAGE}", *flags, "-c", f"{index}.c"
                run_compiler(compiler, folder, *words, "-o", result.name)
                return result.read_bytes()

            result.write_bytes(cached(_cache_name(version, units[index], "o"), compiled))
            return result.name

        with ThreadPoolExecutor(cpu_count()) as pool:
            objects = list(pool.map(object_file, range(len(units))))
        linking = "-nostdlib", "-Wl,--no-entry", "-s", "-o", "core.wasm"
        run_compiler(compiler, folder, *_TARGET, *objects, *linking)
        return (folder / "core.wasm").read_bytes()
