"""A checked, immutable vehicle."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from quadc import arguments
from quadc.arguments import Floats
from quadc.binding import _native
from quadc.binding.fields import constant_names, extra_names, of_each_rotor
from quadc.commands import uncontrollable_axes
from quadc.errors import InputError
from quadc.vehicle.rotor import Envelope, Rotor, RotorKeys, Triple

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from quadc.files.document import Document


class Vehicle(RotorKeys):
    """A vehicle file's keys as attributes, and what follows from them. `load_vehicle` makes it.

    A key with no value is None, and `rotors` always has every rotor. Geometry is shown in
    forward-left-up, whatever frame the file was in.
    """

    format: int
    name: str
    fitted_from: str | None
    mass: float
    inertia: Triple | tuple[Triple, Triple, Triple]
    center_of_mass: Triple
    layout: str | None
    arm_length: float | None
    rotors: tuple[Rotor, ...]
    drag_linear: Triple
    drag_quadratic: Triple
    gravity: float
    ground_z: float
    battery_capacity: float
    battery_sag: float
    battery_cells: int | None
    battery_mah: float | None
    battery_resistance: float
    nominal_voltage: float | None
    avionics_power: float
    command_delay: float
    air_mode: bool
    frame: str
    coaxial_spacing: float
    coaxial_efficiency: float
    ducted: bool
    body_radius: float
    crash_speed: float
    envelope: Envelope

    _keys: dict[str, Any]
    _parameters: Floats

    def __init__(self, *args: object, **keys: object) -> None:
        raise TypeError("a Vehicle comes from quadc.load_vehicle(name_or_path, **overrides)")

    @classmethod
    def _from_document(cls, document: Document) -> Vehicle:
        from quadc.vehicle.assembly import assemble  # pydantic is slow to import

        keys, attributes, parameters = assemble(document)
        vehicle = object.__new__(cls)
        vars(vehicle).update(attributes, _keys=keys, _parameters=_frozen(parameters))
        return vehicle

    @cached_property
    def _prepared(self) -> tuple[Floats, ...]:
        """The constants, extras, units and outline, in float64 and SI."""
        return tuple(
            rows[0] for rows in _native.prepare(self._parameters[None], len(self.rotors), False)
        )

    @cached_property
    def _hover_imbalance(self) -> str | None:
        """Why hover speeds leave a torque, if they do."""
        extras, names = self._prepared[1], extra_names(len(self.rotors))
        shares = of_each_rotor(extras, names, "share")
        if shares.min() < -1e-6 * shares.max():
            return f"rotor {np.argmin(shares)} would have to pull. Check center_of_mass."
        torques = np.array([of_each_rotor(extras, names, "full_torque", k) for k in range(3)])
        left = np.abs(torques @ shares) > 1e-6 * np.abs(torques).max() * shares.sum()
        axes = [
            axis for axis, is_left in zip(("roll", "pitch", "yaw"), left, strict=True) if is_left
        ]
        return f"its rotors cannot cancel their {' or '.join(axes)} torque" if axes else None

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
        return _native.speed_for_thrust(self._parameters, count, each)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a Vehicle is immutable: use load_vehicle(vehicle, {name}=...)")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a Vehicle is immutable")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vehicle):
            return NotImplemented
        same_words = (self.name, self.envelope) == (other.name, other.envelope)
        return same_words and np.array_equal(self._parameters, other._parameters)

    def __hash__(self) -> int:
        return hash((self.name, self.mass, len(self.rotors)))

    def _file_keys(self) -> dict[str, Any]:
        """All that a file of this vehicle holds, with its format's version."""
        return {"format": self.format} | self._keys

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._file_keys(),)

    def __repr__(self) -> str:
        return f"Vehicle({self.name!r}, {self.mass:g} kg, {len(self.rotors)} rotors)"


def _frozen(array: Floats) -> Floats:
    array.flags.writeable = False
    return array


def _restore(keys: dict[str, Any]) -> Vehicle:
    """Pickles name this function, and hold the keys of a vehicle file."""
    from quadc.files.document import Document

    return Vehicle._from_document(Document(keys, "pickled vehicle"))
