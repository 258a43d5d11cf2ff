"""Which signal each column of a CSV trace belongs to, whatever a spreadsheet did to its heading."""

import re
from collections.abc import Mapping

import numpy as np

from quadc.files.csv_table import Sheet, column_name
from quadc.files.sizes import check_expansion
from quadc.support.arguments import Floats
from quadc.support.errors import shown
from quadc.trace.about import Signal
from quadc.trace.names import column_names, is_own_column, signals_of_columns, unit_of_column

_WITH_UNIT = re.compile(r"([^\s(\[]+)[\s(\[]+(.*?)[)\]]?")
_ELECTRICS = ("voltage", "current", "power", "charge")
_AXIS = re.compile(r"(?<=_)[WXYZ]$")


def signals_in(sheet: Sheet, recorded: Mapping[str, Signal]) -> dict[str, Signal]:
    """Chooses the sheet's columns. Gives the recorded signals that have any, then the others."""
    recorded = {"time": Signal("s"), **recorded}
    units = {
        column: signal.unit
        for name, signal in recorded.items()
        for column in column_names(name, signal.components)
    }
    names = _without_units(sheet, _in_usual_case(sheet, units), units)
    wanted = {i for i, name in enumerate(names) if name in units or is_own_column(name)}
    wanted |= sheet.with_numbers({i for i, name in enumerate(names) if name} - wanted)
    sheet.keep({index: names[index] for index in wanted})

    signals, unclaimed = {}, dict.fromkeys(sheet.columns)
    for name, signal in recorded.items():
        if own := unclaimed.keys() & column_names(name, signal.components):
            signals[name] = signal
            for column in own:
                del unclaimed[column]
    return signals | signals_of_columns(unclaimed, taken=signals)


def values_of(
    sheet: Sheet, signals: Mapping[str, Signal], tables: list[Floats]
) -> dict[str, Floats]:
    """From blocks of the sheet's rows. A component that has no column is NaN."""
    rows, place_of = sum(map(len, tables)), {name: i for i, name in enumerate(sheet.columns)}
    check_expansion(sheet.path, 8 * rows * sum(signal.size for signal in signals.values()))
    found = {}
    for name, signal in signals.items():
        places = np.array([place_of.get(c, -1) for c in column_names(name, signal.components)])
        values = np.concatenate([table[:, places] for table in tables])
        values[:, places < 0] = np.nan
        found[name] = values if signal.components else values[:, 0]
    return found


def _in_usual_case(sheet: Sheet, recorded: Mapping[str, str]) -> list[str]:
    """A name keeps its capitals, as a vehicle's id does, unless a spreadsheet gave them to it."""
    names = sheet.spelt_as(recorded)
    others = [name for name in names if name not in recorded]
    recased = {n for n in others if is_own_column(n.lower()) and not n.rpartition("/")[2].islower()}
    is_all_recased = recased and "time" not in sheet.headings
    ids = {name.rpartition("/")[0] for name in others if name not in recased}
    lower_signals = signals_of_columns({name.lower() for name in others}, ())
    stems = {name.rpartition("_")[0] for name in others} & lower_signals.keys()

    def usual(name: str) -> str:
        group, slash, last = name.rpartition("/")
        if is_all_recased or name.rpartition("_")[0].lower() in stems:  # as by `imu/gyro_y`
            return name.lower()
        if name in recased or (recased and last.lower() in _ELECTRICS):
            return (group if group in ids else group.lower()) + slash + last.lower()
        return _AXIS.sub(lambda axis: axis[0].lower(), name)

    written = set(names)
    return [name if name in recorded or usual(name) in written else usual(name) for name in names]


def _name_and_unit(heading: str) -> tuple[str, str]:
    """Of `height m`, `height (m)` or `height [m]`. Any other heading is all name."""
    match = _WITH_UNIT.fullmatch(heading)
    return (match[1], match[2].strip()) if match else (heading, "")


def _without_units(sheet: Sheet, names: list[str], recorded: Mapping[str, str]) -> list[str]:
    """`position_x (m)` is `position_x`. With any other unit, its numbers cannot stand for that."""
    spelling, written = {column.casefold(): column for column in recorded}, set(names)
    plain = list(names)
    for index, (name, unit) in enumerate(map(_name_and_unit, sheet.headings)):
        column = spelling.get(name.casefold(), name.lower())
        is_known = column in recorded or is_own_column(column)
        is_spaced_name = names[index] in recorded or is_own_column(names[index].lower())
        if not unit or not is_known or column in written or is_spaced_name:
            continue
        wanted = recorded.get(column) or unit_of_column(column)
        if column_name(unit).casefold() != column_name(wanted).casefold():
            raise sheet.error(
                f"the heading {shown(sheet.headings[index])} should be {shown(column)}, with its "
                f"numbers in {wanted or 'SI'}. Correct it, or give the column another name."
            )
        plain[index] = column
    return plain
