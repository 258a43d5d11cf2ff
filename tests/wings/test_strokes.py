"""The two drives, and the encoder on a joint."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import quadc
from tests.simulation.helpers import fly, schedule, use
from tests.wings.flappers import DENSITY, area_moment, crank, flapper, on_a_stand, stroke

PURDUE = {"resistance": 12.4, "torque_constant": 1.75e-3, "gear_ratio": 10}
PURDUE |= {"inertia": 7.03e-10, "damping": 9.74e-9}
LARGER = {"resistance": 1.0, "torque_constant": 1.2e-3, "gear_ratio": 21}
LARGER |= {"inertia": 1.5e-8, "damping": 1e-7}
DRIVES = {
    "purdue": (PURDUE, 8.0, flapper(length=0.07, chord=0.021, inertia=1.1e-7)),
    "larger": (LARGER, 3.5, flapper(length=0.14, chord=[0.09, 0.07], amplitude=0.65, inertia=5e-7)),
    "backwards": (PURDUE, -5.0, flapper(inertia=6e-7)),
}


def test_a_steady_stroke_is_a_sine():
    trace = on_a_stand(stroke(frequency=31.7, amplitude=0.9))
    phase = 2 * np.pi * 31.7 * trace["time"][:-1]
    assert trace["stroke/angle"][:-1] == pytest.approx(0.9 * np.sin(phase), abs=1e-11)
    assert trace["stroke/rate"][:-1] == pytest.approx(0.9 * 2 * np.pi * 31.7 * np.cos(phase))


def test_the_phase_and_the_angle_stay_continuous_as_the_commands_change():
    frequencies = schedule({0: 20, 0.107: 41, 0.233: 7, 0.4: 99}, signal="stroke/target")
    amplitudes = schedule({0: 1.0, 0.15: 0.4, 0.3: 1.3}, signal="swing")
    trace = on_a_stand(frequencies, amplitudes, stroke(amplitude="swing"), duration=0.5)
    beating, angle = trace["stroke/frequency"][:-1], trace["stroke/angle"][:-1]
    assert np.array_equal(beating, np.minimum(trace["stroke/target"][:-1], 48))

    sine = np.sin(2 * np.pi * 0.001 * (np.cumsum(beating) - beating))
    is_clear = np.abs(sine) > 1e-3
    in_force, sine = angle[is_clear] / sine[is_clear], sine[is_clear]
    assert set(in_force.round(6)) == {1.0, 0.4, 1.3}
    steps = np.flatnonzero(np.abs(np.diff(in_force)) > 1e-6)
    assert len(steps) == 2
    assert (sine[steps] * sine[steps + 1] < 0).all()


def drag_torque_per_rate_squared(wings):
    """Of both wings, at 45 degrees."""
    return DENSITY * 1.9 * area_moment(wings, 3)


@pytest.mark.parametrize("name", DRIVES)
def test_the_electrical_energy_is_the_losses_and_the_wings_work(name):
    motor, voltage, vehicle = DRIVES[name]
    trace = on_a_stand(crank(voltage=voltage, **motor), vehicle=vehicle, duration=3)
    current, speed, rate = (trace[f"stroke/{n}"][:-1] for n in ("current", "speed", "rate"))
    assert trace["stroke/power"][:-1] == pytest.approx(voltage * current)

    work = drag_torque_per_rate_squared(vehicle["wings"]) * np.abs(rate) ** 3
    losses = motor["resistance"] * current**2 + motor["damping"] * speed**2
    kinetic = motor["inertia"] * speed[-1] ** 2 / 2 + vehicle["wings"]["inertia"] * rate[-1] ** 2
    drawn = np.trapezoid(voltage * current, dx=0.001)
    assert np.trapezoid(losses + work, dx=0.001) + kinetic == pytest.approx(drawn, rel=0.003)
    assert work.mean() > 0.1 * (voltage * current).mean()
    assert trace["wings/power"][:-1].mean() == pytest.approx(work.mean(), rel=0.003)
    assert (trace["stroke/load_torque"][:-1] * speed).mean() == pytest.approx(work.mean(), rel=0.01)


@pytest.mark.parametrize("name", DRIVES)
def test_the_crank_follows_lagranges_equation(name):
    motor, voltage, vehicle = DRIVES[name]
    wings, gear, k = vehicle["wings"], motor["gear_ratio"], motor["torque_constant"]
    swing, drag = wings["amplitude"], drag_torque_per_rate_squared(wings)

    def slope(_, state):
        angle, rate = state
        lever = swing * np.cos(angle)
        torque = gear * k * (voltage - k * gear * rate) / motor["resistance"]
        torque -= motor["damping"] * gear**2 * rate + drag * lever**2 * rate * abs(lever * rate)
        torque += 2 * wings["inertia"] * lever * swing * np.sin(angle) * rate**2
        return rate, torque / (motor["inertia"] * gear**2 + 2 * wings["inertia"] * lever**2)

    trace = on_a_stand(crank(voltage=voltage, **motor), vehicle=vehicle, duration=0.6)
    time = trace["time"][:-1]
    angle, _ = solve_ivp(slope, (0, 0.6), (0, 0), t_eval=time, rtol=1e-9, atol=1e-9).y
    assert trace["stroke/crank/angle"][:-1] == pytest.approx(angle, abs=0.002 * abs(angle[-1]))
    assert trace["stroke/angle"] == pytest.approx(swing * np.sin(trace["stroke/crank/angle"]))
    turn = time[-1] - np.interp(abs(angle[-1]) - 2 * np.pi, np.abs(angle), time)
    assert trace["stroke/frequency"][-1] == pytest.approx(1 / turn, rel=0.005)


def test_the_frequency_falls_away_once_the_motor_stops():
    supply = schedule({0: 30, 0.5: 0}, signal="stroke/target")
    trace = on_a_stand(supply, crank(), duration=3)
    assert trace["stroke/voltage"].max() == 12
    assert trace["stroke/frequency"][490] > 40
    assert trace["stroke/frequency"][-1] < 0.5


def test_an_encoder_reads_the_joints_that_it_names_one_step_late():
    encoder = use("sensor/encoder", joint=["stroke", "stroke/crank"], counts=1000)
    trace = on_a_stand(crank(voltage=6), encoder, duration=0.3)
    for column, joint in enumerate(("stroke", "stroke/crank")):
        counts = np.floor(trace[f"{joint}/angle"][:-1] * 1000 / (2 * np.pi)) % 1000
        assert np.array_equal(trace["encoder/angle"][1:, column], counts)
        assert np.array_equal(trace["encoder/speed"][1:, column], trace[f"{joint}/rate"][:-1])


def test_an_encoder_reads_a_multirotors_servo():
    encoder = use("sensor/encoder", joint="servo")
    trace = fly(
        schedule({0: np.pi / 8 + 1e-4}, signal="servo/target"),
        "actuator/servo",
        encoder,
        duration=1,
    )
    assert trace["encoder/angle"][-1].tolist() == [256]
    with pytest.raises(quadc.InputError, match="nothing publishes the signal 'elbow/angle'"):
        fly(use("sensor/encoder", joint="elbow"))
