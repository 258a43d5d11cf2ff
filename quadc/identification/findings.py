"""An estimate as values in SI, each with its interval, or with the reason that it was left."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from quadc.identification.estimation import STEP, Estimate
from quadc.identification.free_parameters import curve_shape
from quadc.identification.measurements.stand import steady
from quadc.identification.parameterization import Parameterization
from quadc.support.arguments import Floats
from quadc.vehicle import Vehicle, core_parameters, tensor

_RESOLUTION = 1e-4  # of a value: what resampling a log can cost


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


def _of_rotor(key: str) -> Callable[[Vehicle], float]:
    return lambda vehicle: float(core_parameters(vehicle.rotors[0], 0)[key])


def _by_axis(name: str, unit: str, values: Callable[[Vehicle], object]) -> dict[str, "_Quantity"]:
    def along(axis: int) -> Callable[[Vehicle], float]:
        return lambda vehicle: float(np.asarray(values(vehicle))[axis])

    return {f"{name}_{letter}": (unit, along(axis)) for axis, letter in enumerate("xyz")}


_Quantity = tuple[str, Callable[[Vehicle], float]]
_QUANTITIES: dict[str, _Quantity] = {
    "thrust_coefficient": ("N/(rad/s)^2", _of_rotor("thrust_coefficient")),
    "hover_throttle": ("", _hover_throttle),
    "throttle_bend": ("", lambda vehicle: curve_shape(vehicle)[1] + 0.0),
    "throttle_idle": ("", lambda vehicle: curve_shape(vehicle)[0]),
    "motor_kv": ("rpm/V", _of_rotor("motor_kv")),
    "motor_resistance": ("ohm", _of_rotor("motor_resistance")),
    "max_thrust": ("N", _of_rotor("max_thrust")),
    "motor_time_constant": ("s", _of_rotor("motor_time_constant")),
    "motor_time_constant_down": ("s", _of_rotor("motor_time_constant_down")),
    "command_delay": ("s", lambda vehicle: vehicle.command_delay),
    **_by_axis("inertia", "kg m^2", lambda vehicle: np.diag(tensor(vehicle.inertia))),
    "torque_coefficient": ("m", _of_rotor("torque_coefficient")),
    "rotor_inertia": ("kg m^2", _of_rotor("rotor_inertia")),
    **_by_axis("drag_linear", "N/(m/s)", lambda vehicle: vehicle.drag_linear),
    "drag_quadratic": ("N/(m/s)^2", lambda vehicle: max(vehicle.drag_quadratic)),
    "rotor_drag": ("N/(rad/s)/(m/s)", lambda vehicle: max(vehicle.rotors[0].rotor_drag)),
}


def parameters_of(
    found: Estimate, family: Parameterization, kind: str, dt: float
) -> dict[str, Parameter]:
    """Intervals follow from the parameters' by linearising. The logs' rows were `dt` apart."""
    names = {parameter.name for parameter in found.parameters} | {
        "thrust_coefficient",
        "max_thrust",
    }
    quantities = {name: each for name, each in _QUANTITIES.items() if name in names}

    def values(vehicle: Vehicle) -> Floats:
        return np.array([value(vehicle) for _, value in quantities.values()])

    vehicle = family.vehicle(found.settings)
    fitted, slopes = values(vehicle), []
    for parameter in found.parameters:
        start = family.unturned(parameter.name, found.settings)
        step = (
            STEP * parameter.doubt * (1 if start + STEP * parameter.doubt < parameter.high else -1)
        )
        moved = family.vehicle({**found.settings, parameter.name: start + step})
        slopes.append((values(moved) - fitted) / step)
    variances = np.einsum("kq,kl,lq->q", slopes, found.covariance, slopes)

    # Averaging commands over a row blurs them, which trades a little lag for delay.
    blur = dt**2 / (6 * vehicle.rotors[0].motor_time_constant)
    is_timing = [name.startswith(("motor_time", "command_delay")) for name in quantities]
    floors = _RESOLUTION * fitted + blur * np.array(is_timing)
    halves = np.hypot(found.coverage * np.sqrt(np.abs(variances)), floors)

    left = dict(found.left)
    if kind == "throttle" and "thrust_coefficient" not in found.settings:
        left["thrust_coefficient"] = "no rotor speed is logged, so this sets the speeds' scale"
    parameters = {}
    rows = zip(quantities, fitted, halves, values(family.base), strict=True)
    for name, value, half, base in rows:
        is_determined = name not in left and bool(np.isfinite(half))
        note = left.get(name) or _caveat(name, left, family)
        if name == "inertia_z" and name in left and not np.isclose(value, base, 1e-9, 0):
            note += "; moved to the nearest value that a body with the other two can have"
        parameters[name] = Parameter(
            None if np.isnan(value) else float(value),
            float(half) if is_determined else None,
            is_determined,
            None if np.isnan(base) else float(base),
            quantities[name][0],
            "no throttle carries the base's mass" if np.isnan(value) else note,
        )
    return parameters


def _caveat(name: str, left: dict[str, str], family: Parameterization) -> str:
    voltage = family.base.nominal_voltage
    if name == "hover_throttle" and voltage:
        return f"at {voltage:g} V"
    if name == "max_thrust" and (highest := np.quantile(family.drives, 0.999)) < 0.95:
        return f"extrapolated from {highest:.0%} throttle"
    if name in ("torque_coefficient", "rotor_inertia"):
        notes = ["only its ratio to inertia_z is known"] * ("inertia_z" in left)
        if name == "rotor_inertia" and "thrust_coefficient" in left:
            notes.append("for the speeds that the base's thrust_coefficient implies")
        return "; ".join(notes)
    if name == "motor_time_constant" and "command_delay" in left:
        return "includes any delay that the base lacks"
    return ""
