"""The names of signals and of their columns, and what a name alone says about a signal."""

import re
from collections.abc import Collection, Mapping

from quadc.files import limits
from quadc.support.errors import InputError, shown
from quadc.trace.about import About, Signal, numbered, state_signals

_WORD = r"[^\W\d_][\w-]*"
_NAME = re.compile(rf"{_WORD}(/[\w-]+)*")
_COMPONENT = re.compile(r"[\w-]+")
_INFERABLE_COLUMN = re.compile(r"(.+)_([wxyz]|[0-9]{1,6})")
_FAMILIAR = {"time": Signal("s"), **state_signals(0)}
_OWN_NAMES = {
    *state_signals(0),
    *("acceleration", "angular_acceleration", "specific_force", "wind"),
    *("rotor_thrusts", "motor_currents"),
}
_MOST_FILLED = 64  # components; a greater number is more likely part of a name


def check_names(signals: Mapping[str, Signal], where: str) -> None:
    """These rules keep a name safe as a zip member, an HDF5 path and a spreadsheet's cell."""
    for name, signal in signals.items():
        if isinstance(name, str) and len(name) > limits.NAME_LENGTH:
            raise InputError(
                f"{where}: {shown(name)} is longer than {limits.NAME_LENGTH:,} characters"
            )
        if not (isinstance(name, str) and _NAME.fullmatch(name)) or name.split("/")[0] == "about":
            raise InputError(
                f"{where}: {shown(name)} cannot name a signal. Begin with a letter, use only "
                "letters, digits, '_', '-' and '/', and avoid 'about'."
            )
        for slash in re.finditer("/", name):
            if (group := name[: slash.start()]) in signals:
                raise InputError(f"{where}: {shown(group)} cannot be a signal beside {shown(name)}")
        parts = signal.components
        if len(set(parts)) < len(parts) or not all(map(_COMPONENT.fullmatch, parts)):
            raise InputError(
                f"{where}: the components of {shown(name)} must be distinct words, "
                f"got {shown(parts)}"
            )


def signals_of(about: About) -> dict[str, Signal]:
    """The signals that an `about` describes."""
    return {
        name: Signal(entry["unit"], tuple(entry["components"]))
        for name, entry in about["signals"].items()
    }


def described(signals: Mapping[str, Signal]) -> About:
    """The `signals` entry of an `about`."""
    return {
        name: {"unit": signal.unit, "components": list(signal.components)}
        for name, signal in signals.items()
    }


def column_names(name: str, components: Collection[str]) -> list[str]:
    """One heading for each of a signal's numbers."""
    return [f"{name}_{component}" for component in components] or [name]


def signal_of_array(name: str, shape: tuple[int, ...]) -> Signal:
    """For an array that nothing describes. The state's fields are known by name."""
    familiar, width = _familiar(name), shape[1] if len(shape) > 1 else 0
    fits = len(familiar.components) == width
    return familiar if fits else Signal(familiar.unit, numbered(width))


def is_own_column(column: str) -> bool:
    """Whether the name alone shows it to be a column that quadc writes."""
    match = _INFERABLE_COLUMN.fullmatch(column)
    return _is_own(match[1]) if match else column.rpartition("/")[2] == "energy_used"


def unit_of_column(column: str) -> str:
    """That of the state's field which has this column, or else none."""
    match = _INFERABLE_COLUMN.fullmatch(column)
    return _familiar(match[1] if match else column).unit


def signals_of_columns(columns: Collection[str], taken: Collection[str]) -> dict[str, Signal]:
    """For columns that nothing describes. Those ending in _x, _y, ... or _0, _1, ... are joined.

    No component takes the place of a missing one. A signal of quadc's own keeps a place for it,
    and any other stays as separate columns.
    """
    groups: dict[str, list[str]] = {}
    for column in columns:
        match = _INFERABLE_COLUMN.fullmatch(column)
        if match and match[1] not in columns and match[1] not in taken:
            groups.setdefault(match[1], []).append(match[2])
        elif column not in taken:
            groups[column] = []
    signals = {}
    for name, parts in groups.items():
        if not parts or (components := _all_components(name, parts)):
            signals[name] = Signal(_familiar(name).unit, components if parts else ())
        else:
            signals |= dict.fromkeys(column_names(name, parts), Signal())
    return signals


def _all_components(name: str, parts: list[str]) -> tuple[str, ...]:
    """Those of a signal that has these, in order; or none, if they make no signal."""
    given, known = tuple(sorted(parts, key=lambda part: part.zfill(6))), _familiar(name).components
    if set(given) <= set(known):
        return known
    if all(map(str.isdigit, given)):
        numbers = list(map(int, given))
        if _is_own(name) and set(given) <= set(numbered(_MOST_FILLED)):
            return numbered(numbers[-1] + 1)
        return given if numbers[0] <= 1 and numbers[-1] - numbers[0] < len(numbers) else ()
    axes = tuple("wxyz" if "w" in given else "xyz")
    if _is_own(name) and set(given) <= set(axes):
        return axes
    return given if given == axes[: len(given)] else ()


def _is_own(name: str) -> bool:
    return "/" in name or name in _OWN_NAMES


def _familiar(name: str) -> Signal:
    return _FAMILIAR.get(str(name).rpartition("/")[2], Signal())
