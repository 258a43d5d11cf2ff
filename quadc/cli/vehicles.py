"""List the bundled vehicles, or show what the model makes of one.

For example:
  quadc vehicles freestyle_5in
"""

import argparse
import json
from dataclasses import asdict
from typing import Any

from quadc.cli.terminal import print_table
from quadc.performance import HARD, Performance, performance_of
from quadc.vehicle import Vehicle, bundled_vehicles, load_vehicle


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="a bundled name or a file")


def run(options: argparse.Namespace) -> int:
    if options.name is None:
        _list(options.json)
    else:
        _show(load_vehicle(options.name), options.json)
    return 0


def _outline(vehicle: Vehicle) -> dict[str, Any]:
    return {
        "name": vehicle.name,
        "mass": vehicle.mass,
        "rotors": len(vehicle.rotors),
        "layout": vehicle.layout,
    }


def _list(as_json: bool) -> None:
    outlines = {key: _outline(load_vehicle(key)) for key in bundled_vehicles()}
    if as_json:
        print(json.dumps(outlines, indent=2))
        return
    rows = [
        (key, f"{o['mass']:g}", str(o["rotors"]), f"{o['name']} ({o['layout']})")
        for key, o in outlines.items()
    ]
    title = "Bundled vehicles. 'quadc vehicles NAME' shows what one can do."
    print_table(title, ("vehicle", "mass [kg]", "rotors", "name and layout"), rows, prose=True)


def _show(vehicle: Vehicle, as_json: bool) -> None:
    figures = performance_of(vehicle)
    if as_json:
        more: dict[str, Any] = {
            "inertia": vehicle.inertia,
            "uncontrollable_axes": vehicle.uncontrollable_axes,
        }
        more["envelope"] = asdict(vehicle.envelope)
        print(json.dumps(_outline(vehicle) | more | asdict(figures), indent=2))
        return
    rotors = f"{len(vehicle.rotors)} rotors ({vehicle.layout or 'listed'})"
    title = f"{vehicle.name}: {vehicle.mass:g} kg, {rotors}"
    print_table(title, ("from the model", ""), _rows(vehicle, figures))
    if axes := vehicle.uncontrollable_axes:
        print(f"It cannot control {' or '.join(axes)}: it has no mixer, and needs rotor commands.")
    if vehicle._hover_imbalance:
        print(f"It cannot hover still: {vehicle._hover_imbalance}")
    if figures.top_speed and figures.top_speed > vehicle.envelope.airspeed:
        limit = vehicle.envelope.airspeed
        print(
            f"Its numbers are meant for airspeeds up to {limit:g} m/s, so distrust the top speed."
        )


def _rows(vehicle: Vehicle, figures: Performance) -> list[tuple[str, str]]:
    ratio, speed = figures.thrust_to_weight, figures.top_speed
    rows = [("thrust to weight", "no gravity" if ratio is None else f"{ratio:.2f}")]
    if figures.hover_throttle is None:
        reason = "too little thrust" if (ratio or 0) <= 1 else "no throttle gives hover speeds"
        return [*rows, ("hover throttle", f"cannot hover: {reason}")]
    rows += [
        ("hover throttle", f"{100 * figures.hover_throttle:.0f} %"),
        (
            "top speed",
            f"{speed:.1f} m/s ({3.6 * speed:.0f} km/h)" if speed else "no limit: too little drag",
        ),
    ]
    if figures.hover_time is None:
        return [*rows, ("flight time", "no limit: no power keys")]
    times = {
        "hovering": figures.hover_time,
        f"cruising at {figures.cruise_speed or 0:.1f} m/s": figures.cruise_time,
        f"flown hard ({HARD:g} g)": figures.hard_time,
    }
    return rows + [
        (f"flight time, {how}", f"{time / 60:.1f} min") for how, time in times.items() if time
    ]
