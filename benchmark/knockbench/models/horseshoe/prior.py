"""The prior of the coefficients, for every family, and the updates of its scales given the coefficients.

A shrunk coefficient is N(0, 1 / (1 / s^2 + 1 / c^2)), where s = tau lambda is half-Cauchy(tau). This is the
regularised horseshoe of Piironen and Vehtari (2017). With c infinite it is the original horseshoe. The
Laplace prior has c infinite too, and lambda^2 exponential with mean 2: the Bayesian lasso, with scale tau.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.checks import check_between, check_choice
from knockbench.models.horseshoe.kernels import laplace_tilt

SLAB_SHAPE, SLAB_RATE = 2.0, 8.0  # c^2 is inverse gamma: a Student t slab with 4 degrees and scale 2
UNSHRUNK_SD = 2.5  # per standard deviation of the column: rstanarm's weakly informative default
WIDE_SD = 5.0  # for an intercept, threshold or log baseline of which nothing is known
LOCAL_STEP = 1.5  # of a random walk in log(lambda), whose prior has a standard deviation of pi / 2


@dataclass(frozen=True)
class Horseshoe:
    """The prior's settings. See `HorseshoeRegression`."""

    kind: str = "regularised"
    par_ratio: float = 0.2
    intercept_sd: float = 1.0

    def __post_init__(self) -> None:
        check_choice("prior", self.kind, ("regularised", "original", "laplace"))
        for name in ("par_ratio", "intercept_sd"):
            check_between(name, getattr(self, name), 0)

    def global_scale(self, n: int) -> float:
        """The scale of tau's half-Cauchy prior, in units of sigma."""
        return self.par_ratio / math.sqrt(n) if self.kind == "regularised" else 1.0


@dataclass
class Scales:
    """The prior's own parameters, as a chain holds them. The shrunk coefficients come first."""

    local: FloatArray  # (shrunk,): tau lambda
    tau: float
    slab: float  # c^2; infinite unless the horseshoe is regularised
    others: FloatArray  # the prior standard deviation of each other coefficient
    pools: tuple[IntArray, ...]  # positions in `others` that share one unknown standard deviation
    laplace: bool = False

    def precision(self) -> FloatArray:
        """The prior precision of every coefficient."""
        return np.concatenate((1 / self.local**2 + 1 / self.slab, 1 / self.others**2))


def log_half_t(value: float) -> float:
    """The log density of log(value), up to a constant, where the value is half-t(3, 0, 2.5)."""
    return math.log(value) - 2 * math.log1p((value / 2.5) ** 2 / 3)


def log_half_cauchy(value: float, scale: float) -> float:
    """The log density of log(value), up to a constant, where the value is half-Cauchy(scale)."""
    return -math.log(value / scale + scale / value)


def log_slab_prior(slab: float) -> float:
    """The log density of log(c^2), up to a constant; 0 without a slab."""
    return -SLAB_SHAPE * math.log(slab) - SLAB_RATE / slab if slab < math.inf else 0.0


def draw_slab(scales: Scales, coef: FloatArray, rng: Rng) -> float:
    """c^2 given the shrunk coefficients."""
    squares, size = scales.local**2, coef @ coef

    def log_density(slab: float) -> float:
        return log_slab_prior(slab) + (np.log1p(squares / slab).sum() - size / slab) / 2

    return slice_positive(log_density, scales.slab, rng)


def draw_local(scales: Scales, coef: FloatArray, rng: Rng) -> FloatArray:
    """The local scales given the shrunk coefficients, by one random-walk Metropolis step each."""
    pair = np.stack((scales.local, scales.local * np.exp(LOCAL_STEP * rng.standard_normal(len(coef)))))
    squares = pair**2
    old, new = np.log((1 + squares / scales.slab) / (squares + scales.tau**2) ** 2) - coef**2 / squares
    loss = (old - new) / 2
    if scales.laplace:
        loss += laplace_tilt(squares[0] / scales.tau**2) - laplace_tilt(squares[1] / scales.tau**2)
    return np.where(loss < rng.standard_exponential(len(coef)), pair[1], pair[0])


def draw_pool_sd(sd: float, coef: FloatArray, rng: Rng) -> float:
    """The standard deviation of a smooth term or of random intercepts, given their coefficients."""
    total = float(coef @ coef)
    return slice_positive(lambda sd: log_half_t(sd) - len(coef) * math.log(sd) - total / sd**2 / 2, sd, rng)


def slice_positive(log_density: Callable[[float], float], value: float, rng: Rng, width: float = 4) -> float:
    """One slice-sampling step (Neal 2003) on the log of a positive value, whose density is given.

    The bracket only shrinks, so the default `width` is generous: a factor of 55.
    """
    level = log_density(value) - rng.standard_exponential()
    low = -width * rng.random()
    high = low + width
    while high - low > 1e-12:
        step = low + (high - low) * rng.random()
        if log_density(value * math.exp(step)) >= level:
            return value * math.exp(step)
        low, high = (step, high) if step < 0 else (low, step)
    return value
