"""The built-in sensors' settings. `core/components/sensors.h` runs them."""

import math
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from quadc import frames
from quadc.files.schema import (
    ABSENT,
    Direction,
    Flag,
    Number,
    Positive,
    Vector,
    one_or_more,
    whole_from,
)
from quadc.simulation.builder import ComponentBuilder
from quadc.simulation.components.conditioner import Conditioners, Output, SensorKeys
from quadc.simulation.plant import XYZ
from quadc.simulation.scenario.plugin import built_in
from quadc.simulation.scenario.schema import SignalName
from quadc.support.errors import InputError
from quadc.trace.about import numbered

Defaults = dict[str, dict[str, Any]]


class MountedKeys(SensorKeys):
    mount: Vector = Field(default=ABSENT, description="m from the body origin")


def _mounting(builder: ComponentBuilder, settings: MountedKeys) -> dict[str, Any]:
    """With no `mount`, a sensor is at the centre of mass."""
    place = {"mount": settings.mount, "is_offset": True} if settings.mount else {}
    return place | {"center": builder.plant.places["center"]}


def _truth(builder: ComponentBuilder, *names: str) -> dict[str, Any]:
    return {name: builder.plant.places[name] for name in names}


class ImuKeys(MountedKeys):
    DEFAULTS: ClassVar[Defaults] = {
        "gyro": {"noise": 0.002},
        "accel": {"noise": 0.02, "bias": 0.01},
        "attitude": {"lag": 0.02, "noise": math.radians(0.02)},
    }
    gyro: Output
    accel: Output
    attitude: Output


def imu(builder: ComponentBuilder, settings: ImuKeys) -> None:
    """Body rates, specific force, and a lagged attitude as a quaternion and as Euler angles."""
    made = Conditioners(builder, settings)
    fields = _truth(builder, "state", "specific_force", "angular_acceleration") | {
        "gyro": made.output("gyro", "rad/s", XYZ),
        # Over the whole period, so that no bump falls between samples.
        "accel": made.output("accel", "m/s^2", XYZ, window=builder.period),
        "attitude": made.output("attitude", "", tuple("wxyz")),
        "euler": builder.write_own("euler", "rad", ("roll", "pitch", "yaw")),
    }
    builder.run_in_core("imu", fields | _mounting(builder, settings), made.have_memory)


class RangefinderKeys(MountedKeys):
    DEFAULTS: ClassVar[Defaults] = {
        "range": {"delay": 0.02, "noise": 0.005},
        "range_rate": {"delay": 0.02, "noise": 0.005},
    }
    axis: Direction = Field(default=(0.0, 0.0, -1.0), description="in the body frame")
    reach: Annotated[Positive, Field(le=1e9)] = Field(default=4.0, description="m")
    range: Output
    range_rate: Output


def rangefinder(builder: ComponentBuilder, settings: RangefinderKeys) -> None:
    """The distance along a body axis to the ground, a box or water, and its rate."""
    made = Conditioners(builder, settings)
    timing, rate_timing = (
        Output(**keys.model_dump(include={"delay", "average"}, exclude_none=True))
        for keys in (settings.range, settings.range_rate)
    )
    fields = _truth(builder, "state") | {
        "axis": np.divide(settings.axis, math.hypot(*settings.axis)),
        "reach": settings.reach,
        "ground_z": builder.plant.model.constants["ground_z"],
        **builder.workspace.boxes,
        "range": made.output("range", "m"),
        "rate": made.output("range_rate", "m/s"),
        "seen": made.conditioner("valid", timing, builder.write_own("valid"), 1),
        "rate_seen": made.conditioner("valid", rate_timing, builder.memory.zeros(1), 1),
    }
    if not settings.range.limits:
        fields["range"] |= {"low": 0.0, "high": settings.reach}
    builder.run_in_core("rangefinder", fields | _mounting(builder, settings), made.have_memory)


class EncoderKeys(SensorKeys):
    DEFAULTS: ClassVar[Defaults] = {"angle": {}, "speed": {}}
    counts: Annotated[int, whole_from(1, 2**32)] = Field(default=4096, description="in a turn")
    joint: Annotated[tuple[SignalName, ...], BeforeValidator(one_or_more)] = Field(
        default=(), description="one or more actuators; by default the rotors"
    )
    angle: Output
    speed: Output


def encoder(builder: ComponentBuilder, settings: EncoderKeys) -> None:
    """The angle of each rotor or joint within its turn, in counts, and its speed."""
    made, size = Conditioners(builder, settings), len(settings.joint) or builder.plant.rotors
    if not size:
        with builder.blaming():
            name = builder.plant.model.vehicle.name
            raise InputError(f"sensor/encoder needs a 'joint', since {name} has no rotors")
    joints = [
        {part: builder.read(f"{name}/{part}", 1, "joint").place for part in ("angle", "rate")}
        for name in settings.joint
    ]
    fields = _truth(builder, "state") | {
        "counts": settings.counts,
        "joints": builder.memory.records("joint", joints) if joints else 0,
        "turned": builder.memory.zeros(size),
        "speeds": builder.memory.zeros(size),
        "angle": made.output("angle", "counts", numbered(size)),
        "speed": made.output("speed", "rad/s", numbered(size)),
    }
    builder.run_in_core("encoder", fields, always=True)


class LoadCellKeys(MountedKeys):
    DEFAULTS: ClassVar[Defaults] = {
        "force": {"average": 0.01, "noise": 0.005},
        "torque": {"average": 0.01, "noise": 0.0001},
    }
    tare: Flag = Field(default=True, description="take off the weight at the start")
    force: Output
    torque: Output


def load_cell(builder: ComponentBuilder, settings: LoadCellKeys) -> None:
    """The force and torque that a fixed vehicle puts on its stand, in the body frame."""
    member, made = builder.member, Conditioners(builder, settings)
    with builder.blaming():
        if not member.keys.fixed:
            raise InputError("sensor/wrench is under a stand: give the vehicle 'fixed: true'")
    vehicle = member.model.vehicle
    weight = vehicle.mass * member.model.options.gravity(vehicle) * settings.tare
    fields = _truth(builder, "load") | {
        "tare": frames.body_velocity(member.start.attitude, (0, 0, -weight)),
        "force": made.output("force", "N", XYZ),
        "torque": made.output("torque", "N m", XYZ),
    }
    builder.run_in_core("load_cell", fields | _mounting(builder, settings), made.have_memory)


class BarometerKeys(SensorKeys):
    DEFAULTS: ClassVar[Defaults] = {"pressure": {"noise": 1.2}}
    elevation: Annotated[Number, Field(ge=-1000, le=11000)] = Field(
        default=0.0, description="m of z = 0 above the sea"
    )
    pressure: Output


def barometer(builder: ComponentBuilder, settings: BarometerKeys) -> None:
    """The standard atmosphere's pressure, and the height that the reading implies."""
    made = Conditioners(builder, settings)
    fields = _truth(builder, "state") | {
        "elevation": settings.elevation,
        "pressure": made.output("pressure", "Pa"),
        "height": builder.write_own("height", "m"),
    }
    builder.run_in_core("barometer", fields, made.have_memory)


class MagnetometerKeys(SensorKeys):
    DEFAULTS: ClassVar[Defaults] = {"field": {"noise": 3e-7}}
    earth: Vector = Field(default=(0.0, 2.2e-5, -4.2e-5), description="T, east-north-up")
    field: Output


def magnetometer(builder: ComponentBuilder, settings: MagnetometerKeys) -> None:
    """The Earth's magnetic field in the body frame."""
    made = Conditioners(builder, settings)
    fields = {"earth": settings.earth, "field": made.output("field", "T", XYZ)}
    builder.run_in_core("magnetometer", _truth(builder, "state") | fields, made.have_memory)


def _check_origin(origin: tuple[float, ...]) -> tuple[float, ...]:
    if abs(origin[0]) > 89 or abs(origin[1]) > 180 or abs(origin[2]) > 1e5:
        raise ValueError("must be a latitude within 89 degrees, a longitude within 180, and metres")
    return origin


class GpsKeys(SensorKeys):
    DEFAULTS: ClassVar[Defaults] = {
        "position": {"delay": 0.1, "noise": (0.3, 0.3, 0.6)},
        "velocity": {"delay": 0.1, "noise": (0.05, 0.05, 0.1)},
    }
    origin: Annotated[Vector, AfterValidator(_check_origin)] = Field(
        default=(47.0, 8.0, 0.0), description="latitude and longitude in degrees, and m"
    )
    position: Output
    velocity: Output


def gps(builder: ComponentBuilder, settings: GpsKeys) -> None:
    """Position and velocity, east-north-up, and the position as latitude and longitude."""
    made = Conditioners(builder, settings)
    fields = _truth(builder, "state") | {
        "origin": settings.origin,
        "position": made.output("position", "m", XYZ),
        "velocity": made.output("velocity", "m/s", XYZ),
        "geodetic": builder.write_own("geodetic", "deg, m", ("latitude", "longitude", "altitude")),
    }
    builder.run_in_core("gps", fields, made.have_memory)


class MocapKeys(SensorKeys):
    DEFAULTS: ClassVar[Defaults] = {
        "position": {"delay": 0.01, "noise": 0.001},
        "attitude": {"delay": 0.01, "noise": 0.003},
    }
    position: Output
    attitude: Output


def mocap(builder: ComponentBuilder, settings: MocapKeys) -> None:
    """Position and attitude, from motion capture."""
    made = Conditioners(builder, settings)
    fields = _truth(builder, "state") | {
        "position": made.output("position", "m", XYZ),
        "attitude": made.output("attitude", "", tuple("wxyz")),
        "euler": builder.memory.zeros(3),
    }
    builder.run_in_core("mocap", fields, made.have_memory)


class BatteryKeys(SensorKeys):
    DEFAULTS: ClassVar[Defaults] = {"voltage": {"noise": 0.01}, "charge": {}}
    voltage: Output
    charge: Output


def battery(builder: ComponentBuilder, settings: BatteryKeys) -> None:
    """The supply's voltage, and the share of its energy that is left."""
    made, has_supply = Conditioners(builder, settings), builder.plant.model.vehicle.nominal_voltage
    fields = {
        "volts": builder.read("voltage").place if has_supply else builder.memory.zeros(1),
        "share": builder.read("charge").place,
        "voltage": made.output("voltage", "V"),
        "charge": made.output("charge", ""),
    }
    builder.run_in_core("battery_monitor", fields, made.have_memory)


PLUGINS = [
    built_in("sensor/imu", imu, rate=500),
    built_in("sensor/rangefinder", rangefinder, rate=500),
    built_in("sensor/encoder", encoder, rate=1000),
    built_in("sensor/wrench", load_cell, rate=100),
    built_in("sensor/barometer", barometer, rate=50),
    built_in("sensor/magnetometer", magnetometer, rate=100),
    built_in("sensor/gps", gps, rate=10),
    built_in("sensor/mocap", mocap, rate=100),
    built_in("sensor/battery", battery, rate=500, needs="rotors"),
]
