"""Write a vehicle's model, Jacobians and flight stack as stand-alone C.

For example:
  quadc export rp1 --out model
  quadc export rp1 --law mpc --out controller
  quadc export my_quad.yaml --scalar posit16 --compensated --prefix narrow --out model
"""

import argparse
import json
import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

from quadc.cli.flights import add_law, add_run_code, users_errors
from quadc.cli.terminal import COMPENSATED_HELP
from quadc.compiler import find_engine
from quadc.control import Design, StackTypes, design_regulator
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
    scalars = f"{', '.join(EXPORT_SCALARS)} (default: %(default)s); or for a mixed stack, as in "
    scalars += "estimator=float32,law=float16,rate_loop=posit16"
    add("--scalar", metavar="S", default="float32", help=scalars)
    add("--compensated", action=argparse.BooleanOptionalAction, help=COMPENSATED_HELP)
    add("--full", action="store_true", help="include the mixer, every effect and the world")
    add("--scenario", metavar="S", help="take the controller's settings and routes from this one")
    add_law(parser)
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
    types = StackTypes.of(options.scalar)
    scalar, compensated, dt = types.law, options.compensated, options.dt
    model, taped = Model(vehicle, scalar, compensated=compensated), is_taped(scalar, compensated)
    inputs = inputs_among(options.vehicle, options.scenario, options.law)
    folder = ExportFolder(options.out, vehicle, inputs, options.prefix)
    files = export_sources(vehicle, scalar, options.full, compensated=compensated, dt=dt)
    is_asked_for = options.scenario or options.lqr or options.law or types.is_mixed
    has_stack = is_asked_for or not vehicle.uncontrollable_axes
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
        print(json.dumps({"vehicle": vehicle.name, "scalar": str(types), "files": paths}))
        return 0
    names = ", ".join(path.name for path in written)
    print(f"Wrote {names} to {options.out} ({described(model)}).")
    if types.is_mixed:
        print(f"The flight stack is mixed: {types}. The model has the law's type.")
    if taped:
        print("Its model takes rotor speeds over flat ground, and has no mixer or Jacobians.")
    if not has_stack:
        axes = " or ".join(vehicle.uncontrollable_axes)
        print(f"It cannot control {axes}, so it has no flight stack.")
    return 0


def _controllers(model: Model, options: argparse.Namespace) -> dict[str, str]:
    vehicle, scalar = model.vehicle, model.scalar
    with users_errors():
        plant = _plant_of(options, vehicle) if options.scenario else None
    regulator = plant.regulator if plant else None
    if (regulator or options.lqr) and find_engine(scalar).is_software:
        raise InputError(f"an LQR is exported only in float32 and float64, and not in {scalar}")
    design = plant.design if plant else None
    design = design or Design.of(options.scalar, {"law": options.law}, partial(Model, vehicle))
    if not plant and design.law and design.law.engine is not design.engine:
        _log.info("%s", design.law.why_in_float32)
    files = stack_sources(design, plant.routes if plant else ())
    if options.lqr and not regulator:
        regulator = design_regulator(Model(vehicle))
    return files | (lqr_sources(regulator, scalar) if regulator else {})


def _plant_of(options: argparse.Namespace, vehicle: Vehicle) -> Plant:
    """The scenario's one vehicle, with its controller designed in the export's type."""
    source, scalar = options.scenario, str(StackTypes.of(options.scalar))
    keys = {"vehicle": vehicle} | ({"law": options.law} if options.law else {})
    scenario = load_scenario(source, keys, run_code=options.run_code)
    member, *others = scenario.members
    used = {component.plugin.name for component in member.components}
    if others or not used & {"controller/flight_stack", "controller/lqr"}:
        raise InputError(f"{source} must have one vehicle, with a flight stack or an LQR to export")
    if member.model.vehicle != vehicle:
        raise InputError(f"{source} overrides keys of the vehicle, so its controller is another's")
    if "controller/flight_stack" in used:
        scenario = replace(scenario, file=scenario.file.model_copy(update={"controller": scalar}))
    return Flight(scenario).parts.plants[0]
