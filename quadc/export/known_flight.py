"""A short, lopsided flight, in which a change to almost any rounding reaches the end."""

from dataclasses import dataclass

import numpy as np

from quadc.binding._native import State
from quadc.compiler import literals
from quadc.model import Model
from quadc.support.arguments import Bits, Floats
from quadc.support.errors import InputError

SELF_TEST_STEPS = 100


@dataclass(frozen=True)
class KnownFlight:
    """The command is held, and is in rad/s."""

    model: Model
    start: State
    command: Floats
    dt: float

    def after(self, steps: int) -> State:
        """The state, which must still be valid."""
        end = self.model.step(self.start, self.command, self.dt, steps)
        if (violation := self.model.violation(end)) is not None:
            name, scalar = self.model.vehicle.name, self.model.scalar
            raise InputError(f"{name} cannot fly in {scalar}: {violation}")
        return end


def usual_dt(model: Model) -> float:
    """1 ms, unless the motors are faster."""
    return min(0.001, float(model.limits.max_dt))


def command_bits(model: Model, command: Floats) -> Bits:
    """Rotor speeds in rad/s, as `Model.step` rounds them."""
    return model.program.format.engine.narrow(command * (1 / model.constants.speed_unit))


def command_initialiser(model: Model, command: Floats) -> str:
    """An array with those bits."""
    return literals.braced(literals.stored(command_bits(model, command), model.scalar))


def known_flight(model: Model, dt: float | None = None) -> KnownFlight:
    """The flight, for this model."""
    limits = model.vehicle.max_speed
    start = model.rest()
    start = start.replace(
        position=start.position + np.array([0.01, -0.02, 100.0]),
        velocity=(0.3, -0.2, 0.1),
        attitude=(0.7, 0.1, -0.1, 0.7),
        body_rates=(1.3, -2.1, 0.7),
        rotor_speeds=0.4 * limits,
    )
    command = limits * (0.45 + 0.01 * np.arange(len(limits)) ** 2 % 0.07)
    return KnownFlight(
        model, start, command, usual_dt(model) if dt is None else model.limits.checked_dt(dt)
    )


def hover_command(model: Model, state: State) -> Floats:
    """What the export's `quadc_hover_command` gives, in rad/s."""
    return model._hover_command(state)


def state_bytes(state: State) -> bytes:
    """Its vector and remainders, as a little-endian processor stores them."""
    stored = state._stored[: state._format.crash_index]
    return stored.astype(stored.dtype.newbyteorder("<")).tobytes()
