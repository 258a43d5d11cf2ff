"""A sweep's runs. Each is a scenario's keys, complete, so that a worker needs no file."""

import hashlib
import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quadc import arguments
from quadc.binding import _native
from quadc.errors import InputError, shown, suggestion
from quadc.files import limits
from quadc.simulation.scenario import keys_to_repeat, load_scenario
from quadc.simulation.schema import ScenarioFile
from quadc.sweeps.axes import drawn_axis, grid_axis
from quadc.vehicle import load_vehicle
from quadc.vehicle.schema import VehicleFile
from quadc.version import __version__

Keys = dict[str, Any]
KeyPath = tuple[str | int, ...]

_KEY = re.compile(r"[\w-]+(\.[\w-]+|\[[0-9]{1,9}\])*")
_UNVARIED = ("format", "name", "summary", "vehicles", "components")


@dataclass(frozen=True)
class Run:
    """`values` are what the table shows. `vehicle` has the keys that override the scenario's."""

    values: Keys
    scenario: Keys
    vehicle: Keys

    def digest(self, salt: str) -> str:
        text = json.dumps([salt, self.scenario, self.vehicle], sort_keys=True)
        return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


class Plan:
    """Every point of the grid, for every draw. `salt` changes with the code that runs use."""

    name: str
    salt: str
    size: int
    grid: dict[str, list[Any]]
    drawn: dict[str, list[Any]]
    _base: Keys
    _paths: dict[str, KeyPath]
    _samples: int
    _vehicles: dict[str, Keys]

    def __init__(
        self,
        source: str,
        *,
        vehicle: str | None = None,
        vary: Sequence[str] = (),
        draw: Sequence[str] = (),
        samples: int | None = None,
        seeds: int | None = None,
        scalars: Sequence[str] = (),
        seed: int | None = None,
    ) -> None:
        overrides = {"vehicle": vehicle, "seed": seed}
        scenario = load_scenario(source, {k: v for k, v in overrides.items() if v is not None})
        file, self.name = scenario.file, scenario.file.name
        if file.vehicles is not None or not file.duration:
            raise InputError(f"{self.name}: a sweep needs one vehicle, and a duration")
        changes = [change for change, _, _ in scenario.members[0].changes]
        self._base = keys_to_repeat(scenario, file.duration, [changes])
        self._base["components"].pop()  # the recorder, which each run chooses
        self._base["world"]["wind"] = scenario.world.wind
        if file.dt is None:
            del self._base["dt"]  # which then suits each run's vehicle
        self.salt = " ".join([__version__, *map(_function_digest, self._base["components"])])

        if samples is not None and not draw:
            raise InputError("--samples needs --draw")
        count = arguments.whole_number(
            "--samples", 100 if samples is None else samples, 1, limits.RUNS
        )
        drawn = [drawn_axis(text, count, file.seed) for text in draw]
        self.size = self._samples = count if drawn else 1
        grid = []
        for key, values in _grid_axes(vary, scalars, seeds, file.seed):
            self.size *= len(values)
            if self.size > limits.RUNS:
                raise InputError(
                    f"this is at least {self.size:,} runs, and a sweep may have {limits.RUNS:,}"
                )
            grid.append((key, values))
        if not grid and not drawn:
            raise InputError("nothing is varied: give --vary, --draw, --scalar or --seeds")

        self.drawn, self.grid = dict(drawn), dict(grid)
        self._paths = {key: self._path_of(key) for key in (*self.drawn, *self.grid)}
        paths = [self._paths[key] for key, _ in (*drawn, *grid)]
        if twice := [key for key, path in self._paths.items() if paths.count(path) > 1]:
            raise InputError(f"{twice[-1]:.100} is varied twice")
        self._vehicles = {name: _keys_of(name) for name in map(str, self.grid.get("vehicle", ()))}

    def _path_of(self, key: str) -> KeyPath:
        """A vehicle's key and a component's name stand for the way to them."""
        if not _KEY.fullmatch(key) or key.count(".") > limits.DEPTH:
            raise InputError(f"{shown(key)} is no key. Write one such as mass or world.wind[0].")
        first, *rest = (
            int(p) if re.fullmatch("[0-9]{1,9}", p) else p for p in re.findall(r"[\w-]+", key)
        )
        names = [c.get("name") or c["use"].partition("/")[2] for c in self._base["components"]]
        own = [name for name in ScenarioFile.model_fields if name not in _UNVARIED]
        if first in names and rest:
            return "components", names.index(first), *rest
        if first in own:
            return first, *rest
        if first in VehicleFile.model_fields and first not in _UNVARIED:
            return "vehicle", first, *rest
        known = [*own, *VehicleFile.model_fields, *(f"{name}.SETTING" for name in names)]
        raise InputError(f"cannot vary {shown(key)}. {suggestion(key, known)}")

    def runs(self) -> Iterator[Run]:
        for sample in range(self._samples):
            drawn = {key: values[sample] for key, values in self.drawn.items()}
            for point in itertools.product(*self.grid.values()):
                yield self._run(drawn | dict(zip(self.grid, point, strict=True)))

    def _run(self, values: Keys) -> Run:
        keys, overrides = deepcopy(self._base), dict[str, Any]()
        for key, value in sorted(values.items(), key=lambda item: len(self._paths[item[0]])):
            first, *rest = path = self._paths[key]
            if path == ("vehicle",):
                keys["vehicle"] = self._vehicles[str(value)]
            elif first == "vehicle":
                if len(rest) > 1 and rest[0] not in overrides:
                    overrides[str(rest[0])] = _spelled_out(keys["vehicle"], str(rest[0]))
                _put(overrides, rest, value, key)
            else:
                _put(keys, path, value, key)
        return Run(values, keys, overrides)


def _grid_axes(
    vary: Sequence[str], scalars: Sequence[str], seeds: int | None, first_seed: int
) -> Iterator[tuple[str, list[Any]]]:
    yield from map(grid_axis, vary)
    if scalars:
        known = [arguments.choice("scalar", name, _native.ENGINES) for name in scalars]
        yield "scalar", list(dict.fromkeys(known))
    if seeds is not None:
        count = arguments.whole_number("--seeds", seeds, 1, limits.RUNS)
        yield "seed", list(range(first_seed, first_seed + count))


def _keys_of(vehicle: str) -> Keys:
    return load_vehicle(vehicle)._file_keys()


def _spelled_out(vehicle: Keys, key: str) -> Any:
    """A copy of the key's value, or of its default, whose parts can be set."""
    default = VehicleFile.model_fields[key].get_default(call_default_factory=True)
    return json.loads(json.dumps(vehicle.get(key, default), default=lambda _: {}))


def _put(keys: Any, path: Sequence[Any], value: Any, name: str) -> None:
    first, *rest = path
    is_index = isinstance(first, int)
    fits: bool = type(keys) is (list if is_index else dict)
    if not fits or (is_index and first >= len(keys)):
        raise InputError(f"cannot vary {name:.100}: there is no such part. Vary the whole value.")
    if not rest:
        keys[first] = deepcopy(value)
        return
    part = keys[first] if is_index else keys.get(first, {})
    keys[first] = list(part) if isinstance(part, tuple) else part
    _put(keys[first], rest, value, name)


def _function_digest(component: Mapping[str, Any]) -> str:
    source = Path(str(component.get("function", "")).rpartition(":")[0])
    is_file = source.suffix == ".py" and source.is_file()
    return hashlib.blake2b(source.read_bytes(), digest_size=8).hexdigest() if is_file else ""
