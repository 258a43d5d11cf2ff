"""The frames that a client may name, as the matrices of `quadc.frames`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from quadc import frames
from quadc.files.schema import to_number
from quadc.support.arguments import Floats
from quadc.support.errors import InputError, shown

# What each signal or setting is, by its last word. A turn changes sign with handedness.
SIGNALS = {
    **dict.fromkeys(("position", "velocity", "acceleration", "wind"), "world"),
    **dict.fromkeys(("specific_force", "accel", "field", "force"), "body"),
    **dict.fromkeys(("body_rates", "angular_acceleration", "gyro", "gyro_bias", "torque"), "turn"),
    "attitude": "attitude",
    "euler": "euler",
}
AIRFRAME = {"position": "body", "axis": "body", "center_of_mass": "body", "inertia": "tensor"}
MOUNTING = {"mount": "body", "axis": "body", "euler": "turn", "earth": "world"}


@dataclass(frozen=True, eq=False)
class Frame:
    """A row in quadc's frames, times the matrix of its kind, is that row in this frame.

    `heading` is the yaw from east at which this frame's attitude is the identity.
    """

    name: str
    matrices: Mapping[str, Floats]
    heading: float

    def out(self, kind: str, value: Any) -> Any:
        """From quadc's frames to this one, as plain numbers."""
        if isinstance(value, str):  # an inertia that is "estimate"
            return value
        if kind == "euler":
            roll, pitch, yaw = value
            return self.out("turn", (roll, pitch, math.remainder(yaw - self.heading, math.tau)))
        return _turned(kind, np.asarray(value, float), self._matrix(kind))

    def into(self, kind: str, value: Any, name: str) -> Any:
        """The reverse, for a client's value."""
        if kind == "tensor" and isinstance(value, str):
            return value
        matrix = self._matrix(kind).T
        given = _turned(kind, _numbers(name, value, len(matrix), kind == "tensor"), matrix)
        return [*given[:2], given[2] + self.heading] if kind == "euler" else given

    def keys_out(self, keys: Mapping[str, Any], kinds: Mapping[str, str]) -> dict[str, Any]:
        return {k: self.out(kinds[k], v) if k in kinds else v for k, v in keys.items()}

    def keys_into(self, keys: Any, kinds: Mapping[str, str], where: str) -> Any:
        """What is no mapping is left for the schema to refuse."""
        if not isinstance(keys, Mapping):
            return keys
        return {k: self.into(kinds[k], v, where + k) if k in kinds else v for k, v in keys.items()}

    def _matrix(self, kind: str) -> Floats:
        if kind.endswith("_sizes"):
            return np.abs(self._matrix(kind.removesuffix("_sizes")))
        return self.matrices[{"euler": "turn", "tensor": "body"}.get(kind, kind)]


def _turned(kind: str, values: Floats, matrix: Floats) -> Any:
    if kind != "tensor":
        return (values @ matrix + 0.0).tolist()
    return (matrix.T @ values @ matrix + 0.0 if values.ndim > 1 else values @ abs(matrix)).tolist()


def _numbers(name: str, value: Any, count: int, may_be_square: bool) -> Floats:
    def is_row(row: Any) -> bool:
        return isinstance(row, list) and len(row) == count

    try:
        if is_row(value) and may_be_square and all(map(is_row, value)):
            return np.array([list(map(to_number, row)) for row in value])
        if is_row(value):
            return np.array(list(map(to_number, value)))
    except ValueError:
        pass
    rows = f", or {count} rows of {count}" * may_be_square
    raise InputError(f"{name} must be {count} finite numbers in [ ]{rows}, got {shown(value)}")


def _frame(name: str, heading: float, *conversions: Any) -> Frame:
    sizes = {"world": 3, "body": 3, "turn": 3, "attitude": 4}
    pairs = zip(sizes.items(), conversions, strict=True)
    return Frame(name, {kind: convert(np.eye(size)) for (kind, size), convert in pairs}, heading)


FRAMES = {
    "enu": _frame("enu", 0.0, *[np.asarray] * 4),
    "ned": _frame(
        "ned",
        math.pi / 2,
        *(frames.enu_to_ned, frames.flu_to_frd, frames.flu_to_frd, frames.attitude_to_ned_frd),
    ),
    "unity": _frame(
        "unity",
        math.pi / 2,
        *(frames.enu_to_unity, frames.flu_to_unity),
        *(frames.rates_to_unity, frames.attitude_to_unity),
    ),
}
OF_A_VEHICLE_FILE = {"flu": FRAMES["enu"], "frd": FRAMES["ned"], "unity": FRAMES["unity"]}
