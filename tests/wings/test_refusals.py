"""A flapper's file, and what cannot take a flapper."""

import json
import pickle

import pytest

import quadc
from quadc.cli import main
from tests.simulation.helpers import schedule, use
from tests.wings.flappers import SERVOS, course, crank, flapper, mean_lift, on_a_stand, stroke

BY_NAME = "needs rotors, and Flapper has wings"


def fault(part, kind="scale", **keys):
    return {"time": 1, "part": part, "kind": kind, **keys}


def test_an_override_of_the_wings_keeps_their_other_keys():
    bundled = quadc.load_vehicle("flapper")
    longer = quadc.load_vehicle(bundled, wings={"length": 0.08})
    assert vars(longer.wings) == vars(bundled.wings) | {"length": 0.08}
    assert (bundled.rotors, longer == bundled) == ((), False)
    assert pickle.loads(pickle.dumps(longer)) == longer


def test_the_hinge_is_in_the_files_frame():
    down = quadc.load_vehicle("flapper", frame="frd", wings={"hinge": [0.001, -0.014, -0.019]})
    assert down.wings.hinge == (0.001, 0.014, 0.019)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"wings": {"amplitude": 63}}, "amplitude.* at most pi / 2.*radians"),
        ({"wings": {"length": 70}}, "length"),
        ({"wings": {"length": None}}, "missing key.*length"),
        ({"wings": {"chord": [0, 0]}}, "chord.* above 0"),
        ({"wings": {"hinge": [0, -0.01, 0.02]}}, "left wing's"),
        ({"wings": {"hinge": [0, 14, 19]}}, "in metres"),
        ({"wings": {"cord": 0.02}}, "Did you mean 'chord'"),
        ({"max_thrust": 1}, "'max_thrust' is for a vehicle with rotors"),
        ({"battery_cells": 1}, "'battery_cells' is for a vehicle with rotors"),
        ({"inertia": "estimate"}, "estimate of inertia needs rotors"),
    ],
)
def test_a_bad_key_is_named(keys, words):
    with pytest.raises(quadc.InputError, match=words):
        quadc.load_vehicle("flapper", **keys)


def test_the_command_gives_the_frequency_of_a_hover(capsys):
    assert main(["vehicles", "flapper", "--json"]) == 0
    figures, vehicle = json.loads(capsys.readouterr().out), quadc.load_vehicle("flapper")
    weight, wings = vehicle.mass * vehicle.gravity, vars(vehicle.wings)
    assert mean_lift(wings, figures["hover_frequency"]) == pytest.approx(weight, rel=0.002)
    assert figures["thrust_to_weight"] == pytest.approx(mean_lift(wings, 48) / weight, rel=0.002)


@pytest.mark.parametrize("name", ["Model", "Mixer", "FlightStack", "Batch"])
def test_a_class_that_needs_rotors_refuses_it_by_name(name):
    with pytest.raises(quadc.InputError, match=BY_NAME):
        getattr(quadc, name)(quadc.load_vehicle("flapper"), *[2] * (name == "Batch"))


@pytest.mark.parametrize(
    "words",
    [
        "run figure_eight --vehicle flapper --out a.npz",
        "export flapper --out a",
        "train flapper --out a.onnx",
        "precision flapper --out a",
        "precision --vehicle flapper --out a",
        "sweep flapper --faults --out a",
        "sitl px4 --vehicle flapper",
        "identify a.csv --base flapper --out a.yaml",
        "validate flapper a.csv",
        "fly --vehicle flapper --out a.html",
    ],
)
def test_a_command_that_needs_rotors_refuses_it_by_name(words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(words.split()) == 2
    assert BY_NAME in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "keys",
    [
        *({"components": [f"controller/{name}"]} for name in ("lqr", "mpc", "hover_thrust")),
        {"components": ["sensor/battery"]},
        {"components": [schedule({0: 0.5}, signal="cmd/throttle")]},
        {"components": [use("actuator/servo", tilt={"rotors": 0, "about": [1, 0, 0]})]},
        {"start": {"rotor_speeds": "hover"}},
        {"faults": [{"time": 0, "part": "rotor/0", "kind": "scale", "value": 0}]},
    ],
)
def test_a_scenario_that_needs_rotors_refuses_it_by_name(keys):
    with pytest.raises(quadc.InputError, match=BY_NAME):
        quadc.Simulation(vehicle="flapper", **keys)


@pytest.mark.parametrize("component", [stroke(), crank(), "force/wings", SERVOS[0]])
def test_what_needs_wings_refuses_a_multirotor(component):
    with pytest.raises(quadc.InputError, match="needs wings, and RP-1 has rotors"):
        quadc.Simulation(components=[component])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"vehicle": {"base": "flapper", "mass": 0.03}}, "would need 52.7 Hz"),
        ({"drive": crank(max_voltage=5)}, "motor would need .* V, and max_voltage is 5"),
        ({"drive": crank(inertia=1e-15)}, "time constant.* too short"),
        ({"drive": stroke(frequency=30)}, "sets the frequency"),
        ({"vehicle": flapper(hinge=[0, 0.01, 0])}, "cannot control roll or pitch"),
        ({"pid": {"waypoints": [[0, 0, -1]]}}, "below the ground"),
        ({"pid": {"waypoints": [[1, 0, 0]]}}, "must take off"),
        ({"pid": {"waypoints": [0, 0, 1]}}, r"list of \[x, y, z\]"),
        ({"drive": stroke(rate=100)}, "takes no lower 'rate'"),
        ({"drive": crank(rate=100)}, "takes no lower 'rate'"),
        ({"components": [stroke(frequency=1)]}, "needs force/wings"),
        ({"components": [stroke(frequency=1), use("force/wings", until=1)]}, "no 'until'"),
        ({"faults": [fault("wings/left/force", value=0)]}, "to damage a wing"),
        ({"faults": [fault("wings", kind="stuck")]}, "to damage a wing"),
        ({"faults": [fault("wings/left", kind="stuck")]}, "a 'scale' of at least 0"),
        ({"faults": [fault("stroke/rate", value=0.5)]}, "stuck as a whole"),
        ({"faults": [fault("stroke/angle", kind="stuck")]}, "stuck as a whole"),
        ({"dt": 0.002}, "max_frequency needs 20 steps"),
        ({"changes": [{"time": 1, "wings": {"max_frequency": 90}}]}, "needs 20 steps"),
    ],
)
def test_a_flight_that_cannot_work_says_why(keys, words):
    with pytest.raises(quadc.InputError, match=words):
        course(**keys)


def test_a_frequency_is_within_the_wings_and_one_that_is_not_finite_stops_the_flight():
    with pytest.raises(quadc.InputError, match="frequency must be from 0 to 48, got 60"):
        on_a_stand(stroke(frequency=60))
    broken = use("controller/callback", function=lambda *_: float("nan"), signal="stroke/target")
    for drive in (stroke(), crank()):
        with pytest.warns(RuntimeWarning, match="diverged"):
            assert on_a_stand(broken, drive).about["outcome"] == "diverged"
