"""One vehicle's part of one trace, and its pose at chosen rows."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from quadc.files.document import Document
from quadc.support.arguments import Floats
from quadc.trace import Trace
from quadc.vehicle import Vehicle, vehicle_from
from quadc.viewer.airframe import Airframe
from quadc.viewer.scenario import members, top_speeds
from quadc.viewer.skins import Look, looks_in

Rows = NDArray[np.intp]

_FURTHEST = 1e7  # m. A vehicle beyond this has diverged, and is drawn where it was last seen.


@dataclass(frozen=True)
class Recording:
    """A signal, with one column a component."""

    values: Floats
    unit: str
    components: tuple[str, ...]


@dataclass(frozen=True)
class Logged:
    """For a trace made from a flight log: what to say of it, and its rotors' layout if known."""

    notes: tuple[str, ...]
    hubs: Floats | None


@dataclass(frozen=True)
class Poses:
    """What is drawn at each row. All is finite but `setpoint`. Full `thrust` is 1."""

    time: Floats
    position: Floats
    attitude: Floats
    thrust: Floats | None
    rotor_axes: Floats | None
    setpoint: Floats | None
    wings: Floats | None


@dataclass(frozen=True, eq=False)
class Flight:
    """`trace` counts from 0, and `id` is empty where a trace has one vehicle.

    `top_speeds` has each rotor's w_max: in one row, or in one a sample if it changed in flight.
    """

    trace: int
    id: str
    time: Floats
    signals: dict[str, Recording]
    vehicle: Vehicle | None
    top_speeds: Floats | None
    logged: Logged | None = None
    looks: tuple[Look, ...] = looks_in({})

    def look_at(self, time: float) -> Look:
        return self.looks[bisect_right(self.looks, time, key=lambda look: look.time) - 1]

    @cached_property
    def airframe(self) -> Airframe:
        if self.logged and self.logged.hubs is not None:
            return Airframe.like(self.logged.hubs)
        return Airframe.of(self.vehicle)

    def columns(self, name: str, count: int) -> Floats | None:
        """A signal, if it was recorded with that many components."""
        signal = self.signals.get(name)
        return signal.values if signal and len(signal.components) == count else None

    def rotor_columns(self, name: str, each: int = 1) -> Floats | None:
        return self.columns(name, each * len(self.vehicle.rotors)) if self.vehicle else None

    def even_rows(self, most: int) -> Rows:
        """Every row, or `most` of them from the first to the last."""
        count = len(self.time)
        return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)

    def _picked_or_zero(self, name: str, count: int, rows: Rows) -> Floats:
        values = self.columns(name, count)
        return np.zeros((len(rows), count)) if values is None else values[rows]

    def positions(self, rows: Rows) -> Floats:
        """Where it is drawn."""
        position = self._picked_or_zero("position", 3, rows)
        if np.abs(position).max(initial=0) < _FURTHEST:
            return position
        is_deleted = np.isnan(position).all(axis=0)  # as in a spreadsheet
        position = np.where(is_deleted, 0, position)
        return _held(position, np.abs(position).max(axis=1) < _FURTHEST, (0, 0, 0))

    def poses(self, rows: Rows) -> Poses:
        def picked(values: Floats | None) -> Floats | None:
            return None if values is None else values[rows]

        attitude = self._picked_or_zero("attitude", 4, rows)
        attitude = attitude / np.linalg.norm(attitude, axis=1, keepdims=True)
        axes = picked(self.rotor_columns("rotor_axes", 3))
        return Poses(
            self.time[rows],
            self.positions(rows),
            _held(attitude, np.linalg.norm(attitude, axis=1) > 0.5, (1, 0, 0, 0)),
            self._thrust_shares(rows),
            None if axes is None else np.nan_to_num(axes).clip(-1, 1),
            picked(self.columns("setpoint/position", 3)),
            wings.poses(self._wing_signals, rows) if (wings := self.airframe.wings) else None,
        )

    @cached_property
    def _wing_signals(self) -> dict[str, Floats]:
        """By their last two words, whatever the component is named."""
        vectors = {name: s.values for name, s in self.signals.items() if len(s.components) == 3}
        return {"/".join(name.split("/")[-2:]): values for name, values in vectors.items()}

    def _thrust_shares(self, rows: Rows) -> Floats | None:
        if self.vehicle and (thrusts := self.rotor_columns("rotor_thrusts")) is not None:
            shares = thrusts[rows] / [rotor.max_thrust for rotor in self.vehicle.rotors]
        elif self.vehicle and (speeds := self.rotor_columns("rotor_speeds")) is not None:
            shares = (speeds[rows] / self.vehicle.max_speed) ** 2  # only as a picture
        else:
            return None
        bounded: Floats = np.nan_to_num(shares).clip(-2, 2)
        return bounded


def _held(values: Floats, usable: NDArray[np.bool_], otherwise: tuple[float, ...]) -> Floats:
    """Each unusable row becomes the last usable one, or failing that the first."""
    if not usable.any():
        return np.tile(np.array(otherwise, float), (len(values), 1))
    rows = np.where(usable, np.arange(len(values)), usable.argmax())
    held: Floats = values[np.maximum.accumulate(rows)]
    return held


def flights_in(
    trace: Trace, index: int, label: str, logged: Logged | None = None
) -> Iterator[Flight]:
    """One flight a vehicle. A signal that names no vehicle goes to the first."""
    time = trace["time"]
    entries = trace.about["vehicles"] or [{}]
    ids = [entry["id"] for entry in entries] if len(entries) > 1 else [""]
    signals: dict[str, dict[str, Recording]] = {id: {} for id in ids}
    for name in trace:
        owner, _, rest = name.partition("/")
        owner, rest = (owner, rest) if rest and owner in signals else (ids[0], name)
        if name != "time":
            signals[owner][rest] = _recording(trace, name)

    flown = dict(enumerate(members(trace)))
    vehicles: dict[str, Vehicle] = {}  # a fleet is mostly alike
    for place, (id, entry) in enumerate(zip(ids, entries, strict=True)):
        if (keys := entry.get("keys")) and repr(keys) not in vehicles:
            vehicles[repr(keys)] = vehicle_from(Document(keys, f"{label}'s vehicle"))
        vehicle = vehicles.get(repr(keys))
        member, where = flown.get(place, {}), f"{label}'s changes"
        tops = top_speeds(vehicle, member, time, where) if vehicle else None
        yield Flight(index, id, time, signals[id], vehicle, tops, logged, looks_in(entry))


def _recording(trace: Trace, name: str) -> Recording:
    described = trace.about["signals"][name]
    values = trace[name].reshape(len(trace["time"]), -1)
    return Recording(values, described["unit"], tuple(described["components"]) or ("",))
