"""A study as plain data, in SI units. What has no finite value is None."""

import math
from dataclasses import is_dataclass
from typing import Any

from quadc.precision.analyses.drift import Drift
from quadc.precision.recommendation import ROLES, recommendation_for
from quadc.precision.study import Study
from quadc.precision.verdicts import answer, verdict_on

FORMAT = 1
_ONLY_DRAWN = ("curves", "inputs_curve")


def summary(study: Study) -> dict[str, Any]:
    """What `summary.json` holds."""
    plan = study.plan
    whole = {
        "format": FORMAT,
        "vehicle": plan.vehicle_names,
        "quick": plan.is_quick,
        "answer": answer(study),
        "recommendation": {"mcu": plan.target.name}
        | {role: recommendation_for(study, role) for role in ROLES},
        "ranges": study.ranges,
        "verdicts": {scalar: verdict_on(study, scalar) for scalar in plan.scalars},
        "scenarios": {
            result.course.name: {
                "vehicle": result.course.member.model.vehicle.name,
                "loop": "closed" if result.course.is_closed else "open",
                "duration": result.course.scenario.file.duration,
                "dt": result.course.scenario.dt,
                "tolerance": result.course.tolerance,
                "perspective": result.perspective,
                "scalars": {name: found.flights for name, found in result.scalars.items()},
                "causes": {name: found.causes for name, found in result.scalars.items()},
                "widths": result.widths,
            }
            for result in study.results
        },
        "step_sweep": study.step_sweep,
        "costs": study.costs,
    }
    return dict(plain(whole | ({"laws": study.laws} if study.laws else {})))


def plain(value: Any) -> Any:
    """As JSON has it."""
    if is_dataclass(value):
        fields = {name: each for name, each in vars(value).items() if name not in _ONLY_DRAWN}
        return plain(fields | ({"passes": value.passes} if isinstance(value, Drift) else {}))
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
