"""A batch's arrays, for vehicles that restart one by one, each as another vehicle if need be."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from quadc.batch.rate_loops import NominalRateLoops, RateLoops
from quadc.batch.storage import Storage
from quadc.binding import fields
from quadc.binding.blocks import Shared
from quadc.model import Model
from quadc.model.options import Prepared
from quadc.support.arguments import Bits, Floats, Rows
from quadc.vehicle.variation import Column

# Arrays with one row an episode. Each has "states" and "keys", and may have "wind". A vehicle of
# its own is "drawn", "constants", "limits", and where they are needed "extras" and "units".
Starts = dict[str, Bits]


class EpisodeStorage(Storage):
    """`drawn` has the values of the keys that vary, with one row a vehicle."""

    def __init__(self, nominal: Model, count: int) -> None:
        self._nominal, self._table = nominal, np.zeros((count, 0))
        self._columns: list[Column] = []
        self.drawn: dict[str, Floats] = {}
        super().__init__(nominal, count)

    def _new_rate_loops(self, settings: Mapping[str, Any]) -> RateLoops:
        return NominalRateLoops(self.engine, settings, self._nominal, self.units)

    @property
    def steps_with_extras(self) -> bool:
        return bool(self._effects & ~fields.BASE_EFFECTS)

    def make_room_for(self, prepared: Prepared) -> None:
        """Take on a shape that flies these vehicles too."""
        self._widen(
            int(np.bitwise_or.reduce(prepared.effects)),
            int(np.bitwise_and.reduce(prepared.zero_terms)),
        )

    def _widen(self, effects: int, zero_terms: int) -> None:
        if effects & ~self._effects or self._zero_terms & ~zero_terms:
            self._effects |= effects
            self._zero_terms &= zero_terms
            self._refresh()

    def vary(self, columns: list[Column]) -> None:
        """The rows of "drawn" will hold these, side by side. Every vehicle must restart next."""
        ends = np.cumsum([0, *(np.prod(column.shape, dtype=int) for column in columns)])
        self._columns, self._table = columns, np.zeros((self.count, ends[-1]))
        views = {
            column: self._table[:, start:stop].reshape(self.count, *column.shape)
            for column, start, stop in zip(columns, ends, ends[1:], strict=False)
        }
        self.roster.follow(views)
        self.drawn = {column.key: view for column, view in views.items()}

    def _shared(self) -> dict[str, Shared]:
        parts = {"constants": self._constants, "limits": self._limit_rows, "units": self.units}
        return parts | {"wind": self._wind} | ({"extras": self._extras} if self._extras else {})

    def restart(self, rows: Rows, starts: Starts, taken: slice) -> None:
        """Begin these of the episodes in these rows."""
        is_stale = self._put(rows, starts, taken)
        if self._rate_loops:
            self._rate_loops.restart(rows)
        if self._clocks:
            self._clocks.array[rows, 0], self._clocks.array[rows, 1] = 0, starts["keys"][taken]
        if is_stale:
            self._refresh()
        if self._queues:
            delays = self.limits.delays[rows % len(self.limits.delays)]
            speeds = starts["states"][taken, self.format.fields["rotor_speeds"]]
            if not self._queues.refill(rows, delays, speeds, self.fleet):
                self._queues.restart(rows, [])
                self._ready_for = None

    def _put(self, rows: Rows, starts: Starts, taken: slice) -> bool:
        """Returns whether the core's view of the arrays is now out of date."""
        self.states.put(rows, starts["states"][taken])
        is_stale = "units" in starts
        if "drawn" in starts:
            self._table[rows] = starts["drawn"][taken]
            if self._extras and "extras" not in starts:  # they were derived to be read, and can be
                self._extras, is_stale = None, True
        if "wind" in starts and not self._windy:
            self._windy = is_stale = True
        for name, part in self._shared().items():
            if name in starts:
                is_stale |= part.is_shared
                part.put(rows, starts[name][taken])
        return is_stale

    def saved(self) -> dict[str, Any]:
        """All that has changed since it was made, in a form that suits any SIMD width."""
        rows, loops = np.arange(self.count), self._rate_loops
        parts = {
            name: part.take(rows) for name, part in self._shared().items() if not part.is_shared
        }
        return {
            "own": parts | {"states": self.states.take(rows)},
            "shared": {name: x.take(rows[:1]) for name, x in self._shared().items() if x.is_shared},
            "drawn": (self._columns, self._table),
            "shape": (self._effects, self._zero_terms, self._windy),
            "clocks": self._clocks and self._clocks.array[: self.count],
            "queues": self._queues and self._queues.saved(),
            "loops": loops and (loops.dt, loops.loops.take(rows)),
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        """The inverse of `saved`, for a storage that has just been made alike."""
        rows, parts = np.arange(self.count), saved["own"] | saved["shared"]
        self._widen(*saved["shape"][:2])
        self._effects, self._zero_terms, self._windy = saved["shape"]
        if "extras" in parts:
            self.need_extras()
        if saved["loops"]:
            self._fit_rate_loops({}, saved["loops"][0])
            assert self._rate_loops
            self._rate_loops.loops.put(rows, saved["loops"][1])
        self.vary(saved["drawn"][0])
        self._table[:] = saved["drawn"][1]
        self._put(rows, parts, slice(None))
        self._refresh()
        if self._clocks:
            self._clocks.array[: self.count] = saved["clocks"]
        if self._queues:
            self._queues.restore(*saved["queues"])
