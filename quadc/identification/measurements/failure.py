"""Finds where a vehicle that crashed had stopped being the one that flew until then."""

import numpy as np

from quadc.identification.measurements.filters import low_pass, moving_mean
from quadc.identification.measurements.motion import Motion

_TAIL, _LEAST_BEFORE, _MARGIN = 15.0, 8.0, 1.0  # s
_SLOW = 1.0  # Hz: below this the motors' lag hardly shows
_LEAST_MISS = 1.0  # m/s^2


def failure_row(motion: Motion, stretches: list[slice], has_crashed: bool) -> int | None:
    """Near the end, where the thrust first strays from the commands as it never did before.

    Only a flight that crashed, or that ends with the vehicle on its side or back, has one.
    """
    dt = motion.dt
    last = moving_mean(motion.force, 0.5, dt)[-1]
    if not stretches or not (has_crashed or last[2] < 0.7 * np.linalg.norm(last)):
        return None
    rows = np.concatenate([np.arange(each.start, each.stop) for each in stretches])
    before = max(len(rows) - round(_TAIL / dt), round(_LEAST_BEFORE / dt))
    if before >= len(rows):
        return None
    signals = np.column_stack([motion.force[:, 2], (motion.commands**2).mean(axis=1)])
    thrust, drive = np.vstack([low_pass(signals[each], dt, _SLOW) for each in stretches]).T
    terms = np.column_stack([np.ones(len(rows)), drive / drive.mean()])
    miss = np.abs(thrust - terms @ np.linalg.lstsq(terms[:before], thrust[:before], rcond=None)[0])
    strays = rows[before:][miss[before:] > max(1.3 * miss[:before].max(), _LEAST_MISS)]
    return int(strays[0]) - round(_MARGIN / dt) if len(strays) else None
