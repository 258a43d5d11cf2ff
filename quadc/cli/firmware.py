"""What `make firmware` and `make firmware-check` run."""

import argparse
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from quadc.cli.terminal import print_table
from quadc.control import Design, load_law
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
    target_for,
)
from quadc.firmware_checks.checking import build_image, compare_with_host, fly_on_both, run_plans
from quadc.firmware_checks.flights import study_plans
from quadc.model import Model
from quadc.support import arguments
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, load_vehicle

_OF_THE_STACK = (
    "quadc_stack.o",
    "quadc_stack_law.o",
    "libquadc_stack.a",
    "flight.elf",
    "flight.bin",
)


def number_type(target: Target) -> str:
    return f"compensated {target.scalar}" if target.compensated else target.scalar


def folder_for(name: str, target: Target, out: Path) -> Path:
    """A taped build keeps clear of the usual one."""
    if not is_taped(target.scalar, target.compensated):
        return out / name
    return out / f"{name} {number_type(target)}".replace(" ", "-")


def stack_library(vehicle: Vehicle, target: Target, folder: Path, law: str | None) -> list[Path]:
    """A vehicle that cannot control every axis has none."""
    has_one = law or not vehicle.uncontrollable_axes
    sources = stack_sources(Design(Model(vehicle, target.scalar), {"law": law})) if has_one else {}
    for name in _OF_THE_STACK:  # another vehicle's must not be flashed for this one
        (folder / name).unlink(missing_ok=True)
    outputs_in(folder, EXPORT, (), {}, [name for name in STACK_FILES if name not in sources]).write(
        {}
    )
    return [build_stack_library(sources, target.cpu_flags, folder)] if sources else []


def libraries(vehicle: Vehicle, target: Target, folder: Path, law: str | None = None) -> list[Path]:
    """The model's, and the flight stack's if there is one."""
    flags = (*LIBRARY_FLAGS, *target.cpu_flags)
    library = build_library(vehicle, target.scalar, flags, folder, target.compensated)
    return [library, *stack_library(vehicle, target, folder, law)]


def build(vehicle: Vehicle, target: Target, out: Path, law: str | None = None) -> Path:
    """Build for a known board, and return the image."""
    library, *stack = libraries(vehicle, target, folder_for(target.name, target, out), law)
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


def check(vehicle: Vehicle, target: Target, image: Path, law: str | None = None) -> bool:
    """Fly the image in QEMU, and say whether it gave the host's bits."""
    plans = study_plans(vehicle, target.scalar, target.compensated)
    report = run_plans(target, image, plans)
    checks = compare_with_host(report, vehicle, target.scalar, target.compensated, plans)
    has_stack = target.name == target_for(target.scalar).name and not vehicle.uncontrollable_axes
    has_stack &= bool(law) or target.name == "cortex-m4"  # one processor will do for the cascade
    if has_stack:
        keys = {"vehicle": vehicle} | ({"law": law} if law else {})
        checks["mission, on the flight image"], cost = fly_on_both("mission", target.scalar, **keys)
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
        built = libraries(vehicle, target, folder_for("custom", target, options.out), law)
        print_memory(f"{vehicle.name} for {options.cpu_flags}, in {number_type(target)}", *built)
        return True

    passed = True
    for target in targets:
        image = build(vehicle, target, options.out, law)
        passed &= not options.check or check(vehicle, target, image, law)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m quadc.cli.firmware", description=__doc__)
    parser.add_argument("--check", action="store_true", help="also fly the images in QEMU")
    parser.add_argument("--vehicle", default="rp1")
    parser.add_argument("--mcu", default="", help=" or ".join(TARGETS))
    parser.add_argument("--scalar", default="", help="if not the processor's own")
    parser.add_argument("--compensated", default="", help="1 carries all rounding on, and 0 none")
    parser.add_argument("--law", default="", help="mpc or a .c file, in place of the cascade")
    parser.add_argument("--cpu-flags", default="", help="build only the library, with these")
    parser.add_argument("--out", type=Path, default=Path("build/firmware"))
    try:
        return 0 if run(parser.parse_args()) else 1
    except (InputError, ToolError) as error:
        print(f"firmware: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
