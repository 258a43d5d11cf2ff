"""A flight image in QEMU, as a flight stack that the simulator can tick."""

import struct
import tempfile
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from quadc.compiler import find_engine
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
from quadc.support.arguments import Bits, Floats
from quadc.support.errors import InputError

_PACKAGES = "gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm"
_STATUS = struct.Struct(f"<{len(STATUS)}i")
_COST = struct.Struct("<III")


@dataclass(frozen=True)
class Cost:
    """The most instructions of any tick, the most stack, and the most in one call of the law."""

    instructions: int
    stack_bytes: int
    law_instructions: int


def target_for(scalar: str) -> Target:
    """The processor whose floating-point unit has this type; or else the Cortex-M4."""
    native = (target for target in TARGETS.values() if target.scalar == scalar)
    return next(native, replace(TARGETS["cortex-m4"], scalar=scalar))


def max_segments(scalar: str) -> int:
    """As in `boards/uart_link.c`."""
    return 160 // int(find_engine(scalar).bits_type.itemsize)


def _as_a_struct(*arrays: Bits) -> bytes:
    """With the padding that C gives members of these types."""
    layout = np.dtype([(f"m{i}", a.dtype, a.shape) for i, a in enumerate(arrays)], align=True)
    whole = np.zeros(1, layout)
    whole[0] = arrays
    return whole.tobytes()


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
        engine = self._engine = design.engine
        self._throttles = slice(OUTPUT_COUNT, OUTPUT_COUNT + len(design.model.vehicle.rotors))
        self._count = self._throttles.stop + (design.law.signal_count if design.law else 0)
        self._sent = np.zeros(INPUT_COUNT, engine.bits_type)
        self._reply_bytes = len(
            _as_a_struct(np.zeros(len(STATUS), np.int32), np.zeros(self._count, engine.bits_type))
        )
        self.path = image_for(design)
        self.emulator = link.Emulator(target_for(engine.scalar), self.path)
        self.link = link.Link(self.emulator.write, self.emulator.read)
        self.link.ask(link.START, index=in_flight)

    def set_path(self, route: bytes, segments: list[bytes]) -> None:
        for index, segment in enumerate(segments):
            self.link.ask(link.SEGMENT, segment, index)
        self.link.ask(link.ROUTE, route)

    def change(self, design: Design) -> None:
        of_the_law = [design.law.numbers] if design.law else []
        self.link.ask(link.GAINS, _as_a_struct(design.gains, design.times, *of_the_law))

    def tick(self, fresh: int, request: int, inputs: Floats) -> tuple[tuple[int, ...], Floats]:
        """As `Controller.tick`."""
        bits = self._engine.narrow(inputs)
        changed = np.flatnonzero(bits != self._sent)
        body = struct.pack("<Q", sum(1 << int(i) for i in changed)) + bits[changed].tobytes()
        reply = self.link.ask(link.TICK, body, int(fresh) | (int(request) + 1) << 12)
        self._sent = bits
        _check_size(reply, self._reply_bytes)
        status = _STATUS.unpack_from(reply)
        outputs = self._engine.widen(np.frombuffer(reply, bits.dtype, self._count, _STATUS.size))
        _check_tick(status, outputs[self._throttles].tolist(), request)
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
