"""What `make firmware` and `make firmware-check` run."""

import argparse
import shlex
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from quadc.cli.terminal import print_table
from quadc.control import Design, StackTypes, load_law
from quadc.export import EXPORT_SCALARS, STACK_FILES, is_taped, stack_sources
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

_OF_THE_STACK = (
    *(f"quadc_stack{part}.o" for part in ("", "_law", "_estimator", "_rate_loop")),
    "libquadc_stack.a",
    "flight.elf",
    "flight.bin",
)


class Stack(NamedTuple):
    """With no `types`, it has the model's."""

    law: str | None = None
    types: str | None = None


def number_type(target: Target) -> str:
    return f"compensated {target.scalar}" if target.compensated else target.scalar


def folder_for(name: str, target: Target, out: Path) -> Path:
    """A taped build keeps clear of the usual one."""
    if not is_taped(target.scalar, target.compensated):
        return out / name
    return out / f"{name} {number_type(target)}".replace(" ", "-")


def stack_library(vehicle: Vehicle, target: Target, folder: Path, stack: Stack) -> list[Path]:
    """A vehicle that cannot control every axis has none."""
    sources = {}
    if stack.law or not vehicle.uncontrollable_axes:
        types = stack.types or target.scalar
        sources = stack_sources(Design.of(types, {"law": stack.law}, partial(Model, vehicle)))
    for name in _OF_THE_STACK:  # another vehicle's must not be flashed for this one
        (folder / name).unlink(missing_ok=True)
    outputs_in(folder, EXPORT, (), {}, [name for name in STACK_FILES if name not in sources]).write(
        {}
    )
    return [build_stack_library(sources, target.cpu_flags, folder)] if sources else []


def libraries(vehicle: Vehicle, target: Target, folder: Path, stack: Stack) -> list[Path]:
    """The model's, and the flight stack's if there is one."""
    flags = (*LIBRARY_FLAGS, *target.cpu_flags)
    library = build_library(vehicle, target.scalar, flags, folder, target.compensated)
    return [library, *stack_library(vehicle, target, folder, stack)]


def build(vehicle: Vehicle, target: Target, out: Path, stack: Stack) -> Path:
    """Build for a known board, and return the image."""
    library, *others = libraries(vehicle, target, folder_for(target.name, target, out), stack)
    image = build_image(vehicle, target, library)
    images = [image, *(build_flight_image(target, built) for built in others)]
    title = f"{vehicle.name} for the {target.name}, in {number_type(target)}"
    print_memory(title, target, library, *others, *images)
    print(f"To flash: {' or '.join(str(path.with_suffix('.bin')) for path in images)}\n")
    return image


def print_memory(title: str, target: Target, *paths: Path) -> None:
    sizes = {path: memory_of(path, target.toolchain) for path in paths}
    rows = [(str(path), f"{size.flash:,}", f"{size.ram:,}") for path, size in sizes.items()]
    print_table(title, ("file", "flash [bytes]", "RAM, less stack [bytes]"), rows)


def check(vehicle: Vehicle, target: Target, image: Path, stack: Stack) -> bool:
    """Fly the image in QEMU, and say whether it gave the host's bits."""
    plans = study_plans(vehicle, target.scalar, target.compensated)
    report = run_plans(target, image, plans)
    checks = compare_with_host(report, vehicle, target.scalar, target.compensated, plans)
    law, types = stack.law, stack.types or target.scalar
    if has_stack := not vehicle.uncontrollable_axes:
        keys = {"vehicle": vehicle} | ({"law": law} if law else {})
        is_same, cost = fly_on_both("mission", types, target.name, **keys)
        checks["mission, on the flight image"] = is_same
    rows = [(name, "same" if passed else "DIFFERENT") for name, passed in checks.items()]
    print_table(f"{target.name} in QEMU ({target.machine})", ("check", "against the host"), rows)
    figures = report.figures
    print(
        f"Instructions per step: {figures['instructions_in_flight']:,} in flight, "
        f"{figures['instructions_on_ground']:,} on the ground. "
        f"Stack: {figures['stack_bytes']:,} bytes."
    )
    if has_stack:
        in_the_law = f", and {cost.law_instructions:,} in the law's worst call" * bool(law)
        print(
            f"Flight stack: {cost.instructions:,} in the worst tick{in_the_law}. "
            f"Stack: {cost.stack_bytes:,} bytes."
        )
    print()
    return all(checks.values())


def run(options: argparse.Namespace) -> bool:
    vehicle, law = load_vehicle(options.vehicle), options.law or None
    load_law(law)  # which fails before anything is built
    names = [options.mcu] if options.mcu else list(TARGETS) if options.check else ["cortex-m4"]
    targets = [TARGETS[arguments.choice("MCU", name, TARGETS)] for name in names]
    stack = Stack(law)
    if scalar := options.scalar:
        types = StackTypes.of(
            scalar if "=" in scalar else arguments.choice("SCALAR", scalar, EXPORT_SCALARS)
        )
        stack, targets = Stack(law, str(types)), [replace(x, scalar=types.law) for x in targets]
    if options.compensated:
        compensated = arguments.choice("COMPENSATED", options.compensated, ("0", "1")) == "1"
        targets = [replace(target, compensated=compensated) for target in targets]
    if options.cpu_flags:
        if options.check:
            raise InputError(
                "there is no board to check CPU_FLAGS on; run quadc_self_test() on yours"
            )
        target = replace(targets[0], cpu_flags=tuple(shlex.split(options.cpu_flags)))
        built = libraries(vehicle, target, folder_for("custom", target, options.out), stack)
        print_memory(
            f"{vehicle.name} for {options.cpu_flags}, in {number_type(target)}", target, *built
        )
        return True

    passed = True
    for target in targets:
        image = build(vehicle, target, options.out, stack)
        passed &= not options.check or check(vehicle, target, image, stack)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m quadc.cli.firmware", description=__doc__)
    parser.add_argument("--check", action="store_true", help="also fly the images in QEMU")
    parser.add_argument("--vehicle", default="rp1")
    parser.add_argument("--mcu", default="", help=" or ".join(TARGETS))
    parser.add_argument("--scalar", default="", help="if not the processor's own")
    parser.add_argument("--compensated", default="", help="1 carries all rounding on, and 0 none")
    parser.add_argument(
        "--law", default="", help="mpc, a .c file or a policy, in place of the cascade"
    )
    parser.add_argument("--cpu-flags", default="", help="build only the library, with these")
    parser.add_argument("--out", type=Path, default=Path("build/firmware"))
    try:
        return 0 if run(parser.parse_args()) else 1
    except (InputError, ToolError) as error:
        print(f"firmware: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
