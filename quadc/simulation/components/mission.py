"""A flight stack's `mission`: requests, one after another."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, create_model

from quadc.control.flight_stack import checked_request
from quadc.control.route import Route
from quadc.control.tables import REQUESTS, SETTINGS
from quadc.files import limits
from quadc.files.commas import check_one_reading
from quadc.files.document import Document, Key
from quadc.files.schema import (
    ABSENT,
    Flag,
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
from quadc.simulation.scenario.schema import Entries, PerAxis
from quadc.support import arguments
from quadc.support.errors import InputError, shown


def _to_numbers(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_to_numbers, value))
    return None if value is None else float(value) if isinstance(value, bool) else to_number(value)


TUNING: dict[str, Any] = {
    name: (
        Flag if field.components == "FLAG" else PerAxis if field.size > 1 else Number,
        Field(default=ABSENT, description=field.meaning),
    )
    for name, field in SETTINGS.items()
    if name != "rate"
}
TUNING["law_settings"] = (
    dict[str, Annotated[Any, BeforeValidator(_to_numbers)]],
    Field(default=ABSENT, description="the law's own settings, by name"),
)
TuningKeys = create_model("TuningKeys", __base__=Schema, **TUNING)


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
STEPS = (*(name for name in REQUESTS if name != "track"), *ROUTES, "change", "wait", "at")


def _check_commas(steps: list[Any]) -> list[Any]:
    """As the file is loaded, since a sweep's copy of the steps has lost their spacing."""
    for value in (v for step in steps if isinstance(step, Mapping) for v in step.values()):
        points = value.get("points") if isinstance(value, Mapping) else value
        if isinstance(points, list):  # every point has a yaw, or none has
            check_one_reading([p for p in points if isinstance(p, list) and len(p) == 4])
    return steps


Mission = Annotated[Entries, AfterValidator(_check_commas)]


@dataclass(frozen=True)
class Order:
    """It is given at the time `at`, or else `wait` seconds after the one before is done.

    One that changes the `settings` has a request below 0.
    """

    request: int
    climb: float
    route: Route | None
    at: float | None
    wait: float
    index: int  # in the mission
    settings: Mapping[str, Any] | None = None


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
            if name == "change":
                if not isinstance(value, Mapping) or not value:
                    raise InputError("change needs settings, as in change: {mass: 1.3}")
                keys = validate(TuningKeys, document.within(("mission", index, name)))
                yield Order(-1, 0.0, None, at, wait, index, keys.model_dump(exclude_unset=True))
                at, wait = None, 0.0
                continue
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
