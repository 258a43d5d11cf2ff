"""What the model's step and the stack's tick cost in a number type, on a microcontroller."""

from dataclasses import dataclass, replace
from typing import Any

from quadc.compiler import ENGINES, count_operations, find_engine, record
from quadc.export import delay_steps, usual_dt
from quadc.firmware import TARGETS, ToolError, measure_step, memory_of, missing_tool
from quadc.model import Model, checked_vehicle
from quadc.precision.course import Course
from quadc.simulation import Flight, load_scenario
from quadc.support import arguments
from quadc.support.errors import InputError
from quadc.support.stopping import check_not_stopped
from quadc.vehicle import Vehicle

# Knocked aside while it joins a curve, so that an MPC's limits bind and its preview is dearest.
_UPSET = {"height": 10, "velocity": [2, -1, -1], "euler": [0.5, -0.3, 0], "body_rates": [4, 3, 2]}
_ROUTE = {"minimum_snap": [[1, 0, 10], [2, 1, 10.5], [3, 0, 10]]}


@dataclass(frozen=True)
class StepCost:
    """One step on rotor speeds, in a steady wind, with the ground's stop."""

    operations: dict[str, int]  # by kind: add, multiply, divide, sqrt, sign, compare, logic, select
    state_bytes: int  # the vector, its remainders, and the commands that wait at dt = 1 ms
    instructions: int | None = None  # one step in flight, counted in QEMU
    flash_bytes: int | None = None  # of the whole library
    ram_bytes: int | None = None  # the state, and the stack that a step uses
    not_measured: str | None = None  # why those three are None


@dataclass(frozen=True)
class StackCost:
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


def _reason(error: Exception) -> str:
    if "overflowed by" in str(error):  # the linker's words
        return "it does not fit the board's memory"
    return str(error).strip().splitlines()[-1].removeprefix("scenario: ")


def step_cost(
    vehicle: Vehicle, scalar: str, *, compensated: bool | None, mcu: str | None = "cortex-m4"
) -> StepCost:
    """Of what `quadc export` writes, built as `make firmware` does. No `mcu` measures nothing."""
    checked_vehicle("vehicle", vehicle)
    engine, reason = find_engine(arguments.choice("scalar", scalar, ENGINES)), None
    try:
        model = Model(vehicle, scalar, compensated=compensated)
    except InputError as error:
        model, reason = Model(vehicle, compensated=compensated), str(error)  # for its shape

    form = model.program.format
    values = form.crash_index + form.rotors * delay_steps(model, usual_dt(model))
    operations = count_operations(record(model.program, "step", scalar))
    cost = StepCost(operations, values * engine.bits_type.itemsize)
    if reason or not mcu:
        return replace(cost, not_measured=reason or "it was not asked for")
    if missing := missing_tool(TARGETS[mcu].toolchain):
        return replace(cost, not_measured=f"{missing} is not installed")
    try:
        instructions, stack_bytes, flash = measure_step(model, TARGETS[mcu])
    except InputError as error:
        return replace(cost, not_measured=str(error))
    except (ToolError, OSError) as error:
        return replace(cost, not_measured=f"the toolchain or QEMU failed: {_reason(error)}")
    ram = cost.state_bytes + stack_bytes
    return replace(cost, instructions=instructions, flash_bytes=flash, ram_bytes=ram)


def stack_cost(course: Course, scalar: str, mcu: str) -> StackCost:
    """With the scenario's law and settings, in half a second of hard flight."""
    keys = course.with_its_stack([_ROUTE], _UPSET, 1) | {"controller": f"firmware:{scalar}@{mcu}"}
    try:
        flight = Flight(load_scenario(keys, {}))
        flight.fly_to(flight.scenario.steps_in(0.5), lambda _: check_not_stopped())
    except (InputError, OSError) as error:
        return StackCost(not_measured=_reason(error))
    tick: Any = flight.parts.python_components[0]
    cost, memory = tick.image.cost(), memory_of(tick.image.path, TARGETS[mcu].toolchain)
    tick.image.emulator.close()
    ram = memory.ram + cost.stack_bytes
    return StackCost(cost.law_instructions, cost.instructions, memory.flash, ram)
