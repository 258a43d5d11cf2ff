"""The built-in actuators' settings. `core/components/actuators.h` runs them."""

import math
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field

from quadc.binding._native import MAX_ROTORS
from quadc.files.schema import (
    ABSENT,
    Direction,
    NotNegative,
    Number,
    Positive,
    Schema,
    one_of,
    one_or_more,
    whole_from,
)
from quadc.simulation.builder import ComponentBuilder, Input
from quadc.simulation.components.conditioner import Interval
from quadc.simulation.scenario.plugin import built_in
from quadc.simulation.scenario.schema import ComponentKeys, SignalName
from quadc.support.errors import InputError, shown
from quadc.vehicle import SIDES


class TiltKeys(Schema):
    rotors: Annotated[
        tuple[Annotated[int, whole_from(0, MAX_ROTORS - 1)], ...], BeforeValidator(one_or_more)
    ] = ABSENT
    wings: Annotated[tuple[Annotated[str, one_of(SIDES)], ...], BeforeValidator(one_or_more)] = (
        ABSENT
    )
    about: Direction = Field(description="an axis in the body frame")


class ActuatorKeys(ComponentKeys):
    tilt: TiltKeys = Field(default=ABSENT, description="{rotors: [0, 2], about: [0, 1, 0]}")


class FollowerKeys(ActuatorKeys):
    target: SignalName = Field(default=ABSENT, description="a signal; NAME/target by default")


def _tilted_parts(builder: ComponentBuilder, tilt: TiltKeys) -> set[int]:
    for parts in ("rotors", "wings"):
        if getattr(tilt, parts) is not None:
            builder.require(parts, f"tilt.{parts}", "tilt", parts)
    if tilt.rotors is None:
        with builder.blaming("tilt"):
            if not tilt.wings:
                raise InputError("tilt must name 'rotors' or 'wings'")
        return set(map(SIDES.index, tilt.wings))
    with builder.blaming("tilt", "rotors"):
        if not tilt.rotors or max(tilt.rotors) >= builder.plant.rotors:
            last = builder.plant.rotors - 1
            raise InputError(
                f"tilt.rotors must be from 0 to {last}, got {shown(list(tilt.rotors))}"
            )
    return set(tilt.rotors)


def _joint(builder: ComponentBuilder, settings: ActuatorKeys) -> int:
    """Publish the angle and its rate, and let the angle tilt rotors or wings."""
    angle = builder.write_own("angle", "rad")
    builder.write_own("rate", "rad/s")
    if tilt := settings.tilt:
        about = np.divide(tilt.about, math.hypot(*tilt.about))
        bits = sum(1 << part for part in _tilted_parts(builder, tilt))
        builder.plant.tilts.append({"angle": angle, "parts": bits, "about": about})
    return angle


def _target(builder: ComponentBuilder, settings: FollowerKeys) -> Input:
    return builder.read(settings.target or f"{builder.name}/target", 1, "target")


class ServoKeys(FollowerKeys):
    lag: Positive = Field(default=0.02, description="s")
    max_rate: Positive = Field(default=10.0, description="rad/s")
    limits: Interval = Field(default=ABSENT, description="rad")


def servo(builder: ComponentBuilder, settings: ServoKeys) -> None:
    """An angle that follows its target with a lag and a limited rate."""
    low, high = settings.limits or (-math.inf, math.inf)
    fields = settings.model_dump(include={"lag", "max_rate"}) | {"low": low, "high": high}
    fields |= {"output": _joint(builder, settings), "target": _target(builder, settings).place}
    builder.run_in_core("servo", fields)


class PdPositionKeys(FollowerKeys):
    inertia: Positive = Field(default=1e-4, description="kg m^2")
    stiffness: Positive = Field(default=0.25, description="N m/rad")
    damping: NotNegative = Field(default=0.01, description="N m/(rad/s)")
    max_torque: Positive = Field(default=0.2, description="N m")


def pd_position(builder: ComponentBuilder, settings: PdPositionKeys) -> None:
    """A joint with inertia, driven to its target by a PD law with limited torque."""
    period = math.ceil(builder.period) * builder.dt
    least, most = settings.stiffness * period / 2, 2 * settings.inertia / period
    with builder.blaming("damping"):
        if not least < settings.damping < most:  # Jury's test, for a torque held over the period
            raise InputError(
                f"this joint is unstable at {1 / period:g} Hz: damping must be above {least:g} and "
                f"below {most:g}, got {settings.damping:g}. A higher rate widens that range."
            )
    fields = settings.model_dump(include={"inertia", "stiffness", "damping", "max_torque"})
    fields |= {"output": _joint(builder, settings), "torque": builder.write_own("torque", "N m")}
    builder.run_in_core("pd_position", fields | {"target": _target(builder, settings).place})


class SinusoidKeys(ActuatorKeys):
    amplitude: Number = Field(description="rad")
    frequency: Annotated[NotNegative, Field(le=1e7)] = Field(description="Hz")
    phase: Annotated[Number, Field(ge=-1e6, le=1e6)] = Field(default=0.0, description="rad")
    offset: Number = Field(default=0.0, description="rad")


def sinusoid(builder: ComponentBuilder, settings: SinusoidKeys) -> None:
    """An angle of offset + amplitude sin(2 pi frequency t + phase)."""
    fields = settings.model_dump(include={"amplitude", "frequency", "phase", "offset"})
    builder.run_in_core("sinusoid", fields | {"output": _joint(builder, settings)})


PLUGINS = [
    built_in("actuator/servo", servo),
    built_in("actuator/pd_position", pd_position),
    built_in("actuator/sinusoid", sinusoid),
]
