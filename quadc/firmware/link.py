"""The simulator's end of the UART link. `boards/uart_link.c` describes the protocol."""

import os
import select
import struct
import subprocess
import time
import weakref
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from quadc.firmware.building import ToolError, qemu_command, tied_to_this_process
from quadc.firmware.targets import Target

AGAIN, START, ROUTE, SEGMENT, TICK, REPORT, GAINS = range(7)

PATIENCE = 20.0  # s for one message, after which the board is taken to be dead
RETRY_AFTER = 0.25  # s

_HEADER = struct.Struct("<IHH")
_LONGEST_RUN = 254
_CHUNK = 4096  # bytes: more than any frame


def _checksum(message: bytes) -> bytes:
    return struct.pack("<I", zlib.crc32(message))


def framed(message: bytes) -> bytes:
    """With its checksum, stuffed, and between zeros."""
    stuffed = bytearray(1)
    for run in (message + _checksum(message)).split(b"\0"):
        for start in range(0, len(run) + 1, _LONGEST_RUN):
            part = run[start : start + _LONGEST_RUN]
            stuffed += bytes([len(part) + 1]) + part
    return bytes(stuffed) + b"\0"


def unframed(frame: bytes) -> bytes | None:
    """The message in what lay between two zeros, or None if it was damaged."""
    data, at = bytearray(), 0
    while at < len(frame):
        code = frame[at]
        data += frame[at + 1 : at + code]
        at += code
        data += b"\0" * (code <= _LONGEST_RUN and at < len(frame))
    message, check = bytes(data[:-4]), data[-4:]
    is_whole = at == len(frame) and len(message) >= _HEADER.size
    return message if is_whole and check == _checksum(message) else None


class Emulator:
    """An image running in QEMU, with its UART on pipes. It ends with this object."""

    def __init__(self, target: Target, image: Path) -> None:
        pipe = subprocess.PIPE
        # In a session of its own, Ctrl-C reaches only the simulator, which then ends it.
        self._process = subprocess.Popen(
            qemu_command(target, image),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        )
        ending = ExitStack()
        ending.enter_context(tied_to_this_process(self._process))
        self.close = weakref.finalize(self, ending.close)
        assert self._process.stdin
        assert self._process.stdout
        self._to, self._from = self._process.stdin.fileno(), self._process.stdout.fileno()
        os.set_blocking(self._to, False)

    def write(self, data: bytes) -> None:
        """What the board has no room for is lost, as on a wire."""
        try:
            with suppress(BlockingIOError):
                os.write(self._to, data)
        except BrokenPipeError:
            raise self._ended() from None

    def read(self, timeout: float) -> bytes:
        """What has arrived, or nothing if the time is up."""
        poll = select.poll()
        poll.register(self._from, select.POLLIN)
        if not poll.poll(1000 * timeout):
            return b""
        if not (data := os.read(self._from, _CHUNK)):
            raise self._ended()
        return data

    def _ended(self) -> ToolError:
        assert self._process.stderr
        return ToolError(
            f"QEMU ended. {self._process.stderr.read().decode(errors='replace')}".strip()
        )


class NoAnswerError(ToolError):
    """The image runs, and has fallen silent."""


class Link:
    """Sends each message until its reply arrives whole. `resent` counts the further tries."""

    def __init__(self, write: Callable[[bytes], None], read: Callable[[float], bytes]) -> None:
        self._write, self._read = write, read
        self._number, self._pending = 0, b""
        self.resent = 0

    def ask(self, kind: int, body: bytes = b"", index: int = 0) -> bytes:
        """The reply's body. If this is interrupted, the same call can be made again."""
        header = _HEADER.pack((self._number + 1) % 2**32, kind, index)
        frame, deadline = framed(header + body), time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            self._write(frame)
            if (reply := self._reply_to(header)) is not None:
                self._number += 1
                return reply
            self.resent += 1
        raise NoAnswerError(f"the flight image has not answered for {PATIENCE:g} s")

    def _reply_to(self, header: bytes) -> bytes | None:
        """None if it is damaged or overdue. Late replies to earlier messages are passed over.

        All that has arrived is read first, so that a burst of noise costs one further try.
        """
        deadline = time.monotonic() + RETRY_AFTER
        while (left := deadline - time.monotonic()) > 0 and (data := self._read(left)):
            *frames, self._pending = (self._pending[-_CHUNK:] + data).split(b"\0")
            messages = [unframed(frame) for frame in frames if frame]
            for message in messages:
                if message and message.startswith(header):
                    return message[len(header) :]
            if any(not message or _HEADER.unpack_from(message)[1] == AGAIN for message in messages):
                return None
        self._pending = b""
        return None
