"""Tapes as C functions over SIMD lanes, and the library that is compiled from such source."""

import ctypes
import hashlib
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from quadc.binding._native import Engine
from quadc.compiler.backends.c import CPrinter
from quadc.compiler.building import BuildError, build_digest, built
from quadc.compiler.cache import Cache
from quadc.compiler.graph import Tape
from quadc.compiler.toolchain import NO_COMPILER, compilers
from quadc.support.errors import InputError


def lanes_library(
    engine: Engine, source: str, purpose: str, check: Callable[[ctypes.CDLL], None] = lambda _: None
) -> ctypes.CDLL:
    """From the user's cache if it is there. `check` may raise BuildError for a new one."""
    scalar, unit = engine.scalar, engine.instruction_set
    key = hashlib.sha256(f"{build_digest()} {scalar} {unit} {source}".encode())
    name, reasons = f"step-{key.hexdigest()[:32]}.so", []
    with suppress(OSError):
        if (cache := Cache()).read(name):
            return ctypes.CDLL(str(cache.folder / name))
    for compiler in compilers():
        with tempfile.TemporaryDirectory(prefix="quadc-") as folder:
            try:
                path = built(compiler, Path(folder), scalar, unit, source, style="taped")
                check(library := ctypes.CDLL(str(path)))
            except (BuildError, OSError) as error:
                reasons.append(f"{compiler.command[0]}: {error}")
                continue
            with suppress(OSError):
                Cache().write(name, path.read_bytes())
            return library
    reason = "\n".join(reasons) or NO_COMPILER
    raise InputError(f"{purpose} is compiled when it is made, but {reason}")


def lanes_function(name: str, tape: Tape, reads: Sequence[str]) -> str:
    printer = CPrinter(tape)
    parameters = [f"const real *restrict {array}" for array in reads]
    parameters += [f"real *restrict new_{array}" for array in tape.outputs]
    stores: dict[int, list[str]] = {}
    for array, places in tape.outputs.items():
        for entry, at in enumerate(places):
            stores.setdefault(at, []).append(f"new_{array}[{entry}] = {printer.names[at]};")

    # An input is read when it is first needed, and an output is written at once: registers are few.
    lines, waiting = [], dict(printer.statements)
    for at, node in enumerate(tape.nodes):
        if node.operands or at in stores:
            lines += [waiting.pop(each) for each in (*node.operands, at) if each in waiting]
            lines += stores.get(at, [])
    body = "".join(f"  {line}\n" for line in lines)
    return f"QC_OUT_OF_LINE void {name}({', '.join(parameters)}) {{\n{body}}}\n"
