"""What a submodel maximises to come close to a reference model's predictions.

It is the submodel's expected log likelihood, with the outcome drawn from the reference's posterior
predictive distribution. Up to a constant, that is minus the Kullback-Leibler divergence. Each is concave in
the linear predictor `eta` and in `own`, the thresholds or baselines that are fitted beside it.
"""

from typing import Protocol

import numpy as np
from scipy.special import expit

from knockbench.arrays import FloatArray
from knockbench.models.horseshoe.likelihoods import Curvature, Density


class Divergence(Protocol):
    """The objective of a projection."""

    start: FloatArray  # (q,): a first value for `own`
    is_quadratic: bool = False  # whether one Newton step fits a submodel exactly

    def derivatives(self, eta: FloatArray, own: FloatArray) -> tuple[Density, Curvature]:
        """The objective with its gradient, and minus its Hessian."""

    def extras(self, eta: FloatArray, own: FloatArray) -> FloatArray:
        """The family's own parameters in a submodel that has been fitted."""
        return own


class Squares(Divergence):
    """A Gaussian outcome whose predictive `mean` and `variance` have shape (n,)."""

    is_quadratic = True

    def __init__(self, mean: FloatArray, variance: FloatArray) -> None:
        self.mean, self.variance, self.start = mean, variance, np.empty(0)

    def derivatives(self, eta: FloatArray, own: FloatArray) -> tuple[Density, Curvature]:
        error = self.mean - eta
        return Density(-float(error @ error) / 2, error, own), Curvature.of_rows(np.ones(len(eta)))

    def extras(self, eta: FloatArray, own: FloatArray) -> FloatArray:
        """Sigma, which takes up what the submodel cannot explain."""
        return np.sqrt(np.mean(self.variance + (self.mean - eta) ** 2, keepdims=True))


class Odds(Divergence):
    """Expected `successes` and `failures`, of shape (n,), whose log odds are eta - `shift`.

    A Bernoulli outcome is one trial. A negative binomial one counts the successes before `shape` failures,
    with a shift of log(shape). `held` are the family's own parameters, which stay at the reference's.
    """

    def __init__(self, successes: FloatArray, failures: FloatArray, shift: float, held: FloatArray) -> None:
        self.successes, self.failures, self.shift, self.held = successes, failures, shift, held
        self.start = np.empty(0)

    def derivatives(self, eta: FloatArray, own: FloatArray) -> tuple[Density, Curvature]:
        value, residual, weight = _binomial(self.successes, self.failures, eta - self.shift)
        return Density(value, residual, own), Curvature.of_rows(weight)

    def extras(self, eta: FloatArray, own: FloatArray) -> FloatArray:
        return self.held


class CumulativeOdds(Divergence):
    """An ordinal outcome with the predictive `chances`, of shape (n, levels). `own` is the thresholds.

    It uses the product form of a level's probability that `ProportionalOdds` gives.
    """

    def __init__(self, chances: FloatArray) -> None:
        self.chances, self.inside = chances, chances[:, 1:-1].sum(axis=0)
        below = chances.mean(axis=0).cumsum()[:-1]
        self.start = np.log(below / (1 - below))
        self.differences = np.diff(np.eye(len(below)), axis=0)

    def derivatives(self, eta: FloatArray, own: FloatArray) -> tuple[Density, Curvature]:
        value, pull, weights = _binomial(self.chances[:, :-1], self.chances[:, 1:], own - eta[:, None])
        gaps = np.diff(own)
        value += self.inside @ np.log(-np.expm1(-gaps))
        gradient = pull.sum(axis=0) + (self.inside / np.expm1(gaps)) @ self.differences
        by_gaps = self.differences.T * (self.inside / (2 * np.sinh(gaps / 2)) ** 2) @ self.differences
        curvature = Curvature(weights.sum(axis=1), -weights, np.diag(weights.sum(axis=0)) + by_gaps)
        return Density(value, -pull.sum(axis=1), gradient), curvature


class Rates(Divergence):
    """Poisson counts with the predictive `hazard` over `exposure`, both of shape (n, intervals).

    `own` is the log baselines, which begin at `start`.
    """

    def __init__(self, hazard: FloatArray, exposure: FloatArray, start: FloatArray) -> None:
        self.exposure, self.start = exposure, start
        counts = hazard * exposure
        self.by_row, self.by_interval = counts.sum(axis=1), counts.sum(axis=0)

    def derivatives(self, eta: FloatArray, own: FloatArray) -> tuple[Density, Curvature]:
        expected = self.exposure * np.outer(np.exp(eta), np.exp(own))
        by_row, by_interval = expected.sum(axis=1), expected.sum(axis=0)
        value = self.by_row @ eta + self.by_interval @ own - by_row.sum()
        density = Density(value, self.by_row - by_row, self.by_interval - by_interval)
        return density, Curvature(by_row, expected, np.diag(by_interval))


def _binomial(
    successes: FloatArray, failures: FloatArray, log_odds: FloatArray
) -> tuple[float, FloatArray, FloatArray]:
    """The log likelihood, with its slope and minus its second derivative in each of the log odds."""
    chance, against = expit(log_odds), expit(-log_odds)
    value = np.vdot(successes, np.log(chance)) + np.vdot(failures, np.log(against))
    return float(value), successes * against - failures * chance, (successes + failures) * chance * against
