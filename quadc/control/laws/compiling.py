"""Compiles a law for the host, and finds whether it can be run in any number type."""

import hashlib
import json
import os
import re
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from quadc.binding._native import CompiledLaw, announce_crashes, find_engine
from quadc.compiler.building import BuildError, build_digest, compiler_output, library_flags
from quadc.compiler.cache import Cache, cached
from quadc.compiler.toolchain import NO_COMPILER, compilers
from quadc.control.laws.law import FOLDER, HEADERS, Law, suffix_for
from quadc.control.laws.reading import code_in
from quadc.support.errors import InputError

Macros = tuple[tuple[str, object], ...]
Diagnostic = tuple[str, int, str]  # a file, a line and the compiler's words

_OPAQUE = "posit16"  # C's own arithmetic does not compile over it
_ENDING = '#include "../../../engine/instance/law.h"\n'
_C_MISTAKES = ("implicit-function-declaration", "incompatible-pointer-types", "int-conversion")
_DIAGNOSTIC = re.compile(
    r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?(error|warning|note): (.*)$", re.MULTILINE
)
_CALLER = re.compile(r"^ +inlined from .* at (.+?):(\d+):\d+[,:]$", re.MULTILINE)
_MEMORY = re.compile(r"^[ \t]*#[ \t]*define[ \t]+LAW_MEMORY\b((?:\\\n|.)*)", re.MULTILINE)
_INTEGER = r"\b(?:u?int(?:\w*\d+_t)?|long|short|unsigned)\b"
_CAST_TO_REAL = r"\(\s*real\s*\)[-+(\s]*[A-Za-z_]"  # and not of a literal
_REAL_TO_INTEGER = re.compile(
    rf"real' to .*{_INTEGER}|assigning to .*{_INTEGER}.* type '(const )?real'"
)

# The tags of GCC's and clang's warnings: of what is undefined, and of what may be.
_UNDEFINED = re.compile(
    r"\[-W(uninitialized|array-bounds|aggressive-loop-optimizations|stringop-over(read|flow))=?\]"
)
_DOUBTFUL = re.compile(r"\[-W(maybe|sometimes)-uninitialized\]")
_UNDECLARED = re.compile("implicit(ly)? declar|undeclared (library )?function")
_MOST_ERRORS = 5
_OVER_REAL = (
    "It compiles in float32, but not over every type. Write each number as REAL(0.5) and each "
    "integer as REAL(i), and keep to what is both C and C++."
)


def _compiled(source: str, scalar: str, *flags: str) -> tuple[bytes, str]:
    """The result and the warnings, from the first compiler that has the language."""
    is_cpp, failures = find_engine(scalar).is_software, []
    flags += ("-DQC_SMALL", "-fno-threadsafe-statics") if is_cpp else ()
    flags += tuple(f"-Werror={name}" for name in ("return-type", *_C_MISTAKES * (not is_cpp)))
    for compiler in compilers():
        with tempfile.TemporaryDirectory(prefix="quadc-law-") as name:
            file, result = Path(name, f"source{suffix_for(scalar)}"), Path(name, "result")
            file.write_text(source, "utf-8")
            words = *library_flags(compiler, scalar), "-O2", *flags, file.name, "-o", result.name
            try:
                _, warned = compiler_output(compiler, file.parent, *words)
                return result.read_bytes(), warned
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
        library = cached(name, lambda: _compiled(source, scalar)[0])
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
    place, doubts = json.loads(cached(name, lambda: json.dumps(_examined(law, macros)).encode()))
    if doubts:
        warnings.warn(doubts, stacklevel=1)
    return place or None


def _variables(law: Law, scalar: str, macros: Macros) -> tuple[list[str], str]:
    """Its global and static variables, and the compiler's warnings."""
    assembly, warned = _compiled(source_for_an_engine(law, scalar, macros), scalar, "-S", "-Wall")
    return list(_variables_in(assembly.decode(errors="replace"))), warned


def _examined(law: Law, macros: Macros) -> tuple[str, str]:
    """Where it is in plain C, and what the compiler doubts. Either may be empty."""
    try:
        changing, warned = _variables(law, "float32", macros)
    except BuildError as error:
        raise InputError(explained(law, str(error))) from None
    found = list(_diagnostics(law, warned, "warning"))
    if undefined := [each for each in found if _UNDEFINED.search(each[2])]:
        raise InputError(_listed(law, undefined))
    if changing:
        raise InputError(
            f"{_declaration(law, changing[0])} is a global or static variable, which every vehicle "
            "and every flight would share. Put it in LAW_MEMORY, or make it const."
        )
    doubts = _listed(law, [each for each in found if _DOUBTFUL.search(each[2])])
    return law.arithmetic or _integer_conversion(law, macros), doubts


def _integer_conversion(law: Law, macros: Macros) -> str:
    """Where it converts between `real` and an integer, which only C's own types allow."""
    try:
        computed, _ = _variables(law, _OPAQUE, macros)
    except BuildError as error:
        aliases = re.findall(rf"\btypedef[\w\s]*{_INTEGER}\s+(\w+)\s*;", code_in(law.text))
        signs = "|".join([_INTEGER, _CAST_TO_REAL, *(rf"\b{name}\b" for name in aliases)])
        for file, line, words in _diagnostics(law, str(error), "error"):
            if re.search(signs, code_in(law.files[file][line - 1])) or _REAL_TO_INTEGER.search(
                words
            ):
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


def _diagnostics(law: Law, printed: str, wanted: str) -> Iterator[Diagnostic]:
    """The errors or the warnings, each at the user's own line.

    For one inside quadc's headers, a note after it gives that line, or else GCC's list of callers.
    """
    message, callers, end = None, [], 0
    for found in _DIAGNOSTIC.finditer(printed + "\nend:0: error: "):
        file, line, kind, words = found.groups()
        if kind != "note":
            if message and callers:
                yield *callers[0], message
            message = words if kind == wanted else None
            inlined = _CALLER.findall(printed, end, found.start())
            callers = [(at, int(n)) for at, n in inlined if _is_in(law, at, int(n))]
        if message and _is_in(law, file, int(line)):
            yield file, int(line), message
            message = None
        end = found.end()


def _is_in(law: Law, file: str, line: int) -> bool:
    return 0 < line <= len(law.files.get(file, ()))


def _listed(law: Law, found: Iterable[Diagnostic]) -> str:
    """The first few, each with the user's line."""
    first = list(dict.fromkeys(found))[:_MOST_ERRORS]
    return "\n".join(
        f"{at}:{n}: {words}\n    {law.files[at][n - 1].strip():.200}" for at, n, words in first
    )


def _unended_memory(law: Law) -> Iterator[Diagnostic]:
    for file, lines in law.files.items():
        code = code_in("\n".join(lines))
        for found in _MEMORY.finditer(code):
            members = found[1].replace("\\\n", " ").strip()
            if " " in members and not members.endswith((";", ")")):
                line = code.count("\n", 0, found.end()) + 1
                yield file, line, "each member of LAW_MEMORY must end with ';'"


def _about_math() -> str:
    names = re.findall(r"^#define (\w+)", (FOLDER / "libm.h").read_text("utf-8"), re.MULTILINE)
    return (
        "A law's <math.h> is quadc's own, which has the same bits everywhere. It has only "
        f"{', '.join(sorted(name for name in names if name.islower()))}. Over real, use real_sqrt, "
        "real_abs, real_sin, real_cos and real_atan2."
    )


def explained(law: Law, printed: str) -> str:
    """A compiler's first errors, each with the user's line."""
    errors = [words for _, _, kind, words in _DIAGNOSTIC.findall(printed) if kind == "error"]
    is_syntax = bool(errors) and errors[0].startswith("expected")
    found = [*_unended_memory(law)] * is_syntax or list(_diagnostics(law, printed, "error"))
    if not found:
        return f"{law.name} cannot be compiled: {(errors or [printed])[0]:.1000}"
    wants_math = HEADERS["libm.h"] in law.text or "<math.h>" in printed
    lacks_math = wants_math and any(map(_UNDECLARED.search, errors))
    return _listed(law, found) + (f"\n{_about_math()}" if lacks_math else "")
