"""A file's geometry in quadc's body frame, and what can be guessed from it.

Any number here may be an array, with a value for each of many vehicles.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from quadc import frames
from quadc.support.arguments import Floats
from quadc.vehicle.rotor import Rotor, Triple

# For each of forward, left and up: the axis of that frame which it is, and its sign there.
FRAMES = {
    name: tuple((int(np.abs(row).argmax()), float(row.sum())) for row in turn)
    for name, turn in {
        "flu": np.eye(3),
        "frd": frames.frd_to_flu(np.eye(3)).T,
        "unity": frames.unity_to_flu(np.eye(3)).T,
    }.items()
}

# Shares of the mass, for the estimate of inertia. The rest is a ball at the centre.
_AT_THE_HUBS = 0.3
_IN_THE_DUCTS = 0.15
_BALL_RADIUS = 0.55  # of the distance to the rotors


def in_body_frame(frame: str, vector: Triple) -> Triple:
    """A vector from a file."""
    x, y, z = vector if frame == "flu" else (sign * vector[i] + 0.0 for i, sign in FRAMES[frame])
    return x, y, z


def in_file_frame(frame: str, vector: Triple) -> Triple:
    """The inverse of `in_body_frame`."""
    placed = {i: sign * value for (i, sign), value in zip(FRAMES[frame], vector, strict=True)}
    return placed[0], placed[1], placed[2]


def by_body_axis(frame: str, values: Triple) -> Triple:
    """Numbers that belong to the file's axes, which have no sign to change."""
    x, y, z = (values[i] + 0.0 for i, _ in FRAMES[frame])
    return x, y, z


def inertia_in_body_frame(frame: str, inertia: Any) -> Any:
    """Three moments stay three, and a tensor a tensor."""
    if frame == "flu":
        return inertia
    if not _is_tensor(inertia):
        return by_body_axis(frame, inertia)
    columns = zip(*(in_body_frame(frame, row) for row in inertia), strict=True)
    return tuple(zip(*(in_body_frame(frame, column) for column in columns), strict=True))


def _is_tensor(inertia: Any) -> bool:
    return isinstance(inertia[0], tuple)


def tensor_entries(inertia: Any) -> list[Any]:
    """All nine, row by row."""
    if _is_tensor(inertia):
        return [entry for row in inertia for entry in row]
    return [inertia[i] if i == k else 0.0 for i in range(3) for k in range(3)]


def tensor(inertia: Any) -> Floats:
    """The 3x3 form."""
    given = np.array(inertia, np.float64)
    return given if given.ndim == 2 else np.diag(given)


def unit(vector: Triple) -> Triple:
    """A direction with length 1."""
    x, y, z = vector
    length = plain(np.sqrt(x * x + y * y + z * z))
    return x / length, y / length, z / length


def guessed_rotor_radius(rotors: Sequence[Rotor]) -> Any:
    """For contact, where the file gives none: most of the room that the hubs leave each other."""
    hubs = [rotor.position[:2] for rotor in rotors]
    if any(isinstance(x, np.ndarray) for hub in hubs for x in hub):
        fleet = np.array([np.broadcast_arrays(*hub) for hub in hubs]).transpose(2, 0, 1)
        return np.array([_radius_among(each) for each in fleet.tolist()])
    return _radius_among([[getattr(x, "value", x) for x in hub] for hub in hubs])  # of a symbol


def _radius_among(hubs: Sequence[Sequence[float]]) -> float:
    gaps = [gap for i, a in enumerate(hubs) for b in hubs[:i] if (gap := math.dist(a, b)) > 0.005]
    return round(0.4 * min(gaps), 6) if gaps else 0.1


def plain(value: Any) -> Any:
    """NumPy's single number as a float, and all else as it is."""
    return float(value) if isinstance(value, np.generic | np.ndarray) and not value.ndim else value


def least(values: Sequence[Any]) -> Any:
    return plain(reduce(np.minimum, values))


def estimated_inertia(
    mass: float, center: Triple, rotors: Sequence[Rotor], radii: Sequence[float], is_ducted: bool
) -> Any:
    """Point masses at the hubs, a ring around each rotor if ducted, and a ball for the rest."""
    in_ducts = _IN_THE_DUCTS * is_ducted
    places = [(i, k) for i in range(3) for k in range(i, 3)]
    per_mass: dict[tuple[int, int], Any] = dict.fromkeys(places, 0.0)
    span: Any = 0.0
    for rotor, radius in zip(rotors, radii, strict=True):
        r, axis = [at - off for at, off in zip(rotor.position, center, strict=True)], rotor.axis
        squared = r[0] * r[0] + r[1] * r[1] + r[2] * r[2]
        for i, k in places:
            as_point = (squared if i == k else 0.0) - r[i] * r[k]
            as_ring = radius * radius / 2 * ((i == k) + axis[i] * axis[k])
            share = ((_AT_THE_HUBS + in_ducts) * as_point + in_ducts * as_ring) / len(rotors)
            per_mass[i, k] = per_mass[i, k] + share
        span = span + np.maximum(squared, radius * radius) / len(rotors)
    for i in range(3):
        per_mass[i, i] = (
            per_mass[i, i] + (1 - _AT_THE_HUBS - in_ducts) * 0.4 * _BALL_RADIUS**2 * span
        )

    negligible = 1e-12 * (per_mass[0, 0] + per_mass[1, 1] + per_mass[2, 2])
    inertia = {
        at: plain(mass * np.where(abs(x) > negligible, x, 0.0)) for at, x in per_mass.items()
    }
    if not any(np.any(inertia[i, k]) for i, k in places if i != k):
        return tuple(inertia[i, i] for i in range(3))
    return tuple(tuple(inertia[min(i, k), max(i, k)] for k in range(3)) for i in range(3))
