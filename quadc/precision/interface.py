"""The precision study, from Python. Its code is loaded only when it is called."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from quadc.support import arguments
from quadc.support.errors import InputError, shown
from quadc.vehicle import Vehicle


def study_precision(
    scenarios: Any = None,
    *,
    vehicle: Vehicle | str | os.PathLike[str] | None = None,
    law: str | os.PathLike[str] | None = None,
    mcu: str = "cortex-m4",
    scalars: str | Sequence[str] | None = None,
    tolerance: float | None = None,
    dt: float | None = None,
    quick: bool = False,
    run_code: bool = False,
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> dict[str, Any]:
    """Fly scenarios in each number type, and return what `summary.json` would hold.

    `scenarios` is one or a list of names, paths, dicts or traces. With `out`, the report is also
    written into that folder. `progress(what, done, total)` is called as parts finish.
    `run_code` lets a trace run the code that it names.
    """
    from quadc.precision.plan import plan_study
    from quadc.precision.study import run_study
    from quadc.precision.summary import summary

    if not isinstance(out, str | os.PathLike | None):
        raise InputError(f"out must be a folder's name, got {shown(out)}")
    tell = arguments.progress(progress)
    step = None if dt is None else arguments.number("dt", dt)
    plan = plan_study(scenarios, vehicle, scalars, tolerance, step, quick, run_code, law, mcu)
    if out is None:
        study = run_study(plan, tell)
    else:
        from quadc.precision.report.pages import write_report

        study, _ = write_report(plan, Path(out), tell)
    data: dict[str, Any] = summary(study)
    return data
