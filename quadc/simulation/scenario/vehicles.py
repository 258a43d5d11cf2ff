"""A scenario's vehicles: their files, their starts, and their changes in flight."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from quadc import frames
from quadc.binding._native import State
from quadc.files import limits
from quadc.files.document import Document
from quadc.files.schema import blamed_on, to_number
from quadc.model import Model, simulated_model
from quadc.simulation.scenario.schema import StartEntry
from quadc.simulation.scenario.values import speed_words, to_row
from quadc.support.errors import InputError, shown
from quadc.vehicle import Vehicle, bundled_vehicles, load_vehicle, vehicle_from, with_rotors

_FIXED_IN_FLIGHT = ("ground_z", "command_delay")


@dataclass(frozen=True)
class Change:
    """Keys of the vehicle file that take new values at a time."""

    time: float
    keys: Mapping[str, Any]


def vehicle_in(document: Document, folder: Path, replacement: Vehicle | None) -> Vehicle:
    """The value of `vehicle`: a name or a path, a `base` with overrides, or a whole vehicle.

    A `replacement` takes the place of the name, the base or the whole.
    """
    given = document.data.get("vehicle", "rp1")
    if isinstance(given, Mapping) and "base" not in given:
        if replacement:
            return replacement
        own = document.within(("vehicle",))
        if "mass" not in given or "inertia" not in given:
            raise own.error((), "vehicle needs a 'base' to change, or every key of a vehicle file")
        return vehicle_from(replace(own, data={"name": "vehicle", **given}))

    keys = dict(given) if isinstance(given, Mapping) else {"base": given}
    source = keys.pop("base")
    if isinstance(source, str) and source not in bundled_vehicles():
        source = folder / source if os.path.lexists(folder / source) else source
    with blamed_on(document, ("vehicle",)):
        base = replacement or load_vehicle(source)
    return overridden(base, keys, document.within(("vehicle",))) if keys else base


def overridden(vehicle: Vehicle, keys: Mapping[str, Any], document: Document) -> Vehicle:
    """Taking the pack away leaves a steady supply at its nominal voltage."""
    supply: dict[str, Any] = {}
    if vehicle.battery_cells and keys.get("battery_cells", 1) is None:
        supply = {"battery_resistance": None, "nominal_voltage": vehicle.nominal_voltage}
        supply["battery_capacity"] = vehicle.battery_capacity
    try:
        return load_vehicle(vehicle, **supply | {str(key): value for key, value in keys.items()})
    except InputError as error:
        message = re.sub(r"^override for .*?: ", "", str(error))
        named = [key for key in keys if re.search(rf"\b{re.escape(str(key))}\b", message)]
        raise document.error(tuple(named[:1]), message) from None


def changed_model(
    model: Model, keys: Mapping[str, Any], dt: float, document: Document, any_rotors: bool = False
) -> Model:
    """The model of the vehicle with these keys, if a flight can go on in it.

    `any_rotors` allows another number of them, for which the flight must be laid out again.
    """
    before, options = model.vehicle, model.options
    after = overridden(before, keys, document)
    if len(after.rotors) != len(before.rotors) and not any_rotors:
        counts = f"{len(before.rotors)} rotors to {len(after.rotors)}"
        raise document.error(("rotors",), f"a vehicle cannot change from {counts} in flight")
    for key in _FIXED_IN_FLIGHT:
        if getattr(after, key) != getattr(before, key):
            raise document.error((key,), f"{key} cannot change in flight")
    if "gravity" in keys and options.world.gravity is not None:
        raise document.error(("gravity",), "gravity would do nothing, since the world sets it")
    with blamed_on(document, ()):
        changed = simulated_model(
            after,
            model.scalar,
            scaled=options.scaled,
            compensated=options.compensated,
            world=options.world,
        )
        changed.limits.checked_dt(dt)
    return changed


def changes_in(document: Document, model: Model, dt: float) -> list[tuple[Change, Model, Document]]:
    """The value of `changes`, with the model after each and where it was written."""
    changes: list[tuple[Change, Model, Document]] = []
    for index, given in enumerate(document.data.get("changes") or ()):
        if not isinstance(given, Mapping) or "time" not in given or len(given) < 2:
            message = f"a change is a 'time' and keys of the vehicle, got {shown(given)}"
            raise document.error(("changes", index), message)
        own = document.within(("changes", index))
        with blamed_on(own, ("time",), "time"):
            time = to_number(given["time"])
            if time > limits.SECONDS:
                raise ValueError(f"must be at most {limits.SECONDS:g} s, got {time:g}")
            if time < (changes[-1][0].time if changes else 0):
                raise ValueError("is out of order|Changes run from 0 s, in order of time.")
        keys = {key: value for key, value in given.items() if key != "time"}
        model = changed_model(model, keys, dt, own)
        changes.append((Change(time, keys), model, own))
    return changes


def start_state(model: Model, start: StartEntry, document: Document) -> State:
    """The value of `start`, which must be a valid state."""
    for one, other in (("position", "height"), ("attitude", "euler")):
        if getattr(start, one) is not None and getattr(start, other) is not None:
            raise document.error(("start", other), f"give start '{one}' or '{other}', not both")

    fields = start.model_dump(exclude={"state", "height", "euler"}, exclude_none=True)
    if start.height is not None:
        world_ground = model.options.world.ground_z
        ground = model.vehicle.ground_z if world_ground is None else world_ground
        fields["position"] = (0, 0, ground + start.height)
    if start.euler is not None:
        fields["attitude"] = frames.from_euler_state([0, 0, 0, *start.euler, *[0] * 6])["attitude"]
    if start.attitude is not None:
        length = float(np.hypot.reduce(start.attitude))
        if abs(length - 1) > 0.02:
            message = f"start.attitude must be a unit quaternion (w, x, y, z), not {length:g} long"
            raise document.error(("start", "attitude"), message)
        if abs(length - 1) > model.program.format.engine.epsilon:
            fields["attitude"] = np.divide(start.attitude, length)
    if start.rotor_speeds is not None:
        with blamed_on(document, ("start", "rotor_speeds"), "start.rotor_speeds"):
            count = len(with_rotors(model.vehicle, "start.rotor_speeds").rotors)
            fields["rotor_speeds"] = to_row(start.rotor_speeds, count, speed_words(model))

    with blamed_on(document, ("start",)):
        for name in ("position", "velocity", "body_rates"):
            if name in fields and model.scalar == "fixed32":  # which would saturate unseen
                model.options.round(f"start.{name}", np.array(fields[name], float))
        state = model.hover(fields.get("position")) if start.state == "hover" else model.rest()
        state = state.replace(**fields)
    if violation := model.violation(state):
        raise document.error(("start",), f"the start is not a valid state: {violation}")
    return state
