"""The built-in actuators' settings. `core/simulation/actuators.h` runs them."""

import math
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field

from quadc.binding._native import MAX_ROTORS
from quadc.errors import InputError, shown
from quadc.files.schema import (
    ABSENT,
    Direction,
    NotNegative,
    Number,
    Positive,
    Schema,
    one_or_more,
    whole_from,
)
from quadc.simulation.plugins.conditioner import Interval
from quadc.simulation.plugins.plugin import built_in
from quadc.simulation.schema import ComponentKeys, SignalName
from quadc.simulation.wiring import Input, Wiring


class TiltKeys(Schema):
    rotors: Annotated[
        tuple[Annotated[int, whole_from(0, MAX_ROTORS - 1)], ...], BeforeValidator(one_or_more)
    ]
    about: Direction = Field(description="an axis in the body frame")


class ActuatorKeys(ComponentKeys):
    tilt: TiltKeys = Field(default=ABSENT, description="{rotors: [0, 2], about: [0, 1, 0]}")


class FollowerKeys(ActuatorKeys):
    target: SignalName = Field(default=ABSENT, description="a signal; NAME/target by default")


def _joint(wiring: Wiring, settings: ActuatorKeys) -> int:
    """Publish the angle and its rate, and let the angle tilt rotors."""
    angle = wiring.write_own("angle", "rad")
    wiring.write_own("rate", "rad/s")
    if tilt := settings.tilt:
        with wiring.blaming("tilt", "rotors"):
            if not tilt.rotors or max(tilt.rotors) >= wiring.plant.rotors:
                last = wiring.plant.rotors - 1
                raise InputError(
                    f"tilt.rotors must be from 0 to {last}, got {shown(list(tilt.rotors))}"
                )
        about = np.divide(tilt.about, math.hypot(*tilt.about))
        bits = sum(1 << rotor for rotor in set(tilt.rotors))
        wiring.plant.tilts.append({"angle": angle, "rotors": bits, "about": about})
    return angle


def _target(wiring: Wiring, settings: FollowerKeys) -> Input:
    return wiring.read(settings.target or f"{wiring.name}/target", 1, "target")


class ServoKeys(FollowerKeys):
    lag: Positive = Field(default=0.02, description="s")
    max_rate: Positive = Field(default=10.0, description="rad/s")
    limits: Interval = Field(default=ABSENT, description="rad")


def servo(wiring: Wiring, settings: ServoKeys) -> None:
    """An angle that follows its target with a lag and a limited rate."""
    low, high = settings.limits or (-math.inf, math.inf)
    fields = settings.model_dump(include={"lag", "max_rate"}) | {"low": low, "high": high}
    fields |= {"output": _joint(wiring, settings), "target": _target(wiring, settings).place}
    wiring.run_in_core("servo", fields)


class PdPositionKeys(FollowerKeys):
    inertia: Positive = Field(default=1e-4, description="kg m^2")
    stiffness: Positive = Field(default=0.25, description="N m/rad")
    damping: NotNegative = Field(default=0.01, description="N m/(rad/s)")
    max_torque: Positive = Field(default=0.2, description="N m")


def pd_position(wiring: Wiring, settings: PdPositionKeys) -> None:
    """A joint with inertia, driven to its target by a PD law with limited torque."""
    period = math.ceil(wiring.period) * wiring.dt
    least, most = settings.stiffness * period / 2, 2 * settings.inertia / period
    with wiring.blaming("damping"):
        if not least < settings.damping < most:  # Jury's test, for a torque held over the period
            raise InputError(
                f"this joint is unstable at {1 / period:g} Hz: damping must be above {least:g} and "
                f"below {most:g}, got {settings.damping:g}. A higher rate widens that range."
            )
    fields = settings.model_dump(include={"inertia", "stiffness", "damping", "max_torque"})
    fields |= {"output": _joint(wiring, settings), "torque": wiring.write_own("torque", "N m")}
    wiring.run_in_core("pd_position", fields | {"target": _target(wiring, settings).place})


class SinusoidKeys(ActuatorKeys):
    amplitude: Number = Field(description="rad")
    frequency: Annotated[NotNegative, Field(le=1e7)] = Field(description="Hz")
    phase: Annotated[Number, Field(ge=-1e6, le=1e6)] = Field(default=0.0, description="rad")
    offset: Number = Field(default=0.0, description="rad")


def sinusoid(wiring: Wiring, settings: SinusoidKeys) -> None:
    """An angle of offset + amplitude sin(2 pi frequency t + phase)."""
    fields = settings.model_dump(include={"amplitude", "frequency", "phase", "offset"})
    wiring.run_in_core("sinusoid", fields | {"output": _joint(wiring, settings)})


PLUGINS = [
    built_in("actuator/servo", servo),
    built_in("actuator/pd_position", pd_position),
    built_in("actuator/sinusoid", sinusoid),
]
