"""Finds rotor speeds whose telemetry is silent, or whose columns are in another order."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from quadc.identification.measurements.filters import low_pass, widened
from quadc.identification.measurements.motion import Motion
from quadc.support.arguments import Rows

_MOST_SILENCE = 0.2  # of the time under power
_SLOW = 2.0  # Hz: below this a rotor follows its command
_LAGS = (0.0, 0.03, 0.06, 0.1)  # s, all shorter than what a log's start loses


def drop_silent_speeds(motion: Motion) -> None:
    """Takes what it cannot trust out of the motion, with a note."""
    log = motion.log
    speeds = motion.rotor_speeds if log.has_commands else motion.commands
    if speeds is None or speeds.shape[1] < 3:
        return
    level = np.median(motion.commands, axis=1)
    powered = motion.covered & (level > 0.5 * np.quantile(level, 0.9))
    if not powered.any():
        return
    is_silent = powered[:, None] & (speeds <= 0.01 * np.quantile(speeds[powered], 0.9))
    if log.has_commands:  # a rotor may be told to stop
        is_silent &= motion.commands > 0.5 * level[:, None]
    rows, rotor = is_silent.sum(axis=1) > 0, int(np.argmax(is_silent.sum(axis=0)))
    fault = f"rotor {rotor}'s speed reads 0 for {rows.sum() * motion.dt:.2g} s under power"
    if rows.sum() > _MOST_SILENCE * powered.sum():
        if not log.has_commands:
            raise log.error(f"{fault}. Check its telemetry, or give the commands.")
        motion.rotor_speeds = None
        log.notes.append(f"{fault}, so no rotor speed is used")
    elif rows.any():
        motion.covered &= ~widened(rows, 0.3, motion.dt)
        log.notes.append(f"{fault}, which was left out")


def check_speed_order(motion: Motion, rows: Rows) -> None:
    """Each rotor's departure from the mean should follow its own command's."""
    if motion.rotor_speeds is None:
        return
    sent, sensed = (
        low_pass(each - each.mean(axis=1, keepdims=True), motion.dt, _SLOW)
        for each in (motion.commands, motion.rotor_speeds)
    )
    sizes = np.outer(np.linalg.norm(sent[rows], axis=0), np.linalg.norm(sensed[rows], axis=0))
    shared = [sent[rows - round(lag / motion.dt)].T @ sensed[rows] for lag in _LAGS]
    misses = 1 - np.max(shared, axis=0) / np.maximum(sizes, 1e-300)
    own, order = linear_sum_assignment(misses)
    best, given = misses[own, order][own != order], misses[own, own][own != order]
    if best.size and best.max() < 0.15 and given.min() > max(4 * best.max(), 0.05):
        raise motion.log.error(
            "its rotor speeds follow the commands in another order. List their columns in the "
            f"order {', '.join(str(index + 1) for index in order)}."
        )
