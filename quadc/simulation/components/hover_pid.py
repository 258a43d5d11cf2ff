"""The flapper's controller: its settings, and gains that follow from the vehicle.
`core/components/hover_pid.h` runs it."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from quadc.files.schema import ABSENT, Positive
from quadc.simulation.builder import ComponentBuilder
from quadc.simulation.components.actuators import FollowerKeys, ServoKeys
from quadc.simulation.components.conditioner import Output
from quadc.simulation.components.optimal import BodyStateKeys, state_inputs
from quadc.simulation.components.stroke_model import StrokeModel
from quadc.simulation.components.waypoints import WaypointKeys, timetable
from quadc.simulation.components.wings import (
    CrankKeys,
    SinusoidalStrokeKeys,
    require_wing_forces,
    wings_of,
)
from quadc.simulation.plant import XYZ
from quadc.simulation.scenario.component import Component
from quadc.simulation.scenario.plugin import built_in
from quadc.support.errors import InputError
from quadc.trace.about import Signal
from quadc.vehicle import AcuteAngle, mean_load, tensor

_MEANS = 19  # MEAN_COUNT of `hover_pid.h`
_MOST_LEAD = 5.0
_LOWEST_FREQUENCY = 0.4  # of a hover's, that the means still cover a stroke of


class HoverPidKeys(WaypointKeys):
    max_tilt: AcuteAngle = Field(default=0.7, description="rad, of each servo")
    attitude_bandwidth: Positive = Field(default=ABSENT, description="rad/s")
    position_bandwidth: Positive = Field(default=ABSENT, description="rad/s")
    state: BodyStateKeys = Field(
        default=BodyStateKeys(),
        description="signals in place of the truth: {position: mocap/position}",
    )


def _stroke_of(builder: ComponentBuilder) -> Component:
    kinds = SinusoidalStrokeKeys | CrankKeys
    strokes = [one for one in builder.member.components if isinstance(one.settings, kinds)]
    if len(strokes) != 1:
        raise InputError(
            "controller/hover_pid needs one actuator/sinusoidal_stroke or actuator/dc_motor_crank"
        )
    return strokes[0]


def _hover(builder: ComponentBuilder, stroke: Component) -> StrokeModel:
    model, given = builder.plant.model, getattr(stroke.settings, "amplitude", None)
    if not (gravity := model.options.gravity(model.vehicle)):
        raise InputError("controller/hover_pid needs gravity to steer by")
    amplitude = given if isinstance(given, float) else wings_of(builder).amplitude
    return StrokeModel.hovering(model.vehicle, gravity, amplitude)


def _drive(builder: ComponentBuilder, stroke: Component, hover: StrokeModel) -> dict[str, Any]:
    """The stroke's command, as a quadratic of the frequency that is wanted."""
    keys, wings = stroke.settings, wings_of(builder)
    key, unit, curve, fastest = "frequency", "Hz", (0.0, 1.0, 0.0), wings.max_frequency
    if isinstance(keys, CrankKeys):  # V = k w + R i, where the torque k i carries the mean load
        speed = 2 * math.pi * keys.gear_ratio  # of the motor, for 1 Hz
        per_torque = keys.resistance / keys.torque_constant
        square = per_torque * 2 * mean_load(wings, 1.0, hover.amplitude).power / speed
        linear = (keys.torque_constant + per_torque * keys.damping) * speed
        key, unit, curve = "voltage", "V", (square, linear, 0.0)
        fastest = min(fastest, float(np.roots([square, linear, -keys.max_voltage]).max()))
        if fastest <= hover.frequency:
            raise InputError(
                f"{builder.plant.model.vehicle.name} cannot hover: its motor would need "
                f"{np.polyval(curve, hover.frequency):.3g} V, and max_voltage is "
                f"{keys.max_voltage:g} V"
            )
    if isinstance(target := getattr(keys, key), float):
        raise InputError(f"controller/hover_pid sets the {key}, so {stroke.label} cannot give one")
    return {
        "drive": builder.write(target or f"{stroke.name}/target", Signal(unit)).place,
        "drive_curve": curve,
        "max_frequency": fastest,
        "frequency": builder.read(f"{stroke.name}/frequency", 1).place,
    }


def _lag_and_lead(servo: Component, short_enough: float) -> tuple[float, float]:
    """A first-order servo can be hurried. The lag is what then remains, in s."""
    keys = servo.settings
    if not isinstance(keys, ServoKeys):
        return keys.damping / keys.stiffness, 1.0
    lead = min(max(keys.lag / short_enough, 1.0), _MOST_LEAD)
    return keys.lag / lead, lead


def _servos(builder: ComponentBuilder) -> list[Component]:
    followers = (one for one in builder.member.components if isinstance(one.settings, FollowerKeys))
    if servos := [one for one in followers if one.settings.tilt and one.settings.tilt.wings]:
        return servos
    raise InputError("controller/hover_pid needs servos whose 'tilt' names 'wings'")


def _lateness(builder: ComponentBuilder, signal: str) -> float:
    """How old a reading is, in s, if one of the vehicle's built-in sensors gives it."""
    sensor, _, output = signal.rpartition("/")
    for one in (one for one in builder.member.components if one.name == sensor):
        if isinstance(keys := getattr(one.settings, output, None), Output):
            return keys.lateness() + one.period(builder.dt) * builder.dt / 2
    return 0.0


def _loops(builder: ComponentBuilder, settings: HoverPidKeys, hover: StrokeModel) -> dict[str, Any]:
    """Each loop is as fast as the delays and the servos' authority allow. The factors come from
    flights of flappers from 0.1 to 100 g, less a margin."""
    servos, by_motion = _servos(builder), hover.by_motion()
    per_torque = np.linalg.inv(tensor(hover.vehicle.inertia))
    effects = per_torque @ hover.by_tilt([servo.settings.tilt for servo in servos])
    short_enough = max(0.7 / hover.frequency, 4 * builder.period * builder.dt)
    lags, leads = zip(*(_lag_and_lead(servo, short_enough) for servo in servos), strict=True)
    records = [
        {
            "angle": builder.read(f"{servo.name}/angle", 1).place,
            "target": builder.write(
                servo.settings.target or f"{servo.name}/target", Signal("rad")
            ).place,
            "effect": effect,
            "share": share,
            "lead": lead,
        }
        for servo, effect, share, lead in zip(
            servos, effects.T, np.linalg.pinv(effects), leads, strict=True
        )
    ]

    late = {field: _lateness(builder, signal) for field, signal in settings.state}
    averaging = 0.5 / hover.frequency + builder.period * builder.dt / 2
    smoothing = max(0.3 / hover.frequency - min(lags), 0.0)
    delay = averaging + smoothing + max(lags) + max(late["body_rates"], late["attitude"] / 2)
    authority = np.linalg.svd(effects, compute_uv=False)[2] * settings.max_tilt  # rad/s^2
    attitude = settings.attitude_bandwidth or min(0.32 / delay, 0.8 * math.sqrt(authority))
    sensed = 0.15 / (averaging + max(late["velocity"], late["position"] / 2))
    level = settings.position_bandwidth or min(0.4 * attitude, sensed)

    turning = per_torque @ by_motion[3:]  # its last three columns are the wings' damping
    return {
        "servos": builder.memory.records("stroke_servo", records),
        "servo_count": len(records),
        "climb_drag": -by_motion[2, 2] / hover.vehicle.mass,
        "from_surge": delay * turning[:, 0],
        "from_sway": delay * turning[:, 1],
        "smoothing": smoothing,
        "rate_gain": 2.5 * attitude * (1 - delay * np.diag(turning[:, 3:]).clip(max=0)),
        "attitude_gain": attitude,
        "drift_gain": min(4.5 * level, 0.5 / (builder.period * builder.dt)),
        "level_bandwidth": level,
        "height_bandwidth": settings.position_bandwidth or min(2 * level, sensed),
    }


def _history(builder: ComponentBuilder, hover: StrokeModel) -> dict[str, int]:
    """A conditioner that only averages, over a window that the core sets."""
    memory = builder.memory
    rows = math.ceil(1 / (_LOWEST_FREQUENCY * hover.frequency * builder.dt))
    places = {"channels": memory.records("channel", [{}] * _MEANS)}
    return places | {"history": memory.zeros(rows * _MEANS), "rows": rows, "size": _MEANS}


def hover_pid(builder: ComponentBuilder, settings: HoverPidKeys) -> None:
    """Flies a flapper through waypoints, by PID loops on means over the last stroke."""
    require_wing_forces(builder)
    with builder.blaming(), builder.designing():
        stroke = _stroke_of(builder)
        hover = _hover(builder, stroke)
        fields = _drive(builder, stroke, hover) | _loops(builder, settings, hover)
    followable = min(0.2 * hover.gravity, 0.4 * fields["level_bandwidth"] ** 2)  # m/s^2
    waypoints = timetable(builder, settings, followable)
    fields |= {field: one.place for field, one in state_inputs(builder, settings.state).items()}
    fields |= {
        "waypoints": builder.memory.records("waypoint", waypoints),
        "waypoint_count": len(waypoints),
        "leg": 1,
        "setpoint": builder.write("setpoint/position", Signal("m", XYZ)).place,
        "yaw_setpoint": builder.write("setpoint/yaw", Signal("rad")).place,
        "mean_position": builder.write_own("position", "m", XYZ),
        "mean": _history(builder, hover),
        "gravity": hover.gravity,
        "hover_frequency": hover.frequency,
        "max_tilt": settings.max_tilt,
    }
    builder.run_in_core("hover_pid", fields, always=True)


PLUGINS = [built_in("controller/hover_pid", hover_pid, rate=500, needs="wings")]
