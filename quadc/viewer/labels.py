"""Short names and colours that tell traces and lines apart."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from quadc.trace import Trace
from quadc.viewer.scenario import stack_types

# Each is legible on white and on near-black.
AXIS_COLOURS = ("#e5484d", "#2f9e5b", "#3b82f6")
_COLOURS = ("#0e9aa7", "#e07b00", "#9a5fe0", "#d9489b", "#8a9420", *reversed(AXIS_COLOURS))
_AMBER, _RED = "#a86400", "#d1342f"
EVENT_COLOURS = {"envelope": _AMBER, "guard": _AMBER, "crash": _RED, "divergence": _RED}
EVENT_COLOURS |= {"refusal": _AMBER, "failsafe": _RED, "battery": _AMBER, "stall": _AMBER}
EVENT_COLOURS |= {"fault": _AMBER, "health": _AMBER}
PLAIN_EVENT_COLOUR = "#667085"


def colour(index: int) -> str:
    """The colour of a flight, or of a rotor."""
    return _COLOURS[index % len(_COLOURS)]


def one_line(text: object, longest: int = 80) -> str:
    """A user's text, cut short and with nothing unprintable."""
    whole = str(text)
    cut = whole if len(whole) <= longest else whole[: longest - 1] + "…"
    return "".join(letter if letter.isprintable() else " " for letter in cut)


def shortened(label: str, longest: int = 48) -> str:
    """A long label loses its middle, since names of a set mostly differ at one end."""
    half = longest // 2
    return one_line(label if len(label) <= longest else f"{label[: half - 1]}…{label[-half:]}")


def trace_labels(traces: Sequence[Trace], files: Sequence[Path] = ()) -> list[str]:
    """The first of these in which all differ: number type, file, name, seed, place in the list."""
    choices = (
        _number_types(traces),
        [file.name for file in files],
        [str(file) for file in files],
        [trace.about["name"] for trace in traces],
        [f"seed {seed}" for trace in traces if (seed := trace.about["seed"]) is not None],
        [f"trace {index + 1}" for index in range(len(traces))],
    )
    return next(labels for labels in choices if all(labels) and len(set(labels)) == len(traces))


def _number_types(traces: Sequence[Trace]) -> list[str]:
    """The models', or the flight stacks' if only those differ, or both."""
    entries = [trace.about["vehicles"] for trace in traces]
    has_default = any(
        entry["scalar"] == "float32" and entry["compensated"] is None
        for vehicles in entries
        for entry in vehicles
    )
    models = [
        ", ".join(dict.fromkeys(_model_type(entry, has_default) for entry in vehicles))
        for vehicles in entries
    ]
    stacks = [", ".join(dict.fromkeys(stack_types(trace))) for trace in traces]
    if len(set(stacks) - {""}) < 2:
        return models
    if len(set(models)) == 1:
        return [f"stack {stack}" if stack else "no stack" for stack in stacks]
    return [
        f"{model}, stack {stack}" if stack else model
        for model, stack in zip(models, stacks, strict=True)
    ]


def _model_type(entry: dict[str, Any], has_default: bool) -> str:
    """By default float32 carries its position's remainder, so a plain one beside it says so."""
    is_plain = has_default and entry["scalar"] == "float32" and entry["compensated"] is False
    words = " unscaled" * (not entry["scaled"]) + " compensated" * bool(entry["compensated"])
    return f"{entry['scalar']}{words}{' plain' * is_plain}"
