"""The settings of flapping wings and their drives. `core/components/wings.h` and `strokes.h` run
them."""

import math
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from quadc.files.schema import ABSENT, NotNegative, Positive, to_number
from quadc.simulation.builder import ComponentBuilder
from quadc.simulation.plant import XYZ
from quadc.simulation.scenario.plugin import built_in
from quadc.simulation.scenario.schema import ComponentKeys, SignalName, to_signal_name
from quadc.support.errors import InputError
from quadc.vehicle import SIDES, Wings

WINGS = "force/wings"

_MOST_SUBSTEPS = 256  # of `strokes.h`


def _to_command(value: Any) -> float | str:
    is_name = isinstance(value, str) and value.strip()[:1].isalpha()
    return to_signal_name(value) if is_name else to_number(value)


Command = Annotated[Any, PlainValidator(_to_command)]


def wings_of(builder: ComponentBuilder) -> Wings:
    wings = builder.plant.model.vehicle.wings
    assert wings
    return wings


def require_wing_forces(builder: ComponentBuilder, or_any_force: bool = False) -> None:
    """Without them the wings would beat, and do nothing."""
    wanted = "force/" if or_any_force else WINGS
    if not any(one.plugin.name.startswith(wanted) for one in builder.member.components):
        with builder.blaming():
            raise InputError(f"{builder.component.plugin.name} needs {WINGS} too")


def _command(
    builder: ComponentBuilder, key: str, given: float | str | None, span: tuple[float, float]
) -> Any:
    """The place of a number that must lie within the span, or of a signal."""
    if given is None or isinstance(given, str):
        return builder.read(given or f"{builder.name}/target", 1, key).place
    if not span[0] <= given <= span[1]:
        with builder.blaming(key):
            raise InputError(f"{key} must be from {span[0]:g} to {span[1]:g}, got {given:g}")
    return builder.memory.numbers([given])


def _stroke(builder: ComponentBuilder) -> int:
    angle = builder.write_own("angle", "rad")
    builder.write_own("rate", "rad/s")
    builder.write_own("frequency", "Hz")
    return angle


def _mount(builder: ComponentBuilder) -> dict[str, Any]:
    plant = builder.plant
    return {
        "wing": lambda: plant.places["wing"],
        "state": plant.places["state"],
        "wind": plant.places["observed"],
        "center": plant.places["center"],
        "tilts": lambda: plant.places["tilts"],
        "tilt_count": lambda: len(plant.tilts),
        "faults": lambda: plant.places["faults"],
        "fault_count": lambda: len(plant.faults),
    }


class SinusoidalStrokeKeys(ComponentKeys):
    frequency: Command = Field(
        default=ABSENT, description="Hz, or a signal; NAME/target by default"
    )
    amplitude: Command = Field(
        default=ABSENT, description="rad, or a signal; the wings' by default"
    )


def sinusoidal_stroke(builder: ComponentBuilder, settings: SinusoidalStrokeKeys) -> None:
    """A stroke of amplitude sin(2 pi frequency t), whose phase stays continuous."""
    require_wing_forces(builder, or_any_force=True)
    frequencies = 0.0, wings_of(builder).max_frequency
    fields = {
        "output": _stroke(builder),
        "wing": lambda: builder.plant.places["wing"],
        "frequency_target": _command(builder, "frequency", settings.frequency, frequencies),
    }
    if settings.amplitude is not None:
        target = _command(builder, "amplitude", settings.amplitude, (0.0, math.pi / 2))
        fields |= {"amplitude_target": target, "has_amplitude_target": True}
    builder.run_in_core("sinusoidal_stroke", fields)


class CrankKeys(ComponentKeys):
    voltage: Command = Field(default=ABSENT, description="V, or a signal; NAME/target by default")
    max_voltage: Positive = Field(default=12.0, description="V")
    resistance: Positive = Field(default=12.4, description="ohm")
    torque_constant: Positive = Field(default=1.75e-3, description="N m/A, which is V/(rad/s)")
    gear_ratio: Positive = Field(default=10.0, description="turns of the motor for one stroke")
    inertia: Positive = Field(default=7.03e-10, description="kg m^2, at the motor's shaft")
    damping: NotNegative = Field(default=9.74e-9, description="N m/(rad/s), at the motor's shaft")


def crank(builder: ComponentBuilder, settings: CrankKeys) -> None:
    """A DC motor that beats the wings through a gearbox and a crank, under their load."""
    require_wing_forces(builder)
    resisting = settings.torque_constant**2 / settings.resistance + settings.damping
    lag, period = settings.inertia / resisting, math.ceil(builder.period) * builder.dt
    if lag < 4 * period / _MOST_SUBSTEPS:
        with builder.blaming("inertia"):
            raise InputError(
                f"this motor's time constant, {lag:.3g} s, is too short for steps of {period:g} s. "
                "Is its inertia in kg m^2?"
            )
    squared_ratio, most = settings.gear_ratio**2, settings.max_voltage
    fields = settings.model_dump(
        include={"resistance", "torque_constant", "gear_ratio", "max_voltage"}
    ) | {
        "inertia": settings.inertia * squared_ratio,
        "damping": settings.damping * squared_ratio,
        "mount": _mount(builder),
        "target": _command(builder, "voltage", settings.voltage, (-most, most)),
        "output": _stroke(builder),
    }
    units = {"voltage": "V", "speed": "rad/s", "current": "A", "load_torque": "N m", "power": "W"}
    motor = [builder.write_own(name, unit) for name, unit in units.items()]
    shaft = [builder.write_own("crank/angle", "rad"), builder.write_own("crank/rate", "rad/s")]
    builder.run_in_core("crank", fields | {"motor": motor[0], "shaft": shaft[0]})


class WingsKeys(ComponentKeys):
    stroke: SignalName = Field(default="stroke", description="the actuator that beats them")


def wings(builder: ComponentBuilder, settings: WingsKeys) -> None:
    """The air's force on a pair of flapping wings, from quasi-steady blade elements."""
    with builder.blaming("until"):
        if settings.until is not None:
            raise InputError(f"the air does not stop, so {WINGS} has no 'until'. Stop the stroke.")
    for one in builder.member.components:
        if (one is builder.component or one.name == settings.stroke) and one.period(builder.dt) > 1:
            message = f"a wingbeat needs every step, so {one.plugin.name} takes no lower 'rate'"
            raise one.document.error(("rate",), message)
    parts = {"force": "N", "center_of_pressure": "m", "span": "", "chord": ""}
    fields = {
        "mount": _mount(builder),
        "angle": builder.read(f"{settings.stroke}/angle", 1, "stroke").place,
        "rate": builder.read(f"{settings.stroke}/rate", 1, "stroke").place,
        "wrench": builder.push("body"),
        "power": builder.write_own("power", "W"),
    }
    each = [builder.write_own(f"{s}/{name}", u, XYZ) for s in SIDES for name, u in parts.items()]
    builder.run_in_core("wings", fields | {"each": each[0]})


PLUGINS = [
    built_in("actuator/sinusoidal_stroke", sinusoidal_stroke, prefix="stroke", needs="wings"),
    built_in("actuator/dc_motor_crank", crank, prefix="stroke", needs="wings"),
    built_in(WINGS, wings, prefix="wings", needs="wings"),
]
