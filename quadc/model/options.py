"""What a `Model` and a `Batch` share: their keywords, and constants rounded accordingly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from quadc.binding import _native, fields, scenery
from quadc.support import arguments
from quadc.support.arguments import Bits, Booleans, Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, file_keys, with_rotors
from quadc.vehicle.limits import limit_table
from quadc.world import World

# Fixed point keeps few bits of a plain step's weights.
_COMPENSATED_BY_DEFAULT = {"float32": None, "fixed32": True}

# The models of a fleet share their world's.
_SCENERIES: WeakValueDictionary[tuple[int, _native.Engine], _native.Scenery] = WeakValueDictionary()


@dataclass(frozen=True)
class Prepared:
    """Vehicles of one rotor count, ready for the kernels. Each array has one row a vehicle."""

    constants: Bits
    extras: Bits
    units: Floats  # what a stored 1 stands for, in each entry of the state vector
    effects: Bits
    zero_terms: Bits
    limits: Floats
    scales: Floats  # the first vehicle's units of rotor speed, energy, moment and pulse width

    @property
    def pulse_unit(self) -> float:
        return float(self.scales[3])


def out_of_range(engine: _native.Engine, exact: Floats) -> Booleans:
    """Whether each overflows this type, or saturates one in fixed point."""
    return ~engine.are_finite(engine.narrow(exact))


class Options:
    """A number type, its remedies and a world, checked.

    `compensated` stays None only for float32's default, which carries the position and the energy.
    """

    def __init__(
        self, scalar: str, scaled: bool, compensated: bool | None, world: World | None
    ) -> None:
        self.engine = _native.find_engine(scalar)
        self.scaled = arguments.flag("scaled", scaled)
        self.compensated: bool | None = _COMPENSATED_BY_DEFAULT.get(self.engine.scalar, False)
        if compensated is not None:
            self.compensated = arguments.flag("compensated", compensated)
        self.world = World() if world is None else arguments.instance("world", world, World)
        self.effects = (
            {None: fields.CARRIES_SUMS, True: fields.COMPENSATED, False: 0}[self.compensated]
            | fields.KEEPS_CRASH
            | fields.WORLD * (not self.world._is_plain)
            | fields.IMPULSE * (self.world.contact == "impulse")
            | fields.WIND * self.world._is_unsteady
        )

    def gravity(self, vehicle: Vehicle) -> float:
        """The world's, or else the vehicle's."""
        return vehicle.gravity if self.world.gravity is None else self.world.gravity

    def ground_z(self, vehicle: Vehicle) -> float:
        """The world's, or else the vehicle's."""
        return vehicle.ground_z if self.world.ground_z is None else self.world.ground_z

    def entry(self, vehicle: Vehicle, id: str = "") -> dict[str, Any]:
        """For a trace's `vehicles`. With several, each one's signals begin with its id."""
        remedies = {"scaled": self.scaled, "compensated": self.compensated}
        return {"id": id, "scalar": self.engine.scalar, **remedies, "keys": file_keys(vehicle)}

    def parameters(self, vehicles: Sequence[Vehicle]) -> Floats:
        """One row a vehicle, with the world's gravity and ground."""
        return self.in_world(np.array([vehicle._parameters for vehicle in vehicles]))

    def in_world(self, parameters: Floats) -> Floats:
        """Put the world's gravity and ground into these rows."""
        for name in ("gravity", "ground_z"):
            if (value := getattr(self.world, name)) is not None:
                parameters[:, fields.parameter_names(1).index(name)] = value
        return parameters

    def derive(self, parameters: Floats, rotors: int) -> tuple[Floats, Floats, Floats, Floats]:
        """Each row's constants, effect constants, units and outline, before any rounding."""
        return _native.prepare(parameters, rotors, *self._scaling())

    def _scaling(self) -> tuple[bool, _native.Engine | None]:
        # Scaling would change no float32 or float64 result, so those stay in SI.
        scaled = self.scaled and self.engine.is_software
        return scaled, self.engine if scaled and self.compensated else None

    def prepare(self, vehicles: Sequence[Vehicle]) -> Prepared:
        """Derive the vehicles' constants in float64, and round each once."""
        rotors = len(vehicles[0].rotors)
        return self.prepare_rows(self.parameters(vehicles), rotors, lambda row: vehicles[row].name)

    def prepare_rows(
        self,
        parameters: Floats,
        rotors: int,
        name_of: Callable[[int], str],
        keeps_extras: bool = True,
    ) -> Prepared:
        """`prepare`, for rows of parameters."""
        engine, names = self.engine, fields.constant_names(rotors)
        constants, extras, units, outlines = _native.prepare(
            parameters, rotors, *self._scaling(), engine, keeps_extras
        )
        effects, controllable, max_dt = outlines.T[:3]
        self.round("ground_z", parameters[:, fields.parameter_names(1).index("ground_z")])
        speeds = engine.widen(fields.of_each_rotor(constants, names, "max_speed"))
        speeds = speeds.max(axis=1, initial=0)
        if (lost := self._lost(outlines[:, 8], False) | self._lost(speeds, True)).any():
            row = int(lost.argmax())
            raise self._out_of_range(parameters[row : row + 1], rotors, name_of(row))
        return Prepared(
            constants,
            extras,
            units,
            effects.astype(np.int64) | self.effects,
            outlines[:, 7].astype(np.int64),
            limit_table(parameters, rotors, max_dt, controllable),
            outlines[0, 3:7],
        )

    def _out_of_range(self, parameters: Floats, rotors: int, name: str) -> InputError:
        exact = np.hstack(self.derive(parameters, rotors)[:2])[0]
        names = fields.constant_names(rotors) + fields.extra_names(rotors)
        at = int(self._lost(exact, np.char.endswith(names, ".max_speed")).argmax())
        squared = "" if self._lost(exact, False)[at] else ", whose square overflows"
        return InputError(
            f"{name} is out of {self.engine.scalar}'s range (I1): its constant "
            f"{names[at]} is {exact[at]:g}{squared}. Are its keys in SI?"
        )

    def is_out_of_range(self, exact: Floats) -> Booleans:
        return out_of_range(self.engine, exact)

    def _lost(self, exact: Floats, is_squared: Any) -> Booleans:
        with np.errstate(over="ignore"):
            squares = self.engine.widen(self.engine.narrow(exact)) ** 2
        lost: Booleans = self.is_out_of_range(exact) | (self.is_out_of_range(squares) & is_squared)
        return lost

    def round(self, name: str, values: Floats) -> Bits:
        """Places and speeds in this number type, none of which may overflow or saturate."""
        bits = self.engine.narrow(values)
        rounded = np.abs(self.engine.widen(bits))
        if (
            lost := self.is_out_of_range(values) | ((rounded > 1) & (np.abs(values) / 2 > rounded))
        ).any():
            raise InputError(f"{name} has {values[lost][0]:g}, out of {self.engine.scalar}'s range")
        return bits

    def rest_heights(self, prepared: Prepared, rotors: int) -> Floats:
        """Where each vehicle's centre of mass is when it stands on the ground."""
        ground = prepared.constants[:, fields.constant_names(rotors).index("ground_z")]
        above = prepared.extras[:, fields.extra_names(rotors).index("rest_height")]
        return self.engine.widen(ground) + self.engine.widen(above) * bool(
            self.effects & fields.IMPULSE
        )

    def scenery(self, engine: _native.Engine) -> _native.Scenery | None:
        """The world's boxes, water, gusts and turbulence, for this engine."""
        world, turbulence = self.world, self.world.turbulence
        if world._is_plain:
            return None
        if known := _SCENERIES.get((id(world), engine)):
            return known
        numbers, gusts = self._world_numbers(), self._gusts()
        counts, seed = (len(world.boxes), len(world.water)), turbulence.seed if turbulence else None
        made = scenery.scenery_for(engine, numbers, counts, gusts, seed)
        if engine.scalar not in _native.INSTRUMENTS:  # whose rounding can change
            made.source, _SCENERIES[id(world), engine] = world, made
        return made

    def scenery_arrays(self) -> tuple[Bits, Bits]:
        """qc_world_numbers with the boxes and the water after it, and the gusts."""
        return self._world_numbers(), scenery.gust_records(*self._gusts())

    def _world_numbers(self) -> Bits:
        world, turbulence = self.world, self.world.turbulence
        numbers = [world.restitution, world.friction]
        numbers += [*turbulence.intensity, *turbulence.length_scale] if turbulence else [0] * 6
        for box in scenery.world_boxes(world):
            numbers += box
        return self.round("a box", np.array(numbers))

    def _gusts(self) -> tuple[Floats, Bits]:
        times = np.array([(gust.start, gust.start + gust.duration) for gust in self.world.gusts])
        velocities = np.array([gust.velocity for gust in self.world.gusts]).reshape(-1, 3)
        return times.reshape(-1, 2), self.round("a gust", velocities)


def checked_vehicle(name: str, value: object) -> Vehicle:
    """`value`, if it is a vehicle with rotors."""
    vehicle = arguments.instance(name, value, Vehicle, "quadc.load_vehicle() makes one.")
    return with_rotors(vehicle, "the multirotor model")


def with_unit_attitude(vectors: Floats, attitude: slice) -> Floats:
    """A copy of one or more state vectors, each with its quaternion scaled to length 1."""
    result = np.array(vectors)
    largest = np.abs(result[..., attitude]).max(axis=-1, keepdims=True)
    if not (np.isfinite(largest) & (largest > 0)).all():
        raise InputError("cannot normalize an attitude that is zero or not finite")
    w, x, y, z = np.moveaxis(result[..., attitude] / largest, -1, 0)
    length = np.sqrt(w * w + x * x + y * y + z * z)
    result[..., attitude] = np.stack([w, x, y, z], axis=-1) / length[..., None]
    return result
