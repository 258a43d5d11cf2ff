"""From a collective thrust and three torques to rotor speeds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from quadc.binding._native import State
from quadc.model.model import Model
from quadc.model.options import checked_vehicle
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, load_vehicle
from quadc.vehicle.limits import AXES

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Mix:
    """Rotor speeds in rad/s, and the thrust (N) and torque (N m) that they achieve.

    `given_up` names what differs from the request, among "thrust", "roll", "pitch" and "yaw".
    """

    speeds: Floats
    thrust: float
    torque: Floats
    given_up: tuple[str, ...]

    @property
    def limited(self) -> bool:
        """Whether anything was given up."""
        return bool(self.given_up)


class Mixer:
    """A mixer derived from the vehicle's rotors, working in `scalar`.

    When rotors saturate it keeps roll and pitch first, and lowers the collective to make room.
    With `air_mode` (by default the vehicle's) it may raise it too. Yaw takes the room that is left.
    """

    def __init__(
        self, vehicle: Vehicle, scalar: str = "float64", *, air_mode: bool | None = None
    ) -> None:
        checked_vehicle("vehicle", vehicle)
        if air_mode is not None:
            vehicle = load_vehicle(vehicle, air_mode=arguments.flag("air_mode", air_mode))
        self._model = Model(vehicle, scalar)
        if refusal := self._model.limits.refusal("wrench"):
            raise InputError(refusal)

    def mix(
        self, thrust: float, torque: ArrayLike = (0.0, 0.0, 0.0), *, state: State | None = None
    ) -> Mix:
        """The speeds for `thrust` N along body z and `torque` N m about the body axes.

        Given a `state`, it stays within what a lithium pack can give in that state.
        """
        if state is not None:
            state = self._model.state(arguments.instance("state", state, State))
            if self._model._broken_invariant(state) == 4:
                raise InputError(f"invalid state: {self._model.violation(state)}")
        wrench = np.array(
            [arguments.number("thrust", thrust), *arguments.array("torque", torque, (3,))]
        )
        speeds, achieved, gave_up = self._model._mix(np.clip(wrench, -1e30, 1e30), state)
        given_up = tuple(axis for bit, axis in enumerate(AXES) if gave_up >> bit & 1)
        return Mix(speeds, float(achieved[0]), achieved[1:], given_up)

    def __repr__(self) -> str:
        vehicle = self._model.vehicle
        return f"Mixer({vehicle!r}, {self._model.scalar!r}, air_mode={vehicle.air_mode})"
