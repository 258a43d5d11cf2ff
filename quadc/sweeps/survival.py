"""How a flight with a fault is flown to its end, and judged."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from quadc.control import STATES
from quadc.simulation import Flight
from quadc.support.arguments import Floats

# Each column, and its unit.
MEASURES = {"impact_speed": "m/s", "strayed": "m", "time_to_notice": "s"}
VERDICTS = ("survived", "strayed", "still in the air", "hard landing", "motors stopped", "crashed")

HARD_LANDING, FAR, OVERTIME = 2.0, 10.0, 600.0  # m/s, m and s

_TO_REACT = 15.0  # s
_COMING_DOWN = [STATES.index(name) for name in ("land", "failsafe", "return_home")]
_MOTORS_OFF = [STATES.index(name) for name in ("disarmed", "emergency_stop")]
_POSITION_SOURCES = ("gps", "mocap", "position")


def is_undecided(flight: Flight, time: float) -> bool:
    """Whether a flight with a fault at this time must go on, to show what comes of it."""
    signals = flight.parts.signals
    is_running = "stack/state" in signals and signals["stack/state"] not in _MOTORS_OFF
    return is_coming_down(flight) or (
        is_running and not flight.divergence and signals["time"] < time + _TO_REACT
    )


def is_coming_down(flight: Flight) -> bool:
    """Whether a flight stack is still landing, or its vehicle falling."""
    signals = flight.parts.signals
    if flight.divergence or "stack/state" not in signals:
        return False
    is_falling = signals["stack/state"] in _MOTORS_OFF and signals["velocity"][2] < -0.1
    return is_falling or signals["stack/state"] in _COMING_DOWN


def judged(
    flight: Flight, signals: Mapping[str, Floats], time: float, unharmed: Floats | None
) -> tuple[str, dict[str, float]]:
    """The verdict and the measures.

    `time` is the fault's. A vehicle with no setpoint strays from `unharmed`, its usual path.
    """
    vehicle, events = flight.scenario.members[0].model.vehicle, flight.parts.journal.events()
    times, climb = signals["time"], signals["velocity"][:, 2]
    after = times >= time

    # Only contact can check a descent faster than twice the full thrust does.
    hardest = 2 * sum(rotor.max_thrust for rotor in vehicle.rotors) / vehicle.mass
    is_contact = after[:-1] & (np.diff(climb) > hardest * np.diff(times))
    measures = {"impact_speed": float(-climb[:-1][is_contact].min(initial=0.0)) + 0.0}

    state = signals.get("stack/state")
    is_off = np.zeros(len(times), bool) if state is None else np.isin(state, _MOTORS_OFF)
    wanted = signals["setpoint/position"] if unharmed is None else unharmed
    count = min(len(wanted), len(times))
    gaps = np.linalg.norm(signals["position"][:count] - wanted[:count], axis=1)
    measures["strayed"] = float(gaps[(after & ~is_off)[:count]].max(initial=0.0))

    noticed = [e for e in events if e.kind in ("health", "failsafe") and e.time >= time]
    if noticed:
        measures["time_to_notice"] = round(noticed[0].time - time, 9)
    is_blind = any(e.kind == "failsafe" and e.cause in _POSITION_SOURCES for e in noticed)
    is_bad = {
        "motors stopped": (is_off & after & (climb < -1)).any(),
        "crashed": flight.divergence or any(event.kind == "crash" for event in events),
        "hard landing": measures["impact_speed"] >= HARD_LANDING,
        "still in the air": is_coming_down(flight),
        "strayed": measures["strayed"] > FAR and not is_blind,
    }
    return next((word for word, bad in is_bad.items() if bad), "survived"), measures


def takeover_in(flight: Flight) -> dict[str, Any]:
    """Why and when the cascade first took over from the law, if it did."""
    for event in flight.parts.journal.events():
        if event.kind == "failsafe" and event.cause.startswith("law_"):
            return {"takeover": event.cause, "takeover_time": round(event.time, 9)}
    return {}


def takeover_sentences(rows: Sequence[Mapping[str, Any]], unharmed: Sequence[float]) -> list[str]:
    """How many of a sweep's flights the cascade finished in the law's place. `unharmed` has the
    times at which it took over in flights with no fault."""
    if not (taken := [row for row in rows if row.get("takeover")]):
        return []
    causes = Counter(row["takeover"] for row in taken).most_common()
    sentences = [
        f"The cascade took over from the law in {len(taken):,} of {len(rows):,} flights "
        f"({', '.join(f'{count:,} {cause}' for cause, count in causes)})."
    ]
    if "verdict" in rows[0]:
        own = sum(row["verdict"] == "survived" and not row["takeover"] for row in rows)
        sentences.append(f"{own:,} survived with no takeover.")
    if unharmed:
        sentences.append(
            f"It takes over even with no fault, at {min(unharmed):g} s, so later faults test "
            "the cascade and not the law."
        )
    return sentences
