"""Damaged packets, and well-formed ones with hostile fields, between an autopilot's good ones."""

import math
import struct

import numpy as np
import pytest

from quadc.sitl.mavlink import Codec
from tests import fuzzing
from tests.sitl import stand_ins
from tests.sitl.stand_ins import HIL_CONTROLS, has_data

REALS = [0, -0.0, 1e-45, 0.5, -1, 1500, 3000, 3001, 3e38, -3e38, math.inf, -math.inf, math.nan]


def near(rng, usual, bits):
    offset = rng.choice([0, 0, 1, -1, 9, -9, 4000, 2 ** (bits - 1) - 1, 2 ** (bits - 1)])
    return rng.choice([usual + offset, usual + offset, 0, -1, rng.getrandbits(bits)]) % 2**bits


def px4_frame(payload, length=None, flags=0):
    length = len(payload) if length is None else length
    body = bytes([length, flags, 0, 0, 1, 1, HIL_CONTROLS, 0, 0]) + payload
    return b"\xfd" + body + stand_ins.checksum(body, HIL_CONTROLS)


def hostile_px4(rng, clock):
    fields = near(rng, clock, 64), near(rng, 1, 64), *rng.choices(REALS, k=16), near(rng, 0x81, 8)
    payload = struct.pack("<QQ16fB", *fields)
    return rng.choice(
        [
            px4_frame(payload),
            stand_ins.mavlink(HIL_CONTROLS, *fields, version=1),
            px4_frame((payload * 3)[: rng.randrange(243)]),
            px4_frame(payload[: rng.randrange(82)], rng.choice([0, 1, 81, 82, 255])),
            px4_frame(payload, flags=rng.choice([1, 255])) + rng.randbytes(13),
        ]
    )


def hostile(rng, name, pilot):
    if name == "px4":
        packet = hostile_px4(rng, pilot.clock)
    elif name == "betaflight":
        packet = struct.pack("<H2x16f", near(rng, 4, 16), *rng.choices(REALS[:7] * 4 + REALS, k=16))
    else:
        magic, count = rng.choice([18458, 29569]), rng.choice([16, 32])
        fields = near(rng, 400, 16), near(rng, pilot.count, 32)
        pulses = (near(rng, 1500, 16) for _ in range(count))
        packet = struct.pack(f"<HHI{count}H", magic, *fields, *pulses)
    return fuzzing.damaged_bytes(rng, packet) if rng.random() < 0.4 else packet


@pytest.mark.parametrize("name", ["px4", "ardupilot", "betaflight"])
def test_fuzz_a_bridge_obeys_the_next_good_packet(rig, name, monkeypatch):
    monkeypatch.setattr("quadc.sitl.network.LONGEST_WAIT", 0)
    monkeypatch.setattr(stand_ins, "PATIENCE", 5)
    flown = rig(name)
    pilot, bridge, taken = flown.pilot, flown.bridge, 0
    flown.hold([0.5] * 4, 20)
    for case, rng in enumerate(fuzzing.generators(300)):
        accepted, ignored, flights = bridge.accepted, bridge.ignored, bridge.plant.flights
        packet = hostile(rng, name, pilot) or b"\0"
        pilot.send(packet)
        assert has_data(bridge._peer if name == "px4" else bridge._link, stand_ins.PATIENCE)
        flown.pump(0)
        assert all(0 <= throttle <= 1 for throttle in flown.throttles), case
        taken += (is_taken := bridge.accepted > accepted)

        count = int.from_bytes(packet[4:8], "little")
        if name == "px4" and is_taken:
            pilot.sense()
        elif name == "ardupilot" and bridge.ignored == ignored:
            stand_ins.wait_for(pilot.link, None)
            if bridge.plant.flights > flights:
                assert count <= 1, case
                pilot.count, flights = count + 1, flights + 1
            elif count - pilot.count in range(8):  # as if the frames before it were lost
                pilot.count = count + 1
        elif name != "px4":
            assert is_taken + bridge.ignored - ignored == 1, case

        throttles = [rng.randrange(1000) / 1000] * 4
        assert np.isfinite(np.hstack(pilot.exchange(throttles))).all(), case
        assert flown.throttles == pytest.approx(throttles), case
        assert bridge.plant.flights == flights, case
    assert min(bridge.ignored, taken) > 10


def test_fuzz_a_mavlink_message_is_found_as_soon_as_it_is_whole():
    codec = Codec()
    for stamp, rng in enumerate(fuzzing.generators(500), 12345):
        motors = [0.25] * rng.choice([0, 4, 16])
        fields = stamp, 1, *motors, *[0] * (16 - len(motors)), rng.choice([0, 0x81])
        noise = fuzzing.damaged_bytes(rng, hostile_px4(rng, 0)) * rng.choice([1, 1, 20])
        data = noise + stand_ins.mavlink(HIL_CONTROLS, *fields, version=rng.choice([1, 2]))
        cut = rng.randrange(len(data))
        found = codec.controls_in(data[:cut]) + codec.controls_in(data[cut:])
        expected = [*fields[2:-1]] if fields[-1] else [0] * 16
        assert found[-1:] == [(stamp, expected, True)]
        assert len(codec._unread) < 100
