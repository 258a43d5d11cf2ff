"""The export of the software types and of compensated floats, compiled and run."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

import quadc
from quadc.cli import main
from quadc.export import export_sources
from quadc.files.output import write_files
from tests.export.test_export import NATIVE, STRICT, build, numbers
from tests.support import random_effects, random_state, require_compiler, run, slow

SOFTWARE = ("posit16", "bfloat16", "float16", "posit32")
WIND = (2.3, -1.1, 0.4)


def program_for(folder, vehicle, scalar, compensated=False, flags=(), compiler="cc", **options):
    write_files(folder, export_sources(vehicle, scalar, compensated=compensated, **options))
    return build(folder, *flags, compiler=compiler, program="use_any_export.c")


def orders(dt, vector, phases=()):
    """A phase is steps and a command, and then its own dt if it has one."""
    values = [dt, *WIND, *vector]
    for steps, command, *own in phases:
        values += [steps, *(own or [dt]), *command]
    return " ".join(float(value).hex() for value in values)


def flown(program, *given):
    lines = run(program, input=orders(*given), encoding="utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)


def assert_flies_as_python(program, model, dt, vector, phases):
    """Returns the state after each phase."""
    states = [model.state(vector)]
    for steps, command, *own in phases:
        states.append(model.step(states[-1], command, *(own or [dt]), steps))
    found, end = flown(program, dt, vector, phases), states[-1]
    assert (found["self_test"], found["check"]) == ("1", "0")
    assert numbers(found["end"]) == end.vector.tolist()
    assert numbers(found["rate"]) == model.derivative(end, phases[-1][1]).tolist()
    np.testing.assert_allclose(numbers(found["hover_command"]), model._hover_command(end), 1e-15)
    assert numbers(found["rest"]) == model.rest().vector.tolist()
    assert numbers(found["hover"]) == model.hover((0.3, 0, 7)).vector.tolist()
    return states[1:]


def in_wind(vehicle, scalar, compensated=False):
    return quadc.Model(vehicle, scalar, compensated=compensated, world=quadc.World(wind=WIND))


@pytest.mark.parametrize(
    ("name", "scalar", "compensated", "compiler", "flags"),
    [
        ("rp1", "posit16", False, "cc", ["-O2", NATIVE]),
        ("rp1", "bfloat16", True, "clang", ["-O2", NATIVE]),
        ("rp1", "float32", True, "cc", ["-O2", NATIVE, "-ffp-contract=fast"]),
        slow("crazyflie", "float16", True, "cc", ["-Os", "-DQUADC_DEBUG"]),
        ("hex_s550", "posit32", False, "clang", ["-O1"]),
        ("hex_s550", "bfloat16", False, "cc", []),
        ("racer_5in", "posit16", True, "cc", []),
        ("whoop", "float16", False, "cc", []),
        ("every effect", "posit16", False, "cc", ["-DQUADC_DEBUG"]),
        slow("every effect", "posit32", True, "cc", []),
        slow("every effect", "bfloat16", True, "cc", []),
        ("every effect", "float64", True, "clang", []),
        ("rp1", "float32", None, "clang", []),
        ("every effect", "float32", None, "cc", ["-DQUADC_HAS_WORLD=0"]),
    ],
)
def test_it_lands_and_takes_off_with_pythons_bits(
    tmp_path, rng, name, scalar, compensated, compiler, flags
):
    vehicle = random_effects(rng, 5) if name == "every effect" else quadc.load_vehicle(name)
    program = program_for(tmp_path, vehicle, scalar, compensated, flags, compiler)
    model, top = in_wind(vehicle, scalar, compensated), vehicle.max_speed
    start = model.hover((0.2, 0.1, 0.05)).replace(velocity=(1, 0.5, -2), body_rates=(1, -2, 1))
    uneven = top * rng.uniform(0.85, 0.9, len(top))
    phases = [(100, -0.1 * top), (120, uneven), (30, 1.2 * top)]

    landed, _, end = assert_flies_as_python(program, model, 0.0017, start.vector, phases)
    assert landed.position[2] == 0 < end.position[2]
    tumbling = random_state(rng, model).vector
    assert_flies_as_python(program, model, 0.003, tumbling, [(200, 0.6 * uneven)])


def test_a_posit_keeps_its_attitude_in_range_as_python_does(tmp_path, rp1):
    model = in_wind(rp1, "posit16")
    start = model.hover((0, 0, 50)).replace(body_rates=(900, 0, 0))
    phases = [(3, rp1.hover_speed)]
    assert_flies_as_python(program_for(tmp_path, rp1, "posit16"), model, 0.01, start.vector, phases)


@pytest.mark.parametrize(("scalar", "compensated"), [("posit32", False), ("float32", None)])
def test_a_command_waits_as_in_python_at_any_dt_and_when_dt_changes(
    tmp_path, rng, scalar, compensated
):
    vehicle = quadc.load_vehicle("rp1", command_delay=0.003)
    program = program_for(tmp_path, vehicle, scalar, compensated)
    model = in_wind(vehicle, scalar, compensated)
    start = model.hover((0, 0, 9)).vector
    phases = [(2, vehicle.max_speed * rng.uniform(0, 1, 4)) for _ in range(12)]
    dts = 0.00025, 0.001, 0.0011, 0.0012, 0.002, 0.006, 0.0061, 0.01  # 12 rows to none
    for dt in dts:
        assert_flies_as_python(program, model, dt, start, phases)
    changing = [(1, vehicle.max_speed * rng.uniform(0, 1, 4), rng.choice(dts)) for _ in range(300)]
    assert_flies_as_python(program, model, 0.001, start, changing)

    for dt, reason in ((0.0001, "QUADC_MAX_DELAY_STEPS"), (0.011, "MAX_DT"), (np.nan, "MAX_DT")):
        assert reason in flown(program, dt, start)["refused"]
    assert flown(program, 0.001, start, [(1, vehicle.max_speed, 0.0001)])["check"] == "4"


@pytest.mark.parametrize(("scalar", "compensated"), [("posit32", False), ("float64", None)])
def test_a_shorter_default_step_gets_a_longer_queue(tmp_path, scalar, compensated):
    vehicle = quadc.load_vehicle("rp1", command_delay=0.003)
    program = program_for(tmp_path, vehicle, scalar, compensated, ["-DQUADC_DEBUG"], dt=1e-4)
    model = in_wind(vehicle, scalar, compensated)
    assert_flies_as_python(program, model, 1e-4, model.hover().vector, [(50, vehicle.max_speed)])
    assert numbers(flown(program, 1e-4, model.hover().vector)["default_dt"]) == [1e-4]


@pytest.mark.parametrize("scalar", ["posit16", "bfloat16"])
def test_it_names_the_invariant_that_python_does_and_a_debug_build_traps(tmp_path, rp1, scalar):
    program = program_for(tmp_path, rp1, scalar, flags=["-DQUADC_DEBUG"])
    model = quadc.Model(rp1, scalar)
    nearly_unit = (1 + 3 * model._format.engine.epsilon, 0, 0, 0)
    for invariant, spoiled in [
        (0, {"attitude": nearly_unit}),
        (2, {"attitude": (1 + 5 * model._format.engine.epsilon, 0, 0, 0), "energy_used": -1}),
        (3, {"energy_used": -1, "position": (0, 0, -1)}),
        (4, {"velocity": (0, np.nan, 0), "attitude": (2, 0, 0, 0)}),
        (5, {"position": (0, 0, -1)}),
    ]:
        state = model.hover().replace(**spoiled)
        assert model._broken_invariant(state) == invariant
        assert flown(program, 0.001, state.vector)["check"] == str(invariant)
        one_step = orders(0.001, state.vector, [(1, rp1.hover_speed)])
        result = subprocess.run(program, input=one_step.encode(), capture_output=True, cwd=tmp_path)
        assert (result.returncode < 0) == (invariant != 0)


@pytest.mark.parametrize("scalar", [*SOFTWARE, "float32"])
@pytest.mark.parametrize(
    ("compiler", "level"), [("cc", "-O0"), slow("cc", "-O2"), slow("clang", "-O1")]
)
def test_it_is_strict_c99_and_needs_only_sqrt(tmp_path, scalar, compiler, level):
    require_compiler(compiler)
    is_plain = level == "-O2" and scalar != "float32"
    vehicle = quadc.load_vehicle("rp1", command_delay=0 if is_plain else 0.002)
    write_files(tmp_path, export_sources(vehicle, scalar, compensated=not is_plain))
    own_headers = run(compiler, "-print-file-name=include").strip()
    alone = ["-std=c99", "-ffreestanding", "-fno-stack-protector", "-nostdinc"]
    run(compiler, level, *STRICT, *alone, "-isystem", own_headers, "-c", "quadc.c", cwd=tmp_path)

    symbols = [line.split()[-2:] for line in run("nm", tmp_path / "quadc.o").splitlines()]
    assert {name.lstrip("_") for kind, name in symbols if kind == "U"} <= {"sqrtf"}
    assert all("quadc_" in name for kind, name in symbols if kind in "TR")
    assert not [name for kind, name in symbols if kind in "BbDdC"], "no mutable globals"


def test_the_self_test_notices_wrong_arithmetic(tmp_path, rp1):
    sources = export_sources(rp1, "bfloat16")
    truncating = sources["quadc.c"].replace("(bits) + 0x7FFFu", "(bits)")
    write_files(tmp_path, sources | {"quadc.c": truncating})
    program = build(tmp_path, program="use_any_export.c")
    assert flown(program, 0.001, quadc.Model(rp1).hover().vector)["self_test"] == "0"


def test_a_name_stays_text(tmp_path):
    name = 'a "b" */ ??/ \\ %d µ {{ x }}'
    vehicle = quadc.load_vehicle("rp1", name=name)
    program = program_for(tmp_path, vehicle, "posit16", flags=["-std=c99", "-Wall", "-Werror"])
    assert flown(program, 0.001, quadc.Model(vehicle).hover().vector)["name"] == name


def test_the_command(tmp_path, capsys):
    words = ["rp1", "--scalar", "posit16", "--compensated", "--vectors", "1", "--dt", "0.002"]
    assert main(["export", *words, "--json", "--out", str(tmp_path)]) == 0
    names = [Path(path).name for path in json.loads(capsys.readouterr().out)["files"]]
    stack = "quadc_stack.h", "quadc_stack.cpp", "quadc_stack_tuning.c"
    assert names == [
        "quadc.h",
        "quadc.c",
        *stack,
        "quadc_vectors.hex",
        "CMakeLists.txt",
        "example.cpp",
    ]
    assert "remainders[" in (tmp_path / "quadc.h").read_text()
    assert "of 0.002 s" in (tmp_path / "quadc_vectors.hex").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--scalar posit16 --full", "not for posit16"),
        ("--compensated --full", "not for compensated float32"),
        ("--scalar bfloat16 --lqr", "only in float32 and float64"),
        ("--scalar posit8", "unknown scalar"),
        ("--scalar posit16 --dt 1", "dt must be"),
        ("--dt 1", "dt must be"),
        ("--scalar posit16 --vectors 0", "steps of vectors"),
    ],
)
def test_what_it_does_not_cover_is_refused(tmp_path, capsys, words, cause):
    assert main(["export", "rp1", *words.split(), "--out", str(tmp_path)]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
