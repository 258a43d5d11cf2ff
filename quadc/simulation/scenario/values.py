"""Rows of numbers that may be stated in terms of the vehicle, such as `max + 20 left`."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from quadc.files import limits
from quadc.files.commas import ADVICE, SplitList
from quadc.files.schema import to_number
from quadc.model import Model
from quadc.support.arguments import Floats
from quadc.support.errors import shown, suggestion
from quadc.vehicle.rotor import SPINS

_TERM = re.compile(r"\s*([+-]?)\s*((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)?\s*\*?\s*([a-z_]+)?\s*")


@lru_cache(maxsize=4)  # a fleet shares its models
def speed_words(model: Model) -> Mapping[str, Floats]:
    """One number a rotor, unrounded. `left`, `front` and `ccw` are 1, and -1 for the opposite."""
    vehicle = model.vehicle
    offsets = np.array([rotor.position for rotor in vehicle.rotors]) - vehicle.center_of_mass
    sides = np.sign(np.round(offsets, 9))
    return {
        "hover": Model(vehicle, world=model.options.world).constants.rotor_speeds("hover_speed"),
        "max": vehicle.max_speed,
        "left": sides[:, 1],
        "front": sides[:, 0],
        "ccw": np.array([SPINS[rotor.spin] for rotor in vehicle.rotors]),
    }


def to_row(value: Any, size: int, words: Mapping[str, Floats]) -> Floats:
    """One value for all `size` entries, or a list of one each. Raises ValueError with the rule."""
    if not isinstance(value, list | tuple):
        return _evaluated(value, size, words)
    if len(value) != size:
        advice = f"|Has it a decimal comma? {ADVICE}" if isinstance(value, SplitList) else ""
        raise ValueError(f"must be {size} numbers in [ ], or one for them all{advice}")
    each = ({word: row[index : index + 1] for word, row in words.items()} for index in range(size))
    return np.concatenate([_evaluated(item, 1, own) for item, own in zip(value, each, strict=True)])


def _evaluated(value: Any, size: int, words: Mapping[str, Floats]) -> Floats:
    try:
        return np.full(size, to_number(value))
    except ValueError:
        if isinstance(value, str) and re.search(r"\d,\d", value):
            raise ValueError("seems to have a decimal comma|Write numbers with a point.") from None
        if not words or not isinstance(value, str):
            raise
    total, at, text = np.zeros(size), 0, value.lower().replace("\u2212", "-")
    for _ in range(limits.TERMS):
        term = _TERM.match(text, at)
        if not term or not (term[2] or term[3]) or (at and not term[1]):
            raise ValueError("must be a number, or a sum such as '1.1 hover + 20 left'")
        if term[3] and term[3] not in words:
            raise ValueError(f"has the unknown word {shown(term[3])}|{suggestion(term[3], words)}")
        factor = to_number(term[1] + (term[2] or "1"))
        with np.errstate(all="ignore"):
            total, at = total + factor * (words[term[3]] if term[3] else 1.0), term.end()
        if at == len(text):
            break
    else:
        raise ValueError(f"may have {limits.TERMS} terms")
    if not np.isfinite(total).all():
        raise ValueError("must be a finite number")
    return total
