"""Says whether two traces record the same flight, and if not, where they part."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown, suggestion
from quadc.trace.about import numbered
from quadc.trace.alignment import Sampling, align, ends_early
from quadc.trace.names import column_names
from quadc.trace.trace import Trace, TraceSource, load_trace

TOLERANCE = 1e-9


@dataclass(frozen=True)
class Difference:
    """When a signal first differs, and its largest difference where numbers can be compared."""

    signal: str
    time: float
    detail: str
    worst: float | None = None
    worst_time: float | None = None

    def __str__(self) -> str:
        return f"{self.time:.12g} s in {self.signal}: {self.detail}"


@dataclass(frozen=True)
class Comparison:
    """True if the traces are the same. `interpolated` is "a", "b" or None."""

    differences: tuple[Difference, ...]
    signals: tuple[str, ...]
    samples: int
    interpolated: str | None
    only_in_a: tuple[str, ...]
    only_in_b: tuple[str, ...]

    @property
    def same(self) -> bool:
        return not self.differences

    @property
    def first(self) -> Difference | None:
        return self.differences[0] if self.differences else None

    def __bool__(self) -> bool:
        return self.same

    def __str__(self) -> str:
        return f"First difference at {self.first}" if self.first else "The traces are the same."


def compare_traces(
    a: TraceSource,
    b: TraceSource,
    *,
    atol: float = TOLERANCE,
    rtol: float = TOLERANCE,
    signals: str | Iterable[str] | None = None,
) -> Comparison:
    """Compare the signals that two traces or files share, or those that match the patterns.

    Two numbers are the same if they are within `atol + rtol * max(|a|, |b|)`.
    """
    atol, rtol = _tolerance("atol", atol), _tolerance("rtol", rtol)
    a, b = load_trace(a), load_trace(b)
    chosen = _chosen([name for name in {**a, **b} if name != "time"], signals)
    shared = tuple(name for name in chosen if name in a and name in b)
    only_in_a, only_in_b = (tuple(n for n in chosen if n not in other) for other in (b, a))
    if not shared:
        raise InputError(
            f"the traces share no signal to compare: A has {shown(list(only_in_a))}, "
            f"and B has {shown(list(only_in_b))}"
        )

    times, in_a, in_b = align(a["time"], b["time"])
    with np.errstate(all="ignore"):
        found = [_difference(name, a, b, times, in_a, in_b, atol, rtol) for name in shared]
    differences = [*filter(None, found), *_span_differences(a["time"], b["time"], len(times))]
    differences.sort(key=lambda difference: difference.time)
    interpolated = "a" if in_a.shares is not None else "b" if in_b.shares is not None else None
    return Comparison(tuple(differences), shared, len(times), interpolated, only_in_a, only_in_b)


def _tolerance(name: str, value: float) -> float:
    if (tolerance := arguments.number(name, value)) < 0:
        raise InputError(f"{name} must be at least 0, got {tolerance:g}")
    return tolerance


def _chosen(names: list[str], patterns: str | Iterable[str] | None) -> list[str]:
    if patterns is None:
        return names
    is_several = isinstance(patterns, Iterable) and not isinstance(patterns, str)
    chosen: set[str] = set()
    for pattern in patterns if is_several else [patterns]:
        if not isinstance(pattern, str):
            raise InputError(f"signals must be names or patterns, got {shown(pattern)}")
        matches = {n for n in names if fnmatchcase(n, pattern) or fnmatchcase(n, f"{pattern}/*")}
        if not matches and pattern != "time":
            raise InputError(f"no signal matches {shown(pattern)}. {suggestion(pattern, names)}")
        chosen |= matches
    return [name for name in names if name in chosen]


def _difference(
    name: str,
    a: Trace,
    b: Trace,
    times: Floats,
    in_a: Sampling,
    in_b: Sampling,
    atol: float,
    rtol: float,
) -> Difference | None:
    if not len(times):
        return None
    parts_a, parts_b = (tuple(trace.about["signals"][name]["components"]) for trace in (a, b))
    table_a, table_b = (trace[name].reshape(len(trace[name]), -1) for trace in (a, b))
    # Components that are merely numbered match any others, in order.
    named = [parts for parts in (parts_a, parts_b) if parts != numbered(len(parts))]
    if table_a.shape[1] != table_b.shape[1] or len(set(named)) > 1:
        listed_a, listed_b = (", ".join(parts) or "one number" for parts in (parts_a, parts_b))
        return Difference(name, float(times[0]), f"has ({listed_a}) in A, and ({listed_b}) in B")

    components = named[0] if named else parts_a
    is_quaternion = components == tuple("wxyz")
    x, doubt_x = in_a.read(table_a, is_quaternion)
    y, doubt_y = in_b.read(table_b, is_quaternion)
    if is_quaternion:
        y = np.where(np.nansum(x * y, axis=1, keepdims=True) < 0, -y, y)

    finite = np.isfinite(x) & np.isfinite(y)
    errors = np.where(finite, np.abs(x - y), np.inf)
    allowed = atol + np.where(finite, rtol * np.maximum(np.abs(x), np.abs(y)), 0)
    differs = (errors > allowed + doubt_x + doubt_y) & (x != y) & ~(np.isnan(x) & np.isnan(y))
    if not differs.any():
        return None
    errors[~differs] = 0
    row, worst_row = np.argmax(differs.any(axis=1)), np.argmax(errors.max(axis=1))
    column = np.argmax(errors[row])
    heading = column_names(name, components)[column]
    detail = f"{heading} is {x[row, column]} in A, and {y[row, column]} in B"
    return Difference(name, float(times[row]), detail, float(errors.max()), float(times[worst_row]))


def _span_differences(a: Floats, b: Floats, samples: int) -> Iterator[Difference]:
    spans = f"A runs from {a[0]:.12g} to {a[-1]:.12g} s, and B from {b[0]:.12g} to {b[-1]:.12g} s"
    if not samples or ends_early(-a[::-1], -b[::-1]) or ends_early(-b[::-1], -a[::-1]):
        yield Difference("time", float(min(a[0], b[0])), spans)
    elif ends_early(a, b) or ends_early(b, a):
        yield Difference("time", float(min(a[-1], b[-1])), spans)
