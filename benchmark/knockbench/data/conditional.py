"""Outcomes in matched strata. Each likelihood is conditional on its stratum's total, and so has no baseline.

Adding a constant to a stratum's linear predictor changes nothing. The Hessian has a block for each stratum,
so `Derivatives.curvature` is not enough for a Newton step or a variance: those need `hessian_times`.
"""

from typing import Any

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.data.conditional_bernoulli import covariance_times, loss_and_residuals
from knockbench.data.multiclass import Multiclass
from knockbench.data.ordinal import Ordinal
from knockbench.data.outcomes import Derivatives, HessianRoot, Outcome, centred_root
from knockbench.data.strata import Strata
from knockbench.data.valued import Binary, Continuous, Count, Valued
from knockbench.errors import NotApplicable


def conditional(y: Outcome, matched: Strata) -> Outcome:
    """`y` with its conditional likelihood, or `NotApplicable` if it has none."""
    kinds: dict[str, Any] = {each.kind: each for each in _Conditional.__subclasses__()}
    if y.kind not in kinds:
        raise NotApplicable(f"a {y.kind} outcome has no likelihood for small strata", refused="strata")
    if y.is_same_within(matched.codes):
        raise NotApplicable("the outcome does not vary within any stratum, which leaves nothing to compare")
    return kinds[y.kind](y, matched)


class _Conditional(Outcome):
    """What the types share. The defaults are exact where conditioning equals fitting each baseline."""

    has_intercept = False
    matched: Strata

    def __init__(self, y: Valued, matched: Strata) -> None:
        vars(self).update(vars(y), matched=matched)

    @property
    def absorbed(self) -> int:
        return len(self.matched) - 1

    def hessian_root(self, eta: FloatArray, weights: FloatArray) -> HessianRoot:
        return centred_root(self.derivatives(eta, weights).curvature, self.matched)

    def hessian_times(self, X: FloatArray, eta: FloatArray, weights: FloatArray) -> FloatArray:
        curvature = self.derivatives(eta, weights).curvature
        return (curvature * self.matched.centred(X.T, curvature)).T

    def row_scores(self, X: FloatArray, eta: FloatArray, weights: FloatArray) -> FloatArray:
        _, residual, curvature = self.derivatives(eta, weights)
        return (residual * self.matched.centred(X.T, curvature)).T


class ConditionalContinuous(_Conditional, Continuous):
    """Least squares within the strata. `curvature` is that with the baselines held still."""

    def standardised(self) -> tuple[Outcome, float]:
        within = self.matched.centred(self.values)
        unit = float(np.sqrt(within @ within / (len(self) - len(self.matched))))
        return ConditionalContinuous(Continuous(within / unit), self.matched), unit

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        error = self.matched.centred(self.values - eta, weights)
        residual = weights * error
        return Derivatives(np.vecdot(residual, error) / 2, residual, weights)

    def informative_rows(self) -> tuple[int, str]:
        return len(self) - len(self.matched), "rows beyond the first of each stratum"


class ConditionalCount(_Conditional, Count):
    """Given its total, a stratum's counts are multinomial. `curvature` is the weighted fitted mean."""

    @property
    def absorbed(self) -> int:
        """A stratum of zeros takes all its rows."""
        strata = self.matched
        return int(np.where(strata.sums(self.values) > 0, 1, strata.sizes).sum()) - 1

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        strata, counts = self.matched, weights * self.values
        top = strata.spread(strata.largest(np.where(weights > 0, eta, -np.inf)))
        shifted = np.minimum(eta - top, 0)
        risk = weights * np.exp(shifted)
        totals, risks = strata.sums(counts), np.maximum(strata.sums(risk), 1e-300)
        mean = risk * strata.spread(totals / risks)
        return Derivatives(np.vecdot(totals, np.log(risks)) - np.vecdot(counts, shifted), counts - mean, mean)

    def count_law(self, eta: FloatArray, weights: FloatArray) -> tuple[FloatArray, float]:
        mean = self.derivatives(eta, weights).curvature / weights
        return mean, float(np.sum(1 / weights - 1) / mean.sum())


class ConditionalBinary(_Conditional, Binary):
    """Conditional logistic regression, with any number of cases in a stratum."""

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        eta, weights = np.broadcast_arrays(eta, weights)
        etas, masks = (np.array(each, float, order="C").reshape(-1, len(self)) for each in (eta, weights))
        loss, *rows = loss_and_residuals(etas, masks, self.values, self.matched.order, self.matched.bounds)
        return Derivatives(loss.reshape(eta.shape[:-1]), *(each.reshape(eta.shape) for each in rows))

    def hessian_root(self, eta: FloatArray, weights: FloatArray) -> HessianRoot:
        return _root_from_diagonal(self.derivatives(eta, weights).curvature, self.matched)

    def hessian_times(self, X: FloatArray, eta: FloatArray, weights: FloatArray) -> FloatArray:
        X, eta, weights = (np.array(each, float, order="C") for each in (X, eta, weights))
        return covariance_times(X, eta, weights, self.values, self.matched.order, self.matched.bounds)

    def count_law(self, eta: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Independent counts in which a centred score has the variance that it has given k cases in m rows.

        They are Poisson at k = 1, where the skewness agrees too, and near Bernoulli for large k.
        """
        chance, _ = super().count_law(eta, weights)
        k, m = np.maximum(self.matched.sums(self.values), 1), self.matched.sizes
        return chance, self.matched.spread(np.where(k < m, -(1 - 1 / k) * m / np.maximum(m - 1, 1), -1))

    def informative_rows(self) -> tuple[int, str]:
        cases = self.matched.sums(self.values)
        return int(np.minimum(cases, self.matched.sizes - cases).sum()), "rows of their stratum's rarer class"


class ConditionalOrdinal(_Conditional, Ordinal):
    """The sum of the conditional logistic losses at each threshold (Mukherjee et al. 2008).

    It estimates the proportional-odds coefficients. Its terms are correlated, so the sum is multiplied by
    `power`, at which the Hessian is the variance of the score when the rows of a stratum are exchangeable.
    """

    def __init__(self, y: Ordinal, matched: Strata) -> None:
        super().__init__(y, matched)
        self._splits = [ConditionalBinary(Binary(y.codes >= k), matched) for k in range(1, len(y.levels))]
        above = matched.centred(np.array([split.values for split in self._splits]))
        inflation = matched.spread(matched.sizes / np.maximum(matched.sizes - 1, 1))
        self.power = float(np.sum(above**2 @ inflation) / (above.sum(axis=0) ** 2 @ inflation))

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        parts = zip(*(split.derivatives(eta, weights) for split in self._splits), strict=True)
        return Derivatives(*(self.power * np.sum(part, axis=0) for part in parts))

    def hessian_root(self, eta: FloatArray, weights: FloatArray) -> HessianRoot:
        return _root_from_diagonal(self.derivatives(eta, weights).curvature, self.matched)

    def hessian_times(self, X: FloatArray, eta: FloatArray, weights: FloatArray) -> FloatArray:
        products = (split.hessian_times(X, eta, weights) for split in self._splits)
        return self.power * sum(products, np.zeros(X.shape))


class ConditionalMulticlass(_Conditional, Multiclass):
    """Classes, of which only each against the rest has a conditional likelihood here."""

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        raise NotApplicable("cannot fit several classes at once in small strata", refused="strata")

    def one_at_a_time(self) -> list[Outcome]:
        return [ConditionalBinary(Binary(member), self.matched) for member in self.members]


def _root_from_diagonal(diagonal: FloatArray, strata: Strata) -> HessianRoot:
    """Hajek's (1964) approximation to the covariance of the cases, with its trace. It is exact in pairs."""
    total = strata.sums(diagonal)
    centred_trace = total - strata.sums(diagonal**2) / np.maximum(total, 1e-300)
    # No row has over half of the total, so the factor lies between 1 and 2 but for rounding.
    factor = np.minimum(total / np.maximum(centred_trace, 1e-300), 2)
    return centred_root(diagonal * strata.spread(factor), strata)
