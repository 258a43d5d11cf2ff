"""Reads a table of numbers, however a spreadsheet saved it."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from quadc.files import limits
from quadc.files.cut_off import is_whole
from quadc.files.sizes import check_columns
from quadc.files.text import MINUS_SIGNS, encoding_of
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown

_DELIMITERS = ";\t,|"
_TITLE_LINES = 100
_TITLE_CHARACTERS = 16 << 20
_BLOCK = 1 << 20  # characters
_RECENT_ROWS = 20
_PADDING = " \t\n\xa0\u200b\ufeff\x1a"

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
    """The header is the line with the heading `key`. Call `keep` before reading the rows."""

    def __init__(self, path: Path, key: str = "time", title_lines: int = _TITLE_LINES) -> None:
        self.path = path
        top = top_lines(path, title_lines)
        if not (headers := headers_with(key, top)):
            beginning = shown("".join(top[:1]).strip())
            raise InputError(
                f"{path}: has no header with a {shown(key)} column. It begins {beginning}."
            )
        self.headings, self.header_line, self._delimiter = max(headers, key=lambda h: len(h[0]))
        check_columns(path, len(self.headings))
        self._top_rows, self._decimal_mark = len(top) - self.header_line, ""
        self.columns: list[str] = []
        self._kept: list[int] = []
        self.cut: str | None = None

    def spelt_as(self, expected: Collection[str]) -> list[str]:
        """The headings with no spaces, and as in `expected` where only their case differs."""
        spelling = {name.casefold(): name for name in expected} | {name: name for name in expected}
        names = map(column_name, self.headings)
        return [spelling.get(name) or spelling.get(name.casefold(), name) for name in names]

    def with_numbers(self, indices: Collection[int]) -> set[int]:
        """Those of these columns that have a number near the top, or after only empty cells."""
        found, empty = set[int](), set(indices)
        with _open(self.path) as file:
            for row, line in enumerate(islice(file, self.header_line, None)):
                if not (undecided := indices if row < self._top_rows else empty):
                    break
                cells = [] if _NOT_A_ROW.match(line) else _cells(line, self._delimiter)
                filled = {index for index, cell in enumerate(cells) if cell and index in undecided}
                found |= {index for index in filled if _LIKE_A_NUMBER.fullmatch(cells[index])}
                empty -= filled
        return found

    def keep(self, columns: Mapping[int, str]) -> None:
        """The columns to read, by their places in the header, and a name for each."""
        self._kept, self.columns = sorted(columns), [columns[index] for index in sorted(columns)]
        ((name, count),) = Counter(self.columns).most_common(1)
        if count > 1:
            raise self.error(f"two columns are named {shown(name)}")

    def error(self, message: str) -> InputError:
        """An error in the header."""
        return InputError(f"{self.path}:{self.header_line}: {message}")

    def blocks(self) -> Iterator[tuple[Floats, Floats]]:
        """Some rows at a time: the line that each is on, and their numbers.

        A last row that is cut off, or may be, is left out, and `cut` then says so.
        """
        recent: deque[str] = deque(maxlen=_RECENT_ROWS)
        with _open(self.path) as file:
            last_line = len(list(islice(file, self.header_line)))
            while lines := file.readlines(_BLOCK):
                numbered = enumerate(lines, last_line + 1)
                rows = {number: line for number, line in numbered if not _NOT_A_ROW.match(line)}
                last_line += len(lines)
                recent.extend(rows.values())
                is_open = last_line in rows and not lines[-1].endswith("\n")
                if is_open and (verdict := self._doubt_about_the_last(list(recent))):
                    self.cut = f"{verdict} cut off in line {last_line}"
                    del rows[last_line]
                if rows:
                    yield np.array(list(rows)), self._numbers(rows)

    def _doubt_about_the_last(self, lines: list[str]) -> str | None:
        """For a row with no line end: whether it "is" cut off, or "may be"."""
        *above, last = (_cells(line, self._delimiter) for line in lines)
        end = self._kept[-1]
        if len(last) <= end or (len(last) == end + 1 and lines[-1].count('"') % 2):
            return "is"
        if len(last) > end + 1 or lines[-1].endswith('"'):  # something closes the last number
            return None
        column = [cells[end] for cells in above if len(cells) > end]
        beside = [last[index] for index in self._kept[:-1]]
        return None if is_whole(last[end], column, beside) else "may be"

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
                if table.shape == (len(rows), len(self.headings)):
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
        cells, width = _cells(line, self._delimiter), len(self.headings)
        if len(cells) <= self._kept[-1] or any(cells[width:]):
            hint = " Are commas both decimal marks and separators?" if len(cells) > width else ""
            raise InputError(
                f"{self.path}:{number}: has {len(cells)} cells, but the header has {width}."
                + (hint if self._delimiter == "," else "")
            )
        return [self._number(cells[index], number, index) for index in self._kept]

    def _number(self, cell: str, line: int, index: int) -> float:
        text = cell.translate(MINUS_SIGNS) or "nan"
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
        place = f"{self.path}:{line}: {shown(cell)} under {shown(self.headings[index])}"
        raise InputError(f"{place} {problem}")


def column_name(heading: str) -> str:
    """A heading with no spaces."""
    return "_".join(heading.split())


def top_lines(path: Path, most: int = _TITLE_LINES) -> list[str]:
    """The lines among which the header must be."""
    lines: list[str] = []
    with _open(path) as file:
        while len(lines) < most and sum(map(len, lines)) < _TITLE_CHARACTERS:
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
        if not start[-1:].isascii():  # half of a UTF-8 character would pass for cp1252
            start += file.read(4)
    return path.open(encoding=encoding_of(start), errors="replace")


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a zero byte or a vast cell, which is then refused as no number
        cells = line.split(delimiter)
    return [cell.strip(_PADDING + "'") for cell in cells]
