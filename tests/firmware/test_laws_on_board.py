"""A law, and a stack in any type, as they are exported and as they fly in QEMU."""

import subprocess
import sys
from pathlib import Path

import pytest

import quadc
from quadc.cli import firmware, main
from quadc.firmware_checks.checking import fly_on_both
from tests.control.flights import BREAKABLE, IN_FLOAT, IN_INTEGERS, INDOORS, PD_LAW, stack
from tests.support import require_system_packages, run, slow

STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror")
PROGRAM = Path(__file__).with_name("use_law.c")


@pytest.mark.parametrize(
    ("law", "scalar"),
    [
        (PD_LAW, "posit16"),
        *(slow(PD_LAW, scalar) for scalar in ("float32", "float64", "bfloat16")),
        *(slow("mpc", scalar) for scalar in ("float32", "posit16", "float16")),
        *(slow(IN_FLOAT, "float32"), slow(IN_FLOAT, "posit32"), slow(IN_INTEGERS, "float16")),
        slow("cascade", "bfloat16"),
    ],
)
def test_the_flight_image_has_the_hosts_bits(law, scalar):
    """The image passes its self-test before it answers."""
    require_system_packages("arm", "qemu")
    change = {"mass": 1.1} | ({"law_settings": {"attitude_p": 6}} if law == PD_LAW else {})
    mission = (
        {"at": 0.1},
        {"minimum_snap": [[0, 0, 1], [1, 0, 1.2]]},
        {"at": 0.3},
        {"change": change},
    )
    start = {"body_rates": [4, -3, 1], "velocity": [1, 0, 0]}
    scenario = {"duration": 0.5, "start": start, "components": [*INDOORS, stack(*mission, law=law)]}
    is_same, cost = fly_on_both(scenario, scalar)
    assert is_same
    assert (0 < cost.law_instructions < cost.instructions) == (law != "cascade")


@pytest.mark.slow
def test_the_board_takes_over_as_the_host_does():
    require_system_packages("arm", "qemu")
    law = stack(
        {"at": 0.1}, {"change": {"law_settings": {"divisor": 0}}}, law=BREAKABLE, truth=True
    )
    assert fly_on_both({"duration": 0.2, "vehicle": "hex_s550", "components": [law]}, "float16")[0]


@pytest.mark.slow
def test_a_board_that_falls_silent_points_at_the_law(monkeypatch):
    require_system_packages("arm", "qemu")
    law = stack(law=BREAKABLE, truth=True)
    simulation = quadc.Simulation(components=[law], controller="firmware", duration=1)
    monkeypatch.setattr("quadc.firmware.link.PATIENCE", 0)
    with pytest.raises(quadc.InputError, match=r"not answered .* Its law, breakable\.c, may have"):
        simulation.run()


def test_tables_in_flash_cannot_change():
    law = stack({"change": {"law_settings": {"position_weight": 2}}}, law="mpc", truth=True)
    with pytest.raises(quadc.InputError, match="which the firmware has in flash"):
        quadc.Simulation(components=[law], controller="firmware")


@pytest.mark.parametrize("scalar", ["float32", slow("posit16")])
def test_an_exported_laws_settings_change_with_pythons_bits(tmp_path, scalar, rp1, model):
    assert main(["export", "rp1", "--law", PD_LAW, "--scalar", scalar, "--out", str(tmp_path)]) == 0
    sources = [path for path in tmp_path.glob("quadc*.c*") if "jacobians" not in path.name]
    run("cc", *STRICT, "-I.", *sources, PROGRAM, "-lm", "-o", "use", cwd=tmp_path)
    refused, *numbers = run(tmp_path / "use").split()
    assert refused == "attitude_p_y"

    ours = quadc.FlightStack(rp1, scalar, in_flight=True, law=PD_LAW)
    ours.change(law_settings={"stiffness": 9, "attitude_p": [7, 5, 1.5]})
    for tick in range(10):
        throttles = ours.update(imu=(0, 0, 0, 0, 0, 9), state=model.hover((tick / 8, 0, 5)))
    expected = [*throttles, 1, *ours.law_signals["error"], ours.law_signals["worst_error"]]
    assert list(map(float.fromhex, numbers)) == expected
    assert expected[-1] == 1


def test_the_self_test_covers_the_law_and_another_export_removes_it(tmp_path):
    assert main(["export", "rp1", "--law", PD_LAW, "--out", str(tmp_path)]) == 0
    text = (tmp_path / "quadc_stack_law.c").read_text()
    assert str(Path(PD_LAW).parent) not in text
    (tmp_path / "changed.c").write_text(
        text.replace("law_rates(collective,", "law_rates(collective * 1.000001f,")
    )
    run(
        "cc",
        "-I.",
        "quadc_stack.c",
        "quadc_stack_tuning.c",
        "changed.c",
        PROGRAM,
        "-lm",
        "-o",
        "use",
        cwd=tmp_path,
    )
    assert subprocess.run(tmp_path / "use").returncode == 1

    assert main(["export", "rp1", "--scalar", "float16", "--out", str(tmp_path)]) == 0
    left = sorted(path.name for path in tmp_path.glob("quadc_stack*"))
    assert left == ["quadc_stack.cpp", "quadc_stack.h", "quadc_stack_tuning.c"]


@pytest.mark.slow
def test_two_laws_in_two_types_build_into_one_program(tmp_path):
    for prefix, law, scalar in (("one", "mpc", "posit16"), ("two", IN_FLOAT, "bfloat16")):
        assert (
            main(
                [
                    "export",
                    "rp1",
                    "--law",
                    law,
                    "--scalar",
                    scalar,
                    "--prefix",
                    prefix,
                    "--out",
                    str(tmp_path / "out"),
                ]
            )
            == 0
        )
    (tmp_path / "main.c").write_text(
        '#include "one_stack.h"\n#include "two_stack.h"\nstatic one_stack a; static two_stack b;\n'
        "int main(void) { return !(one_stack_self_test(&a) && two_stack_self_test(&b)); }"
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(mine C CXX)\nadd_subdirectory(out)\n"
        "add_executable(mine main.c)\ntarget_link_libraries(mine one::one two::two)\n"
    )
    run(sys.executable, "-m", "cmake", "-B", "build", cwd=tmp_path)
    run(sys.executable, "-m", "cmake", "--build", "build", cwd=tmp_path)
    run(tmp_path / "build/mine")


@pytest.mark.slow
def test_make_firmware_check_takes_a_law(tmp_path, monkeypatch, capsys):
    require_system_packages("arm", "qemu")
    words = "--check", "--mcu=cortex-m4", "--law=mpc", f"--out={tmp_path}"
    monkeypatch.setattr("sys.argv", ["firmware", *words])
    assert firmware.main() == 0
    assert "in the law's worst call" in capsys.readouterr().out
