"""Ordered classes, and the proportional-odds model: P(y <= k) = logistic(threshold[k] - eta).

For a row whose level lies between the thresholds a and b, minus the log likelihood is

    log(1 + exp(eta - b)) + log(1 + exp(a - eta)) - log(1 - exp(a - b)),

which is convex in all three. The thresholds are profiled out, as the baseline hazard is in Cox's model.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from knockbench.arrays import FloatArray
from knockbench.data.outcomes import Derivatives, HessianRoot, as_labels, centred_root, row_labels
from knockbench.data.valued import Valued, logistic
from knockbench.errors import InputError

MOST_LEVELS = 100  # beyond this the outcome is a measurement, and each step costs the cube of the number


class Ordinal(Valued):
    """Classes in an order, such as grades. A positive effect moves a row toward the later levels.

    Parameters
    ----------
    values : array of shape (n,)
        Numbers, an ordered pandas Categorical, or labels.
    levels : list, optional
        The labels from lowest to highest. Those that do not occur are dropped.

    Attributes
    ----------
    levels : array of shape (K,)
    values : array of shape (n,)
        Each row's position in `levels`.
    """

    kind, scale = "ordinal", "log odds of a higher level"
    has_intercept = has_dispersion = False
    is_classes = True

    def __init__(self, values: ArrayLike, levels: Sequence[Any] | None = None) -> None:
        labels = as_labels("the outcome", values).tolist()
        order = list(_natural_order(values, labels) if levels is None else levels)
        if len(set(order)) < len(order):
            raise InputError(f"levels names a level twice: {order}")
        present = set(labels)
        if strangers := present.difference(order):
            raise InputError(f"the outcome holds {min(strangers, key=str)!r}, which is not among its levels")
        place = {level: k for k, level in enumerate(each for each in order if each in present)}
        if len(place) > MOST_LEVELS:
            raise InputError(f"an ordinal outcome has at most {MOST_LEVELS} levels, not {len(place):,}")
        self.levels, self.codes = np.array(list(place)), np.array([place[label] for label in labels])
        super().__init__(self.codes)
        self.index = row_labels(values)

    @property
    def needs(self) -> frozenset[str]:
        return frozenset({"ordinal"})

    def offset(self, weights: FloatArray) -> FloatArray:
        return np.zeros(weights.shape[:-1])

    def informative_rows(self) -> tuple[int, str]:
        return len(self) - int(np.bincount(self.codes).max()), "rows outside the commonest level"

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        eta, weights = np.broadcast_arrays(eta, weights)
        loss, residual, curvature, _ = self._profiled(eta, weights)
        return Derivatives(
            loss.reshape(eta.shape[:-1]), residual.reshape(eta.shape), curvature.reshape(eta.shape)
        )

    def thresholds(self, eta: FloatArray, weights: FloatArray) -> FloatArray:
        """The thresholds that fit best at `eta` (n,), between the levels that `weights` (n,) leave in."""
        cuts = self._profiled(eta, weights)[3][0]
        return cuts[np.isfinite(cuts)]

    def _profiled(self, eta: FloatArray, weights: FloatArray) -> tuple[FloatArray, ...]:
        from knockbench.data.ordinal_thresholds import profile

        eta, weights = (np.array(each, float, order="C").reshape(-1, len(self)) for each in (eta, weights))
        return profile(eta, weights, self.codes, len(self.levels))

    def hessian_root(self, eta: FloatArray, weights: FloatArray) -> HessianRoot:
        return centred_root(self.derivatives(eta, weights).curvature)

    def hessian_times(self, X: FloatArray, eta: FloatArray, weights: FloatArray) -> FloatArray:
        _, cross, block = self._threshold_terms(eta, weights)
        return cross.sum(axis=1)[:, None] * X - cross @ np.linalg.solve(block, cross.T @ X)

    def row_scores(self, X: FloatArray, eta: FloatArray, weights: FloatArray) -> FloatArray:
        scores, cross, block = self._threshold_terms(eta, weights)
        return super().row_scores(X, eta, weights) + scores @ np.linalg.solve(block, cross.T @ X)

    def _threshold_terms(
        self, eta: FloatArray, weights: FloatArray
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Each row's scores for the thresholds, and minus its mixed second derivatives; and their Hessian."""
        cuts = np.concatenate([[-np.inf], self.thresholds(eta, weights), [np.inf]])
        level = np.maximum(np.cumsum(np.bincount(self.codes, weights) > 0) - 1, 0)[self.codes]
        lower, upper = (np.eye(len(cuts))[level + side, 1:-1] for side in (0, 1))
        below, above = logistic(cuts[level] - eta)[1], logistic(eta - cuts[level + 1])[1]
        push = (1 / np.expm1(np.diff(cuts)))[level]  # of a row, on the two thresholds around it
        scores = upper.T * (above + push) - lower.T * (below + push)
        cross = (upper.T * above * (1 - above) + lower.T * below * (1 - below)) * weights
        width = upper - lower
        block = np.diag(cross.sum(axis=1) + 1e-12) + (width.T * weights * push * (1 + push)) @ width
        return (scores * weights).T, cross.T, block


def is_ordered(values: Any) -> bool:
    """Whether `values` are an ordered pandas Categorical."""
    return bool(getattr(getattr(values, "dtype", None), "ordered", False))


def _natural_order(values: Any, labels: list[Any]) -> list[Any]:
    if is_ordered(values):
        return list(values.dtype.categories)
    if any(isinstance(label, str) for label in labels):
        raise InputError("the order of an ordinal outcome's labels is not known: give levels, lowest first")
    return sorted(set(labels))
