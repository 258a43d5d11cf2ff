"""The speeds, rates and commands that logs covered. A fit says nothing of what lies beyond."""

from typing import Any

import numpy as np

from quadc.identification.measurements.evidence import Evidence
from quadc.support.arguments import Floats
from quadc.vehicle import Vehicle

_TAIL = 0.001  # of the samples at each end, which are too few to count as covered


def envelope_of(evidence: Evidence, vehicle: Vehicle) -> dict[str, Any]:
    """In SI, with None for what no log shows. Rotor speeds are shares of the top speed."""
    airspeeds = [np.abs(s.log.airspeed) for s in evidence.stands if s.log.airspeed is not None]
    rates = []
    for flight in evidence.flights:
        motion = flight.motion
        if motion.velocity is not None:
            through_air = (
                flight.airspeeds() if flight.has_drag else flight.filtered(motion.velocity)
            )
            airspeeds.append(np.linalg.norm(through_air, axis=1))
        if motion.rates is not None:
            rates.append(np.linalg.norm(flight.filtered(motion.rates), axis=1))
    commands, voltages = evidence.commands()
    return {
        "airspeed": _range(airspeeds)[1] if airspeeds else None,
        "body_rate": _range(rates)[1] if rates else None,
        "rotor_speed": _range([evidence.rotor_speeds(vehicle) / vehicle.max_speed]),
        "throttle": _range([commands.clip(0, 1)]) if evidence.kind == "throttle" else None,
        "voltage": _range([voltages]) if np.isfinite(voltages).any() else None,
    }


def envelope_keys(envelope: dict[str, Any]) -> dict[str, Any]:
    """For a vehicle's file, rounded outwards to hundredths."""
    keys: dict[str, Any] = {
        name: max(float(np.ceil(100 * envelope[name])), 1) / 100
        for name in ("airspeed", "body_rate")
        if envelope[name] is not None
    }
    low, high = envelope["rotor_speed"]
    top = min(int(100 * high) + 1, 100)
    return keys | {"rotor_speed": [min(int(100 * low), top - 1) / 100, top / 100]}


def beyond(envelope: dict[str, Any], vehicle: Vehicle) -> list[str]:
    """A sentence for each way in which logs go well past the vehicle's own envelope."""
    return [
        f"the logs reach {what} of {envelope[name]:.3g} {unit}, beyond {vehicle.name}'s envelope "
        f"of {getattr(vehicle.envelope, name):g}"
        for name, what, unit in (
            ("airspeed", "an airspeed", "m/s"),
            ("body_rate", "a body rate", "rad/s"),
        )
        if (envelope[name] or 0) > 1.2 * getattr(vehicle.envelope, name)
    ]


def _range(parts: list[Floats]) -> list[float]:
    low, high = np.nanquantile(np.concatenate(parts), [_TAIL, 1 - _TAIL])
    return [float(low), float(high)]
