"""Which signals share a plot, and which plots a replay opens with."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np

from quadc import frames
from quadc.support.arguments import Floats
from quadc.viewer.flight import Flight
from quadc.viewer.labels import AXIS_COLOURS, colour, one_line

_OPENING = (
    *("rotor_speeds", "cmd/throttle", "cmd/pulses", "cmd/wrench", "stroke/frequency"),
    *("wrench/force", "position", "attitude", "velocity", "body_rates"),
    *("voltage", "imu/accel", "rangefinder/range"),
)
_ROUNDING = 1e-6  # a command this little above w_max, as a share of it, is w_max

Source = Callable[[], Floats]  # a signal's columns


class Line(NamedTuple):
    """`role` is "cmd" or "setpoint" (dashed), "estimate" (dotted), or empty.

    `limit` is the level to mark as w_max. Values are worked out only for a line that is drawn.
    """

    flight: int
    role: str
    component: str
    colour: str
    time: Floats
    source: Source
    column: int = 0
    limit: float | None = None

    @property
    def values(self) -> Floats:
        return self.source()[:, self.column]


@dataclass
class Plot:
    """A `close_up` shows only what is near 0, which is its lines' limit."""

    title: str
    unit: str
    shown: bool = False
    lines: list[Line] = field(default_factory=list)
    close_up: bool = False
    caption: str = ""


def plots_of(flights: Sequence[Flight]) -> list[Plot]:
    """Every signal is on one of them. The most telling come first."""
    by_name: dict[str, Plot] = {}
    for index, flight in enumerate(flights):
        for name, unit, components, source in _plotted_signals(flight):
            role, title = _role_and_plot(name)
            if (plot := by_name.get(title)) is None:
                plot = by_name[title] = Plot(one_line(title), one_line(unit, 20))
            tops = flight.top_speeds if title == "rotor_speeds" else None
            steady = tops[0] if tops is not None and len(tops) == 1 else None
            plot.lines += _lines(flights, index, role, components, source, steady)

    opening = [by_name.pop(name) for name in _OPENING if name in by_name]
    others = list(by_name.values())
    for plot in opening or others[:4]:
        plot.shown = True
    every = (_near_top_speed(flights), _distance_from_first(flights), *opening, *others)
    return [plot for plot in every if plot.lines]


def _plotted_signals(flight: Flight) -> Iterator[tuple[str, str, tuple[str, ...], Source]]:
    """Each one's name, unit, components and values."""
    for name, signal in flight.signals.items():
        if name.split("/")[-1] == "attitude" and len(signal.components) == 4:
            yield name, "deg", ("roll", "pitch", "yaw"), cache(partial(_degrees, signal.values))
            name += " quaternion"
        yield name, signal.unit, signal.components, signal.values.view


def _degrees(quaternions: Floats) -> Floats:
    """Roll, pitch and yaw. A quaternion that is zero or not finite has none."""
    sized = quaternions / np.abs(quaternions).max(axis=1, keepdims=True)
    unused = dict.fromkeys(("position", "velocity", "body_rates"), sized[:, :0])
    angles = np.degrees(frames.to_euler_state({"attitude": sized} | unused)).round(10)
    return np.where(np.isfinite(sized).all(axis=1, keepdims=True), angles, np.nan)


def _role_and_plot(name: str) -> tuple[str, str]:
    role, _, rest = name.partition("/")
    if rest and (role in ("setpoint", "estimate") or name == "cmd/rotor_speeds"):
        return role, rest
    return ("cmd" if role == "cmd" else ""), name


def _lines(
    flights: Sequence[Flight],
    index: int,
    role: str,
    components: tuple[str, ...],
    source: Source,
    limits: Floats | None,
) -> Iterator[Line]:
    """Colour tells flights apart if there are several, and otherwise components."""
    is_vector, time, shade = (
        len(components) == 3 and components[0] != "0",
        flights[index].time,
        colour(index),
    )
    for column, name in enumerate(_short_names(components)):
        if len(flights) == 1:
            shade = AXIS_COLOURS[column] if is_vector else colour(column)
        limit = float(limits[column]) if limits is not None and column < len(limits) else None
        yield Line(index, role, name, shade, time, source, column, limit)


@lru_cache
def _short_names(components: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(one_line(name, 20) for name in components)


def _near_top_speed(flights: Sequence[Flight]) -> Plot:
    """A command just past w_max would not show at the scale of the speeds themselves."""
    plot = Plot("rotor_speeds - w_max", "rad/s", shown=True, close_up=True)
    for index, flight in enumerate(flights):
        commands = flight.rotor_columns("cmd/rotor_speeds")
        if commands is None or (top := flight.top_speeds) is None:
            continue
        beyond = np.isfinite(commands) & (commands > top * (1 + _ROUNDING))
        if not beyond.any():
            continue
        for role, name in (("", "rotor_speeds"), ("cmd", "cmd/rotor_speeds")):
            if (values := flight.rotor_columns(name)) is not None:
                excess, names = (values - top).round(9), flight.signals[name].components
                plot.lines += _lines(
                    flights, index, role, names, excess.view, np.zeros_like(top[0])
                )
        if not plot.caption:
            rotors = np.flatnonzero(beyond.any(axis=0))
            plot.caption = (
                f"{one_line(flight.id) + ': ' if flight.id else ''}"
                f"Rotor{'s' * (len(rotors) > 1)} {', '.join(map(str, rotors))} commanded up to "
                f"{(commands - top)[beyond].max():.4g} rad/s above w_max, "
                f"first at {flight.time[beyond.any(axis=1).argmax()]:g} s."
            )
    return plot


def counterpart_of(flight: Flight, flights: Sequence[Flight]) -> Flight:
    """The same vehicle in the first trace, or else that trace's first."""
    return next((f for f in flights if f.trace == 0 and f.id == flight.id), flights[0])


def _distance_from_first(flights: Sequence[Flight]) -> Plot:
    plot = Plot("distance from the first trace", "m", shown=True)
    for index, flight in (each for each in enumerate(flights) if each[1].trace):
        # At the sparser one's times, since interpolating that one would invent a distance.
        sparse, dense = sorted((flight, counterpart_of(flight, flights)), key=_sample_rate)
        here, there = sparse.columns("position", 3), dense.columns("position", 3)
        if here is not None and there is not None:
            beside = [np.interp(sparse.time, dense.time, axis) for axis in there.T]
            distance = np.linalg.norm(here - np.transpose(beside), axis=1)
            shared = (dense.time[0] <= sparse.time) & (sparse.time <= dense.time[-1] * (1 + 1e-12))
            if shared.any():
                time, distance = sparse.time[shared], distance[shared]
                plot.lines.append(Line(index, "", "", colour(index), time, distance[:, None].view))
    return plot


def _sample_rate(flight: Flight) -> float:
    return float((len(flight.time) - 1) / (np.ptp(flight.time) or 1))


def scale_cap(values: Floats) -> float:
    """Larger values do not set a plot's scale: a blow-up would flatten all that came before it."""
    sizes = values[:0] if np.isfinite(values[-1]) else np.abs(values[np.isfinite(values)])
    usual = np.percentile(sizes, 80) if len(sizes) else 0.0
    return float(min(100 * usual or np.inf, 1e100))
