"""The export, compiled and run."""

import platform
import subprocess
from pathlib import Path

import numpy as np
import pytest

import quadc
from quadc.cli import main
from quadc.export import export_sources
from quadc.files.output import write_files
from tests.support import (
    ROOT,
    busy_world,
    random_effects,
    random_vehicle,
    require_compiler,
    run,
    slow,
)

STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion -Wfloat-equal -Wundef"
STRICT = [*STRICT.split(), "-Wcast-qual", "-Wmissing-prototypes", "-Werror"]
NATIVE = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"


def build(folder, *flags, compiler="cc", program="use_export.c"):
    require_compiler(compiler)
    sources = [folder / "quadc.c", Path(__file__).with_name(program)]
    run(compiler, *flags, "-I", folder, *sources, "-o", folder / "program", "-lm")
    return folder / "program"


def results(program):
    return dict(line.split(" ", 1) for line in run(program, encoding="utf-8").splitlines())


def numbers(line):
    return [float.fromhex(word) for word in line.split()]


def in_python(model):
    command = 1000 + 64 * np.arange(len(model.vehicle.rotors))
    end = model.step(model.hover((0, 0, 50)), command, 0.002, steps=300)
    return end.vector.tolist(), model.derivative(end, command).tolist()


def changed(vehicle, scalar):
    other = quadc.load_vehicle(vehicle, mass=0.7 * vehicle.mass, drag_linear=1 / 32)
    return quadc.Model(other, scalar, world=quadc.World(wind=(2, -1, 0)))


@pytest.mark.parametrize("scalar", ["float32", slow("float64")])
@pytest.mark.parametrize(
    ("compiler", "flags", "lopsided"),
    [
        ("cc", [], False),
        ("cc", ["-O3", NATIVE], False),
        ("cc", ["-O2", NATIVE, "-flto", "-ffp-contract=fast"], True),
        ("cc", ["-Os", "-DQUADC_DEBUG"], True),
        ("clang", ["-O3", NATIVE], True),
    ],
)
def test_it_gives_pythons_bits_under_users_flags(
    tmp_path, rp1, rng, scalar, compiler, flags, lopsided
):
    vehicle = random_vehicle(rng, 6) if lopsided else rp1
    write_files(tmp_path, export_sources(vehicle, scalar))
    found = results(build(tmp_path, *flags, "-DQUADC_FLOAT64_PARAMETERS", compiler=compiler))

    assert (found["self_test"], found["accepted"], found["refused"]) == ("1", "1", "max_thrust")
    assert (found["exported_check"], found["underground"]) == ("0", "5")
    for name, model in (
        ("exported", quadc.Model(vehicle, scalar)),
        ("changed", changed(vehicle, scalar)),
    ):
        assert (numbers(found[name]), numbers(found[f"{name}_rate"])) == in_python(model)


def test_float32_parameters_give_the_same_flight_to_rounding(tmp_path, rp1):
    write_files(tmp_path, export_sources(rp1))
    found = numbers(results(build(tmp_path, "-O2"))["changed"])
    np.testing.assert_allclose(found, in_python(changed(rp1, "float32"))[0], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("scalar", ["float32", slow("float64")])
@pytest.mark.parametrize("compiler", ["cc", "clang"])
@pytest.mark.parametrize(
    ("rotors", "level"), [(None, "-O0"), (None, "-O2"), slow(1, "-O3"), (16, "-Os")]
)
def test_it_is_strict_c99_and_needs_only_sqrt(tmp_path, rp1, rng, scalar, compiler, rotors, level):
    require_compiler(compiler)
    write_files(tmp_path, export_sources(random_effects(rng, rotors) if rotors else rp1, scalar))
    own_headers = run(compiler, "-print-file-name=include").strip()
    alone = [
        "-std=c99",
        "-ffreestanding",
        "-fno-stack-protector",
        "-nostdinc",
        "-isystem",
        own_headers,
    ]
    run(compiler, level, *STRICT, *alone, "-c", "quadc.c", cwd=tmp_path)

    needed = {"sqrt", "sqrtf", *(["memcpy"] if rotors else [])}
    symbols = [line.split()[-2:] for line in run("nm", tmp_path / "quadc.o").splitlines()]
    assert {name.lstrip("_") for kind, name in symbols if kind == "U"} <= needed
    assert all("quadc_" in name for kind, name in symbols if kind in "TR")
    assert not [name for kind, name in symbols if kind in "BbDdC"], "no mutable globals"


def test_it_refuses_fast_math(tmp_path, rp1):
    write_files(tmp_path, export_sources(rp1))
    with pytest.raises(AssertionError, match="refuses fast-math"):
        build(tmp_path, "-O2", "-ffast-math")


@pytest.mark.parametrize("scalar", ["float32", "float64"])
def test_the_self_test_notices_fused_arithmetic(tmp_path, rp1, scalar):
    """Clang lets this flag overrule the pragma."""
    require_compiler("clang")
    macros = run("clang", NATIVE, "-dM", "-E", "-x", "c", "-", input="")
    if "__FMA__" not in macros and "__ARM_FEATURE_FMA" not in macros:
        pytest.skip("this processor cannot fuse")
    write_files(tmp_path, export_sources(rp1, scalar))
    program = build(tmp_path, "-O2", NATIVE, "-ffp-contract=fast", compiler="clang")
    assert results(program)["self_test"] == "0"


def test_a_debug_build_traps_on_each_broken_precondition(tmp_path, rp1):
    write_files(tmp_path, export_sources(rp1))
    program = build(tmp_path, "-DQUADC_DEBUG")
    for spoil in ("state", "command", "h", "nothing"):
        status = subprocess.run([program, spoil], capture_output=True, cwd=tmp_path).returncode
        assert (status < 0) == (spoil != "nothing")


def test_a_name_stays_text(tmp_path):
    name = 'a "b" */ ??/ \\ %d µ {{ x }}'
    write_files(tmp_path, export_sources(quadc.load_vehicle("rp1", name=name)))
    assert results(build(tmp_path, "-std=c99", "-Wall", "-Werror"))["name"] == name


def test_the_command(tmp_path, capsys):
    assert main(["export", "rp1", "--out", str(tmp_path / "new")]) == 0
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == [
        "CMakeLists.txt",
        "example.cpp",
        "quadc.c",
        "quadc.h",
        "quadc_jacobians.c",
        "quadc_jacobians.h",
        "quadc_stack.c",
        "quadc_stack.h",
        "quadc_stack_tuning.c",
    ]
    assert main(["export", "rp1", "--scalar", "posit8", "--out", str(tmp_path)]) == 2
    assert main(["export", "rp1", "--out", str(tmp_path / "new/quadc.c")]) == 2
    assert "the output needs a folder" in capsys.readouterr().err


@pytest.mark.parametrize("scalar", ["float32", slow("float64")])
@pytest.mark.parametrize(
    ("compiler", "flags"), [("cc", ["-O2", NATIVE]), ("clang", ["-O1", "-DQUADC_DEBUG"])]
)
def test_the_full_export_gives_pythons_bits_in_a_world(tmp_path, rng, scalar, compiler, flags):
    vehicle = random_effects(rng, 5)
    write_files(tmp_path, export_sources(vehicle, scalar))
    flags = [*flags, "-DQUADC_FLOAT64_PARAMETERS"]
    found = results(build(tmp_path, *flags, compiler=compiler, program="use_full_export.c"))

    model, wrench = quadc.Model(vehicle, scalar, world=busy_world()), (1, 1 / 64, 0, -0.5)
    state = model.hover((0, 0, 0.75)).replace(velocity=(0, 0, -6))
    state = model.step(state, np.arange(1, 6) / 32, 0.002, 80, kind="throttle", voltage=15)
    state = model.step(state, 1100 + 10 * np.arange(5), 0.002, 80, kind="pulse")
    state = model.step(state, wrench, 0.002, 80, kind="wrench")
    mix = quadc.Mixer(vehicle, scalar).mix(wrench[0], wrench[1:], state=state)

    assert (found["self_test"], found["accepted"]) == ("1", "1")
    assert found["refused"] == "a pulse is outside its band"
    assert numbers(found["state"]) == state.vector.tolist()
    assert (found["crash"], state.crash) == ("1", "impact")
    assert numbers(found["current"]) == [model.electrics(state).current]
    assert numbers(found["speeds"]) == mix.speeds.tolist()
    assert bool(int(found["gave_up"]) & 8) == ("yaw" in mix.given_up)


def test_the_base_api_is_the_same_in_a_full_export(tmp_path, rp1):
    outcomes = []
    for full in (False, True):
        write_files(tmp_path, export_sources(rp1, full=full))
        outcomes.append(results(build(tmp_path, "-O1")))
    assert outcomes[0] == outcomes[1]
    assert "quadc_mix" in (tmp_path / "quadc.h").read_text()


@pytest.mark.parametrize("options", [[], slow(["--full"]), slow(["--no-compensated"])])
def test_float32_flies_far_out_from_any_state_unless_it_is_plain(tmp_path, options):
    file = tmp_path / "hungry.yaml"
    file.write_text((ROOT / "vehicles/rp1.yaml").read_text() + "power_coefficient: 8e-9\n")
    assert main(["export", str(file), *options, "--out", str(tmp_path)]) == 0
    assert (tmp_path / "quadc_stack.c").exists()
    assert (tmp_path / "quadc_jacobians.c").exists()
    found = results(build(tmp_path, "-O2", program="use_far_export.c"))

    is_plain = options == ["--no-compensated"]
    vehicle = quadc.load_vehicle(file)
    model = quadc.Model(vehicle, "float32", compensated=False if is_plain else None)
    for name, x in {"far": 40_000, "unset": 40_000, "nan": 40_000, "moved": 0}.items():
        start = model.hover((x, 0, 100)).replace(velocity=(1, 0, 0))
        end = model.step(start, vehicle.hover_speed, 0.001, 10_000)
        assert numbers(found[name]) == [end.position[0], end.energy_used]
    assert numbers(found["far"])[0] == pytest.approx(40_000 if is_plain else 40_010, abs=0.01)
    assert (found["check"], found["stiff"]) == ("0", "drag, at QUADC_MAX_DT")
    if options == ["--full"]:
        assert (found["crash"], found["diverged"], found["overlong_delay"]) == ("1", "4", "4")
