"""quadc's own traces as logs. A sensor's readings are put back at the times that they describe."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict

from quadc.files.csv_table import Sheet
from quadc.files.document import Document
from quadc.files.schema import ABSENT, Positive, Schema, Text, validate
from quadc.logs.log import Log, Series
from quadc.logs.tables import rows_of
from quadc.simulation import Output, find_plugin
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.trace import About, recorded_about, signals_in, signals_of, values_of

_KINDS = {"cmd/throttle": "throttle", "cmd/rotor_speeds": "speed"}
# The first signal that a trace has is taken.
_SOURCES = {
    "gyro": ("imu/gyro", "body_rates"),
    "accel": ("imu/accel", "specific_force"),
    "position": ("position", "mocap/position", "estimate/position", "gps/position"),
    "velocity": ("velocity", "gps/velocity", "estimate/velocity"),
    "attitude": ("attitude", "mocap/attitude", "estimate/attitude", "imu/attitude"),
    "voltage": ("voltage", "battery/voltage"),
    "rotor_speeds": ("encoder/speed", "rotor_speeds"),
    "wind": ("wind",),
}
_SENSORS = ("imu", "mocap", "gps", "battery", "encoder")
_WIDTHS = {"attitude": 4, "voltage": 1}


def read_csv_trace(path: Path) -> Log:
    """More forgiving than `load_trace`: the rows may be cut off, repeated or out of order."""
    about: About = {"signals": {}}
    sheet, notes = Sheet(path), []
    try:
        about = recorded_about(path)
    except InputError:
        notes.append("has damaged '#about' lines, so its sensors are taken to have their defaults")
    found = signals_in(sheet, signals_of(about))
    lines, table, cut = rows_of(sheet)
    signals = {name.lower(): values for name, values in values_of(sheet, found, [table]).items()}
    log = log_of_trace(str(path), signals, about, lines)
    log.notes[:0] = notes + cut
    return log


def log_of_trace(
    source: str,
    signals: Mapping[str, Floats],
    about: Mapping[str, Any],
    lines: Floats | None = None,
) -> Log:
    """`about` may be empty, and the sensors then have their default settings."""
    scenario = about.get("scenario") or {}
    if len(about.get("vehicles", ())) > 1:
        raise InputError(f"{source}: is a trace of several vehicles. Record one at a time.")
    if scenario.get("fixed") is True or "stand/force" in signals:
        raise InputError(f"{source}: the vehicle is fixed to a stand, so this is no flight")
    command = next((name for name in _KINDS if name in signals), None)
    if command is None:
        raise InputError(f"{source}: has no commands. A trace needs {' or '.join(_KINDS)}.")

    time = np.ravel(signals["time"])
    steps = np.diff(time[np.isfinite(time)])
    spacing = abs(float(np.median(steps))) if len(steps) else 0.0
    clock = _Clock(
        Document(scenario, f"{source}: its scenario"), about.get("dt") or spacing, spacing
    )
    commands = _whole(source, command, signals[command].reshape(len(time), -1))
    series = {"commands": Series(time - clock.command_lead(), commands, lines)}
    for quantity, names in _SOURCES.items():
        if name := next((name for name in names if name in signals), None):
            values = _whole(source, name, signals[name].reshape(len(time), -1))
            width = commands.shape[1] if quantity == "rotor_speeds" else _WIDTHS.get(quantity, 3)
            if values.shape[1] != width:
                raise InputError(f"{source}: '{name}' needs {width} columns")
            series[quantity] = clock.as_sampled(name, Series(time, values, lines))
    if "wind" in series and not series["wind"].values.any():
        del series["wind"]
    notes = ["has a vehicle that changes in flight"] if scenario.get("changes") else []
    return Log(source, _KINDS[command], series, notes)


def _whole(source: str, name: str, values: Floats) -> Floats:
    """A trace has NaN for a column that was deleted, which would spoil each row of the others."""
    width, filled = values.shape[1], np.count_nonzero(~np.isnan(values).all(axis=0))
    if 0 < filled < width:
        raise InputError(f"{source}: '{name}' needs {width} columns, and has numbers in {filled}")
    return values


class _Component(Schema):
    """What the clock needs of one. A trace's scenario is not checked when it is loaded."""

    model_config = ConfigDict(extra="allow")

    use: Text
    name: Text = ABSENT
    rate: Positive = ABSENT


class _Scenario(Schema):
    model_config = ConfigDict(extra="ignore")

    components: tuple[_Component, ...] = ()


class _Clock:
    """When a scenario's components ran. Steps are `dt` apart, and the trace's rows `spacing`."""

    def __init__(self, scenario: Document, dt: float, spacing: float) -> None:
        self._dt, self._spacing, self._source = dt, spacing, scenario.source
        components = validate(_Scenario, scenario).components
        self._components = {each.use: each for each in components if not each.name}

    def _period(self, use: str) -> float:
        rate = getattr(self._components.get(use), "rate", None) or find_plugin(use).rate
        return max(1 / rate, self._dt) if rate else self._dt

    def command_lead(self) -> float:
        """Where the recorder skipped commands, each that it kept stands for those around it."""
        periods = [self._dt]
        for use, each in self._components.items():
            if use == "controller/flight_stack" and "sensor/imu" in self._components:
                periods.append(self._period("sensor/imu"))
            elif use.startswith("controller/") and each.rate:
                periods.append(1 / each.rate)
        return max(self._spacing - max(periods), 0.0) / 2

    def as_sampled(self, name: str, rows: Series) -> Series:
        """Without the rows that only hold a reading, and without the sensor's lateness."""
        sensor, _, output = name.partition("/")
        if sensor not in _SENSORS:
            is_mean_ahead = name == "specific_force"
            return Series(rows.time + is_mean_ahead * self._dt / 2, rows.values, rows.lines)

        use = f"sensor/{sensor}"
        period, defaults = self._period(use), find_plugin(use).settings()[output]["default"]
        keys = getattr(self._components.get(use), output, defaults)
        settings = validate(Output, Document(keys, f"{self._source}: {name}"))
        turns = np.floor(rows.time / period + 1e-6)
        taken, interval = rows.time, np.full(len(turns), period)
        if use in self._components:  # each turn was on the first step at or after its time
            before, due = (
                np.ceil(t * period / self._dt - 1e-5) * self._dt for t in (turns - 1, turns)
            )
            taken, interval = np.minimum(due, rows.time), due - before
        # A mean of n steps is (n - 1) / 2 steps old.
        described = taken - settings.lateness() + min(settings.average or 0.0, self._dt) / 2
        if name == "imu/accel":  # a mean over the steps before
            described -= (interval if settings.average is None else self._dt) / 2
        fresh = np.diff(turns, prepend=np.nan) != 0
        if period <= self._spacing * 1.001:
            fresh[:] = True
        lines = None if rows.lines is None else rows.lines[fresh]
        return Series(described[fresh], rows.values[fresh], lines)
