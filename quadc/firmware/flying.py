"""A flight image in QEMU, as a flight stack that the simulator can tick."""

import struct
import tempfile
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from quadc.control.design import Design
from quadc.control.tables import INPUT_COUNT, OUTPUT_COUNT, SOURCES, STATES, STATUS, TABLES
from quadc.firmware import link
from quadc.firmware.building import (
    ToolError,
    build_flight_image,
    build_stack_library,
    flight_sources,
    missing_tool,
)
from quadc.firmware.targets import TARGETS, Target
from quadc.support.arguments import Floats
from quadc.support.errors import InputError

_PACKAGES = "gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm"
_STATUS = struct.Struct(f"<{len(STATUS)}i")
_COST = struct.Struct("<II")


@dataclass(frozen=True)
class Cost:
    """The most instructions that a tick has taken, and the most stack that the image has used."""

    instructions: int
    stack_bytes: int


def target_for(scalar: str) -> Target:
    """The processor whose floating-point unit has this type."""
    for target in TARGETS.values():
        if target.scalar == scalar:
            return target
    raise InputError(
        f"the firmware flies in float32 or float64, and the stack's scalar is {scalar}"
    )


def max_segments(scalar: str) -> int:
    """As in `boards/uart_link.c`."""
    return 160 // np.dtype(scalar).itemsize


def image_for(design: Design) -> Path:
    """Built once for each design, in a folder that lasts as long as this process."""
    if missing := missing_tool():
        raise InputError(f"flying the firmware needs {missing}. Install Debian's {_PACKAGES}.")
    return _built(target_for(design.engine.scalar), tuple(flight_sources(design).items()))


@cache
def _workshop() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="quadc-firmware-")


@lru_cache(maxsize=16)
def _built(target: Target, sources: tuple[tuple[str, str], ...]) -> Path:
    folder = Path(tempfile.mkdtemp(dir=_workshop().name))
    return build_flight_image(target, build_stack_library(dict(sources), target.cpu_flags, folder))


class FlightImage:
    """Starts QEMU, and the stack in it."""

    def __init__(self, design: Design, in_flight: bool) -> None:
        scalar = design.engine.scalar
        self._type = np.dtype(scalar).newbyteorder("<")
        self._output_bytes = (OUTPUT_COUNT + len(design.model.vehicle.rotors)) * self._type.itemsize
        self._sent = np.zeros(INPUT_COUNT, f"<u{self._type.itemsize}")
        self.emulator = link.Emulator(target_for(scalar), image_for(design))
        self.link = link.Link(self.emulator.write, self.emulator.read)
        self.link.ask(link.START, index=in_flight)

    def set_path(self, route: bytes, segments: list[bytes]) -> None:
        for index, segment in enumerate(segments):
            self.link.ask(link.SEGMENT, segment, index)
        self.link.ask(link.ROUTE, route)

    def change(self, design: Design) -> None:
        numbers = design.gains.tobytes() + design.times.tobytes()
        self.link.ask(link.GAINS, numbers + bytes(-len(numbers) % self._type.itemsize))

    def tick(self, fresh: int, request: int, inputs: Floats) -> tuple[tuple[int, ...], Floats]:
        """As `Controller.tick`."""
        with np.errstate(over="ignore"):
            bits = inputs.astype(self._type).view(self._sent.dtype)
        changed = np.flatnonzero(bits != self._sent)
        body = struct.pack("<Q", sum(1 << int(i) for i in changed)) + bits[changed].tobytes()
        reply = self.link.ask(link.TICK, body, int(fresh) | (int(request) + 1) << 12)
        self._sent = bits
        _check_size(reply, _STATUS.size + self._output_bytes)
        status = _STATUS.unpack_from(reply)
        outputs = np.frombuffer(reply, self._type, offset=_STATUS.size)
        _check_tick(status, outputs[OUTPUT_COUNT:].tolist(), request)
        return status, outputs

    def cost(self) -> Cost:
        reply = self.link.ask(link.REPORT)
        _check_size(reply, _COST.size)
        return Cost(*_COST.unpack(reply))


def _check_size(reply: bytes, size: int) -> None:
    if len(reply) != size:
        raise ToolError(f"the flight image replied with {len(reply)} bytes, and not {size}")


def _check_tick(status: tuple[int, ...], throttles: list[float], request: int) -> None:
    """A checksum shows that a reply is whole, and not that the board is sound."""
    refusals = len(TABLES["refusals"]) if request >= 0 else 1
    sources, causes, rotors = range(1 << len(SOURCES)), range(len(TABLES["causes"])), len(throttles)
    possible = (
        range(len(STATES)),
        range(refusals),
        sources,
        (0, 1),
        causes,
        sources,
        range(-1, rotors),
        (0, 1),
    )
    if any(value not in values for value, values in zip(status, possible, strict=True)):
        raise ToolError(f"the flight image replied with a status that no stack has: {status}")
    if not all(0 <= throttle <= 1 for throttle in throttles):
        raise ToolError(f"the flight image replied with throttles outside 0 to 1: {throttles}")
