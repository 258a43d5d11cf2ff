"""A study as files: an overview, a page for each number type, replays, and `summary.json`."""

import json
import re
from pathlib import Path

import numpy as np

from quadc.report.pages import environment_for
from quadc.viewer.replay import Replay
from quadc.viewer.webpage import page

from . import overview_figures, type_figures, variants, verdicts, widths, wording
from .constants import Constant
from .formats import FORMATS
from .plan import Plan
from .study import CourseResult, Progress, Study, run_study
from .summary import summary

_REPLAY_BYTES = 400_000

_ABOUT = {
    "float64": "IEEE double precision. It is the other types' reference, and is itself measured "
    "against arithmetic of some 104 bits, on the same constants.",
    "float32": "IEEE single precision, the native type of a Cortex-M4F.",
    "posit32": "posit<32,2>. It has 28 significant bits near 1, and fewer on large and small "
    "numbers.",
    "float16": "IEEE half precision: 11 significant bits, and no number above 65,504.",
    "posit16": "posit<16,1>. It has 13 significant bits near 1, fewer on large and small numbers, "
    "and saturates where a float would overflow.",
    "bfloat16": "The upper half of a float32: the same range, with 8 significant bits.",
}


def study_and_report(plan: Plan, progress: Progress) -> tuple[Study, dict[str, str]]:
    """The study, and each file's text by name. No page needs the network or another file."""
    figures: dict[object, str] = {}
    replays: dict[tuple[CourseResult, str], str] = {}
    files: dict[str, str] = {}
    panels = type_figures.flight_panels()

    def draw(result: CourseResult) -> None:
        number = plan.courses.index(result.course) + 1
        word = re.sub(r"[^A-Za-z0-9]+", "_", result.course.name)[:40]
        for scalar, found in result.scalars.items():
            parts = any(
                found.flights[name].leaves_tolerance_at is not None for name in found.traces
            )
            if parts or number == 1 or not plan.is_quick:
                figures[result, scalar] = type_figures.flight_figure(result, scalar, panels)
            if parts:
                name = replays[result, scalar] = f"replay_{number}_{word}_{scalar}.html"
                files[name] = _replay(result, scalar)

    study = run_study(plan, progress, draw)
    figures |= _figures_of_the_whole(study)
    environment = environment_for(Path(__file__).parent / "templates")
    modules = {"wording": wording, "verdicts": verdicts, "variants": variants, "widths": widths}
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
            scalar=scalar, about=_ABOUT[scalar], constants=_constants(study, scalar)
        )
    return study, files


def _figures_of_the_whole(study: Study) -> dict[object, str]:
    scalars = study.plan.scalars
    figures: dict[object, str] = {
        ("range", scalar): type_figures.range_figure(study, scalar)
        for scalar in scalars
        if scalar != "float64"
    }
    for is_closed in (False, True):
        if results := study.of_loop(is_closed):
            figures["loop", is_closed] = overview_figures.drift_by_type(results)
    if study.step_sweep:
        figures["steps"] = overview_figures.error_by_step(study.step_sweep, scalars)
    if not study.plan.is_quick:
        figures["widths"] = overview_figures.drift_by_width(study.results)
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
