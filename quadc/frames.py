"""Named conversions between quadc's conventions and others.

quadc's world is east-north-up (ENU), its body forward-left-up (FLU), and its quaternions are
(w, x, y, z), from body to world. Each function takes one value, or an array of them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = [
    "attitude_from_ned_frd",
    "attitude_from_unity",
    "attitude_to_ned_frd",
    "attitude_to_unity",
    "body_velocity",
    "enu_to_ned",
    "enu_to_unity",
    "flu_to_frd",
    "flu_to_unity",
    "frd_to_flu",
    "from_euler_state",
    "from_scalar_last",
    "ned_to_enu",
    "rates_from_unity",
    "rates_to_unity",
    "to_euler_state",
    "to_scalar_last",
    "unity_to_enu",
    "unity_to_flu",
    "world_velocity",
]

_HALF_ROOT = np.sqrt(0.5)


def _parts(name: str, value: Any, count: int) -> Floats:
    """The last axis first."""
    given = arguments.numbers_of_any_shape(name, value)
    if given.shape[-1:] != (count,):
        raise InputError(
            f"{name} must have {count} numbers in its last axis, got shape {given.shape}"
        )
    return np.moveaxis(given, -1, 0)


def _joined(*parts: Any) -> Floats:
    joined: Floats = np.stack(np.broadcast_arrays(*parts), axis=-1) + 0.0  # with no -0
    return joined


def enu_to_ned(vector: ArrayLike) -> Floats:
    """A world vector in north-east-down."""
    east, north, up = _parts("vector", vector, 3)
    return _joined(north, east, -up)


def ned_to_enu(vector: ArrayLike) -> Floats:
    """A north-east-down vector in quadc's world frame."""
    return enu_to_ned(vector)


def flu_to_frd(vector: ArrayLike) -> Floats:
    """A body vector, or body rates, in forward-right-down."""
    forward, left, up = _parts("vector", vector, 3)
    return _joined(forward, -left, -up)


def frd_to_flu(vector: ArrayLike) -> Floats:
    """A forward-right-down vector, or rates, in quadc's body frame."""
    return flu_to_frd(vector)


def attitude_to_ned_frd(attitude: ArrayLike) -> Floats:
    """The quaternion (w, x, y, z) from forward-right-down to north-east-down."""
    w, x, y, z = _HALF_ROOT * _parts("attitude", attitude, 4)
    return _joined(w + z, x + y, x - y, w - z)


def attitude_from_ned_frd(attitude: ArrayLike) -> Floats:
    """quadc's attitude from that quaternion."""
    return attitude_to_ned_frd(attitude)


def enu_to_unity(vector: ArrayLike) -> Floats:
    """A world vector in Unity's left-handed frame: x east, y up, z north."""
    east, north, up = _parts("vector", vector, 3)
    return _joined(east, up, north)


def unity_to_enu(vector: ArrayLike) -> Floats:
    """A Unity world vector in quadc's world frame."""
    return enu_to_unity(vector)


def flu_to_unity(vector: ArrayLike) -> Floats:
    """A body vector in a Unity object's frame: x right, y up, z forward."""
    forward, left, up = _parts("vector", vector, 3)
    return _joined(-left, up, forward)


def unity_to_flu(vector: ArrayLike) -> Floats:
    """A vector in a Unity object's frame, in quadc's body frame."""
    right, up, forward = _parts("vector", vector, 3)
    return _joined(forward, -right, up)


def rates_to_unity(rates: ArrayLike) -> Floats:
    """Body rates, or a torque, in a Unity object's frame. Turns change sign with handedness."""
    return 0.0 - flu_to_unity(rates)


def rates_from_unity(rates: ArrayLike) -> Floats:
    """quadc's body rates from those."""
    return 0.0 - unity_to_flu(rates)


def attitude_to_unity(attitude: ArrayLike) -> Floats:
    """Unity's `transform.rotation`, in Unity's order (x, y, z, w)."""
    w, x, y, z = np.moveaxis(attitude_to_ned_frd(attitude), -1, 0)
    return _joined(-y, z, -x, w)


def attitude_from_unity(rotation: ArrayLike) -> Floats:
    """quadc's attitude from Unity's (x, y, z, w)."""
    x, y, z, w = _parts("rotation", rotation, 4)
    return attitude_from_ned_frd(_joined(w, -z, -x, y))


def to_scalar_last(attitude: ArrayLike) -> Floats:
    """(x, y, z, w), as SciPy and ROS have it."""
    w, x, y, z = _parts("attitude", attitude, 4)
    return _joined(x, y, z, w)


def from_scalar_last(attitude: ArrayLike) -> Floats:
    """(w, x, y, z) from (x, y, z, w)."""
    x, y, z, w = _parts("attitude", attitude, 4)
    return _joined(w, x, y, z)


def _turned(attitude: ArrayLike, velocity: ArrayLike, sense: int) -> Floats:
    w, *axis = _parts("attitude", attitude, 4)
    imaginary, vector = sense * _joined(*axis), _joined(*_parts("velocity", velocity, 3))
    try:
        twice = 2 * np.cross(imaginary, vector)
    except ValueError:
        raise InputError("attitude and velocity must have the same number of rows") from None
    turned: Floats = vector + np.expand_dims(w, -1) * twice + np.cross(imaginary, twice)
    return turned


def body_velocity(attitude: ArrayLike, velocity: ArrayLike) -> Floats:
    """A world velocity in the body frame, for a unit attitude."""
    return _turned(attitude, velocity, -1)


def world_velocity(attitude: ArrayLike, velocity: ArrayLike) -> Floats:
    """A body velocity in the world frame, for a unit attitude."""
    return _turned(attitude, velocity, 1)


def to_euler_state(state: Any) -> Floats:
    """Position, (roll, pitch, yaw), world velocity and body rates: 12 numbers.

    `state` is a `State`, a `Batch` or a `Trace`. The turns are yaw, then pitch, then roll, about
    quadc's axes, so positive pitch lowers the nose.
    """
    names = ("position", "attitude", "velocity", "body_rates")
    try:
        position, attitude, velocity, rates = (
            getattr(state, name) if hasattr(state, name) else state[name] for name in names
        )
    except (TypeError, KeyError, IndexError):
        raise InputError(
            f"expected a State, a Batch or a Trace, got {type(state).__name__}"
        ) from None

    # Half-angle sums stay accurate with the nose straight up or down, where only one is defined.
    w, x, y, z = _parts("attitude", attitude, 4)
    total, difference = np.arctan2(z + x, w - y), np.arctan2(z - x, w + y)
    pitch = 2 * np.arctan2(np.hypot(w + y, z - x), np.hypot(w - y, z + x)) - np.pi / 2
    roll, yaw = (np.angle(np.exp(1j * angle)) for angle in (total - difference, total + difference))
    return np.concatenate([position, _joined(roll, pitch, yaw), velocity, rates], axis=-1)


def from_euler_state(euler: ArrayLike) -> dict[str, Floats]:
    """The fields for `state.replace(**fields)`, from those 12 numbers."""
    parts = _parts("euler", euler, 12)
    (cr, cp, cy), (sr, sp, sy) = np.cos(parts[3:6] / 2), np.sin(parts[3:6] / 2)
    attitude = _joined(
        cr * cp * cy + sr * sp * sy,
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
    )
    return {
        "position": _joined(*parts[:3]),
        "attitude": attitude,
        "velocity": _joined(*parts[6:9]),
        "body_rates": _joined(*parts[9:]),
    }
