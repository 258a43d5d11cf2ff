"""The model against MuJoCo and against CasADi's separately written equations."""

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose

import quadc
from benchmarks.peers import mujoco_twin, yardstick
from tests.support import random_state, random_vehicle

DT = 2e-5  # MuJoCo's RK4 is only second order in the attitude


def fly_in_mujoco(vehicle, start, commands):
    """The actuator's activation is the rotor's speed, and its gain makes the force k_f w^2."""
    twin = mujoco_twin.build(vehicle, DT, "RK4", gain="user")
    data = mujoco.MjData(twin)
    data.qpos[:] = [*start.position, *start.attitude]
    data.qvel[:] = [*start.velocity, *start.body_rates]
    data.act[:] = start.rotor_speeds
    mujoco.set_mjcb_act_gain(lambda _, now, i: vehicle.rotors[i].thrust_coefficient * now.act[i])
    try:
        for command in commands:
            data.ctrl[:] = command
            mujoco.mj_step(twin, data)
    finally:
        mujoco.set_mjcb_act_gain(None)
    return np.concatenate([data.qpos[:3], data.qvel[:3], data.qpos[3:], data.qvel[3:], data.act])


@pytest.mark.parametrize("rotors", [None, 3, 7], ids=["rp1", "random_3", "random_7"])
def test_mujoco_flies_the_same_flight(rp1, rng, rotors):
    no_extras = {"drag_linear": 0, "drag_quadratic": 0, "battery_sag": 0}
    vehicle = random_vehicle(rng, rotors, **no_extras) if rotors else rp1
    model = quadc.Model(vehicle)
    start = random_state(rng, model)
    levels = rng.uniform(0.4, 0.55, (6, len(vehicle.rotors))) * vehicle.max_speed
    commands = np.repeat(levels, 2500, axis=0)

    end = model.rollout(start, commands, DT).final_state
    assert abs(end.body_rates - start.body_rates).max() > 1, "the rotors must really turn it"
    assert_allclose(end.vector[:-1], fly_in_mujoco(vehicle, start, commands), rtol=1e-7, atol=2e-6)


@pytest.mark.parametrize("drag", [[0.1, 0.15, 0.2], [0.1, 0.1, 0.2], [0.3, 0.3, 0], [0.2, 0, 0.1]])
@pytest.mark.parametrize("lags", [[0.02] * 4, [0.02, 0.001, 0.05, 0.02]])
def test_casadi_flies_the_same_flight_with_drag(rng, drag, lags):
    """CasADi takes the motors through all four stages, and turns all of the drag."""
    rotors = quadc.load_vehicle("rp1").rotors
    own = [
        {"position": rotor.position, "spin": rotor.spin, "motor_time_constant": lag}
        for rotor, lag in zip(rotors, lags, strict=True)
    ]
    vehicle = quadc.load_vehicle("rp1", mass=1.3, drag_linear=drag, rotors=own)
    model, step = quadc.Model(vehicle), yardstick.step_function(vehicle, 0.001)
    state = random_state(rng, model)
    theirs = state.vector[:-1]
    for command in rng.uniform(1000, 2500, (500, 4)):
        state, theirs = model.step(state, command, 0.001), step(theirs, command)
    assert_allclose(state.vector[:-1], theirs.full().ravel(), rtol=1e-11, atol=1e-11)
