"""Ordered classes, and the proportional-odds model: P(y <= k) = logistic(threshold[k] - eta).

For a row whose level lies between the thresholds a and b, minus the log likelihood is

    log(1 + exp(eta - b)) + log(1 + exp(a - eta)) - log(1 - exp(a - b)),

which is convex in all three. The thresholds are profiled out, as the baseline hazard is in Cox's model.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel
from knockbench.data.outcomes import Derivatives, HessianRoot, as_labels, centred_root, row_labels
from knockbench.data.valued import Valued
from knockbench.errors import InputError

MOST_LEVELS = 100  # beyond this the outcome is a measurement, and each step costs the cube of the number
_WIDEST = 150.0  # of a centred predictor, so that products of two odds stay in range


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
        eta, weights = (np.array(each, float, order="C").reshape(-1, len(self)) for each in (eta, weights))
        return _profile(eta, weights, self.codes, len(self.levels))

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
        below, above = expit(cuts[level] - eta), expit(eta - cuts[level + 1])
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


@kernel
def _profile(
    eta: FloatArray, weights: FloatArray, codes: IntArray, levels: int
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """Each fit's loss, residuals and curvature at its best thresholds, and those, from -inf to inf."""
    fits, n = eta.shape
    losses, residual, curvature = np.zeros(fits), np.zeros((fits, n)), np.zeros((fits, n))
    thresholds = np.full((fits, levels + 1), np.inf)
    odds, level, place = np.empty(n), np.empty(n, np.intp), np.empty(levels, np.intp)
    for fit in range(fits):
        w, mass, total, centre, square = weights[fit], np.zeros(levels), 0.0, 0.0, 0.0
        for i in range(n):
            mass[codes[i]] += w[i]
            total += w[i]
            centre += w[i] * eta[fit, i]
        count = 0  # of the levels that these rows hold: a fold may lack some
        for k in range(levels):
            place[k] = count
            if mass[k] > 0:
                mass[count] = mass[k]
                count += 1
        if count < 2:
            continue
        centre /= total
        for i in range(n):
            deviation = min(max(eta[fit, i] - centre, -_WIDEST), _WIDEST)
            odds[i], level[i] = np.exp(deviation), place[codes[i]]
            square += w[i] * deviation**2
        # The start is the marginal log odds, widened as a normal predictor would widen them.
        cuts, below = thresholds[fit, : count + 1], 0.0
        cuts[0] = -np.inf
        for k in range(1, count):
            below += mass[k - 1]
            cuts[k] = np.log(below / (total - below)) * np.sqrt(1 + 0.35 * square / total)
        losses[fit] = _fit_thresholds(cuts, odds, level, w, mass, residual[fit], curvature[fit])
        for k in range(1, count):
            cuts[k] += centre
    return losses, residual, curvature, thresholds


@kernel
def _fit_thresholds(
    cuts: FloatArray,
    odds: FloatArray,
    level: IntArray,
    w: FloatArray,
    mass: FloatArray,
    residual: FloatArray,
    curvature: FloatArray,
) -> float:
    """Newton's method with step halving. Updates `cuts`, `residual` and `curvature`, and returns the loss."""
    size = len(cuts)
    step, least = np.zeros(size), np.inf
    for _ in range(200):
        loss, scales = 0.0, np.exp(cuts)
        score, diagonal, beside = np.zeros(size), np.full(size, 1e-12), np.zeros(size)
        for i in range(len(odds)):
            if w[i] > 0:
                k = level[i]
                under, over = scales[k] / odds[i], odds[i] / scales[k + 1]
                below, above = under / (1 + under), over / (1 + over)
                loss += w[i] * np.log((1 + under) * (1 + over))
                score[k] -= w[i] * below
                score[k + 1] += w[i] * above
                diagonal[k] += w[i] * below * (1 - below)
                diagonal[k + 1] += w[i] * above * (1 - above)
                residual[i] = w[i] * (below - above)
                curvature[i] = w[i] * (below * (1 - below) + above * (1 - above))
        for k in range(1, size - 2):
            push = 1 / np.expm1(cuts[k + 1] - cuts[k])
            loss += mass[k] * np.log1p(push) if cuts[k + 1] > cuts[k] else np.inf
            score[k] -= mass[k] * push
            score[k + 1] += mass[k] * push
            beside[k] = mass[k] * push * (1 + push)
            diagonal[k] += beside[k]
            diagonal[k + 1] += beside[k]
        if loss <= least * (1 + 1e-12):
            least = loss
            if _newton_step(score, diagonal, beside, step) < 1e-16 * (1 + loss):
                break
            for k in range(size):
                cuts[k] += step[k]
        else:
            for k in range(size):
                step[k] /= 2
                cuts[k] -= step[k]
    return least


@kernel
def _newton_step(score: FloatArray, diagonal: FloatArray, beside: FloatArray, step: FloatArray) -> float:
    """Solve for the inner thresholds, whose Hessian has `diagonal` and -`beside`. Returns score' step."""
    last, decrement = len(score) - 2, 0.0
    for k in range(2, last + 1):
        ratio = beside[k - 1] / diagonal[k - 1]
        diagonal[k] -= ratio * beside[k - 1]
        score[k] += ratio * score[k - 1]
    for k in range(last, 0, -1):
        step[k] = (score[k] + beside[k] * step[k + 1]) / diagonal[k]
        decrement += score[k] ** 2 / diagonal[k]
    return decrement
