"""The record of a flight."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from quadc.binding._native import State
from quadc.support import notebook
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown, suggestion
from quadc.trace.about import About
from quadc.trace.events import Event
from quadc.trace.files import read_trace, save_trace
from quadc.trace.origin import Origin

TraceSource = str | PathLike[str] | Mapping[str, Any]


class Trace(Mapping[str, Floats]):
    """Signals by name, each with one row a sample. `time` is the first."""

    _origin = Origin()

    def __init__(
        self,
        signals: Mapping[str, Floats],
        about: About | Callable[[], About],
        final_state: State | None = None,
    ) -> None:
        self._signals, self._about = dict(signals), about
        self._final_state = final_state

    @property
    def final_state(self) -> State:
        """The state at the last row, from which a flight can go on."""
        if self._final_state is None:
            raise InputError("a trace of several vehicles, or from a file, has no final_state")
        return self._final_state

    @cached_property
    def about(self) -> About:
        """The format's version, the scenario, the vehicles, their number types and the seed."""
        return self._about() if callable(self._about) else self._about

    @property
    def units(self) -> dict[str, str]:
        """Each signal's unit."""
        return {name: self.about["signals"][name]["unit"] for name in self}

    @cached_property
    def events(self) -> tuple[Event, ...]:
        """What happened, in order: exits from the envelope, a crash, and so on."""
        return tuple(Event(**event) for event in self.about["events"])

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .npz, .csv or .h5 file. It replaces only an unedited trace of quadc's."""
        save_trace({**self, "about": self.about}, self._origin, path)

    def to_dict(self) -> dict[str, Any]:
        """A copy of each signal and of `about`, which `load_trace` takes back."""
        return deepcopy({**self, "about": self.about})

    def __reduce__(self) -> tuple[Any, ...]:
        return Trace, (self._signals, self.about, self._final_state)

    def _repr_html_(self) -> str:
        return notebook.DISPLAYS["trace"](self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Trace):
            return NotImplemented
        return self.keys() == other.keys() and all(
            np.array_equal(values, other[name], equal_nan=True) for name, values in self.items()
        )

    def __getitem__(self, name: str) -> Floats:
        if name not in self._signals:
            raise KeyError(f"no signal {shown(name)}. {suggestion(name, self._signals)}")
        return self._signals[name]

    def __contains__(self, name: object) -> bool:
        return name in self._signals

    def __iter__(self) -> Iterator[str]:
        return iter(self._signals)

    def __len__(self) -> int:
        return len(self._signals)

    def __repr__(self) -> str:
        time = self["time"]
        return f"Trace({len(time)} samples to {time[-1]:g} s: {', '.join(self)})"


def load_trace(source: TraceSource) -> Trace:
    """The trace in a .npz, .csv or .h5 file, or in a dict from `Trace.to_dict`."""
    from quadc.trace.checking import checked_rows  # pydantic is slow to import

    if isinstance(source, Trace):
        return source
    if isinstance(source, Mapping):
        return Trace(*checked_rows(source, "the trace"))
    signals, about, origin = read_trace(source)
    trace = Trace(signals, about)
    trace._origin = origin
    return trace
