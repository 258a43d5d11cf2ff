"""Lays out a simulation's memory: numbers, and the records that the core's lists describe."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np

from quadc.binding._native import RECORD_FIELDS
from quadc.support.arguments import Floats

_KINDS = {"NUMBER": "f8", "COUNT": "i8", "PLACE": "i8", "KEY": "u8", "VECTOR": ("f8", 3)}

Fields = Mapping[str, Any]


@cache
def record_type(name: str) -> np.dtype[Any]:
    """The struct `qc_<name>`."""
    return np.dtype(
        [
            (field, _KINDS[kind] if kind in _KINDS else record_type(kind.lower()))
            for kind, field in RECORD_FIELDS[name]
        ]
    )


def place_of(record: str, place: int, name: str) -> int:
    """The word of one field, in the record at `place`."""
    fields: Any = record_type(record).fields
    return place + int(fields[name][1]) // 8


class Memory:
    """Each method reserves 8-byte words and returns their place. `seal` then makes `words`.

    A field's value is read at sealing, and may be a function that gives it then. Others are 0.
    """

    words: Floats

    def __init__(self) -> None:
        self._size = 0
        self._contents: list[tuple[int, Any]] = []
        self._records: list[tuple[int, str, list[Fields]]] = []

    def zeros(self, count: int) -> int:
        self._size += count
        return self._size - count

    def numbers(self, values: Any) -> int:
        return self.raw(np.array(values, np.float64))

    def put(self, place: int, values: Any) -> None:
        """Numbers for words that are already reserved."""
        self._contents.append((place, np.array(values, np.float64)))

    def raw(self, array: np.ndarray[Any, Any]) -> int:
        """An array's bytes, whatever its type."""
        place = self.zeros(-(-array.nbytes // 8))
        self._contents.append((place, array))
        return place

    def record(self, name: str, fields: Fields) -> int:
        return self.records(name, [fields])

    def records(self, name: str, rows: Iterable[Fields]) -> int:
        listed = list(rows)
        place = self.zeros(len(listed) * record_type(name).itemsize // 8)
        self._records.append((place, name, listed))
        return place

    def seal(self) -> None:
        self.words = np.zeros(self._size)
        for place, array in self._contents:
            self.view(array.dtype, place, array.size)[:] = array.ravel()
        for place, name, rows in self._records:
            if any(rows):  # a long table of blank records is zero already
                for record, fields in zip(self.view(name, place, len(rows)), rows, strict=True):
                    _fill(record, fields)

    def view(self, kind: str | np.dtype[Any], place: int, count: int = 1) -> Any:
        """Records of this name, or values of this type, where they lie in `words`."""
        layout = record_type(kind) if isinstance(kind, str) else kind
        return np.frombuffer(self.words, layout, count, 8 * place)


def _fill(record: Any, fields: Fields) -> None:
    for name, value in fields.items():
        if isinstance(value, Mapping):
            _fill(record[name], value)
        else:
            record[name] = value() if callable(value) else value
