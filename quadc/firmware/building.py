"""Cross-builds the export as static libraries, and links programs to them."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quadc.control.design import Design
from quadc.export import export_sources, stack_sources
from quadc.files.output import write_files
from quadc.firmware.targets import ARM, Target, Toolchain, toolchain_for
from quadc.support.resources import bundled_folder
from quadc.support.stopping import check_not_stopped
from quadc.vehicle import Vehicle

FIRMWARE = bundled_folder("firmware")

WARNINGS = ("-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wdouble-promotion", "-Werror")
# Without -fno-math-errno the library would need sqrt from libm, for a case that cannot arise.
LIBRARY_FLAGS = ("-std=c99", "-O2", "-fno-math-errno", "-ffunction-sections", "-fdata-sections")
_CPP_FLAGS = ("-std=c++17", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics")


class ToolError(Exception):
    """A compiler or the emulator failed."""


@dataclass(frozen=True)
class Memory:
    """Bytes of flash, and of RAM apart from the stack."""

    flash: int
    ram: int


def missing_tool(toolchain: Toolchain = ARM) -> str | None:
    """The first program that building and running an image needs, and that is not installed."""
    needed = f"{toolchain.prefix}gcc", toolchain.emulator
    return next((name for name in needed if not shutil.which(name)), None)


def tool(name: str, *arguments: str | Path, of: Toolchain = ARM) -> str:
    """Run a program of a toolchain, and return what it prints."""
    command = [of.prefix + name, *map(str, arguments)]
    pipe, printed = subprocess.PIPE, None
    with subprocess.Popen(
        command, stdout=pipe, stderr=pipe, text=True, start_new_session=True
    ) as process:
        try:
            while not printed:
                check_not_stopped()
                with suppress(subprocess.TimeoutExpired):
                    printed = process.communicate(timeout=0.1)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)  # gcc has children of its own
    if process.returncode != 0:
        raise ToolError(f"{' '.join(command)}\n{printed[1].strip()}")
    return printed[0]


def library_of(name: str, sources: Mapping[str, str], flags: Sequence[str], folder: Path) -> Path:
    write_files(folder, sources)
    objects, toolchain = [], toolchain_for(flags)
    headers = toolchain.flags if toolchain != ARM else ()  # newlib's are there by default
    for path in (folder / file for file in sources if not file.endswith((".h", "_tuning.c"))):
        warnings = () if path.stem.endswith("_law") else WARNINGS  # the user's style is their own
        own = (
            [*(f for f in flags if f != "-std=c99"), *_CPP_FLAGS]
            if path.suffix == ".cpp"
            else flags
        )
        objects.append(path.with_suffix(".o"))
        tool("gcc", *warnings, *headers, *own, "-c", path, "-o", objects[-1], of=toolchain)
    library = folder / f"lib{name}.a"
    library.unlink(missing_ok=True)
    tool("ar", "rcs", library, *objects, of=toolchain)
    return library


def build_library(
    vehicle: Vehicle,
    scalar: str,
    flags: Sequence[str],
    folder: Path,
    compensated: bool | None = None,
) -> Path:
    """Export the model into `folder`, and compile `libquadc.a` there."""
    return library_of(
        "quadc", export_sources(vehicle, scalar, compensated=compensated), flags, folder
    )


def flight_sources(design: Design) -> dict[str, str]:
    """The flight stack's export, with the model's header that it includes."""
    header = export_sources(design.model.vehicle, design.engine.scalar)["quadc.h"]
    return {"quadc.h": header} | stack_sources(design)


def build_stack_library(sources: Mapping[str, str], cpu_flags: Sequence[str], folder: Path) -> Path:
    """Compile `libquadc_stack.a` in `folder`."""
    return library_of("quadc_stack", sources, (*LIBRARY_FLAGS, *cpu_flags), folder)


def link_image(name: str, target: Target, library: Path, *sources: Path) -> Path:
    """Link the program `name` beside the library, as `.elf` and `.bin`."""
    folder, board = library.parent, FIRMWARE / "boards" / target.board
    image = folder / f"{name}.elf"
    tool(
        "gcc",
        *(*target.cpu_flags, *WARNINGS, *LIBRARY_FLAGS, "-g"),
        *("-I", folder, "-I", FIRMWARE / "programs"),
        *(*sorted(FIRMWARE.glob("runtime/*.c")), FIRMWARE / f"programs/{name}.c", *sources),
        *(board.with_suffix(".c"), library),
        *("-nostartfiles", *target.toolchain.flags, "-Wl,--gc-sections", "-lm"),
        "-Wl,--wrap=quadc_stack_law",  # so that the board can count its instructions
        *("-L", FIRMWARE, "-T", board.with_suffix(".ld"), "-o", image),
        of=target.toolchain,
    )
    tool("objcopy", "-O", "binary", image, image.with_suffix(".bin"), of=target.toolchain)
    return image


def build_flight_image(target: Target, stack_library: Path) -> Path:
    """The flight program, on the board that a simulator drives over the UART."""
    return link_image("flight", target, stack_library, FIRMWARE / "boards/uart_link.c")


def qemu_command(target: Target, image: Path) -> list[str]:
    """The UART is on standard input and output, and time is a count of instructions."""
    command = [target.toolchain.emulator, "-machine", target.machine, *target.machine_options]
    command += ["-kernel", str(image)]
    return [*command, "-nodefaults", "-display", "none", "-serial", "stdio", "-icount", "shift=0"]


@contextmanager
def tied_to_this_process(process: subprocess.Popen[Any]) -> Iterator[None]:
    """Kills it when the block ends, or when this process does, even by SIGKILL.

    QEMU outlives its input, so a shell waits for our end of a pipe to close.
    """
    command = ["sh", "-c", 'read line; kill -9 "$0"', str(process.pid)]
    with process, subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as guard:
        try:
            yield
        finally:
            guard.kill()
            process.kill()


def memory_of(path: Path, toolchain: Toolchain = ARM) -> Memory:
    """What a library or an image takes."""
    totals = tool("size", "--totals", path, of=toolchain).splitlines()[-1]
    text, data, bss = map(int, totals.split()[:3])
    return Memory(flash=text + data, ram=data + bss)


def needed_symbols(library: Path, toolchain: Toolchain = ARM) -> list[str]:
    """What the library needs from outside."""
    lines = map(str.split, tool("nm", "--undefined-only", library, of=toolchain).splitlines())
    return [words[1] for words in lines if len(words) == 2]
