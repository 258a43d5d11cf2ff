"""The microcontrollers that the images are built for, and their toolchains."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Toolchain:
    """`flags` choose its C library. `packages` are Debian's."""

    prefix: str
    emulator: str
    flags: tuple[str, ...]
    packages: str


ARM = Toolchain(
    "arm-none-eabi-",
    "qemu-system-arm",
    ("--specs=nano.specs",),
    "gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm",
)
RISC_V = Toolchain(
    "riscv64-unknown-elf-",
    "qemu-system-riscv32",
    ("--specs=picolibc.specs",),
    "gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf qemu-system-misc",
)


def toolchain_for(flags: Sequence[str]) -> Toolchain:
    return RISC_V if any(flag.startswith("-march=rv") for flag in flags) else ARM


@dataclass(frozen=True)
class Target:
    """A processor, the board in `firmware/boards/` that has it, and QEMU's name for that board.

    `by_cost` orders the number types by the instructions of the stack's tick. A test counts the
    first three.
    """

    name: str
    title: str
    scalar: str
    board: str
    machine: str
    cpu_flags: tuple[str, ...]
    by_cost: tuple[str, ...]
    machine_options: tuple[str, ...] = ()
    compensated: bool | None = None

    @property
    def toolchain(self) -> Toolchain:
        return toolchain_for(self.cpu_flags)


TARGETS = {
    target.name: target
    for target in (
        Target(
            "cortex-m4",
            "Cortex-M4F",
            "float32",
            "stm32f405",
            "netduinoplus2",
            ("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"),
            ("float32", "float16", "bfloat16", "fixed32", "float64", "posit16", "posit32"),
        ),
        Target(
            "cortex-m7",
            "Cortex-M7",
            "float64",
            "mps2_an500",
            "mps2-an500",
            ("-mcpu=cortex-m7", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv5-d16"),
            ("float32", "float64", "float16", "bfloat16", "fixed32", "posit16", "posit32"),
        ),
        Target(
            "cortex-m0",
            "Cortex-M0",
            "fixed32",
            "nrf51822",
            "microbit",
            ("-mcpu=cortex-m0", "-mthumb"),
            ("fixed32", "float32", "bfloat16", "posit16", "float64", "posit32", "float16"),
            ("-global", "nrf51-soc.sram-size=32768"),
        ),
        Target(
            "rv32",
            "RV32IMC",
            "fixed32",
            "riscv_virt",
            "virt",
            ("-march=rv32imc", "-mabi=ilp32"),
            ("fixed32", "float32", "bfloat16", "posit16", "float64", "posit32", "float16"),
            ("-bios", "none", "-m", "8M", "-cpu", "rv32,a=false,f=false,d=false"),
        ),
    )
}
