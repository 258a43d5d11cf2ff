"""Variations of a vehicle, made ready for a batch before it is known which rows they will fill."""

from collections.abc import Mapping

import numpy as np

from quadc.batch.batch import Batch
from quadc.binding import fields
from quadc.model import Model
from quadc.support.arguments import Booleans, Floats
from quadc.vehicle.limits import Limits
from quadc.vehicle.variation import column_of, possible_parameters

_MOST_OF_TOP_SPEED = 0.99  # in a hover


class Candidates:
    """`values` are as `Batch.set_parameters` takes them. Each array here has one row a vehicle.

    `can_hover` is false too for one that cannot exist, such as by the triangle inequality of its
    moments of inertia.
    """

    def __init__(self, nominal: Model, values: Mapping[str, Floats], keeps_extras: bool) -> None:
        vehicle, options, rotors = nominal.vehicle, nominal.options, len(nominal.vehicle.rotors)
        self.columns = dict(column_of(key, given, rotors) for key, given in values.items())
        parameters, is_possible = possible_parameters(vehicle, self.columns)
        parameters[~is_possible] = vehicle._parameters
        self.prepared = options.prepare_rows(
            options.in_world(parameters), rotors, lambda _: f"a drawn {vehicle.name}", keeps_extras
        )
        self.max_dts = self.prepared.limits[:, 0]
        self.hover_speeds, top = (self._speeds(nominal, x) for x in ("hover_speed", "max_speed"))
        lifts = nominal.constants.rotor_speeds("hover_speed") > 0
        would_pull = (self.hover_speeds <= 0) & lifts
        self.can_hover: Booleans = is_possible & ~(
            would_pull | (self.hover_speeds > _MOST_OF_TOP_SPEED * top)
        ).any(axis=1)
        if self.prepared.effects[0] & fields.PACK and self.can_hover.any():
            self.can_hover[self.can_hover] = self._pack_suffices(nominal, values)

    def limits(self, name: str) -> Limits:
        """Of those that can hover."""
        table = self.prepared.limits[self.can_hover]
        return Limits(table, self.prepared.pulse_unit, lambda _: name)

    def _speeds(self, nominal: Model, name: str) -> Floats:
        form, prepared = nominal.program.format, self.prepared
        bits = fields.of_each_rotor(prepared.constants, fields.constant_names(form.rotors), name)
        speeds: Floats = form.engine.widen(bits) * prepared.units[:, form.fields["rotor_speeds"]]
        return speeds

    def _pack_suffices(self, nominal: Model, values: Mapping[str, Floats]) -> Booleans:
        """Whether full throttle speeds the rotors up from a hover, under that load on the pack."""
        hover = self.hover_speeds[self.can_hover]
        batch, state = Batch(nominal.vehicle, len(hover)), nominal.rest().vector
        vectors = np.tile(state, (len(hover), 1))
        vectors[:, 2] = nominal.vehicle.ground_z + 1000
        batch.reset(vectors)
        kept = {key: x[self.can_hover] for key, x in values.items() if key != "command_delay"}
        batch.set_parameters(None, **kept, command_delay=0)
        vectors[:, nominal.program.format.fields["rotor_speeds"]] = hover
        batch.reset(vectors)
        batch.step(np.ones_like(hover), 1e-4, kind="throttle")
        speeds_up: Booleans = np.all(batch.rotor_speeds > hover, axis=1)
        return speeds_up
