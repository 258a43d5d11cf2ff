"""A log's measurements on one even clock, with what it lacks worked out from what it has."""

from dataclasses import dataclass

import numpy as np

from quadc import frames
from quadc.identification.measurements.filters import interpolated, low_pass, resampled, widened
from quadc.logs import MAX_HOURS, Log, Series
from quadc.support.arguments import Booleans, Floats

_FINE, _COARSE = 0.002, 0.005  # s between rows
_SLOWEST_IMU = 0.11  # s between samples
_PATH = {"position", "velocity"}
_LONG_PAUSE = 1.0  # s
_SETTLING = 0.3  # s in which the rotors forget the commands that a gap hid


@dataclass
class Motion:
    """One row for each of `time`, which skips long pauses. None is what the log cannot tell.

    `gyro` and `accel` are as logged. `turning` and `forcing` are the same two quantities as the
    attitude and velocity imply them.
    """

    log: Log
    dt: float
    time: Floats
    covered: Booleans
    commands: Floats
    gyro: Floats | None
    accel: Floats | None
    position: Floats | None
    velocity: Floats | None
    attitude: Floats | None
    rotor_speeds: Floats | None
    wind: Floats | None
    turning: Floats | None
    forcing: Floats | None

    @property
    def rates(self) -> Floats | None:
        """Body rates, from the better source."""
        return self.turning if self.gyro is None else self.gyro

    @property
    def force(self) -> Floats:
        """Specific force, from the better source."""
        force = self.forcing if self.accel is None else self.accel
        if force is None:
            raise self.log.error(
                "shows no forces. It needs an accelerometer, or attitude with velocity or position."
            )
        return force

    def rate_of(self, values: Floats) -> Floats:
        """The derivative in time."""
        rate: Floats = np.gradient(values, self.dt, axis=0)
        return rate


def motion_of(log: Log, gravity: float) -> Motion:
    """The rows are fine enough for the fastest of the commands and the gyro."""
    _drop_a_slow_imu(log)
    series, commands = log.series, log.series["commands"]
    fastest = min(series[name].period for name in ("commands", "gyro") if name in series)
    dt = _FINE if fastest < 0.9 * _COARSE else _COARSE
    pauses = np.flatnonzero(np.diff(commands.time) > _LONG_PAUSE)
    starts, ends = commands.time[np.r_[0, pauses + 1]], commands.time[np.r_[pauses, -1]]
    if (hours := (ends - starts).sum() / 3600) > MAX_HOURS:
        raise log.error(
            f"has {hours:.3g} hours of commands, and the limit is {MAX_HOURS}. Split it."
        )
    time = np.concatenate([np.arange(a, b + dt / 2, dt) for a, b in zip(starts, ends, strict=True)])

    names = ("gyro", "accel", "position", "velocity", "attitude", "rotor_speeds", "wind")
    missing = _missing(commands, time)
    missing[[0, -1]] = True
    missing[1:] |= np.diff(time) > 1.5 * dt
    missing = widened(missing, _SETTLING, dt)
    on: dict[str, Floats | None] = dict.fromkeys(names)
    for name in filter(series.__contains__, names):
        on[name] = resampled(series[name], time, dt)
        missing |= widened(_missing(series[name], time), 0.1, dt)

    position, velocity, attitude = on["position"], on["velocity"], on["attitude"]
    if velocity is None and position is not None:
        velocity = on["velocity"] = low_pass(np.gradient(position, dt, axis=0), dt, 20.0)
    turning = forcing = None
    if attitude is not None:
        attitude /= np.maximum(np.linalg.norm(attitude, axis=1, keepdims=True), 1e-9)
        turning = _body_rates(attitude, dt)
        if velocity is not None:
            acceleration = np.gradient(velocity, dt, axis=0)
            forcing = frames.body_velocity(attitude, acceleration + np.array([0, 0, gravity]))
    sent = interpolated(commands.time, commands.values, time)
    return Motion(log, dt, time, ~missing, sent, turning=turning, forcing=forcing, **on)


def _drop_a_slow_imu(log: Log) -> None:
    series = log.series
    for name, sensor in (("accel", "accelerometer"), ("gyro", "gyro")):
        if name in series and series[name].period > _SLOWEST_IMU:
            fault = f"has its {sensor} at only {1 / series.pop(name).period:.2g} Hz"
            if name == "accel" and not ("attitude" in series and series.keys() & _PATH):
                raise log.error(f"{fault}, which is too slow. Log the IMU at 50 Hz or more.")
            log.notes.append(f"{fault}, which is too slow to use")


def contradicted(motion: Motion) -> Booleans:
    """Where the pose tells of another motion than the IMU felt, far more than it usually does."""
    found = np.zeros(len(motion.time), bool)
    for sensed, implied, least in (
        (motion.accel, motion.forcing, 4.0),  # m/s^2
        (motion.gyro, motion.turning, 1.0),  # rad/s
    ):
        if sensed is not None and implied is not None and motion.covered.any():
            difference = np.where(motion.covered[:, None], sensed - implied, 0)
            apart, size = (
                np.linalg.norm(low_pass(each, motion.dt, 2.0), axis=1)
                for each in (difference, sensed)
            )
            usual = np.median(apart[motion.covered])
            found |= apart > np.maximum(max(least, 8 * usual), 0.3 * size)
    return widened(found, _SETTLING, motion.dt)


def _missing(series: Series, time: Floats) -> Booleans:
    edges = np.r_[-np.inf, series.time[0], series.gaps().ravel(), series.time[-1], np.inf]
    inside: Booleans = np.searchsorted(edges, time) % 2 == 1
    return inside


def _body_rates(attitude: Floats, dt: float) -> Floats:
    """W = 2 conj(q) q'."""
    change = np.gradient(attitude, dt, axis=0)
    w, v, dw, dv = attitude[:, :1], attitude[:, 1:], change[:, :1], change[:, 1:]
    rates: Floats = 2 * (w * dv - dw * v - np.cross(v, dv))
    return rates
