"""Random vehicles, independent quaternion algebra, and compilers."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

import quadc
from quadc.compiler import ENGINES

ROOT = Path(__file__).parent.parent
SCALARS = tuple(ENGINES)
WIDE_RANGING = tuple(name for name in SCALARS if name not in ("float16", "fixed32"))
G = 9.80665


def skip_or_fail(reason):
    """A user's machine may lack a tool. CI may not."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def require_system_packages(*groups):
    command = ["sh", ROOT / "scripts/system-packages", "--check", *groups]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        skip_or_fail(result.stderr.strip())


def require_tools_for(mcu):
    require_system_packages(*(("rv32", "qemu-rv32") if mcu == "rv32" else ("arm", "qemu")))


def require_compiler(name):
    if not shutil.which(name):
        skip_or_fail(f"{name} is not installed")


@contextmanager
def chromium(*flags):
    """A headless browser, which asks the network for nothing."""
    from playwright.sync_api import sync_playwright

    require_system_packages("chromium")
    quiet = "background-networking", "component-update", "sync", "quic"
    flags = *(f"--disable-{name}" for name in quiet), "--no-first-run", *flags
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell"), args=flags
        )


def slow(*case):
    """Parameters for a case that only `make test-slow` runs."""
    return pytest.param(*case, marks=pytest.mark.slow)


def run(*command, **options):
    """The output of a command that must succeed."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")


def turn(axis, angle):
    """The quaternion of a turn about an axis."""
    return np.array([np.cos(angle / 2), *np.sin(angle / 2) * np.divide(axis, np.linalg.norm(axis))])


def product(a, b):
    return np.array(
        [a[0] * b[0] - a[1:] @ b[1:], *a[0] * b[1:] + b[0] * a[1:] + np.cross(a[1:], b[1:])]
    )


def rotate(q, vector):
    """q v q*, by quaternion products and not by a matrix."""
    return product(product(q, np.array([0, *vector])), q * [1, -1, -1, -1])[1:]


def unrotate(q, vector):
    return rotate(q * np.array([1, -1, -1, -1]), vector)


def tensor(vehicle):
    given = np.array(vehicle.inertia)
    return given if given.ndim == 2 else np.diag(given)


def random_vehicle(rng, rotors=None, **overrides):
    """A lopsided airframe: tilted, unequal rotors, an offset centre of mass and a full inertia."""
    count = rotors or int(rng.integers(1, 17))
    mass, arm = 10 ** rng.uniform(-1.5, 1), rng.uniform(0.05, 0.4)
    cloud = rng.normal(size=(6, 3)) * arm / 3
    bearings = 2 * np.pi * (np.arange(count) + rng.uniform(0.3, 0.7, count)) / count
    keys = {
        "mass": mass,
        "inertia": mass / 6 * ((cloud**2).sum() * np.eye(3) - cloud.T @ cloud),
        "center_of_mass": rng.normal(size=3) * arm / 20,
        "drag_linear": mass * rng.uniform(0, 0.4, 3),
        "drag_quadratic": mass * rng.uniform(0, 0.04, 3),
        "battery_capacity": mass * rng.uniform(50, 5000),
        "battery_sag": rng.uniform(0, 0.5),
        "rotors": [],
    }
    for index, bearing in enumerate(bearings):
        max_thrust, max_speed = mass * G * rng.uniform(3, 5) / count, rng.uniform(600, 4000)
        rotor = {
            "position": arm * np.array([np.cos(bearing), np.sin(bearing), rng.uniform(-0.2, 0.2)]),
            "axis": [*rng.normal(size=2) * 0.1, 1],
            "spin": ("ccw", "cw")[index % 2],
            "max_thrust": max_thrust,
            "thrust_coefficient": max_thrust / max_speed**2,
            "torque_coefficient": rng.uniform(0.01, 0.03),
            "motor_time_constant": rng.uniform(0.01, 0.06),
            "power_coefficient": 20 * max_thrust / max_speed**3,
        }
        keys["rotors"].append(rotor)
    return quadc.load_vehicle("rp1", **keys | overrides)


def random_effects(rng, rotors=None, **overrides):
    """A lopsided airframe with every further effect, on DC motors and a pack."""
    base = random_vehicle(rng, rotors)
    count, mass = len(base.rotors), base.mass
    entries = []
    for rotor, top in zip(base.rotors, base.max_speed, strict=True):
        k_f, k_q = rotor.thrust_coefficient, rotor.thrust_coefficient * rotor.torque_coefficient
        kv, scale = 1.2 * top / 16.8, mass / count / top
        entry = {key: getattr(rotor, key) for key in ("position", "axis", "spin", "max_thrust")}
        entry |= {
            "thrust_curve": (k_f, 0.03 * k_f * top, -0.002 * rotor.max_thrust),
            "torque_curve": (k_q, 0.05 * k_q * top, 0),
            "motor_time_constant": rotor.motor_time_constant,
            "motor_time_constant_down": rng.uniform(0.02, 0.08),
            "motor_kv": kv * 30 / np.pi,
            "motor_resistance": 2 / (kv * k_q * top**2),
            "rotor_inertia": 0.002 * scale * np.trace(tensor(base)) / mass,
            "rotor_drag": rng.uniform(0, 0.6, 2) * scale,
            "flapping": rng.uniform(0, 0.002) * scale,
            "translational_lift": rng.uniform(0, 0.01) * mass / count,
            "rotor_radius": rng.uniform(0.03, 0.06),
        }
        entry["zero_thrust_advance_ratio"] = 40 * np.pi / (top * entry["rotor_radius"])  # 40 m/s
        entries.append(entry)
    keys = {"rotors": entries, "ground_effect": True, "pulse_band": (1000, 2000), "battery_sag": 0}
    keys |= {"rotor_drag_rise": 0.5}
    keys |= {"battery_cells": 4, "battery_resistance": 0.02 / mass, "avionics_power": mass}
    return quadc.load_vehicle(base, **keys | {"command_delay": rng.uniform(0, 0.02)} | overrides)


def held_by(scalar, draw, rng, *rotors, **overrides):
    """A random vehicle that the type can hold. Some turn or draw current beyond fixed32's range."""
    for _ in range(20):
        vehicle = draw(rng, *rotors, **overrides)
        with suppress(quadc.InputError):
            for compensated in (False, True) if scalar == "fixed32" else ():
                quadc.Model(vehicle, scalar, compensated=compensated)
            return vehicle
    raise AssertionError(f"{scalar} holds hardly any vehicle")


def busy_world(contact="impulse"):
    """Everything that a world can hold, close to where `random_state` starts."""
    return quadc.World(
        wind=(2, -1, 0),
        gusts=[quadc.Gust((0, 3, 1), start=0.004, duration=0.05)],
        turbulence=quadc.Turbulence(1.0, 5.0, seed=7),
        boxes=[
            quadc.Box((0.5, 0, 0.1), (1, 2, 0.2), yaw=0.3),
            quadc.Box((-0.6, 0, 3), (0.1, 4, 6)),
        ],
        water=[quadc.Box((0, 1.5, 0), (3, 1, 0.05))],
        contact=contact,
    )


def random_state(rng, model, height=None):
    """A valid state: moving, turning, and any way up."""
    attitude = rng.normal(size=4)
    return model.rest().replace(
        position=(*rng.normal(size=2), rng.uniform(20, 30) if height is None else height),
        velocity=rng.normal(size=3) * 3,
        attitude=attitude / np.linalg.norm(attitude),
        body_rates=rng.normal(size=3) * 3,
        rotor_speeds=model.vehicle.max_speed * rng.uniform(0.2, 0.8, len(model.vehicle.rotors)),
    )


def rates_by_name(model, state, command, **options):
    """`model.derivative`, split into fields."""
    derivative = model.derivative(state, command, **options)
    return {name: derivative[where] for name, where in state._format.fields.items()}


def differences(function, x, relative_step=1e-6):
    """The Jacobian, by central differences."""
    steps = np.diag(relative_step * np.maximum(np.abs(x), 1))
    return np.column_stack([(function(x + h) - function(x - h)) / (2 * h.sum()) for h in steps])
