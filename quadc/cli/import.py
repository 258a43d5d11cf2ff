"""Make a vehicle file from Gazebo's SDF, or from a URDF such as gym-pybullet-drones'.

For example:
  quadc import models/x500/model.sdf --out x500.yaml
  quadc import cf2x.urdf --out cf2x.yaml
"""

import argparse
import json

from quadc.importing import import_vehicle
from quadc.support.errors import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="an SDF or URDF file, or the folder of a Gazebo model")
    add("--out", metavar="FILE.yaml", required=True, help="the vehicle's file")


def run(options: argparse.Namespace) -> int:
    summary = import_vehicle(options.file, options.out)
    if options.json:
        print(json.dumps(summary, indent=2))
        return 0
    print(f"{summary['name']}: {summary['mass']:.4g} kg, {counted(summary['rotors'], 'rotor')}")
    print(*(f"  {note}" for note in summary["notes"]), f"Wrote {options.out}", sep="\n")
    return 0
