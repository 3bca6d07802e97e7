"""Outcomes, drawn from a linear predictor. Each is called as `outcome(eta, rng)`."""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_between
from knockbench.data.survival import Survival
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
class Weibull:
    """Weibull event times with scale `event_scale` exp(eta), censored by times with `censoring_scale`.

    The paper calls the two constants hazard rates; its authors' code, followed here, uses them as scales.
    """

    weibull_shape: float = 1.0
    event_scale: float = 0.002
    censoring_scale: float = 0.004

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_between(name, value, 0)

    def __call__(self, eta: FloatArray, rng: Rng) -> Survival:
        event, censoring = rng.weibull(self.weibull_shape, (2, len(eta)))
        event, censoring = self.event_scale * np.exp(eta) * event, self.censoring_scale * censoring
        return Survival(np.minimum(event, censoring), event <= censoring)
