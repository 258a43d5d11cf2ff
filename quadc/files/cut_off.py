"""Whether the number that ends a file is whole, where no line end follows to say so.

A cut only shortens a number. One that is as long as those like it has lost nothing.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

_NUMBER = re.compile(
    r"\W?([0-9][0-9.,'\u2019\s]*?)(?:[.,]([0-9]+))?(?:e\W?([0-9]+))?", re.IGNORECASE
)
_MINUS = ("-", "\u2212")
_WORDS = ("nan", "inf", "-inf", "+inf")
_ENOUGH_DIGITS = 13  # a cut after these changes a number by under 1e-12 of itself
_TYPED_DIGITS = 6  # a number with more was computed, and may have had an exponent


class _Shape(NamedTuple):
    """How many digits a number has in each part, and in all from the first that is not 0."""

    whole: int
    fraction: int
    exponent: int
    digits: int
    value: float  # without its exponent


def _shape(cell: str) -> _Shape | None:
    if not (match := _NUMBER.fullmatch(cell)):
        return None
    whole, fraction = re.sub(r"\D", "", match[1]).lstrip("0"), match[2] or ""
    value = float(f"{'-' * cell.startswith(_MINUS)}0{whole}.{fraction}")
    digits = len((whole + fraction).lstrip("0"))
    return _Shape(len(whole), len(fraction), len(match[3] or ""), digits, value)


def is_whole(cell: str, above: Sequence[str], beside: Sequence[str]) -> bool:
    """`above` are the last cells of its column, and `beside` the other numbers of its row."""
    if set(above[-3:]) == {cell} or cell.lower() in _WORDS:
        return True
    if not (own := _shape(cell)):
        return cell in above
    column = [shape for each in above if (shape := _shape(each))]
    if own.exponent:
        return own.exponent >= ((column and column[-1].exponent) or 2)
    if own.whole == 1 and own.fraction and column and _may_lack_exponent(own, column[-1]):
        return False
    if own.fraction and own.digits >= _ENOUGH_DIGITS:
        return True

    # A column that has never changed does not show how its numbers are written.
    if len(above) > 1 and len(set(above)) == 1:
        return False
    peers = column + [shape for each in beside if len(above) < 2 and (shape := _shape(each))]
    fractions = {peer.fraction for peer in peers}
    if not own.fraction:
        is_short = any(own.whole < shape.whole or shape.exponent for shape in column)
        return not is_short and fractions <= {0}
    has_all_digits = all(own.digits >= peer.digits for peer in peers)
    if any(shape.exponent for shape in column):
        return has_all_digits
    return own.fraction >= max(fractions, default=0) or (len(fractions) > 1 and has_all_digits)


def _may_lack_exponent(own: _Shape, previous: _Shape) -> bool:
    """3.1 may be what is left of 3.1e-05: after a number far from 1, or if it is long and jumps."""
    is_jump = abs(own.value - previous.value) > abs(previous.value) / 2
    is_far_from_one = bool(previous.exponent) or previous.fraction > previous.digits > 0
    return is_far_from_one or (is_jump and own.digits > _TYPED_DIGITS)
