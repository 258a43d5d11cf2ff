"""A file's geometry in quadc's body frame, and what can be guessed from it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from quadc import frames
from quadc.support.arguments import Floats
from quadc.vehicle.rotor import Rotor, Triple

# Each turns a vector in that frame into forward-left-up.
FRAMES = {
    "flu": np.eye(3),
    "frd": frames.frd_to_flu(np.eye(3)).T,
    "unity": frames.unity_to_flu(np.eye(3)).T,
}

# Shares of the mass, for the estimate of inertia. The rest is a ball at the centre.
_AT_THE_HUBS = 0.3
_IN_THE_DUCTS = 0.15
_BALL_RADIUS = 0.55  # of the distance to the rotors


def in_body_frame(frame: str, vector: Triple) -> Triple:
    """A vector from a file."""
    x, y, z = vector if frame == "flu" else (FRAMES[frame] @ vector + 0.0).tolist()
    return x, y, z


def by_body_axis(frame: str, values: Triple) -> Triple:
    """Numbers that belong to the file's axes, which have no sign to change."""
    x, y, z = in_body_frame(frame, values)
    return abs(x), abs(y), abs(z)


def inertia_in_body_frame(frame: str, inertia: Any) -> Any:
    """Three moments stay three, and a tensor a tensor."""
    if frame == "flu":
        return inertia
    turned = FRAMES[frame] @ tensor(inertia) @ FRAMES[frame].T + 0.0
    return _as_tuples(turned) if np.ndim(inertia) == 2 else tuple(np.diag(turned).tolist())


def tensor(inertia: Any) -> Floats:
    """The 3x3 form."""
    given = np.array(inertia, np.float64)
    return given if given.ndim == 2 else np.diag(given)


def unit(vector: Triple) -> Triple:
    """A direction with length 1."""
    x, y, z = vector
    length = math.sqrt(x * x + y * y + z * z)
    return x / length, y / length, z / length


def guessed_rotor_radius(rotors: Sequence[Rotor]) -> float:
    """For contact, where the file gives none: most of the room that the hubs leave each other."""
    hubs = [rotor.position[:2] for rotor in rotors]
    gaps = [gap for i, a in enumerate(hubs) for b in hubs[:i] if (gap := math.dist(a, b)) > 0.005]
    return round(0.4 * min(gaps), 6) if gaps else 0.1


def estimated_inertia(
    mass: float, center: Triple, rotors: Sequence[Rotor], radii: Sequence[float], is_ducted: bool
) -> Any:
    """Point masses at the hubs, a ring around each rotor if ducted, and a ball for the rest."""
    in_ducts = _IN_THE_DUCTS * is_ducted
    per_mass, span = np.zeros((3, 3)), 0.0
    for rotor, radius in zip(rotors, radii, strict=True):
        offset, axis = np.subtract(rotor.position, center), np.array(rotor.axis)
        squared = float((offset * offset).sum())
        as_point = squared * np.eye(3) - np.outer(offset, offset)
        as_ring = radius * radius / 2 * (np.eye(3) + np.outer(axis, axis))
        per_mass += ((_AT_THE_HUBS + in_ducts) * as_point + in_ducts * as_ring) / len(rotors)
        span += max(squared, radius * radius) / len(rotors)
    per_mass += (1 - _AT_THE_HUBS - in_ducts) * 0.4 * _BALL_RADIUS**2 * span * np.eye(3)

    inertia = mass * np.where(abs(per_mass) > 1e-12 * per_mass.trace(), per_mass, 0.0)
    is_diagonal = np.count_nonzero(inertia) == 3
    return tuple(np.diag(inertia).tolist()) if is_diagonal else _as_tuples(inertia)


def _as_tuples(matrix: Floats) -> Any:
    return tuple(map(tuple, matrix.tolist()))
