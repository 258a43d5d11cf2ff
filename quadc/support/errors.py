"""The error for bad input, and help in wording it."""

import reprlib
from collections.abc import Iterable
from typing import ClassVar, NoReturn

# What people write for words that are spelt out here.
_SHORT_FOR = {
    "tau": "time_constant",
    "lag": "time_constant",
    "kf": "thrust_coefficient",
    "km": "torque_coefficient",
    "com": "center_of_mass",
    "weight": "mass",
}


class InputError(ValueError):
    """An argument or a file that quadc cannot use. The call that raised it changed nothing."""

    __module__ = "quadc"


class Uncopyable:
    """`copy.copy`, `copy.deepcopy` and `pickle` are refused, since a copy would share its state."""

    _INSTEAD: ClassVar[str]

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied; {self._INSTEAD}")


def shown(value: object) -> str:
    """`value` on one short line."""
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 60
    brief.maxlist = brief.maxtuple = 9
    brief.maxlevel = 3
    try:
        return " ".join(brief.repr(value).split())
    except ValueError:  # an integer with too many digits to print
        return f"a huge {type(value).__name__}"


def suggestion(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else all of them."""
    import difflib

    options = list(known)
    parts = str(word)[:100].lower().split("_")
    spelt_out = "_".join(_SHORT_FOR.get(part, part) for part in parts)
    nearest = difflib.get_close_matches(spelt_out, options, n=1, cutoff=0.55)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(options)}."


def counted(count: int, thing: str) -> str:
    """As in "1 gap" and "2 gaps"."""
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
