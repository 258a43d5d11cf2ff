"""Finds a scenario's keys: by bundled name, in a file or a trace, or as Python gives them.

A scenario may name code, and runs it. A trace is data, and runs code only if that is allowed.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from quadc.control.laws import names_code
from quadc.files.document import Document, read_document
from quadc.files.ownership import inputs_among
from quadc.support.errors import InputError, shown
from quadc.support.resources import bundled_folder, find_file
from quadc.support.version import __version__
from quadc.trace import Trace
from quadc.trace.about import About
from quadc.trace.files import is_trace_file, load_about
from quadc.trace.origin import Origin, code_folders, holds_code


class Located(str):
    """`file.py:name`, `module:name` or `file.c`, with no absolute path. It starts from `folder`."""

    folder: Path


@dataclass(frozen=True)
class Source:
    """Where a scenario came from. Paths start from `folder`. `trace` is None for a scenario.

    `inputs` are the files that were read, and `code` has the folder of each callback and law.
    `law_checksums` are of the laws' files as they were when a trace was flown.
    """

    folder: Path = Path()
    inputs: dict[Path, str] = field(default_factory=dict)
    trace: Origin | None = None
    note: str | None = None
    code: dict[str, Path] = field(default_factory=dict)
    law_checksums: Mapping[str, Any] = field(default_factory=dict)

    def locate(self, function: str, is_override: bool) -> Located:
        """An absolute path keeps as few of its last parts as tell it from the other callbacks'."""
        parts = (function, "", "") if names_code(function) else function.rpartition(":")
        source, colon, name = (part.strip() for part in parts)
        if isinstance(function, Located):
            folder = function.folder
        elif self.trace and not is_override:
            folder, source = self._found_for_a_trace(source)
        else:
            folder = self.folder
        folder = folder.absolute()
        if source.endswith(".py") or not colon:
            source = source if colon else os.path.expanduser(source)  # noqa: PTH111
            file = folder / source
            ways = [] if Path(source).is_absolute() else [(source, folder)]
            ways += [(str(file.relative_to(parent)), parent) for parent in file.parents]
            free = (way for way in ways if self.code.get(way[0], way[1]) == way[1])
            source, folder = next(free, ways[0])
        located = Located(source + colon + name)
        located.folder = self.code[source] = folder
        return located

    def _found_for_a_trace(self, source: str) -> tuple[Path, str]:
        """Where it was when it flew; or else beside the trace, or in the working folder."""
        assert self.trace
        if Path(source).is_absolute() and not holds_code(Path(), source):
            source = Path(source).name
        known = [self.trace.code[source]] if source in self.trace.code else []
        folders = [*known, self.trace.file.parent if self.trace.file else Path(), Path()]
        return next((each for each in folders if holds_code(each, source)), folders[0]), source


@cache
def bundled_scenarios() -> dict[str, Path]:
    """The files that ship with quadc, by name. The precision study's are among them."""
    folders = (bundled_folder("precision") / "scenarios", bundled_folder("scenarios"))
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.yaml"))}


def scenario_document(source: object) -> tuple[Document, Source]:
    """The keys, and where they came from."""
    if source is None or isinstance(source, dict):
        keys = {str(key): value for key, value in (source or {}).items()}
        plain = Document({}, "scenario").with_overrides(keys).data
        return Document(plain, "scenario"), Source()
    if isinstance(source, Trace):
        return _repeated(source.about, "the trace", source._origin)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"a scenario is a bundled name, a path, a dict or a Trace, got {shown(source)}"
        )

    path, given = find_file("scenario", source, bundled_scenarios()), os.fsdecode(source)
    if is_trace_file(path):
        about, file = load_about(path), Path(os.path.realpath(path))
        return _repeated(about, given, Origin(file, code=code_folders(about, file)))
    document = read_document(path, given, bundled_scenarios().values())
    if "mass" in document.data:
        raise InputError(f"{given} is a vehicle and not a scenario. Give it as the vehicle of one.")
    named = replace(document, data={"name": path.stem, **document.data})
    return named, Source(path.parent, inputs_among(path))


def _repeated(about: About, name: str, origin: Origin) -> tuple[Document, Source]:
    if about["not_repeatable"] or not isinstance(about["scenario"], Mapping):
        reason = about["not_repeatable"] or "it holds no scenario"
        raise InputError(f"{name} cannot be flown again: {reason:.300}")
    note = None
    if (release := about["quadc"]) != __version__:
        other = "".join(filter(str.isprintable, release[:40]))
        note = f"first flown by quadc {other} and now by {__version__}, so its bits may differ"
    inputs = {**origin.inputs, **inputs_among(origin.file)}
    keys = _migrated(about["scenario"]) if release == "0.1.0" else about["scenario"]
    checksums = known if isinstance(known := about.get("law_checksums"), dict) else {}
    return Document(keys, name), Source(Path(), inputs, origin, note, law_checksums=checksums)


def _migrated(keys: Any) -> Any:
    """0.1.0 stored `compensated: false` as its default, which is a choice only in float32."""
    if not isinstance(keys, Mapping):
        return keys
    own = dict(keys)
    if isinstance(own.get("vehicles"), list):
        own["vehicles"] = list(map(_migrated, own["vehicles"]))
    if own.get("compensated") is False and own.get("scalar") != "float32":
        del own["compensated"]
    return own
