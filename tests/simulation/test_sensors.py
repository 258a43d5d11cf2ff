"""Each sensor against closed forms, and what is measured of it against its settings."""

from statistics import NormalDist

import numpy as np
import pytest

import quadc
from tests.simulation.helpers import fly, high, schedule, use
from tests.support import G, product, rotate, turn, unrotate

approx = pytest.approx
IDEAL_IMU = use("sensor/imu", ideal=True, rate=1000)
TILTED = turn((1, 2, 0.5), 0.9)


def samples(trace, name, rate):
    return trace[name][: -1 : round(1000 / rate)]


def rolling(frequency):
    """A body torque of sin(2 pi f t), which makes a sinusoidal roll rate."""
    times = np.arange(0, 3, 0.001)
    rows = {t: {"torque": [0.01 * np.cos(2 * np.pi * frequency * t), 0, 0]} for t in times}
    return use("force/schedule", frame="body", at=rows)


def phasor(trace, values, frequency):
    settled = slice(1000, 3000)
    return (values[settled] * np.exp(-2j * np.pi * frequency * trace["time"][settled])).mean()


def test_default_noise_levels_and_rates():
    names = ("imu", "rangefinder", "wrench", "barometer", "magnetometer", "gps")
    trace = fly(*(f"sensor/{name}" for name in names), duration=100, fixed=True)
    expected = {
        "imu/gyro": (500, 0.002),
        "imu/accel": (500, 0.02),
        "imu/euler": (500, np.radians(0.02)),
        "rangefinder/range": (500, 0.005),
        "wrench/force": (100, 0.005),
        "barometer/pressure": (50, 1.2),
        "magnetometer/field": (100, 3e-7),
        "gps/position": (10, [0.3, 0.3, 0.6]),
        "gps/velocity": (10, [0.05, 0.05, 0.1]),
    }
    for name, (rate, level) in expected.items():
        taken = samples(trace, name, rate)
        assert taken.std(axis=0) == approx(level, rel=3 / np.sqrt(len(taken))), name
        changes = np.diff(trace[name].reshape(len(trace[name]), -1)[:, 0]) != 0
        assert changes.sum() == 100 * rate, name


def test_noise_is_gaussian_white_and_independent():
    imu = use("sensor/imu", rate=1000, gyro={"noise": 1})
    noise = fly(imu, use("recorder/signals", signals="imu/gyro"), duration=400, fixed=True)[
        "imu/gyro"
    ]
    count, normal = noise.size, NormalDist()
    for edge in (-4, -3, -2.2, -1.9, -1, -0.3, 0, 0.5, 1.5, 1.97, 2.5, 3.5):
        share = normal.cdf(edge)
        assert (noise < edge).sum() == approx(
            count * share, abs=4 * np.sqrt(count * share * (1 - share))
        )
    together = np.corrcoef(np.column_stack([noise[1:], noise[:-1]]).T)
    assert np.abs(together - np.eye(6)).max() < 4 / np.sqrt(len(noise))


def test_the_bias_is_drawn_once_a_run_from_its_range():
    imu = use("sensor/imu", accel={"noise": 0}, gyro={"noise": 0, "bias": [1, 3]})
    traces = [fly(imu, duration=0.01, fixed=True, seed=seed) for seed in range(100)]
    assert all(np.ptp(trace["imu/gyro"], axis=0).max() == 0 for trace in traces)
    for name, truth, low, top in (("imu/gyro", 0, 1, 3), ("imu/accel", [0, 0, G], -0.01, 0.01)):
        drawn = np.sort([trace[name][0] - truth for trace in traces], axis=None)
        assert low <= drawn[0] <= drawn[-1] <= top
        assert drawn == approx(np.linspace(low, top, 300), abs=0.1 * (top - low))


@pytest.mark.parametrize("frequency", [2, 20, 60])
def test_bandwidth_and_delay(frequency):
    imu = IDEAL_IMU | {"gyro": {"bandwidth": 20, "delay": 0.007}}
    trace = fly(imu, rolling(frequency), duration=3, start=high())
    measured, true = (phasor(trace, trace[n][:, 0], frequency) for n in ("imu/gyro", "body_rates"))
    expected = np.exp(-2j * np.pi * frequency * 0.007) / (1 + 1j * frequency / 20)
    assert measured / true == approx(expected, rel=0.015)


def test_averaging_quantisation_and_saturation():
    gyro = {"average": 0.005, "delay": 0.003, "resolution": 0.01, "limits": [-0.1, 0.2]}
    trace = fly(IDEAL_IMU | {"gyro": gyro}, rolling(2), duration=1, start=high())
    mean = np.convolve(trace["body_rates"][:, 0], [0, 0, 0, *[0.2] * 5])[:1001]
    assert np.ptp(mean) > 0.5
    assert trace["imu/gyro"][:, 0] == approx(np.clip(np.round(mean, 2), -0.1, 0.2), abs=1e-12)


def test_a_rate_that_does_not_divide_the_steps_is_right_on_average():
    trace = fly(use("sensor/imu", rate=333), duration=3)
    steps = np.flatnonzero(np.diff(trace["imu/gyro"][:, 0])) + 1
    assert steps.tolist() == [-(-1000 * k // 333) for k in range(1, 1000)]


def summed(trace, name, rate, dt):
    """Each sample, times the time since the one before."""
    due = np.ceil(np.arange(int(trace["time"][-1] * rate)) / rate / dt - 1e-9).astype(int)
    return np.diff(due) * dt @ trace[name][due[1:]], due[-1]


@pytest.mark.parametrize(
    ("rate", "dt", "accel"),
    [
        (400, 0.001, {}),
        (333, 0.001, {}),
        (800, 0.001, {}),
        (500, 0.0007, {}),
        (400, 0.001, {"average": 0.0025}),
    ],
)
def test_a_bump_counts_once_at_any_rate(rate, dt, accel):
    imu = use("sensor/imu", ideal=True, rate=rate, accel=accel)
    for height in (1, 1.01, 1.02, 1.03, 1.04):
        trace = fly(imu, dt=dt, duration=0.6, start={"state": "rest", "height": height})
        total, last = summed(trace, "imu/accel", rate, dt)
        assert total[2] == approx(G * last * dt, abs=1e-6)  # from still to still


@pytest.mark.parametrize("dt", [0.003, 0.0015])
def test_the_load_cell_counts_a_push_once_at_any_step(dt):
    for step in range(20, 30):
        push = use("force/schedule", at={step * dt: [5, 0, 0], (step + 1) * dt: 0})
        cell = use("sensor/wrench", force={"noise": 0})
        trace = fly(cell, push, dt=dt, duration=0.2, fixed=True)
        assert summed(trace, "wrench/force", 100, dt)[0][0] == approx(5 * dt)


@pytest.mark.parametrize(("delay", "average"), [(0.0004, 0), (0.0125, 0), (0.0013, 0.0045)])
def test_delays_and_averages_need_not_be_whole_steps(delay, average):
    mocap = use(
        "sensor/mocap", ideal=True, rate=1000, position={"delay": delay, "average": average}
    )
    trace = fly(mocap, vehicle={"base": "rp1", "drag_linear": 0}, start=high(velocity=(10, 0, 0)))
    lateness = (trace["position"][-1, 0] - trace["mocap/position"][-1, 0]) / 10
    assert lateness == approx(delay + max(average - 0.001, 0) / 2, abs=3e-5)


def test_a_rangefinder_stays_valid_through_part_of_a_step():
    for delay in (0.0003, 0.0011, 0.0037, 0.0153):
        finder = use("sensor/rangefinder", ideal=True, range={"delay": delay, "average": 0.0023})
        assert (fly(finder, duration=0.03, start="hover")["rangefinder/valid"] == 1).all()


def test_a_sensors_noise_depends_only_on_the_seed_and_its_name():
    def gyro(*components, **keys):
        return fly(*components, **keys)["imu/gyro"]

    alone = gyro("sensor/imu", seed=5)
    crowd = ("sensor/gps", use("sensor/imu", name="spare"), "sensor/imu", "sensor/barometer")
    assert np.array_equal(alone, gyro(*crowd, seed=5))
    assert np.array_equal(alone, gyro(use("sensor/imu", accel={"noise": 0}), seed=5))
    for other in (gyro("sensor/imu", seed=6), fly(*crowd, seed=5)["spare/gyro"]):
        assert abs(np.corrcoef(alone.ravel(), other.ravel())[0, 1]) < 0.3

    pair = fly("sensor/imu", vehicles=[{"id": "b"}, {"id": "a"}])
    assert np.array_equal(pair["a/imu/gyro"], gyro("sensor/imu", vehicles=[{"id": "a"}]))
    assert not np.array_equal(pair["a/imu/gyro"], pair["b/imu/gyro"])


@pytest.mark.parametrize("contact", ["stop", "impulse"])
@pytest.mark.parametrize("height", [0.5, 0.503])  # one touches on an odd step, and one on an even
def test_the_accelerometer_in_free_fall_at_touchdown_and_at_rest(contact, height):
    imu = use("sensor/imu", ideal=True)
    trace = fly(
        imu, duration=2, start={"state": "rest", "height": height}, world={"contact": contact}
    )
    accel = trace["imu/accel"]
    assert accel[:250] == approx(0, abs=1e-9)
    assert accel[:, 2].max() > 1000
    assert accel[-1] == approx([0, 0, G], abs=1e-6)
    assert (accel[2::2, 2] - G).sum() * 0.002 == approx(0, abs=1e-3)  # from still to still


def test_the_accelerometer_in_tilted_flight_reads_thrust_and_drag():
    start = high(attitude=TILTED, velocity=(4, -2, 1), body_rates=(1, -2, 3))
    trace = fly(IDEAL_IMU, vehicle={"base": "rp1", "drag_linear": [0.1, 0.2, 0.3]}, start=start)
    for row in (1, 50, 99):
        forces = [
            [0, 0, G] - [0.1, 0.2, 0.3] * unrotate(trace["attitude"][k], trace["velocity"][k])
            for k in (row - 1, row)
        ]
        assert trace["imu/accel"][row] == approx(np.mean(forces, axis=0), abs=1e-4)


def test_an_offset_accelerometer_feels_the_turn():
    torque = use("force/schedule", frame="body", at={0: {"torque": [0, 0, 0.05]}})
    vehicle = {"base": "rp1", "center_of_mass": [0, 0, 0.02]}
    trace = fly(IDEAL_IMU | {"mount": [0.1, 0, 0.02]}, torque, vehicle=vehicle, duration=0.5)
    assert trace["imu/accel"][-1] == approx([-0.1 * 5**2, 0.1 * 10, G], abs=1e-6)


def test_the_attitude_lags_by_20_ms_through_the_wrap_of_yaw():
    imu = use("sensor/imu", attitude={"noise": 0})
    trace = fly(imu, duration=4, start=high(body_rates=(0, 0, 2)))
    yaw = samples(trace, "imu/euler", 500)[100:, 2]
    assert np.abs(yaw).max() <= np.pi
    assert np.unwrap(yaw) == approx(2 * (samples(trace, "time", 500)[100:] - 0.02), abs=1e-4)
    assert (np.sum(trace["imu/attitude"] * trace["attitude"], axis=1) > 0.999).all()


def test_euler_angles_and_quaternion_agree_at_any_attitude(rng):
    wanted = [*rng.uniform(-1, 1, (30, 3)) * [np.pi, np.pi / 2, np.pi], (0.3, np.pi / 2, -1)]
    attitudes = [
        product(turn((0, 0, 1), c), product(turn((0, 1, 0), b), turn((1, 0, 0), a))) * (-1) ** i
        for i, (a, b, c) in enumerate(wanted)
    ]
    entries = [{"id": f"v{i}", "start": high(attitude=q)} for i, q in enumerate(attitudes)]
    trace = fly(IDEAL_IMU, duration=0, vehicles=entries)
    for i, attitude in enumerate(attitudes):
        assert trace[f"v{i}/imu/attitude"][0] == approx(attitude, abs=1e-14)
    assert np.array([trace[f"v{i}/imu/euler"][0] for i in range(30)]) == approx(
        np.array(wanted[:30]), abs=1e-13
    )


def test_the_rangefinder_gives_slant_range_and_its_rate():
    start = {"height": 2, "attitude": turn((1, 2, 0.5), 0.5), "velocity": (1, 2, -1)}
    finder = use("sensor/rangefinder", ideal=True, rate=1000, mount=[0.05, 0, -0.02])
    trace = fly(finder, start=start | {"body_rates": (1, -2, 3)})
    for row in (0, 100):
        q, z = trace["attitude"][row], trace["position"][row, 2]
        height = z + rotate(q, (0.05, 0, -0.02))[2]
        assert trace["rangefinder/range"][row] == approx(height / rotate(q, (0, 0, 1))[2])
    slope = np.gradient(trace["rangefinder/range"], 0.001)
    assert trace["rangefinder/range_rate"][1:-1] == approx(slope[1:-1], abs=1e-4)


def test_the_rangefinder_is_20_ms_late_and_reaches_4_m():
    finder = use("sensor/rangefinder", range={"noise": 0})
    trace = fly(finder, duration=1, start={"height": 3.5, "velocity": (0, 0, 1)})
    time, reading = trace["time"][20::2], trace["rangefinder/range"][20::2]
    assert reading == approx(np.minimum(3.5 + time - 0.02, 4))
    assert time[trace["rangefinder/valid"][20::2] == 1].max() == approx(0.52, abs=0.0021)
    assert trace["rangefinder/range_rate"][-1] == 0


def test_the_rangefinder_meets_the_nearest_box(rng):
    boxes = [
        quadc.Box(rng.uniform(-3, 3, 3), rng.uniform(0.5, 2, 3), rng.normal()) for _ in range(9)
    ]
    axes = [*rng.normal(size=(40, 3)), (1, 0, 0), (0, 0, 1)]
    finders = [
        use("sensor/rangefinder", name=f"r{i}", axis=a, ideal=True) for i, a in enumerate(axes)
    ]
    world = quadc.World(boxes=boxes[:7], water=boxes[7:], ground_z=-2)
    trace = fly(*finders, duration=0, world=world, start={"position": (0, 0, 0)})

    distances = np.linspace(0, 4, 8001)
    for i, axis in enumerate(axes):
        points = np.outer(distances, axis / np.linalg.norm(axis))
        inside = (points[:, 2] < -2) | (distances == 4)
        for box in boxes:
            c, s = np.cos(box.yaw), np.sin(box.yaw)
            local = (points - box.center) @ [[c, -s, 0], [s, c, 0], [0, 0, 1]]
            inside |= (np.abs(local) <= np.divide(box.size, 2)).all(axis=1)
        assert trace[f"r{i}/range"][0] == approx(distances[inside][0], abs=0.001)
    assert 10 < sum(trace[f"r{i}/valid"][0] for i in range(42)) < 40


def test_the_encoder_counts_the_integral_of_the_speed():
    trace = fly(use("sensor/encoder", counts=64), schedule({0: 500}), start="rest", duration=1)
    time = trace["time"]
    turns = 500 * (time - 0.02 * (1 - np.exp(-time / 0.02))) / (2 * np.pi)
    error = (trace["encoder/angle"][:, 2] - 64 * turns + 32) % 64 - 32
    assert -1.03 < error.min() < error.max() < 0.03
    assert set(trace["encoder/angle"].ravel()) == set(range(64))
    assert np.array_equal(trace["encoder/speed"], trace["rotor_speeds"])


@pytest.mark.parametrize("tare", [True, False])
def test_the_load_cell_under_one_rotor(rp1, tare):
    cell = use("sensor/wrench", ideal=True, tare=tare, mount=[0, 0.01, -0.1])
    command = schedule({0: [rp1.speed_for(1)[0], 0, 0, 0]})
    start = {"state": "rest", "height": 1, "attitude": TILTED}
    trace = fly(cell, command, duration=0.6, start=start, fixed=True)
    arm = 0.11 / np.sqrt(2)
    force = [0, 0, 1] + (not tare) * unrotate(TILTED, (0, 0, -G))
    assert trace["wrench/force"][-1] == approx(force, abs=1e-9)
    torque = np.cross([0, -0.01, 0.1], force) - [arm, arm, 0.016]
    assert trace["wrench/torque"][-1] == approx(torque, abs=1e-9)
    assert np.ptp(trace["position"], axis=0).max() == np.ptp(trace["attitude"], axis=0).max() == 0


@pytest.mark.parametrize(("altitude", "pressure"), [(0, 101325), (1000, 89874.6), (5000, 54019.9)])
def test_the_barometer_against_the_standard_atmosphere(altitude, pressure):
    barometer = use("sensor/barometer", ideal=True, elevation=altitude - 100)
    trace = fly(barometer, duration=0, start=high())
    assert trace["barometer/pressure"][0] == approx(pressure, abs=0.1)
    assert trace["barometer/height"][0] == approx(100, abs=1e-8)


def test_the_magnetometer_turns_with_the_body():
    compass = use("sensor/magnetometer", ideal=True, earth=[1e-6, 2e-5, -4e-5])
    trace = fly(compass, duration=0, start=high(attitude=TILTED))
    assert trace["magnetometer/field"][0] == approx(
        unrotate(TILTED, [1e-6, 2e-5, -4e-5]), abs=1e-18
    )


def test_gps_is_late_and_knows_the_length_of_a_degree():
    gps = use("sensor/gps", origin=[45, 179.995, 0], position={"noise": 0})
    trace = fly(gps, duration=1, start={"position": (991, 1000, 5), "velocity": (10, 0, 0)})
    assert trace["gps/position"][-1] == approx([1000, 1000, 5])
    expected = [45 + 1000 / 111_132, 179.995 + 1000 / 78_847 - 360, 5]  # WGS 84's, at 45 degrees
    assert trace["gps/geodetic"][-1] == approx(expected, abs=2e-7)


def test_more_gyro_noise_makes_a_worse_flight():
    def damper(time, signals):
        return [G, *-0.1 * signals["imu/gyro"]]

    def wobble(noise):
        law = use("controller/callback", function=damper, signal="cmd/wrench", reads="imu/gyro")
        return fly(use("sensor/imu", gyro={"noise": noise}), law, duration=1)["body_rates"].std()

    assert wobble(0.2) > 50 * wobble(0.002) > 0


def test_the_load_cell_shows_a_centre_of_mass_that_moves():
    cell = use("sensor/wrench", ideal=True, mount=[0, 0.1, 0])
    changes = [{"time": 0.05, "center_of_mass": [0.05, 0, 0]}]
    torque = fly(cell, fixed=True, start="rest", changes=changes)["wrench/torque"]
    assert torque[[0, -1]] == approx(np.array([[0, 0, 0], [0, 0.05 * G, 0]]))


def test_each_of_the_rangefinders_outputs_is_valid_in_its_own_time():
    finder = use(
        "sensor/rangefinder", ideal=True, range={"average": 0.05}, range_rate={"delay": 0.01}
    )
    trace = fly(finder, start={"height": 4.0195, "velocity": (0, 0, -1)})
    assert trace["rangefinder/valid"].tolist() == [0] * 70 + [1] * 31
    assert trace["rangefinder/range_rate"] == approx([0] * 30 + [-1] * 71)


def test_motion_capture_and_the_battery_monitor():
    sensors = (
        use("sensor/mocap", ideal=True, attitude={"delay": 0.01}),
        use("sensor/battery", until=0.05),
    )
    trace = fly(*sensors, vehicle="whoop", start=high(body_rates=(1, 2, 3)))
    assert trace["mocap/attitude"][-1] == approx(trace["attitude"][-11])
    assert np.array_equal(trace["mocap/position"][::10], trace["position"][::10])
    assert trace["battery/voltage"][:50] == approx(trace["voltage"][:50], abs=0.04)
    assert set(trace["battery/charge"][48:]) == {trace["charge"][48]}
