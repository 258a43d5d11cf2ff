"""Data for a schema, which remembers where each value was written."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, is_dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from quadc.files import limits
from quadc.files.commas import SplitList
from quadc.files.text import read_text
from quadc.files.yaml_text import Key, parse_mapping
from quadc.support.errors import InputError

_LONGEST_MESSAGE = 1200  # characters, since it may quote the file


@dataclass(frozen=True)
class Document:
    """`lines` and `text` are the whole file's, and `root` is the key of `data` there."""

    data: Mapping[str, Any]
    source: str
    lines: Mapping[Key, int] = field(default_factory=dict)
    text: str = ""
    overridden: frozenset[str] = frozenset()
    root: Key = ()

    def with_overrides(self, overrides: Mapping[str, Any]) -> "Document":
        """These keys replace the file's. None removes one."""
        merged = {**self.data, **{key: _plain(value, key) for key, value in overrides.items()}}
        data = {k: v for k, v in merged.items() if not (k in overrides and v is None)}
        return replace(self, data=data, overridden=self.overridden | overrides.keys())

    def within(self, key: Key) -> "Document":
        """The mapping at `key`, as a document of its own."""
        data: Any = self.data
        for part in key:
            data = data[part]
        if self.line_of(key) is None:
            return Document(data, f"{self.source}: {key_name(key)}" if key else self.source)
        return Document(data, self.source, self.lines, self.text, root=self.root + key)

    def line_of(self, key: Key) -> int | None:
        """The line of this value, or else of the nearest one that holds it."""
        if key and key[0] in self.overridden:
            return None
        key = self.root + key
        while key and key not in self.lines:
            key = key[:-1]
        return self.lines.get(key)

    def source_line(self, key: Key) -> str:
        """What was written on that line, without its comment."""
        line = self.line_of(key)
        return "".join(self.text.split("\n")[line - 1 : line]).split(" #")[0] if line else ""

    def error(self, key: Key, message: str) -> InputError:
        """An error that says where `key` is."""
        line, message = self.line_of(key), message[:_LONGEST_MESSAGE]
        if key and key[0] in self.overridden:
            return InputError(f"override for {self.source}: {message}")
        return InputError(f"{self.source}{f':{line}' if line else ''}: {message}")


def key_name(key: Key) -> str:
    """`("rotors", 1, "axis")` is `rotors[1].axis`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")


def read_document(path: Path, source: str, bundled: Container[Path] = ()) -> Document:
    """Read a file whose top level is a mapping. `source` names it in messages."""
    return parse_document(path.read_text("utf-8") if path in bundled else read_text(path), source)


@lru_cache(maxsize=32)
def parse_document(text: str, source: str) -> Document:
    """As `read_document`, from the text."""
    data, lines = parse_mapping(text, source)
    return Document(data, source, lines, text)


def _plain(value: Any, name: str, depth: int = 1) -> Any:
    """A caller's value as the lists and numbers that a file would give."""
    if depth > limits.DEPTH:
        raise InputError(f"{name:.60} is nested more than {limits.DEPTH} deep, or holds itself")
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if is_dataclass(value) and not callable(value):
        value = {key: item for key, item in vars(value).items() if item is not None}
    if isinstance(value, list | tuple):
        items = [_plain(item, name, depth + 1) for item in value]
        return value.holding(items) if isinstance(value, SplitList) else items
    if isinstance(value, Mapping):
        return {key: _plain(item, name, depth + 1) for key, item in value.items()}
    return value
