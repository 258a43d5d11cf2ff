"""The exported flight stack, built as a user would."""

import subprocess
from pathlib import Path

import pytest

import quadc
from quadc.cli import main
from tests.support import require_compiler, run, slow

STRICT = ("-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror")
PROGRAM = Path(__file__).with_name("use_stack.c")


def export(folder, scalar="float32"):
    words = ["rp1", "--full", "--scalar", scalar, "--scenario", "mission", "--out", str(folder)]
    assert main(["export", *words]) == 0


@pytest.mark.parametrize(
    ("compiler", "level", "scalar"),
    [slow("gcc", "-O2", "float32"), ("gcc", "-O0", "float64"), slow("clang", "-O2", "float32")],
)
def test_it_flies_the_exported_model_along_the_missions_path(tmp_path, compiler, level, scalar):
    require_compiler(compiler)
    export(tmp_path, scalar)
    sources = ("quadc.c", "quadc_stack.c", PROGRAM)
    run(
        compiler, level, "-march=native", *STRICT, "-I.", *sources, "-lm", "-o", "fly", cwd=tmp_path
    )
    refusal, end = run(tmp_path / "fly").splitlines()
    assert refusal == "it is in flight"
    assert list(map(float, end.split())) == pytest.approx([0, 0, 1.5], abs=0.005)


@pytest.mark.parametrize(("compiler", "scalar"), [slow("gcc", "float32"), ("clang", "float64")])
def test_settings_change_in_c_with_pythons_bits(tmp_path, compiler, scalar, rp1):
    require_compiler(compiler)
    assert main(["export", "rp1", "--scalar", scalar, "--out", str(tmp_path)]) == 0
    sources = ("quadc_stack.c", "quadc_stack_tuning.c", PROGRAM.with_name("use_tuning.c"))
    run(compiler, "-O2", *STRICT, "-I.", *sources, "-lm", "-o", "tune", cwd=tmp_path)
    refused, *throttles = run(tmp_path / "tune").splitlines()
    assert refused == "max_tilt"

    stack, state, expected = (
        quadc.FlightStack(rp1, scalar, in_flight=True),
        quadc.Model(rp1).hover(),
        [],
    )
    stack.request("offboard")
    for tick in range(40):
        if tick == 20:
            stack.change(mass=1.3, rate_p=(50, 50, 9))
        expected += list(
            stack.update(imu=(0, 0, 0, 0, 0, 9), state=state, setpoint=[1, 0, 1, *[0] * 7])
        )
    assert list(map(float.fromhex, throttles)) == expected


def test_the_self_test_notices_a_changed_rounding(tmp_path):
    export(tmp_path)
    source = tmp_path / "quadc_stack.c"
    grouped = "return a.x * b.x + a.y * b.y + a.z * b.z;"
    assert grouped in source.read_text()
    source.write_text(
        source.read_text().replace(grouped, "return a.x * b.x + (a.y * b.y + a.z * b.z);")
    )
    run("cc", "-I.", "quadc.c", source, PROGRAM, "-lm", "-o", "fly", cwd=tmp_path)
    assert subprocess.run(tmp_path / "fly").returncode == 1


def test_a_vehicle_with_no_mixer_gets_the_model_alone(tmp_path, capsys):
    keys = "mass: 1\ninertia: [1, 1, 1]\nthrust_coefficient: 1e-6\ntorque_coefficient: 0.01\n"
    keys += "max_thrust: 30\nmotor_time_constant: 0.02\nrotors: [{position: [0, 0, 0], spin: cw}]"
    (tmp_path / "one.yaml").write_text(keys)
    assert main(["export", str(tmp_path / "one.yaml"), "--out", str(tmp_path / "out")]) == 0
    assert "no flight stack" in capsys.readouterr().out
    assert (tmp_path / "out/quadc.c").exists()
    assert not list(tmp_path.glob("out/quadc_stack.*"))
