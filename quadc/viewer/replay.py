"""All that a page or a film shows, gathered from traces."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown
from quadc.trace import Trace
from quadc.viewer.clock import Clock
from quadc.viewer.flight import Logged, flights_in
from quadc.viewer.labels import EVENT_COLOURS, PLAIN_EVENT_COLOUR, one_line, shortened, trace_labels
from quadc.viewer.plots import plots_of

Traces = Trace | Iterable[Trace] | Mapping[str, Trace]

# A box's corners, by the signs of x, y and z in binary order.
_CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


@dataclass(frozen=True)
class Marker:
    """An event, numbered from 1 in order of time."""

    number: int
    time: float
    flight: int
    kind: str
    detail: str
    colour: str


class Replay:
    """The world is the first trace's. A row of `boxes` or `water` is a centre, a size and a yaw.

    `logs` has an entry under the label of each trace that was made from a flight log.
    """

    def __init__(self, traces: Traces, logs: Mapping[str, Logged] | None = None) -> None:
        labelled = _labelled(traces)
        labels, given = list(labelled), list(labelled.values())
        self.flights = [
            flight
            for index, (label, trace) in enumerate(labelled.items())
            for flight in flights_in(trace, index, label, (logs or {}).get(label))
        ]
        self.labels = [
            f"{shortened(labels[f.trace]) if len(given) > 1 or not f.id else ''} "
            f"{shortened(f.id)}".strip()
            for f in self.flights
        ]
        names = dict.fromkeys(trace.about["name"] or "flight" for trace in given)
        self.title = one_line(", ".join(names))
        self.start = min(float(flight.time[0]) for flight in self.flights)
        self.end = max(float(flight.time[-1]) for flight in self.flights)
        self.clock = Clock(trace["time"] for trace in given)
        self.plots = plots_of(self.flights)
        self.markers = self._markers(given)

        world, vehicle = given[0].about["world"] or {}, self.flights[0].vehicle
        self.boxes, self.water = (_rows(world.get(key, ())) for key in ("boxes", "water"))
        self.ground: float = vehicle.ground_z if vehicle else 0.0
        if world.get("ground_z") is not None:
            self.ground = world["ground_z"]

    def _markers(self, traces: list[Trace]) -> list[Marker]:
        places = {(flight.trace, flight.id): i for i, flight in enumerate(self.flights)}
        firsts = {trace: index for (trace, _), index in reversed(places.items())}
        events = [
            (event, places.get((index, event.vehicle), firsts[index]))
            for index, trace in enumerate(traces)
            for event in trace.events
            if np.isfinite(event.time)
        ]
        events.sort(key=lambda pair: pair[0].time)
        return [
            Marker(
                number,
                event.time,
                flight,
                one_line(event.kind, 20),
                one_line(event.detail, 200),
                EVENT_COLOURS.get(event.kind, PLAIN_EVENT_COLOUR),
            )
            for number, (event, flight) in enumerate(events, 1)
        ]

    def checked_time(self, time: object) -> float:
        moment, slack = arguments.number("time", time), 1e-9 * (self.end - self.start)
        if not self.start - slack <= moment <= self.end + slack:
            raise InputError(f"time must be from {self.start:g} to {self.end:g} s, got {moment:g}")
        return moment

    def chief_markers(self, most: int) -> list[Marker]:
        """At most that many, spread over the flight. Rare kinds, such as a crash, come first."""
        by_kind: dict[str, list[Marker]] = {}
        for marker in self.markers:
            by_kind.setdefault(marker.kind, []).append(marker)
        kept: list[Marker] = []
        for done, markers in enumerate(sorted(by_kind.values(), key=len)):
            share = min(len(markers), (most - len(kept)) // (len(by_kind) - done))
            kept += [markers[index * len(markers) // share] for index in range(share)]
        return sorted(kept, key=lambda marker: marker.number)

    def bounds(self) -> Floats:
        """The low and high corners of all paths. They reach the ground unless it is far away."""
        points = np.concatenate([f.positions(f.even_rows(2000)) for f in self.flights])
        reach = max(flight.airframe.reach for flight in self.flights)
        low, high = points.min(axis=0) - reach, points.max(axis=0) + reach
        if 0 < low[2] - self.ground < 2 * np.linalg.norm(high - low):
            low[2] = self.ground
        return np.array([low, high])


def _labelled(traces: Traces) -> dict[str, Trace]:
    if isinstance(traces, Trace):
        traces = [traces]
    if not isinstance(traces, Iterable) or isinstance(traces, str):
        advice = "quadc.load_trace reads one from a file."
        raise InputError(f"traces must be a Trace or several, got {shown(traces)}. {advice}")
    given: list[Any] = list(traces.values() if isinstance(traces, Mapping) else traces)
    if not given:
        raise InputError("traces is empty: there is nothing to show")
    for trace in given:
        arguments.instance("each trace", trace, Trace)
    labels = map(str, traces) if isinstance(traces, Mapping) else trace_labels(given)
    return dict(zip(labels, given, strict=True))


def _rows(boxes: Iterable[Mapping[str, Any]]) -> Floats:
    return np.reshape([[*box["center"], *box["size"], box["yaw"]] for box in boxes], (-1, 7))


def box_corners(boxes: Floats) -> Floats:
    """Eight points a box."""
    corners = _CORNERS * boxes[:, None, 3:6]
    level = (corners[..., 0] + 1j * corners[..., 1]) * np.exp(1j * boxes[:, 6:])
    turned: Floats = np.stack([level.real, level.imag, corners[..., 2]], axis=2)
    return turned + boxes[:, None, :3]
