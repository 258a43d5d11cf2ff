"""A checked, immutable vehicle."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from quadc.binding import _native
from quadc.binding.fields import constant_names, extra_names, of_each_rotor
from quadc.files.document import Document
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle.assembly import assemble
from quadc.vehicle.limits import FLYING_A_FLAPPER, uncontrollable_axes
from quadc.vehicle.rotor import Envelope, Rotor, RotorKeys, Triple
from quadc.vehicle.wings import Wings

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Vehicle(RotorKeys):
    """A vehicle file's keys as attributes, and what follows from them. `load_vehicle` makes it.

    A key with no value is None, and `rotors` always has every rotor. Geometry is shown in
    forward-left-up, whatever frame the file was in.
    """

    format: int
    name: str
    fitted_from: str | None
    inertia: Triple | tuple[Triple, Triple, Triple]
    center_of_mass: Triple
    layout: str | None
    reversed_spins: bool
    arm_length: float | None
    rotors: tuple[Rotor, ...]
    wings: Wings | None
    drag_linear: Triple
    drag_quadratic: Triple
    battery_cells: int | None
    battery_mah: float | None
    nominal_voltage: float | None
    air_mode: bool
    frame: str
    ducted: bool
    envelope: Envelope

    _keys: dict[str, Any]
    _parameters: Floats

    def __init__(self, *args: object, **keys: object) -> None:
        raise TypeError("a Vehicle comes from quadc.load_vehicle(name_or_path, **overrides)")

    @cached_property
    def _prepared(self) -> tuple[Floats, ...]:
        """The constants, extras, units and outline, in float64 and SI."""
        return tuple(
            rows[0] for rows in _native.prepare(self._parameters[None], len(self.rotors), False)
        )

    @property
    def uncontrollable_axes(self) -> tuple[str, ...]:
        """Those of "thrust", "roll", "pitch" and "yaw" that the rotors cannot set on their own."""
        return uncontrollable_axes(self._prepared[3][1])

    @property
    def max_speed(self) -> Floats:
        """Each rotor's greatest speed, in rad/s."""
        return of_each_rotor(self._prepared[0], constant_names(len(self.rotors)), "max_speed")

    @property
    def hover_speed(self) -> Floats:
        """The speeds that carry the weight with no torque, on a full battery, in rad/s."""
        return of_each_rotor(self._prepared[0], constant_names(len(self.rotors)), "hover_speed")

    @property
    def hover_wrench(self) -> Floats:
        """The collective thrust and the three torques of a hover, in N and N m."""
        return np.array([self.mass * self.gravity, 0.0, 0.0, 0.0])

    def speed_for(self, thrust: ArrayLike) -> Floats:
        """The speed at which each rotor gives `thrust` newtons: one number for all, or one each."""
        count = len(self.rotors)
        given = arguments.numbers_of_any_shape("thrust", thrust)
        each = arguments.array(
            "thrust", np.full(count, given) if given.ndim == 0 else given, (count,)
        )
        if (each < 0).any():
            raise InputError(f"thrust must be at least 0 N, got {each.min():g}")
        return _native.speed_for_thrust(self._parameters[None], count, each[None]).ravel()

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a Vehicle is immutable: use load_vehicle(vehicle, {name}=...)")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a Vehicle is immutable")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vehicle):
            return NotImplemented
        same_words = all(vars(self)[k] == vars(other)[k] for k in ("name", "envelope", "wings"))
        return same_words and np.array_equal(self._parameters, other._parameters)

    def __hash__(self) -> int:
        return hash((self.name, self.mass, len(self.rotors)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (file_keys(self),)

    def __repr__(self) -> str:
        parts = "2 wings" if self.wings else f"{len(self.rotors)} rotors"
        return f"Vehicle({self.name!r}, {self.mass:g} kg, {parts})"


def vehicle_from(document: Document) -> Vehicle:
    """The vehicle that these keys describe."""
    keys, attributes, parameters = assemble(document)
    parameters.flags.writeable = False
    vehicle = object.__new__(Vehicle)
    vars(vehicle).update(attributes, _keys=keys, _parameters=parameters)
    return vehicle


def with_rotors(vehicle: Vehicle, user: str) -> Vehicle:
    """`vehicle`, unless it is a flapper, which `user` cannot take."""
    if vehicle.wings:
        raise InputError(f"{user} needs rotors, and {vehicle.name} has wings. {FLYING_A_FLAPPER}")
    return vehicle


def with_parameters(vehicle: Vehicle, parameters: Floats) -> Vehicle:
    """A stand-in that flies by these parameters. Its attributes are still those of `vehicle`."""
    other = object.__new__(Vehicle)
    vars(other).update(vars(vehicle), _parameters=parameters)
    vars(other).pop("_prepared", None)
    return other


def given_keys(vehicle: Vehicle) -> dict[str, Any]:
    """The keys that its file gave, with no defaults. The caller must not change them."""
    return vehicle._keys


def file_keys(vehicle: Vehicle) -> dict[str, Any]:
    """All that a file of this vehicle holds, with its format's version."""
    return {"format": vehicle.format} | vehicle._keys


def full_torques(vehicle: Vehicle) -> Floats:
    """Each rotor's torque at full thrust, with its reaction, in N m: one row a body axis."""
    extras, names = vehicle._prepared[1], extra_names(len(vehicle.rotors))
    return np.array([of_each_rotor(extras, names, "full_torque", axis) for axis in range(3)])


def hover_imbalance(vehicle: Vehicle) -> str | None:
    """Why hover speeds leave a torque, if they do."""
    extras, names = vehicle._prepared[1], extra_names(len(vehicle.rotors))
    shares = of_each_rotor(extras, names, "share")
    if shares.min() < -1e-6 * shares.max():
        return f"rotor {np.argmin(shares)} would have to pull. Check center_of_mass."
    torques = full_torques(vehicle)
    left = np.abs(torques @ shares) > 1e-6 * np.abs(torques).max() * shares.sum()
    axes = [axis for axis, is_left in zip(("roll", "pitch", "yaw"), left, strict=True) if is_left]
    return f"its rotors cannot cancel their {' or '.join(axes)} torque" if axes else None


def _restore(keys: dict[str, Any]) -> Vehicle:
    """Pickles name this function, and hold the keys of a vehicle file."""
    return vehicle_from(Document(keys, "pickled vehicle"))
