"""Each format gives the same flight; faults are repaired and named, or refused by name."""

import sys

import numpy as np
import pytest

import quadc
from quadc.logs.reading import read_logs
from quadc.logs.traces import log_of_trace
from tests.identification.flights import GROUPS, TRUTH, fly, scaled, write_csv
from tests.identification.formats import (
    DEGREES,
    in_ned_frd,
    ulog_message,
    ulog_of,
    usd_of,
    with_checksum,
)
from tests.support import G

IMU_ONLY = ("euler", "attitude", "position", "velocity")


def score(truth, log, names=None):
    """The notes, after checking that the true vehicle explains what was read."""
    summary = quadc.validate(truth, log, columns=names)
    assert min(summary["r_squared"][axis] for axis in ("roll", "pitch", "yaw")) > 0.99
    has_drag = "force_x" in summary["rms"]  # with no velocity, it stays in the residual
    assert summary["r_squared"]["thrust"] > (0.99 if has_drag else 0.95)
    assert (summary["position_error_m"] or 0) < 0.003
    return " / ".join(summary["notes"])


def test_other_units_and_frames_with_unix_time(columns, truth, tmp_path):
    log = scaled(scaled(in_ned_frd(columns), "gyro", DEGREES), "accel", 1 / G)
    log = scaled(log, "position", 1000) | {"t": (columns["t"] + 1.77e9) * 1000}
    units = {"gyro": "deg/s", "accel": "g", "position": "mm", "time": "ms"}
    extra = "world_frame: ned\nbody_frame: frd\n"
    assert score(truth, *write_csv(tmp_path, log, extra=extra, **units)) == ""


def test_euler_angles_with_no_imu_or_velocity(columns, truth, tmp_path):
    without = ("attitude", "gyro", "accel", "velocity")
    log = scaled(columns, "euler", DEGREES)
    assert score(truth, *write_csv(tmp_path, log, without, euler="deg")) == ""


def test_a_spreadsheets_csv(columns, truth, tmp_path):
    log, names = write_csv(tmp_path, columns)
    text = log.read_text().replace(",", ";").replace(".", ",")
    log.write_text(f"Flight 7;;\n\n{text};;;\n", encoding="utf-16", newline="\r\n")
    assert score(truth, log, names) == ""


def rows(columns, order):
    return {name: values[order] for name, values in columns.items()}


def changed(columns, name, where, value):
    values = columns[name].copy()
    values[where] = value
    return columns | {name: values}


@pytest.mark.parametrize(
    ("fault", "note"),
    [
        (lambda c: rows(c, np.r_[:900, 1000:2000]), "skipped 1 gap of up to 0.4 s, at line 902"),
        (lambda c: rows(c, np.r_[:900, 899:2000]), "1 repeated time stamp, at line 902"),
        (lambda c: rows(c, np.r_[:900, 901, 900, 902:2000]), "sorted 1 backward time stamp"),
        (lambda c: rows(c, np.r_[:900, 500:2000]), "400 repeated time stamps"),
        (lambda c: rows(c, np.r_[1999:-1:-1]), "ran backwards"),
        (lambda c: changed(c, "t", 700, 0), "1 time stamp out of place, at line 702"),
        (lambda c: changed(c, "t", np.s_[1000:], c["t"][:1000]), "1 restart of the clock"),
        (
            lambda c: c | {"t": c["t"][np.arange(2000) % 700]},
            "2 restarts of the clock, from line 702",
        ),
        (lambda c: changed(c, "gx", [500, 501, 900], 30), "3 spikes, from line 502 (gyro)"),
        (lambda c: changed(c, "pz", 500, 0), "1 spike, at line 502 (position)"),
        (lambda c: changed(c, "az", 500, np.nan), "1 row with no number, at line 502 (accel)"),
        (lambda c: changed(c, "volts", np.s_[500:600], 0), "no number, from line 502 (voltage)"),
        (lambda c: changed(c, "m2", 500, 4e6), "1 command beyond the throttle's range"),
    ],
)
def test_a_fault_is_repaired_and_named(fault, note, columns, truth, tmp_path):
    assert note in score(truth, *write_csv(tmp_path, fault(columns)))


def test_a_cut_off_csv(columns, truth, tmp_path):
    log, names = write_csv(tmp_path, columns)
    log.write_bytes(log.read_bytes()[:-100])
    assert "is cut off in line 2001" in score(truth, log, names)


def test_a_log_or_a_sweep_that_is_cut_in_its_last_number(tmp_path):
    text = "pwm,weight[g],vbat[V]\n10000,5.5,3.95\n20000,12.5,3.91\n30000,20.5,3.85"
    (tmp_path / "a.csv").write_text(text)
    sweep = read(tmp_path / "a.csv")
    assert (sweep.voltage.tolist(), sweep.notes) == ([3.95, 3.91, 3.85], [])
    (tmp_path / "a.csv").write_text(text[:-3])
    sweep = read(tmp_path / "a.csv")
    assert sweep.voltage.tolist() == [3.95, 3.91]
    assert sweep.notes == ["may be cut off in line 4, which was left out"]


def read(path):
    return read_logs([path], None, 4, lambda *_: None)[0][0]


def test_a_unit_typed_in_a_known_heading_does_not_hide_its_column(tmp_path):
    (tmp_path / "a.csv").write_text("pwm,weight[g],vbat[V] mV\n10000,5.5,3950\n")
    with pytest.raises(quadc.InputError, match=r"has no column 'vbat\[V\]' for voltage"):
        read(tmp_path / "a.csv")


def gliding(*components):
    vehicle, start = {"base": "rp1", "drag_linear": 0}, {"height": 9, "velocity": (10, 0, 0)}
    return quadc.Simulation(vehicle=vehicle, start=start, components=list(components)).run(0.5)


def test_a_csv_trace_with_a_column_or_its_last_lines_lost(tmp_path):
    path = tmp_path / "a.csv"
    gliding().save(path)
    text = path.read_text()
    path.write_text(text[:-100])
    assert "damaged '#about' lines" in read(path).notes[0]
    path.write_text(text.replace("position_x", ""))
    with pytest.raises(quadc.InputError, match="'position' needs 3 columns, and has numbers in 2"):
        read(path)


@pytest.mark.parametrize(("rate", "recorded"), [(333, 1000), (333, 100), (100, 250)])
def test_a_reading_goes_back_to_the_step_that_took_it(rate, recorded):
    mocap = {"use": "sensor/mocap", "ideal": True, "rate": rate, "position": {"average": 0.004}}
    recorder = {"use": "recorder/signals", "rate": recorded, "signals": ["mocap", "cmd"]}
    trace = gliding(mocap, recorder)
    position = log_of_trace("a", trace, trace.about).series["position"]
    assert position.values[3:, 0] == pytest.approx(10 * position.time[3:], abs=1e-9)


def swapped(columns, a, b):
    return columns | {a: columns[b], b: columns[a]}


def as_crazyflie(columns):
    return columns | {"m2": columns["m4"], "m3": columns["m2"], "m4": columns["m3"]}


@pytest.mark.parametrize(
    ("fault", "without", "message"),
    [
        (lambda c: scaled(c, "gyro", DEGREES), ["euler"], "in degrees per second, and not"),
        (lambda c: scaled(c, "gyro", DEGREES), IMU_ONLY, "in degrees per second, and not"),
        (lambda c: scaled(c, "gyro", 1 / DEGREES), ["euler"], "in radians per second, and not"),
        (lambda c: scaled(c, "gyro", 1 / DEGREES), IMU_ONLY, "in radians per second, and not"),
        (lambda c: scaled(c, "euler", DEGREES), ["attitude"], "in degrees, and not radians"),
        (lambda c: scaled(c, "accel", 1 / G), ["euler"], "in g, and not in m/s"),
        (lambda c: scaled(c, "accel", G), IMU_ONLY, "and not in g"),
        (lambda c: scaled(c, "position", 1000), ["euler"], "times the velocity"),
        (lambda c: scaled(c, "time", 1000), ["euler"], "Is the time in milliseconds"),
        (lambda c: scaled(c, "commands", 65535), ["euler"], r"log.csv:2: .* under 'm1'"),
        (lambda c: scaled(c, "commands", 0), ["euler"], "no airborne stretch"),
        (lambda c: c | {"t": c["t"].round(1)}, ["euler"], "too few digits"),
        (in_ned_frd, ["euler"], "Is the body frame frd"),
        (lambda c: swapped(c, "qx", "qw"), ["euler"], "quaternion's parts"),
        (lambda c: swapped(c, "m1", "m2"), ["euler"], "motor order .* 2, 1, 3, 4"),
        (lambda c: swapped(c, "m2", "m3"), IMU_ONLY, "motor order .* 1, 3, 2, 4"),
        (as_crazyflie, ["euler"], "1, 3, 4, 2, or give the vehicle 'layout: quad_x_crazyflie'"),
    ],
)
def test_a_wrong_unit_or_order_is_refused(fault, without, message, columns, tmp_path):
    log, names = write_csv(tmp_path, fault(columns), without)
    with pytest.raises(quadc.InputError, match=message):
        quadc.identify(log, "rp1", columns=names)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("gx,", "g_x,", "log.csv:1: has no column 'g_x' for gyro. Did you mean 'gx'"),
        ("gx, ", "", "map.yaml:3: gyro needs 3"),
        ("m/s^2", "G", "map.yaml:4: accel has an unknown unit. Choose from"),
        ("accel:", "acel:", "map.yaml:4: unknown key 'acel'"),
        ("m1, ", "", "has 3 commands, but RP-1 has 4 rotors"),
        ("time:", "format: 2\ntime:", "A newer release"),
    ],
)
def test_a_bad_map(old, new, message, columns, tmp_path):
    log, names = write_csv(tmp_path, columns)
    names.write_text(names.read_text().replace(old, new))
    with pytest.raises(quadc.InputError, match=message):
        quadc.validate("rp1", log, columns=names)


@pytest.mark.parametrize("version", [1, 2])
def test_a_crazyflie_log(version, columns, truth, tmp_path):
    raw = usd_of(columns, version)
    (log := tmp_path / "log00").write_bytes(with_checksum(raw))
    assert score(truth, log) == ""
    log.write_bytes(raw[:-30])
    assert "cut off or damaged" in score(truth, log)
    log.write_bytes(raw[:40])
    with pytest.raises(quadc.InputError, match="header of this Crazyflie log is cut off"):
        quadc.validate(truth, log)


@pytest.mark.parametrize("topic", ["actuator_motors", "actuator_outputs"])
def test_a_px4_log(topic, columns, truth, tmp_path, monkeypatch):
    (log := tmp_path / "a.ulg").write_bytes(b"".join(ulog_of(columns, topic))[:-9])
    assert "is cut off" in score(truth, log)
    monkeypatch.setitem(sys.modules, "pyulog", None)
    with pytest.raises(quadc.InputError, match="pip install pyulog"):
        quadc.validate(truth, log)


def ulog_with(columns, at, *messages):
    whole = ulog_of(columns)
    return b"".join([*whole[:at], *messages, *whole[at:]])


NESTED = [ulog_message(b"F", text) for text in (b"a:float[9000] x;", b"b:a[9000] x;")]


@pytest.mark.parametrize(
    ("messages", "message"),
    [
        ([*NESTED, ulog_message(b"A", b"\0\x09\0b")], "its topic 'b' has more than 10,000 fields"),
        ([ulog_message(b"F", b"a:float[9000] x;a y;")], "defined in terms of itself"),
        ([NESTED[0], *[ulog_message(b"A", b"\0\x09\0a")] * 2000], "more than 2,000 topics"),
        ([b"\xff\xff?"], "cut off or corrupt before its data begin"),
    ],
)
def test_a_ulog_whose_definitions_would_never_be_read(messages, message, columns, tmp_path):
    (log := tmp_path / "a.ulg").write_bytes(ulog_with(rows(columns, np.r_[:30]), 6, *messages))
    with pytest.raises(quadc.InputError, match=message):
        quadc.validate("rp1", log)


def test_a_log_that_is_read_only_in_part_says_so(columns, truth, tmp_path):
    (log := tmp_path / "a.ulg").write_bytes(ulog_with(columns, -100, ulog_message(b"D", b"?")))
    size = log.stat().st_size
    assert f"has a bad message; read {size - 100 * 61:,} of {size:,} bytes" in score(truth, log)
    raw = usd_of(columns)
    log.write_bytes(with_checksum(raw + b"no record"))
    assert f"has a bad record; read {len(raw):,} of {len(raw) + 13:,} bytes" in score(truth, log)


def test_a_csv_trace_with_an_empty_time_stamp(tmp_path):
    fly(duration=3, rate=250).save(log := tmp_path / "a.csv")
    log.write_text(log.read_text().replace("\n1.0,", "\n,"))
    summary = quadc.validate(quadc.load_vehicle("rp1", **TRUTH), log)
    assert "left out 1 row with no number" in summary["notes"][0]
    assert summary["r_squared"]["roll"] > 0.99


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (np.arange(80_000) / 10, "has 2.22 hours of commands, and the limit is 2"),
        (np.arange(30_000) % 100 / 100, "its clock goes back 299 times, and the limit is 100"),
        (np.r_[-3e15, -2e15, -1e15, :5:0.01], r"is 3e\+15 s from the first command's"),
        (np.arange(500) * 1e-300, "are 1e-300 s apart. Is the time in a longer unit"),
    ],
)
def test_a_clock_past_the_limits(time, message, tmp_path):
    table = {"t": time} | dict.fromkeys(("m1", "m2", "m3", "m4"), np.ones(len(time)))
    log, names = write_csv(tmp_path, table, list(GROUPS)[2:])
    with pytest.raises(quadc.InputError, match=message):
        quadc.validate("rp1", log, columns=names)


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (log := tmp_path / "log00").open("wb") as file:
        file.truncate(2**31 + 1)
    with pytest.raises(quadc.InputError, match="larger than the limit of 2 GB"):
        quadc.validate("rp1", log)
