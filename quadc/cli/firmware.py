"""What `make firmware` and `make firmware-check` run."""

import argparse
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from quadc.cli.terminal import print_table
from quadc.control import Design
from quadc.export import EXPORT_SCALARS, is_taped, stack_sources
from quadc.files.kinds import EXPORT
from quadc.files.output import outputs_in
from quadc.firmware import (
    LIBRARY_FLAGS,
    TARGETS,
    Target,
    ToolError,
    build_flight_image,
    build_library,
    build_stack_library,
    memory_of,
)
from quadc.firmware_checks.checking import build_image, compare_with_host, fly_on_both, run_plans
from quadc.firmware_checks.flights import study_plans
from quadc.model import Model
from quadc.support import arguments
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, load_vehicle

_OF_THE_STACK = ("quadc_stack.o", "libquadc_stack.a", "flight.elf", "flight.bin")


def number_type(target: Target) -> str:
    return f"compensated {target.scalar}" if target.compensated else target.scalar


def folder_for(name: str, target: Target, out: Path) -> Path:
    """A taped build has no flight stack, and so keeps clear of another build's."""
    if not is_taped(target.scalar, target.compensated):
        return out / name
    return out / f"{name} {number_type(target)}".replace(" ", "-")


def stack_library(vehicle: Vehicle, target: Target, folder: Path) -> list[Path]:
    """A taped export has none, nor has a vehicle that cannot control every axis."""
    if vehicle.uncontrollable_axes or is_taped(target.scalar, target.compensated):
        for name in _OF_THE_STACK:  # another vehicle's must not be flashed for this one
            (folder / name).unlink(missing_ok=True)
        earlier = "quadc_stack.h", "quadc_stack.c", "quadc_stack_tuning.c"
        outputs_in(folder, EXPORT, (), {}, earlier).write({})
        return []
    sources = stack_sources(Design(Model(vehicle, target.scalar), {}))  # beside the model's header
    return [build_stack_library(sources, target.cpu_flags, folder)]


def libraries(vehicle: Vehicle, target: Target, folder: Path) -> list[Path]:
    """The model's, and the flight stack's if there is one."""
    flags = (*LIBRARY_FLAGS, *target.cpu_flags)
    library = build_library(vehicle, target.scalar, flags, folder, target.compensated)
    return [library, *stack_library(vehicle, target, folder)]


def build(vehicle: Vehicle, target: Target, out: Path) -> Path:
    """Build for a known board, and return the image."""
    library, *stack = libraries(vehicle, target, folder_for(target.name, target, out))
    image = build_image(vehicle, target, library)
    images = [image, *(build_flight_image(target, built) for built in stack)]
    title = f"{vehicle.name} for the {target.name}, in {number_type(target)}"
    print_memory(title, library, *stack, *images)
    print(f"To flash: {' or '.join(str(path.with_suffix('.bin')) for path in images)}\n")
    return image


def print_memory(title: str, *paths: Path) -> None:
    sizes = {path: memory_of(path) for path in paths}
    rows = [(str(path), f"{size.flash:,}", f"{size.ram:,}") for path, size in sizes.items()]
    print_table(title, ("file", "flash [bytes]", "RAM, less stack [bytes]"), rows)


def check(vehicle: Vehicle, target: Target, image: Path) -> bool:
    """Fly the image in QEMU, and say whether it gave the host's bits."""
    plans = study_plans(vehicle, target.scalar, target.compensated)
    report = run_plans(target, image, plans)
    checks = compare_with_host(report, vehicle, target.scalar, target.compensated, plans)
    is_usual = replace(target, compensated=target.compensated or None) == TARGETS["cortex-m4"]
    has_stack = is_usual and not vehicle.uncontrollable_axes
    if has_stack:
        checks["mission, on the flight image"], cost = fly_on_both("mission", vehicle=vehicle)
    rows = [(name, "same" if passed else "DIFFERENT") for name, passed in checks.items()]
    print_table(f"{target.name} in QEMU ({target.machine})", ("check", "against the host"), rows)
    figures = report.figures
    print(
        f"Instructions per step: {figures['instructions_in_flight']:,} in flight, "
        f"{figures['instructions_on_ground']:,} on the ground. "
        f"Stack: {figures['stack_bytes']:,} bytes."
    )
    if has_stack:
        print(
            f"Flight stack: {cost.instructions:,} in the worst tick. "
            f"Stack: {cost.stack_bytes:,} bytes."
        )
    print()
    return all(checks.values())


def run(options: argparse.Namespace) -> bool:
    vehicle = load_vehicle(options.vehicle)
    names = [options.mcu] if options.mcu else list(TARGETS) if options.check else ["cortex-m4"]
    targets = [TARGETS[arguments.choice("MCU", name, TARGETS)] for name in names]
    if options.scalar:
        scalar = arguments.choice("SCALAR", options.scalar, EXPORT_SCALARS)
        targets = [replace(target, scalar=scalar) for target in targets]
    if options.compensated:
        compensated = arguments.choice("COMPENSATED", options.compensated, ("0", "1")) == "1"
        targets = [replace(target, compensated=compensated) for target in targets]
    if options.cpu_flags:
        if options.check:
            raise InputError(
                "there is no board to check CPU_FLAGS on; run quadc_self_test() on yours"
            )
        target = replace(targets[0], cpu_flags=tuple(shlex.split(options.cpu_flags)))
        built = libraries(vehicle, target, folder_for("custom", target, options.out))
        print_memory(f"{vehicle.name} for {options.cpu_flags}, in {number_type(target)}", *built)
        return True

    passed = True
    for target in targets:
        image = build(vehicle, target, options.out)
        passed &= not options.check or check(vehicle, target, image)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m quadc.cli.firmware", description=__doc__)
    parser.add_argument("--check", action="store_true", help="also fly the images in QEMU")
    parser.add_argument("--vehicle", default="rp1")
    parser.add_argument("--mcu", default="", help=" or ".join(TARGETS))
    parser.add_argument("--scalar", default="", help="if not the processor's own")
    parser.add_argument("--compensated", default="", help="1 carries all rounding on, and 0 none")
    parser.add_argument("--cpu-flags", default="", help="build only the library, with these")
    parser.add_argument("--out", type=Path, default=Path("build/firmware"))
    try:
        return 0 if run(parser.parse_args()) else 1
    except (InputError, ToolError) as error:
        print(f"firmware: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
