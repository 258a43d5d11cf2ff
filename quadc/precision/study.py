"""Flies a plan on every core, and gathers what was found."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from quadc.control import Law
from quadc.precision.analyses import widths
from quadc.precision.analyses.causes import Cause, find_cause
from quadc.precision.analyses.constants import roundings, sensitivities
from quadc.precision.analyses.cost import StackCost, StepCost, stack_cost, step_cost
from quadc.precision.analyses.drift import Drift, compare, reference_for, try_ensemble
from quadc.precision.analyses.laws import LawResult, plain_place
from quadc.precision.analyses.perspective import Perspective, StepSweep, perspective_of, sweep_steps
from quadc.precision.analyses.ranges import Range, Search
from quadc.precision.course import Course
from quadc.precision.flights import Flown
from quadc.precision.formats import FORMATS
from quadc.precision.plan import Plan
from quadc.precision.variants import (
    BOTH,
    DEFAULT,
    PLAIN,
    PLANT,
    STACK,
    Variant,
    chief_variants,
    offered_variants,
    variants_for,
)
from quadc.support.stopping import heed
from quadc.trace import Trace

Progress = Callable[[str, int, int], None]
T = TypeVar("T")

_MOST_THREADS = 8
_NOT_COSTED = ((BOTH, "float64"), (BOTH, "posit32"), (PLAIN, "fixed32"))  # of little use


@dataclass
class TypeResult:
    """One scenario in one number type. Each mapping is by variant."""

    flights: dict[str, Drift] = field(default_factory=dict)
    causes: dict[str, Cause] = field(default_factory=dict)
    traces: dict[str, Trace] = field(default_factory=dict)  # of the chief variants, for `on_result`


Flights = dict[Course, dict[str, Future[TypeResult]]]


@dataclass(eq=False)
class CourseResult:
    """`reference` is float64 against itself, and so holds its own tracking error."""

    course: Course
    reference: Drift
    perspective: Perspective
    scalars: dict[str, TypeResult]
    widths: dict[str, widths.Sweep]
    trace: Trace


@dataclass(frozen=True)
class Study:
    """`costs` are by type and variant. `ranges` are by "model" or "stack", and then by type.
    `stack_costs` has at least the cheapest type that passes, unless the study is quick."""

    plan: Plan
    results: list[CourseResult]
    step_sweep: StepSweep | None
    costs: dict[str, dict[str, StepCost]]
    laws: list[LawResult]
    ranges: dict[str, dict[str, Range]]
    stack_costs: dict[str, StackCost]

    def of_loop(self, closed: bool) -> list[CourseResult]:
        return [result for result in self.results if result.course.is_closed == closed]

    def of_model(self) -> list[list[CourseResult]]:
        """Those with no flight stack: in open loop, and under another controller."""
        loops = (
            [r for r in self.of_loop(closed) if not r.course.has_stack] for closed in (False, True)
        )
        return list(filter(None, loops))

    def of_kind(self, has_stack: bool) -> list[CourseResult]:
        return [result for result in self.results if result.course.has_stack == has_stack]


def passing_variant(results: Sequence[CourseResult], scalar: str) -> Variant | None:
    """The cheapest in which the type passes them all. They all have a flight stack, or none has."""
    return _passing([result.scalars[scalar] for result in results], scalar)


def _passing(found: Sequence[TypeResult], scalar: str) -> Variant | None:
    variants = (STACK,) if STACK.name in found[0].flights else offered_variants(scalar)
    return next((v for v in variants if all(x.flights[v.name].passes for x in found)), None)


class _Jobs:
    """Jobs start in order, so one may wait for another that was added before it.

    With no pool they run in this thread, where an interrupt can end a callback that is waiting.
    """

    def __init__(self, pool: ThreadPoolExecutor | None) -> None:
        self._pool = pool
        self._names: dict[Future[Any], str] = {}
        self._own: dict[Future[Any], Callable[[], Any]] = {}

    def add(self, name: str, job: Callable[..., T], *arguments: Any) -> Future[T]:
        if self._pool:
            future = self._pool.submit(job, *arguments)
        else:
            self._own[future := Future[T]()] = partial(job, *arguments)
        self._names[future] = name
        return future

    def finish(self, progress: Progress, after_each: Callable[[], None]) -> None:
        for done, future in enumerate(self._own or as_completed(self._names), 1):
            if self._own:
                future.set_result(self._own[future]())
            future.result()
            progress(self._names[future], done, len(self._names))
            after_each()


def run_study(
    plan: Plan,
    progress: Progress = lambda *_: None,
    on_result: Callable[[CourseResult], None] = lambda _: None,
) -> Study:
    """`on_result` runs in this thread while later scenarios fly. No result depends on threads."""
    # One thread more than there are cores keeps them busy while another is in Python.
    threads, stop = min((os.cpu_count() or 1) + 1, _MOST_THREADS), threading.Event()
    pool, results = (
        ThreadPoolExecutor(threads, initializer=heed, initargs=(stop,)),
        list[CourseResult](),
    )
    try:
        jobs = _Jobs(None if plan.runs_python else pool)
        sweep = None
        if not plan.is_quick:
            sweep = jobs.add("Varying the time step", sweep_steps, plan.courses, plan.scalars)
        costs = {
            scalar: {
                variant.name: jobs.add("Counting operations", _cost, plan, scalar, variant)
                for variant in dict.fromkeys((PLAIN, *offered_variants(scalar)))
                if (variant, scalar) not in _NOT_COSTED
            }
            for scalar in plan.scalars
        }
        flown: Flights = {}
        awaited = deque(_add_course(jobs, plan, course, flown) for course in plan.courses)

        by_law: dict[Law, list[Course]] = {}
        for course in plan.courses:
            if law := course.member.law:
                by_law.setdefault(law, []).append(course)
        law_costs = [
            {
                s: jobs.add(
                    "Counting the law's instructions", stack_cost, first, s, plan.target.name
                )
                for s in plan.scalars
                if not plan.is_quick
            }
            for first, *_ in by_law.values()
        ]

        stacks = [course for course in plan.courses if course.has_stack]
        cheapest = jobs.add("Counting operations", _cheapest_stacks_cost, plan, stacks, flown)
        ranges = _add_ranges(jobs, plan, flown)

        def gather() -> None:
            while awaited and (result := awaited[0]()):
                awaited.popleft()
                results.append(result)
                on_result(result)
                for found in result.scalars.values():
                    found.traces.clear()

        jobs.finish(progress, gather)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
    by_scalar = {scalar: _results(futures) for scalar, futures in costs.items()}
    laws = [
        LawResult(law.name, [c.name for c in courses], plain_place(courses[0]), _results(futures))
        for (law, courses), futures in zip(by_law.items(), law_costs, strict=True)
    ]
    by_role = {role: {s: x for s, x in _results(own).items() if x} for role, own in ranges.items()}
    stack_costs = laws[0].costs if laws and stacks[0].member.law else cheapest.result()
    return Study(
        plan, results, sweep.result() if sweep else None, by_scalar, laws, by_role, stack_costs
    )


def _results(futures: dict[Any, Future[T]]) -> dict[Any, T]:
    return {key: future.result() for key, future in futures.items()}


def _cost(plan: Plan, scalar: str, variant: Variant) -> StepCost:
    mcu = None if plan.is_quick else plan.target.name
    return step_cost(plan.vehicle, scalar, compensated=variant.compensated, mcu=mcu)


def _cheapest_that_passes(plan: Plan, courses: list[Course], flown: Flights) -> str | None:
    for scalar in (name for name in plan.target.by_cost if name in plan.scalars):
        if _passing([flown[course][scalar].result() for course in courses], scalar):
            return scalar
    return None


def _cheapest_stacks_cost(plan: Plan, stacks: list[Course], flown: Flights) -> dict[str, StackCost]:
    if plan.is_quick or not stacks or stacks[0].member.law:  # whose costs are all counted
        return {}
    scalar = _cheapest_that_passes(plan, stacks, flown)
    return {scalar: stack_cost(stacks[0], scalar, plan.target.name)} if scalar else {}


def _add_ranges(jobs: _Jobs, plan: Plan, flown: Flights) -> dict[str, dict[str, Future[Range]]]:
    """A quick study has only the range of the cheapest type that passes."""

    def range_of(search: Search, courses: list[Course], scalar: str) -> Range:
        is_cheapest = scalar == _cheapest_that_passes(plan, courses, flown)
        if plan.is_quick and not is_cheapest:
            return {}
        variant = _passing([flown[course][scalar].result() for course in courses], scalar)
        variant = variant or chief_variants(courses[0].has_stack)[-1]
        return search.range_of(scalar, variant, is_cheapest and not plan.is_quick)

    futures = {}
    for role, has_stack in (("stack", True), ("model", False)):
        if courses := [course for course in plan.courses if course.has_stack == has_stack]:
            search = Search(min(courses, key=lambda course: course.tolerance))
            futures[role] = {
                scalar: jobs.add("Searching for the range", range_of, search, courses, scalar)
                for scalar in plan.scalars
            }
    return futures


def _add_course(
    jobs: _Jobs, plan: Plan, course: Course, flown: Flights
) -> Callable[[], CourseResult | None]:
    """Returns what gathers the results, or None until the jobs are done. Adds to `flown`."""
    add = partial(jobs.add, f"Flying {course.name}")
    starts = course.starts(plan.is_quick)
    usual = [add(reference_for, course, "float32", start) for start in starts]
    wider = [add(reference_for, course, "float64", s) for s in starts if "float64" in plan.scalars]

    sensitivity = add(lambda: {} if course.has_stack else sensitivities(course, usual[0].result()))
    perspective = add(lambda: perspective_of(course, usual[0].result()))
    scalars = flown[course] = {
        scalar: add(
            _fly_type, plan, course, scalar, wider if scalar == "float64" else usual, sensitivity
        )
        for scalar in plan.scalars
    }

    nudged = min(1, starts[-1])  # a narrow type may hold the scenario's own start by stalling
    sweeps = {
        family.name: jobs.add(
            f"Varying the width in {course.name}",
            lambda family: widths.sweep_widths(course, family, usual[nudged].result(), nudged),
            family,
        )
        for family in (() if plan.is_quick else widths.FAMILIES)
    }

    def gather() -> CourseResult | None:
        awaited: list[Future[Any]] = [perspective, *scalars.values(), *sweeps.values()]
        if not all(job.done() for job in awaited):
            return None
        reference = usual[0].result()
        return CourseResult(
            course,
            compare(course, reference, reference),
            perspective.result(),
            _results(scalars),
            _results(sweeps),
            _trace_of(reference),
        )

    return gather


def _fly_type(
    plan: Plan,
    course: Course,
    scalar: str,
    references: list[Future[Flown]],
    sensitivity: Future[dict[str, float]],
) -> TypeResult:
    """Each variant from each start; and for the chief ones, a replay and the cause of the drift."""
    result, starts = TypeResult(), [future.result() for future in references]
    chief = chief_variants(course.has_stack)
    for variant in _variants_to_fly(plan, course, scalar):
        if variant.part and not _is_telling(plan, course, result.flights[STACK.name]):
            continue
        # Without feedback, any variant may owe its pass to a stall, and needs a second start.
        is_one_enough = course.has_stack or (variant.wide_inputs and result.flights["both"].passes)
        count = len(starts) if variant in (*chief, DEFAULT) else 1 if is_one_enough else 2
        drift, flown = try_ensemble(course, scalar, variant, starts[:count])
        result.flights[variant.name] = drift
        if variant not in chief:
            continue
        if flown:
            result.traces[variant.name] = _trace_of(flown)
        if scalar != "float64" and _is_worth_explaining(plan, course, scalar, drift):
            known = sensitivity.result()
            constants = roundings(course, scalar, variant, known) if variant.in_plant else []
            cause = find_cause(course, scalar, variant, flown, starts[0], constants)
            result.causes[variant.name] = cause
    return result


def _is_worth_explaining(plan: Plan, course: Course, scalar: str, drift: Drift) -> bool:
    if not drift.passes:
        return True
    is_telling = not course.has_stack or _is_telling(plan, course, drift)
    return is_telling and not _is_brief(plan, course, scalar)


def _is_telling(plan: Plan, course: Course, whole: Drift) -> bool:
    """A stack is looked into where it drifts much, and in its shortest flight."""
    stacks = (each for each in plan.courses if each.has_stack)
    shortest = min(stacks, key=lambda each: (not each.has_estimator, each.steps))
    return course in (shortest, plan.shortest) or whole.worst_start > course.tolerance / 10


def _is_brief(plan: Plan, course: Course, scalar: str) -> bool:
    """A wide type has little to show in a long flight, unless it fails."""
    return FORMATS[scalar].bits > 16 and course.is_long and course is not plan.shortest


def _variants_to_fly(plan: Plan, course: Course, scalar: str) -> list[Variant]:
    variants = list(variants_for(scalar, course.has_stack))
    if plan.is_quick:
        variants = [
            each for each in variants if not (each.wide_inputs or each.part or each == PLANT)
        ]
    if not course.has_estimator:
        variants = [each for each in variants if each.part != "estimator"]
    if _is_brief(plan, course, scalar):
        variants = [
            each for each in variants if each in (*chief_variants(course.has_stack), DEFAULT, PLANT)
        ]
    return variants


def _trace_of(flown: Flown) -> Trace:
    return Trace(flown.flight.parts.recording.arrays(), flown.flight.about())
