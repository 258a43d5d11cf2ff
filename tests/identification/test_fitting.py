"""Fits to simulated flights and sweeps recover what was flown, and claim no more."""

import json

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import t

import quadc
from quadc.cli import main
from quadc.identification.measurements.statistics import cosines_for, error_of_mean
from tests.identification.flights import SENSED, TRUTH, fly, true_values, write_csv
from tests.support import G

approx = pytest.approx


def errors_of(summary, but=()):
    """Each true value's error over itself, and over the half-width of its interval."""
    found = {name: summary["parameters"][name] for name in true_values() if name not in but}
    assert [name for name, each in found.items() if not each["determined"]] == []
    truth = true_values()
    misses = np.array([abs(each["value"] - truth[name]) for name, each in found.items()])
    halves = [each["uncertainty"] for each in found.values()]
    return misses / [truth[name] for name in found], misses / halves


def test_a_flight_of_another_simulator_with_a_falling_voltage(columns, tmp_path):
    log, names = write_csv(tmp_path, columns)
    vehicle, summary = quadc.identify(log, "rp1", columns=names)
    assert errors_of(summary, but=["max_thrust"])[0].max() < 0.03
    assert summary["notes"] == []
    model = quadc.Model(vehicle)
    for voltage in (15.5, 16.5):
        end = model.step(
            model.hover((0, 0, 99)), [0.55] * 4, 0.001, 600, kind="throttle", voltage=voltage
        )
        thrust = vehicle.thrust_coefficient * end.rotor_speeds**2
        assert thrust == approx(TRUTH["max_thrust"] * (0.55 * voltage / 16) ** 2, rel=0.005)


@pytest.mark.slow
def test_intervals_cover_the_truth_and_are_not_idly_wide():
    found = [errors_of(quadc.identify(fly(seed, duration=10), "rp1")[1]) for seed in range(4)]
    shares, in_halves = np.concatenate(found, axis=1)
    assert np.quantile(shares, 0.9) < 0.015
    assert np.mean(in_halves <= 1) >= 0.85
    assert np.sqrt(np.mean(in_halves**2)) > 0.25  # 0.47 for exact intervals


def test_the_error_of_a_mean_allows_for_correlation(rng):
    series = lfilter([1], [1, -0.9], rng.normal(size=(2000, 1500)))  # 19 samples are worth one
    reach = t.ppf(0.975, cosines_for(1500)) * np.array(list(map(error_of_mean, series)))
    assert np.mean(np.abs(series.mean(axis=1)) < reach) == approx(0.95, abs=0.02)


def test_true_states_and_speed_commands_at_a_slower_rate(tmp_path):
    signals = ["cmd/*", "position", "velocity", "attitude", "body_rates"]
    fly(duration=6, signals=signals, speeds=True, rate=500).save(tmp_path / "a.csv")
    _, summary = quadc.identify(tmp_path / "a.csv", "rp1")
    assert errors_of(summary, but=["max_thrust"])[0].max() < 0.01
    assert "max_thrust" in summary["left_alone"]


def test_a_hover_leaves_what_it_cannot_show(rp1):
    trace = fly(duration=5, strength=0, signals=["cmd/*", "imu/*", "position"])
    vehicle, summary = quadc.identify(trace, rp1)
    assert {"inertia_z", "drag_linear_x", "thrust_coefficient"} <= set(summary["left_alone"])
    for name in summary["left_alone"]:
        each = summary["parameters"][name]
        assert (each["value"], each["uncertainty"]) == (each["base"], None)
        assert each["note"]
    assert vehicle.drag_linear[:2] == rp1.drag_linear[:2]
    assert summary["parameters"]["hover_throttle"]["value"] == approx(np.sqrt(G / 40), rel=0.01)


def test_a_mission_is_fitted_only_while_it_is_in_the_air():
    trace = quadc.Simulation("mission", vehicle=quadc.load_vehicle("rp1", drag_linear=0.3)).run()
    flown = trace["time"][trace["position"][:, 2] > 0]
    for signals in (list(trace), ["time", "cmd/throttle", "imu/gyro", "imu/accel"]):
        part = quadc.load_trace({name: trace[name] for name in signals})
        summary = quadc.validate(quadc.load_vehicle("rp1", drag_linear=0.3), part)
        ((start, end),) = summary["logs"][0]["airborne"]
        assert flown[0] < start < flown[0] + 1
        assert flown[-1] - (1 if "position" in signals else 3.5) < end < flown[-1]


def test_rotors_with_keys_of_their_own_in_another_frame():
    corners = [(1, 1, "ccw"), (-1, -1, "ccw"), (1, -1, "cw"), (-1, 1, "cw")]
    arm = 0.11 / np.sqrt(2)
    rotors = [{"position": [x * arm, y * arm, 0], "spin": spin} for x, y, spin in corners]
    rotors[1]["motor_time_constant"] = 0.02
    base = quadc.load_vehicle("rp1", frame="frd", rotors=rotors)
    vehicle, summary = quadc.identify(fly(duration=6), base)
    assert np.median(errors_of(summary)[0]) < 0.01
    assert [rotor.position for rotor in vehicle.rotors] == [rotor.position for rotor in base.rotors]


@pytest.mark.parametrize("base", ["racing_250", "freestyle_5in"])
def test_a_sweep(base, tmp_path, rng):
    pulses, volts = np.tile(np.linspace(1100, 2000, 19), 2), np.repeat([16.0, 22.0], 19)
    speeds = 150 * volts * (pulses - 1000) / 1000
    grams = 1.3e-6 * speeds**2 / G * 1000 + rng.normal(0, 1, 38)
    header = "ESC signal (µs);Thrust (gf);Voltage (V);Motor Electrical Speed (RPM)"
    table = np.column_stack([pulses, grams, volts, speeds * 30 / np.pi])
    np.savetxt(
        tmp_path / "a.csv", table, "%.4f", ";", header=header, comments="", encoding="cp1252"
    )
    vehicle, summary = quadc.identify(tmp_path / "a.csv", base, report=tmp_path / "a.html")
    assert vehicle.thrust_coefficient == approx(1.3e-6, rel=0.005)
    assert summary["r_squared"]["rotor_speeds"] > 0.999
    assert vehicle.inertia == quadc.load_vehicle(base).inertia


def test_position_error_is_the_mean_distance_after_half_a_second(columns, truth, tmp_path):
    log, names = write_csv(tmp_path, columns)
    no_drag = quadc.load_vehicle(truth, drag_linear=0, gravity=G + 0.8)
    summary = quadc.validate(truth, log, columns=names, base=no_drag)
    assert summary["position_error_m"] < 2e-4
    assert summary["body_rate_error_rad_s"] < 0.02

    # Without drag the logged attitude and thrust fix the acceleration, so it integrates directly.
    x, y, z, w = (columns[f"q{part}"] for part in "xyzw")
    up = np.column_stack([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)])
    thrust = TRUTH["thrust_coefficient"] * sum(columns[f"w{i}"] ** 2 for i in range(1, 5))
    acceleration = up * thrust[:, None] - (0, 0, G + 0.8)
    position, velocity = (np.column_stack([columns[q + a] for a in "xyz"]) for q in "pv")
    weights = 0.004 * np.linspace(0.5, 0, 126) * np.r_[0.5, np.ones(125)]
    ((start, end),) = summary["logs"][0]["airborne"]
    misses = [
        position[i] + 0.5 * velocity[i] + weights @ acceleration[i : i + 126] - position[i + 125]
        for i in np.flatnonzero((columns["t"] >= start) & (columns["t"] <= end - 0.5))
    ]
    expected = np.linalg.norm(misses, axis=1).mean()
    assert summary["unfitted"]["position_error_m"] == approx(expected, rel=0.002)


def test_the_commands_write_files_that_the_others_take(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = '<b>"a: #1\n.npz'
    trace = fly(duration=4, signals=[*SENSED, "velocity"])
    trace.save(name)
    (tmp_path / "README.md").write_text("about")
    (tmp_path / "base.yaml").write_text((quadc.vehicle.bundled_vehicles()["rp1"]).read_text())
    assert (
        main(["identify", name, "README.md", "--base", "base.yaml", "--out", "fits/no.yaml"]) == 0
    )
    printed = capsys.readouterr()
    assert "README.md: is not a log" in printed.err
    assert "inertia_x" in printed.out
    assert "+-" in (tmp_path / "fits/no.yaml").read_text()
    page = (tmp_path / "fits/no.html").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page

    fitted = quadc.load_vehicle("fits/no.yaml")
    assert (fitted.name, fitted.fitted_from) == ("no", "../base.yaml")
    speeds = np.linalg.norm(trace["velocity"][400:-400], axis=1)
    assert fitted.envelope.airspeed == approx(speeds.max(), rel=0.02)
    assert main(["validate", "fits/no.yaml", name, "--json", "--out", "v.html"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["position_error_m"] < 0.1 * summary["unfitted"]["position_error_m"]
    for words in (
        ["run", "figure_eight", "--vehicle", "fits/no.yaml", "--duration", "1", "--out", "b.npz"],
        ["export", "fits/no.yaml", "--out", "export"],
        ["vehicles", "fits/no.yaml"],
    ):
        assert main(words) == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.csv --base rp1 --out old.yaml", "missing.csv: cannot read it"),
        (". --base rp1 --out old.yaml", "is a folder"),
        ("old.yaml --base rp1 --out new.yaml", "old.yaml: is not a log"),
        ("a.csv --base rp1 --out old.yaml", "needs a column map"),
        ("a.csv --base rp1 --out a.csv", "must end in .yaml"),
        ("a.csv --base rp1 --columns old.yaml --out old.yaml", "is one of the inputs"),
    ],
)
def test_bad_input_is_one_line_and_loses_nothing(words, message, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"old.yaml": "mine", "a.csv": "x,y\n1,2\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert main(["identify", *words.split(), "--json"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files
