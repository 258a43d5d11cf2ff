"""A scenario, checked: its world and vehicles made, and its components' settings read."""

from dataclasses import dataclass
from typing import Any

from quadc.control.laws import Law
from quadc.files import limits
from quadc.files.document import Document
from quadc.model import Model, State
from quadc.simulation.scenario.component import Component
from quadc.simulation.scenario.schema import ScenarioFile, VehicleKeys
from quadc.simulation.scenario.sources import Source
from quadc.simulation.scenario.vehicles import Change
from quadc.support.errors import InputError, shown
from quadc.vehicle import file_keys
from quadc.world import World


@dataclass(frozen=True)
class Member:
    """One vehicle of a scenario. `keys` are its own, with those that it inherits."""

    id: str
    keys: VehicleKeys
    model: Model
    start: State
    changes: list[tuple[Change, Model, Document]]
    components: list[Component]
    faults_home: Document

    @property
    def stack(self) -> Component | None:
        return next((one for one in self.components if one.is_a_stack), None)

    @property
    def law(self) -> Law | None:
        """Its flight stack's, unless that is the cascade."""
        return self.stack.law if self.stack else None


@dataclass(frozen=True)
class Scenario:
    """`recorder` is the one component that belongs to no vehicle."""

    file: ScenarioFile
    document: Document
    source: Source
    dt: float
    world: World
    members: list[Member]
    recorder: Component

    @property
    def names_code(self) -> bool:
        """Whether flying it runs a callback, an installed plugin or a law in C."""
        return any(one.code for member in self.members for one in member.components)

    @property
    def law_checksums(self) -> dict[str, str]:
        """Of each law in C, by the name that a trace gives it."""
        stacks = filter(None, (member.stack for member in self.members))
        return {str(s.settings.law): s.law.checksum for s in stacks if s.law and s.law.files}

    @property
    def notes(self) -> list[tuple[str, str]]:
        """Why a trace that is flown again may differ: each a cause, and words that follow "was"."""
        edited = [
            ("law", f"first flown with another version of {shown(name)}, so the flight may differ")
            for name, checksum in self.law_checksums.items()
            if self.source.law_checksums.get(name, checksum) != checksum
        ]
        return [("release", self.source.note), *edited] if self.source.note else edited

    def prefix_of(self, member: Member) -> str:
        """What begins its signals' names, also while it flies apart from the file's others."""
        return f"{member.id}/" if len(self.file.vehicles or ()) > 1 else ""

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
        own["vehicle"] = file_keys(member.model.vehicle)
        own["changes"] = [{"time": change.time, **change.keys} for change in made]
        if faults := member.keys.faults:
            own["faults"] = [fault.model_dump(exclude_none=True) for fault in faults]
        own["components"] = [component.keys() for component in member.components]
        entries.append(own)
    keys: dict[str, Any] = outline | {"dt": scenario.dt, "duration": duration}
    keys |= {"vehicles": entries, "components": []} if scenario.file.vehicles else entries[0]
    keys["components"] = [*keys["components"], scenario.recorder.keys()]
    return keys
