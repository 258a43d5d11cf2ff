"""A rate loop for each vehicle of a batch, for commands of thrust and body rates."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from quadc.binding import _native
from quadc.binding.blocks import Blocks, Shared
from quadc.control.design import RATE_GAIN_COUNT, settings_array, tuned
from quadc.model import Model
from quadc.support.arguments import Floats, Rows


class RateLoops:
    """Gains are derived for each vehicle when dt is known, and again when either changes."""

    def __init__(
        self, engine: _native.Engine, count: int, rotors: int, given: Mapping[str, Any]
    ) -> None:
        self._one, self._rotors, self._given = _native.find_engine(engine.scalar), rotors, given
        self._blank = np.zeros(_native.LOOP_SIZE, engine.bits_type)
        self._gains = Shared(count, engine, np.zeros(RATE_GAIN_COUNT, engine.bits_type))
        self.loops = Blocks(count, engine, self._blank)
        self.dt = 0.0

    def fit(self, rows: Rows, parameters: Floats, dt: float) -> None:
        """Derive these rows' gains, from one row of parameters or one each."""
        settings = settings_array({**self._given, "rate": min(1 / dt, 1e6)})
        _, gains, _ = tuned(parameters, self._rotors, settings)
        self._gains.put(rows, self._one.narrow(gains[:, :RATE_GAIN_COUNT]))
        self.dt = dt

    def restart(self, rows: Rows) -> None:
        self.loops.put(rows, self._blank[None])

    def attach(self, fleet: _native.Fleet) -> None:
        fleet.set_rate_loops(self._gains.blocks.array, self.loops.array)


class NominalRateLoops(RateLoops):
    """Every loop and its mixer take their vehicle to be `nominal`, as a flight controller would.

    `units` are those of the batch's states.
    """

    def __init__(
        self, engine: _native.Engine, given: Mapping[str, Any], nominal: Model, units: Shared
    ) -> None:
        super().__init__(engine, units.count, len(nominal.vehicle.rotors), given)
        self._engine, self._nominal, self._units = engine, nominal, units

    def fit(self, rows: Rows, parameters: Floats, dt: float) -> None:
        if dt != self.dt:
            believed = self._nominal.options.parameters([self._nominal.vehicle])
            super().fit(np.arange(self._units.count), believed, dt)

    def attach(self, fleet: _native.Fleet) -> None:
        super().attach(fleet)
        engine, constants, ratios = self._engine, self._nominal.constants, None
        if engine.is_software:
            speed = self._nominal.program.format.fields["rotor_speeds"].start
            own = self._units.blocks.columns(speed, speed + 1)
            ratios = Blocks.of_rows(self._one.narrow(constants.speed_unit / own), engine).array
        base, further = (Blocks(1, engine, x) for x in (constants.bits, constants.effect_bits))
        fleet.set_nominal(base.array, further.array, ratios)
