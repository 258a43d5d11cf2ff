"""A scenario in flight."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quadc.binding._native import State
from quadc.control.flight_stack import checked_request
from quadc.files import limits
from quadc.files.document import Document
from quadc.simulation.flight import Flight
from quadc.simulation.reading import load_scenario
from quadc.simulation.to_file import recorded_to_file
from quadc.support import arguments
from quadc.support.errors import InputError, Uncopyable, shown, suggestion
from quadc.trace import Trace
from quadc.trace.events import Event
from quadc.trace.origin import Origin
from quadc.vehicle import Vehicle

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Progress = Callable[[float, float], None]


class Simulation(Uncopyable):
    """Flies a scenario: a bundled name, a file, a dict of its keys, or a trace to fly again.

    Any top-level key can be overridden, as in `Simulation("tumble", scalar="posit16", seed=3)`.
    `run_code` lets a trace run the callbacks and plugins that it names.
    """

    _INSTEAD = "make another from the same scenario, which gives the same bits"

    def __init__(
        self,
        scenario: str | os.PathLike[str] | dict[str, Any] | Trace | None = None,
        /,
        *,
        run_code: bool = False,
        **overrides: Any,
    ) -> None:
        may_run = arguments.flag("run_code", run_code)
        self._scenario = load_scenario(scenario, overrides, run_code=may_run)
        self._busy = threading.Lock()
        self._flight: Flight
        self.reset()

    def reset(self) -> None:
        """Go back to the start: states, vehicles, components, noise, events and recording."""
        with self._alone():
            flight = Flight(self._scenario)
            for cause, note in self._scenario.notes:
                flight.parts.journal.add_now("note", cause, note)
            flight.fly_to(0)
            self._flight = flight

    @property
    def dt(self) -> float:
        """The time step, in seconds."""
        return self._scenario.dt

    @property
    def time(self) -> float:
        """Seconds since the start."""
        return self._flight.parts.step * self.dt

    @property
    def finished(self) -> bool:
        """Whether the flight has diverged, or has reached the scenario's duration."""
        duration, flight = self._scenario.file.duration, self._flight
        is_over = duration is not None and flight.parts.step >= self._scenario.steps_in(duration)
        return is_over or flight.divergence is not None

    @property
    def signals(self) -> Mapping[str, Any]:
        """Every signal's present value."""
        return self._flight.parts.signals

    @property
    def events(self) -> tuple[Event, ...]:
        """What has happened so far, in order."""
        self._flight.parts.drain()
        return tuple(self._flight.parts.journal.events())

    @property
    def trace(self) -> Trace:
        """What has been recorded so far, up to and including the present step."""
        flight = self._flight
        about = flight.about()
        flight.parts.runner.observe()
        state = self.state() if len(flight.parts.plants) == 1 else None
        trace = Trace(flight.parts.recording.arrays(), about, state)
        trace._origin = Origin(None, flight.protected, self._scenario.source.code)
        return trace

    def state(self, id: str | None = None) -> State:
        """A vehicle's present state. The id may be left out where there is one vehicle."""
        index = self._index(id)
        return self._flight.parts.plants[index].state(
            self._scenario.members[index].model.program.format
        )

    def vehicle(self, id: str | None = None) -> Vehicle:
        """A vehicle, with the changes made so far."""
        return self._flight.parts.plants[self._index(id)].model.vehicle

    def step(self, steps: int = 1) -> None:
        """Take some steps. A flight that diverges warns, and goes no further."""
        count = arguments.whole_number("steps", steps, 0, arguments.MAX_STEPS)
        parts = self._flight.parts
        if count * parts.recording.columns.nbytes > limits.RECORDED_BYTES:
            parts.recording.check_room(self._flight.rows_until(parts.step + count))
        self._fly_to(parts.step + count, None)

    def run(self, duration: float | None = None, *, progress: Progress | None = None) -> Trace:
        """Fly for `duration` seconds more, or to the scenario's end, and return the trace so far.

        `progress` is called now and then with the seconds flown, and the seconds to fly.
        """
        last = self._flight.last_step(duration)
        self._flight.parts.recording.check_room(self._flight.rows_until(last))
        self._fly_to(last, progress)
        return self.trace

    def record(
        self,
        path: str | os.PathLike[str],
        duration: float | None = None,
        *,
        progress: Progress | None = None,
    ) -> None:
        """Like `run`, but the trace goes to a file and not to memory.

        If the run fails or is interrupted, what was flown is written too, but replaces no file.
        """
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"path must be a file's name, got {shown(path)}")
        last = self._flight.last_step(duration)
        with self._alone():
            self._check_can_go_on()
        with recorded_to_file(self._flight, Path(path), last):
            self._fly_to(last, progress)

    def send(self, signal: str, values: ArrayLike) -> None:
        """Set a signal of `controller/external`, or a command that no component writes.

        It holds until the next is sent.
        """
        parts = self._flight.parts
        if not isinstance(signal, str) or signal not in parts.external:
            if isinstance(signal, str) and signal in parts.wires:
                raise InputError(f"'{signal}' is written by {parts.wires[signal].writer}")
            advice = suggestion(signal, parts.external) if parts.external else ""
            raise InputError(f"no controller/external publishes {shown(signal)}. {advice}".strip())
        wire = parts.external[signal]
        checked = wire.checked(values, finite=True)
        for plant in parts.plants:
            if plant.command is parts.wires[signal]:
                plant.check_command(checked)
        self._flight.send(signal, checked)

    def request(self, name: str, value: float | None = None, *, id: str | None = None) -> None:
        """Ask a vehicle's flight stack for a state, at its next turn. A refusal is an event."""
        parts = self._flight.parts
        if (place := parts.plants[self._index(id)].pilot) is None:
            raise InputError("this vehicle has no controller/flight_stack to ask")
        if name == "track":
            raise InputError("a simulation's routes are steps of its mission")
        state, climb, _ = checked_request(name, value)
        (order,) = parts.memory.view("order", int(parts.memory.view("pilot", place)["urgent"][0]))
        if order["request"] >= 0 and name != "emergency_stop":
            raise InputError("a request is already waiting: take some steps between requests")
        order["climb"], order["request"] = climb, state
        self._flight.not_repeatable = "a program made requests, which the scenario does not hold"

    def change(self, id: str | None = None, /, **keys: Any) -> None:
        """Give a vehicle new values for keys of its file, such as `mass`, `inertia` or `rotors`."""
        if not keys:
            raise InputError("change needs a key of the vehicle file, as in change(mass=1.2)")
        self._flight.change(self._index(id), keys, Document({}, "change"))

    def _index(self, id: str | None) -> int:
        ids = [member.id for member in self._scenario.members]
        if id is None and len(ids) == 1:
            return 0
        return ids.index(arguments.choice("vehicle id", id, ids))

    def _fly_to(self, last: int, progress: Progress | None) -> None:
        flight, first, dt = self._flight, self._flight.parts.step, self.dt

        def report(step: int) -> None:
            if progress:
                progress((step - first) * dt, (last - first) * dt)

        self._check_can_go_on()
        with self._alone():
            flight.fly_to(last, report)
        if flight.divergence:
            warnings.warn(flight.divergence, RuntimeWarning, stacklevel=3)

    def _check_can_go_on(self) -> None:
        if divergence := self._flight.divergence:
            raise InputError(f"the run cannot go on until it is reset: {divergence}")

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise InputError("the simulation is already running, in a callback or another thread")
        try:
            yield
        finally:
            self._busy.release()

    def __repr__(self) -> str:
        return f"Simulation({self._scenario.file.name!r}, at {self.time:g} s)"


def flight_of(simulation: Simulation) -> Flight:
    """Its present flight, for quadc's tools. A reset makes a new one."""
    return simulation._flight
