"""The flight image in QEMU, and the link to it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import quadc
from quadc.cli import main
from quadc.firmware import link
from quadc.firmware_checks.checking import fly_on_both
from tests.control.flights import INDOORS, OUTDOORS, fault, setpoints, stack, sticks
from tests.support import require_system_packages

SHORT = {
    "duration": 0.3,
    "components": [*INDOORS, stack({"minimum_snap": [[0, 0, 1], [1, 0, 2], [1, 1, 1]]})],
}


@pytest.fixture
def tools():
    require_system_packages("arm", "qemu")


@given(st.lists(st.sampled_from([b"\0", b"\xff", b"a" * 253, b"b" * 254, b"c"]), max_size=6))
def test_a_frame_holds_no_zero_and_reads_back(parts):
    message = b"12345678" + b"".join(parts)
    frame = link.framed(message)
    assert frame[0] == frame[-1] == 0 != min(frame[1:-1])
    assert link.unframed(frame[1:-1]) == message
    assert link.unframed(frame[1:-2]) is link.unframed(frame[2:-1]) is None


@pytest.mark.usefixtures("tools")
def test_the_mission_starts_with_the_hosts_bits(tmp_path):
    """`make firmware-check` compares the whole of it."""
    for controller in ("firmware", "float32"):
        out = str(tmp_path / f"{controller}.npz")
        assert (
            main(["run", "mission", "--controller", controller, "--duration", "1", "--out", out])
            == 0
        )
    on_board, on_host = (quadc.load_trace(tmp_path / f"{n}.npz") for n in ("firmware", "float32"))
    assert (on_board, on_board.events) == (on_host, on_host.events)
    assert on_board["rotor_speeds"][-1].all()


@pytest.mark.usefixtures("tools")
@pytest.mark.slow
def test_a_pilot_flies_a_hexacopter_on_the_double_precision_board():
    pilot = sticks({0: [0.3, -0.2, 0.6, 0.5]})
    components = [*INDOORS, pilot, stack("angle", {"at": 0.1}, "position_hold", scalar="float64")]
    assert fly_on_both({"vehicle": "hex_s550", "duration": 0.2, "components": components})[0]


@pytest.mark.usefixtures("tools")
@pytest.mark.slow
@pytest.mark.parametrize("scalar", ["float32", "float64"])
def test_faults_setpoints_and_new_settings_have_the_hosts_bits(scalar):
    faults = [
        fault(0.3, "imu", "stuck", duration=0.1),
        fault(0.6, "magnetometer", "scale", value=[-1, -1, 1]),
        fault(0.9, "pilot/setpoint", "silent"),
        fault(1.2, "rotor/2", "scale", value=0),
    ]
    mission = stack("offboard", {"at": 0.5}, {"change": {"mass": 2, "tilt_p": 6}}, scalar=scalar)
    components = [*OUTDOORS, setpoints({0: [1, 0, 9, *[0] * 7]}), mission]
    keys = {"vehicle": "hex_s550", "start": {"height": 9}, "duration": 2}
    scenario = keys | {"components": components, "faults": faults}
    is_same, cost = fly_on_both(scenario)
    assert is_same
    assert quadc.Simulation(scenario).run().events[-1].detail == "failsafe: a rotor has failed"
    assert cost.instructions < 15_000


def damaged(rng, data):
    """A flipped bit, lost bytes, noise, an echo, or nothing at all."""
    at = rng.integers(len(data))
    return (
        data[:at] + bytes([data[at] ^ 1 << rng.integers(8)]) + data[at + 1 :],
        data[:at] + data[at + rng.integers(1, 9) :],
        data[:at] + rng.bytes(rng.choice([1, 300])) + data[at:],
        data + data,
        b"",
    )[rng.integers(5)]


@pytest.mark.usefixtures("tools")
@pytest.mark.slow
def test_corrupt_or_missing_bytes_never_reach_the_motors(rng, monkeypatch):
    simulation = quadc.Simulation(SHORT, controller="firmware")
    image = simulation._flight.parts.python_components[0].image
    monkeypatch.setattr(link, "RETRY_AFTER", 0.03)

    def sometimes(data, share):
        return damaged(rng, data) if data and rng.random() < share else data

    image.link._write = lambda data: image.emulator.write(sometimes(data, 0.4))
    image.link._read = lambda timeout: sometimes(image.emulator.read(timeout), 0.01)
    assert simulation.run() == quadc.Simulation(SHORT).run()
    assert image.link.resent > 40


@pytest.mark.usefixtures("tools")
def test_the_board_acts_on_nothing_out_of_order_or_of_the_wrong_size():
    simulation = quadc.Simulation(SHORT, controller="firmware")
    image = simulation._flight.parts.python_components[0].image
    simulation.step(20)
    number, stop = image.link._number, 7 << 12  # a tick that requests an emergency stop
    for offset, kind, body in [
        (2, link.TICK, bytes(8)),
        (-1, link.TICK, bytes(8)),
        (1, link.TICK, bytes(12)),
        (1, 99, b""),
    ]:
        image.emulator.write(link.framed(link._HEADER.pack(number + offset, kind, stop) + body))
    assert simulation.run() == quadc.Simulation(SHORT).run()


@pytest.mark.usefixtures("tools")
def test_a_board_that_dies_stops_the_run():
    simulation = quadc.Simulation(SHORT, controller="firmware")
    simulation.step(10)
    simulation._flight.parts.python_components[0].image.emulator._process.kill()
    with pytest.raises(quadc.InputError, match=r"at 0\.01 s, QEMU ended"):
        simulation.run()
    assert np.isfinite(simulation.trace["cmd/throttle"]).all()


def test_what_the_board_cannot_do_is_refused_before_it_starts():
    far = stack({"waypoints": [[9 * i, 0, 1] for i in range(15)]}, truth=True)
    with pytest.raises(quadc.InputError, match="43 segments, and the board holds 40"):
        quadc.Simulation(components=[far], controller="firmware")
