"""A flight that began at some step of the world's clock."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from quadc.files.document import Document
from quadc.simulation.flight import Flight
from quadc.simulation.live.handover import clock_of, hand_over
from quadc.simulation.reading import read_component
from quadc.simulation.scenario.scenario import Member, Scenario
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.trace.events import Event

_log = logging.getLogger("quadc")


def flight_of_some(scenario: Scenario, members: Sequence[Member], is_recorded: bool) -> Flight:
    """These vehicles, alone in the scenario's world. It records every signal, or next to none."""
    choice = {} if is_recorded else {"signals": ["position", "velocity"], "rate": 1e-9}
    recorder = Document({"components": [{"use": "recorder/signals", **choice}]}, "the recorder")
    file = scenario.file
    if not any(member.stack for member in members):
        file = file.model_copy(update={"controller": None})
    own = replace(scenario, file=file, members=list(members), recorder=read_component(recorder, 0))
    return Flight(own)


class LiveFlight:
    """Its components count time from the world's step `origin`, and its air from the world's 0.

    `ending` says why it has stopped, if it has. With `after`, it takes over from that flight.
    """

    def __init__(
        self,
        scenario: Scenario,
        members: Sequence[Member],
        origin: int,
        is_recorded: bool,
        after: "LiveFlight | None" = None,
    ) -> None:
        if origin and scenario.world.turbulence and not after:
            members = [_in_turbulence(scenario, member) for member in members]
        self.flight, self.origin = flight_of_some(scenario, members, is_recorded), origin
        parts = self.parts = self.flight.parts
        self.ending: str | None = None
        self._laid_out = parts.memory.words.copy()
        self._inherited: set[Event] = set()
        self._has_given_last_row = False
        if after:
            hand_over(after.flight, after._laid_out, self.flight, self._laid_out)
            self._inherited = set(self.events())
            return
        if origin:
            for plant in parts.plants:
                clock_of(parts, plant)[0] = origin * int((scenario.dt * 2e9 + 1) / 2)  # ns
            parts.runner.start()
        self.flight.fly_to(0)

    @property
    def step(self) -> int:
        """On the world's clock."""
        return self.origin + self.parts.step

    def fly_to(self, step: int) -> None:
        """A divergence, or an error in a component, stops this flight and no other."""
        if self.ending:
            return
        try:
            self.flight.fly_to(step - self.origin)
            self.ending = self.flight.divergence
        except Exception as error:
            self.ending = str(error) if isinstance(error, InputError) else repr(error)
        if self.ending:
            _log.warning("%s", self.ending)

    def take_rows(self, is_last: bool) -> Floats:
        """Those recorded since the last call. The first column is the world's step."""
        is_last |= self.ending is not None
        if is_last:
            self.parts.runner.observe()
        rows = self.parts.recording.take(self.parts.run, is_last and not self._has_given_last_row)
        self._has_given_last_row = is_last
        rows[:, 0] = self.origin + np.rint(rows[:, 0] / self.flight.scenario.dt)
        return rows

    def events(self) -> list[Event]:
        """Timed by the world's clock."""
        self.parts.drain()
        began = self.origin * self.flight.scenario.dt
        events = (replace(one, time=began + one.time) for one in self.parts.journal.events())
        return [event for event in events if event not in self._inherited]


def _in_turbulence(scenario: Scenario, member: Member) -> Member:
    """Filters are drawn only when the clock reads 0, so a later start takes them from a step."""
    bare = replace(member, keys=member.keys.model_copy(update={"faults": ()}), changes=[])
    trial = flight_of_some(scenario, [replace(bare, components=[])], False)
    trial.fly_to(1)
    form = member.model.program.format
    stored, drawn = np.array(member.start._stored), trial.parts.plants[0].state(form)._stored
    stored[form.crash_index + 1 :] = drawn[form.crash_index + 1 :]
    return replace(member, start=form.from_bits(stored))
