"""The estimator recovers from its own errors, and stays stable."""

import numpy as np
import pytest

import quadc
from tests.control.flights import OUTDOORS, attitude_error, distance, fault, news, setpoints, stack
from tests.simulation.helpers import fly, use
from tests.support import G


@pytest.mark.parametrize(("vehicle", "knock"), [("rp1", 10), ("freestyle_5in", 12)])
def test_gps_is_believed_after_the_accelerometer_clips(vehicle, knock):
    force = [100 * knock * quadc.load_vehicle(vehicle).mass, 0, 0]
    push = use("force/schedule", at={6: {"force": force}, 6.01: 0})
    imu = use("sensor/imu", accel={"limits": 157})
    trace = fly(
        imu, *OUTDOORS[1:], push, stack(), vehicle=vehicle, start={"height": 30}, duration=20
    )
    assert not news(trace)
    assert distance(trace)[-1] < 0.5
    assert attitude_error(trace).max() < 6


@pytest.mark.parametrize("ticks", [75, 46, 28])
def test_at_rest_it_finds_the_level_after_a_roll_that_clips_the_gyro(ticks):
    alone, still = quadc.FlightStack(quadc.load_vehicle("whoop")), ((0, 0, 0), (0, 0, G))
    rolling = ((np.radians(2000), 0, 0), (0, 0, 0))  # a whole turn would take 90 ticks
    for reading in [still] * 300 + [rolling] * ticks + [still] * 1500:
        alone.update(imu=reading)
    alone.request("arm")
    alone.update(imu=still)
    assert alone.state == "armed"
    assert np.degrees(2 * np.linalg.norm(alone.estimate["attitude"][1:3])) < 1


@pytest.mark.parametrize("output", ["gyro", "accel"])
def test_in_flight_it_recovers_from_a_burst_of_wrong_samples(output):
    burst = fault(
        8,
        "imu",
        "offset",
        output=output,
        value={"gyro": [7, 0, 0], "accel": 60}[output],
        duration=0.1,
    )
    trace = fly(*OUTDOORS, stack(), start={"height": 30}, faults=[burst], duration=25)
    assert not news(trace)
    assert distance(trace).max() < 10
    assert (attitude_error(trace)[-1] < 3, distance(trace)[-1] < 0.5) == (True, True)


@pytest.mark.parametrize("degrees", [180, 90, -60])
def test_a_compass_that_is_wrong_from_the_start_is_overruled(degrees):
    east, north = 2.2e-5 * np.sin(np.radians(degrees)), 2.2e-5 * np.cos(np.radians(degrees))
    compass = use("sensor/magnetometer", earth=[east, north, -4.2e-5])
    mission = stack("arm", {"take_off": 5}, {"waypoints": [[0, 0, 5], [9, 0, 5]]}, declination=0)
    trace = fly(*OUTDOORS[:2], compass, "sensor/gps", mission, start="rest", duration=14)
    assert news(trace, "health", "failsafe") == ["distrusts magnetometer"]
    assert (distance(trace).max() < 3, attitude_error(trace)[-1] < 10) == (True, True)


@pytest.mark.parametrize("dip", [0, 85, -80])
@pytest.mark.parametrize(("period", "radius"), [(3.5, 1.5), (7, 5)])
def test_a_long_turn_is_stable_where_the_field_is_steep(dip, period, radius):
    time = np.arange(0, 120, 0.1)
    rate = 2 * np.pi / period * np.minimum(time / 10, 1)
    angle = np.cumsum(rate) * 0.1
    turn = radius * np.exp(1j * angle)
    parts = [turn - radius, 1j * rate * turn, -(rate**2) * turn]
    rows = np.column_stack([*(x for z in parts for x in (z.real, z.imag, 0 * time)), angle])
    rows[:, 2] = 30
    field = [0, 5e-5 * np.cos(np.radians(dip)), -5e-5 * np.sin(np.radians(dip))]
    trace = fly(
        *(use("sensor/imu", gyro={"bias": 0.003}), use("sensor/magnetometer", earth=field)),
        *("sensor/barometer", "sensor/gps", use("recorder/signals", rate=10), stack("offboard")),
        setpoints(dict(zip(time.round(1).tolist(), rows.tolist(), strict=True)), rate=10),
        start={"height": 30},
        duration=119,
        dt=0.002,
    )
    assert news(trace, "stack", "health", "failsafe") == ["offboard"]
    assert attitude_error(trace)[800:].max() < 2
    assert distance(trace)[800:].max() < 0.5
