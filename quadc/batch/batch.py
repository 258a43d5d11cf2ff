"""The batch's public face: it checks what callers pass, and `Storage` holds the arrays."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np

from quadc.batch.storage import Storage
from quadc.binding._native import KINDS, State
from quadc.control.design import RATE_SETTINGS, settings_array
from quadc.model import Model
from quadc.model.electrics import Electrics
from quadc.model.options import checked_vehicle, with_unit_attitude
from quadc.support import arguments
from quadc.support.arguments import Bits, Booleans, Floats, Rows
from quadc.support.errors import InputError, shown
from quadc.vehicle import Vehicle
from quadc.vehicle.variation import column_of
from quadc.world import World

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Values = np.ndarray[Any, np.dtype[np.floating[Any]]]

MAX_VEHICLES = 100_000_000
MAX_THREADS = 1024

_KINDS = (*KINDS, "rates")


class Batch:
    """`count` copies of a vehicle, or a list of vehicles with the same number of rotors.

    Each gives the bits that its own `Model` would, whatever the SIMD width and thread count.
    All start at rest on the ground. `rate_loop` overrides derived settings for the kind of command
    "rates". The other keywords are those of `Model`.
    """

    def __init__(
        self,
        vehicle: Vehicle | Sequence[Vehicle],
        count: int | None = None,
        scalar: str = "float32",
        *,
        threads: int = 1,
        scaled: bool = True,
        compensated: bool | None = None,
        world: World | None = None,
        wind: ArrayLike | None = None,
        rate_loop: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(rate_loop, Mapping | None):
            raise InputError(f"rate_loop must be a dict of settings, got {shown(rate_loop)}")
        self._rate_settings = deepcopy(dict(rate_loop or {}))
        settings_array(self._rate_settings, RATE_SETTINGS)
        vehicles = _vehicle_list(vehicle)
        self._count = _checked_count(count, vehicles, isinstance(vehicle, Vehicle))
        self._threads = arguments.whole_number("threads", threads, 1, MAX_THREADS)
        self._lock = threading.RLock()
        first = Model(vehicles[0], scalar, scaled=scaled, compensated=compensated, world=world)
        self._options, self._format = first.options, first.program.format
        self._storage = self._new_storage(first)
        self.set_wind(self._options.world.wind if wind is None else wind)
        if len(vehicles) > 1:
            self._storage.set_vehicles(np.arange(self._count), vehicles, is_new=True)
            self.reset(self._resting_vectors(first, vehicles))

    def _new_storage(self, first: Model) -> Storage:
        return Storage(first, self._count)

    def __len__(self) -> int:
        return self._count

    @property
    def lanes(self) -> int:
        """Vehicles per SIMD instruction on this processor; 1 for posit32 and fixed32."""
        return self._storage.engine.lanes

    @property
    def position(self) -> Values:
        """(count, 3), in m."""
        return self._field("position")

    @property
    def velocity(self) -> Values:
        """(count, 3), in m/s."""
        return self._field("velocity")

    @property
    def attitude(self) -> Values:
        """(count, 4): quaternions (w, x, y, z)."""
        return self._field("attitude")

    @property
    def body_rates(self) -> Values:
        """(count, 3), in rad/s."""
        return self._field("body_rates")

    @property
    def rotor_speeds(self) -> Values:
        """(count, rotors), in rad/s."""
        return self._field("rotor_speeds")

    @property
    def energy_used(self) -> Values:
        """(count,), in J."""
        return self._field("energy_used")

    @property
    def vector(self) -> Values:
        """(count, n): every state's vector, as `reset` takes them."""
        with self._lock:
            return self._storage.columns(0, self._format.size)

    @property
    def valid(self) -> Booleans:
        """(count,): whether each state obeys the invariants, and has not diverged."""
        with self._lock:
            return self._storage.fleet.valid()

    @property
    def crashed(self) -> Booleans:
        """(count,): whether each vehicle has crashed. `state(i).crash` says how."""
        with self._lock:
            return self._storage.crashed()

    @property
    def wind(self) -> Values:
        """(count, 3): the air's velocity that each vehicle meets now, in m/s."""
        with self._lock:
            return self._storage.observations()[:, :3]

    @property
    def electrics(self) -> Electrics:
        """As `Model.electrics`, with one row a vehicle."""
        with self._lock:
            return Electrics._from_observations(self._storage.observations())

    def state(self, index: int) -> State:
        """One vehicle's state. A negative index counts from the end."""
        row = arguments.whole_number("index", index, -self._count, self._count - 1) % self._count
        with self._lock:
            return self._storage.state(row)

    def step(
        self,
        commands: ArrayLike,
        dt: float,
        steps: int = 1,
        *,
        kind: str = "speed",
        voltage: ArrayLike | None = None,
    ) -> None:
        """Hold `commands`, one row a vehicle, for `steps` steps of `dt` s, in place.

        `kind` is as for `Model.step`, or "rates": a thrust in N and three body rates, which each
        vehicle's own rate loop follows. `voltage` is one number or one a vehicle.
        """
        with self._lock:
            storage, threads = self._storage, self._threads
            if not (type(dt) is float and 0 < dt <= storage.limits.max_dt):
                dt = storage.limits.checked_dt(dt)
            is_direct = voltage is None and storage.takes_as_given(kind, dt)
            if not (is_direct and storage.fleet.step(commands, dt, steps, threads, kind, None)):
                ready, steps, volts = self._ready(
                    commands, (self._count,), dt, steps, kind, voltage
                )
                storage.fleet.step(ready, dt, steps, threads, kind, volts)

    def step_through(
        self,
        commands: ArrayLike,
        dt: float,
        steps: int = 1,
        *,
        kind: str = "speed",
        voltage: ArrayLike | None = None,
    ) -> Values:
        """`step` with each of `commands`, (T, count, m), in turn and in place.

        Returns (T + 1, count, n): `vector` at the start, and after each command.
        """
        with self._lock:
            storage, threads = self._storage, self._threads
            dt, units = storage.limits.checked_dt(dt), storage.units.blocks.array
            vectors = None
            if voltage is None and storage.takes_as_given(kind, dt):
                vectors = storage.fleet.step_through(
                    commands, dt, steps, threads, kind, None, units
                )
            if vectors is None:
                ready, steps, volts = self._ready(
                    commands, (None, self._count), dt, steps, kind, voltage
                )
                vectors = storage.fleet.step_through(ready, dt, steps, threads, kind, volts, units)
            assert vectors is not None
            return vectors

    def _ready(
        self,
        commands: ArrayLike,
        rows: tuple[int | None, ...],
        dt: float,
        steps: int,
        kind: str,
        voltage: ArrayLike | None,
    ) -> tuple[Floats, int, Floats | None]:
        """The commands, steps and voltages, checked, with the storage made ready for them."""
        storage, limits = self._storage, self._storage.limits
        if refusal := limits.refusal(arguments.choice("kind of command", kind, _KINDS)):
            raise InputError(refusal)
        checked = limits.checked("commands", commands, kind, rows, strict=True)
        volts = None if voltage is None else limits.checked_voltage(voltage, kind, (self._count,))
        steps = arguments.whole_number("steps", steps, 0, arguments.MAX_STEPS)
        storage.get_ready(kind, dt, self._rate_settings)
        return self._in_model_units(checked, kind), steps, volts

    def reset(
        self,
        state: State | Sequence[State] | ArrayLike,
        *,
        mask: ArrayLike | None = None,
        normalize: bool = False,
    ) -> None:
        """Set states from one `State` or vector, or from one a vehicle.

        With `mask`, only the vehicles where it is true change, and only theirs need be given.
        Every new state must be valid; `normalize=True` makes each attitude unit first.
        """
        rows = self._rows(mask)
        normalize = arguments.flag("normalize", normalize)
        sources = self._states_among(state, rows)
        given = [source.vector for source in sources] if len(sources) > 1 else state
        given = sources[0].vector if len(sources) == 1 else given
        if len(rows) == 0:
            return
        vectors = self._one_or_each("state", given, self._format.size, rows, finite=False)
        if normalize:
            vectors, sources = with_unit_attitude(vectors, self._format.fields["attitude"]), []
        with self._lock:
            stored, is_exact = self._stored_for(rows, vectors, sources)
            self._require_valid(rows, stored)
            self._storage.set_states(rows, stored, sources if is_exact else [])

    def set_vehicles(
        self, vehicles: Vehicle | Sequence[Vehicle], *, mask: ArrayLike | None = None
    ) -> None:
        """Give new parameters, as `reset` gives states.

        The states stay as they are, except that a rotor above its new limit slows to it.
        """
        rows = self._rows(mask)
        if (
            len(rows) == 0
            and isinstance(vehicles, Sequence | np.ndarray)
            and np.array(vehicles, object).size == 0
        ):
            return
        given = np.array(_vehicle_list(vehicles), object)
        chosen = given if isinstance(vehicles, Vehicle) else self._select("vehicles", given, rows)
        if len(rows):
            with self._lock:
                self._storage.set_vehicles(rows, chosen.tolist())

    def set_parameters(self, mask: ArrayLike | None = None, **keys: ArrayLike) -> None:
        """Give new values to numeric keys of the vehicles' files, as `set_vehicles` would.

        Each is one number, or an array with a row for each vehicle. Other keys stay as they are.
        """
        rows, changes = self._rows(mask), {}
        for key, given in keys.items():
            column, values = column_of(key, given, self._format.rotors)
            each = values.repeat(len(rows), axis=0) if len(values) == 1 else values
            changes[column] = self._select(f"{key}, whose first axis is the vehicles,", each, rows)
        if len(rows) and changes:
            with self._lock:
                self._storage.set_parameters(rows, changes)

    def set_wind(self, wind: ArrayLike, *, mask: ArrayLike | None = None) -> None:
        """Set the steady wind in m/s: one vector, or one a vehicle as `reset` takes states."""
        rows = self._rows(mask)
        winds = self._one_or_each("wind", wind, 3, rows, finite=True)
        with self._lock:
            self._storage.set_wind(rows, winds)

    def _model_of(self, vehicle: Vehicle) -> Model:
        options = self._options
        remedies: dict[str, Any] = {"scaled": options.scaled, "compensated": options.compensated}
        return Model(vehicle, options.engine.scalar, world=options.world, **remedies)

    def _resting_vectors(self, first: Model, vehicles: list[Vehicle]) -> Floats:
        vectors = np.tile(first.rest().vector, (self._count, 1))
        vectors[:, 2] = self._options.rest_heights(
            self._options.prepare(vehicles), self._format.rotors
        )
        return vectors

    def _rows(self, mask: ArrayLike | None) -> Rows:
        if mask is None:
            return np.arange(self._count)
        return np.flatnonzero(arguments.booleans("mask", mask, self._count))

    def _select(self, name: str, items: Bits, rows: Rows) -> Bits:
        """The items for these rows, from one for every vehicle or one for each of the rows."""
        if len(items) == len(rows):
            return items
        if len(items) == self._count:
            return items[rows]
        masked = f", or {len(rows)} for the mask" if len(rows) < self._count else ""
        raise InputError(f"{name} must have {self._count} entries{masked}, got {len(items)}")

    def _one_or_each(self, name: str, value: Any, width: int, rows: Rows, finite: bool) -> Floats:
        given = arguments.numbers_of_any_shape(name, value)
        if given.ndim < 2:
            return arguments.array(name, given, (width,), finite=finite)[None]
        return self._select(name, arguments.array(name, given, (None, width), finite=finite), rows)

    def _states_among(self, given: Any, rows: Rows) -> list[State]:
        if isinstance(given, list | tuple) and given and all(isinstance(x, State) for x in given):
            states: list[State] = self._select("state", np.array(given, object), rows).tolist()
            return states
        return [given] if isinstance(given, State) else []

    def _in_model_units(self, commands: Floats, kind: str) -> Floats:
        if kind == "pulse":
            return commands / self._storage.limits.pulse_unit
        if kind != "speed" or not self._options.engine.is_software:
            return commands
        units = self._storage.units.blocks.array[:, self._format.fields["rotor_speeds"], 0]
        with np.errstate(over="ignore"):
            return np.nan_to_num(commands * (1 / units))

    def _stored_for(self, rows: Rows, vectors: Floats, sources: list[State]) -> tuple[Bits, bool]:
        """A `State` in a vehicle's own format keeps its every bit. Also says whether all did."""
        storage, form = self._storage, self._format
        units = storage.units_of(rows)
        with np.errstate(over="ignore"):
            values = self._options.engine.narrow(vectors / units)
        stored = np.zeros((len(values), form.stored_size), values.dtype)
        stored[:, : form.size] = values
        is_exact = True
        for index, source in enumerate(sources):
            own = np.arange(len(stored)) if len(sources) == 1 else np.array([index])
            source = form.adopt(source) or source
            theirs = source._format
            same = (np.broadcast_to(units, values.shape)[own] == theirs.state_units).all(axis=1)
            same &= (theirs.engine, theirs.effects) == (form.engine, form.effects)
            if same.any():
                stored[own[same]] = source._stored
            is_exact &= bool(same.all())
        return stored, is_exact

    def _require_valid(self, rows: Rows, stored: Bits) -> None:
        if not (valid := self._storage.would_be_valid(rows, stored)).all():
            index = int(np.argmin(valid))
            model = self._model_of(self._storage.roster.vehicle(rows[index]))
            reason = str(
                model.violation(model.program.format.from_bits(stored[index % len(stored)]))
            )
            reason = reason.replace("model.state(state, ", "batch.reset(state, ")
            raise InputError(f"invalid state for vehicle {rows[index]}: {reason}")

    def _field(self, name: str) -> Values:
        where = self._format.fields[name]
        with self._lock:
            if isinstance(where, slice):
                return self._storage.columns(where.start, where.stop)
            return self._storage.columns(where, where + 1)[:, 0]

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Batch cannot be pickled or copied; keep its vehicles and batch.vector")

    def __repr__(self) -> str:
        engine = self._storage.engine
        return (
            f"Batch({self._count} vehicles, {engine.scalar}, {engine.lanes} lanes "
            f"(SIMD: {engine.instruction_set}), threads={self._threads})"
        )


def _vehicle_list(given: object) -> list[Vehicle]:
    if isinstance(given, Vehicle):
        return [given]
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if isinstance(given, str) or not isinstance(given, Sequence) or len(given) == 0:
        raise InputError(
            f"expected a quadc.Vehicle or a list of them, got {shown(given)}. "
            "quadc.load_vehicle() makes one."
        )
    return [checked_vehicle(f"vehicles[{index}]", item) for index, item in enumerate(given)]


def _checked_count(count: object, vehicles: list[Vehicle], is_single: bool) -> int:
    if count is None and is_single:
        raise InputError("a batch of one kind of vehicle needs a count: Batch(vehicle, 4096)")
    if count is None:
        return len(vehicles)
    checked = arguments.whole_number("count", count, 1, MAX_VEHICLES)
    if not is_single and checked != len(vehicles):
        raise InputError(f"count is {checked}, but the list has {len(vehicles)} vehicles")
    return checked
