"""Values as C source."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from quadc.binding._native import find_engine
from quadc.binding.fields import Sized
from quadc.support.arguments import Bits


def number(value: float, scalar: str) -> str:
    """A hexadecimal literal, which every compiler reads as the same bits."""
    digits, exponent = float(np.float32(value) if scalar == "float32" else value).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' if scalar == 'float32' else ''}"


def stored(bits: Bits, scalar: str) -> list[str]:
    """A literal for each pattern: the pattern itself, unless C has the type."""
    engine = find_engine(scalar)
    if engine.is_software:
        return [f"0x{pattern:0{2 * engine.bits_type.itemsize}x}u" for pattern in bits.tolist()]
    return [number(value, scalar) for value in engine.widen(bits)]


def braced(items: Iterable[str]) -> str:
    """An initialiser list."""
    return "{" + ", ".join(items) + "}"


def numbers(values: Iterable[float], scalar: str) -> str:
    """An initialiser for an array."""
    return braced(number(value, scalar) for value in values)


def string(text: str) -> str:
    """A string literal that is plain ASCII and can end no comment, line or trigraph."""
    safe = set(b" -_.,:+()") | {byte for byte in range(128) if chr(byte).isalnum()}
    return '"' + "".join(chr(b) if b in safe else f"\\{b:03o}" for b in text.encode()) + '"'


def members(fields: Sequence[Sized], values: Iterator[str]) -> list[str]:
    """Commented lines that initialise a struct's members, taking literals from `values`."""
    lines = []
    for field in fields:
        items = [next(values) for _ in range(field.size)]
        if field.size == 9:
            items = [braced(items[row : row + 3]) for row in (0, 3, 6)]
        lines += commented(braced(items) if field.size > 1 else items[0], field.name)
    return lines


def commented(initialiser: str, comment: str) -> list[str]:
    """Lines that hold an initialiser and say what it is."""
    return textwrap.wrap(f"/* {comment} */ {initialiser},", 92, subsequent_indent="    ")
