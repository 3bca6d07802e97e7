"""The family for matched strata: an outcome's own conditional likelihood."""

import math
from typing import Any, NoReturn

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.data.outcomes import Outcome
from knockbench.errors import NotApplicable
from knockbench.models.horseshoe.families import Linked
from knockbench.models.horseshoe.likelihoods import Curvature, Density
from knockbench.models.horseshoe.prior import log_half_t


class Conditional(Linked):
    """Both the family and its likelihood, for an outcome with `matched` strata.

    The columns should be centred within the strata, or few proposals are accepted. `weights` (n,) allow for
    the overdispersion of counts. A continuous outcome is standardised, and has log(sigma) as its extra.
    The intercept has no effect, and so keeps its prior.
    """

    def __init__(self, y: Outcome, weights: FloatArray) -> None:
        assert y.matched is not None
        self.y, self.weights, self.strata = y.standardised()[0], weights, y.matched
        self.freedom = len(y) - len(y.matched)
        self.start = np.zeros(1 if y.is_quadratic else 0)

    def likelihood(self, intercept_sd: float) -> "Conditional":
        return self

    def density(self, eta: FloatArray, extras: FloatArray) -> Density:
        loss, residual, _ = self.y.derivatives(eta, self.weights)
        if not self.y.is_quadratic:
            return Density(-float(loss), residual, extras)
        log_sigma = float(np.clip(extras[0], -20, 20))  # an exact fit would send sigma to zero
        variance = math.exp(2 * log_sigma)
        value = log_half_t(variance**0.5) - self.freedom * log_sigma - loss / variance
        # The gradient only steers, so it can leave out the prior's small share.
        return Density(float(value), residual / variance, np.array([2 * loss / variance - self.freedom]))

    def curvature(self, eta: FloatArray, extras: FloatArray) -> Curvature:
        """The Hessian's diagonal times m / (m - 1), which is exact for centred columns in pairs."""
        strata, rows = self.strata, self.y.derivatives(eta, self.weights).curvature
        if self.y.has_dispersion:  # these types give the curvature with the baselines held still
            rows = rows * (1 - rows / strata.spread(np.maximum(strata.sums(rows), 1e-300)))
        rows = rows * strata.spread(strata.sizes / np.maximum(strata.sizes - 1, 1))
        if not self.y.is_quadratic:
            return Curvature.of_rows(rows)
        return Curvature(
            rows * np.exp(-2 * extras), np.zeros((len(eta), 1)), np.array([[2.0 * self.freedom]])
        )

    def natural(self, extras: FloatArray) -> FloatArray:
        return np.exp(extras)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise NotApplicable("a conditional likelihood has no baselines, and so makes no predictions")

    expected = simulate = log_likelihood = divergence = _refuse
