"""Value types for file schemas, and pydantic's findings as one message with its line."""

import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from quadc.files import limits
from quadc.files.commas import AmbiguousListError
from quadc.files.document import Document, Key, key_name
from quadc.files.text import MINUS_SIGNS
from quadc.support.errors import InputError, shown, suggestion

_DECIMAL = re.compile(r"[+-]?([0-9]+(_[0-9]+)*(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_COMMA_IN_NUMBER = re.compile(r"[0-9],[0-9]")
_SPLIT_NUMBER = re.compile(r"(?<![0-9.,])[0-9]+,[0-9]+(?![0-9]*\.)(?![0-9]*,[0-9])")


ABSENT: Any = None  # a default only: a file that gives a key must give it a value


class Schema(BaseModel):
    """A mapping in a user's file."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def as_written(value: Any) -> str:
    """A value for a message, without the quotes that the reader puts around numbers."""
    if value is None:
        return "nothing"
    return re.sub(rf"'({_DECIMAL.pattern})'", r"\1", shown(value))


def to_number(value: Any) -> float:
    """A finite number, from text or from a caller."""
    if isinstance(value, str):
        text = value.translate(MINUS_SIGNS).strip()
        if text.lower().lstrip("+-.") in ("nan", "inf", "infinity"):
            raise ValueError("must be a finite number")
        if not _DECIMAL.fullmatch(text):
            has_unit = re.match(rf"{_DECIMAL.pattern}\s*[^\W\d]", text)
            raise ValueError(
                "must be a number" + (" in SI units, with no unit" if has_unit else "")
            )
        value = float(text)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError("must be a number")
    if not abs(value) < sys.float_info.max:
        raise ValueError("must be a finite number")
    return float(value)


def list_of(count: int, *, or_one: bool = False) -> BeforeValidator:
    """Requires a list of `count` values. With `or_one`, a single value stands for them all."""

    def check(value: Any) -> Any:
        if or_one and not isinstance(value, list | tuple | dict):
            return [to_number(value)] * count
        if not isinstance(value, list | tuple) or len(value) != count:
            raise ValueError(f"must be {'one number or ' if or_one else ''}{count} numbers in [ ]")
        return value

    return BeforeValidator(check)


def check_increasing(pair: tuple[float, float]) -> tuple[float, float]:
    if not pair[0] < pair[1]:
        raise ValueError("must increase, as [low, high]")
    return pair


def known_word(value: Any, known: Collection[str]) -> str:
    """For a validator: one of these words, in upper or lower case."""
    word = value.strip().lower() if isinstance(value, str) else None
    if word not in known:
        raise ValueError(f"is not known|{suggestion(value, known)}")
    return str(word)


def one_of(known: Collection[str]) -> BeforeValidator:
    return BeforeValidator(lambda value: known_word(value, known))


def format_up_to(newest: int) -> BeforeValidator:
    """Requires a format version that this release reads."""

    def check(value: Any) -> int:
        version = to_number(value)
        if version not in range(1, newest + 1):
            advice = "|A newer release of quadc may read this file." if version > newest else ""
            raise ValueError(f"must be {'1' if newest == 1 else f'from 1 to {newest}'}{advice}")
        return int(version)

    return BeforeValidator(check)


def whole_from(low: int, high: int) -> BeforeValidator:
    """Requires a whole number, which is read exactly however large it is."""

    def check(value: Any) -> int:
        is_digits = isinstance(value, str) and re.fullmatch("[0-9]{1,30}", value.strip())
        is_exact = type(value) is int or is_digits
        number = int(value) if is_exact else to_number(value)
        if not low <= number <= high or number != int(number):
            raise ValueError(f"must be a whole number from {low} to {high}")
        return int(number)

    return BeforeValidator(check)


def one_or_more(value: Any) -> Any:
    """A single value stands for a list of one."""
    return list(value) if isinstance(value, list | tuple) else [value]


def _to_text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("must be text")
    if len(value) > limits.TEXT_LENGTH:
        raise ValueError(f"may have {limits.TEXT_LENGTH:,} characters")
    return value.strip().encode(errors="replace").decode()


def as_flag(value: Any) -> bool | None:
    """What a word such as `yes` or `off` means, or None."""
    words = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
    return words.get(str(value).strip().lower()) if isinstance(value, str | bool) else None


def _to_flag(value: Any) -> bool:
    if (flag := as_flag(value)) is None:
        raise ValueError("must be true or false")
    return flag


def _check_direction(axis: tuple[float, ...]) -> tuple[float, ...]:
    if not 1e-100 < max(map(abs, axis)) < 1e100:
        raise ValueError("must be a direction, with a length that is not 0")
    return axis


Flag = Annotated[bool, BeforeValidator(_to_flag)]
Text = Annotated[str, BeforeValidator(_to_text)]
Number = Annotated[float, BeforeValidator(to_number)]
Positive = Annotated[Number, Field(gt=0)]
NotNegative = Annotated[Number, Field(ge=0)]
Seconds = Annotated[NotNegative, Field(le=limits.SECONDS)]
Vector = Annotated[tuple[Number, Number, Number], list_of(3)]
Direction = Annotated[Vector, AfterValidator(_check_direction)]

S = TypeVar("S", bound=Schema)

_LIMITS: dict[str, Callable[[dict[str, Any]], str]] = {
    "greater_than": lambda limit: f"must be above {limit['gt']:g}",
    "greater_than_equal": lambda limit: f"must be at least {limit['ge']:g}",
    "less_than": lambda limit: f"must be below {limit['lt']:g}",
    "less_than_equal": lambda limit: f"must be at most {limit['le']:g}",
    "list_type": lambda _: "must be a list",
    "tuple_type": lambda _: "must be a list",
    "dict_type": lambda _: "must be a mapping of keys to values",
    "model_type": lambda _: "must be a mapping of keys to values",
    "value_error": lambda context: str(context["error"]),
}


def validate(schema: type[S], document: Document) -> S:
    """The document's data in this schema. A validator's message may end with `|advice`."""
    try:
        return schema.model_validate(document.data)
    except ValidationError as failure:
        raise _explained(min(failure.errors(), key=_rank), schema, document) from None


def _rank(error: ErrorDetails) -> tuple[bool, bool]:
    """Causes come first: a newer format has unknown keys, and a misspelt key leaves one missing."""
    return error["loc"] != ("format",), error["type"] != "extra_forbidden"


@contextmanager
def blamed_on(document: Document, key: Key, name: str = "") -> Iterator[None]:
    """Gives an error the line of `key`. With a `name`, it also takes a validator's ValueError."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{document.source}:"):
            raise
        raise document.error(key, str(error)) from error.__cause__
    except ValueError as error:
        if not name:
            raise
        rule, _, advice = str(error).partition("|")
        raise document.error(key, f"{name} {rule}. {advice}".strip()) from None


def _explained(error: ErrorDetails, schema: type[Schema], document: Document) -> InputError:
    key: Key = error["loc"]
    kind = error["type"]
    if kind == "missing":
        field = _owner(schema, key).model_fields[str(key[-1])]
        unit = f" ({field.description})" if field.description else ""
        return document.error(key, f"missing key '{key_name(key)}'{unit}")
    if isinstance(cause := error.get("ctx", {}).get("error"), AmbiguousListError):
        return InputError(str(cause))
    if _has_decimal_comma(error, document):
        written = shown(document.source_line(key).strip() or error["input"])
        return document.error(
            key,
            f"{written} seems to have a decimal comma. Write numbers with a point and no "
            "thousands separator, as in 1500.25, and put a space after each comma of a list.",
        )
    if kind == "extra_forbidden":
        known = _owner(schema, key).model_fields
        return document.error(
            key, f"unknown key {shown(key_name(key))}. {suggestion(key[-1], known)}"
        )
    rule = _LIMITS[kind](error.get("ctx", {})) if kind in _LIMITS else f"is wrong ({error['msg']})"
    rule, _, advice = rule.partition("|")
    message = f"{key_name(key)} {rule}, got {as_written(error['input'])}. {advice}"
    return document.error(key, message.strip())


def _has_decimal_comma(error: ErrorDetails, document: Document) -> bool:
    """In `[ ]` or `{ }`, YAML splits a number at its comma, and the parts fail in other ways."""
    value, key = error["input"], error["loc"]
    line = document.source_line(key)
    if error["type"] == "extra_forbidden":
        return str(key[-1])[:1].isdigit() and bool(_COMMA_IN_NUMBER.search(line))
    if isinstance(value, list):
        return bool(_SPLIT_NUMBER.search(line))
    return isinstance(value, str) and bool(_COMMA_IN_NUMBER.search(value))


def _owner(schema: type[Schema], key: Key) -> type[Schema]:
    """The schema of the mapping that holds `key`."""
    for part in key[:-1]:
        if isinstance(part, str):
            schema = next(_schemas_in(schema.model_fields[part].annotation))
    return schema


def _schemas_in(annotation: Any) -> Iterator[type[Schema]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _schemas_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, Schema):
        yield annotation
