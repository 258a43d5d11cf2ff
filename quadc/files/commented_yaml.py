"""Lines of a YAML file with comments, in which a user's text stays text."""

import json
import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

_WIDTH = 100
_COMMENTS_AT = 44
_PLAIN_WORD = re.compile(r"(?!(?:null|true|false|yes|no|on|off)$)[a-z][a-z0-9_]*")


def printable(text: str) -> str:
    """A user's text, on one line and with no control characters."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def comment_lines(paragraphs: Iterable[str]) -> list[str]:
    wrapper = textwrap.TextWrapper(
        _WIDTH, "# ", "#   ", break_long_words=False, break_on_hyphens=False
    )
    return [line for paragraph in paragraphs for line in wrapper.wrap(printable(paragraph))]


def remarked(line: str, remark: str) -> str:
    """With the remark, if there is one, as a comment in its column."""
    return f"{line:{_COMMENTS_AT}} # {printable(remark)}" if remark else line


def inline(value: Any) -> str:
    """On one line. Text that could mean anything else is quoted."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, str) and _PLAIN_WORD.fullmatch(value):
        return value
    if isinstance(value, str):
        return json.dumps(printable(value), ensure_ascii=False)
    return json.dumps(value).removesuffix(".0")
