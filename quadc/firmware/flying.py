"""A flight image in QEMU, as a flight stack that the simulator can tick."""

import struct
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from quadc.compiler import find_engine
from quadc.control.design import Design
from quadc.control.tables import (
    INPUT_COUNT,
    INPUTS,
    OUTPUT_COUNT,
    OUTPUTS,
    SOURCES,
    STATES,
    STATUS,
    TABLES,
)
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

_STATUS = struct.Struct(f"<{len(STATUS)}i")
_PLACES = np.r_[INPUTS["position"], np.r_[INPUTS["setpoint"]][:3], INPUTS["height"]]
_FROM_ORIGIN = np.r_[OUTPUTS["estimate_position"], OUTPUTS["setpoint_position"]]
_COST = struct.Struct("<III")


@dataclass(frozen=True)
class Cost:
    """The most instructions of any tick, the most stack, and the most in one call of the law."""

    instructions: int
    stack_bytes: int
    law_instructions: int


def target_for(scalars: Collection[str], mcu: str | None = None) -> Target:
    """By default, the least processor whose floating-point unit has a stack's widest type."""
    return TARGETS[mcu or ("cortex-m7" if "float64" in scalars else "cortex-m4")]


def max_segments(scalar: str) -> int:
    """As in `boards/uart_link.c`."""
    return 160 // int(find_engine(scalar).bits_type.itemsize)


def _as_a_struct(*arrays: Bits) -> bytes:
    """With the padding that C gives members of these types."""
    layout = np.dtype([(f"m{i}", a.dtype, a.shape) for i, a in enumerate(arrays)], align=True)
    whole = np.zeros(1, layout)
    whole[0] = arrays
    return whole.tobytes()


def image_for(design: Design, target: Target) -> Path:
    """Built once for each design, in a folder that lasts as long as this process."""
    if missing := missing_tool(target.toolchain):
        packages = target.toolchain.packages
        raise InputError(f"flying the firmware needs {missing}. Install Debian's {packages}.")
    return _built(target, tuple(flight_sources(design).items()))


@cache
def _workshop() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="quadc-firmware-")


@lru_cache(maxsize=16)
def _built(target: Target, sources: tuple[tuple[str, str], ...]) -> Path:
    folder = Path(tempfile.mkdtemp(dir=_workshop().name))
    return build_flight_image(target, build_stack_library(dict(sources), target.cpu_flags, folder))


class FlightImage:
    """Starts QEMU, and the stack in it."""

    def __init__(self, design: Design, in_flight: bool, mcu: str | None = None) -> None:
        engine, self._has_origin = design.ports
        self._engine, self.target = engine, target_for(design.types, mcu)
        self._throttles = slice(OUTPUT_COUNT, OUTPUT_COUNT + len(design.model.vehicle.rotors))
        self._count = self._throttles.stop + (design.law.signal_count if design.law else 0)
        self._sent = np.zeros(INPUT_COUNT, engine.bits_type)
        status, numbers = np.zeros(len(STATUS), np.int32), np.zeros(self._count, engine.bits_type)
        self._reply_bytes = len(_as_a_struct(status, numbers)) + 12 * self._has_origin
        self.path = image_for(design, self.target)
        self.emulator = link.Emulator(self.target, self.path)
        self.link = link.Link(self.emulator.write, self.emulator.read)
        self.link.ask(link.START, index=in_flight)

    def set_path(self, route: bytes, segments: list[bytes]) -> None:
        for index, segment in enumerate(segments):
            self.link.ask(link.SEGMENT, segment, index)
        self.link.ask(link.ROUTE, route)

    def change(self, design: Design) -> None:
        of_the_law = [design.law.numbers] if design.law else []
        arrays = design.gains, design.times, *of_the_law, *design.part_gains.values()
        self.link.ask(link.GAINS, _as_a_struct(*arrays))

    def tick(self, fresh: int, request: int, inputs: Floats) -> tuple[tuple[int, ...], Floats]:
        """As `Controller.tick`."""
        inputs, metres = inputs.copy(), np.zeros(0, "<i4")
        if self._has_origin:  # as `nearest_metres` of `origin.h`
            places = np.where(np.abs(inputs[_PLACES]) < 1e7, inputs[_PLACES], 0)
            metres = np.trunc(places + np.copysign(0.5, places)).astype("<i4")
            inputs[_PLACES] -= metres
        bits = self._engine.narrow(inputs)
        changed = np.flatnonzero(bits != self._sent)
        body = struct.pack("<Q", sum(1 << int(i) for i in changed)) + bits[changed].tobytes()
        reply = self.link.ask(
            link.TICK, body + metres.tobytes(), int(fresh) | (int(request) + 1) << 12
        )
        self._sent = bits
        _check_size(reply, self._reply_bytes)
        status = _STATUS.unpack_from(reply)
        outputs = self._engine.widen(np.frombuffer(reply, bits.dtype, self._count, _STATUS.size))
        if self._has_origin:
            origin = np.tile(np.frombuffer(reply[-12:], "<i4"), 2)
            outputs[_FROM_ORIGIN] += np.where(origin == 0, -0.0, origin)  # which keeps a -0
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
