"""Which type to use for the model, and which for the flight stack: as data, and in sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from quadc.precision.analyses import widths
from quadc.precision.analyses.laws import LawResult
from quadc.precision.analyses.ranges import Limit, Range
from quadc.precision.formats import FORMATS
from quadc.precision.study import CourseResult, Study, passing_variant
from quadc.precision.variants import BOTH, ONE_PART, Variant
from quadc.precision.wording import extent, length, listed, share_of, significant, size

ROLES = {"stack": "the flight stack", "model": "the model"}


@dataclass(frozen=True)
class Recommendation:
    """`scalar` is None if the part was not varied, or if no type passes. `range` has each limit's
    `passes_to`. `narrowest` has the passing types of fewest bits, with the least drift first."""

    scalar: str | None = None
    compensated: bool | None = None
    instructions: int | None = None
    flash_bytes: int | None = None
    ram_bytes: int | None = None
    range: dict[str, float | None] | None = None
    narrowest: list[str] = field(default_factory=list)
    significant_bits: int | None = None


@dataclass(frozen=True)
class Advice:
    """`rows` are a heading, the anchor of its evidence, and sentences."""

    title: str
    headline: str
    rows: list[tuple[str, str, str]]


def results_of(study: Study, role: str) -> list[CourseResult]:
    return study.of_kind(has_stack=role == "stack")


def _passing(study: Study, role: str) -> dict[str, Variant]:
    """Cheapest first: as counted, if all were, and otherwise in the processor's usual order."""
    results = results_of(study, role)
    names = [name for name in study.plan.target.by_cost if name in study.plan.scalars and results]
    passing = {name: variant for name in names if (variant := passing_variant(results, name))}
    counts = {name: _figures(study, role, name, variant)[0] for name, variant in passing.items()}
    if all(counts.values()):
        return dict(sorted(passing.items(), key=lambda item: counts[item[0]] or 0))
    return passing


def _figures(
    study: Study, role: str, scalar: str, variant: Variant
) -> tuple[int | None, int | None, int | None]:
    """Instructions, flash and RAM."""
    if role == "stack" and (tick := study.stack_costs.get(scalar)):
        return tick.tick_instructions, tick.flash_bytes, tick.ram_bytes
    if role == "model" and (step := study.costs[scalar].get(variant.name)):
        return step.instructions, step.flash_bytes, step.ram_bytes
    return None, None, None


def _worst(results: Sequence[CourseResult], scalar: str, variant: Variant) -> float:
    flights = (result.scalars[scalar].flights.get(variant.name) for result in results)
    return max(flight.worst_start for flight in flights if flight)


def recommendation_for(study: Study, role: str) -> Recommendation:
    if not (passing := _passing(study, role)):
        return Recommendation()
    results, (scalar, variant) = results_of(study, role), next(iter(passing.items()))
    fewest = min(FORMATS[name].bits for name in passing)
    narrowest = [name for name in passing if FORMATS[name].bits == fewest]
    narrowest.sort(key=lambda name: _worst(results, name, passing[name]))
    return Recommendation(
        scalar,
        variant.compensated if role == "model" else None,
        *_figures(study, role, scalar, variant),
        range={axis: limit.passes_to for axis, limit in study.ranges[role][scalar].items()},
        narrowest=narrowest,
        significant_bits=bits_needed(results, widths.SIGNIFICANDS),
    )


def bits_needed(results: Sequence[CourseResult], family: widths.Parameterization) -> int | None:
    return widths.needed_by_all(r.widths[family.name] for r in results if r.widths)


def advice_on(study: Study, role: str) -> Advice:
    results, title = results_of(study, role), ROLES[role].capitalize()
    if not results:
        return Advice(title, _why_not_varied(study, role), [])
    found, target = recommendation_for(study, role), study.plan.target
    goal = f"within {length(min(r.course.tolerance for r in results))} of float64"
    scenarios = (
        results[0].course.name if len(results) == 1 else share_of(len(results), len(results))
    )
    rows = [*_caveats(study, role)]
    if not found.scalar:
        headline = f"No type that was flown keeps {ROLES[role]} {goal} in {scenarios}."
        return Advice(title, headline, [*rows, *_bits(study, role)])

    passing = _passing(study, role)
    variant = passing[found.scalar]
    headline = f"For {ROLES[role]} on {_a(target.title)}, use {_named(found.scalar, variant)}."
    among = "" if len(study.plan.scalars) == len(FORMATS) else ", of those that were flown,"
    why = (
        f"It is the cheapest type there{among} that stays {goal} in {scenarios}. Over all the "
        f"starts, its worst drift is {length(_worst(results, found.scalar, variant))}."
    )
    rows = [
        ("Why", f"{role}-flights", why),
        ("Range", "ranges", range_sentence(study.ranges[role][found.scalar])),
        ("Cost", "costs", _cost(study, role, found)),
        *rows,
        *_bits(study, role),
    ]
    if len(study.plan.scalars) > 1:
        rows.append(("Narrowest", "ranges", _narrowest(study, role, found.narrowest, passing)))
    if role == "stack" and (parts := parts_sentence(study)):
        rows.append(("By part", "parts", parts))
    return Advice(title, headline, rows)


def _a(title: str) -> str:
    return f"an {title}" if title.startswith("RV") else f"a {title}"


def _named(scalar: str, variant: Variant) -> str:
    return f"{scalar} with compensated summation" if variant == BOTH else scalar


def as_searched(study: Study, role: str, scalar: str) -> str:
    """The type as its range was searched for: in the cheapest variant that passes, if one does."""
    variant = passing_variant(results_of(study, role), scalar)
    return scalar + ", compensated" * (role == "model" and variant in (BOTH, None))


def _why_not_varied(study: Study, role: str) -> str:
    nothing = f"Nothing is recommended for {ROLES[role]}, since"
    if role == "model":
        return f"{nothing} it is judged only in scenarios with no flight stack."
    if axes := study.plan.vehicle.uncontrollable_axes:
        return f"{nothing} the rotors cannot control {listed(axes)}."
    if study.of_loop(closed=True):
        return (
            "Nothing is recommended for the controller. It is not the flight stack, so it stayed "
            "in float64 in every flight. To vary it, write it as a law in C."
        )
    return f"{nothing} no scenario has one."


def _caveats(study: Study, role: str) -> Iterator[tuple[str, str, str]]:
    if role == "stack":
        yield from (("Law", "costs", _about_the_law(law)) for law in study.laws)
    elif closed := [r.course.name for r in results_of(study, role) if r.course.is_closed]:
        words = (
            f"In {listed(closed)} a controller in float64 corrects the flight, which hides much of "
            "the model's error. This is advice for the simulated vehicle, and not for that "
            "controller."
        )
        yield "Note", f"{role}-flights", words


def _about_the_law(law: LawResult) -> str:
    if not law.plain_at:
        return f"In {listed(law.scenarios)}, that stack has the law {law.name}, in the same type."
    return (
        f"The study cannot vary the law {law.name}: at {law.plain_at} it computes in C's own "
        "types, and not in real. It is in float32 in every flight, so this advice is for the rest "
        "of the stack."
    )


def _cost(study: Study, role: str, found: Recommendation) -> str:
    if study.plan.is_quick:
        return "A quick study counts no instructions, and takes the types' usual order of cost."
    assert found.scalar
    if found.instructions is None:
        costs = study.costs[found.scalar] if role == "model" else study.stack_costs
        reason = next((cost.not_measured for cost in costs.values() if cost.not_measured), None)
        return f"It was not measured{f': {reason}'.rstrip('.') if reason else ''}."
    work, whole = ("worst tick", "flight image") if role == "stack" else ("step", "library")
    first = results_of(study, role)[0].course
    rate = first.design.settings["rate"] if role == "stack" else 1 / first.scenario.dt
    return (
        f"Its {work} takes {found.instructions:,} instructions, which at {rate:,.0f} Hz is at most "
        f"{significant(found.instructions * rate / 1e6)} million a second. The {whole} takes "
        f"{size(found.flash_bytes)} of flash and {size(found.ram_bytes)} of RAM."
    )


_WITHIN = {
    "distance": "{} from the origin",
    "leg": "a leg of {}",
    "speed": "a speed of {}",
    "duration": "{} of flight",
}


def range_sentence(limits: Range, subject: str = "It") -> str:
    """An axis on which even the first flight failed comes first."""

    def words(axis: str, value: float) -> str:
        return _WITHIN[axis].format(extent(axis, value))

    ends = {axis: words(axis, x.fails_at) for axis, x in limits.items() if x.fails_at}
    never = [text for axis, text in ends.items() if not limits[axis].passes_to]
    beyond = [text for axis, text in ends.items() if limits[axis].passes_to]
    held = [words(axis, x.passes_to) for axis, x in limits.items() if x.passes_to]
    sentences = []
    if never:
        start = f"{subject} has no safe range: it drifts by over half the tolerance"
        sentences.append(f"{start} even in the smallest trials, of {listed(never)}.")
    elif held:
        sentences.append(f"{subject} keeps to half the tolerance up to {listed(held)}.")
        failed = beyond and f"It does not in the next {'trials' if beyond[1:] else 'trial'}"
        sentences.append(f"{failed}: {listed(beyond)}." if failed else "No more was tried.")
    if unflown := [axis for axis, x in limits.items() if x == Limit(None, None)]:
        sentences.append(f"The search's flights for {listed(unflown)} fail even in float64.")
    return " ".join(sentences)


def _bits(study: Study, role: str) -> Iterator[tuple[str, str, str]]:
    if study.plan.is_quick:
        return
    kinds = (
        (widths.SIGNIFICANDS, "a float with {} significant bits"),
        (widths.POSITS[1], "posit<{},1>"),
        (widths.FIXED_POINT, "fixed point of {} bits"),
    )
    enough = [
        words.format(bits) + " (the narrowest tried)" * (bits == family.widths[0])
        for family, words in kinds
        if (bits := bits_needed(results_of(study, role), family))
    ]
    if enough:
        sentence = f"Every scenario passes, from one start, in {listed(enough, 'or')}."
        yield "Bits", "bits", f"{sentence} Leave a margin: other flights may need more."


def _narrowest(study: Study, role: str, names: list[str], passing: dict[str, Variant]) -> str:
    first, bits = names[0], FORMATS[names[0]].bits
    types = listed(_named(name, passing[name]) for name in names)
    words = f"For those who design hardware, the narrowest that {'pass' if names[1:] else 'passes'}"
    words += f", at {bits} bits, {'are' if names[1:] else 'is'} {types}."
    if first == next(iter(passing)):
        return words
    drift = _worst(results_of(study, role), first, passing[first])
    words += f" {first} drifts by up to {length(drift)}."
    if not (limits := study.ranges[role].get(first)):
        return f"{words} That holds for these flights only: a full study finds the range."
    return f"{words} {range_sentence(limits)}"


def part_drifts(study: Study) -> dict[str, dict[str, tuple[float, bool]]]:
    """For each type and each part that was flown alone in it: the worst drift, and the verdict."""
    found: dict[str, dict[str, tuple[float, bool]]] = {}
    for scalar in study.plan.scalars:
        for part in ONE_PART:
            results = (r.scalars[scalar].flights for r in results_of(study, "stack"))
            if flights := [own[part] for own in results if part in own]:
                verdict = max(x.worst_start for x in flights), all(x.passes for x in flights)
                found.setdefault(scalar, {})[part] = verdict
    return found


def parts_sentence(study: Study) -> str:
    """Of the type in which the parts drift most."""
    if not (by_type := part_drifts(study)):
        return ""
    scalar = max(by_type, key=lambda name: max(by_type[name].values()))
    (first, (most, _)), *others = sorted(by_type[scalar].items(), key=lambda item: -item[1][0])
    rest = listed(f"{length(drift)} for the {part}" for part, (drift, _) in others)
    amount = f"drifts {length(most)}" if most < float("inf") else "cannot fly every scenario"
    words = f"The {first} needs the bits most. With only it in {scalar}, the vehicle {amount}. "
    words += f"The same trial gives {rest}."
    return words.replace("rate_loop", "rate loop")
