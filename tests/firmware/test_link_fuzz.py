"""Both ends of the UART link, given damaged frames and whole ones with hostile contents."""

import itertools
import math
import struct
import subprocess
import zlib
from types import SimpleNamespace

import numpy as np
import pytest

import quadc
from quadc.control.design import Design
from quadc.control.tables import INPUTS, OUTPUT_COUNT, REQUESTS, SOURCES, STATES
from quadc.files.output import write_files
from quadc.firmware import building, flying, link
from quadc.firmware.link import AGAIN, GAINS, REPORT, ROUTE, SEGMENT, START, TICK
from tests import fuzzing
from tests.support import ROOT, G, require_compiler, run

HEADER, STATUS = struct.Struct("<IHH"), struct.Struct("<iiIi")
NUMBERS, ROOM, MOST_TICKS = 37, 40, 2**29  # in a tick; segments on a float32 board; in a lap
INTEGERS = [0, 1, 2, -1, ROOM, ROOM + 1, MOST_TICKS, 2**30 + 1, 2**31 - 1, -(2**31)]
REALS = [0, 1e-45, 1e-20, -1, 3, 1e3, 1e9, 3e38, -3e38, np.inf, -np.inf, np.nan]
DESIGN = Design(quadc.Model(quadc.load_vehicle("rp1"), "float32"), {})
AT_REST = np.zeros(NUMBERS)
AT_REST[INPUTS["accel"]], AT_REST[INPUTS["attitude"]] = (0, 0, G), (1, 0, 0, 0)


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    """The flight program under the sanitizers, as a function from bytes to its replies."""
    require_compiler("gcc")
    folder, firmware = tmp_path_factory.mktemp("board"), ROOT / "firmware"
    write_files(folder, building.flight_sources(DESIGN))
    sources = ["programs/flight.c", "boards/uart_link.c", "runtime/frames.c", "runtime/crc.c"]
    run(
        *("gcc", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"),
        *("-I", folder, "-I", firmware, folder / "quadc_stack.c", *map(firmware.joinpath, sources)),
        *(ROOT / "tests/firmware/piped_board.c", "-lm", "-o", folder / "board"),
    )

    def replies(stream):
        result = subprocess.run(
            folder / "board",
            input=stream,
            capture_output=True,
            env={"ASAN_OPTIONS": "detect_leaks=0"},
        )
        assert result.returncode == 0, result.stderr.decode()
        return list(map(link.unframed, result.stdout.split(b"\0")[:-1]))

    return replies


def spoilt(rng, usual, extremes, share):
    return [rng.choice(extremes) if rng.random() < share else value for value in usual]


def hostile_session(rng):
    """Kinds, indices and bodies: a start in flight, then paths and ticks with extreme values."""
    share = rng.choice([0, 0.02, 0.2])

    def packed(integers, reals):
        values = *spoilt(rng, integers, INTEGERS, 0.2), *spoilt(rng, reals, REALS, share)
        return struct.pack(f"<{len(integers)}i{len(reals)}f", *values)

    def gains():
        times = spoilt(rng, DESIGN.times, INTEGERS, share)
        numbers = spoilt(rng, DESIGN.gains.view(np.float32), REALS, share)
        return struct.pack(f"<{len(numbers)}f{len(times)}i", *numbers, *times)

    yield START, 1, b""
    for _ in range(40):
        fresh = 1 << SOURCES.index("imu") | 1 << SOURCES.index("state") | rng.getrandbits(9)
        request = rng.choice([-1] * 8 + [REQUESTS["track"]] * 4 + [rng.randrange(14), 14])
        yield rng.choice(
            [
                (
                    TICK,
                    fresh | request + 1 << 12,
                    (2**NUMBERS - 1).to_bytes(8, "little") + packed([], AT_REST),
                )
            ]
            * 4
            + [
                (ROUTE, 0, packed([rng.randrange(3), 1, 50, 2], [1] * 14)),
                (SEGMENT, rng.choice([0, 1, ROOM - 1, ROOM]), packed([3], [1] * 33)),
                (GAINS, 0, gains()),
                (rng.choice([AGAIN, REPORT, 7, 65535]), 0, b""),
            ]
        )


def is_finite(numbers):
    return all(math.isfinite(number) for (number,) in struct.iter_unpack("<f", numbers))


def is_well_formed(kind, index, body):
    if kind == TICK and len(body) >= 8:
        changed = int.from_bytes(body[:8], "little")
        return changed < 2**NUMBERS and len(body) == 8 + 4 * changed.bit_count()
    if kind == ROUTE and len(body) == 72:
        segments, _, lap_ticks = struct.unpack_from("<III", body)
        return segments <= ROOM and lap_ticks <= MOST_TICKS and is_finite(body[16:])
    if kind == GAINS and len(body) == DESIGN.gains.nbytes + DESIGN.times.nbytes:
        times = np.frombuffer(body, "<i4", offset=DESIGN.gains.nbytes)
        return is_finite(body[: DESIGN.gains.nbytes]) and 1 <= min(times) <= max(times) <= 2**28
    if kind == SEGMENT:
        return len(body) == 136 and index < ROOM and is_finite(body[4:])
    return kind in (START, REPORT) and not body


def test_fuzz_the_board_acts_on_whole_messages_in_order_and_on_nothing_else(board):
    stream, accepted = bytearray(), []
    for rng in fuzzing.generators(100):
        number = rng.choice([0, 2**32 - 9, rng.getrandbits(32)])
        for kind, index, body in hostile_session(rng):
            if kind != START and rng.random() < 0.15:
                body = rng.choice([body[:-1], body[:-4], body + b"\0", body * 9])
            elif kind == TICK and rng.random() < 0.1:
                body = fuzzing.damaged_bytes(rng, body)
            message = HEADER.pack((number + 1) % 2**32, kind, index) + body
            frame = link.framed(message)
            if kind != START:
                stray = HEADER.pack((number + rng.choice([0, 2, -1, 2**31])) % 2**32, kind, index)
                broken = fuzzing.damaged_bytes(rng, frame)
                stream += rng.choice(
                    [
                        link.framed(stray + body),
                        link.framed(message[: rng.randrange(HEADER.size)]),
                        b"" if frame[1:-1] in broken else broken,
                        rng.randbytes(rng.choice([1, 300])),
                        b"\xff" * 600,
                    ]
                )
            stream += frame
            if is_well_formed(kind, index, body):
                accepted.append(message)
                number += 1

    expected = board(b"".join(map(link.framed, accepted)))
    assert [reply[:8] for reply in expected] == [message[:8] for message in accepted]
    replies = (reply for reply in board(stream) if reply != bytes(8))
    assert [reply for reply, _ in itertools.groupby(replies)] == expected

    ticks = [reply for reply in expected if HEADER.unpack_from(reply)[1] == TICK]
    throttles = np.array([struct.unpack("<4f", reply[-16:]) for reply in ticks])
    assert ((throttles >= 0) & (throttles <= 1)).all()
    states = [STATES[STATUS.unpack_from(reply, 8)[0]] for reply in ticks]
    assert states.count("tracking") > len(states) / 20


def test_the_board_does_nothing_until_it_is_started(board):
    messages = [HEADER.pack(1, REPORT, 0), HEADER.pack(1, TICK, 0) + bytes(8)]
    assert board(b"".join(map(link.framed, messages))) == [HEADER.pack(0, AGAIN, 0)] * 2


class Wire:
    """In place of QEMU. `answer(message)` gives the pieces that arrive; each read takes 50 ms."""

    def __init__(self, monkeypatch, answer):
        self.answer, self.now, self.arriving = answer, 0.0, iter(())
        monkeypatch.setattr(link, "time", SimpleNamespace(monotonic=lambda: self.now))
        monkeypatch.setattr(link, "Emulator", lambda *_: self)
        monkeypatch.setattr(flying, "image_for", lambda *_: None)

    def write(self, frame):
        self.arriving = itertools.chain(self.arriving, self.answer(link.unframed(frame[1:-1])))

    def read(self, timeout):
        data = next(self.arriving, b"")
        self.now += 0.05 if data else timeout
        assert self.now < 100 * link.PATIENCE, "it hangs"
        return data


def test_fuzz_the_host_takes_only_the_reply_to_its_message(monkeypatch):
    def answer(message):
        """The right reply is the message's checksum."""
        frame = link.framed(message[:8] + struct.pack("<I", zlib.crc32(message)))
        late = link.framed(bytes([message[0] - 1]) + message[1:8] + rng.randbytes(4))
        noise = [
            *(fuzzing.damaged_bytes(rng, frame), rng.randbytes(rng.choice([1, 5000])), late),
            *(link.framed(bytes(8)), link.framed(message[: rng.randrange(8)]), bytes(9), b""),
        ]
        data = b"".join(rng.sample([*noise, frame], 3))
        cut = rng.randrange(len(data))
        return filter(None, (data[:cut], data[cut:]))

    resent = 0
    for rng in fuzzing.generators(200):
        wire = Wire(monkeypatch, answer)
        ends = link.Link(wire.write, wire.read)
        for number in range(1, 6):
            body = rng.randbytes(rng.choice([0, 9, 300]))
            checksum = zlib.crc32(HEADER.pack(number, TICK, 0) + body)
            assert ends.ask(TICK, body) == struct.pack("<I", checksum)
        resent += ends.resent
    assert resent > 200


@pytest.mark.parametrize("chatter", [b"x", b"\0", b"x\0", link.framed(HEADER.pack(9, TICK, 0))])
def test_a_board_that_talks_without_answering_is_given_up(chatter, monkeypatch):
    wire = Wire(monkeypatch, lambda _: itertools.repeat(chatter))
    with pytest.raises(building.ToolError, match="has not answered for 20 s"):
        link.Link(wire.write, wire.read).ask(START)


def test_a_board_that_stops_reading_holds_nothing_up(monkeypatch):
    monkeypatch.setattr(link, "qemu_command", lambda *_: ["sleep", "60"])
    emulator = link.Emulator(None, None)
    for _ in range(100):  # more than a pipe holds
        emulator.write(bytes(4000))
    assert emulator.read(0) == b""
    emulator.close()


def test_fuzz_a_whole_reply_that_no_stack_could_give_stops_the_run(monkeypatch):
    def attempt(rng):
        def answer(message):
            status = spoilt(
                rng, [STATES.index("hover"), 0, 0, 1, 0, 0, -1, 1], [*INTEGERS, 13, 14, 20], 0.05
            )
            outputs = spoilt(rng, [0.5] * (OUTPUT_COUNT + 4), REALS, 0.05)
            body = struct.pack(f"<8i{len(outputs)}f", *status, *outputs)
            body = body if HEADER.unpack_from(message)[1] == TICK else b""
            body = fuzzing.damaged_bytes(rng, body) if rng.random() < 0.1 else body
            return [link.framed(message[:8] + body)]

        Wire(monkeypatch, answer)
        simulation = quadc.Simulation("mission", controller="firmware")
        trace = simulation.run(0.004)
        assert ((trace["cmd/throttle"] >= 0) & (trace["cmd/throttle"] <= 1)).all()
        assert all(event.detail for event in trace.events)

    outcomes = fuzzing.survey(attempt, 60)
    assert min(outcomes["read"], outcomes["refused"]) > 5
