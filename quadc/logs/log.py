"""What every reader gives."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from quadc.support.arguments import Floats
from quadc.support.errors import InputError

Progress = Callable[[str, int, int], None]  # what is being done, how much is done, and of how much


@dataclass(frozen=True)
class Series:
    """One quantity on its own clock. `values` has a row a sample, and `lines` the line of each."""

    time: Floats
    values: Floats
    lines: Floats | None = None

    @property
    def period(self) -> float:
        """The usual time between samples."""
        return float(np.median(np.diff(self.time)))

    def gaps(self) -> Floats:
        """The start and end of each pause that is too long to interpolate across."""
        before = np.flatnonzero(np.diff(self.time) > max(3.5 * self.period, 0.035))
        return np.column_stack([self.time[before], self.time[before + 1]])


@dataclass(frozen=True)
class Airframe:
    """The rotors as the autopilot was told of them, in the order of the commands.

    `hubs` has a row each, forward and left. They are in metres if `is_sized`, and otherwise give
    at most proportions. A spin is 1 for counter-clockwise, -1 for clockwise, and 0 if not known.
    """

    settings: str  # which of the log's settings say so
    hubs: Floats
    spins: Floats
    is_sized: bool = False


@dataclass
class Log:
    """A flight. Each command holds from its time stamp, and is of `kind` "throttle" or "speed".

    `series` has "commands", and any of "gyro", "accel", "position", "velocity", "attitude",
    "voltage", "rotor_speeds", "wind" and "landed". `notes` say what was repaired or assumed.
    Without `has_commands`, the measured rotor speeds stand in for them.
    """

    source: str
    kind: str
    series: dict[str, Series]
    notes: list[str] = field(default_factory=list)
    spikes: dict[str, Series] = field(default_factory=dict)  # taken out of `series`
    bad_poses: dict[str, Series] = field(default_factory=dict)  # likewise
    airframe: Airframe | None = None
    has_commands: bool = True

    def error(self, message: str) -> InputError:
        """An error that names this log."""
        return InputError(f"{self.source}: {message}")


@dataclass
class Sweep:
    """Steady readings from a thrust stand, as means over its rotors. One number a row.

    It has a throttle or a speed, and a thrust or an electrical power. The airspeed is axial.
    """

    source: str
    throttle: Floats | None
    thrust: Floats | None
    speed: Floats | None
    voltage: Floats | None
    airspeed: Floats | None = None
    power: Floats | None = None
    notes: list[str] = field(default_factory=list)
