"""An imported vehicle has the mass and the forces that its simulator would give it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import quadc
from tests.importing.descriptions import (
    BULLET,
    FRAME,
    HUBS,
    MOTORS,
    QUAD,
    imported,
    joint,
    link,
    model,
    motor,
    tags,
    urdf_joint,
    urdf_link,
    write,
)
from tests.support import G, rates_by_name, tensor


def test_the_links_are_combined():
    vehicle, _ = imported(QUAD)
    height = 0.2 * 0.06 / 1.2
    across = 4 * 2e-5 + 0.2 * (0.2**2 + (0.06 - height) ** 2) + height**2
    assert vehicle.mass == 1.2
    assert_allclose(vehicle.center_of_mass, [0, 0, height])
    assert_allclose(vehicle.inertia, [0.01 + across, 0.02 + across, 0.025 + 4 * 4e-5 + 0.2 * 0.08])


@pytest.mark.parametrize("form", ["sdf", "urdf"])
def test_a_chain_of_turned_links_against_mujoco(form, rng):
    mujoco = pytest.importorskip("mujoco")
    sdf, urdf, parent = FRAME + MOTORS, urdf_link("base", 1, (0.01, 0.02, 0.025)), "base"
    for i, (x, y, _) in enumerate(HUBS):
        urdf += urdf_link(f"rotor{i}", 0.05, (2e-5, 2e-5, 4e-5))
        urdf += urdf_joint(f"rotor{i}", f'xyz="{x} {y} 0.06"', "continuous")
    for name in "abc":
        xyz, rpy, center, axes = (" ".join(map(str, rng.normal(size=3) * s)) for s in (0.05, 1) * 2)
        pose, moments = f'<pose relative_to="{parent}">{xyz} {rpy}</pose>', (1e-3, 2e-3, 2.5e-3)
        sdf += link(name, 0.1, moments, pose, tags(pose=f"{center} {axes}"))
        sdf += joint(name, parent=parent)
        urdf += urdf_link(name, 0.1, moments, f'xyz="{center}" rpy="{axes}"')
        urdf += urdf_joint(name, f'xyz="{xyz}" rpy="{rpy}"', parent=parent)
        parent = name
    robot = f'<robot name="r">{urdf}{tags(gazebo=MOTORS)}</robot>'
    vehicle, _ = imported(model(sdf) if form == "sdf" else robot)

    free = '<link name="world"/>' + urdf_joint("base", kind="floating", parent="world")
    options = '<mujoco><compiler fusestatic="false"/></mujoco>'
    theirs = mujoco.MjModel.from_xml_string(f'<robot name="r">{options}{free}{urdf}</robot>')
    mujoco.mj_forward(theirs, data := mujoco.MjData(theirs))
    xx, yy, zz, xy, xz, yz, *_, mass = data.crb[1]
    assert vehicle.mass == pytest.approx(mass)
    assert_allclose(vehicle.center_of_mass, data.subtree_com[1], atol=1e-8)
    assert_allclose(tensor(vehicle), [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]], atol=1e-8)


def test_products_of_inertia_keep_their_sign():
    extra = link("a", 0, (0.01, 0.01, 0.01, 0.001, -0.002, 0.003)) + joint("a")
    inertia = tensor(imported(model(FRAME + MOTORS + extra))[0])
    assert inertia[np.triu_indices(3, 1)].tolist() == [0.001, -0.002, 0.003]


def test_an_impossible_inertia_is_lowered_to_a_flat_bodys():
    (xx, yy, _), (vehicle, notes) = imported(QUAD)[0].inertia, imported(QUAD.replace("0.025", "1"))
    assert_allclose(vehicle.inertia, [xx, yy, xx + yy])
    assert notes.startswith("Warning: no body has the principal moments")


# Each is at (1, 2, 3), and turned left by a right angle.
@pytest.mark.parametrize(
    "frame",
    [
        '<frame name="f"><pose>1 2 3 0 0 1.5707963268</pose></frame>',
        '<frame name="f"><pose degrees="true">1 2 3 0 0 90</pose></frame>',
        '<frame name="f"><pose rotation_format="quat_xyzw">1 2 3 0 0 0.7 0.7</pose></frame>',
        '<frame name="f" attached_to="rotor2"><pose degrees="1">.8 1.8 2.94 0 0 90</pose></frame>',
        '<frame name="f"><pose relative_to="rotor2_joint" degrees="1">'
        ".8 1.8 2.94 0 0 90</pose></frame>",
        '<frame name="f" attached_to="m::g"/><model name="m"><pose degrees="1">1 0 3 0 0 90</pose>'
        '<frame name="g"><pose relative_to="__model__">2 0 0 0 0 0</pose></frame></model>',
        '<frame name="f" attached_to="m::__model__"/><model name="m" placement_frame="g">'
        "<pose>1 4 3 0 0 0</pose>"
        '<frame name="g"><pose degrees="1">2 0 0 0 0 -90</pose></frame></model>',
    ],
    ids=range(7),
)
def test_poses(frame):
    load = link("a", 1.2, pose='<pose relative_to="f">1 0 0 0 0 0</pose>') + joint("a")
    vehicle, _ = imported(model(FRAME + MOTORS + load + frame))
    assert_allclose(vehicle.center_of_mass, [0.5, 1.5, 1.505], atol=1e-8)


@pytest.mark.parametrize(
    ("merge", "pose", "x"), [("true", None, 0.3), ("false", None, 0.3), ("true", "1 0 0 0 0 0", 1)]
)
def test_an_include_is_placed_by_its_pose_or_else_by_its_models(merge, pose, x):
    write("load.sdf", model(tags(pose="0.3 0 0 0 0 0") + link("a", 1.2)))
    include = f'<include merge="{merge}">{tags(uri="model://load", name="n", pose=pose)}</include>'
    vehicle, _ = imported(model(FRAME + MOTORS + include + joint("a" if merge == "true" else "n")))
    assert vehicle.center_of_mass[0] == pytest.approx(x / 2)


@pytest.mark.parametrize(
    ("version", "axis", "cosine"),
    [
        ("1.9", "<xyz>0 0 1</xyz>", 1),
        ("1.9", "<xyz>0 0 -2</xyz>", 1),
        ("1.9", '<xyz expressed_in="__model__">0.6 0 0.8</xyz>', 1),
        ("1.9", '<xyz expressed_in="__model__">0 0 1</xyz>', 0.8),
        ("1.5", "<xyz>0.6 0 0.8</xyz><use_parent_model_frame>1</use_parent_model_frame>", 1),
        ("1.4", "<xyz>0.6 0 0.8</xyz>", 1),
    ],
)
def test_a_tilted_rotor(version, axis, cosine):
    frame = FRAME.replace("0.06 0 0 0", f"0.06 0 {np.arcsin(0.6)} 0", 1)
    frame = frame.replace("</child>", f"</child><axis>{axis}</axis>", 1)
    vehicle, notes = imported(model(frame + MOTORS, version=version))
    assert_allclose(vehicle.rotors[0].axis, [0.6, 0, 0.8] if cosine == 1 else [0, 0, 1])
    assert vehicle.rotors[0].spin == "ccw"
    assert_allclose([r.max_thrust for r in vehicle.rotors], [8.1 * cosine, 8.1, 8.1, 8.1])
    assert ("37 degrees off" in notes) == (cosine < 1)


def test_rotors_are_in_the_order_of_their_numbers():
    motors = motor(0, motorNumber=10) + motor(1, motorNumber=None, actuator_number=3)
    vehicle, notes = imported(model(FRAME + motors + motor(2) + motor(3, motorNumber=0)))
    assert [(*rotor.position[:2], rotor.spin) for rotor in vehicle.rotors] == HUBS[::-1]
    assert "[0, 2, 3, 10]" in notes


def wrench_on(vehicle, speeds, velocity):
    """Of a level vehicle that does not turn, about its centre of mass."""
    flown = quadc.Model(vehicle)
    state = flown.hover().replace(rotor_speeds=speeds, velocity=velocity)
    rates = rates_by_name(flown, state, speeds)
    return vehicle.mass * (rates["velocity"] + [0, 0, G]), tensor(vehicle) @ rates["body_rates"]


def test_gazebos_forces():
    vehicle, _ = imported(QUAD)
    speeds, velocity = np.array([400.0, 500, 600, 750]), np.array([3.0, -2, 1])
    forces = [[*(-w * 2e-4 * velocity[:2]), 1e-5 * w**2] for w in speeds]
    torque = np.cross([(x, y, 0.05) for x, y, _ in HUBS], forces).sum(0)
    torque[2] -= 0.02 * 1e-5 * speeds**2 @ [1, 1, -1, -1]
    assert_allclose(wrench_on(vehicle, speeds, velocity), [np.sum(forces, 0), torque], atol=1e-9)
    assert_allclose(vehicle.max_speed, 900)
    assert (vehicle.motor_time_constant, vehicle.motor_time_constant_down) == (0.02, 0.04)
    assert vehicle.rotor_inertia == 8e-6


@pytest.mark.parametrize(("name", "sign"), [("plus", 1), ("racer", -1)])
def test_gym_pybullet_drones_forces(name, sign):
    vehicle, notes = imported(BULLET.replace("plus", name), "a.urdf")
    rpm, velocity = np.array([5000.0, 6000, 7000, 8500]), np.array([3.0, -2, 1])
    speeds, thrusts = rpm * 2 * np.pi / 60, 4e-8 * rpm**2
    force, _ = wrench_on(vehicle, speeds, velocity)
    drag = np.array([1e-5, 1e-5, 2e-5]) * speeds.sum() * velocity
    assert_allclose(force, [0, 0, thrusts.sum()] - drag, rtol=1e-6)
    _, torque = wrench_on(vehicle, speeds, np.zeros(3))
    yaw = sign * 1e-9 * rpm**2 @ [-1, 1, -1, 1]
    assert_allclose(torque, [thrusts @ [0, 0.1, 0, -0.1], thrusts @ [-0.1, 0, 0.1, 0], yaw], 1e-6)
    assert 4 * vehicle.max_thrust == pytest.approx(3 * 0.5 * 9.8)
    assert "dw_coeff_1" in notes
