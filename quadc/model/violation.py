"""Puts into words an invariant that the core found broken."""

from dataclasses import dataclass

import numpy as np

from quadc.binding._native import State
from quadc.support.arguments import Floats


@dataclass(frozen=True)
class Violation:
    """The first invariant that a state breaks, such as "I2", and the value that breaks it."""

    invariant: str
    detail: str

    def __str__(self) -> str:
        return f"{self.invariant}: {self.detail}"


def describe(invariant: int, state: State, max_speed: Floats, ground_z: float) -> Violation:
    """`max_speed` and `ground_z` are the model's rounded constants, in SI."""
    vector, names = state.vector, state._format.names
    if invariant == 4:
        index = int(np.argmin(np.isfinite(vector)))
        detail = f"every value must be finite, but {names[index]} is {vector[index]}"
    elif invariant == 2:
        squared_norm = sum(part * part for part in state.attitude.tolist())
        tolerance = 8 * state._format.engine.epsilon
        detail = (
            f"the attitude's squared norm is {squared_norm!r}, more than {tolerance:.2g} from 1. "
            "model.state(state, normalize=True) makes it unit."
        )
    elif invariant == 3 and state.energy_used < 0:
        detail = f"energy_used is {state.energy_used:.9g} J, below 0"
    elif invariant == 3:
        speeds = state.rotor_speeds
        rotor = int(np.argmax(np.maximum(-speeds, speeds - max_speed)))
        speed, limit = float(speeds[rotor]), float(max_speed[rotor])
        detail = f"rotor_speeds[{rotor}] is {speed!r} rad/s, outside [0, {limit!r}]"
    else:
        detail = f"the height is {state.position[2]:.9g} m, below the ground at {ground_z:.9g} m"
    return Violation(f"I{invariant}", detail)
