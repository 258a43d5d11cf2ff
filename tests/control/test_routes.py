"""References, as the core evaluates them."""

import math

import numpy as np
import pytest

import quadc
from quadc.control import curves, snap
from tests.control.flights import distance, news, stack
from tests.simulation.helpers import fly

approx = pytest.approx
POINTS = np.array([[0, 0, 1], [1, 0, 2], [2, 2, 2], [0, 3, 1], [-1, 1, 1.5]])


def tracked(route, duration, **settings):
    """The whole trace, and the reference at each tick while it tracks."""
    controller = stack(route, truth=True, scalar="float64", rate=1000, **settings)
    trace = fly(controller, duration=duration)
    return trace, trace["setpoint/position"][trace["stack/state"] == 4]


def least_snap(points, times):
    """The quadratic programme itself, in powers of time, with only jerk held continuous."""
    spans, size = np.diff(times), 8 * (len(times) - 1)

    def row(piece, t, order):
        values = np.zeros(size)
        for k in range(order, 8):
            values[8 * piece + k] = math.perm(k, order) * t ** (k - order)
        return values

    nodes, weights = np.polynomial.legendre.leggauss(5)
    snaps = [
        row(i, span * (node + 1) / 2, 4) * np.sqrt(weight * span / 2)
        for i, span in enumerate(spans)
        for node, weight in zip(nodes, weights, strict=True)
    ]
    fixed = [(row(i, t, 0), points[i + (t > 0)]) for i, span in enumerate(spans) for t in (0, span)]
    for order in (1, 2, 3):
        joints = [row(i, span, order) - row(i + 1, 0, order) for i, span in enumerate(spans[:-1])]
        ends = [row(0, 0, order), row(len(spans) - 1, spans[-1], order)]
        fixed += [(condition, np.zeros(3)) for condition in joints + ends]
    a, b = map(np.array, zip(*fixed, strict=True))
    system = np.block([[np.transpose(snaps) @ snaps, a.T], [a, np.zeros((len(a), len(a)))]])
    terms = np.linalg.solve(system, np.vstack([np.zeros((size, 3)), b]))[:size]
    return lambda t: row(i := np.searchsorted(times, t, "right") - 1, t - times[i], 0) @ terms


def test_minimum_snap_against_the_quadratic_programme():
    times = np.array([0, 2, 3.5, 5, 7.5])
    trace, reference = tracked({"minimum_snap": {"points": POINTS, "times": times}}, 8)
    best = least_snap(POINTS, times)
    for tick in range(0, 7500, 97):
        assert reference[tick] == approx(best(tick / 1000), abs=1e-8)
    slope = np.gradient(trace["setpoint/position"], 0.001, axis=0)
    assert trace["setpoint/velocity"][:-2] == approx(slope[:-2], abs=1e-4)
    assert distance(trace).max() < 0.01


@pytest.mark.parametrize("kind", ["waypoints", "minimum_snap"])
def test_a_route_meets_its_points_within_its_limits(kind):
    points = POINTS * [3, 2, 1]
    trace, reference = tracked({kind: {"points": points, "speed": 1.5, "acceleration": 2}}, 40)
    assert news(trace) == ["tracking", "hover"]
    for point in points:
        assert np.linalg.norm(reference - point, axis=1).min() < 1e-9
    speed, push = (
        np.linalg.norm(np.diff(reference, n, axis=0), axis=1).max() * 1000**n for n in (1, 2)
    )
    assert (speed, push < 2.01) == (approx(1.5, abs=0.01), True)


def test_waypoints_dwell_and_turn_the_short_way():
    trace, reference = tracked(
        {"waypoints": {"points": [[0, 0, 1, 3], [1, 0, 1, -3]], "dwell": 0.5}}, 9
    )
    yaw = np.unwrap(quadc.frames.to_euler_state(trace)[:, 5])
    assert (yaw[-1], yaw.min()) == approx((2 * np.pi - 3, 0), abs=0.01)
    assert (np.abs(reference[:, 0] - 1) < 1e-12).sum() == approx(500, abs=3)


def test_a_circle_is_joined_smoothly_and_left_after_its_laps():
    circle = {"center": [2, 1, 3], "radius": 1.5, "period": 5, "laps": 2, "yaw": 1}
    trace, reference = tracked({"circle": circle}, 17)
    angle = 2 * np.pi * np.arange(10_000) / 5000
    expected = np.column_stack([2 + 1.5 * np.cos(angle), 1 + 1.5 * np.sin(angle), 3 + 0 * angle])
    assert reference[-10_000:] == approx(expected, abs=1e-12)
    assert np.abs(np.diff(trace["setpoint/velocity"], axis=0)).max() < 0.01
    assert distance(trace).max() < 0.03
    assert np.abs(trace["velocity"][-1]).max() < 0.01
    assert quadc.frames.to_euler_state(trace)[-1, 5] == approx(1, abs=0.01)


@pytest.mark.parametrize("kind", ["waypoints", "minimum_snap"])
def test_the_way_to_the_first_point_is_flown_at_the_routes_speed(kind):
    trace, _ = tracked({kind: {"points": [[6, 0, 1], [6, 0.1, 1]], "speed": 0.5}}, 15)
    speed = np.linalg.norm(trace["setpoint/velocity"], axis=1)
    assert (speed.max(), speed[1000:12_000].min()) == approx((0.5, 0.5), abs=0.001)
    assert news(trace) == ["tracking", "hover"]


@pytest.mark.parametrize("first", ["land", {"waypoints": [[0, 0, 1]]}, {"waypoints": [[0, 9, 3]]}])
@pytest.mark.parametrize("at", [0.5, 1.5])
def test_a_far_route_is_joined_on_the_move_with_no_detour(first, at):
    far = {"waypoints": [[40, 0, 3]]}
    controller = stack(first, {"at": at}, far, truth=True, scalar="float64", rate=1000)
    trace = fly(controller, start={"height": 3}, duration=24)
    _, y, z = trace["position"].T
    assert 0.8 < z.min() < z.max() < 3.02
    assert np.abs(y).max() < 3.5
    assert trace["position"][-1] == approx([40, 0, 3], abs=0.01)
    slope = np.gradient(trace["setpoint/position"], 0.001, axis=0)
    assert trace["setpoint/velocity"][1:-2] == approx(slope[1:-2], abs=0.01)
    assert distance(trace).max() < 0.05


def test_a_far_circle_gets_its_whole_lap():
    trace, reference = tracked(
        {"circle": {"center": [30, 0, 1], "radius": 1, "period": 5, "laps": 1}}, 16
    )
    assert news(trace) == ["tracking", "hover"]
    assert np.linalg.norm(reference[-5000:] - [30, 0, 1], axis=1) == approx(1, abs=1e-9)
    assert reference[[-5000, -1]] == approx(np.array([[31, 0, 1]] * 2), abs=0.002)


@pytest.mark.parametrize(
    ("vehicle", "route", "words"),
    [
        (
            "rp1",
            {"circle": {"center": [0, 0, 1], "radius": 2.5, "period": 1}},
            "needs 99.2 N of thr",
        ),
        (
            "rp1",
            {"circle": {"center": [0, 0, 1], "radius": 2, "period": 2}},
            "a tilt of 64 degrees",
        ),
        ("rp1", {"minimum_snap": {"points": [[0, 0, 9], [0, 0, 1]], "times": [0, 2]}}, "more time"),
        ("whoop", {"waypoints": {"points": [[0, 0, 1], [99, 0, 1]], "speed": 15}}, "is 11.1 m/s"),
        ("rp1", {"waypoints": [[0, 0, 1], [5, 0, -1]]}, "down to z = -1 m"),
    ],
)
def test_a_route_that_cannot_be_flown_is_refused(vehicle, route, words):
    with pytest.raises(quadc.InputError, match=words):
        fly(stack(route, truth=True), vehicle=vehicle)


def distances_from_legs(path, points):
    start, step = points[:-1], np.diff(points, axis=0)
    shares = (((path[:, None] - start) * step).sum(axis=2) / (step * step).sum(axis=1)).clip(0, 1)
    return np.linalg.norm(path[:, None] - start - shares[:, :, None] * step, axis=2).min(axis=1)


@pytest.mark.parametrize("timing", [{}, {"times": [0, 1.5, 12]}])
def test_minimum_snap_keeps_clear_of_the_ground_where_a_short_leg_meets_a_long_one(timing):
    points = np.array([[0, 0, 2], [1, 0, 1], [15, 0, 1]])
    trace, reference = tracked({"minimum_snap": {"points": points, **timing}}, 16)
    assert news(trace) == ["tracking", "hover"]
    assert reference[:, 2].min() > 0.9
    assert distances_from_legs(reference[2000:], points).max() < 0.3


def test_minimum_snap_keeps_near_random_legs_and_within_its_limits(rng):
    for _ in range(25):
        count, speed, push = rng.integers(2, 12), rng.uniform(0.5, 8), rng.uniform(1, 6)
        points = np.cumsum(
            rng.normal(size=(count, 3)) * rng.lognormal(0.5, 1.2, (count, 1)), axis=0
        )
        points[:, 2] = 0.2 + 0.2 * np.abs(points[:, 2])
        parts = snap.within_limits(np.pad(points, ((0, 0), (0, 1))), speed, push, 2, 0, 500)
        controls, paces = np.array([c[:, :3] for _, c in parts]), [[[500 / n]] for n, _ in parts]
        path, *rates = ((curves.sampled(controls, n) * np.power(paces, n)) for n in range(3))
        assert path[:, :, 2].min() > 0.09
        room = max(0.5, np.linalg.norm(np.diff(points, axis=0), axis=1).max() / 4)
        assert distances_from_legs(path.reshape(-1, 3), points).max() < 1.02 * room
        peaks = [np.linalg.norm(rate, axis=2).max() for rate in rates]
        assert max(peaks[0] / speed, peaks[1] / push) == approx(1, abs=0.06)


def line(count):
    return {"minimum_snap": [[x, 0, 1] for x in np.linspace(0, 20, count)]}


@pytest.mark.parametrize(
    "route", [{"waypoints": [[0, 0, 1, 0], [20, 0, 1, 0.01]]}, line(2), line(21), line(200)]
)
def test_a_straight_route_reaches_and_holds_its_speed(route):
    trace, reference = tracked(route, 13)
    assert len(reference) < 11_700  # 20 m at 2 m/s, and a start and a stop
    assert trace["setpoint/velocity"][2000:9500, 0] == approx(2, abs=0.05)


def test_minimum_snap_leaves_time_to_turn():
    trace, _ = tracked({"minimum_snap": [[0, 0, 1, 0], [0.1, 0, 1, 3]]}, 8, max_yaw_rate=1)
    assert trace["body_rates"][:, 2].max() == approx(1, abs=0.03)
    assert quadc.frames.to_euler_state(trace)[-1, 5] == approx(3, abs=0.01)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: quadc.Route.waypoints([1, 2, 3]), "one .x, y, z. a point"),
        (lambda: quadc.Route.minimum_snap([[0, 0, 1]]), "2 to 200 rows"),
        (lambda: quadc.Route.minimum_snap(POINTS[:2], times=[1, 1]), "must rise"),
        (lambda: quadc.Route.minimum_snap(POINTS[:2], times=[0, 1], speed=1), "one or the other"),
        (lambda: quadc.Route.waypoints([[0, 0, 1], [0, 0, 2, 1]]), "every point a yaw"),
        (lambda: quadc.Route.circle((1e30, 0, 1), 1, 5), "center must be within"),
        (lambda: quadc.Route.circle((0, 0, 1), -1, 5), "radius must be"),
        (lambda: quadc.Route.figure_eight((0, 0, 1), 4, 5), "length and width"),
    ],
)
def test_a_bad_route_is_named(make, words):
    with pytest.raises(quadc.InputError, match=words):
        make()
