"""A fit as values in SI, each with its interval, or with the reason that it was left."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import brentq

from quadc.identification.estimation import STEP, Fit
from quadc.identification.free_parameters import ADVANCE, curve_shape, strength_names
from quadc.identification.keys import reach_of
from quadc.identification.measurements.stand import steady
from quadc.identification.parameterization import Parameterization, Settings, thrusts_at
from quadc.identification.trial import Trial
from quadc.support.arguments import Floats
from quadc.vehicle import Vehicle, core_parameters, guessed_rotor_radius, tensor

_RESOLUTION = 1e-4  # of a value: what resampling a log can cost
_WIDEST = 0.25  # of max_thrust: a wider interval does not determine it
_NO_THRUST = "no thrust is logged"
_HEADROOM = 1.02  # of the highest rotor speed in the logs


@dataclass(frozen=True)
class Parameter:
    """`uncertainty` is half of a 95 % interval, and None for a value that is not `determined`."""

    value: float | None
    uncertainty: float | None
    determined: bool
    base: float | None
    unit: str
    note: str = ""


def _hover_throttle(vehicle: Vehicle) -> float:
    """At the nominal voltage, and NaN if no throttle carries the weight."""
    weight = vehicle.mass * vehicle.gravity / len(vehicle.rotors)

    def excess(throttle: float) -> float:
        return float(steady(vehicle, np.array([throttle]), None)[0][0]) - weight

    return float(brentq(excess, 0, 1, xtol=1e-12)) if excess(0) < 0 < excess(1) else np.nan


_Quantity = tuple[str, Callable[[Vehicle], float]]


def _of_rotor(unit: str, *keys: str) -> dict[str, _Quantity]:
    def value_of(key: str) -> Callable[[Vehicle], float]:
        return lambda vehicle: float(core_parameters(vehicle.rotors[0], 0)[key])

    return {key: (unit, value_of(key)) for key in keys}


def _by_axis(name: str, unit: str, values: Callable[[Vehicle], object]) -> dict[str, _Quantity]:
    def along(axis: int) -> Callable[[Vehicle], float]:
        return lambda vehicle: float(np.asarray(values(vehicle))[axis])

    return {f"{name}_{letter}": (unit, along(axis)) for axis, letter in enumerate("xyz")}


_QUANTITIES: dict[str, _Quantity] = {
    **_of_rotor("N/(rad/s)^2", "thrust_coefficient"),
    "hover_throttle": ("", _hover_throttle),
    "throttle_bend": ("", lambda vehicle: curve_shape(vehicle)[1] + 0.0),
    "throttle_idle": ("", lambda vehicle: curve_shape(vehicle)[0]),
    **_of_rotor("rpm/V", "motor_kv"),
    **_of_rotor("ohm", "motor_resistance"),
    **_of_rotor("W/(rad/s)^3", "power_coefficient"),
    **_of_rotor("N", "max_thrust"),
    **_of_rotor("s", "motor_time_constant", "motor_time_constant_down"),
    "command_delay": ("s", lambda vehicle: vehicle.command_delay),
    **_by_axis("inertia", "kg m^2", lambda vehicle: np.diag(tensor(vehicle.inertia))),
    **_of_rotor("m", "torque_coefficient"),
    **_of_rotor("kg m^2", "rotor_inertia"),
    **_by_axis("center_of_mass", "m", lambda vehicle: vehicle.center_of_mass),
    **_by_axis("drag_linear", "N/(m/s)", lambda vehicle: vehicle.drag_linear),
    "drag_quadratic": ("N/(m/s)^2", lambda vehicle: max(vehicle.drag_quadratic[:2])),
    "drag_quadratic_z": ("N/(m/s)^2", lambda vehicle: vehicle.drag_quadratic[2]),
    "rotor_drag": ("N/(rad/s)/(m/s)", lambda vehicle: vehicle.rotors[0].rotor_drag[0]),
    "rotor_drag_axial": ("N/(rad/s)/(m/s)", lambda vehicle: vehicle.rotors[0].rotor_drag[1]),
    **_of_rotor("N/(m/s)^2", "translational_lift"),
    **_of_rotor("N m/(rad/s)/(m/s)", "flapping"),
    ADVANCE: ("", lambda vehicle: vehicle.rotors[0].zero_thrust_advance_ratio or np.nan),
    **_of_rotor("", "thrust_bend", "zero_thrust_torque", "torque_rise", "rotor_drag_rise"),
}


def _values(family: Parameterization, names: Sequence[str], settings: Settings) -> Floats:
    """A rotor's keys are those that it has before its imbalance."""
    unequal = dict(zip(strength_names(family.base), family.strengths(settings), strict=True))
    unequal["torque_imbalance"] = settings.get("torque_imbalance", 0.0)
    vehicle = family.vehicle({k: value for k, value in settings.items() if k not in unequal})
    return np.array([unequal[k] if k in unequal else _QUANTITIES[k][1](vehicle) for k in names])


def parameters_of(trial: Trial, fits: Sequence[Fit]) -> tuple[dict[str, Parameter], float]:
    """Also the factor that makes the trial's `max_thrust` what is reported for it."""
    family, settings = trial.family, trial.settings
    free = [parameter for fit in fits for parameter in fit.parameters]
    wanted = {parameter.name for parameter in free} | {"thrust_coefficient", "max_thrust"}
    order = *_QUANTITIES, "torque_imbalance", *strength_names(family.base)
    names = [name for name in order if name in wanted]
    fitted, bases = _values(family, names, settings), _values(family, names, {})

    # Intervals follow from the parameters' by linearising.
    covariance = block_diag(*(fit.covariance for fit in fits))
    slopes = np.zeros((len(free), len(names)))
    for index in np.flatnonzero(np.diag(covariance)):
        parameter = free[index]
        start, step = family.unturned(parameter.name, settings), STEP * parameter.doubt
        step *= 1 if start + step < parameter.high else -1
        moved = _values(family, names, settings | {parameter.name: start + step})
        slopes[index] = (moved - fitted) / step
    variances = np.einsum("kq,kl,lq->q", slopes, covariance, slopes)

    # Averaging commands over a row blurs them, which trades a little lag for delay.
    dt = max((flight.dt for flight in trial.evidence.flights), default=0.0)
    blur = dt**2 / (6 * family.vehicle(settings).rotors[0].motor_time_constant)
    is_timing = [name.startswith(("motor_time", "command_delay")) for name in names]
    floors = _RESOLUTION * fitted + blur * np.array(is_timing)
    halves = np.hypot(fits[0].coverage * np.sqrt(np.abs(variances)), floors)
    # The centre of mass makes up for any error in the rotors' strengths.
    arm = reach_of(family.base)
    is_strength, is_centre = (np.char.startswith(names, word) for word in ("strength", "center"))
    if settings.keys() & set(strength_names(family.base)):
        halves[is_centre] = np.hypot(halves[is_centre], arm * halves[is_strength].max() / 2)
    if "power_coefficient" in names:
        bases[names.index("power_coefficient")] = family.given.rotors[0].power_coefficient

    left, top = _reasons(trial, fits), 1.0
    bases[at := names.index("max_thrust")] = family.base.rotors[0].max_thrust
    if not halves[at] <= _WIDEST * fitted[at]:
        left.setdefault("max_thrust", "the logs stay too far below it")
    if "max_thrust" in left:
        kept, why = _kept_top(trial, fitted[at], halves[at], bases[at])
        top, fitted[at], left["max_thrust"] = kept / fitted[at], kept, left["max_thrust"] + why

    parameters = {}
    for name, value, half, base in zip(names, fitted, halves, bases, strict=True):
        is_determined = name not in left and bool(np.isfinite(half))
        note = left.get(name) or _caveat(name, left, family)
        if name == "inertia_z" and name not in settings and not np.isclose(value, base, 1e-9, 0):
            note += "; moved to the nearest value that a body with the other two can have"
        if name == "hover_throttle" and np.isnan(value):
            note = "no throttle carries the base's mass"
        parameters[name] = Parameter(
            None if np.isnan(value) else float(value),
            float(half) if is_determined else None,
            is_determined,
            None if np.isnan(base) else float(base),
            _QUANTITIES.get(name, ("",))[0],
            note,
        )
    return parameters, float(top)


def _reasons(trial: Trial, fits: Sequence[Fit]) -> dict[str, str]:
    """For each value that is not determined."""
    left = {name: why for fit in fits for name, why in fit.left.items()}
    free = {parameter.name for fit in fits for parameter in fit.parameters}
    if "thrust_coefficient" not in free:
        has_thrust = trial.evidence.has[:, trial.evidence.outputs["thrust"]].any()
        why = "no rotor speed is logged, so this sets the speeds' scale"
        left["thrust_coefficient"] = why if has_thrust else _NO_THRUST
        left |= {} if has_thrust else {"max_thrust": _NO_THRUST}
    if trial.evidence.flights and trial.family.base.battery_cells and "max_thrust" not in free:
        left["max_thrust"] = "the pack's sag sets the most that the motors give"
    if trial.evidence.kind == "speed" and "max_thrust" not in free:
        left.setdefault("max_thrust", "no command is logged")
    if (strengths := set(strength_names(trial.family.base))) & trial.settings.keys():
        return {name: why for name, why in left.items() if name not in strengths}
    return left


def _kept_top(trial: Trial, fitted: float, half: float, base: float) -> tuple[float, str]:
    """The base's `max_thrust`, unless the logs passed it or full throttle falls short of it."""
    balanced = {k: v for k, v in trial.settings.items() if not k.startswith("strength")}
    vehicle = trial.family.vehicle(balanced)
    speeds = trial.evidence.rotor_speeds(vehicle).max(axis=0) * _HEADROOM
    shares = thrusts_at(vehicle, speeds) / [rotor.max_thrust for rotor in vehicle.rotors]
    is_limited = trial.evidence.kind == "throttle" or any(
        flight.log.has_commands for flight in trial.evidence.flights
    )
    most = fitted if is_limited else np.inf
    if fitted + half >= base and shares.max() * fitted <= base:
        return base, "; it holds the rotors short of full throttle" * bool(base < 0.8 * fitted)
    if (kept := min(max(base, shares.max() * fitted), most)) > base * (1 + 1e-9):
        return float(kept), "; raised to the most that the logs reached"
    if kept < base * (1 - 1e-9):
        return float(kept), "; lowered to what full throttle gives"
    return base, ""


def _caveat(name: str, left: dict[str, str], family: Parameterization) -> str:
    voltage = family.base.nominal_voltage
    if name == "hover_throttle" and voltage:
        return f"at {voltage:g} V"
    if name == "max_thrust" and (highest := np.quantile(family.drives, 0.999)) < 0.95:
        return f"extrapolated from {highest:.0%} throttle" + (
            f" at {voltage:g} V" if voltage else ""
        )
    if name == "torque_coefficient" and left.get("thrust_coefficient") == _NO_THRUST:
        return "for the base's thrust_coefficient and motor"
    if name in ("torque_coefficient", "rotor_inertia"):
        notes = ["only its ratio to inertia_z is known"] * ("inertia_z" in left)
        if name == "rotor_inertia" and "thrust_coefficient" in left:
            notes.append("for the speeds that the base's thrust_coefficient implies")
        return "; ".join(notes)
    if name == ADVANCE and family.base.rotors[0].rotor_radius is None:
        return f"for a guessed rotor_radius of {guessed_rotor_radius(family.base.rotors):.3g} m"
    if name == "throttle_idle" and "throttle_bend" in left:
        return "for the base's throttle_bend"
    if name == "motor_kv" and "motor_resistance" in left:
        return "for the base's motor_resistance"
    if name == "motor_time_constant" and "command_delay" in left:
        return "includes any delay that the base lacks"
    if name.startswith("center_of_mass") and "strength_0" in left:
        return "or rotors of unequal strength, which balance alike"
    return ""
