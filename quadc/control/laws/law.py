"""A control law's text, and the one source file that is made of it for every target."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from quadc.binding._native import Instrument, find_engine
from quadc.compiler import literals
from quadc.compiler.inlining import inlined
from quadc.model import Model
from quadc.support.arguments import Floats
from quadc.support.resources import PACKAGE

FOLDER = PACKAGE / "core/control/law"
ANY_RATE = 8000.5  # Hz, of a stack whose own is not yet known: any notch and law_rate will do

# In a law's text these stand alone on a line, each for a header of FOLDER.
HEADERS = {"law.h": "#include <quadc's law.h>", "libm.h": "#include <quadc's libm.h>"}
_HEADER = re.compile(r"^#include <quadc's (\w+\.h)>$", re.MULTILINE)


@dataclass(frozen=True)
class Derived:
    """What the host works out for one vehicle. `settings` are those that it is worked out from."""

    macros: Mapping[str, object] = field(default_factory=dict)
    tables: Floats = field(default_factory=lambda: np.zeros(0))
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Law:
    """`text` is C, with the user's own includes in place. `files` has each of those files' lines.

    `arithmetic` is the first line that names one of C's floating types, if any does.
    """

    name: str
    text: str
    files: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    arithmetic: str | None = None
    folder: Path = field(default=Path(), compare=False)  # from which the names of `files` start

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()[:16]

    def derive(self, model: Model, stack: Mapping[str, Any], given: Mapping[str, Any]) -> Derived:
        """`stack` has the flight stack's settings, and `given` those of the law that were set."""
        return Derived()

    def source(self, scalar: str, macros: Mapping[str, object], ending: str = "") -> str:
        """C, or for a software type C++, that includes only the compiler's own headers.

        It defines the function that the macro QC_LAW_ENTRY names.
        """
        seen: set[Any] = set()

        def own(name: str, text: str) -> str:
            return f"#line 1 {literals.string(name)}\n{inlined(text, FOLDER, seen)}"

        folder = "../engine/instruments" if type(scalar) is Instrument else "scalars"
        start = [f"#define {name} {value}" for name, value in macros.items()]
        start += ["#define QC_MAX_ROTORS LAW_ROTORS", "#define QC_CONSTANT_LITERALS"]
        start += [f'#include "../../{folder}/{scalar}.h"', '#include "../../math/quaternion.h"', ""]
        head = inlined("\n".join(start), FOLDER, seen)
        body = _HEADER.sub(lambda at: own(f"quadc/{at[1]}", f'#include "{at[1]}"\n'), self.text)
        return f"{head}{body}\n" + own("quadc/entry.h", f'#include "entry.h"\n{ending}')


def own_text(name: str) -> str:
    """Of one of quadc's laws, in `core/laws/`."""
    path = PACKAGE / "core/laws" / name
    text = path.read_text("utf-8").replace('#include "law.h"', HEADERS["law.h"])
    return inlined(text, path.parent, set())


def suffix_for(scalar: str) -> str:
    """Of a source file over this type."""
    return ".cpp" if find_engine(scalar).is_software else ".c"
