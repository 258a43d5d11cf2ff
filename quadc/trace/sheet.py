"""Reads a table of numbers, however a spreadsheet saved it."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from quadc.arguments import Floats
from quadc.errors import InputError, shown
from quadc.files import limits
from quadc.files.text import likely_encodings
from quadc.trace.sizes import check_columns

_DELIMITERS = ";\t,|"
_TITLE_LINES = 100
_TITLE_CHARACTERS = 16 << 20
_BLOCK = 1 << 20  # characters
_PADDING = " \t\n\xa0\u200b\ufeff\x1a"
_MINUS_SIGNS = dict.fromkeys((0x2212, 0x2013), "-")

# A blank row or a comment, but not a spreadsheet's error such as #REF!
_NOT_A_ROW = re.compile(rf"""[{_PADDING}{_DELIMITERS}"']*(#(?![A-Z/0]+[!?]|N/A|#)|$)""")
_LIKE_A_NUMBER = re.compile(r"(?=.*\d)[\W\de]+|[+-]?(nan|inf)", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}(\1[0-9]{3})*")
_LAST_MARK = re.compile(r"([.,])[0-9]+([eE][+-]?[0-9]+)?$")
# Thousands set apart in a way that cannot be taken for decimals.
_GROUPED = re.compile(
    r"(?P<whole>[+-]?[1-9][0-9]{0,2}(?P<mark>[.,'\u2019\s])[0-9]{3}((?P=mark)[0-9]{3})*)"
    r"(?P<fraction>(?!(?P=mark))[.,][0-9]+|(?<![.,][0-9]{3}))"
)


class Sheet:
    """`columns` are the headings, spelt as in `expected` where only their case differs.

    The header is the line with the heading `key`. Columns with no heading, and unexpected ones
    that begin with no numbers, are left out; with `only_expected`, so is every unexpected one.
    """

    def __init__(
        self, path: Path, expected: Collection[str], key: str = "time", only_expected: bool = False
    ) -> None:
        self.path = path
        top = top_lines(path)
        if not (headers := headers_with(key, top)):
            beginning = shown("".join(top[:1]).strip())
            raise InputError(
                f"{path}: has no header with a {shown(key)} column. It begins {beginning}."
            )
        self._headings, self.header_line, self._delimiter = max(headers, key=lambda h: len(h[0]))
        check_columns(path, len(self._headings))
        self._decimal_mark = ""
        self.cut_at: int | None = None

        spelling = {name.casefold(): name for name in expected} | {name: name for name in expected}
        names = self.headings = list(map(column_name, self._headings))
        names = [spelling.get(name) or spelling.get(name.casefold(), name) for name in names]
        numeric = {
            index
            for line in top[self.header_line :]
            for index, cell in enumerate(_cells(line, self._delimiter))
            if _LIKE_A_NUMBER.fullmatch(cell)
        }
        self._kept = [
            index
            for index, name in enumerate(names)
            if name in spelling or (name and index in numeric and not only_expected)
        ]
        self.columns = [names[index] for index in self._kept]
        ((name, count),) = Counter(self.columns).most_common(1)
        if count > 1:
            raise InputError(f"{path}:{self.header_line}: two columns are named {shown(name)}")

    def blocks(self, may_be_cut: bool = False) -> Iterator[tuple[Floats, Floats]]:
        """Some rows at a time: the line that each is on, and their numbers.

        With `may_be_cut`, a last row with too few cells is left out, and `cut_at` is its line.
        """
        with _open(self.path) as file:
            last_line = len(list(islice(file, self.header_line)))
            while lines := file.readlines(_BLOCK):
                numbered = enumerate(lines, last_line + 1)
                rows = {number: line for number, line in numbered if not _NOT_A_ROW.match(line)}
                last_line += len(lines)
                if may_be_cut and last_line in rows and self._is_cut(lines[-2:]):
                    self.cut_at = last_line
                    del rows[last_line]
                if rows:
                    yield np.array(list(rows)), self._numbers(rows)

    def _is_cut(self, ending: list[str]) -> bool:
        before, last = (_cells(line, self._delimiter) for line in (ending[0], ending[-1]))
        is_short = len(last) < len(before) or len(last) <= self._kept[-1]
        return not ending[-1].endswith("\n") and (is_short or last[-1] in ("-", "+"))

    def _numbers(self, rows: dict[int, str]) -> Floats:
        """NumPy reads plain rows quickly. Any others are read, or refused, a cell at a time."""
        self._decimal_mark = self._decimal_mark or self._find_decimal_mark(rows)
        text = "".join(rows.values())
        if self._decimal_mark == "," and self._delimiter != ",":
            text = text.translate(str.maketrans(",.", ".,"))
        if self._decimal_mark not in ("", self._delimiter):
            with suppress(ValueError):
                table = np.loadtxt(
                    text.split("\n"),
                    delimiter=self._delimiter,
                    quotechar='"',
                    comments=None,
                    ndmin=2,
                )
                if table.shape == (len(rows), len(self._headings)):
                    return table[:, self._kept]
        return np.array([self._row(number, line) for number, line in rows.items()])

    def _find_decimal_mark(self, rows: dict[int, str]) -> str:
        """The mark in the first number that can be read in only one way, if there is one."""
        for line in rows.values():
            cells = _cells(line, self._delimiter)
            for cell in (cells[index] for index in self._kept if index < len(cells)):
                if (match := _LAST_MARK.search(cell)) and not _MAYBE_THOUSANDS.fullmatch(cell):
                    return match[1]
        return "." if self._delimiter == "," else ""

    def _row(self, number: int, line: str) -> list[float]:
        cells, width = _cells(line, self._delimiter), len(self._headings)
        if len(cells) <= self._kept[-1] or any(cells[width:]):
            hint = " Are commas both decimal marks and separators?" if len(cells) > width else ""
            raise InputError(
                f"{self.path}:{number}: has {len(cells)} cells, but the header has {width}."
                + (hint if self._delimiter == "," else "")
            )
        return [self._number(cells[index], number, index) for index in self._kept]

    def _number(self, cell: str, line: int, index: int) -> float:
        text = cell.translate(_MINUS_SIGNS) or "nan"
        if grouped := _GROUPED.fullmatch(text):
            text = grouped["whole"].replace(grouped["mark"], "") + grouped["fraction"]
        doubtful = _MAYBE_THOUSANDS.fullmatch(text)
        if "_" not in text and (not doubtful or doubtful[1] == self._decimal_mark):
            with suppress(ValueError):
                return float(text.replace(",", "."))
        problem = "is not a number. Correct the cell, or delete its row or column."
        if doubtful:
            problem = (
                "could have decimals or thousands. Save the file with one kind of decimal mark "
                "and no thousands separator."
            )
        place = f"{self.path}:{line}: {shown(cell)} under {shown(self._headings[index])}"
        raise InputError(f"{place} {problem}")


def column_name(heading: str) -> str:
    """A heading with no spaces."""
    return "_".join(heading.split())


def top_lines(path: Path) -> list[str]:
    """The lines among which the header must be."""
    lines: list[str] = []
    with _open(path) as file:
        while len(lines) < _TITLE_LINES and sum(map(len, lines)) < _TITLE_CHARACTERS:
            if not (line := file.readline(limits.LINE_LENGTH + 1)):
                break
            if len(line.removesuffix("\n")) > limits.LINE_LENGTH:
                message = f"is longer than the limit of {limits.LINE_LENGTH:,} characters"
                raise InputError(f"{path}:{len(lines) + 1}: {message}")
            lines.append(line)
    return lines


def headers_with(key: str, lines: list[str]) -> list[tuple[list[str], int, str]]:
    """Each way to read a line as a header with this heading: its cells, number and delimiter."""
    wanted = column_name(key).casefold()
    return [
        (cells, number, delimiter)
        for number, line in enumerate(lines, 1)
        if wanted in column_name(line).casefold()
        for delimiter in _DELIMITERS
        if (cells := _cells(line.lstrip("#\ufeff"), delimiter))
        and wanted in (column_name(cell).casefold() for cell in cells)
    ]


def _open(path: Path) -> TextIO:
    with path.open("rb") as file:
        start = file.read(4096)
    encodings = likely_encodings(start)
    # The last letter may be cut in two.
    is_misread = "\ufffd" in start.decode(encodings[0], "replace")[:-1]
    return path.open(encoding=encodings[-1 if is_misread else 0], errors="replace")


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a zero byte or a vast cell, which is then refused as no number
        cells = line.split(delimiter)
    return [cell.strip(_PADDING + "'") for cell in cells]
