"""Lap times through gates, and a computer pilot that races through them."""

from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from quadc.binding.records import place_of
from quadc.binding.scenery import box_numbers
from quadc.control.racing_line import racing_line
from quadc.control.tables import REQUESTS
from quadc.files import limits
from quadc.files.schema import Number, Positive, Schema, Vector, list_of
from quadc.model.performance import performance_of
from quadc.simulation.builder import ComponentBuilder, sized
from quadc.simulation.components.stack import STICKS
from quadc.simulation.scenario.plugin import built_in
from quadc.simulation.scenario.schema import ComponentKeys
from quadc.support.arguments import Floats
from quadc.support.errors import InputError


class GateEntry(Schema):
    center: Vector = Field(description="m")
    yaw: Number = Field(default=0.0, description="rad: the way through, from east toward north")
    size: Annotated[tuple[Positive, Positive], list_of(2)] = Field(
        default=(4.0, 3.0), description="m: the opening's width and height"
    )


def _check_gates(gates: tuple[GateEntry, ...]) -> tuple[GateEntry, ...]:
    if not 2 <= len(gates) <= limits.GATES:
        raise ValueError(f"must be 2 to {limits.GATES} gates")
    centers = np.array([gate.center for gate in gates])
    if np.abs(centers).max() > 1e5:
        raise ValueError("must be within 100 km")
    if np.linalg.norm(centers - np.roll(centers, 1, axis=0), axis=1).min() < 0.1:
        raise ValueError("must each be 0.1 m or more from the one before")
    return gates


Gates = Annotated[tuple[GateEntry, ...], AfterValidator(_check_gates)]


def line_through(gates: tuple[GateEntry, ...], speed: float, acceleration: float) -> Floats:
    centers, yaws = (np.array([getattr(gate, key) for gate in gates]) for key in ("center", "yaw"))
    return racing_line(centers, yaws, speed, acceleration)


class LapKeys(ComponentKeys):
    gates: Gates = Field(description="each a center, a yaw and a size")


def laps(builder: ComponentBuilder, settings: LapKeys) -> None:
    """The next gate, the count of laps, and the present, last and best lap's time, to a crash."""
    output = builder.write_own("next_gate")
    builder.write_own("count")
    for name in ("time", "last", "best"):
        builder.write_own(name, "s")
    gates = [box_numbers(gate.center, (0, *gate.size), gate.yaw) for gate in settings.gates]

    def bits() -> int:
        return place_of("plant", builder.workspace.plant_records[builder.plant.index], "bits")

    fields = {"state": builder.plant.places["state"], "bits": bits, "output": output}
    builder.run_in_core(
        "laps", fields | {"gates": builder.memory.numbers(gates), "gate_count": len(gates)}
    )


class RacerKeys(LapKeys):
    speed: Annotated[Positive, Field(ge=0.1, le=1000)] = Field(
        default=15.0, description="m/s, or 70 % of the vehicle's top speed"
    )
    acceleration: Annotated[Positive, Field(ge=0.1, le=1000)] = Field(
        default=9.0, description="m/s^2, in bends"
    )


def racer(builder: ComponentBuilder, settings: RacerKeys) -> None:
    """A computer pilot: it races through gates by the sticks of a flight stack in angle mode."""
    model, places = builder.member.model, builder.plant.places
    with builder.designing():
        able = performance_of(model.vehicle)
    line = line_through(
        settings.gates, min(settings.speed, 0.7 * (able.top_speed or np.inf)), settings.acceleration
    )
    gaps = np.linalg.norm(line[:, :3] - builder.member.start.position, axis=1)

    def max_angle() -> Any:
        assert builder.plant.design
        return builder.plant.design.settings["max_angle"]

    with builder.blaming():
        if not able.hover_throttle or not model.options.gravity(model.vehicle):
            raise InputError(f"{model.vehicle.name} cannot hover, so it cannot race")
    fields = {name: places[name] for name in ("state", "specific_force")} | {
        "mode": builder.read("stack/state", 1).place,
        "angle_mode": REQUESTS["angle"],
        "sticks": builder.write(STICKS, sized(4, "")).place,
        "line": builder.memory.numbers(line),
        "point_count": len(line),
        "spacing": np.linalg.norm(line[1, :3] - line[0, :3]),
        "gravity": model.options.gravity(model.vehicle),
        "max_angle": max_angle,
        "nearest": np.argmin(gaps),
        "hover_throttle": able.hover_throttle,
    }
    builder.run_in_core("racer", fields)


PLUGINS = [
    built_in("sensor/laps", laps),
    built_in("controller/racer", racer, rate=100, needs="rotors"),
]
