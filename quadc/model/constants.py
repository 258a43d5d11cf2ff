"""One vehicle's constants, as a model's kernels read them."""

from quadc.binding import fields
from quadc.binding._native import Format
from quadc.model.options import Prepared
from quadc.support.arguments import Floats


class Constants:
    """`bits` are those of the base equations, and `effect_bits` those of the further effects."""

    def __init__(self, prepared: Prepared, form: Format) -> None:
        self.prepared, self._format = prepared, form
        self.bits, self.effect_bits = prepared.constants[0], prepared.extras[0]
        self.speed_unit, self.energy_unit = prepared.scales[:2]

    @property
    def values(self) -> Floats:
        return self._format.engine.widen(self.bits)

    def __getitem__(self, name: str) -> float:
        """A base constant of the body, as it was rounded."""
        return float(self.values[fields.constant_names(self._format.rotors).index(name)])

    def rotor_speeds(self, name: str) -> Floats:
        """Each rotor's "hover_speed" or "max_speed", as it was rounded, in rad/s."""
        units: Floats = self.prepared.units[0, self._format.fields["rotor_speeds"]]
        names = fields.constant_names(self._format.rotors)
        return fields.of_each_rotor(self.values, names, name) * units
