"""Damaged logs, sweeps and maps give a summary in finite numbers, or a clear refusal."""

import json
from functools import cache

import numpy as np
import pytest
import yaml

import quadc
from tests import fuzzing
from tests.identification.flights import GROUPS, SENSED, fly, independent_flight, write_csv
from tests.identification.formats import ulog_message, ulog_of, usd_of, with_checksum

REALS = [number for number in fuzzing.NUMBERS if number != 10**400] + [1e-3, 60, 1e6, 1e11, -1e11]
STAND_MAP = """
commands: {columns: m1, unit: throttle}
thrust: {columns: az, unit: N}
voltage: {columns: volts, unit: V}
rotor_speeds: {columns: w1, unit: rad/s}
"""


@cache
def flight():
    return {name: values[::2] for name, values in independent_flight(2.0).items()}


@cache
def recorded():
    return fly(duration=2, signals=[*SENSED, "wind"], rate=125).to_dict()


@np.errstate(all="ignore")
def damaged_columns(rng, columns):
    """Extreme cells, stretches or columns; or rows that are lost, repeated or out of order."""
    columns = {name: values.copy() for name, values in columns.items()}
    for _ in range(rng.choice((1, 1, 2, 3))):
        time = next(iter(columns))
        count, real = len(columns[time]), float(rng.choice(REALS))
        at, every = rng.randrange(count), rng.choice((2, 3, 7, 30))
        rows = rng.choice(np.s_[at, at : at + every, at:, :at, ::every, :, :])
        groups = [
            [name for name in group.split() if name in columns] for group, _ in GROUPS.values()
        ]
        names = rng.choice([[time], [rng.choice(list(columns))], *[rng.choice(groups)] * 2])
        if rng.random() < 0.2:
            order = np.arange(count)
            shuffled = rng.sample(range(count), count)
            orders = order[rows], np.r_[order, order[rows]], order[::-1], order // every, shuffled
            order = np.append(rng.choice(orders), at)
            columns = {name: values[order] for name, values in columns.items()}
            continue
        change = rng.choice([np.add, np.multiply, lambda _, real: real, lambda *_: np.nan])
        for name in names:
            columns[name][rows] = change(columns[name][rows], real)
    return columns


def some_columns(rng, folder, columns):
    optional = ["gyro", "accel", "position", "velocity", "voltage", "rotor_speeds"]
    without = [rng.choice(["euler", "attitude"]), *rng.sample(optional, rng.choice([0, 0, 1, 3]))]
    return write_csv(folder, columns, without, commands=rng.choice(["throttle"] * 4 + ["rad/s"]))


def csv_values(rng, folder):
    return some_columns(rng, folder, damaged_columns(rng, flight()))


def csv_text(rng, folder):
    log, names = some_columns(rng, folder, flight())
    text = log.read_bytes()
    head = rng.choice([150, len(text)])
    log.write_bytes(fuzzing.damaged_text(rng, text[:head]) + text[head:])
    return log, names


def column_map(rng, folder):
    log, names = (
        sweep(rng, folder, lambda _, columns: columns)
        if rng.random() < 0.3
        else write_csv(folder, flight())
    )
    keys = yaml.safe_load(names.read_text()) | {"format": 1, "world_frame": "enu"}
    keys["commands"]["range"] = [0, 1]
    if rng.random() < 0.3:
        keys["commands"]["range"] = sorted(rng.sample(REALS, 2))
    elif rng.random() < 0.6:
        keys = fuzzing.damaged_data(rng, keys)
    text = yaml.safe_dump(keys).encode()
    names.write_bytes(fuzzing.damaged_text(rng, text) if rng.random() < 0.3 else text)
    return log, names


def sweep(rng, folder, damage=damaged_columns):
    throttle = np.linspace(0.1, 1, 30)
    columns = {
        "m1": throttle,
        "az": 10 * throttle**2,
        "volts": 16.5 - throttle,
        "w1": 3e3 * throttle,
    }
    log, names = write_csv(folder, damage(rng, columns))
    names.write_text(STAND_MAP)
    if rng.random() < 0.2:
        log.write_bytes(fuzzing.damaged_text(rng, log.read_bytes()))
    return log, names


def usd(rng, folder):
    with np.errstate(all="ignore"):
        columns = damaged_columns(rng, flight()) if rng.random() < 0.4 else flight()
        raw = usd_of(columns, rng.choice([1, 2]))
    if columns is flight():
        head = rng.choice([180, len(raw)])
        raw = fuzzing.damaged_bytes(rng, raw[:head]) + raw[head:]
    (folder / "log00").write_bytes(rng.choice([raw, with_checksum(raw)]))
    return folder / "log00", None


def ulog(rng, folder):
    columns = flight()
    if is_in_values := rng.random() < 0.3:
        columns = damaged_columns(rng, columns)
        columns |= {name: flight()[name][:1].repeat(len(columns["t"])) for name in ("qw",)}
        columns |= {name: np.nan_to_num(columns[name]).clip(-1, 1) for name in ("qx", "qy", "qz")}
    with np.errstate(all="ignore"):
        messages = ulog_of(columns, rng.choice(["actuator_motors", "actuator_outputs"]))
    at = rng.randrange(rng.choice([11, len(messages)]))
    kind, body = messages[at][2:3], messages[at][3:]
    if not is_in_values:
        damage = rng.choice([fuzzing.damaged_bytes, fuzzing.damaged_text])
        messages[at] = rng.choice(
            [
                fuzzing.damaged_bytes(rng, messages[at]),
                ulog_message(kind, damage(rng, body)),
                ulog_message(
                    kind, body.replace(b"float", rng.choice([b"double", b"char", b"bool"]))
                ),
                ulog_message(rng.choice(b"ABCDFILMOPQRS\0").to_bytes(1, "little"), body),
                rng.choice(messages),
            ]
        )
    (folder / "a.ulg").write_bytes(b"".join(messages))
    return folder / "a.ulg", None


def trace(rng, folder):
    signals = dict(recorded())
    about = signals.pop("about")
    match rng.randrange(5):
        case 0 | 1:
            signals = damaged_columns(rng, signals)
        case 2:
            name, other = rng.choice(list(signals)), rng.choice(list(signals))
            signals[name], about = signals[other], None
        case 3:
            keys = {key: about[key] for key in ("dt", "scenario")}
            about = about | fuzzing.damaged_data(rng, keys)
        case 4:
            components = fuzzing.damaged_data(rng, about["scenario"]["components"][:3])
            about = about | {"scenario": {"components": components}}
    loaded = quadc.load_trace(signals | ({"about": about} if about else {}))
    if rng.random() < 0.7:
        return loaded, None
    loaded.save(path := folder / "trace.csv")
    text = path.read_bytes()
    head = rng.choice([4000, len(text)])
    path.write_bytes(fuzzing.damaged_text(rng, text[:head]) + text[head:])
    return path, None


SOURCES = [csv_values, csv_text, column_map, sweep, usd, ulog, trace]


@pytest.mark.parametrize("source", SOURCES)
def test_fuzz_a_validation(source, truth, tmp_path):
    def attempt(rng):
        log, names = source(rng, tmp_path)
        json.dumps(quadc.validate(truth, log, columns=names), allow_nan=False)

    outcomes = fuzzing.survey(attempt, 40)
    assert min(outcomes["read"], outcomes["refused"]) >= 3


@pytest.mark.parametrize(("source", "count"), [(csv_values, 5), (sweep, 12)])
def test_fuzz_a_fit(source, count, tmp_path):
    def attempt(rng):
        log, names = source(rng, tmp_path)
        vehicle, summary = quadc.identify(log, "rp1", columns=names, out=tmp_path / "fit.yaml")
        json.dumps(summary, allow_nan=False)
        assert quadc.load_vehicle(tmp_path / "fit.yaml").rotors == vehicle.rotors

    assert fuzzing.survey(attempt, count)["read"]
