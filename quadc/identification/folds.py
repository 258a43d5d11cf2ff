"""Cross-validation of a least-squares problem, to first order about its solution."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import lsq_linear

from quadc.support.arguments import Floats, Rows

COUNT = 4
PRIOR = 1 / 20  # a pull to the base that only keeps an unseen parameter from wandering

_STRETCHES = 12  # which go to the folds in turn


def fold_of_each(samples: int) -> Rows:
    folds: Rows = np.arange(samples) * min(_STRETCHES, samples) // samples % COUNT
    return folds


class Folds:
    """The residuals are  `residuals` + `jacobian` (x - `z`),  each (samples, outputs).

    `outputs` are groups of those columns. A parameter that is not `active` is at 0.
    """

    def __init__(
        self,
        jacobian: Floats,
        residuals: Floats,
        z: Floats,
        limits: Floats,
        outputs: Sequence[slice],
    ) -> None:
        self._limits, folds = limits, fold_of_each(len(residuals))
        table = np.concatenate([jacobian, (residuals - jacobian @ z)[..., None]], axis=-1)
        parts = [
            [table[folds == fold][:, at].reshape(-1, len(z) + 1) for at in outputs]
            for fold in range(COUNT)
        ]
        self._grams = np.array([[part.T @ part for part in fold] for fold in parts])

    def solution(self, active: Sequence[int], without: int | None = None) -> Floats:
        """From every fold but one."""
        gram = self._grams[np.arange(COUNT) != without].sum(axis=(0, 1))
        x, rows = np.zeros(len(gram) - 1), list(active)
        if rows:
            square = gram[np.ix_(rows, rows)]
            root = np.linalg.cholesky(square + np.diag(PRIOR**2 + 1e-12 * np.diag(square)))
            target = -np.linalg.solve(root, gram[rows, -1])
            x[rows] = lsq_linear(root.T, target, tuple(self._limits[:, rows]), "bvls").x
        return x

    def errors(self, active: Sequence[int]) -> Floats:
        """Each output's sum of squares, with each fold predicted from the others."""
        ends = np.array([np.append(self.solution(active, fold), 1) for fold in range(COUNT)])
        squares: Floats = np.einsum("fk,fokl,fl->o", ends, self._grams, ends)
        return squares
