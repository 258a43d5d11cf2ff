"""An imported vehicle as the text of its file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from quadc.files.commented_yaml import comment_lines, inline, remarked
from quadc.importing.propulsion import Propulsion
from quadc.support.version import __version__

_DIGITS = 8
_UNITS = {
    "mass": "kg",
    "inertia": "kg m^2",
    "center_of_mass": "m",
    "thrust_coefficient": "N/(rad/s)^2",
    "torque_coefficient": "m",
    "max_thrust": "N",
    "motor_time_constant": "s",
    "motor_time_constant_down": "s",
    "rotor_drag": "N/(rad/s)/(m/s)",
    "rotor_inertia": "kg m^2",
    "rotor_radius": "m",
}


def as_written(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Rounded, and with what all the rotors share at the top level."""
    plain = {key: _rounded(value) for key, value in keys.items()}
    rotors = plain.pop("rotors")
    shared = {
        key: value
        for key, value in rotors[0].items()
        if key in _UNITS and all(rotor.get(key) == value for rotor in rotors)
    }
    own = [{key: value for key, value in rotor.items() if key not in shared} for rotor in rotors]
    return plain | shared | {"rotors": own}


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | np.ndarray):
        return [_rounded(item) for item in value]
    return float(f"{value:.{_DIGITS}g}") + 0.0 if isinstance(value, float) else value


def file_text(
    keys: Mapping[str, Any], propulsion: Propulsion, sources: Sequence[str], notes: Sequence[str]
) -> str:
    def origin(key: str) -> str:
        return "; ".join(filter(None, (_UNITS.get(key), propulsion.remarks.get(key))))

    lines = comment_lines([f"Imported by quadc {__version__} from {', '.join(sources)}.", *notes])
    lines += [remarked(f"{k}: {inline(v)}", origin(k)) for k, v in keys.items() if k != "rotors"]
    differing = dict.fromkeys(key for rotor in keys["rotors"] for key in rotor if key in _UNITS)
    lines += [*comment_lines(f"{key}: {origin(key)}" for key in differing), "rotors:"]
    for entry, rotor in zip(keys["rotors"], propulsion.rotors, strict=True):
        lines.append(remarked(f"  - {inline(entry)}", rotor.link))
    return "\n".join([*lines, ""])
