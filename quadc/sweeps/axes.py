"""What a sweep varies, as the command line writes it."""

import math
import re
import zlib
from typing import Any

import numpy as np

from quadc.files import limits
from quadc.files.commas import SplitList
from quadc.files.document import parse_document
from quadc.support.errors import InputError, shown

_NUMBER = r"\s*([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)\s*"


def grid_axis(text: str) -> tuple[str, list[Any]]:
    """`KEY=A,B,C`, or `KEY=FIRST:LAST:COUNT`."""
    key, given = _split("--vary", text, example := "mass=0.8,1,1.2 or mass=0.8:1.2:5")
    if spaced := re.fullmatch(rf"{_NUMBER}:{_NUMBER}(?::(.*))?", given):
        count = (spaced[3] or "").strip()
        if not (re.fullmatch("[0-9]{1,9}", count) and 2 <= int(count) <= limits.RUNS):
            raise InputError(
                f"--vary {text:.100}: write FIRST:LAST:COUNT, with a count of 2 to {limits.RUNS:,}"
            )
        return key, _rounded(np.linspace(*_finite(text, spaced[1], spaced[2]), int(count)))
    lists = parse_document(f"values: [{given}]", f"--vary {key:.60}").data
    if len(lists) > 1 or not (values := _typed(lists["values"])):
        raise InputError(f"--vary takes a key and values, as in {example}; got {shown(text)}")
    if isinstance(values, SplitList):
        raise values.error()
    seen = set()
    for value in values:
        if (written := value if isinstance(value, int | float) else repr(value)) in seen:
            raise InputError(f"--vary {key:.60} has {shown(value)} twice")
        seen.add(written)
    return key, values


def drawn_axis(text: str, samples: int, seed: int) -> tuple[str, list[float]]:
    """`KEY=LOW:HIGH` is uniform, and `KEY=MEAN+-SD` normal. More samples extend fewer."""
    key, given = _split("--draw", text, example := "mass=0.8:1.2 or mass=1+-0.1")
    if not (match := re.fullmatch(rf"{_NUMBER}(:|\+-|±){_NUMBER}", given)):
        raise InputError(f"--draw takes a range, as in {example}; got {shown(text)}")
    first, second = _finite(text, match[1], match[3])
    if second < (first if match[2] == ":" else 0):
        raise InputError(
            f"--draw {text:.100}: a range must rise, and a deviation cannot be negative"
        )
    rng = np.random.default_rng([seed, zlib.crc32(key.encode())])
    return key, _rounded((rng.uniform if match[2] == ":" else rng.normal)(first, second, samples))


def _split(option: str, text: str, example: str) -> tuple[str, str]:
    key, _, values = (part.strip() for part in text.partition("="))
    if not key or not values.strip(","):
        raise InputError(f"{option} takes a key and values, as in {example}; got {shown(text)}")
    return key, values


def _finite(text: str, first: str, second: str) -> tuple[float, float]:
    if not math.isfinite(float(first) - float(second)):
        raise InputError(f"{shown(text)} has too large a number")
    return float(first) + 0.0, float(second) + 0.0  # so that -0 is 0


def _rounded(values: Any) -> list[float]:
    """So that the table holds 0.9, and not 0.9000000000000001."""
    return [float(f"{value:.12g}") for value in values]


def _typed(value: Any) -> Any:
    if isinstance(value, list):
        items = list(map(_typed, value))
        return value.holding(items) if isinstance(value, SplitList) else items
    if isinstance(value, dict):
        return {key: _typed(each) for key, each in value.items()}
    if isinstance(value, str) and re.fullmatch(_NUMBER, value) and math.isfinite(float(value)):
        return int(value) if re.fullmatch("[+-]?[0-9]{1,30}", value) else float(value)
    return {"true": True, "false": False}.get(value, value)
