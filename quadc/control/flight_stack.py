"""The flight stack alone: sensors in, throttles out."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from quadc.binding._native import Controller, State
from quadc.control import tables
from quadc.control.design import Design
from quadc.control.route import Route
from quadc.model import Model
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# Each keyword of `update`: its source, and the inputs that it fills.
_READINGS = {
    "imu": ("gyro", "accel"),
    "barometer": ("height",),
    "magnetometer": ("magnetic",),
    "gps": ("position", "velocity"),
    "mocap": ("position", "attitude"),
    "battery": ("battery",),
    "sticks": ("sticks",),
    "setpoint": ("setpoint",),
}


def checked_request(name: object, value: object) -> tuple[int, float, Route | None]:
    """The state that is asked for, the climb of a take-off, and the route to track."""
    state = tables.REQUESTS[arguments.choice("request", name, tables.REQUESTS)]
    if name == "track":
        return state, 0.0, arguments.instance("what to track", value, Route)
    if name == "take_off":
        return state, 1.0 if value is None else arguments.number("the climb", value), None
    if value is not None:
        raise InputError(f"the request '{name}' takes no value")
    return state, 0.0, None


def _joined_setpoint(position: Any, velocity: Any, acceleration: Any, yaw: Any) -> Floats:
    parts = {"position": position, "velocity": velocity, "acceleration": acceleration}
    vectors = [arguments.array(f"setpoint's {k}", v, (3,), finite=False) for k, v in parts.items()]
    return np.append(vectors, arguments.array("setpoint's yaw", yaw, (), finite=False))


class FlightStack:
    """Estimator, mission states, cascade and rate loop, with every operation rounded to `scalar`.

    A mapping gives the `estimator`, the `law` and the `rate_loop` each a type.
    Call `update` once a tick. Any of `settings` can be given as a keyword; the others are derived
    from the vehicle. With `in_flight` it starts by holding its place, and not disarmed. `law` puts
    another control law in the cascade's place, and `law_settings` maps that law's own settings.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        scalar: str | Mapping[str, str] = "float32",
        *,
        in_flight: bool = False,
        **settings: Any,
    ) -> None:
        design = self._design = Design.of(scalar, settings, partial(Model, vehicle))
        flies = arguments.flag("in_flight", in_flight)
        self._core = design.controller(flies)
        self._inputs = np.zeros(tables.INPUT_COUNT)
        self._first_signal = tables.OUTPUT_COUNT + len(vehicle.rotors)
        self._outputs = np.zeros(
            self._first_signal + (design.law.signal_count if design.law else 0)
        )
        self._status = dict.fromkeys(tables.STATUS, 0)
        self._status |= {
            "state": tables.REQUESTS["hover" if flies else "disarm"],
            "failed_rotor": -1,
        }
        self._request: tuple[int, float, Route | None] = (-1, 0.0, None)
        self._refusal: str | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting, given or derived."""
        law = self._design.law
        of_the_law = {"law_settings": dict(law.settings)} if law else {}
        return self._design.settings | of_the_law

    @property
    def state(self) -> str:
        """Such as "disarmed", "hover" or "failsafe"."""
        return tables.STATES[self._status["state"]]

    @property
    def settled(self) -> bool:
        """Whether it has done what it was asked; or, while disarmed, whether it can be armed."""
        return bool(self._status["is_settled"])

    @property
    def refusal(self) -> str | None:
        """Why the last request was refused, or None."""
        return self._refusal

    @property
    def faults(self) -> tuple[str, ...]:
        """What caused the last failsafe: lost sources, or a cause such as "low_battery"."""
        return tables.fault_names(self._status["cause"], self._status["faults"])

    @property
    def distrusted(self) -> tuple[str, ...]:
        """The sensors that it now does without, and a failed rotor, such as "rotor/2"."""
        rotor = self._status["failed_rotor"]
        return (
            *tables.source_names(self._status["distrusted"]),
            *[f"rotor/{rotor}"] * (rotor >= 0),
        )

    @property
    def estimate(self) -> Mapping[str, Floats]:
        """`position`, `velocity`, `attitude`, `body_rates` and `gyro_bias`."""
        return self._outputs_of("estimate_")

    @property
    def setpoint(self) -> Mapping[str, Any]:
        """`position`, `velocity`, `attitude`, `body_rates` and `thrust`."""
        return self._outputs_of("setpoint_")

    @property
    def law_signals(self) -> Mapping[str, Any]:
        """`active`, and the values that the law publishes. The cascade has none."""
        law, values = self._design.law, self._outputs[self._first_signal :]
        places = tables.slices_of(law.signals if law else [])
        return {name: values[where].squeeze()[()].copy() for name, where in places.items()}

    def _outputs_of(self, prefix: str) -> dict[str, Any]:
        return {
            name.removeprefix(prefix): self._outputs[where].squeeze()[()].copy()
            for name, where in tables.OUTPUTS.items()
            if name.startswith(prefix)
        }

    def request(self, name: str, value: float | Route | None = None) -> None:
        """Ask for a state at the next `update`. "take_off" takes a climb; "track" a `Route`."""
        request = checked_request(name, value)
        if self._request[0] >= 0 and name != "emergency_stop":
            raise InputError("a request is already waiting: call update() between requests")
        if request[2]:
            self._path = request[2]._packed(self._design)
        self._request = request

    def change(self, **settings: Any) -> None:
        """Take new settings, or `mass`, from the next `update` on. None derives one again."""
        self._design = self._design.changed(settings)
        self._core = self._continued_core()

    def _continued_core(self) -> Controller:
        core = self._design.controller(False)
        core.take_state_of(self._core)
        return core

    def update(self, *, state: State | None = None, **readings: ArrayLike) -> Floats:
        """Run one tick on the readings that are new, and return each motor's throttle.

        `imu` is gyro then accel, `gps` position then velocity, and `mocap` position then attitude.
        There are also `barometer`, `magnetometer`, `battery`, `sticks` and `setpoint`. A `state` is
        taken as true, in place of the estimator.
        """
        inputs, fresh = self._inputs.copy(), 0
        for name, given in readings.items():
            fields = _READINGS[arguments.choice("reading", name, _READINGS)]
            places = np.r_[tuple(tables.INPUTS[field] for field in fields)]
            if name == "setpoint" and isinstance(given, tuple | list) and len(given) == 4:
                given = _joined_setpoint(*given)
            if isinstance(given, tuple | list) and len(given) == len(fields) > 1:
                parts = [arguments.numbers_of_any_shape(name, part).ravel() for part in given]
                for field, part in zip(fields, parts, strict=True):
                    shape = inputs[tables.INPUTS[field]].shape
                    arguments.array(f"{name}'s {field}", part, shape, finite=False)
                given = np.concatenate(parts)
            values = arguments.numbers_of_any_shape(name, given).ravel()
            hint = " then ".join(fields) if len(fields) > 1 else ""
            inputs[places] = arguments.array(name, values, places.shape, finite=False, hint=hint)
            fresh |= 1 << tables.SOURCES.index(name)
        if len(readings.keys() & {"gps", "mocap"}) + (state is not None) > 1:
            raise InputError("give one of gps, mocap and state")
        if state is not None:
            arguments.instance("state", state, State)
            for field in ("position", "velocity", "attitude"):
                inputs[tables.INPUTS[field]] = getattr(state, field)
            fresh |= 1 << tables.SOURCES.index("state")

        (request, inputs[tables.INPUTS["climb"]], route), before = (
            self._request,
            self._status["state"],
        )
        if route:
            self._core.set_path(*(part.view(np.uint8) for part in self._path))
        status, self._outputs = self._core.tick(fresh, request, inputs)
        self._status = dict(zip(tables.STATUS, status, strict=True))
        self._inputs, self._request = inputs, (-1, 0.0, None)
        if request >= 0:
            refusal = self._status["refusal"]
            self._refusal = tables.refusal_text(request, before, refusal) if refusal else None
        return self._outputs[tables.OUTPUT_COUNT : self._first_signal].copy()

    def __copy__(self) -> FlightStack:
        """It goes on by itself. What the two still share is replaced, and never changed."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._core = self._continued_core()
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> FlightStack:
        twin = memo[id(self)] = self.__copy__()
        rest = {
            name: value for name, value in vars(self).items() if name not in ("_core", "_design")
        }
        vars(twin).update(deepcopy(rest, memo))  # a subclass may have more
        return twin

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a FlightStack can be copied, but not pickled; keep its vehicle and settings"
        )

    def __repr__(self) -> str:
        model = self._design.model
        return f"FlightStack({model.vehicle!r}, {str(self._design.types)!r}, {self.state})"
