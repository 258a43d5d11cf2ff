"""A scenario, checked: its world and vehicles made, and its components' settings read."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quadc.binding._native import State
from quadc.errors import InputError
from quadc.files import limits
from quadc.files.document import Document, Key
from quadc.files.nesting import values_in
from quadc.files.schema import Schema, blamed_on, validate
from quadc.model import Model
from quadc.simulation.plugins import Component, read_component
from quadc.simulation.schema import ScenarioFile, VehicleEntry, VehicleKeys, WorldEntry
from quadc.simulation.sources import scenario_document
from quadc.simulation.vehicles import Change, changes_in, start_state, vehicle_in
from quadc.vehicle import load_vehicle
from quadc.world import Box, Gust, Turbulence, World

_RESERVED_IDS = ("time", "about", "cmd")


@dataclass(frozen=True)
class Member:
    """One vehicle of a scenario. `keys` are its own, with those that it inherits."""

    id: str
    keys: VehicleKeys
    model: Model
    start: State
    changes: list[tuple[Change, Model, Document]]
    components: list[Component]


@dataclass(frozen=True)
class Scenario:
    """`recorder` is the one component that belongs to no vehicle. Paths start from `folder`."""

    file: ScenarioFile
    document: Document
    folder: Path
    dt: float
    world: World
    members: list[Member]
    recorder: Component

    def steps_in(self, seconds: float) -> int:
        return round(seconds / self.dt)

    def checked_steps(self, duration: float) -> int:
        """The steps in a flight of this many seconds, if it is not too long."""
        if not 0 <= duration <= limits.SECONDS:
            raise InputError(f"duration must be from 0 to {limits.SECONDS:g} s, got {duration:g}")
        if (steps := self.steps_in(duration)) > limits.STEPS:
            raise InputError(
                f"{duration:g} s at dt = {self.dt:g} s is more than {limits.STEPS:g} steps"
            )
        return steps


def load_scenario(
    source: object, overrides: Mapping[str, Any], unchecked: Mapping[str, Any] | None = None
) -> Scenario:
    """Overrides replace top-level keys, and also the same keys of each vehicle.

    `unchecked` ones may name the precision study's instruments, which no file can.
    """
    document, folder = scenario_document(source)
    others = dict(overrides)
    vehicle = others.pop("vehicle", None)
    is_whole = isinstance(vehicle, Mapping)
    replacement = None if vehicle is None or is_whole else load_vehicle(vehicle)
    document = document.with_overrides(others | ({"vehicle": vehicle} if is_whole else {}))
    file = validate(ScenarioFile, document).model_copy(update=unchecked)
    world = world_from(file.world, file.seed, document, ("world",))
    entries = _entries(file, document)
    _check_size(file, [keys for _, keys, _ in entries], document)

    models = []
    for _, keys, homes in entries:
        own = vehicle_in(homes["vehicle"], folder, replacement)
        with blamed_on(homes["scalar"], ("scalar",)):
            remedies = {"scaled": keys.scaled, "compensated": keys.compensated}
            models.append(Model(own, keys.scalar, **remedies, world=world))
    dt = file.dt or min(0.001, *(model._limits.max_dt for model in models))
    with blamed_on(document, ("dt",)):
        if dt < limits.SHORTEST_DT:
            raise InputError(f"dt must be at least {limits.SHORTEST_DT:g} s, got {dt:g}")
        for model in models:
            model._limits.checked_dt(dt)

    shared, members = _components(document), []
    for (id, keys, homes), model in zip(entries, models, strict=True):
        own_components = _components(homes["components"]) if id else []
        if misplaced := [c for c in own_components if c.is_the_recorder]:
            message = "recorder/signals serves every vehicle: list it in the top-level components"
            raise misplaced[0].document.error((), message)
        components = [c for c in shared if not c.is_the_recorder] + own_components
        start = start_state(model, keys.start, homes["start"])
        if keys.fixed and (start.velocity.any() or start.body_rates.any()):
            raise homes["start"].error(("start",), "a fixed vehicle cannot start in motion")
        changes = changes_in(homes["changes"], model, dt)
        members.append(Member(id, keys, model, start, changes, components))
    scenario = Scenario(file, document, folder, dt, world, members, _recorder(shared, document))
    with blamed_on(document, ("duration",)):
        scenario.checked_steps(file.duration or 0.0)
    return scenario


def _check_size(file: ScenarioFile, vehicles: list[VehicleKeys], document: Document) -> None:
    """Each vehicle gets a copy of the top-level keys, so a short file can ask for much."""
    own_components = sum(len(entry.components) for entry in file.vehicles or ())
    components = len(file.components) * len(vehicles) + own_components
    changes = sum(len(keys.changes) for keys in vehicles)
    shared = [file.vehicle, file.components, file.changes]
    copies = (len(vehicles) - 1) * sum(map(values_in, shared)) if file.vehicles else 0
    items = len(file.world.boxes) + len(file.world.water) + len(file.world.gusts)
    worlds = items * (len(vehicles) + changes)  # each model has its own
    for count, limit, key, words in (
        (components, limits.COMPONENTS, "components", "components"),
        (changes, limits.CHANGES, "changes", "changes"),
        (copies, limits.COPIED_VALUES, "vehicles", "values copied from the top-level keys"),
        (worlds, limits.WORLD_COPIES, "world", "copies of boxes, waters and gusts"),
    ):
        if count > limit:
            message = f"the vehicles have {count:,} {words} in all, and the limit is {limit:,}"
            raise document.error((key,), message)


def _entries(
    file: ScenarioFile, document: Document
) -> list[tuple[str, VehicleKeys, dict[str, Document]]]:
    """Each vehicle's id and keys, and the document in which each key was written."""
    if file.vehicles is None:
        return [("", file, dict.fromkeys(VehicleKeys.model_fields, document))]
    if not 1 <= len(file.vehicles) <= limits.VEHICLES:
        raise document.error(("vehicles",), f"vehicles must list 1 to {limits.VEHICLES} vehicles")

    entries: list[tuple[str, VehicleKeys, dict[str, Document]]] = []
    taken = set(_RESERVED_IDS)
    for index, entry in enumerate(file.vehicles):
        own = document.within(("vehicles", index))
        if entry.id in taken:
            raise own.error(("id",), f"the id '{entry.id}' is taken: give each vehicle its own")
        taken.add(entry.id)
        inherited = _inherited(entry, document)
        keys = entry.model_copy(update={key: getattr(file, key) for key in inherited})
        homes = {key: document if key in inherited else own for key in VehicleKeys.model_fields}
        entries.append((entry.id, keys, homes))
    return entries


def _inherited(entry: VehicleEntry, document: Document) -> set[str]:
    own = entry.model_fields_set - document.overridden
    return VehicleKeys.model_fields.keys() - own - {"components"}


def _components(document: Document) -> list[Component]:
    count = len(document.data.get("components") or ())
    return [read_component(document, index) for index in range(count)]


def _recorder(shared: list[Component], document: Document) -> Component:
    recorders = [component for component in shared if component.is_the_recorder]
    if len(recorders) > 1:
        message = "a trace has one time base, so a scenario has one recorder/signals"
        raise recorders[1].document.error((), message)
    default = Document({"components": ["recorder/signals"]}, document.source)
    return recorders[0] if recorders else read_component(default, 0)


def world_from(entry: WorldEntry, seed: int, document: Document, home: Key) -> World:
    """`home` is where its keys are in the document."""

    def made(kind: Any, keys: Schema, *key: str | int, **defaults: Any) -> Any:
        with blamed_on(document, (*home, *key)):
            return kind(**defaults | keys.model_dump(exclude_none=True))

    parts: dict[str, Any] = {
        name: [made(kind, item, name, index) for index, item in enumerate(getattr(entry, name))]
        for name, kind in (("gusts", Gust), ("boxes", Box), ("water", Box))
    }
    if entry.turbulence:
        parts["turbulence"] = made(Turbulence, entry.turbulence, "turbulence", seed=seed)
    with blamed_on(document, home):
        return World(**entry.model_dump(exclude_none=True) | parts)


def keys_to_repeat(
    scenario: Scenario, duration: float, changes: list[list[Change]]
) -> dict[str, Any]:
    """A scenario that needs no other file, and that leaves no setting to a later default."""
    outline = scenario.file.model_dump(
        include={"format", "name", "summary", "seed", "world", "guards", "controller"},
        exclude_none=True,
    )
    entries = []
    for member, made in zip(scenario.members, changes, strict=True):
        own = member.keys.model_dump(
            include={"id", "scalar", "scaled", "compensated", "start", "fixed"}, exclude_none=True
        )
        own["vehicle"] = member.model.vehicle._file_keys()
        own["changes"] = [{"time": change.time, **change.keys} for change in made]
        own["components"] = [component.keys(scenario.folder) for component in member.components]
        entries.append(own)
    keys: dict[str, Any] = outline | {"dt": scenario.dt, "duration": duration}
    keys |= {"vehicles": entries, "components": []} if scenario.file.vehicles else entries[0]
    keys["components"] = [*keys["components"], scenario.recorder.keys(scenario.folder)]
    return keys
