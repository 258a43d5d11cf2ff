"""Measures nested dicts and lists, without recursion."""

from collections.abc import Iterator
from typing import Any


def depth_of(data: Any) -> int:
    """How many dicts and lists hold the deepest value."""
    return sum(1 for _ in _levels(data)) - 1


def values_in(data: Any) -> int:
    """How many values there are, with each dict and list counted too."""
    return sum(map(len, _levels(data)))


def _levels(data: Any) -> Iterator[list[Any]]:
    level = [data]
    while level:
        yield level
        lists = (value for value in level if isinstance(value, list))
        dicts = (value.values() for value in level if isinstance(value, dict))
        level = [part for holder in (*lists, *dicts) for part in holder]
