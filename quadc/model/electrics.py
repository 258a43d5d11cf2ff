"""What the battery gives and the motors draw."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.support.arguments import Floats


@dataclass(frozen=True, eq=False)
class Electrics:
    """Numbers for one vehicle, or arrays with one row a vehicle.

    `voltage` (V) and `current` (A) are at the battery's terminals, and NaN for a vehicle with no
    nominal voltage. `power` is in W, and `charge` is the share of the energy that is left.
    `motor_currents` (A) are 0 for motors with no Kv.
    """

    voltage: Any
    current: Any
    power: Any
    charge: Any
    motor_currents: Any

    @classmethod
    def _from_observations(cls, observed: Floats) -> "Electrics":
        voltage, current, power, charge = np.moveaxis(observed[..., 3:7], -1, 0)
        unknown = np.where(voltage == 0, np.nan, 0).astype(observed.dtype)
        return cls(voltage + unknown, current + unknown, power, charge, observed[..., 7:])
