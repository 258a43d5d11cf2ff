"""Write a vehicle's model, Jacobians and flight stack as stand-alone C99."""

from __future__ import annotations

import argparse
import json
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from quadc.errors import InputError
from quadc.files.output import write_files
from quadc.model import Model
from quadc.vehicle import Vehicle, load_vehicle

if TYPE_CHECKING:
    from quadc.simulation.plant import Plant

_OPTIONAL = {f"quadc_{part}.{end}" for part in ("stack", "lqr", "jacobians") for end in "ch"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("vehicle", metavar="VEHICLE", help="a bundled name, such as rp1, or a file")
    parser.add_argument(
        "--scalar",
        default="float32",
        help="float32 (the default), float64, posit16, bfloat16, float16 or posit32",
    )
    parser.add_argument(
        "--compensated", action="store_true", help="carry each step's rounding into the next"
    )
    parser.add_argument(
        "--full",
        action="store_true",
        help="include the mixer, every effect and the world, even if the vehicle needs none",
    )
    parser.add_argument(
        "--scenario", metavar="S", help="take the controller's settings and routes from this one"
    )
    parser.add_argument("--lqr", action="store_true", help="also write an LQR for hover")
    parser.add_argument(
        "--vectors",
        metavar="STEPS",
        type=int,
        help="also write every operation of this many steps, for an RTL test bench",
    )
    parser.add_argument(
        "--dt",
        metavar="S",
        type=float,
        help="the time step of the vectors, and of quadc_default_timestep; 0.001 if not given",
    )
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="where to write")


def run(options: argparse.Namespace) -> int:
    from quadc.export import export_sources, is_taped, jacobian_sources, vector_sources
    from quadc.export.assembling import described
    from quadc.export.project import project_sources

    vehicle = load_vehicle(options.vehicle)
    scalar, compensated, dt = options.scalar, options.compensated, options.dt
    model, taped = Model(vehicle, scalar, compensated=compensated), is_taped(scalar, compensated)
    if taped and (options.scenario or options.lqr):
        raise InputError(
            f"--{'lqr' if options.lqr else 'scenario'} sets up a controller, which is exported "
            f"only in float32 and float64 without compensation, and not in {described(model)}"
        )
    if dt is not None and not taped and options.vectors is None:
        raise InputError(f"--dt changes nothing in a {scalar} export: use QUADC_TIMESTEP(dt) in C")

    files = export_sources(vehicle, scalar, options.full, compensated=compensated, dt=dt)
    has_stack = not taped and (options.scenario or options.lqr or not vehicle.uncontrollable_axes)
    files |= {} if taped else jacobian_sources(model, options.full)
    files |= _controllers(model, options) if has_stack else {}
    files |= {} if options.vectors is None else vector_sources(model, options.vectors, dt)
    files |= project_sources(model, files, dt, options.out)
    paths = list(map(str, write_files(options.out, files)))
    if stale := sorted({path.name for path in options.out.glob("quadc_*")} & _OPTIONAL - {*files}):
        warnings.warn(f"an earlier export left {', '.join(stale)}, which may not fit", stacklevel=1)
    if options.json:
        print(json.dumps({"vehicle": vehicle.name, "scalar": scalar, "files": paths}))
        return 0
    print(f"Wrote {', '.join(files)} to {options.out} ({described(model)}).")
    if taped:
        print("It takes rotor speeds over flat ground. It has no flight stack, mixer or Jacobians.")
    elif not has_stack:
        axes = " or ".join(vehicle.uncontrollable_axes)
        print(f"It cannot control {axes}, so it has no flight stack.")
    return 0


def _controllers(model: Model, options: argparse.Namespace) -> dict[str, str]:
    from quadc.control.design import Design
    from quadc.control.lqr import design_regulator
    from quadc.export import lqr_sources, stack_sources

    vehicle, scalar = model.vehicle, model.scalar
    plant = _plant_of(options.scenario, vehicle) if options.scenario else None
    if plant and plant.design:
        plant = _plant_of(options.scenario, vehicle, controller=scalar)
    design = plant.design if plant and plant.design else Design(model, {})
    files = stack_sources(design, plant.routes if plant else ())
    if plant and plant.regulator:
        return files | lqr_sources(plant.regulator, scalar)
    return files | (lqr_sources(design_regulator(Model(vehicle)), scalar) if options.lqr else {})


def _plant_of(scenario: str, vehicle: Vehicle, controller: str | None = None) -> Plant:
    from quadc import Simulation

    keys = {"controller": controller} if controller else {}
    plant, *others = Simulation(scenario, vehicle=vehicle, **keys)._flight.parts.plants
    if others or not (plant.design or plant.regulator):
        raise InputError(
            f"{scenario} must have one vehicle, with a flight stack or an LQR to export"
        )
    if plant.model.vehicle != vehicle:
        raise InputError(
            f"{scenario} overrides keys of the vehicle, so its controller is another's"
        )
    return plant
