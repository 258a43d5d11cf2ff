"""Betaflight's blackbox logs, raw and as CSV, written from a flight whose truth is known."""

import gzip
import json

import numpy as np
import pytest

import quadc
from quadc.logs import limits
from quadc.logs.blackbox_encodings import Stream, unpackers
from tests import fuzzing
from tests.identification.autopilot_formats import (
    BETAFLIGHT,
    BETAFLIGHT_ORDER,
    blackbox_csv_of,
    blackbox_fields,
    blackbox_of,
    read,
)
from tests.identification.flights import SHARED, needs_real_logs
from tests.identification.formats import table

TOLERANCES = {"commands": 6e-4, "gyro": 1e-3, "accel": 2e-3, "attitude": 0.008}
TOLERANCES |= {"voltage": 0.006, "rotor_speeds": 1}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "btfl_001.bbl"


@pytest.fixture
def fields(short):
    return blackbox_fields(short)


def assert_is_the_flight(log, columns):
    assert log.series.keys() == TOLERANCES.keys()
    for name, tolerance in TOLERANCES.items():
        values = table(columns, name)
        if name == "attitude":
            values = np.roll(values, 1, axis=1)
            values *= np.sign((values * log.series[name].values).sum(axis=1, keepdims=True))
        elif name in ("commands", "rotor_speeds"):
            values = values[:, BETAFLIGHT_ORDER]
        np.testing.assert_allclose(log.series[name].values, values, atol=tolerance, err_msg=name)
        np.testing.assert_allclose(log.series[name].time, columns["t"], atol=1e-5)


@pytest.mark.parametrize(
    ("keys", "settings"),
    [
        ({}, {}),
        ({"start": 2**32 / 1e6 - 0.5}, {}),  # the clock wraps
        ({"outputs": (1000, 1950)}, {"motorOutput": "1070,1950", "maxthrottle": "1950"}),
    ],
)
def test_a_raw_log_is_the_flight(short, path, keys, settings):
    raw = blackbox_of(blackbox_fields(short, **keys), BETAFLIGHT | settings)
    log = read(path.with_name("LOG00001.TXT"), b"junk" + raw + b"\xff" * 500)
    assert_is_the_flight(log, short)
    assert log.notes == []


@pytest.mark.parametrize(
    ("encodings", "data", "values"),
    [
        ([1, 1, 1], "7f 8001 a0b701", [127, 128, 23456]),
        ([0, 0, 3], "01 04 ff7f", [-1, 2, 1]),
        ([6] * 5 + [9], "14 08 0f", [0, 0, 4, 0, -8, 0]),
        ([7] * 3, "1b", [1, -2, -1]),
        ([7] * 3, "47 8f", [7, -8, -1]),
        ([7] * 3, "9f 20 3f", [31, -32, -1]),
        ([7] * 3, "e4 ff 0001 000080", [-1, 256, -(2**23)]),
        ([8] * 4, "e1 d8 01 23 40", [-3, 0, -128, 0x1234]),
    ],
)
def test_each_encoding(encodings, data, values):
    stream = Stream(bytes.fromhex(data), 0)
    assert [value for unpack in unpackers(encodings) for value in unpack(stream)] == values
    assert stream.at == len(stream.raw)


@pytest.mark.parametrize(("setting", "sense"), [(None, 0), ("OFF", 1), ("1", -1)])
def test_the_airframe_is_quad_x_with_the_spins_that_are_known(fields, path, setting, sense):
    settings = BETAFLIGHT | ({"yaw_motors_reversed": setting} if setting else {})
    airframe = read(path, blackbox_of(fields, settings)).airframe
    assert np.sign(airframe.hubs).tolist() == [[-1, -1], [1, -1], [-1, 1], [1, 1]]
    assert airframe.spins.tolist() == [-sense, sense, sense, -sense]


def test_old_voltages_and_the_accelerometers_delay(fields, path):
    settings = {"Firmware revision": "Betaflight 3.5.7", "acc_lpf_hz": "1000"}
    fields["vbatLatest"] //= 10
    series = read(path, blackbox_of(fields, BETAFLIGHT | settings)).series
    assert series["voltage"].values[0, 0] == pytest.approx(16.4)
    assert series["accel"].time[0] == pytest.approx(-0.0225, abs=1e-4)


def test_several_flights_follow_each_other_with_their_own_settings(short, fields, path):
    analogue = blackbox_fields(short, (1000, 2000), start=5)
    second = blackbox_of(analogue, BETAFLIGHT | {"motorOutput": "1070,2000"})
    log = read(path, blackbox_of(fields) + second[:200] + second)
    commands = log.series["commands"]
    np.testing.assert_allclose(commands.values[:300], commands.values[300:], atol=0.001)
    assert commands.time[300] - commands.time[299] == pytest.approx(2)
    assert log.notes[:2] == [
        "left out 1 flight with a cut-off or corrupt header",
        "has 2 flights, which were put 2 s apart",
    ]


def test_lost_bytes_cost_only_the_frames_near_them(fields, path):
    raw = blackbox_of(fields)
    whole = read(path, raw).series["gyro"]
    for at in range(3000, 3200, 13):
        log = read(path, raw[:at] + raw[at + 60 : -30])
        gyro = log.series["gyro"]
        assert len(gyro.time) >= 275
        assert (gyro.values == whole.values[np.round(gyro.time * 250).astype(int)]).all()
        assert "corrupt in 1 place" in log.notes[0]
        assert "cut off" in log.notes[1]


@pytest.mark.parametrize(
    ("settings", "dropped", "message"),
    [
        ({"Firmware revision": "INAV 7.1.0"}, (), "log of 'INAV 7.1.0'"),
        ({"Firmware revision": "Betaflight 3.0.1"}, (), "3.1 and later"),
        ({"features": "4096"}, (), "3D mode"),
        ({"acc_1G": "0"}, (), "acc_1G must be above 0"),
        ({"Field P encoding": "99"}, (), "corrupt in its header"),
        ({}, ("motor[3]",), "has 3 motors"),
        ({}, ("motor",), "no motor commands.*blackbox_disable_motors"),
        ({}, ("gyroADC[1]",), r"not gyroADC\[1\]"),
    ],
)
def test_a_log_that_cannot_be_used_is_refused(fields, path, settings, dropped, message):
    kept = {name: values for name, values in fields.items() if not name.startswith(dropped)}
    with pytest.raises(quadc.InputError, match=message):
        read(path, blackbox_of(kept, BETAFLIGHT | settings))


@pytest.mark.parametrize(
    ("limit", "message"),
    [("BYTES", "larger than"), ("FLIGHTS", "1 flights"), ("BAD_FRAMES", "1 corrupt frames")],
)
def test_the_limits(fields, path, monkeypatch, limit, message):
    monkeypatch.setattr(limits, f"MAX_BLACKBOX_{limit}", 1)
    with pytest.raises(quadc.InputError, match=message):
        read(path, 2 * blackbox_of(fields).replace(b"S\x01\x00", b"???"))


def explorer_csv(fields):
    """Its headings are far down."""
    settings = {f"setting_{number}": "0" for number in range(250)} | BETAFLIGHT
    header = "".join(f'"{key}","{value}"\n' for key, value in settings.items())
    return (header + blackbox_csv_of(fields, ",")).encode()


def test_the_explorers_csv_is_the_flight(short, fields, tmp_path):
    log = read(tmp_path / "a.csv", explorer_csv(fields))
    assert_is_the_flight(log, short)
    assert log.notes == []


@pytest.mark.parametrize(
    "units",
    [
        {"time": ("us", 1), "vbat": ("V", 0.01)},
        {"time": ("s", 1e-6), "vbat": ("V", 0.1), "gyro": ("deg/s", 1), "acc": ("g", 1 / 4096)},
        {"vbat": ("mV", 100), "gyro": ("rad/s", np.pi / 180), "acc": ("m/s/s", 9.80665 / 4096)},
    ],
)
def test_the_decoders_csv_is_the_flight_in_any_units(short, fields, tmp_path, units):
    for start, (unit, scale) in units.items():
        for name in [name for name in fields if name.startswith(start)]:
            fields[f"{name} ({unit})"] = (fields.pop(name) * scale).round(6)
    settings = "".join(f'{key},"{value}"\n' for key, value in BETAFLIGHT.items())
    (tmp_path / "a.01.headers.csv").write_text("fieldname, fieldvalue\n" + settings)
    log = read(tmp_path / "a.01.csv", blackbox_csv_of(fields).encode())
    assert_is_the_flight(log, short)
    assert log.notes == []


def test_a_csv_with_no_header_says_what_was_assumed(fields, tmp_path):
    fields["motor[0]"][0] = 158
    log = read(tmp_path / "a.csv", blackbox_csv_of(fields).encode())
    assert "the motors as DShot" in log.notes[0]
    assert "acc_1G as 2048, motor_poles as 14" in log.notes[0]
    assert log.series["commands"].values[0, 0] == pytest.approx(110 / 1999)


def test_headings_may_be_retyped(short, fields, tmp_path):
    raw = explorer_csv(fields).replace(b"gyroADC[", b"Gyro ADC [")
    assert_is_the_flight(read(tmp_path / "a.csv", raw), short)


def test_an_unknown_unit_is_refused(fields, tmp_path):
    fields["time (min)"] = fields.pop("time")
    with pytest.raises(quadc.InputError, match="unit of time must be one of us, ms, s, got 'min'"):
        read(tmp_path / "a.csv", blackbox_csv_of(fields).encode())


@pytest.mark.parametrize("writer", [blackbox_of, explorer_csv])
def test_fuzz_a_validation(columns, truth, tmp_path, writer):
    fields = blackbox_fields({name: values[:500:2] for name, values in columns.items()})
    motors = [f"{name}[{index}]" for name in ("motor", "eRPM") for index in range(4)]
    in_rp1_order = [f"{n}[{i}]" for n in ("motor", "eRPM") for i in np.argsort(BETAFLIGHT_ORDER)]
    raw = writer(fields | {a: fields[b] for a, b in zip(motors, in_rp1_order, strict=True)})
    settings = raw.index(b"Firmware")

    def attempt(rng):
        at, size = rng.choice([(0, 600), (settings, 400), (0, len(raw))])
        damage = rng.choice([fuzzing.damaged_bytes, fuzzing.damaged_text])
        (tmp_path / "a").write_bytes(raw[:at] + damage(rng, raw[at : at + size]) + raw[at + size :])
        json.dumps(quadc.validate(truth, tmp_path / "a"), allow_nan=False)

    outcomes = fuzzing.survey(attempt, 30)
    assert min(outcomes["read"], outcomes["refused"]) >= 2


@needs_real_logs
def test_a_real_log_agrees_with_another_decoder():
    folder = SHARED / "betaflight_fc_blackbox"
    log = read(folder / "btfl_002.bbl")
    with gzip.open(folder / "btfl_002.csv.gz", "rt") as file:
        last = np.genfromtxt(
            [file.readline(), *file.readlines()[-1000:]], delimiter=",", names=True
        )
    motors = np.column_stack([last[f"m{number}"] for number in range(1, 5)])
    np.testing.assert_allclose(48 + 1999 * log.series["commands"].values[-1000:], motors)
    assert (len(log.series["commands"].time), log.notes) == (66_640, [])
