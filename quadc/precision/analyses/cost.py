"""What a step costs in each number type: operations, memory and a Cortex-M4F's instructions."""

from dataclasses import dataclass

from quadc.compiler import ENGINES, count_operations, find_engine, record
from quadc.export import delay_steps, usual_dt
from quadc.model import Model, checked_vehicle
from quadc.support import arguments
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle


@dataclass(frozen=True)
class StepCost:
    """One step on rotor speeds, in a steady wind, with the ground's stop."""

    operations: dict[str, int]  # by kind: add, multiply, divide, sqrt, sign, compare, logic, select
    state_bytes: int  # the vector, its remainders, and the commands that wait at dt = 1 ms
    instructions: int | None  # Cortex-M4F, one step in flight, counted in QEMU
    not_measured: str | None  # why instructions is None


def step_cost(
    vehicle: Vehicle, scalar: str, *, compensated: bool, measure: bool = True
) -> StepCost:
    """The instructions are those of what `quadc export` writes, built as `make firmware` does."""
    checked_vehicle("vehicle", vehicle)
    engine = find_engine(arguments.choice("scalar", scalar, ENGINES))
    arguments.flag("compensated", compensated)
    instructions: int | None
    reason: str | None
    try:
        model = Model(vehicle, scalar, compensated=compensated)
    except InputError as error:
        model = Model(vehicle, compensated=compensated)  # for its shape
        instructions, reason = None, str(error)
    else:
        instructions, reason = _measured(model) if measure else (None, "it was not asked for")

    form = model.program.format
    values = form.crash_index + form.rotors * delay_steps(model, usual_dt(model))
    operations = count_operations(record(model.program, "step", scalar))
    return StepCost(operations, values * engine.bits_type.itemsize, instructions, reason)


def _measured(model: Model) -> tuple[int | None, str | None]:
    from quadc.firmware import TARGETS, ToolError, instructions_in_flight, missing_tool

    if missing := missing_tool():
        return None, f"{missing} is not installed"
    try:
        return instructions_in_flight(model, TARGETS["cortex-m4"]), None
    except InputError as error:
        return None, str(error)
    except (ToolError, OSError) as error:
        return None, f"the Arm toolchain or QEMU failed: {str(error).strip().splitlines()[-1]}"
