"""Checks on a task, and on what its methods return. An error names the method."""

import copy
import inspect
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from quadc.learning.tasks.task import Task
from quadc.support import arguments
from quadc.support.arguments import Bits, Floats
from quadc.support.errors import InputError, shown, suggestion

_BODY = {
    "position": None,
    "velocity": (0, 0, 0),
    "attitude": (1, 0, 0, 0),
    "body_rates": (0, 0, 0),
}


def made_task(task: Any, keywords: Mapping[str, Any], others: Collection[str]) -> Task:
    """A task for one environment, from a class and its keywords, or as a copy of an instance.

    `others` are the environment's own keywords, which a mistyped one may have meant.
    """
    is_class = isinstance(task, type) and issubclass(task, Task)
    if not (is_class or isinstance(task, Task)):
        raise InputError(f"task must be a quadc.gym.Task or a class of one, got {shown(task)}")
    if is_class and inspect.isabstract(task):
        missing = ", ".join(sorted(task.__abstractmethods__))
        raise InputError(f"the task {task.__name__} lacks these methods: {missing}")
    taken = inspect.signature(task).parameters if is_class else {}
    if not any(each.kind is each.VAR_KEYWORD for each in taken.values()):
        for word in keywords.keys() - taken.keys():
            raise InputError(f"unknown keyword {word!r}. {suggestion(word, [*others, *taken])}")
    made: Task = task(**keywords) if is_class else copy.deepcopy(task)
    return made


def named(task: Task, method: str) -> str:
    return f"{type(task).__name__}.{method}()"


def entries(task: Task, method: str, given: Any) -> Mapping[str, Any]:
    if type(given) is not dict and not isinstance(given, Mapping):
        raise InputError(f"{named(task, method)} must return a dict, got {shown(given)}")
    return given


def drawn_starts(
    task: Task, rng: np.random.Generator, count: int, ground: Any
) -> tuple[Floats, dict[str, Bits]]:
    """The first 13 numbers of each state, and the task's memory."""
    given, method = dict(entries(task, "start", task.start(rng, count))), named(task, "start")
    if "position" not in given:
        raise InputError(f"{method} must give a 'position'")
    if "rotor_speeds" in given:
        raise InputError(f"{method} cannot give 'rotor_speeds': the rotors start in a hover")
    bodies, at = np.empty((count, 13), order="F"), 0
    for key, default in _BODY.items():
        name, width = f"{method}'s {key}", len(default or "xyz")
        value = arguments.numbers_of_any_shape(name, given.pop(key, default))
        shape = (width,) if value.ndim < 2 else (count, width)
        bodies[:, at : at + width], at = arguments.array(name, value, shape), at + width
    lengths = np.sqrt((bodies[:, 6:10] ** 2).sum(axis=1, keepdims=True))
    if np.abs(lengths - 1).max() > 1e-3:
        raise InputError(f"{method}'s attitude must be quaternions (w, x, y, z) of length 1")
    bodies[:, 6:10] /= lengths
    if (bodies[:, 2] < ground).any():
        raise InputError(
            f"{method} gave a position below the ground, at z = {bodies[:, 2].min():g}"
        )
    memory = {key: np.asarray(value) for key, value in given.items()}
    for key, value in memory.items():
        if value.shape[:1] != (count,):
            raise InputError(
                f"{method}'s {key!r} must have a row for each of the {count} episodes, got the "
                f"shape {value.shape}. A state has only {', '.join(_BODY)}."
            )
    return bodies, memory


def one_each(task: Task, method: str, given: Any, count: int, kinds: str) -> Bits:
    """`kinds` are NumPy's letters for the types that will do."""
    values = np.asarray(given)
    if values.shape != (count,) or values.dtype.kind not in kinds:
        raise InputError(
            f"{named(task, method)} must return {count} {'booleans' if kinds == 'b' else 'numbers'}"
            f", one a vehicle, got {values.dtype} values of shape {values.shape}"
        )
    return values
