"""Propellers in moving air, against momentum theory, tables and the balance of energy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq

import quadc
from tests.support import G, product, rates_by_name, rotate, turn, unrotate

approx = pytest.approx
RADIUS, DENSITY, SPEED = 0.0635, 1.225, 1800.0
TIP = SPEED * RADIUS / np.pi  # n D
TILTED = product(turn((0, 0, 1), 2.0), turn((1, 0.4, 0), 0.7))
WIND = np.array([1.0, -2.0, 0.5])
# A made-up propeller, whose curves are not of the model's form.
ADVANCE = np.linspace(0, 0.8, 17)
TABLE = np.column_stack([ADVANCE, 0.14 * np.cos(2 * ADVANCE), 0.08 - 0.11 * ADVANCE**2.5])


def one_rotor(axis=(0, 0, 1), **keys):
    rotors = [{"position": [0, 0, 0], "spin": "ccw", "axis": list(axis)}]
    keys = {"rotor_radius": RADIUS, "zero_thrust_advance_ratio": 0.75} | keys
    return quadc.load_vehicle("rp1", rotors=rotors, max_thrust=30, **keys)


def loads(vehicle, airspeed, speed=SPEED):
    """The body's force and moment, and the electrics, in a wind and at an attitude."""
    model = quadc.Model(vehicle, world=quadc.World(wind=WIND))
    state = model.rest().replace(
        position=(0, 0, 50),
        attitude=TILTED,
        velocity=rotate(TILTED, airspeed) + WIND,
        rotor_speeds=[speed],
    )
    rates = rates_by_name(model, state, [speed])
    force = vehicle.mass * unrotate(TILTED, rates["velocity"] + (0, 0, G))
    return force, vehicle.inertia * rates["body_rates"], model.electrics(state), rates


@pytest.mark.parametrize("axis", [(0, 0, 1), (0.6, 0, 0.8)])
def test_a_table_comes_back_as_thrust_torque_and_power(axis):
    keys = dict.fromkeys(("thrust_coefficient", "torque_coefficient", "zero_thrust_advance_ratio"))
    motor = {"motor_kv": 2000, "motor_resistance": 0, "nominal_voltage": 16, "power_coefficient": 0}
    vehicle = one_rotor(axis, propeller_table=TABLE.tolist(), **keys, **motor)
    thrust_unit = DENSITY * (TIP * 2 * RADIUS) ** 2
    for advance, thrust, power in TABLE:
        force, moment, electrics, _ = loads(vehicle, np.multiply(axis, advance * TIP))
        assert force / thrust_unit == approx(np.multiply(axis, thrust), abs=0.003)
        assert -moment * SPEED / (thrust_unit * TIP) == approx(np.multiply(axis, power), abs=0.002)
        assert electrics.power == approx(-moment @ axis * SPEED)


def test_keys_that_the_file_gives_overrule_its_table():
    vehicle = one_rotor(propeller_table=TABLE.tolist(), thrust_bend=0.1)
    (rotor,) = vehicle.rotors
    assert (rotor.thrust_bend, rotor.zero_thrust_advance_ratio) == (0.1, 0.75)
    assert rotor.thrust_coefficient == quadc.load_vehicle("rp1").thrust_coefficient
    assert rotor.zero_thrust_torque == approx((0.08 - 0.11 * (np.pi / 4) ** 2.5) / 0.08, abs=0.03)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE[:3], "4 to 1,000 rows"),
        (TABLE[:, :2], r"rows of \[J, C_T, C_P\]"),
        (TABLE[[0] * 5], "at 4 advance ratios"),
        (TABLE[:, [1, 0, 2]][:-1] * (1, 1, -1), "propeller_table"),
        (TABLE * (1, -1, 1), "propeller_table"),
        (TABLE * (1, 1, 0), "C_P that falls"),
        (TABLE * (1000, 1, 1), "each J from 0 to 10"),
        (np.vstack([TABLE, TABLE * (1, 3, 1)]), "of one propeller"),
    ],
)
def test_a_table_of_no_propeller_is_refused(table, message):
    with pytest.raises(quadc.InputError, match=message):
        one_rotor(propeller_table=table.tolist())


@pytest.mark.parametrize("axial", [0.0, 3.0, 8.0])
@pytest.mark.parametrize("edgewise", [3.0, 10.0, 25.0])
def test_edgewise_flow_takes_the_induced_velocity_that_glauert_says(axial, edgewise):
    vehicle = one_rotor(thrust_bend=0)
    static = vehicle.thrust_coefficient * SPEED**2
    hover = np.sqrt(static / (2 * DENSITY * np.pi * RADIUS**2))

    def induced(across):
        return brentq(lambda v: v * np.hypot(across, axial + v) - hover**2, 0, hover + 1)

    thrust = loads(vehicle, (0.6 * edgewise, -0.8 * edgewise, axial))[0][2]
    relief = axial - (1 - thrust / static) * 0.75 * TIP
    assert relief == approx(induced(0) - induced(edgewise), abs=0.08 * hover)
    assert relief > 0


def test_still_air_changes_nothing_and_a_stopped_rotor_feels_no_air():
    with_it, without = one_rotor(), one_rotor(zero_thrust_advance_ratio=None)
    assert_allclose(loads(with_it, (0, 0, 0))[:2], loads(without, (0, 0, 0))[:2], atol=1e-12)
    assert_allclose(loads(with_it, (20, 5, -30), speed=0)[:2], 0, atol=1e-12)


def test_no_airspeed_makes_a_propeller_give_more_work_than_it_takes():
    vehicle = one_rotor(thrust_coefficient=1.2e-6, torque_coefficient=0.012)
    for climb in np.linspace(0, 60, 61):
        force, moment, *_ = loads(vehicle, (0, 0, climb))
        assert force[2] * climb < -moment[2] * SPEED


def test_rotor_drag_rises_with_the_advance():
    vehicle = one_rotor(rotor_drag=(4e-5, 0), rotor_drag_rise=0.7)
    force = loads(vehicle, (1e-3, 0, 0.5 * 0.75 * TIP))[0]
    assert force[0] == approx(-4e-5 * SPEED * 1e-3 * 1.35)


def test_a_pack_feels_the_lighter_load():
    pack = {"battery_cells": 4, "battery_mah": 1000, "battery_resistance": 0.1}
    vehicle = one_rotor(power_coefficient=1e-8, **pack)
    _, _, electrics, rates = loads(vehicle, (0, 0, 0.75 * TIP))
    assert electrics.power == approx(0.28 * 1e-8 * SPEED**3)
    assert electrics.voltage == approx(16.8 - 0.1 * electrics.current)
    assert rates["energy_used"] == approx(16.8 * electrics.current)


@pytest.mark.parametrize("scalar", ["float32", "fixed32", "posit16", "float16", "bfloat16"])
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
def test_every_type_holds_it_at_any_speed(scalar, share):
    vehicle = quadc.load_vehicle("rp1", zero_thrust_advance_ratio=0.7)
    found = []
    for model in (quadc.Model(vehicle), quadc.Model(vehicle, scalar)):
        speeds = share * vehicle.max_speed
        state = model.hover((0, 0, 9)).replace(velocity=(30, -10, 12), rotor_speeds=speeds)
        found.append(model.derivative(state, speeds)[3:6])
    assert found[1] == approx(found[0], abs=0.5 if "16" in scalar else 1e-3)
