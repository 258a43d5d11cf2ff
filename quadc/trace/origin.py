"""Ties a trace to files on this machine, without an absolute path in the trace itself."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

# The folders of an absolute path, within quotes or among words.
_FOLDERS = (
    r"""(?<=(['"]))/(?:[^/'"\n]+/)+(?=[^/'"\n]*\1)|(?:file://|(?<![\w./~)\]]))/(?:[^\s/'"]+/)+"""
)


class Origin(NamedTuple):
    """`file` is the one it was loaded from, and `inputs` are those that it must not replace.

    `code` has the folder from which each callback's file or module is found.
    """

    file: Path | None = None
    inputs: Mapping[Path, str] = MappingProxyType({})
    code: Mapping[str, Path] = MappingProxyType({})


def holds_code(folder: Path, source: str) -> bool:
    """Whether a file's path, or a module's name, leads somewhere from this folder."""
    top = source.partition(".")[0]
    names = [source] if source.lower().endswith((".py", ".c")) else [f"{top}.py", top]
    return any(os.path.exists(folder / name) for name in names)  # noqa: PTH110 (Path's can raise)


def way_to(place: Path, start: Path) -> str | None:
    """A relative path, unless it would spell out the absolute one, or the user's home."""
    place, start = Path(os.path.realpath(place)), Path(os.path.realpath(start))
    common, home = Path(os.path.commonpath([place, start])), Path(os.path.expanduser("~"))  # noqa: PTH111
    if common == common.parent or (common in home.parents and place.is_relative_to(home)):
        return None
    return os.path.relpath(place, start)


def code_folders(about: Mapping[str, Any], file: Path | None) -> dict[str, Path]:
    """Where a stored trace says that its callbacks are: from its own folder, or the working one."""
    ways, found = about.get("code_folders"), dict[str, Path]()
    for source, way in ways.items() if isinstance(ways, dict) else ():
        for start in (file.parent, Path()) if file else (Path(),):
            if isinstance(way, str) and holds_code(start / way, source):
                found.setdefault(source, Path(os.path.realpath(start / way)))
    return found


def with_code_folders(
    about: dict[str, Any], code: Mapping[str, Path], file: Path
) -> dict[str, Any]:
    """`about`, for a trace that is kept in this file."""
    home = Path(os.path.realpath(file)).parent
    ways = {
        source: way
        for source, folder in code.items()
        if holds_code(folder, source) and (way := way_to(folder, home) or way_to(folder, Path()))
    }
    known = about.get("code_folders")
    ways = (known if isinstance(known, dict) else {}) | ways
    others = {key: value for key, value in about.items() if key != "code_folders"}
    ways = {source: way for source, way in ways.items() if way != "."}
    return others | ({"code_folders": ways} if ways else {})


def without_absolute_paths(about: dict[str, Any]) -> dict[str, Any]:
    """Words keep only a file's name. A plugin's setting starts from the working folder."""
    lost: list[str] = []

    def cleaned(value: Any, is_setting: bool) -> Any:
        if isinstance(value, dict):
            if str(value.get("fitted_from")).startswith("/"):  # perhaps on another machine
                value = value | {"fitted_from": Path(value["fitted_from"]).name}
            return {k: cleaned(v, is_setting or k == "components") for k, v in value.items()}
        if isinstance(value, list):
            return [cleaned(item, is_setting) for item in value]
        if not isinstance(value, str) or "/" not in value:
            return value
        if not _is_real(value):
            return re.sub(_FOLDERS, lambda found: found[0] * (not _is_real(found[0])), value)
        if is_setting and (way := way_to(Path(value), Path())):
            return way
        lost.extend([Path(value).name] * is_setting)
        return Path(value).name

    events = [
        event | {"detail": re.sub(_FOLDERS, "", event["detail"])} for event in about["events"]
    ]
    about = about | {"events": events}
    about |= {key: cleaned(value, False) for key, value in about.items() if key != "signals"}
    if lost and not about["not_repeatable"]:
        about["not_repeatable"] = (
            f"a setting gave the absolute path of {lost[0]}, which is not kept"
        )
    return about


def _is_real(text: str) -> bool:
    """Not all that begins with a slash is a path: a ROS topic does too."""
    top = re.match(r"(?:file://)?(/[^/\0]+)/", text)
    return bool(top and os.path.lexists(top[1]))
