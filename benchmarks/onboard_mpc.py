"""The onboard MPC: its cost on the Cortex-M4F, its tracking, and its solver beside TinyMPC."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.mpc import tinympc
from benchmarks.mpc.problems import Plant, binds, command_error, default_program, recorded_problems
from benchmarks.mpc.solvers import Solver, own_solver
from benchmarks.results import Result, best_times
from quadc import Model, Simulation, Vehicle, load_vehicle
from quadc.control.design import Design
from quadc.firmware import TARGETS, building, flying
from quadc.firmware_checks.checking import fly_on_both
from quadc.support.arguments import Floats
from quadc.vehicle import bundled_multirotors

ACCURACY = 0.001  # of full thrust: the RMS error of the first command, where a limit binds
RHOS = (2, 1, 4, 0.5, 8, 0.25, 16)
MOST_ITERATIONS = 200


def measure(vehicle: Vehicle, folder: Path) -> list[Result]:
    errors = {name: 100 * _tracking_error(name) for name in bundled_multirotors()}
    worst = max(errors, key=errors.__getitem__)
    results = [
        Result(
            "Onboard MPC: cm RMS on figure_eight, worst vehicle",
            errors[worst],
            f"{worst}; {errors['rp1']:.2f} on rp1",
            at_most=2,
        )
    ]
    if missing := building.missing_tool():
        print(f"The onboard MPC's instructions were not counted: that needs {missing}.")
    else:
        for each in (vehicle, load_vehicle("hex_s550"), load_vehicle("octo_x8")):
            results += cost_on_board(each)
    if not (sources := tinympc.fetched(folder)):
        print(f"TinyMPC was not measured: pip could not download tinympc {tinympc.VERSION}.")
        return results
    can_count = not missing and _has_cpp_headers(folder)
    if not can_count:
        print("TinyMPC was timed only on the host: QEMU needs libstdc++-arm-none-eabi-dev too.")
    for each in (vehicle, load_vehicle("dji_matrice")):
        problems = recorded_problems(each)
        for is_warm in (True, False):
            results += _beside_tinympc(
                each, problems, is_warm, sources, folder if can_count else None
            )
    return results


def _tracking_error(vehicle: str) -> float:
    """After the first lap."""
    trace = Simulation("figure_eight", vehicle=vehicle, law="mpc").run()
    gaps = (trace["position"] - trace["setpoint/position"])[trace["time"] >= 6]
    return float(np.sqrt(np.mean(np.sum(gaps**2, axis=1))))


def dearest_flight() -> dict[str, Any]:
    """The limits bind while a minimum-snap route is joined. After an upset, cheap commands see to
    that on any vehicle, and do not change the work."""
    points = [[0, 0, 20, 0], [1, 0, 21, 3], [1, 1, 20, -2], [0, 1, 21, 0]]
    mission = [{"at": 0.01}, {"minimum_snap": points}]
    stack: dict[str, Any] = {"use": "controller/flight_stack", "law": "mpc", "mission": mission}
    stack["law_settings"] = {"command_weight": 0.005}
    start = {"position": (0.5, 0, 20), "euler": (0.6, 0.3, 1), "body_rates": (-3, 4, 2)}
    return {"start": start, "duration": 0.6, "components": ["sensor/imu", "sensor/mocap", stack]}


def cost_on_board(vehicle: Vehicle) -> list[Result]:
    is_same, cost = fly_on_both(dearest_flight(), vehicle=vehicle)
    if not is_same:
        raise ArithmeticError(f"the firmware does not fly {vehicle.name} with the host's bits")
    design = Design(Model(vehicle, "float32"), {"law": "mpc"})
    image = flying.image_for(design, TARGETS["cortex-m4"])
    memory, settings = building.memory_of(image), default_program(vehicle).settings
    name = f"Onboard MPC, {len(vehicle.rotors)} rotors"
    return [
        Result(
            f"{name}: Cortex-M4F instructions a call, at worst",
            cost.law_instructions,
            f"{settings.horizon} steps, {settings.iterations} iterations",
            at_most=150_000,
        ),
        Result(
            f"{name}: bytes of RAM, whole image",
            memory.ram + cost.stack_bytes,
            f"{cost.stack_bytes:,} of stack; {memory.flash:,} of flash",
            at_most=24 * 1024,
        ),
    ]


def _has_cpp_headers(folder: Path) -> bool:
    (source := folder / "probe.cpp").write_text("#include <complex>\n")
    try:
        return bool(building.tool("gcc", "-E", source))
    except building.ToolError:
        return False


def _needed(solver: Solver, optima: Floats, chosen: Any, is_warm: bool, most: int) -> int | None:
    """The fewest iterations that reach the accuracy on the chosen problems."""
    for count in range(1, most + 1):
        if command_error(solver.plans(count, is_warm)[chosen], optima[chosen]) <= ACCURACY:
            return count
    return None


def _beside_tinympc(
    vehicle: Vehicle, problems: Floats, is_warm: bool, sources: Path, folder: Path | None
) -> list[Result]:
    """Both solve the program that TinyMPC makes of ours with its best rho."""
    name = f"{vehicle.name}, {'warm' if is_warm else 'cold'}"
    flown, best, their_count = default_program(vehicle), None, MOST_ITERATIONS + 1
    for rho in RHOS:
        program = tinympc.as_it_solves(flown, rho)
        optima = Plant.of(program).optima(problems)
        chosen = np.flatnonzero(binds(problems, optima))
        theirs = tinympc.tinympc_solver(sources, program, problems, rho)
        if count := _needed(theirs, optima, chosen, is_warm, their_count - 1):
            best, their_count = (rho, theirs, optima, chosen), count
    if not best:
        print(f"TinyMPC did not reach the accuracy in {MOST_ITERATIONS} iterations: {name}.")
        return []
    rho, theirs, optima, chosen = best
    ours, title = (
        own_solver(theirs.program, problems),
        f"Onboard MPC: speed-up over TinyMPC ({name})",
    )
    if not (count := _needed(ours, optima, chosen, is_warm, 10 * MOST_ITERATIONS)):
        return [Result(title, 0.0, "it did not reach the accuracy", at_least=1)]

    timed = {"theirs": theirs.timed(chosen, their_count), "ours": ours.timed(chosen, count)}
    their_time, time = best_times(timed, 1).values()
    detail = f"{their_time * 1e6:.0f} / {time * 1e6:.1f} us; {their_count} / {count} iterations"
    results = [Result(f"{title}, host", their_time / time, f"{detail}; rho {rho}", at_least=1)]
    if folder:
        their_cost = theirs.instructions(chosen[:8], their_count, folder)
        cost = ours.instructions(chosen[:8], count, folder)
        detail = f"{their_cost:,} / {cost:,} instructions"
        results.append(Result(f"{title}, Cortex-M4F", their_cost / cost, detail, at_least=1))
    return results
