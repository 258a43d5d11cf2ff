"""Runs an image in QEMU, and reads what it prints."""

import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

from quadc.firmware.building import ToolError, qemu_command, tied_to_this_process
from quadc.firmware.targets import Target

TIME_LIMIT = 300  # s


@dataclass(frozen=True)
class Outcome:
    """A flight's last state, and the CRC-32 of every state after the first."""

    crc: int
    last_state: bytes


@dataclass(frozen=True)
class Report:
    """What the image printed."""

    figures: dict[str, int]
    derived_constants: bytes
    flights: dict[str, Outcome]


def run_image(target: Target, image: Path) -> Report:
    """Run until the image says that it is done. It then sleeps, as it would on a board."""
    lines: list[str] = []
    qemu = subprocess.Popen(
        qemu_command(target, image),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    with tied_to_this_process(qemu):
        watchdog = threading.Timer(TIME_LIMIT, qemu.kill)
        watchdog.start()
        try:
            for line in qemu.stdout or ():
                lines.append(line.strip())
                if lines[-1] in ("done", "fault"):
                    break
        finally:
            watchdog.cancel()
    if lines[-1:] != ["done"]:
        raise ToolError(f"{image} did not finish in QEMU. It printed:\n" + "\n".join(lines))
    return _parse(lines)


def _parse(lines: list[str]) -> Report:
    figures, constants, flights = {}, b"", {}
    for line in lines:
        match line.split():
            case ["flight", name, crc, state]:
                flights[name] = Outcome(int(crc), bytes.fromhex(state))
            case ["derived_constants", values]:
                constants = bytes.fromhex(values)
            case [name, value] if value.isdigit():
                figures[name] = int(value)
    return Report(figures, constants, flights)
