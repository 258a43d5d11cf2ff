"""The trace of a live world. Its columns are known only at the end, so rows wait in a file."""

import json
import logging
import struct
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from quadc.files import limits
from quadc.simulation.journal import EventList
from quadc.simulation.live.flight import LiveFlight
from quadc.simulation.live.vehicle import LiveVehicle
from quadc.simulation.recording import pattern_of
from quadc.simulation.scenario.scenario import Scenario
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.trace.about import About, Signal, about_flight
from quadc.trace.events import Event, outcome_of
from quadc.trace.files import open_writer

ROUND = 128  # steps between the times at which every flight gives up its rows

_HEADER = struct.Struct("<qq")  # a layout's number and a count of rows, or _END and a step
_END = -1

Columns = NDArray[np.intp]

_log = logging.getLogger("quadc")


class LiveRecording:
    """A signal is NaN where its vehicle, its sensor or its kind of command was not there.

    A vehicle that gets another number of rotors goes on as a new entry, such as `v1-2`.
    """

    def __init__(self, scenario: Scenario, path: Path) -> None:
        self._scenario, self._path = scenario, path
        self._signals = {("", "time"): Signal("s")}
        open_writer(path, {"time": Signal("s")}, 1, scenario.source.inputs).discard()
        self._folder = path.absolute().parent
        self._period = scenario.recorder.period(scenario.dt)
        self._globs = list(map(pattern_of, scenario.recorder.settings.signals))
        self._firsts, self._width = {("", "time"): 0}, 1  # each signal's first column
        self._layouts: dict[tuple[int, ...], int] = {}  # the columns that a flight's rows fill
        self._known: WeakKeyDictionary[LiveFlight, dict[Any, tuple[int, Columns]]]
        self._known = WeakKeyDictionary()
        self._entries: dict[str, About] = {}
        self._present: dict[LiveVehicle, About] = {}
        self._events = EventList()
        self._described = 0  # bytes
        self._failure: OSError | None = None
        self._is_group: dict[tuple[str, str], bool] = {}  # for each first word of a name

    @cached_property
    def _spool(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._folder)

    def check_room(self, entries: int = 0) -> None:
        """Refuse a request that the trace might not be able to hold."""
        for count, limit, words in (
            (len(self._entries) + entries, limits.VEHICLES, "vehicles"),
            (self._width, limits.SERVED_COLUMNS, "columns"),
            (self._described, limits.SERVED_ABOUT_BYTES, "bytes of vehicles and changes"),
        ):
            if count > limit:
                raise InputError(f"the trace is full: it holds up to {limit:,} {words}")

    def enter(self, vehicle: LiveVehicle, time: float) -> None:
        """It is in the world from now on."""
        id, life = vehicle.name, 1
        while id in self._entries:
            life += 1
            id = f"{vehicle.name}-{life}"
        entry = vehicle.plant.model.options.entry(vehicle.vehicle, id)
        self._entries[id] = self._present[vehicle] = entry | {"looks": [], "changes": []}
        self._described += len(json.dumps(entry))
        self.note(vehicle, "looks", {"time": time, "skin": vehicle.skin})

    def leave(self, vehicle: LiveVehicle, time: float) -> None:
        self.note(vehicle, "looks", {"time": time, "present": False})
        del self._present[vehicle]

    def note(self, vehicle: LiveVehicle, key: str, item: Mapping[str, Any]) -> None:
        """Add to its `looks` or its `changes`."""
        self._present[vehicle][key].append(item)
        self._described += len(json.dumps(item))

    def tell(self, vehicle: LiveVehicle, event: Event) -> None:
        self._events.add(replace(event, vehicle=self._present[vehicle]["id"]))

    def take(self, vehicles: Sequence[LiveVehicle], last: int | None = None) -> None:
        """The new rows of these vehicles' one flight. With its `last` step, its events too."""
        flight = vehicles[0].flight
        rows = flight.take_rows(last is not None)
        if self._period > 1:
            rows = rows[self._is_due(rows[:, 0]) | (rows[:, 0] == last)]
        if len(rows):
            layout, columns = self._layout_of(vehicles)
            self._write(_HEADER.pack(layout, len(rows)) + rows[:, columns].tobytes())
        by_id = {vehicle.member.id: vehicle for vehicle in vehicles}
        for event in () if last is None else flight.events():
            self.tell(by_id.get(event.vehicle, vehicles[0]), event)

    def end_round(self, step: int) -> None:
        """Every row before this step has been taken."""
        self._write(_HEADER.pack(_END, step))

    def _write(self, data: bytes) -> None:
        """A full disk is no request's fault, so it is not an InputError until `finish`."""
        try:
            if not self._failure:
                self._spool.write(data)
        except OSError as error:
            self._failure = error
            raise

    def _is_due(self, steps: NDArray[Any]) -> NDArray[np.bool_]:
        """The first step at or after each multiple of the period."""
        now, before = ((steps + late) // self._period for late in (1e-5, 1e-5 - 1))
        is_due: NDArray[np.bool_] = now > before
        return is_due

    def _layout_of(self, vehicles: Sequence[LiveVehicle]) -> tuple[int, Columns]:
        """Its number, and which of the flight's columns are kept."""
        flight, kinds = vehicles[0].flight, tuple(vehicle.plant.kind for vehicle in vehicles)
        known = self._known.setdefault(flight, {})
        if kinds not in known:
            sources, targets = [0], [0]
            for vehicle, name, signal, first in self._recorded(vehicles):
                key = self._free_key(self._present[vehicle]["id"], name, signal)
                if key not in self._firsts:
                    self._signals[key], self._firsts[key] = signal, self._width
                    self._width += signal.size
                sources += range(first, first + signal.size)
                targets += range(self._firsts[key], self._firsts[key] + signal.size)
            layout = self._layouts.setdefault(tuple(targets), len(self._layouts))
            known[kinds] = layout, np.array(sources)
        return known[kinds]

    def _free_key(self, id: str, name: str, signal: Signal) -> tuple[str, str]:
        """A later sensor may have an earlier name in another form. It is then NAME-2, and so on."""
        first, slash, rest = name.partition("/")
        word, number = first, 1
        while (
            self._is_group.setdefault((id, word), bool(slash)) != bool(slash)
            or self._signals.get((id, word + slash + rest), signal) != signal
        ):
            number += 1
            word = f"{first}-{number}"
        return id, word + slash + rest

    def _recorded(
        self, vehicles: Sequence[LiveVehicle]
    ) -> Iterator[tuple[LiveVehicle, str, Signal, int]]:
        """Each chosen signal's vehicle, short name, form, and first column in the flight's rows."""
        parts, first = vehicles[0].flight.parts, 0
        for name, signal in parts.recording.signals.items():
            column, first = first, first + signal.size
            for vehicle in (one for one in vehicles if name.startswith(one.plant.prefix)):
                wire = parts.wires[name]
                if vehicle.obeyed and wire.place == vehicle.obeyed.place:  # of the present kind
                    wire = vehicle.obeyed
                short = wire.name.removeprefix(vehicle.plant.prefix)
                names = short, f"{vehicle.name}/{short}"
                if column and any(glob.match(one) for glob in self._globs for one in names):
                    yield vehicle, short, wire.signal, column

    def finish(self, last: int, has_failed: bool) -> Path:
        """Write the file, up to and including that step, and say where it is."""
        try:
            if self._failure:
                raise self._failure
            return self._written(last, has_failed)
        except OSError as error:
            raise InputError(f"cannot write {self._path}: {error.strerror}") from None
        finally:
            with suppress(OSError):
                self._spool.close()

    def _written(self, last: int, has_failed: bool) -> Path:
        scenario, is_fleet = self._scenario, len(self._entries) > 1
        signals = {
            f"{id}/{name}" if id and is_fleet else name: signal
            for (id, name), signal in self._signals.items()
        }
        rows = int(last / self._period) + 2
        writer = open_writer(self._path, signals, rows, scenario.source.inputs)
        try:
            for block in self._blocks(last):
                for row in range(0, len(block), writer.block_rows):
                    writer.append(writer.rows, block[row : row + writer.block_rows])
            about = about_flight(
                name=scenario.file.name,
                dt=scenario.dt,
                world=scenario.world,
                vehicles=self._entries.values(),
                signals=signals,
                events=self._listed_events(last * scenario.dt),
                outcome="failed" if has_failed else outcome_of(self._events.counts),
                seed=scenario.file.seed,
                not_repeatable="clients flew it through quadc serve",
            )
            writer.finish(about, is_result=bool(last and self._entries) and not has_failed)
        finally:
            writer.discard()
        if writer.diversion:
            _log.warning("%s", writer.diversion)
        return writer.kept_in if writer.diversion and writer.kept_in else self._path

    def _listed_events(self, time: float) -> list[Event]:
        return sorted(self._events.kept + self._events.unlisted(time), key=lambda event: event.time)

    def _blocks(self, last: int) -> Iterator[Floats]:
        """The trace's rows, a round at a time. Of two rows for one step, the later holds."""
        layouts = [np.array(columns) for columns in self._layouts]
        self._spool.seek(0)
        for first in range(0, last + 1, ROUND):
            steps = np.arange(first, min(first + ROUND, last + 1))
            block = np.full((len(steps), self._width), np.nan)
            while header := self._spool.read(_HEADER.size):
                layout, count = _HEADER.unpack(header)
                if layout == _END:
                    break
                columns = layouts[layout]
                rows = np.frombuffer(self._spool.read(8 * count * len(columns))).reshape(count, -1)
                block[np.ix_(rows[:, 0].astype(np.intp) - first, columns)] = rows
            block[:, 0] = steps * self._scenario.dt
            yield block[self._is_due(steps) | (steps == last)]
