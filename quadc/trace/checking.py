"""Checks what a file or a dict holds, so that the rest of quadc can rely on a Trace's form."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from quadc.files import limits
from quadc.files.nesting import depth_of
from quadc.files.sizes import check_about_size, check_columns
from quadc.support.arguments import Floats, numbers_of_any_shape
from quadc.support.errors import InputError, shown
from quadc.trace.about import FORMAT, About, Signal
from quadc.trace.events import Event
from quadc.trace.names import check_names, described, signal_of_array, signals_of
from quadc.world import Box, Gust, Turbulence, World


def _whole_world(keys: dict[str, Any]) -> dict[str, Any]:
    try:
        parts: dict[str, Any] = {
            key: [kind(**item) for item in keys.get(key, ())]
            for key, kind in (("gusts", Gust), ("boxes", Box), ("water", Box))
        }
        if keys.get("turbulence") is not None:
            parts["turbulence"] = Turbulence(**keys["turbulence"])
        return asdict(World(**keys | parts))
    except TypeError as error:
        raise ValueError(f"{str(error)!a:.200}") from None


def _with_plain_time(signals: dict[str, Signal]) -> dict[str, Signal]:
    if signals.get("time", Signal()).components:
        raise ValueError("time cannot have components")
    return signals


class _Entry(BaseModel):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False, defer_build=True)


class _VehicleEntry(_Entry):
    id: str
    scalar: str
    scaled: bool
    compensated: bool | None
    keys: dict[str, Any]


class _About(_Entry):
    format: Annotated[int, Field(ge=1, le=FORMAT)]
    quadc: str
    name: str
    dt: Annotated[float, Field(gt=0)] | None
    seed: int | None
    outcome: str
    scenario: dict[str, Any] | None
    not_repeatable: str | None
    world: Annotated[dict[str, Any], AfterValidator(_whole_world)] | None
    vehicles: list[_VehicleEntry]
    signals: Annotated[dict[str, Signal], AfterValidator(_with_plain_time)]
    events: list[Event]


def minimal_about(where: str) -> About:
    """For numbers that come with no record of their flight."""
    return dict.fromkeys(_About.model_fields) | {
        "format": FORMAT,
        "quadc": "",
        "name": Path(where).stem,
        "outcome": "unknown",
        "not_repeatable": "it holds only numbers, with no record of what was flown",
        "vehicles": [],
        "signals": {},
        "events": [],
    }


def _decoded(given: object, where: str) -> Any:
    if isinstance(given, np.ndarray) and given.size == 1:
        given = given.item()
    try:
        text = given if isinstance(given, str | bytes) else json.dumps(given)
        check_about_size(where, len(text))
        about = json.loads(text)
    except InputError:
        raise
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{where}: its 'about' is not valid JSON: {error}") from None
    if depth_of(about) > limits.ABOUT_DEPTH:
        raise InputError(f"{where}: its 'about' is nested more than {limits.ABOUT_DEPTH} deep")
    return about


def checked_about(given: object, where: str) -> About:
    """`about` as plain data of the right types, from JSON text or a dict."""
    about = _decoded(given, where)
    if not isinstance(about, dict):
        raise InputError(f"{where}: its 'about' must be a mapping, got {shown(about)}")
    if isinstance(version := about.get("format"), int) and version > FORMAT:
        raise InputError(
            f"{where}: is in trace format {shown(version)}, and this release reads up to "
            f"format {FORMAT}. Upgrade quadc."
        )
    try:
        parsed = _About.model_validate(about)
    except ValidationError as failure:
        fault = failure.errors()[0]
        found = (
            "" if fault["type"] in ("missing", "value_error") else f", got {shown(fault['input'])}"
        )
        key = shown(".".join(map(str, fault["loc"])))
        raise InputError(
            f"{where}: its 'about' is damaged at {key}: {fault['msg']}{found}"
        ) from None
    about = parsed.model_dump() | {"events": list(map(asdict, parsed.events))}
    plain: About = json.loads(json.dumps(about))
    return plain


def checked_contents(contents: Mapping[str, Any], where: str) -> tuple[dict[str, Floats], About]:
    """The signals in order, and an `about` that describes exactly those."""
    has_about = "about" in contents
    about = checked_about(contents["about"], where) if has_about else minimal_about(where)
    if "time" not in contents:
        raise InputError(f"{where}: has no 'time' signal. It holds {shown(list(contents))}.")

    arrays, signals, recorded, columns = {}, {}, signals_of(about), 0
    for name in dict.fromkeys(["time", *recorded, *contents]):
        if name == "about" or name not in contents:
            continue
        arrays[name] = values = numbers_of_any_shape(f"{where}: {shown(name)}", contents[name])
        columns += max(math.prod(values.shape[1:2]), 1)
        check_columns(where, columns)
        signals[name] = recorded.get(name) or signal_of_array(name, values.shape)
        if arrays["time"].ndim != 1:
            raise InputError(f"{where}: 'time' must be one number a row, got shape {values.shape}")
        width = (signals[name].size,) if signals[name].components else ()
        if values.shape != (wanted := arrays["time"].shape + width):
            raise InputError(f"{where}: {shown(name)} must have shape {wanted}, got {values.shape}")
    check_names(signals, where)
    return arrays, about | {"signals": described(signals)}


def checked_rows(contents: Mapping[str, Any], where: str) -> tuple[dict[str, Floats], About]:
    """`contents` is the signals, and perhaps `about`. `where` begins each message."""
    arrays, about = checked_contents(contents, where)
    if not len(arrays["time"]):
        raise InputError(f"{where}: has no rows")
    if fault := time_fault(arrays["time"]):
        raise InputError(f"{where}: row {fault[0]}: {fault[1]}")
    return arrays, about


def time_fault(time: Floats) -> tuple[int, str] | None:
    """The first row whose time is wrong, and what is wrong with it."""
    good = np.isfinite(time)
    good[1:] &= time[1:] > time[:-1]
    if good.all():
        return None
    row = int(np.argmin(good))
    if not np.isfinite(time[row]):
        return row, f"time must be a finite number, got {time[row]}"
    return row, f"time must increase, but {time[row]} follows {time[row - 1]}"
