"""Outcomes with one number a row: continuous, binary and count."""

import numpy as np
from numpy.typing import ArrayLike

from knockbench.arrays import FloatArray
from knockbench.data.outcomes import Derivatives, Outcome, as_labels, as_numbers, row_labels
from knockbench.errors import InputError


class Valued(Outcome):
    """An outcome with one number a row."""

    def __init__(self, values: ArrayLike) -> None:
        self.values, self.index = as_numbers("the outcome", values), row_labels(values)
        if np.ptp(self.values) == 0:
            raise InputError(f"the outcome is constant: every value is {self.values[0]:g}")

    def __len__(self) -> int:
        return len(self.values)

    @property
    def plain(self) -> FloatArray:
        return self.values.copy()

    @property
    def parts(self) -> list[FloatArray]:
        return [self.values]

    def response(self) -> FloatArray:
        return self.values

    def _mean(self, weights: FloatArray) -> FloatArray:
        return weights @ self.values / weights.sum(axis=-1)


class Continuous(Valued):
    """A real-valued outcome. The loss is half the sum of squares.

    Parameters
    ----------
    values : array of shape (n,)
    """

    kind = "continuous"
    is_quadratic = True

    def standardised(self) -> tuple[Outcome, float]:
        unit = float(self.values.std())
        return Continuous((self.values - self.values.mean()) / unit), unit

    def offset(self, weights: FloatArray) -> FloatArray:
        return self._mean(weights)

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        error = self.values - eta
        residual = weights * error
        return Derivatives(np.vecdot(residual, error) / 2, residual, weights)


class Binary(Valued):
    """An outcome with two values. The loss is logistic.

    Parameters
    ----------
    values : array of shape (n,)
        Numbers or labels. The later in sort order, or in a pandas Categorical's own order, counts as 1.
    """

    kind, scale = "binary", "log odds"
    has_dispersion = False
    is_classes = True

    def __init__(self, values: ArrayLike) -> None:
        self.levels, codes = np.unique(as_labels("the outcome", values), return_inverse=True)
        if len(self.levels) != 2:
            shown = ", ".join(map(str, self.levels[:5])) + (", ..." if len(self.levels) > 5 else "")
            raise InputError(f"a binary outcome has two values, but this one has {len(self.levels)}: {shown}")
        declared = list(getattr(getattr(values, "dtype", None), "categories", ()))
        if declared and declared.index(self.levels[0]) > declared.index(self.levels[1]):
            self.levels, codes = self.levels[::-1], 1 - codes
        super().__init__(codes)
        self.index = row_labels(values)

    def offset(self, weights: FloatArray) -> FloatArray:
        mean = np.clip(self._mean(weights), 1e-9, 1 - 1e-9)  # a fold may hold one class only
        return np.log(mean / (1 - mean))

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        log_total, chance, odds = logistic(eta)
        loss, curvature = log_total - self.values * eta, odds / (1 + odds) ** 2
        return Derivatives(np.vecdot(weights, loss), weights * (self.values - chance), weights * curvature)

    def count_law(self, eta: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray | float]:
        chance = self.values - self.derivatives(eta, np.ones(len(self))).residual
        return chance.clip(1e-12, 1 - 1e-12), -1.0

    def informative_rows(self) -> tuple[int, str]:
        ones = int(self.values.sum())
        return min(ones, len(self) - ones), "rows of the rarer class"

    def boosting_step(
        self, rate: float, fitted: FloatArray, weights: FloatArray, curvature: FloatArray
    ) -> FloatArray:
        """mboost models half the log odds, and its gradient is in bits."""
        return rate * 4 / np.log(2) * fitted


def logistic(eta: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """log(1 + exp(eta)), the chance of a 1, and the odds of the less likely value. None can overflow."""
    odds = np.exp(-np.abs(eta))
    return np.log1p(odds) + np.maximum(eta, 0), np.where(eta > 0, 1, odds) / (1 + odds), odds


class Count(Valued):
    """A count. The loss is Poisson, with a log link.

    Parameters
    ----------
    values : array of shape (n,)
        Whole numbers of at least 0.
    """

    kind, scale = "count", "log mean"
    overdisperses = True

    def __init__(self, values: ArrayLike) -> None:
        super().__init__(values)
        wrong = (self.values < 0) | (self.values % 1 != 0)
        if wrong.any():
            raise InputError(f"a count is a whole number of at least 0, not {self.values[wrong][0]:g}")

    def offset(self, weights: FloatArray) -> FloatArray:
        return np.log(np.maximum(self._mean(weights), 1e-9))  # a fold may hold zeros only

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        mean = np.exp(np.minimum(eta, 300))
        loss = np.vecdot(weights, mean - self.values * eta)
        return Derivatives(loss, weights * (self.values - mean), weights * mean)

    def count_law(self, eta: FloatArray, weights: FloatArray) -> tuple[FloatArray, float]:
        """The weights of an overdispersed fit are 1 / (1 + excess mean)."""
        mean = np.exp(eta)
        return mean, float(np.sum(1 / weights - 1) / mean.sum())

    def informative_rows(self) -> tuple[int, str]:
        return int(np.count_nonzero(self.values)), "non-zero counts"

    def boosting_step(
        self, rate: float, fitted: FloatArray, weights: FloatArray, curvature: FloatArray
    ) -> FloatArray:
        """A fixed step diverges on large counts, so this is a share of Newton's, and at most 1."""
        squares = fitted**2
        bend = np.vecdot(curvature, squares) / np.maximum(np.vecdot(weights, squares), 1e-300)
        return np.clip(rate * fitted / np.maximum(bend, 1e-9)[:, None], -1, 1)
