"""The stack in a software type: far away, on long legs, and with a type for each part."""

from pathlib import Path

import numpy as np
import pytest

import quadc
from tests.control.flights import INDOORS, OUTDOORS, PD_LAW, distance, news, setpoints, stack
from tests.simulation.helpers import fly
from tests.support import slow

DRIFTS = {"float16": 0.02, "posit16": 0.02, "bfloat16": 0.08, "fixed32": 0.001, "posit32": 1e-5}
MIXED = {"estimator": "float32", "law": "float16", "rate_loop": "posit16"}


def drift(controller, *components, **keys):
    ours, theirs = (fly(*components, controller=name, **keys) for name in (controller, "float64"))
    assert not news(ours, "failsafe", "refusal", "crash")
    return np.linalg.norm(ours["position"] - theirs["position"], axis=1).max()


def at(*position):
    return {"state": "hover", "position": list(position)}


@pytest.mark.parametrize("scalar", DRIFTS)
@pytest.mark.parametrize("out", [300.4, -30_000.7])
def test_it_flies_as_well_far_from_the_origin(scalar, out):
    route = stack({"waypoints": [[out + 3, 0.5 * out - 2, 12]]})
    keys = {"start": at(out, 0.5 * out, 10), "duration": 5}
    assert drift(scalar, *INDOORS, route, **keys) < DRIFTS[scalar]


@pytest.mark.parametrize("scalar", ["float16", "posit16", "bfloat16", "fixed32"])
def test_a_leg_of_300_m_is_flown_to_its_end(scalar):
    route = stack({"waypoints": {"points": [[300, 0, 10]], "speed": 10}}, truth=True)
    trace = fly(route, controller=scalar, start=at(0, 0, 10), duration=42)
    assert news(trace) == ["tracking", "hover"]
    assert trace["position"][-1] == pytest.approx([300, 0, 10], abs=0.05)


@pytest.mark.parametrize("scalar", ["float16", "bfloat16", "fixed32"])
def test_it_finds_its_way_home_from_afar(scalar):
    mission = "arm", {"take_off": 3}, {"waypoints": [[840, -500, 3]]}, "return_home"
    start = {"state": "rest", "position": [800, -500, 0]}
    trace = fly(*OUTDOORS, stack(*mission), controller=scalar, start=start, duration=40)
    assert news(trace)[-2:] == ["return_home", "armed"]
    assert not news(trace, "failsafe", "crash")
    assert trace["position"][-1] == pytest.approx([800, -500, 0], abs=1.5)


@pytest.mark.parametrize(
    ("scalar", "goal"),
    [
        ("fixed32", [3000, 1000, 120]),
        ("fixed32", [-900, 80_000, 5]),
        ("float16", [80_000, 20_000, 5]),
    ],
)
def test_a_setpoint_beyond_the_types_reach_keeps_its_direction(scalar, goal):
    components = setpoints({0: [*goal, *[0] * 7]}), stack("offboard", truth=True)
    assert drift(scalar, *components, start=at(0, 0, 5), duration=5) < 0.1


@pytest.mark.parametrize(
    ("goal", "limit"),
    [
        ([3000, 0, 20], {"fence_radius": 1100}),
        ([0, 0, 3000], {"fence_height": 1100, "climb_speed": 15}),
        ([9000, 0, 20], {"max_speed": 15}),  # until the battery is just enough for the way back
    ],
)
def test_fixed_point_turns_back_where_float32_does_though_that_is_beyond_its_reach(goal, limit):
    def where_it_turns(scalar):
        settings = {"max_speed": 25, "rate": 250} | limit
        flight = stack("offboard", scalar=scalar, truth=True, **settings)
        capacity = 40_000 if limit.keys() == {"max_speed"} else 1e6
        keys = {"vehicle": {"base": "rp1", "battery_capacity": capacity, "power_coefficient": 8e-9}}
        keys |= {"start": at(0, 0, 20), "dt": 0.002, "duration": 150}
        trace = fly(setpoints({0: [*goal, *[0] * 7]}), "sensor/battery", flight, **keys)
        time = next(event.time for event in trace.events if event.kind == "failsafe")
        return np.abs(trace["position"][trace["time"] <= time]).max()

    expected = where_it_turns("float32")
    assert expected > 1020
    assert where_it_turns("fixed32") == pytest.approx(expected, abs=5)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"controller": "fixed32@rv32"}, "firmware:fixed32@rv32"),
        ({"controller": "law:float16"}, "law=float16"),
        ({"controller": "firmware@m0"}, "unknown processor.*cortex-m0"),
        ({"scalar": "fixed32", "start": at(3000, 0, 5)}, "3000, out of fixed32's range"),
    ],
)
def test_a_near_miss_says_what_to_write(keys, words):
    with pytest.raises(quadc.InputError, match=words):
        quadc.Simulation(components=[stack(truth=True)], duration=1, **keys)


@pytest.mark.parametrize(("scalar", "out"), [("float16", 10), ("fixed32", 10), ("float32", 100)])
@pytest.mark.parametrize("ticks", [1, 2, 10])
def test_a_cruise_of_a_few_ticks_is_no_jolt(scalar, out, ticks):
    """The rounding of its points was taken for a jerk, and the vehicle turned at 10 rad/s."""
    ramp = np.ceil(15 / 8 * 2 / 3 * 500)
    length = 2 * (ramp + ticks - 0.5) / 500
    start = [out + 0.37, 0.21, 10]
    route = {"points": [start, [start[0] + length, 0.21, 10]], "speed": 2}
    flight = stack({"waypoints": route}, truth=True, acceleration=3)
    assert drift(scalar, flight, start=at(*start), duration=3) < 0.01


@pytest.mark.parametrize(
    ("scalar", "step", "words"),
    [
        ("bfloat16", {"circle": {"center": [0, 0, 10], "radius": 40, "period": 90}}, "cm apart"),
        ("fixed32", {"waypoints": [[1500, 0, 10]]}, "starts 1,500 m away"),
        ("float16", {"waypoints": [[40_000, 0, 10]]}, "starts 40,000 m away"),
        ("bfloat16", {"waypoints": [[0, 0, 10], [50_000, 0, 10]]}, "Split it"),
    ],
)
def test_a_route_that_the_type_cannot_hold_is_refused_before_the_flight(scalar, step, words):
    with pytest.raises(quadc.InputError, match=words):
        quadc.Simulation(components=[stack(step, truth=True)], controller=scalar, duration=1)


@pytest.mark.parametrize("law", [PD_LAW, "mpc"])
def test_a_law_that_uses_only_differences_flies_far_away(law):
    flight = stack({"waypoints": [[5002, 1, 10]]}, truth=True, law=law)
    assert drift("float16", flight, start=at(5000, 0, 10), duration=4) < 0.03


def test_another_law_sees_the_worlds_positions_while_its_type_can_hold_them(tmp_path):
    text = Path(PD_LAW).read_text()
    assert "#define LAW_IS_RELATIVE 1" in text
    (law := tmp_path / "absolute.c").write_text(text.replace("IS_RELATIVE 1", "IS_RELATIVE 0"))
    flights = [
        fly(stack(truth=True, law=str(law)), controller="float16", start=at(x, 0, 10), duration=2)
        for x in (20, 5000)
    ]
    causes = [[event.cause for event in t.events if event.kind == "failsafe"] for t in flights]
    assert causes == [[], ["law_too_far"]]
    assert max(distance(trace).max() for trace in flights) < 0.05


def test_each_part_is_in_its_own_type():
    def throttles_and_estimate(**types):
        trace = fly(*INDOORS, stack(scalar=types), start="hover", duration=0.3)
        return trace["cmd/throttle"], trace["estimate/velocity"]

    def fit_float16(values):
        return (values.astype(np.float16) == values).all()

    assert list(map(fit_float16, throttles_and_estimate(rate_loop="float16"))) == [True, False]
    assert list(map(fit_float16, throttles_and_estimate(estimator="float16"))) == [False, True]


@pytest.mark.parametrize(
    "types",
    [MIXED, slow({"estimator": "fixed32", "law": "float32", "rate_loop": "bfloat16"})],
)
def test_a_mixed_stack_flies_the_mission_and_its_trace_flies_again(types):
    text = ",".join(f"{part}={scalar}" for part, scalar in types.items())
    trace, usual = (quadc.Simulation("mission", controller=c).run() for c in (text, "float64"))
    assert news(trace) == news(usual)
    assert 0 < np.abs(trace["position"] - usual["position"]).max() < 0.1
    assert quadc.Simulation(trace).run()["position"].tobytes() == trace["position"].tobytes()


def test_three_equal_types_are_that_type():
    whole, parts = (
        fly(*INDOORS, stack(scalar=scalar), start="hover")["cmd/throttle"]
        for scalar in ("posit16", dict.fromkeys(MIXED, "posit16"))
    )
    assert whole.tobytes() == parts.tobytes()


@pytest.mark.parametrize(
    ("scalar", "words"),
    [
        ({"estimater": "float16"}, "estimator"),
        ({"law": "float17"}, "float16"),
        ("law=float16,law=float32", "twice"),
    ],
)
def test_a_wrong_part_or_type_is_named(rp1, scalar, words):
    with pytest.raises(quadc.InputError, match=words):
        quadc.FlightStack(rp1, scalar)
    with pytest.raises(quadc.InputError, match=words):
        quadc.Simulation(components=[stack(scalar=scalar, truth=True)], duration=1)
