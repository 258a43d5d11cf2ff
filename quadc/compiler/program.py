"""What the kernels are compiled or recorded for."""

from dataclasses import dataclass

from quadc.binding._native import Format


@dataclass(frozen=True)
class Program:
    """A number type and a shape: how a state is stored, and the flags of `core/physics/shape.h`."""

    format: Format
    effects: int
