"""Reads a law's C file, with the files that it includes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from quadc.compiler import literals
from quadc.control.laws.law import HEADERS, Law
from quadc.files import limits
from quadc.files.text import read_text
from quadc.support.errors import InputError

_NOT_CODE = re.compile(
    r"""//(?:\\\n|[^\n])*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.S
)
_INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<(law\.h|math\.h)>)')
_FLOATING = re.compile(r"\b(float|double|real_to_double)\b|<math\.h>")
_WHOLE_RATIO = re.compile(r"\bREAL\s*\([-+(\s]*([0-9]{1,18})\s*/\s*([1-9][0-9]{0,17})(?![\w.])")
_SPACES = dict.fromkeys((0xA0, 0x202F), " ")  # as a page that it was copied from may have


def read_law(path: Path) -> Law:
    reader = _Reader(path)
    text = "\n".join(reader.lines_of(path))
    if HEADERS["law.h"] not in text or not reader.has_control:
        raise InputError(
            f'{path} is no law: it must have #include "law.h", and define the function control. '
            "Start from examples/pd_law.c."
        )
    return Law(path.name, text, reader.files, reader.arithmetic, path.parent)


def code_in(text: str) -> str:
    """With comments and strings blank, and each line where it was."""
    return _NOT_CODE.sub(lambda found: re.sub(".", " ", found[0]), text)


class _Reader:
    def __init__(self, path: Path) -> None:
        self._top, self._size = path.parent, 0
        self._within: list[Path] = []
        self.files: dict[str, tuple[str, ...]] = {}
        self.arithmetic: str | None = None
        self.has_control, self._count = False, 0

    def lines_of(self, path: Path) -> Iterator[str]:
        """`#line` keeps the compiler's messages to the user's own files and lines."""
        text, name = read_text(path).translate(_SPACES), os.path.relpath(path, self._top)
        self._size, self._count = self._size + len(text), self._count + 1
        if self._size > limits.FILE_BYTES or self._count > limits.LAW_FILES:
            raise InputError(
                f"{path}: a law may have {limits.LAW_FILES} files, and "
                f"{limits.FILE_BYTES >> 20} MB in all"
            )
        lines = self.files[name] = tuple(text.split("\n"))
        code, label = code_in(text), literals.string(name)
        self.has_control |= bool(re.search(r"\bcontrol\s*\(", code))
        self._within.append(path.resolve())
        yield f"#line 1 {label}"
        for number, (line, bare) in enumerate(zip(lines, code.split("\n"), strict=True), 1):
            if _FLOATING.search(bare):
                self.arithmetic = self.arithmetic or f"{name}:{number}"
            for ratio in _WHOLE_RATIO.finditer(bare):
                if int(ratio[1]) % int(ratio[2]):
                    raise InputError(
                        f"{name}:{number}: C rounds {ratio[1]} / {ratio[2]} down to a whole "
                        f"number. Write {ratio[1]}.0 / {ratio[2]}."
                    )
            if not (bare.lstrip().startswith("#") and (include := _INCLUDE.match(line))):
                yield line if "pragma once" not in bare else ""
                continue
            yield from self._included(include[1] or include[2], path, f"{name}:{number}")
            yield f"#line {number} {label}"
            yield line[include.end() :]  # which may open a comment
        self._within.pop()

    def _included(self, name: str, path: Path, where: str) -> Iterator[str]:
        if name in ("law.h", "math.h"):
            yield HEADERS[name.replace("math", "libm")]
            return
        other = path.parent / name
        if not os.path.isfile(other):  # noqa: PTH113 (Path's version can raise)
            raise InputError(f"{where}: there is no file {name!r:.200} beside it to include")
        earlier = self.files.get(os.path.relpath(other, self._top), ())
        if other.resolve() not in self._within and not any("pragma once" in x for x in earlier):
            yield from self.lines_of(other)
