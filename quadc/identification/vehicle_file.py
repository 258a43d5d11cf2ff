"""A fitted vehicle as the text of its file."""

from collections.abc import Mapping
from typing import Any

from quadc.files.commented_yaml import comment_lines, inline, remarked
from quadc.identification.findings import Parameter
from quadc.identification.fitting import Fitted
from quadc.identification.report.wording import band, interval
from quadc.support.version import __version__
from quadc.vehicle import RotorDefaults, VehicleFile

_FIRST_KEYS = [
    "format",
    "name",
    "fitted_from",
    "mass",
    "inertia",
    "center_of_mass",
    "layout",
    "arm_length",
    "rotors",
]
_CURVE = ("hover_throttle", "throttle_bend", "throttle_idle")


def file_text(fitted: Fitted, extra: Mapping[str, Any]) -> str:
    """With each value's interval, and what was left alone, in comments."""
    keys = {name: value for name, value in (fitted.keys | dict(extra)).items() if value is not None}
    order = [*_FIRST_KEYS, *RotorDefaults.model_fields, *VehicleFile.model_fields]
    lines = _heading(fitted)
    for name in sorted(keys, key=order.index):
        if name == "rotors":
            lines += ["rotors:", *(f"  - {inline(entry)}" for entry in keys[name])]
        elif remark := _remark(name, fitted.parameters):
            lines.append(remarked(f"{name}: {inline(keys[name])}", remark))
        else:
            lines.append(f"{name}: {inline(keys[name])}")
    return "\n".join([*lines, ""])


def _heading(fitted: Fitted) -> list[str]:
    summary = fitted.summary
    scores = ", ".join(
        f"{name} {score:.3f}" for name, score in summary["r_squared"].items() if score is not None
    )
    paragraphs = [
        f"Fitted by quadc {__version__}, starting from {summary['base']}, to:",
        *(f"  {log['source']}" for log in summary["logs"]),
        f"R^2{band(summary)}: {scores}.",
        "Each +- is a 95 % interval, given the base's mass and geometry. The envelope is what the "
        "logs covered.",
    ]
    for name, parameter in fitted.parameters.items():
        if parameter.determined and name not in fitted.keys and name[:-2] not in fitted.keys:
            paragraphs.append(f"{name} is {interval(parameter.value, parameter.uncertainty)}.")
    reasons: dict[str, list[str]] = {}
    for name in summary["left_alone"]:
        reasons.setdefault(fitted.parameters[name].note, []).append(name)
    paragraphs += [f"Not determined: {', '.join(names)}: {why}." for why, names in reasons.items()]
    return comment_lines(paragraphs)


def _remark(key: str, parameters: Mapping[str, Parameter]) -> str:
    if key == "throttle_curve" and _CURVE[0] in parameters:
        return "rad/s; its intervals are above"
    names = [key, *(f"{key}_{part}" for part in ("x", "y", "z", "axial"))]
    if not (own := [parameters[name] for name in names if name in parameters]):
        return ""
    if not any(parameter.determined for parameter in own):
        return "; ".join(filter(None, [own[0].unit, "left alone"]))
    halves = [f"+- {p.uncertainty:.2g}" if p.determined else "left alone" for p in own]
    notes = [parameter.note for parameter in own if parameter.determined and parameter.note]
    return "; ".join(filter(None, [own[0].unit, ", ".join(halves), *dict.fromkeys(notes)]))
