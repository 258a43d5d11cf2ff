"""Logs and sweeps in CSV."""

import re
import textwrap
from collections.abc import Collection
from pathlib import Path

import numpy as np

from quadc.files.csv_table import Sheet, column_name, headers_with
from quadc.logs.column_map import ColumnMap, bundled_maps
from quadc.logs.log import Log, Series, Sweep
from quadc.logs.mapping import mapped
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown, suggestion


def recognised_map(top: list[str]) -> ColumnMap | None:
    """The bundled map whose commands are among the headings in a file's top lines."""
    for columns in bundled_maps().values():
        telling = [columns.commands, *([columns.thrust] if columns.thrust else [])]
        if all(headers_with(entry.columns[0], top) for entry in telling):
            return columns
    return None


def read_table(path: Path, top: list[str], columns: ColumnMap, is_bundled: bool) -> Log | Sweep:
    """A bundled map's quantities may be absent, but for the time and the commands."""
    wanted = {
        name: list(map(column_name, entry.columns)) for name, entry in columns.quantities.items()
    }
    expected = [heading for headings in wanted.values() for heading in headings]
    key = next((heading for heading in expected if headers_with(heading, top)), expected[0])
    sheet = Sheet(path, key)
    names = sheet.spelt_as(expected)
    sheet.keep({index: name for index, name in enumerate(names) if name in expected})
    for name, headings in list(wanted.items()):
        missing = [heading for heading in headings if heading not in sheet.columns]
        is_absent = missing == headings and not _has_a_unit_added(sheet, headings)
        if is_bundled and is_absent and name not in ("time", "commands"):
            del wanted[name]
        elif missing:
            advice = suggestion(missing[0], list(filter(None, names))[:200])
            advice = textwrap.shorten(advice, 600, placeholder=" ...")
            raise sheet.error(f"has no column {shown(missing[0])} for {name}. {advice}")

    lines, table, notes = rows_of(sheet)
    values = {name: _take(sheet, table, headings) for name, headings in wanted.items()}
    time = columns.in_si("time", values.pop("time"))[:, 0] if "time" in values else lines
    log = mapped(str(path), columns, {k: Series(time, v, lines) for k, v in values.items()})
    log.notes[:0] = notes
    return log


def _has_a_unit_added(sheet: Sheet, headings: Collection[str]) -> bool:
    """Whether one of these headings is there, with more after a space or in brackets."""
    starts = "|".join(re.escape(heading).replace("_", "[_ ]") for heading in headings)
    return any(re.match(rf"({starts})[\s(\[]", each, re.IGNORECASE) for each in sheet.headings)


def rows_of(sheet: Sheet) -> tuple[Floats, Floats, list[str]]:
    """Each row's line, the numbers, and a note if the file is cut off."""
    blocks = list(sheet.blocks())
    if not blocks:
        raise InputError(f"{sheet.path}: has no rows under its header")
    lines, table = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    return lines, table, [f"{sheet.cut}, which was left out"] if sheet.cut else []


def _take(sheet: Sheet, table: Floats, headings: Collection[str]) -> Floats:
    return table[:, list(map(sheet.columns.index, headings))]
