"""The export builds by CMake, and links from C++."""

import re
import sys

import numpy as np
import pytest

import quadc
from quadc.cli import main
from tests.support import run, slow

CMAKE = sys.executable, "-m", "cmake"


def build(folder, *options):
    run(*CMAKE, "-B", "build", "-DCMAKE_BUILD_TYPE=Debug", *options, cwd=folder)
    run(*CMAKE, "--build", "build", cwd=folder)


@pytest.mark.parametrize(
    ("name", "scalar"), [("rp1", "float32"), ("rp1", "posit16"), slow("whoop", "float64")]
)
def test_the_example_flies_as_python_does(tmp_path, name, scalar):
    assert main(["export", name, "--scalar", scalar, "--out", str(tmp_path)]) == 0
    build(tmp_path, "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror")
    model = quadc.Model(quadc.load_vehicle(name), scalar)
    end = model.step(model.rest(), np.round(1.1 * model.vehicle.hover_speed), 0.001, 1000)
    assert re.findall(r"of (.*) m", run(tmp_path / "build/quadc_example")) == [
        f"{end.position[2]:.6f}"
    ]


@pytest.mark.slow
def test_a_cpp_project_with_fast_math_links_every_part(tmp_path):
    assert main(["export", "rp1", "--lqr", "--out", str(tmp_path / "model")]) == 0
    headers = "".join(f'#include "{path.name}"\n' for path in tmp_path.glob("model/*.h"))
    (tmp_path / "main.cpp").write_text(
        headers + "void *volatile used[] = {(void *)quadc_linearize, (void *)quadc_lqr_command};\n"
        "quadc_stack stack;\n"
        "int main() { return !quadc_self_test() || !quadc_stack_self_test(&stack); }\n"
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(mine C CXX)\n"
        "add_compile_options(-ffast-math)\nadd_subdirectory(model)\n"
        "add_executable(mine main.cpp)\ntarget_link_libraries(mine PRIVATE quadc::quadc)\n"
    )
    build(tmp_path)
    assert run(tmp_path / "build/mine") == ""
    assert not (tmp_path / "build/model/quadc_example").exists()


@pytest.mark.filterwarnings("default")
def test_a_users_own_cmake_file_is_kept(tmp_path, capsys):
    assert main(["export", "rp1", "--out", str(tmp_path)]) == 0
    (tmp_path / "CMakeLists.txt").write_text("mine")
    assert main(["export", "rp1", "--scalar", "posit16", "--out", str(tmp_path)]) == 0
    assert (tmp_path / "CMakeLists.txt").read_text() == "mine"
    assert "quadc_state_to_si" in (tmp_path / "example.cpp").read_text()
    assert "left as it is" in capsys.readouterr().err
