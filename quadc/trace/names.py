"""The names of signals and of their columns, and what a name alone says about a signal."""

import re
from collections.abc import Collection, Mapping

from quadc.errors import InputError, shown
from quadc.files import limits
from quadc.trace.about import About, Signal, numbered, state_signals

_WORD = r"[^\W\d_][\w-]*"
_NAME = re.compile(rf"{_WORD}(/[\w-]+)*")
_COMPONENT = re.compile(r"[\w-]+")
_INFERABLE_COLUMN = re.compile(r"(.+)_([wxyz]|[0-9]{1,6})")
_FAMILIAR = {"time": Signal("s"), **state_signals(0)}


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


def signals_of_columns(columns: Collection[str], taken: Collection[str]) -> dict[str, Signal]:
    """For columns that nothing describes. Those ending in _x, _y, ... or _0, _1, ... are joined."""
    found: dict[str, list[str]] = {}
    for column in columns:
        match = _INFERABLE_COLUMN.fullmatch(column)
        if match and match[1] not in columns and match[1] not in taken:
            found.setdefault(match[1], []).append(match[2])
        elif column not in taken:
            found[column] = []
    return {
        name: Signal(_familiar(name).unit, tuple(sorted(parts, key=lambda part: part.zfill(6))))
        for name, parts in found.items()
    }


def _familiar(name: str) -> Signal:
    return _FAMILIAR.get(str(name).rpartition("/")[2], Signal())
