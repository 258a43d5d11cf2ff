"""Summaries as rows of text, for the terminal and for the reports."""

import math
from collections.abc import Mapping
from typing import Any

from quadc.files.commented_yaml import printable

Summary = Mapping[str, Any]
Table = tuple[str, list[str], list[list[str]]]  # title, headings, rows

_UNITS = dict.fromkeys(("force_x", "force_y", "thrust"), "m/s^2")
_UNITS |= dict.fromkeys(("roll", "pitch", "yaw"), "rad/s^2") | {
    "rotor_speeds": "rad/s",
    "power": "W",
}
_NEGLIGIBLE = 0.01  # m/s^2, rad/s^2 or rad/s, as a difference between errors
_ALIKE = 0.03  # errors that differ by less than this share count as the same


def unit_of(output: str, summary: Summary) -> str:
    """A stand measures thrust itself, and a flight thrust over mass."""
    return "N" if (output, summary["kind"]) == ("thrust", "sweeps") else _UNITS[output]


def number(value: float | None, style: str = ".3g") -> str:
    """A dash for none."""
    return "-" if value is None else format(value, style)


def interval(value: float | None, half: float | None) -> str:
    """The value to about the second digit of its uncertainty."""
    if value is None or not half:
        return number(value, ".4g")
    digits = math.floor(math.log10(abs(value) or half)) - math.floor(math.log10(half)) + 2
    rounded = float(f"{value if digits > 0 else 0:.{max(digits, 1)}g}")
    return f"{rounded:.{max(digits, 6)}g} +- {float(f'{half:.2g}'):g}"


def _status(parameter: Summary) -> str:
    if parameter["determined"]:
        return ""
    return "left alone: " if parameter["value"] == parameter["base"] else "not determined: "


def parameter_table(summary: Summary) -> Table:
    """What was fitted, and what was left alone."""
    rows = [
        [
            name + (f" [{each['unit']}]" if each["unit"] else ""),
            number(each["base"], ".4g"),
            interval(each["value"], each["uncertainty"]),
            f"{_status(each)}{each['note']}",
        ]
        for name, each in summary["parameters"].items()
    ]
    return "Parameters, with 95 % intervals", ["", "base", "fitted", ""], rows


def output_table(summary: Summary) -> Table:
    """R^2 and RMS of each output, beside the unfitted model's."""
    models = [summary, *filter(None, [summary["unfitted"]])]
    rows = [
        [f"{name} [{unit_of(name, summary)}]"]
        + [
            cell
            for model in models
            for cell in (number(model["r_squared"][name], ".3f"), number(model["rms"][name]))
        ]
        for name in summary["rms"]
    ]
    headings = ["", "R^2", "RMS", "unfitted R^2", "unfitted RMS"][: 1 + 2 * len(models)]
    if "held_out" in summary:
        headings.insert(3, "held-out RMS")
        for row, error in zip(rows, summary["held_out"]["rms"].values(), strict=True):
            row.insert(3, number(error))
    return f"Residuals{band(summary)}", headings, rows


def band(summary: Summary) -> str:
    """The frequencies that were scored, to follow a noun."""
    if summary["kind"] != "flights":
        return ""
    cutoffs = sorted({f"{log['cutoff_hz']:.2g}" for log in summary["logs"]}, key=float)
    return f" below {' or '.join(cutoffs)} Hz"


def log_table(summary: Summary) -> Table:
    """Each log's R^2, and its prediction error if there is one."""
    is_flown = summary["kind"] == "flights"
    outputs = [name for name in summary["rms"] if not name.startswith("force")]
    predicts = summary.get("position_error_m") is not None
    has_wind = any(log.get("wind") for log in summary["logs"])
    rows = [
        [printable(log["source"]), f"{log['airborne_s']:.1f}" if is_flown else str(log["rows"])]
        + [number(log["r_squared"].get(name), ".3f") for name in outputs]
        + [number(log.get("position_error_m"), ".4f")] * predicts
        + ["{:.1f}, {:.1f}".format(*log.get("wind") or (0, 0))] * has_wind
        for log in summary["logs"]
    ]
    headings = ["", "airborne [s]" if is_flown else "rows", *(f"{name} R^2" for name in outputs)]
    headings += ["error at 0.5 s [m]"] * predicts + ["wind east, north [m/s]"] * has_wind
    return "Logs", headings, rows


def prediction_table(summary: Summary) -> Table:
    """The mean open-loop error at a few horizons."""
    models = {"": summary["prediction"]}
    if summary["unfitted"]:
        models["unfitted "] = summary["unfitted"]["prediction"]
    shown = (1, 3, 5, 9)
    rows = [
        [prefix + label, *(f"{curves[key][index]:.3g}" for index in shown)]
        for key, label in (
            ("position_error_m", "position [m]"),
            ("body_rate_error_rad_s", "body rate [rad/s]"),
        )
        for prefix, curves in models.items()
        if curves[key]
    ]
    horizons = [f"{summary['prediction']['horizon_s'][index]:g} s" for index in shown]
    return "Mean open-loop prediction error", ["", *horizons], rows


def tables_of(summary: Summary) -> list[Table]:
    """Those that a fit's summary, or a validation's, has rows for."""
    first = parameter_table if "parameters" in summary else prediction_table
    return [t for t in (first(summary), output_table(summary), log_table(summary)) if t[2]]


def envelope_sentence(summary: Summary) -> str:
    """What the logs covered."""
    envelope, parts = summary["envelope"], []
    if envelope["airspeed"] is not None:
        parts.append(f"airspeeds to {envelope['airspeed']:.3g} m/s")
    if envelope["body_rate"] is not None:
        parts.append(f"body rates to {envelope['body_rate']:.3g} rad/s")
    if envelope["throttle"]:
        parts.append("throttles of {:.2f} to {:.2f}".format(*envelope["throttle"]))
    else:
        parts.append(
            "rotors at {:.0%} to {:.0%} of their top speed".format(*envelope["rotor_speed"])
        )
    if envelope["voltage"]:
        parts.append("{:.3g} to {:.3g} V".format(*envelope["voltage"]))
    return f"The logs cover {', '.join(parts)}, and say nothing of flight beyond that."


def headline(summary: Summary) -> str:
    """The result in a sentence."""
    name, count = printable(summary["vehicle"]), len(summary["logs"])
    logs = f"{count} {summary['kind'][: -1 if count == 1 else None]}"
    if "parameters" in summary:
        left = len(summary["left_alone"])
        return (
            f"Fitted {name} to {logs}, starting from {printable(summary['base'])}: "
            f"{len(summary['parameters']) - left} values determined, and {left} left alone. "
            f"{_comparison(summary)}"
        )
    if (error := summary["position_error_m"]) is None:
        lack = "; no log has the position and attitude that position_error_m needs"
        scored = f"Scored {name} on {logs}{lack * (summary['kind'] == 'flights')}."
        return f"{scored} {_comparison(summary)}".strip()
    sentence = f"On {logs}, {name} predicts the position 0.5 s ahead to {error:.3g} m on average"
    if unfitted := summary["unfitted"]:
        other = printable(unfitted["vehicle"])
        sentence += f"; the unfitted {other}, to {unfitted['position_error_m']:.3g} m"
    return f"{sentence}. {_comparison(summary)}".strip()


def _comparison(summary: Summary) -> str:
    """Every output beside the unfitted vehicle's, whether it is better or not."""
    if not (unfitted := summary["unfitted"]):
        return ""
    errors = dict(summary.get("held_out", summary)["rms"])
    others = dict(unfitted["rms"])
    if summary.get("body_rate_error_rad_s"):
        errors["body rates"] = summary["body_rate_error_rad_s"]
        others["body rates"] = unfitted["body_rate_error_rad_s"]
    least = _NEGLIGIBLE / _ALIKE if summary["kind"] == "flights" else 1e-9
    groups: dict[str, list[str]] = {"better": [], "about as well": [], "worse": []}
    for name, error in errors.items():
        change = (error - others[name]) / max(others[name], least)
        groups[
            "better" if change < -_ALIKE else "worse" if change > _ALIKE else "about as well"
        ] += [name]
    where = (
        "On held-out samples, beside the base"
        if "held_out" in summary
        else "Beside the unfitted vehicle"
    )
    parts = (f"{', '.join(names)} {how}" for how, names in groups.items() if names)
    return f"{where}, it predicts {'; '.join(parts)}."
