"""Speed on this processor, beside CasADi's generated C and MuJoCo."""

from pathlib import Path

import mujoco
import numpy as np

from benchmarks.peers import mujoco_twin, peak, yardstick
from benchmarks.peers.contenders import (
    BATCH_SIZE,
    DT,
    flying_command,
    flying_start,
    from_python,
    in_batch,
    in_c,
)
from benchmarks.results import Contender, Result, best_times
from benchmarks.shapes import SLOWEST
from quadc import Batch, Gust, Model, Simulation, Turbulence, Vehicle, World, load_vehicle

SECONDS = 20


def _yardstick(loop: yardstick.Loop, model: Model) -> Contender:
    start, command = flying_start(model).vector[:-1], flying_command(model.vehicle)
    end = start.copy()
    loop(end, command, no_jacobian := np.zeros(0), 1000)
    ours = model.step(flying_start(model), command, DT, 1000).vector[:-1]
    np.testing.assert_allclose(end, ours, rtol=1e-9, err_msg="the yardstick flies another model")

    def run() -> int:
        loop(start.copy(), command, no_jacobian, 5000)
        return 5000

    return Contender(run)


def _mujoco(vehicle: Vehicle) -> Contender:
    twin = mujoco_twin.build(vehicle, DT, "Euler", lags=False)
    data = mujoco.MjData(twin)
    data.ctrl[:] = vehicle.mass * vehicle.gravity / len(vehicle.rotors)
    data.qvel[3:] = (0.1, 0.2, 0.3)

    def run() -> int:
        for _ in range(200):
            mujoco.mj_step(twin, data)
        return 200

    return Contender(run)


def _scenario(model: Model) -> Contender:
    """Built-in components only: an IMU, a schedule, and every signal recorded at 100 Hz."""
    components = [
        "sensor/imu",
        {"use": "controller/schedule", "at": {0: flying_command(model.vehicle)}},
        {"use": "recorder/signals", "rate": 100},
    ]
    simulation = Simulation(
        vehicle=model.vehicle, dt=DT, start=flying_start(model), components=components
    )

    def run() -> int:
        simulation.step(20_000)
        return 20_000

    return Contender(run, before=simulation.reset)


def _in_real_air(vehicle: Vehicle, is_steady: bool = False) -> Model:
    """Every effect of the air and the rotors, with a gust that blows all through the run."""
    effects = load_vehicle(
        vehicle,
        drag_quadratic=0.01,
        rotor_drag=(4e-5, 2e-5),
        translational_lift=0.002,
        flapping=1e-6,
        rotor_inertia=5e-6,
        motor_time_constant_down=0.03,
        rotor_radius=0.06,
        ground_effect=True,
    )
    if is_steady:
        return Model(effects, world=World(wind=(3, 1, 0)))
    gust, turbulence = Gust((2, 0, 0), start=0, duration=10), Turbulence(0.5)
    return Model(effects, world=World(wind=(3, 1, 0), gusts=[gust], turbulence=turbulence))


def measure(vehicle: Vehicle, folder: Path) -> list[Result]:
    """Time everything in one interleaved run."""
    model, lanes = Model(vehicle), Batch(vehicle, 1).lanes
    steady_air = _in_real_air(vehicle, is_steady=True)
    sideways = Model(load_vehicle(vehicle, drag_linear=[0.1, 0.15, 0.2]))
    yardsticks = {"yardstick": model, "sideways yardstick": sideways}
    contenders = {
        f"{name} {index}": _yardstick(loop, subject)
        for name, subject in yardsticks.items()
        for index, loop in enumerate(
            yardstick.compiled_loops(yardstick.step_function(subject.vehicle, DT), folder / name)
        )
    }
    contenders |= {
        "sideways": in_c(sideways, 5000),
        "wind": in_c(Model(vehicle, world=World(wind=(3, 1, 0))), 5000),
        "float64": in_c(model, 5000),
        "steady air": in_c(steady_air, 2000),
        "real air": in_c(_in_real_air(vehicle), 2000),
        "scenario": _scenario(model),
        "posit16": in_c(Model(vehicle, "posit16"), 500),
        "bfloat16": in_c(Model(vehicle, "bfloat16"), 500),
        "python": from_python(model),
        "mujoco": _mujoco(vehicle),
        "batch": in_batch(vehicle, calls=20),
        "peak": peak.operations_alone("double", 1, folder),
        "batch peak": peak.operations_alone("float", lanes, folder),
    }
    times = best_times(contenders, SECONDS)
    times |= {name: min(times[f"{name} 0"], times[f"{name} 1"]) for name in yardsticks}
    operations = peak.operation_count(model, peak.ARITHMETIC)
    more = peak.operation_count(steady_air) / peak.operation_count(model)

    def ratio(name: str, top: str, bottom: str, **limit: float) -> Result:
        detail = f"{times[top] * 1e9:,.1f} ns / {times[bottom] * 1e9:,.1f} ns"
        return Result(name, times[top] / times[bottom], detail, **limit)

    def share_of_peak(name: str, step: str, alone: str) -> Result:
        rate, most = operations / times[step], 1 / times[alone]
        detail = f"{operations} operations; {rate / 1e9:,.1f} / {most / 1e9:,.1f} Gflop/s"
        return Result(f"the same: share of the unfused {name} peak", rate / most, detail)

    return [
        ratio("float64 step in C: time over the yardstick's", "float64", "yardstick", at_most=0.75),
        share_of_peak("scalar", "float64", "peak"),
        ratio("the same in a wind, which the yardstick lacks", "wind", "yardstick"),
        ratio("the same with three unequal drags", "sideways", "sideways yardstick"),
        Result(
            f"float32 batch of {BATCH_SIZE:,}: rate over {lanes} lanes x the yardstick's",
            times["yardstick"] / times["batch"] / lanes,
            f"{1e-6 / times['batch']:.0f} million steps/s",
            at_least=1.25 if lanes <= 8 else 0.9,  # not every processor has AVX-512 at full width
        ),
        share_of_peak("SIMD", "batch", "batch peak"),
        ratio("Model.step from Python: rate over mj_step's", "mujoco", "python", at_least=10),
        ratio("posit16 step: time over float64's", "posit16", "float64", at_most=60),
        ratio("bfloat16 step: time over float64's", "bfloat16", "float64", at_most=20),
        Result(
            "every air effect: operations over the base step's",
            more,
            f"{peak.operation_count(steady_air):,} / {peak.operation_count(model)}",
        ),
        ratio(
            "the same: time, in a steady wind",
            "steady air",
            "float64",
            at_most=round(SLOWEST * more, 2),
        ),
        ratio(
            "the same with a gust and turbulence: time over that",
            "real air",
            "steady air",
            at_most=1.25,
        ),
        ratio("an IMU and a recorder: time over the step's", "scenario", "float64", at_most=6),
    ]
