"""The Earth's magnetic field at a place."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from quadc.support.arguments import Floats

# The Gauss coefficients of the World Magnetic Model 2025, by NOAA's NCEI and the British Geological
# Survey, at its epoch and in whole nT. A row is a degree from 1 to 10, and has each order from 0.
_G = (
    (-29352, -1411),
    (-2557, 2951, 1649),
    (1361, -2404, 1244, 454),
    (895, 800, 56, -281, 12),
    (-233, 369, 187, -139, -142, 21),
    (64, 64, 77, -116, -41, 15, -61),
    (80, -77, -9, 59, 16, 2, -11, 14),
    (23, 11, -18, 2, -22, 17, 15, -17, 1),
    (5, 8, 3, 0, -2, -13, 2, 9, -9, -13),
    (-1, -6, 0, 2, -1, -1, -1, 2, 1, -3, -4),
)
_H = (
    (0, 4545),
    (0, -3134, -815),
    (0, -57, 238, -550),
    (0, 279, -134, 212, -376),
    (0, 45, 220, -123, 43, 106),
    (0, -18, 17, 49, -60, 11, 73),
    (0, -49, -14, -1, 23, -7, -25, -2),
    (0, 7, -13, 11, -10, 13, 1, -5, 4),
    (0, -25, 12, 8, -3, -5, 7, -1, 1, 10),
    (0, 3, 0, 2, 5, -9, 0, -4, -4, 1, -9),
)
_RADIUS = 6371200.0  # m, the model's
_EQUATOR, _ECCENTRICITY_SQUARED = 6378137.0, 6.69437999014e-3  # WGS 84


@cache
def _schmidt(n: int, m: int) -> np.polynomial.Legendre:
    """P_nm(x) / (1 - x^2)^(m / 2), in Schmidt's normalisation."""
    scale = math.sqrt(2 / math.perm(n + m, 2 * m)) if m else 1.0
    return np.polynomial.Legendre([0] * n + [scale]).deriv(m)


def _potential(points: Floats) -> Floats:
    """V = a sum (a / r)^(n + 1) (g cos(m lon) + h sin(m lon)) P_nm(sin lat), in nT m."""
    radius = np.linalg.norm(points, axis=1)
    x, y, z = points.T / radius
    total = np.zeros(len(points))
    for n, rows in enumerate(zip(_G, _H, strict=True), 1):
        for m, (g, h) in enumerate(zip(*rows, strict=True)):
            wave = (x + 1j * y) ** m  # cos(lat)^m exp(i m lon)
            term = (g * wave.real + h * wave.imag) * _schmidt(n, m)(z)
            total += (_RADIUS / radius) ** (n + 1) * term
    return _RADIUS * total


def earth_field(place: Sequence[float]) -> Floats:
    """In tesla, east-north-up, at a latitude and longitude in degrees and an altitude in m."""
    latitude, longitude = np.radians(place[:2])
    east = np.array([-math.sin(longitude), math.cos(longitude), 0])
    up = np.array([math.cos(latitude) * east[1], -math.cos(latitude) * east[0], math.sin(latitude)])
    across = _EQUATOR / math.sqrt(1 - _ECCENTRICITY_SQUARED * up[2] ** 2)
    point = (across * np.array([1, 1, 1 - _ECCENTRICITY_SQUARED]) + place[2]) * up
    # B = -grad V, over a metre each way.
    axes = np.array([east, np.cross(up, east), up])
    behind, ahead = _potential(np.vstack([point - axes, point + axes])).reshape(2, 3)
    field: Floats = 1e-9 * (behind - ahead) / 2
    return field


def declination(field: Sequence[float] | Floats) -> float:
    """Degrees east of north."""
    return math.degrees(math.atan2(field[0], field[1]))
