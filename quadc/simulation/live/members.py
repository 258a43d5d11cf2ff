"""Makes and alters a scenario's vehicles after it has been read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from quadc.files import limits
from quadc.files.document import Document
from quadc.files.schema import blamed_on, validate
from quadc.model import Model
from quadc.simulation.assembly import Assembly
from quadc.simulation.components.conditioner import Output, SensorKeys
from quadc.simulation.plugins.registry import BUILT_IN
from quadc.simulation.scenario.component import Component
from quadc.simulation.scenario.scenario import Member, Scenario
from quadc.simulation.scenario.schema import VehicleKeys
from quadc.simulation.scenario.vehicles import changed_model, start_state, vehicle_in
from quadc.support.errors import InputError, shown, suggestion
from quadc.vehicle import bundled_vehicles, with_rotors

CAMERA = "sensor/camera"

_PULSE_BAND = {"pulse_band": (1000.0, 2000.0)}  # us, for rotors that state none


def linked_groups(scenario: Scenario) -> list[list[Member]]:
    """Vehicles that read or write each other's signals must share a runner."""
    parts = Assembly(scenario)
    groups = {plant.prefix: {plant.index} for plant in parts.plants}
    for builder in parts.builders if len(groups) > 1 else ():
        wires = [*builder.outputs.values(), *(one.wire for one in builder.inputs if one.wire)]
        owners = {wire.name.partition("/")[0] + "/" for wire in wires} | {builder.plant.prefix}
        if builder.function and not builder.inputs:  # it sees every signal
            owners = set(groups)
        joined = set().union(*(groups[owner] for owner in owners & groups.keys()))
        groups |= {parts.plants[index].prefix: joined for index in joined}
    distinct = dict.fromkeys(tuple(sorted(group)) for group in groups.values())
    return [[scenario.members[index] for index in group] for group in distinct]


def new_member(scenario: Scenario, id: str, document: Document) -> Member:
    """From a scenario's keys for one vehicle, but for its components. No file is read."""
    keys = validate(VehicleKeys, document)
    if "vehicle" in document.data:
        _check_names_no_file(keys.vehicle, document)
        vehicle = vehicle_in(document, Path(), None)
    else:
        vehicle = scenario.members[0].model.vehicle
    with blamed_on(document, ()):
        model = Model(with_rotors(vehicle, "a created vehicle"), keys.scalar, world=scenario.world)
        model.limits.checked_dt(scenario.dt)
    member = Member(id, keys, model, start_state(model, keys.start, document), [], [], document)
    return with_pulse_band(member, scenario.dt)


def _check_names_no_file(given: Any, document: Document) -> None:
    keys, names = given if isinstance(given, Mapping) else {"base": given}, bundled_vehicles()
    if "base" in keys and "frame" in keys:
        message = (
            "a vehicle's 'frame' would also turn the numbers of its 'base'. Give a frame beside "
            "'vehicle', and use srv/physical_params and srv/rotors; or send every key."
        )
        raise document.error((), message)
    for key in ("base", "fitted_from"):
        if key in keys and not (isinstance(keys[key], str) and keys[key] in names):
            raise document.error(
                (),
                f"no bundled vehicle is named {shown(keys[key])}, and a request cannot name a "
                f"file: send the vehicle's keys. {suggestion(keys[key], names)}",
            )


def with_pulse_band(member: Member, dt: float) -> Member:
    """Every rotor then takes pulses, those of a later list too."""
    vehicle = member.model.vehicle
    if vehicle.pulse_band or not vehicle.rotors:
        return member
    return changed(member, _PULSE_BAND, dt, Document({}, vehicle.name))


def changed(member: Member, keys: Mapping[str, Any], dt: float, document: Document) -> Member:
    """As if its file had these keys, with any number of rotors. `restarted` renews its start."""
    model = later = changed_model(member.model, keys, dt, document, any_rotors=True)
    changes = []
    for change, _, home in member.changes:
        later = changed_model(later, change.keys, dt, home)
        changes.append((change, later, home))
    start = member.keys.start
    if "rotors" in keys:  # the speeds were those of the other rotors
        start = start.model_copy(update={"rotor_speeds": None})
    own = member.keys.model_copy(update={"start": start})
    return replace(member, keys=own, model=model, changes=changes)


def restarted(member: Member, document: Document) -> Member:
    """With the `start` that the document holds, or else its own."""
    start = validate(VehicleKeys, document).start if document.data else member.keys.start
    state = start_state(member.model, start, document)
    if member.keys.fixed and (state.velocity.any() or state.body_rates.any()):
        raise document.error((), "a fixed vehicle cannot start in motion")
    return replace(member, keys=member.keys.model_copy(update={"start": start}), start=state)


def is_sensor(component: Component) -> bool:
    """Whether it is a built-in one, other than a camera."""
    return isinstance(component.settings, SensorKeys)


def with_sensors(member: Member, items: Sequence[Any], source: str) -> Member:
    """These items of `components` replace its built-in sensors. No other plugin is looked for."""
    known = [name for name, one in BUILT_IN.items() if issubclass(one.schema, SensorKeys)]
    if len(items) > limits.SENSORS:
        raise InputError(f"{source}: a vehicle may have {limits.SENSORS} sensors, got {len(items)}")
    sensors = []
    for index, item in enumerate(items):
        keys = item if isinstance(item, Mapping) else {"use": item}
        own, name = Document(keys, f"{source}: sensors[{index}]"), keys.get("use")
        if name == CAMERA:
            raise own.error((), "a camera is added by srv/camera")
        if name not in known:
            raise own.error((), f"{shown(name)} is no built-in sensor. {suggestion(name, known)}")
        sensors.append(_built_in(own))
        for output in (one for _, one in sensors[-1].settings if isinstance(one, Output)):
            if (output.delay or 0) + (output.average or 0) > limits.SENSOR_HISTORY:
                raise own.error((), f"delay and average may total {limits.SENSOR_HISTORY:g} s")
    others = [one for one in member.components if not is_sensor(one)]
    return replace(member, components=sensors + others)


def read_camera(keys: Mapping[str, Any], source: str) -> Component:
    """A `sensor/camera` with these settings."""
    return _built_in(Document({**keys, "use": CAMERA}, source))


def _built_in(document: Document) -> Component:
    plugin = BUILT_IN[document.data["use"]]
    return Component(plugin, validate(plugin.schema, document), document)
