"""Reads a scenario's keys, and makes its world, vehicles and components."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from quadc.files import limits
from quadc.files.document import Document, Key
from quadc.files.nesting import values_in
from quadc.files.schema import Schema, blamed_on, validate
from quadc.model import simulated_model
from quadc.simulation.plugins.registry import code_named_by, find_plugin
from quadc.simulation.scenario.component import STACK, Component, found_law
from quadc.simulation.scenario.scenario import Member, Scenario
from quadc.simulation.scenario.schema import ScenarioFile, VehicleEntry, VehicleKeys, WorldEntry
from quadc.simulation.scenario.sources import Source, scenario_document
from quadc.simulation.scenario.vehicles import changes_in, start_state, vehicle_in
from quadc.support.errors import InputError, shown
from quadc.vehicle import load_vehicle
from quadc.world import Box, Gust, Turbulence, World

_RESERVED_IDS = ("time", "about", "cmd")

_log = logging.getLogger("quadc")


def load_scenario(
    source: object,
    overrides: Mapping[str, Any],
    unchecked: Mapping[str, Any] | None = None,
    *,
    run_code: bool = False,
) -> Scenario:
    """Overrides replace top-level keys, and also the same keys of each vehicle.

    `unchecked` ones may name the precision study's instruments, which no file can. `run_code` lets
    a trace run the code that it names.
    """
    document, origin = scenario_document(source)
    others = dict(overrides)
    vehicle = others.pop("vehicle", None)
    is_whole = isinstance(vehicle, Mapping)
    replacement = None if vehicle is None or is_whole else load_vehicle(vehicle)
    document = document.with_overrides(others | ({"vehicle": vehicle} if is_whole else {}))
    file = validate(ScenarioFile, document).model_copy(update=unchecked)
    world = world_from(file.world, file.seed, document, ("world",))
    entries = _entries(file, document)
    _check_size(file, [keys for _, keys, _ in entries], document)
    own_lists = [homes["components"] for id, _, homes in entries if id]
    _check_code_is_allowed(document, origin, own_lists, run_code)

    models, alike = [], {}  # a model is immutable, so a fleet shares them
    for _, keys, homes in entries:
        traits = (
            repr((homes["vehicle"].data.get("vehicle"), keys.scaled, keys.compensated)),
            keys.scalar,
        )
        if traits not in alike:
            own = vehicle_in(homes["vehicle"], origin.folder, replacement)
            with blamed_on(homes["scalar"], ("scalar",)):
                remedies = {"scaled": keys.scaled, "compensated": keys.compensated}
                alike[traits] = simulated_model(own, keys.scalar, **remedies, world=world)
        models.append(alike[traits])
    longest = min(0.001, *(model.limits.max_dt for model in models))
    dt = file.dt or max(longest, limits.SHORTEST_DT)
    with blamed_on(document, ("dt",)):
        if dt < limits.SHORTEST_DT:
            raise InputError(f"dt must be at least {limits.SHORTEST_DT:g} s, got {dt:g}")
        for model in models:
            model.limits.checked_dt(dt)

    law = _law_for_all(file, document, origin)
    shared, members = _components(document, origin, "components" in document.overridden, law), []
    for (id, keys, homes), model in zip(entries, models, strict=True):
        is_override = "vehicles" in document.overridden
        own_components = _components(homes["components"], origin, is_override, law) if id else []
        if misplaced := [c for c in own_components if c.is_the_recorder]:
            message = "recorder/signals serves every vehicle: list it in the top-level components"
            raise misplaced[0].document.error((), message)
        components = [c for c in shared if not c.is_the_recorder] + own_components
        start = start_state(model, keys.start, homes["start"])
        if keys.fixed and (start.velocity.any() or start.body_rates.any()):
            raise homes["start"].error(("start",), "a fixed vehicle cannot start in motion")
        changes = changes_in(homes["changes"], model, dt)
        members.append(Member(id, keys, model, start, changes, components, homes["faults"]))
    if law and not any(member.stack for member in members):
        raise document.error(("law",), f"a law is given, but no vehicle has a {STACK} to run it")
    scenario = Scenario(file, document, origin, dt, world, members, _recorder(shared, document))
    with blamed_on(document, ("duration",)):
        scenario.checked_steps(file.duration or 0.0)
    for _, note in scenario.notes:
        _log.info("%s was %s", document.source, note)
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
        (sum(len(keys.faults) for keys in vehicles), limits.FAULTS, "faults", "faults"),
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


def _law_for_all(file: ScenarioFile, document: Document, origin: Source) -> Any:
    """The top-level `law`. A path that a caller gives starts from the working folder."""
    is_override = "law" in document.overridden
    source = replace(origin, folder=Path()) if is_override else origin
    with blamed_on(document, ("law",)):
        return found_law(file.law, source, is_override)[0]


def _components(document: Document, origin: Source, is_override: bool, law: Any) -> list[Component]:
    read = (
        read_component(document, at) for at in range(len(document.data.get("components") or ()))
    )
    chosen = (one.with_law(law) if law and one.is_a_stack else one for one in read)
    return [one.located(origin, is_override) for one in chosen]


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


def read_component(document: Document, index: int) -> Component:
    """An item is a mapping with the key `use`, or just a plugin's name."""
    own = document.within(("components", index))
    given: Any = own.data
    if isinstance(given, str):
        own = replace(own, data={"use": given})
    elif not isinstance(given, Mapping) or not isinstance(given.get("use"), str):
        message = (
            f"a component begins 'use: kind/name', as in 'use: sensor/imu'; got {shown(given)}"
        )
        raise own.error((), message)
    with blamed_on(own, ("use",)):
        plugin = find_plugin(own.data["use"].strip())
    return Component(plugin, validate(plugin.schema, own), own)


def _check_code_is_allowed(
    document: Document, source: Source, vehicles: Sequence[Document], run_code: bool
) -> None:
    """Nothing may have been imported yet. Code in an override is the caller's own."""
    homes = [] if "components" in document.overridden else [document]
    homes += [] if "vehicles" in document.overridden else vehicles
    if source.trace and not run_code:
        items: list[Any] = [item for home in homes for item in home.data.get("components") or ()]
        if "law" in document.overridden:
            items = [one | {"law": None} if isinstance(one, dict) else one for one in items]
        else:
            items.append({"use": STACK, "law": document.data.get("law")})
        if names := list(dict.fromkeys(filter(None, map(code_named_by, items)))):
            more = f" and {len(names) - 10} more" * (len(names) > 10)
            raise InputError(
                f"{document.source} names code to run: {', '.join(names[:10])}{more}. A trace is "
                "data, so nothing was run. If you trust it, --run-code allows it (run_code=True "
                "in Python)."
            )
