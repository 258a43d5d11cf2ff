"""Lists that a decimal comma may have split, as YAML makes four numbers of `[1,5, 0, 2]`.

Only the schema knows whether the shorter list would do as well, so the reader just marks them.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from quadc.support.errors import InputError, shown

ADVICE = "Write numbers with a point, and put a space after each comma of a list."


class AmbiguousListError(InputError):
    """Its message begins with the file and the line."""


class SplitList(list[Any]):
    """A list with a space after some commas, and with others that could be within a number.

    `joined` is the shortest reading of it, and `place` the file and the line.
    """

    def __init__(self, items: Iterable[Any], joined: list[Any], written: str, place: str) -> None:
        super().__init__(items)
        self.joined, self.written, self.place = joined, written, place

    def holding(self, items: Iterable[Any]) -> "SplitList":
        """The same list, with its items converted."""
        return SplitList(items, self.joined, self.written, self.place)

    def error(self) -> AmbiguousListError:
        return AmbiguousListError(
            f"{self.place}: {shown(self.written)} is ambiguous: only some of its commas have a "
            f"space after them, so it could be {len(self)} values or have a decimal comma. {ADVICE}"
        )


def check_one_reading(rows: Sequence[Any]) -> None:
    """For rows that must all have one length, where a shorter one would do too."""
    if rows and all(isinstance(row, SplitList) for row in rows):
        raise rows[0].error()


def split_lists(value: Any) -> Iterator[SplitList]:
    """Those within a value, at any depth."""
    if isinstance(value, SplitList):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from split_lists(item)


def with_decimal_commas(value: Any) -> Any:
    """The value, with each split list in its shortest reading."""
    if isinstance(value, dict):
        return {key: with_decimal_commas(item) for key, item in value.items()}
    if isinstance(value, SplitList):
        return value.joined
    return list(map(with_decimal_commas, value)) if isinstance(value, list) else value
