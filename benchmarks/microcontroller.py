"""Instructions and flash on the Cortex-M4F, and what fixed point saves on the Cortex-M0."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.results import Result
from quadc import Model, Vehicle
from quadc.control.design import Design
from quadc.firmware import building, run_image
from quadc.firmware.targets import TARGETS
from quadc.firmware_checks.checking import build_image, fly_on_both


def measure(vehicle: Vehicle, folder: Path) -> list[Result]:
    """Build the library as `make firmware` does, and count in QEMU."""
    if not (shutil.which("arm-none-eabi-gcc") and shutil.which("qemu-system-arm")):
        print("The Cortex-M4F was not measured: it needs the Arm toolchain and QEMU.")
        return []
    target = TARGETS["cortex-m4"]
    flags = (*target.cpu_flags, *building.LIBRARY_FLAGS)
    library = building.build_library(vehicle, target.scalar, flags, folder)
    figures = run_image(target, build_image(vehicle, target, library)).figures
    flying, grounded = figures["instructions_in_flight"], figures["instructions_on_ground"]
    outside = building.needed_symbols(library)
    return [
        Result(
            "Cortex-M4F: instructions a step, at worst",
            max(flying, grounded),
            f"{flying:,} in flight",
            at_most=1100,
        ),
        Result(
            "Cortex-M4F: bytes of flash, whole library",
            building.memory_of(library).flash,
            f"{figures['stack_bytes']} bytes of stack",
            at_most=12 * 1024,
        ),
        Result(
            "Cortex-M4F: heap, double or other routines needed",
            len(outside),
            ", ".join(outside),
            at_most=0,
        ),
        Result(
            "Cortex-M4F: instructions a step in float16",
            _float16_step(vehicle, folder),
            at_most=5000,
        ),
        *_flight_stack(vehicle, folder),
        _fixed_point_tick(vehicle),
    ]


def _fixed_point_tick(vehicle: Vehicle) -> Result:
    fixed, floating = (
        fly_on_both(_busiest_flight(), scalar, "cortex-m0", vehicle=vehicle)[1].instructions
        for scalar in ("fixed32", "float32")
    )
    name = "Cortex-M0 flight stack: the worst tick in fixed32, relative to float32"
    return Result(name, fixed / floating, f"{fixed:,} and {floating:,} instructions", at_most=0.5)


def _float16_step(vehicle: Vehicle, folder: Path) -> int:
    target = TARGETS["cortex-m4"]
    flags = (*target.cpu_flags, *building.LIBRARY_FLAGS)
    library = building.build_library(vehicle, "float16", flags, folder / "float16")
    figures = run_image(
        target, build_image(vehicle, replace(target, scalar="float16"), library)
    ).figures
    return max(figures["instructions_in_flight"], figures["instructions_on_ground"])


def _busiest_flight() -> dict[str, Any]:
    """Every sensor is new on every tick, and each kind of route is joined while another runs."""
    sensors = ("imu", "barometer", "magnetometer", "gps", "battery")
    points = [[1, 0, 2, 3], [1, 1, 2, -2], [0, 1, 1, 0]]
    mission = [
        *("arm", {"take_off": 0.5}, {"at": 1.5}),
        *({"circle": {"center": [0, 0, 1], "radius": 1, "period": 4, "yaw": 2}}, {"at": 2}),
        *({"minimum_snap": points}, {"at": 2.5}, {"waypoints": points * 2}, {"at": 3}, "land"),
    ]
    components: list[Any] = [{"use": f"sensor/{name}", "rate": 500} for name in sensors]
    components.append({"use": "controller/flight_stack", "mission": mission})
    weak = {"time": 1.2, "part": "rotor/0", "kind": "scale", "value": 0.3, "duration": 0.3}
    return {"start": "rest", "duration": 4, "components": components, "faults": [weak]}


def _flight_stack(vehicle: Vehicle, folder: Path) -> list[Result]:
    target, design = TARGETS["cortex-m4"], Design(Model(vehicle, "float32"), {"notch": 120})
    sources = building.flight_sources(design)
    library = building.build_stack_library(sources, target.cpu_flags, folder)
    loop = run_image(target, building.link_image("rate_loop_cost", target, library))
    memory = building.memory_of(building.build_flight_image(target, library))
    _, cost = fly_on_both(_busiest_flight(), vehicle=vehicle)
    name = "Cortex-M4F flight stack"
    return [
        Result(f"{name}: instructions in the rate loop", loop.figures["rate_loop"], at_most=800),
        Result(f"{name}: instructions in the worst tick", cost.instructions, at_most=15_000),
        Result(f"{name}: bytes of flash, whole image", memory.flash, at_most=64 * 1024),
        Result(
            f"{name}: bytes of RAM, with the stack",
            memory.ram + cost.stack_bytes,
            f"{cost.stack_bytes:,} of stack",
            at_most=12 * 1024,
        ),
    ]
