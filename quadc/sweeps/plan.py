"""A sweep's runs. Each is a scenario's keys, complete, so that a worker needs no file."""

import hashlib
import itertools
import json
import multiprocessing
import os
import re
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from copy import deepcopy
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from quadc.compiler import ENGINES
from quadc.control import Policy, load_law, names_a_policy, names_code
from quadc.files import limits
from quadc.files.document import Document
from quadc.files.ownership import Inputs
from quadc.simulation import (
    Scenario,
    ScenarioFile,
    code_named_by,
    fingerprint,
    keys_to_repeat,
    load_scenario,
    overridden,
)
from quadc.support import arguments
from quadc.support.errors import InputError, shown, suggestion
from quadc.support.resources import PACKAGE
from quadc.support.version import __version__
from quadc.sweeps.axes import drawn_axis, grid_axis
from quadc.sweeps.standard_faults import Trial, trials_for
from quadc.vehicle import VehicleFile, file_keys, load_vehicle, vehicle_from

Keys = dict[str, Any]
KeyPath = tuple[str | int, ...]

_KEY = re.compile(r"[\w-]+(\.[\w-]+|\[[0-9]{1,9}\])*")
_OF_THE_LOGIN = re.compile(
    "_|(OLD)?PWD|SHLVL|DISPLAY|COLUMNS|LINES|WINDOWID|(SSH|XDG|DBUS|SLURM)_.*|(TERM|TMUX).*|.*_PID"
)
_UNVARIED = ("format", "name", "summary", "vehicles", "components")


@dataclass(frozen=True)
class Run:
    """`values` are what the table shows. `vehicle` has the keys that override the scenario's."""

    values: Keys
    scenario: Keys
    vehicle: Keys

    def loaded(self) -> Scenario:
        vehicle = vehicle_from(Document(self.scenario["vehicle"], "scenario"))
        if self.vehicle:
            vehicle = overridden(vehicle, self.vehicle, Document(self.vehicle, "scenario"))
        return load_scenario(self.scenario | {"vehicle": vehicle}, {})

    def digest(self, salt: str) -> str:
        text = json.dumps(
            [salt, self.scenario, self.vehicle, self.values.get("fault_time")], sort_keys=True
        )
        return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


class Plan:
    """Every point of the grid, for every draw, with every fault.

    `salt` changes with quadc, and with the surroundings of users' code.
    """

    name: str
    salt: str
    inputs: Inputs
    names_code: bool
    has_faults: bool
    size: int
    grid: dict[str, list[Any]]
    drawn: dict[str, list[Any]]
    _base: Keys
    _names: list[str]  # of the components
    _paths: dict[str, KeyPath]
    _samples: int
    _trials: list[list[Trial]]  # for each point
    _vehicles: dict[str, Keys]
    _policies: dict[str, Keys]

    def __init__(
        self,
        source: str,
        *,
        vehicle: str | None = None,
        law: str | None = None,
        vary: Sequence[str] = (),
        draw: Sequence[str] = (),
        samples: int | None = None,
        seeds: int | None = None,
        scalars: Sequence[str] = (),
        seed: int | None = None,
        faults: bool = False,
        run_code: bool = False,
    ) -> None:
        overrides = {"vehicle": vehicle, "seed": seed, "law": law}
        given = {key: value for key, value in overrides.items() if value is not None}
        scenario = load_scenario(source, given, run_code=run_code)
        file, self.name = scenario.file, scenario.file.name
        if file.vehicles is not None or not file.duration:
            raise InputError(f"{self.name}: a sweep needs one vehicle, and a duration")
        changes = [change for change, _, _ in scenario.members[0].changes]
        self._base = keys_to_repeat(scenario, file.duration, [changes])
        self._base["components"].pop()  # the recorder, which each run chooses
        self._base["world"]["wind"] = scenario.world.wind
        if file.dt is None:
            del self._base["dt"]  # which then suits each run's vehicle
        self._names = [
            one.settings.name or one.plugin.prefix or one.plugin.name.partition("/")[2]
            for one in scenario.members[0].components
        ]
        self.inputs = scenario.source.inputs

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
        if not grid and not drawn and not faults:
            raise InputError(
                "nothing is varied: give --vary, --draw, --scalar, --seeds or --faults"
            )

        self.drawn, self.grid = dict(drawn), dict(grid)
        self._paths = {key: self._path_of(key) for key in (*self.drawn, *self.grid)}
        paths = [self._paths[key] for key, _ in (*drawn, *grid)]
        if twice := [key for key, path in self._paths.items() if paths.count(path) > 1]:
            raise InputError(f"{twice[-1]:.100} is varied twice")
        laws = [name for key, values in grid if self._paths[key][-1] == "law" for name in values]
        self._policies = {
            name: law.stored()
            for name in laws
            if names_a_policy(name) and isinstance(law := load_law(name), Policy)
        }
        has_own_law = any(map(names_code, laws))
        varies_code = has_own_law or any(path[-1] in ("use", "function") for path in paths)
        self.names_code = scenario.names_code or varies_code
        self.salt = _salt(scenario) + str(Path.cwd()) * varies_code  # from which those names start
        self._vehicles = {name: _keys_of(name) for name in map(str, self.grid.get("vehicle", ()))}
        self.has_faults, self._trials = faults, []
        own_law = scenario.members[0].law
        if faults:
            self._add_faults(may_crash=has_own_law or bool(own_law and own_law.files))

    def _add_faults(self, may_crash: bool) -> None:
        """Each point has its own, since its rotors and its moments in the air may differ."""
        points, self.size = self.size, 0
        for run in self._points():
            self._trials.append(_trials_apart(run) if may_crash else _trials_of(run))
            self.size += len(self._trials[-1])
            if (expected := self.size * points // len(self._trials)) > limits.RUNS:
                raise InputError(
                    f"this is about {expected:,} runs, and a sweep may have {limits.RUNS:,}"
                )

    def _path_of(self, key: str) -> KeyPath:
        """A vehicle's key and a component's name stand for the way to them."""
        if not _KEY.fullmatch(key) or key.count(".") > limits.DEPTH:
            raise InputError(f"{shown(key)} is no key. Write one such as mass or world.wind[0].")
        first, *rest = (
            int(p) if re.fullmatch("[0-9]{1,9}", p) else p for p in re.findall(r"[\w-]+", key)
        )
        names = self._names
        own = [name for name in ScenarioFile.model_fields if name not in _UNVARIED]
        if first in names and rest and not (first == "wings" and first in self._base["vehicle"]):
            return "components", names.index(first), *rest
        if first in own:
            return first, *rest
        if first in VehicleFile.model_fields and first not in _UNVARIED:
            return "vehicle", first, *rest
        known = [*own, *VehicleFile.model_fields, *(f"{name}.SETTING" for name in names)]
        raise InputError(f"cannot vary {shown(key)}. {suggestion(key, known)}")

    @property
    def usual_takeovers(self) -> list[float]:
        """When the cascade takes over from the law with no fault, at each point where it does."""
        times = (trials[0].usual_takeover for trials in self._trials if trials)
        return [time for time in times if time is not None]

    def runs(self) -> Iterator[Run]:
        if not self.has_faults:
            yield from self._points()
            return
        for run, trials in zip(self._points(), self._trials, strict=True):
            for trial in trials:
                values = run.values | {"fault": trial.fault, "fault_time": trial.time}
                yield Run(values, run.scenario | trial.keys, run.vehicle)

    def _points(self) -> Iterator[Run]:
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
                is_a_policy = path[-1] == "law" and names_a_policy(value)
                _put(keys, path, self._policies[value] if is_a_policy else value, key)
        return Run(values, keys, overrides)


def _trials_of(run: Run) -> list[Trial]:
    return trials_for(run.loaded(), run.scenario)


def _trials_apart(run: Run) -> list[Trial]:
    """In another process. If a law ends that, one run with no fault is left to show it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(_trials_of, run).result()
        except BrokenProcessPool:
            return [Trial("no fault", 0.0, {})]


def _grid_axes(
    vary: Sequence[str], scalars: Sequence[str], seeds: int | None, first_seed: int
) -> Iterator[tuple[str, list[Any]]]:
    yield from map(grid_axis, vary)
    if scalars:
        known = [arguments.choice("scalar", name, ENGINES) for name in scalars]
        yield "scalar", list(dict.fromkeys(known))
    if seeds is not None:
        count = arguments.whole_number("--seeds", seeds, 1, limits.RUNS)
        yield "seed", list(range(first_seed, first_seed + count))


def _keys_of(vehicle: str) -> Keys:
    return file_keys(load_vehicle(vehicle))


def _spelled_out(vehicle: Keys, key: str) -> Any:
    """A copy of the key's value, or of its default, whose parts can be set."""
    default = VehicleFile.model_fields[key].get_default(call_default_factory=True)
    return json.loads(json.dumps(vehicle.get(key, default), default=lambda _: {}))


def _put(keys: Any, path: Sequence[Any], value: Any, name: str) -> None:
    first, *rest = path
    is_index = isinstance(first, int)
    fits: bool = isinstance(keys, list if is_index else dict)
    if not fits or (is_index and first >= len(keys)):
        raise InputError(f"cannot vary {name:.100}: there is no such part. Vary the whole value.")
    if not rest:
        keys[first] = deepcopy(value)
        return
    part = keys[first] if is_index else keys.get(first, {})
    keys[first] = list(part) if isinstance(part, tuple) else part
    _put(keys[first], rest, value, name)


def _salt(scenario: Scenario) -> str:
    """quadc's own files count, since a checkout changes without a new version.

    What users' code reads is known only once it has flown, and the journal keeps that.
    """
    files = sorted(path for name in ("*.py", "*.so", "core/laws/*") for path in PACKAGE.rglob(name))
    facts = [__version__, metadata.version("numpy"), *(fingerprint(str(path)) for path in files)]
    if scenario.names_code:
        facts += [str(code_named_by(one.keys())) for one in scenario.members[0].components]
        facts += map(os.path.realpath, scenario.source.code.values())
        facts += [sys.prefix, *sorted(os.listdir(sysconfig.get_path("purelib")))]  # noqa: PTH208
        facts += sorted(f"{k}={v}" for k, v in os.environ.items() if not _OF_THE_LOGIN.fullmatch(k))
    return hashlib.blake2b(json.dumps(facts).encode(), digest_size=12).hexdigest()
