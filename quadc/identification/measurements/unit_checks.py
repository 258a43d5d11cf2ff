"""Refuses a log whose units or frames contradict gravity, or each other."""

import numpy as np

from quadc import frames
from quadc.identification.measurements.filters import low_pass
from quadc.identification.measurements.motion import Motion
from quadc.logs import G
from quadc.support.arguments import Booleans, Floats

_DEGREES = 180 / np.pi
_FASTEST_TURN = 40.0  # rad/s, beyond the range of flight controllers' gyros
_SLOW = 2.0  # Hz: below this, sensors agree whatever their delays


def check_units(motion: Motion) -> None:
    """Looks only at the rows in which the rotors work."""
    level = motion.commands.mean(axis=1)
    powered = motion.covered & (level > 0.7 * np.quantile(level, 0.9)) & (level > 0)
    if powered.sum() * motion.dt < 0.5:
        return
    for check in (_accelerometer, _velocity, _gyro, _attitude):
        if fault := check(motion, powered):
            raise motion.log.error(fault)


def _slowly(motion: Motion, values: Floats, rows: Booleans) -> Floats:
    return low_pass(values, motion.dt, _SLOW)[rows]


def _size(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _agreement(a: Floats, b: Floats) -> float:
    """1 for signals of the same shape, and -1 for opposite ones."""
    return float(np.mean(a * b)) / max(_size(a) * _size(b), 1e-300)


def _accelerometer(motion: Motion, rows: Booleans) -> str | None:
    if motion.accel is None:
        return None
    force = _slowly(motion, motion.accel, rows)
    usual = float(np.median(np.linalg.norm(force, axis=1)))
    overall = float(np.median(np.linalg.norm(motion.accel, axis=1)))
    reads = f"the accelerometer reads {usual:.3g} m/s^2 under power, where about 9.8 is expected."
    if 0.5 < usual < 4 and overall < 2.5 and np.median(np.abs(force[:, 2])) > 0.7 * usual:
        return f"{reads} Is it in g, and not in m/s^2?"
    if usual < 3:
        return f"{reads} Has gravity been taken out of it?"
    if min(usual, overall) > 6 * G:
        unit = "m/s^2, and not in g" if overall < 300 else "mg or counts"
        return f"{reads} Is it in {unit}, or is its scale or offset wrong?"
    if np.median(force[:, 2]) < -0.5 * usual:
        return "the accelerometer's z is negative under thrust. Is the body frame frd, and not flu?"
    return None


def _velocity(motion: Motion, rows: Booleans) -> str | None:
    if motion.velocity is None:
        return None
    velocity = _slowly(motion, motion.velocity, rows)
    if motion.position is not None:
        moved = _slowly(motion, motion.rate_of(motion.position), rows)
        ratio = _size(moved) / max(_size(velocity), 1e-300)
        if _agreement(moved, velocity) > 0.8 and not 0.2 < ratio < 5:
            return f"the position changes at {ratio:.3g} times the velocity. Check their units."
    speed = float(np.quantile(np.linalg.norm(velocity, axis=1), 0.9))
    forcing = np.inf if motion.forcing is None else _size(_slowly(motion, motion.forcing, rows))
    if speed > 120 and forcing > 6 * G:
        return f"its speed reaches {speed:.4g} m/s. Are its lengths in mm or cm, and not in m?"
    return None


def _gyro(motion: Motion, rows: Booleans) -> str | None:
    if motion.gyro is None:
        return None
    gyro = _slowly(motion, motion.gyro, rows)
    if motion.turning is not None:
        turning = _slowly(motion, motion.turning, rows)
        ratio = _size(gyro) / max(_size(turning), 1e-300)
        reads = f"the gyro reads {ratio:.3g} times the rate at which the attitude turns."
        if _agreement(gyro, turning) > 0.5 and ratio > _DEGREES / 3:
            return f"{reads} Is it in degrees per second, and not in radians per second?"
        if _agreement(gyro, turning) > 0.5 and ratio < 3 / _DEGREES:
            return f"{reads} Is it in radians per second, and not in degrees per second?"
        for axis, sensed, implied in zip("xyz", gyro.T, turning.T, strict=True):
            if _size(sensed) > 0.02 and _agreement(sensed, implied) < -0.6:
                return (
                    f"the gyro and the attitude turn opposite ways about {axis}. Check the frames, "
                    "and the order of the quaternion's parts."
                )
        if _agreement(gyro, turning) > 0.9:
            return None
    if (peak := float(np.quantile(np.abs(gyro).max(axis=1), 0.98))) > _FASTEST_TURN:
        return (
            f"the gyro reaches {peak:.4g} rad/s. Is it in degrees per second, and not in radians "
            "per second?"
        )
    return None


def _attitude(motion: Motion, rows: Booleans) -> str | None:
    if motion.attitude is None:
        return None
    advice = "Check the frames, the order of a quaternion's parts, and for degrees as radians."
    up = frames.world_velocity(motion.attitude[rows], np.array([0.0, 0.0, 1.0]))
    is_lifted = motion.forcing is not None and np.median(motion.forcing[rows, 2]) > 0
    if np.median(up[:, 2]) < -0.5 and not is_lifted:
        return f"by its attitude, the vehicle flies upside down. {advice}"
    if motion.accel is None or motion.forcing is None:
        return None
    sensed, implied = (_slowly(motion, each, rows) for each in (motion.accel, motion.forcing))
    apart = float(np.median(np.linalg.norm(sensed - implied, axis=1)))
    if apart > 0.25 * np.median(np.linalg.norm(sensed, axis=1)):
        return (
            f"the accelerometer is {apart:.3g} m/s^2 from what the attitude and velocity imply. "
            f"{advice}"
        )
    return None
