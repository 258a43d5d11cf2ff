"""examples/crazyflie flies a simulated Crazyflie, with stand-ins for the firmware around it."""

import ctypes
import math
import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import quadc
from quadc.cli import main
from tests.support import require_compiler, run

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs makecontext")

EXAMPLES = Path(__file__).parents[2] / "examples"
GLUE = EXAMPLES / "crazyflie/quadc_controller.c"
STAND_INS = Path(__file__).with_name("crazyflie")
HEADERS = "FreeRTOS queue task autoconf controller controller_pid debug log param pm supervisor"
VEHICLE = "crazyflie_measured"
DISABLED, ABSOLUTE, VELOCITY = range(3)
OFF = [0] * 12


def go_to(x, y, z, yaw=0):
    return [ABSOLUTE, ABSOLUTE, ABSOLUTE, x, y, z, 0, 0, 0, yaw, 0, 0]


def hover(forward, left, yaw_rate, z):
    return [VELOCITY, ABSOLUTE, VELOCITY, 0, 0, z, forward, left, 0, yaw_rate, 1, 0]


def manual(duty):
    return [DISABLED, DISABLED, VELOCITY, *[0] * 8, duty * 65535]


class Crazyflie:
    def __init__(self, library, vehicle=VEHICLE):
        self.firmware = ctypes.CDLL(str(library))
        self.model = quadc.Model(quadc.load_vehicle(vehicle))
        self.state, self.acceleration = self.model.rest(), np.zeros(3)
        self.duties = (ctypes.c_float * 4)()
        self.firmware.controllerOutOfTreeInit()
        self.firmware.controllerOutOfTreeTest.restype = ctypes.c_bool
        assert self.firmware.controllerOutOfTreeTest()

    def variable(self, name, kind=ctypes.c_uint8):
        return ctypes.POINTER(kind).in_dll(self.firmware, name).contents

    def sensed(self):
        state = self.state
        w, *axis = state.attitude
        x, y, z = axis
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        force = self.acceleration / 9.81 + (0, 0, 1)
        felt = force + 2 * cross @ (cross @ force - w * force)
        return [*np.degrees(state.body_rates), *felt, *state.position, *state.velocity, w, *axis]

    def fly(self, seconds, setpoint):
        wanted = (ctypes.c_float * 12)(*setpoint)
        for _ in range(round(seconds * 1000)):
            self.firmware.stabilize((ctypes.c_float * 16)(*self.sensed()), wanted, self.duties)
            before = self.state
            self.state = self.model.step(before, list(self.duties), 0.001, kind="throttle")
            self.acceleration = (self.state.velocity - before.velocity) / 0.001

    @property
    def yaw(self):
        w, _, _, z = self.state.attitude
        return math.remainder(math.degrees(2 * math.atan2(z, w)), 360)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    require_compiler("gcc")
    folder = tmp_path_factory.mktemp("crazyflie")
    assert main(["export", VEHICLE, "--law", str(EXAMPLES / "pd_law.c"), "--out", str(folder)]) == 0
    for name in HEADERS.split():
        (folder / f"{name}.h").write_text(f'#include "{STAND_INS}/stand_in.h"\n')
    sources = (GLUE, STAND_INS / "stand_in.c", *folder.glob("quadc_stack*.c"))
    run("gcc", "-shared", "-fPIC", "-I.", *sources, "-lm", "-o", "firmware.so", cwd=folder)
    return folder


@pytest.fixture
def crazyflie(built, tmp_path):
    """Each has its own copy of the library, and so its own static variables."""
    return Crazyflie(shutil.copy(built / "firmware.so", tmp_path))


def test_it_takes_off_steps_turns_lands_and_stops(crazyflie):
    crazyflie.fly(0.1, OFF)
    assert not any(crazyflie.duties)
    crazyflie.fly(3, go_to(0, 0, 1))
    assert crazyflie.variable("log_active", ctypes.c_float).value == 1
    crazyflie.fly(4, go_to(0.5, -0.3, 1, yaw=90))
    assert crazyflie.state.position == pytest.approx([0.5, -0.3, 1], abs=0.03)
    assert crazyflie.yaw == pytest.approx(90, abs=2)
    crazyflie.fly(2.5, hover(0.4, 0.2, 0, z=1))
    assert crazyflie.state.velocity == pytest.approx([-0.2, 0.4, 0], abs=0.03)
    crazyflie.fly(3, hover(0, 0, -20, z=1))
    assert math.degrees(crazyflie.state.body_rates[2]) == pytest.approx(-20, abs=2)
    crazyflie.fly(3, [VELOCITY] * 3 + [0, 0, 0, 0, 0, -0.5, 0, 0, 0])
    assert crazyflie.state.position[2] == 0
    assert crazyflie.variable("log_cause", ctypes.c_int).value == 0
    assert crazyflie.variable("log_worst_delay").value == 1
    crazyflie.fly(0.001, OFF)
    assert not any(crazyflie.duties)


def test_parameters_reach_the_law_unless_one_is_out_of_range(crazyflie):
    stiffness = crazyflie.variable("param_stiffness", ctypes.c_float)
    max_tilt = crazyflie.variable("param_max_tilt", ctypes.c_float)
    assert stiffness.value == 4
    crazyflie.fly(2, go_to(0, 0, 1))
    stiffness.value, max_tilt.value = 0, 3
    crazyflie.fly(2, go_to(0.5, 0, 1))
    assert crazyflie.variable("log_refused").value
    assert crazyflie.state.position[0] > 0.45
    max_tilt.value = -1
    crazyflie.fly(0.2, go_to(0.5, 0, 1))
    crazyflie.fly(1, go_to(0, 0, 1))
    assert not crazyflie.variable("log_refused").value
    assert crazyflie.state.position[0] > 0.45


def test_a_pilot_and_a_stall_go_to_the_pid_controller(crazyflie):
    crazyflie.fly(1.5, manual(0.9))
    assert list(crazyflie.duties) == pytest.approx([0.9] * 4)
    crazyflie.fly(3, go_to(0, 0, 1))
    assert crazyflie.state.position[2] == pytest.approx(1, abs=0.05)
    busy = ctypes.c_int.in_dll(crazyflie.firmware, "busy_ms")
    for milliseconds, is_flying in ((5, 1), (25, 0)):
        busy.value = milliseconds
        crazyflie.fly(0.1, go_to(0, 0, 1))
        assert crazyflie.variable("log_flying").value == is_flying


def test_battery_compensation_is_refused(built):
    command = ["gcc", "-fsyntax-only", "-I.", "-DCONFIG_ENABLE_THRUST_BAT_COMPENSATED", GLUE]
    assert (
        "throttles for forces"
        in subprocess.run(command, cwd=built, capture_output=True, text=True).stderr
    )
