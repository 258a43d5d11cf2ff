"""The page: one file that holds its scripts, the core, and every flight that it can begin."""

import base64
import html
import json
import warnings
import zlib
from pathlib import Path
from typing import Any

from quadc.control import FittedLaw, Policy, load_law
from quadc.fly import scenarios, snapshots
from quadc.model import Model, lifting_power
from quadc.report import scripted_page
from quadc.simulation import Course, Keys
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, bundled_multirotors, load_vehicle, with_rotors
from quadc.viewer import Airframe

_PAGE = Path(__file__).with_name("page")
_SCRIPTS = (
    *("core", "piloted", "trace", "race", "settings", "gamepad", "controls"),
    *("meshes", "shaders", "painter", "view", "hints", "display", "menu", "main"),
)
_LEAST_THRUST = 1.2  # times the weight; the stack keeps a tenth for steering
_LINE_STRIDE = 4  # of the racing line's points, for the track that is drawn under it


def page_data(
    course: Course, chosen: str | None, law: str | None
) -> tuple[Keys, dict[str, FittedLaw]]:
    """Also gives the law, fitted for each number type. `chosen` is a bundled vehicle's name, or a
    file, which joins them. A law is made for one vehicle, so the pilot then has only that.
    A policy that races is no law for a pilot, and is the first rival."""
    loaded = load_law(law)
    is_racer = isinstance(loaded, Policy) and "gates" in loaded.interface.observation
    racer, law = law if is_racer else None, law if loaded and not is_racer else None
    chosen = chosen or ("rp1" if loaded else None)
    vehicles = {name: load_vehicle(name) for name in bundled_multirotors()}
    if chosen is not None and chosen not in vehicles:
        yours = with_rotors(load_vehicle(chosen), "flying in the browser")
        vehicles, chosen = {"your own": yours} | vehicles, "your own"

    rivals = []
    for slot, (name, *pace) in enumerate(scenarios.RIVALS, 1):
        flight = snapshots.ready(scenarios.rivals_scenario(course, vehicles[name], slot, *pace))
        rivals.append(_described(vehicles[name]) | {"snapshot": snapshots.snapshot(flight)})
    laws: dict[str, FittedLaw] = {}
    if racer and chosen:
        own = snapshots.ready(scenarios.policys_scenario(course, vehicles[chosen], 1, racer))
        design = own.parts.plants[0].design
        assert design
        assert design.law
        laws["float32"], label = design.law, {"name": design.law.name}
        rivals[0] = _described(vehicles[chosen]) | label | {"snapshot": snapshots.snapshot(own)}
    offered = {name: one for name, one in vehicles.items() if not law or name == chosen}
    flyable = [_flyable(course, name, vehicle, law, laws) for name, vehicle in offered.items()]
    data = {
        "tables": snapshots.core_tables(),
        "scenery": snapshots.shared_scenery(flight),
        "course": _drawn(course),
        "chosen": chosen,
        "law": laws["float32"].name if law else None,
        "vehicles": flyable,
        "rivals": rivals,
    }
    return data, laws


def _described(vehicle: Vehicle) -> Keys:
    frame = Airframe.of(vehicle)
    return {"name": vehicle.name, "shape": {"rotors": frame.rotors(), "reach": frame.reach}}


def _flyable(
    course: Course, name: str, vehicle: Vehicle, law: str | None, laws: dict[str, FittedLaw]
) -> Keys:
    # The stack makes up for the battery's sag, so its stick is a throttle at the nominal voltage.
    ratio, hover_throttle = (
        lifting_power(vehicle, vehicle.nominal_voltage) if vehicle.gravity else (0, None)
    )
    if not hover_throttle:
        raise InputError(f"{vehicle.name} cannot hover, so there is nothing to fly")
    if ratio < _LEAST_THRUST:
        words = (
            f"has only {ratio:.2f} times its weight in thrust, and may not lift in position hold"
        )
        warnings.warn(f"{vehicle.name} {words}", stacklevel=1)
    if Model(vehicle).limits.max_dt < scenarios.DT:
        raise InputError(
            f"{vehicle.name}'s motor_time_constant is shorter than the page's step of 1 ms"
        )
    flights = {}
    for scalar in scenarios.STACK_SCALARS:
        try:
            flights[scalar] = snapshots.ready(
                scenarios.pilots_scenario(course, vehicle, scalar, law)
            )
        except InputError as error:
            if scalar == "float32":
                raise
            warnings.warn(f"{vehicle.name} is not offered in {scalar}: {error}", stacklevel=1)
            continue
        if (design := flights[scalar].parts.plants[0].design) and design.law:
            laws[scalar] = design.law
    return _described(vehicle) | {
        "id": name,
        "hover_throttle": hover_throttle,
        "snapshots": {scalar: snapshots.snapshot(flight) for scalar, flight in flights.items()},
        "about": flights["float32"].about(),
    }


def _drawn(course: Course) -> Keys:
    bars = course.world["boxes"][len(course.buildings) :]
    return {
        "ground": course.world["ground_z"],
        "buildings": course.buildings,
        "water": course.world["water"],
        "gates": [gate | {"bars": bars[4 * i : 4 * i + 4]} for i, gate in enumerate(course.gates)],
        "line": course.line[:: _LINE_STRIDE if len(course.line) > 100 else 1, :3].round(3).tolist(),
    }


def _packed(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 9)).decode()


def page(course: Course, data: dict[str, Any], module: bytes) -> str:
    """Users' text is either escaped or inside the packed data."""
    return scripted_page(
        _PAGE,
        _SCRIPTS,
        course=html.escape(course.name),
        data=_packed(json.dumps(data, allow_nan=False).encode()),
        core=_packed(module),
    )
