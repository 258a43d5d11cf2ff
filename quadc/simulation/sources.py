"""Finds a scenario's keys: by bundled name, in a file or a trace, or as Python gives them."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from quadc.errors import InputError, shown
from quadc.files.document import Document, read_document
from quadc.resources import bundled_folder, find_file
from quadc.trace import Trace
from quadc.trace.about import About


@cache
def bundled_scenarios() -> dict[str, Path]:
    """The files that ship with quadc, by name. The precision study's are among them."""
    folders = (bundled_folder("precision") / "scenarios", bundled_folder("scenarios"))
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.yaml"))}


def scenario_document(source: object) -> tuple[Document, Path]:
    """The keys, and the folder from which the paths among them start."""
    if source is None or isinstance(source, dict):
        keys = {str(key): value for key, value in (source or {}).items()}
        plain = Document({}, "scenario").with_overrides(keys).data
        return Document(plain, "scenario"), Path()
    if isinstance(source, Trace):
        return _repeated(source.about, "the trace"), Path()
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"a scenario is a bundled name, a path, a dict or a Trace, got {shown(source)}"
        )

    from quadc.trace.files import is_trace_file, load_about

    path, given = find_file("scenario", source, bundled_scenarios()), os.fsdecode(source)
    if is_trace_file(path):
        return _repeated(load_about(path), given), Path()
    document = read_document(path, given)
    if "mass" in document.data:
        raise InputError(f"{given} is a vehicle and not a scenario. Give it as the vehicle of one.")
    return replace(document, data={"name": path.stem, **document.data}), path.parent


def _repeated(about: About, source: str) -> Document:
    if about["not_repeatable"] or not isinstance(about["scenario"], Mapping):
        reason = about["not_repeatable"] or "it holds no scenario"
        raise InputError(f"{source} cannot be flown again: {reason:.300}")
    return Document(about["scenario"], source)
