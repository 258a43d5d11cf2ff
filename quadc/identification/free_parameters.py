"""What a fit may turn, and which logs can show each."""

from dataclasses import dataclass, replace

import numpy as np

from quadc.identification.keys import reach_of
from quadc.identification.measurements.evidence import Evidence
from quadc.vehicle import Vehicle, tensor

MOTORS = ("thrust", "roll", "pitch", "yaw", "rotor_speeds", "power")
SIDEWAYS, TILTING = ("force_x", "force_y"), ("roll", "pitch")
GAINS = {"inertia_x": "roll", "inertia_y": "pitch", "torque_coefficient": "yaw"}  # of each axis
ADVANCE = "zero_thrust_advance_ratio"  # its setting adds to the inverse, which is 0 for no effect

_LONGEST_DELAY = 0.25  # s
_USUAL_AIRSPEED, _STRONGEST_WIND = 5.0, 25.0  # m/s


@dataclass(frozen=True)
class FreeParameter:
    """At 0 the vehicle is as its base. Most are the logarithm of a factor on the base's value.

    `doubt` is how far off a base may well be. A 95 % interval within `tolerance` determines it, as
    does one within a quarter of `origin` plus the setting. It needs the model to explain one of
    the outputs `shown_by`. One that is `optional` is turned only if the logs contradict the base,
    and by more than `least`. An `extra` is a term that joins the fit only if the model then
    predicts unseen samples better. Extras with the same word there join together.
    """

    name: str
    shown_by: tuple[str, ...] = ()
    low: float = -5.0
    high: float = 5.0
    doubt: float = 0.3
    tolerance: float = 0.25
    origin: float | None = None
    optional: bool = False
    least: float = 0.0
    extra: str = ""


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


def _term(name: str, shown_by: tuple[str, ...], base: float, size: float) -> FreeParameter:
    """One of the air's effects, which a base that lacks it gains only on good evidence."""
    shift = _shift(name, shown_by, base, 50 * size, size)
    return replace(shift, optional=True, extra="" if base else name)


def _reshaping(
    name: str, shown_by: tuple[str, ...], base: float, low: float, high: float
) -> FreeParameter:
    limits = min(low - base, 0), max(high - base, 0)
    return FreeParameter(name, shown_by, *limits, optional=True, extra=name)


def _resistance(base: Vehicle, shown_by: tuple[str, ...], most: float) -> FreeParameter:
    own = base.rotors[0].motor_resistance or 0.0
    size = max(own, 0.02)  # ohm
    return replace(
        _shift("motor_resistance", shown_by, own, 0, size),
        high=max(min(most, 1e3 * size) - own, 1e-3 * size),
    )


def motor_parameters(base: Vehicle, kind: str, has_speeds: bool) -> list[FreeParameter]:
    """The way from a command to thrust. Without speeds, the base's propeller sets their scale."""
    parameters = [FreeParameter("thrust_coefficient")] if has_speeds or kind == "speed" else []
    top = FreeParameter("max_thrust", MOTORS, optional=True, tolerance=0.1)
    if kind == "speed":
        return [*parameters, top]
    if base.rotors[0].motor_kv:
        motor = FreeParameter("motor_kv"), _resistance(base, MOTORS, np.inf)
        return [*parameters, *motor, top]
    idle, bend = curve_shape(base)
    idles = min(-0.5 - idle, 0), max(0.5 - idle, 0)
    return [
        *parameters,
        FreeParameter("hover_throttle"),
        FreeParameter("throttle_idle", MOTORS, *idles, doubt=0.05, tolerance=0.05, optional=True),
        # With a bend within 1, the curve rises all the way.
        FreeParameter("throttle_bend", MOTORS, min(-1 - bend, 0), max(1 - bend, 0), optional=True),
        top,
    ]


def flight_parameters(base: Vehicle) -> list[FreeParameter]:
    """What only a flight's response to its commands shows, the best known first."""
    rotor, mass = base.rotors[0], base.mass
    shortest = np.log(0.002 / rotor.motor_time_constant)
    parameters = [FreeParameter("motor_time_constant", MOTORS, min(shortest, -0.1), 3.5, doubt=0.5)]
    if rotor.motor_time_constant_down:
        parameters.append(FreeParameter("motor_time_constant_down", MOTORS, -2.5, 3.5, doubt=0.5))
    parameters.append(_shift("command_delay", MOTORS, base.command_delay, _LONGEST_DELAY, 0.02))
    usual = 5e-4 * float(tensor(base.inertia)[2, 2])  # of a rotor's inertia
    return [
        *parameters,
        *(
            _shift(f"drag_linear_{axis}", (output,), drag, 10 * mass, 0.2 * mass)
            for axis, output, drag in zip(
                "xyz", (*SIDEWAYS, "thrust"), base.drag_linear, strict=True
            )
        ),
        FreeParameter("inertia_x", ("roll",), doubt=0.4),
        FreeParameter("inertia_y", ("pitch",), doubt=0.4),
        FreeParameter("torque_coefficient", ("yaw",), doubt=0.5),
        _shift("rotor_inertia", ("yaw",), rotor.rotor_inertia, 200 * usual, usual),
        FreeParameter("inertia_z", ("yaw",), -2.0, _flattest(base), doubt=0.15, tolerance=0.1),
        *(
            FreeParameter(name, TILTING, -0.7, 0.7, 0.05, 0.05, None, True, 0.03, name)
            for name in strength_names(base)
        ),
    ]


def strength_names(base: Vehicle) -> list[str]:
    """Each is a rotor's thrust and torque at a given speed, beside the others'."""
    return [f"strength_{index}" for index in range(len(base.rotors))]


def _flattest(base: Vehicle) -> float:
    """This parameter turns J_z over J_x + J_y, which is 1 for a flat body and no more for any."""
    x, y, z = np.diag(tensor(base.inertia))
    return max(float(np.log(1.005 * (x + y) / z)), 1e-3)


def _usual_rotor_drag(base: Vehicle) -> float:
    return 0.2 * base.mass / max(float(base.hover_speed.sum()), 1.0)


def _advance_parameters(base: Vehicle, shown_by: tuple[str, ...]) -> list[FreeParameter]:
    rotor = base.rotors[0]
    inverse = 1 / (rotor.zero_thrust_advance_ratio or np.inf)
    return [
        replace(_term(ADVANCE, shown_by, inverse, 1.3), high=max(5 - inverse, 0.1)),
        _reshaping("thrust_bend", ("thrust",), rotor.thrust_bend, 0, 1.5),
    ]


def air_parameters(base: Vehicle) -> list[FreeParameter]:
    """The air's forces beyond a linear drag."""
    rotor, quadratic, thrust = base.rotors[0], base.drag_quadratic, ("thrust",)
    per_speed, per_square = _usual_rotor_drag(base), 0.1 * base.mass / _USUAL_AIRSPEED
    return [
        _term("drag_quadratic", SIDEWAYS, max(quadratic[:2]), per_square),
        _term("rotor_drag", SIDEWAYS, rotor.rotor_drag[0], per_speed),
        *_advance_parameters(base, thrust),
        _reshaping("rotor_drag_rise", SIDEWAYS, rotor.rotor_drag_rise, 0, 2),
        _term("drag_quadratic_z", thrust, quadratic[2], per_square),
        _term("rotor_drag_axial", thrust, rotor.rotor_drag[1], per_speed),
        _term(
            "translational_lift", thrust, rotor.translational_lift, per_square / len(base.rotors)
        ),
    ]


def wind_names(flight: int) -> tuple[str, str]:
    return f"wind_east_{flight}", f"wind_north_{flight}"


def wind_parameters(evidence: Evidence) -> list[FreeParameter]:
    """A steady wind for each flight that can show one, and does not state its own."""
    limits = -_STRONGEST_WIND, _STRONGEST_WIND
    return [
        FreeParameter(name, SIDEWAYS, *limits, 2.0, 1.0, None, True, 0.3, f"wind {index}")
        for index, flight in enumerate(evidence.flights)
        if flight.has_drag and flight.motion.wind is None
        for name in wind_names(index)
    ]


def balance_parameters(base: Vehicle) -> list[FreeParameter]:
    """What the rotors' steady and slow differences make up for."""
    arm = max(reach_of(base), 1e-3)
    offset = FreeParameter("", (), -arm / 2, arm / 2, arm / 20, arm / 50, None, True, arm / 200)
    return [
        replace(offset, name="center_of_mass_x", shown_by=("pitch",)),
        replace(offset, name="center_of_mass_y", shown_by=("roll",)),
        FreeParameter("torque_imbalance", ("yaw",), -0.7, 0.7, 0.05, 0.03, None, True, 0.01),
        _term("flapping", TILTING, base.rotors[0].flapping, arm * _usual_rotor_drag(base) / 4),
    ]


def sweep_parameters(base: Vehicle, evidence: Evidence) -> list[FreeParameter]:
    """A sweep is made to show the whole curve, so none of that is optional."""
    has = {name: evidence.has[:, at].any() for name, at in evidence.outputs.items()}
    rotor, loads = base.rotors[0], ("thrust", "power")
    parameters = [
        replace(parameter, optional=False, tolerance=4 * parameter.doubt)
        for parameter in motor_parameters(base, evidence.kind, bool(has["rotor_speeds"]))
        if parameter.name != "max_thrust"
        and (has["thrust"] or parameter.name != "thrust_coefficient")
    ]
    parameters = [replace(p, low=-12, high=12) if p.high == 5 else p for p in parameters]
    if has["power"]:
        parameters.append(
            FreeParameter("torque_coefficient" if rotor.motor_kv else "power_coefficient")
        )
    if any(each.is_in_wind for each in evidence.stands):
        advance, bend = _advance_parameters(base, loads)
        parameters += [replace(advance, optional=False, extra=""), *[bend] * int(has["thrust"])]
        # Without the thrust, a sweep cannot tell the torque's shape from where the thrust ends.
        if has["power"] and has["thrust"]:
            parameters += [
                _reshaping("zero_thrust_torque", ("power",), rotor.zero_thrust_torque, 0, 0.9),
                _reshaping("torque_rise", ("power",), rotor.torque_rise, -0.5, 3),
            ]
    if has["power"] and rotor.motor_kv and evidence.kind == "speed":
        parameters.append(_resistance(base, ("power",), _most_resistance(evidence, rotor.motor_kv)))
    return parameters


def _most_resistance(evidence: Evidence, kv: float) -> float:
    """V >= w / Kv + R I, since a motor's current is no less than the supply's."""
    limits = [np.inf]
    for log in (each.log for each in evidence.stands):
        if log.power is not None and log.voltage is not None and log.speed is not None:
            spare = (log.voltage - log.speed * 30 / np.pi / kv) * log.voltage
            limits.append(np.quantile(spare / np.maximum(log.power, 1e-9), 0.02))
    return max(min(limits), 1e-9)
