"""Every later release must open these files. Never change one: add a file for a new version."""

import json
import pickle
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import yaml

import quadc
from quadc import InputError
from quadc.sweeps.journal import Journal
from quadc.trace.about import Signal
from quadc.trace.files import open_writer

HERE = Path(__file__).parent
TRACES = ["trace_1.npz", "trace_1.h5", "trace_1.csv"]

SIGNALS = {
    "time": [0, 0.002, 0.004],
    "position": [[0, 0, 1], [0.25, -1e-300, 1], [1 / 3, 1e300, 1.5]],
    "rotor_speeds": [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]],
    "imu/level": [np.nan, np.inf, -np.inf],
}
WORLD = {
    "wind": [1, 2, 0],
    "gusts": [{"velocity": [0, 3, 0], "start": 0.004, "duration": 0.5}],
    "turbulence": {"intensity": [0.5, 0.4, 0.3], "length_scale": [60, 50, 10], "seed": 3},
    "gravity": 9.81,
    "ground_z": -0.5,
    "boxes": [{"center": [5, 0, 1], "size": [1, 2, 3], "yaw": 0.3}],
    "water": [{"center": [0, 9, 0], "size": [4, 4, 1], "yaw": 0.1}],
    "contact": "impulse",
    "restitution": 0.2,
    "friction": 0.5,
}
KEYS = {
    "format": 1,
    "name": "Möwe",
    "mass": 1.25,
    "inertia": [0.003, 0.003, 0.005],
    "arm_length": 0.11,
    "thrust_coefficient": 8.9e-7,
    "torque_coefficient": 0.016,
    "max_thrust": 12,
    "motor_time_constant": 0.02,
}
ABOUT = {
    "format": 1,
    "quadc": "0.1.0",
    "name": "Stored trace",
    "dt": 0.002,
    "seed": 2**64 - 1,
    "outcome": "finished",
    "scenario": {"format": 1, "vehicle": KEYS, "scalar": "float32", "dt": 0.002, "duration": 0.004},
    "not_repeatable": None,
    "world": WORLD,
    "vehicles": [
        {"id": "", "scalar": "float32", "scaled": True, "compensated": False, "keys": KEYS}
    ],
    "signals": {
        "time": {"unit": "s", "components": []},
        "position": {"unit": "m", "components": ["x", "y", "z"]},
        "rotor_speeds": {"unit": "rad/s", "components": ["0", "1", "2", "3"]},
        "imu/level": {"unit": "µT", "components": []},
    },
    "events": [
        {"time": 0.002, "kind": "crash", "cause": "water", "detail": "wet", "vehicle": ""},
    ],
}


def plain(value):
    return json.loads(json.dumps(value))


def assert_holds(found, written, place=""):
    """Each value that was written is found, where defaults may have joined it."""
    if isinstance(written, dict):
        for key, value in written.items():
            assert_holds(found[str(key)], value, f"{place}.{key}")
    elif isinstance(written, list):
        for one, other in zip(found, written, strict=True):
            assert_holds(one, other, place)
    else:
        assert str(found).lower() == str(written).lower() or float(found) == written, place


def test_a_vehicle_with_a_list_of_rotors():
    vehicle = quadc.load_vehicle(HERE / "vehicle_1_rotors.yaml")
    # The file is forward-right-down, so y and z change sign.
    body = {
        "name": "Stored rotors",
        "fitted_from": "rp1",
        "mass": 0.8,
        "inertia": ((0.003, -0.0001, 0), (-0.0001, 0.004, 0), (0, 0, 0.006)),
        "center_of_mass": (0.002, -0.001, 0.01),
        "drag_linear": (0.1, 0.2, 0.3),
        "drag_quadratic": (0.01, 0.01, 0.01),
        "gravity": 9.8,
        "ground_z": -1,
        "command_delay": 0.002,
        "air_mode": True,
        "body_radius": 0.04,
        "crash_speed": 5,
        "battery_cells": 4,
        "battery_mah": 1500,
        "battery_resistance": 0.02,
        "nominal_voltage": 16,
        "avionics_power": 3,
    }
    first = {
        "thrust_curve": (1e-6, 1e-5, -0.01),
        "torque_curve": (1.5e-8, 1e-7, 0),
        "max_thrust": 9,
        "motor_time_constant": 0.02,
        "motor_time_constant_down": 0.03,
        "motor_kv": 2400,
        "motor_resistance": 0.1,
        "power_coefficient": 1e-9,
        "rotor_radius": 0.06,
        "rotor_inertia": 4e-6,
        "rotor_drag": (3e-5, 2e-5),
        "translational_lift": 0.002,
        "flapping": 1e-7,
        "ground_effect": True,
    }
    assert {key: getattr(vehicle, key) for key in body} == body
    assert {key: getattr(vehicle.rotors[0], key) for key in first} == first
    assert asdict(vehicle.envelope) == {"airspeed": 20, "body_rate": 12, "rotor_speed": (0.05, 0.9)}
    assert [(*rotor.position, rotor.spin) for rotor in vehicle.rotors] == [
        (0.1, -0.1, 0, "ccw"),
        (-0.1, 0.1, 0, "ccw"),
        (0.1, 0.1, 0, "cw"),
        (-0.1, -0.1, 0, "cw"),
    ]
    assert vehicle.rotors[2].axis == pytest.approx((0, -41 / 841, 840 / 841))
    assert vehicle.max_speed[3] == pytest.approx((8 / 1.1e-6) ** 0.5)


def test_a_vehicle_with_a_layout():
    vehicle = quadc.load_vehicle(HERE / "vehicle_1_layout.yaml")
    upper, lower, side = vehicle.rotors[0], vehicle.rotors[5], 0.3 / 2**0.5
    assert (vehicle.name, vehicle.mass, vehicle.ducted) == ("Stored layout", 3, True)
    assert (vehicle.battery_capacity, vehicle.battery_sag, len(vehicle.rotors)) == (2e5, 0.1, 8)
    assert (*upper.position, upper.max_thrust) == pytest.approx((side, -side, 0.04, 10))
    assert (*lower.position, lower.max_thrust) == pytest.approx((side, -side, -0.04, 8))
    assert (upper.motor_time_constant, upper.torque_coefficient) == (0.04, 0.02)
    assert (upper.throttle_curve, upper.pulse_band) == ((-100, 1100, 0), (1000, 2000))
    assert vehicle.max_speed == pytest.approx([1000] * 8)
    assert vehicle.inertia[2] > 0.45 * 3 * 0.3**2  # the hubs and the ducts alone


def test_a_pickled_vehicle():
    vehicle = pickle.loads((HERE / "vehicle_1.pickle").read_bytes())
    assert plain({key: getattr(vehicle, key) for key in KEYS}) == KEYS


def test_pickled_states_fly_on():
    vehicle = quadc.load_vehicle("rp1", command_delay=0.002)
    models = [
        quadc.Model(vehicle, "float32"),
        quadc.Model(vehicle, "posit16", compensated=True),
        quadc.Model(vehicle, "float32", world=quadc.World(contact="impulse")),
    ]
    states = pickle.loads((HERE / "states_1.pickle").read_bytes())
    assert [state.position[2] for state in states] == [0, 0, 0.11299093812704086]
    for model, state, crash in zip(models, states, (None, None, "impact"), strict=True):
        end = model.step(state, [3000] * 4, 0.001, 2)  # which the delay still holds back
        assert end.rotor_speeds == pytest.approx([1004.5] * 4, abs=0.1)
        assert (state.crash, end.crash) == (crash, crash)


def test_a_scenario():
    simulation = quadc.Simulation(HERE / "scenario_1.yaml")
    trace = simulation.run()
    assert trace["time"] == pytest.approx([0, 0.004, 0.008, 0.012, 0.016, 0.02])
    assert (trace.about["outcome"], trace.about["world"]) == ("finished", WORLD)
    assert trace["stack/position"][0].tolist() == [0, 0, 1.5]
    assert trace["stand/rotor_speeds"][0].tolist() == [100] * 8
    assert trace["tilting/external/torque"][-1].tolist() == [0, 0, 0.01]
    assert simulation.signals["stand/camera/depth"].shape == (6, 8)
    masses = [simulation.vehicle(id).mass for id in ("stack", "tilting", "stand", "racer")]
    assert masses == [1.1, 1.2, 3, 1]

    written = yaml.safe_load((HERE / "scenario_1.yaml").read_text())
    for entry in written["vehicles"]:
        entry.pop("vehicle", None)
        entry["components"] = [{"use": c} if isinstance(c, str) else c for c in entry["components"]]
    assert_holds(trace.about["scenario"], written)


@pytest.mark.parametrize("name", TRACES)
def test_a_trace(name):
    trace = quadc.load_trace(HERE / name)
    np.testing.assert_equal({key: values.tolist() for key, values in trace.items()}, SIGNALS)
    assert trace.about == ABOUT
    assert quadc.Simulation(HERE / name).vehicle().name == "Möwe"


def test_hdf5_with_text_of_variable_length():
    trace = quadc.load_trace(HERE / "trace_1_variable_text.h5")
    assert trace["position"].tolist() == [[0, 0, 1], [0.002, 0, 1]]
    assert quadc.load_vehicle("rp1", **trace.about["vehicles"][0]["keys"]).mass == 1


def test_a_damaged_heap_of_such_text_is_refused(tmp_path, monkeypatch):
    """The heap's first object is marked as free space of no length, on which HDF5 loops."""
    monkeypatch.setattr("quadc.trace.formats.hdf5._PATIENCE", 2)
    data = bytearray((HERE / "trace_1_variable_text.h5").read_bytes())
    first = data.index(b"GCOL") + 16
    data[first : first + 16] = bytes(16)
    (tmp_path / "a.h5").write_bytes(data)
    with pytest.raises(InputError, match="its 'about' cannot be read"):
        quadc.load_trace(tmp_path / "a.h5")


def test_a_sweeps_journal():
    assert Journal(HERE / "journal_1.jsonl").known == {
        "0123456789abcdef01234567": {
            "outcome": "finished",
            "flown": 2,
            "final_x": 0.5,
            "final_y": -0.25,
            "final_z": 10,
            "lowest": 9,
            "top_speed": 3,
            "top_tilt": 0.125,
            "energy_used": 300,
            "rms_tracking_error": 0.01,
            "worst_tracking_error": 0.02,
            "drift": 1e-6,
        },
        "89abcdef0123456789abcdef": {"outcome": "failed", "error": "mass must be above 0"},
    }


@pytest.mark.parametrize(
    ("name", "load"),
    [("vehicle_1_rotors.yaml", quadc.load_vehicle), ("scenario_1.yaml", quadc.Simulation)],
)
@pytest.mark.parametrize("news", ["", "colour: red\n"])
def test_a_newer_file_is_refused_for_its_version_and_not_its_keys(tmp_path, name, load, news):
    (tmp_path / name).write_text(news + (HERE / name).read_text().replace("format: 1", "format: 2"))
    with pytest.raises(InputError, match=r"format must be 1, got 2\. A newer release"):
        load(tmp_path / name)


@pytest.mark.parametrize("name", TRACES)
def test_a_newer_trace_is_refused(tmp_path, name, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(json, "dumps", lambda _, dumps=json.dumps: dumps({"format": 2, "new": 1}))
        writer = open_writer(tmp_path / name, {"time": Signal("s")}, 1)
        writer.append(0, np.zeros((1, 1)))
        writer.finish(ABOUT)
    with pytest.raises(InputError, match="format 2, and this release reads up to format 1"):
        quadc.load_trace(tmp_path / name)


def test_a_newer_journal_is_refused(tmp_path):
    (tmp_path / "journal.jsonl").write_text('{"format": 2, "runs": []}\n')
    with pytest.raises(InputError, match="from a later quadc"):
        Journal(tmp_path / "journal.jsonl")


def test_a_policy_and_the_trace_that_holds_it():
    """Its one layer, before tanh, has a thrust of 0.5 z + 0.25 vz, and a yaw rate of 0.125."""
    law = {"use": "controller/flight_stack", "truth": True, "law": HERE / "policy_1.onnx"}
    start = {"state": "hover", "height": 2, "velocity": [0, 0, -0.4]}
    stored = quadc.load_trace(HERE / "policy_trace_1.npz").about["scenario"]["components"][0]
    for stack in (law, stored):
        trace = quadc.Simulation(components=[stack], start=start, duration=0.05).run()
        z, vz = ((trace[f"setpoint/{x}"] - trace[x])[0, 2] for x in ("position", "velocity"))
        assert abs(z) > 1e-4
        first = [trace[f"law/action_{i}"][0] for i in range(4)]
        assert first == pytest.approx(np.tanh([0.5 * z + 0.25 * vz, 0, 0, 0.125]), abs=1e-6)
