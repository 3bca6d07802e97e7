"""An outcome's loss, approximated afresh at each sweep, with its noise learned along the way."""

import numpy as np
from scipy.special import gammaln

from knockbench.arrays import FloatArray, Rng
from knockbench.data.outcomes import Outcome
from knockbench.models.additive.moves import Working

_RIDGE = 0.5  # prior precision of a standardised adjustment covariate; it rules out separation
_LONGEST_STEP = 10.0  # on the link scale, that one row may ask for
_LEAST_WEIGHT = 0.01  # so that a row that is fitted perfectly still holds a step back

# Continuous noise is Student's t, so that an outlier does not drown the signals. The last choice is normal.
_FREEDOM = np.array([2.0, 4.0, 10.0, 1e4])
_FREEDOM_CONSTANT = gammaln((_FREEDOM + 1) / 2) - gammaln(_FREEDOM / 2) - np.log(_FREEDOM) / 2
# Heavy tails need strong evidence, since skewed variables' effects look like outliers until they are found.
_FREEDOM_PRIOR = np.array([-12.0, -12.0, -12.0, 0.0])


class Likelihood:
    """One chain's linear predictor, adjustment and noise. `adjust` is (a, n), with the constant first."""

    def __init__(self, y: Outcome, adjust: FloatArray) -> None:
        self.y, self.adjust = y, adjust
        self.ones = np.ones(len(y))
        self.eta = y.offset(self.ones) * self.ones
        self.adjustment = np.zeros(len(adjust))
        self.ridge = np.append(1e-9, np.full(len(adjust) - 1, _RIDGE))
        self.trust = self.ones  # each row's share of the precision, for a continuous outcome
        self.overdispersion = 1.0  # for a count

    def approximate(self, rng: Rng) -> Working:
        """The quadratic approximation at the current predictor, after a Newton step in the adjustment."""
        _, residual, weight = self.y.derivatives(self.eta, self.ones)
        if self.y.is_quadratic:
            weight = self._student_weights(residual, rng)
            residual = weight * residual
        else:
            if self.y.overdisperses:
                residual, weight = self._negative_binomial(self.y.response(), weight)
            weight = np.maximum(weight, np.maximum(np.abs(residual) / _LONGEST_STEP, _LEAST_WEIGHT))
        weighted = self.adjust * weight
        inverse = np.linalg.inv(weighted @ self.adjust.T + np.diag(self.ridge))
        step = inverse @ (self.adjust @ residual - self.ridge * self.adjustment)
        self.adjustment += step
        self.eta += step @ self.adjust
        return Working(
            self.eta, residual - step @ weighted, weight, self.adjust, inverse @ weighted, self.adjustment
        )

    def _student_weights(self, error: FloatArray, rng: Rng) -> FloatArray:
        """Gibbs draws of the scale, the degrees of freedom, and each row's precision."""
        n, squares = len(error), error**2
        precision = rng.chisquare(n - len(self.adjust)) / (self.trust @ squares + 1e-6 * n)
        squares *= precision
        fit = n * _FREEDOM_CONSTANT - (_FREEDOM + 1) / 2 * np.log1p(squares / _FREEDOM[:, None]).sum(axis=1)
        freedom = _FREEDOM[np.argmax(fit + _FREEDOM_PRIOR + rng.gumbel(size=len(fit)))]
        self.trust = rng.chisquare(freedom + 1, n) / (freedom + squares)
        return precision * self.trust

    def _negative_binomial(self, counts: FloatArray, mean: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Minus the gradient, and the curvature, with the overdispersion estimated from the moments."""
        damping = (1 + self.overdispersion * mean) ** -2
        excess = damping @ ((counts - mean) ** 2 - counts) / (damping @ mean**2)
        self.overdispersion = float(np.clip(excess, 1e-4, 3.0))
        inflation = 1 + self.overdispersion * mean
        return (counts - mean) / inflation, mean * (1 + self.overdispersion * counts) / inflation**2
