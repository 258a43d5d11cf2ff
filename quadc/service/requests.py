"""Reads a client's JSON, and has the keys of each request. `docs/service.md` describes them."""

import json
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BeforeValidator

from quadc.files import limits
from quadc.files.document import Document
from quadc.files.nesting import depth_of
from quadc.files.schema import ABSENT, Flag, Schema, known_word, one_of, validate, whole_from
from quadc.service.conventions import FRAMES
from quadc.simulation import Word
from quadc.support.errors import InputError, shown
from quadc.viewer import SKINS


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for key, value in pairs:
        if key in keys:
            raise ValueError(f"the key {shown(key)} is given twice")
        keys[key] = value
    return keys


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def decoded(payload: bytes) -> Any:
    if len(payload) > limits.MESSAGE_BYTES:
        raise InputError(f"a message may have {limits.MESSAGE_BYTES:,} bytes, got {len(payload):,}")
    try:
        return _DECODER.decode(payload.decode("utf-8-sig"))
    except RecursionError:
        raise InputError(f"the message is nested more than {limits.DEPTH} deep") from None
    except ValueError as error:
        raise InputError(f"the message is not JSON in UTF-8: {error}") from None


def document_of(payload: bytes, source: str) -> Document:
    """A request's keys. With no payload it has none."""
    keys = decoded(payload) if payload else {}
    if not isinstance(keys, dict):
        raise InputError(f"{source}: a request is a JSON object in {{ }}, got {shown(keys)}")
    if depth_of(keys) > limits.DEPTH:
        raise InputError(f"the message is nested more than {limits.DEPTH} deep")
    return Document(keys, source)


def _to_skin(value: Any) -> str | None:
    return None if value is None else known_word(value, SKINS)


Skin = Annotated[str | None, BeforeValidator(_to_skin)]


class Request(Schema):
    frame: Annotated[str, one_of(FRAMES)] = ABSENT


class Reset(Request):
    start: Any = None


class Create(Reset):
    vehicle: Any = None
    scalar: Any = None
    sensors: list[Any] = ABSENT
    skin: Skin = None


class Step(Schema):
    steps: Annotated[int, whole_from(0, limits.STEPS_AT_ONCE)] = 1
    states: Flag = False


@lru_cache(maxsize=8)
def step_in(payload: bytes) -> Step:
    """A client in lockstep sends the same one again and again."""
    return validate(Step, document_of(payload, "srv/step"))


class PhysicalParams(Request):
    mass: Any = None
    inertia: Any = None
    center_of_mass: Any = None


class Rotors(Request):
    rotors: list[dict[str, Any]] = ABSENT


class Sensors(Request):
    sensors: list[Any] = ABSENT


class Cameras(Request):
    cameras: dict[Word, dict[str, Any] | None] = ABSENT


class Paint(Request):
    skin: Skin = None
