"""Poses that go bad, crashes and failures are left out, and the rest gives the clean result."""

import numpy as np
import pytest

import quadc
from tests.identification.flights import GROUPS, TRUTH, write_csv

approx = pytest.approx
POSE = [*GROUPS["position"][0].split(), *GROUPS["attitude"][0].split()]
NO_IMU = ("euler", "velocity", "gyro", "accel")


def spoilt(columns, names, spans, change):
    result = {name: values.copy() for name, values in columns.items()}
    for name in names:
        for span in spans:
            result[name][span] = change(result[name][span])
    return result


BRIEF = [np.s_[400:405], np.s_[900:905], np.s_[1400:1405]]
FAULTS = {
    "zeros": (POSE, BRIEF, np.zeros_like),
    "zeros of the position alone": (POSE[:3], BRIEF, np.zeros_like),
    "zeros for a second": (POSE, [np.s_[800:1050]], np.zeros_like),
    "zeros from the start": (POSE, [np.s_[:300]], np.zeros_like),
    "frozen briefly": (POSE, BRIEF, lambda run: run[0]),
    "frozen for a second": (POSE, [np.s_[800:1050]], lambda run: run[0]),
    "frozen to the end": (POSE, [np.s_[1500:]], lambda run: run[0]),
    "a jump and back": (POSE[:2], [np.s_[500:560], np.s_[1200:1210]], lambda run: run + 0.4),
    "a jump for good": (POSE[:3], [np.s_[1000:]], lambda run: run - 30),
    "an attitude upside down": (["qx", "qy"], [np.s_[900:1000]], np.negative),
}


@pytest.mark.parametrize("without", [("euler", "velocity"), NO_IMU], ids=["imu", "no imu"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_pose_spoils_no_score(fault, without, columns, truth, tmp_path):
    log, names = write_csv(tmp_path, spoilt(columns, *FAULTS[fault]), without)
    summary = quadc.validate(truth, log, columns=names)
    assert min(summary["r_squared"][axis] for axis in ("force_x", "force_y", "roll")) > 0.97
    assert summary["position_error_m"] < 0.005
    assert summary["logs"][0]["airborne_s"] > 4.5
    assert summary["notes"]


def test_dropouts_leave_the_drag_as_it_is(columns, tmp_path):
    log, names = write_csv(tmp_path, spoilt(columns, *FAULTS["zeros"]), ("euler", "velocity"))
    vehicle, _ = quadc.identify(log, "rp1", columns=names)
    assert vehicle.drag_linear[:2] == approx(TRUTH["drag_linear"][:2], rel=0.02)


def test_a_slower_pose_that_the_log_holds_is_no_fault(columns, truth, tmp_path):
    held = columns | {name: np.repeat(columns[name][::5], 5) for name in POSE}
    log, names = write_csv(tmp_path, held, NO_IMU)
    summary = quadc.validate(truth, log, columns=names)
    assert summary["r_squared"]["force_x"] > 0.97
    assert summary["notes"] == []


def test_an_attitude_that_turns_slowly_away_from_the_imu_is_left_out(columns, truth, tmp_path):
    lean = np.interp(columns["t"], [3, 3.3, 4, 4.3], [0, 1.0, 1.0, 0])
    log, names = write_csv(tmp_path, columns | {"roll": columns["roll"] + lean}, ["attitude"])
    summary = quadc.validate(truth, log, columns=names)
    assert summary["r_squared"]["force_y"] > 0.98
    assert "its pose and its IMU disagree" in summary["notes"][0]


@pytest.mark.parametrize(
    "faults",
    [
        [
            {"time": 14, "part": f"rotor/{index}", "kind": "scale", "value": 0.15}
            for index in range(4)
        ],
        [{"time": 14, "part": "rotor/0", "kind": "scale", "value": 0}],
    ],
)
def test_a_failure_before_a_crash_is_left_out(faults):
    vehicle = quadc.load_vehicle("rp1", drag_linear=0.3)
    route = {"figure_eight": {"center": [0, 0, 25], "size": [4, 2], "period": 6}}
    stack = {"use": "controller/flight_stack", "truth": True, "mission": [route]}
    components = [
        {"use": "sensor/imu", "rate": 200},
        stack,
        {"use": "recorder/signals", "rate": 200},
    ]
    keys = {"vehicle": vehicle, "start": {"height": 25}, "components": components, "faults": faults}
    trace = quadc.Simulation(keys).run(30)
    summary = quadc.validate(vehicle, trace)
    assert 11 < summary["logs"][0]["airborne"][-1][1] < 14.1
    assert summary["rms"]["thrust"] < 0.05


def test_a_slow_imu_is_named(columns, tmp_path):
    sparse = dict(columns)
    for name in [*GROUPS["gyro"][0].split(), *GROUPS["accel"][0].split()]:
        sparse[name] = np.where(np.arange(len(columns["t"])) % 50, np.nan, columns[name])
    log, names = write_csv(tmp_path, sparse, ("euler", "attitude", "position", "velocity"))
    with pytest.raises(quadc.InputError, match="accelerometer at only 5 Hz, which is too slow"):
        quadc.identify(log, "rp1", columns=names)
    log, names = write_csv(tmp_path, sparse)
    assert "too slow to use" in quadc.validate("rp1", log, columns=names)["notes"][0]


@pytest.mark.parametrize(
    ("span", "note"), [(np.s_[:], "so no rotor speed is used"), (np.s_[900:1000], "was left out")]
)
def test_silent_telemetry_is_not_a_stopped_rotor(span, note, columns, truth, tmp_path):
    log, names = write_csv(tmp_path, spoilt(columns, ["w3"], [span], np.zeros_like))
    summary = quadc.validate(truth, log, columns=names)
    assert note in summary["notes"][0]
    assert min(summary["r_squared"].values()) > 0.98


def test_rotor_speeds_that_cannot_be_used_are_refused(columns, tmp_path):
    dead = spoilt(columns, ["w3"], [np.s_[:]], np.zeros_like)
    for log, without, message in (
        (dead, ("euler", "commands"), "rotor 2's speed reads 0"),
        (columns | {"w1": columns["w2"], "w2": columns["w1"]}, ["euler"], "order 2, 1, 3, 4"),
    ):
        path, names = write_csv(tmp_path, log, without)
        with pytest.raises(quadc.InputError, match=message):
            quadc.identify(path, "rp1", columns=names)
