"""Domain randomisation: vehicles and winds drawn at random, pushes, and noise on observations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quadc.batch import Candidates
from quadc.control import OBSERVATIONS
from quadc.learning.ranges import Range
from quadc.model import Model
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown
from quadc.vehicle import WEAKENED, Vehicle, columns_for, has_per_rotor, present_value
from quadc.world import World

_OF_THE_AIR = {
    *("drag_linear", "drag_quadratic", "rotor_drag", "translational_lift", "flapping"),
    "zero_thrust_advance_ratio",
}
# A factor on a coefficient goes to whichever of these the vehicle has in its place.
_CURVES = {
    "thrust_coefficient": ("thrust_curve", "pulse_thrust"),
    "torque_coefficient": ("torque_curve", "pulse_torque"),
}
_TRIALS, _LEAST_YIELD = 512, 0.02  # of draws that can hover


@dataclass(frozen=True)
class Push:
    """Kicks of up to so many m/s and rad/s on each axis, on average `every` so many seconds."""

    velocity: float
    body_rates: float
    every: float


@dataclass(frozen=True)
class _Key:
    """A range, with the key of the file that it changes, and the value that it starts from."""

    range: Range
    key: str
    nominal: Floats
    is_per_rotor: bool
    drawn: tuple[int, ...]  # the shape of one vehicle's random numbers


def feels_the_air(vehicle: Vehicle) -> bool:
    owners = vehicle, *vehicle.rotors
    return any(np.any(getattr(owner, key, 0)) for owner in owners for key in _OF_THE_AIR)


class Randomizer:
    """`ranges` is the environments' `randomize`. `push` is None and `noise` empty unless given.

    A vehicle whose `thrust_coefficient` is drawn keeps its rotors' top speeds, so that its
    `max_thrust` changes in proportion, unless that is drawn too.
    """

    def __init__(
        self, vehicle: Vehicle, ranges: Mapping[str, Any] | None, world: World | None = None
    ) -> None:
        if not isinstance(ranges, Mapping | None):
            example = "{'mass': (0.8, 1.2)}"
            raise InputError(f"randomize must be a dict such as {example}, got {shown(ranges)}")
        given = dict(ranges or {})
        self._vehicle, self._model = vehicle, Model(vehicle, world=world)
        self.push = _checked_push(given.pop("push")) if "push" in given else None
        self.noise = _checked_noise(given.pop("noise", {}))
        self._wind = _checked_wind(given.pop("wind")) if "wind" in given else None
        self._keys = {key: self._fitted(key, Range.checked(key, x)) for key, x in given.items()}
        for key, fitted in self._keys.items():
            if fitted.key != key and fitted.key in self._keys:
                raise InputError(f"{fitted.range.name} scales {fitted.key}, which is drawn too")
        if self._wind is not None and not (feels_the_air(vehicle) or given.keys() & _OF_THE_AIR):
            raise InputError(
                f"randomize['wind'] would do nothing, since {vehicle.name} has no drag. Give it "
                "some, or draw drag_linear too."
            )
        self._yield = self._measured_yield() if self._keys else 1.0

    @property
    def varies_vehicle(self) -> bool:
        return bool(self._keys)

    def draw(self, rng: np.random.Generator, count: int) -> dict[str, Floats]:
        """Values for `Batch.set_parameters`, of `count` vehicles that can all hover.

        If the wind is drawn, "wind" has each one's for `Batch.set_wind`, with the world's in it.
        """
        count = arguments.whole_number("count", count, 1, 10**8)
        parts, left = [], count if self._keys else 0
        while left > 0:
            values = self.propose(rng, left)
            good = np.flatnonzero(Candidates(self._model, values, False).can_hover)[:left]
            parts.append({key: x[good] for key, x in values.items()})
            left -= len(good)
        drawn = {key: np.concatenate([x[key] for x in parts]) for key in parts[0]} if parts else {}
        winds = self.winds(rng, count)
        return drawn if winds is None else drawn | {"wind": winds}

    def propose(self, rng: np.random.Generator, wanted: int) -> dict[str, Floats]:
        """The keys of so many vehicles that `wanted` of them can probably hover."""
        count = int(wanted / self._yield + 4 * np.sqrt(wanted * (1 - self._yield)) / self._yield)
        return self._values({key: rng.random((count, *x.drawn)) for key, x in self._keys.items()})

    def winds(self, rng: np.random.Generator, count: int) -> Floats | None:
        """(count, 3) in m/s, or None if the wind is not drawn."""
        if self._wind is None:
            return None
        return self._wind.at(rng.random((count, 3))) + self._model.options.world.wind

    def samples(self) -> dict[str, Floats]:
        """Proposals that stand for all: every key at its low end, at its high end, and a spread."""
        rng = np.random.default_rng(0)
        shares = {key: rng.random((_TRIALS, *x.drawn)) for key, x in self._keys.items()}
        for each in shares.values():
            each[0], each[1] = 0, 1
        return self._values(shares)

    def _measured_yield(self) -> float:
        try:
            share = float(Candidates(self._model, self.samples(), False).can_hover.mean())
        except InputError as error:
            reason = str(error).removeprefix(f"override for {self._vehicle.name}: ")
            raise InputError(f"randomize reaches a vehicle that cannot be: {reason}") from None
        if share < _LEAST_YIELD:
            raise InputError(
                f"only {100 * share:.1f} % of the vehicles that randomize draws from "
                f"{self._vehicle.name} can exist and hover. Narrow the range of "
                f"{' or '.join(self._keys)}."
            )
        return share

    def _fitted(self, key: str, given: Range) -> _Key:
        vehicle = self._vehicle
        try:
            columns_for(key, len(vehicle.rotors))
        except InputError as error:
            raise InputError(f"randomize: {error}") from None
        if key in ("gravity", "ground_z") and getattr(self._model.options.world, key) is not None:
            raise InputError(f"{given.name} would do nothing, since the world sets {key}")
        if key == "battery_cells":
            raise InputError(f"{given.name}: cells come in whole numbers. Draw nominal_voltage.")
        for name in (key, *(() if given.adds else _CURVES.get(key, ()))):
            nominal, is_per_rotor = self._nominal(name, given.each or given.low.ndim > 0)
            if nominal is not None:
                break
        else:
            raise InputError(f"{given.name}: {vehicle.name} has no {key} to start from")
        if not given.adds and not nominal.any():
            raise InputError(
                f"{given.name} would do nothing, since {vehicle.name}'s {key} is 0. "
                "Give it as {'add': (low, high)}."
            )
        if name != key:  # a curve's terms share a factor
            drawn = (*given.shape_of_draw(nominal.shape[:-1]), 1)
            given = replace(given, low=given.low[..., None], high=given.high[..., None])
        elif key == "inertia" and nominal.ndim == 2:
            drawn = given.shape_of_draw((3,))
        else:
            drawn = given.shape_of_draw(nominal.shape)
        return _Key(given, name, nominal, is_per_rotor, drawn)

    def _nominal(self, key: str, by_rotor: bool) -> tuple[Floats | None, bool]:
        """The key's value, before any coaxial loss, and whether its first axis is the rotors."""
        vehicle = self._vehicle
        columns = columns_for(key, len(vehicle.rotors))
        shared = None if columns[0].is_per_rotor else present_value(vehicle, columns[0])
        if not columns[-1].is_per_rotor:
            return shared, False
        if shared is None or has_per_rotor(vehicle, key):
            each = present_value(vehicle, columns[-1])
            if each is not None and key in WEAKENED:
                each = (each.T / self._coaxial_shares(np.array([vehicle.coaxial_efficiency]))[0]).T
            return each, True
        return (np.array([shared] * len(vehicle.rotors)), True) if by_rotor else (shared, False)

    def _values(self, shares: Mapping[str, Floats]) -> dict[str, Floats]:
        values, by_rotor = {}, set()
        for key, fitted in self._keys.items():
            change, nominal = fitted.range.at(shares[key]), fitted.nominal
            if key == "inertia" and nominal.ndim == 2:
                change = _for_tensor(change, fitted.range.adds)
            values[fitted.key] = nominal + change if fitted.range.adds else nominal * change
            by_rotor |= {fitted.key} if fitted.is_per_rotor else set()
            if key == "thrust_coefficient" and "max_thrust" not in self._keys:
                most, is_per_rotor = self._nominal("max_thrust", fitted.is_per_rotor)
                assert most is not None  # every rotor has one
                factor = values[key] / nominal if fitted.key == key else change[..., 0]
                values["max_thrust"] = most * (
                    factor.reshape(len(factor), -1) if is_per_rotor else factor
                )
                by_rotor |= {"max_thrust"} if is_per_rotor else set()
        is_coaxial = self._vehicle.coaxial_efficiency != 1 or "coaxial_efficiency" in values
        if is_coaxial and by_rotor & set(WEAKENED):
            self._spell_out_coaxial_loss(values, by_rotor)
        return values

    def _spell_out_coaxial_loss(self, values: dict[str, Floats], by_rotor: set[str]) -> None:
        """A batch takes a thrust for each rotor only as what that rotor really has."""
        count, rotors = len(next(iter(values.values()))), len(self._vehicle.rotors)
        usual = np.full(count, self._vehicle.coaxial_efficiency)
        shares = self._coaxial_shares(values.get("coaxial_efficiency", usual))
        for key in WEAKENED:
            if key in values:
                each = values[key] if key in by_rotor else values[key][:, None].repeat(rotors, 1)
            elif (nominal := self._nominal(key, True)[0]) is not None:
                each = nominal[None]
            else:
                continue
            values[key] = (each.T * shares.T).T
        values["coaxial_efficiency"] = np.ones(count)

    def _coaxial_shares(self, efficiency: Floats) -> Floats:
        """(vehicles, rotors). The lower rotors come after the first four."""
        return np.where(np.arange(len(self._vehicle.rotors)) < 4, 1.0, efficiency[:, None])


def _for_tensor(change: Floats, adds: bool) -> Floats:
    """What changes the three moments so, and keeps the tensor symmetric."""
    if adds:
        return change[:, None] * np.eye(3)
    return np.sqrt(change[:, None] * change[:, :, None])


def _checked_wind(given: Any) -> Range:
    wind = Range.checked("wind", given if isinstance(given, Mapping) else {"factor": (1, 1)})
    if not wind.adds:
        raise InputError(
            f"randomize['wind'] must be {{'add': (low, high)}} in m/s, got {shown(given)}"
        )
    wind.shape_of_draw((3,))
    return wind


def _sizes(name: str, given: Any, known: tuple[str, ...], example: str) -> dict[str, float]:
    if not isinstance(given, Mapping):
        raise InputError(f"{name} must be a dict such as {example}, got {shown(given)}")
    sizes = {}
    for key, value in given.items():
        arguments.choice(f"key of {name}", key, known)
        sizes[key] = arguments.number(f"{name}[{key!r}]", value)
        if sizes[key] < 0:
            raise InputError(f"{name}[{key!r}] must be at least 0, got {sizes[key]:g}")
    return sizes


def _checked_push(given: Any) -> Push:
    name, example = "randomize['push']", "{'velocity': 0.5, 'body_rates': 1.0, 'every': 2.0}"
    sizes = _sizes(name, given, ("velocity", "body_rates", "every"), example)
    if not sizes.get("every") or len(sizes) < 2:
        raise InputError(f"{name} needs a size, and 'every' above 0 s, as in {example}")
    return Push(sizes.get("velocity", 0.0), sizes.get("body_rates", 0.0), sizes["every"])


def _checked_noise(given: Any) -> dict[str, float]:
    return _sizes("randomize['noise']", given, tuple(OBSERVATIONS), "{'position': 0.002}")
