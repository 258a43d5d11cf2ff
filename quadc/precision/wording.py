"""Figures as a reader wants them."""

import math
from collections.abc import Iterable

from quadc.precision.analyses.drift import Drift

_LENGTH_UNITS = (("km", 1e3), ("m", 1.0), ("cm", 1e-2), ("mm", 1e-3), ("µm", 1e-6), ("nm", 1e-9))


def significant(value: float, digits: int = 2) -> str:
    """`value` to a few digits, with an exponent only where it is very large or small."""
    rounded = float(f"{value:.{digits}g}")
    if rounded == 0 or not 1e-3 <= abs(rounded) < 1e5:
        return f"{rounded:.{digits}g}"
    return f"{rounded:.{max(0, digits - 1 - math.floor(math.log10(abs(rounded))))}f}"


def length(metres: float | None) -> str:
    """A length in the unit that suits it, or a dash for one that has no value."""
    if metres is None or not math.isfinite(metres):
        return "\N{EN DASH}"
    rounded = float(f"{metres:.2g}")
    for unit, size in _LENGTH_UNITS:
        if size <= rounded < 1e6:
            return f"{significant(rounded / size)} {unit}"
    return f"{significant(metres)} m" if metres else "0"


def amount(value: float | None, unit: str) -> str:
    return length(value) if unit == "m" or value is None else f"{significant(value)} {unit}".strip()


def extent(axis: str, value: float) -> str:
    """A limit of a range, which is a round number."""
    if axis == "duration":
        return f"{value / 60:g} min" if value > 60 else f"{value:g} s"
    if axis == "speed":
        return f"{value:g} m/s"
    return f"{value / 1000:g} km" if value >= 1000 else f"{value:g} m"


def size(count: int | None) -> str:
    """Of memory."""
    assert count is not None
    return f"{count:,} bytes" if count < 2048 else f"{significant(count / 1024, 3)} KB"


def percent(share: float) -> str:
    return f"{significant(100 * share)} %"


def rounding(error: float) -> str:
    """What rounding did to a constant, from its relative error."""
    if not math.isfinite(error):
        return "overflows"
    return f"{percent(abs(error))} {'high' if error > 0 else 'low'}" if error else "exact"


def worst_drift(flight: Drift) -> str:
    """A flight's result for a table."""
    if flight.refusal:
        return "out of range"
    if flight.diverged_at is not None:
        return f"diverges at {flight.diverged_at:g} s"
    is_shown = flight.flaw and not flight.is_lucky
    return length(flight.worst_position_drift) + (f" ({flight.flaw})" if is_shown else "")


def spread(flight: Drift) -> str:
    """The least and the greatest drift over the starts."""
    low, high = min(flight.ensemble), max(flight.ensemble)
    if len(flight.ensemble) < 2 or math.isinf(low):
        return length(None)
    ends = length(low), length(high) if math.isfinite(high) else "divergence"
    return " to ".join(dict.fromkeys(ends))


def listed(words: Iterable[str], last: str = "and") -> str:
    """`a, b and c`."""
    *most, final = words
    return f" {last} ".join(filter(None, [", ".join(most), final]))


def share_of(part: int, whole: int) -> str:
    """`all 6 scenarios`, `2 of 6 scenarios`, and so on."""
    if whole == 1:
        return "the scenario"
    if part == whole:
        return "both scenarios" if whole == 2 else f"all {whole} scenarios"
    return f"{part} of {whole} scenarios"


def stalls(counts: dict[str, tuple[int, int]]) -> str:
    """Entries of the state with the same counts are named together."""
    names: dict[tuple[int, int], list[str]] = {}
    for name, (stalled, due) in counts.items():
        if stalled:
            names.setdefault((stalled, due), []).append(name)
    rotors = [name for name in counts if name.startswith("rotor_speeds")]
    for alike in names.values():
        if rotors and set(rotors) <= set(alike):
            alike[:] = [name for name in alike if name not in rotors] + ["each rotor's speed"]
    parts = [f"{listed(alike)}, {stalled:,} of {due:,}" for (stalled, due), alike in names.items()]
    return f"Stalled updates: {'; '.join(parts)}." if parts else "No update stalls."
