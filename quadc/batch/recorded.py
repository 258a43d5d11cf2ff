"""Many variations of a vehicle as one set of tapes, for a trainer to compose with its own."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from quadc.binding import _native, fields
from quadc.compiler.graph import Tape
from quadc.compiler.program import Program
from quadc.compiler.recording import record
from quadc.control.design import RATE_GAIN_COUNT, settings_array, tuned
from quadc.model import Model
from quadc.support.arguments import Floats
from quadc.vehicle import Vehicle
from quadc.vehicle.variation import column_of, varied_parameters
from quadc.world import World

LOOP_SIZE = _native.LOOP_SIZE


class RecordedFleet:
    """`draws` are as `Batch.set_parameters` takes them, with any "wind". There is no ground.

    `arrays` are what the tapes read of the vehicles, with a row for each entry and a column for
    each vehicle. `nominal` has the same of the vehicle itself, and its rate loop's "gains".
    A `period` is split into `substeps` of `dt`, which is at most `longest_dt`.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        draws: Mapping[str, Any],
        count: int,
        period: float,
        longest_dt: float,
    ) -> None:
        model = Model(vehicle, "float32", compensated=False, world=World(ground_z=-1e4))
        self.model, self._tapes = Model(vehicle), dict[str, Tape]()
        options, rotors = model.options, len(vehicle.rotors)
        columns = dict(
            column_of(key, given, rotors) for key, given in draws.items() if key != "wind"
        )
        own = options.parameters([vehicle])
        drawn = options.in_world(varied_parameters(vehicle, columns)) if columns else own
        parameters = np.vstack([np.broadcast_to(drawn, (count, own.size)), own]).copy("C")
        constants, extras, _, outlines = options.derive(parameters, rotors)
        effects, zero_terms = outlines[:, [0, 7]].astype(int).T
        shape = int(np.bitwise_or.reduce(effects)) | options.effects | fields.WIND
        self._program, self._zero_terms = (
            Program(model.program.format, shape),
            int(np.bitwise_and.reduce(zero_terms)),
        )

        stiffest = parameters[outlines[:, 2].argmin()]
        longest = min(longest_dt, _native.longest_prediction(stiffest, rotors) / 2)
        self.substeps = math.ceil(period / longest - 1e-9)
        self.dt, self.size = period / self.substeps, model.program.format.size
        self.delays: Floats = extras[:-1, fields.extra_names(rotors).index("command_delay")]
        self.hover_speeds, self.top_speeds = (
            fields.of_each_rotor(constants[:-1], fields.constant_names(rotors), name).T
            for name in ("hover_speed", "max_speed")
        )
        timestep = _native.step_weights(self.dt, False)
        wind = np.broadcast_to(draws.get("wind", 0.0), (count, 3)).T
        self.arrays = {
            "constants": constants[:-1].T,
            "extras": extras[:-1].T,
            "wind": wind,
            "timestep": np.broadcast_to(timestep, (count, len(timestep))).T,
        }
        gains = tuned(own, rotors, settings_array({"rate": 1 / self.dt}))[1][0, :RATE_GAIN_COUNT]
        self.nominal = {"constants": constants[-1], "extras": extras[-1], "gains": gains}

    def tape(self, function: str) -> Tape:
        """One of `quadc.compiler.recording`'s. None has a queue of delayed commands."""
        if function not in self._tapes:
            self._tapes[function] = record(
                self._program, function, delays=False, also=self._zero_terms
            )
        return self._tapes[function]
