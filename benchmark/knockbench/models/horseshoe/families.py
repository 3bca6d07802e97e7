"""The families with one value a row: how each reads its outcome, and what it predicts.

Wherever a method takes them, `eta` has shape (draws, n) and `extras` has shape (draws, q).
"""

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import betaln, expit, log_expit

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.data.ordinal import MOST_LEVELS
from knockbench.data.valued import Binary, Continuous, Count
from knockbench.errors import InputError
from knockbench.models.horseshoe import divergences, likelihoods


class Family(ABC):
    """An outcome, with the model for it."""

    extras: ClassVar[str] = ""  # the name of the family's own parameters
    ratio: ClassVar[str] = ""  # what exp(coefficient) is called
    has_intercept: ClassVar[bool] = True
    values: np.ndarray  # (n, ...): all that the family holds of each row
    levels: np.ndarray | None = None  # of an outcome that is a class
    offset: FloatArray | float = 0.0  # what the sampler must add to the linear predictor

    @property
    def labels(self) -> list[str] | None:
        """The names of the family's own parameters, if they are a vector."""
        return None

    def take(self, rows: IntArray) -> Self:
        """Some rows of a family without an offset. The levels or intervals stay those of all rows."""
        part = copy(self)
        part.values = self.values[rows]
        return part

    def set_offset(self, offset: FloatArray) -> None:
        """Give the linear predictor a known part, of shape (n,)."""
        self.offset = offset

    def absorb(self, intercept: FloatArray, extras: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The intercept (...,) and extras (..., q). A family that has no intercept moves it into them."""
        return intercept, extras

    def reported(self, extras: FloatArray) -> FloatArray:
        """The extras as a user reads them."""
        return extras

    @abstractmethod
    def expected(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        """The prediction of each draw."""

    @abstractmethod
    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        """One new outcome for each draw and row."""

    @abstractmethod
    def log_likelihood(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        """That of each draw and row."""

    @abstractmethod
    def divergence(self, eta: FloatArray, extras: FloatArray) -> divergences.Divergence:
        """The objective for projecting these draws onto a submodel."""


class Gaussian(Family):
    """Sampled on the standardised outcome, so that its unit does not matter."""

    extras = "sigma"

    def __init__(self, y: Any) -> None:
        self._set_values(y)

    def _set_values(self, y: Any) -> None:
        self.values = Continuous(y).values
        self.centre, self.unit = self.values.mean(), self.values.std()

    def set_offset(self, offset: FloatArray) -> None:
        self._set_values(self.values - offset)

    def expected(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        return eta

    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        return rng.normal(eta, extras)

    def log_likelihood(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        return -(((self.values - eta) / extras) ** 2 + np.log(2 * np.pi * extras**2)) / 2

    def divergence(self, eta: FloatArray, extras: FloatArray) -> divergences.Divergence:
        return divergences.Squares(eta.mean(axis=0), np.mean(extras**2) + eta.var(axis=0))


class Linked(Family):
    """A family that is not Gaussian."""

    @abstractmethod
    def likelihood(self, intercept_sd: float) -> likelihoods.Likelihood:
        """What the sampler needs of it."""


class Bernoulli(Linked):
    """The logistic model. The later level counts as 1: in a Categorical's own order, or in sort order."""

    ratio = "odds_ratio"
    levels: np.ndarray

    def __init__(self, y: Any) -> None:
        outcome = Binary(y)
        self.values, self.levels = outcome.values, outcome.levels

    def likelihood(self, intercept_sd: float) -> likelihoods.Likelihood:
        return likelihoods.Logistic(self.values)

    def expected(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        return expit(eta)

    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        return self.levels[rng.binomial(1, expit(eta))]

    def log_likelihood(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        return log_expit(np.where(self.values == 1, eta, -eta))

    def divergence(self, eta: FloatArray, extras: FloatArray) -> divergences.Divergence:
        return divergences.Odds(expit(eta).mean(axis=0), expit(-eta).mean(axis=0), 0.0, np.empty(0))


class NegativeBinomial(Linked):
    """Counts with mean exp(eta), and variance mean + mean^2 / shape."""

    extras, ratio = "shape", "rate_ratio"

    def __init__(self, y: Any) -> None:
        self.values = Count(y).values

    def likelihood(self, intercept_sd: float) -> likelihoods.Likelihood:
        return likelihoods.NegativeBinomial(self.values)

    def expected(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        return np.exp(eta)

    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        rate = rng.gamma(extras, np.exp(eta) / extras)
        return rng.poisson(np.minimum(rate, 1e18))  # the most that an integer holds

    def log_likelihood(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        counts, log_odds = self.values, eta - np.log(extras)
        log_ways = -betaln(counts + 1, extras) - np.log(counts + extras)
        return log_ways + counts * log_expit(log_odds) + extras * log_expit(-log_odds)

    def divergence(self, eta: FloatArray, extras: FloatArray) -> divergences.Divergence:
        mean, shape = np.exp(eta).mean(axis=0), float(np.median(extras))  # the shape has no posterior mean
        return divergences.Odds(mean, np.full(len(mean), shape), np.log(shape), np.array([shape]))


class Ordinal(Linked):
    """Proportional odds. The levels are an ordered categorical's, used or not, or the distinct numbers."""

    extras, ratio, has_intercept = "thresholds", "odds_ratio", False
    levels: np.ndarray

    def __init__(self, y: Any) -> None:
        categories = getattr(getattr(y, "dtype", None), "categories", None)
        if categories is not None and y.dtype.ordered:
            self.levels = np.asarray(categories)
            self.values = Continuous(np.asarray(getattr(y, "cat", y).codes)).values.astype(np.intp)
            if self.values.min() < 0:
                raise InputError(f"the outcome is missing at position {self.values.argmin()}")
        elif any(isinstance(value, str) for value in np.ravel(y).tolist()):
            raise InputError("text levels need an order: use pandas.Categorical(y, levels, ordered=True)")
        else:
            _, first, self.values = np.unique(Continuous(y).values, return_index=True, return_inverse=True)
            self.levels = np.ravel(y)[first]
        if len(self.levels) > MOST_LEVELS:
            raise InputError(f"an ordinal outcome has at most {MOST_LEVELS} levels, not {len(self.levels)}")

    @property
    def labels(self) -> list[str]:
        return [f"{low}|{high}" for low, high in zip(self.levels[:-1], self.levels[1:], strict=True)]

    def absorb(self, intercept: FloatArray, extras: FloatArray) -> tuple[FloatArray, FloatArray]:
        return np.zeros_like(intercept), extras - intercept[..., None]

    def likelihood(self, intercept_sd: float) -> likelihoods.Likelihood:
        return likelihoods.ProportionalOdds(self.values, len(self.levels), intercept_sd)

    def expected(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        """Each level's probability, with shape (draws, n, levels)."""
        return np.diff(expit(extras[:, None] - eta[..., None]), prepend=0, append=1)

    def simulate(self, eta: FloatArray, extras: FloatArray, rng: Rng) -> np.ndarray:
        latent = rng.logistic(eta)
        return self.levels[sum(latent > threshold[:, None] for threshold in extras.T)]

    def log_likelihood(self, eta: FloatArray, extras: FloatArray) -> FloatArray:
        bounds = np.pad(extras, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
        lower, upper = bounds[:, self.values], bounds[:, self.values + 1]
        return log_expit(upper - eta) + log_expit(eta - lower) + np.log(-np.expm1(lower - upper))

    def divergence(self, eta: FloatArray, extras: FloatArray) -> divergences.Divergence:
        # One draw at a time, to bound the memory.
        total = sum(self.expected(eta[[draw]], extras[[draw]])[0] for draw in range(len(eta)))
        return divergences.CumulativeOdds(np.asarray(total) / len(eta))
