"""The microcontrollers that the images are built for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """A processor, the board in `firmware/boards/` that has it, and QEMU's name for that board."""

    name: str
    scalar: str
    board: str
    machine: str
    cpu_flags: tuple[str, ...]
    compensated: bool | None = None


TARGETS = {
    target.name: target
    for target in (
        Target(
            "cortex-m4",
            "float32",
            "stm32f405",
            "netduinoplus2",
            ("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"),
        ),
        Target(
            "cortex-m7",
            "float64",
            "mps2_an500",
            "mps2-an500",
            ("-mcpu=cortex-m7", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv5-d16"),
        ),
    )
}
