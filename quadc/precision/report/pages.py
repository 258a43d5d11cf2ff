"""A study as files: an overview, a page for each number type, replays, and `summary.json`."""

import json
import re
from collections import ChainMap
from pathlib import Path

import numpy as np

from quadc.compiler import SCALARS
from quadc.files.kinds import INDEX, PRECISION
from quadc.files.output import Outputs, outputs_in
from quadc.precision import recommendation, variants, verdicts, wording
from quadc.precision.analyses import ranges, widths
from quadc.precision.analyses.constants import Constant
from quadc.precision.course import Course
from quadc.precision.formats import FORMATS
from quadc.precision.plan import Plan
from quadc.precision.report import overview_figures, type_figures
from quadc.precision.study import CourseResult, Progress, Study, run_study
from quadc.precision.summary import summary
from quadc.report.pages import environment_for
from quadc.viewer import Replay, page

_REPLAY_BYTES = 800_000


def report_outputs(plan: Plan, folder: Path) -> Outputs:
    """Each file that the report may have, and an earlier report's other pages."""
    names = [INDEX, "summary.json", *(f"{scalar}.html" for scalar in plan.scalars)]
    names += [_replay_name(plan, each, scalar) for each in plan.courses for scalar in plan.scalars]
    pages = re.compile(rf"(replay_\d+_\w*_)?({'|'.join(FORMATS)})\.html")
    earlier = [path.name for path in folder.glob("*.html") if pages.fullmatch(path.name)]
    inputs = ChainMap(*(course.scenario.source.inputs for course in plan.courses))
    return outputs_in(folder, PRECISION, names, inputs, earlier)


def write_report(plan: Plan, folder: Path, progress: Progress) -> tuple[Study, dict[str, str]]:
    """As `study_and_report`, into a folder."""
    outputs = report_outputs(plan, folder)
    study, files = study_and_report(plan, progress)
    outputs.write({folder / name: text for name, text in files.items()})
    return study, files


def _replay_name(plan: Plan, course: Course, scalar: str) -> str:
    word = re.sub(r"[^A-Za-z0-9]+", "_", course.name)[:40]
    return f"replay_{plan.courses.index(course) + 1}_{word}_{scalar}.html"


def study_and_report(plan: Plan, progress: Progress) -> tuple[Study, dict[str, str]]:
    """The study, and each file's text by name. No page needs the network or another file."""
    figures: dict[object, str] = {}
    replays: dict[tuple[CourseResult, str], str] = {}
    files: dict[str, str] = {}
    panels, drawn = type_figures.flight_panels(), list[CourseResult]()

    def draw(result: CourseResult) -> None:
        number = plan.courses.index(result.course) + 1
        for scalar, found in result.scalars.items():
            parts = any(
                found.flights[name].leaves_tolerance_at is not None for name in found.traces
            )
            if parts or number == 1 or (found.causes and not plan.is_quick):
                figures[result, scalar] = type_figures.flight_figure(result, scalar, panels)
            if parts:
                name = replays[result, scalar] = _replay_name(plan, result.course, scalar)
                files[name] = _replay(result, scalar)
        drawn.append(result)
        if len(drawn) == len(plan.courses):  # while the ranges are searched for
            figures.update(_figures_of_them_all(plan, drawn))

    study = run_study(plan, progress, draw)
    if study.step_sweep:
        figures["steps"] = overview_figures.error_by_step(study.step_sweep, plan.scalars)
    environment = environment_for(Path(__file__).parent / "templates")
    modules = {"wording": wording, "verdicts": verdicts, "variants": variants, "widths": widths}
    modules |= {"recommendation": recommendation, "ranges": ranges}
    environment.globals.update(
        modules,
        study=study,
        plan=study.plan,
        formats=FORMATS,
        figures=figures,
        replays=replays,
    )
    files["summary.json"] = json.dumps(summary(study), indent=1, allow_nan=False) + "\n"
    files["index.html"] = environment.get_template("index.html").render()
    for scalar in study.plan.scalars:
        files[f"{scalar}.html"] = environment.get_template("scalar.html").render(
            scalar=scalar, about=SCALARS[scalar][1], constants=_constants(study, scalar)
        )
    return study, files


def _figures_of_them_all(plan: Plan, results: list[CourseResult]) -> dict[object, str]:
    figures: dict[object, str] = {
        ("range", scalar): type_figures.range_figure(results, scalar)
        for scalar in plan.scalars
        if scalar != "float64"
    }
    for is_closed in (False, True):
        if own := [result for result in results if result.course.is_closed == is_closed]:
            figures["loop", is_closed] = overview_figures.drift_by_type(own)
    if not plan.is_quick:
        figures["widths"] = overview_figures.drift_by_width(results)
    return figures


def _replay(result: CourseResult, scalar: str) -> str:
    traces = {f"{scalar} {name}": trace for name, trace in result.scalars[scalar].traces.items()}
    with np.errstate(all="ignore"):
        return page(Replay({"float64": result.trace, **traces}), _REPLAY_BYTES)


def _constants(study: Study, scalar: str) -> list[tuple[Constant, Constant]]:
    """Each constant plain and with the remedies, in the scenario that depends on it most."""
    rows: dict[tuple[str, float], tuple[Constant, Constant]] = {}
    for result in study.of_kind(has_stack=False):
        if (causes := result.scalars[scalar].causes).keys() >= {"plain", "both"}:
            for plain, both in zip(
                causes["plain"].constants, causes["both"].constants, strict=True
            ):
                key = plain.name, plain.exact
                if key not in rows or (plain.drift or 0) > (rows[key][0].drift or 0):
                    rows[key] = plain, both
    return sorted(rows.values(), key=lambda pair: -(pair[0].drift or 0))
