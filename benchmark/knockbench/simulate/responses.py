"""Outcomes, drawn from a linear predictor. Each is called as `outcome(eta, rng)`."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_between, check_count
from knockbench.data.columns import standardise
from knockbench.data.multiclass import MOST_CLASSES, Multiclass
from knockbench.data.ordinal import Ordinal
from knockbench.data.valued import Binary, Continuous, Count


@dataclass(frozen=True)
class Gaussian:
    """The predictor plus normal errors, whose standard deviation is `noise`."""

    noise: float = 1.0

    def __post_init__(self) -> None:
        check_between("noise", self.noise, 0, closed=True)

    def __call__(self, eta: FloatArray, rng: Rng) -> Continuous:
        return Continuous(eta + self.noise * rng.standard_normal(len(eta)))


@dataclass(frozen=True)
class Student(Gaussian):
    """The predictor plus heavy-tailed errors.

    Parameters
    ----------
    noise : float
        The errors' standard deviation.
    noise_df : float
        The degrees of freedom of their t distribution, above 2.
    """

    noise_df: float = 3.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("noise_df", self.noise_df, 2)

    def __call__(self, eta: FloatArray, rng: Rng) -> Continuous:
        errors = rng.standard_t(self.noise_df, len(eta)) * np.sqrt(1 - 2 / self.noise_df)
        return Continuous(eta + self.noise * errors)


@dataclass(frozen=True)
class Heteroscedastic(Gaussian):
    """The predictor plus normal errors that widen with it, so that only true columns affect their spread.

    Parameters
    ----------
    noise : float
        The root of the errors' mean variance.
    widening : float
        The slope of their log standard deviation on the standardised predictor.
    """

    widening: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("widening", self.widening, -5, 5, closed=True)

    def __call__(self, eta: FloatArray, rng: Rng) -> Continuous:
        spread = np.exp(self.widening * standardise(eta[:, None])[:, 0])
        spread /= np.sqrt(np.mean(spread**2))
        return Continuous(eta + self.noise * spread * rng.standard_normal(len(eta)))


@dataclass(frozen=True)
class Thresholded:
    """Whether the centred predictor, plus normal errors, exceeds a cut.

    Parameters
    ----------
    noise : float
        The errors' standard deviation.
    cut : float
    """

    noise: float = 0.0
    cut: float = 0.0

    def __post_init__(self) -> None:
        check_between("noise", self.noise, 0, closed=True)
        check_between("cut", self.cut)

    def __call__(self, eta: FloatArray, rng: Rng) -> Binary:
        return Binary(eta - eta.mean() + self.noise * rng.standard_normal(len(eta)) > self.cut)


@dataclass(frozen=True)
class Linked:
    """An outcome whose mean, on the link scale, is `intercept` plus the centred predictor."""

    intercept: float = 0.0

    def __post_init__(self) -> None:
        check_between("intercept", self.intercept)

    def _link(self, eta: FloatArray) -> FloatArray:
        return self.intercept + eta - eta.mean()


class Bernoulli(Linked):
    """A binary outcome with a logit link."""

    def __call__(self, eta: FloatArray, rng: Rng) -> Binary:
        return Binary(rng.logistic(size=len(eta)) < self._link(eta))


class Poisson(Linked):
    """A count with a log link."""

    def __call__(self, eta: FloatArray, rng: Rng) -> Count:
        return Count(rng.poisson(np.exp(self._link(eta))))


@dataclass(frozen=True)
class Classes:
    """An outcome with a few classes."""

    classes: int = 3

    def __post_init__(self) -> None:
        check_count("classes", self.classes, 3)
        check_between("classes", self.classes, 3, MOST_CLASSES, closed=True)


class Softmax(Classes):
    """Unordered `classes`. The log odds against the first are 1, -1, 2, -2 ... times the predictor."""

    def __call__(self, eta: FloatArray, rng: Rng) -> Multiclass:
        code = np.arange(self.classes)
        slopes = (code + 1) // 2 * np.where(code % 2, 1, -1)
        utility = np.outer(eta - eta.mean(), slopes) + rng.gumbel(size=(len(eta), self.classes))
        return Multiclass(utility.argmax(axis=1))


class ProportionalOdds(Classes):
    """Ordered `classes` with a cumulative logit link. They are equally likely at the predictor's mean."""

    def __call__(self, eta: FloatArray, rng: Rng) -> Ordinal:
        cuts = logit(np.arange(1, self.classes) / self.classes)
        return Ordinal(np.digitize(eta - eta.mean() + rng.logistic(size=len(eta)), cuts))
