"""A run's events, from the runner's notes and from the host."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence

from quadc.control.tables import CAUSES, STATES, cause_text, fault_names, refusal_text, source_names
from quadc.files import limits
from quadc.simulation.plant import Plant
from quadc.trace.events import INSTABILITY_PASSED, RATES_CLAMPED, STATE_KEPT, Event, onsets


def _stack_news(time: float, news: int, plant: Plant) -> Iterator[Event]:
    """`news` is packed by `debrief` in `engine/runner/flight_stack.h`."""
    state, before, request, refusal, cause = news.to_bytes(8, "little")[:5]
    faults, distrusted, rotor = news >> 40 & 511, news >> 49 & 511, (news >> 58) - 1

    def event(kind: str, cause: str, detail: str) -> Event:
        return Event(time, kind, cause, detail, plant.id)

    doubts = {*source_names(distrusted), *[f"rotor/{rotor}"] * (rotor >= 0)}
    for part in sorted(doubts - plant.noted_doubts):
        yield event("health", part, f"distrusts {part}")
    for part in sorted(plant.noted_doubts - doubts):
        if not part.startswith("rotor/") or STATES[state] != "disarmed":
            yield event("health", part, f"trusts {part} again")
    plant.noted_doubts = doubts

    if refusal:
        yield event("refusal", STATES[request], refusal_text(request, before, refusal))
    is_new_cause, plant.noted_cause = cause != plant.noted_cause, cause
    is_response = state != before and (is_new_cause or STATES[state] in ("failsafe", "return_home"))
    if is_new_cause and CAUSES[cause].name.startswith("LAW_"):
        why = cause_text(cause, faults)
        detail = f"the cascade took over, and the state is now {STATES[state]}: {why}"
        yield event("failsafe", fault_names(cause, faults)[0], detail)
    elif cause and is_response:
        names = ",".join(fault_names(cause, faults))
        yield event("failsafe", names, f"{STATES[state]}: {cause_text(cause, faults)}")
    elif state != before:
        yield event("stack", STATES[state], STATES[state])


class EventList:
    """Keeps the first events of each kind, and counts them all."""

    def __init__(self) -> None:
        self.kept: list[Event] = []
        self.counts: Counter[str] = Counter()

    def add(self, event: Event) -> None:
        self.counts[event.kind] += 1
        if self.counts[event.kind] <= limits.EVENTS:
            self.kept.append(event)

    def unlisted(self, time: float) -> list[Event]:
        """One event for each kind that has more than were kept."""
        return [
            Event(time, kind, "unlisted", f"{count - limits.EVENTS} more {kind} events")
            for kind, count in self.counts.items()
            if count > limits.EVENTS
        ]


class Journal:
    """A guard that acts on several steps in a row gets one event, which counts them."""

    def __init__(
        self, plants: Sequence[Plant], dt: float, max_rate: float, present_step: Callable[[], int]
    ) -> None:
        self._plants, self._dt, self._present_step = plants, dt, present_step
        self._guards = {
            RATES_CLAMPED: ("max_rate", f"clamped the body rates to {max_rate:g} rad/s"),
            STATE_KEPT: ("not_finite", "kept the last finite state"),
            INSTABILITY_PASSED: ("unstable", "let an unstable step pass"),
        }
        self._list = EventList()
        self._acting_since: dict[tuple[int, int], int] = {}
        self._notes_read = 0
        self.foreseen: Sequence[Event] = ()  # listed once their time has come

    @property
    def kinds(self) -> Container[str]:
        """Of the events so far."""
        return self._list.counts.keys()

    def add_now(self, kind: str, cause: str, detail: str, vehicle: str = "") -> None:
        self._list.add(Event(self._present_step() * self._dt, kind, cause, detail, vehicle))

    def read_notes(self, first: int, notes: Sequence[tuple[int, int, int]]) -> None:
        """Each is a step, a plant and its new bits. Those that were read before are skipped."""
        for step, index, bits in notes[self._notes_read - first :]:
            self._notes_read += 1
            if index < 0:
                for event in _stack_news(step * self._dt, bits, self._plants[-1 - index]):
                    self._list.add(event)
                continue
            plant = self._plants[index]
            before, plant.noted_bits = plant.noted_bits, bits
            for event in onsets(step * self._dt, before, bits, plant.model.vehicle, plant.id):
                self._list.add(event)
            for guard in self._guards:
                if bits & guard:
                    self._acting_since.setdefault((index, guard), step)
                elif (since := self._acting_since.pop((index, guard), None)) is not None:
                    self._list.add(self._guard_event(index, guard, since, step))

    def _guard_event(self, index: int, guard: int, since: int, end: int) -> Event:
        cause, words = self._guards[guard]
        span = "once" if end - since == 1 else f"on {end - since} steps in a row"
        detail = f"a guard {words} {span}"
        return Event(since * self._dt, "guard", cause, detail, self._plants[index].id)

    def events(self) -> list[Event]:
        """All so far, in order of time."""
        step = self._present_step()
        acting = [self._guard_event(*key, at, step + 1) for key, at in self._acting_since.items()]
        due = [event for event in self.foreseen if event.time <= step * self._dt]
        unlisted = self._list.unlisted(step * self._dt)
        return sorted(due + self._list.kept + acting + unlisted, key=lambda event: event.time)
