"""The prior of the coefficients, for every family, and the updates of its scales given the coefficients.

A shrunk coefficient is N(0, 1 / (1 / s^2 + 1 / c^2)), where s = tau lambda is half-Cauchy(tau). This is the
regularised horseshoe of Piironen and Vehtari (2017). With c infinite it is the original horseshoe.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.checks import check_between, check_choice

SLAB_SHAPE, SLAB_RATE = 2.0, 8.0  # c^2 is inverse gamma: a Student t slab with 4 degrees and scale 2
UNSHRUNK_SD = 2.5  # per standard deviation of the column


@dataclass(frozen=True)
class Horseshoe:
    """The prior's settings. See `HorseshoeRegression`."""

    kind: str = "regularised"
    par_ratio: float = 0.2
    intercept_sd: float = 1.0

    def __post_init__(self) -> None:
        check_choice("prior", self.kind, ("regularised", "original"))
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
    slab: float  # c^2; infinite in the original horseshoe
    others: FloatArray  # the prior standard deviation of each other coefficient
    smooths: tuple[IntArray, ...]  # positions in `others` that share one unknown standard deviation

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
    pair = np.stack((scales.local, scales.local * np.exp(1.5 * rng.standard_normal(len(coef)))))
    squares = pair**2
    old, new = np.log((1 + squares / scales.slab) / (squares + scales.tau**2) ** 2) - coef**2 / squares
    return np.where((old - new) / 2 < rng.standard_exponential(len(coef)), pair[1], pair[0])


def draw_smooth_sd(sd: float, coef: FloatArray, rng: Rng) -> float:
    """A smooth term's standard deviation given its coefficients."""
    total = float(coef @ coef)
    return slice_positive(lambda sd: log_half_t(sd) - len(coef) * math.log(sd) - total / sd**2 / 2, sd, rng)


def slice_positive(log_density: Callable[[float], float], value: float, rng: Rng, width: float = 4) -> float:
    """One slice-sampling step (Neal 2003) on the log of a positive value, whose density is given."""
    level = log_density(value) - rng.standard_exponential()
    low = -width * rng.random()
    high = low + width
    while high - low > 1e-12:
        step = low + (high - low) * rng.random()
        if log_density(value * math.exp(step)) >= level:
            return value * math.exp(step)
        low, high = (step, high) if step < 0 else (low, step)
    return value
