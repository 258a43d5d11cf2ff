"""What the study finds, against closed forms and the promised figures."""

import numpy as np
import pytest
import yaml

import quadc
from tests.support import ROOT, G

pytestmark = pytest.mark.usefixtures("no_toolchain")


def study_of(scenario, scalars, **options):
    data = quadc.study_precision(scenario, scalars=scalars, **{"quick": True} | options)
    (found,) = data["scenarios"].values()
    return data | found


def drift(study, scalar, variant):
    return study["scalars"][scalar][variant]["worst_position_drift"]


def test_the_remedies_hold_a_full_throttle_roll():
    limits = {"float32": 3e-6, "posit16": 5e-3, "bfloat16": 6e-2}
    study = study_of("full_throttle_roll", list(limits))
    for scalar, limit in limits.items():
        assert (
            max(study["scalars"][scalar]["both"]["ensemble"])
            < limit
            < drift(study, scalar, "plain")
        )


def test_compensation_cuts_the_error_of_a_fall_a_hundredfold():
    study = study_of("free_fall", ["posit16", "bfloat16"])
    for scalar in ("posit16", "bfloat16"):
        assert 100 * drift(study, scalar, "compensated") < drift(study, scalar, "plain")

    cause = study["causes"]["bfloat16"]["plain"]
    assert cause["census"]["stalls"]["position_z"] == [2000, 2000]
    assert cause["from_inputs"] < 0.1 < 19 < cause["from_arithmetic"]
    assert "position_z are too small to change it" in study["verdicts"]["bfloat16"]["cause"][0]


@pytest.mark.parametrize(
    ("scenario", "measure", "limit"),
    [("closed_loop_hover", "worst", 0.1), ("figure_eight", "rms", 0.25)],
)
def test_sixteen_bit_stacks_fly_a_true_plant(scenario, measure, limit):
    study = study_of(scenario, ["posit16", "bfloat16"])
    assert study["loop"] == "closed"
    for flights in study["scalars"].values():
        assert 0 < flights["stack"][f"{measure}_tracking_error"] < limit


def test_a_stack_that_cannot_fly_has_the_quantity_named():
    """float32's numbers near 3,000 km are 25 cm apart."""
    scenario = yaml.safe_load((ROOT / "scenarios/closed_loop_hover.yaml").read_text())
    scenario |= {
        "name": "far",
        "duration": 5,
        "start": {"state": "hover", "position": [3e6 + 0.1, 0, 1]},
    }
    verdict = study_of(scenario, "float32")["verdicts"]["float32"]
    assert verdict["verdict"][0].startswith("Fails as the flight stack")
    assert "numbers are 25 cm apart" in verdict["cause"][0]

    verdict = study_of("figure_eight", "bfloat16", tolerance=0.01)["verdicts"]["bfloat16"]
    assert "The quantity most at fault is the reference position" in verdict["cause"][0]


def test_the_verdict_follows_the_vehicle():
    """In SI, posit16 has few bits for a small thrust coefficient, unless it is a power of two."""

    def verdict(**keys):
        vehicle = quadc.load_vehicle("rp1", **keys)
        return study_of("take_off", "posit16", vehicle=vehicle, tolerance=0.5)["verdicts"][
            "posit16"
        ]

    usual, large_and_slow = verdict(), verdict(thrust_coefficient=2**-7)
    assert usual["verdict"][0].startswith("Fails as the plain model")
    assert "matters most is thrust" in usual["cause"][0]
    assert "scaled=True" in usual["remedy"][0]
    assert large_and_slow["verdict"][0].startswith("Passes as the plain model")
    assert large_and_slow["cause"] == large_and_slow["remedy"] == []


def test_a_stalled_hover_is_no_pass():
    flight = study_of("hover", "bfloat16")["scalars"]["bfloat16"]["plain"]
    assert flight["worst_position_drift"] == 0
    assert max(flight["ensemble"]) > 0.01
    assert not flight["passes"]


def test_the_ground_cannot_make_a_pass():
    """From 1 m, no fall is longer than the tolerance."""
    study = study_of("hover", "posit16", tolerance=1.5)
    assert not study["scalars"]["posit16"]["plain"]["passes"]
    assert study["verdicts"]["posit16"]["verdict"][0].endswith("it hits the ground in hover.")


def test_landing_just_before_the_reference_is_no_crash():
    drop = {"duration": 2, "start": {"state": "rest", "height": 10}}
    flights = study_of(drop, ["posit16", "float32"], tolerance=5)["scalars"]
    assert all(flight["passes"] for each in flights.values() for flight in each.values())


def test_each_scenario_keeps_its_vehicles_name():
    scenarios = [{"name": name, "vehicle": name, "duration": 0.1} for name in ("rp1", "whoop")]
    data = quadc.study_precision(scenarios, scalars="float32", quick=True)
    names = [found["vehicle"] for found in data["scenarios"].values()]
    assert names == [quadc.load_vehicle(name).name for name in ("rp1", "whoop")]
    assert data["vehicle"] == " and ".join(names)


def test_perspective_in_a_hover():
    """With 1 % less mass it climbs at g / 99."""
    perspective = study_of("hover", "float32")["perspective"]
    assert perspective["mass_error"] == pytest.approx(G / 99 * 10**2 / 2)
    assert perspective["time_step_error"] < 1e-12


def test_float64s_own_error_is_its_distance_from_the_parabola(rp1):
    heights = quadc.Simulation("free_fall").run()["position"][:, 2]
    time = np.arange(len(heights), dtype=np.longdouble) * 0.001
    error = np.abs(heights - (30 - G * time**2 / 2)).max()
    assert drift(study_of("free_fall", "float64"), "float64", "plain") == pytest.approx(
        error, abs=1e-14
    )
    assert error > 1e-13


def test_the_sweeps_of_step_and_width():
    study = study_of("full_throttle_roll", ["float64", "float32", "bfloat16"], quick=False)
    sweep = study["step_sweep"]
    float64, float32 = (
        dict(zip(sweep["dt"], sweep["errors"][name]["plain"], strict=True))
        for name in ("float64", "float32")
    )
    assert float64[0.002] / float64[0.001] == pytest.approx(2**4, rel=0.2)
    assert float32[0.0001] > float32[0.002]

    significands = study["widths"]["significand"]
    assert significands["drifts"]["8"] == study["scalars"]["bfloat16"]["both"]["ensemble"][1]
    for sweep in study["widths"].values():
        needed, drifts = sweep["needed"], sweep["drifts"]
        if needed:
            assert drifts[str(needed)] <= 0.01 < (drifts.get(str(needed - 1)) or np.inf)
    assert "16" in study["widths"]["posit es=2"]["drifts"]


@pytest.mark.parametrize("vehicle", ["freestyle_5in", "octo_x8"])
def test_other_airframes_and_effects(vehicle):
    study = study_of("take_off", ["float32", "posit16"], vehicle=vehicle)
    assert drift(study, "float32", "both") < 1e-4 < drift(study, "posit16", "both") < 0.2
