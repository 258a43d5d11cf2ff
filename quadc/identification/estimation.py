"""Least squares over some parameters, with the decision of which of them the logs determine."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import t as student

from quadc.identification import folds
from quadc.identification.folds import PRIOR, Folds
from quadc.identification.free_parameters import GAINS, FreeParameter
from quadc.identification.measurements.evidence import Band
from quadc.identification.measurements.statistics import cosines_for, covariance_of_sum
from quadc.identification.trial import Trial
from quadc.support.arguments import Floats

STEP = 1e-4  # of a parameter's doubt, for differences
_UNEXCITED = "the logs do not excite it, or do not tell it apart from the others"
UNNEEDED = "the logs show no need for it"

# Under feedback, commands answer the very disturbances that make the residuals. A fit to an output
# that the model explains less of than this is biased, however narrow its interval.
LEAST_R_SQUARED = {"roll": 0.7, "pitch": 0.7, "yaw": 0.7, "thrust": 0.5, "rotor_speeds": 0.5}
_ROTATION = ("roll", "pitch", "yaw")
_LEAST_NOISE = 2e-3  # of an output's spread, so that none outweighs the rest without limit
_LEAST_GAIN = 0.12  # by which an extra must lower the logarithms of the outputs' squared errors
_WIDEST = 3  # tolerances: no interval beyond this determines anything


class Fit:
    """Turns these parameters of the trial, in units of their doubts, to fit one band.

    `hidden` has those that the logs cannot show at all. `left` has all that are not fitted.
    Each comes with the reason.
    """

    def __init__(
        self,
        trial: Trial,
        band: Band,
        parameters: Sequence[FreeParameter],
        hidden: Mapping[str, str],
    ) -> None:
        self.trial, self.band, self.parameters = trial, band, parameters
        self.evidence = trial.evidence
        self.left = {p.name: UNNEEDED for p in parameters if p.extra}
        self.left |= {p.name: hidden[p.name] for p in parameters if p.name in hidden}
        self.doubts = np.array([parameter.doubt for parameter in parameters])
        self.limits = np.array([(p.low, p.high) for p in parameters]).reshape(-1, 2).T / self.doubts
        self.spread: Floats | None = None  # the covariance of the base's errors
        self.alone = np.zeros(len(parameters))  # each one's variance, with no other taken as known
        self.independent, self.measured = band.independent.copy(), band.of(self.evidence.measured)
        self.coverage = float(student.ppf(0.975, cosines_for(len(self.measured))))
        self.weights = np.zeros(self.measured.shape)
        self.unexplained: dict[str, float] = {}  # the share of each axis's rotation
        self.covariance = np.zeros((len(parameters),) * 2)  # of the settings, once settled
        self.slopes: dict[int, Floats] = {}  # of the residuals, before the band is taken

    @property
    def free(self) -> list[int]:
        return [index for index, p in enumerate(self.parameters) if p.name not in self.left]

    @property
    def z(self) -> Floats:
        settings = [self.trial.settings.get(parameter.name, 0.0) for parameter in self.parameters]
        z: Floats = np.divide(settings, self.doubts)
        return z

    def _settings(self, free: Floats) -> dict[str, float]:
        """The trial's, with these values for the free parameters."""
        values = (free * self.doubts[self.free]).tolist()
        names = (self.parameters[index].name for index in self.free)
        return self.trial.settings | dict(zip(names, values, strict=True))

    def _residuals(self, settings: Mapping[str, float] | None = None) -> Floats:
        return self.band.of(self.trial.residuals(settings))

    def _reweigh(self) -> None:
        """Each output counts by the inverse of its residuals' size."""
        residuals, usable = self._residuals(), self.independent > 0
        self.weights = np.sqrt(self.independent)
        for columns in self.evidence.outputs.values():
            if (rows := usable[:, columns]).any():
                floor = _LEAST_NOISE * self.evidence.measured[:, columns][rows].std() + 1e-4
                self.weights[:, columns] /= max(
                    np.sqrt(np.mean(residuals[:, columns][rows] ** 2)), floor
                )

    def _differentiate(
        self, settings: Mapping[str, float], indices: Sequence[int], size: float = STEP
    ) -> None:
        here = self.trial.residuals(settings)
        for done, index in enumerate(indices):
            self.trial.report(done, len(indices))
            parameter = self.parameters[index]
            start = self.trial.family.unturned(parameter.name, settings)
            step = size if start + size * parameter.doubt < parameter.high else -size
            moved = {**settings, parameter.name: start + step * parameter.doubt}
            self.slopes[index] = (self.trial.residuals(moved) - here) / step

    def _jacobian(self, indices: Sequence[int]) -> Floats:
        """(samples, outputs, parameters), of the weighted residuals."""
        return self._weighted([self.slopes[index] for index in indices])

    def _weighted(self, slopes: Sequence[Floats]) -> Floats:
        if not slopes:
            return np.zeros((*self.weights.shape, 0))
        return self.band.of(np.stack(slopes, axis=-1)) * self.weights[..., None]

    def solve(self, roughly: bool = False) -> None:
        free, usable = self.free, self.independent > 0
        self.trial.rounds += 1
        self._reweigh()
        if not free:
            return
        shift = self.z[free] - 1  # the optimiser's first step is as long as its start

        def misfit(x: Floats) -> Floats:
            weighted = self._residuals(self._settings(x + shift)) * self.weights
            return np.concatenate([weighted[usable], PRIOR * (x + shift)])

        def slopes(x: Floats) -> Floats:
            self._differentiate(self._settings(x + shift), free)
            return np.vstack([self._jacobian(free)[usable], PRIOR * np.eye(len(free))])

        low, high = self.limits[:, free] - shift
        found = least_squares(
            misfit,
            np.clip(1, low, high),
            slopes,
            (low, high),
            method="dogbox",
            ftol=1e-2 if roughly else 1e-5,
            xtol=1e-5,
            max_nfev=12 if roughly else 30,
        )
        self.trial.settings = self._settings(found.x + shift)

    def take_band(self, band: Band) -> None:
        self.band, self.measured = band, band.of(self.evidence.measured)

    def leave(self, index: int, reason: str) -> None:
        self.left[self.parameters[index].name] = reason
        self.trial.settings.pop(self.parameters[index].name, None)
        self.covariance[index] = self.covariance[:, index] = 0
        if self.parameters[index].extra and self.spread is not None:  # the model has no such term
            self.spread[index] = self.spread[:, index] = 0

    def _folds(self, indices: Sequence[int], rival: Fit | None = None) -> Folds:
        """The rival's free parameters follow these, seen in this band."""
        parts = [(self, list(indices)), *([(rival, rival.free)] if rival else [])]
        slopes = [fit.slopes[index] for fit, rows in parts for index in rows]
        return Folds(
            self._weighted(slopes),
            self._residuals() * self.weights,
            np.concatenate([fit.z[rows] for fit, rows in parts]),
            np.hstack([fit.limits[:, rows] for fit, rows in parts]),
            list(self.evidence.outputs.values()),
        )

    def choose_extras(self, but: Collection[str] = (), rival: Fit | None = None) -> bool:
        """Stepwise selection. Returns whether any extra has joined the fit or left it.

        An extra earns nothing for what the `rival`'s parameters could do as well.
        """
        waiting = [
            index
            for index, parameter in enumerate(self.parameters)
            if self.left.get(parameter.name) == UNNEEDED and parameter.name not in but
        ]
        known = self.free + waiting
        words = [self.parameters[index].extra for index in known]
        if not any(words):
            return False
        self._reweigh()
        self._differentiate(self.trial.settings, waiting, 1.0)  # to a usual value, as some curve
        words += [""] * len(rival.free if rival else ())
        problem, joined = self._folds(known, rival), set(words[: len(self.free)]) | {""}
        # Without this floor, noiseless logs would find great gains in their rounding.
        floors = [
            0.3 * self.independent[:, at].sum() + 1e-9 for at in self.evidence.outputs.values()
        ]

        def places(chosen: set[str]) -> list[int]:
            return [place for place, word in enumerate(words) if word in chosen]

        def cost(chosen: set[str]) -> float:
            errors = np.maximum(problem.errors(places(chosen)), floors)
            return float(np.log(errors).sum()) + _LEAST_GAIN * len(chosen)

        chosen = joined
        while True:
            best = min((chosen ^ {word} for word in dict.fromkeys(words) if word), key=cost)
            if cost(best) >= cost(chosen):
                break
            chosen = best
        for index, word in zip(known, words, strict=False):
            if word not in chosen:
                self.leave(index, UNNEEDED)
            elif word not in joined:
                del self.left[self.parameters[index].name]
        if chosen != joined:
            start = dict(zip(known, problem.solution(places(chosen)), strict=False))
            self.trial.settings = self._settings(np.array([start[index] for index in self.free]))
        return chosen != joined

    def leave_unexplained(self) -> None:
        found = self.evidence.scores_in(self.measured, self._residuals(), self.evidence.has)
        scores = found["r_squared"]
        self.unexplained = {
            name: 1 - (scores[name] or 0) for name in scores.keys() & set(_ROTATION)
        }
        poor = {
            name: f"the logs show no change in the {name}"
            if score is None
            else f"the model explains {max(score, 0):.0%} of the {name}, too little to trust a fit"
            for name, score in scores.items()
            if (score or 0) < LEAST_R_SQUARED.get(name, -np.inf)
        }
        for name in poor.keys() & set(_ROTATION):
            self.independent[:, self.evidence.outputs[name]] = 0
        for index, parameter in enumerate(self.parameters):
            shown = [name for name in parameter.shown_by if name in scores]
            if parameter.name == "inertia_z":  # shown only by how the three axes couple
                shown = [name for name in _ROTATION if name in poor][:1] or shown
            is_open = self.left.get(parameter.name, UNNEEDED) == UNNEEDED
            is_biased = not parameter.name.startswith("drag_linear")
            if shown and is_open and is_biased and all(name in poor for name in shown):
                self.leave(index, poor[shown[0]])

    def _covariance(self, jacobian: Floats, residuals: Floats) -> Floats:
        """The sandwich: (J'J)^-1 Var(J'r) (J'J)^-1, where r also has errors that no fit shows."""
        count = jacobian.shape[-1]
        prior, flat = PRIOR**2 * np.eye(count), jacobian.reshape(residuals.size, count)
        scores = covariance_of_sum(np.einsum("sok,so->sk", jacobian, residuals))
        entries = np.count_nonzero(self.independent)
        scores *= entries / max(entries - count, 1)
        for pattern in self.evidence.disturbances():
            push = flat.T @ (pattern * self.weights).ravel()
            scores += np.outer(push, push)
        inverse = np.linalg.inv(flat.T @ flat + prior)
        covariance: Floats = inverse @ (scores + prior) @ inverse
        return covariance

    def settle(self) -> None:
        """Solve, with only the parameters that the logs determine."""
        self.solve()
        while self.free and (self._leave_undetermined() or self._leave_the_vaguest()):
            self.solve()

    def _leave_the_vaguest(self) -> bool:
        """With the doubt of those that were left, an interval may be too wide after all."""
        self.covariance = self._whole_covariance()
        excesses = {}
        for index in self.free:
            parameter, setting = self.parameters[index], self.z[index] * self.doubts[index]
            # Either term of the throttle curve can stand for both, in the range that was flown.
            if not parameter.shown_by or parameter.name.startswith("throttle"):
                continue
            half = self.coverage * np.sqrt(self.covariance[index, index])
            value = 0 if parameter.origin is None else parameter.origin + setting
            # A base that is far outside even a wide interval is no better a guess.
            far = abs(setting) / 2 if parameter.origin is None else 0
            slack = 1 if parameter.name in ("inertia_x", "inertia_y") else 2
            excesses[index] = half / max(slack * parameter.tolerance, value / 2, far)
        if not excesses or max(excesses.values()) <= 1:
            return False
        self.leave(max(excesses, key=excesses.__getitem__), _UNEXCITED)
        return True

    def _leave_undetermined(self) -> bool:
        """One at a time, the last first, since leaving one can settle another."""
        free, z = self.free, self.z
        jacobian, residuals = self._jacobian(free), self._residuals() * self.weights
        count = len(free)
        if self.spread is None:
            covariance = self._covariance(jacobian, residuals)
            self.spread = self._spread_about_the_base(covariance)
            self.alone[free] = np.diag(covariance)
        while free:
            variances = np.diag(self._covariance(jacobian, residuals))
            found = [
                (place, reason)
                for place, index in enumerate(free)
                if (reason := self._objection(index, z[index], float(variances[place])))
            ]
            if not found:
                break
            place, reason = max(found, key=lambda pair: self._rank(free[pair[0]]))
            index, own = free.pop(place), jacobian[..., place]
            jacobian = np.delete(jacobian, place, axis=-1)
            self.leave(index, reason)
            flat = jacobian.reshape(own.size, len(free))
            gram = flat.T @ flat + PRIOR**2 * np.eye(len(free))
            z[free] += np.linalg.solve(gram, flat.T @ own.ravel()) * z[index]
        self.trial.settings = self._settings(np.clip(z, *self.limits)[free])
        return len(free) < count

    def _rank(self, index: int) -> tuple[bool, bool, int]:
        """An extra has proved its worth, so the others are left before it."""
        parameter = self.parameters[index]
        return not parameter.extra, parameter.optional, index

    def _spread_about_the_base(self, covariance: Floats) -> Floats:
        """As the fit of every parameter has it, but for each parameter no more than its doubt."""
        free, spread = self.free, np.diag([float(not p.extra) for p in self.parameters])
        spread[np.ix_(free, free)] = covariance + np.outer(self.z[free], self.z[free])
        shrink = np.maximum(np.diag(spread), 1) ** -0.5
        spread *= np.outer(shrink, shrink)
        return spread

    def _objection(self, index: int, z: float, variance: float) -> str | None:
        parameter = self.parameters[index]
        setting, half = z * parameter.doubt, self.coverage * np.sqrt(variance) * parameter.doubt
        value = 0 if parameter.origin is None else parameter.origin + setting
        tolerance = max(parameter.tolerance, value / (2 if parameter.extra else 4))
        if half > tolerance * (_WIDEST if abs(setting) > 2 * half or not parameter.shown_by else 1):
            return _UNEXCITED
        if not parameter.shown_by:
            return None
        # It may be pinned down only because others were left, and is then no news unless it moved.
        is_loose = self.coverage * np.sqrt(self.alone[index]) * parameter.doubt > tolerance
        is_unmoved = abs(setting) < max(1.5 * half, parameter.least)
        if is_unmoved and (parameter.optional or is_loose or parameter.origin == 0):
            return "the logs agree with the base's value"
        return None

    def _whole_covariance(self) -> Floats:
        """Of every setting. Those left may be wrong, and the others have then made up for that."""
        free, count = self.free, len(self.parameters)
        covariance, jacobian = np.zeros((count, count)), self._jacobian(free)
        if not free or self.spread is None:
            return covariance
        covariance[np.ix_(free, free)] = self._covariance(
            jacobian, self._residuals() * self.weights
        )
        if left := [
            index for index in np.flatnonzero(np.diag(self.spread)).tolist() if index not in free
        ]:
            self._differentiate(self.trial.settings, left)
            flat = jacobian.reshape(-1, len(free))
            others = self._jacobian(left).reshape(-1, len(left))
            gram = flat.T @ flat + PRIOR**2 * np.eye(len(free))
            follows = np.eye(count)[:, left]
            follows[free] = -np.linalg.solve(gram, flat.T @ others)
            covariance += follows @ self.spread[np.ix_(left, left)] @ follows.T
        covariance *= np.outer(self.doubts, self.doubts)
        # Noise in the torques shrinks a fitted response, by up to the share that is unexplained.
        for index in free:
            if axis := GAINS.get(self.parameters[index].name):
                covariance[index, index] += (self.unexplained.get(axis, 0) / 2 / self.coverage) ** 2
        return covariance

    def refresh(self) -> None:
        """After something else has changed the trial."""
        self._differentiate(self.trial.settings, self.free)

    def unseen_change(self, without: int | None = None) -> Floats:
        """How each residual would change if its fold, and that parameter, were not fitted."""
        free, change = self.free, np.zeros(self.measured.shape)
        problem, fold_of = self._folds(free), folds.fold_of_each(len(change))
        active = [place for place, index in enumerate(free) if index != without]
        for fold in range(folds.COUNT):
            rows = fold_of == fold
            for index, step in zip(
                free, problem.solution(active, fold) - self.z[free], strict=True
            ):
                change[rows] += step * self.slopes[index][rows]
        return change
