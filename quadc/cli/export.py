"""Write a vehicle's model, Jacobians and flight stack as stand-alone C99.

For example:
  quadc export rp1 --out model
  quadc export my_quad.yaml --scalar posit16 --compensated --prefix narrow --out model
"""

import argparse
import json
import logging
from dataclasses import replace
from pathlib import Path

from quadc.cli.flights import add_run_code, users_errors
from quadc.cli.terminal import COMPENSATED_HELP
from quadc.control import Design, design_regulator
from quadc.export import (
    EXPORT_SCALARS,
    ExportFolder,
    described,
    example_source,
    export_sources,
    is_taped,
    jacobian_sources,
    lqr_sources,
    stack_sources,
    vector_sources,
)
from quadc.files.ownership import inputs_among
from quadc.model import Model
from quadc.simulation import Flight, Plant, load_scenario
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, load_vehicle

_log = logging.getLogger("quadc")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("vehicle", metavar="VEHICLE", help="a bundled name, such as rp1, or a file")
    scalars = f"{', '.join(EXPORT_SCALARS)} (default: %(default)s)"
    add("--scalar", metavar="S", default="float32", help=scalars)
    add("--compensated", action=argparse.BooleanOptionalAction, help=COMPENSATED_HELP)
    add("--full", action="store_true", help="include the mixer, every effect and the world")
    add("--scenario", metavar="S", help="take the controller's settings and routes from this one")
    add_run_code(parser)
    add("--lqr", action="store_true", help="also write an LQR for hover")
    vectors = "also write every operation of this many steps, for an RTL test bench"
    add("--vectors", metavar="STEPS", type=int, help=vectors)
    dt = "the time step of the vectors, and of quadc_default_timestep (default: 0.001)"
    add("--dt", metavar="S", type=float, help=dt)
    prefix = "put NAME in place of quadc in every file name, symbol and macro"
    add("--prefix", metavar="NAME", default="quadc", help=prefix)
    add("--out", metavar="DIR", type=Path, required=True, help="where to write")


def run(options: argparse.Namespace) -> int:
    vehicle = load_vehicle(options.vehicle)
    scalar, compensated, dt = options.scalar, options.compensated, options.dt
    model, taped = Model(vehicle, scalar, compensated=compensated), is_taped(scalar, compensated)
    if taped and (options.scenario or options.lqr):
        raise InputError(
            f"--{'lqr' if options.lqr else 'scenario'} sets up a controller, which is exported "
            f"only in float32 and float64 without compensation, and not in {described(model)}"
        )

    inputs = inputs_among(options.vehicle, options.scenario)
    folder = ExportFolder(options.out, vehicle, inputs, options.prefix)
    files = export_sources(vehicle, scalar, options.full, compensated=compensated, dt=dt)
    has_stack = not taped and (options.scenario or options.lqr or not vehicle.uncontrollable_axes)
    files |= {} if taped else jacobian_sources(model, options.full)
    files |= _controllers(model, options) if has_stack else {}
    files |= {} if options.vectors is None else vector_sources(model, options.vectors, dt)
    written, removed = folder.write(files | example_source(model, dt))
    for name in folder.kept:
        _log.info("%s is edited or not quadc's, and was left as it is", options.out / name)
    if removed:
        _log.info("removed %s, of an earlier export", ", ".join(path.name for path in removed))
    if options.json:
        paths = list(map(str, written))
        print(json.dumps({"vehicle": vehicle.name, "scalar": scalar, "files": paths}))
        return 0
    names = ", ".join(path.name for path in written)
    print(f"Wrote {names} to {options.out} ({described(model)}).")
    if taped:
        print("It takes rotor speeds over flat ground. It has no flight stack, mixer or Jacobians.")
    elif not has_stack:
        axes = " or ".join(vehicle.uncontrollable_axes)
        print(f"It cannot control {axes}, so it has no flight stack.")
    return 0


def _controllers(model: Model, options: argparse.Namespace) -> dict[str, str]:
    vehicle, scalar = model.vehicle, model.scalar
    with users_errors():
        source = options.scenario
        plant = _plant_of(source, vehicle, scalar, options.run_code) if source else None
    design = plant.design if plant and plant.design else Design(model, {})
    files = stack_sources(design, plant.routes if plant else ())
    if plant and plant.regulator:
        return files | lqr_sources(plant.regulator, scalar)
    return files | (lqr_sources(design_regulator(Model(vehicle)), scalar) if options.lqr else {})


def _plant_of(source: str, vehicle: Vehicle, scalar: str, run_code: bool) -> Plant:
    """The scenario's one vehicle, with its controller designed. A flight stack is in `scalar`."""
    scenario = load_scenario(source, {"vehicle": vehicle}, run_code=run_code)
    member, *others = scenario.members
    used = {component.plugin.name for component in member.components}
    if others or not used & {"controller/flight_stack", "controller/lqr"}:
        raise InputError(f"{source} must have one vehicle, with a flight stack or an LQR to export")
    if member.model.vehicle != vehicle:
        raise InputError(f"{source} overrides keys of the vehicle, so its controller is another's")
    if "controller/flight_stack" in used:
        scenario = replace(scenario, file=scenario.file.model_copy(update={"controller": scalar}))
    return Flight(scenario).parts.plants[0]
