"""A flight stack's `mission`: requests, one after another."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from quadc import arguments
from quadc.control.flight_stack import checked_request
from quadc.control.route import Route
from quadc.control.tables import REQUESTS
from quadc.errors import InputError, shown
from quadc.files import limits
from quadc.files.document import Document, Key
from quadc.files.schema import (
    ABSENT,
    NotNegative,
    Number,
    Positive,
    Schema,
    Vector,
    blamed_on,
    list_of,
    to_number,
    validate,
    whole_from,
)


def _check_point(point: Any) -> Any:
    if not isinstance(point, list | tuple) or len(point) not in (3, 4):
        raise ValueError("must be [x, y, z] or [x, y, z, yaw]")
    return point


class _Points(Schema):
    points: tuple[Annotated[tuple[Number, ...], BeforeValidator(_check_point)], ...]
    speed: Positive = ABSENT
    acceleration: Positive = ABSENT


class _Waypoints(_Points):
    dwell: NotNegative = ABSENT


class _MinimumSnap(_Points):
    times: tuple[Number, ...] = ABSENT


class _Laps(Schema):
    center: Vector = Field(description="m")
    period: Positive = Field(description="s a lap")
    laps: Annotated[int, whole_from(1, 10**9)] = ABSENT
    yaw: Number = ABSENT


class _Circle(_Laps):
    radius: Positive = Field(description="m")


class _FigureEight(_Laps):
    size: Annotated[tuple[Positive, Positive], list_of(2)] = Field(
        description="m, length and width"
    )


ROUTES: dict[str, type[Schema]] = {
    "waypoints": _Waypoints,
    "minimum_snap": _MinimumSnap,
    "circle": _Circle,
    "figure_eight": _FigureEight,
}
STEPS = (*(name for name in REQUESTS if name != "track"), *ROUTES, "wait", "at")


@dataclass(frozen=True)
class Order:
    """It is given at the time `at`, or else `wait` seconds after the one before is done."""

    request: int
    climb: float
    route: Route | None
    at: float | None
    wait: float
    index: int  # in the mission


def read_mission(document: Document) -> Iterator[Order]:
    """Each step is a word, or a word with its value."""
    at, latest, wait = None, 0.0, 0.0
    endless: str | None = None
    steps = document.data.get("mission") or ()
    for index, step in enumerate(steps):
        with blamed_on(document, ("mission", index), "this step's value"):
            if isinstance(step, Mapping) and len(step) != 1:
                raise InputError(
                    f"a step has one key, with its settings indented; got {shown(step)}"
                )
            name, value = next(iter(step.items())) if isinstance(step, Mapping) else (step, None)
            arguments.choice("step of a mission", name, STEPS)
            if name in ("wait", "at"):
                if not 0 <= (seconds := to_number(value)) <= limits.SECONDS:
                    raise ValueError(f"must be from 0 to {limits.SECONDS:g} s, got {seconds:g}")
                if name == "at" and seconds < latest:
                    raise ValueError(f"is out of order: {seconds:g} s comes after {latest:g} s")
                if name == "at" or at is not None:
                    at = latest = seconds if name == "at" else latest + seconds
                wait += seconds * (name == "wait")
                if max(latest, wait) > limits.SECONDS:
                    raise ValueError(f"makes a wait of more than {limits.SECONDS:g} s")
                continue
            if endless and at is None:
                raise InputError(
                    f"'{name}' would never begin, since the {endless} before it has no end. "
                    f"Give that 'laps', or put 'at: TIME' before '{name}'."
                )
            endless = None
            if name in ROUTES:
                known = ROUTES[name].model_fields
                if not isinstance(value, Mapping) and not ("points" in known and value):
                    raise InputError(f"{name} needs settings: {', '.join(known)}")
                if "laps" in known and value and value.get("laps") is None:
                    endless = name
                name, value = "track", _route(name, document.within(("mission", index, name)))
            elif name == "take_off" and value is not None:
                value = to_number(value)
            yield Order(*checked_request(name, value), at, wait, index)
        at, wait = None, 0.0


def _route(name: str, document: Document) -> Route:
    given: Any = document.data
    if not isinstance(given, Mapping):
        rows = range(len(given) if isinstance(given, list) else 0)
        places: dict[Key, Key] = {(): ()} | {("points", row): (row,) for row in rows}
        lines = {key: line for key, at in places.items() if (line := document.line_of(at))}
        document = replace(document, data={"points": given}, lines=lines, root=())
    keys = validate(ROUTES[name], document).model_dump(exclude_none=True)
    route: Route = getattr(Route, name)(**keys)
    return route
