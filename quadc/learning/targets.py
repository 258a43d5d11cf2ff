"""What each vehicle aims for, laid out as `engine/observations.h` reads it."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from quadc.learning.tasks import Task
from quadc.learning.tasks.checking import entries, named
from quadc.support import arguments
from quadc.support.arguments import Bits
from quadc.support.errors import InputError

# Each part's first row, its shape, and the observations that read it.
_PARTS: dict[str, tuple[int, tuple[int, ...], tuple[str, ...]]] = {
    "position": (0, (3,), ()),
    "velocity": (3, (3,), ("velocity", "target_velocity")),
    "acceleration": (6, (3,), ("target_acceleration",)),
    "jerk": (9, (3,), ("target_jerk",)),
    "heading": (12, (3,), ("heading",)),
    "gates": (15, (2, 2, 3), ("gates",)),
}
_ROWS = 27


class Targets:
    """A part that the task leaves out is 0, except that the heading is east."""

    def __init__(self, task: Task, count: int, observation: Collection[str]) -> None:
        self._task, self._needs_gates = task, "gates" in observation
        self._wanted = {"position"} | {x for x in _PARTS if set(_PARTS[x][2]) & set(observation)}
        self._given: set[str] | None = None
        self.rows: Bits = np.zeros((_ROWS, count), np.float32)
        self._clear("heading")

    @property
    def position(self) -> Bits:
        return self.rows[:3].T

    def _view(self, name: str) -> Bits:
        """With the vehicles on the last axis."""
        first, shape, _ = _PARTS[name]
        return self.rows[first : first + math.prod(shape)].reshape(*shape, -1)

    def _clear(self, name: str) -> None:
        self._view(name)[:] = np.array([[name == "heading"], [0], [0]])

    def move(self, returned: Any) -> None:
        """To what `Task.target` returned."""
        given, count = entries(self._task, "target", returned), self.rows.shape[1]
        if set(given) != self._given:
            self._change_parts(given.keys())
        for name in self._wanted.intersection(given):
            value, (first, shape, _) = given[name], _PARTS[name]
            if type(value) is np.ndarray and value.shape == (count, *shape) == (count, 3):
                self.rows[first : first + 3] = value.T  # the usual case
                continue
            if type(value) is not np.ndarray or value.dtype.kind != "f":
                value = arguments.numbers_of_any_shape(self._name(name), value)
            if value.shape == shape:
                self._view(name)[:] = value[..., None]
            elif value.shape == (count, *shape):
                self._view(name)[:] = value.transpose(*range(1, value.ndim), 0)
            else:
                raise InputError(
                    f"{self._name(name)} must have the shape {shape} or {(count, *shape)}, "
                    f"got {value.shape}"
                )

    def require_finite(self) -> None:
        for name in self._wanted:
            if not np.isfinite(self._view(name)).all():
                raise InputError(f"{self._name(name)} must be finite")

    def _name(self, part: str) -> str:
        return f"{named(self._task, 'target')}'s {part}"

    def _change_parts(self, names: Collection[str]) -> None:
        method = named(self._task, "target")
        for name in names:
            arguments.choice(f"key from {method}", name, _PARTS)
        if self._needs_gates and "gates" not in names:
            raise InputError(f"'gates' cannot be observed, since {method} gives none")
        for name in (self._given or set()).difference(names):
            self._clear(name)
        self._given = {*names}
