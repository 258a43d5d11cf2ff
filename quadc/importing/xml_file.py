"""An XML file as elements that know where they were written. No entity is expanded."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from quadc.files.schema import to_number
from quadc.files.text import read_text
from quadc.support.errors import InputError, counted, shown

_JINJA = "it is a Jinja template. Render it, and import the result."
_XACRO = "it has xacro macros. Expand them with 'xacro FILE > model.urdf', and import that."


class Node(Element):
    """In these methods, `key` is a child's tag, `@name` for an attribute, or `.` for the text."""

    path: Path
    line: int

    def error(self, message: str) -> InputError:
        return InputError(f"{self.path}:{self.line}: {message}")

    def children(self, path: str) -> list["Node"]:
        return [node for node in self.iterfind(path) if isinstance(node, Node)]

    def child(self, tag: str) -> "Node":
        """An empty one if there is none."""
        if found := self.children(tag):
            return found[0]
        empty = Node(tag)
        empty.path, empty.line = self.path, self.line
        return empty

    def word(self, key: str, default: str | None = None) -> str:
        """It is required unless it has a default."""
        text = (self.get(key[1:]) if key[0] == "@" else self.findtext(key)) or ""
        if not text.strip() and default is None:
            raise self.error(f"{self._label(key)} is missing or empty")
        return text.strip() or default or ""

    def flag(self, key: str, default: bool = False) -> bool:
        word = self.word(key, str(default)).lower()
        if word not in ("true", "false", "1", "0"):
            raise self.bad(key, "must be true or false")
        return word in ("true", "1")

    def numbers(self, key: str, count: int, default: Sequence[float] = ()) -> list[float]:
        words = self.word(key, "" if default else None).split()
        if "{{" in "".join(words):
            raise self.error(f"{self._label(key)} has no value yet: {_JINJA}")
        try:
            values = [to_number(word) for word in words] or list(default)
        except ValueError as error:
            raise self.bad(key, str(error)) from None
        if len(values) != count:
            raise self.bad(key, f"must be {counted(count, 'number')}")
        return values

    def number(self, key: str, default: float | None = None) -> float:
        return self.numbers(key, 1, () if default is None else [default])[0]

    def amount(self, key: str, default: float | None = None, *, or_zero: bool = False) -> float:
        """A number above 0."""
        value = self.number(key, default)
        if value < 0 or not (value or or_zero):
            raise self.bad(key, "must be 0 or more" if or_zero else "must be above 0")
        return value

    def bad(self, key: str, rule: str) -> InputError:
        holder = self if key[0] == "@" else self.child(key)
        return holder.error(f"{self._label(key)} {rule}, got {shown(self.word(key, ''))}")

    def _label(self, key: str) -> str:
        if key[0] == "@":
            return f"'{key[1:]}' of <{self.tag}>"
        return f"<{self.tag}>" if key == "." else f"<{key}> of <{self.tag}>"


def read_xml(path: Path) -> Node:
    """Prefixes such as `gz:` stay in the tags, since Gazebo's files seldom declare them."""
    text, parser = read_text(path), expat.ParserCreate()
    if "{%" in text:
        raise InputError(f"{path}: {_JINJA}")

    def located(tag: str, attributes: dict[str, str]) -> Node:
        node = Node(tag, attributes)
        node.path, node.line = path, parser.CurrentLineNumber
        if tag.startswith("xacro:"):
            raise node.error(_XACRO)
        return node

    def refuse_entities(*_: object) -> None:
        line = parser.CurrentLineNumber
        raise InputError(f"{path}:{line}: remove the <!DOCTYPE>, since quadc expands no entities")

    builder = TreeBuilder(element_factory=located)
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, refuse_entities
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        raise InputError(f"{path}:{error.lineno}: is not valid XML: {reason}") from None
    root = builder.close()
    assert isinstance(root, Node)
    return root
