"""Vehicles whose keys are drawn at random."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from quadc.support import arguments
from quadc.support.errors import InputError, shown
from quadc.vehicle import Vehicle, given_keys, load_vehicle


class Variations:
    """`ranges` has, for some of the vehicle's keys, the least and the greatest factor."""

    def __init__(self, vehicle: Vehicle, ranges: Mapping[str, Any] | None) -> None:
        if not isinstance(ranges, Mapping | None):
            example = "{'mass': (0.8, 1.2)}"
            raise InputError(f"randomize must be a dict such as {example}, got {shown(ranges)}")
        self._vehicle, self._ranges = vehicle, {}
        keys = dict(given_keys(vehicle))
        if isinstance(keys["inertia"], str) and keys.get("frame", "flu") == "flu":
            keys["inertia"] = vehicle.inertia  # as it was estimated
        numbers = {key: value for key, value in keys.items() if _can_scale(key, value)}
        for key, ends in (ranges or {}).items():
            arguments.choice(f"key with a value to scale in {vehicle.name}", key, numbers)
            name = f"randomize[{key!r}]"
            low, high = arguments.array(name, ends, (2,), hint="the least and greatest factor")
            if not 0 <= low <= high:
                raise InputError(f"{name} must be two factors that rise from 0, got {shown(ends)}")
            if any(key in rotor for rotor in given_keys(vehicle).get("rotors") or ()):
                raise InputError(f"{name}: {vehicle.name}'s rotors each have their own {key}")
            self._ranges[key] = np.array(numbers[key], float), low, high

    def extremes(self) -> list[Vehicle]:
        return [self._scaled([each[end] for each in self._ranges.values()]) for end in (1, 2)]

    def __bool__(self) -> bool:
        return bool(self._ranges)

    def draw(self, rng: np.random.Generator, count: int) -> list[Vehicle]:
        _, low, high = zip(*self._ranges.values(), strict=True)
        return list(map(self._scaled, rng.uniform(low, high, (count, len(low)))))

    def _scaled(self, factors: Any) -> Vehicle:
        pairs = zip(self._ranges.items(), factors, strict=True)
        return load_vehicle(self._vehicle, **{key: (v[0] * k).tolist() for (key, v), k in pairs})


def _can_scale(key: str, value: Any) -> bool:
    given = np.array(None if key in ("format", "battery_cells", "ground_z", "rotors") else value)
    return given.dtype.kind in "fi" and bool(given.any())
