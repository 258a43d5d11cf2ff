"""A batch's arrays, and the core's view of them. Each is there only if something uses it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from quadc.batch.history import Clocks, Queues
from quadc.batch.rate_loops import RateLoops
from quadc.batch.roster import Changes, Roster
from quadc.binding import _native, fields
from quadc.binding._native import State
from quadc.binding.blocks import Blocks, Shared
from quadc.compiler.engines import batch_engine
from quadc.model import Model
from quadc.model.options import Prepared
from quadc.support.arguments import Bits, Booleans, Floats, Rows
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle
from quadc.vehicle.limits import Limits


class Storage:
    """`count` vehicles that start as copies of `first`, at rest in calm air."""

    def __init__(self, first: Model, count: int) -> None:
        self.options, self.format, self.count = first.options, first.program.format, count
        self.engine = batch_engine(first.scalar)
        engine, prepared = self.engine, first.constants.prepared
        self.roster = Roster(first.vehicle, count)
        self.units = Shared(count, None, prepared.units[0])
        self.states = Blocks(count, engine, first.rest()._stored)
        self._pulse_unit, self._effects = prepared.pulse_unit, int(prepared.effects[0])
        self._zero_terms = int(prepared.zero_terms[0])
        self._limit_rows = Shared(count, None, prepared.limits[0])
        self._constants = Shared(count, engine, prepared.constants[0])
        self._extras: Shared | None = None
        self._wind, self._windy = (
            Shared(count, engine, self.options.round("wind", np.zeros(3))),
            False,
        )
        self._scenery = self.options.scenery(self.engine)
        self._clocks = Clocks(count, engine.lanes) if self.options.world._is_unsteady else None
        self._queues: Queues | None = None
        self._rate_loops: RateLoops | None = None
        self._refresh()

    def _refresh(self) -> None:
        table = self._limit_rows.blocks.array[:, :, 0]
        self.limits = Limits(table, self._pulse_unit, self.roster.name_of)
        if self._effects & fields.DELAY and self._queues is None:
            self._queues = Queues(self.count, self.engine, self.format.rotors)
        if self._effects & ~fields.BASE_EFFECTS:
            self.need_extras()
        self._view()

    def _view(self, with_queues: bool = False) -> None:
        queues = (
            self._queues if with_queues and self._queues and self._queues.delays.any() else None
        )
        if self._queues and not with_queues:
            self._queues.invalidate()
        self._ready_for: tuple[str, float] | None = None
        self._is_plain = not (self.engine.is_software or self._queues or self._rate_loops)
        self.fleet = _native.Fleet(
            self.engine,
            self.count,
            self.format.rotors,
            self._effects | self._zero_terms | fields.WIND * self._windy,
            self._constants.blocks.array,
            self._extras.blocks.array if self._extras else None,
            self._wind.blocks.array,
            self.states.array,
            self._scenery,
            self._clocks.array if self._clocks else None,
            queues.blocks.array if queues else None,
            queues.delays if queues else None,
        )
        if self._rate_loops:
            self._rate_loops.attach(self.fleet)

    def takes_as_given(self, kind: object, dt: float) -> bool:
        """Whether such commands can go straight to the fleet."""
        if type(kind) is not str:
            return False
        return (self._is_plain and kind == "speed") or (kind, dt) == self._ready_for

    def get_ready(self, kind: str, dt: float, rate_settings: Mapping[str, Any]) -> None:
        """For steps of `dt` under this kind of command."""
        if kind != "speed":
            self.need_extras()
        self._fit_rate_loops(rate_settings if kind == "rates" else None, dt)
        speeds = self.format.fields["rotor_speeds"]
        if self._queues and self._queues.fit(self.limits.delays, dt, self.states, speeds):
            self._view(with_queues=True)
        is_in_si = kind in ("wrench", "rates") or (kind == "speed" and not self.engine.is_software)
        self._ready_for = (kind, dt) if is_in_si else None

    def _fit_rate_loops(self, settings: Mapping[str, Any] | None, dt: float) -> None:
        """Get the rate loops ready for steps of `dt`; or, with no settings, drop them."""
        loops = self._rate_loops
        if settings is None:
            self._rate_loops = None
            has_changed = loops is not None
        else:
            loops = loops or self._new_rate_loops(settings)
            if has_changed := dt != loops.dt:
                loops.fit(np.arange(self.count), self._parameters(), dt)
            self._rate_loops = loops
        if has_changed:
            self._view()

    def _new_rate_loops(self, settings: Mapping[str, Any]) -> RateLoops:
        return RateLoops(self.engine, self.count, self.format.rotors, settings)

    def _parameters(self) -> Floats:
        """A row for each vehicle, or one for them all."""
        rows = np.arange(1 if self._constants.is_shared else self.count)
        return self.options.in_world(self.roster.parameters(rows, {}))

    def need_extras(self) -> None:
        """Store the constants that the further effects and kinds of command read."""
        if self._extras is None:
            rotors, name_of = self.format.rotors, self.roster.name_of
            extras = self.options.prepare_rows(self._parameters(), rotors, name_of).extras
            self._extras = Shared(self.count, self.engine, extras[0])
            if len(extras) > 1:
                self._extras.put(np.arange(self.count), extras)
            self._view()

    def set_wind(self, rows: Rows, winds: Floats) -> None:
        """One wind for these vehicles, or one each."""
        self._wind.put(rows, self.options.round("wind", winds))
        self._windy = bool(winds.any()) or (self._windy and len(rows) < self.count)
        self._view()

    def set_vehicles(
        self, rows: Rows, vehicles: Sequence[Vehicle], *, is_new: bool = False
    ) -> None:
        """One vehicle for these rows, or one each. With `is_new`, the states come next."""
        for vehicle in vehicles:
            if len(vehicle.rotors) != self.format.rotors:
                raise InputError(
                    f"the vehicles of a batch need one shape, but {vehicle.name} has "
                    f"{len(vehicle.rotors)} rotors and the others {self.format.rotors}"
                )
        self._set(rows, self.options.parameters(vehicles), lambda i: vehicles[i].name, is_new)
        self.roster.replace(rows, vehicles)
        self._refresh()

    def set_parameters(self, rows: Rows, changes: Changes, *, is_new: bool = False) -> None:
        """As `set_vehicles`, for new values of some keys."""
        parameters = self.options.in_world(self.roster.parameters(rows, changes))
        self._set(rows, parameters, lambda i: f"vehicle {rows[i]}", is_new)
        self.roster.change(rows, changes)
        self._refresh()

    def _set(
        self, rows: Rows, parameters: Floats, name_of: Callable[[int], str], is_new: bool
    ) -> None:
        """All that can be refused comes before the first change."""
        rotors, has_extras = self.format.rotors, self._extras is not None
        prepared = self.options.prepare_rows(parameters, rotors, name_of, has_extras)
        is_whole = len(rows) == self.count
        has_pack = (int(prepared.effects[0]) if is_whole else self._effects) & fields.PACK
        if (differs := prepared.effects & fields.PACK != has_pack).any():
            raise InputError(
                f"the vehicles of a batch need one shape, but {name_of(int(differs.argmax()))} has "
                f"{'no' if has_pack else 'a'} lithium pack, unlike the others"
            )
        if not is_new:
            self._carry_states_over(rows, prepared, name_of)
        self.units.put(rows, prepared.units if self.engine.is_software else prepared.units[:1])
        self._constants.put(rows, prepared.constants)
        self._limit_rows.put(rows, prepared.limits)
        if self._extras:
            self._extras.put(rows, prepared.extras)
        if self._rate_loops:
            self._rate_loops.fit(rows, parameters, self._rate_loops.dt)
        if is_whole:
            self._effects, self._zero_terms = 0, fields.ZERO_TERMS
        self._effects |= int(np.bitwise_or.reduce(prepared.effects))
        self._zero_terms &= int(np.bitwise_and.reduce(prepared.zero_terms))

    def _carry_states_over(
        self, rows: Rows, prepared: Prepared, name_of: Callable[[int], str]
    ) -> None:
        """Keep the states' meaning in new units, and their rotors within new limits."""
        form, engine = self.format, self.options.engine
        names, speeds = fields.constant_names(form.rotors), form.fields["rotor_speeds"]
        ground = engine.widen(prepared.constants[:, names.index("ground_z")])
        limits = engine.widen(fields.of_each_rotor(prepared.constants, names, "max_speed"))
        stored = self.states.take(rows)
        if (buried := engine.widen(stored[:, 2]) < ground).any():
            index = int(np.argmax(buried))
            raise InputError(
                f"vehicle {rows[index]} would be below the ground_z of "
                f"{name_of(index % len(ground))}. Reset it to a greater height first."
            )
        if not engine.is_software and not (engine.widen(stored[:, speeds]) >= limits).any():
            return  # SI stays SI

        values, ratio = engine.widen(stored), self.units_of(rows) / prepared.units
        copies = 1 + form.compensated
        with np.errstate(all="ignore"):
            values[:, : form.size * copies] *= np.tile(ratio, copies)
        if form.compensated:
            # Between trimmed units a speed rounds again, and its remainder takes what that drops.
            remainders = values[:, form.size :][:, speeds]
            rounded = engine.widen(engine.narrow(values[:, speeds]))
            with np.errstate(all="ignore"):
                remainders += (values[:, speeds] - rounded) * _native.REMAINDER_GAIN
            remainders[(rounded > limits) | ((rounded == limits) & (remainders > 0))] = 0
        values[:, speeds] = np.minimum(values[:, speeds], limits)
        self.states.put(rows, engine.narrow(values))
        if self._queues and (ratio != 1).any():
            queued = engine.widen(self._queues.take(rows)) * ratio[:, None, speeds]
            self._queues.put(rows, engine.narrow(queued))

    def units_of(self, rows: Rows) -> Floats:
        """One row of units for each of these vehicles, or one for them all."""
        return self.units.blocks.array[:, :, 0] if self.units.is_shared else self.units.take(rows)

    def format_with(self, units: Floats) -> _native.Format:
        """The format of a state in these units."""
        return _native.Format(self.engine.scalar, self.format.rotors, self.format.effects, units)

    def state(self, row: int) -> State:
        """One vehicle's state, with its history."""
        rows = np.array([row])
        clock = self._clocks.array[row].tolist() if self._clocks else (0, 0)
        clock = clock if self.options.world.turbulence else (clock[0], 0)  # which needs no stream
        queue = self._queues.of_one(row) if self._queues else ()
        return self.format_with(self.units_of(rows)[0]).from_bits(
            self.states.take(rows)[0], clock, *queue
        )

    def would_be_valid(self, rows: Rows, stored: Bits) -> Booleans:
        """Try one state for all these vehicles, or one each, in a scratch fleet."""
        engine, constants = self.engine, self._constants.blocks
        count = len(stored) if self._constants.is_shared else len(rows)
        if not self._constants.is_shared:
            constants = Blocks.of_rows(self._constants.take(rows), engine)
        size = self.format.size * (1 + self.format.compensated)
        states = Blocks.of_rows(np.broadcast_to(stored[:, :size], (count, size)), engine)
        calm = Blocks(1, engine, np.zeros(3, self.engine.bits_type))
        rotors, effects = self.format.rotors, self._effects & fields.COMPENSATED
        arrays = (constants.array, None, calm.array, states.array)
        return _native.Fleet(
            self.engine, count, rotors, effects, *arrays, None, None, None, None
        ).valid()

    def set_states(self, rows: Rows, stored: Bits, sources: Sequence[State]) -> None:
        """One state for these vehicles, or one each, with the history of `sources` if any."""
        if len(rows) == self.count and len(stored) == 1:
            self.states.fill(stored[0])
        else:
            self.states.put(rows, stored)
        if self._rate_loops:
            self._rate_loops.restart(rows)
        if self._clocks:
            self._clocks.restart(rows, sources)
        if self._queues:
            self._queues.restart(rows, sources)
            self._ready_for = None

    def columns(self, start: int, stop: int) -> Floats:
        """These entries of every state's vector: float32 for a float32 batch."""
        return self.fleet.columns(start, stop, self.units.blocks.array)

    def as_numbers(self, bits: Bits) -> Floats:
        """Bit patterns as float32 for a float32 batch, and otherwise as float64."""
        engine = self.options.engine
        return engine.widen(bits) if engine.is_software else bits.view(engine.scalar)

    def observations(self) -> Floats:
        """Each vehicle's wind, then its electrics."""
        self.need_extras()
        width = 7 + self.format.rotors
        blocks = Blocks(self.count, self.engine, np.zeros(width, self.engine.bits_type))
        self.fleet.observe(blocks.array)
        return self.as_numbers(blocks.columns(0, width))

    def crashed(self) -> Booleans:
        """Whether each vehicle has crashed."""
        start = self.format.crash_index
        return self.as_numbers(self.states.columns(start, start + 1))[:, 0] > 0
