"""An attitude for a log that has only an IMU, from the flight stack's estimator."""

import numpy as np
from scipy.integrate import cumulative_trapezoid

from quadc.control import FlightStack
from quadc.logs.limits import MAX_HOURS
from quadc.logs.log import Log, Series
from quadc.support.arguments import Floats
from quadc.vehicle import load_vehicle

_RATE = 250  # Hz
_LONGEST_GAP = 1.0  # s: after a longer one, the estimator starts again


def estimated_attitude(log: Log) -> Series | None:
    """Each stretch starts with the accelerometer's tilt, and with the nose along x."""
    if not {"gyro", "accel"} <= log.series.keys():
        return None
    gyro, accel = log.series["gyro"], log.series["accel"]
    stretches = np.split(gyro.time, np.flatnonzero(np.diff(gyro.time) > _LONGEST_GAP) + 1)
    if sum(map(np.ptp, stretches)) > 3600 * MAX_HOURS:
        raise log.error(f"is longer than the limit of {MAX_HOURS} hours. Split it.")
    ticks = [np.arange(time[0], time[-1], 1 / _RATE) for time in stretches]
    if not (ticks := [each for each in ticks if len(each) > 1]):
        return None
    time = np.concatenate(ticks)
    readings = np.hstack([_means(gyro, time), _means(accel, time)])
    starts = {each[0] for each in ticks}
    vehicle = load_vehicle("rp1")  # any will do, as the stack's commands are not used
    attitudes = np.empty((len(time), 4))
    for row, moment in enumerate(time):
        if moment in starts:
            stack = FlightStack(vehicle, "float64", in_flight=True, rate=_RATE)
        stack.update(imu=readings[row])
        attitudes[row] = stack.estimate["attitude"]
    return Series(time, attitudes)


def _means(series: Series, ticks: Floats) -> Floats:
    """Over the time after each tick, since single samples of a fast sensor would alias."""
    sums = cumulative_trapezoid(series.values, series.time, axis=0, initial=0)
    starts = ticks.clip(series.time[0], series.time[-1] - 1 / _RATE)
    changes: Floats = np.column_stack(
        [
            np.interp(starts + 1 / _RATE, series.time, column)
            - np.interp(starts, series.time, column)
            for column in sums.T
        ]
    )
    return changes * _RATE
