"""`identify` and `validate`: their arguments, and the files that they write."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quadc.files.kinds import FITTED_VEHICLE, IDENTIFICATION, VALIDATION, Kind
from quadc.files.output import Outputs
from quadc.files.ownership import Inputs, holds_work, inputs_among, refusal, why_protected
from quadc.support import arguments
from quadc.support.errors import InputError
from quadc.trace import Trace
from quadc.vehicle import Vehicle, bundled_vehicles, load_vehicle, with_rotors

if TYPE_CHECKING:
    from quadc.identification.measurements.evidence import Evidence
    from quadc.logs import Progress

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

    start, tell = with_rotors(load_vehicle(base), "a fit"), arguments.progress(progress)
    file, page = (
        arguments.file_name("out", out, ".yaml", ".yml"),
        arguments.file_name("report", report, ".html"),
    )
    is_its_base = isinstance(base, Vehicle) and _holds(file, base)
    inputs = logs, columns, base, _origin(start, base), file if is_its_base else None
    kinds, kept = _files({file: FITTED_VEHICLE, page: IDENTIFICATION}, inputs)
    evidence = _evidence(logs, columns, start, tell)
    outputs, texts = Outputs(kinds, kept), {}
    fitted = fit(evidence, start, (file and file.stem.strip()) or f"{start.name} fitted", tell)
    origin = _origin(start, base) or (None if isinstance(base, Vehicle) else base)
    if file:
        texts[file] = file_text(fitted, {"fitted_from": _relative(origin, file)})
    if page:
        from quadc.identification.report.page import report_page

        texts[page] = report_page(fitted.summary, evidence, fitted.vehicle, start)
    if texts:
        outputs.write(texts)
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

    scored, tell = with_rotors(load_vehicle(vehicle), "validation"), arguments.progress(progress)
    unfitted, notes = None if base is None else load_vehicle(base), []
    if base is None and (origin := _origin(scored, vehicle)):
        try:
            unfitted = load_vehicle(origin)
        except InputError as error:
            notes.append(f"the unfitted vehicle is not shown: {error}")
    if unfitted and len(unfitted.rotors) != len(scored.rotors):
        raise InputError(f"the base {unfitted.name} needs as many rotors as {scored.name} has")

    page = arguments.file_name("out", out, ".html")
    kinds, kept = _files({page: VALIDATION}, (logs, columns, vehicle, base))
    evidence = _evidence(logs, columns, scored, tell)
    outputs = Outputs(kinds, kept)
    evidence.notes += notes
    summary = validation(evidence, scored, unfitted, tell)
    if page:
        from quadc.identification.report.page import report_page

        outputs.write({page: report_page(summary, evidence, scored, unfitted)})
    return summary


def _evidence(logs: Logs, columns: Name | None, vehicle: Vehicle, tell: Progress) -> Evidence:
    from quadc.identification.measurements.evidence import Evidence
    from quadc.logs import listed, load_map, read_logs

    path = arguments.file_name("columns", columns)
    names = load_map(path) if path else None
    found, notes = read_logs(listed(logs), names, len(vehicle.rotors), tell)
    return Evidence(found, vehicle, notes)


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


def _holds(file: Path | None, vehicle: Vehicle) -> bool:
    """A `Vehicle` does not know its file, so that is known by what it holds."""
    with suppress(InputError):
        return bool(file and holds_work(file) and load_vehicle(file) == vehicle)
    return False


def _files(
    files: dict[Path | None, Kind], inputs: Sequence[Any]
) -> tuple[dict[Path, Kind], Inputs]:
    """The outputs, and the inputs. An output that is an input is refused before either is read."""
    given = [x for each in inputs for x in (each if isinstance(each, list | tuple) else [each])]
    kinds, kept = {path: kind for path, kind in files.items() if path}, inputs_among(*given)
    for path in kinds:
        if reason := why_protected(path, kept):
            raise refusal(path, reason, kept)
    return kinds, kept
