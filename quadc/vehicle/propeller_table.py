"""From a propeller's coefficients against advance ratio to the keys that reproduce them."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from quadc.files.schema import to_number

Table = tuple[tuple[float, float, float], ...]  # rows of J, C_T and C_P

_AIR_DENSITY = 1.225  # kg/m^3, as in the core
_FEWEST_ROWS, _MOST_ROWS = 4, 1000
_WORST_MISS = 0.15  # RMS, as a share of the coefficient in still air


def to_table(value: Any) -> Table:
    """The schema's check, which includes that the model can follow the rows."""
    is_a_list = isinstance(value, list | tuple) and _FEWEST_ROWS <= len(value) <= _MOST_ROWS
    if not is_a_list or not all(isinstance(row, list | tuple) and len(row) == 3 for row in value):
        raise ValueError(f"must be {_FEWEST_ROWS} to {_MOST_ROWS:,} rows of [J, C_T, C_P]")
    table = tuple((to_number(j), to_number(thrust), to_number(power)) for j, thrust, power in value)
    _fitted(table)
    return table


def table_keys(table: Table, radius: Any) -> dict[str, Any]:
    """T = C_T rho n^2 D^4 and P = C_P rho n^3 D^5, with n in turns a second."""
    thrust, power, shape = _fitted(table)
    per_radian = 2 * radius / math.tau  # n D = per_radian w
    return shape | {
        "thrust_coefficient": thrust * _AIR_DENSITY * per_radian * per_radian * 4 * radius * radius,
        "torque_coefficient": power / thrust * per_radian,
    }


@lru_cache(maxsize=64)
def _fitted(table: Table) -> tuple[float, float, dict[str, float]]:
    """C_T and C_P in still air, and the keys of their shape, by least squares."""
    advance, thrust, power = np.array(table).T
    if not (0 <= advance.min() <= advance.max() < 10 and np.abs([thrust, power]).max() < 10):
        raise ValueError("must have each J from 0 to 10, and coefficients below 10")
    # The blades stall in a windmill, which the curves do not follow.
    driven = advance <= 1.1 * advance[thrust > 0].max(initial=-1)
    advance, thrust, power = advance[driven], thrust[driven], power[driven]
    if len(np.unique(advance.round(6))) < _FEWEST_ROWS:
        raise ValueError(f"must have thrust at {_FEWEST_ROWS} advance ratios or more")

    terms = np.linalg.lstsq(np.vander(advance, 3), thrust, rcond=None)[0]
    if terms[0] >= 0:  # no propeller's curve bends upward
        terms = np.r_[0, np.linalg.lstsq(np.vander(advance, 2), thrust, rcond=None)[0]]
    zero = np.roots(terms).real.max(initial=0)
    if terms[2] <= 0 or not 0 < zero < 3 * advance.max():
        raise ValueError("must have a C_T that falls toward 0 as J grows|The order is J, C_T, C_P.")
    share = np.polyval(terms, advance) / terms[2]
    parts = np.column_stack([np.ones(len(share)), share, share * advance / zero])
    weights = np.linalg.lstsq(parts, power, rcond=None)[0]
    if weights[0] < 0:
        weights = np.r_[0, np.linalg.lstsq(parts[:, 1:], power, rcond=None)[0]]
    static = weights[0] + weights[1]
    if weights[1] <= 0:
        raise ValueError("must have a C_P that falls with C_T|The order is J, C_T, C_P.")
    misses = share - thrust / terms[2], (parts @ weights - power) / static
    if (miss := np.sqrt(np.mean(np.square(misses), axis=1)).max()) > _WORST_MISS:
        raise ValueError(f"is {miss:.0%} from any propeller's curves|Is it of one propeller?")
    shape = {
        "zero_thrust_advance_ratio": zero,
        "thrust_bend": abs(terms[0]) * zero * zero / terms[2],
        "zero_thrust_torque": weights[0] / static,
        "torque_rise": weights[2] / weights[1],
    }
    return float(terms[2]), float(static), {key: float(value) for key, value in shape.items()}
