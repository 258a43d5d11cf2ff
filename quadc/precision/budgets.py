"""Drift budgets: a file of limits, and the flights that are held to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from quadc.files.document import Document, read_document
from quadc.files.schema import (
    ABSENT,
    Positive,
    Schema,
    Text,
    blamed_on,
    format_up_to,
    one_of,
    validate,
)
from quadc.precision.analyses.drift import reference_for, try_flight
from quadc.precision.course import Course, course_of
from quadc.precision.formats import FORMATS
from quadc.precision.study import Progress
from quadc.precision.variants import VARIANTS, chief_variants, variants_for
from quadc.simulation import bundled_scenarios
from quadc.support import arguments
from quadc.support.errors import InputError
from quadc.support.resources import bundled_folder
from quadc.vehicle import Vehicle, bundled_vehicles, load_vehicle

OWN_BUDGETS = bundled_folder("precision") / "budgets.yaml"

# Each limit's key, and the figure that it bounds.
_LIMITS = {
    "drift": "worst_position_drift",
    "rms_drift": "rms_position_drift",
    "tracking_error": "worst_tracking_error",
    "rms_tracking_error": "rms_tracking_error",
}


class _Budget(Schema):
    scenario: Text = Field(description="a bundled name or a file")
    scalar: Annotated[str, one_of(FORMATS)] = Field(description="a number type")
    variant: Annotated[str, one_of(VARIANTS)] = ABSENT
    drift: Positive = ABSENT
    rms_drift: Positive = ABSENT
    tracking_error: Positive = ABSENT
    rms_tracking_error: Positive = ABSENT


class _BudgetFile(Schema):
    format: Annotated[int, format_up_to(1)] = 1
    vehicle: Text = ABSENT
    dt: Positive = ABSENT
    budgets: tuple[_Budget, ...]


@dataclass(frozen=True)
class Check:
    """One limit, in m. `found` is the worst start's, and infinite if one diverged or came down."""

    scenario: str
    scalar: str
    variant: str
    measure: str
    budget: float
    found: float
    holds: bool


def check_budgets(
    path: Path,
    scenarios: Sequence[str],
    scalars: Sequence[str],
    vehicle: Vehicle | None,
    dt: float | None,
    progress: Progress,
    run_code: bool = False,
) -> list[Check]:
    """Fly each budget from every start. Any scenarios and scalars pick among them."""
    document = read_document(path, str(path))
    file = validate(_BudgetFile, document)
    if file.vehicle and not vehicle:
        with blamed_on(document, ("vehicle",)):
            vehicle = load_vehicle(_beside(path, file.vehicle, bundled_vehicles()))
    step = file.dt if dt is None else dt
    wanted = [
        _checked(budget, document.within(("budgets", index)), path, vehicle, step, run_code)
        for index, budget in enumerate(file.budgets)
    ]
    names = [name for budget, course in wanted for name in (budget.scenario, course.name)]
    for name in scenarios:
        arguments.choice("scenario with a budget", name, names)
    for name in scalars:
        arguments.choice("scalar with a budget", name, {budget.scalar for budget, _ in wanted})
    chosen = [
        (budget, course)
        for budget, course in wanted
        if (not scenarios or {budget.scenario, course.name} & set(scenarios))
        and (not scalars or budget.scalar in scalars)
    ]
    if not chosen:
        raise InputError(f"{path} has no budget{' for this choice' * bool(wanted)}")

    checks = []
    for done, (budget, course) in enumerate(chosen):
        progress("Checking the budgets", done, len(chosen))
        checks += _flown(budget, course)
    return checks


def _beside(path: Path, name: str, bundled: Any) -> str | Path:
    return name if name in bundled or not (path.parent / name).exists() else path.parent / name


def _checked(
    budget: _Budget,
    document: Document,
    path: Path,
    vehicle: Vehicle | None,
    dt: float | None,
    run_code: bool,
) -> tuple[_Budget, Course]:
    """With its variant filled in."""
    with blamed_on(document, ("scenario",)):
        source = _beside(path, budget.scenario, bundled_scenarios())
        course = course_of(source, vehicle, dt, None, run_code)
    possible = [variant.name for variant in variants_for(budget.scalar, course.has_stack)]
    variant = budget.variant or chief_variants(course.has_stack)[-1].name
    if variant not in possible:
        message = f"{budget.scalar} flies {course.name} as {', '.join(possible)}; not as {variant}"
        raise document.error(("variant",), message)
    limits = budget.model_fields_set & _LIMITS.keys()
    if not limits:
        raise document.error((), f"a budget needs a limit in m: one of {', '.join(_LIMITS)}")
    for key in sorted(limits):
        if "tracking" in key and not course.has_stack:
            raise document.error((key,), f"{course.name} has no flight stack, and so no {key}")
    return budget.model_copy(update={"variant": variant}), course


def _flown(budget: _Budget, course: Course) -> list[Check]:
    scalar, variant = budget.scalar, VARIANTS[budget.variant]
    drifts = [
        try_flight(course, scalar, variant, reference_for(course, scalar, start), start)[0]
        for start in course.starts()
    ]
    finishes = all(drift.size < math.inf and drift.grounded_at is None for drift in drifts)
    checks = []
    for measure, figure in _LIMITS.items():
        if (limit := getattr(budget, measure)) is not None:
            found = max(getattr(drift, figure) for drift in drifts) if finishes else math.inf
            what = course.name, budget.scalar, budget.variant, measure
            checks.append(Check(*what, limit, found, found <= limit))
    return checks
