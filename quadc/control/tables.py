"""The lists of `core/control/fields.h`, and words for what the stack reports."""

from collections.abc import Sequence
from itertools import accumulate

from quadc.binding.fields import TABLES, Sized

SETTINGS = {field.name: field for field in TABLES["rate_settings"] + TABLES["cascade_settings"]}
STATES = tuple(field.meaning for field in TABLES["states"])
SOURCES = tuple(field.meaning for field in TABLES["sources"])
CAUSES = TABLES["causes"]
STATUS = tuple(field.name for field in TABLES["status"])

# What may be asked for, and the state that it leads to.
REQUESTS = {
    {"disarmed": "disarm", "armed": "arm", "tracking": "track"}.get(state, state): number
    for number, state in enumerate(STATES)
    if state != "failsafe"
}


def slices_of(table: Sequence[Sized]) -> dict[str, slice]:
    """Where each field lies in a flat array."""
    ends = accumulate(field.size for field in table)
    return {
        field.name: slice(end - field.size, end) for field, end in zip(table, ends, strict=True)
    }


INPUTS, OUTPUTS = slices_of(TABLES["inputs"]), slices_of(TABLES["outputs"])
INPUT_COUNT, OUTPUT_COUNT = (sum(f.size for f in TABLES[name]) for name in ("inputs", "outputs"))


def refusal_text(request: int, state: int, refusal: int) -> str:
    asked = next(name for name, number in REQUESTS.items() if number == request)
    return (
        f"'{asked}' is refused in the state {STATES[state]}: {TABLES['refusals'][refusal].meaning}"
    )


def source_names(sources: int) -> tuple[str, ...]:
    """A stack that never had a position has lost each of its sources at once."""
    names = tuple(name for bit, name in enumerate(SOURCES) if sources >> bit & 1)
    return ("position",) if {"gps", "mocap", "state"} <= set(names) else names


def fault_names(cause: int, faults: int) -> tuple[str, ...]:
    """The sources whose loss caused a failsafe, or else the cause's own name."""
    return source_names(faults) or (CAUSES[cause].name.lower(),) * bool(cause)


def cause_text(cause: int, faults: int) -> str:
    return CAUSES[cause].meaning or f"lost {' and '.join(source_names(faults))}"
