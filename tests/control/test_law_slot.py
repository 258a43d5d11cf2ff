"""When a law flies, what it is told, and when the cascade takes over."""

import copy

import numpy as np
import pytest

import quadc
from quadc.vehicle import bundled_multirotors
from tests.control.flights import (
    BREAKABLE,
    INDOORS,
    OUTDOORS,
    PD_LAW,
    distance,
    fault,
    landing_speed,
    news,
    rms_after,
    setpoints,
    stack,
    tilt,
)
from tests.simulation.helpers import fly
from tests.support import SCALARS, random_vehicle, slow

RATES, WRENCH, ROTORS = KINDS = range(3)
MISTAKES = {
    "not a number": ({"divisor": 0}, {"law_not_finite"}),
    "huge": ({"divisor": 1e-4}, {"law_stray"}),
    "thrust": ({"thrust_sign": -1}, {"law_stray"}),
    "x": ({"position_sign": [-1, 1, 1]}, {"law_stray"}),
    "z": ({"position_sign": [1, 1, -1]}, {"law_stray"}),
    "damping": ({"velocity_sign": [-1, 1, 1]}, {"law_stray"}),
    "roll": ({"turn_sign": [-1, 1, 1]}, {"law_tilt", "law_stray"}),
    "roll rate": ({"rate_sign": [-1, 1, 1]}, {"law_tilt", "law_tumble", "law_stray"}),
    "yaw rate": ({"rate_sign": [1, 1, -1]}, {"law_spin"}),
}


def breakable(*mission, kind=RATES, agility=1, **settings):
    own = {"kind": kind, "agility": agility} | settings.pop("law_settings", {})
    return stack(*mission, law=BREAKABLE, law_settings=own, **settings)


def broken_at(time, mistake):
    return {"at": time}, {"change": {"law_settings": MISTAKES[mistake][0]}}


def causes(trace):
    return [event.cause for event in trace.events if event.kind in ("failsafe", "crash")]


@pytest.mark.parametrize("scalar", SCALARS)
def test_the_example_flies_in_every_type(scalar):
    trace = quadc.Simulation("figure_eight", law=PD_LAW, controller=scalar, duration=9).run()
    assert trace["law/active"][2:].all()
    assert rms_after(6, trace) < 0.05
    np.testing.assert_allclose(
        trace["law/error"], trace["setpoint/position"] - trace["position"], atol=0.06
    )


def test_naming_the_cascade_changes_nothing():
    usual, named = (
        quadc.Simulation("mission", duration=3, **keys).run() for keys in ({}, {"law": "cascade"})
    )
    assert list(usual) == list(named)
    assert usual["position"].tobytes() == named["position"].tobytes()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("vehicle", ["whoop", "hex_s550"])
def test_each_kind_of_command_flies_a_mission_between_the_cascades_take_off_and_landing(
    vehicle, kind
):
    mission = "arm", {"take_off": 2}, {"waypoints": [[2, 0, 2, 1], [2, 2, 3, 0]]}, "land", "disarm"
    trace = fly(
        *OUTDOORS, breakable(*mission, kind=kind), vehicle=vehicle, start="rest", duration=16
    )
    assert news(trace) == [
        "armed",
        "take_off",
        "hover",
        "tracking",
        "hover",
        "land",
        "armed",
        "disarmed",
    ]
    np.testing.assert_array_equal(trace["law/active"], np.isin(trace["stack/state"], (3, 4)))
    assert landing_speed(trace) < 1
    np.testing.assert_allclose(trace["position"][-1, :2], [2, 2], atol=1)


def test_a_wrench_is_what_the_vehicle_gets(tmp_path):
    """0.003 N m on 0.003 kg m^2, and 12 N on 1 kg, once the rotors follow."""
    (law := tmp_path / "steady.c").write_text(
        '#include "law.h"\n'
        "static law_command control(const law_input *in, const law_settings *s, law_memory *m,"
        " law_signals *o) { return law_wrench(REAL(12), v3(REAL(0.003), REAL(0), REAL(0))); }"
    )
    trace = fly(stack(law=law, truth=True), duration=0.3)
    assert np.diff(trace["body_rates"][-2:, 0]) / 0.001 == pytest.approx(1, 1e-3)
    assert trace["specific_force"][-1, 2] == pytest.approx(12, 1e-3)


@pytest.mark.parametrize(
    ("given", "period"), [({}, 0.002), ({"law_rate": 50}, 0.02), ({"law_rate": 140}, 0.008)]
)
def test_it_runs_at_a_whole_number_of_ticks(rp1, given, period):
    settings = quadc.FlightStack(rp1, law=BREAKABLE, **given).settings
    assert settings["law_rate"] == pytest.approx(1 / period)
    trace = fly(breakable(truth=True, **given), duration=1)
    assert trace["law/dt"][-1] == pytest.approx(period)
    assert trace["law/calls"][-1] == pytest.approx(1 / period, abs=1)


@pytest.mark.parametrize(
    "route",
    [
        {"figure_eight": {"center": [1, 0, 3], "size": [4, 2], "period": 6}},
        {"minimum_snap": [[1, 0, 2], [2, 1, 3], [0, 2, 2], [0, 0, 2]]},
        {"waypoints": {"points": [[1, 0, 2], [1, 1, 2]], "dwell": 0.1}},
    ],
)
@pytest.mark.parametrize("seconds", [0, 0.3, 2])
def test_the_reference_ahead_is_the_one_that_comes(route, seconds):
    law = breakable(route, truth=True, scalar="float64", law_settings={"look_ahead": seconds})
    trace = fly(law, duration=12)
    rows = np.flatnonzero(trace["stack/state"][:-2001] == 4)
    later = rows + round(1000 * seconds)
    assert len(rows) > 3000
    np.testing.assert_allclose(
        trace["law/ahead"][rows], trace["setpoint/position"][later], atol=1e-9
    )
    np.testing.assert_allclose(
        trace["law/speed_ahead"][rows], trace["setpoint/velocity"][later], atol=1e-9
    )


def test_a_live_setpoint_is_carried_ahead_at_its_acceleration():
    given = setpoints({0: [0, 0, 1, 0.5, 0, 0, -2, 0, 0, 0]})
    law = breakable("offboard", truth=True, law_settings={"look_ahead": 1})
    trace = fly(given, law, duration=0.1)
    assert trace["law/ahead"][-1] == pytest.approx([-0.5, 0, 1], abs=0.005)


def assert_is_saved(vehicle, kind, mistake, sensors=INDOORS, **keys):
    agility = 0.6 if vehicle == "crazyflie_measured" else 1
    law = breakable(*broken_at(1, mistake), kind=kind, agility=agility)
    trace = fly(*sensors, law, vehicle=vehicle, start={"height": 10}, duration=22, **keys)
    (cause,) = causes(trace)
    assert cause in MISTAKES[mistake][1]
    assert news(trace)[-1].startswith("the cascade took over, and the state is now hover: the law ")
    assert trace["law/active"][900] == 1
    assert trace["law/active"][-1] == 0
    assert trace["position"][:, 2].min() > 4
    assert trace["position"][-1] == pytest.approx([0, 0, 10], abs=1)
    assert tilt(trace)[-1] < 5


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_broken_law_ends_in_a_hover(mistake):
    assert_is_saved("rp1", WRENCH, mistake)


@pytest.mark.slow
@pytest.mark.parametrize("vehicle", bundled_multirotors())
@pytest.mark.parametrize("kind", KINDS)
def test_a_broken_law_ends_in_a_hover_on_every_vehicle(vehicle, kind):
    for mistake in MISTAKES:
        if kind != RATES or not mistake.endswith(" rate"):
            assert_is_saved(vehicle, kind, mistake, OUTDOORS)


@pytest.mark.parametrize("scalar", ["float16", slow("posit16"), slow("bfloat16")])
@pytest.mark.parametrize("mistake", ["not a number", "roll"])
def test_a_narrow_stack_takes_over_too(scalar, mistake):
    assert_is_saved("rp1", RATES, mistake, controller=scalar)


def test_near_the_ground_it_takes_over_before_takeover_distance():
    law = breakable(*broken_at(1, "thrust"), takeover_distance=50)
    trace = fly(*INDOORS, law, start={"height": 1.5}, duration=4)
    assert causes(trace) == ["law_fall"]
    assert trace["position"][:, 2].min() > 0.2


def test_a_takeover_ends_the_route_and_the_mission_and_lasts_until_the_next_arming():
    mission = (
        *(
            {"circle": {"center": [0, 0, 2], "radius": 1, "period": 5, "laps": 3}},
            *broken_at(2, "not a number"),
        ),
        *({"waypoints": [[9, 0, 2]]}, {"at": 4}, {"change": {"law_settings": {"divisor": 1}}}),
        *({"at": 5}, "land", "disarm", "arm", {"take_off": 1}),
    )
    trace = fly(*INDOORS, breakable(*mission), start={"height": 2}, duration=14)
    assert trace["position"][:, 0].max() < 2
    assert not trace["law/active"][2010:9000].any()
    assert trace["law/active"][-1] == 1
    assert 0 < trace["law/calls"][-1] < 2000  # its memory started again


def test_a_law_that_ignores_its_route_is_overruled():
    deaf = {"position_sign": 0, "velocity_sign": 0, "turn_sign": 0}
    trace = fly(breakable({"waypoints": [[30, 0, 1]]}, truth=True, law_settings=deaf), duration=6)
    assert causes(trace) == ["law_stray"]


@pytest.mark.parametrize("vehicle", ["rp1", "whoop", "octo_x8"])
def test_setpoints_that_jump_and_reverse_are_not_held_against_a_law(vehicle):
    places = {0: (0, 0, 20), 1: (60, 0, 20), 6: (-60, 0, 20), 11: (0, 40, 40), 16: (0, -40, 5)}
    given = setpoints({time: [*place, *[0] * 6, time % 2] for time, place in places.items()})
    trace = fly(
        *OUTDOORS,
        given,
        stack({"at": 0.5}, "offboard", law=PD_LAW),
        vehicle=vehicle,
        start={"height": 20},
        duration=22,
    )
    assert causes(trace) == []
    assert np.ptp(trace["position"][:, 0]) > 10


@pytest.mark.parametrize("scalar", ["float32", "bfloat16", slow("float16"), slow("posit16")])
def test_a_growing_oscillation_is_caught_near_takeover_distance(scalar):
    route = {"figure_eight": {"center": [0, 0, 3], "size": [4, 2], "period": 6}}
    law = stack(route, law=PD_LAW, truth=True, scalar=scalar, law_settings={"stiffness": 60})
    trace = fly(law, start={"height": 3}, duration=12)
    assert causes(trace) == ["law_stray"]
    assert 1.5 < distance(trace)[trace["law/active"] == 1].max() < 3.5


def test_a_setpoints_jump_does_not_excuse_the_oscillation_after_it():
    given = setpoints({0: [0, 0, 9, *[0] * 7], 1: [0.5, 0, 9, *[0] * 7]})
    law = stack("offboard", law=PD_LAW, truth=True, law_settings={"stiffness": 60})
    trace = fly(given, law, start={"height": 9}, duration=12)
    assert causes(trace) == ["law_stray"]
    assert distance(trace)[trace["law/active"] == 1].max() < 3


def test_a_stable_law_may_overshoot_a_far_setpoint():
    given = setpoints({0: [0, 0, 9, *[0] * 7], 1: [30, 0, 9, *[0] * 7]})
    law = stack("offboard", law=PD_LAW, truth=True, law_settings={"stiffness": 4, "damping": 1})
    trace = fly(given, law, start={"height": 9}, duration=20)
    assert causes(trace) == []
    assert trace["position"][:, 0].max() > 32
    assert trace["position"][-1] == pytest.approx([30, 0, 9], abs=0.1)


def test_a_moving_setpoint_that_stops_dead_leaves_room_to_halt():
    places = {k / 10: [0.8 * k, 0, 9, 8, *[0] * 6] for k in range(30)} | {3: [24, 0, 9, *[0] * 7]}
    start = {"height": 9, "velocity": [8, 0, 0]}
    law = stack({"at": 0.01}, "offboard", law=PD_LAW, truth=True)
    trace = fly(setpoints(places, rate=10), law, start=start, duration=9)
    assert causes(trace) == []
    assert trace["position"][:, 0].max() > 27


@pytest.mark.parametrize("vehicle", ["rp1", "whoop", "hex_s550"])
@pytest.mark.parametrize("sign", [1, -1])
def test_commanded_rates_are_kept_clear_of_takeover_rate(vehicle, sign):
    """The law asks for 9.3 rad/s."""
    given = setpoints({0: [0, 0, 9, *[0] * 7], 1: [0, 0, 9, *[0] * 6, 3.1 * sign]})
    keys = {"takeover_rate": [12, 12, 1.8], "law_settings": {"attitude_p": [7, 7, 3]}}
    law = stack("offboard", law=PD_LAW, truth=True, **keys)
    trace = fly(given, law, vehicle=vehicle, start={"height": 9}, duration=6)
    assert causes(trace) == []
    assert sign * trace["setpoint/body_rates"][1010:1500, 2] == pytest.approx(1.5)
    assert abs(trace["attitude"][-1, 3]) == pytest.approx(np.sin(1.55), abs=1e-3)


def test_setpoints_take_off_and_land_with_the_cascade():
    given = setpoints({0: [0, 0, 1.5, *[0] * 7], 5: [0, 0, -0.5, *[0] * 7]})
    trace = fly(
        *INDOORS, given, breakable("arm", "offboard", kind=ROTORS), start="rest", duration=11
    )
    assert causes(trace) == []
    assert trace["position"][trace["law/active"] == 1, 2].min() == pytest.approx(0.3, abs=0.02)
    assert landing_speed(trace) < 1
    assert trace["position"][-1, 2] == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_hexarotor_loses_a_rotor_under_a_law_and_lands(kind):
    dead = fault(2, "rotor/0", "scale", value=0)
    trace = fly(
        *INDOORS,
        breakable(kind=kind),
        vehicle="hex_s550",
        start={"height": 3},
        faults=[dead],
        duration=12,
    )
    assert causes(trace) == ["rotor"]
    assert landing_speed(trace) < 1.5


def test_the_example_hovers_airframes_that_it_was_not_tuned_for(rng):
    for rotors in (4, 5, 7):
        vehicle = random_vehicle(rng, rotors)
        cascade, law = (
            fly(stack(truth=True, law=law), vehicle=vehicle, start={"height": 9}, duration=8)
            for law in ("cascade", PD_LAW)
        )
        assert causes(law) == causes(cascade)
        assert law["position"][-1] == pytest.approx(cascade["position"][-1], abs=0.2)


def test_settings_change_in_a_running_stack_and_a_copy_has_its_own_memory(rp1, model):
    def tick(one, height):
        return one.update(imu=(0, 0, 0, 0, 0, rp1.gravity), state=model.hover((0, 0, height)))

    first = quadc.FlightStack(
        rp1, "float64", in_flight=True, law=PD_LAW, law_rate=500, law_settings={"damping": 2}
    )
    tick(first, 5)
    second = copy.copy(first)
    second.change(law_settings={"stiffness": 9})
    assert second.settings["law_settings"] == {
        "stiffness": 9,
        "damping": 2,
        "attitude_p": (7, 7, 1.5),
    }
    tick(first, 4.9), tick(second, 4.5)
    assert first.setpoint["thrust"] == pytest.approx(rp1.gravity + 4 * 0.1, 1e-3)
    assert second.setpoint["thrust"] == pytest.approx(rp1.gravity + 9 * 0.5, 1e-3)
    assert (first.law_signals["worst_error"], second.law_signals["worst_error"]) == pytest.approx(
        (0.1, 0.5)
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"law": "mcp"}, "law must be cascade, mpc, a .c file or"),
        ({"law": "nowhere.c"}, "nowhere.c: cannot read it"),
        ({"law_settings": {"stiffness": 1}}, "law_settings needs a law"),
        ({"law": PD_LAW, "law_settings": {"stifness": 1}}, "Did you mean 'stiffness'"),
        ({"law": PD_LAW, "law_settings": {"attitude_p": [1, 2]}}, "attitude_p must be 3 numbers"),
        ({"law": PD_LAW, "law_settings": {"damping": float("nan")}}, "damping must be finite"),
        ({"law": PD_LAW, "law_settings": {"damping": 1e60}}, "out of float32's range"),
        ({"law": PD_LAW, "law_settings": 3}, "law_settings must map names to numbers"),
        ({"law": PD_LAW, "law_rate": 600}, "at most the stack's, 500 Hz"),
    ],
)
def test_bad_settings_are_named(rp1, settings, message):
    with pytest.raises(quadc.InputError, match=message):
        quadc.FlightStack(rp1, **settings)


@pytest.mark.parametrize("change", [{"law": PD_LAW}, {"law_settings": {"horizon": 20}}])
def test_what_is_compiled_cannot_change_in_flight(rp1, change):
    with pytest.raises(quadc.InputError, match="running stack"):
        quadc.FlightStack(rp1, law="mpc").change(**change)
