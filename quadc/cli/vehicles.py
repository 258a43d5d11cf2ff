"""List the bundled vehicles, or show what the model makes of one.

For example:
  quadc vehicles freestyle_5in
"""

import argparse
import json
from dataclasses import asdict, replace
from typing import Any

from quadc.cli.terminal import print_table
from quadc.model import HARD, Performance, flapper_performance, performance_of
from quadc.vehicle import Vehicle, bundled_vehicles, given_keys, hover_imbalance, load_vehicle


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="a bundled name or a file")


def run(options: argparse.Namespace) -> int:
    if options.name is None:
        _list(options.json)
    else:
        vehicle = load_vehicle(options.name)
        (_show_flapper if vehicle.wings else _show)(vehicle, options.json)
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
        (key, f"{o['mass']:g}", str(o["rotors"]), f"{o['name']} ({o['layout'] or 'wings'})")
        for key, o in outlines.items()
    ]
    title = "Bundled vehicles. 'quadc vehicles NAME' shows what one can do."
    print_table(title, ("vehicle", "mass [kg]", "rotors", "name and layout"), rows, prose=True)


def _show_flapper(vehicle: Vehicle, as_json: bool) -> None:
    figures = flapper_performance(vehicle)
    if as_json:
        print(
            json.dumps(_outline(vehicle) | {"inertia": vehicle.inertia} | asdict(figures), indent=2)
        )
        return
    ratio = figures.thrust_to_weight
    rows = [("lift to weight", "no gravity" if ratio is None else f"{ratio:.2f}")]
    if figures.hover_frequency is None:
        rows += [("hover frequency", "cannot hover: too little lift")]
    else:
        rows += [("hover frequency", f"{figures.hover_frequency:.3g} Hz")]
        rows += [("power that the wings take", f"{figures.hover_power:.3g} W")]
    print_table(f"{vehicle.name}: {vehicle.mass:g} kg, 2 wings", ("from the model", ""), rows)


def _show(vehicle: Vehicle, as_json: bool) -> None:
    figures = performance_of(vehicle)
    if (
        not {"battery_capacity", "battery_mah"} & given_keys(vehicle).keys()
    ):  # the default is no guess
        figures = replace(figures, hover_time=None, cruise_time=None, hard_time=None)
    if as_json:
        more: dict[str, Any] = {
            "inertia": vehicle.inertia,
            "uncontrollable_axes": vehicle.uncontrollable_axes,
        }
        more["envelope"] = asdict(vehicle.envelope)
        shown = asdict(figures) | dict.fromkeys(figures.beyond_envelope)
        print(json.dumps(_outline(vehicle) | more | shown, indent=2))
        return
    rotors = f"{len(vehicle.rotors)} rotors ({vehicle.layout or 'listed'})"
    title = f"{vehicle.name}: {vehicle.mass:g} kg, {rotors}"
    print_table(title, ("from the model", ""), _rows(vehicle, figures))
    if axes := vehicle.uncontrollable_axes:
        print(f"It cannot control {' or '.join(axes)}: it has no mixer, and needs rotor commands.")
    if hover_imbalance(vehicle):
        print(f"It cannot hover still: {hover_imbalance(vehicle)}")
    if figures.beyond_envelope:
        print(
            "The vehicle's 'envelope' says where its numbers hold. Far beyond, they give no figure."
        )


def _rows(vehicle: Vehicle, figures: Performance) -> list[tuple[str, str]]:
    envelope, ratio, speed = vehicle.envelope, figures.thrust_to_weight, figures.top_speed
    limits = {
        "airspeed": f"beyond the envelope's {envelope.airspeed:g} m/s",
        "rotor_speed": "needs rotors beyond the envelope's {:.0%} to {:.0%}".format(
            *envelope.rotor_speed
        ),
    }

    def within(key: str, text: str) -> str:
        return limits.get(figures.beyond_envelope.get(key, ""), text)

    lift = "no gravity" if ratio is None else f"{ratio:.2f}"
    rows = [("thrust to weight", within("thrust_to_weight", lift))]
    if figures.hover_throttle is None:
        reason = "too little thrust" if (ratio or 0) <= 1 else "no throttle gives hover speeds"
        return [*rows, ("hover throttle", f"cannot hover: {reason}")]
    fastest = f"{speed:.1f} m/s ({3.6 * speed:.0f} km/h)" if speed else "not known: too little drag"
    rows += [
        ("hover throttle", within("hover_throttle", f"{100 * figures.hover_throttle:.0f} %")),
        ("top speed", within("top_speed", fastest)),
    ]
    if figures.hover_time is None:
        return [*rows, ("flight time", "not known: needs battery and power keys")]
    times = {
        "hover_time": "hovering",
        "cruise_time": f"cruising at {figures.cruise_speed or 0:.1f} m/s",
        "hard_time": f"flown hard ({HARD:g} g)",
    }
    return rows + [
        (f"flight time, {how}", within(key, f"{time / 60:.1f} min"))
        for key, how in times.items()
        if (time := getattr(figures, key))
    ]
