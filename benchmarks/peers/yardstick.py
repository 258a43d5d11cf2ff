"""The yardstick: CasADi's generated C for one RK4 step of a vehicle with linear drag.

It is a peer's model, written apart from the core, so the tests use it as an oracle too.
"""

import ctypes
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import casadi as ca
import numpy as np

from quadc import Vehicle
from quadc.support.arguments import Floats

Loop = Callable[[Floats, Floats, Floats, int], None]  # state, command, Jacobian and steps


def step_function(vehicle: Vehicle, dt: float) -> Any:
    """(state without energy, command) to the next state, with every constant folded in.

    It has no clamps and no ground, which would only slow it.
    """
    count = len(vehicle.rotors)
    start, target = ca.SX.sym("x", 13 + count), ca.SX.sym("u", count)
    k1 = _rates(vehicle, start, target)
    k2 = _rates(vehicle, start + dt / 2 * k1, target)
    k3 = _rates(vehicle, start + dt / 2 * k2, target)
    k4 = _rates(vehicle, start + dt * k3, target)
    end = start + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    end[6:10] = end[6:10] / ca.norm_2(end[6:10])
    return ca.Function("yardstick", [start, target], [ca.cse(end)])


def _rates(vehicle: Vehicle, state: Any, target: Any) -> Any:
    velocity, rates, speeds = state[3:6], state[10:13], state[13:]
    w, x, y, z = ca.vertsplit(state[6:10])
    rotation = ca.blockcat(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
        ]
    )
    force, torque = -ca.DM(vehicle.drag_linear) * (rotation.T @ velocity), ca.SX.zeros(3)
    for rotor, speed in zip(vehicle.rotors, ca.vertsplit(speeds), strict=True):
        thrust = rotor.thrust_coefficient * speed**2
        reaction = float(rotor.torque_coefficient or 0) * (-1 if rotor.spin == "ccw" else 1)
        force[2] += thrust
        torque += thrust * ca.DM([rotor.position[1], -rotor.position[0], reaction])
    inertia = ca.DM(vehicle.inertia)
    inverse_lags = ca.DM([1 / rotor.motor_time_constant for rotor in vehicle.rotors])
    return ca.vertcat(
        velocity,
        rotation @ force * (1 / vehicle.mass) - ca.DM([0, 0, vehicle.gravity]),
        0.5 * ca.vertcat(-ca.dot(state[7:10], rates), w * rates + ca.cross(state[7:10], rates)),
        (torque - ca.cross(rates, inertia * rates)) * (1 / inertia),
        (target - speeds) * inverse_lags,
    )


def with_jacobian(vehicle: Vehicle, dt: float) -> Any:
    """Also gives the nonzero entries of [A B]."""
    step = step_function(vehicle, dt)
    start, target = step.sx_in()
    end = step(start, target)
    jacobian = ca.jacobian(end, ca.vertcat(start, target))
    return ca.Function("yardstick", [start, target], ca.cse([end, jacobian]))


def compiled(sources: Sequence[Path], library: Path, *flags: str) -> ctypes.CDLL:
    """These sources, built for this processor."""
    # Without the last flag, a shared library would not inline its helpers.
    common = ["-O3", "-march=native", "-shared", "-fPIC", "-fno-semantic-interposition"]
    command = ["cc", *common, *flags, *map(str, sources), "-o", str(library), "-lm"]
    subprocess.run(command, check=True)
    return ctypes.CDLL(str(library))


def compiled_loop(sources: Sequence[Path], library: Path, *flags: str) -> Loop:
    """Their function `loop`."""
    loop = compiled(sources, library, *flags).loop
    vector = np.ctypeslib.ndpointer(np.float64, flags="C")
    loop.argtypes, loop.restype = [vector, vector, vector, ctypes.c_int], None
    return loop


def compiled_loops(function: Any, folder: Path) -> list[Loop]:
    """Loops in C in which each step feeds the next: with and without GCC's vectoriser."""
    folder.mkdir()
    generator = ca.CodeGenerator("yardstick.c")
    generator.add(function)
    generator.generate(f"{folder}/")
    sources = [folder / "yardstick.c", Path(__file__).with_name("yardstick_loop.c")]
    return [
        compiled_loop(sources, folder / f"{index}.so", *flags)
        for index, flags in enumerate(([], ["-fno-tree-vectorize"]))
    ]
