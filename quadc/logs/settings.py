"""What follows from an autopilot's settings, whichever autopilot it is."""

import math
from collections.abc import Sequence

import numpy as np

from quadc.logs.log import Airframe


def airframe_on_a_ring(settings: str, bearings: Sequence[float], spins: Sequence[int]) -> Airframe:
    """Bearings are in degrees, clockwise from the nose."""
    angles = np.radians(bearings)
    hubs = np.column_stack([np.cos(angles), -np.sin(angles)]).round(12)
    return Airframe(settings, hubs, np.array(spins, float))


def filter_delay(cutoff: float) -> float:
    """How late a second-order Butterworth low-pass is, in s. A cutoff of 0 Hz turns it off."""
    return math.sqrt(2) / (math.tau * cutoff) if cutoff >= 1 else 0.0
