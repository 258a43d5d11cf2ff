"""A replay as one HTML file, within a budget of bytes."""

import base64
import html
import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from quadc.report import scripted_page
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.viewer.labels import AXIS_COLOURS, colour, one_line
from quadc.viewer.plots import Plot, counterpart_of, scale_cap
from quadc.viewer.replay import Replay
from quadc.viewer.selection import Selection
from quadc.viewer.thinning import peak_rows

_PAGE = Path(__file__).parent / "page"
_SCRIPTS = ("data", "playback", "canvas", "camera", "scene", "stage", "plots", "controls")

_BYTES_FOR_AN_EVENT = 2000  # of the budget; an event itself takes about a tenth of that
_OWN_BYTES = 50_000  # of the page with nothing in it


def page(
    replay: Replay,
    budget: int,
    time: float | None = None,
    speed: float | None = None,
    wrapped: Callable[[str], str] = str,
) -> str:
    """The page opens at `time`, and plays at `speed`. Once `wrapped`, it is within the budget."""
    opening = None if time is None else replay.clock.sample_by(time)
    room = 0.99 * budget - _OWN_BYTES
    while room > 0.01 * budget:
        selection = Selection(replay, room, budget // _BYTES_FOR_AN_EVENT, opening)
        data = _data(replay, selection) | {"time": opening, "speed": speed}
        # With no "<", no text can end the element that holds it.
        packed = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        text = wrapped(scripted_page(_PAGE, _SCRIPTS, title=html.escape(replay.title), data=packed))
        if (size := len(text.encode())) <= 0.99 * budget:
            return text
        room *= 0.95 * budget / size
    raise InputError(
        f"the least of this replay takes {size:,} bytes, and a page may take {budget:,}"
    )


class _Arrays:
    """Arrays as base64, each stored once. The page's data refers to them by index."""

    def __init__(self) -> None:
        self.indices: dict[tuple[int, str], int] = {}

    def exact(self, values: np.ndarray[Any, Any]) -> int:
        raw = values.astype(f"<f{values.itemsize}").tobytes()
        entry = values.itemsize, base64.b64encode(raw).decode()
        return self.indices.setdefault(entry, len(self.indices))

    def compact(self, values: Floats | None) -> int | None:
        """As float32, unless that would change a reading, or draw a slow drift as steps."""
        if values is None:
            return None
        narrow, finite = values.astype(np.float32), np.isfinite(values)
        errors, sizes = np.abs(narrow - values)[finite], np.abs(values[finite])
        spread = np.max(np.fmax.reduce(values) - np.fmin.reduce(values)) if finite.any() else 0
        # A reading has about six figures, and a height is read to 0.01 m.
        fits = (errors <= np.minimum(1e-7 * sizes, min(1e-5 * spread, 0.001))).all()
        return self.exact(narrow if fits else values)


def _data(replay: Replay, selection: Selection) -> dict[str, Any]:
    arrays = _Arrays()
    places = {index: place for place, index in enumerate(selection.flights)}
    notes = list(selection.notes())
    for index in places:
        if (logged := replay.flights[index].logged) and logged.notes:
            notes.append(one_line(f"{replay.labels[index]}: {'; '.join(logged.notes)}.", 1000))
    if any(not f.logged and f.columns("position", 3) is None for f in replay.flights):
        notes.append("A vehicle with no recorded position stays at the origin.")
    if any(flight.vehicle is None for flight in replay.flights):
        notes.append("A stand-in is drawn for an unknown vehicle.")

    return {
        "start": replay.start,
        "end": replay.end,
        "moments": arrays.exact(selection.moments),
        "instant": replay.clock.instant,
        "decimals": replay.clock.decimals(),
        "notes": notes,
        "flights": [_flight(replay, index, selection, places, arrays) for index in places],
        "plots": [_plot(replay, plot, selection, places, arrays) for plot in selection.plots],
        "events": [asdict(each) | {"flight": places[each.flight]} for each in selection.markers],
        "ground": replay.ground,
        "bounds": replay.bounds().tolist(),
        "boxes": arrays.exact(selection.boxes.astype(np.float32)),
        "water": arrays.exact(selection.water.astype(np.float32)),
        "axisColours": AXIS_COLOURS,
        "arrays": list(arrays.indices),
    }


def _flight(
    replay: Replay, index: int, selection: Selection, places: dict[int, int], arrays: _Arrays
) -> dict[str, Any]:
    flight = replay.flights[index]
    rows, position = selection.pose_rows(flight), flight.columns("position", 3)
    poses, airframe = flight.poses(rows), flight.airframe
    counterpart = (
        replay.flights.index(counterpart_of(flight, replay.flights)) if flight.trace else index
    )
    is_alone = len(replay.flights) == 1
    return {
        "label": replay.labels[index],
        "colour": colour(index),
        "counterpart": places.get(counterpart, 0),
        "reach": airframe.reach,
        "looks": [
            [max(look.time, replay.start), look.is_present, look.paint]
            for look in selection.looks(flight)
        ],
        "rotors": [
            rotor | {"colour": colour(i if is_alone else index)}
            for i, rotor in enumerate(airframe.rotors())
        ],
        "wings": [
            {
                "hinge": hinge,
                "outline": wings.outline.tolist(),
                "colour": colour(i if is_alone else index),
            }
            for wings in filter(None, [airframe.wings])
            for i, hinge in enumerate(wings.hinges.tolist())
        ],
        "wingPoses": None if poses.wings is None else arrays.exact(poses.wings.astype(np.float32)),
        "time": arrays.exact(poses.time),
        # As recorded: `position` stays put where the trace has none that can be drawn.
        "height": None if position is None else arrays.compact(position[rows, 2] - replay.ground),
        "position": arrays.compact(poses.position),
        "attitude": arrays.exact(poses.attitude.astype(np.float32)),
        "thrust": None if poses.thrust is None else arrays.exact(poses.thrust.astype(np.float32)),
        "rotorAxes": arrays.compact(poses.rotor_axes),
        "setpoint": arrays.compact(poses.setpoint),
    }


def _plot(
    replay: Replay, plot: Plot, selection: Selection, places: dict[int, int], arrays: _Arrays
) -> dict[str, Any]:
    lines = []
    for line in plot.lines:
        rows = selection.rows(line.time)
        stored: dict[str, Any] = {
            "flight": places[line.flight],
            "time": arrays.exact(line.time[rows]),
            "values": arrays.compact(line.values[rows]),
            "cap": scale_cap(line.values),
        }
        if len(rows) < len(line.time):
            peaks = peak_rows(line.values, selection.peak_count(plot))
            peaks = peaks[rows.take(rows.searchsorted(peaks), mode="clip") != peaks]  # not twice
            stored["peakTime"] = arrays.exact((line.time[peaks] - replay.start).astype(np.float32))
            stored["peaks"] = arrays.compact(line.values[peaks])
        lines.append(
            {key: getattr(line, key) for key in ("role", "component", "colour", "limit")} | stored
        )
    return vars(plot) | {"lines": lines}
