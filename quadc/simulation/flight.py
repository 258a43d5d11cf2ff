"""Drives the runner: Python components, scheduled changes, and the ways in which a run stops."""

import time
from collections import ChainMap, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from quadc.binding._native import BAD_INPUT, DIVERGED, FULL, PAUSED
from quadc.files.document import Document
from quadc.simulation.assembly import Assembly
from quadc.simulation.reading import read_component
from quadc.simulation.scenario.scenario import Scenario, keys_to_repeat
from quadc.simulation.scenario.vehicles import Change, changed_model
from quadc.support import arguments
from quadc.support.errors import InputError
from quadc.trace.about import About, about_flight
from quadc.trace.events import blow_up, outcome_of
from quadc.vehicle import given_keys

_SLICE = 0.03  # s in C, between chances for Ctrl-C and the progress bar


class Flight:
    """One run of a scenario."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.parts = scenario, Assembly(scenario)
        self._stopped: str | None = None  # why, if the last stretch was cut short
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
        self.recorded_to: Path | None = None
        self.protected = ChainMap({}, scenario.source.inputs)  # files that no trace may replace

    @property
    def outcome(self) -> str:
        """What the trace will say of how it ended."""
        self.parts.drain()
        return self._stopped or outcome_of(self.parts.journal.kinds)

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
            self._stopped = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
            words = str(error) if isinstance(error, InputError) else repr(error)
            detail = "interrupted" if self._stopped == "interrupted" else f"stopped by {words}"
            self.parts.journal.add_now("stop", self._stopped, detail)
            raise
        self._stopped = None

    def _run_to(self, last: int) -> None:
        parts = self.parts
        while True:
            if self._unfinished is None:
                self._unfinished = parts.runner.run(last)
            if (reason := self._unfinished) >= 0:
                parts.python_components[reason]()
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
            form = plant.model.program.format
            before, after = (words[plant.places[part] :][: form.size] for part in ("state", "next"))
            cause, detail = blow_up(before, after, self.scenario.dt, form)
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

    def last_step(self, duration: float | None) -> int:
        scenario, step = self.scenario, self.parts.step
        if duration is not None:
            return step + scenario.checked_steps(arguments.number("duration", duration))
        if scenario.file.duration is None:
            raise scenario.document.error((), "missing key 'duration' (s), and none was given")
        return max(step, scenario.steps_in(scenario.file.duration))

    def rows_until(self, last: int) -> int:
        steps = last - self.parts.step
        return -int(-steps // self.scenario.recorder.period(self.scenario.dt)) + 1

    def send(self, signal: str, values: ArrayLike) -> None:
        """Set an external signal to values that have been checked."""
        parts = self.parts
        wire = parts.external[signal]
        parts.memory.words[wire.where] = values
        parts.memory.words[wire.stamp] += bool(wire.stamp)
        self.not_repeatable = "a program sent it signals, which the scenario does not hold"

    def change(self, index: int, keys: Mapping[str, Any], document: Document) -> None:
        """Give a vehicle new keys, from this step on."""
        parts, plant = self.parts, self.parts.plants[index]
        model = changed_model(plant.model, keys, self.scenario.dt, document)
        parts.drain()  # earlier events are worded by the earlier envelope
        plant.become(model)
        parts.runner.refit(index)
        parts.runner.observe()
        values = {key: given_keys(model.vehicle).get(key) for key in keys}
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
            vehicles=[m.model.options.entry(m.model.vehicle, m.id) for m in scenario.members],
            signals=parts.recording.signals,
            events=parts.journal.events(),
            outcome=self.outcome,
            seed=scenario.file.seed,
            scenario=keys_to_repeat(scenario, flown, changes),
            not_repeatable=self.not_repeatable,
            law_checksums=scenario.law_checksums,
        )


def flight_recording(scenario: Scenario, signals: Sequence[str], every: int, asker: str) -> Flight:
    """Records these signals at every so many steps, in place of the scenario's own choice."""
    recorder = {"use": "recorder/signals", "signals": signals, "rate": 1 / (every * scenario.dt)}
    component = read_component(Document({"components": [recorder]}, asker), 0)
    return Flight(replace(scenario, recorder=component))
