"""The faults that `quadc sweep --faults` tries on a scenario, and when."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quadc.simulation import FaultEntry, Flight, Scenario, flight_recording
from quadc.support.errors import InputError
from quadc.sweeps.survival import takeover_in
from quadc.vehicle import with_rotors

Keys = dict[str, Any]

MOMENTS = 5
LOW_BATTERY = "battery nearly empty"

_BRIEF, _BRIEF_FOR_AN_IMU = 2.0, 0.25  # s
_WEAK_ROTOR = 0.7
_CHARGE_LEFT = 0.2
_ALOFT = 0.3  # m above the start, for a vehicle that starts at rest

# Each sensor's outputs, with an offset in SI and a scale. Any other's first gets 1 and 1.5.
_ERRORS: dict[str, dict[str | None, tuple[Any, Any]]] = {
    "sensor/imu": {"gyro": ([0.1, -0.1, 0.1], 1.25), "accel": ([1, -1, 1], 1.2)},
    "sensor/barometer": {"height": (30, 0.5)},
    "sensor/magnetometer": {None: ([3e-5, 0, 0], [-1, -1, 1])},
    "sensor/gps": {"position": ([30, 0, 0], 1.1), "velocity": ([3, 0, 0], 0.5)},
    "sensor/mocap": {"position": ([3, 0, 0], 1.1)},
    "sensor/battery": {"charge": (-0.5, None), "voltage": (None, 0.8)},
}
_UNTRIED = ("sensor/camera", "sensor/laps")


@dataclass(frozen=True)
class Trial:
    """A fault at one moment. `keys` take the place of the scenario's.

    `usual_takeover` is when the cascade takes over from the law with no fault, if it does.
    """

    fault: str
    time: float
    keys: Keys
    usual_takeover: float | None = None


def trials_for(scenario: Scenario, keys: Keys) -> list[Trial]:
    """`keys` are the scenario's own. It is flown once as it is, to find when it is in the air."""
    with_rotors(scenario.members[0].model.vehicle, "the sweep of standard faults")
    steps = scenario.steps_in(scenario.file.duration)
    every = max(1, steps // 2000)
    flight = flight_recording(scenario, ["position", "energy_used"], every, "the sweep")
    flight.fly_to(steps)
    flight.parts.drain()
    if flight.outcome != "finished":
        raise InputError(
            f"{scenario.file.name} has {flight.outcome} with no fault, so faults would show nothing"
        )
    signals, member = flight.parts.recording.arrays(), scenario.members[0]
    height = signals["position"][:, 2]
    floor = height.min() if member.start.rotor_speeds.any() else height[0]
    aloft = np.flatnonzero(height > floor + _ALOFT)
    if member.start.rotor_speeds.any():
        aloft = np.arange(len(height) if height[-1] > floor or not len(aloft) else aloft[-1] + 1)
    if not len(aloft):
        raise InputError(f"{scenario.file.name} never takes off, so faults would show nothing")
    rows = aloft[((np.arange(MOMENTS) + 0.5) / MOMENTS * len(aloft)).astype(int)]
    times = [round(float(time), 2) for time in signals["time"][rows]]

    own = list(keys.get("faults", ()))
    trials = [
        Trial(name, time, {"faults": [*own, {"time": time, **fault}]})
        for name, fault in _faults(flight)
        for time in times
    ]
    used = signals["energy_used"] - signals["energy_used"][0]
    if used[-1] > 0:
        until_low = (1 - _CHARGE_LEFT) * member.model.vehicle.battery_capacity
        trials += [
            Trial(LOW_BATTERY, time, {"start": keys["start"] | {"energy_used": max(0.0, spent)}})
            for time, spent in zip(times, (until_low - used[rows]).tolist(), strict=True)
        ]
    takeover = takeover_in(flight).get("takeover_time")
    return [replace(trial, usual_takeover=takeover) for trial in trials]


def _faults(flight: Flight) -> Iterator[tuple[str, Keys]]:
    """Each with its name, and without its time."""

    def briefly_and_for_good(brief: float, **fault: Any) -> Iterator[tuple[str, Keys]]:
        for keys in (fault | {"duration": brief}, fault):
            given = {key: value for key, value in keys.items() if value is not None}
            yield str(FaultEntry.model_validate({"time": 0} | given)), given

    parts = flight.parts
    for builder in parts.builders:
        plugin, part = builder.component.plugin, builder.name
        if plugin.kind != "sensor" or plugin.name in _UNTRIED or not builder.outputs:
            continue
        if not all(name.startswith(f"{part}/") for name in builder.outputs):
            continue
        brief = _BRIEF_FOR_AN_IMU if plugin.name == "sensor/imu" else _BRIEF
        for kind in ("silent", "stuck"):
            yield from briefly_and_for_good(brief, part=part, kind=kind)
        for output, values in _ERRORS.get(plugin.name, {None: (1, 1.5)}).items():
            for kind, value in zip(("offset", "scale"), values, strict=True):
                if value is not None:
                    yield from briefly_and_for_good(
                        brief, part=part, kind=kind, value=value, output=output
                    )
    for rotor in range(parts.plants[0].rotors):
        for word, share in (("weak", _WEAK_ROTOR), ("dead", 0)):
            yield (
                f"rotor/{rotor} {word}",
                {"part": f"rotor/{rotor}", "kind": "scale", "value": share},
            )
    for name in parts.writers:
        if name.startswith("pilot/"):
            yield from briefly_and_for_good(_BRIEF, part=name, kind="silent")
