"""`Score`: a sum of tables, each of one variable or of two, beside the same for the adjusters alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from knockbench.analysis.numbers import roundest
from knockbench.arrays import FloatArray, IntArray
from knockbench.data.outcomes import Outcome
from knockbench.data.survival import Survival
from knockbench.validation.cohort import Cohort
from knockbench.validation.variables import PREDICTOR, Variable, knot_weights

_LARGEST_LOG = 50.0  # of a mean or a hazard ratio, so that sums of their squares stay in range


@dataclass(frozen=True)
class Term:
    """One variable's effect, or that of the product of two."""

    variables: Sequence[int]
    table: FloatArray  # its value at each knot, or at each pair of knots
    freedom: int  # the number of coefficients that were fitted for it


@dataclass(frozen=True)
class Equation:
    """A linear predictor: the mean, the log odds, the log mean or the log hazard ratio."""

    intercept: float
    terms: Sequence[Term]
    cuts: FloatArray  # the two scores between the first cohort's lower, middle and upper thirds; or none
    times: FloatArray  # for survival, the times at which ...
    hazard: FloatArray  # ... a score of 0 has this cumulative hazard

    def __call__(self, weights: Sequence[FloatArray], n: int) -> FloatArray:
        parts = (look_up(term.table, [weights[j] for j in term.variables]) for term in self.terms)
        return sum(parts, np.full(n, self.intercept))

    def observed(self, y: Outcome) -> FloatArray:
        """The outcome; for survival, the events up to the last of `times`."""
        return 1.0 * y.event * (y.time <= self.times[-1]) if isinstance(y, Survival) else y.parts[0]

    def expected(self, score: FloatArray, y: Outcome) -> FloatArray:
        """What each row's score predicts for `observed`. An ordinal outcome has no such mean."""
        ratio = np.exp(np.minimum(score, _LARGEST_LOG))
        if isinstance(y, Survival):
            before = 0 if y.entry is None else np.interp(y.entry, self.times, self.hazard)
            return ratio * (np.interp(y.time, self.times, self.hazard) - before)
        means = {"continuous": score, "binary": expit(score), "count": ratio}
        return means.get(y.kind, np.full(len(score), np.nan))

    def moment(self, y: Survival) -> float:
        """The time at which risks are compared with `y`: about its median event, if the hazard is known."""
        middle, spread = np.median(y.time[y.event]), y.time[y.event].std() / 5
        return min(roundest(middle - min(spread, middle / 2), middle + spread), self.times[-1])

    def predicted(self, score: FloatArray, y: Outcome) -> FloatArray:
        """What a calibration plot shows: `expected`, or for survival the risk of an event by `moment`."""
        if not isinstance(y, Survival):
            return self.expected(score, y)
        hazard = np.interp(self.moment(y), self.times, self.hazard)
        return -np.expm1(-hazard * np.exp(np.minimum(score, _LARGEST_LOG)))


class Predictions(NamedTuple):
    """What it takes to judge a score. Each array has shape (equations, n), or (n,) for one equation."""

    score: FloatArray
    adjusters_score: FloatArray
    observed: FloatArray
    expected: FloatArray
    adjusters_expected: FloatArray
    predicted: FloatArray
    group: IntArray  # 0, 1 or 2 for a low, middle or high score; -1 if the score is constant


@dataclass(frozen=True)
class Score:
    """An equation for the outcome, or for each class against the rest."""

    variables: Sequence[Variable]  # the adjusters and any treatment come first
    correlation: FloatArray  # of their lines, by which gaps are filled
    equations: Sequence[Equation]
    adjusters_alone: Sequence[Equation]

    @property
    def given(self) -> int:
        """How many of the variables were not selected, but given."""
        return sum(each.role != PREDICTOR for each in self.variables)

    def weights(self, X: FloatArray) -> list[FloatArray]:
        """The weights on the knots of the rows X (n, k), which hold the first k variables."""
        k = X.shape[1]
        return knot_weights(self.variables[:k], self.correlation[:k, :k], X)

    def __call__(self, X: FloatArray) -> FloatArray:
        """The scores (equations, n) of the rows X (n, variables)."""
        weights = self.weights(X)
        return np.array([equation(weights, len(X)) for equation in self.equations])

    def predictions(self, cohort: Cohort) -> Predictions:
        """The scores of a cohort, with what they predict."""
        n, given = len(cohort.X), self.weights(cohort.X[:, : self.given])
        rows = []
        for score, full, plain, y in zip(
            self(cohort.X), self.equations, self.adjusters_alone, cohort.outcomes, strict=True
        ):
            base, means = plain(given, n), [np.full(n, np.nan)] * 4
            if y is not None:
                means = [full.observed(y), full.expected(score, y), plain.expected(base, y)]
                means.append(full.predicted(score, y))
            group = np.searchsorted(full.cuts, score) if len(full.cuts) else np.full(n, -1)
            rows.append([score, base, *means, group])
        return Predictions(*map(np.array, zip(*rows, strict=True)))


def look_up(table: FloatArray, weights: Sequence[FloatArray]) -> FloatArray:
    """The rows' values (n, ...) in a table (knots, ...) of one variable, or (knots, knots, ...) of two."""
    values = np.tensordot(weights[0], table, 1)
    return values if len(weights) == 1 else np.einsum("ik,ik...->i...", weights[1], values)
