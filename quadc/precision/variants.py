"""The ways in which a number type is flown."""

from dataclasses import dataclass

from quadc.compiler import find_engine
from quadc.precision.formats import FORMATS


@dataclass(frozen=True)
class Variant:
    """What is not `in_plant` or `in_stack` is float64. Only the probe has `wide_inputs`."""

    name: str
    label: str
    in_plant: bool = True
    in_stack: bool = False
    scaled: bool = True
    compensated: bool = True
    wide_inputs: bool = False
    stochastic: bool = False


PLAIN = Variant("plain", "plain", scaled=False, compensated=False)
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
THROUGHOUT = Variant(
    "throughout", "stack and plant", in_stack=True, scaled=False, compensated=False
)

VARIANTS = {variant.name: variant for variant in (*OPEN_LOOP, *WIDER_VARIANTS, *CLOSED_LOOP)}


def variants_for(scalar: str, has_stack: bool) -> tuple[Variant, ...]:
    """Scaling changes no float32 or float64 result, so those have fewer."""
    if has_stack:
        return CLOSED_LOOP
    if not find_engine(scalar).is_software:
        return PLAIN, BOTH
    return OPEN_LOOP + WIDER_VARIANTS * (FORMATS[scalar].bits == 16)


def chief_variants(has_stack: bool) -> tuple[Variant, ...]:
    """Those that the verdict rests on, which get an ensemble and a search for causes."""
    return (STACK,) if has_stack else (PLAIN, BOTH)
