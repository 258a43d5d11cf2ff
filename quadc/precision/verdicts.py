"""The report's sentences. Each is chosen by the study's figures, and states them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from quadc.precision.analyses.causes import Cause, Quantity
from quadc.precision.analyses.drift import COARSE, DOWN, OVERRULED, Drift
from quadc.precision.analyses.widths import FIXED_POINT, POSITS, SIGNIFICANDS
from quadc.precision.formats import FORMATS
from quadc.precision.plan import ROUGH_SCENARIOS
from quadc.precision.recommendation import ROLES, advice_on, range_sentence
from quadc.precision.study import CourseResult, Study
from quadc.precision.variants import BOTH, OPEN_LOOP, PLAIN, STACK, WIDER_VARIANTS, Variant
from quadc.precision.wording import length, listed, percent, rounding, share_of

Results = Sequence[CourseResult]

_MOSTLY_STALLED = 0.25  # of a state's updates
_FLAWS = {
    DOWN: "it hits the ground",
    COARSE: "its positions are too coarse",
    OVERRULED: "the cascade has to take over from the law",
}


@dataclass(frozen=True)
class Verdict:
    """For one number type: whether it flies, why not, what would help, and how far it holds."""

    verdict: list[str]
    cause: list[str]
    remedy: list[str]
    range: list[str]


def flight_of(result: CourseResult, scalar: str, variant: Variant) -> Drift:
    return result.scalars[scalar].flights[variant.name]


def failing(results: Results, scalar: str, variant: Variant) -> list[CourseResult]:
    """Worst first."""
    failed = [result for result in results if not flight_of(result, scalar, variant).passes]
    return sorted(failed, key=lambda r: -flight_of(r, scalar, variant).worst_start)


def _tolerance(results: Results) -> str:
    return length(results[0].course.tolerance)


def _loop(results: Results) -> str:
    """For the model, which is usually flown in open loop."""
    return " under its controller" * results[0].course.is_closed


def warnings_of(study: Study) -> list[str]:
    """Of scenarios that go wrong even in float64."""
    sentences = [
        f"In {result.course.name} even float64 diverges, at {at:g} s, so no type can pass it."
        for result in study.results
        if (at := result.reference.diverged_at) is not None
    ]
    sentences += [
        f"In the scenario {result.course.name}, even float64 is up to {length(error)} off its "
        "path. Drift is measured from that flight."
        for result in study.results
        if (error := result.reference.worst_tracking_error or 0) > result.course.tolerance
        and result.course.name not in ROUGH_SCENARIOS
    ]
    sentences += [
        f"In {result.course.name} the cascade takes over from the law even in float64, so no "
        "type can pass it."
        for result in study.results
        if result.reference.flaw == OVERRULED
    ]
    return sentences


def answer(study: Study) -> list[str]:
    """The whole advice, in sentences."""
    advice = (advice_on(study, role) for role in ROLES)
    return [
        *warnings_of(study),
        *(text for each in advice for text in (each.headline, *(row[2] for row in each.rows))),
    ]


def verdict_on(study: Study, scalar: str) -> Verdict:
    verdict = Verdict([], [], [], [])
    for models in study.of_model():
        roles = {PLAIN: "as the plain model", BOTH: "as the model with both remedies"}
        verdict.verdict.extend(_outcome(models, scalar, v, roles[v] + _loop(models)) for v in roles)
        verdict.cause.extend(_causes(models, scalar, (PLAIN, BOTH)))
        verdict.remedy.extend(_remedies(models, scalar))
    if stacks := study.of_kind(has_stack=True):
        verdict.verdict.append(_outcome(stacks, scalar, STACK, "as the flight stack"))
        verdict.cause.extend(_causes(stacks, scalar, (STACK,)))
        verdict.remedy.extend(_more_bits(failing(stacks, scalar, STACK), scalar, "As the stack"))
    for role, words in ROLES.items():
        if limits := study.ranges.get(role, {}).get(scalar):
            verdict.range.append(range_sentence(limits, f"As {words}, it"))
    return verdict


def _outcome(results: Results, scalar: str, variant: Variant, role: str) -> str:
    passed = len(results) - len(failing(results, scalar, variant))
    word = "Passes" if passed == len(results) else "Fails"
    count = share_of(passed or len(results), len(results))
    text = f"{word} {role}: {'within' if passed else 'beyond'} {_tolerance(results)} in {count}"
    flights = {result.course.name: flight_of(result, scalar, variant) for result in results}
    name, flight = max(flights.items(), key=lambda item: (not item[1].passes, item[1].worst_start))
    if flight.refusal:
        return f"{text}; it cannot begin {name}."
    if flight.worst_start == math.inf:
        return f"{text}; it does not reach the end of {name}."
    if flight.flaw:
        what = _FLAWS[flight.flaw]
        return f"{text}; {what} in {name}."
    start = " from a nudged start" * (length(flight.worst_start) != length(flight.size))
    return f"{text}; at worst {length(flight.worst_start)}, in {name}{start}."


def _causes(results: Results, scalar: str, variants: Sequence[Variant]) -> Iterator[str]:
    """Of each variant's worst failure."""
    for variant in variants:
        for result in failing(results, scalar, variant)[:1]:
            if text := cause_of(result, scalar, variant):
                how = {PLAIN: "Plain", BOTH: "With the remedies", STACK: "As the stack"}[variant]
                yield f"{how}, in {result.course.name}: {text}"


def cause_of(result: CourseResult, scalar: str, variant: Variant) -> str:
    """Why one flight drifts as it does. It begins in lower case."""
    flight = flight_of(result, scalar, variant)
    cause = result.scalars[scalar].causes.get(variant.name)
    if flight.refusal:
        return f"it cannot fly. {flight.refusal.rstrip('.')}."
    if result.reference.diverged_at is not None:
        return f"float64 diverges too, at {result.reference.diverged_at:g} s."
    if not cause or not cause.census:
        return ""
    if flight.diverged_at is not None:
        count = cause.census.overflows + cause.census.saturations
        overflows = f", after {count:,} of its results went beyond its range" if count else ""
        return f"it diverges at {flight.diverged_at:g} s{overflows}."
    if flight.is_lucky:
        return (
            f"it drifts {length(flight.size)} from the scenario's own start, but up to "
            f"{length(flight.worst_start)} from nearly the same one. {_stalls(cause)}"
        ).strip()
    if flight.flaw == COARSE:
        place = max(cause.quantities[:2], key=lambda quantity: quantity.largest or 0)
        return f"it drifts only {length(flight.size)}, but could not see more. {_spacing(place)}"
    details = _in_the_stack(cause) if variant.in_stack else _in_the_model(flight, cause)
    return " ".join(filter(None, [_split(flight, cause, variant), *details, _out_of_range(cause)]))


def _split(flight: Drift, cause: Cause, variant: Variant) -> str:
    inputs = "constants and readings" if variant.in_stack else "constants and commands"
    ending = (
        "" if flight.grounded_at is None else f" and hits the ground at {flight.grounded_at:g} s"
    )
    return (
        f"it drifts {length(flight.size)}{ending}. Rounded {inputs} alone give "
        f"{length(cause.from_inputs)}, and rounded arithmetic moves that flight by "
        f"{length(cause.from_arithmetic)}."
    )


def _in_the_model(flight: Drift, cause: Cause) -> Iterator[str]:
    inputs, arithmetic = cause.from_inputs or 0, cause.from_arithmetic or 0
    chief = max(cause.constants, key=lambda constant: constant.drift or 0)
    if inputs > 1.5 * flight.size:
        yield "The two partly cancel."
    elif inputs > arithmetic / 3 and (chief.drift or 0) > inputs / 3:
        how = rounding(chief.error)
        yield f"The constant that matters most is {chief.name}, which rounds {how}."
    if arithmetic > inputs / 3:
        yield _stalls(cause)


def _stalls(cause: Cause) -> str:
    """Names the first such entry of the state, which is the nearest to the position."""
    stalls = cause.census.stalls if cause.census else {}
    most = max((due for _, due in stalls.values()), default=0)
    for name, (stalled, due) in stalls.items():
        if stalled > _MOSTLY_STALLED * most:
            return f"{percent(stalled / due)} of the updates to {name} are too small to change it."
    return ""


def _in_the_stack(cause: Cause) -> Iterator[str]:
    if cause.mishap:
        yield f"Unlike float64, it reports: {cause.mishap}."
    # An error upstream also shows in what follows it, so the first large one is named.
    parts = [quantity for quantity in cause.quantities if quantity.moves_vehicle]
    part = next(each for each in parts if each.error >= max(p.error for p in parts) / 2)
    yield f"The quantity most at fault is the {part.name}, {length(part.error)} from float64's."
    if (part.spacing or 0) > part.error / 10:
        yield _spacing(part)


def _spacing(place: Quantity) -> str:
    return (
        f"Positions reach {length(place.largest)}, where the type's numbers are "
        f"{length(place.spacing)} apart."
    )


def _out_of_range(cause: Cause) -> str:
    assert cause.census
    if not (count := cause.census.overflows + cause.census.saturations):
        return ""
    verb = "is" if count == 1 else "are"
    return f"Of {cause.census.operations:,} results, {count:,} {verb} beyond the type's range."


def _remedies(results: Results, scalar: str) -> Iterator[str]:
    flown = [
        v
        for v in OPEN_LOOP + WIDER_VARIANTS
        if all(v.name in r.scalars[scalar].flights for r in results)
    ]
    missed = {variant: failing(results, scalar, variant) for variant in flown}
    if not missed[PLAIN]:
        return
    cheapest = (v for v in OPEN_LOOP[1:2] if v in missed and not missed[v])
    best = next(cheapest, None) or min(
        (v for v in reversed(OPEN_LOOP) if v in missed), key=lambda variant: len(missed[variant])
    )
    if cured := [r.course.name for r in missed[PLAIN] if r not in missed[best]]:
        keywords = f"scaled={best.scaled}, compensated={best.compensated}"
        yield f"Fly it with {keywords}: that brings {listed(cured)} within the tolerance."
    left = missed[best]
    for variant in (v for v in WIDER_VARIANTS if v in missed):
        if further := [r for r in left if r not in missed[variant]]:
            names = listed(result.course.name for result in further)
            means = variant.label.removeprefix("both, with ")
            yield f"Hardware with {means} would also pass {names}."
            left = [result for result in left if result not in further]
    yield from _more_bits(left, scalar, "As the model")


def _more_bits(results: Results, scalar: str, role: str) -> Iterator[str]:
    """For the worst of these scenarios, from the sweep of this type's own family."""
    format = FORMATS[scalar]
    family, what = SIGNIFICANDS, "{} significant bits"
    if format.family == "posit":
        family, what = POSITS[format.exponent_bits], "a posit of {} bits"
    elif format.family == "fixed":
        family, what = FIXED_POINT, "fixed point of {} bits"
    needs = {r.course.name: r.widths[family.name].needed for r in results if r.widths}
    if results and not needs:
        yield f"{role}, {results[0].course.name} needs more bits. A full study says how many."
    if not needs:
        return
    name = max(needs, key=lambda name: needs[name] or 1000)
    if (needed := needs[name]) is None:
        yield f"{role}, {name} fails even with {what.format(family.widths[-1])}."
    elif needed > format.width:
        yield f"{role}, {name} needs {what.format(needed)}, where this type has {format.width}."
