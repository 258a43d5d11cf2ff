"""The mixer, judged by what the model does with its speeds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import quadc
from quadc.model.performance import performance_of
from quadc.vehicle import bundled_multirotors
from quadc.vehicle.layouts import LAYOUTS
from tests.support import SCALARS, G, random_vehicle, rates_by_name, tensor

LEVER = 0.11 / np.sqrt(2)


def wrench_in_flight(vehicle, speeds):
    model = quadc.Model(vehicle, world=quadc.World(gravity=0))
    rates = rates_by_name(
        model, model.rest().replace(position=(0, 0, 9), rotor_speeds=speeds), speeds
    )
    return np.array([vehicle.mass * rates["velocity"][2], *tensor(vehicle) @ rates["body_rates"]])


@pytest.mark.parametrize("name", bundled_multirotors())
def test_every_bundled_vehicle_hovers_and_turns_about_each_axis(name):
    vehicle = quadc.load_vehicle(name)
    mixer, model, weight = quadc.Mixer(vehicle), quadc.Model(vehicle), vehicle.mass * G
    hover = mixer.mix(weight, (0, 0, 0))
    assert not hover.limited
    assert_allclose(
        model.step(model.hover(), hover.speeds, 0.001, 2000).vector[:13],
        model.hover().vector[:13],
        atol=1e-9,
    )
    for axis in [*np.eye(3), *-np.eye(3)]:
        command = [weight, *tensor(vehicle) @ axis]
        end = model.step(model.hover(), command, 0.001, 200, kind="wrench")
        assert_allclose(end.body_rates / np.linalg.norm(end.body_rates), axis, atol=0.01)
        assert 0.12 < end.body_rates @ axis < 0.32  # rotor inertia adds a kick in yaw


def test_full_thrust_gives_way_to_roll(rp1):
    mix = quadc.Mixer(rp1).mix(48, (0.04, 0, 0))
    assert_allclose([mix.thrust, *mix.torque], [48 - 0.04 / LEVER, 0.04, 0, 0], atol=1e-12)
    assert (mix.limited, mix.given_up) == (True, ("thrust",))


def test_the_hexacopter_keeps_roll_and_gives_up_yaw():
    vehicle = quadc.load_vehicle("hex_s550")
    half = 3 * vehicle.max_thrust
    mix = quadc.Mixer(vehicle).mix(half, (1, 0, 1))
    assert_allclose([mix.thrust, *mix.torque[:2]], [half, 1, 0], atol=1e-12)
    assert 0.1 < mix.torque[2] < 1
    assert mix.given_up == ("yaw",)


def test_the_collective_is_clamped_to_the_sum_of_the_limits(rp1):
    mixer = quadc.Mixer(rp1)
    assert [mixer.mix(thrust).thrust for thrust in (-5, 20, 1e300)] == pytest.approx([0, 20, 48])
    assert [mixer.mix(thrust).limited for thrust in (-5, 20, 48, 49)] == [True, False, False, True]


def test_only_air_mode_raises_the_collective(rp1):
    plain, air = (quadc.Mixer(rp1, air_mode=on).mix(1, (0, 0.3, 0)) for on in (False, True))
    assert_allclose([plain.thrust, plain.torque[1]], [1, LEVER])
    assert_allclose([air.thrust, air.torque[1]], [0.3 / LEVER, 0.3])
    assert (plain.given_up, air.given_up) == (("pitch",), ("thrust",))


def test_an_impossible_tilt_keeps_its_direction(rp1):
    mix = quadc.Mixer(rp1, air_mode=True).mix(10, (30, -10, 0))
    assert_allclose(mix.torque, [18 * LEVER, -6 * LEVER, 0], atol=1e-12)


@pytest.mark.parametrize("air_mode", [False, True])
def test_what_it_reports_is_what_flies(rng, air_mode):
    for _ in range(60):
        vehicle = random_vehicle(rng, int(rng.integers(4, 17)))
        reach = vehicle.mass * G * np.linalg.norm(vehicle.rotors[0].position)
        asked = np.array(
            [
                vehicle.mass * G * rng.uniform(0, 5),
                *rng.normal(size=3) * reach * 10 ** rng.uniform(-3, 0),
            ]
        )
        mix = quadc.Mixer(vehicle, air_mode=air_mode).mix(asked[0], asked[1:])
        achieved = np.array([mix.thrust, *mix.torque])
        assert_allclose(wrench_in_flight(vehicle, mix.speeds), achieved, atol=1e-9)
        for axis, wanted, got in zip(
            ("thrust", "roll", "pitch", "yaw"), asked, achieved, strict=True
        ):
            assert axis in mix.given_up or got == pytest.approx(wanted, abs=1e-9)
        assert air_mode or mix.thrust <= asked[0] + 1e-9 or len(mix.given_up) == 4


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_controls_every_axis(layout):
    vehicle = quadc.load_vehicle("rp1", layout=layout, thrust_curve=(9e-7, 1e-4, -0.02))
    speeds = quadc.Mixer(vehicle).mix(12, (0.1, -0.05, 0.03)).speeds
    assert_allclose(wrench_in_flight(vehicle, speeds), [12, 0.1, -0.05, 0.03], atol=1e-12)


@pytest.mark.parametrize("scalar", SCALARS)
def test_every_number_type(rp1, scalar):
    mix = quadc.Mixer(rp1, scalar).mix(46, (0.5, 0, 0.2))
    assert_allclose(mix.speeds, quadc.Mixer(rp1).mix(46, (0.5, 0, 0.2)).speeds, rtol=0.02)
    assert mix.given_up == ("thrust", "yaw")


@pytest.mark.parametrize(
    ("places", "axes"),
    [
        (
            [((0.1, 0.1), "cw"), ((0.1, -0.1), "cw"), ((-0.1, 0.1), "cw"), ((-0.1, -0.1), "cw")],
            ("yaw",),
        ),
        ([((0.1, 0), "cw"), ((-0.05, 0.1), "ccw"), ((-0.05, -0.1), "cw")], ("yaw",)),
        ([((0, 0), "cw"), ((0, 0), "ccw")], ("roll", "pitch")),
    ],
)
def test_an_axis_that_cannot_be_controlled_is_named(places, axes):
    rotors = [{"position": (*place, 0), "spin": spin} for place, spin in places]
    vehicle = quadc.load_vehicle("rp1", rotors=rotors)
    model = quadc.Model(vehicle)
    assert vehicle.uncontrollable_axes == axes
    with pytest.raises(quadc.InputError, match=f"cannot control {' or '.join(axes)}"):
        quadc.Mixer(vehicle)
    with pytest.raises(quadc.InputError, match="takes no wrench"):
        model.step(model.rest(), [9, 0, 0, 0], 0.001, kind="wrench")
    assert model.step(model.rest(), vehicle.max_speed, 0.001, 200).position[2] > 0


@pytest.mark.parametrize("name", ["whoop", "freestyle_5in"])
def test_roll_is_kept_on_a_half_empty_pack(name):
    vehicle = quadc.load_vehicle(name, rotor_drag=(0, 0))
    model, full, roll = quadc.Model(vehicle), 4 * vehicle.max_thrust, 5 * vehicle.inertia[0]
    state = model.hover().replace(energy_used=vehicle.battery_capacity / 2)
    state = model.step(state, [full, roll, 0, 0], 0.001, 400, kind="wrench")
    assert rates_by_name(model, state, state.rotor_speeds)["body_rates"][0] == pytest.approx(
        5, rel=0.02
    )
    mix = quadc.Mixer(vehicle).mix(0.95 * full, (roll, 0, 0), state=state)
    assert mix.given_up == ("thrust",)
    assert_allclose(mix.speeds, state.rotor_speeds, rtol=0.005)


@pytest.mark.parametrize("roll", [0.3, -0.01])
def test_a_pusher_stays_off(rp1, roll):
    pusher = {"position": (-0.2, 0, 0), "spin": "cw", "axis": (1, 0, 0)}
    vehicle = quadc.load_vehicle(rp1, rotors=[*rp1.rotors, pusher])
    mix = quadc.Mixer(vehicle).mix(G, (roll, 0, 0))
    assert (mix.speeds[4], mix.limited, mix.torque[0]) == (0, False, pytest.approx(roll))
    assert performance_of(vehicle).hover_throttle == pytest.approx(
        performance_of(rp1).hover_throttle
    )


@pytest.mark.parametrize("name", ["rp1", "crazyflie", "octo_x8"])
@pytest.mark.parametrize("torque", [(1e5, 0, 0), (0, -6e4, 0), (0, 0, 1e9)])
def test_float16_saturates_as_float64_does(name, torque):
    vehicle = quadc.load_vehicle(name)
    wide, narrow = (
        quadc.Mixer(vehicle, scalar).mix(vehicle.mass * G, torque).speeds
        for scalar in ("float64", "float16")
    )
    assert_allclose((narrow / vehicle.max_speed) ** 2, (wide / vehicle.max_speed) ** 2, atol=0.01)


def test_what_a_sagged_battery_takes_is_given_up():
    vehicle = quadc.load_vehicle("rp1", battery_sag=0.2, battery_capacity=1000)
    model = quadc.Model(vehicle)
    state = model.hover().replace(energy_used=900)
    mix = quadc.Mixer(vehicle).mix(9.8, state=state)
    lift = model.derivative(state.replace(rotor_speeds=mix.speeds), mix.speeds)[5] + vehicle.gravity
    assert mix.thrust == pytest.approx(lift * vehicle.mass) == pytest.approx(0.82 * 9.8)
    assert mix.given_up == ("thrust",)
