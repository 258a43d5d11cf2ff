"""Sees to it that a fit predicts no output worse than its base, on samples that it has not seen."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from quadc.identification.estimation import Fit
from quadc.identification.free_parameters import GAINS
from quadc.identification.trial import Trial
from quadc.support.arguments import Floats
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle

NOISE = 0.02  # errors that differ by less than this share count as the same

_ROUNDING = 1e-3  # of an output's size: so do errors that are both this small
_INERTIAS = {"inertia_x", "inertia_y", "inertia_z"}
_MOST_REPAIRS = 16


def safeguard(trial: Trial, fits: Sequence[Fit], base: Vehicle) -> dict[str, Any]:
    """Repairs the trial until that holds, or refuses it. Returns its scores on unseen samples."""
    evidence = trial.evidence
    sizes = evidence.scores(evidence.measured)["rms"]
    for repairs in range(_MOST_REPAIRS):
        unfitted = evidence.scores(evidence.residuals(base, trial.winds()))["rms"]
        changes = [fit.unseen_change() for fit in fits]
        unseen = trial.residuals() + sum(changes)
        scores = evidence.scores(unseen)
        worse = [
            name
            for name, error in scores["rms"].items()
            if error > (1 + NOISE) * unfitted[name] + _ROUNDING * sizes[name]
        ]
        if not worse:
            return scores
        name = worse[0]
        if not (
            _restore_gain(trial, fits[0], name, unseen, unfitted[name], repairs < 4)
            or _leave_the_worst(trial, fits, changes, unseen, name)
        ):
            break
        for fit in fits:
            fit.refresh()
    raise InputError(
        f"{evidence.parts[0].log.source}: every fit predicts the {name} worse than {base.name} "
        "does, on stretches that it did not see, so no vehicle is written. Check the base's mass "
        "and geometry, and log a longer flight with climbs, rolls and yaws."
    )


def _restore_gain(
    trial: Trial, fit: Fit, name: str, residuals: Floats, allowed: float, keeps_shape: bool
) -> bool:
    """A new thrust curve changes the torques too, and with them those that the model cannot place.

    The axis's response is then scaled by as little as brings its error back to the base's.
    """
    if not (key := next((key for key, axis in GAINS.items() if axis == name), None)):
        return False
    sign = 1 if name == "yaw" else -1
    evidence = trial.evidence
    columns = evidence.outputs[name]
    measured, missed = (
        evidence.about_offsets(each)[:, columns][evidence.has[:, columns]]
        for each in (evidence.measured, residuals)
    )
    modelled = measured - missed
    power = max(float(np.mean(modelled**2)), 1e-300)
    best = float(np.mean(measured * modelled)) / power
    room = np.sqrt(max(allowed**2 - np.mean((measured - best * modelled) ** 2), 0) / power)
    gain = float(np.clip(np.clip(1, best - room, best + room), 0.05, 20))
    if abs(gain - 1) < NOISE / 4 or abs(trial.settings.get(key, 0.0)) > 5:
        return False
    moved = {key}
    if name != "yaw" and keeps_shape and fit.left.keys() >= _INERTIAS:
        moved = _INERTIAS  # so that the axes couple as they did
    for each in moved:  # inertia_z is a share of the other two
        step = 0.0 if each == "inertia_z" else sign * float(np.log(gain))
        trial.settings[each] = trial.settings.get(each, 0.0) + step
    own = trial.family.base.rotors[0].rotor_inertia
    if name == "yaw" and own and "rotor_inertia" in fit.left:
        trial.settings["rotor_inertia"] = own * float(np.expm1(trial.settings[key]))
        moved = {key, "rotor_inertia"}
    fit.left |= dict.fromkeys(moved, "moved only until the fit turns no worse than the base")
    return True


def _leave_the_worst(
    trial: Trial, fits: Sequence[Fit], changes: Sequence[Floats], residuals: Floats, name: str
) -> bool:
    """Of the parameters that a fit can do without, the one that most harms this output."""

    def error(unseen: Floats) -> float:
        return float(trial.evidence.scores(unseen)["rms"][name])

    options = [
        (error(residuals - change + fit.unseen_change(index)), place, index)
        for place, (fit, change) in enumerate(zip(fits, changes, strict=True))
        for index in fit.free
        if fit.parameters[index].shown_by
    ]
    if not options or min(options)[0] >= error(residuals):
        return False
    _, place, index = min(options)
    fits[place].leave(index, f"fitting it predicts the {name} worse, on stretches left out")
    fits[place].settle()
    return True
