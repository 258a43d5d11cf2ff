"""The Jacobians beside CasADi's generated C, and MPC beside the clock."""

import time
from pathlib import Path

import numpy as np

from benchmarks.peers import yardstick
from benchmarks.peers.contenders import DT, flying_command, flying_start
from benchmarks.results import Contender, Result, best_times
from quadc import Model, Simulation, Vehicle
from quadc.export import export_sources, jacobian_sources
from quadc.files.output import write_files

SECONDS = 8


def _looped(loop: yardstick.Loop, model: Model) -> Contender:
    """It must first give the model's own Jacobian. CasADi's has no zeros, and no energy."""
    start, command = flying_start(model), flying_command(model.vehicle)
    wanted = np.hstack(model.linearize(start, command, DT))
    jacobian = np.zeros(wanted.size)
    loop(start.vector, command, jacobian, 1)
    total = np.abs(jacobian).sum()
    if min(abs(total - np.abs(part).sum()) for part in (wanted, wanted[:-1])) > 1e-10:
        raise RuntimeError("the Jacobians differ")

    def run() -> int:
        loop(start.vector, command, jacobian, 1000)
        return 1000

    return Contender(run)


def _from_python(model: Model) -> Contender:
    states = np.tile(flying_start(model).vector, (100, 1))
    commands = np.tile(flying_command(model.vehicle), (100, 1))
    return Contender(lambda: len(model.linearize(states, commands, DT)[0]))


def _mpc_speed() -> float:
    simulation = Simulation("figure_eight_mpc")
    start = time.perf_counter()
    return float(simulation.run()["time"][-1]) / (time.perf_counter() - start)


def measure(vehicle: Vehicle, folder: Path) -> list[Result]:
    """The export is built with the yardstick's flags."""
    model, ours = Model(vehicle), folder / "ours"
    write_files(ours, export_sources(vehicle, "float64") | jacobian_sources(model))
    sources = [*ours.glob("*.c"), Path(__file__).with_name("jacobian_loop.c")]
    loops = [
        yardstick.compiled_loop(sources, ours / "loop.so", f"-I{ours}"),
        *yardstick.compiled_loops(yardstick.with_jacobian(vehicle, DT), folder / "jacobian"),
    ]
    contenders = {str(index): _looped(loop, model) for index, loop in enumerate(loops)}
    exported, *theirs, python = best_times(contenders | {"": _from_python(model)}, SECONDS).values()

    def beside_casadi(name: str, seconds: float, **limit: float) -> Result:
        detail = f"{seconds * 1e9:,.0f} ns / {min(theirs) * 1e9:,.0f} ns"
        return Result(f"{name}: time over CasADi's", seconds / min(theirs), detail, **limit)

    return [
        beside_casadi("exported step with its Jacobian", exported, at_most=1),
        beside_casadi("Model.linearize, each of 100 points", python),
        Result("MPC at 100 Hz: speed over real time", _mpc_speed(), at_least=1),
    ]
