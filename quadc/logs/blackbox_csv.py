"""A blackbox flight as CSV, from blackbox_decode or from Blackbox Explorer."""

import re
from pathlib import Path

from quadc.files.csv_table import Sheet, headers_with, top_lines
from quadc.logs.blackbox import Flight
from quadc.logs.limits import MAX_BLACKBOX_SETTINGS
from quadc.logs.tables import rows_of

_TELLING = ("loopIteration", "motor[0]")
_SETTING = re.compile(r"""[\s"'\ufeff]*(\w[\w .]*?)["' ]*[,;\t|][\s"']*(.*)""")


def telling_heading(path: Path) -> str | None:
    """A heading that shows the file to be a blackbox log, if it has one."""
    top = top_lines(path, MAX_BLACKBOX_SETTINGS + 1)
    return next((heading for heading in _TELLING if headers_with(heading, top)), None)


def read_flight(path: Path, heading: str, wanted: re.Pattern[str]) -> tuple[Flight, list[str]]:
    """The Explorer writes the settings above the headings, and the decoder in a file beside."""
    sheet = Sheet(path, heading, MAX_BLACKBOX_SETTINGS + 1)
    kept, units = {}, {}
    for index, cell in enumerate(sheet.headings):
        name, _, unit = re.sub(r"[\s_)]", "", cell).lower().partition("(")
        if name == "time" or wanted.fullmatch(name):
            kept[index], units[name] = name, unit or "raw"
    if "time" not in units:
        raise sheet.error("this blackbox log has no column 'time'")
    sheet.keep(kept)
    lines, table, notes = rows_of(sheet)

    header = top_lines(path, sheet.header_line - 1)
    if (beside := path.with_suffix(".headers.csv")).is_file():
        header += top_lines(beside, MAX_BLACKBOX_SETTINGS)
    settings = {match[1]: match[2] for match in map(_SETTING.match, header) if match}
    return Flight(settings, dict(zip(sheet.columns, table.T, strict=True)), units, lines), notes
