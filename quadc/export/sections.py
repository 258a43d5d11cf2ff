"""Which parts of the API an export has."""

from typing import NamedTuple

from quadc.binding import _native, fields
from quadc.export.assembling import described
from quadc.model import Model
from quadc.support.errors import InputError


class Sections(NamedTuple):
    """The header's feature macros follow from these."""

    taped: bool  # the kernels are recordings, so the parameters cannot change
    effects: bool  # beyond the base equations
    delay: bool
    full: bool  # other kinds of command, the mixer and the world


def is_taped(scalar: str, compensated: bool | None) -> bool:
    """Whether the export is written from tapes, and is not the kernels' own source."""
    return bool(compensated) or _native.find_engine(scalar).is_software


def sections_of(model: Model, full: bool = False) -> Sections:
    """What the vehicle needs, or with `full` everything."""
    vehicle, further = model.vehicle, model.program.effects & ~fields.BASE_EFFECTS
    if not is_taped(model.scalar, model.options.compensated):
        has_commands = any(rotor.pulse_band or rotor.throttle_curve for rotor in vehicle.rotors)
        full = bool(full or further or has_commands or vehicle.nominal_voltage)
        return Sections(False, full, full, full)
    if full:
        raise InputError(
            "the full export (the mixer, other kinds of command and the world) is only for "
            f"float32 and float64 without compensation, and not for {described(model)}"
        )
    return Sections(True, bool(further & ~fields.DELAY), bool(further & fields.DELAY), False)
