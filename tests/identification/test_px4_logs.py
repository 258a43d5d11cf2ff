"""What PX4's parameters and its ESCs add to a log, and what its usual low rates allow."""

import numpy as np
import pytest

import quadc
from quadc.cli import main
from quadc.logs.px4 import read_ulog
from tests.identification.flights import GROUPS, TRUTH
from tests.identification.formats import table, ulog_message, ulog_of
from tests.support import G

approx = pytest.approx
CORNERS = [(1, 1, 0.05), (-1, -1, 0.05), (1, -1, -0.05), (-1, 1, -0.05)]  # forward, right, KM


def written(folder, messages):
    (folder / "a.ulg").write_bytes(b"".join(messages))
    return folder / "a.ulg"


def airframe(corners=CORNERS, length=1.0, width=1.0):
    keys = {"CA_ROTOR_COUNT": 4}
    for index, (x, y, moment) in enumerate(corners):
        values = {"PX": x * length, "PY": y * width, "KM": moment}
        keys |= {f"CA_ROTOR{index}_{name}": value for name, value in values.items()}
    return keys


def slowly(columns, every=25):
    """The commands at 10 Hz, as PX4 logs them by default."""
    messages = ulog_of(columns, parameters=airframe())
    count = len(columns["t"])
    return messages[:-count] + messages[-count::every]


@pytest.mark.parametrize("factor", [0.3, 1])
def test_the_commands_are_thrusts_where_px4_has_a_thrust_model(factor, columns, tmp_path):
    thrusts = {
        name: factor * columns[name] ** 2 + (1 - factor) * columns[name]
        for name in GROUPS["commands"][0].split()
    }
    log = written(tmp_path, ulog_of(columns | thrusts, parameters={"THR_MDL_FAC": factor}))
    throttles = read_ulog(log, 4).series["commands"].values
    assert throttles == approx(table(columns, "commands"), abs=1e-6)


def test_each_esc_belongs_to_the_motor_that_it_names(columns, tmp_path):
    order, speeds = [1, 3, 0, 2], table(columns, "rotor_speeds")
    fields = {}
    for place, motor in enumerate(order):
        fields[f"rpm{place}"] = speeds[:, motor] * 30 / np.pi
        fields[f"function{place}"] = np.full(len(speeds), 101 + motor)
    messages = ulog_of(columns, more={"esc_status": fields})
    flat = next(m for m in messages if b"esc_status:" in m)
    nested = [b"report:float esc_rpm;float actuator_function;"]
    nested.append(b"esc_status:uint64_t timestamp;report[4] esc;")
    messages[messages.index(flat)] = b"".join(ulog_message(b"F", text) for text in nested)
    found = read_ulog(written(tmp_path, messages), 4).series["rotor_speeds"].values
    assert found == approx(speeds, rel=1e-6)


def test_slow_commands_give_the_thrust_and_the_drag_and_no_score_of_the_turning(columns, tmp_path):
    log = written(tmp_path, slowly(columns))
    vehicle, summary = quadc.identify(log, "rp1")
    hover = np.sqrt(G / 4 / TRUTH["max_thrust"]) * 16 / vehicle.nominal_voltage
    found = summary["parameters"]["hover_throttle"]
    assert abs(found["value"] - hover) < found["uncertainty"] < 0.05 * hover
    assert summary["drag_per_mass"][:2] == approx(TRUTH["drag_linear"][:2], rel=0.05)
    assert vehicle.inertia == quadc.load_vehicle("rp1").inertia
    assert "roll" not in summary["rms"]
    assert "commands at only 10 Hz" in summary["notes"][0]
    assert quadc.validate(vehicle, log)["body_rate_error_rad_s"] is None


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"layout": "quad_x_betaflight"}, "in the motor order. Give the vehicle 'layout: quad_x'"),
        ({"reversed_spins": True}, "in the spins. Give the vehicle 'layout: quad_x'."),
    ],
)
def test_a_base_that_the_parameters_contradict_is_refused(keys, message, columns, tmp_path):
    with pytest.raises(quadc.InputError, match=message):
        quadc.identify(written(tmp_path, slowly(columns)), quadc.load_vehicle("rp1", **keys))


@pytest.mark.parametrize(
    ("parameters", "note"),
    [
        (airframe(), ""),
        (airframe(length=0.078, width=0.078), ""),
        (airframe(length=0.2, width=0.2), "span 0.4 by 0.4 m, and RP-1's 0.156 by 0.156 m"),
        (airframe(length=0.6), "span 0.60 times its width, and RP-1's 1.00 times its width"),
        (airframe(CORNERS[::-1]), "turns as RP-1 does, and not as its CA_ROTOR parameters imply"),
    ],
)
def test_other_proportions_are_noted_and_ones_give_no_size(
    parameters, note, columns, truth, tmp_path
):
    notes = quadc.validate(truth, written(tmp_path, ulog_of(columns, parameters=parameters)))[
        "notes"
    ]
    assert [note in each for each in notes] == [True] * bool(note)


def test_a_log_with_no_commands_can_only_be_replayed(columns, tmp_path):
    log = written(tmp_path, ulog_of(columns)[: -len(columns["t"])])
    with pytest.raises(quadc.InputError, match="no motor commands"):
        quadc.identify(log, "rp1")
    assert main(["view", str(log), "--out", str(tmp_path / "a.html")]) == 0
