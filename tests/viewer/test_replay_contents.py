"""What a page holds: its plots, labels and poses, and how a long flight is made to fit."""

import base64
import json
import re
from pathlib import Path

import numpy as np
import pytest

import quadc
from quadc.viewer import notebook_html
from quadc.viewer.labels import trace_labels
from quadc.viewer.replay import Replay
from quadc.viewer.selection import Selection
from quadc.viewer.thinning import peak_rows
from tests.support import random_vehicle
from tests.viewer import flights


@pytest.fixture
def contents(tmp_path):
    """The data in the page of some traces, with plots by title and arrays decoded."""

    def read(traces):
        path = tmp_path / "replay.html"
        quadc.write_replay(traces, path)
        data = json.loads(re.search(r'id="data">(.*?)</script>', path.read_text("utf-8"))[1])
        arrays = [np.frombuffer(base64.b64decode(text), f"<f{n}") for n, text in data["arrays"]]
        for line in (line for plot in data["plots"] for line in plot["lines"]):
            line |= {key: arrays[line[key]] for key in ("time", "values", "peaks") if key in line}
        for flight in data["flights"]:
            keys = ("time", "position", "attitude", "thrust")
            flight |= {key: arrays[flight[key]] for key in keys if flight[key] is not None}
        plots = {plot["title"]: plot for plot in data["plots"]}
        return data | {"plots": plots, "bytes": path.stat().st_size}

    return read


@pytest.mark.slow
def test_an_hour_fits_the_budget_and_keeps_its_peaks(contents, rng):
    rows, short = 3_600_001, flights.wobble(seconds=0.01)
    noise = rng.random(rows + 100)
    noise[1_234_567], noise[2_345_678] = 50, -40

    def columns(first, count):
        """Each is the noise at another offset, so that 80 of them take little memory."""
        return np.lib.stride_tricks.sliding_window_view(noise[first:], count)[:rows]

    signals = {"time": np.arange(rows) * 1e-3, "position": columns(0, 3), "attitude": columns(3, 4)}
    signals |= {"rotor_speeds": columns(7, 4), "about": short.to_dict()["about"]}
    sensors = {f"s{i}": (columns(11 + 3 * i, 3), "", "xyz") for i in range(23)}
    for name, (values, unit, components) in sensors.items():
        signals[name] = values
        signals["about"]["signals"][name] = {"unit": unit, "components": list(components)}
    events = [
        {"time": 0.3 * i, "kind": "envelope", "cause": "", "detail": "x" * 300} for i in range(9999)
    ]
    events[4321]["kind"] = "crash"

    data = contents(flights.trace_of(signals, events=events))
    assert 6e6 < data["bytes"] <= 9e6
    assert "Thinned from 3,600,001 samples" in data["notes"][0]
    assert "4,500 of 9,999 events" in data["notes"][1]
    assert [event["number"] for event in data["events"] if event["kind"] == "crash"] == [4322]
    for line in (line for name in ("position", *sensors) for line in data["plots"][name]["lines"]):
        assert (line["values"].min(), line["values"].max()) == (-40, 50)


def test_a_notebook_gets_a_smaller_page():
    page = notebook_html(flights.wobble(seconds=60, dt=1e-3))
    assert len(page.encode()) <= 1.5e6
    assert "Thinned" in page


def large(name):
    """Inputs that are large in one way each, and what the page must say that it left out."""
    short, wide = flights.wobble(seconds=1, dt=0.01), "\N{HELICOPTER}"
    noise = np.random.default_rng(0).random((101, 20_000))
    if name == "vehicles":
        return flights.swarm(1000), "of the vehicles have plots"
    if name == "signals":
        signals = {f"{i}{wide * 200}": (noise[:, i], wide * 50, ()) for i in range(8000)}
        return flights.extended(short, signals), "No room for"
    if name == "components":
        signals = {"wide": (np.tile(noise, 2), "", map(str, range(40_000)))}
        return flights.extended(short, signals), "No room for 1 of 8 plots: wide"
    if name == "events":
        events = [(i / 6000, f"{i}{wide * 30}", "", wide * 300) for i in range(6000)]
        return flights.extended(short, events=events), "of 6,000 events"
    boxes = [{"center": [i, 3, 0], "size": [1, 1, 1], "yaw": 0} for i in range(10_000)]
    world = short.about["world"] | {"boxes": boxes, "water": boxes}
    return flights.extended(short, world=world), "of 20,000 boxes"


@pytest.mark.parametrize(
    "name",
    ["vehicles", pytest.param("signals", marks=pytest.mark.slow), "components", "events", "boxes"],
)
def test_any_input_fits_and_the_page_says_what_it_left_out(contents, name):
    trace, words = large(name)
    data = contents(trace)
    assert data["bytes"] <= 9e6
    assert words in " ".join(data["notes"])
    assert "position" in data["plots"]
    assert len(data["flights"]) == len(trace.about["vehicles"])

    framed = notebook_html(trace)
    assert len(framed.encode()) <= 1.5e6
    assert words in framed


def test_the_boxes_that_are_kept_are_the_nearest():
    boxes = [{"center": [x, 0, 0], "size": [1, 1, 1], "yaw": 0} for x in range(900, 0, -1)]
    trace = flights.wobble(seconds=0.01)
    replay = Replay(flights.extended(trace, world=trace.about["world"] | {"boxes": boxes}))
    kept = Selection(replay, 50_000, 0, None).boxes[:, 0]
    assert 10 < len(kept) < 900
    np.testing.assert_allclose(kept, np.arange(len(kept), 0, -1))


def test_a_short_flight_keeps_every_sample(contents):
    trace = flights.full_throttle_roll()
    data = contents(trace)
    assert data["notes"] == []
    height = data["plots"]["position"]["lines"][2]
    assert np.array_equal(height["time"], trace["time"])
    np.testing.assert_allclose(height["values"], trace["position"][:, 2], rtol=1e-7)
    roll = np.degrees(quadc.frames.to_euler_state(trace)[:, 3])
    np.testing.assert_allclose(data["plots"]["attitude"]["lines"][0]["values"], roll, atol=1e-5)


def test_small_changes_in_a_large_number_survive(contents):
    latitude = np.append(np.nan, 47.39 + 1e-8 * np.arange(9))
    data = contents(quadc.load_trace({"time": np.arange(10), "latitude": latitude}))
    np.testing.assert_array_equal(data["plots"]["latitude"]["lines"][0]["values"], latitude)


@pytest.mark.parametrize("count", [101, 1000, 1013])
def test_thinning_keeps_ends_gaps_and_the_peaks_beside_gaps(rng, count):
    values = rng.random(count)
    values[50:53] = 9, np.nan, -9
    rows = peak_rows(values, 20)
    assert {0, 50, 51, 52, count - 1} <= set(rows)
    assert len(rows) <= 23


@pytest.mark.parametrize(("excess", "is_added"), [(0, False), (1e-4, False), (0.1, True)])
def test_the_close_up_comes_only_with_a_command_past_the_limit(contents, excess, is_added):
    plots = contents(flights.full_throttle_roll(excess=excess))["plots"]
    assert ("rotor_speeds - w_max" in plots) == is_added


def test_w_max_is_that_of_the_moment(contents):
    """A quarter of the thrust is half of the speed."""
    top = quadc.load_vehicle("rp1").max_speed[0]
    schedule = {"use": "controller/schedule", "at": {0: [0.75 * top] * 4}}
    scenario = {"components": [schedule], "changes": [{"time": 0.1, "max_thrust": 3}]}
    plots = contents(quadc.Simulation(scenario).run(0.2))["plots"]
    command = plots["rotor_speeds - w_max"]["lines"][-1]
    expected = np.where(np.arange(201) < 100, -0.25 * top, 0.25 * top)
    np.testing.assert_allclose(command["values"], expected, rtol=1e-6)
    assert {line["limit"] for line in plots["rotor_speeds"]["lines"]} == {None}


def test_setpoints_and_estimates_join_their_signals_plot(contents):
    data = contents(flights.awkward()["scenery"])
    roles = [line["role"] for line in data["plots"]["position"]["lines"]]
    assert roles == [""] * 3 + ["setpoint"] * 3 + ["estimate"] * 3
    assert (data["flights"][0]["thrust"] == 0.5).all()


@pytest.mark.parametrize("rotors", [1, 16])
def test_rotors_are_placed_from_the_centre_of_mass(contents, rng, rotors):
    vehicle = random_vehicle(rng, rotors)
    model = quadc.Model(vehicle, world=quadc.World(ground_z=-2))
    state = model.rest().replace(rotor_speeds=vehicle.max_speed / 2)
    data = contents(model.rollout(state, [vehicle.max_speed / 2], 1e-3))
    (flight,) = data["flights"]
    hubs = np.add([rotor["hub"] for rotor in flight["rotors"]], vehicle.center_of_mass)
    np.testing.assert_allclose(hubs, [rotor.position for rotor in vehicle.rotors])
    np.testing.assert_allclose(flight["thrust"], np.full(2 * rotors, 0.25))
    assert data["ground"] == -2


def test_a_diverged_vehicle_stays_where_it_was_last_seen(contents):
    trace = flights.diverged()
    data = contents(trace)
    position = data["flights"][0]["position"].reshape(-1, 3)
    np.testing.assert_allclose(position[-1], trace["position"][400], rtol=1e-6)
    assert data["plots"]["position"]["lines"][2]["cap"] < 200


def test_each_vehicle_is_compared_with_itself_at_the_sparser_times(contents):
    dense = flights.swarm(3)
    sparse = flights.trace_of({k: v[:60:7] for k, v in dense.items()} | {"about": dense.about})
    data = contents([sparse, dense])
    assert [event["flight"] for event in data["events"]] == [2, 5]
    lines = data["plots"]["distance from the first trace"]["lines"]
    assert [line["values"].tolist() for line in lines] == [[0] * 9] * 3


def test_traces_are_labelled_by_what_differs():
    rp1, whoop = (flights.wobble(name, seconds=0.01) for name in ("rp1", "whoop"))
    assert trace_labels([rp1, rp1], [Path("x/a.npz"), Path("x/b.npz")]) == ["a.npz", "b.npz"]
    assert trace_labels([rp1, rp1], [Path("x/a.npz"), Path("y/a.npz")]) == ["x/a.npz", "y/a.npz"]
    assert trace_labels([rp1, whoop]) == ["RP-1", "Whoop"]
    assert trace_labels([flights.extended(rp1, seed=n) for n in (0, 7)]) == ["seed 0", "seed 7"]
    assert trace_labels([rp1, rp1], [Path("a.npz")] * 2) == ["trace 1", "trace 2"]


def flown(stack="float32", **keys):
    component = {"use": "controller/flight_stack", "truth": True, "scalar": stack}
    return quadc.Simulation({"components": [component], **keys}).run(0.01)


@pytest.mark.parametrize(
    ("one", "other", "labels"),
    [
        ({}, {"controller": "posit16"}, ["stack float32", "stack posit16"]),
        ({}, {"stack": "bfloat16"}, ["stack float32", "stack bfloat16"]),
        ({"stack": "posit16", "controller": "float32"}, {}, ["a.npz", "b.npz"]),
        ({}, {"scalar": "posit16"}, ["float64", "posit16"]),
        (
            {},
            {"scalar": "posit16", "controller": "posit16"},
            ["float64, stack float32", "posit16, stack posit16"],
        ),
        (
            {"scalar": "posit16"},
            {"scalar": "posit16", "scaled": False},
            ["posit16", "posit16 unscaled"],
        ),
        (
            {"vehicles": [{"id": "a"}]},
            {"vehicles": [{"id": "a"}], "controller": "float16"},
            ["stack float32", "stack float16"],
        ),
    ],
)
def test_traces_that_differ_only_in_a_number_type_are_labelled_by_it(one, other, labels):
    assert trace_labels([flown(**one), flown(**other)], [Path("a.npz"), Path("b.npz")]) == labels


@pytest.mark.parametrize(
    ("scalar", "settings", "labels"),
    [
        ("float32", [None], ["float32"]),
        ("float32", [None, False, True], ["float32", "float32 plain", "float32 compensated"]),
        ("posit16", [None, True], ["posit16", "posit16 compensated"]),
        ("posit16", [None, False], ["trace 1", "trace 2"]),
    ],
)
def test_compensation_is_named_where_it_differs(scalar, settings, labels):
    trace = flights.wobble(scalar=scalar, seconds=0.01)
    (entry,) = trace.about["vehicles"]
    traces = [flights.extended(trace, vehicles=[entry | {"compensated": it}]) for it in settings]
    assert trace_labels(traces) == labels


def test_a_scenario_of_any_shape_and_long_names_still_give_labels():
    odd = {"vehicles": [3, {"components": 7}], "components": [None, {"use": []}]}
    trace = flights.extended(flights.wobble(seconds=0.01), scenario=odd)
    assert trace_labels([trace]) == ["float64"]
    first, second = Replay({f"{'deep/' * 30}{n}.npz": trace for n in (1, 2)}).labels
    assert (first[-5:], second[-5:], len(first)) == ("1.npz", "2.npz", 48)
