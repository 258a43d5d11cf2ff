"""The onboard MPC: its solver against DAQP, and its flights."""

from functools import cache

import numpy as np
import pytest

import quadc
from benchmarks.mpc import tinympc
from benchmarks.mpc.problems import (
    Plant,
    binds,
    command_error,
    default_program,
    hard_flight,
    recorded_problems,
)
from benchmarks.mpc.solvers import own_solver
from benchmarks.onboard_mpc import cost_on_board, dearest_flight
from quadc.vehicle import bundled_multirotors, hover_imbalance
from tests.control.flights import INDOORS, distance, news, rms_after, setpoints, stack, tilt
from tests.simulation.helpers import fly
from tests.support import random_effects, random_vehicle, require_system_packages, slow

approx = pytest.approx
MISSION = ["armed", "take_off", "hover", "tracking", "hover", "land", "armed", "disarmed"]
WEAK = "crazyflie_measured"


def flyable(rng, make, rotors):
    """As the cascade's test has them."""
    while True:
        vehicle = make(rng, rotors, battery_capacity=1e7)
        if not hover_imbalance(vehicle) and (vehicle.hover_speed / vehicle.max_speed).max() < 0.75:
            return vehicle


@cache
def solved(name):
    """A hard flight's problems, and DAQP's optima."""
    is_random = name == "lopsided"
    rng = np.random.default_rng(1)
    vehicle = flyable(rng, random_vehicle, 6) if is_random else quadc.load_vehicle(name)
    program, problems = default_program(vehicle), recorded_problems(vehicle)
    assert not is_random or np.linalg.cond(program.to_rotors) > 2
    optima = Plant.of(program).optima(problems)
    assert 30 < binds(problems, optima).sum() < 300
    return program, problems, optima


def check_limited_flight(trace, since=0, degrees=44):
    """The limits bound and were kept, and the law was left to fly."""
    later = trace["time"] >= since
    assert not news(trace, "failsafe", "crash", "refusal")
    assert trace["law/active"].mean() > 0.95
    assert trace["law/iterations"].any()
    assert 0 < trace["cmd/throttle"].min() <= trace["cmd/throttle"].max() <= 1
    assert tilt(trace)[later].max() < degrees


SHAPES = ["rp1", "hex_s550", "octo_x8", "lopsided"]


@pytest.mark.parametrize("name", SHAPES)
def test_converged_it_matches_daqp(name):
    program, problems, optima = solved(name)
    limited = np.flatnonzero(binds(problems, optima))
    chosen = [*limited[:: len(limited) // 20], *range(0, len(problems), 50)]
    plans = own_solver(program, problems[chosen], "float64").plans(20_000, False)
    assert np.abs(plans - optima[chosen]).max() < 1e-7


@pytest.mark.parametrize(
    ("name", "warm_error"),
    [("rp1", 0.001), ("hex_s550", 0.006), ("octo_x8", 0.006), ("lopsided", 0.01)],
)
def test_its_accuracy_in_float32_with_the_default_iterations(name, warm_error):
    program, problems, optima = solved(name)
    solver, limited = own_solver(program, problems), binds(problems, optima)
    warm, cold = (solver.plans(program.settings.iterations, is_warm) for is_warm in (True, False))
    assert np.abs(warm - optima)[~limited].max() < 1e-6
    errors = [command_error(plans[limited], optima[limited]) for plans in (warm, cold)]
    assert errors[0] < min(warm_error, errors[1])

    least, most = np.split(problems[:, None, -2 * optima.shape[2] :], 2, axis=2)
    for plans in (warm, cold, solver.plans(1, False)):
        assert ((least <= plans) & (plans <= most)).all()


@pytest.mark.parametrize("vehicle", bundled_multirotors())
def test_the_mission_the_figure_of_eight_and_a_hard_flight(vehicle):
    trace = quadc.Simulation("mission", vehicle=vehicle, law="mpc").run(
        30 if vehicle == WEAK else 20
    )
    assert news(trace) == MISSION
    for point in [(3, 0, 2), (3, 3, 3), (0, 3, 2), (0, 0, 1.5)]:
        assert np.linalg.norm(trace["position"] - point, axis=1).min() < 0.5
    assert trace["law/active"].mean() > 0.4

    trace = quadc.Simulation("figure_eight", vehicle=vehicle, law="mpc").run()
    assert rms_after(6, trace) < 0.02
    assert trace["law/active"][10:].all()

    trace = quadc.Simulation(hard_flight(), vehicle=vehicle).run()
    check_limited_flight(trace, since=1, degrees=50 if vehicle == WEAK else 42)


@pytest.mark.parametrize("vehicle", ["whoop", "dji_matrice", "octo_x8", WEAK])
def test_far_setpoints_a_reversal_at_full_speed_and_a_turn(vehicle):
    goals = {0: (50, 0, 60, 0), 5: (-50, 0, 60, 0), 10: (0, 5, 70, 3)}
    pilot = setpoints({time: [*place, *[0] * 6, yaw] for time, (*place, yaw) in goals.items()})
    controller = stack("offboard", truth=True, law="mpc")
    trace = fly(pilot, controller, vehicle=vehicle, start={"height": 60}, duration=22)
    check_limited_flight(trace)
    assert trace["velocity"][[4900, 9900], 0] == approx([5, -5], abs=0.3)
    assert np.linalg.norm(trace["velocity"], axis=1).max() < 5.5
    assert trace["position"][:10_000, 2] == approx(60, abs=0.15)
    assert np.abs(trace["body_rates"][:, 2]).max() < 2.5
    assert trace["position"][-1] == approx([0, 5, 70], abs=0.05)
    assert np.abs(trace["attitude"][-1]) == approx([np.cos(1.5), 0, 0, np.sin(1.5)], abs=0.01)


def test_a_figure_of_eight_too_fast_for_a_vehicle_with_little_thrust():
    eight = {"figure_eight": {"center": [0, 0, 5], "size": [4, 2], "period": 4}}
    vehicle = {"base": "rp1", "mass": 3.2, "inertia": [0.06, 0.06, 0.1]}
    mpc, cascade = (
        fly(stack(eight, truth=True, law=law), vehicle=vehicle, start={"height": 5}, duration=10)
        for law in ("mpc", "cascade")
    )
    check_limited_flight(mpc, degrees=45)
    assert (mpc["law/iterations"] > 0).mean() > 0.2
    assert rms_after(4, mpc) < 0.6 * rms_after(4, cascade)


@pytest.mark.parametrize("vehicle", ["racer_5in", "hex_s550"])
def test_it_takes_over_when_the_cascade_has_half_righted_the_vehicle(vehicle):
    start = {"height": 10, "attitude": (0, 1, 0, 0)}
    trace = fly(*INDOORS, stack(law="mpc"), vehicle=vehicle, start=start, duration=6)
    assert not news(trace)
    assert trace["law/active"][1000:].all()
    assert trace["position"][-1] == approx([0, 0, 10], abs=0.03)


@pytest.mark.parametrize(
    "surprise",
    [
        {"world": {"wind": (6, -3, 0)}},
        {"changes": [{"time": 0.5, "mass": 0.8}]},
        {"changes": [{"time": 0.5, "mass": 1.3}]},
        {"changes": [{"time": 0.1, "center_of_mass": (0.006, -0.004, 0)}]},
    ],
)
def test_a_steady_disturbance_leaves_no_offset(surprise):
    vehicle = {"base": "rp1", "drag_linear": 0.3}
    trace = fly(
        stack(truth=True, law="mpc"), vehicle=vehicle, start={"height": 5}, duration=8, **surprise
    )
    assert trace["law/active"][10:].all()
    assert distance(trace).max() > 0.005
    assert distance(trace)[-1] < 0.0005


@pytest.mark.parametrize(
    ("scalar", "error"), [("posit16", 0.005), ("float16", 0.005), ("bfloat16", 0.03)]
)
def test_in_16_bits(scalar, error):
    check_limited_flight(quadc.Simulation(hard_flight(), controller=scalar).run(), since=1)
    assert (
        rms_after(6, quadc.Simulation("figure_eight", controller=scalar, law="mpc").run(12)) < error
    )
    assert news(quadc.Simulation("mission", controller=scalar, law="mpc").run()) == MISSION


@pytest.mark.parametrize("make", [random_vehicle, random_effects])
@pytest.mark.parametrize("rotors", [4, 6, 8])
def test_airframes_that_it_was_not_tuned_for(rng, make, rotors):
    for _ in range(2):
        vehicle = flyable(rng, make, rotors)
        controller = stack({"waypoints": [[1, 0, 6], [1, 1, 5]]}, law="mpc")
        trace = fly(*INDOORS, controller, vehicle=vehicle, start={"height": 5}, duration=16)
        assert trace["law/active"].mean() > 0.95
        assert trace["position"][-1] == approx([1, 1, 5], abs=0.02)
        upset = hard_flight()
        upset["components"][1]["takeover_distance"] = 3  # a sluggish one needs over 2 m to recover
        check_limited_flight(quadc.Simulation(upset, vehicle=vehicle).run(), since=1, degrees=50)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"horizon": 1}, "horizon must be from 2 to 64"),
        ({"iterations": 2.5}, "whole number"),
        ({"step": 25}, "step must be from 0.002 to 0.2"),
        ({"yaw_weight": 0}, "yaw_weight must be from"),
        ({"horizont": 20}, "horizon"),
    ],
)
def test_bad_settings(rp1, settings, message):
    with pytest.raises(quadc.InputError, match=message):
        quadc.FlightStack(rp1, law="mpc", law_settings=settings)


def test_only_the_weights_change_in_a_running_stack(rp1):
    controller = quadc.FlightStack(rp1, law="mpc")
    controller.change(law_settings={"position_weight": 2})
    for settings in ({"horizon": 8}, {"step": 0.02}, {"iterations": 5}):
        with pytest.raises(quadc.InputError, match="running stack"):
            controller.change(law_settings=settings)


@pytest.mark.parametrize("name", [slow(name) for name in bundled_multirotors()])
def test_its_instructions_and_ram(name):
    require_system_packages("arm", "qemu")
    trace = quadc.Simulation(dearest_flight(), vehicle=name).run()
    assert news(trace) == ["tracking"]
    assert trace["law/iterations"][20:100].any()
    assert [result for result in cost_on_board(quadc.load_vehicle(name)) if not result.is_met] == []


@pytest.mark.slow
def test_tinympc_converges_to_the_optimum_that_the_benchmark_gives_both(tmp_path):
    if not (sources := tinympc.fetched(tmp_path)):
        pytest.skip("pip cannot download tinympc")
    flown, problems, _ = solved("rp1")
    program = tinympc.as_it_solves(flown, 1)
    plans = tinympc.tinympc_solver(sources, program, problems, 1).plans(500, False)
    assert np.abs(plans - Plant.of(program).optima(problems)).max() < 1e-4
