"""What commands and time steps a vehicle, or each of many, can take."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from quadc.binding.fields import of_each_rotor, parameter_names
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle.wings import STEPS_A_STROKE

AXES = ("thrust", "roll", "pitch", "yaw")
FLYING_A_FLAPPER = "The scenario 'flapper' shows how to fly it."

_MAX_DT, _CONTROLLABLE, _SET_BY_STABILITY, _DELAY, _VOLTAGE, _PULSES = range(6)
_LONGEST_DT = 0.01  # s, for any vehicle
_UNSTABLE = (
    " Longer steps would be unstable: its drag (drag_linear, drag_quadratic, rotor_drag, flapping) "
    "or its rotor_inertia is large for its mass and inertia, or its zero_thrust_advance_ratio "
    "is small."
)
HINTS = {
    "speed": "one speed a rotor",
    "throttle": "one throttle a rotor",
    "pulse": "one pulse width a rotor",
    "wrench": "thrust and three torques",
    "rates": "thrust and three body rates",
}


def limit_table(parameters: Floats, rotors: int, max_dt: Floats, controllable: Floats) -> Floats:
    """The numbers that `Limits` reads, one row a vehicle."""
    names = parameter_names(rotors)
    own = [parameters[:, names.index(name)] for name in ("command_delay", "nominal_voltage")]
    band = [of_each_rotor(parameters, names, name) for name in ("pulse_low", "pulse_high")]
    set_by_stability = max_dt < _LONGEST_DT
    for way in ("", "_down") if set_by_stability.any() else ():
        lags = of_each_rotor(parameters, names, f"motor_time_constant{way}")
        set_by_stability &= ((lags != max_dt[:, None]) | (lags == 0)).all(axis=1)
    return np.column_stack([max_dt, controllable, set_by_stability, *own, *band])


def uncontrollable_axes(controllable: float) -> tuple[str, ...]:
    """The names of the axes whose bit is clear."""
    return tuple(axis for bit, axis in enumerate(AXES) if not int(controllable) >> bit & 1)


class Limits:
    """Checks against a `limit_table`, which may have one row for all. `name_of` names a row."""

    def __init__(self, table: Floats, pulse_unit: float, name_of: Callable[[int], str]) -> None:
        self._table, self.pulse_unit, self._name_of = table, pulse_unit, name_of
        self._pulse_band = np.split(table[:, _PULSES:], 2, axis=1)
        self.max_dt = float(table[:, _MAX_DT].min())
        self.delays = table[:, _DELAY]

    def checked_dt(self, dt: object) -> float:
        """A dt that every vehicle can take."""
        row = int(np.argmin(self._table[:, _MAX_DT]))
        why = _UNSTABLE if self._table[row, _SET_BY_STABILITY] else ""
        return arguments.time_step(dt, self.max_dt, self._name_of(row), why)

    @cached_property
    def _refusals(self) -> dict[str, str]:
        refusals = {}
        if (lacking := (self._pulse_band[1] == 0).any(axis=1)).any():
            name = self._name_of(int(np.argmax(lacking)))
            refusals["pulse"] = f"{name} takes no pulse widths: give each rotor a 'pulse_band'"
        row = int(np.argmin(self._table[:, _CONTROLLABLE]))
        if axes := uncontrollable_axes(self._table[row, _CONTROLLABLE]):
            refusals["wrench"] = refusals["rates"] = (
                f"{self._name_of(row)}'s rotors cannot control {' or '.join(axes)}, so it has no "
                "mixer and takes no wrench or rates. It can be flown by a command for each rotor."
            )
        return refusals

    def refusal(self, kind: str) -> str | None:
        """Why some vehicle cannot take this kind of command at all, or None."""
        return self._refusals.get(kind)

    def range_of(self, kind: str) -> tuple[Any, Any]:
        """The lowest and highest value. Speeds and wrenches have none: the rotors saturate."""
        if kind == "pulse":
            low, high = self._pulse_band
            return (low[0], high[0]) if len(low) == 1 else (low, high)
        return (0.0, 1.0) if kind == "throttle" else (-np.inf, np.inf)

    def checked(
        self, name: str, given: Any, kind: str, rows: tuple[int | None, ...], strict: bool
    ) -> Floats:
        """Commands as an array. Unless `strict`, a throttle out of range is left to be clamped."""
        width = 4 if kind in ("wrench", "rates") else self._pulse_band[0].shape[1]
        hint = HINTS[kind] + (" in each row" if rows else "")
        values = arguments.array(name, given, (*rows, width), hint=hint)
        if kind == "pulse" or (kind == "throttle" and strict):
            low, high = self.range_of(kind)
            if (outside := (values < low) | (values > high)).any():
                at = tuple(np.argwhere(outside)[0].tolist())
                low, high = (np.broadcast_to(edge, values.shape)[at] for edge in (low, high))
                band = f"pulse band of {low:g} to {high:g} us"
                limits = band if kind == "pulse" else "throttle's range of 0 to 1"
                raise InputError(f"{name}{list(at)} is {values[at]:.10g}, outside the {limits}")
        return values

    def checked_voltage(self, given: Any, kind: str, shape: tuple[int, ...]) -> Floats:
        """A measured voltage in this shape, from one number or from as many."""
        if kind != "throttle":
            raise InputError(f"a voltage goes only with kind='throttle', not with {kind!r}")
        if (lacking := self._table[:, _VOLTAGE] == 0).any():
            raise InputError(
                f"{self._name_of(int(np.argmax(lacking)))} has no 'nominal_voltage' or "
                "'battery_cells', so a voltage has nothing to be compared with"
            )
        values = arguments.numbers_of_any_shape("voltage", given)
        values = arguments.array(
            "voltage", values if values.ndim else np.full(shape, values), shape
        )
        if (values < 0).any():
            raise InputError(f"voltage must be at least 0 V, got {values.min():g}")
        return values


class FlapperLimits(Limits):
    """A flapper takes no rotor command, and its steps must resolve the fastest stroke."""

    def __init__(self, table: Floats, name: str, max_frequency: float) -> None:
        super().__init__(table, 1.0, lambda _: name)
        self._name, self._for_stroke = name, 1 / (STEPS_A_STROKE * max_frequency)
        self.max_dt = min(self.max_dt, self._for_stroke)

    def checked_dt(self, dt: object) -> float:
        if self.max_dt < self._for_stroke:
            return super().checked_dt(dt)
        why = f" A stroke at its wings' max_frequency needs {STEPS_A_STROKE} steps."
        return arguments.time_step(dt, self.max_dt, self._name, why)

    def refusal(self, kind: str) -> str:
        return f"a {kind} command needs rotors, and {self._name} has wings. {FLYING_A_FLAPPER}"
