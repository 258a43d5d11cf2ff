"""YAML text as dicts, lists and text, with the line of each value.

Scalars stay text, and the schema decides what each means. YAML's own guesses would make `1e5` a
string, `010` eight, `1:30` ninety and a vehicle named `no` false.
"""

import re
from contextlib import suppress
from itertools import pairwise
from typing import Any

import yaml

from quadc.files import limits
from quadc.files.commas import SplitList
from quadc.support.errors import InputError, shown

Key = tuple[str | int, ...]

_LONG_TEXT = 20_000  # characters
_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_WHOLE_PART = re.compile(r"[+\-\u2212\u2013]?[0-9]+")
_FRACTION = re.compile(r"[0-9]+([eE][+-]?[0-9]+)?")
_PASTED_SPACES = dict.fromkeys(map(ord, "\xa0\u2007\u2009\u202f"), " ") | {0x200B: None}


def parse_mapping(text: str, source: str) -> tuple[dict[str, Any], dict[Key, int]]:
    """The top-level mapping, and each value's line. `source` begins each message."""
    text = _without_stray_whitespace(text)
    try:
        nodes = _documents(text, source)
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


def _documents(text: str, source: str) -> list[Any]:
    """libyaml is five times as fast, and PyYAML's own parser says better what is wrong."""
    if len(text) > _LONG_TEXT and yaml.__with_libyaml__:
        with suppress(yaml.YAMLError, UnicodeError):
            return _Composer(yaml.CBaseLoader(text), source).documents()
    return _Composer(yaml.BaseLoader(text), source).documents()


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


class _Composer(yaml.composer.Composer, yaml.resolver.Resolver):
    """Stops at a limit, without parsing the rest."""

    def __init__(self, parser: Any, source: str) -> None:
        yaml.composer.Composer.__init__(self)
        yaml.resolver.Resolver.__init__(self)
        self.parser, self.check_event = parser, parser.check_event
        self.get_event, self.peek_event = parser.get_event, parser.peek_event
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
            mark = self.parser.get_mark() if isinstance(self.parser, yaml.BaseLoader) else None
            raise yaml.MarkedYAMLError(None, None, "a code is out of range", mark) from None
        return [node for node in nodes if node.tag != _NULL]

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        line = self.peek_event().start_mark.line
        self.tally.add(line, self.depth, is_key=parent is not None and index is None)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _is_cramped(before: yaml.Node, after: yaml.Node) -> bool:
    """Whether these are texts with no quotes, and with a comma alone between them."""
    are_plain = all(isinstance(n, yaml.ScalarNode) and not n.style for n in (before, after))
    return (
        are_plain
        and after.start_mark.index == before.end_mark.index + 1
        and (after.start_mark.line == before.end_mark.line)
    )


def _could_be_one_number(before: yaml.Node, after: yaml.Node) -> bool:
    return _is_cramped(before, after) and bool(
        _WHOLE_PART.fullmatch(before.value) and _FRACTION.fullmatch(after.value)
    )


def _is_left_out(node: yaml.Node) -> bool:
    return node.tag == _NULL and not node.value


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
            return self.read_list(node, key, depth + 1)
        return None if node.tag == _NULL else node.value

    def read_list(self, node: yaml.SequenceNode, key: Key, depth: int) -> list[Any]:
        for index, item in enumerate(node.value):
            self.lines[(*key, index)] = item.start_mark.line + 1
        items = [self.read(item, (*key, index), depth) for index, item in enumerate(node.value)]

        joined, written, is_mixed, is_open = items[:1], items[:1], False, True
        for (before, item), value in zip(pairwise(node.value), items[1:], strict=True):
            is_cramped = _is_cramped(before, item)
            if is_cramped and re.match(r"0\d", item.value):  # `[0,01, 0]` has no other reading
                raise self.decimal_comma(before, item)
            is_mixed |= item.start_mark.index != before.end_mark.index + 1
            written += ["," if is_cramped else ", ", value]
            if is_open and _could_be_one_number(before, item):
                joined[-1], is_open = f"{joined[-1]}.{value}", False
            else:
                joined.append(value)
                is_open = True
        if not is_mixed or len(joined) == len(items):
            return items
        text = "".join(part if isinstance(part, str) else "..." for part in written)
        return SplitList(items, joined, f"[{text}]", f"{self.source}:{node.start_mark.line + 1}")

    def check_for_split_entries(self, node: yaml.MappingNode) -> None:
        """Of `{mass: 1,5}` and `{0,5: up}`, YAML would make a number a key with no value."""
        for (first, before), (name, value) in pairwise(node.value):
            if _is_left_out(value) and _is_cramped(before, name):
                if re.search(r"\d$", before.value) and re.match(r"\d", name.value):
                    raise self.decimal_comma(before, name)
            elif _is_left_out(before) and _could_be_one_number(first, name):
                raise self.decimal_comma(first, name)

    def decimal_comma(self, before: yaml.Node, after: yaml.Node) -> InputError:
        number = shown(f"{before.value},{after.value}")
        return self.fail(after, f"{number} has a decimal comma. Write numbers with a point.")

    def read_mapping(self, node: yaml.MappingNode, key: Key, depth: int) -> dict[str, Any]:
        self.check_for_split_entries(node)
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
