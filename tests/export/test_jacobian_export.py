"""The differentiated tape against dual numbers and central differences; and the exported LQR."""

import ctypes
from pathlib import Path

import numpy as np
import pytest
import yaml

import quadc
from quadc.cli import main
from quadc.export import export_sources, jacobian_sources
from quadc.files.output import write_files
from tests.support import (
    differences,
    random_effects,
    random_state,
    random_vehicle,
    require_compiler,
    require_system_packages,
    run,
    slow,
)

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wdouble-promotion", "-Werror"]
WIND = (1.0, -2.0, 0.5)


def pointer(array):
    return ctypes.c_void_p(array.ctypes.data)


def built(vehicle, folder, scalar="float64", compiler="cc", flags=("-O0",)):
    """The library, and a function of (state and command, dt) that gives the value and [A B]."""
    model = quadc.Model(vehicle, scalar)
    write_files(folder, export_sources(vehicle, scalar) | jacobian_sources(model))
    sources = [*folder.glob("*.c"), Path(__file__).with_name("use_jacobians.c")]
    run(
        compiler,
        *STRICT,
        *flags,
        "-shared",
        "-fPIC",
        "-I",
        folder,
        *sources,
        "-o",
        folder / "j.so",
        "-lm",
    )
    library, size = ctypes.CDLL(str(folder / "j.so")), len(model.state_names)

    def linearize(x, dt):
        wind, x = np.array(WIND, scalar), np.array(x, scalar)
        value, jacobian = np.zeros(size, scalar), np.zeros((size, len(x)), scalar)
        given = *map(pointer, (wind, x, x[size:])), ctypes.c_double(dt or 0)
        assert library.linearize(*given, pointer(value), pointer(jacobian)) == 1
        return value, jacobian

    return library, linearize


@pytest.mark.parametrize(
    ("make", "rotors"),
    [(random_vehicle, 1), (random_vehicle, 7), (random_effects, 4), slow(random_effects, 9)],
)
def test_they_agree_with_linearize_and_with_differences(rng, tmp_path, make, rotors):
    vehicle = make(rng, rotors)
    _, linearize = built(vehicle, tmp_path)
    model = quadc.Model(vehicle, world=quadc.World(wind=WIND))
    for height, dt in [(0.5, None), (0.5, 0.005), (20, 0.01), (0, 0.001)] * 5:
        state = random_state(rng, model, height).replace(energy_used=vehicle.battery_capacity / 4)
        command = vehicle.max_speed * rng.uniform(-0.2, 1.2, rotors)
        x = np.append(state.vector, command)
        value, found = linearize(x, dt)
        a, b, expected = model.linearize(state.vector, command, dt, with_value=True)
        assert value.tolist() == expected.tolist()
        np.testing.assert_allclose(found, np.hstack([a, b]), rtol=1e-12, atol=1e-12)
        if height:
            numerical = differences(lambda z, dt=dt: linearize(z, dt)[0], x)
            np.testing.assert_allclose(found, numerical, rtol=1e-5, atol=1e-8 * np.abs(value).max())


@pytest.mark.slow
@pytest.mark.parametrize("scalar", ["float32", "float64"])
def test_no_compiler_or_flag_changes_a_bit(rng, tmp_path, scalar):
    require_compiler("clang")
    vehicle = quadc.load_vehicle("rp1", drag_linear=0.2)
    model = quadc.Model(vehicle, scalar, world=quadc.World(wind=WIND))
    state, command = random_state(rng, model), vehicle.hover_speed
    builds = [
        ("cc", ["-O0"]),
        ("cc", ["-O3", "-march=native"]),
        ("clang", ["-O2", "-march=native"]),
    ]
    (value, jacobian), *others = (
        built(vehicle, tmp_path / str(index), scalar, *how)[1]([*state.vector, *command], 0.002)
        for index, how in enumerate(builds)
    )
    assert value.tolist() == model.step(state, command, 0.002).vector.tolist()
    assert jacobian == pytest.approx(np.hstack(model.linearize(state, command, 0.002)), abs=1e-6)
    assert all(other.tolist() == jacobian.tolist() for _, other in others)


@pytest.mark.parametrize("drag", [0, 0.1])
def test_an_effect_that_was_not_exported_is_refused(tmp_path, drag):
    library, _ = built(quadc.load_vehicle("rp1", drag_linear=drag), tmp_path)
    assert library.linearizes_with_drag() == (drag > 0)


def test_the_exported_lqr_commands_what_the_simulated_one_does(tmp_path):
    lqr = {"use": "controller/lqr", "position": [1, 2, 3], "yaw": 1, "weights": {"position": 9}}
    scenario = tmp_path / "s.yaml"
    scenario.write_text(yaml.safe_dump({"start": "hover", "duration": 1, "components": [lqr]}))
    options = ["--scalar", "float64", "--scenario", str(scenario), "--out", str(tmp_path)]
    assert main(["export", "rp1", *options]) == 0
    run(
        "cc", *STRICT, "-O2", "-shared", "-fPIC", "quadc_lqr.c", "-o", "lqr.so", "-lm", cwd=tmp_path
    )
    command_for = ctypes.CDLL(str(tmp_path / "lqr.so")).quadc_lqr_command

    trace = quadc.Simulation(scenario).run()
    fields = "position", "velocity", "attitude", "body_rates", "rotor_speeds"
    goal, command = np.array([1.0, 2, 3]), np.zeros(4)
    for row in range(0, 1000, 50):
        state = np.concatenate([*(trace[name][row] for name in fields), [0]])
        command_for(pointer(state), pointer(goal), ctypes.c_double(1), pointer(command))
        assert command.tolist() == trace["cmd/rotor_speeds"][row].tolist()


def test_both_build_for_a_cortex_m4f_with_nothing_from_outside(tmp_path):
    require_system_packages("arm")
    assert main(["export", "rp1", "--lqr", "--out", str(tmp_path)]) == 0
    cpu = [
        "-mcpu=cortex-m4",
        "-mthumb",
        "-mfpu=fpv4-sp-d16",
        "-mfloat-abi=hard",
        "-O2",
        "-fno-math-errno",
    ]
    for name in ("quadc_lqr", "quadc_jacobians"):
        run("arm-none-eabi-gcc", *STRICT, *cpu, "-c", f"{name}.c", cwd=tmp_path)
        assert run("arm-none-eabi-nm", "--undefined-only", f"{name}.o", cwd=tmp_path) == ""
