"""Compiles a law for the host, and finds whether it can be run in any number type."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from quadc.binding._native import CompiledLaw, announce_crashes, find_engine
from quadc.compiler.building import BuildError, build_digest, library_flags, run_compiler
from quadc.compiler.cache import Cache, cached
from quadc.compiler.toolchain import NO_COMPILER, compilers
from quadc.control.laws.law import Law, suffix_for
from quadc.support.errors import InputError

Macros = tuple[tuple[str, object], ...]

_OPAQUE = "posit16"  # C's own arithmetic does not compile over it
_ENDING = '#include "../../../engine/instance/law.h"\n'
_C_MISTAKES = ("implicit-function-declaration", "incompatible-pointer-types", "int-conversion")
_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?(error|note): (.*)$", re.MULTILINE)
_INTEGER = re.compile(r"\b(u?int(\d+_t)?|long|short|unsigned)\b")
_MOST_ERRORS = 5
_OVER_REAL = (
    "It compiles in float32, but not over every type. Write each number as REAL(0.5), and keep to "
    "what is both C and C++."
)


def _compiled(source: str, scalar: str, *flags: str) -> bytes:
    """By the first compiler that has the language."""
    is_cpp, failures = find_engine(scalar).is_software, []
    flags += ("-DQC_SMALL", "-fno-threadsafe-statics") if is_cpp else ()
    flags += tuple(f"-Werror={name}" for name in ("return-type", *_C_MISTAKES * (not is_cpp)))
    for compiler in compilers():
        with tempfile.TemporaryDirectory(prefix="quadc-law-") as name:
            file, result = Path(name, f"source{suffix_for(scalar)}"), Path(name, "result")
            file.write_text(source, "utf-8")
            words = *library_flags(compiler, scalar), "-O2", *flags, file.name, "-o", result.name
            try:
                run_compiler(compiler, file.parent, *words)
                return result.read_bytes()
            except BuildError as error:
                if _DIAGNOSTIC.search(str(error)):
                    raise
                failures.append(f"{compiler.command[0]}: {error}")
    raise BuildError("\n".join(failures) or NO_COMPILER)


def _name(source: str, ending: str) -> str:
    key = (build_digest() + source).encode() + Path(__file__).read_bytes()
    return f"law-{hashlib.sha256(key).hexdigest()[:32]}.{ending}"


def source_for_an_engine(law: Law, scalar: str, macros: Macros) -> str:
    """It defines `qc_this_law`, a `qc_compiled_law`, and the function `qc_run_law`."""
    return law.source(scalar, {**dict(macros), "QC_LAW_ENTRY": "qc_run_law"}, _ENDING)


@lru_cache(maxsize=256)
def compiled_law(law: Law, scalar: str, macros: Macros) -> CompiledLaw:
    """Loaded into this process."""
    source = source_for_an_engine(law, scalar, macros)
    name = _name(source, "so")
    try:
        library = cached(name, lambda: _compiled(source, scalar))
    except BuildError as error:
        raise InputError(explained(law, str(error))) from None
    if law.files:
        announce_crashes()
    with suppress(OSError):
        if (cache := Cache()).read(name) == library:
            return CompiledLaw(os.fsencode(cache.folder / name))
    with tempfile.TemporaryDirectory(prefix="quadc-law-") as folder:
        Path(folder, name).write_bytes(library)
        try:
            return CompiledLaw(os.fsencode(Path(folder, name)))
        except OSError as error:
            raise InputError(
                f"{law.name} does not load: {str(error).rpartition('.so: ')[2]}"
            ) from None


@lru_cache(maxsize=256)
def plain_arithmetic(law: Law, macros: Macros) -> str | None:
    """The file and line at which it computes in C's own types, or None if it is all over `real`.

    Raises InputError if it cannot be a law.
    """
    if not law.files:
        return None  # it is quadc's own
    name = _name(source_for_an_engine(law, "float32", macros), "txt")
    return cached(name, lambda: _examined(law, macros).encode()).decode() or None


def _examined(law: Law, macros: Macros) -> str:
    def variables(scalar: str) -> list[str]:
        assembly = _compiled(source_for_an_engine(law, scalar, macros), scalar, "-S")
        return list(_variables_in(assembly.decode(errors="replace")))

    try:
        changing = variables("float32")
    except BuildError as error:
        raise InputError(explained(law, str(error))) from None
    if changing:
        raise InputError(
            f"{_declaration(law, changing[0])} is a global or static variable, which every vehicle "
            "and every flight would share. Put it in LAW_MEMORY, or make it const."
        )
    if law.arithmetic:
        return law.arithmetic
    try:
        computed = variables(_OPAQUE)
    except BuildError as error:
        for file, line, _ in _errors(law, str(error)):
            if _INTEGER.search(law.files[file][line - 1]):
                return f"{file}:{line}"
        raise InputError(f"{explained(law, str(error))}\n{_OVER_REAL}") from None
    if computed:
        raise InputError(
            f"{_declaration(law, computed[0])} is static, and in a 16-bit type it would need code "
            "to initialise it. Put its arithmetic inside REAL, as in REAL(1.0 / 3)."
        )
    return ""


def _variables_in(assembly: str) -> Iterator[str]:
    """The symbols in sections that can be written."""
    is_writable = False
    for words in filter(None, map(str.split, assembly.splitlines())):
        section = words[1] if words[0] == ".section" else words[0]
        if words[0] in (".section", ".text", ".data", ".bss"):
            is_writable = bool(re.match(r"\.t?(data|bss)(?!\.rel\.ro)", section))
        elif words[0] in (".comm", ".lcomm") or (is_writable and re.match(r"\w.*:$", words[0])):
            yield words[0][:-1] if words[0].endswith(":") else words[1].partition(",")[0]


def _declaration(law: Law, symbol: str) -> str:
    """Where a symbol is first named. A compiler adds to a name, in C after a point."""
    lengths = re.finditer(r"(?<!\d)(\d+)(?=[A-Za-z_])", symbol)
    mangled = [symbol[at.end() :][: int(at[1])] for at in lengths]
    name = (mangled if symbol.startswith("_Z") else re.findall(r"[A-Za-z_]\w*", symbol))[-1]
    places = [
        (not re.search(r"\bstatic\b", line), f"{file}:{number}")
        for file, lines in law.files.items()
        for number, line in enumerate(lines, 1)
        if re.search(rf"\b{re.escape(name)}\s*[=;,[]", line)
    ]
    return f"{min(places, key=lambda place: place[0])[1] if places else law.name}: '{name}'"


def _errors(law: Law, printed: str) -> Iterator[tuple[str, int, str]]:
    """Each at the user's own line. One inside a macro of quadc's has a note that gives that."""
    message = None
    for file, line, kind, words in _DIAGNOSTIC.findall(printed):
        message = words if kind == "error" else message
        if message and 0 < int(line) <= len(law.files.get(file, ())):
            yield file, int(line), message
            message = None


def explained(law: Law, printed: str) -> str:
    """A compiler's first errors, each with the user's line."""
    errors = list(dict.fromkeys(_errors(law, printed)))[:_MOST_ERRORS]
    lines = [
        f"{at}:{n}: {words}\n    {law.files[at][n - 1].strip():.200}" for at, n, words in errors
    ]
    others = [words for _, _, kind, words in _DIAGNOSTIC.findall(printed) if kind == "error"]
    return "\n".join(lines) or f"{law.name} cannot be compiled: {(others or [printed])[0]:.1000}"
