"""The likelihoods of the families other than the Gaussian.

Each has a linear predictor `eta`, and `extras`: its own parameters, unconstrained, whose prior it includes.
"""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import betaln, digamma, expit

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.valued import logistic

SHAPE_PRIOR = 0.4, 0.3  # the negative binomial shape is inverse gamma, as in brms


class Density(NamedTuple):
    """A log density, up to a constant, and its gradient."""

    value: float
    residual: FloatArray  # (n,): with respect to eta
    gradient: FloatArray  # (q,): with respect to the extras


class Curvature(NamedTuple):
    """A positive semidefinite stand-in for minus the Hessian. It affects speed, never the posterior."""

    rows: FloatArray  # (n,)
    cross: FloatArray  # (n, q)
    extras: FloatArray  # (q, q)

    @staticmethod
    def of_rows(rows: FloatArray) -> "Curvature":
        """That of a family with no extras."""
        return Curvature(rows, np.empty((len(rows), 0)), np.empty((0, 0)))


class Likelihood(Protocol):
    """What the sampler needs of a family."""

    @property
    def start(self) -> FloatArray:
        """Extras that fit the outcome without covariates, with shape (q,)."""

    def density(self, eta: FloatArray, extras: FloatArray) -> Density: ...

    def curvature(self, eta: FloatArray, extras: FloatArray) -> Curvature: ...

    def natural(self, extras: FloatArray) -> FloatArray:
        """The extras as a user reads them."""


class Logistic:
    """An outcome of zeros and ones, which in a fold may all be alike. It has no extras."""

    def __init__(self, values: FloatArray) -> None:
        self.values, self.start = values, np.empty(0)

    def density(self, eta: FloatArray, extras: FloatArray) -> Density:
        log_total, chance, _ = logistic(eta)
        return Density(self.values @ eta - log_total.sum(), self.values - chance, extras)

    def curvature(self, eta: FloatArray, extras: FloatArray) -> Curvature:
        return Curvature.of_rows(expit(eta) * expit(-eta))

    def natural(self, extras: FloatArray) -> FloatArray:
        return extras


class NegativeBinomial:
    """Counts with mean exp(eta) and variance mean + mean^2 / shape. The extra is log(shape)."""

    def __init__(self, counts: FloatArray) -> None:
        self.counts, self.start = counts, np.zeros(1)
        self.values, self.repeats = np.unique(counts[counts > 0], return_counts=True)

    def density(self, eta: FloatArray, extras: FloatArray) -> Density:
        shape, (a, b) = np.exp(extras[0]), SHAPE_PRIOR
        log_odds = eta - extras[0]
        odds = np.exp(log_odds)
        log_total, trials = np.log1p(odds), self.counts + shape
        residual = self.counts - trials * odds / (1 + odds)
        value = self.counts @ log_odds - trials @ log_total - self.repeats @ betaln(self.values, shape)
        by_shape = self.repeats @ (digamma(self.values + shape) - digamma(shape)) - log_total.sum()
        gradient = shape * by_shape - residual.sum() - a + b / shape
        return Density(value - a * extras[0] - b / shape, residual, np.array([gradient]))

    def curvature(self, eta: FloatArray, extras: FloatArray) -> Curvature:
        # A central difference, with a floor that bounds the leaps where the shape's density is flat.
        above, below = (self.density(eta, extras + step).gradient[0] for step in (0.25, -0.25))
        own = np.array([[0.3 + 2 * abs(below - above)]])
        # In expectation the shape is orthogonal to the mean.
        return Curvature(np.exp(extras[0]) * expit(eta - extras[0]), np.zeros((len(eta), 1)), own)

    def natural(self, extras: FloatArray) -> FloatArray:
        return np.exp(extras)


class ProportionalOdds:
    """P(level <= k) = expit(threshold_k - eta), with ordered thresholds that are N(0, sd^2).

    The extras are the threshold nearest the median, and the logs of the gaps going outward from it. A
    level's probability is the product expit(upper - eta) expit(eta - lower) (1 - exp(lower - upper)).
    """

    def __init__(self, codes: IntArray, levels: int, sd: float) -> None:
        self.codes, self.sd = codes, sd
        counts = np.bincount(codes, minlength=levels)
        below = np.cumsum(counts + 0.5)[:-1] / (len(codes) + levels / 2)
        self.middle = int(np.abs(below - 0.5).argmin())
        row, column = np.indices((levels - 1, levels - 1))
        upward, downward = (self.middle < column) & (column <= row), (row <= column) & (column < self.middle)
        self.sums = np.select([upward | (column == self.middle), downward], [1.0, -1.0])
        self.is_gap = np.arange(levels - 1) != self.middle
        self.inside = counts[1:-1]  # the rows within each gap
        logits = np.log(below / (1 - below))
        self.start = np.insert(np.log(np.diff(logits)), self.middle, logits[self.middle])

    def natural(self, extras: FloatArray) -> FloatArray:
        return self.sums @ np.where(self.is_gap, np.exp(extras), extras)

    def _odds(self, eta: FloatArray, thresholds: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The odds of lying above each row's level, and below it."""
        bounds = np.concatenate(([-np.inf], thresholds, [np.inf]))
        return np.exp(eta - bounds[1:][self.codes]), np.exp(bounds[self.codes] - eta)

    def _jacobian(self, extras: FloatArray) -> FloatArray:
        return self.sums * np.where(self.is_gap, np.exp(extras), 1)

    def density(self, eta: FloatArray, extras: FloatArray) -> Density:
        thresholds, log_gaps = self.natural(extras), extras[self.is_gap]
        gaps, levels = np.exp(log_gaps), len(extras) + 1
        above, below = self._odds(eta, thresholds)
        value = self.inside @ np.log(-np.expm1(-gaps)) - np.log((1 + above) * (1 + below)).sum()
        value += log_gaps.sum() - thresholds @ thresholds / self.sd**2 / 2
        above, below = above / (1 + above), below / (1 + below)
        pull = np.bincount(self.codes, above, levels)[:-1] - np.bincount(self.codes, below, levels)[1:]
        gradient = (pull - thresholds / self.sd**2) @ self._jacobian(extras)
        gradient[self.is_gap] += 1 + self.inside * gaps / np.expm1(gaps)
        return Density(value, below - above, gradient)

    def curvature(self, eta: FloatArray, extras: FloatArray) -> Curvature:
        weights = np.zeros((len(eta), len(extras) + 2))
        for side, odds in zip((1, 0), self._odds(eta, self.natural(extras)), strict=True):
            weights[np.arange(len(eta)), self.codes + side] = odds / (1 + odds) ** 2
        weights, jacobian = weights[:, 1:-1], self._jacobian(extras)
        own = jacobian.T * (weights.sum(axis=0) + 1 / self.sd**2) @ jacobian
        half = np.exp(extras[self.is_gap]) / 2
        own[self.is_gap, self.is_gap] += 1 + self.inside * (half / np.sinh(half)) ** 2
        return Curvature(weights.sum(axis=1), -weights @ jacobian, own)


class PiecewiseExponential:
    """A hazard of exp(baseline_k + eta) in interval k, with baselines that are N(centre, sd^2).

    This is the Poisson likelihood of one row per patient and interval, summed within patients. `exposure` has
    shape (n, intervals), and `last` is the interval in which each row ends.
    """

    def __init__(
        self, exposure: FloatArray, event: FloatArray, last: IntArray, centre: float, sd: float
    ) -> None:
        self.exposure, self.event = np.ascontiguousarray(exposure.T), np.ascontiguousarray(event)
        self.events, self.centre, self.sd = np.bincount(last, event, exposure.shape[1]), centre, sd
        self.start = np.log((self.events + 1) / (self.exposure.sum(axis=1) + np.exp(-centre)))

    def density(self, eta: FloatArray, extras: FloatArray) -> Density:
        risk, hazard, pull = np.exp(eta), np.exp(extras), (extras - self.centre) / self.sd**2
        expected = risk * (hazard @ self.exposure)
        value = self.event @ eta + self.events @ extras - expected.sum() - pull @ (extras - self.centre) / 2
        return Density(value, self.event - expected, self.events - hazard * (self.exposure @ risk) - pull)

    def curvature(self, eta: FloatArray, extras: FloatArray) -> Curvature:
        expected = self.exposure.T * np.exp(eta[:, None] + extras)
        return Curvature(expected.sum(axis=1), expected, np.diag(expected.sum(axis=0) + 1 / self.sd**2))

    def natural(self, extras: FloatArray) -> FloatArray:
        return extras
