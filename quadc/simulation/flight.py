"""Drives the runner: Python components, scheduled changes, and the ways in which a run stops."""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from quadc.arguments import Floats
from quadc.binding._native import BAD_INPUT, DIVERGED, FULL, PAUSED
from quadc.errors import InputError
from quadc.files.document import Document
from quadc.simulation.assembly import Assembly
from quadc.simulation.plant import Plant
from quadc.simulation.plugins import read_component
from quadc.simulation.scenario import Scenario, keys_to_repeat
from quadc.simulation.vehicles import Change, changed_model
from quadc.trace.about import About, about_flight, vehicle_entry

_SLICE = 0.03  # s in C, between chances for Ctrl-C and the progress bar


def _blow_up(plant: Plant, words: Floats, dt: float) -> tuple[str, str]:
    names, fields = plant.model.state_names, plant.model._format.fields
    before, after = (words[plant.places[part] :][: len(names)] for part in ("state", "next"))
    spoilt = [name for name, value in zip(names, after, strict=True) if not np.isfinite(value)]
    if not spoilt:
        rate = np.hypot.reduce(after[fields["body_rates"]])
        return "body_rates", f"the body rates reached {rate:.4g} rad/s, too fast for dt = {dt:g} s"
    others = f" and {len(spoilt) - 1} more values" if len(spoilt) > 1 else ""
    speed, rate = (np.hypot.reduce(before[fields[name]]) for name in ("velocity", "body_rates"))
    return "I4", (
        f"{spoilt[0]}{others} overflowed {plant.model.scalar} (I4), in a step that began at "
        f"{speed:.3g} m/s and {rate:.3g} rad/s"
    )


class Flight:
    """One run of a scenario. `outcome` is what the trace will say of it."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.parts = scenario, Assembly(scenario)
        self.outcome = "finished"
        self.divergence: str | None = None
        self.not_repeatable = next(
            (
                f"{component.label} is a Python object, and not a name"
                for member in scenario.members
                for component in member.components
                if component.holds_objects
            ),
            None,
        )
        self._made: list[list[Change]] = [[] for _ in scenario.members]
        due = [
            (scenario.steps_in(change.time), index, change.keys, document)
            for index, member in enumerate(scenario.members)
            for change, _, document in member.changes
        ]
        self._changes = deque(sorted(due, key=lambda item: item[0]))
        self._unfinished: int | None = None  # a Python component whose turn was cut short
        self._refusal: str | None = None
        self._slice = 16

    def fly_to(self, last: int, progress: Callable[[int], None] | None = None) -> None:
        """Go on to this step, or until the flight diverges."""
        if self._refusal:
            raise InputError(f"the run cannot go on until it is reset: {self._refusal}")
        try:
            while not self.divergence:
                began, step = time.perf_counter(), self.parts.step
                while self._changes and self._changes[0][0] <= step < last:
                    self.change(*self._changes[0][1:])
                    self._changes.popleft()
                next_change = self._changes[0][0] if self._changes else last
                self._run_to(end := min(last, step + self._slice, next_change))
                if end == last:
                    break
                is_quick = time.perf_counter() - began < _SLICE
                self._slice = min(2 * self._slice, 1 << 20) if is_quick else self._slice // 2 + 1
                if progress:
                    progress(end)
        except BaseException as error:
            self.outcome = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
            words = str(error) if isinstance(error, InputError) else repr(error)
            detail = "interrupted" if self.outcome == "interrupted" else f"stopped by {words}"
            self.parts.journal.add_now("stop", self.outcome, detail)
            raise
        self.outcome = "diverged" if self.divergence else "finished"

    def _run_to(self, last: int) -> None:
        parts = self.parts
        while True:
            if self._unfinished is None:
                self._unfinished = parts.runner.run(last)
            if (reason := self._unfinished) >= 0:
                parts.hosted[reason]()
            elif reason == FULL:
                parts.drain()
            elif reason == DIVERGED:
                self._name_the_divergence()
                return
            elif reason == BAD_INPUT:
                self._refuse_the_command()
            self._unfinished = None
            if reason == PAUSED:
                return

    def _name_the_divergence(self) -> None:
        parts = self.parts
        plant, words = parts.plants[parts.run["failed_plant"]], parts.memory.words
        if (place := int(parts.run["failed_input"])) >= 0:
            wire, name = parts.describe(place)
            cause, detail = wire.name, f"{wire.writer} set {name} to {words[place]}"
        else:
            cause, detail = _blow_up(plant, words, self.scenario.dt)
        parts.journal.add_now("divergence", cause, f"diverged: {detail}", plant.id)
        whose = f"{plant.id} " if plant.id else "the flight "
        self.divergence = f"{whose}diverged at {words[0]:g} s: {detail}"

    def _refuse_the_command(self) -> None:
        parts = self.parts
        wire, _ = parts.describe(int(parts.run["failed_input"]))
        try:
            parts.plants[parts.run["failed_plant"]].check_command(parts.memory.words[wire.where])
        except InputError as error:
            self._refusal = f"at {parts.memory.words[0]:g} s, from {wire.writer}: {error}"
        raise InputError(self._refusal)

    def change(self, index: int, keys: Mapping[str, Any], document: Document) -> None:
        """Give a vehicle new keys, from this step on."""
        parts, plant = self.parts, self.parts.plants[index]
        model = changed_model(plant.model, keys, self.scenario.dt, document)
        parts.drain()  # earlier events are worded by the earlier envelope
        plant.become(model)
        parts.runner.refit(index)
        parts.runner.observe()
        values = {key: model.vehicle._keys.get(key) for key in keys}
        self._made[index].append(Change(parts.step * self.scenario.dt, values))
        listed = (f"{k} to {v:g}" if isinstance(v, float) else k for k, v in values.items())
        parts.journal.add_now("change", ",".join(keys), f"changed {', '.join(listed)}", plant.id)

    def about(self) -> About:
        """What the trace holds beside its numbers."""
        scenario, parts = self.scenario, self.parts
        parts.drain()
        flown = (parts.step + bool(self.divergence)) * scenario.dt
        to_come = [
            [Change(step * scenario.dt, keys) for step, i, keys, _ in self._changes if i == index]
            for index in range(len(self._made))
        ]
        changes = [made + later for made, later in zip(self._made, to_come, strict=True)]
        return about_flight(
            name=scenario.file.name,
            dt=scenario.dt,
            world=scenario.world,
            vehicles=[
                vehicle_entry(
                    m.model.vehicle, m.keys.scalar, m.keys.scaled, m.keys.compensated, m.id
                )
                for m in scenario.members
            ],
            signals=parts.recording.signals,
            events=parts.journal.events(),
            outcome=self.outcome,
            seed=scenario.file.seed,
            scenario=keys_to_repeat(scenario, flown, changes),
            not_repeatable=self.not_repeatable,
        )


def flight_recording(scenario: Scenario, signals: Sequence[str], every: int, asker: str) -> Flight:
    """Records these signals at every so many steps, in place of the scenario's own choice."""
    recorder = {"use": "recorder/signals", "signals": signals, "rate": 1 / (every * scenario.dt)}
    component = read_component(Document({"components": [recorder]}, asker), 0)
    return Flight(replace(scenario, recorder=component))
