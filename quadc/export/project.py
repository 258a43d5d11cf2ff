"""A CMake file for an export's sources, an example in C++, and the folder that holds them all."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from quadc.compiler import literals
from quadc.export.assembling import rendered
from quadc.export.known_flight import usual_dt
from quadc.export.prefix import PARTS, check_prefix, file_name, with_prefix
from quadc.export.sections import sections_of
from quadc.export.stack import STACK_FILES
from quadc.files.kinds import EXPORT, PREFIXED_EXPORT, Kind, text_of
from quadc.files.marks import text_checksum
from quadc.files.output import Outputs
from quadc.files.ownership import Inputs, objection
from quadc.model import Model
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, bundled_multirotors, load_vehicle

_OPTIONAL = (
    *(f"quadc_{part}.{end}" for part in ("jacobians", "lqr") for end in "hc"),
    *STACK_FILES,
    "quadc_vectors.hex",
)
_EDITABLE = ("CMakeLists.txt", "example.cpp")

# What differed between 0.1.0's copies of those two, and the checksums of the rest.
_VARYING = re.compile(
    r"(?<=STATIC )quadc\.c(?: quadc_jacobians\.c)?(?: quadc_stack\.c)?(?: quadc_lqr\.c)?"
    r"|(?<=speeds\[\] = \{)[\d, ]+|(?<=i < )\d+|(?<=QUADC_TIMESTEP\()[\d.e-]+"
)
_UNMARKED = ("7672e5a9", "e3a86334", "9b99756d")


def example_source(model: Model, dt: float | None) -> dict[str, str]:
    """The file, by name."""
    step = dt or usual_dt(model)
    text = rendered(
        "example.cpp",
        taped=sections_of(model).taped,
        dt=repr(step),
        steps=_steps_in_a_second(step),
        speeds=_climbing_speeds(model.vehicle),
    )
    return {"example.cpp": text}


def _steps_in_a_second(dt: float) -> int:
    return min(round(1 / dt), 10**6)


def _climbing_speeds(vehicle: Vehicle) -> str:
    return literals.braced(f"{1.1 * speed:.0f}" for speed in vehicle.hover_speed)


class ExportFolder:
    """Exports with different prefixes may share it, and then share its CMake file.

    That file and the example are there to be edited. `kept` has those that were.
    """

    def __init__(
        self, folder: Path, vehicle: Vehicle, inputs: Inputs, prefix: str = "quadc"
    ) -> None:
        check_prefix(prefix)
        self._folder, self._inputs, self._prefix = folder, inputs, prefix
        self._kind = EXPORT if prefix == "quadc" else PREFIXED_EXPORT
        editable = Kind(EXPORT.word, lambda path: _is_as_first_written(path, vehicle))
        self._editable = {file_name(name, prefix): editable for name in _EDITABLE}
        self.kept: list[str] = []
        if alike := [p for p in _exports_in(folder) if p != prefix and p.upper() == prefix.upper()]:
            raise InputError(f"the prefix cannot be {prefix!r}: {alike[0]}.h has the same macros")
        if folder.exists():
            self._outputs([f"{prefix}.h", f"{prefix}.c"])

    def write(self, files: dict[str, str]) -> tuple[list[Path], list[Path]]:
        """The files that were written, and those of an earlier export that were removed."""
        folder, files = self._folder, with_prefix(files, self._prefix)
        *sources, example = files.items()
        files = dict([*sources, ("CMakeLists.txt", self._cmake_file(files)), example])
        self.kept = [n for n, k in self._editable.items() if objection(folder / n, k, self._inputs)]
        names = [name for name in files if name not in self.kept]
        texts = {folder / name: files[name] for name in names}
        return list(texts), self._outputs(names).write(texts)

    def _outputs(self, names: Iterable[str]) -> Outputs:
        files = {self._folder / name: self._editable.get(name, self._kind) for name in names}
        earlier = {self._folder / file_name(name, self._prefix): self._kind for name in _OPTIONAL}
        return Outputs(files, self._inputs, earlier)

    def _cmake_file(self, own: Collection[str]) -> str:
        exports = _exports_in(self._folder) | {self._prefix: own}
        libraries, examples = {}, {}
        for prefix, names in sorted(exports.items()):
            possible = (f"{prefix}{part}.{end}" for part in PARTS for end in ("c", "cpp"))
            libraries[prefix] = [name for name in possible if name in names]
            if (example := file_name("example.cpp", prefix)) in names:
                examples[prefix] = example
        return rendered("CMakeLists.txt", libraries=libraries, examples=examples)


def _exports_in(folder: Path) -> dict[str, Collection[str]]:
    """By prefix, the exported files that may belong to it."""
    texts = {}
    for path in (*folder.glob("*.[ch]"), *folder.glob("*.cpp")):
        with suppress(OSError):
            texts[path.name] = text_of(path)
    names = {name for name, text in texts.items() if re.match(r".*ritten by quadc \d", text)}
    return {
        prefix: names
        for prefix in (name.removesuffix(".c") for name in names)
        if f"#define {prefix.upper()}_VEHICLE_NAME " in texts.get(f"{prefix}.h", "")
    }


def _is_as_first_written(path: Path, vehicle: Vehicle) -> bool:
    """The example's numbers must be those of this vehicle, or of the bundled one in the header."""
    text, header = text_of(path), text_of(path.with_name("quadc.h"))
    if text_checksum(_VARYING.sub("", text).encode()) not in _UNMARKED:
        return False
    if path.suffix != ".cpp":
        return True
    dt = re.search(r"QUADC_TIMESTEP\(([\d.e-]+)\)", text)
    dt = dt or re.search(r"QUADC_DEFAULT_DT \S+ /\* (\S+) \*/", header)
    if not (dt and float(dt[1]) > 0 and f"i < {_steps_in_a_second(float(dt[1]))};" in text):
        return False
    if _climbing_speeds(vehicle) in text:
        return True
    return any(
        f"NAME {literals.string(other.name)}" in header and _climbing_speeds(other) in text
        for other in map(load_vehicle, bundled_multirotors())
    )
