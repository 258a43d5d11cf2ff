"""Repairs and notes what loggers get wrong: time stamps, empty cells, spikes and poses."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from quadc.logs.limits import LARGEST, LEAST_VOLTAGE, MAX_STEPS_BACK
from quadc.logs.log import Log, Series
from quadc.logs.poses import faults_in
from quadc.support.arguments import Booleans, Floats, Rows
from quadc.support.errors import InputError, counted

_FEWEST_SAMPLES = 20
_LONGEST_PERIOD = 0.15  # s, of the commands
_SHORTEST_PERIOD = 5e-5
_RESTART_PAUSE = 2.0  # s
_LATEST = 1e20  # s: Unix time in nanoseconds stays, so that its unit can be named
_LONGEST_SPAN = 1e10  # s: a clock may leap from 0 to Unix time
_SAME_TIME = 4e-6  # s: stamps further apart stay distinct over that span
_POSES = ("position", "velocity", "attitude")
_SLOW = ("landed", "voltage")  # logged seldom, or only when they change
# No smaller jump from the neighbouring samples is a spike, however smooth the rest is.
_LEAST_SPIKE = {
    "gyro": 0.5,
    "accel": 5.0,
    "position": 0.05,
    "velocity": 0.3,
    "attitude": 0.05,
    "voltage": 0.5,
    "rotor_speeds": 200.0,
}


class _Repairs:
    """Gathers the same repair of several quantities into one note. Times count from `start`."""

    def __init__(self, start: float = 0.0) -> None:
        self._start = start
        self._quantities: dict[str, list[str]] = defaultdict(list)
        self.quantity = ""

    def add(self, wording: str, thing: str, series: Series, rows: Rows) -> None:
        if len(rows):
            first = f"{series.time[rows[0]] - self._start:.3f} s"
            if series.lines is not None:
                first = f"line {series.lines[rows[0]]:.0f}"
            note = wording.format(counted(len(rows), thing))
            self._quantities[f"{note}, {'at' if len(rows) == 1 else 'from'} {first}"] += [
                self.quantity
            ]

    def notes(self, count: int) -> list[str]:
        return [
            note if len(names) == count else f"{note} ({', '.join(names)})"
            for note, names in self._quantities.items()
        ]


def cleaned(log: Log) -> Log:
    """A log whose values are finite, and whose times rise from 0 at the first command."""
    stamps = log.series["commands"].time
    repairs = _Repairs(float(next(iter(stamps[np.abs(stamps) < _LATEST]), 0)))
    series, spikes, bad_poses, notes = {}, {}, {}, list(log.notes)
    for name, given in log.series.items():
        repairs.quantity, fewest = name, 2 if name in _SLOW else _FEWEST_SAMPLES
        if name == "voltage" and not _is_a_supply(given.values):
            continue
        each = _without_holes(given, name, repairs)
        if len(each.time) >= fewest:
            each = _in_order(log, each, name, repairs)
        if len(each.time) >= fewest:
            if name not in _SLOW and len(gaps := each.gaps()):
                wording = f"skipped {{}} of up to {float(f'{np.diff(gaps).max():.2g}'):g} s"
                repairs.add(wording, "gap", each, np.searchsorted(each.time, gaps[:, 1]))
            each, spikes[name] = _without_spikes(log, each, name)
            if name in _POSES:
                bad, held = faults_in(each, _LEAST_SPIKE[name])
                bad_poses[name], each = (
                    _rows(each, np.flatnonzero(r)) for r in (bad, ~bad & ~held)
                )
        if len(each.time) >= fewest:
            series[name] = each
        elif name == "commands":
            raise log.error(f"has only {counted(len(each.time), 'usable row')} of commands")
        else:
            notes.append(f"has too few samples of {name} to use")

    start = series["commands"].time[0]
    for name, each in series.items():
        if (span := np.abs(each.time - start).max()) > _LONGEST_SPAN:
            raise log.error(f"a time stamp of {name} is {span:.3g} s from the first command's")
    series, spikes, bad_poses = (
        {name: Series(s.time - start, s.values, s.lines) for name, s in group.items()}
        for group in (series, spikes, bad_poses)
    )
    notes += repairs.notes(len(log.series))
    return replace(log, series=series, notes=notes, spikes=spikes, bad_poses=bad_poses)


def fault_notes(log: Log, matters: Callable[[Floats], Booleans]) -> list[str]:
    """For spikes and bad poses at the times that matter. A landing is full of harmless jolts."""
    repairs = _Repairs()
    for repairs.quantity, spikes in log.spikes.items():
        repairs.add("left out {}", "spike", spikes, np.flatnonzero(matters(spikes.time)))
    for repairs.quantity, bad in log.bad_poses.items():
        wording = "left out {} that had frozen or jumped"
        repairs.add(wording, "row", bad, np.flatnonzero(matters(bad.time)))
    return repairs.notes(len(log.series))


def _rows(series: Series, rows: Rows) -> Series:
    lines = None if series.lines is None else series.lines[rows]
    return Series(series.time[rows], series.values[rows], lines)


def _is_a_supply(volts: Floats) -> bool:
    """A board that measures none logs about 0."""
    return bool((volts > LEAST_VOLTAGE).sum() >= (volts <= LEAST_VOLTAGE).sum())


def _without_holes(series: Series, name: str, repairs: _Repairs) -> Series:
    whole = (np.abs(series.time) < _LATEST) & (np.abs(series.values) < LARGEST).all(axis=1)
    if name == "attitude":  # motion capture writes zeros when it loses sight
        whole &= (np.abs(series.values) > 1 / LARGEST).any(axis=1)
    if name == "voltage":
        whole &= series.values[:, 0] > LEAST_VOLTAGE
    if whole.mean() > 0.6:  # a slower sensor leaves most cells empty by design
        repairs.add("left out {} with no number", "row", series, np.flatnonzero(~whole))
    return _rows(series, np.flatnonzero(whole))


def _in_order(log: Log, series: Series, name: str, repairs: _Repairs) -> Series:
    steps = np.diff(series.time)
    if (steps < 0).mean() > 0.6:
        repairs.add("reversed {} that ran backwards", "row", series, np.arange(len(series.time)))
        series, steps = _rows(series, np.arange(len(series.time))[::-1]), -steps[::-1]
    repeats = steps == 0
    if not (steps > 0).any() or (repeats & np.diff(series.values, axis=0).any(axis=1)).mean() > 0.3:
        line = "" if series.lines is None else f":{series.lines[np.argmax(repeats) + 1]:.0f}"
        raise InputError(
            f"{log.source}{line}: {repeats.mean():.0%} of the time stamps of {name} repeat the "
            "one before. Were they saved with too few digits?"
        )
    period = float(np.median(steps[steps > 0]))

    # Rising times are their own running median, across a gap too.
    wild = np.abs(series.time - median_filter(series.time, 5, mode="nearest")) > 5 * period
    repairs.add("left out {} out of place", "time stamp", series, np.flatnonzero(wild))
    series = _rows(series, np.flatnonzero(~wild))

    series = _after_restarts(log, series, max(20 * period, 0.25), repairs)
    backward = np.flatnonzero(np.diff(series.time) < 0) + 1
    repairs.add("sorted {}", "backward time stamp", series, backward)
    series = _rows(series, np.argsort(series.time, kind="stable"))
    if name == "commands":
        _check_period(log, np.diff(np.unique(series.time)))
    is_new = np.diff(series.time, prepend=-np.inf) > _SAME_TIME
    repairs.add("left out {}", "repeated time stamp", series, np.flatnonzero(~is_new))
    return _rows(series, np.flatnonzero(is_new))


def _check_period(log: Log, steps: Floats) -> None:
    if len(steps) and not _SHORTEST_PERIOD <= (period := np.median(steps)) <= _LONGEST_PERIOD:
        unit = "milliseconds or microseconds, and not seconds" if period > 0.01 else "a longer unit"
        raise log.error(f"its commands are {period:.3g} s apart. Is the time in {unit}?")


def _after_restarts(log: Log, series: Series, long: float, repairs: _Repairs) -> Series:
    """After a long step back come copies of earlier rows, or the rows of a restarted clock."""
    time = series.time.copy()
    rows = np.flatnonzero(np.diff(time) < -long) + 1
    if len(rows) > MAX_STEPS_BACK:
        raise log.error(
            f"its clock goes back {len(rows):,} times, and the limit is {MAX_STEPS_BACK}. Is the "
            "time in the right column, and are the rows in order?"
        )
    restarts = []
    for row in rows:
        same = np.flatnonzero(time[:row] == time[row])
        if not (len(same) and np.array_equal(series.values[same[0]], series.values[row])) or (
            time[row] == time[0] and not _begins_again(series.values, int(row))
        ):
            time[row:] += time[:row].max() + _RESTART_PAUSE - time[row]
            restarts.append(row)
    repairs.add("went on after {} of the clock", "restart", series, np.array(restarts, int))
    return Series(time, series.values, series.lines)


def _begins_again(values: Floats, row: int) -> bool:
    """Two flights may start with the same row, but only a copy goes on the same."""
    count = min(row, len(values) - row)
    return bool(np.array_equal(values[:count], values[row : row + count]))


def _without_spikes(log: Log, series: Series, name: str) -> tuple[Series, Series]:
    """The rest, and the spikes: one or two samples far from the median of the five around them."""
    if name == "attitude":
        series = _continuous(log, series)
    if name not in _LEAST_SPIKE:
        return series, _rows(series, np.zeros(0, int))
    jumps = np.abs(series.values - median_filter(series.values, (5, 1), mode="mirror"))
    limits = np.maximum(10 * np.quantile(jumps, 0.97, axis=0), _LEAST_SPIKE[name])
    spikes = (jumps > limits).any(axis=1)
    kept, dropped = (_rows(series, np.flatnonzero(rows)) for rows in (~spikes, spikes))
    return _continuous(log, kept) if name == "attitude" else kept, dropped


def _continuous(log: Log, series: Series) -> Series:
    """Unit quaternions, each with the sign that is nearer to the one before."""
    lengths = np.linalg.norm(series.values, axis=1, keepdims=True)
    if abs((usual := np.median(lengths)) - 1) > 0.05:
        raise log.error(f"its attitude has the length {usual:.3g}, so it is not a unit quaternion")
    unit = series.values / lengths
    flips = np.cumsum((unit[1:] * unit[:-1]).sum(axis=1) < 0) % 2
    unit[1:] *= (1 - 2 * flips)[:, None]
    return Series(series.time, unit, series.lines)
