"""ArduPilot's .bin logs, written from a flight whose truth is known."""

import json
import sys

import numpy as np
import pytest
from pymavlink import DFReader

import quadc
from quadc.logs.ardupilot_setup import _FRAMES, Setup
from quadc.logs.dataflash import read_messages
from tests import fuzzing
from tests.identification.autopilot_formats import COPTER, dataflash_messages, dataflash_of, read
from tests.identification.formats import table


@pytest.fixture
def path(tmp_path):
    return tmp_path / "00000001.BIN"


def assert_close(log, columns, name, tolerance):
    values = table(columns, name)
    if name == "attitude":
        values = np.roll(values, 1, axis=1)
        values *= np.sign((values * log.series[name].values).sum(axis=1, keepdims=True))
    np.testing.assert_allclose(log.series[name].values, values, atol=tolerance)
    np.testing.assert_allclose(log.series[name].time, columns["t"], atol=1e-5)


OLD = {"parameters": {"FRAME": 1, "RC3_MIN": 1100, "RC3_MAX": 1900}, "is_old": True}
OLD["text"] = "ArduCopter V3.2.1\nFrame: QUAD"


@pytest.mark.parametrize("layout", [{}, OLD])
def test_every_quantity_is_the_flights(short, path, layout):
    log = read(path, dataflash_of(short, **layout))
    tolerances = {"commands": 7e-4, "attitude": 2e-4, "voltage": 0.006}
    names = ["commands", "gyro", "accel", "attitude", "position", "velocity", "voltage"]
    for name in names + ["rotor_speeds"] * (not layout):
        assert_close(log, short, name, tolerances.get(name, 1e-3))
    landed = log.series["landed"]
    assert landed.time[landed.values[:, 0] == 0][0] == pytest.approx(0.5, abs=0.005)
    assert log.notes == []
    np.testing.assert_allclose(log.airframe.hubs * 2**0.5, [[1, -1], [-1, 1], [1, 1], [-1, -1]])
    assert log.airframe.spins.tolist() == [1, 1, -1, -1]


def test_the_true_vehicle_predicts_the_log(columns, truth, path):
    path.write_bytes(dataflash_of(columns))
    assert min(quadc.validate(truth, path)["r_squared"].values()) > 0.95


def test_the_messages_are_those_that_pymavlinks_own_reader_finds(short, path):
    path.write_bytes(dataflash_of(short))
    fields = read_messages(path, ["ATT"])[0]["ATT"]
    reader = DFReader.DFReader_binary(str(path))
    theirs = [m.Yaw for m in iter(lambda: reader.recv_match(type="ATT"), None)]
    reader.close()
    np.testing.assert_allclose(fields["Yaw"], theirs)


SERVOS = {f"SERVO{n}_{end}": v for n in range(1, 5) for end, v in (("MIN", 1050), ("MAX", 1950))}
STICK = {"MOT_PWM_MIN": 0, "RCMAP_THROTTLE": 1, "RC1_MIN": 980, "RC1_MAX": 2010}
MOVED = {
    f"SERVO{n}_FUNCTION": function for n, function in {1: 7, 8: 33, 2: 34, 6: 35, 5: 36}.items()
}


@pytest.mark.parametrize(
    ("parameters", "keys"),
    [
        (MOVED, {"outputs": (8, 2, 6, 5)}),
        (STICK, {"pulses": (980, 2010)}),
        ({"MOT_PWM_TYPE": 6}, {"pulses": (1000, 2000)}),
        ({"MOT_PWM_TYPE": 8} | SERVOS, {"pulses": (1050, 1950)}),
        ({"MOT_PWM_TYPE": 2}, {"pulses": (1100 / 8, 1900 / 8)}),
        ({"MOT_PWM_TYPE": 2}, {}),
    ],
)
def test_the_parameters_give_the_outputs_and_their_range(short, path, parameters, keys):
    log = read(path, dataflash_of(short, COPTER | parameters, **keys))
    assert_close(log, short, "commands", 0.006)
    assert_close(log, short, "rotor_speeds", 0.001)


def test_what_is_assumed_is_noted(short, path):
    log = read(path, dataflash_of(short, pulses=(1000, 2000), without=["PARM"]))
    assert_close(log, short, "commands", 0.001)
    assert log.airframe is None
    assert "first 4 outputs" in log.notes[0]
    assert "1000 to 2000" in log.notes[1]


def test_the_imu_is_the_first_in_use_and_its_filters_delay_is_taken_off(short, path):
    log = read(path, dataflash_of(short, COPTER | {"INS_USE": 0, "INS_GYRO_FILTER": 20}))
    assert not log.series["gyro"].values.any()
    assert log.series["gyro"].time[0] == pytest.approx(-0.01125, abs=1e-4)
    assert log.series["accel"].time[0] == pytest.approx(0, abs=1e-5)


def test_an_ekf_with_no_fix_gives_no_position(short, path):
    log = read(path, dataflash_of(short, status=0b10100111))
    assert not {"position", "velocity"} & log.series.keys()
    assert "no position fix" in log.notes[0]


@pytest.mark.parametrize(("frame", "kind"), _FRAMES)
def test_every_frame_can_hover_and_turn_each_way(frame, kind):
    setup = Setup("a.bin", {"FRAME_CLASS": frame, "FRAME_TYPE": kind}, "")
    effects = np.c_[setup.airframe().hubs, setup.airframe().spins]
    assert len(effects) == len(setup.outputs(3))
    products = np.c_[effects, np.ones(len(effects))].T @ np.c_[effects, np.ones(len(effects))]
    np.testing.assert_allclose(products, np.diag([0.5, 0.5, 1, 1]) * len(effects), atol=1e-9)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"text": "ArduPlane V4.4.4"}, "log of a plane"),
        ({"text": "APM:Rover V3.1"}, "log of a rover"),
        ({"parameters": {"FRAME_CLASS": 6}}, "log of a helicopter"),
        (OLD | {"text": "Frame: TRI"}, "log of a tricopter"),
        ({"without": ["RCOU"]}, "no motor commands.*LOG_BITMASK"),
    ],
)
def test_another_vehicle_or_no_commands_is_refused(short, path, keys, message):
    with pytest.raises(quadc.InputError, match=message):
        read(path, dataflash_of(short, **keys))


def test_damage_is_skipped_and_noted(short, path):
    raw = dataflash_of(short)
    at = raw.index(b"GyrX") + 5000
    no_length = b"\xa3\x95\x80\x63\x00" + bytes(84) + b"\xa3\x95\x63"
    log = read(path, raw[:at] + no_length + raw[at + 7 : -5])
    assert [note.split(";")[0] for note in log.notes] == ["is corrupt in places", "is cut off"]
    assert len(log.series["gyro"].time) >= 299
    assert read(path, raw + b"\xff" * 200).notes == []


def test_a_corrupt_definition_is_named(path):
    definition, row = dataflash_messages(1, "ATT", "Qf", {"TimeUS": 1, "Roll": 0.0})
    with pytest.raises(quadc.InputError, match="definition of its ATT"):
        read(path, definition.replace(b"Qf", b"Q?") + row)


def test_a_missing_pymavlink_is_named(short, path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymavlink.DFReader", None)
    with pytest.raises(quadc.InputError, match="the ardupilot extra"):
        read(path, dataflash_of(short))


def test_fuzz_a_validation(columns, truth, path):
    raw = dataflash_of({name: values[:500:2] for name, values in columns.items()})
    definitions = [at for at in range(len(raw)) if raw.startswith(b"\xa3\x95\x80", at)]

    def attempt(rng):
        at, size = rng.choice([(0, len(raw)), (rng.choice(definitions), 25)])
        damaged = fuzzing.damaged_bytes(rng, raw[at : at + size])
        path.write_bytes(raw[:at] + damaged + rng.choice([raw[at + size :]] * 4 + [b""]))
        json.dumps(quadc.validate(truth, path), allow_nan=False)

    outcomes = fuzzing.survey(attempt, 40)
    assert min(outcomes["read"], outcomes["refused"]) >= 2
