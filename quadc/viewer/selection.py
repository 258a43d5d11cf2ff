"""What of a replay fits in a page: which boxes, events, vehicles, plots and moments."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from quadc.support.arguments import Floats
from quadc.viewer.flight import Flight, Rows
from quadc.viewer.labels import one_line
from quadc.viewer.plots import Plot
from quadc.viewer.replay import Marker, Replay, box_corners
from quadc.viewer.skins import Look
from quadc.viewer.thinning import peak_rows

# The most of the room that each may take. Vehicles share what boxes and events leave.
_BOX_SHARE, _EVENT_SHARE, _VEHICLE_SHARE = 0.06, 0.25, 0.7
_FEWEST_MOMENTS = 60  # to keep this many, plots and vehicles are left out

# Characters of JSON, apart from arrays and users' text.
_EVENT_TEXT, _FLIGHT_TEXT, _ROTOR_TEXT, _PLOT_TEXT, _LINE_TEXT = 100, 250, 130, 80, 170
_FLOAT32 = 4 * 4 / 3  # characters of base64


class Selection:
    """What takes about `room` characters. `flights` are places in the replay's list.

    The page's clock stops only at `moments`, and every line keeps its row at each of them.
    """

    def __init__(self, replay: Replay, room: float, most_events: int, time: float | None) -> None:
        self._replay, self._clock = replay, replay.clock
        self._last_rows: tuple[Floats, Rows] | None = None
        self.boxes, self.water = self._nearest_boxes(int(_BOX_SHARE * room / (7 * _FLOAT32)))
        room -= _FLOAT32 * (self.boxes.size + self.water.size)
        markers = self._chief_markers(_EVENT_SHARE * room, most_events)
        room -= _marker_size(markers)

        # Until the plots are chosen, sizes are those at the fewest moments.
        self._moment_count = _FEWEST_MOMENTS
        self._extra_poses = 4 // len(replay.flights)  # for each moment, so that playing is smooth
        ranked = self._ranked()
        sizes = [self._flight_size(index) for index in ranked]
        drawn = ranked[: _fitting(sizes, _VEHICLE_SHARE * room)]
        self.flights = sorted(drawn)
        left_out = set(ranked[len(drawn) :])
        self.markers = [marker for marker in markers if marker.flight not in left_out]
        self._plotted, self.plots = self._choose_plots(drawn, room - sum(sizes[: len(drawn)]))
        self.moments = self._choose_moments(room, time)
        self._moment_count = len(self.moments)

    def rows(self, time: Floats) -> Rows:
        """Those kept of a line with these times."""
        return np.arange(len(time)) if self._is_whole(time) else self._rows_at_moments(time)

    def peak_count(self, plot: Plot) -> int:
        """Points that are added to each thinned line of a plot, only to be drawn."""
        return self._moment_count // (1 if plot.shown else 2)

    def pose_rows(self, flight: Flight) -> Rows:
        if len(flight.time) <= self._pose_count():
            return np.arange(len(flight.time))
        smooth = flight.even_rows(self._extra_poses * self._moment_count)
        return np.union1d(self._rows_at_moments(flight.time), smooth)

    def looks(self, flight: Flight) -> list[Look]:
        """Those in force at some moment."""
        if len(flight.looks) <= _FEWEST_MOMENTS:
            return list(flight.looks)
        return list(dict.fromkeys(map(flight.look_at, self.moments + self._clock.instant)))

    def notes(self) -> Iterator[str]:
        """What was left out."""
        replay, samples = self._replay, len(self._clock.times)
        if self._is_thinned:
            kept = len(self.moments)
            yield f"Thinned from {samples:,} samples to {kept:,}. Plots keep their peaks."
        for what, kept, whole in (
            ("vehicles", len(self.flights), len(replay.flights)),
            ("events", len(self.markers), len(replay.markers)),
            ("boxes", len(self.boxes) + len(self.water), len(replay.boxes) + len(replay.water)),
        ):
            if kept < whole:
                yield f"Showing {kept:,} of {whole:,} {what}."
        if len(self._plotted) < len(self.flights):
            yield f"Only {len(self._plotted):,} of the vehicles have plots."
        titles = {plot.title for plot in self.plots}
        if lost := len(replay.plots) - len(self.plots):
            names = ", ".join(plot.title for plot in replay.plots if plot.title not in titles)
            yield f"No room for {lost:,} of {len(replay.plots):,} plots: {one_line(names)}"

    def _nearest_boxes(self, most: int) -> tuple[Floats, Floats]:
        """To the first flight's path."""
        boxes, water, first = self._replay.boxes, self._replay.water, self._replay.flights[0]
        both = np.concatenate([boxes, water])
        corners = box_corners(both)
        low, high = corners.min(axis=1), corners.max(axis=1)
        path = first.positions(first.even_rows(100))
        gaps = np.min([np.linalg.norm(point.clip(low, high) - point, axis=1) for point in path], 0)
        kept = np.sort(np.argsort(gaps, kind="stable")[:most])
        return both[kept[kept < len(boxes)]], both[kept[kept >= len(boxes)]]

    def _chief_markers(self, room: float, most: int) -> list[Marker]:
        while (size := _marker_size(markers := self._replay.chief_markers(most))) > room:
            most = int(len(markers) * room / size)
        return markers

    def _ranked(self) -> list[int]:
        """Each trace's first vehicle, then each one's second, and so on."""
        seen: Counter[int] = Counter()
        ranks = []
        for flight in self._replay.flights:
            ranks.append(seen[flight.trace])
            seen[flight.trace] += 1
        return sorted(range(len(ranks)), key=ranks.__getitem__)

    def _choose_plots(self, drawn: list[int], room: float) -> tuple[set[int], list[Plot]]:
        """As many vehicles as can have the opening plots, and then as many plots as fit."""
        opening = dict.fromkeys(range(len(self._replay.flights)), 0.0)
        for plot in (plot for plot in self._replay.plots if plot.shown):
            for line in plot.lines:
                opening[line.flight] += self._line_size(plot, line.time)
        plotted = set(drawn[: _fitting([opening[index] for index in drawn], 0.95 * room)])

        plots = []
        for whole in self._replay.plots:
            plot = replace(whole, lines=[line for line in whole.lines if line.flight in plotted])
            if plot.lines and (size := self._plot_size(plot)) <= room:
                plots.append(plot)
                room -= size
        return plotted, plots

    def _choose_moments(self, room: float, opening: float | None) -> Floats:
        """Evenly spaced samples, and up to as many again for events, ends and extremes."""
        replay, times = self._replay, self._clock.times
        event_count = len({marker.time for marker in self.markers})
        landmarks = self._landmarks()
        for stride in _strides():
            even = len(times[::stride])
            extras = (min(event_count, even * 3 // 4), min(len(landmarks), even // 4))
            self._moment_count = even + (stride > 1) * sum(extras)
            if self._size() <= room or self._moment_count <= _FEWEST_MOMENTS:
                break
        self._is_thinned = stride > 1

        fit = stride == 1 or extras[0] == event_count
        events = [m.time for m in (self.markers if fit else replay.chief_markers(extras[0]))]
        asked = [] if opening is None else [opening]
        wanted = (times[::stride], times[-1:], asked, events, landmarks[: extras[1]])
        return self._clock.distinct(np.concatenate(wanted).clip(times[0], times[-1]))

    def _landmarks(self) -> list[float]:
        """The times of each flight's ends, and of each line's lowest and highest value."""
        times = [t for index in self.flights for t in self._replay.flights[index].time[[0, -1]]]
        for line in (line for plot in self.plots for line in plot.lines):
            times += list(line.time[peak_rows(line.values, 2)])
        return list(dict.fromkeys(times))

    def _rows_at_moments(self, time: Floats) -> Rows:
        if self._last_rows is None or self._last_rows[0] is not time:  # most lines share theirs
            self._last_rows = time, np.unique(self._clock.rows_at(time, self.moments))
        return self._last_rows[1]

    def _pose_count(self) -> int:
        return (1 + self._extra_poses) * self._moment_count

    def _is_whole(self, time: Floats) -> bool:
        """Up to twice as many samples as moments cost no more than the peaks would."""
        return len(time) <= 2 * self._moment_count

    def _size(self) -> float:
        flights = sum(map(self._flight_size, self.flights))
        return 2 * _FLOAT32 * self._moment_count + flights + sum(map(self._plot_size, self.plots))

    def _flight_size(self, index: int) -> float:
        flight = self._replay.flights[index]
        rotors, rows = len(flight.airframe.hubs), min(len(flight.time), self._pose_count())
        columns = 8 + rotors + 3 * ("setpoint/position" in flight.signals)
        columns += 3 * rotors * ("rotor_axes" in flight.signals)
        columns += 24 * bool(flight.airframe.wings)
        rotors += 8 * bool(flight.airframe.wings)  # their outlines take as much text
        columns += 4 * (not index or flight.time is not self._replay.flights[index - 1].time)
        return _FLIGHT_TEXT + _ROTOR_TEXT * rotors + _FLOAT32 * columns * rows

    def _plot_size(self, plot: Plot) -> float:
        lines = sum(self._line_size(plot, line.time) for line in plot.lines)
        return _PLOT_TEXT + len(json.dumps(plot.title)) + lines

    def _line_size(self, plot: Plot, time: Floats) -> float:
        thinned = self._moment_count + 2 * self.peak_count(plot)
        return _LINE_TEXT + _FLOAT32 * (len(time) if self._is_whole(time) else thinned)


def _strides() -> Iterator[int]:
    """Ever longer. Tens give round times, which traces at different rates share."""
    stride = 1
    while True:
        yield stride
        stride += 1 if stride < 10 else 10 * (1 + stride // 100)


def _marker_size(markers: Sequence[Marker]) -> int:
    return sum(_EVENT_TEXT + len(json.dumps(marker.kind + marker.detail)) for marker in markers)


def _fitting(sizes: Sequence[float], room: float) -> int:
    """How many of the first fit; at least one."""
    return max(int(np.searchsorted(np.cumsum(sizes), room, "right")), 1)
