"""Setpoints, the return home, and settings that change in flight."""

import copy

import numpy as np
import pytest

import quadc
from quadc.vehicle import bundled_multirotors, file_keys
from tests.control.flights import INDOORS, distance, fault, landing_speed, news, setpoints, stack
from tests.simulation.helpers import fly, use
from tests.support import G

approx = pytest.approx


def at_rest(x, y, z, yaw=0):
    return [x, y, z, 0, 0, 0, 0, 0, 0, yaw]


def test_offboard_follows_slow_setpoints_between_their_samples():
    def circle(time, _):
        turn = np.exp(1j * time)
        parts = [
            (z.real, z.imag, height) for z, height in ((turn - 1, 1), (1j * turn, 0), (-turn, 0))
        ]
        return [*np.ravel(parts), time]

    planner = use("controller/callback", signal="pilot/setpoint", size=10, function=circle, rate=5)
    trace = fly(planner, stack("offboard", truth=True), duration=12)
    turn = np.exp(1j * trace["time"][4000:])
    assert trace["position"][4000:, 0] + 1j * trace["position"][4000:, 1] == approx(
        turn - 1, abs=0.04
    )
    assert quadc.frames.to_euler_state(trace)[-1, 5] == approx(12 - 4 * np.pi, abs=0.35)


def test_offboard_takes_off_keeps_to_its_limits_lands_and_takes_off_again():
    steps = {
        0: at_rest(0, 0, 0),
        1: at_rest(0, 0, 2),
        4: at_rest(30, 0, 2),
        13: at_rest(30, 0, -0.3),
    }
    trace = fly(
        *INDOORS,
        setpoints(steps | {18: at_rest(30, 0, 1)}),
        stack("arm", "offboard"),
        start="rest",
        duration=22,
    )
    assert news(trace) == ["armed", "offboard"]
    assert trace["position"][[900, 12_900, 17_900, -1]] == approx(
        np.array([[0, 0, 0], [30, 0, 2], [30, 0, 0], [30, 0, 1]]), abs=0.05
    )
    assert trace["velocity"][:, 0].max() < 5.2
    assert trace["cmd/throttle"][17_900].max() < 0.06


def test_a_setpoint_far_below_the_ground_lands_gently():
    trace = fly(
        *INDOORS,
        setpoints({0: at_rest(0, 0, -5)}),
        stack("offboard"),
        start={"height": 10},
        duration=6,
    )
    assert landing_speed(trace) < 1.5


@pytest.mark.parametrize("keys", [{"kind": "silent"}, {"kind": "offset", "value": 1e9}])
def test_lost_or_impossible_setpoints_return_it_home(keys):
    steps = setpoints({0: at_rest(0, 0, 2), 2: at_rest(6, 0, 2)})
    lost = fault(6, "pilot/setpoint", **keys)
    trace = fly(*INDOORS, steps, stack("arm", "offboard"), start="rest", faults=[lost], duration=17)
    assert news(trace)[2:] == ["return_home: lost setpoint", "disarmed"]
    assert trace["position"][-1] == approx([0, 0, 0], abs=0.05)


def test_a_return_home_on_request_climbs_first_and_ends_armed():
    mission = stack("arm", "take_off", {"waypoints": [[8, 3, 0.3]]}, "return_home")
    trace = fly(*INDOORS, mission, start="rest", duration=18)
    assert news(trace)[-2:] == ["return_home", "armed"]
    on_the_way = (trace["stack/state"] == 12) & (np.abs(trace["position"][:, 0] - 4) < 3)
    assert trace["position"][on_the_way, 2].min() > 1.1
    assert trace["position"][-1] == approx([0, 0, 0], abs=0.05)


@pytest.mark.parametrize("told", [2, 4])
def test_a_new_mass_causes_no_bump_whether_told_at_once_or_late(told):
    mission = stack({"at": told}, {"change": {"mass": 1.3}})
    trace = fly(*INDOORS, mission, changes=[{"time": 2, "mass": 1.3}], duration=7)
    assert distance(trace)[1000 * told :].max() < 0.01
    assert trace["setpoint/thrust"][-1] == approx(1.3 * G, rel=0.02)


def test_a_changed_setting_holds_for_the_routes_after_it():
    out, back = {"waypoints": [[0, 0, 1], [9, 0, 1]]}, {"waypoints": [[9, 0, 1], [0, 0, 1]]}
    trace = fly(stack(out, {"change": {"acceleration": 1}}, back, truth=True), duration=16)
    push = np.abs(trace["acceleration"][:, 0])
    assert (push[:5000].max(), push[6000:].max()) == approx((4.1, 1), rel=0.1)


def test_a_changed_stack_is_one_that_was_made_so(rp1):
    settings, state = {"tilt_p": 5, "mass": 1.2, "fence_radius": 9}, quadc.Model(rp1).hover()
    changed, made = (
        quadc.FlightStack(rp1, in_flight=True, **own) for own in ({"max_speed": 2}, settings)
    )
    before = copy.copy(changed)
    changed.change(**settings, max_speed=None)
    with pytest.raises(quadc.InputError, match="rate cannot change"):
        changed.change(rate=1000)
    with pytest.raises(quadc.InputError, match="mass must be"):
        changed.change(mass=-1)
    assert changed.settings == made.settings != before.settings
    for one in changed, made:
        one.request("offboard")
    readings = {"imu": ((0, 0, 0), (0, 0, G)), "setpoint": ((1, 0, 1), (0, 0, 0), (0, 0, 0), 0)}
    for _ in range(20):
        assert np.array_equal(*(one.update(state=state, **readings) for one in (changed, made)))
    assert changed.state == "offboard"


@pytest.mark.parametrize("name", bundled_multirotors())
@pytest.mark.parametrize("lag", [1, 1.5])
def test_derived_gains_stay_calm_with_more_delay_and_lag_than_the_file_has(name, lag):
    vehicle = quadc.load_vehicle(name)
    keys = {key: value for key, value in file_keys(vehicle).items() if "time_constant" in key}
    slower = {key: lag * value for key, value in keys.items()}
    real = quadc.load_vehicle(vehicle, command_delay=vehicle.command_delay + 0.008, **slower)
    gains = {k: v for k, v in quadc.FlightStack(vehicle).settings.items() if k != "rate"}
    start = {"height": 9, "body_rates": (2, 1, 0.3)}
    trace = fly(stack(truth=True, **gains), vehicle=real, start=start, duration=4)
    assert not news(trace, "health", "failsafe")
    assert np.degrees(np.abs(trace["body_rates"][3000:])).max() < 1
