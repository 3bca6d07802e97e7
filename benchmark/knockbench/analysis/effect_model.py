"""The regression behind a report's effects: a few terms, beside all that is conditioned on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from knockbench.analysis.shrinkage import Z_95
from knockbench.analysis.terms import Term
from knockbench.arrays import BoolArray, FloatArray
from knockbench.data.columns import standardise
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.models.regression import Fit, newton, subject_sums

# The variance of a normal prior on each standardised coefficient. An odds ratio of e^3 for one standard
# deviation is rarely seen, so it moves only a fit that would otherwise diverge.
_PRIOR_VARIANCE = 9.0
# A contrast that keeps more of its prior variance is not settled by the data. Separation keeps 0.1 or more.
_MOST_PRIOR = 0.08
_ROWS_PER_COEFFICIENT = 5  # Vittinghoff and McCulloch (2007), American Journal of Epidemiology
_MOST_COEFFICIENTS = 100  # the cost grows with their square


class Side(NamedTuple):
    """Which of a variable's effects is meant, where it has several."""

    classes: tuple[int, int] | None  # a class of a multiclass outcome, and the one that it is set against
    arm: int | None  # the arm that is set against the first


class Estimates(NamedTuple):
    """Contrasts on the scale of the linear predictor. Each array has shape (m,)."""

    value: FloatArray
    error: FloatArray
    settled: BoolArray  # False under separation or collinearity, where the size is only the prior's


@dataclass(frozen=True)
class Coefficients:
    """One term's k coefficients; with a treatment, those of its product with an arm, and then the arm's."""

    side: Side
    values: FloatArray  # (k,) or (k + 1,)
    covariance: FloatArray
    inverse_information: FloatArray

    def contrasts(self, rows: FloatArray) -> Estimates:
        """The combinations `rows` (m, k) of the term's coefficients, or (m, k + 1) to include the arm's."""
        used = slice(rows.shape[1])
        variance = np.vecdot(rows @ self.covariance[used, used], rows)
        left = np.vecdot(rows @ self.inverse_information[used, used], rows)
        settled = left <= _MOST_PRIOR * _PRIOR_VARIANCE * np.vecdot(rows, rows)
        return Estimates(rows @ self.values[used], np.sqrt(np.maximum(variance, 1e-300)), settled)


class EffectModel:
    """Fits terms to one outcome, given a design's adjusters, strata, treatment and subjects."""

    def __init__(self, design: Design, y: Outcome) -> None:
        n = len(y)
        self._y, self._unit = y.stratified(design.strata).standardised()
        self._subject = design.subject
        self._arms = [np.where(design.treatment == arm, 1.0, 0.0)[:, None] for arm in range(1, design.arms)]
        # Cox's model has its strata in its risk sets, and needs no columns for them.
        fixed = design.adjust if y.is_timed else design.fixed
        self._fixed = np.empty((n, 0)) if fixed is None else standardise(fixed)
        self._independent = n if design.subject is None else int(design.subject.max()) + 1

    def has_room(self, terms: Sequence[Term]) -> bool:
        """Whether the data can support all these terms at once."""
        size = sum(term.basis.shape[1] for term in terms) * (1 + len(self._arms))
        rows = min(self._y.informative_rows()[0], self._independent)
        return size <= min(rows / _ROWS_PER_COEFFICIENT, _MOST_COEFFICIENTS)

    def fit(self, terms: Sequence[Term]) -> list[list[Coefficients]]:
        """For each term, its coefficients on each side, from one model of them all."""
        bases = np.hstack([term.basis for term in terms])
        width, ones = bases.shape[1], np.ones((len(bases), 1))
        shown = [arm * np.hstack([bases, ones]) for arm in self._arms]
        X = np.hstack([*shown, bases, self._fixed, ones])
        ends = np.cumsum([term.basis.shape[1] for term in terms])
        found: list[list[Coefficients]] = [[] for _ in terms]
        for classes, y, weights in _two_at_a_time(self._y):
            coef, covariance, inverse = self._regress(X, y, weights, width)
            for arm in range(max(len(self._arms), 1)):
                side = Side(classes, arm + 1 if self._arms else None)
                for each, own in zip(found, np.split(np.arange(width), ends[:-1]), strict=True):
                    columns = np.append(own, width) + arm * (width + 1) if self._arms else own
                    block = np.ix_(columns, columns)
                    each.append(Coefficients(side, coef[columns], covariance[block], inverse[block]))
        return found

    def _regress(
        self, X: FloatArray, y: Outcome, weights: FloatArray, width: int
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Coefficients and their covariance in the outcome's units, and the inverse information.

        The last column of X is the intercept, and `width` of the others are under study.
        """
        n, k = X.shape
        ridge = np.append(np.full(k - 1, 1 / _PRIOR_VARIANCE), 0.0 if y.has_intercept else 1.0)
        fit = newton(X, y, np.append(np.zeros(k - 1), y.offset(weights)), weights, ridge)
        inverse = np.linalg.inv(fit.information(X) + np.diag(ridge))
        if self._subject is not None or y.overdisperses:
            covariance = self._sandwich(X, fit, inverse, max(self._independent - width - 1, 1))
        elif y.has_dispersion:
            freedom = max(n - k, 1)
            covariance = inverse * fit.pearson / freedom * _student(freedom)
        else:
            covariance = inverse
        return self._unit * fit.coef, self._unit**2 * covariance, inverse

    def _sandwich(self, X: FloatArray, fit: Fit, inverse: FloatArray, freedom: int) -> FloatArray:
        """Liang and Zeger's covariance, which needs only that subjects are independent."""
        scores = fit.y.row_scores(X, fit.eta, fit.weights)
        if self._subject is not None:
            scores = subject_sums(scores, self._subject)
        influence = scores @ inverse
        return influence.T @ influence * self._independent / freedom * _student(freedom)


def _two_at_a_time(y: Outcome) -> list[tuple[tuple[int, int] | None, Outcome, FloatArray]]:
    """Outcomes with one predictor, and the weights of their rows.

    Each of several classes is set against the commonest, in the rows of those two. That estimates the
    coefficients of the multinomial model (Begg and Gray 1984, Biometrika).
    """
    if y.predictors == 1:
        return [(None, y, np.ones(len(y)))]
    members = y.one_at_a_time()
    rows = [each.parts[0] for each in members]
    base = int(np.sum(rows, axis=1).argmax())
    return [((k, base), each, rows[k] + rows[base]) for k, each in enumerate(members) if k != base]


def _student(freedom: int) -> float:
    """The factor on a variance that turns a normal 95% interval into Student's."""
    return float(stdtrit(freedom, 0.975) / Z_95) ** 2
