"""What a scenario says of a flight stack's number types, and of where it runs."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator

from quadc.binding._native import ENGINES, Instrument
from quadc.control.stack_types import StackTypes
from quadc.files.schema import known_word
from quadc.firmware.targets import TARGETS
from quadc.support.errors import InputError


class ControllerChoice(NamedTuple):
    """TYPES, or firmware[:TYPES][@MCU]."""

    is_firmware: bool
    types: str
    mcu: str | None

    @classmethod
    def of(cls, text: str) -> "ControllerChoice":
        if type(text) is Instrument or not text.startswith("firmware"):
            return cls(False, text, None)
        rest, _, mcu = text.partition("@")
        return cls(True, rest.partition(":")[2], mcu or None)


def _checked(given: Any, words: Collection[str], start: str = "") -> StackTypes | str:
    """One of the words, or mixed types after `start`."""
    if not (isinstance(given, Mapping) or (isinstance(given, str) and "=" in given)):
        return known_word(given, words)
    try:
        return StackTypes.of(given.lower().removeprefix(start) if isinstance(given, str) else given)
    except InputError as error:
        raise ValueError(f"has a wrong part or type|{error}") from None


def _to_stack_scalar(given: Any) -> Any:
    types = _checked(given, ENGINES)
    return types._asdict() if isinstance(types, StackTypes) and types.is_mixed else str(types)


def _to_controller(given: Any) -> str:
    is_firmware = isinstance(given, str) and given.strip().lower().startswith("firmware")
    if isinstance(given, str) and not is_firmware and "@" in given:
        raise ValueError(f"names a processor|Write firmware:{given.strip()}")
    if isinstance(given, str) and given.partition(":")[0].strip() in StackTypes._fields:
        raise ValueError(f"is not known|Write {given.strip().replace(':', '=')}")
    given, at, mcu = given.strip().partition("@") if is_firmware else (given, "", "")
    words = *ENGINES, "firmware", *(f"firmware:{scalar}" for scalar in ENGINES)
    types = _checked(given, words, "firmware:")
    start = "firmware:" * (is_firmware and isinstance(types, StackTypes))
    if at and (mcu := mcu.strip().lower()) not in TARGETS:
        raise ValueError(f"has an unknown processor|The processors are {', '.join(TARGETS)}.")
    return f"{start}{types}{at}{mcu}"


StackScalar = Annotated[Any, BeforeValidator(_to_stack_scalar)]
Controller = Annotated[str, BeforeValidator(_to_controller)]
