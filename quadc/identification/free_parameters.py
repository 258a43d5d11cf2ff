"""What a fit may turn, and which logs can show each."""

from dataclasses import dataclass

import numpy as np

from quadc.vehicle import Vehicle, tensor

_LONGEST_DELAY = 0.25  # s
MOTORS = ("thrust", "roll", "pitch", "yaw", "rotor_speeds")


@dataclass(frozen=True)
class FreeParameter:
    """At 0 the vehicle is as its base. Most are the logarithm of a factor on the base's value.

    `doubt` is how far off a base may well be. A 95 % interval within `tolerance` determines it, as
    does one within a quarter of `origin` plus the setting. It needs the model to explain one of
    the outputs `shown_by`. One that is `optional` is turned only if the logs contradict the base.
    """

    name: str
    shown_by: tuple[str, ...] = ()
    low: float = -5.0
    high: float = 5.0
    doubt: float = 0.3
    tolerance: float = 0.25
    origin: float | None = None
    optional: bool = False


def curve_shape(vehicle: Vehicle) -> tuple[float, float]:
    """The first rotor's idle and bend, in  speed ~ idle + (1 - idle) (x + bend x (1 - x))."""
    a, b, c = vehicle.rotors[0].throttle_curve or (0.0, 1.0, 0.0)
    return c / (a + b + c), -a / (a + b)


def _shift(
    name: str, shown_by: tuple[str, ...], base: float, high: float, size: float
) -> FreeParameter:
    """Adds to a value that may be 0. `size` is a usual value."""
    doubt = max(size, base / 2)
    return FreeParameter(
        name, shown_by, -base, max(high - base, doubt), doubt, size / 4, origin=base
    )


def motor_parameters(base: Vehicle, kind: str, has_speeds: bool) -> list[FreeParameter]:
    """The way from a command to thrust. Without speeds, the base's propeller sets their scale."""
    parameters = [FreeParameter("thrust_coefficient")] if has_speeds or kind == "speed" else []
    if kind == "speed":
        return [*parameters, FreeParameter("max_thrust", MOTORS, optional=True, tolerance=0.1)]
    if base.rotors[0].motor_kv:
        return [*parameters, FreeParameter("motor_kv"), FreeParameter("motor_resistance", MOTORS)]
    idle, bend = curve_shape(base)
    idles = min(-0.5 - idle, 0), max(0.5 - idle, 0)
    return [
        *parameters,
        FreeParameter("hover_throttle"),
        # With a bend within 1, the curve rises all the way.
        FreeParameter("throttle_bend", MOTORS, min(-1 - bend, 0), max(1 - bend, 0), optional=True),
        FreeParameter("throttle_idle", MOTORS, *idles, doubt=0.05, tolerance=0.05, optional=True),
    ]


def flight_parameters(base: Vehicle) -> list[FreeParameter]:
    """What only a flight shows, the best known first."""
    rotor, mass = base.rotors[0], base.mass
    shortest = np.log(0.002 / rotor.motor_time_constant)
    parameters = [FreeParameter("motor_time_constant", MOTORS, min(shortest, -0.1), 3.5, doubt=0.5)]
    if rotor.motor_time_constant_down:
        parameters.append(FreeParameter("motor_time_constant_down", MOTORS, -2.5, 3.5, doubt=0.5))
    parameters.append(_shift("command_delay", MOTORS, base.command_delay, _LONGEST_DELAY, 0.02))
    for axis, output, drag in zip(
        "xyz", ("force_x", "force_y", "thrust"), base.drag_linear, strict=True
    ):
        parameters.append(_shift(f"drag_linear_{axis}", (output,), drag, 10 * mass, 0.2 * mass))
    if any(base.drag_quadratic):
        parameters.append(FreeParameter("drag_quadratic", ("force_x", "force_y"), optional=True))
    if any(rotor.rotor_drag):
        parameters.append(FreeParameter("rotor_drag", ("force_x", "force_y"), optional=True))
    usual = 5e-4 * float(tensor(base.inertia)[2, 2])  # of a rotor's inertia
    return [
        *parameters,
        FreeParameter("inertia_x", ("roll",), doubt=0.4),
        FreeParameter("inertia_y", ("pitch",), doubt=0.4),
        FreeParameter("torque_coefficient", ("yaw",), doubt=0.5),
        _shift("rotor_inertia", ("yaw",), rotor.rotor_inertia, 200 * usual, usual),
        FreeParameter("inertia_z", ("yaw",), -2.0, _flattest(base), doubt=0.15, tolerance=0.1),
    ]


def _flattest(base: Vehicle) -> float:
    """This parameter turns J_z over J_x + J_y, which is 1 for a flat body and no more for any."""
    x, y, z = np.diag(tensor(base.inertia))
    return max(float(np.log(1.005 * (x + y) / z)), 1e-3)
