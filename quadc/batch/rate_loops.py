"""A rate loop for each vehicle of a batch, for commands of thrust and body rates."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from quadc.binding import _native
from quadc.binding.blocks import Blocks, Shared
from quadc.control.design import RATE_GAIN_COUNT, settings_array, tuned
from quadc.model.options import Options
from quadc.support.arguments import Bits, Rows


class RateLoops:
    """Gains are derived for each vehicle when dt is known, and again when either changes."""

    def __init__(
        self, options: Options, engine: _native.Engine, count: int, given: Mapping[str, Any]
    ) -> None:
        self._options, self._given = options, given
        self._blank = np.zeros(_native.LOOP_SIZE, engine.bits_type)
        self._gains = Shared(count, engine.lanes, np.zeros(RATE_GAIN_COUNT, engine.bits_type))
        self._loops = Blocks(count, engine.lanes, self._blank)
        self._dt: float | None = None

    def fit(self, vehicles: Bits, are_alike: bool, dt: float) -> bool:
        """Derive every vehicle's gains, unless they are for this dt. Says whether it did."""
        if dt == self._dt:
            return False
        self._derive(np.arange(len(vehicles)), vehicles[:1] if are_alike else vehicles, dt)
        self._dt = dt
        return True

    def refit(self, rows: Rows, vehicles: Any) -> None:
        """One new vehicle for these rows, or one each."""
        if self._dt:
            self._derive(rows, vehicles, self._dt)

    def _derive(self, rows: Rows, vehicles: Any, dt: float) -> None:
        settings = settings_array({**self._given, "rate": min(1 / dt, 1e6)})
        _, gains, _ = tuned(self._options.parameters(vehicles), len(vehicles[0].rotors), settings)
        self._gains.put(rows, self._options.engine.narrow(gains[:, :RATE_GAIN_COUNT]))

    def restart(self, rows: Rows) -> None:
        self._loops.put(rows, self._blank[None])

    def attach(self, fleet: _native.Fleet) -> None:
        fleet.set_rate_loops(self._gains.blocks.array, self._loops.array)
