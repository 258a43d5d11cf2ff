"""What a replay reads in a trace's scenario. That is checked only when it is flown, so here it may
hold anything."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from quadc.files.document import Document
from quadc.support.arguments import Floats
from quadc.trace import Trace
from quadc.vehicle import Vehicle

Keys = dict[str, Any]


def listed(owner: Mapping[str, Any], key: str) -> list[Keys]:
    items = owner.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def members(trace: Trace) -> list[Keys]:
    """Each vehicle's keys."""
    scenario = trace.about["scenario"] or {}
    return listed(scenario, "vehicles") or [scenario]


def stack_types(trace: Trace) -> Iterator[str]:
    """The number type that each flight stack ran in."""
    choice = (trace.about["scenario"] or {}).get("controller")
    for member in members(trace):
        for component in listed(member, "components"):
            if component.get("use") == "controller/flight_stack":
                own = component.get("scalar")
                if isinstance(own, dict):
                    own = ",".join(f"{part}={scalar}" for part, scalar in own.items())
                yield f"{own} firmware" if choice == "firmware" else str(choice or own)


def top_speeds(vehicle: Vehicle, member: Keys, time: Floats, where: str) -> Floats:
    """Each rotor's w_max: one row, or one a sample if the member's changes move it."""
    starts, speeds = [-np.inf], [vehicle.max_speed]
    for change in listed(member, "changes"):
        from quadc.simulation import overridden  # slow to import

        keys = {key: value for key, value in change.items() if key != "time"}
        vehicle = overridden(vehicle, keys, Document(keys, where))
        if isinstance(change.get("time"), int | float) and len(vehicle.rotors) == len(speeds[0]):
            starts.append(change["time"])
            speeds.append(vehicle.max_speed)
    if np.ptp(speeds, axis=0).any():
        return np.array(speeds)[np.searchsorted(starts, time * (1 + 1e-12), "right") - 1]
    return np.array(speeds[:1])
