"""Checks on what callers pass. Each returns the value in the form that the core takes."""

import math
import numbers
import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from quadc.support.errors import InputError, shown, suggestion

Floats = np.ndarray[Any, np.dtype[np.float64]]
Booleans = np.ndarray[Any, np.dtype[np.bool_]]
Rows = np.ndarray[Any, np.dtype[np.intp]]
Bits = np.ndarray[Any, np.dtype[Any]]

MAX_STEPS = 2**53

T = TypeVar("T")


Progress = Callable[[str, int, int], None]


def number(name: str, value: Any) -> float:
    """A finite real number."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InputError(f"{name} must be a number, got {shown(value)}")
    try:
        result = float(value)
    except OverflowError:
        result = math.inf
    if not math.isfinite(result):
        raise InputError(f"{name} must be finite, got {shown(value)}")
    return result


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """An integer from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{name} must be an integer, got {shown(value)}")
    if not low <= int(value) <= high:
        raise InputError(f"{name} must be from {low} to {high}, got {shown(int(value))}")
    return int(value)


def flag(name: str, value: object) -> bool:
    """True or False, and nothing that merely looks like one."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, got {shown(value)}")
    return bool(value)


def choice(name: str, value: object, known: Collection[str]) -> str:
    """One of the known words."""
    if not isinstance(value, str):
        raise InputError(f"{name} must be one of {', '.join(known)}; got {shown(value)}")
    if value not in known:
        raise InputError(f"unknown {name} {shown(value)}. {suggestion(value, known)}")
    return str(value)


def instance(name: str, value: object, kind: type[T], advice: str = "") -> T:
    """An object of one of quadc's classes."""
    if not isinstance(value, kind):
        message = f"{name} must be a quadc.{kind.__name__}, got {shown(value)}. {advice}"
        raise InputError(message.strip())
    return value


def progress(given: Progress | None) -> Progress:
    """A function of (what is being done, parts done, parts in all), which may do nothing."""
    if given is not None and not callable(given):
        raise InputError(f"progress must be a function, got {shown(given)}")
    return given or (lambda what, done, total: None)


def file_name(name: str, given: Any, *endings: str) -> Path | None:
    if given is None:
        return None
    if not isinstance(given, str | os.PathLike) or "\0" in str(given):
        raise InputError(f"{name} must be a file name, got {shown(given)}")
    if endings and Path(given).suffix.lower() not in endings:
        raise InputError(f"{name} must end in {' or '.join(endings)}, got {shown(str(given))}")
    return Path(given)


def time_step(value: Any, longest: float, vehicle_name: str, why: str = "") -> float:
    """A dt that the step can take. `why` is a sentence on what sets the `longest`."""
    dt = number("dt", value)
    if 0 < dt <= longest:
        return dt
    limit = longest if float(f"{longest:g}") <= longest else longest * 0.99999  # never rounded up
    message = f"dt must be in (0, {limit:g}] s for {vehicle_name}, got {dt!r}."
    if dt >= 0.1 and dt / 1000 <= longest:
        message += " Was it given in milliseconds?"
    elif dt > 0:
        message += f"{why} Take more, shorter steps."
    raise InputError(message)


def numbers_of_any_shape(name: str, value: Any) -> Floats:
    """A contiguous float64 array."""
    try:
        given = np.asarray(value)
    except (ValueError, TypeError):
        raise InputError(f"{name} must be an array of numbers, got {shown(value)}") from None
    may_be_masked = isinstance(value, np.ndarray) and given is not value  # np.ma is slow to import
    if given.dtype.kind not in "fiu" or (may_be_masked and np.ma.is_masked(value)):
        raise InputError(f"{name} must hold only real numbers, got {shown(value)}")
    with np.errstate(over="ignore", invalid="ignore"):
        return np.require(given, np.float64, ("C", "A"))


def array(
    name: str, value: Any, shape: tuple[int | None, ...], *, finite: bool = True, hint: str = ""
) -> Floats:
    """A contiguous float64 array of this shape, in which None stands for any length."""
    result = numbers_of_any_shape(name, value)
    if result.ndim != len(shape) or any(
        wanted not in (None, found) for wanted, found in zip(shape, result.shape, strict=True)
    ):
        wanted = _described(shape) + (f" ({hint})" if hint else "")
        raise InputError(f"{name} must be {wanted}, got {_described(result.shape)}")
    if finite and not np.isfinite(result).all():
        index = tuple(np.argwhere(~np.isfinite(result))[0].tolist())
        place = str(list(index)) if index else ""
        raise InputError(f"{name} must be finite, but {name}{place} is {result[index]}")
    return result


def booleans(name: str, value: Any, count: int) -> Booleans:
    """Exactly `count` of True or False. Indices are refused, since [0, 1] could be either."""
    try:
        given = np.asarray(value)
    except (ValueError, TypeError):
        given = np.asarray(None)
    if given.dtype != np.bool_ or given.shape != (count,):
        found = f"{given.dtype} values of shape {given.shape}"
        raise InputError(f"{name} must be {count} booleans, one a vehicle, got {found}")
    return given


def _described(shape: tuple[int | None, ...]) -> str:
    if len(shape) == 0:
        return "a single number"
    if len(shape) == 1 and shape[0] is not None:
        return "a list of 1 number" if shape[0] == 1 else f"{shape[0]} numbers"
    return f"an array of shape ({', '.join('n' if size is None else str(size) for size in shape)})"
