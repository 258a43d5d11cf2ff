"""The ways in which a number type is flown."""

from dataclasses import dataclass, replace

from quadc.compiler import find_engine
from quadc.control import StackTypes
from quadc.precision.formats import FORMATS

PARTS = StackTypes._fields


@dataclass(frozen=True)
class Variant:
    """What is not `in_plant` or `in_stack` is float64. Only the probe has `wide_inputs`."""

    name: str
    label: str
    in_plant: bool = True
    in_stack: bool = False
    scaled: bool = True
    compensated: bool | None = True
    wide_inputs: bool = False
    stochastic: bool = False
    part: str | None = None  # of the stack, which alone is then in the type

    def stack_types(self, scalar: str) -> str:
        if not self.in_stack:
            return "float64"
        if not self.part:
            return scalar
        return str(StackTypes(*(scalar if part == self.part else "float64" for part in PARTS)))


PLAIN = Variant("plain", "plain", scaled=False, compensated=False)
DEFAULT = Variant(
    "default", "as by default, with position and energy compensated", compensated=None
)
BOTH = Variant("both", "both remedies")
STACK = Variant("stack", "stack, on a float64 plant", False, True, compensated=False)

OPEN_LOOP = (
    PLAIN,
    Variant("scaled", "scaled", compensated=False),
    Variant("compensated", "compensated", scaled=False),
    BOTH,
)
WIDER_VARIANTS = (
    Variant("wide_inputs", "both, with wide constants and commands", wide_inputs=True),
    Variant(
        "wide_inputs_stochastic",
        "both, with stochastic rounding and wide constants and commands",
        wide_inputs=True,
        stochastic=True,
    ),
)
PLANT = Variant("plant", "plant, under a float64 stack")
CLOSED_LOOP = (STACK, PLANT)
ONE_PART = {
    part: replace(STACK, name=part, label=f"{part.replace('_', ' ')} alone", part=part)
    for part in PARTS
}
THROUGHOUT = Variant(
    "throughout", "stack and plant", in_stack=True, scaled=False, compensated=False
)

VARIANTS = {
    variant.name: variant
    for variant in (*OPEN_LOOP, DEFAULT, *WIDER_VARIANTS, *CLOSED_LOOP, *ONE_PART.values())
}


def variants_for(scalar: str, has_stack: bool) -> tuple[Variant, ...]:
    """Scaling changes no float32 or float64 result, so those have fewer."""
    if has_stack:
        return CLOSED_LOOP + tuple(ONE_PART.values()) * (FORMATS[scalar].bits == 16)
    if not find_engine(scalar).is_software:
        return (PLAIN, DEFAULT, BOTH) if scalar == "float32" else (PLAIN, BOTH)
    return OPEN_LOOP + WIDER_VARIANTS * (FORMATS[scalar].bits == 16)


def offered_variants(scalar: str) -> tuple[Variant, ...]:
    """Those in which a model may be recommended, cheapest first."""
    return DEFAULT if scalar == "float32" else PLAIN, BOTH


def chief_variants(has_stack: bool) -> tuple[Variant, ...]:
    """Those that the verdict rests on, which get an ensemble and a search for causes."""
    return (STACK,) if has_stack else (PLAIN, BOTH)
