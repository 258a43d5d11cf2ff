"""What a `Model` and a `Batch` share: their keywords, and constants rounded accordingly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.binding import _native, fields, scenery
from quadc.support import arguments
from quadc.support.arguments import Bits, Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, file_keys
from quadc.vehicle.limits import limit_table
from quadc.world import World


@dataclass(frozen=True)
class Prepared:
    """Vehicles of one rotor count, ready for the kernels. Each array has one row a vehicle."""

    constants: Bits
    extras: Bits
    units: Floats  # what a stored 1 stands for, in each entry of the state vector
    effects: Bits
    limits: Floats
    scales: Floats  # the first vehicle's units of rotor speed, energy, moment and pulse width

    @property
    def pulse_unit(self) -> float:
        return float(self.scales[3])


class Options:
    """A number type, its remedies and a world, checked.

    `compensated` stays None only for float32's default, which carries the position and the energy.
    """

    def __init__(
        self, scalar: str, scaled: bool, compensated: bool | None, world: World | None
    ) -> None:
        self.engine = _native.find_engine(scalar)
        self.scaled = arguments.flag("scaled", scaled)
        self.compensated: bool | None = None if self.engine.scalar == "float32" else False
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
        names = fields.parameter_names(len(vehicles[0].rotors))
        parameters = np.array([vehicle._parameters for vehicle in vehicles])
        for name in ("gravity", "ground_z"):
            if (value := getattr(self.world, name)) is not None:
                parameters[:, names.index(name)] = value
        return parameters

    def derive(self, vehicles: Sequence[Vehicle]) -> tuple[Floats, Floats, Floats, Floats]:
        """The vehicles' constants, effect constants, units and outlines, before any rounding."""
        # Scaling would change no float32 or float64 result, so those stay in SI.
        scaled = self.scaled and self.engine.is_software
        trimmer = self.engine if scaled and self.compensated else None
        return _native.prepare(self.parameters(vehicles), len(vehicles[0].rotors), scaled, trimmer)

    def prepare(self, vehicles: Sequence[Vehicle]) -> Prepared:
        """Derive the vehicles' constants in float64, and round each once."""
        rotors, parameters = len(vehicles[0].rotors), self.parameters(vehicles)
        constants, extras, units, outlines = self.derive(vehicles)
        effects, controllable, max_dt = outlines.T[:3]
        self.round("ground_z", constants[:, fields.constant_names(rotors).index("ground_z")])
        return Prepared(
            self._round_constants(constants, fields.constant_names(rotors), vehicles),
            self._round_constants(extras, fields.extra_names(rotors), vehicles),
            units,
            effects.astype(np.int64) | self.effects,
            limit_table(parameters, rotors, max_dt, controllable),
            outlines[0, 3:],
        )

    def _round_constants(
        self, exact: Floats, names: Sequence[str], vehicles: Sequence[Vehicle]
    ) -> Bits:
        bits = self.engine.narrow(exact)
        rounded = self.engine.widen(bits)
        with np.errstate(over="ignore"):
            is_speed = np.array([name.endswith(".max_speed") for name in names])
            lost = ~np.isfinite(self.engine.widen(self.engine.narrow(rounded**2))) & is_speed
        if (lost := lost | ~np.isfinite(rounded)).any():
            row, column = np.argwhere(lost)[0]
            squared = ", whose square overflows" * bool(np.isfinite(rounded[row, column]))
            raise InputError(
                f"{vehicles[row].name} is out of {self.engine.scalar}'s range (I1): its constant "
                f"{names[column]} is {exact[row, column]:g}{squared}. Are its keys in SI?"
            )
        return bits

    def round(self, name: str, values: Floats) -> Bits:
        """Places and speeds in this number type, none of which may overflow or saturate."""
        bits = self.engine.narrow(values)
        rounded = np.abs(self.engine.widen(bits))
        if (lost := ~np.isfinite(rounded) | ((rounded > 1) & (np.abs(values) / 2 > rounded))).any():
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
        numbers, gusts = self.scenery_arrays()
        counts, seed = (len(world.boxes), len(world.water)), turbulence.seed if turbulence else None
        return scenery.scenery_for(engine, numbers, counts, gusts, seed)

    def scenery_arrays(self) -> tuple[Bits, Bits]:
        """qc_world_numbers with the boxes and the water after it, and the gusts."""
        world, turbulence = self.world, self.world.turbulence
        numbers = [world.restitution, world.friction]
        numbers += [*turbulence.intensity, *turbulence.length_scale] if turbulence else [0] * 6
        for box in scenery.world_boxes(world):
            numbers += box
        times = np.array([(gust.start, gust.start + gust.duration) for gust in world.gusts])
        velocities = np.array([gust.velocity for gust in world.gusts]).reshape(-1, 3)
        gusts = scenery.gust_records(times.reshape(-1, 2), self.round("a gust", velocities))
        return self.round("a box", np.array(numbers)), gusts


def checked_vehicle(name: str, value: object) -> Vehicle:
    """`value`, if it is a vehicle."""
    return arguments.instance(name, value, Vehicle, "quadc.load_vehicle() makes one.")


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
