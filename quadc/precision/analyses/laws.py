"""Whether a scenario's control law can be varied, and what it costs on the microcontroller."""

from dataclasses import dataclass
from typing import Any

from quadc.precision.course import Course
from quadc.precision.variants import STACK
from quadc.simulation import Flight, load_scenario
from quadc.support.errors import InputError
from quadc.support.stopping import check_not_stopped

# Knocked aside while it joins a curve, so that an MPC's limits bind and its preview is dearest.
_UPSET = {"height": 10, "velocity": [2, -1, -1], "euler": [0.5, -0.3, 0], "body_rates": [4, 3, 2]}
_ROUTE = {"minimum_snap": [[1, 0, 10], [2, 1, 10.5], [3, 0, 10]]}


@dataclass(frozen=True)
class LawCost:
    """Instructions, counted in QEMU. Flash and RAM are the whole flight image's, with its stack."""

    law_instructions: int | None = None
    tick_instructions: int | None = None
    flash_bytes: int | None = None
    ram_bytes: int | None = None
    not_measured: str | None = None

    @property
    def cells(self) -> list[str]:
        """For a LawResult's `columns`."""
        counts = self.law_instructions, self.tick_instructions, self.flash_bytes, self.ram_bytes
        return ["not measured" if count is None else f"{count:,}" for count in counts]


@dataclass(frozen=True)
class LawResult:
    """`plain_at` is where it computes in C's own types, which keeps it in float32.

    `costs` are by the stack's type.
    """

    name: str
    scenarios: list[str]
    plain_at: str | None
    costs: dict[str, LawCost]

    columns = (
        "Instructions: the law's worst call",
        "The worst tick",
        "Flash [bytes]",
        "RAM [bytes]",
    )


def plain_place(course: Course) -> str | None:
    design = course.ready(course.load("float64", STACK)).parts.plants[0].design
    return design.law.plain if design and design.law else None


def law_cost(course: Course, scalar: str) -> LawCost:
    """With the scenario's law and settings, in a second of hard flight on the true state."""
    from quadc.firmware import memory_of

    try:
        flight = Flight(load_scenario(_hard_second(course, scalar), {}))
        flight.fly_to(flight.scenario.steps_in(1), lambda _: check_not_stopped())
    except (InputError, OSError) as error:
        return LawCost(not_measured=str(error).strip().splitlines()[-1].removeprefix("scenario: "))
    tick: Any = flight.parts.python_components[0]
    cost, memory = tick.image.cost(), memory_of(tick.image.path)
    tick.image.emulator.close()
    ram = memory.ram + cost.stack_bytes
    return LawCost(cost.law_instructions, cost.instructions, memory.flash, ram)


def _hard_second(course: Course, scalar: str) -> dict[str, Any]:
    assert course.member.stack
    own = course.member.stack.keys()
    stack = own | {"truth": True, "in_flight": True, "mission": [_ROUTE], "until": 1}
    keys = {"vehicle": course.member.model.vehicle, "dt": course.scenario.dt, "start": _UPSET}
    return keys | {"components": [stack], "controller": f"firmware:{scalar}"}
