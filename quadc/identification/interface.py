"""`identify` and `validate`: their arguments, and the files that they write."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quadc.errors import InputError, shown
from quadc.files.output import draft_of
from quadc.logs.log import Progress
from quadc.trace import Trace
from quadc.vehicle import Vehicle, bundled_vehicles, load_vehicle

if TYPE_CHECKING:
    from quadc.identification.evidence import Evidence

Name = str | os.PathLike[str]
Logs = Name | Trace | Sequence[Name | Trace]


def identify(
    logs: Logs,
    base: Vehicle | Name,
    *,
    columns: Name | None = None,
    out: Name | None = None,
    report: Name | None = None,
    progress: Progress | None = None,
) -> tuple[Vehicle, dict[str, Any]]:
    """Fit `base` to flight logs or stand sweeps. Returns the vehicle, and a summary in plain data.

    `columns` is a column map for CSV logs. `out` takes the vehicle's file, and `report` a page.
    `progress(what, done, total)` is called as the work goes on.
    """
    from quadc.identification.fitting import fit
    from quadc.identification.vehicle_file import file_text

    start, tell = load_vehicle(base), _checked_progress(progress)
    file, page = _path("out", out, ".yaml", ".yml"), _path("report", report, ".html")
    with _writing([file, page], [logs, columns, base]) as texts:
        evidence = _evidence(logs, columns, start, tell)
        fitted = fit(evidence, start, (file and file.stem.strip()) or f"{start.name} fitted", tell)
        origin = _origin(start, base) or (None if isinstance(base, Vehicle) else base)
        if file:
            texts[file] = file_text(fitted, {"fitted_from": _relative(origin, file)})
        if page:
            from quadc.identification.report import report_page

            texts[page] = report_page(fitted.summary, evidence, fitted.vehicle, start)
    return load_vehicle(fitted.vehicle, fitted_from=_relative(origin, None)), fitted.summary


def validate(
    vehicle: Vehicle | Name,
    logs: Logs,
    *,
    base: Vehicle | Name | None = None,
    columns: Name | None = None,
    out: Name | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Score a vehicle on logs, beside `base`, which by default is the one it was fitted from.

    `out` takes a page of plots. The other keywords are those of `identify`.
    """
    from quadc.identification.scoring import validation

    scored, tell = load_vehicle(vehicle), _checked_progress(progress)
    unfitted, notes = None if base is None else load_vehicle(base), []
    if base is None and (origin := _origin(scored, vehicle)):
        try:
            unfitted = load_vehicle(origin)
        except InputError as error:
            notes.append(f"the unfitted vehicle is not shown: {error}")
    if unfitted and len(unfitted.rotors) != len(scored.rotors):
        raise InputError(f"the base {unfitted.name} needs as many rotors as {scored.name} has")

    page = _path("out", out, ".html")
    with _writing([page], [logs, columns]) as texts:
        evidence = _evidence(logs, columns, scored, tell)
        evidence.notes += notes
        summary = validation(evidence, scored, unfitted, tell)
        if page:
            from quadc.identification.report import report_page

            texts[page] = report_page(summary, evidence, scored, unfitted)
    return summary


def _evidence(logs: Logs, columns: Name | None, vehicle: Vehicle, tell: Progress) -> Evidence:
    from quadc.identification.evidence import Evidence
    from quadc.logs.column_map import load_map
    from quadc.logs.reading import listed, read_logs

    path = _path("columns", columns)
    names = load_map(path) if path else None
    found, notes = read_logs(listed(logs), names, len(vehicle.rotors), tell)
    return Evidence(found, vehicle, notes)


def _checked_progress(progress: Progress | None) -> Progress:
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function, got {shown(progress)}")
    return progress or (lambda what, done, total: None)


def _path(name: str, given: Name | None, *endings: str) -> Path | None:
    if given is None:
        return None
    if not isinstance(given, str | os.PathLike) or "\0" in str(given):
        raise InputError(f"{name} must be a file name, got {shown(given)}")
    if endings and Path(given).suffix.lower() not in endings:
        raise InputError(f"{name} must end in {' or '.join(endings)}, got {shown(str(given))}")
    return Path(given)


def _origin(vehicle: Vehicle, source: Vehicle | Name) -> Name | None:
    """What a vehicle was fitted from. A path starts from the folder of the vehicle's file."""
    origin = vehicle.fitted_from
    if origin is None or origin in bundled_vehicles() or isinstance(source, Vehicle):
        return origin
    return Path(source).parent / origin


def _relative(origin: Name | None, file: Path | None) -> str | None:
    if origin is None or (isinstance(origin, str) and origin in bundled_vehicles()):
        return origin
    place = os.path.realpath(os.path.expanduser(origin))  # noqa: PTH111 (Path's version can raise)
    return os.path.relpath(place, os.path.realpath(file.parent)) if file else place


@contextmanager
def _writing(outputs: Sequence[Path | None], inputs: Sequence[Any]) -> Iterator[dict[Path, str]]:
    """Yields a place for the files' texts. Faults show before the work, and all or none is kept."""
    given = [
        item for each in inputs for item in (each if isinstance(each, list | tuple) else [each])
    ]
    read = {
        os.path.realpath(item)
        for item in given
        if isinstance(item, str | os.PathLike) and "\0" not in str(item)
    }
    texts: dict[Path, str] = {}
    with ExitStack() as stack:
        drafts = {}
        for path in filter(None, outputs):
            if os.path.realpath(path) in read:
                raise InputError(f"{path} is one of the inputs, and would be lost. Choose another.")
            drafts[path] = stack.enter_context(draft_of(path))
        yield texts
        for path, draft in drafts.items():
            draft.write_text(texts[path], encoding="utf-8", errors="replace", newline="\n")
