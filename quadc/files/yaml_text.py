"""YAML text as dicts, lists and text, with the line of each value.

Scalars stay text, and the schema decides what each means. YAML's own guesses would make `1e5` a
string, `010` eight, `1:30` ninety and a vehicle named `no` false.
"""

import re
from itertools import pairwise
from typing import Any

import yaml

from quadc.errors import InputError, shown
from quadc.files import limits

Key = tuple[str | int, ...]

_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_PASTED_SPACES = dict.fromkeys(map(ord, "\xa0\u2007\u2009\u202f"), " ") | {0x200B: None}


def parse_mapping(text: str, source: str) -> tuple[dict[str, Any], dict[Key, int]]:
    """The top-level mapping, and each value's line. `source` begins each message."""
    text = _without_stray_whitespace(text)
    try:
        nodes = _Composer(text, source).documents()
    except yaml.YAMLError as error:
        raise _syntax_error(error, text, source) from None
    if not nodes:
        raise InputError(f"{source}: is empty")
    if len(nodes) > 1:
        line = nodes[1].start_mark.line + 1
        raise InputError(f"{source}:{line}: a second document starts here; keep one to a file")
    if not isinstance(nodes[0], yaml.MappingNode):
        raise InputError(f"{source}: expected lines of the form 'key: value'")
    reader = _NodeReader(source)
    return reader.read(nodes[0], ()), reader.lines


def _without_stray_whitespace(text: str) -> str:
    """Pasted spaces and tabs after a line's start become spaces. Indenting tabs stay an error."""
    lines = []
    for line in text.translate(_PASTED_SPACES).split("\n"):
        content = line.strip(" \t")
        indent = line[: len(line) - len(line.lstrip(" \t"))]
        is_blank = not content or content.startswith("#")
        lines.append(("" if is_blank else indent) + content.replace("\t", " "))
    return "\n".join(lines)


def _syntax_error(error: yaml.YAMLError, text: str, source: str) -> InputError:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        return InputError(f"{source}:{line}: has a control character. Is it a text file?")
    lines = text.split("\n")
    line = error.problem_mark.line + 1
    if "".join(lines[line - 1 : line]).lstrip(" ").startswith("\t"):
        return InputError(f"{source}:{line}: is indented with a tab. YAML needs spaces.")
    for number in range(min(line, len(lines)), 0, -1):
        if cramped := re.match(r"\s*(\w+)(:\S|\s*=)", lines[number - 1]):
            return InputError(
                f"{source}:{number}: write '{cramped[1]:.60}: value', colon then space"
            )
    problem = f"{error.problem!s:.200}"
    if error.context and error.context_mark:
        problem += f" ({error.context:.200} from line {error.context_mark.line + 1})"
    return InputError(f"{source}:{line}: is not valid YAML: {problem}")


class _Tally:
    """Counts values and characters, and refuses the first that is past a limit."""

    def __init__(self, source: str) -> None:
        self.source, self.values, self.characters = source, 0, 0

    def add(self, line: int, depth: int, *, is_key: bool = False, text: str = "") -> None:
        self.values += not is_key
        self.characters += len(text)
        if depth > limits.DEPTH:
            fault = f"is nested more than {limits.DEPTH} deep"
        elif self.values > limits.VALUES:
            fault = f"holds more than {limits.VALUES:,} values, with any aliases written out"
        elif self.characters > limits.CHARACTERS:
            fault = f"holds more than {limits.CHARACTERS:,} characters, with aliases written out"
        else:
            return
        raise InputError(f"{self.source}:{line + 1}: {fault}")


class _Composer(yaml.SafeLoader):
    """Stops at a limit, without parsing the rest."""

    def __init__(self, text: str, source: str) -> None:
        super().__init__(text)
        self.tally, self.depth = _Tally(source), 0

    def documents(self) -> list[Any]:
        """Those that are not empty."""
        nodes: list[Any] = []
        try:
            while self.check_node():
                nodes.append(self.get_node())
        except InputError:
            raise
        except (ValueError, OverflowError):  # as from the escape \UFFFFFFFF
            mark = self.get_mark()
            raise yaml.MarkedYAMLError(None, None, "a code is out of range", mark) from None
        return [node for node in nodes if node.tag != _NULL]

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        self.tally.add(self.line, self.depth, is_key=parent is not None and index is None)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


class _NodeReader:
    """Turns nodes into dicts, lists and text, and so writes out each alias."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.lines: dict[Key, int] = {}
        self.tally = _Tally(source)

    def fail(self, node: yaml.Node, message: str) -> InputError:
        return InputError(f"{self.source}:{node.start_mark.line + 1}: {message}")

    def read(self, node: yaml.Node, key: Key, depth: int = 0) -> Any:
        text = node.value if isinstance(node, yaml.ScalarNode) else ""
        self.tally.add(node.start_mark.line, depth, text=text)
        if isinstance(node, yaml.MappingNode):
            return self.read_mapping(node, key, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            self.check_for_split_numbers(node)
            for index, item in enumerate(node.value):
                self.lines[(*key, index)] = item.start_mark.line + 1
            return [self.read(item, (*key, i), depth + 1) for i, item in enumerate(node.value)]
        return None if node.tag == _NULL else node.value

    def check_for_split_numbers(self, node: yaml.SequenceNode) -> None:
        """`[0,01, 0]` would be three numbers."""
        for before, item in pairwise(node.value):
            is_cramped = item.start_mark.index == before.end_mark.index + 1
            are_text = isinstance(before.value, str) and isinstance(item.value, str)
            if is_cramped and are_text and re.match(r"0\d", item.value):
                number = shown(f"{before.value},{item.value}")
                raise self.fail(item, f"{number} has a decimal comma. Write numbers with a point.")

    def read_mapping(self, node: yaml.MappingNode, key: Key, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        first_lines: dict[str, int] = {}
        inherited: dict[str, Any] = {}
        for name_node, value in node.value:
            if not isinstance(name_node, yaml.ScalarNode):
                raise self.fail(name_node, "a key must be a plain word")
            name = name_node.value
            self.tally.add(name_node.start_mark.line, depth, is_key=True, text=name)
            if name in first_lines:
                earlier = first_lines[name]
                raise self.fail(name_node, f"repeated key {shown(name)}, first on line {earlier}")
            first_lines[name] = name_node.start_mark.line + 1
            if name_node.tag == _MERGE:
                inherited = self.read_merge(value, key, depth)
            else:
                own[name] = self.read(value, (*key, name), depth)
        self.lines.update({(*key, name): line for name, line in first_lines.items()})
        return inherited | own

    def read_merge(self, node: yaml.Node, key: Key, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for part in reversed(node.value) if isinstance(node, yaml.SequenceNode) else [node]:
            if not isinstance(part, yaml.MappingNode):
                raise self.fail(part, "'<<' must be given a mapping")
            merged |= self.read(part, key, depth)
        return merged
