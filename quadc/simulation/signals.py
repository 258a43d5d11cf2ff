"""The signals of a simulation: who writes each, and where it lies."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.binding.records import Memory
from quadc.files import limits
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown, suggestion
from quadc.trace.about import Signal


@dataclass(frozen=True)
class Wire:
    """A published signal. `observed_by` is the plant that works it out only on demand, if any.

    The word at `stamp` changes whenever the signal is written. By default that is the time.
    A `picture` is made when it is read. It has no place, and only Python can read it.
    """

    name: str
    signal: Signal
    place: int
    writer: str
    observed_by: int | None = None
    stamp: int = 0
    picture: Callable[[], Any] | None = None

    @property
    def where(self) -> slice:
        return slice(self.place, self.place + self.signal.size)

    def checked(self, values: Any, finite: bool = False) -> Floats:
        """Values that fit. One number stands for them all."""
        given = arguments.numbers_of_any_shape(self.name, values)
        if given.ndim == 0:
            given = np.full(self.signal.size, given)
        return arguments.array(self.name, given, (self.signal.size,), finite=finite)


class Wires(dict[str, Wire]):
    """Every signal by its full name, in the order of publication."""

    def __init__(self) -> None:
        self._groups: dict[str, str] = {}
        self._short: dict[str, dict[str, Wire]] = {}  # by the first word and its slash
        self._numbers = 0

    def publish(self, wire: Wire) -> Wire:
        """Add a signal. A name cannot be both a signal and the start of others, as in HDF5."""
        name, parts = wire.name, wire.name.split("/")
        if name in self:
            raise InputError(
                f"'{name}' has two writers: {self[name].writer}, and {wire.writer}. "
                "Remove one, or give it another name or signal."
            )
        groups = ["/".join(parts[:end]) for end in range(1, len(parts))]
        clashes = [group for group in groups if group in self] or [self._groups.get(name, "")]
        if parts[0] == "about" or clashes[0]:
            raise InputError(
                f"'{name}' clashes with '{clashes[0] or 'about'}'. Choose another name."
            )
        self._numbers += wire.signal.size
        if self._numbers > limits.COLUMNS:
            raise InputError(f"with '{name}', the signals hold over {limits.COLUMNS:,} numbers")
        self._groups.update(dict.fromkeys(groups, name))
        self.reroute(wire)
        return wire

    def reroute(self, wire: Wire) -> None:
        """Readers of its name get this wire from now on."""
        first, _, rest = wire.name.partition("/")
        self[wire.name] = self._short.setdefault(f"{first}/", {})[rest] = wire

    def seen_from(self, prefix: str) -> Mapping[str, Wire]:
        """A vehicle's components know its signals by their short names too."""
        return ChainMap(self._short[prefix], self) if prefix else self


def unpublished(name: object, known: Iterable[str]) -> str:
    """What to say of a name that is no signal."""
    return f"nothing publishes the signal {shown(name)}. {suggestion(name, known)}"


class Signals(Mapping[str, Any]):
    """The present value of each signal: a float, or a copy of its array."""

    def __init__(
        self, memory: Memory, wires: Mapping[str, Wire], refresh: Callable[[], None] | None = None
    ) -> None:
        self._words, self._wires, self._refresh = memory.words, wires, refresh
        self._places = {
            name: wire.where if wire.signal.components else wire.place
            for name, wire in wires.items()
            if not wire.picture
        }

    def __getitem__(self, name: str) -> Any:
        if (where := self._places.get(name)) is None:
            if (wire := self._wires.get(name)) and wire.picture:
                return wire.picture()
            raise KeyError(f"no signal {shown(name)} here. {suggestion(name, self._wires)}")
        if self._refresh:
            self._refresh()
        return self._words[where].copy() if isinstance(where, slice) else self._words.item(where)

    def __contains__(self, name: object) -> bool:
        return name in self._wires

    def __iter__(self) -> Iterator[str]:
        return iter(self._wires)

    def __len__(self) -> int:
        return len(self._wires)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a dict of the present values, which later steps leave alone."""
        return dict, (dict(self),)

    def __repr__(self) -> str:
        return f"Signals({', '.join(self)})"
