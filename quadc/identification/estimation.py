"""Least squares over the parameters, with the decision of which of them the logs determine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import t as student

from quadc.identification.free_parameters import FreeParameter
from quadc.identification.measurements.evidence import OUTPUTS, Evidence
from quadc.identification.measurements.statistics import cosines_for, covariance_of_sum
from quadc.identification.parameterization import Parameterization
from quadc.logs import Progress
from quadc.support.arguments import Floats

STEP = 1e-4  # of a parameter's doubt, for differences

# Under feedback, commands answer the very disturbances that make the residuals. A fit to an output
# that the model explains less of than this is biased, however narrow its interval.
_LEAST_R_SQUARED = {"roll": 0.7, "pitch": 0.7, "yaw": 0.7, "thrust": 0.5, "rotor_speeds": 0.5}
_ROTATION = ("roll", "pitch", "yaw")
_PRIOR = 1 / 20  # a pull to the base that only keeps an unseen parameter from wandering
_LEAST_NOISE = 2e-3  # of an output's spread, so that none outweighs the rest without limit


@dataclass(frozen=True)
class Estimate:
    """`covariance` is over `parameters`, and has the doubt of those `left` (with reasons)."""

    parameters: Sequence[FreeParameter]
    settings: Mapping[str, float]
    left: Mapping[str, str]
    covariance: Floats
    coverage: float  # standard errors in a 95 % interval's half


def estimate(
    evidence: Evidence,
    family: Parameterization,
    parameters: Sequence[FreeParameter],
    hidden: Mapping[str, str],
    progress: Progress,
) -> Estimate:
    """`hidden` has the parameters that these logs cannot show at all, each with the reason."""
    fit = _Fit(evidence, family, parameters, dict(hidden), progress)
    fit.solve(roughly=True)
    fit.solve(roughly=True)
    fit.leave_unexplained()
    fit.solve()
    while fit.leave_undetermined():
        fit.solve()
    return fit.result()


class _Fit:
    """Works in units of each parameter's doubt."""

    def __init__(
        self,
        evidence: Evidence,
        family: Parameterization,
        parameters: Sequence[FreeParameter],
        left: dict[str, str],
        progress: Progress,
    ) -> None:
        self.evidence, self.family, self.parameters, self.left = (
            evidence,
            family,
            parameters,
            left,
        )
        self.progress, self.rounds = progress, 0
        self.doubts = np.array([parameter.doubt for parameter in parameters])
        self.z = np.zeros(len(parameters))
        self.spread: Floats | None = None  # the covariance of the base's errors
        self.alone = np.zeros(len(parameters))  # each one's variance, with no other taken as known
        self.usable = evidence.usable.copy()
        self.coverage = float(student.ppf(0.975, cosines_for(len(self.usable))))
        self._last: tuple[object, Floats] = (None, np.zeros(0))
        self.weights: Floats = np.zeros(0)
        self.jacobian: Floats = np.zeros(0)

    @property
    def free(self) -> list[int]:
        return [
            index
            for index, parameter in enumerate(self.parameters)
            if parameter.name not in self.left
        ]

    def settings(self, z: Floats) -> dict[str, float]:
        return {
            parameter.name: float(value)
            for parameter, value in zip(self.parameters, z * self.doubts, strict=True)
            if parameter.name not in self.left or value
        }

    def residuals(self, settings: Mapping[str, float]) -> Floats:
        if self._last[0] != settings:
            self._last = settings, self.evidence.residuals(self.family.vehicle(settings))
        return self._last[1]

    def reweigh(self) -> None:
        """Each output counts by the inverse of its residuals' size."""
        residuals, measured = self.residuals(self.settings(self.z)), self.evidence.measured
        self.weights = np.zeros(measured.shape)
        for columns in OUTPUTS.values():
            if (rows := self.usable[:, columns]).any():
                floor = _LEAST_NOISE * measured[:, columns][rows].std() + 1e-4
                noise = max(np.sqrt(np.mean(residuals[:, columns][rows] ** 2)), floor)
                self.weights[:, columns] = rows * np.sqrt(self.evidence.independent) / noise

    def slopes(self, z: Floats, indices: Sequence[int]) -> Floats:
        """(samples, outputs, parameters): the Jacobian of the weighted residuals."""
        settings = self.settings(z)
        here, columns = self.residuals(settings), []
        for done, index in enumerate(indices):
            self.progress(f"fitting, round {self.rounds}", done, len(indices))
            parameter, value = self.parameters[index], z[index] * self.doubts[index]
            step = STEP if value + STEP * parameter.doubt < parameter.high else -STEP
            start = self.family.unturned(parameter.name, settings)
            moved = {**settings, parameter.name: start + step * parameter.doubt}
            change = self.evidence.residuals(self.family.vehicle(moved)) - here
            columns.append(change * self.weights / step)
        return np.stack(columns, axis=-1)

    def solve(self, roughly: bool = False) -> None:
        free, self.rounds = self.free, self.rounds + 1
        self.reweigh()

        # The optimiser's first step is as long as its start, so the start is moved to 1.
        def whole(x: Floats) -> Floats:
            z = self.z.copy()
            z[free] += x - 1
            return z

        def misfit(x: Floats) -> Floats:
            weighted = self.residuals(self.settings(whole(x))) * self.weights
            return np.concatenate([weighted[self.usable], _PRIOR * whole(x)[free]])

        def slopes(x: Floats) -> Floats:
            self.jacobian = self.slopes(whole(x), free)
            return np.vstack([self.jacobian[self.usable], _PRIOR * np.eye(len(free))])

        limits = (
            np.array([(parameter.low, parameter.high) for parameter in self.parameters]).T
            / self.doubts
        )
        low, high = (limits - self.z)[:, free] + 1
        inside = np.clip(1, low, high)
        found = least_squares(
            misfit,
            inside,
            slopes,
            (low, high),
            method="dogbox",
            ftol=1e-2 if roughly else 1e-5,
            xtol=1e-5,
            max_nfev=12 if roughly else 30,
        )
        self.z = whole(found.x)

    def leave(self, index: int, reason: str) -> None:
        self.left[self.parameters[index].name], self.z[index] = reason, 0.0

    def leave_unexplained(self) -> None:
        scores = self.evidence.scores(self.residuals(self.settings(self.z)))["r_squared"]
        poor = {
            name: f"the logs show no change in the {name}"
            if score is None
            else f"the model explains {max(score, 0):.0%} of the {name}, too little to trust a fit"
            for name, score in scores.items()
            if (score or 0) < _LEAST_R_SQUARED.get(name, -np.inf)
        }
        for name in poor.keys() & set(_ROTATION):
            self.usable[:, OUTPUTS[name]] = False
        for index in self.free:
            parameter = self.parameters[index]
            shown = [name for name in parameter.shown_by if name in scores]
            if parameter.name == "inertia_z":  # shown only by how the three axes couple
                shown = [name for name in _ROTATION if name in poor][:1] or shown
            if (
                shown
                and not parameter.name.startswith("drag")
                and all(name in poor for name in shown)
            ):
                self.leave(index, poor[shown[0]])

    def covariance(self, jacobian: Floats, residuals: Floats) -> Floats:
        """The sandwich: (J'J)^-1 Var(J'r) (J'J)^-1, where r also has errors that no fit shows."""
        count = jacobian.shape[-1]
        prior, flat = _PRIOR**2 * np.eye(count), jacobian.reshape(-1, count)
        scores = covariance_of_sum(np.einsum("sok,so->sk", jacobian, residuals))
        entries = self.usable.sum()
        scores *= entries / max(entries - count, 1)
        for pattern in self.evidence.disturbances():
            push = flat.T @ (pattern * self.weights).ravel()
            scores += np.outer(push, push)
        inverse = np.linalg.inv(flat.T @ flat + prior)
        covariance: Floats = inverse @ (scores + prior) @ inverse
        return covariance

    def leave_undetermined(self) -> bool:
        """One at a time, the last first, since leaving one can settle another."""
        free, jacobian = self.free, self.jacobian
        residuals = self.residuals(self.settings(self.z)) * self.weights
        count = len(free)
        if self.spread is None:
            covariance = self.covariance(jacobian, residuals)
            self.spread, self.alone[free] = (
                self._spread_about_the_base(covariance),
                np.diag(covariance),
            )
        while free:
            variances = np.diag(self.covariance(jacobian, residuals))
            found = [
                (place, reason)
                for place, index in enumerate(free)
                if (reason := self._objection(index, float(variances[place])))
            ]
            if not found:
                break
            place, reason = max(
                found, key=lambda pair: (self.parameters[free[pair[0]]].optional, pair[0])
            )
            index, own = free.pop(place), jacobian[..., place]
            jacobian, setting = np.delete(jacobian, place, axis=-1), self.z[index]
            self.leave(index, reason)
            flat = jacobian.reshape(own.size, -1)
            gram = flat.T @ flat + _PRIOR**2 * np.eye(len(free))
            self.z[free] += np.linalg.solve(gram, flat.T @ own.ravel()) * setting
        lows, highs = (
            np.array([(parameter.low, parameter.high) for parameter in self.parameters]).T
            / self.doubts
        )
        self.z = np.clip(self.z, lows, highs)
        return len(free) < count

    def _spread_about_the_base(self, covariance: Floats) -> Floats:
        """As the fit of every parameter has it, but for each parameter no more than its doubt."""
        free, spread = self.free, np.eye(len(self.parameters))
        spread[np.ix_(free, free)] = covariance + np.outer(self.z[free], self.z[free])
        shrink = np.maximum(np.diag(spread), 1) ** -0.5
        return spread * np.outer(shrink, shrink)

    def _objection(self, index: int, variance: float) -> str | None:
        parameter = self.parameters[index]
        setting, half = (
            self.z[index] * parameter.doubt,
            self.coverage * np.sqrt(variance) * parameter.doubt,
        )
        if not parameter.shown_by:
            return None
        tolerance = max(
            parameter.tolerance, 0 if parameter.origin is None else (parameter.origin + setting) / 4
        )
        if half > tolerance and abs(setting) < 3 * half:
            return "the logs do not excite it, or do not tell it apart from the others"
        # It may be pinned down only because others were left, and is then no news unless it moved.
        is_loose = self.coverage * np.sqrt(self.alone[index]) * parameter.doubt > tolerance
        if (parameter.optional or is_loose) and abs(setting) < 1.5 * half:
            return "the logs agree with the base's value"
        return None

    def result(self) -> Estimate:
        """The parameters that were left may be wrong, and the others have then made up for that."""
        free, settings = self.free, self.settings(self.z)
        left = [index for index in range(len(self.parameters)) if index not in free]
        covariance = np.zeros((len(self.parameters),) * 2)
        residuals = self.residuals(settings) * self.weights
        covariance[np.ix_(free, free)] = self.covariance(self.jacobian, residuals)
        if left and self.spread is not None:
            flat = self.jacobian.reshape(-1, len(free))
            others = self.slopes(self.z, left).reshape(-1, len(left))
            gram = flat.T @ flat + _PRIOR**2 * np.eye(len(free))
            follows = np.eye(len(self.parameters))[:, left]
            follows[free] = -np.linalg.solve(gram, flat.T @ others)
            covariance += follows @ self.spread[np.ix_(left, left)] @ follows.T
        covariance *= np.outer(self.doubts, self.doubts)
        return Estimate(self.parameters, settings, self.left, covariance, self.coverage)
