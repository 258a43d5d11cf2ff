"""What the parts of an export share: templates, the core's files as text, and initialisers."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from quadc.binding import fields
from quadc.binding._native import State
from quadc.binding.fields import Field
from quadc.compiler import literals
from quadc.compiler.inlining import inlined
from quadc.files.marks import text_checksum
from quadc.model import Model
from quadc.support.arguments import Bits
from quadc.support.version import __version__

C_FOLDER = Path(__file__).parent / "c"
_DECLARED = re.compile(r"^\w[\w *]*?\b(quadc_\w+)\(", re.MULTILINE)


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(C_FOLDER),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )


def rendered(file: str, **values: Any) -> str:
    """A template of `c/`, filled in, with the text of each file that it includes."""
    text = _environment().get_template(f"{file}.j2").render(version=__version__, **values)
    return inlined(text, C_FOLDER, set())


def header_and_source(name: str, stack_use: Mapping[str, int], **values: Any) -> dict[str, str]:
    """The two files, by name. The header's guard holds a checksum of both."""
    source = rendered(f"{name}.c", **values)
    draft = rendered(f"{name}.h", name=name, stack_use={}, checksum=0, **values)
    declared = {function: stack_use[function] for function in _DECLARED.findall(draft)}
    checksum = text_checksum((draft + source).encode())
    header = rendered(f"{name}.h", name=name, stack_use=declared, checksum=checksum, **values)
    return {f"{name}.h": header, f"{name}.c": source}


def described(model: Model) -> str:
    """Its number type, in words."""
    if model.scalar == "float32" and model.options.compensated is False:
        return "plain float32"
    return f"compensated {model.scalar}" if model.program.format.compensated else model.scalar


def vehicle_effects(model: Model) -> int:
    """The flags of its shape, less those of how a state is stored."""
    return model.program.effects & ~model.program.format.effects


def block(items: list[str]) -> str:
    """Lines in braces."""
    return "{\n" + textwrap.indent("\n".join(items), "  ") + "\n}"


def named_numbers(
    bits: Bits, scalar: str, body: Sequence[Field], each: Sequence[Field] = (), rotors: int = 0
) -> str:
    """A flat array's initialiser that names the body's fields, then each rotor's."""
    values = iter(literals.stored(bits, scalar))
    lines = []
    for owner, table in [("", body), *((f"rotor {i} ", each) for i in range(rotors))]:
        for field in table:
            items = ", ".join(next(values) for _ in range(field.size))
            lines += literals.commented(items, owner + field.name)
    return block(lines)


def constant_initialisers(model: Model) -> tuple[str, str]:
    """Arrays with the constants of the base equations, and those of the further effects."""
    constants, rotors = model.constants, model.program.format.rotors
    base = fields.BODY_CONSTANTS, fields.ROTOR_CONSTANTS, rotors
    extras = fields.BODY_EXTRA_CONSTANTS, fields.ROTOR_EXTRA_CONSTANTS, rotors
    return (
        named_numbers(constants.bits, model.scalar, *base),
        named_numbers(constants.effect_bits, model.scalar, *extras),
    )


def state_initialiser(state: State) -> str:
    """An array with the bits of this state's vector, and then of its remainders."""
    form, items = state._format, np.array(literals.stored(state._stored, state.scalar))
    lines = []
    for name, where in form.fields.items():
        lines += literals.commented(", ".join(np.atleast_1d(items[where])), name)
    if len(remainders := items[form.size : form.crash_index]):
        lines += literals.commented(", ".join(remainders), "remainders")
    return block(lines)
