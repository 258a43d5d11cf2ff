"""Refuses a vehicle that no controller can fly."""

from quadc.model import Model
from quadc.support.errors import InputError


def check_controllable(model: Model, by: str) -> None:
    if axes := model.vehicle.uncontrollable_axes:
        name = model.vehicle.name
        raise InputError(
            f"{name}'s rotors cannot control {' or '.join(axes)}, so no {by} can fly it"
        )
