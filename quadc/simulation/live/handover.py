"""Carries one vehicle's flight on in a new layout, which has other sensors or other rotors."""

from itertools import product
from typing import Any

import numpy as np

from quadc.binding._native import State
from quadc.binding.fields import STATE_FIELDS
from quadc.model import Model
from quadc.simulation.assembly import Assembly
from quadc.simulation.flight import Flight
from quadc.simulation.plant import Plant
from quadc.support.arguments import Floats

_RESULTS = ("acceleration", "angular_acceleration", "specific_force")  # of the last step


def clock_of(parts: Assembly, plant: Plant) -> Any:
    """The air's time in ns, and the vehicle's stream of turbulence."""
    return parts.memory.view(np.dtype(np.uint64), plant.places["clock"], 2)


def with_other_rotors(flight: Flight, model: Model) -> State:
    """The body's state is kept. The rotors turn at the same mean share of their hover speeds."""
    old_form, form = flight.scenario.members[0].model.program.format, model.program.format
    (plant,) = flight.parts.plants
    state, before, after = plant.state(old_form), plant.model.vehicle, model.vehicle
    share = state.rotor_speeds.sum() / (before.hover_speed.sum() or np.inf)
    fields = {field.name: getattr(state, field.name) for field in STATE_FIELDS}
    speeds = np.minimum(share * after.hover_speed, model.constants.rotor_speeds("max_speed"))
    stored = np.array(model.rest().replace(**fields | {"rotor_speeds": speeds})._stored)
    if len(memory := state._stored[old_form.crash_index :]) == len(stored) - form.crash_index:
        stored[form.crash_index :] = memory  # the crash, and the turbulence filters
    return form.from_bits(stored)


def hand_over(old: Flight, old_layout: Floats, new: Flight, new_layout: Floats) -> None:
    """`new` is at its start. Each layout is that flight's memory before anything ran.

    With as many rotors, both must have begun in one model, so that they store the same units.
    """
    source, target = old.parts, new.parts
    (before,), (after,) = source.plants, target.plants
    was, now = source.memory.words, target.memory.words
    is_alike = before.rotors == after.rotors

    def copy(name: str, count: int, kind: np.dtype[Any] = was.dtype) -> None:
        values = source.memory.view(kind, before.places[name], count)
        target.memory.view(kind, after.places[name], count)[:] = values

    if is_alike:
        form = old.scenario.members[0].model.program.format
        after.become(before.model)
        copy("stored", form.stored_size, form.engine.bits_type)
        copy("queue", before._delay * before.rotors, form.engine.bits_type)
        copy("missed", 3)
    clock_of(target, after)[:] = clock_of(source, before)
    target.runner.start()
    for name in _RESULTS:
        copy(name, 3)
    if is_alike:
        copy("applied", before.rotors)
    new.fly_to(0)  # a new sensor starts as if the truth had always been what it is now

    target.run["step"], target.run["time"] = source.step, source.run["time"]
    for task in target.memory.view("task", int(target.run["tasks"]), int(target.run["task_count"])):
        _join_at(task, source.step)
    settings = {
        one: one.component.keys() | {"name": one.name, "rate": one.period}  # given or by default
        for one in (*source.builders, *target.builders)
    }
    for earlier, later in product(source.builders, target.builders):
        kept, fresh = was[earlier.words].view(np.int64), new_layout[later.words].view(np.int64)
        if settings[earlier] == settings[later] and len(kept) == len(fresh):
            # What a component remembers is the words that have changed. Its places have not.
            has_changed = kept != old_layout[earlier.words].view(np.int64)
            now[later.words].view(np.int64)[:] = np.where(has_changed, kept, fresh)
    for name, wire in target.wires.items():
        has_fault = name in target.writers and wire not in target.writers[name].outputs.values()
        if has_fault and (held := source.wires.get(name)) and held.signal == wire.signal:
            now[wire.where] = was[held.where]

    source.drain()
    target.drain()
    after.noted_bits = before.noted_bits
    record = source.memory.view("plant", source.plant_records[0])[0]
    for field in ("bits", "crash", "has_stalled"):
        target.memory.view("plant", target.plant_records[0])[field] = record[field]
    target.runner.refit(0)


def _join_at(task: Any, step: int) -> None:
    """Its turns are as if it had run from the start; see `take_turn` in `runner.c`."""
    period = max(float(task["period"]), 1.0)

    def due(turn: int) -> int:
        return int(turn * period + (1 - 1e-5))

    # A sensor has had its turn at this step, and a controller has not.
    passed = step if task["next_due"] else step - 1
    turns = max(int(passed / period) - 1, 0)
    while due(turns) <= passed:
        turns += 1
    task["turns"], task["last_due"], task["next_due"] = turns, due(max(turns - 1, 0)), due(turns)
