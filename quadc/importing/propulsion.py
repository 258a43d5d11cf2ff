"""What a simulator's model of motors comes to, in the keys of a vehicle file."""

from dataclasses import dataclass, field
from typing import Any

from quadc.support.arguments import Floats


@dataclass(frozen=True)
class Rotor:
    """Its thrust acts at the centre of mass of `link`, along `axis` in the model's frame."""

    link: str
    axis: Floats
    spin: str
    keys: dict[str, Any]
    joint: str | None = None  # that it spins on


@dataclass
class Propulsion:
    """`remarks` says where each of the rotors' keys comes from."""

    remarks: dict[str, str]
    rotors: list[Rotor] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
