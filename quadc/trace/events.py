"""What happened in a flight, such as an exit from the envelope or a crash, and how it ended."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from quadc.binding._native import CRASHES, Format, rollout_bits
from quadc.binding.fields import STATE_FIELDS
from quadc.support.arguments import Floats

if TYPE_CHECKING:  # so that reading a trace loads no schema
    from quadc.vehicle import Vehicle

# The bits of `core/components/envelope.h`.
FAST_AIR, FAST_TURN, SLOW_ROTOR, FAST_ROTOR, RATES_CLAMPED, STATE_KEPT = (1 << i for i in range(6))
CRASH_SHIFT, _SLOW_ROTOR_SHIFT, _FAST_ROTOR_SHIFT = 6, 8, 12
_BATTERY_EMPTY, _POSITION_STALLED, INSTABILITY_PASSED = (1 << i for i in (16, 17, 18))

CRASH_WORDS = {
    "impact": "hit something faster than its crash_speed",
    "inverted": "landed upside down",
    "water": "touched water",
}


@dataclass(frozen=True)
class Event:
    """Something that happened. `vehicle` is an id, or empty.

    `kind` is "envelope", "crash", "battery", "stall", "change", "fault", "guard", "divergence",
    "stop" or "note"; or, from a flight stack, "stack", "refusal", "health" or "failsafe".
    """

    time: float
    kind: str
    cause: str
    detail: str
    vehicle: str = ""

    def __str__(self) -> str:
        return f"{self.time:g} s: {self.vehicle + ': ' if self.vehicle else ''}{self.detail}"


def envelope_limits(vehicle: Vehicle) -> Floats:
    """The vehicle's envelope, as the core takes it."""
    envelope = vehicle.envelope
    speeds = np.outer(vehicle.max_speed, envelope.rotor_speed)
    return np.array(
        [envelope.airspeed, envelope.body_rate, vehicle.battery_capacity, *speeds.ravel()]
    )


def bits_before(velocity: Floats, body_rates: Floats, rotor_speeds: Floats) -> int:
    """A vehicle that starts at rest has not left its envelope by that."""
    return 0 if velocity.any() or body_rates.any() or rotor_speeds.any() else SLOW_ROTOR


def onsets(time: float, before: int, bits: int, vehicle: Vehicle, id: str = "") -> Iterator[Event]:
    """The events that `bits` shows and `before` did not."""
    envelope, (low, high) = vehicle.envelope, vehicle.envelope.rotor_speed
    slow, fast = bits >> _SLOW_ROTOR_SHIFT & 15, bits >> _FAST_ROTOR_SHIFT & 15
    exits = (
        (FAST_AIR, "airspeed", f"airspeed is above {envelope.airspeed:g} m/s"),
        (FAST_TURN, "body_rate", f"body_rate is above {envelope.body_rate:g} rad/s"),
        (SLOW_ROTOR, "rotor_speed", f"rotor {slow} is below {100 * low:g} % of its top speed"),
        (FAST_ROTOR, "rotor_speed", f"rotor {fast} is above {100 * high:g} % of its top speed"),
    )
    for bit, cause, detail in exits:
        if bits & ~before & bit:
            yield Event(time, "envelope", cause, detail, id)
    if crash := CRASHES[(bits & ~before) >> CRASH_SHIFT & 3]:
        yield Event(time, "crash", crash, f"crashed: {CRASH_WORDS[crash]}", id)
    if bits & ~before & _BATTERY_EMPTY:
        capacity = vehicle.battery_capacity
        detail = f"the battery is empty: its battery_capacity of {capacity:,.0f} J is used"
        yield Event(time, "battery", "empty", detail, id)
    if bits & ~before & _POSITION_STALLED:
        detail = "the position stalls or jumps: it is rounded 1 cm from where the velocity leads"
        yield Event(time, "stall", "position", detail, id)


def blow_up(before: Floats, after: Floats, dt: float, form: Format) -> tuple[str, str]:
    """Why the step between these state vectors diverged: the event's cause, and words."""
    spoilt = [name for name, value in zip(form.names, after, strict=True) if not np.isfinite(value)]
    velocity, rates = form.fields["velocity"], form.fields["body_rates"]
    with np.errstate(over="ignore"):
        speed, rate, final_rate = map(
            np.hypot.reduce, (before[velocity], before[rates], after[rates])
        )
    if spoilt:
        others = f" and {len(spoilt) - 1} more values" if len(spoilt) > 1 else ""
        return "I4", (
            f"{spoilt[0]}{others} overflowed {form.engine.scalar} (I4), in a step that began at "
            f"{speed:.3g} m/s and {rate:.3g} rad/s"
        )
    if (fastest := max(rate, final_rate)) * dt > 1:  # contact may have stopped the turning
        words = f"the body rates reached {fastest:.4g} rad/s, too fast for dt = {dt:g} s"
        return "body_rates", words
    return "drag", f"at this airspeed, drag_quadratic makes a step of {dt:g} s unstable"


def outcome_of(kinds: Container[str]) -> str:
    """How a flight ended that was not stopped, from the kinds of its events."""
    return "diverged" if "divergence" in kinds else "crashed" if "crash" in kinds else "finished"


def flight_events(
    signals: Mapping[str, Floats],
    crashes: Floats,
    dt: float,
    vehicle: Vehicle,
    wind: Sequence[float],
    form: Format,
) -> Iterator[Event]:
    """Of a rollout, up to any divergence. `crashes` holds the core's code at each sample."""
    time = signals["time"]
    vectors = np.column_stack([signals[field.name] for field in STATE_FIELDS])
    winds = np.broadcast_to(signals.get("wind", np.array(wind)), (len(time), 3))
    is_sound = np.isfinite(vectors).all(axis=1) & (crashes < len(CRASHES))
    count = len(time) if is_sound.all() else int(np.argmin(is_sound))
    winds = np.ascontiguousarray(winds[:count])
    bits = rollout_bits(envelope_limits(vehicle), dt, vectors[:count], winds)
    bits |= crashes[:count].astype(np.int64) << CRASH_SHIFT
    first = bits_before(*(signals[name][0] for name in ("velocity", "body_rates", "rotor_speeds")))
    before = np.append(first, bits)[:-1]
    for row in np.flatnonzero(bits != before):
        yield from onsets(float(time[row]), int(before[row]), int(bits[row]), vehicle)
    if count < len(time):
        last = max(count - 1, 0)
        cause, detail = blow_up(vectors[last], vectors[count], dt, form)
        detail = detail if count else "it began in a state that had already diverged"
        yield Event(float(time[last]), "divergence", cause, f"diverged: {detail}")
