"""Finds where nothing but the rotors holds a vehicle up."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from quadc.identification.measurements.failure import failure_row
from quadc.identification.measurements.filters import moving_mean, runs, widened
from quadc.identification.measurements.motion import Motion
from quadc.logs import G
from quadc.support.arguments import Booleans, Floats

SHORTEST = 0.8  # s

_LEAST_HOVER = 1e-6  # as a throttle or in rad/s
_LOW = 0.6  # of the hover command: too little to carry the weight
_REST = 0.15  # s for which a low command must fail to drop the vehicle
_SINKING, _CRASHING = 1.5, 3.0  # m/s
_LAST_FALL = 1.0  # s from a crash until the rotors idle
_MARGIN = 0.4  # s to keep away from the ground and from impacts


def airborne(motion: Motion, clearance: float, doubted: Booleans) -> list[slice]:
    """The stretches of rows. One that rested on a floor must be `clearance` m from it.

    None of them is `doubted`.
    """
    dt, level = motion.dt, moving_mean(motion.commands.mean(axis=1), 0.1, motion.dt)
    if (hover := _hover_command(motion)) < _LEAST_HOVER:
        return []
    load = np.linalg.norm(moving_mean(motion.force, 0.02, dt), axis=1) / G
    share = level / hover

    # A vehicle whose rotors idle falls, and feels no weight, unless something else carries it.
    carried = (share < _LOW) & (moving_mean(load, 0.1, dt) > 0.8)
    if motion.velocity is not None:
        carried &= (np.linalg.norm(motion.velocity, axis=1) < 1) | ~motion.covered
    rests = runs(carried, _REST / dt)

    # An impact is far more force than any recent command could give. Unlike drag, it is brief.
    recent = maximum_filter1d(share, 1 + 2 * round(0.3 / dt))
    smooth_load = moving_mean(load, 0.2, dt)
    impacts = (load > 1 + 1.3 * np.maximum(recent, 1) ** 2) & (load > 1.8 * smooth_load)
    is_near = widened(impacts, _REST, dt)
    falls = _falls(motion, is_near, rests)
    grounded = impacts | falls
    for run in runs(moving_mean(motion.force[:, 2], 0.1, dt) < -0.7 * G, 1 / dt):
        grounded[run] |= np.median(share[run]) > _LOW  # no rotor pulls: it lies on its back
    # After a crash the velocity may be anything, so idle rotors are enough to tell of it.
    crashes = [run for run in runs(share < _LOW, 3 * _REST / dt) if is_near[run].any()]
    rests = [r for r in rests if not any(c.start <= r.start < c.stop for c in crashes)]
    for rest in rests + crashes:
        # On the ground the load is the weight. With no height to go by, more marks a take-off.
        is_pushed = motion.position is not None or smooth_load > 1.03 * np.median(load[rest])
        lifting = np.flatnonzero((share > 0.97) & is_pushed)
        before, after = lifting[lifting < rest.start], lifting[lifting >= rest.stop]
        start = rest.start if rest in crashes else before[-1] if len(before) else 0
        grounded[start : after[0] if len(after) else None] = True
    if landed := motion.log.series.get("landed"):
        grounded |= np.interp(motion.time, landed.time, landed.values[:, 0]) > 0.99

    grounded = widened(grounded, _MARGIN, dt)
    if motion.position is not None:
        height = motion.position[:, 2]
        for rest in rests:
            grounded |= np.abs(height - np.median(height[rest])) < clearance
    sound = motion.covered & ~grounded & ~doubted
    stretches = runs(sound, SHORTEST / dt)
    has_crashed = bool(stretches and falls[stretches[-1].stop :].any())
    if (failure := failure_row(motion, stretches, has_crashed)) is not None:
        motion.log.notes.append(f"left out a failure from {motion.time[failure]:.1f} s on")
        sound[failure:] = False
    return runs(sound, SHORTEST / dt)


def _falls(motion: Motion, near_impact: Booleans, rests: list[slice]) -> Booleans:
    """A fall into an impact or a rest began with some fault, which the model does not have."""
    falls = np.zeros(len(near_impact), bool)
    if motion.velocity is not None:
        sinking, is_near = -motion.velocity[:, 2], near_impact.copy()
        for rest in rests:
            is_near[max(rest.start - round(_LAST_FALL / motion.dt), 0) : rest.start] = True
        for run in runs(sinking > _SINKING):
            falls[run] = (is_near[run] & (sinking[run] > _CRASHING)).any()
    return falls


def _is_moving(motion: Motion) -> Booleans:
    """Where the rotors turn and the vehicle is not still."""
    dt, level = motion.dt, motion.commands.mean(axis=1)
    load = np.linalg.norm(moving_mean(motion.force, 0.1, dt), axis=1)
    moving: Booleans = np.abs(load / np.median(load).clip(1e-9) - 1) > 0.03
    for values, least in ((motion.rates, 0.05), (motion.velocity, 0.2)):
        if values is not None:
            moving |= np.linalg.norm(moving_mean(values, 0.1, dt), axis=1) > least
    moving &= motion.covered & (level > 0.05 * level.max())
    return moving


def _hover_command(motion: Motion) -> float:
    """Over a flight the thrust must average about the weight. 0 means that it never flew."""
    level: Floats = moving_mean(motion.commands.mean(axis=1), 1.0, motion.dt)
    moving = _is_moving(motion)
    if moving.sum() * motion.dt >= SHORTEST:
        return float(np.median(level[moving]))
    is_high = motion.position is not None and np.median(motion.position[:, 2]) > 0.3
    return float(np.median(level)) if is_high else 0.0
