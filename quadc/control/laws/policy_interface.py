"""What a policy observes and commands. `core/control/observation.h` works both out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc.binding.fields import TABLES
from quadc.model import Model
from quadc.support import arguments
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown

OBSERVATIONS = {field.name: field for field in TABLES["observations"]}
ACTIONS = {"rotors": "speed", "rates": "rates"}  # and each one's kind of command

_TOP_RATE = 6.0  # rad/s, at an action of 1


@dataclass(frozen=True)
class PolicyInterface:
    """`rate` is in Hz. With a `span`, an action of 1 is that share above the hover's speed or
    thrust, and -1 as far below. With none, they are the most and nothing."""

    observation: tuple[str, ...]
    action: str
    rate: float
    span: float | None = None

    @classmethod
    def checked(cls, observation: Any, action: Any, rate: Any, span: Any) -> "PolicyInterface":
        if isinstance(observation, str) or not isinstance(observation, Sequence) or not observation:
            example = "['position', 'velocity', 'up', 'body_rates']"
            raise InputError(
                f"observation must be a list such as {example}, got {shown(observation)}"
            )
        names = tuple(arguments.choice("observation", name, OBSERVATIONS) for name in observation)
        if len(set(names)) < len(names):
            raise InputError(f"observation names {max(names, key=names.count)} twice")
        if (hertz := arguments.number("rate", rate)) <= 0:
            raise InputError(f"rate must be above 0 Hz, got {hertz:g}")
        if span is not None and not 0 < (span := arguments.number("action_span", span)) <= 1:
            raise InputError(f"action_span must be above 0 and at most 1, got {span:g}")
        return cls(names, arguments.choice("action", action, ACTIONS), hertz, span)

    def action_size(self, rotors: int) -> int:
        return rotors if self.action == "rotors" else 4

    def sizes(self, rotors: int) -> dict[str, int]:
        """Of each observation, in order."""
        words = {"rotors": rotors, "actions": self.action_size(rotors)}
        factors = {name: OBSERVATIONS[name].components.split(" * ") for name in self.observation}
        return {
            name: math.prod(words.get(x) or int(x) for x in each) for name, each in factors.items()
        }

    def action_ranges(self, nominal: Model) -> Floats:
        """For each number of an action, the command at -1, 0 and 1: rad/s; or N, and then rad/s."""
        vehicle = nominal.vehicle
        if self.action == "rotors":
            middle, most = hover_speeds(nominal), vehicle.max_speed
        else:
            middle = np.array([vehicle.mass * nominal.options.gravity(vehicle)])
            most = np.array([sum(rotor.max_thrust * rotor.axis[2] for rotor in vehicle.rotors)])
        ranges = np.column_stack([0 * middle, middle, most])
        if self.span:
            ranges = np.outer(middle, (1 - self.span, 1, 1 + self.span))
        turning = [(-_TOP_RATE, 0, _TOP_RATE)] * 3
        return ranges if self.action == "rotors" else np.vstack([ranges, turning])


def hover_speeds(model: Model) -> Floats:
    """In rad/s, 5 m above the ground."""
    speeds: Floats = model.hover((0, 0, model.constants["ground_z"] + 5)).rotor_speeds
    return speeds
